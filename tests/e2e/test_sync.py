"""`postern sync`: the user's later edits reach a live run, and never count as the run's."""

import json
import os
import signal

import pytest
from support.live import LiveRun
from support.trees import contents, last_change
from support.waiting import until

LINES = "".join(f"line {n}\n" for n in range(1, 21))


def with_origin(user, repo):
    origin = user.home / "origin.git"
    user.git(user.home, "clone", "-q", "--bare", repo, origin)
    user.git(repo, "remote", "add", "origin", origin)
    return origin


def edit(user, path, old, new):
    assert old in path.read_text()
    user.write(path, path.read_text().replace(old, new))


def test_every_kind_of_edit_arrives_and_none_is_the_runs(user):
    files = {"text": LINES, "gone/file": "x\n", "tool": "true\n", "folder/in": "y\n", "flat": "z\n"}
    repo = user.repo(files | {".gitignore": ".env\n", ".gitattributes": "*.bat eol=crlf\n"})
    run = LiveRun(user, cwd=repo)
    run.do("sed -i 's/line 2$/by the run/' text; echo mine > own")
    edit(user, repo / "text", "line 19", "by the user")
    user.call("sh", "-ec", "rm -r gone folder flat; chmod +x tool; ln -s text link", cwd=repo)
    new = {"folder": "file\n", "flat/in": "dir\n", "a/b/new é": b"\0\1", "x.bat": b"a\r\n"}
    for path, content in (new | {".env": "SECRET=1\n"}).items():
        user.write(repo / path, content)

    assert "10 files" in user.postern("sync", cwd=repo).stderr
    assert run.do("grep by text") == "by the run\nby the user\n"
    run.do("test ! -e gone && test ! -e .env && test -x tool && test $(readlink link) = text")
    assert run.do("cat folder flat/in; od -An -tx1 a/b/new* x.bat").split() == (
        ["file", "dir", "00", "01", "61", "0d", "0a"]
    )
    assert last_change(user) == ["A own", "M text"]
    assert "by the user" not in user.postern("diff", run.id).stdout
    user.sh("true", cwd=repo)
    assert f"no new edit for run {run.id}" in user.postern("sync", cwd=repo).stderr

    run.finish()
    assert user.record(run.id)["changes"]["file_count"] == 2
    before = contents(repo)
    user.postern("apply", run.id)
    expected = before["text"].replace(b"line 2\n", b"by the run\n")
    assert contents(repo) == before | {"own": b"mine\n", "text": expected}


def test_a_conflict_waits_on_both_sides_until_it_is_resolved(anyone):
    repo = anyone.repo({"text": LINES})
    run = LiveRun(anyone, cwd=repo)
    run.do("sed -i 's/line 2$/by the run/' text")
    edit(anyone, repo / "text", "line 2\n", "by the user\n")
    anyone.write(repo / "other", "other\n")
    said = anyone.postern("sync", run.id, expect=1).stderr
    assert "your edit of text is not in the run, because it conflicts" in said
    assert run.do("grep by text; cat other") == "by the run\nother\n"

    anyone.postern("apply", run.id, "--markers", expect=1)
    anyone.write(repo / "text", LINES.replace("line 2\n", "by both\n"))
    anyone.postern("sync", run.id)
    assert run.do("grep by text") == "by both\n"


def test_what_was_applied_is_not_taken_for_an_edit_of_the_users(anyone):
    repo = anyone.repo({"text": LINES})
    origin = with_origin(anyone, repo)
    run = LiveRun(anyone, cwd=repo)
    run.do("sed -i 's/line 2$/first/' text")
    anyone.postern("apply", run.id)
    run.do("sed -i 's/first/second/' text")
    edit(anyone, repo / "text", "line 19", "private")
    anyone.commit(repo, {"notes": "private\n"})
    anyone.postern("sync", run.id)
    run.do("grep -q private text notes && git add -A && git commit -qm Work")

    anyone.postern("publish", run.id, "--no-pr")
    history = anyone.git(origin, "log", "-p", f"main..postern/{run.id}")
    assert "+second" in history and "private" not in history
    anyone.postern("apply", run.id)
    assert (repo / "text").read_text() == LINES.replace("line 2\n", "second\n").replace(
        "line 19", "private"
    )


