"""Mocks of npm, PyPI, crates.io and the Go proxy, with packages that are made on the spot.

Each has a library, which prints its version, at 1.0.0 and 2.0.0, and a stranger at 1.0.0."""

import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import quote, unquote

from support.registry import Registry
from support.upstream import Request, Response

NPM_HOSTS = ["registry.npmjs.org", "registry.yarnpkg.com"]
HOSTS = [
    *NPM_HOSTS,
    "pypi.org",
    "files.pythonhosted.org",
    "index.crates.io",
    "static.crates.io",
    "proxy.golang.org",
    "storage.googleapis.com",
]

Files = dict[str, str]
Pages = dict[str, Response]  # by host and unescaped target


def _releases(library: str, stranger: str) -> list[tuple[str, str]]:
    return [(library, "1.0.0"), (library, "2.0.0"), (stranger, "1.0.0")]


def tar_of(files: Files) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz", compresslevel=1) as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return out.getvalue()


def zip_of(files: Files) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return out.getvalue()


def _append(pages: Pages, url: str, line: str, kind: str = "text/plain") -> None:
    before = pages[url].body if url in pages else ""
    pages[url] = Response(200, {"Content-Type": kind}, f"{before!s}{line}\n")


def _npm(directory: Path) -> Registry:
    releases = [*_releases("@acme/library", "stranger"), ("inner", "1.0.0")]
    for number, (name, version) in enumerate(releases):
        needs = {"inner": "^1.0.0"} if name == "@acme/library" else {}
        manifest = json.dumps({"name": name, "version": version, "dependencies": needs})
        code = "".join(f"require('{other}');" for other in needs)
        code += f"module.exports = 'library {version}'"
        files = {"package/package.json": manifest, "package/index.js": code}
        (directory / f"{number}.tgz").write_bytes(tar_of(files))
    return Registry(directory)


def _pypi(data: str) -> Pages:
    pages: Pages = {}
    for name, version in _releases("Acme.Library", "stranger"):
        stem = name.replace(".", "_")
        info = f"{stem}-{version}.dist-info"
        wheel = zip_of(
            {
                f"{stem.lower()}.py": f"print('library {version}')\n",
                "data.txt": data,
                f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
                f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                f"{info}/RECORD": "",
            }
        )
        digest = hashlib.sha256(wheel).hexdigest()
        file = f"{stem}-{version}-py3-none-any.whl"
        url = f"files.pythonhosted.org/packages/{digest[:2]}/{digest[2:4]}/{digest[4:]}/{file}"
        pages[url] = Response(body=wheel)
        index = f"pypi.org/simple/{name.lower().replace('.', '-')}/"
        link = f'<!DOCTYPE html><a href="https://{url}#sha256={digest}">{file}</a>'
        _append(pages, index, link, "text/html")
    return pages


def _crates(data: str) -> Pages:
    pages = {
        "index.crates.io/config.json": Response.json({"dl": "https://static.crates.io/crates"})
    }
    for name, version in _releases("library", "stranger"):
        top = f"{name}-{version}"
        crate = tar_of(
            {
                f"{top}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "{version}"\n',
                f"{top}/data.txt": data,
                f"{top}/src/lib.rs": f'pub fn show() {{ println!("library {version}"); }}\n',
            }
        )
        pages[f"static.crates.io/crates/{name}/{version}/download"] = Response(body=crate)
        entry = {"name": name, "vers": version, "deps": [], "features": {}, "yanked": False}
        line = json.dumps(entry | {"cksum": hashlib.sha256(crate).hexdigest()})
        _append(pages, f"index.crates.io/{name[:2]}/{name[2:4]}/{name}", line)
    return pages


def _go() -> Pages:
    """Archives are behind a redirect, as the real proxy's larger ones are."""
    pages: Pages = {}
    for name, release in _releases("acme.test/Library", "acme.test/stranger"):
        # A new major version would be another module.
        version = "v" + release.replace("2.0", "1.2")
        base = f"proxy.golang.org/{name.replace('L', '!l')}/@v"
        code = f'package library\nfunc Version() string {{ return "library {release}" }}\n'
        files = {f"{name}@{version}/go.mod": f"module {name}\n", f"{name}@{version}/a.go": code}
        stored = f"storage.googleapis.com/proxy-golang-org-prod/{quote(name + version, '')}.zip"
        stored += "?Expires=1&Signature=a%2Bb"
        pages[unquote(stored)] = Response(body=zip_of(files))
        pages[f"{base}/{version}.zip"] = Response(302, {"Location": f"https://{stored}"})
        pages[f"{base}/{version}.mod"] = Response(body=f"module {name}\n")
        pages[f"{base}/{version}.info"] = Response.json({"Version": version})
        _append(pages, f"{base}/list", version)
    return pages


class PublicRegistries:
    """A handler for Upstream. It accepts every upload, so that only Postern can refuse one.

    Each wheel and each crate has `data` as its data.txt."""

    def __init__(self, directory: Path, data: str = "") -> None:
        self._npm = _npm(directory)
        self._pages = _pypi(data) | _crates(data) | _go()

    def __call__(self, request: Request) -> Response:
        host = request.headers["host"]
        if request.method not in ("GET", "HEAD"):
            return Response.json({})
        if host in NPM_HOSTS:
            return self._npm(request)
        return self._pages.get(host + unquote(request.target), Response(404))
