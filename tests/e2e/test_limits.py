"""Each limit, beside a run that stays under it. Every load has an end of its own."""

import os
import shutil

import pytest
from support import processes
from support.machine import default_limits

PYTHON = "/usr/bin/python3"

FORKS = """
import os, signal
count = 0
try:
    while count < 60:
        if os.fork() == 0:
            signal.pause()
        count += 1
except BlockingIOError:
    pass
print(count)
"""


def python(user, code, *flags, expect=0):
    return user.postern("run", "--no-repo", *flags, "--", PYTHON, "-c", code, expect=expect)


def test_the_record_says_how_each_limit_is_held(user, backend):
    defaults = default_limits(backend)
    user.sh("true")
    limits = user.record()["limits"]
    assert {name: limit["value"] for name, limit in limits.items()} == {
        "pids": defaults["pids"],
        "memory": defaults["memory"] << 30,
        "cpus": defaults["cpus"] * 1000,
        "disk": 10 << 30,
        "time": 7_200_000,
    }
    assert limits["disk"]["state"] == "watched"
    assert limits["memory"]["state"] in ("enforced", "watched")
    assert {limits[name]["state"] for name in ["pids", "cpus", "time"]} == {"enforced"}


def test_processes(user, backend):
    assert python(user, FORKS).stdout == "60\n"
    forked = int(python(user, FORKS, "--pids", "20").stdout)
    assert forked in (range(10, 60) if backend == "gvisor" else [18])


def test_memory(user):
    hold = "import time; held = b'x' * (200 << 20); time.sleep({})"
    python(user, hold.format(0.3), "--memory", "400M")
    run = python(user, hold.format(30), "--memory", "100M", expect=137)
    assert "memory limit of 100 MiB" in run.stderr
    assert user.record()["limit_reached"] == "memory"


def test_tmp_counts_as_memory(user):
    fill = "import time; f = open('/tmp/f', 'wb'); [f.write(bytes(1 << 20)) for _ in range(200)]"
    python(user, fill + "; time.sleep(30)", "--memory", "100M", expect=137)


def test_shared_pages_count_once(user):
    code = "import os, time; held = b'x' * (60 << 20); [os.fork() for _ in 'abc']; time.sleep(.5)"
    python(user, code, "--memory", "200M")


def test_address_space_is_not_limited(user):
    python(user, "import mmap; mmap.mmap(-1, 64 << 30, mmap.MAP_PRIVATE, 0)", "--memory", "100M")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs to withhold one")
def test_one_cpu(user, backend):
    script = "echo up; nproc; taskset -c 0,1 true && echo free || echo held; read go"
    run = user.start(
        "postern", "run", "--no-repo", "--cpus", "1", "--", "sh", "-c", script, stdin=-1
    )
    seen = [run.stdout.readline().strip() for _ in range(3)]
    quotas = [
        int((cgroup / name).read_text().split()[0])
        for cgroup in processes.cgroups(processes.first_inside(run.pid))
        for name in ["cpu.cfs_quota_us", "cpu.max"]
        if (cgroup / name).exists()
    ]
    if backend != "namespace":  # what the guest allows does not count
        machine = processes.descendants(processes.first_inside(run.pid))
        seen[2] = "held" if {len(os.sched_getaffinity(pid)) for pid in machine} == {1} else "free"
    run.communicate("go\n", 60)
    assert quotas == [100_000] or seen == ["up", "1", "held"]


def test_a_limit_that_cannot_be_held_is_said_aloud(user):
    run = user.sh("true", "--cpus", "0.5")
    assert ("CPU limit is not enforced" in run.stderr) == (
        user.record()["limits"]["cpus"]["state"] == "none"
    )


@pytest.mark.parametrize(
    "write",
    [
        "fallocate -l 40M $TMPDIR/f",
        "fallocate -l 40M f; sleep 30",
        "mkdir $TMPDIR/d; exec 3>$TMPDIR/d/f; chmod 0 $TMPDIR/d; head -c 999M /dev/zero >&3",
    ],
    ids=["quickly", "in the workspace", "hidden"],
)
def test_disk(user, write):
    repo = user.repo({".gitignore": "f\n"})
    run = user.sh(write, "--disk", "10M", cwd=repo, expect=137)
    assert "disk limit of 10 MiB" in run.stderr


