"""A change set on its way into the user's work tree, onto a branch, or into a patch."""

import errno
import os

import pytest
from support.edits import AFTER, EVERY_KIND, FILES, LINES, NO_LEAK_CHECK, host
from support.trees import contents, fingerprint


def refusal(user, repo, *flags):
    result = user.postern("apply", "last", *flags, cwd=repo, expect=None)
    assert result.returncode != 0
    return result.stderr


def test_every_kind_of_edit_arrives_and_a_second_apply_does_nothing(user):
    repo = user.repo(FILES)
    (repo / "text").chmod(0o600)
    git_dir = fingerprint(repo / ".git")
    user.sh(EVERY_KIND, "--apply", cwd=repo)
    assert contents(repo) == AFTER
    assert (repo / "text").stat().st_mode & 0o777 == 0o700
    assert fingerprint(repo / ".git") == git_dir
    applied = fingerprint(repo)
    user.postern("apply", "last", cwd=repo)
    assert fingerprint(repo) == applied


@pytest.mark.parametrize("since", ["true", "git add text", "git commit -qam Since"])
def test_it_merges_with_what_the_user_did_before_and_since(user, since):
    repo = user.repo(FILES)
    host(user, repo, "sed -i s/5/five/ text; echo draft >draft")
    user.sh("sed -i s/1/one/ text; echo more >>draft", cwd=repo)
    host(user, repo, f"sed -i s/9/nine/ text; {since}")
    for _ in range(2):
        user.postern("apply", "last", cwd=repo)
        assert (repo / "text").read_text() == "one\n2\n3\n4\nfive\n6\n7\n8\nnine\n"
        assert (repo / "draft").read_text() == "draft\nmore\n"


def test_edits_follow_a_file_that_the_run_renamed(anyone):
    repo = anyone.repo(FILES)
    host(anyone, repo, "sed -i s/5/five/ text")
    anyone.sh("git mv text dir/moved; sed -i s/1/one/ dir/moved", "--branch", "out", cwd=repo)
    assert anyone.git(repo, "show", "out:dir/moved") + "\n" == LINES.replace("1", "one")
    host(anyone, repo, "sed -i s/9/nine/ text")
    for _ in range(2):
        anyone.postern("apply", "last", cwd=repo)
        assert (repo / "dir/moved").read_text() == "one\n2\n3\n4\nfive\n6\n7\n8\nnine\n"
        assert not (repo / "text").exists()


# What the run does, what the user does since, and the path that is named.
CONFLICTS = {
    "same line": ("sed -i s/1/one/ text", "sed -i s/1/uno/ text", "text"),
    "binary": ("printf 2 >>data", "printf '0\\0one' >data", "data"),
    "edited and deleted": ("echo 1 >>gone", "rm gone", "gone"),
    "deleted and edited": ("rm gone", "echo 1 >>gone", "gone"),
    "untracked file": ("echo 1 >new", "echo 2 >new", "new"),
    "ignored file": ("echo 1 >x.o; git add -f x.o", "echo 2 >x.o", "x.o"),
    "ignored file in a directory": ("rm -r dir; echo 1 >dir", "touch dir/x.o", "dir"),
    "file in the way": ("mkdir new; echo 1 >new/x", "echo 2 >new", "new/x"),
    "pipe in the way": ("echo 1 >new", "mkfifo new", "new"),
    "symlink above": ("mkdir new; echo 1 >new/x", "ln -s ../outside new", "new/x"),
    "symlink above a tracked file": ("echo 1 >dir/a", "rm -r dir; ln -s ../outside dir", "dir/a"),
    "symlink in its place": ("echo 1 >dir/a", "ln -sf ../../outside/a dir/a", "dir/a"),
}


@pytest.mark.parametrize("kind", CONFLICTS)
def test_a_conflict_changes_nothing(anyone, kind):
    theirs, ours, path = CONFLICTS[kind]
    repo = anyone.repo(FILES)
    outside = anyone.write(anyone.home / "outside/a", "a\n").parent
    anyone.sh(f"echo 1 >aaa; {theirs}", cwd=repo)
    host(anyone, repo, ours)
    before = fingerprint(repo) | fingerprint(outside)
    said = anyone.postern("apply", cwd=repo, expect=1).stderr
    assert f"conflicts with your files: {path}" in said
    assert all(step in said for step in ["--markers", "--branch NAME", "-- PATH"])
    assert fingerprint(repo) | fingerprint(outside) == before

    host(anyone, repo, "git reset -q --hard; git clean -qfdx; test ! -p new || rm new")
    anyone.postern("apply", "last", cwd=repo)
    assert (repo / "aaa").exists()


