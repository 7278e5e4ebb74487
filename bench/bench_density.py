"""Many runs at once on one worker: that none fails, and what each costs while it waits."""

import collections
import os
import re
import subprocess
import time
from pathlib import Path

from support.api import Api
from support.github import GitHub
from support.postgres import Postgres
from support.processes import descendants, read
from support.server import HOLD, Site
from support.user import fresh_user, ordinary_id
from support.waiting import until

from bench.measure import memory_of_tree

RUNS = 200
FILES = 500
FILE_BYTES = 4000
QUIET_SECONDS = 10
COMMAND = ("sh", "curl")
KERNEL_FIELDS = ["SUnreclaim", "KernelStack", "PageTables", "Percpu"]
# The name, the unit, and the digits after the point.
ROWS = [
    ("memory of the worker's side", "MiB", 1),
    ("memory of the kernel", "MiB", 1),
    ("memory of the server", "MiB", 2),
    ("processes", "", 1),
    ("threads", "", 1),
    ("disk", "MiB", 2),
    ("connections to the server", "", 2),
]


def cpu_ms(*roots: int) -> float:
    """Of these processes and their descendants, living or reaped."""
    pids = [pid for root in roots for pid in [root, *descendants(root)]]
    fields = [read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()[11:15] for pid in pids]
    return sum(int(x) for each in fields for x in each) * 1000 / os.sysconf("SC_CLK_TCK")


def disk_mib(path: Path) -> float:
    return int(subprocess.run(["du", "-sk", path], capture_output=True).stdout.split()[0]) / 1024


def memory_mib(pid: int) -> float:
    """Without the command's own. It is RSS where PSS cannot be read."""
    tree = [x for x in memory_of_tree(pid) if x.name not in COMMAND]
    return sum(x.rss_kib if x.pss_kib is None else x.pss_kib for x in tree) / 1024


def take_stock(worker: int, server: int, port: int, state: Path) -> list[float]:
    """One figure for each of ROWS."""
    machine = dict(re.findall(r"(\w+):\s+(\d+)", read(Path("/proc/meminfo"))))
    own = [x for x in descendants(worker) if read(Path(f"/proc/{x}/comm")).strip() not in COMMAND]
    return [
        memory_mib(worker),
        sum(int(machine[x]) for x in KERNEL_FIELDS) / 1024,
        next(memory_of_tree(server)).rss_kib / 1024,
        len(own),
        sum(len(os.listdir(f"/proc/{x}/task")) for x in [worker, *own]),
        disk_mib(state),
        len(re.findall(rf": \w+:{port:04X} \S+ 01 ", read(Path("/proc/net/tcp")))),
    ]


def await_success(team: Api, site: Site, count: int) -> None:
    """Waits for as long as they keep ending, and fails unless each passed at its first attempt."""

    def count_ended() -> int:
        return int(site.sql("SELECT count(ended) FROM runs"))

    while (ended := count_ended()) < count:
        until(lambda: count_ended() > ended)
    outcomes = collections.Counter(
        (x["status"], x.get("exit_code"), x["attempts"], x.get("reason"))
        for x in team.every("/runs")
    )
    if outcomes != {("finished", 0, 1, None): count}:
        raise RuntimeError(f"runs failed (status, exit code, attempts, reason): {outcomes}")


def measure(site: Site, database: int, count: int) -> None:
    files = {f"src/{n}.txt": os.urandom(FILE_BYTES // 2).hex() for n in range(FILES)}
    project = site.hub.add("acme/project", dict(files))
    server = site.serve(f"--concurrency={count}")
    team = server.admin
    team.post("/repositories", name=project.name)
    worker = site.work(team, f"--slots={count}", home="worker")
    state = site.user.home / "worker"
    parties = {"worker's side": worker.process.pid, "server": server.process.pid}
    parties["database"] = database
    team.sh("true", repository=project.name)
    until(lambda: not descendants(worker.process.pid))

    def spent() -> list[float]:
        return [cpu_ms(pid) for pid in parties.values()]

    def stored_kib() -> float:
        return int(site.sql("SELECT pg_database_size(current_database())")) / 1024

    stock = (worker.process.pid, server.process.pid, server.port, state)
    before, stored, began = take_stock(*stock), stored_kib(), time.perf_counter()
    runs = [
        team.start(f"echo {n} >new.txt; {HOLD}; cat new.txt", repository=project.name)
        for n in range(count)
    ]
    while (waiting := len(site.held)) < count:
        until(lambda: len(site.held) > waiting)
    print(f"  all were running after {time.perf_counter() - began:.0f} s")
    during = take_stock(*stock)
    quiet, began = spent(), time.perf_counter()
    time.sleep(QUIET_SECONDS)
    shares = [(b - a) / (time.perf_counter() - began) for a, b in zip(quiet, spent(), strict=True)]
    site.release()
    await_success(team, site, count + 1)
    for n, each in enumerate(runs):
        if team.log(each) != f"{n}\n" or b"+%d\n" % n not in team.get(f"/runs/{each['id']}/patch"):
            raise RuntimeError(f"run {each['id']} has not kept its own output and change")
    until(lambda: not descendants(worker.process.pid))

    print("  none failed, and each has its own output and change\n\n  For each run")
    for (name, unit, digits), first, then in zip(ROWS, before, during, strict=True):
        print(f"    {name:44}{(then - first) / count:8.{digits}f} {unit}")
    for name, share in zip(parties, shares, strict=True):
        print(f"    {f'CPU of the {name}, while it waits':44}{share / count:8.2f} ms/s")
    print(f"    {'stored in the database':44}{(stored_kib() - stored) / count:8.0f} KiB")
    print(f"\n  The worker's disk held {before[5]:.0f} MiB before, and {disk_mib(state):.0f} after")


def run(prefix: Path, rounds: int | None) -> None:
    """`rounds` is the number of runs."""
    print(f"\n{rounds or RUNS} runs at once on one worker, rootless, with PostgreSQL\n")
    with (
        fresh_user(prefix, ordinary_id()) as owner,
        Postgres(owner) as postgres,
        GitHub() as hub,
        fresh_user(prefix, ordinary_id()) as user,
        Site(hub, user, postgres.create(), quiet=True) as site,
    ):
        measure(site, postgres.pid, rounds or RUNS)
