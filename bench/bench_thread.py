"""A command in a live thread beside bubblewrap's start, and a run with a setup layer beside one
without."""

import os
from pathlib import Path

from support.user import User, fresh_user, ordinary_id

from bench.bench_startup import BWRAP
from bench.measure import COMPARE_HEADING, compare

ROUNDS = 200
# 300 MB in 30,000 files.
INSTALL = """for n in $(seq 600); do
    mkdir -p node_modules/p$n; head -c 500000 /dev/urandom | split -b 10000 - node_modules/p$n/f
done; mkdir $XDG_CACHE_HOME/npm"""


def show_times(user: User, postern: str, rounds: int) -> None:
    files: dict[str, str | bytes] = {f"src/{n}.js": f"// {n}\n" for n in range(500)}
    repo = user.repo(
        files | {".gitignore": "node_modules/\n", "package.json": "{}", "install.sh": INSTALL}
    )
    print(COMPARE_HEADING)
    thread = user.postern("thread", "new", cwd=repo).stdout.strip()
    execute = [postern, "thread", "exec", thread, "--", "true"]
    compare(user, {"bwrap --unshare-all": [*BWRAP, "--", "true"], "thread exec": execute}, rounds)
    user.postern("thread", "stop", thread)

    plain = [postern, "run", "--repo", str(repo)]
    layered = [*plain, "--setup", "sh install.sh"]
    size = user.call(*layered, "--", "du", "-sb", "node_modules", timeout=600).stdout
    if int(size.split()[0]) < 300_000_000:
        raise RuntimeError(f"the layer is too small: {size}")
    runs = {"a run with no layer": plain, "a run with a layer of 300 MB": layered}
    compare(user, {name: [*argv, "--", "true"] for name, argv in runs.items()}, rounds)


def run(prefix: Path, rounds: int | None) -> None:
    rounds = rounds or ROUNDS
    for uid in sorted({os.geteuid(), ordinary_id()}):
        who = "rootless" if uid else "as root"
        print(f"\nThreads and layers, {who}, {rounds} interleaved rounds\n")
        with fresh_user(prefix, uid) as user:
            show_times(user, str(prefix / "bin/postern"), rounds)
