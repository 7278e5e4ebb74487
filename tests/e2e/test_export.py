"""postern export: a kept file comes out scanned, and brings nothing dangerous along."""

import json
import os

import pytest
from support.model import make_key


@pytest.fixture
def repo(anyone):
    return anyone.repo({".gitignore": "build/\n*.log\n", "src/main.c": "\n"})


@pytest.fixture
def out(anyone):
    return anyone.mkdir(anyone.top / "out")


def keep(user, repo, script, *flags):
    """Makes a run that writes ignored files, and returns where they are kept."""
    user.sh(script, *flags, cwd=repo)
    return user.state / "runs" / user.record()["id"] / "files"


def tree(top):
    return sorted(str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir())


SOME = "mkdir -p build/lib src; echo 1 >build/lib/one; echo 2 >build/two; echo 3 >src/a.log"


@pytest.mark.parametrize(
    ("cwd", "path", "dest", "files"),
    [
        (".", "build", ".", ["build/lib/one", "build/two"]),
        (".", "build/", "new", ["new/lib/one", "new/two"]),
        (".", "build/lib/one", "renamed", ["renamed"]),
        (".", "src", ".", ["src/a.log"]),
        (".", ".", ".", ["build/lib/one", "build/two", "src/a.log"]),
        ("src", "a.log", ".", ["a.log"]),
        ("src", "../build/two", ".", ["two"]),
        ("src", "src/a.log", ".", ["a.log"]),
        ("..", "build/two", ".", ["two"]),
    ],
)
def test_paths(anyone, repo, out, cwd, path, dest, files):
    keep(anyone, repo, SOME)
    result = anyone.postern("export", "--json", "last", path, out / dest, cwd=repo / cwd)
    assert tree(out) == files
    assert json.loads(result.stdout)["files"] == len(files)


@pytest.mark.parametrize("path", ["missing", "build/missing", "../record.json", "build/up/canary"])
def test_an_unknown_path_lists_what_is_kept(anyone, repo, out, path):
    anyone.write(anyone.top / "canary", "outside")
    keep(anyone, repo, f"{SOME}; ln -s {anyone.top} build/up")
    said = anyone.postern("export", "last", path, out, cwd=repo, expect=2).stderr
    assert "did not keep" in said
    assert "src/a.log" in said
    assert not list(out.iterdir())


@pytest.mark.parametrize(
    "script",
    ["echo $MY_PASSWORD >build/x", "echo KEY >build/x", 'ln -s "$MY_PASSWORD" build/x'],
    ids=["the run's value", "a key", "in a link"],
)
def test_a_secret_is_refused_unless_forced(anyone, repo, out, script):
    script = script.replace("KEY", make_key())
    keep(anyone, repo, f"{SOME}; {script}", "--env", "MY_PASSWORD=light blue")
    said = anyone.postern("export", "last", "build", out, cwd=repo, expect=1).stderr
    assert "gate_secret" in said
    assert not list(out.iterdir())
    anyone.postern("export", "last", "build/lib", out, cwd=repo)
    said = anyone.postern("export", "--force", "last", "build", out, cwd=repo).stderr
    assert "gate_secret" in said
    assert os.path.lexists(out / "build/x")


def test_without_the_runs_values_it_is_refused(anyone, repo, out):
    keep(anyone, repo, SOME, "--env", "MY_PASSWORD=light blue")
    next(anyone.state.rglob("secrets.json")).unlink()
    said = anyone.postern("export", "last", "build", out, cwd=repo, expect=1).stderr
    assert "are not available" in said
    assert not list(out.iterdir())


