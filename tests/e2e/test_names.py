"""Names of runs, and the commands that list, compare and remove runs."""

import json
import os
import re

import pytest
from support.edge import made_up_key
from support.store import files_that_hold
from support.terminal import Terminal
from support.upstream import Response, Upstream
from support.waiting import until
from test_threads import Thread


def listed(user, *flags, **options):
    """The names in `postern ls`."""
    rows = user.postern("ls", *flags, **options).stdout.splitlines()[1:]
    return [row.split()[1] for row in rows]


def test_a_name_works_wherever_an_id_does(anyone):
    repo = anyone.repo()
    anyone.sh("echo said; echo 1 >new", "--name", "Fix-1.x", cwd=repo)
    said = anyone.sh("true", cwd=repo).stderr
    made_up = anyone.record()["name"]
    assert re.fullmatch("[a-z]+-[a-z]+", made_up) and made_up in said
    assert anyone.record(made_up)["command"][-1] == "true"
    assert anyone.postern("log", "Fix-1.x").stdout == "said\n"
    assert "+1" in anyone.postern("diff", "Fix-1.x").stdout
    anyone.postern("apply", "Fix-1.x")
    anyone.postern("undo", "Fix-1.x")
    anyone.postern("rm", "Fix-1.x")
    assert "no run" in anyone.postern("show", "Fix-1.x", expect=2).stderr
    assert [path.name for path in (anyone.state / "names").iterdir()] == [made_up]


def test_a_thread_keeps_its_name_when_it_wakes(anyone):
    Thread(anyone, "--no-repo", "--name=box").put_to_sleep()
    anyone.postern("thread", "exec", "box", "--", "true")
    anyone.sh("true", "--continue=box", "--name=box")
    assert "--name" in anyone.sh("true", "--continue=box", "--name=other", expect=125).stderr
    assert json.loads(anyone.postern("thread", "stop", "box", "--json").stdout)["name"] == "box"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "begins with a letter") for name in ["1k3f", "", "a/b", "..", "a b", "x" * 41]),
        *((name, "meaning of its own") for name in ["last", "LAST", "true"]),
    ],
)
def test_what_could_be_mistaken_is_no_name(anyone, name, reason):
    assert reason in anyone.sh("true", f"--name={name}", expect=125).stderr
    anyone.sh("true", "--name", "x" * 40)


def test_a_name_holds_no_secret(anyone):
    env = {"TOKEN": "s" + made_up_key()[-20:]}
    refused = anyone.sh("true", "--env=TOKEN", f"--name=a-{env['TOKEN']}", env=env, expect=125)
    assert "value of a secret" in refused.stderr and env["TOKEN"] not in refused.stderr
    assert not files_that_hold(env["TOKEN"], anyone.state)
    anyone.sh("true", f"--name=a-{env['TOKEN']}")


def test_a_name_means_the_newest_of_its_chain(anyone):
    repo = anyone.repo()
    anyone.sh("true", "--name=work", "--include=none", cwd=repo, expect=125)
    anyone.sh("echo 1 >a", "--name=work", cwd=repo)
    first = anyone.record("work")["id"]
    assert "already called" in anyone.sh("true", "--name=work", cwd=repo, expect=125).stderr
    anyone.sh("echo other >b", cwd=repo)
    anyone.sh("true", "--continue=work", "--include=none", cwd=repo, expect=125)
    assert anyone.record("work")["id"] == first
    assert anyone.sh("ls", "--continue=work", cwd=repo).stdout == "a\nhello.txt\n"
    assert anyone.record("work")["continues"] == first
    anyone.sh("true", "--continue=work", "--name=fork", cwd=repo)
    assert f"now means the earlier run {first}" in anyone.postern("rm", "work").stderr
    assert anyone.record("work")["id"] == first


def test_continue_names_a_run_of_this_repository(anyone):
    anyone.sh("echo 1 >a", "--name=there", cwd=anyone.repo())
    here = anyone.repo(name="other")
    assert "was on" in anyone.sh("true", "--continue=there", cwd=here, expect=125).stderr
    assert "no run" in anyone.sh("true", "--continue=nothing", cwd=here, expect=125).stderr
    assert "is a switch" in anyone.sh("true", "--continue=", cwd=here, expect=125).stderr
    said = anyone.postern("run", "--no-repo", "echo", "--continue=there").stdout
    assert said == "--continue=there\n"


def test_finding_a_name_opens_no_other_record(anyone):
    """Opening a named pipe would never return."""
    for name in ["one", "two", "three"]:
        anyone.sh("true", "--name", name)
    for name in ["one", "three"]:
        path = anyone.state / "runs" / anyone.record(name)["id"] / "record.json"
        path.unlink()
        os.mkfifo(path, 0o644)
    assert anyone.record("two")["name"] == "two"


def test_a_name_stands_for_the_run_in_a_request(anyone):
    words = ["--name=a-1", "--no-repo", "--ask=ask.test", "curl", "-s", "https://ask.test/"]
    with Upstream(lambda _: Response()) as upstream:
        run = anyone.start(
            "postern", "run", *upstream.flags("ask.test"), "--allow=ask.test", *words
        )
        until(lambda: json.loads(anyone.postern("approve", "--json").stdout))
        anyone.postern("approve", "a-1-1")
        assert run.wait() == 0 and upstream.requests


