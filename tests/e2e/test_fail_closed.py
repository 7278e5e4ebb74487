"""With each wall made to fail in turn, the command never starts and the exit is 125."""

import os
import re
import shutil
import signal
from collections import Counter

import pytest
from support import processes

COMMAND = ["run", "--no-repo", "--", "echo", "started"]

# A system call, which of its uses to fail, and what the message must name.
WALLS = {
    "namespaces": ("clone", "CLONE_NEWNS", "namespaces"),
    "later namespaces": ("unshare", "", "namespace"),
    "host name": ("sethostname", "", "name the sandbox"),
    "private mounts": ("mount", "", "mounts private"),
    "bind": ("open_tree", "", "cannot mount"),
    "read-only": ("mount_setattr", "", "cannot (mount|enter)"),
    "tmpfs and proc": ("fsmount", "", "cannot mount"),
    "attach": ("move_mount", "", "cannot mount"),
    "pivot": ("pivot_root", "", "sandbox's root"),
    "old root": ("umount2", "", "sandbox's root"),
    "listeners": ("bind", "198.18", "port"),
    "uid": ("setresuid", "10001", "switch to the user id"),
    "gid": ("setresgid", "10001", "switch to the user id"),
    "bounding set": ("prctl", r"PR_CAPBSET_DROP, CAP_SYS_ADMIN", "capabilities"),
    "capabilities": ("capset", "", "capabilities"),
    "session": ("setsid", "", "session"),
    "no_new_privs": ("prctl", "NO_NEW_PRIVS", "no_new_privs|Landlock|capabilities"),
    "seccomp": ("seccomp", "", "seccomp"),
    "init": ("execveat", "", "postern-init"),
    "the edge's Landlock": ("landlock_restrict_self", "", "Landlock"),
}


def traced(user, call, *options, expect):
    trace = user.top / "trace"
    strace = ["strace", "-f", "-qq", "-o", trace, "-e", f"trace={call}", *options]
    env = {"ASAN_OPTIONS": "detect_leaks=0"}  # which cannot work under a tracer
    return user.call(*strace, "postern", *COMMAND, env=env, expect=expect), trace.read_text()


def ordinals(trace, call, pattern):
    """Each matching use of the call, counted within its own process, as strace counts."""
    counts = Counter()
    for pid, arguments in re.findall(rf"^(\d+) +{call}\((.*)", trace, re.MULTILINE):
        counts[pid] += 1
        if re.search(pattern, arguments):
            yield counts[pid]


@pytest.mark.parametrize("wall", WALLS)
def test_a_failing_wall(user, wall):
    call, pattern, cause = WALLS[wall]
    user.postern(*COMMAND)  # the first run also makes the CA
    control, trace = traced(user, call, expect=0)
    assert control.stdout == "started\n"
    uses = list(ordinals(trace, call, pattern))
    for ordinal in {min(uses), max(uses)}:
        run, _ = traced(user, call, "-e", f"inject={call}:error=EIO:when={ordinal}", expect=125)
        assert run.stdout == ""
        assert re.search(cause, run.stderr)
        assert user.record()["status"] == "failed"
        assert not list((user.state / "scratch").iterdir())


def without(user, prefix, helper):
    copy = user.top / "install"
    shutil.copytree(prefix, copy)
    (copy / "libexec/postern" / helper).unlink()
    return copy / "bin/postern"


@pytest.mark.parametrize("helper", ["postern-init", "postern-edge", "postern-gate"])
def test_a_missing_helper(user, prefix, helper):
    postern = without(user, prefix, helper)
    run = user.call(postern, "run", "--", "echo", "started", cwd=user.repo(), expect=125)
    assert run.stdout == ""
    assert helper in run.stderr


def test_a_gate_that_dies_is_no_pass_and_loses_nothing(user, prefix):
    postern = without(user, prefix, "postern-gate")
    user.write(postern.parents[1] / "libexec/postern/postern-gate", "#!/bin/sh\n", 0o755)
    repo = user.repo()
    user.call(postern, "run", "--apply", "--", "sh", "-c", "echo work > new", cwd=repo, expect=125)
    record = user.record()
    assert record["gate"]["verdict"] == "error"
    user.postern("apply", expect=1)
    assert not (repo / "new").exists()

    user.sh("true", cwd=repo)
    user.postern("recover", record["id"])
    user.postern("apply", record["id"])
    assert (repo / "new").read_text() == "work\n"
    assert not list((user.state / "scratch").iterdir())


def test_the_run_ends_with_its_edge(user):
    run = user.start("postern", "run", "--no-repo", "--", "sh", "-c", "echo up; sleep 60")
    assert run.stdout.readline() == "up\n"
    os.kill(processes.named(run.pid, "postern-edge"), signal.SIGKILL)
    assert "edge" in run.communicate(timeout=30)[1]
    assert run.returncode == 125
