"""A running `postern ui`, and a client of its API."""

import re
import signal
from typing import Any

from support.api import Api
from support.user import User, refuse_sanitizer_report

ADDRESS = r"(http://[0-9a-f]{24}\.localhost:(\d+))/#/sign-in\?token=(\w+)"


class Dashboard(Api):
    def __init__(self, user: User, *flags: str, **options: Any) -> None:
        self.said = user.top / "said"
        with self.said.open("a") as said:
            self.process = user.start("postern", "ui", *flags, stderr=said, **options)
        assert self.process.stdout
        self.url = self.process.stdout.readline().strip()
        parts = re.fullmatch(ADDRESS, self.url)
        assert parts, self.said.read_text()
        self.origin = parts[1]
        super().__init__(int(parts[2]), parts[3])

    def __enter__(self) -> "Dashboard":
        return self

    def __exit__(self, *_: Any) -> None:
        self.process.send_signal(signal.SIGINT)
        status = self.process.wait(30)
        refuse_sanitizer_report(self.said.read_text())
        assert status == 0

    def newest(self) -> Any:
        return self.get("/runs")["items"][0]

    def sign_in(self) -> str:
        reply = self.send("POST", "/session", Origin=self.origin)
        return str(reply.headers["set-cookie"]).partition(";")[0]
