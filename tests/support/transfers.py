"""Requests with bodies of a chosen size, framing and pace; their origin; and their clients.

A client, from tests/fixtures/matrix, reads a plan as JSON: the `host`, the HTTP `version`, the
`pool`, the `transfers`, and how many of them to run in `parallel`. It sends $KEY as a bearer, and
prints a JSON line for each response: `target`, `status`, `version`, `sized`, `size`, `sha256`."""

import hashlib
import io
import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support import BUILD, SOURCE
from support.pacing import Pace
from support.upstream import Request, Response, Takeover, Upstream

FIXTURES = SOURCE / "tests/fixtures/matrix"

# A response that is long enough echoes the request's key here, across the end of a first frame.
ECHO_AT = (1 << 14) - 20


@dataclass
class Body:
    size: int
    sized: bool = True  # whether it has a Content-Length
    writer: Pace = field(default_factory=Pace)
    reader: Pace = field(default_factory=Pace)
    offset: int = 0  # in the pool


@dataclass
class Transfer:
    up: Body | None  # a GET has none
    down: Body
    target: str = ""


def digest(*parts: bytes | memoryview) -> dict[str, Any]:
    sha256 = hashlib.sha256()
    for part in parts:
        sha256.update(part)
    return {"size": sum(map(len, parts)), "sha256": sha256.hexdigest()}


class Pool:
    """A file of random bytes. Each body starts elsewhere in it, so none passes for another."""

    SLACK = 1 << 16

    def __init__(self, path: Path, largest: int) -> None:
        self.path = path
        self._bytes = memoryview(os.urandom(largest + self.SLACK))
        path.write_bytes(self._bytes)
        path.chmod(0o644)

    def content(self, body: Body) -> memoryview:
        return self._bytes[body.offset : body.offset + body.size]

    def response(self, body: Body, key: str) -> list[bytes | memoryview]:
        content, end = self.content(body), ECHO_AT + len(key)
        return [content[:ECHO_AT], key.encode(), content[end:]] if body.size >= end else [content]


class Origin(Upstream):
    """Serves these transfers. It gives each a target, and each body a place in the pool."""

    def __init__(self, pool: Pool, transfers: list[Transfer]) -> None:
        super().__init__(self._answer, tls=False)
        self._pool = pool
        for number, transfer in enumerate(transfers):
            transfer.target = f"/{number}{transfer.target}"
            transfer.down.offset = 2 * number
            if transfer.up:
                transfer.up.offset = 2 * number + 1
        self._transfers = {transfer.target: transfer for transfer in transfers}

    def has_read(self, target: str, before: int, count: int) -> None:
        up = self._transfers[target].up
        assert up
        up.reader.rest(before, count)

    def _answer(self, request: Request) -> Response | Takeover:
        body = self._transfers[request.target].down
        key = request.headers["authorization"].removeprefix("Bearer ")
        pieces = body.writer.pieces(io.BytesIO(b"".join(self._pool.response(body, key))))
        if not body.sized:
            return Response(body=pieces)

        def send(_: Any, output: Any) -> None:
            head = f"HTTP/1.1 200 OK\r\nContent-Length: {body.size}\r\nConnection: close\r\n\r\n"
            output.write(head.encode())
            output.writelines(pieces)

        return Takeover(send)


def client_command(name: str, directory: Path) -> list[Any]:
    """Puts the client in `directory`, which the run must have, and says how to start it."""
    if name == "go":
        program = directory / "client"
        if not program.exists():
            env = {"PATH": "/usr/bin:/bin", "GOCACHE": str(BUILD / "go-cache")}
            subprocess.run(
                ["go", "build", "-o", program, FIXTURES / "client.go"], env=env, check=True
            )
            program.chmod(0o755)
        return [program]
    for source in (
        FIXTURES / "client.js",
        FIXTURES / "client.py",
        Path(__file__).with_name("pacing.py"),
    ):
        Path(shutil.copy(source, directory)).chmod(0o644)
    if name == "node":
        return [shutil.which("node"), directory / "client.js"]
    return ["/usr/bin/python3", directory / "client.py", name]