def test_a_failure_halfway_is_undone(anyone):
    repo = anyone.repo(FILES | {"zzz/locked": "1\n"})
    anyone.sh(f"{EVERY_KIND}; echo 2 >zzz/locked", cwd=repo)
    (repo / "zzz").chmod(0o555)
    before = contents(repo), sorted(repo.iterdir())
    assert "zzz/locked: Permission denied" in anyone.postern("apply", cwd=repo, expect=2).stderr
    assert (contents(repo), sorted(repo.iterdir())) == before


def test_a_git_directory_under_another_name_is_not_written(anyone):
    repo = anyone.repo()
    host(anyone, repo, "git init -q --separate-git-dir meta; echo /meta >>meta/info/exclude")
    anyone.sh("mkdir -p meta/hooks; echo 1 >meta/hooks/x; git add -f meta", cwd=repo)
    assert "in a git directory" in refusal(anyone, repo)
    assert not (repo / "meta/hooks/x").exists()


@pytest.mark.parametrize(
    ("setup", "new"),
    [
        ("git config core.autocrlf true", b"\r\n"),
        ("echo '* text eol=crlf' >.gitattributes", b"\r\n"),
        ("echo '* text eol=crlf' >.git/info/attributes", b"\r\n"),
        ("echo '* text' >.gitattributes; git config core.eol crlf", b"\r\n"),
        ("git add .; git commit -qm x; echo '* text=auto' >.gitattributes", b"\n"),
        ("git add .; git commit -qm x; git config core.autocrlf input", b"\n"),
    ],
)
def test_line_endings_stay_as_the_user_has_them(anyone, setup, new):
    repo = anyone.repo()
    anyone.write(repo / "text", LINES.replace("\n", "\r\n"))
    host(anyone, repo, f"{setup}; git add .; git commit -qm x --allow-empty; sed -i s/5/five/ text")
    anyone.sh("sed -i s/1/one/ text; echo new >new", cwd=repo)
    assert anyone.record()["changes"]["deletions"] == 1
    host(anyone, repo, "sed -i s/9/nine/ text")
    for _ in range(2):
        anyone.postern("apply", "last", cwd=repo)
        assert (repo / "text").read_bytes() == b"one 2 3 4 five 6 7 8 nine ".replace(b" ", b"\r\n")
        assert (repo / "new").read_bytes() == b"new" + new


def test_a_branch_has_the_runs_commits_and_none_of_the_users_edits(user):
    repo = user.repo(FILES)
    host(user, repo, "sed -i s/5/MINE/ text; echo MINE >draft; rm gone; git add draft")
    script = """git switch -qc side; echo 1 >side; git add .
        git commit -qm Side --author='Other <other@example.test>'; git switch -q main
        sed -i s/1/one/ text; git commit -qam One; git merge -q --no-edit side; echo 2 >left"""
    files, index = contents(repo), (repo / ".git/index").read_bytes()
    user.sh(script, "--branch", "topic/out", cwd=repo)
    history = user.git(repo, "log", "-p", "-m", "main..topic/out")
    assert "MINE" not in history
    assert "Author: Other <other@example.test>" in history
    assert user.git(repo, "rev-list", "--count", "main..topic/out") == "4"
    assert user.git(repo, "rev-list", "--count", "--merges", "topic/out") == "1"
    difference = user.git(repo, "diff", "--name-status", "main", "topic/out")
    assert difference == "A\tleft\nA\tside\nM\ttext"
    assert (contents(repo), (repo / ".git/index").read_bytes()) == (files, index)
    assert user.git(repo, "branch", "--show-current") == "main"
    user.git(repo, "fsck", "--strict")


