"""The real Verdaccio on loopback, with no uplink."""

import base64
import http.client
import json
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from support import fetched
from support.fronts import listening
from support.postgres import free_port
from support.registry import published_manifest
from support.user import User

CONFIG = """
storage: storage
max_body_size: 50mb
web: {enable: false}
packages:
  "@private/*": {access: $authenticated, publish: $authenticated}
  "**": {access: $all, publish: $all}
auth: {htpasswd: {file: htpasswd}}
log: {type: stdout, level: error}
"""


def add_user(port: int, name: str, password: str) -> str:
    """Returns the new user's token. Only users can read and publish the scope @private."""
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as web:
        body = json.dumps({"name": name, "password": password})
        headers = {"Content-Type": "application/json"}
        web.request("PUT", f"/-/user/org.couchdb.user:{name}", body, headers)
        return str(json.load(web.getresponse())["token"])


def _publish(web: http.client.HTTPConnection, tarball: bytes) -> None:
    """The request of `npm publish`, without the start-up of npm for each package."""
    manifest = published_manifest(tarball)
    name, version = manifest["name"], manifest["version"]
    attachment = {"data": base64.b64encode(tarball).decode(), "length": len(tarball)}
    document = {
        "name": name,
        "dist-tags": {"latest": version},
        "versions": {version: manifest},
        "_attachments": {f"{name}-{version}.tgz": attachment},
    }
    headers = {"Content-Type": "application/json"}
    web.request("PUT", "/" + quote(name, safe="@"), json.dumps(document), headers)
    response = web.getresponse()
    said = response.read()
    assert response.status == 201, (name, said)


@contextmanager
def verdaccio(owner: User, tarballs: Path) -> Iterator[int]:
    """Its port, once it has each package in that directory. `owner` must reach the checkout."""
    port = free_port()
    config = owner.write(owner.top / "verdaccio/config.yaml", CONFIG)
    program = fetched("verdaccio") / "node_modules/verdaccio/bin/verdaccio"
    argv = [shutil.which("node") or "node", str(program), "-c", str(config)]
    with listening(owner, [*argv, "-l", f"127.0.0.1:{port}"], config.parent, ("127.0.0.1", port)):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as web:
            for tarball in sorted(tarballs.glob("*.tgz")):
                _publish(web, tarball.read_bytes())
        yield port
