"""What a run finds in its work tree, for each kind of repository that people have."""

import os

import pytest
from support.trees import changed, contents, fingerprint

ALL_OBJECTS = "git cat-file --batch-all-objects --batch"
ODD_NAMES = ["a b", "-dash", ":colon", "star*", 'quo"te', "back\\slash", "new\nline", "é", "#!"]


def inside(user, cwd, script, *flags):
    return user.sh(script, *flags, cwd=cwd).stdout


def test_a_dirty_tree_is_the_base_and_the_repository_is_not_written(user):
    names = ["edited", "staged", "both", "deleted", "removed", "uncached", "now-ignored", "to-dir"]
    repo = user.repo({name: f"{name}\n" for name in names})
    user.write(user.home / ".config/git/ignore", "*.global\n")
    user.write(repo / ".git/info/exclude", "*.private\n")
    user.call(
        "sh",
        "-ec",
        """echo 1 >edited; echo 2 >staged; echo 3 >both; git add staged both; echo 4 >both
        rm deleted to-dir; git rm -q removed; git rm -q --cached uncached now-ignored
        mkdir -p to-dir new/deep; echo 5 >to-dir/file; echo 6 >new/deep/file; ln -s edited link
        printf '.env\\nforced\\nnow-ignored\\n' >.gitignore; echo 7 >forced; git add -f forced
        echo 8 | tee .env a.global a.private; chmod +x edited""",
        cwd=repo,
    )
    before = fingerprint(repo)
    listing = inside(user, repo, "test -x edited; test -L link; grep -r . [a-z]* | sort")
    assert listing.split() == [
        *("both:4", "edited:1", "forced:7", "link:1", "new/deep/file:6", "staged:2"),
        *("to-dir/file:5", "uncached:uncached"),
    ]
    record = user.record()
    assert record["gate"]["verdict"] == "empty"
    assert record["repository"]["dirty"]
    assert record["repository"]["mode"] == ("overlay" if user.uid == 0 else "copy")
    head = inside(user, repo, "test ! -e .env; git rev-parse HEAD")
    assert head.strip() == user.git(repo, "rev-parse", "HEAD")
    assert user.record()["repository"]["base"] == record["repository"]["base"]
    assert fingerprint(repo) == before


def test_a_run_sees_only_the_objects_that_it_is_given(user, backend):
    repo = user.repo()
    user.write(repo / "hello.txt", "MARK-stash\n")
    user.git(repo, "stash")
    user.git(repo, "switch", "-qc", "other")
    user.commit(repo, {"other": "MARK-branch\n"})
    user.write(repo / "draft", "MARK-draft\n")
    seen = inside(user, repo, ALL_OBJECTS)
    assert "MARK-branch" in seen
    assert "MARK-draft" in seen
    assert "MARK-stash" not in seen
    (repo / "draft").unlink()
    user.git(repo, "switch", "-q", "main")
    user.commit(repo, {"later": "later\n"})
    seen = inside(user, repo, f"{ALL_OBJECTS}; git stash list; git fsck --full 2>&1")
    assert "later" in seen
    assert "MARK" not in seen
    assert "dangling" not in seen
    result = user.sh("touch $(cat .git/objects/info/alternates)/pack/x", cwd=repo, expect=1)
    # Another kernel does not know the host's flags, and looks at the owner first.
    assert "Read-only file system" in result.stderr or (
        backend != "namespace" and "Permission denied" in result.stderr
    )


def test_the_private_git_has_the_identity_and_nothing_else_of_the_host(user):
    repo = user.repo()
    user.git(repo, "switch", "-qc", "topic/one")
    user.git(repo, "config", "user.name", 'Ann "A\\B" #1')
    user.git(repo, "remote", "add", "origin", "https://ann:" + "MARK@example.test/r.git")
    user.git(repo, "config", "--global", "alias.x", "!MARK")
    user.write(repo / ".git/hooks/pre-commit", "#!/bin/sh\necho MARK; exit 1\n", 0o755)
    script = """grep -r MARK .git || true; git config -l | grep MARK || true
        git commit -q --allow-empty -m x; git log -1 --format='%an|%ae|%D'"""
    assert inside(user, repo, script) == 'Ann "A\\B" #1|test@example.test|HEAD -> topic/one\n'
    user.git(repo, "config", "--unset", "user.name")
    (user.home / ".gitconfig").unlink()
    assert inside(user, repo, script).startswith("Postern|postern@localhost|")