def test_ls_shows_this_repository(anyone):
    repo, other = anyone.repo({"sub/a": ""}), anyone.repo(name="other")
    for name, place in [("one", repo), ("two", other), ("three", repo)]:
        anyone.sh("true", "--name", name, cwd=place)
    assert listed(anyone, cwd=repo / "sub") == ["three", "one"]
    assert listed(anyone, "--all", cwd=repo) == listed(anyone) == ["three", "two", "one"]
    assert listed(anyone, "--limit=1", cwd=other) == ["two"]
    assert "at least 1" in anyone.postern("ls", "--limit=0", expect=2).stderr
    for flags, count in [([], 3), (["--here"], 2), (["--limit=1"], 1)]:
        text = anyone.postern("ls", "--json", *flags, cwd=repo).stdout
        assert len(json.loads(text)) == count
        assert text == json.dumps(json.loads(text), indent=2) + "\n"
    assert "--all" in anyone.postern("ls", cwd=anyone.repo(name="unused")).stderr


def test_rm_by_age_leaves_what_is_live_or_was_never_applied(anyone):
    repo = anyone.repo({".gitignore": "*.log\n"})
    anyone.sh("true", "--name=elsewhere")
    anyone.sh("true", "--name=empty", cwd=repo)
    anyone.sh("touch a", "--name=applied", "--apply", cwd=repo)
    anyone.sh("touch b", "--name=waiting", cwd=repo)
    anyone.sh("echo 1 >a.log", "--name=kept", cwd=repo)
    Thread(anyone, "--name=idle", cwd=repo).put_to_sleep()
    for path in anyone.state.glob("runs/*/record.json"):
        path.write_text(re.sub(r'"started": "\d{4}', '"started": "2001', path.read_text()))
    anyone.sh("true", "--name=recent", cwd=repo)
    before = listed(anyone)

    def remove(*flags):
        return anyone.postern("rm", *flags, cwd=repo)

    result = json.loads(remove("--older-than=7d", "--dry-run", "--json").stdout)
    assert (len(result["removed"]), len(result["left"]), listed(anyone)) == (2, 2, before)
    assert "never applied" in remove("--older-than=7d").stderr
    assert listed(anyone) == ["recent", "idle", "kept", "waiting", "elsewhere"]
    live = anyone.start("postern", "run", "--name=live", "sh", "-c", "echo; sleep 99", cwd=repo)
    live.stdout.readline()
    remove("--older-than=0", "--force", "--all")
    assert listed(anyone) == ["live", "idle"]
    assert "not both" in anyone.postern("rm", "--older-than=1d", "idle", expect=2).stderr


def test_a_change_that_a_follow_up_applied_is_no_reason_to_keep_a_run(anyone):
    repo = anyone.repo()
    anyone.sh("echo 1 >a", cwd=repo)
    anyone.sh("echo 2 >b", "--continue", "--apply", cwd=repo)
    anyone.postern("rm", "--older-than=0", cwd=repo)
    assert listed(anyone) == []


def test_two_runs_are_compared(user):
    repo = user.repo({"a": "0\n", "b": "0\n"})
    user.sh("echo 1 >a; echo same >b", "--name=one", cwd=repo)
    user.sh("echo 2 >a; echo same >b; echo new >c", "--name=two", cwd=repo)
    user.commit(repo, {"d": "later\n"})
    user.sh("true", "--name=later", cwd=repo)
    user.sh("true", "--name=nowhere")

    def diff(*words, **options):
        return user.postern("diff", *words, cwd=repo, **options)

    plain = diff("one", "two")
    assert re.findall(r"(?m)^[-+]\w+", plain.stdout) == ["-1", "+2", "+new"]
    assert plain.stderr == ""
    assert "2 files changed" in diff("--stat", "one", "two").stdout
    result = json.loads(diff("--json", "two", "one", "--", "c").stdout)
    assert result["files"] == [{"path": "c", "status": "D"}]
    assert result["from"] == user.record("two")["id"] and "a/a" not in result["patch"]
    moved = diff("one", "later", "--", "a", "d")
    assert re.findall(r"(?m)^[-+]\w+", moved.stdout) == ["-1", "+0", "+later"]
    assert "started from different" in moved.stderr
    assert "no repository" in diff("one", "nowhere", expect=2).stderr
    assert "only one run" in diff("--ref=x", "one", "two", expect=2).stderr


def test_a_live_thread_is_compared_with_itself(anyone):
    thread = Thread(anyone, cwd=anyone.repo())
    thread.sh("echo 1 >a")
    assert anyone.postern("diff", thread.id, thread.id).stdout == ""


@pytest.mark.parametrize(
    ("pager", "flags", "is_paged"),
    [
        ('sed "s/^/$LESS:/"', [], True),
        ('sed "s/^/$LESS:/"', ["--no-pager"], False),
        ("", [], False),
        ("no-such-pager", [], False),
    ],
)
def test_diff_pages_on_a_terminal(anyone, pager, flags, is_paged):
    anyone.sh(r"printf 'a\033]52;c;x\007b\n' >new", cwd=anyone.repo())
    with Terminal(anyone, "postern", "diff", *flags, env={"PAGER": pager}) as terminal:
        terminal.expect(re.escape("\x1b[32m+a\\x1b]52;c;x\\x07b"))
        assert terminal.process.wait() == 0
        assert ("FRX:" in terminal.seen) == is_paged
    assert "FRX" not in anyone.postern("diff", env={"PAGER": pager}).stdout