@pytest.mark.parametrize(
    ("ours", "theirs", "path"),
    [
        ("sed -i s/1/uno/ text", "sed -i s/uno/uno./ text", "text"),
        ("echo 1 >draft", "echo 2 >>draft", "draft"),
        ("rm gone", "mkdir gone; echo 1 >gone/x", "gone"),
        ("rm -r dir", "echo 1 >dir", "dir/a"),
    ],
)
def test_a_change_that_builds_on_uncommitted_edits_makes_no_branch(anyone, ours, theirs, path):
    repo = anyone.repo(FILES)
    host(anyone, repo, ours)
    anyone.sh(theirs, cwd=repo)
    assert f"that the run got from you, in {path}" in refusal(anyone, repo, "--branch", "out")
    assert anyone.git(repo, "branch") == "* main"
    anyone.postern("apply", "last", cwd=repo)


def test_a_branch_needs_a_new_and_valid_name(anyone):
    repo = anyone.repo()
    anyone.git(repo, "branch", "taken")
    anyone.sh("echo 1 >new", cwd=repo)
    before = fingerprint(repo)
    assert "already exists" in refusal(anyone, repo, "--branch=taken")
    for name in ("a..b", "-x", "HEAD"):
        assert "not a valid branch name" in refusal(anyone, repo, f"--branch={name}")
    assert fingerprint(repo) == before


def test_a_branch_survives_the_pruning_of_its_starting_point(anyone):
    repo = anyone.repo()
    anyone.sh("echo 1 >new", cwd=repo)
    rewrite = "echo 2 >hello.txt; git commit -qa --amend -m Other"
    host(anyone, repo, f"{rewrite}; git reflog expire --expire=now --all; git gc -q --prune=now")
    anyone.postern("apply", "last", "--branch", "out", cwd=repo)
    anyone.git(repo, "fsck", "--strict")
    assert anyone.git(repo, "show", "out:hello.txt") == "hello"


def test_the_patch_is_one_that_git_applies(anyone):
    repo = anyone.repo(FILES)
    anyone.sh(EVERY_KIND, cwd=repo)
    anyone.git(repo, "apply", input=anyone.postern("diff", "last", cwd=repo).stdout)
    assert contents(repo) == AFTER


def test_a_replayed_commit_keeps_the_encoding_of_its_message(anyone):
    repo = anyone.repo()
    anyone.write(repo / "draft", "mine\n")
    script = r"""echo 1 >new; git add new
        printf 'Caf\351\n' | git -c i18n.commitEncoding=ISO-8859-1 commit -qF -"""
    anyone.sh(script, "--branch=out", cwd=repo)
    assert anyone.git(repo, "log", "--format=%e %s", "main..out") == "ISO-8859-1 Café"


def test_paths_are_applied_one_by_one(anyone):
    repo = anyone.repo(FILES)
    anyone.sh("echo 1 >dir/a; echo 2 >dir/b; sed -i s/1/one/ text; rm gone", cwd=repo)
    for words, message in [("missing", "has nothing at missing"), ("../x", "is not a path in")]:
        assert message in anyone.postern("apply", "--", "text", words, cwd=repo, expect=2).stderr
    assert anyone.git(repo, "status", "-s") == ""

    assert "to apply the rest" in anyone.postern("apply", "--", "../text", cwd=repo / "dir").stderr
    assert anyone.git(repo, "status", "-s") == " M text"
    host(anyone, repo, "sed -i s/one/mine/ text")
    anyone.postern("apply", "last", "--", ".", cwd=repo / "dir")
    assert anyone.git(repo, "status", "-s") == " M dir/a\n M text\n?? dir/b"
    assert "applied" not in anyone.record()
    anyone.postern("apply", cwd=repo)
    assert not (repo / "gone").exists()
    assert (repo / "text").read_text() == LINES.replace("1", "mine")
    assert anyone.record()["applied"]


def test_a_follow_up_goes_on_from_a_partial_apply(anyone):
    repo = anyone.repo(FILES)
    anyone.sh("echo 1 >one; echo 1 >two", cwd=repo)
    anyone.postern("apply", "--", "one", cwd=repo)
    anyone.sh("echo 2 >one", "--continue", "--apply", cwd=repo)
    assert [(repo / name).read_text() for name in ["one", "two"]] == ["2\n", "1\n"]


