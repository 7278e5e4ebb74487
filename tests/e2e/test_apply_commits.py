"""`apply --commits` puts a run's commits on the current branch."""

import pytest
from support.edits import FILES, LINES, exact_state, host

TWO_COMMITS = """sed -i s/1/one/ text; git commit -qm One text
    echo 2 >two; git add two; git commit -qm Two two --author='Other <other@example.test>'
    echo left >left"""


def subjects(user, repo):
    return user.git(repo, "log", "--reverse", "--format=%s").splitlines()


# What the user does before the run and after it; their commits; `git status` at the end.
CASES = {
    "clean": ("true", "true", [], ["?? left"]),
    "dirty": (
        "echo 1 >draft; echo 2 >gone; git add gone; echo 3 >gone",
        "true",
        [],
        ["MM gone", "?? draft", "?? left"],
    ),
    "edited since": ("true", "sed -i s/9/nine/ text", [], [" M text", "?? left"]),
    "staged since": ("true", "sed -i s/9/nine/ text; git add text", [], ["M  text", "?? left"]),
    "moved on": ("true", "sed -i s/9/nine/ text; git commit -qam Mine", ["Mine"], ["?? left"]),
    "detached": ("true", "git switch -q --detach", [], ["?? left"]),
}


@pytest.mark.parametrize("case", CASES)
def test_the_commits_arrive_and_uncommitted_work_stays_so(anyone, case):
    before, since, mine, status = CASES[case]
    repo = anyone.repo(FILES)
    host(anyone, repo, before)
    anyone.sh(TWO_COMMITS, cwd=repo)
    host(anyone, repo, since)
    start = exact_state(anyone, repo)
    for count in [2, 0]:
        assert f"{count} commits" in anyone.postern("apply", "--commits", cwd=repo).stderr
        assert subjects(anyone, repo) == ["Start", *mine, "One", "Two"]
        assert anyone.git(repo, "status", "-s").splitlines() == status
    assert anyone.git(repo, "log", "-1", "--format=%an") == "Other"
    assert anyone.git(repo, "show", ":text").startswith("one\n")
    anyone.git(repo, "fsck", "--strict")
    anyone.postern("undo", cwd=repo)
    assert exact_state(anyone, repo) == start


def test_commits_of_what_was_staged_arrive_as_they_were_made(anyone):
    repo = anyone.repo(FILES)
    host(anyone, repo, "sed -i s/1/one/ text; echo 1 >new; git add .; sed -i s/9/nine/ text")
    start = exact_state(anyone, repo)
    made = anyone.sh("git commit -qm Staged; git rev-parse HEAD", cwd=repo).stdout.strip()
    assert "--commits" in anyone.postern("apply", cwd=repo).stderr
    assert "applied" not in anyone.record()
    anyone.postern("apply", "--commits", cwd=repo)
    assert anyone.git(repo, "rev-parse", "HEAD") == made
    assert "--commits" not in anyone.postern("show").stdout
    assert anyone.git(repo, "status", "-s") == " M text"
    assert (repo / "text").read_text() == LINES.replace("1", "one").replace("9", "nine")
    anyone.postern("undo", cwd=repo)
    assert exact_state(anyone, repo) == start


def test_only_the_runs_own_commits_come_from_another_branch(anyone):
    repo = anyone.repo(FILES)
    host(
        anyone,
        repo,
        "git branch topic; touch theirs; git add .; git commit -qm Theirs; git switch -q topic",
    )
    anyone.sh(f"git switch -qc fix main; {TWO_COMMITS}", "--commits", cwd=repo)
    assert subjects(anyone, repo) == ["Start", "One", "Two"]
    assert anyone.git(repo, "status", "-s") == "?? left"


REWRITES = {
    "amend": ("sed -i s/mine/MINE/ mine; git commit -qa --amend --no-edit", ["First", "Mine"]),
    "reword": ("git commit -q --amend -m Better", ["First", "Better"]),
    "squash": ("git reset -q --soft HEAD~2; git commit -qm Both", ["Both"]),
}


@pytest.mark.parametrize("case", REWRITES)
def test_the_users_commits_are_replaced_only_by_force(anyone, case):
    script, expected = REWRITES[case]
    repo = anyone.repo(FILES)
    anyone.commit(repo, {"first": "first\n"}, "First")
    anyone.commit(repo, {"mine": "one\ntwo\nmine\n"}, "Mine")
    anyone.write(repo / "draft", "draft\n")
    start = exact_state(anyone, repo)
    assert "rewrote commits" in anyone.sh(script, "--commits", cwd=repo, expect=125).stderr
    assert exact_state(anyone, repo) == start
    anyone.postern("apply", "--commits", "--force", cwd=repo)
    assert subjects(anyone, repo) == ["Start", *expected]
    assert anyone.git(repo, "status", "-s") == "?? draft"
    anyone.postern("undo", cwd=repo)
    assert exact_state(anyone, repo) == start


