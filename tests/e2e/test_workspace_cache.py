"""The store and the warm checkouts: no run can spoil them for another, nor can a crash."""

import os
import shutil
import tempfile

import pytest
from support.trees import changed, hold, last_change

FILES = {"a": "a\n", "b": "b\n", "dir/c": "c\n", "dir/sub/d": "d\n", ".gitignore": "*.o\n"}

# Everything about the tree that a build could notice.
LOOK = """git diff-files --quiet; git status --porcelain --ignored; ls .git/hooks; git log --oneline
find . -path ./.git -prune -o -printf '%p %y %m %l\\n' -type f -printf '%p %n\\n' | sort
cat a b dir/c dir/sub/d"""
NO_ATTRIBUTES = """/usr/bin/python3 -c 'import os
for top, _, names in os.walk("."):
    assert not any(os.listxattr(f"{top}/{name}") for name in [".", *names]), top'"""

SET_ATTRIBUTE = """/usr/bin/python3 -c 'import os; os.setxattr("{}", "user.mark", b"1")'"""
POISON = {
    "same size and time": "cp -p a /tmp; echo X >a; touch -r /tmp/a a",
    "through a mapping": """/usr/bin/python3 -c 'import mmap
file = open("a", "r+b"); memory = mmap.mmap(file.fileno(), 0); memory[0]; memory[0] = 88'""",
    "swapped": "mv a t; mv b a; mv t b",
    "modes": "chmod 666 a; chmod 0 dir/sub; chmod 1777 dir",
    "mode of the top": "chmod 500 .",
    "attributes": "; ".join(SET_ATTRIBUTE.format(path) for path in ("a", "dir/sub")),
    "attribute of the top": SET_ATTRIBUTE.format("."),
    "hard link": "ln a a.o; ln -f b dir/c",
    "ignored and special files": "touch dir/sub/x.o; mkfifo dir/pipe; mkdir -p e/f dir/.git",
    "index and hooks": "echo X >a; git commit -qam x; touch .git/hooks/x; git rm -q --cached b",
    "symlinks out": "rm -r dir a; ln -s {canary} dir; ln -s {canary}/c a",
    "everything gone": "rm -rf .git .gitignore *",
}


def slots(user):
    return sorted(user.state.glob("**/repositories/*/*/[0-9]*/tree"))


@pytest.mark.parametrize("poison", POISON)
def test_a_run_cannot_poison_the_next(user, poison, backend):
    repo = user.repo(FILES)
    canary = user.write(user.home / "canary/c", "canary\n").parent
    look = LOOK if backend == "vm" else f"{LOOK}\n{NO_ATTRIBUTES}"  # A VM cannot even list them.
    clean = user.sh(look, cwd=repo).stdout
    script = POISON[poison].replace("{canary}", str(canary))
    assert "done" in user.sh(f"{script}\necho done", cwd=repo, expect=None).stdout
    assert user.sh(look, cwd=repo).stdout == clean
    assert [(path.name, path.read_text()) for path in canary.iterdir()] == [("c", "canary\n")]


def test_on_tmpfs_where_a_write_can_leave_ctime_alone(anyone):
    repo = anyone.repo(FILES)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as state:
        os.chown(state, anyone.uid, -1)
        anyone.env["POSTERN_HOME"] = state
        assert changed(anyone, repo, POISON["through a mapping"]) == ["M a"]
        assert anyone.sh("cat a", cwd=repo).stdout == "a\n"


def test_a_warm_checkout_is_moved_and_not_made_again(user):
    repo = user.repo(FILES)
    user.sh("echo X >a", cwd=repo)
    (tree,) = slots(user)
    untouched = (tree / "dir/c").stat().st_ctime_ns
    (repo / "dir/sub/d").unlink()
    user.commit(repo, {"b": "new\n"})
    user.write(repo / "draft", "draft\n")
    seen = user.sh("git diff-files --quiet; test ! -e dir/sub; cat a b draft", cwd=repo).stdout
    assert seen == "a\nnew\ndraft\n"
    assert slots(user) == [tree]
    assert (tree / "dir/c").stat().st_ctime_ns == untouched


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_a_mended_checkout_has_a_sound_index_and_is_mended_once(anyone, hash_name):
    anyone.env["GIT_DEFAULT_HASH"] = hash_name
    repo = anyone.repo(FILES | {".gitattributes": "d text eol=crlf\n"})
    anyone.sh("echo X >a; echo X >dir/sub/d", cwd=repo)
    (tree,) = slots(anyone)
    untouched = (tree / "b").stat().st_ctime_ns
    look = "git fsck; git diff-files --quiet; cat a dir/sub/d"
    assert anyone.sh(look, cwd=repo, text=False).stdout == b"a\nd\r\n"
    mended = (tree / "a").stat().st_ctime_ns
    anyone.sh("true", cwd=repo)
    assert (tree / "a").stat().st_ctime_ns == mended
    assert (tree / "b").stat().st_ctime_ns == untouched


