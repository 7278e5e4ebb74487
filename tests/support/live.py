"""A run that stays up, and is given one shell command after another."""

import json
from typing import Any

from support.user import User

_LOOP = 'while read -r line; do eval "$line" </dev/null 2>&1; echo "<<$?"; done'


class LiveRun:
    def __init__(self, user: User, *flags: Any, **options: Any) -> None:
        argv = ["postern", "run", *flags, "--", "sh", "-c", _LOOP]
        self.process = user.start(*argv, stdin=-1, **options)
        self.do("true")
        (self.id,) = [
            run["id"]
            for run in json.loads(user.postern("ls", "--json").stdout)
            if run["status"] == "running" and "part_of" not in run
        ][:1]

    def send(self, command: str) -> None:
        assert self.process.stdin
        print(command, file=self.process.stdin, flush=True)

    def result(self) -> tuple[int, str]:
        assert self.process.stdout
        output = ""
        while "<<" not in (line := self.process.stdout.readline()):
            assert line, output + self.process.communicate()[1]
            output += line
        rest, _, status = line.rpartition("<<")
        return int(status), output + rest

    def do(self, command: str) -> str:
        self.send(command)
        status, output = self.result()
        assert status == 0, f"{command}\n{output}"
        return output

    def fails(self, command: str) -> str:
        self.send(command)
        status, output = self.result()
        assert status != 0, f"{command}\n{output}"
        return output

    def finish(self, expect: int | None = 0) -> str:
        summary: str = self.process.communicate(timeout=90)[1]
        assert expect in (None, self.process.returncode), summary
        return summary
