"""Timing commands side by side, and reading the memory of a tree of processes."""

import multiprocessing
import os
import random
import re
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support.user import User

WARM_UP_ROUNDS = 5
COMPARE_HEADING = f"  {'':36}{'median':>10}{'quartiles':>16}{'ratio':>8}"


def _time_ms(argv: list[str], env: dict[str, str], log: int) -> float:
    streams = [(os.POSIX_SPAWN_DUP2, log, fd) for fd in (1, 2)]
    os.ftruncate(log, 0)
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(argv[0], argv, env, file_actions=streams), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"{argv} failed:\n{os.pread(log, 4000, 0).decode(errors='replace')}")
    return elapsed * 1000


def _time_as(
    uid: int, env: dict[str, str], commands: list[list[str]], rounds: int
) -> list[list[float]]:
    if uid != os.geteuid():
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    os.chdir(env["HOME"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    log = os.open("bench.log", os.O_RDWR | os.O_CREAT | os.O_APPEND)
    samples: list[list[float]] = [[] for _ in commands]
    # The kernel tears a namespace down after its last process has gone, at the cost of whatever
    # comes next. So no command may always follow the same one.
    order = random.Random(0)
    for _ in range(WARM_UP_ROUNDS + rounds):
        for index in order.sample(range(len(commands)), len(commands)):
            samples[index].append(_time_ms(commands[index], env, log))
    return [times[WARM_UP_ROUNDS:] for times in samples]


def time_interleaved(user: User, commands: list[list[str]], rounds: int) -> list[list[float]]:
    """For each command, whose first word is a path, the milliseconds from spawn to exit."""
    # A worker becomes the user once, so that no sample includes a fork of Python.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as worker:
        return worker.submit(_time_as, user.uid, user.env, commands, rounds).result()


def compare(user: User, commands: dict[str, list[str]], rounds: int) -> list[float]:
    """Prints a row for each command, with its ratio to the first. Returns the medians."""
    samples = time_interleaved(user, list(commands.values()), rounds)
    medians = [statistics.median(times) for times in samples]
    for name, times in zip(commands, samples, strict=True):
        low, median, high = statistics.quantiles(times, method="inclusive")
        ratio = median / medians[0]
        print(f"  {name:36}{median:7.1f} ms{f'{low:.1f}-{high:.1f}':>13} ms{ratio:7.2f}×")
    return medians


@dataclass
class Memory:
    name: str
    rss_kib: int
    pss_kib: int | None  # only root may read it from a process that is not dumpable


def _kib(path: str, field: str) -> int:
    match = re.search(rf"^{field}:\s+(\d+) kB", Path(path).read_text(), re.MULTILINE)
    return int(match[1]) if match else 0


def memory_of_tree(pid: int) -> Iterator[Memory]:
    try:
        pss = _kib(f"/proc/{pid}/smaps_rollup", "Pss")
    except PermissionError:
        pss = None
    name = Path(f"/proc/{pid}/comm").read_text().strip()
    yield Memory(name, _kib(f"/proc/{pid}/status", "VmRSS"), pss)
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from memory_of_tree(int(child))
