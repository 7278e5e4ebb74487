"""A warm run beside a large untracked file that does not change, and what it adds to the state."""

import os
from pathlib import Path

from support.user import User, fresh_user, ordinary_id

from bench.measure import COMPARE_HEADING, compare

ROUNDS = 100
GROWTH_RUNS = 5
LARGE_BYTES = 100_000_000
FILES: dict[str, str | bytes] = {f"src/{n}.js": f"// {n}\n" for n in range(500)}


def state_kib(user: User) -> int:
    return int(user.call("du", "-sk", user.mkdir(user.state)).stdout.split()[0])


def growth_kib(user: User, command: list[str], runs: int, edited: Path | None = None) -> int:
    """The mean for one run. With `edited`, that file is changed before each."""
    before = state_kib(user)
    for number in range(runs):
        if edited:
            user.write(edited, f"// edit {number}\n")
        user.call(*command, timeout=600)
    return (state_kib(user) - before) // runs


def show_figures(user: User, postern: str, rounds: int) -> None:
    untracked = {
        "a small untracked file": b"one line\n",
        "an untracked file of 100 MB": os.urandom(LARGE_BYTES),
        "a clean tree": b"",
    }
    repos, commands, first_kib = {}, {}, {}
    for number, (name, content) in enumerate(untracked.items()):
        repos[name] = user.repo(FILES, f"project{number}")
        if content:
            user.write(repos[name] / "data.bin", content)
        # Git reads again any file that is as new as its index.
        user.call("sh", "-c", "touch -t 200001010000 src/* && git status", cwd=repos[name])
        run = [postern, "run", "--repo", str(repos[name]), "--"]
        commands[name] = [*run, "touch", "new"]
        first_kib[name] = growth_kib(user, commands[name], 1)
        if content and int(user.call(*run, "stat", "-c%s", "data.bin").stdout) != len(content):
            raise RuntimeError("the run does not have the untracked file")
    os.sync()
    print(COMPARE_HEADING)
    compare(user, commands, rounds)

    print(f"\n  {'KiB added to the state':36}{'first run':>10}{'later':>14}{'after an edit':>16}")
    for name, command in commands.items():
        later = growth_kib(user, command, GROWTH_RUNS)
        after_edit = growth_kib(user, command, GROWTH_RUNS, repos[name] / "src/0.js")
        print(f"  {name:36}{first_kib[name]:10,}{later:14,}{after_edit:16,}")


def run(prefix: Path, rounds: int | None) -> None:
    rounds = rounds or ROUNDS
    for uid in sorted({os.geteuid(), ordinary_id()}):
        who = "rootless" if uid else "as root"
        print(f"\nA large untracked file, {who}, {rounds} interleaved rounds\n")
        with fresh_user(prefix, uid) as user:
            show_figures(user, str(prefix / "bin/postern"), rounds)
