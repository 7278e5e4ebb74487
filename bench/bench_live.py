"""--live in a repository of 50,000 files: how soon an edit crosses, beside `git status` there, and
what an idle run costs."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from support import processes
from support.live import LiveRun
from support.user import User, fresh_user, ordinary_id

from bench.bench_warm_run import CHANGED, make_repository

ROUNDS = 30
IDLE_SECONDS = 90  # several of the disk limit's walks through the tree
PAUSE_SECONDS = 0.7  # between edits, as a person or an agent would leave
OTHER = "package9/module9/file9.js"


def time_ms(action: Callable[[], object]) -> float:
    time.sleep(PAUSE_SECONDS)
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def cpu_seconds(pid: int) -> float:
    """Of the process and its descendants, with the children that they have waited for."""
    ticks = 0
    for each in [pid, *processes.descendants(pid)]:
        fields = processes.read(Path(f"/proc/{each}/stat")).rpartition(")")[2].split()
        ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def show_times(user: User, rounds: int) -> None:
    repo = make_repository(user)
    run = LiveRun(user, "--live", cwd=repo)

    def edit_inside(mark: str) -> None:
        run.do(f"echo {mark} >> {CHANGED}")
        while mark not in (repo / CHANGED).read_text():
            time.sleep(0.002)

    def edit_outside(mark: str) -> None:
        with open(repo / OTHER, "a") as file:
            print(mark, file=file)
        run.do(f"until grep -q {mark} {OTHER}; do sleep 0.005; done")

    actions: dict[str, Callable[[str], object]] = {
        "git status": lambda _: user.git(repo, "--no-optional-locks", "status"),
        "the run's edit, to the work tree": edit_inside,
        "your edit, to the run": edit_outside,
    }
    times: dict[str, list[float]] = {name: [] for name in actions}
    for number in range(rounds + 1):
        for name, action in actions.items():
            times[name].append(time_ms(lambda: action(f"edit-{number}-end")))  # noqa: B023
    peer = statistics.median(times["git status"][1:])
    print(f"{'':<36}{'median':>10}{'slowest':>10}{'ratio':>8}")
    for name, (_, *each) in times.items():
        median = statistics.median(each)
        print(f"{name:<36}{median:>7.0f} ms{max(each):>7.0f} ms{median / peer:>8.2f}")

    time.sleep(PAUSE_SECONDS)
    before = cpu_seconds(run.process.pid)
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds(run.process.pid) - before) / IDLE_SECONDS
    print(f"idle for {IDLE_SECONDS} s: {share:.2%} of a core")
    run.finish()


def run(prefix: Path, rounds: int | None) -> None:
    rounds = rounds or ROUNDS
    for uid in sorted({os.geteuid(), ordinary_id()}):
        who = "rootless" if uid else "as root"
        print(f"\n--live in 50,000 files, {who}, {rounds} interleaved rounds\n")
        with fresh_user(prefix, uid) as user:
            show_times(user, rounds)
