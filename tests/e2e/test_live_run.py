"""`diff`, `apply`, `show`, `publish` and `undo` on a run that is still going."""

import os
import signal

import pytest
from support.edge import made_up_key
from support.live import LiveRun
from support.trees import contents
from support.waiting import until


def test_the_change_can_be_read_applied_and_undone_while_the_run_goes_on(user):
    repo = user.repo()
    run = LiveRun(user, cwd=repo)
    assert user.postern("diff", run.id).stdout == ""
    run.do("echo one >> hello.txt; echo new > a")
    assert "+one" in user.postern("diff", run.id).stdout
    assert "still going" in (shown := user.postern("show", run.id).stdout) and "2 files" in shown
    user.postern("apply", run.id)
    assert contents(repo) == {"hello.txt": b"hello\none\n", "a": b"new\n"}

    run.do("echo two >> hello.txt; rm a")
    user.postern("apply", run.id)
    assert contents(repo) == {"hello.txt": b"hello\none\ntwo\n"}
    user.postern("undo", run.id)
    assert contents(repo) == {"hello.txt": b"hello\none\n", "a": b"new\n"}
    run.finish()
    user.postern("apply", run.id)
    assert contents(repo) == {"hello.txt": b"hello\none\ntwo\n"}


def test_the_apply_at_the_end_brings_only_what_is_new(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, "--apply", cwd=repo)
    run.do("echo first > a")
    anyone.postern("apply", run.id)
    anyone.write(repo / "a", "corrected\n")
    run.do("echo second > b")
    run.finish()
    assert contents(repo) == {"hello.txt": b"hello\n", "a": b"corrected\n", "b": b"second\n"}


@pytest.mark.parametrize("suspended", [False, True])
def test_a_live_change_is_gated_with_the_secrets_of_the_run(anyone, suspended):
    repo = anyone.repo()
    run = LiveRun(anyone, "--env", "API_TOKEN", cwd=repo, env={"API_TOKEN": made_up_key()})
    run.do('echo "$API_TOKEN" > leak')
    if suspended:
        os.kill(run.process.pid, signal.SIGSTOP)
    assert "leak" in anyone.postern("apply", run.id, expect=1).stderr
    assert not (repo / "leak").exists()
    os.kill(run.process.pid, signal.SIGCONT)
    run.do("echo harmless > leak")
    anyone.postern("apply", run.id)
    assert (repo / "leak").read_text() == "harmless\n"


def test_each_repository_of_a_live_run_can_be_applied(anyone):
    first, second = anyone.repo(name="first"), anyone.repo(name="second")
    run = LiveRun(anyone, "--repo", first, "--repo", second)
    run.do("echo a > a; echo b > ../second/b")
    (part,) = anyone.record(run.id)["parts"]
    anyone.postern("apply", part)
    assert (second / "b").exists() and not (first / "a").exists()
    run.finish()
    assert anyone.record(part)["applied"] and not anyone.record(run.id).get("applied")


def test_a_live_run_is_published_and_the_branch_moves_on(anyone):
    repo = anyone.repo()
    origin = anyone.home / "origin.git"
    anyone.git(anyone.home, "clone", "-q", "--bare", repo, origin)
    anyone.git(repo, "remote", "add", "origin", origin)
    run = LiveRun(anyone, cwd=repo)
    for text in ["one", "two"]:
        run.do(f"echo {text} > a")
        anyone.postern("publish", run.id, "--no-pr")
        assert anyone.git(origin, "show", f"postern/{run.id}:a") == text
    run.finish()
    assert len(anyone.record(run.id)["publication"]["pushes"]) == 2


WRITERS = {
    "kept open": "exec >busy; while :; do echo half; sleep 0.1; done",
    "rewritten": "while :; do seq 10000 > busy; done",
}


@pytest.mark.parametrize("script", WRITERS.values(), ids=WRITERS)
def test_diff_and_apply_agree_about_a_file_that_is_being_written(user, script):
    if user.isolation:
        pytest.skip("under its own kernel, only a file that changes without a pause is noticed")
    repo = user.repo()
    run = LiveRun(user, cwd=repo)
    run.do("echo applied > busy")
    user.postern("apply", run.id)
    run.do(f"echo still > done; timeout 30 sh -c '{script}' >/dev/null 2>&1 &")
    until(lambda: "applied" not in run.do("head -1 busy"))
    whole = "".join(f"{n}\n" for n in range(1, 10001))
    for _ in range(3):
        diff, apply = (user.postern(command, run.id) for command in ["diff", "apply"])
        assert "+still" in diff.stdout and (repo / "done").exists()
        # Between two rewrites, the file may be found whole.
        assert "writing there: busy" in diff.stderr or "+10000\n" in diff.stdout
        assert (repo / "busy").read_text() in ["applied\n", whole]
        assert "writing there: busy" in apply.stderr or (repo / "busy").read_text() == whole
    run.do("kill $!; wait; echo finished > new; mv new busy")
    user.postern("apply", run.id)
    assert (repo / "busy").read_text() == "finished\n"
