"""A real tmux of the test user's own, as the terminal of a shell."""

import re
from pathlib import Path
from typing import Any

from support.user import User
from support.waiting import until


class Tmux:
    def __init__(self, user: User, cwd: Path | None = None) -> None:
        self.user = user
        self.cwd = cwd or user.home
        self("new", "-d", "-x100", "-y40", "bash --norc")

    def __enter__(self) -> "Tmux":
        return self

    def __exit__(self, *_: Any) -> None:
        print(self.screen())
        self("kill-server")

    def __call__(self, *words: str) -> str:
        socket = self.user.top / "tmux"
        return str(self.user.call("tmux", "-S", socket, *words, cwd=self.cwd).stdout)

    def screen(self, *flags: str) -> str:
        return self("capture-pane", "-p", *flags)

    def see(self, pattern: str) -> None:
        until(lambda: re.search(pattern, self.screen(), re.MULTILINE))

    def enter(self, line: str) -> None:
        self("send-keys", "-l", line)
        self("send-keys", "Enter")

    def value(self, form: str) -> str:
        """Expands one of tmux's formats, such as #{pane_title}."""
        return self("display", "-p", form).rstrip("\n")
