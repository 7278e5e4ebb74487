"""What the tests of the edge share."""

import json
import secrets
import subprocess
import textwrap
from pathlib import Path
from typing import Any

from support.user import Process, User

# Put before each script that runs inside.
PRELUDE = """
import http.client, os, socket, ssl, struct, sys

def connect(name="a.test"):
    plain = socket.create_connection(("a.test", 443))
    return ssl.create_default_context().wrap_socket(plain, server_hostname=name)

def read_all(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))

def ask(request, name="a.test"):
    connection = connect(name)
    connection.sendall(request)
    return read_all(connection).decode()

web = http.client.HTTPSConnection("a.test")

def fetch(method="GET", path="/", body=None, **headers):
    web.request(method, path, body, headers)
    response = web.getresponse()
    return response.status, response.read().decode()
"""


def made_up_key() -> str:
    return "made-up-" + secrets.token_hex(16)


def python_run(script: str, *flags: Any, repo: bool = False) -> list[Any]:
    code = PRELUDE + textwrap.dedent(script)
    place = [] if repo else ["--no-repo"]
    return ["postern", "run", *place, *flags, "--", "/usr/bin/python3", "-uc", code]


def python(user: User, script: str, *flags: Any, **options: Any) -> str:
    return str(user.call(*python_run(script, *flags), **options).stdout)


def denied(user: User) -> set[tuple[str, str]]:
    """The hosts and reasons in the last run's record."""
    return {(entry["host"], entry["reason"]) for entry in user.record()["network"]["denied"]}


def failed(user: User) -> list[tuple[str, str]]:
    """The reasons and messages under "failed" in the last run's record."""
    return [(entry["reason"], entry["message"]) for entry in user.record()["network"]["failed"]]


def decision_log(user: User) -> tuple[Path, list[Any]]:
    files = [path for path in user.state.rglob("*") if path.is_file()]
    (log,) = {path.resolve() for path in files if path.read_bytes().startswith(b'{"time"')}
    return log, [json.loads(line) for line in log.read_text().splitlines()]


def edge_of(run: Process) -> Path:
    """The /proc directory of a live run's edge."""
    children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
    found = [Path("/proc", pid) for pid in children]
    (edge,) = [path for path in found if (path / "comm").read_text() == "postern-edge\n"]
    return edge


def status_of(process: Path) -> dict[str, str]:
    lines = (process / "status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def run_watching_memory(user: User, script: str, *flags: Any, **options: Any) -> tuple[str, int]:
    """For a script that twice prints a line and waits for input: the second line, and the KiB by
    which the edge's peak memory grew between them. Under ASan that includes what was freed."""
    argv = python_run(script, *flags, repo=options.pop("repo", False))
    run: Any = user.start(*argv, stdin=subprocess.PIPE, **options)

    def peak_kib() -> int:
        return int(status_of(edge_of(run))["VmHWM"].split()[0])

    assert run.stdout.readline(), run.stderr.read()
    before = peak_kib()
    print(file=run.stdin, flush=True)
    said = run.stdout.readline()
    assert said, run.stderr.read()
    return said, peak_kib() - before
