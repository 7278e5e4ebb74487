"""The time and the memory of an empty run on each back end. The VM is emulated."""

import os
import statistics
import subprocess
from pathlib import Path

from support import backends
from support.user import User, fresh_user

from bench.measure import memory_of_tree, time_interleaved

ROUNDS = 10


def idle_mib(user: User, argv: list[str]) -> float:
    """Of every process on the host, while the command waits. Only root can read them all."""
    run = user.start(*argv, "sh", "-c", "echo up; read -r _", stdin=subprocess.PIPE)
    assert run.stdout and run.stdout.readline() == "up\n"
    total = sum(part.pss_kib or part.rss_kib for part in memory_of_tree(run.pid))
    run.communicate("\n")
    return total / 1024


def run(prefix: Path, rounds: int | None) -> None:
    rounds = rounds or ROUNDS
    flags = {name: [f"--isolation={name}"] for name in ("namespace", "local")}
    flags |= {name: backends.flags(prefix, name) for name in backends.NAMES}
    flags["vm, as root"] = [*flags["vm"], "--root-in-vm"]
    postern = [str(prefix / "bin/postern"), "run", "--no-repo"]
    commands = {name: [*postern, *more, "--"] for name, more in flags.items()}
    print(f"\nBack ends, {rounds} interleaved rounds\n")
    print(f"  {'':16}{'median':>11}{'quartiles':>18}{'ratio':>9}{'PSS':>12}")
    with fresh_user(prefix, os.geteuid()) as user:
        samples = time_interleaved(user, [[*argv, "true"] for argv in commands.values()], rounds)
        for (name, argv), times in zip(commands.items(), samples, strict=True):
            low, median, high = statistics.quantiles(times, method="inclusive")
            ratio = median / statistics.median(samples[0])
            spread = f"{low:.0f}-{high:.0f}"
            memory = idle_mib(user, argv)
            print(f"  {name:16}{median:8.0f} ms{spread:>15} ms{ratio:8.1f}×{memory:8.1f} MiB")