@pytest.mark.parametrize("kind", CONFLICTS)
def test_markers_show_what_they_can_and_the_rest_is_applied(anyone, kind):
    theirs, ours, path = CONFLICTS[kind]
    repo = anyone.repo(FILES)
    anyone.write(anyone.home / "outside/a", "a\n")
    anyone.sh(f"echo 1 >aaa; {theirs}", cwd=repo)
    host(anyone, repo, ours)
    before = contents(repo)
    said = anyone.postern("apply", "--markers", cwd=repo, expect=1).stderr
    after = contents(repo)
    assert after["aaa"] == b"1\n"
    if kind in ["same line", "untracked file", "ignored file"]:
        assert f"now have conflict markers: {path}" in said
        assert after[path].startswith(b"<<<<<<< yours\n" + before[path].splitlines()[0])
        assert b">>>>>>> run\n" in after[path]
    else:
        assert f"your side stays as it is: {path}" in said
        assert after.get(path) == before.get(path)


def test_markers_without_a_conflict_are_a_plain_apply(anyone):
    repo = anyone.repo(FILES)
    anyone.sh(EVERY_KIND, cwd=repo)
    anyone.postern("apply", "--markers", cwd=repo)
    assert contents(repo) == AFTER


def test_a_diff_can_be_a_summary_or_of_some_paths(anyone):
    repo = anyone.repo(FILES)
    anyone.sh("echo 1 >dir/a; echo 2 >'*'; sed -i s/1/one/ text", cwd=repo)
    lines = anyone.postern("diff", "--stat", cwd=repo).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["*", "dir/a", "text", "3"]
    anyone.git(
        repo, "apply", input=anyone.postern("diff", "--", "a", "../*", cwd=repo / "dir").stdout
    )
    assert anyone.git(repo, "status", "-s") == " M dir/a\n?? *"
    assert "has nothing at gone" in anyone.postern("diff", "--", "gone", cwd=repo, expect=2).stderr


@pytest.mark.parametrize("cause", ["EPERM", "EEXIST", "EACCES", "ENOSPC"])
def test_a_system_error_is_no_refusal(anyone, cause):
    repo = anyone.repo(FILES)
    anyone.sh(EVERY_KIND, cwd=repo)
    before = contents(repo), sorted(repo.iterdir())
    inject = [
        "strace",
        "-o",
        "/dev/null",
        NO_LEAK_CHECK,
        "-e",
        f"inject=/^renameat:error={cause}:when=5",
    ]
    said = anyone.call(*inject, "postern", "apply", cwd=repo, expect=2).stderr
    assert os.strerror(getattr(errno, cause)) in said
    assert (contents(repo), sorted(repo.iterdir())) == before


# What becomes of the repository, which is then `moved`.
MOVES = {
    "renamed": "mv project moved",
    "copied and removed": "cp -a project moved; rm -rf project",
    "another in its place": "mv project moved; git init -q project",
}


@pytest.mark.parametrize("move", MOVES)
def test_a_repository_is_found_after_a_move(anyone, move):
    repo, other = anyone.repo(FILES), anyone.repo(name="other")
    anyone.sh("echo new >dir/new", cwd=repo)
    run = anyone.record()["id"]
    anyone.sh("echo 1 >elsewhere", cwd=other)
    host(anyone, anyone.home, MOVES[move])
    for place in [other, repo if repo.exists() else anyone.home]:
        assert (
            "run this command from inside it"
            in anyone.postern("apply", run, cwd=place, expect=2).stderr
        )
        assert not (place / "dir").exists()

    moved = anyone.home / "moved"
    assert "+new" in anyone.postern("diff", "--", "new", cwd=moved / "dir").stdout
    anyone.postern("apply", "--branch=out", cwd=moved)
    assert anyone.git(moved, "show", "out:dir/new") == "new"
    anyone.postern("apply", cwd=moved / "dir")
    assert anyone.git(moved, "status", "-s") == "?? dir/new"
    anyone.postern("undo", cwd=moved)
    assert anyone.git(moved, "status", "-s") == ""


def test_a_thread_that_moves_between_two_applies_brings_only_its_own_work(anyone):
    repo = anyone.repo()
    host(
        anyone,
        repo,
        "git branch topic; touch theirs; git add .; git commit -qm Theirs; git switch -q topic",
    )
    thread = anyone.postern("thread", "new", cwd=repo).stdout.strip()
    steps = [
        "git add own; git commit -qm Own",
        "git stash -q; git rebase main; git stash pop",
        "true",
    ]
    for number, step in enumerate(steps):
        anyone.postern("thread", "exec", thread, "--", "sh", "-ec", f"echo {number} >own; {step}")
        anyone.postern("apply", thread)
        assert contents(repo) == {"hello.txt": b"hello\n", "own": b"%d\n" % number}
