"""Roots and OCI image layouts around a static busybox, made with no network."""

import gzip
import hashlib
import io
import json
import platform
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from support.user import User

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
MEDIA = "application/vnd.oci.image."
PROGRAMS = "sh cat ls env od touch find grep test head mkdir readlink tar"


@dataclass
class Special:
    """A member that is no plain file."""

    kind: bytes
    target: str = ""


def link(target: str) -> Special:
    return Special(tarfile.SYMTYPE, target)


Files = dict[str, str | bytes | Special]


@cache
def busybox() -> Files:
    """A root with no shared library."""
    files: Files = {"usr/bin/busybox": Path("/bin/busybox").read_bytes()}
    files["bin"] = link("usr/bin")
    return files | {f"usr/bin/{name}": link("busybox") for name in PROGRAMS.split()}


def directory(user: User, files: Files, name: str = "root") -> Path:
    top = user.top / name
    for path, content in (busybox() | files).items():
        if isinstance(content, Special):
            user.mkdir((top / path).parent)
            (top / path).symlink_to(content.target)
        else:
            user.write(top / path, content, 0o755)
    return top


def _members(files: Files) -> Iterator[tuple[tarfile.TarInfo, bytes]]:
    for path, content in files.items():
        member = tarfile.TarInfo(path)
        member.mode = 0o4755
        if isinstance(content, Special):
            member.type, member.linkname = content.kind, content.target
            content = b""
        data = content.encode() if isinstance(content, str) else content
        member.size = len(data)
        yield member, data


def archive(files: Files) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for member, data in _members(files):
            tar.addfile(member, io.BytesIO(data))
    return out.getvalue()


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


class Layout:
    """Its files are the user's alone, as umoci leaves them."""

    def __init__(self, user: User, name: str = "layout") -> None:
        self._user = user
        self.path = user.top / name
        self._tags: dict[str, Any] = {}
        user.write(self.path / "oci-layout", '{"imageLayoutVersion": "1.0.0"}', 0o600)

    def file(self, descriptor: Any) -> Path:
        return self.path / "blobs" / str(descriptor["digest"]).replace(":", "/")

    def blob(self, kind: str, content: Any) -> Any:
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        descriptor = {"mediaType": MEDIA + kind, "digest": digest(data), "size": len(data)}
        self._user.write(self.file(descriptor), data, 0o600)
        return descriptor

    def image(self, *layers: Files, env: Any = (), architecture: str = ARCHITECTURE) -> Any:
        """The layers go over one that has busybox."""
        tars = [archive(files) for files in (busybox(), *layers)]
        config = {
            "os": "linux",
            "architecture": architecture,
            "config": {"Env": env},
            "rootfs": {"type": "layers", "diff_ids": [digest(tar) for tar in tars]},
        }
        packed = [self.blob("layer.v1.tar", tars[0])]
        packed += [self.blob("layer.v1.tar+gzip", gzip.compress(x, 1, mtime=0)) for x in tars[1:]]
        manifest = {"schemaVersion": 2, "config": self.blob("config.v1+json", config)}
        return self.blob("manifest.v1+json", manifest | {"layers": packed})

    def tag(self, descriptor: Any, name: str = "latest") -> Any:
        self._tags[name] = descriptor | {"annotations": {"org.opencontainers.image.ref.name": name}}
        index = {"schemaVersion": 2, "manifests": list(self._tags.values())}
        self._user.write(self.path / "index.json", json.dumps(index), 0o600)
        return descriptor
