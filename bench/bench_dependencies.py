"""What a large node_modules adds to a warm run."""

import os
from pathlib import Path

from support.user import User, fresh_user, ordinary_id

from bench.measure import COMPARE_HEADING, compare

ROUNDS = 100
PACKAGES, DIRECTORIES, MODULES = 1000, 5, 5
FILES: dict[str, str | bytes] = {f"src/{n}.js": f"// {n}\n" for n in range(500)}
LAST = f"node_modules/package{PACKAGES - 1}/lib0/0.js"


def make_repository(user: User, name: str, packages: int) -> str:
    repo = user.repo(FILES | {".gitignore": "node_modules\n", "package.json": "{}"}, name)
    for package in range(packages):
        for directory in range(DIRECTORIES):
            for module in range(MODULES):
                path = f"node_modules/package{package}/lib{directory}/{module}.js"
                user.write(repo / path, "// module\n")
    # Git reads again any file that is as new as its index.
    user.call(
        "sh", "-c", "touch -t 200001010000 src/* package.json .gitignore; git status", cwd=repo
    )
    return str(repo)


def show_times(user: User, postern: str, rounds: int) -> None:
    bare = [postern, "run", "--repo", make_repository(user, "bare", 0)]
    full = [postern, "run", "--repo", make_repository(user, "full", PACKAGES)]
    runs = {
        "--personal, with no node_modules": [*bare, "--personal"],
        "--personal": [*full, "--personal"],
        "--include node_modules": [*full, "--include", "node_modules"],
        "a plain run, which leaves it out": full,
    }
    for name in ["--personal", "--include node_modules"]:
        user.call(*runs[name], "--", "test", "-f", LAST, timeout=600)
    os.sync()
    print(COMPARE_HEADING)
    compare(user, {name: [*run, "--", "touch", "new"] for name, run in runs.items()}, rounds)


def run(prefix: Path, rounds: int | None) -> None:
    rounds = rounds or ROUNDS
    for uid in sorted({os.geteuid(), ordinary_id()}):
        who = "rootless" if uid else "as root"
        size = PACKAGES * DIRECTORIES * MODULES
        print(f"\nA node_modules of {size:,} files, {who}, {rounds} interleaved rounds\n")
        with fresh_user(prefix, uid) as user:
            show_times(user, str(prefix / "bin/postern"), rounds)
