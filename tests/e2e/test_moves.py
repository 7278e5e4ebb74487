"""What comes with someone else's commits is not the run's work, and nor is the user's."""

import pytest
from support.trees import contents, last_change

LINES = "".join(f"{number}\n" for number in range(30))
WORKFLOW = ".github/workflows/ci.yml"
WORK = "echo work >work; git add work; git commit -qm Work"


@pytest.fixture
def feature(anyone, hub, project):
    """A dirty feature branch. Since the user last fetched, main has gained a workflow."""
    project.commit("main", {"text": LINES})
    hub.configure(anyone)
    clone = hub.clone(anyone, project)
    anyone.git(clone, "switch", "-qc", "feature")
    anyone.commit(clone, {"feature": "committed\n"}, "Feature")
    anyone.write(clone / "draft", "DRAFT\n")
    anyone.write(clone / "text", LINES.replace("\n5\n", "\nDRAFT\n"))
    project.commit("main", {WORKFLOW: "on: push\n", "text": LINES.replace("\n25\n", "\ntheirs\n")})
    return clone


# Each makes the file "work", and whether the user's commit is in the history that it ends with.
MOVES = {
    "rebase": (f"{WORK}; git pull -q --rebase --autostash origin main", True),
    "merge": (f"{WORK}; git pull -q --no-rebase --no-edit --autostash origin main", True),
    "merge after committing everything": (
        f"git add -A; {WORK}; git pull -q --no-rebase --no-edit origin main",
        True,
    ),
    "fresh branch": (
        "git fetch -q; git stash -qu; git switch -qc fix origin/main; echo work >work",
        False,
    ),
    "fresh branch, with the drafts": (
        f"git fetch -q; git stash -q; git switch -qc fix origin/main; git stash pop -q; {WORK}",
        False,
    ),
    "worktree": (f"git fetch -q; git worktree add -q /tmp/w origin/main; cd /tmp/w; {WORK}", False),
}


@pytest.mark.parametrize("move", MOVES)
def test_every_command_takes_only_the_runs_own_work(anyone, project, feature, move):
    script, has_feature = MOVES[move]
    before = contents(feature)
    said = anyone.sh(script, "--apply", cwd=feature).stderr
    assert ("passed" in said, "moved" in said) == (True, True)
    assert last_change(anyone) == ["A work"]
    assert contents(feature) == before | {"work": b"work\n"}
    anyone.postern("publish", "--branch", "out", cwd=feature)
    published = project.git("diff", "--name-only", "main...out").split()
    assert published == ["feature"] * has_feature + ["work"]
    assert "DRAFT" not in project.git("log", "-p", "-m", "out")


def test_an_edit_to_what_came_from_the_origin_is_judged(anyone, project, feature):
    script = f"{MOVES['rebase'][0]}; echo x >>{WORKFLOW}"
    assert "gate_github_write" in anyone.sh(script, cwd=feature, expect=123).stderr
    before = project.objects()
    anyone.postern("apply", cwd=feature, expect=1)
    anyone.postern("publish", cwd=feature, expect=1)
    assert project.objects() == before


def test_a_run_cannot_pass_its_commit_off_as_the_origins(anyone, feature):
    script = f"""mkdir -p .github/workflows; echo x >{WORKFLOW}; git add .github
        git commit -qm Forged; git update-ref refs/remotes/origin/main HEAD; {WORK}"""
    said = anyone.sh(script, "--apply", cwd=feature, expect=123).stderr
    assert "counts as its own work" in said
    assert "gate_github_write" in said
    assert not (feature / ".github").exists()


def test_a_merge_that_drops_the_origins_protected_file_is_judged(anyone, feature):
    script = "git fetch -q; git merge -q -s ours --no-edit origin/main"
    assert "gate_github_write" in anyone.sh(script, cwd=feature, expect=123).stderr


def test_a_pull_alone_is_no_change_and_is_said(anyone, feature):
    before = contents(feature)
    script = "git fetch -q; git stash -q; git switch -qd origin/main; git stash pop -q"
    said = anyone.sh(script, "--apply", cwd=feature).stderr
    assert ("nothing" in said, "moved" in said) == (False, True)
    assert anyone.record()["gate"]["verdict"] == "empty"
    assert contents(feature) == before


def test_a_follow_up_knows_what_the_first_run_pulled(anyone, feature):
    before = contents(feature)
    anyone.sh(MOVES["rebase"][0], cwd=feature)
    status = anyone.sh("git status -s; echo 1 >more", "--continue", "--apply", cwd=feature).stdout
    assert status == " M text\n?? draft\n"
    assert contents(feature) == before | {"work": b"work\n", "more": b"1\n"}


