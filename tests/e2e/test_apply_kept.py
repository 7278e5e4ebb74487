"""`apply --ref` and `diff --ref` take a result of a run other than its change."""

import pytest
from support.edits import FILES, exact_state, host


def run_with_side(user, side="echo 1 >one; echo 2 >two"):
    repo = user.repo(FILES)
    host(user, repo, "echo mine >draft")
    script = f"""git switch -qc side; {side}; git add . :^draft; git commit -qm Side
        git switch -q main; echo main >main"""
    user.sh(script, cwd=repo)
    return repo


# The flags; `git status`; the subject of HEAD.
WAYS = {
    "whole": ([], "?? draft\n?? one\n?? two", "Start"),
    "a path": (["--", "two"], "?? draft\n?? two", "Start"),
    "commits": (["--commits"], "?? draft", "Side"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_kept_branch_is_applied_and_undone(anyone, way):
    flags, status, subject = WAYS[way]
    repo = run_with_side(anyone)
    start = exact_state(anyone, repo)
    anyone.postern("apply", "--ref=side", *flags, cwd=repo)
    assert anyone.git(repo, "status", "-s") == status
    assert anyone.git(repo, "log", "-1", "--format=%s") == subject
    assert "applied" not in anyone.record()
    anyone.postern("apply", cwd=repo)
    assert (repo / "main").exists()
    for _ in range(2):
        anyone.postern("undo", cwd=repo)
    assert exact_state(anyone, repo) == start


def test_a_kept_branch_is_shown_or_made_a_branch(anyone):
    repo = run_with_side(anyone)
    lines = anyone.postern("diff", "--ref=side", "--stat", cwd=repo).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["one", "two", "2"]
    anyone.postern("apply", "--ref=side", "--branch=out", cwd=repo)
    assert anyone.git(repo, "diff", "--name-only", "main", "out") == "one\ntwo"
    assert "branch" not in anyone.record()
    assert "side" in anyone.postern("apply", "--ref=other", cwd=repo, expect=2).stderr
    assert list(anyone.state.glob("scratch/*")) == []


def test_a_kept_branch_goes_through_the_gate(anyone):
    repo = run_with_side(anyone, "mkdir .github; echo 1 >.github/x")
    shown = anyone.postern("diff", "--ref=side", cwd=repo)
    assert "+1" in shown.stdout and ".github/x" in shown.stderr
    for flags in [[], ["--branch=out"], ["--commits"]]:
        said = anyone.postern("apply", "--ref=side", *flags, cwd=repo, expect=1).stderr
        assert "did not pass side" in said and ".github/x" in said
    assert (anyone.git(repo, "status", "-s"), anyone.git(repo, "branch")) == ("?? draft", "* main")
    anyone.call("sh", "-c", said.split("anyway: ")[1], cwd=repo)
    assert (repo / ".github/x").exists()
