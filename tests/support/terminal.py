"""A terminal with a program on it, as a person would have."""

import fcntl
import os
import re
import select
import struct
import termios
from typing import Any

from support.user import User


class Terminal:
    def __init__(self, user: User, *argv: Any, **options: Any) -> None:
        self.master, self.slave = os.openpty()
        self.seen = ""
        self._read_to = 0
        self.resize(24, 80)
        self.first_modes = self.modes()
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.slave)
        env = {"TERM": "xterm"} | options.pop("env", {})
        self.process = user.start("setsid", "--ctty", *argv, env=env, **(streams | options))

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: Any) -> None:
        os.close(self.master)
        os.close(self.slave)

    def modes(self) -> list[Any]:
        return termios.tcgetattr(self.slave)

    def resize(self, rows: int, columns: int) -> None:
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def expect(self, pattern: str, seconds: int = 60) -> re.Match[str]:
        """Waits for the pattern to appear after the last one that did."""
        while not (match := re.compile(pattern).search(self.seen, self._read_to)):
            assert select.select([self.master], [], [], seconds)[0], (pattern, self.seen)
            self.seen += os.read(self.master, 65536).decode(errors="replace")
        self._read_to = match.end()
        return match

    def expect_on_screen(self, text: str) -> None:
        """For a full-screen program, which may draw a word a few letters at a time. Whenever it
        falls silent, a resize makes it draw all again."""
        for columns in range(81, 141):
            while text not in self.seen and select.select([self.master], [], [], 1)[0]:
                self.seen += os.read(self.master, 65536).decode(errors="replace")
            if text in self.seen:
                return
            self.resize(24, columns)
        raise AssertionError((text, self.seen))
