"""What Postern's defaults should be on the machine that runs the tests."""

import math
import os


def default_limits(backend: str = "namespace") -> dict[str, int]:
    """The processes, the GiB of memory and the CPUs of a local run."""
    if backend == "vm":
        return {"pids": 512, "memory": 4, "cpus": 2}
    cpus = max(len(os.sched_getaffinity(0)) // 2, 2)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "pids": min(1024 * cpus, 8192),
        "memory": max(math.ceil(memory / 2**31), 4),
        "cpus": cpus,
    }
