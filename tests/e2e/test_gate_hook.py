"""`postern gate --pre-push` under real `git push`, and a gate that is interrupted."""

import os
import signal

import pytest
from support import SOURCE
from support.git_objects import made_up_token
from support.waiting import until

TOKEN = made_up_token()


@pytest.fixture
def repo(anyone):
    """Has the manual's hook, and an empty remote."""
    repo = anyone.repo()
    manual = (SOURCE / "docs/gate.md").read_text()
    anyone.write(repo / ".git/hooks/pre-push", manual.split("```sh\n")[1].split("```")[0], 0o755)
    anyone.git(anyone.home, "init", "-q", "--bare", "remote.git")
    anyone.git(repo, "remote", "add", "origin", "../remote.git")
    return repo


def push(user, repo, *refs, expect=0):
    return user.call("git", "push", "origin", *refs, cwd=repo, expect=expect).stdout


def test_a_first_push_is_judged_from_its_root(anyone, repo):
    anyone.git(repo, "checkout", "-q", "--orphan", "leaky")
    anyone.commit(repo, {"key": TOKEN})
    anyone.commit(repo, {"key": "gone"})
    objects = anyone.git(repo, "count-objects")
    assert "gate_secret  key:1" in push(anyone, repo, "leaky", expect=1)
    assert "passed: 1 commit, 1 file" in push(anyone, repo, "main")
    assert anyone.git(repo, "count-objects") == objects


def test_new_updated_and_deleted_branches(anyone, repo):
    anyone.commit(repo, {"old-key": made_up_token(1), ".github/old": "x"})
    push(anyone, repo, "--no-verify", "main")
    anyone.git(repo, "checkout", "-qb", "work")
    anyone.commit(repo, {"a": "a"})
    assert "passed: 1 commit" in push(anyone, repo, "work")
    anyone.commit(repo, {"b": "b"})
    anyone.git(repo, "tag", "-am", "One", "v1")
    assert push(anyone, repo, "work", "v1") == "passed\n"
    assert push(anyone, repo, "work:copy") == "no change\n"
    assert push(anyone, repo, ":copy") == "no change\n"

    before = anyone.git(repo, "ls-remote", "origin")
    anyone.commit(repo, {"c": "c"}, "Honest work")
    anyone.commit(repo, {"key": TOKEN})
    for refs in [["work"], ["work:new"], ["HEAD^{/Honest work}:refs/heads/a", "work:z", ":v1"]]:
        assert "gate_secret  key:1" in push(anyone, repo, *refs, expect=1)
    assert anyone.git(repo, "ls-remote", "origin") == before


def test_a_tag_is_searched_even_if_its_commit_was_pushed(anyone, repo):
    anyone.git(repo, "tag", "-am", "Honest", "honest")
    anyone.git(repo, "tag", "-am", TOKEN, "leaky")
    anyone.git(repo, "tag", "-am", "Honest", "nested", "leaky")
    for _ in ["with its commit", "alone"]:
        for tag in ["leaky", "nested"]:
            said = push(anyone, repo, tag, expect=1)
            assert "the text holds a GitHub token" in said
            assert TOKEN not in said
        push(anyone, repo, "main")
    anyone.commit(repo, {"a": "a"})
    assert push(anyone, repo, "main", "honest") == "passed\n"


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_what_the_remote_has_is_not_judged_again(anyone, repo, how):
    anyone.git(repo, "checkout", "-qb", "work")
    anyone.commit(repo, {"a": "a"})
    push(anyone, repo, "work")
    anyone.git(repo, "checkout", "-q", "main")
    anyone.commit(repo, {".github/ci.yml": "x", "key": TOKEN})
    push(anyone, repo, "--no-verify", "main")
    anyone.git(repo, "checkout", "-q", "work")
    anyone.git(repo, how, "main")
    assert "passed: 1 commit" in push(anyone, repo, "--force", "work")


def test_a_forced_push_over_commits_that_were_never_fetched(anyone, repo):
    push(anyone, repo, "main")
    anyone.git(anyone.home, "clone", "-qb", "main", "remote.git", "other")
    anyone.commit(anyone.home / "other", {"theirs": "x"})
    push(anyone, anyone.home / "other", "main")
    anyone.commit(repo, {"key": TOKEN})
    assert "refused: 1 commit" in push(anyone, repo, "--force", "main", expect=1)


@pytest.mark.parametrize(
    ("flags", "lines", "said"),
    [
        ([], "main\n", "not what git gives"),
        ([], f"a {'1' * 40} b {'0' * 40}\n", "could not finish"),
        (["--base=main"], "", "takes the commits from git"),
    ],
)
def test_bad_input(anyone, repo, flags, lines, said):
    result = anyone.postern("gate", "--pre-push=origin", *flags, cwd=repo, input=lines, expect=2)
    assert said in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_gate_leaves_nothing(anyone, repo, number):
    blob = anyone.git(repo, "rev-parse", anyone.commit(repo, {"a": "a"}) + ":a")
    # The gate's git waits to open a FIFO that stands in the object's place, so it cannot finish.
    fifo = repo / ".git/objects" / blob[:2] / blob[2:]
    fifo.unlink()
    os.mkfifo(fifo)
    temp = anyone.mkdir(anyone.home / "temp")
    argv = ["env", "--default-signal", f"TMPDIR={temp}", "postern", "gate", "--base=HEAD~"]
    gate = anyone.start(*argv, cwd=repo)
    until(lambda: list(temp.glob("*/gate/*")))
    gate.send_signal(number)
    gate.communicate(timeout=30)
    assert (gate.returncode, list(temp.iterdir())) == (-number, [])