def test_everyday_git_works_inside(user):
    repo = user.repo({"dir/sub/a": "a\n" * 9, "b": "b\n"})
    script = """git diff-files --quiet
        git switch -qc side; git mv dir moved; git commit -qm Move
        git switch -q main; echo more >>b; git stash -q; git stash pop -q; git commit -qam More
        git switch -q side; git rebase -q main; test -z "$(git status --porcelain)" """
    assert changed(user, repo, script, "--branch", "out") == ["M b", "R moved/sub/a"]
    assert user.git(repo, "log", "--format=%s", "out").split() == ["Move", "More", "Start"]
    assert user.git(repo, "status", "--porcelain") == ""


def clone(user, origin, *flags):
    user.git(origin, "config", "uploadpack.allowFilter", "true")
    user.git(user.home, "clone", "-q", *flags, f"file://{origin}", "clone")
    return user.home / "clone"


def linked(user, repo):
    user.git(repo, "worktree", "add", "-q", "../linked")
    return user.home / "linked"


def detached(user, repo):
    user.git(repo, "switch", "-q", "--detach")
    return repo


def unborn(user, repo):
    user.call("sh", "-ec", "rm -rf .git; git init -q; git add out", cwd=repo)
    return repo


def sha256(user, repo):
    script = "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm x"
    user.call("sh", "-ec", script, cwd=repo)
    return repo


def sparse(user, repo):
    user.git(repo, "sparse-checkout", "init", "--cone", "--sparse-index")
    user.git(repo, "sparse-checkout", "set", "in")
    return repo


def partial_and_sparse(user, repo):
    return sparse(user, clone(user, repo, "--filter=blob:none", "--sparse"))


def mid_merge(user, repo):
    user.git(repo, "switch", "-qc", "side", "HEAD^")
    user.commit(repo, {"out/file": "theirs\n"})
    user.git(repo, "merge", "main", expect=1)
    return repo


def with_submodule(user, repo):
    other = user.repo(name="other")
    user.git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", other, "module")
    user.commit(repo, {})
    user.commit(repo / "module", {"hello.txt": "moved on\n"})
    return repo


def with_nested_repository(user, repo):
    user.repo(name="project/nested")
    return repo


def with_split_index(user, repo):
    user.git(repo, "config", "core.splitIndex", "true")
    user.git(repo, "config", "feature.manyFiles", "true")
    user.git(repo, "update-index", "--index-version", "4")
    return repo


def at_an_odd_path(user, repo):
    return clone(user, repo).rename(user.home / 'a: b,"c\\ é')


