"""A thread, driven from outside."""

import os
import signal
from pathlib import Path
from typing import Any

from support.user import User
from support.waiting import until


class Thread:
    def __init__(self, user: User, *flags: Any, **options: Any) -> None:
        self.user = user
        self.id = user.postern("thread", "new", *flags, **options).stdout.strip()
        self.argv = ["postern", "thread", "exec", self.id, "--"]

    def sh(self, script: str, **options: Any) -> Any:
        return self.user.call(*self.argv, "sh", "-ec", script, **options)

    def start(self, script: str, **options: Any) -> Any:
        return self.user.start(*self.argv, "sh", "-ec", script, **options)

    def await_idle(self) -> None:
        until((self.user.state / "scratch" / self.id / "idle").exists)

    def put_to_sleep(self) -> None:
        os.kill(self.supervisor(), signal.SIGTERM)
        self.await_idle()

    def kill(self) -> None:
        os.kill(self.supervisor(), signal.SIGKILL)
        until(lambda: not self._holders())

    def supervisor(self) -> int:
        (pid,) = self._holders()
        return pid

    def _holders(self) -> set[int]:
        """The holders of the lock on its scratch directory."""
        inode = (self.user.state / "scratch" / self.id).stat().st_ino
        rows = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
        return {int(row[4]) for row in rows if row[5].endswith(f":{inode}")}