# Each step is the run's, or with "$" the user's, or a Postern command.
MIXED = {
    "the user edits what the run wrote": ["echo run > file", "apply", "$ echo mine > file"],
    "the user takes the run's work out and puts it back": [
        "echo by the run > file",
        "apply",
        "$ mv file ..",
        "$ mv ../file .",
    ],
    "the run brings back a line that the user took back": [
        "$ echo private draft > file",
        "cp file /tmp",
        "$ rm file",
        "cp /tmp/file .; echo more >> file",
    ],
}
SEPARATE = {
    "the run commits a file that the user then deletes": [
        "$ echo private > .file.swp",
        "git add -A; git commit -qm Work",
        "$ rm .file.swp",
    ],
    "the run commits a draft that the user then changes": [
        "$ echo private draft >> hello.txt",
        "git add -A; git commit -qm Work",
        "$ sed -i s/draft/final/ hello.txt",
    ],
    "the run pops a stash with what the user took back": [
        "$ echo private >> hello.txt",
        "git stash -q",
        "$ git checkout -q hello.txt",
        "git stash pop -q",
    ],
    "the user rejects the run's edit and makes their own": [
        "echo rejected >> hello.txt",
        "apply",
        "$ git checkout -q hello.txt",
        "$ echo private >> hello.txt",
    ],
}


def play(user, steps):
    """Returns the origin, and the ids of a run and its follow-up, which have ended."""
    repo = user.repo()
    origin = with_origin(user, repo)
    run = LiveRun(user, cwd=repo)
    run.do("echo first > other")
    for step in steps:
        if step.startswith("$"):
            user.call("sh", "-ec", step[1:], cwd=repo)
            user.postern("sync", run.id)
        else:
            user.postern(step, run.id) if step == "apply" else run.do(step)
    run.do("echo last > other")
    run.finish()
    user.sh("true", "--continue", cwd=repo)
    return origin, [run.id, user.record()["id"]]


@pytest.mark.parametrize("steps", MIXED.values(), ids=MIXED)
def test_work_that_cannot_be_told_from_the_users_is_not_published(anyone, steps):
    for run in play(anyone, steps)[1]:
        said = anyone.postern("publish", run, "--no-pr", expect=1).stderr
        assert "cannot be separated" in said and "in file\n" in said


@pytest.mark.parametrize("steps", SEPARATE.values(), ids=SEPARATE)
def test_an_earlier_version_of_the_users_work_is_left_out_of_what_is_published(anyone, steps):
    origin, runs = play(anyone, steps)
    for run in runs:
        anyone.postern("publish", run, "--no-pr")
        history = anyone.git(origin, "log", "-p", f"main..postern/{run}")
        assert "+last" in history and "private" not in history and "rejected" not in history


STUCK = {
    "a deletion": ("rm text", "echo mine >> text"),
    "a binary file": ("printf 'run\\0' > text", "printf 'mine\\0' > text"),
    "the run dropped the user's edit": ("git checkout -q .", "true"),
}


@pytest.mark.parametrize(("inside", "outside"), STUCK.values(), ids=STUCK)
def test_force_gives_the_run_the_users_version_and_keeps_its_own(anyone, inside, outside):
    repo = anyone.repo({"text": LINES, "second": "0\n"})
    anyone.write(repo / "text", "uncommitted\n" + LINES)
    run = LiveRun(anyone, cwd=repo)
    run.do(f"{inside}; echo run > second")
    runs = run.do("cat text 2>/dev/null; true")
    anyone.call("sh", "-ec", f"{outside}; echo mine > second", cwd=repo)
    anyone.postern("apply", run.id, "--", "text", cwd=repo, expect=None)
    assert "sync --force" in anyone.postern("sync", run.id, expect=1).stderr

    anyone.postern("sync", "--force", run.id, "--", "text", cwd=repo, expect=1)
    assert run.do("cat text second") == (repo / "text").read_text() + "run\n"
    kept = anyone.state / "runs" / run.id / "replaced/text"
    assert (kept.read_text() if kept.exists() else "") == runs
    anyone.postern("sync", "--force", run.id)
    assert last_change(anyone) == []


