"""A small repository, and edits to it, for the tests of apply and undo."""

from pathlib import Path
from typing import Any

from support.trees import contents
from support.user import User

# An option of strace, under which the leak checker cannot work.
NO_LEAK_CHECK = "-EASAN_OPTIONS=detect_leaks=0"

LINES = "".join(f"{number}\n" for number in range(1, 10))
FILES: dict[str, str | bytes] = {
    "text": LINES,
    "gone": "gone\n",
    "dir/a": "a\n",
    "data": b"\0one",
    ".gitignore": "*.o\n",
}
EVERY_KIND = """sed -i s/1/one/ text; chmod +x text; rm gone; mkdir gone; echo in >gone/file
    rm -r dir; printf '\\0two' >dir; ln -s text link; mkdir -p new/deep; echo new >new/deep/file"""
AFTER = {
    "text": LINES.replace("1", "one").encode(),
    "gone/file": b"in\n",
    "dir": b"\0two",
    "link": "text",
    "new/deep/file": b"new\n",
    "data": b"\0one",
    ".gitignore": b"*.o\n",
}


def host(user: User, repo: Path, script: str) -> None:
    """Runs a script as the user does, outside any sandbox."""
    user.call("sh", "-ec", script, cwd=repo)


def exact_state(user: User, repo: Path) -> tuple[Any, ...]:
    """All that an undo must restore: bytes, links, modes, directories, the index and HEAD."""
    names = [path.relative_to(repo) for path in repo.rglob("*")]
    modes = {name: (repo / name).lstat().st_mode for name in names if ".git" not in name.parts}
    head = user.git(repo, "rev-parse", "-q", "--verify", "HEAD", expect=None)
    return contents(repo), modes, user.git(repo, "ls-files", "--stage"), head