def test_a_merge_alone_is_not_called_applied(anyone):
    repo = anyone.repo(FILES)
    host(anyone, repo, "git branch f; touch theirs; git add .; git commit -qm New; git switch -q f")
    anyone.commit(repo, {"mine": "mine\n"})
    said = anyone.sh("git merge -q -m Merge main", "--commits", cwd=repo, expect=125).stderr
    assert ("only merge" in said, "is applied" in said) == (True, False)
    anyone.postern("apply", "--branch", "out", cwd=repo)
    assert anyone.git(repo, "log", "-1", "--format=%s", "out") == "Merge"


def test_a_partly_staged_file_can_be_committed_whole(anyone):
    repo = anyone.repo(FILES)
    host(anyone, repo, "echo x >n; git add n; echo y >>n")
    anyone.sh("git add -A; git commit -qm All", "--commits", cwd=repo)
    assert (anyone.git(repo, "show", "HEAD:n"), anyone.git(repo, "status", "-s")) == ("x\ny", "")


def test_no_commit_lands_while_its_content_is_held_back(anyone):
    repo = anyone.repo(FILES)
    host(anyone, repo, "echo mine >n; git add n")
    start = exact_state(anyone, repo)
    anyone.sh("echo other >n; git commit -qam N", "--commits", cwd=repo, expect=125)
    assert exact_state(anyone, repo) == start


def test_the_first_commit_of_a_repository(anyone):
    repo = anyone.write(anyone.home / "new/draft", "mine\n").parent
    anyone.git(repo, "init", "-q")
    start = exact_state(anyone, repo)
    anyone.sh("echo 1 >own; git add own; git commit -qm First", "--commits", cwd=repo)
    assert (subjects(anyone, repo), anyone.git(repo, "status", "-s")) == (["First"], "?? draft")
    anyone.postern("undo", cwd=repo)
    assert exact_state(anyone, repo) == start


# What the user does after the run; the exit status; the message.
STOPS = {
    "commit": (
        "sed -i s/1/uno/ text; git commit -qam Mine; sed -i s/uno/1/ text",
        1,
        "conflict with those on your branch: text",
    ),
    "staged": (
        "sed -i s/1/uno/ text; git add text; sed -i s/uno/1/ text",
        1,
        "conflict with what you have staged: text",
    ),
    "work tree": ("sed -i s/1/uno/ text", 1, "conflicts with your files: text"),
    "skipped": ("git update-index --skip-worktree text", 1, "text is marked skip-worktree"),
    "assumed": ("git update-index --assume-unchanged text", 1, "text is marked skip-worktree"),
    "merging": ("git rev-parse HEAD >.git/MERGE_HEAD", 1, "halfway through a merge"),
    "index locked": ("touch .git/index.lock", 2, "index.lock"),
    "branch locked": ("touch .git/refs/heads/main.lock", 2, "main.lock"),
}


@pytest.mark.parametrize("case", STOPS)
def test_what_stops_it_changes_nothing(anyone, case):
    since, status, message = STOPS[case]
    repo = anyone.repo(FILES)
    anyone.sh(TWO_COMMITS, cwd=repo)
    host(anyone, repo, since)
    start = exact_state(anyone, repo)
    assert message in anyone.postern("apply", "--commits", cwd=repo, expect=status).stderr
    assert exact_state(anyone, repo) == start
    assert "no apply to undo" in anyone.postern("undo", cwd=repo, expect=2).stderr


def test_no_hook_or_filter_runs(anyone):
    repo, ran = anyone.repo(FILES), anyone.home / "ran"
    anyone.sh(TWO_COMMITS, cwd=repo)
    # A time in the future makes git read the file whenever it writes the index.
    host(
        anyone,
        repo,
        "touch -d tomorrow gone; git add gone; echo '* filter=x' >.git/info/attributes",
    )
    for name in ["post-index-change", "reference-transaction"]:
        anyone.write(repo / ".git/hooks" / name, f"#!/bin/sh\necho {name} >>{ran}\n", 0o755)
    anyone.git(repo, "config", "filter.x.clean", f"echo filter >>{ran}; cat")
    anyone.git(repo, "config", "filter.x.required", "true")
    anyone.postern("apply", "--commits", cwd=repo)
    anyone.postern("undo", cwd=repo)
    assert not ran.exists()
    host(anyone, repo, "git update-index --force-remove data; git branch control")
    assert set(ran.read_text().split()) == {"filter", "post-index-change", "reference-transaction"}


def test_undo_leaves_a_branch_that_has_moved_on(anyone):
    repo = anyone.repo(FILES)
    anyone.sh(TWO_COMMITS, cwd=repo)
    anyone.postern("apply", "--commits", cwd=repo)
    for script, message in [
        ("git switch -qc other", "check it out, then undo again"),
        ("git switch -q main; git commit -qm Later --allow-empty", "git revert"),
    ]:
        host(anyone, repo, script)
        start = exact_state(anyone, repo)
        assert message in anyone.postern("undo", cwd=repo, expect=1).stderr
        assert exact_state(anyone, repo) == start