SHAPES = {
    "shallow": lambda user, repo: clone(user, repo, "--depth=1"),
    "blobless": lambda user, repo: clone(user, repo, "--filter=blob:none"),
    "treeless": lambda user, repo: clone(user, repo, "--filter=tree:0"),
    "borrowing": lambda user, repo: clone(user, repo, f"--reference={repo}"),
} | {
    shape.__name__: shape
    for shape in (
        *(linked, detached, unborn, sha256, sparse, partial_and_sparse, mid_merge),
        *(with_submodule, with_nested_repository, with_split_index, at_an_odd_path),
    )
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_repository_goes_there_and_back(user, shape):
    origin = user.repo({"in/file": "one\n", "out/file": "old\n"})
    user.commit(origin, {"out/file": "new\n"})
    repo = SHAPES[shape](user, origin)
    user.write(repo / "in/mine", "mine\n")
    before, files = fingerprint(repo) | fingerprint(origin / ".git"), contents(repo)
    script = """git log --oneline --all >/dev/null; git status -suall | grep -q mine
        echo a >added; git add added; git commit -qm Add; echo b >left"""
    assert changed(user, repo / "in", script) == ["A in/added", "A in/left"]
    if shape == "with_split_index":  # any git that reads it renews the time of its shared part
        before = {path: was for path, was in before.items() if "sharedindex" not in path}
    assert before.items() <= (fingerprint(repo) | fingerprint(origin / ".git")).items()
    user.postern("apply", "last", "--branch", "out", cwd=repo)
    assert "in/mine" not in user.git(repo, "ls-tree", "-r", "out")
    assert user.git(repo, "show", "out:in/left") == "b"
    user.postern("apply", "last", cwd=repo)
    assert contents(repo) == files | {"in/added": b"a\n", "in/left": b"b\n"}


def test_a_sparse_checkout_stays_sparse_and_moving_its_cone_is_no_change(user):
    repo = sparse(user, user.repo({"in/file": "in\n", "out/file": "out\n"}))
    assert changed(user, repo, "test ! -e out; git sparse-checkout set out; test ! -e in") == []
    user.git(repo, "sparse-checkout", "disable")
    assert inside(user, repo, "cat in/file out/file") == "in\nout\n"


def test_a_partial_clone_is_never_made_to_fetch(anyone):
    origin = anyone.repo({"file": "old\n"})
    anyone.commit(origin, {"file": "new\n"})
    repo = clone(anyone, origin, "--filter=blob:none")
    before = fingerprint(repo)
    assert "check it out once" in anyone.sh("true", "--ref", "HEAD^", cwd=repo, expect=125).stderr
    assert fingerprint(repo) == before
    anyone.git(repo, "switch", "-q", "--detach", "HEAD^")
    assert inside(anyone, repo, "cat file") == "old\n"


def test_the_command_starts_in_an_ignored_or_empty_directory(user):
    repo = user.repo({".gitignore": "build\n"})
    for name in ("build/deep", "empty"):
        assert inside(user, user.mkdir(repo / name), "pwd; ls -A") == f"{repo / name}\n"
        assert user.record()["gate"]["verdict"] == "empty"


def test_a_repository_with_nothing_in_it(user):
    repo = user.mkdir(user.home / "new")
    user.git(repo, "init", "-q")
    assert changed(user, repo, "echo a >a", "--apply") == ["A a"]
    assert contents(repo) == {"a": b"a\n"}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_edits_hidden_from_git_stay_out(anyone, flag):
    repo = anyone.repo()
    anyone.git(repo, "update-index", flag, "hello.txt")
    anyone.write(repo / "hello.txt", "private\n")
    assert inside(anyone, repo, "cat hello.txt") == "hello\n"


def test_a_strict_umask(user):
    repo = user.repo({"dir/a": "a\n"})
    user.write(repo / "draft", "draft\n")
    assert changed(user, repo, "git fsck; cat draft >>dir/a", umask=0o077) == ["M dir/a"]


def test_a_ref_is_taken_without_the_work_tree(anyone):
    repo = anyone.repo()
    anyone.git(repo, "branch", "old")
    anyone.commit(repo, {"later": "x"})
    anyone.write(repo / "draft", "x")
    assert inside(anyone, repo, "ls; git branch", "--ref", "old") == "hello.txt\n  main\n* old\n"
    result = anyone.sh("true", "--ref", "nowhere", cwd=repo, expect=125)
    assert "nowhere is not a commit" in result.stderr


def test_odd_file_names(user):
    repo = user.repo({f"tracked/{name}": "1\n" for name in ODD_NAMES})
    for name in ODD_NAMES:
        user.write(repo / name, "1\n")
    user.write(repo / os.fsdecode(b"\xff"), "1\n")
    expected = {name: b"1\n2\n" for name in contents(repo)}
    script = 'for f in ./* tracked/*; do test -d "$f" || echo 2 >>"$f"; done; echo 3 >:new'
    user.sh(script, "--apply", cwd=repo)
    assert contents(repo) == expected | {":new": b"3\n"}


def test_filtered_files_but_those_of_lfs_are_as_stored(user):
    repo = user.repo({".gitattributes": "*.bin filter=lfs\n*.sec filter=rot\n"})
    user.git(repo, "lfs", "install", "--skip-repo")
    for side in ("clean", "smudge"):
        user.git(repo, "config", f"filter.rot.{side}", "tr a-z n-za-m")
    user.commit(repo, {"big.bin": "large\n", "a.sec": "plain\n"})
    user.write(repo / "new.bin", "larger\n")
    user.write(repo / "a.sec", "edited\n")
    before = fingerprint(repo)
    script = "grep -q large big.bin new.bin; grep -q rqvgrq a.sec; echo >other"
    assert changed(user, repo, script) == ["A other"]
    assert fingerprint(repo) == before


def test_includes_come_in_and_never_go_out(user):
    repo = user.repo({".gitignore": "*.local\nmodules/\n", "src/a": "a\n"})
    for name in ("one.local", "two.local", "src/[x] .local", "modules/m/index", "modules/.git/x"):
        user.write(repo / name, "mine\n")
    (repo / "modules/bin").symlink_to("m/index")
    (repo / "modules/out").symlink_to(user.write(user.home / "canary", "MARK"))
    flags = ["--include", "../one.local", "--include", "../modules/", "--include", "."]
    script = """cd ..; cat one.local src/*.local modules/bin; test -L modules/out
        for f in two.local modules/out modules/.git; do test ! -e $f; done
        : >.gitignore; test "$(git status --porcelain)" = " M .gitignore"
        echo theirs >one.local; echo b >src/b; git add -f .; git commit -qm 'Take all'"""
    change = changed(user, repo / "src", script, *flags, "--branch", "out")
    assert change == ["A src/b", "M .gitignore"]
    history = user.git(repo, "log", "--name-only", "out")
    assert "Take all" in history
    assert ".local" not in history
    assert (repo / "one.local").read_text() == "mine\n"
    user.sh("test ! -e one.local; test ! -e modules", cwd=repo)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("../canary", "outside the repository"),
        ("out", "leads out of the repository"),
        ("up/canary", "leads out of the repository"),
        ("alias/file", "through a symlink"),
        (".git/config", "never shown"),
        (".", "whole repository"),
        ("missing", "No such file"),
    ],
)
def test_an_include_cannot_leave_the_repository(anyone, name, reason):
    repo = anyone.repo()
    anyone.write(repo / ".gitignore", "*\n")
    anyone.write(repo / "dir/file", "x")
    (repo / "out").symlink_to(anyone.write(anyone.home / "canary", "x"))
    (repo / "up").symlink_to("..")
    (repo / "alias").symlink_to("dir")
    assert reason in anyone.sh("true", "--include", name, cwd=repo, expect=125).stderr
    anyone.sh("test -e dir/file", "--include", "dir/file", cwd=repo)