def test_an_applied_file_that_is_then_ignored_stays(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, cwd=repo)
    run.do("mkdir out; echo x | tee local.cfg out/file gone")
    anyone.postern("apply", run.id)
    anyone.write(repo / ".gitignore", "local.cfg\nout/\n")
    anyone.postern("sync", run.id)
    run.do("rm gone")
    anyone.postern("apply", run.id)
    assert sorted(contents(repo)) == [".gitignore", "hello.txt", "local.cfg", "out/file"]


def test_the_run_may_switch_branches_between_applies(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, cwd=repo)
    for number, step in enumerate(
        [
            "git switch -qc feat; echo x > a; git add a; git commit -qm A",
            "git switch -q main",
            "git switch -q feat",
            "echo y >> a",
        ]
    ):
        run.do(step)
        anyone.postern("apply", run.id)
        anyone.write(repo / "mine", f"{number}\n")
        anyone.postern("sync", run.id)
        anyone.postern("apply", run.id)
    assert contents(repo) == {"hello.txt": b"hello\n", "a": b"x\ny\n", "mine": b"3\n"}


@pytest.mark.parametrize("committed", [False, True])
def test_a_synced_edit_is_not_undone_by_the_runs_reset(anyone, committed):
    repo = anyone.repo()
    run = LiveRun(anyone, cwd=repo)
    anyone.write(repo / "hello.txt", "hello\nunsaved\n")
    if committed:
        anyone.commit(repo, {})
    anyone.postern("sync", run.id)
    run.do("git checkout -q .; echo x > x")
    run.finish()
    assert "held back" in anyone.postern("apply", run.id).stderr
    assert contents(repo) == {"hello.txt": b"hello\nunsaved\n", "x": b"x\n"}


def test_a_synced_run_survives_gc_and_can_be_continued(user):
    repo = user.repo()
    user.write(repo / "early", "early\n")
    run = LiveRun(user, cwd=repo)
    user.write(repo / "late", "late\n")
    user.postern("sync", run.id)
    user.postern("gc", "--all")
    run.do("git log -p >/dev/null && git status && cat early late > both")
    run.finish()
    user.postern("gc", "--all")
    seen = user.sh("git status --short; cat both", "--continue", cwd=repo).stdout
    assert seen == "?? both\n?? early\n?? late\nearly\nlate\n"
    assert last_change(user) == ["A both"]


def test_a_file_that_is_now_ignored_is_not_deleted_in_the_run(anyone):
    repo = anyone.repo()
    anyone.write(repo / "scratch", "kept\n")
    run = LiveRun(anyone, cwd=repo)
    anyone.write(repo / ".gitignore", "scratch\n")
    anyone.postern("sync", run.id)
    assert run.do("cat scratch .gitignore") == "kept\nscratch\n"


def test_a_filtered_file_arrives_only_in_its_stored_form(anyone):
    repo = anyone.repo({".gitattributes": "locked filter=lock\n"})
    anyone.git(repo, "config", "filter.lock.clean", "tr a-z A-Z")
    run = LiveRun(anyone, cwd=repo)
    anyone.write(repo / "locked", "plain\n")
    anyone.postern("sync", run.id)
    assert run.do("cat locked") == "PLAIN\n"


@pytest.mark.parametrize("trap", ["ln -s CANARY dir", "mkdir dir; ln -s CANARY/file dir/file"])
def test_a_symlink_of_the_runs_is_not_followed(user, trap):
    repo = user.repo()
    canary = user.write(user.home / "canary/file", "canary\n").parent
    run = LiveRun(user, cwd=repo)
    run.do(trap.replace("CANARY", str(canary)))
    user.write(repo / "dir/file", "edit\n")
    assert "dir/file is not in the run" in user.postern("sync", run.id, expect=1).stderr
    assert contents(canary) == {"file": b"canary\n"}
    run.do("rm -r dir")
    user.postern("sync", run.id)
    assert run.do("cat dir/file") == "edit\n"