def test_the_checkout_does_not_count_against_the_disk(user):
    repo = user.repo({"large": os.urandom(4 << 20)})
    user.sh("fallocate -l 1M $TMPDIR/f; sleep 2.3", "--disk", "2M", cwd=repo)


def test_timeout_asks_first_and_keeps_the_work(user):
    repo = user.repo()
    script = "trap 'echo saved > new; exit 0' TERM; sleep 60 & wait"
    run = user.sh(script, "--timeout", "2s", "--apply", cwd=repo, expect=124)
    assert "timed out" in run.stderr
    assert not (repo / "new").exists()
    user.postern("apply")
    assert (repo / "new").read_text() == "saved\n"


def test_timeout_kills_what_ignores_it_even_if_nobody_reads(anyone):
    run = anyone.start(
        *["postern", "run", "--no-repo", "--timeout", "1s", "--", "sh", "-c"],
        "trap '' TERM; echo up; exec head -c 99M /dev/zero",
    )
    assert run.stdout.readline() == "up\n"
    assert processes.Deaths([processes.first_inside(run.pid)]).all_within(60)
    run.communicate(timeout=60)
    assert run.returncode == 124


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs to withhold one")
def test_programs_count_the_runs_cpus(user):
    code = "import os; print(os.cpu_count(), len(os.sched_getaffinity(0)))"
    assert python(user, code, "--cpus", "1").stdout == "1 1\n"


def test_node_sizes_its_heap_to_the_run(user):
    code = "console.log(Math.round(v8.getHeapStatistics().heap_size_limit / 2**20))"
    run = user.sh(f"node -e '{code}'", "--memory", "512M")
    assert int(run.stdout) < 512 < int(user.call("node", "-e", code).stdout)


@pytest.mark.skipif(
    not shutil.which("java"), reason="needs a JDK, which `make test-agents` installs"
)
def test_the_jvm_sizes_its_heap_to_the_run(user):
    script = "java -XX:+PrintFlagsFinal -version | awk '$2 == \"MaxHeapSize\" {print $4}'"
    assert int(user.sh(script, "--memory", "512M").stdout) < 256 << 20
    assert "Picked up" not in user.sh("java -version").stderr


def test_a_full_tmp_is_named(user):
    script = "fallocate -l 512M /tmp/f; echo more >>/tmp/f || true"
    run = user.sh(script, "--memory", "1G")
    assert "/tmp filled up" in run.stderr
    assert "512 MiB; to raise it: --memory" in user.record()["obstacles"][0]
    assert "filled up" not in user.sh(script, "--memory", "2G").stderr


THREADS = """import threading, time
for _ in range(40): threading.Thread(target=time.sleep, args=(9,), daemon=True).start()"""


def test_a_thread_that_cannot_start_is_explained(user):
    assert "to raise it: --pids" in python(user, THREADS, "--pids", "20", expect=1).stderr


def test_a_refused_namespace_is_explained(user):
    assert "to allow that: --nested-namespaces" in user.sh("unshare -U true", expect=1).stderr
    user.sh("unshare -U true", "--nested-namespaces")


def test_a_refused_system_call_is_explained(anyone):
    io_uring = "ctypes.CDLL(None, use_errno=True).syscall(425, 1, 0)"
    code = f"import ctypes, os; {io_uring}; exit(os.strerror(ctypes.get_errno()))"
    assert "a system call that the sandbox refuses" in python(anyone, code, expect=1).stderr


@pytest.mark.parametrize(("script", "status"), [("echo Cannot fork", 0), ("echo no; false", 1)])
def test_the_sandbox_is_not_blamed_without_cause(anyone, script, status):
    anyone.sh(script, expect=status)
    assert "obstacles" not in anyone.record()
