"""A mock of a remote HTTP/1.1 service on loopback, with a CA of its own.

with Upstream(lambda request: Response(body="hello")) as upstream:
    user.sh("curl https://a.test/", "--allow", "a.test", *upstream.flags("a.test"))
    assert upstream.requests[0].headers["host"] == "a.test"
"""

import contextlib
import gzip
import json
import shutil
import socket
import socketserver
import ssl
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any


@dataclass
class Request:
    method: str
    target: str
    headers: Message  # names are compared without case; an absent one gives None
    body: bytes
    trailers: dict[str, str]
    connection: int  # counts from 1

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    def json(self) -> Any:
        packed = self.headers["content-encoding"] == "gzip"
        return json.loads(gzip.decompress(self.body) if packed else self.body)


@dataclass
class Response:
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # Any other iterable is sent chunked, each piece as soon as it is yielded.
    body: bytes | str | Iterable[bytes | str] = b""
    trailers: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def json(value: Any, status: int = 200) -> "Response":
        return Response(status, {"Content-Type": "application/json"}, json.dumps(value))


@dataclass
class Raw:
    """Bytes to send as they are, in place of a response. The connection is then closed."""

    data: bytes = b""


@dataclass
class Takeover:
    """Gets the connection's two files, in place of a response. The connection is then closed."""

    serve: Callable[[Any, Any], None]


Handler = Callable[[Request], Response | Raw | Takeover]


def _bytes(data: bytes | str) -> bytes:
    return data.encode() if isinstance(data, str) else data


class Authority:
    """A throwaway CA. Every user can read its certificate, at `path`."""

    def __init__(self) -> None:
        self._dir = Path(tempfile.mkdtemp(prefix="postern-upstream-"))
        self._dir.chmod(0o755)
        self._contexts: dict[str, ssl.SSLContext] = {}
        self._lock = threading.Lock()
        # Python 3.13 refuses an authority that does not state its key's usage.
        usage = ["-addext", "keyUsage=critical,keyCertSign"]
        self.path = self._certify("ca", "-addext", "basicConstraints=critical,CA:TRUE", *usage)
        self.path.chmod(0o644)

    def _certify(self, name: str, *options: str) -> Path:
        command = "openssl req -config /dev/null -x509 -nodes -days 2"
        command += " -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run(
            [*command.split(), "-subj", f"/CN=mock {name[:40]}", *files, *options],
            cwd=self._dir,
            check=True,
            capture_output=True,
        )
        return self._dir / f"{name}.pem"

    def files(self, host: str, *more: str) -> tuple[Path, Path]:
        """A new certificate for `host` and for each further DNS:NAME or IP:ADDRESS, and its key."""
        names = ",".join([f"DNS:{host}", *more])
        signer = ["-CA", "ca.pem", "-CAkey", "ca.key"]
        leaf = self._certify(f"for-{host}", *signer, "-addext", f"subjectAltName={names}")
        return leaf, leaf.with_suffix(".key")

    def context(self, host: str) -> ssl.SSLContext:
        """A server context with a certificate for `host`."""
        with self._lock:
            if host not in self._contexts:
                self._contexts[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                self._contexts[host].load_cert_chain(*self.files(host))
            return self._contexts[host]

    def remove(self) -> None:
        shutil.rmtree(self._dir)


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Upstream"

    def setup(self) -> None:
        self.number = self.server.opened(self.request)
        super().setup()

    def log_message(self, *_: Any) -> None:
        pass

    def _read_into(self, body: bytearray, size: int) -> None:
        end = len(body) + size
        while piece := self.rfile.read(min(end - len(body), 1 << 16)):
            self.server.has_read(self.path, len(body), len(piece))
            body += piece

    def _read_body(self) -> tuple[bytes, dict[str, str]]:
        body = bytearray()
        if self.headers["transfer-encoding"] != "chunked":
            self._read_into(body, int(self.headers["content-length"] or 0))
            return bytes(body), {}
        while size := int(self.rfile.readline() or b"0", 16):
            self._read_into(body, size)
            self.rfile.readline()
        trailers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode().partition(":")
            trailers[name.lower()] = value.strip()
        return bytes(body), trailers

    def _send(self, response: Response) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        bodiless = self.command == "HEAD" or response.status in (204, 304)
        if isinstance(response.body, bytes | str):
            body = _bytes(response.body)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if not bodiless:
                self.wfile.write(body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if bodiless:
            return
        for piece in filter(None, map(_bytes, response.body)):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        trailers = "".join(f"{name}: {value}\r\n" for name, value in response.trailers.items())
        self.wfile.write(f"0\r\n{trailers}\r\n".encode())

    def _serve(self) -> None:
        target = self.requestline.split()[1]
        request = Request(self.command, target, self.headers, *self._read_body(), self.number)
        self.server.requests.append(request)
        response = self.server.handler(request)
        if isinstance(response, Raw):
            self.wfile.write(response.data)
            self.close_connection = True
        elif isinstance(response, Takeover):
            response.serve(self.rfile, self.wfile)
            self.close_connection = True
        else:
            self._send(response)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve


class Upstream(socketserver.ThreadingTCPServer):
    """Answers for any host name. `certify_as` makes it show that name's certificate instead."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(
        self,
        handler: Handler,
        *,
        tls: bool = True,
        certify_as: str = "",
        address: tuple[str, int] = ("127.0.0.1", 0),
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        super().__init__(address, _Connection)
        self.handler = handler
        self.port = self.server_address[1]
        self.requests: list[Request] = []
        self.connections: list[socket.socket] = []
        self.authority = Authority() if tls else None
        self._certify_as = certify_as
        self._lock = threading.Lock()

    def flags(self, *targets: str) -> list[str]:
        """What makes `postern run` reach this mock for each HOST[:PORT]. It allows nothing."""
        flags = ["--upstream-ca", str(self.authority.path)] if self.authority else []
        for target in targets:
            host, _, port = target.partition(":")
            port = port or ("443" if self.authority else "80")
            flags += ["--connect-to", f"{host}:{port}:127.0.0.1:{self.port}"]
        return flags

    def opened(self, connection: socket.socket) -> int:
        with self._lock:
            self.connections.append(connection)
            return len(self.connections)

    def has_read(self, target: str, before: int, count: int) -> None:
        """Called after each piece of a request's body, so that a subclass can read slowly."""

    def drop_connections(self) -> None:
        for connection in self.connections:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def finish_request(self, request: Any, client_address: Any) -> None:
        # Clients that hang up, or that refuse the certificate, are part of many tests.
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            if self.authority:
                context_for = self.authority.context

                def choose(connection: Any, host: str | None, _: Any) -> None:
                    connection.context = context_for(self._certify_as or host or "localhost")

                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.sni_callback = choose
                request = context.wrap_socket(request, server_side=True)
            with request:
                super().finish_request(request, client_address)

    def __enter__(self) -> "Upstream":
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: Any) -> None:
        self.shutdown()
        self.drop_connections()
        self.server_close()
        if self.authority:
            self.authority.remove()
