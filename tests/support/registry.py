"""A mock of the npm registry that serves real packages, from a directory of tarballs."""

import base64
import hashlib
import io
import json
import tarfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from support.upstream import Request, Response

HOST = "registry.npmjs.org"


def tarball_path(name: str, version: str) -> str:
    return f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"


def published_manifest(tarball: bytes) -> Any:
    """The package.json, with the address and the hash that the registry lists beside it."""
    with tarfile.open(fileobj=io.BytesIO(tarball)) as archive:
        member = next(entry for entry in archive if entry.name.split("/")[1:] == ["package.json"])
        content = archive.extractfile(member)
        assert content
        manifest = json.load(content)
    url = f"https://{HOST}{tarball_path(manifest['name'], manifest['version'])}"
    digest = base64.b64encode(hashlib.sha512(tarball).digest()).decode()
    return manifest | {"dist": {"tarball": url, "integrity": f"sha512-{digest}"}}


class Registry:
    """A handler for Upstream."""

    def __init__(self, directory: Path) -> None:
        self._tarballs: dict[str, bytes] = {}
        self._versions: dict[str, dict[str, Any]] = {}
        for tarball in map(Path.read_bytes, directory.glob("*.tgz")):
            manifest = published_manifest(tarball)
            self._tarballs[tarball_path(manifest["name"], manifest["version"])] = tarball
            self._versions.setdefault(manifest["name"], {})[manifest["version"]] = manifest

    def __call__(self, request: Request) -> Response:
        path = unquote(request.path)
        if request.method == "GET" and path in self._tarballs:
            return Response(200, {"Content-Type": "application/octet-stream"}, self._tarballs[path])
        if request.method == "GET" and (versions := self._versions.get(path[1:])):
            # Yarn holds back a version that is new, or whose age it cannot tell.
            time = dict.fromkeys(versions, "2020-01-01T00:00:00.000Z")
            document = {"name": path[1:], "dist-tags": {}, "versions": versions, "time": time}
            return Response.json(document)
        return Response.json({"error": "Not found"}, 404)
