"""Whatever state a run leaves its work tree and its .git in, its work comes out."""

import pytest
from support.trees import changed, contents

WORK = "echo 1 >committed; git add .; git commit -qm Mine; echo 2 >left; rm dir/b"
DONE = {"a": b"a\n", "committed": b"1\n", "left": b"2\n"}
COMMIT = "git -c user.name=x -c user.email=x@example.test commit -qm x"

# The damage, and whether the run's own commit can still be read after it.
DAMAGE = {
    "none": ("true", True),
    "index lock": ("touch .git/index.lock .git/HEAD.lock", True),
    "garbage index": ("echo junk >.git/index", True),
    "garbage config": ("echo '[[' >.git/config", True),
    "packed": ("git gc -q", True),
    "detached": ("git switch -q --detach", True),
    "unreadable": ("chmod 0 left committed dir .", True),
    "garbage HEAD": ("echo junk >.git/HEAD", False),
    "orphan": ("git checkout -q --orphan new", False),
    "lost objects": ("rm -rf .git/objects/??", False),
    "empty objects": ("for f in .git/objects/??/*; do rm -f $f; touch $f; done", False),
    "pipes": ("cd .git; for f in index objects/info/alternates; do rm $f; mkfifo $f; done", False),
    "deleted": ("rm -rf .git", False),
    "made again": (f"rm -rf .git; git init -q; git add .; {COMMIT}", False),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_no_work_is_lost(user, damage):
    script, keeps_commit = DAMAGE[damage]
    repo = user.repo({"a": "a\n", "dir/b": "b\n"})
    user.sh(f"{WORK}; {script}", "--apply", cwd=repo)
    assert contents(repo) == DONE
    user.postern("apply", "last", "--branch", "out", cwd=repo)
    subjects = user.git(repo, "log", "--format=%s", "main..out").splitlines()
    assert subjects[1:] == (["Mine"] if keeps_commit else [])


def test_an_amended_commit_does_not_pass_off_the_users_edits(user):
    repo = user.repo()
    user.write(repo / "draft", "mine\n")
    script = "echo 1 >new; git add .; git commit -q --amend -m Amended"
    assert changed(user, repo, script, "--branch", "out") == ["A new"]
    assert user.git(repo, "ls-tree", "--name-only", "out").split() == ["hello.txt", "new"]
    assert "Amended" in user.git(repo, "log", "-1", "out")


def test_directories_past_the_depth_limit_are_an_error(anyone):
    repo = anyone.repo()
    script = "mkdir -p {0}; echo 1 >{0}/file"
    assert len(changed(anyone, repo, script.format("d/" * 128))) == 1
    assert "more than 128 deep" in anyone.sh(script.format("d/" * 129), cwd=repo, expect=125).stderr


CHANGES = {
    "same size and time": ("cp -p a ref; echo A >a; touch -r ref a; rm ref", ["M a"]),
    "hidden from git": ("git update-index --assume-unchanged a; echo A >a", ["M a"]),
    "touched only": ("touch a dir/b; mv dir x; mv x dir; mkdir empty; mkfifo pipe", []),
    "pipes for rules": ("mkfifo dir/.gitignore .gitattributes; echo 1 >dir/x", ["A dir/x"]),
    "reset past the base": ("git reset -q --soft HEAD^", []),
    "mode": ("chmod +x a", ["M a"]),
    "file to directory": ("rm a; mkdir a; echo 1 >a/x", ["A a/x", "D a"]),
    "directory to symlink": ("rm -r dir; ln -s a dir", ["A dir", "D dir/b", "D dir/kept.log"]),
    "directory made again": ("rm -r dir; mkdir dir; echo b >dir/b", ["D dir/kept.log"]),
    "ignored": ("mkdir -p build/x new; touch build/x/y new/a.log new/a.mine new/c", ["A new/c"]),
    "ignored but tracked": ("echo 1 >dir/kept.log", ["M dir/kept.log"]),
    "ignored but staged": ("mkdir build; touch build/x build/y; git add -f build/x", ["A build/x"]),
    "no longer tracked": ("git rm -q --cached dir/kept.log; git commit -qm x", []),
    "a new repository": ("git init -q lib; echo 1 >lib/x", ["A lib/x"]),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_capture_finds_what_git_add_would(user, kind):
    repo = user.repo({"a": "a\n", "dir/b": "b\n", "dir/kept.log": "log\n"})
    user.commit(repo, {".gitignore": "*.log\nbuild/\n"})
    user.write(repo / ".git/info/exclude", "*.mine\n")
    script, expected = CHANGES[kind]
    assert changed(user, repo, script) == expected
