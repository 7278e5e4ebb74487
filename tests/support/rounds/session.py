"""Carries out a round's commands, and remembers them as a script that does the same."""

import os
import re
import shlex
import stat
import subprocess
from pathlib import Path

from support.rounds import shell
from support.rounds.scripts import Round
from support.user import User

PREAMBLE = """#!/bin/sh
export HOME=$(mktemp -d); export POSTERN_HOME=~/round/state; cd
git config --global user.name Test; git config --global user.email test@example.test
git config --global init.defaultBranch main"""

# For each path its mode, and the content unless it is a directory.
Files = dict[str, tuple[int, bytes]]


def markers(owner: str, text: str) -> set[str]:
    return set(re.findall(rf"\b{owner}-\d+\b", text))


def read_files(top: Path) -> Files:
    files = {}
    for directory, subdirectories, names in os.walk(top):
        subdirectories[:] = [name for name in subdirectories if name != ".git"]
        for path in (Path(directory, name) for name in subdirectories + names):
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else b""
            files[str(path.relative_to(top))] = (mode, content)
    return files


def text_of(files: Files) -> str:
    return "\n".join(content.decode() for _, content in files.values())


def make_template(user: User) -> None:
    user.call("sh", "-ec", shell.TEMPLATE)


class Session:
    """A new copy of the template, set up as the round says, with a state directory of its own."""

    def __init__(self, user: User, plan: Round) -> None:
        self.user = user
        self.top = user.home / "round"
        self.project = self.top / "project"
        self.origin = self.top / "origin.git"
        self.lines = [PREAMBLE, shell.TEMPLATE, plan.setup_script()]
        user.call("sh", "-ec", plan.setup_script())

    def postern(self, *argv: str) -> subprocess.CompletedProcess[str]:
        env = {"POSTERN_HOME": str(self.top / "state")}
        result = self.user.postern(*argv, cwd=self.project, env=env, expect=None)
        self.lines.append(f"postern {shlex.join(argv)}  # exits with {result.returncode}")
        self.lines += [f"#   {line}" for line in result.stderr.splitlines()]
        return result

    def state(self) -> Files:
        """The user's files, with the index as one of them."""
        index = (self.project / ".git/index").read_bytes()
        return read_files(self.project) | {".git/index": (0, index.hex().encode())}

    def script(self) -> str:
        return "\n".join(self.lines)
