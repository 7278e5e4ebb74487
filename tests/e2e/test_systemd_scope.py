"""Limits with cgroup v2 and systemd, against a mock of busctl and of the limit files."""

import json
import os
from pathlib import Path

import pytest
from support.machine import default_limits

# Moves the process into a real, empty cgroup, and shows the limits as systemd would set them. Like
# a user's manager on Ubuntu 22.04, it has no CPU controller.
BUSCTL = """#!/bin/sh -e
echo "$@" > ~/call
while [ "$1" != fail ]; do unit=$1; shift; done
mkdir "/run/real/$unit" "/sys/fs/cgroup/$unit"
echo "$6" > "/run/real/$unit/cgroup.procs"
echo "$9" > "/sys/fs/cgroup/$unit/pids.max"
echo "{memory}" > "/sys/fs/cgroup/$unit/memory.max"
"""

MACHINE = """
mount -t tmpfs none /run; mkdir -p /run/systemd/system /run/real
mount -t cgroup2 none /run/real
mount -t tmpfs none /sys/fs/cgroup; touch /sys/fs/cgroup/cgroup.controllers
trap 'rmdir /run/real/postern-*.scope' EXIT
postern run --no-repo --memory 1G --cpus 1 --report r.json -- nproc
"""


@pytest.mark.parametrize("user", ["root"], indirect=True)
@pytest.mark.parametrize(("memory", "state"), [("${12}", "enforced"), ("max", "watched")])
def test_only_what_is_read_back_counts_as_enforced(user, memory, state):
    if "0::" not in Path("/proc/self/cgroup").read_text():
        pytest.skip("needs cgroup v2")
    busctl = user.write(user.top / "mock/busctl", BUSCTL.replace("{memory}", memory), 0o755)
    env = {"PATH": f"{busctl.parent}:{user.env['PATH']}:/usr/sbin"}
    run = user.call("unshare", "--mount", "--cgroup", "sh", "-ec", MACHINE, env=env)

    call = (user.home / "call").read_text()
    assert f"TasksMax t {default_limits()['pids']} MemoryMax t 1073741824 MemorySwapMax t 0" in call
    assert "CPUQuotaPerSecUSec t 1000000" in call
    assert "OOMPolicy s continue" in call
    limits = json.loads((user.home / "r.json").read_text())["limits"]
    assert limits["memory"]["state"] == state
    assert run.stdout == "1\n" or os.cpu_count() == 1