def test_an_amend_that_takes_a_file_out_of_the_users_commit_deletes_it(anyone):
    repo = anyone.repo()
    anyone.commit(repo, {"good": "1\n", "debug": "2\n"}, "Two files")
    anyone.sh("git rm -q debug; git commit -q --amend --no-edit", "--apply", cwd=repo)
    assert sorted(contents(repo)) == ["good", "hello.txt"]


def test_a_squash_of_the_users_commits_changes_no_file(anyone):
    repo = anyone.repo()
    anyone.commit(repo, {"a": "1\n"}, "One")
    anyone.commit(repo, {"b": "2\n"}, "Two")
    anyone.sh("git reset -q --soft HEAD~2; git commit -qm Both", "--branch", "out", cwd=repo)
    assert last_change(anyone) == []
    assert anyone.git(repo, "log", "--format=%s", "out").split() == ["Both", "Start"]


def test_what_the_user_staged_is_never_published_even_if_it_is_no_longer_on_disk(
    anyone, project, clone
):
    anyone.write(clone / "hello.txt", "STAGED\n")
    anyone.git(clone, "add", "hello.txt")
    anyone.git(clone, "restore", "--source=HEAD", "hello.txt")
    said = anyone.sh("git commit -qm Staged", "--pr", cwd=clone, expect=125).stderr
    assert "only to work that you had not committed" in said
    anyone.sh(WORK, "--pr", "--push-branch", "out", cwd=clone)
    assert "STAGED" not in project.git("log", "-p", "out")


def test_a_follow_up_sees_no_private_commit(anyone):
    repo = anyone.repo()
    anyone.write(repo / "draft", "mine\n")
    anyone.sh("echo 1 >new", cwd=repo)
    script = "git status -s; git log --all --reflog --format=%s"
    assert anyone.sh(script, "--continue", cwd=repo).stdout == "?? draft\n?? new\nStart\n"


def test_work_done_without_the_users_draft_is_no_revert_of_it(anyone):
    repo = anyone.repo({"text": LINES})
    anyone.write(repo / "text", LINES.replace("\n5\n", "\nDRAFT\n"))
    script = "git worktree add -q /tmp/w; sed -i s/25/run/ /tmp/w/text"
    assert "held back" not in anyone.sh(script, "--apply", cwd=repo).stderr
    assert (repo / "text").read_text() == LINES.replace("\n5\n", "\nDRAFT\n").replace("25", "run")


def test_drafts_that_the_run_had_committed_are_named_when_left_out(anyone, clone):
    anyone.write(clone / "staged", "mine\n")
    anyone.write(clone / "untracked", "mine too\n")
    anyone.git(clone, "add", "staged")
    anyone.sh("git commit -qm Feature; echo 1 >own", cwd=clone)
    for command in [["apply", "--branch", "out"], ["publish"]]:
        assert (
            "work in staged, and that work is left out"
            in anyone.postern(*command, cwd=clone).stderr
        )


def test_publish_does_not_pass_what_the_run_was_refused_for(anyone, hub, project, clone):
    """The origin has the very same file, so the change looks harmless beside it."""
    project.commit("main", {"deploy/x": "1\n"})
    script = f"git fetch -q origin main:refs/other --refmap=; git merge -q refs/other; {WORK}"
    hub.configure(anyone, more="ask: {paths: [deploy/]}")
    anyone.sh(script, cwd=clone, expect=123)
    before = project.objects()
    assert (
        "refused the change when the run ended"
        in anyone.postern("publish", cwd=clone, expect=1).stderr
    )
    assert project.objects() == before


def test_a_file_that_the_user_deleted_does_not_come_back_with_a_move(anyone):
    repo = anyone.repo()
    anyone.git(repo, "branch", "feature")
    anyone.commit(repo, {"hello.txt": "theirs\n"})
    anyone.git(repo, "switch", "-q", "feature")
    (repo / "hello.txt").unlink()
    anyone.sh(f"git reset -q --hard main; {WORK}", "--apply", cwd=repo)
    assert contents(repo) == {"work": b"work\n"}


def test_a_draft_is_taken_out_of_a_file_that_was_moved_and_restored(anyone):
    repo = anyone.repo({"text": LINES})
    anyone.write(repo / "text", LINES + "DRAFT\n")
    anyone.sh("mv text new; git checkout -q text; sed -i 1d new", "--branch", "out", cwd=repo)
    assert anyone.git(repo, "show", "out:new").split() == LINES.split()[1:]
