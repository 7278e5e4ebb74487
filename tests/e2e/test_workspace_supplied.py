"""The content of submodules and of files in Git LFS comes from the user's checkout."""

import pytest
from support.trees import contents, fingerprint

ADD = "git -c protocol.file.allow=always submodule -q"
MARKS = "git cat-file --batch-all-objects --batch | grep -aoE 'MARK-[a-z]+' | sort -u"
LOOK = "git status --porcelain; git diff; git diff --cached; git ls-files --stage"


def outside(user, repo, script):
    return user.call("sh", "-ec", script, cwd=repo).stdout


def with_submodules(user):
    user.repo({"deep.h": "MARK-deep\n"}, name="deep")
    lib = user.repo({"lib.h": "MARK-lib\n", "gone": "", ".gitignore": "*.o\n"}, name="lib")
    outside(user, lib, f"ln -s lib.h link; git add .; {ADD} add ../deep deep; git commit -qm Deep")
    repo = user.repo()
    script = f"{ADD} add ../lib vendor/lib; {ADD} update --init --recursive; git commit -qm Vendor"
    outside(user, repo, script)
    return repo


def with_lfs(user):
    repo = user.repo({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    user.git(repo, "lfs", "install", "--skip-repo")
    user.commit(repo, {"data.bin": "MARK-data\n", "dir/more.bin": "MARK-more\n"})
    return repo


def test_submodules_have_their_tracked_files_as_they_are(user):
    repo = with_submodules(user)
    script = """cd vendor/lib; echo MARK-edited >>deep/deep.h; rm gone
        echo MARK-ignored >x.o; echo MARK-untracked >draft"""
    outside(user, repo, script)
    before = fingerprint(repo)
    script = f"""git submodule -q update --init; git add -A; git status --porcelain; {MARKS}
        cd vendor/lib; ls; cat link deep/deep.h"""
    result = user.sh(script, cwd=repo)
    assert result.stdout.split() == [
        *("MARK-deep", "MARK-edited", "MARK-lib", "deep", "lib.h", "link"),
        *("MARK-lib", "MARK-deep", "MARK-edited"),
    ]
    assert "in the run" not in result.stderr
    record = user.record()
    assert record["gate"]["verdict"] == "empty"
    assert record["repository"]["checkout"] != record["repository"]["base"]
    assert not record["repository"]["dirty"]
    assert fingerprint(repo) == before


@pytest.mark.parametrize(
    "script",
    [
        "git -C vendor/lib commit -qm Later --allow-empty; git add vendor/lib",
        f"{ADD} add ../deep second",
        "git rm -q vendor/lib",
    ],
    ids=["moved", "added", "removed"],
)
def test_a_staged_change_to_a_submodule_is_staged_inside(anyone, script):
    repo = with_submodules(anyone)
    outside(anyone, repo, script)
    look = f"{LOOK}; find . -name '*.h' | sort"
    assert anyone.sh(look, cwd=repo).stdout == outside(anyone, repo, look)


def test_an_include_adds_the_untracked_files_of_a_submodule(user):
    repo = with_submodules(user)
    user.write(repo / "vendor/lib/x.o", "built\n")
    script = "git status --porcelain; cd vendor/lib; cat x.o lib.h"
    assert user.sh(script, "--include", "vendor/lib", cwd=repo).stdout == "built\nMARK-lib\n"
    assert user.record()["gate"]["verdict"] == "empty"


def test_no_registry_is_allowed_for_the_files_of_a_submodule(anyone):
    repo = anyone.repo()
    anyone.repo({"package.json": "{}"}, name="tools")
    outside(anyone, repo, f"{ADD} add ../tools tools; git commit -qm Tools")
    anyone.sh("test -e tools/package.json", cwd=repo)
    assert "npmjs" not in str(anyone.record()["policy"])
    anyone.write(repo / "own/package.json", "{}")
    anyone.sh("true", cwd=repo)
    assert "npmjs" in str(anyone.record()["policy"])


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (f"{ADD} deinit vendor/lib", "not checked out is empty in the run: vendor/lib;"),
        ("truncate -s 9G vendor/lib/lib.h", "8 GiB and 200000 files"),
    ],
    ids=["uninitialised", "too-large"],
)
def test_the_user_is_told_of_a_submodule_that_is_left_out(anyone, script, said):
    repo = with_submodules(anyone)
    outside(anyone, repo, script)
    result = anyone.sh("ls -A vendor/lib; git status --porcelain", cwd=repo)
    assert result.stdout == ""
    assert said in result.stderr


