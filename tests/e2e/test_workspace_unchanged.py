"""An unchanged file is not read or stored again, and a changed one is never missed."""

import mmap
import os
import shutil

import pytest

BIG = "0123456789abcde\n" * (1 << 17)
FILES = {"small": "small\n", "tracked": "tracked\n"}


def gits(user, repo):
    """Does a run. Returns the git commands that were run on the host, and the files they read."""
    log = user.write(user.home / "git.log", "")
    shim = f"""#!/bin/sh
        echo "$*" >>{log}
        case "$*" in *update-index*) tee -a {log} | /usr/bin/git "$@"; exit;; esac
        exec /usr/bin/git "$@"\n"""
    tools = user.write(user.home / "tools/git", shim, 0o755).parent
    user.sh("true", cwd=repo, env={"PATH": f"{tools}:{user.env['PATH']}"})
    return log.read_text()


def copies(user):
    """How many large files the store holds."""
    sizes = [path.stat() for path in user.state.glob("cache/repositories/*/views/**/*")]
    return len({status.st_ino for status in sizes if status.st_size > len(BIG) // 2})


@pytest.fixture
def repo(anyone):
    kind = anyone.call("stat", "-fc", "%T", anyone.home).stdout.strip()
    if kind not in ("ext2/ext3", "xfs", "btrfs", "f2fs", "zfs", "overlayfs"):
        pytest.skip(f"file times are not trusted on {kind}")
    return anyone.repo(FILES)


@pytest.mark.parametrize("name", ["untracked", "tracked"])
def test_an_unchanged_file_is_read_once_and_stored_once(anyone, repo, name):
    gits(anyone, repo)
    when_clean = gits(anyone, repo).count("\n")
    anyone.write(repo / name, BIG)
    assert f"{name}\0" in gits(anyone, repo)
    assert gits(anyone, repo).count("\n") == when_clean
    anyone.write(repo / "small", "edited\n")
    log = gits(anyone, repo)
    assert "small\0" in log
    assert f"{name}\0" not in log
    anyone.git(repo, "commit", "-qm", "Small", "small")
    assert f"{name}\0" not in gits(anyone, repo)
    os.utime(repo / name)
    anyone.write(repo / "small", "again\n")
    assert anyone.sh(f"cat {name}", cwd=repo).stdout == BIG
    assert copies(anyone) == 1


def test_a_file_whose_blob_is_in_the_history_is_read_once(anyone, repo):
    anyone.commit(repo, {"big": BIG})
    anyone.git(repo, "rm", "-q", "--cached", "big")
    anyone.git(repo, "commit", "-qm", "Untrack")
    assert "big\0" in gits(anyone, repo)
    anyone.write(repo / "small", "edited\n")
    assert "big\0" not in gits(anyone, repo)
    anyone.git(repo, "reset", "-q", "HEAD~2")
    assert anyone.sh("cat big", cwd=repo).stdout == BIG


CRLF = "a\r\n" * (1 << 19)
CHANGES = {
    "same-size-and-time": (
        "cp -p d/f ../f; echo b | dd of=d/f conv=notrunc; touch -r ../f d/f",
        "b\n",
    ),
    "attributes-beside": ("echo 'f text' >d/.gitattributes", "a\n"),
    "ignored-attributes-above": ("echo '.git*' >.gitignore; echo 'f text' >.gitattributes", "a\n"),
    "private-attributes": ("echo 'f text' >.git/info/attributes", "a\n"),
    "setting": ("git config core.autocrlf input", "a\n"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_a_file_or_to_how_git_stores_it_is_seen(anyone, repo, change):
    script, expected = CHANGES[change]
    anyone.write(repo / "d/f", CRLF)
    assert anyone.sh("head -1 d/f", cwd=repo, text=False).stdout == b"a\r\n"
    anyone.call("sh", "-ec", script, cwd=repo)
    assert anyone.sh("head -1 d/f", cwd=repo, text=False).stdout == expected.encode()


def test_a_change_to_the_program_of_a_filter_is_seen(anyone, repo):
    anyone.write(repo / ".gitattributes", "big filter=mine\n")
    anyone.write(repo / "big", BIG)
    anyone.git(repo, "config", "filter.mine.clean", anyone.home / "filter")
    for word in ("one", "two"):
        anyone.write(anyone.home / "filter", f"#!/bin/sh\ncat >/dev/null; echo {word}\n", 0o755)
        assert anyone.sh("cat big", cwd=repo).stdout == f"{word}\n"


def test_a_write_through_a_mapping_that_stays_open_is_seen(anyone, repo):
    with anyone.write(repo / "big", BIG).open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        for letter in "XY":
            memory[0] = ord(letter)
            assert anyone.sh("head -c1 big", cwd=repo).stdout == letter


def test_what_a_file_held_before_is_not_shown(anyone, repo):
    script = "git cat-file --batch-all-objects --batch | grep -a MARK"
    for text in ("MARK-before\n", "MARK-after\n"):
        anyone.write(repo / "draft", text)
        assert anyone.sh(script, cwd=repo).stdout == text


@pytest.mark.parametrize("loss", ["views", "files"])
def test_either_half_of_the_cache_can_be_lost(anyone, repo, loss):
    anyone.write(repo / "big", BIG)
    anyone.sh("true", cwd=repo)
    (lost,) = anyone.state.glob(f"cache/repositories/*/{loss}")
    shutil.rmtree(lost)
    assert anyone.sh("git add big; git show :big", cwd=repo).stdout == BIG


def test_gc_keeps_all_that_a_stored_run_was_given_and_no_other_view(anyone, repo):
    script = """git branch topic; echo 1 >>small; git commit -qam Later; git switch -q topic
        echo staged >tracked; git add tracked; echo last >tracked"""
    anyone.call("sh", "-ec", script, cwd=repo)
    anyone.sh("echo 1 >new", cwd=repo)
    kept = anyone.record()["repository"]["store"]
    anyone.postern("gc", "--all")
    left = anyone.state.glob("cache/repositories/*/[vf]i*s/*/*")
    assert [str(path) for path in left] == [kept]
    script = "git fsck >&2; git show main:small; cat tracked new"
    assert anyone.sh(script, "--continue", cwd=repo).stdout == "small\n1\nlast\n1\n"