def test_a_run_has_the_tags_of_its_own_history_and_no_others(user):
    repo = user.repo()
    user.git(repo, "tag", "-am", "First", "v1")
    user.git(repo, "switch", "-qc", "other")
    user.commit(repo, {"other": "other\n"})
    user.git(repo, "tag", "-am", "MARK", "v2")
    user.git(repo, "tag", "elsewhere")
    user.git(repo, "switch", "-q", "main")
    user.commit(repo, {"later": "later\n"})
    user.git(repo, "tag", "light/one")
    before = fingerprint(repo)
    script = f"git describe; git tag; git fsck --full 2>&1; {ALL_OBJECTS} | grep -a MARK || true"
    assert inside(user, repo, script).split() == [user.git(repo, "describe"), "light/one", "v1"]
    assert fingerprint(repo) == before
    script = "git tag -am Mine v3; echo 1 >new; git add .; git commit -qm New; git gc -q"
    assert changed(user, repo, script, "--branch", "out") == ["A new"]
    assert "v3" not in user.git(repo, "tag")


def test_state_that_lies_in_the_work_tree_is_neither_shown_nor_written(user):
    repo = user.repo()
    user.env["POSTERN_HOME"] = str(repo / "state")
    user.write(repo / "stately/draft", "mine\n")
    assert inside(user, repo, "git ls-files -co | sort").split() == ["hello.txt", "stately/draft"]
    user.git(repo, "add", "state/ca")
    assert inside(user, repo, "git ls-files -co | sort").split() == ["hello.txt", "stately/draft"]
    result = user.sh("mkdir state; echo 1 >state/planted", "--apply", cwd=repo, expect=125)
    assert "own state" in result.stderr
    assert not (repo / "state/planted").exists()
    user.sh("echo 1 >stately/new", "--apply", cwd=repo)
    user.env["POSTERN_HOME"] = str(repo)
    assert "work tree itself" in user.sh("true", cwd=repo, expect=125).stderr