def test_a_file_that_the_run_has_open_for_writing_is_not_replaced(user):
    repo = user.repo({"text": LINES})
    run = LiveRun(user, cwd=repo)
    run.do("exec 7>>text")
    edit(user, repo / "text", "line 2\n", "by the user\n")
    assert "the run is writing" in user.postern("sync", run.id, expect=1).stderr
    run.do("echo by the run >&7; exec 7>&-")
    user.postern("sync", run.id)
    assert run.do("grep by text") == "by the user\nby the run\n"


def test_a_file_past_the_limit_is_named(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, cwd=repo)
    anyone.write(repo / "fits", bytes(15 << 20))
    anyone.write(repo / "large", bytes((15 << 20) + 1))
    assert "large is not in the run" in anyone.postern("sync", run.id, expect=1).stderr
    assert run.do("ls") == "fits\nhello.txt\n"


def test_a_suspended_run_gets_the_edits_when_it_goes_on(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, cwd=repo)
    os.kill(run.process.pid, signal.SIGSTOP)
    anyone.write(repo / "new", "new\n")
    assert "suspended" in anyone.postern("sync", run.id).stderr
    os.kill(run.process.pid, signal.SIGCONT)
    until(lambda: "new" in run.do("ls"))
    assert last_change(anyone) == []


def test_another_branch_is_not_carried_in_but_a_new_one_is_followed(anyone):
    repo = anyone.repo()
    anyone.git(repo, "switch", "-qc", "other", env={"GIT_COMMITTER_DATE": "2020-01-01 00:00"})
    anyone.commit(repo, {"elsewhere": "x\n"})
    anyone.git(repo, "switch", "-q", "main")
    run = LiveRun(anyone, cwd=repo)
    anyone.git(repo, "switch", "-q", "other")
    assert "switch back" in anyone.postern("sync", run.id, expect=2).stderr
    assert "switch back" in anyone.postern("sync", "--live", run.id, expect=2).stderr
    anyone.git(repo, "switch", "-qc", "fresh", "main")
    anyone.commit(repo, {"one": "x\n"})
    anyone.postern("sync", run.id)
    assert run.do("ls") == "hello.txt\none\n"
    anyone.git(repo, "switch", "-q", "other")
    anyone.postern("sync", "--force", run.id)
    assert run.do("ls") == "elsewhere\nhello.txt\n"


def test_a_run_that_may_push_gets_no_uncommitted_work(anyone, clone):
    run = LiveRun(anyone, "--push", cwd=clone)
    anyone.write(clone / "private", "x\n")
    assert "it may push" in anyone.postern("sync", run.id, expect=2).stderr
    run.fails("cat private")
    run.finish()
    assert "has ended" in anyone.postern("sync", run.id, expect=2).stderr


def test_a_thread_is_woken_to_get_the_edits(anyone):
    repo = anyone.repo()
    thread = anyone.postern("thread", "new", "--idle", "1s", cwd=repo).stdout.strip()
    until((anyone.state / "scratch" / thread / "idle").exists)
    anyone.write(repo / "new", "new\n")
    anyone.postern("sync", thread)
    until((anyone.state / "scratch" / thread / "idle").exists)
    assert anyone.postern("thread", "exec", thread, "--", "cat", "new").stdout == "new\n"
    assert json.loads(anyone.postern("thread", "stop", thread, "--json").stdout)["tip"] is None


def test_killed_at_any_step_a_sync_loses_nothing_and_blames_nobody(anyone):
    repo = anyone.repo()
    run = LiveRun(anyone, cwd=repo)
    run.do("echo mine > own")
    for step in range(1, 100):
        for name in "ab":
            anyone.write(repo / name, f"{step}\n")
        inject = [
            "strace",
            "-o",
            "/dev/null",
            "-e",
            f"inject=clone,sendmsg:signal=KILL:when={step}",
        ]
        environment = {"ASAN_OPTIONS": "detect_leaks=0"}
        status = anyone.call(*inject, "postern", "sync", run.id, env=environment, expect=None)
        assert last_change(anyone) == ["A own"], step
        if status.returncode == 0:
            break
    assert step > 10 and run.do("cat a b") == f"{step}\n{step}\n"