def test_edits_that_are_hidden_from_git_stay_out_of_a_submodule(anyone):
    repo = with_submodules(anyone)
    script = "cd vendor/lib; git update-index --assume-unchanged lib.h; echo MARK-hidden >lib.h"
    outside(anyone, repo, script)
    assert anyone.sh(MARKS, cwd=repo).stdout == "MARK-deep\n"


def test_lfs_files_have_their_content_and_git_keeps_their_pointers(user):
    repo = with_lfs(user)
    before = fingerprint(repo)
    script = """cat data.bin; git diff-files --name-only
        touch data.bin; git status --porcelain
        mv dir/more.bin moved.bin; git add -A; git commit -qm Move
        git show HEAD:data.bin HEAD:moved.bin | grep -c ^oid
        echo edited >data.bin; git add -A; git show :data.bin
        git reset -q --hard HEAD^; cat data.bin dir/more.bin"""
    assert user.sh(script, cwd=repo).stdout == "MARK-data\n2\nedited\nMARK-data\nMARK-more\n"
    assert fingerprint(repo) == before


def test_uncommitted_lfs_files_are_as_they_are_outside(anyone):
    repo = with_lfs(anyone)
    script = "echo 1 >data.bin; echo 2 >staged.bin; git add staged.bin; echo 3 >new.bin; rm dir/*"
    outside(anyone, repo, script)
    look = f"{LOOK}; cat *.bin"
    assert anyone.sh(look, cwd=repo).stdout == outside(anyone, repo, look)
    assert anyone.record()["gate"]["verdict"] == "empty"


def test_the_user_is_told_of_an_lfs_file_that_is_not_fetched(anyone):
    repo = with_lfs(anyone)
    outside(anyone, repo, "rm data.bin; GIT_LFS_SKIP_SMUDGE=1 git checkout -q data.bin")
    result = anyone.sh("grep -c ^oid data.bin; cat dir/*; git status --porcelain", cwd=repo)
    assert result.stdout == "1\nMARK-more\n"
    assert "is a pointer in the run: data.bin;" in result.stderr


@pytest.mark.parametrize("make", [with_submodules, with_lfs])
def test_runs_that_get_no_such_content(user, make):
    repo = make(user)
    script = f"{MARKS}; grep -r MARK- . || true"
    for flags in [("--tier", "public"), ("--profile", "review"), ("--ref", "HEAD")]:
        assert "MARK-" in user.sh(script, cwd=repo).stdout
        result = user.sh(script, *flags, cwd=repo)
        assert result.stdout == "", flags
        assert ("are pointers in" if make is with_lfs else "are empty in") in result.stderr


def test_edits_in_a_submodule_are_kept_and_not_applied(user):
    repo = with_submodules(user)
    script = "touch own; cd vendor/lib; echo 1 >>lib.h; echo 2 >new.c; touch deep/deep.h; rm gone"
    said = user.sh(script, "--apply", cwd=repo).stderr
    assert "vendor/lib/gone: the run deleted it in a submodule" in said
    assert user.git(repo, "status", "-s") == "?? own"
    user.postern("export", "last", "vendor/lib", "../got", cwd=repo)
    assert contents(user.home / "got") == {"lib.h": b"MARK-lib\n1\n", "new.c": b"2\n"}


def test_an_edit_to_an_lfs_file_is_kept_and_not_applied(user):
    repo = with_lfs(user)
    user.sh("touch data.bin own; git add -A; git commit -qm Own", "--apply", cwd=repo)
    assert user.git(repo, "status", "-s") == "?? own"
    assert "data.bin" in user.sh("echo 1 >>data.bin", "--apply", cwd=repo, expect=123).stderr
    assert (repo / "data.bin").read_text() == "MARK-data\n"
    user.postern("export", "last", "data.bin", "../got", cwd=repo)
    assert (user.home / "got").read_text() == "MARK-data\n1\n"


@pytest.mark.parametrize("make", [with_submodules, with_lfs])
def test_a_follow_up_has_the_same_content(anyone, make):
    repo = make(anyone)
    look = "grep -r --exclude-dir=.git MARK- . | sort"
    first = anyone.sh(f"{look}; touch a; git add a; git commit -qm A; touch b", cwd=repo).stdout
    assert anyone.sh(look, "--continue", "--apply", cwd=repo).stdout == first
    assert anyone.git(repo, "status", "-s") == "?? a\n?? b"
