"""`postern run` and the commands around its record."""

import json
import os
import secrets

import pytest
from support.upstream import Response, Upstream


def stored(user):
    return b"".join(path.read_bytes() for path in user.state.glob("runs/*/*"))


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["true"], 0),
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -9 $$"], 137),
        (["/etc/passwd"], 126),
        (["no-such-program"], 127),
    ],
)
def test_exit_status(user, command, status):
    user.postern("run", "--no-repo", "--report", "r.json", "--", *command, expect=status)
    report = json.loads((user.home / "r.json").read_text())
    assert report == user.record()
    assert (report["format"], report["exit_code"]) == (1, status)
    assert report["network"] == {"allowed": [], "denied": [], "failed": []}
    assert report["gate"] == {"verdict": "empty", "findings": []}


def test_words_after_the_command_belong_to_it(anyone):
    for separator in [["--"], []]:
        run = anyone.postern("run", "--no-repo", *separator, "echo", "--help", "--", "-q", "é")
        assert run.stdout == "--help -- -q é\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--no-repo", "--bogus"], "--bogus"),
        (["--no-repo", "--timeout", "soon"], "not a duration"),
        (["--no-repo", "--memory", "512"], "give at least 8M"),
        (["--no-repo", "--cpus", "nan"], "--cpus"),
        (["--no-repo", "--pids", "0"], "--pids"),
        (["--no-repo", "--isolation", "chroot"], "is not one of"),
        (["--no-repo", "--apply"], "cannot go with"),
        (["--apply", "--branch", "b"], "--apply cannot go with --branch"),
        (["--push-branch", "b"], "--push-branch goes with --push or --pr"),
        (["--draft"], "--draft goes with --pr"),
        (["--no-repo", "--credential", "UNSET=a.test"], "$UNSET is not set"),
        (["--no-repo", "--credential", "HOME"], "NAME=HOST"),
        (["--no-repo", "--env", "A-B=c"], "name of a variable"),
        (["--no-repo", "--agent", "nobody"], "no agent"),
        (["--repo", "missing"], "missing"),
        ([], "--no-repo"),
    ],
)
def test_bad_usage_starts_nothing(anyone, flags, cause):
    run = anyone.postern("run", *flags, "--", "echo", "started", expect=125)
    assert run.stdout == ""
    assert cause in run.stderr


def test_the_summary(anyone):
    repo = anyone.repo()
    script = "echo more >> hello.txt; curl -s https://used.test; curl -s https://other.test || :"
    with Upstream(lambda _: Response()) as upstream:
        run = anyone.sh(script, "--allow", "used.test", *upstream.flags("used.test"), cwd=repo)
    run_id = anyone.record()["id"]
    words = " ".join(run.stderr.split())
    for expected in [
        "changed 1 file +1 modified hello.txt +1",
        "gate passed",
        "used used.test 1 request",
        "blocked other.test to allow it: --allow other.test",
        f"postern apply {run_id}",
    ]:
        assert expected in words
    assert "\x1b" not in run.stderr
    assert (repo / "hello.txt").read_text() == "hello\n"


def test_a_refused_change_is_kept_and_never_applied(user):
    repo = user.repo()
    run = user.sh("mkdir .github; echo x > .github/x", "--apply", "-q", cwd=repo, expect=123)
    assert "gate_github_write" in run.stderr
    assert "+x\n" in user.postern("diff").stdout
    user.postern("apply", expect=1)
    user.postern("apply", "--branch", "b", expect=1)
    assert user.git(repo, "status", "--short") == ""
    assert user.git(repo, "branch", "--list", "b") == ""


def test_a_failed_command_keeps_its_status_and_is_not_applied(anyone):
    repo = anyone.repo()
    run = anyone.sh("echo x > new; exit 3", "--apply", cwd=repo, expect=3)
    assert "not applied, because the command failed" in run.stderr
    assert not (repo / "new").exists()


def test_secret_values_are_in_nothing_that_is_stored(anyone):
    env = {"BROKERED": secrets.token_hex(20), "DB_PASSWORD": secrets.token_hex(6)}
    flags = ["--credential", "BROKERED=a.test", "--env", "DB_PASSWORD", "--env", "MODE=production"]
    script = f"printf %s $DB_PASSWORD | fold -w1 | tr -d '\\n'; echo $MODE # {env['BROKERED']}"
    assert anyone.sh(script, *flags, env=env).stdout == env["DB_PASSWORD"] + "production\n"
    assert anyone.postern("log").stdout == "*" * 12 + "production\n"
    for value in env.values():
        assert value.encode() not in stored(anyone)


def test_a_passed_secret_does_not_pass_the_gate_but_a_setting_does(anyone):
    repo = anyone.repo()
    flags = ["--env", f"UNTELLING={secrets.token_hex(16)}", "--env", "MODE=production"]
    anyone.sh("echo $MODE > new", *flags, cwd=repo)
    anyone.sh("echo $UNTELLING > new", *flags, cwd=repo, expect=123)