def test_what_is_too_large_to_scan_needs_force_and_stays_sparse(anyone, repo, out):
    keep(anyone, repo, "echo start >a.log; truncate -s 20G a.log; echo end >>a.log")
    said = anyone.postern("export", "last", "a.log", out, cwd=repo, expect=1).stderr
    assert "too large to scan" in said
    assert not list(out.iterdir())
    anyone.postern("export", "--force", "last", "a.log", out, cwd=repo)
    assert (out / "a.log").stat().st_blocks < 1000
    with (out / "a.log").open("rb") as file:
        assert file.read(6) == b"start\n"
        file.seek(20 << 30)
        assert file.read() == b"end\n"


def test_nothing_dangerous_comes_out_even_by_force(anyone, repo, out):
    script = f"""{SOME}; cd build
        ln -s ../two lib/inside; ln -s . here
        ln -s {anyone.top} absolute; ln -s ../../x lib/above; ln -s here/.. chained
        echo '#!/bin/sh' >tool; chmod 6755 tool"""
    files = keep(anyone, repo, script)
    # Capture keeps none of these, and export does not count on that.
    planted = "mkfifo pipe; mkdir .git; echo x >.git/config; echo 'gitdir: /' >lib/.GIT"
    anyone.call("sh", "-ec", planted, cwd=files / "build")
    result = anyone.postern("export", "--force", "--json", "last", "build", out, cwd=repo)
    assert sorted(os.listdir(out / "build")) == ["here", "lib", "tool", "two"]
    assert sorted(os.listdir(out / "build/lib")) == ["inside", "one"]
    assert (out / "build/tool").stat().st_mode & 0o7100 == 0o100
    assert len(json.loads(result.stdout)["left_out"]) == 6
    assert "left out build/chained" in result.stderr
    for path in ["absolute", "pipe", ".git", ".git/config"]:
        anyone.postern("export", "--force", "last", f"build/{path}", out, cwd=repo, expect=1)
    assert os.listdir(out) == ["build"]


def test_only_force_overwrites_and_never_through_a_link(anyone, repo, out):
    keep(anyone, repo, SOME)
    elsewhere = anyone.mkdir(anyone.top / "elsewhere")
    anyone.write(out / "build/two", "mine")
    anyone.write(out / "build/other", "mine")
    (out / "build/lib").symlink_to(elsewhere)
    assert "exists" in anyone.postern("export", "last", "build", out, cwd=repo, expect=1).stderr
    anyone.postern("export", "last", "src/a.log", out / "build/two", cwd=repo, expect=1)
    assert (out / "build/two").read_text() == "mine"
    anyone.postern("export", "--force", "last", "build", out, cwd=repo)
    assert tree(out) == ["build/lib/one", "build/other", "build/two"]
    assert (out / "build/two").read_text() == "2\n"
    assert not list(elsewhere.iterdir())


def test_kept_files_are_listed_and_stay_until_rm(anyone, repo, out):
    files = keep(anyone, repo, SOME)
    assert " kept " in anyone.postern("ls").stdout
    anyone.postern("gc", "--size", "1K")
    assert list(anyone.state.glob("cache/repositories/*/views/*/*"))
    anyone.postern("export", "last", "build", out, cwd=repo)
    anyone.postern("rm", "last")
    assert not files.exists()


def test_a_file_that_the_run_made_unreadable(user):
    repo = user.repo({".gitignore": "*.log\n"})
    user.sh("echo 1 >a.log; chmod 0 a.log", cwd=repo)
    user.postern("export", "last", "a.log", ".", cwd=repo)
    assert (repo / "a.log").read_text() == "1\n"


def test_from_a_live_thread(anyone, repo, out):
    thread = anyone.postern("thread", "new", cwd=repo).stdout.strip()
    anyone.postern("thread", "exec", thread, "--", "sh", "-ec", SOME)
    anyone.postern("export", thread, "build/lib", out, cwd=repo)
    anyone.postern("export", thread, ".", out, cwd=repo)
    assert tree(out) == ["build/lib/one", "build/two", "lib/one", "src/a.log"]
    assert [path.name for path in (anyone.state / "scratch").iterdir()] == [thread]
