"""A real PostgreSQL on loopback, which scripts/setup has unpacked."""

import os
import secrets
import shutil
import signal
import socket
from pathlib import Path
from typing import Any

from support import SOURCE
from support.processes import Deaths, descendants
from support.user import User
from support.waiting import until


def free_port() -> int:
    """From below the range that the kernel hands out, so that it is still free after a restart."""
    while True:
        with socket.socket() as probe:
            port = 10000 + secrets.randbelow(20000)
            if probe.connect_ex(("127.0.0.1", port)):
                return port


class Postgres:
    def __init__(self, owner: User) -> None:
        unpacked = sorted((SOURCE / ".tools").glob("postgresql-*"))
        assert unpacked, "PostgreSQL is missing: run `scripts/setup test`"
        self.owner = owner
        self.port = free_port()
        # Its user may have no access to the checkout.
        skipped = shutil.ignore_patterns("bitcode", "locale", "man", "doc")
        shutil.copytree(unpacked[-1] / "usr", owner.top / "usr", symlinks=True, ignore=skipped)
        (self.programs,) = owner.top.glob("usr/lib/postgresql/*/bin")
        accounts = f"tester:x:{owner.uid}:{owner.uid}::{owner.home}:/bin/sh\n"
        known = {
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": str(owner.write(owner.top / "passwd", accounts)),
            "NSS_WRAPPER_GROUP": str(owner.write(owner.top / "group", "")),
        }
        owner.call(
            self.programs / "initdb", "-Ddata", "-Utester", "-Atrust", "--no-sync", env=known
        )

    def tool(self, name: str, *argv: Any, **options: Any) -> Any:
        """One of the client programs, which are the system's."""
        program = Path("/", self.programs.relative_to(self.owner.top), name)
        return self.owner.call(program, *argv, **options)

    @property
    def pid(self) -> int:
        return self._process.pid

    def url(self, name: str = "postgres") -> str:
        return f"postgres://tester@127.0.0.1:{self.port}/{name}"

    def start(self) -> None:
        def is_up() -> bool:
            if self._process.poll() is not None:
                self._spawn()
            return bool(self.tool("pg_isready", "-d", self.url(), expect=None).returncode == 0)

        self._spawn()
        until(is_up)

    def _spawn(self) -> None:
        with open(self.owner.top / "postgres.log", "ab") as log:
            flags = ["-Ddata", f"-p{self.port}", "-k", "", "-h127.0.0.1"]
            self._process = self.owner.start(
                self.programs / "postgres", *flags, stdout=log, stderr=log
            )

    def kill(self) -> None:
        """As a power cut would."""
        os.kill(self._process.pid, signal.SIGSTOP)
        deaths = Deaths([*descendants(self._process.pid), self._process.pid])
        deaths.cause()
        assert deaths.all_within(30)
        self._process.wait()

    def create(self) -> str:
        name = "test_" + secrets.token_hex(6)
        self.tool("psql", self.url(), "-c", f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self) -> "Postgres":
        self.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