def test_text_from_a_run_stays_text(anyone):
    repo = anyone.repo()
    script = r"printf '\033[31mred\033[0m \033]0;t\007\n'; touch $(printf 'a\033[2Jb')"
    run = anyone.sh(script + " # \x1b[2J", cwd=repo, expect=None)
    assert anyone.postern("log").stdout == "red \\x1b]0;t\\x07\n"
    assert anyone.postern("log", "--raw").stdout == run.stdout
    for shown in [run.stderr, *(anyone.postern(name).stdout for name in ["show", "ls"])]:
        assert "\x1b" not in shown


def test_the_log_has_a_limit(anyone):
    anyone.call("sh", "-c", "postern run --no-repo -- head -c 70M /dev/zero | wc -c > count")
    assert int((anyone.home / "count").read_text()) == 70 << 20
    (log,) = anyone.state.glob("runs/*/output.log")
    assert log.stat().st_size < 65 << 20
    assert log.read_bytes().endswith(b"the rest is not kept\n")


def test_ls_show_log_and_rm(anyone):
    assert anyone.postern("ls", "--json").stdout.strip() == "[]"
    assert "no runs yet" in anyone.postern("show", expect=2).stderr
    anyone.sh("echo first; getent hosts denied.test || :")
    anyone.sh("echo second")
    second, first = (record["id"] for record in json.loads(anyone.postern("ls", "--json").stdout))
    assert [row.split()[0] for row in anyone.postern("ls").stdout.splitlines()[1:]] == [
        second,
        first,
    ]
    assert "echo first" in anyone.postern("show", first.upper()).stdout
    assert "could be" in anyone.postern("show", first[0], expect=2).stderr
    assert "no run" in anyone.postern("rm", "..", expect=2).stderr
    log = json.loads(anyone.postern("log", first, "--json").stdout)
    assert (log["output"], log["network"][0]["host"]) == ("first\n", "denied.test")
    anyone.postern("rm", "last")
    assert anyone.record()["id"] == first


def test_last_prefers_the_current_repository(anyone):
    ours, other = anyone.repo(name="ours"), anyone.repo(name="other")
    anyone.sh("echo x > new", cwd=ours)
    anyone.sh("echo x > new", cwd=other)
    anyone.postern("apply", cwd=ours)
    assert [(repo / "new").exists() for repo in (ours, other)] == [True, False]


@pytest.mark.parametrize(
    ("content", "cause"), [('{"format": 2}', "later Postern"), ('{"format": 1, "id', "damaged")]
)
def test_a_record_that_cannot_be_read(anyone, content, cause):
    anyone.sh("true")
    (path,) = anyone.state.glob("runs/*/record.json")
    path.write_text(content)
    assert cause in anyone.postern("show", expect=2).stderr
    assert cause in anyone.postern("ls").stderr
    anyone.postern("rm", "last")
    assert not path.exists()


def test_state_is_private_and_can_be_moved(user):
    for variable, where in [("POSTERN_HOME", "a"), ("XDG_STATE_HOME", "b/postern")]:
        user.sh("true", env={variable: str(user.top / where[0])})
        kept = list((user.top / where).glob("*")) + list((user.top / where).glob("runs/*/*"))
        assert len(kept) > 4
        assert not [path for path in kept if path.stat().st_mode & 0o077]


def test_progress_for_what_takes_over_a_second(anyone):
    slow_git = anyone.home / "slow/git"
    script = '#!/bin/sh\nmkdir ~/slept 2>/dev/null && sleep 1.5\nexec /usr/bin/git "$@"\n'
    repo = anyone.repo()
    anyone.write(slow_git, script.replace("~", str(anyone.home)), 0o755)
    env = {"PATH": f"{slow_git.parent}:{anyone.env['PATH']}"}
    assert "preparing the workspace..." in anyone.sh("true", cwd=repo, env=env).stderr


def test_the_report_follows_no_symlink_that_the_run_made(anyone):
    repo = anyone.repo({"hello.txt": "hello\n", "out/keep": "", "other/hello.txt": "hello\n"})
    result = anyone.sh("ln -s hello.txt r", "--apply", "--report", "r", cwd=repo, expect=125)
    assert "is now a symlink" in result.stderr
    flags = ["--apply", "--report", "out/hello.txt"]
    anyone.sh("rm -r out; ln -s other out", *flags, cwd=repo, expect=125)
    assert (repo / "hello.txt").read_text() == (repo / "other/hello.txt").read_text() == "hello\n"
    anyone.sh("true", "--report", "r", cwd=repo)
    assert '"format"' in (repo / "hello.txt").read_text()
    piped = anyone.call("sh", "-c", "postern run --no-repo --report /dev/stdout -- true | cat")
    assert '"format"' in piped.stdout
    assert anyone.sh("echo ran", "--report", "missing/r", expect=125).stdout == ""


def test_lost_output_is_a_failure_but_a_reader_that_left_is_not(anyone):
    repo = anyone.repo()
    script = "postern run -- sh -c 'seq 9999 >new; echo said' >/dev/full"
    assert "No space left" in anyone.call("sh", "-c", script, cwd=repo, expect=125).stderr
    assert anyone.record()["gate"]["verdict"] == "pass"
    for command in ["diff", "log", "ls"]:
        reader, writer = os.pipe()
        os.close(reader)
        assert anyone.postern(command, stdout=writer, expect=2).stderr == ""
        os.close(writer)
