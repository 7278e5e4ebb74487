"""Real web servers, each as the TLS front of a plain HTTP/1.1 origin on loopback.

A front adds two fields to each request: Front-Version, the HTTP version that the request came in,
and Front-Peer, the client's port, which tells its connections apart."""

import json
import platform
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import SOURCE
from support.postgres import free_port
from support.upstream import Authority
from support.user import User
from support.waiting import until

NAMES = ("nginx", "caddy", "haproxy", "node")

# Caddy counts no requests, so it ends the connection of each request that has this in its query.
LAST_REQUEST = "last=1"

NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    log_format json '{{"version": "$server_protocol", "path": "$uri", "status": $status, '
                    '"bytes": $body_bytes_sent}}';
    access_log access.log json;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {{
        listen {address} ssl {http2};
        ssl_certificate leaf.pem;
        ssl_certificate_key leaf.pem;
        keepalive_requests {requests};
        client_max_body_size 0;
        location / {{
            proxy_pass http://127.0.0.1:{origin_port};
            proxy_http_version 1.1;
            proxy_request_buffering off;
            proxy_max_temp_file_size 0;
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto https;
            proxy_set_header Front-Version $server_protocol;
            proxy_set_header Front-Peer $remote_port;
        }}
    }}
}}
"""

CADDY = """
{{
    admin off
    auto_https off
    servers {{
        protocols {protocols}
    }}
}}
:{port} {{
    bind {host}
    tls leaf.pem leaf.pem
    # Without a limit, Go's proxy may read again from a request that its server has closed, and
    # then drops the response.
    request_body {{
        max_size 1GB
    }}
    @last query {last}
    header @last Connection close
    reverse_proxy 127.0.0.1:{origin_port} {{
        header_up Front-Version {{http.request.proto}}
        header_up Front-Peer {{http.request.remote.port}}
    }}
}}
"""

HAPROXY = """
global
    maxconn 400
defaults
    mode http
    timeout connect 1m
    timeout client 10m
    timeout server 10m
listen front
    bind {address} ssl crt leaf.pem alpn {alpn}
    http-request set-header Front-Version HTTP/%[req.ver]
    http-request set-header Front-Peer %[src_port]
    server origin 127.0.0.1:{origin_port}
"""


@dataclass
class Site:
    """What a front is to serve, and how."""

    origin_port: int
    http2: bool
    hosts: tuple[str, ...] = ("a.test",)
    address: tuple[str, int] | None = None  # a free port of loopback by default
    requests_per_connection: int = 1_000_000  # for nginx and Node; see LAST_REQUEST


@dataclass
class Front:
    port: int
    ca: Path
    directory: Path  # where nginx has its access.log

    def flags(self, host: str) -> list[str]:
        """What makes `postern run` reach this front as `host`. It allows nothing."""
        return ["--upstream-ca", str(self.ca), "--connect-to", f"{host}:443:127.0.0.1:{self.port}"]


def _program(owner: User, name: str) -> Path:
    """A copy of what scripts/setup has unpacked, since `owner` may not reach the checkout."""
    copy = owner.prefix / name
    if not copy.exists():
        unpacked = list(SOURCE.glob(f".tools/{name}/usr/*bin/{name}"))
        if not unpacked and platform.freedesktop_os_release().get("VERSION_CODENAME") == "jammy":
            pytest.skip(f"{name} is not fetched on Ubuntu 22.04")
        assert unpacked, f"{name} is missing: run `scripts/setup test`"
        shutil.copy(unpacked[0], copy)
    return copy


def _command(owner: User, name: str, site: Site, host: str, port: int) -> tuple[list[str], str]:
    """The command, and the content of the file `config` in its working directory."""
    shared = {"address": f"{host}:{port}", "origin_port": site.origin_port}
    requests = site.requests_per_connection
    if name == "node":
        script = (SOURCE / "tests/fixtures/matrix/front.js").read_text()
        settings = {"host": host, "port": port, "http2": site.http2, "requests": requests}
        return [shutil.which("node") or "node", "-e", script], json.dumps(shared | settings)
    program = str(_program(owner, name))
    if name == "nginx":
        config = NGINX.format(**shared, http2="http2" if site.http2 else "", requests=requests)
        return [program, "-p", ".", "-e", "stderr", "-c", "config"], config
    if name == "caddy":
        protocols = "h1 h2" if site.http2 else "h1"
        config = CADDY.format(
            **shared, host=host, port=port, protocols=protocols, last=LAST_REQUEST
        )
        return [program, "run", "--adapter", "caddyfile", "--config", "config"], config
    alpn = "h2,http/1.1" if site.http2 else "http/1.1"
    return [program, "-db", "-f", "config"], HAPROXY.format(**shared, alpn=alpn)


@contextmanager
def listening(owner: User, argv: list[str], cwd: Path, address: tuple[str, int]) -> Iterator[None]:
    """Runs a server, from when it accepts at `address`. Its output is in a failure's report."""
    log = cwd / "log"
    with log.open("wb") as output:
        server = owner.start(*argv, cwd=cwd, stdout=output, stderr=output)

    def accepts() -> bool:
        assert server.poll() is None, f"{argv[0]} has ended"
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    try:
        until(accepts)
        yield
    finally:
        server.kill()
        server.wait()
        print(f"{argv[0]}:", log.read_text(errors="replace")[-4000:])


@contextmanager
def front(owner: User, name: str, site: Site) -> Iterator[Front]:
    host, port = site.address or ("127.0.0.1", free_port())
    argv, config = _command(owner, name, site, host, port)
    directory = owner.write(owner.top / name / "config", config).parent
    authority = Authority()
    try:
        files = authority.files(site.hosts[0], *(f"DNS:{other}" for other in site.hosts[1:]))
        owner.write(directory / "leaf.pem", "".join(path.read_text() for path in files))
        with listening(owner, argv, directory, (host, port)):
            yield Front(port, authority.path, directory)
    finally:
        authority.remove()