def test_attributes_outside_a_sparse_checkout_apply_to_a_mended_file(anyone):
    repo = anyone.repo(FILES | {".gitattributes": "c text eol=crlf\n"})
    anyone.git(repo, "sparse-checkout", "set", "--no-cone", "/dir/")
    for _ in range(2):
        assert anyone.sh("cat dir/c; echo X >dir/c", cwd=repo, text=False).stdout == b"c\r\n"


def test_new_attributes_reach_files_that_did_not_change(user):
    repo = user.repo(FILES)
    user.sh("true", cwd=repo)
    user.commit(repo, {".gitattributes": "a text eol=crlf\n"})
    assert user.sh("cat a", cwd=repo, text=False).stdout == b"a\r\n"


def test_the_store_grows_by_what_is_new_and_its_chain_stays_short(anyone):
    repo = anyone.repo(FILES)
    history = "for i in $(seq 70); do git commit -qm $i --allow-empty; done"
    anyone.call("sh", "-ec", history, cwd=repo)

    def packs():
        view = anyone.sh("ls $(cat .git/objects/info/alternates)/pack; git fsck", cwd=repo).stdout
        return {name for name in view.split() if name.endswith(".pack")}

    first = packs()
    anyone.git(repo, "commit", "-q", "--amend", "--allow-empty", "-m", "Amended")
    assert len(first & packs()) == 1
    counts = []
    for number in range(24):
        anyone.commit(repo, {"a": f"{number}\n"})
        counts.append(len(packs()))
    assert counts[:3] == [3, 4, 5]
    assert max(counts) == 24


def test_runs_at_once_do_not_meet_and_the_pool_shrinks_again(user):
    repo = user.repo(FILES)
    runs = []
    for number in range(6):
        user.write(repo / "b", f"{number}\n")
        runs.append(hold(user, repo, f"echo {number} >>a", "cat a b"))
    for number, run in enumerate(runs):
        assert run.communicate("\n")[0] == f"a\n{number}\n{number}\n"
    assert len(slots(user)) == 4


def test_cold_starts_at_once(user):
    repo = user.repo(FILES)
    user.write(repo / "draft", "draft\n")
    runs = [user.start("postern", "run", "--", "cat", "a", "draft", cwd=repo) for _ in range(4)]
    for run in runs:
        out, err = run.communicate()
        assert (run.returncode, out) == (0, "a\ndraft\n"), err


def test_the_work_of_a_killed_run_is_kept_and_its_checkout_comes_back(user):
    repo = user.repo(FILES)
    run = hold(user, repo, "echo X >a; git commit -qam x; echo Y >new")
    run.kill()
    run.communicate()
    user.postern("ls")
    assert last_change(user) == ["A new", "M a"]
    assert changed(user, repo, "test ! -e new; grep -q a a") == []
    assert len(slots(user)) == 1


def test_a_checkout_whose_run_has_vanished_is_reclaimed(user):
    repo = user.repo(FILES)
    run = hold(user, repo, "echo X >a; touch x.o")
    run.kill()
    run.communicate()
    (ticket,) = user.state.glob("**/ticket")
    shutil.rmtree(ticket.parent)
    assert user.sh("test ! -e x.o; cat a", cwd=repo).stdout == "a\n"
    assert len(slots(user)) == 1


@pytest.mark.parametrize("step", ["pack-objects", "fast-import"])
def test_a_kill_while_the_store_is_filled_leaves_nothing_in_use(anyone, step):
    repo = anyone.repo(FILES)
    anyone.write(repo / "draft", "draft\n")
    shim = f'#!/bin/sh\ncase "$*" in *{step}*) kill -9 $PPID; exit;; esac\nexec /usr/bin/git "$@"\n'
    tools = anyone.write(anyone.home / "tools/git", shim, 0o755).parent
    anyone.sh("true", cwd=repo, env={"PATH": f"{tools}:{anyone.env['PATH']}"}, expect=-9)
    assert list(anyone.state.glob("**/drafts/*"))
    assert anyone.sh("git fsck --no-dangling; cat a draft", cwd=repo).stdout == "a\ndraft\n"
    assert not list(anyone.state.glob("**/drafts/*"))
