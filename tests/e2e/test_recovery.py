"""After SIGKILL of postern."""

import fcntl
import json
import os
import signal
from pathlib import Path

from support import processes
from support.processes import kill_with_descendants as kill
from support.waiting import until

WORK = (
    "echo one > a; git add a; git commit -qm First; echo two > b;"
    "getent hosts denied.test; setsid sleep 99 & echo up; sleep 99"
)


def start(user, repo, script):
    run = user.start("postern", "run", "--apply", "--", "sh", "-c", script, cwd=repo)
    assert run.stdout.readline() == "up\n"
    return run


def test_last_passes_over_a_run_that_died_before_it_had_a_record(anyone):
    anyone.sh("true")
    earlier = anyone.record()["id"]
    dead = "z" * len(earlier)
    for name in ["runs", "scratch"]:
        anyone.mkdir(anyone.state / name / dead)
    assert json.loads(anyone.postern("show", "--json").stdout)["id"] == earlier
    assert not (anyone.state / "runs" / dead).exists()


def test_nothing_lives_and_the_work_is_kept(user):
    repo = user.repo()
    run = start(user, repo, WORK)
    cgroups = processes.cgroups(processes.first_inside(run.pid))
    assert cgroups or user.record()["limits"]["memory"]["state"] == "watched"
    kill(run)
    assert list((user.state / "scratch").iterdir())

    listing = user.postern("ls", "--json")
    assert "was interrupted" in listing.stderr
    (record,) = json.loads(listing.stdout)
    assert (record["status"], record["gate"]["verdict"]) == ("interrupted", "pass")
    assert not list((user.state / "scratch").iterdir())
    assert not [cgroup for cgroup in cgroups if cgroup.exists()]
    assert str(user.top) not in Path("/proc/mounts").read_text()

    assert user.git(repo, "status", "--short") == ""
    user.postern("apply")
    assert [(repo / name).read_text() for name in "ab"] == ["one\n", "two\n"]


def test_interrupted_work_is_gated_like_any_other(user):
    repo = user.repo()
    kill(start(user, repo, "mkdir .github; echo x > .github/x; echo up; sleep 99"))
    user.sh("test ! -e .github", cwd=repo)
    interrupted = json.loads(user.postern("ls", "--json").stdout)[1]
    assert interrupted["gate"]["findings"][0]["code"] == "gate_github_write"
    user.postern("apply", interrupted["id"], expect=1)


def test_a_live_run_is_left_alone(user):
    repo = user.repo()
    run = start(user, repo, WORK)
    live = user.record()
    assert live["status"] == "running"
    user.sh("test ! -e b", cwd=repo)
    for command in ["rm", "recover"]:
        assert "still going" in user.postern(command, live["id"], expect=2).stderr
    assert run.poll() is None
    kill(run)
    assert user.record(live["id"])["changes"]["file_count"] == 2


def test_killed_at_any_step(user):
    """Killed at each process that it starts, in turn, postern leaves nothing that hurts the next
    run, and loses no work that was done."""
    repo = user.repo()
    for step in range(1, 60):
        inject = ["strace", "-o", "/dev/null", "-e", f"inject=clone:signal=KILL:when={step}"]
        script = f"echo {step} > new; echo worked"
        run = user.call(
            *[*inject, "postern", "run", "--", "sh", "-c", script],
            cwd=repo,
            env={"ASAN_OPTIONS": "detect_leaks=0"},
            expect=None,
        )
        assert "cannot" not in user.postern("ls").stderr
        assert not list((user.state / "scratch").iterdir())
        if "worked" in run.stdout:
            assert f"+{step}\n" in user.postern("diff").stdout
        if run.returncode == 0:
            break
    assert run.returncode == 0
    assert step > 3


def test_rm_removes_the_files_of_a_check_that_could_not_finish(user):
    repo = user.repo()
    user.sh("echo 1 >unchecked; mkdir -p " + "d/" * 130, cwd=repo, expect=125)
    assert list(user.state.rglob("unchecked"))
    user.postern("rm", "last")
    assert not list(user.state.rglob("unchecked"))
    assert user.sh("ls", cwd=repo).stdout == "hello.txt\n"


def test_a_run_that_fills_the_disk_with_temporary_files_keeps_its_work(anyone):
    repo = anyone.repo()
    small = anyone.mkdir(anyone.top / "small")
    script = f"""mount -t tmpfs -o size=8m small {small}; export POSTERN_HOME={small}
        postern run -- sh -c 'echo kept >work; cat /dev/zero >$TMPDIR/big'; postern diff"""
    result = anyone.call("unshare", "-rm", "sh", "-c", script, cwd=repo)
    assert "the disk is nearly full" in result.stderr
    assert "+kept\n" in result.stdout


def stall_check(user, repo):
    """Leaves an interrupted run, and returns its id and a lock. Until that is closed, any check of
    the run waits, since its secrets cannot be opened."""
    flags = ["--env", "MY_PASSWORD=light-blue"]
    script = "echo work >new; echo up; sleep 99"
    run = user.start("postern", "run", *flags, "--", "sh", "-c", script, cwd=repo)
    assert run.stdout.readline() == "up\n"
    kill(run)
    lock = os.open(user.state / "secrets", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    return next((user.state / "runs").iterdir()).name, lock


def test_a_slow_recovery_is_set_aside_and_said_once(anyone):
    run, lock = stall_check(anyone, anyone.repo())
    first = anyone.postern("ls")
    assert f"to try again: postern recover {run}" in first.stderr
    assert "interrupted  error" in first.stdout
    for command in [["ls"], ["gc"], ["run", "--no-repo", "--", "true"]]:
        assert run not in anyone.postern(*command).stderr
    os.close(lock)
    assert json.loads(anyone.postern("ls", "--json").stdout)[1]["gate"]["verdict"] == "error"
    assert "+work\n" in anyone.postern("diff", run).stdout
    assert not list((anyone.state / "scratch").iterdir())


def test_rm_does_not_check_the_run_first(anyone):
    run, lock = stall_check(anyone, anyone.repo())
    assert anyone.postern("rm", run).stderr == f"postern: removed run {run}\n"
    os.close(lock)
    assert not list((anyone.state / "scratch").iterdir())


def test_a_check_that_is_cut_off_can_be_recovered(anyone):
    run, lock = stall_check(anyone, anyone.repo())
    check = anyone.start("postern", "recover", run)
    until(lambda: processes.descendants(check.pid))
    check.send_signal(signal.SIGINT)
    assert check.wait() == -signal.SIGINT
    until(lambda: "was cut off" in anyone.postern("ls").stderr)
    assert anyone.postern("ls").stderr == ""
    os.close(lock)
    assert "passed" in anyone.postern("recover", run).stderr
    assert "+work\n" in anyone.postern("diff", run).stdout
