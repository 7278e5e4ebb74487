"""Threads, and runs that go on from earlier ones."""

import hashlib
import json
import os
import signal
import subprocess

import pytest
from support.agents import install_agent
from support.edge import decision_log, made_up_key
from support.model import HOST, Model, make_key, tool
from support.other_models import GEMINI_HOST, OPENAI_HOST, Gemini, Responses
from support.policy import operator_config
from support.store import files_that_hold
from support.terminal import Terminal
from support.threads import Thread
from support.upstream import Response, Upstream
from support.waiting import until


def test_commands_share_one_sandbox_and_keep_their_streams_and_status(user):
    thread = Thread(user, cwd=user.repo())
    done = thread.sh("cat hello.txt; id -u >/dev/stderr; echo kept > /tmp/note; exit 7", expect=7)
    assert (done.stdout, done.stderr) == ("hello\n", "10001\n")
    assert thread.sh("cat /tmp/note").stdout == "kept\n"
    data = os.urandom(5 << 20)
    echoed = thread.sh("cat", input=data, text=False).stdout
    assert hashlib.sha256(echoed).digest() == hashlib.sha256(data).digest()
    thread.sh("kill -9 $$", expect=137)
    assert "cannot run" in user.call(*thread.argv, "no-such-program", expect=127).stderr
    assert user.call(*thread.argv, "printf", "%s|", "", "a b", "--x").stdout == "|a b|--x|"
    assert "$ printf" in user.postern("log", thread.id).stdout
    assert thread.id in user.postern("thread", "ls").stdout
    user.postern("thread", "stop", thread.id)
    assert "has been stopped" in thread.sh("true", expect=125).stderr
    assert not list(user.state.glob("scratch/*"))


def test_a_command_has_the_walls_of_a_run(user):
    canary = user.write(user.home / "canary", "")
    script = f"""grep -E '^(Cap...|NoNewPrivs|Seccomp):' /proc/self/status; ls /proc/self/fd
        test ! -e {canary}; test ! -e {user.state}; ! ls /proc/$PPID/fd 2>/dev/null"""
    assert Thread(user, "--no-repo").sh(script).stdout == user.sh(script).stdout


def test_commands_run_at_once(anyone):
    thread = Thread(anyone, "--no-repo")
    script = """cd /var/tmp; touch {0}; until [ $(ls | wc -l) = 20 ]; do sleep .1; done
        echo {0}; exit {0}"""
    running = [thread.start(script.format(number)) for number in range(20)]
    results = [(each.communicate(timeout=60)[0], each.returncode) for each in running]
    assert results == [(f"{number}\n", number) for number in range(20)]


def test_a_background_process_neither_holds_a_command_up_nor_dies_of_its_output(anyone):
    thread = Thread(anyone, "--no-repo")
    loop = "until [ -e /tmp/go ]; do sleep .05; done; seq 100000; touch /tmp/alive"
    assert thread.sh(f"({loop}) & echo started").stdout == "started\n"
    thread.sh("touch /tmp/go; until [ -e /tmp/alive ]; do sleep .05; done")


def test_signals_reach_the_command_and_it_goes_with_its_client(anyone):
    thread = Thread(anyone, "--no-repo")
    client = thread.start("trap 'exit 9' TERM; echo up; sleep 60 & wait")
    client.stdout.readline()
    client.terminate()
    assert client.wait(30) == 9
    client = thread.start("echo $$; exec sleep 60")
    pid = int(client.stdout.readline())
    client.kill()
    thread.sh(f"while kill -0 {pid} 2>/dev/null; do sleep .05; done", timeout=30)
    thread.sh("kill -9 -1; true", expect=None)
    assert thread.sh("echo still").stdout == "still\n"


def test_a_command_gets_a_terminal_of_its_own(user):
    thread = Thread(user, "--no-repo")
    with Terminal(user, "bash", "--norc", "--noprofile", "-i") as terminal:
        terminal.type(" ".join(thread.argv) + " sh -c 'stty size; read w; echo got $w; sleep 60'\r")
        terminal.expect("24 80")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type("fg\r")
        terminal.expect("read w")
        terminal.type("more\n")
        terminal.expect("got more")
        terminal.type("\x03")
        terminal.expect(r"[$#] ")
        terminal.type("echo status $?\r")
        terminal.expect("status 130")


@pytest.mark.parametrize("end", ["idle", "killed"])
def test_the_next_command_wakes_it_with_its_workspace(user, end):
    repo = user.repo({"hello.txt": "hello\n", ".gitignore": "built/\n"})
    flags = ["--idle=1s", "--setup=mkdir deps; echo 1 > deps/a"]
    thread = Thread(user, *flags[end != "idle" :], cwd=repo)
    thread.sh("""mkdir built; echo x > built/x; echo 2 >> deps/a; git switch -qc side
        touch /var/tmp/gone
        echo more >> hello.txt; git commit -qam One; echo new > new; sleep 1.3""")
    if end == "idle":
        thread.await_idle()
    else:
        os.kill(thread.supervisor(), signal.SIGKILL)
    until(lambda: user.record(thread.id)["status"] == "idle")
    assert user.record(thread.id)["changes"]["file_count"] == 2
    user.commit(repo, {"hello.txt": "moved on\n"})
    user.sh("echo other >> hello.txt", cwd=repo)
    user.postern("gc", "--all")
    script = "cat built/x deps/a hello.txt; git branch --show-current; git status -s; ls /var/tmp"
    wakers = [thread.start(script) for _ in range(3)]
    outputs = {each.communicate(timeout=60) for each in wakers}
    assert outputs == {("x\n1\n2\nhello\nmore\nside\n?? new\n", "")}


def test_the_gate_can_be_asked_at_any_point(user):
    repo, value = user.repo(), made_up_key()
    thread = Thread(user, "--env=TOKEN", cwd=repo, env={"TOKEN": value})
    busy = thread.start("echo up; read go", stdin=subprocess.PIPE)
    busy.stdout.readline()
    for word in ["one", "two"]:
        thread.sh(f"echo {word} > hello.txt")
        assert f"+{word}" in user.postern("diff", thread.id).stdout
        user.postern("apply", thread.id)
        assert (repo / "hello.txt").read_text() == f"{word}\n"
    assert thread.sh("echo $TOKEN").stdout == value + "\n"
    assert files_that_hold(value, user.state) == []
    thread.sh("echo $TOKEN > leak")
    assert "gate_secret" in user.postern("apply", thread.id, expect=1).stderr
    thread.sh("rm leak; echo three > hello.txt")
    assert busy.poll() is None
    record = json.loads(user.postern("thread", "stop", thread.id, "--json").stdout)
    assert (record["status"], record["gate"]["verdict"]) == ("finished", "pass")
    user.postern("apply", thread.id)
    assert user.git(repo, "diff").endswith("-hello\n+three")


def test_publishing_at_any_point_keeps_to_one_pull_request(anyone, project, clone):
    thread = Thread(anyone, "--push", cwd=clone)
    branch = f"postern/{thread.id}"
    thread.sh("echo 1 > a; git add a; git commit -qm One; git push -q; echo 2 > b")
    for _ in range(2):
        anyone.postern("publish", thread.id)
    assert project.updates(branch) == 2
    anyone.postern("run", "--continue", "--pr", "--", "sh", "-c", "echo 3 > b", cwd=clone)
    assert (project.git("show", f"{branch}:b"), len(project.pulls)) == ("3", 1)


def test_a_revoked_thread_stays_cut_off_when_it_wakes(anyone, clone):
    thread = Thread(anyone, "--idle=300ms", cwd=clone)
    thread.await_idle()
    thread.sh("git fetch -q")
    thread.await_idle()
    anyone.postern("credential", "revoke")
    assert "revoked" in thread.sh("git fetch -q", expect=128).stderr


def test_a_thread_that_cannot_wake_keeps_its_work(anyone):
    env = {"TOKEN": made_up_key()}
    with Upstream(lambda _: Response(body="fine")) as api:
        flags = ["--idle=500ms", "--credential=TOKEN=a.test", *api.flags("a.test")]
        thread = Thread(anyone, *flags, cwd=anyone.repo(), env=env)
        fetch = 'curl -s -H "Authorization: Bearer $TOKEN" https://a.test/'
        thread.sh(f"{fetch} > got", env=env)
        thread.await_idle()
        assert "TOKEN" in thread.sh("true", expect=125).stderr
        assert thread.sh(f"cat got; {fetch}", env=env).stdout == "finefine"
    assert files_that_hold(env["TOKEN"], anyone.state) == []
    assert anyone.record(thread.id)["network"]["allowed"][0]["requests"] == 2


def test_what_a_thread_cannot_do_is_refused(anyone):
    repo = anyone.repo()
    for flags, why in [
        (["--apply"], "at any time"),
        (["--ref=none"], "none"),
        (["ls"], "no command"),
    ]:
        result = anyone.postern("thread", "new", *flags, cwd=repo, expect=125)
        assert (result.stdout, why in result.stderr) == ("", True)
    assert "no run here" in anyone.sh("true", "--continue", cwd=repo, expect=125).stderr
    anyone.sh("true", cwd=repo)
    assert "is not a thread" in anyone.postern("thread", "exec", "last", "true", expect=125).stderr
    Thread(anyone, "--memory=1G", cwd=repo)
    anyone.sh("true", "--continue", "--memory=1G", cwd=repo)
    said = anyone.sh("true", "--continue", "--registries=none", cwd=repo, expect=125).stderr
    assert "without that --registries" in said


def test_a_follow_up_to_a_plain_run_has_its_change(user):
    repo = user.repo()
    user.write(repo / "draft", "mine\n")
    user.sh("echo 1 > a; git add a; git commit -qm One; echo 2 > b", cwd=repo)
    user.sh("true")
    user.sh("true", "--continue", "--include=none", cwd=repo, expect=125)
    script = "git log -1 --format=%s; git status -s; echo 3 >> b"
    assert user.sh(script, "--continue", "--apply", cwd=repo).stdout == "One\n?? b\n?? draft\n"
    user.write(repo / "a", "mended\n")
    assert user.sh("cat a b draft", "--continue", cwd=repo).stdout == "mended\n2\n3\nmine\n"


def test_a_follow_up_keeps_an_ignored_file_that_was_added_by_force(user):
    repo = user.repo({".gitignore": "*.log\n"})
    user.sh("echo 1 >kept.log; git add -f kept.log; echo 2 >new; echo 3 >other.log", cwd=repo)
    said = user.sh("git status -s", "--continue", "--apply", cwd=repo).stdout
    assert (repo / "kept.log").read_text() == "1\n"
    assert said == "A  kept.log\n?? new\n"


def test_a_follow_up_keeps_what_was_changed_outside_a_sparse_checkout(user):
    files = ["in/a", "out/edited", "out/gone", "out/tracked.log"]
    repo = user.repo(dict.fromkeys(files, "old\n"))
    user.commit(repo, {".gitignore": "*.log\n"})
    user.git(repo, "sparse-checkout", "set", "in")
    script = """git sparse-checkout disable; rm out/gone
        echo new | tee out/edited out/new out/forced.log; git add -f out/forced.log"""
    user.sh(script, cwd=repo)
    first = user.record()["changes"]["files"]
    user.sh("true", "--continue", cwd=repo)
    assert len(first) == 4
    assert (user.record()["changes"] or {}).get("files") == first


@pytest.mark.parametrize("flag", ["--include=notes", "--setup=echo theirs > notes"])
def test_a_follow_up_does_not_withhold_what_the_last_run_made(anyone, flag):
    repo = anyone.repo({".gitignore": "notes\nother\n"})
    anyone.sh("echo ours > notes; git add -f notes", cwd=repo)
    anyone.write(repo / "notes", "theirs\n")
    anyone.write(repo / "other", "")
    assert "would drop notes" in anyone.sh("true", "--continue", flag, cwd=repo, expect=125).stderr
    anyone.sh("true", "--continue", "--include=other", cwd=repo)
    assert [each["path"] for each in anyone.record()["changes"]["files"]] == ["notes"]


def test_a_follow_up_cannot_launder_a_secret(anyone):
    repo, env = anyone.repo(), {"TOKEN": made_up_key()}
    anyone.sh("echo $TOKEN > leak", "--env=TOKEN", cwd=repo, env=env, expect=123)
    assert "pass it again" in anyone.sh("true", "--continue", cwd=repo, expect=125).stderr
    anyone.sh("true", "--continue", "--env=TOKEN", cwd=repo, env=env, expect=123)
    anyone.sh("mv leak /tmp; touch fine", "--continue", "--env=TOKEN", cwd=repo, env=env)


def test_a_secret_that_is_brokered_later_is_still_looked_for(anyone):
    repo, env = anyone.repo(), {"TOKEN": made_up_key()}
    anyone.sh("echo $TOKEN > leak", "--env=TOKEN", cwd=repo, env=env, expect=123)
    anyone.sh("true", "--continue", "--credential=TOKEN=api.test", cwd=repo, env=env, expect=123)
    assert "pass it again" in anyone.sh("true", "--continue", cwd=repo, expect=125).stderr


def test_a_follow_up_goes_to_the_same_pull_request(anyone, project, clone):
    flags = ["--repo=acme/project", "--pr", "--"]
    anyone.postern("run", *flags, "sh", "-c", "echo 1 > a", cwd=clone)
    anyone.postern("run", "--continue", *flags, "sh", "-c", "echo 2 >> a", cwd=clone)
    (pull,) = project.pulls
    assert project.git("show", f"{pull['headRefName']}:a") == "1\n2"


CONVERSATIONS = {
    "claude": ("-p {} --dangerously-skip-permissions", "--continue -p {}"),
    "codex": ("exec {}", "exec resume --last {}"),
    "gemini": ("-p {}", "--resume latest -p {}"),
    "opencode": ("run -m anthropic/claude-sonnet-4-5 {}", "run --continue {}"),
}


@pytest.mark.parametrize(
    ("agent", "in_thread"),
    [
        ("claude", True),
        ("claude", False),
        *(
            pytest.param(x, False, marks=pytest.mark.agents)
            for x in ["codex", "gemini", "opencode"]
        ),
    ],
)
def test_a_real_agent_remembers_the_conversation(anyone, agent, in_thread):
    install_agent(anyone, agent)
    repo, key = anyone.repo(), make_key()
    calls = [tool("Bash", command="echo edited > hello.txt")] * (agent == "claude")
    host, handler, variable = {
        "codex": (OPENAI_HOST, Responses("", key.__eq__), "OPENAI_API_KEY"),
        "gemini": (GEMINI_HOST, Gemini("", key), "GEMINI_API_KEY"),
    }.get(agent, (HOST, Model(key, calls), "ANTHROPIC_API_KEY"))
    anyone.env[variable] = key
    first, second = CONVERSATIONS[agent]
    with Upstream(handler) as api:

        def ask(words, *flags):
            asked = getattr(handler, "asked", api.requests)
            asked.clear()
            anyone.postern("run", *flags, *api.flags(host), "--", agent, *words.split(), cwd=repo)
            return str(asked)

        if in_thread:
            thread = Thread(anyone, "--agent=claude", "--idle=1s", *api.flags(host), cwd=repo)
            thread.sh(f"claude {first.format('quokka')}")
            thread.await_idle()
        else:
            ask(first.format("quokka"))
        assert "quokka" in ask(second.format("again"), "--continue", "--apply")
        assert (repo / "hello.txt").read_text() == ("edited\n" if calls else "hello\n")
        assert anyone.record()["usage"]["requests"] >= 1
        assert "quokka" not in ask(first.format("afresh"))


def test_a_thread_does_not_wake_without_a_secret_that_it_had(anyone):
    env = {"TOKEN": made_up_key()}
    thread = Thread(anyone, "--env=TOKEN", "--idle=300ms", cwd=anyone.repo(), env=env)
    thread.sh("echo $TOKEN > leak", env=env)
    thread.await_idle()
    for _ in range(2):
        assert "$TOKEN" in thread.sh("true", expect=125).stderr
    thread.sh("true", env=env)
    assert "gate_secret" in anyone.postern("apply", thread.id, expect=1).stderr


def test_a_live_thread_is_searched_for_a_secret_that_it_once_could_read(anyone):
    env = {"TOKEN": made_up_key()}
    operator_config(anyone, "env: [TOKEN]")
    thread = Thread(anyone, cwd=anyone.repo(), env=env)
    thread.sh("echo $TOKEN > leak")
    thread.put_to_sleep()
    operator_config(anyone, "credentials: {TOKEN: api.test}")
    assert env["TOKEN"] not in thread.sh("echo $TOKEN", env=env).stdout
    assert "gate_secret" in anyone.postern("apply", thread.id, expect=1).stderr


def test_a_thread_with_uncommitted_work_does_not_wake_able_to_push(anyone, clone):
    anyone.write(clone / "draft", "not for the remote\n")
    thread = Thread(anyone, cwd=clone)
    thread.put_to_sleep()
    operator_config(anyone, "profile: ship")
    assert "uncommitted work" in thread.sh("true", expect=125).stderr


def test_the_network_log_of_a_thread_is_bounded_and_read_whole(anyone):
    thread = Thread(anyone, "--no-repo")
    thread.sh("getent hosts first.test || true")
    thread.put_to_sleep()
    log, _ = decision_log(anyone)
    with log.open("a") as file:
        file.write((" " * (1 << 20) + "\n") * 17)  # as if earlier wakings had filled it
    thread.sh("for n in 1 2 3; do getent hosts second.test || true; done")
    thread.put_to_sleep()
    denied = anyone.record(thread.id)["network"]["denied"]
    assert [entry["host"] for entry in denied] == ["first.test", "second.test"]
    assert log.read_text().count('"host":"second.test"') == 1


def test_what_was_applied_can_be_taken_back_and_followed_up(anyone):
    repo = anyone.repo()
    thread = Thread(anyone, cwd=repo)
    for script, status in [("touch new", "?? new"), ("rm new", ""), ("echo 1 > a", "?? a")]:
        thread.sh(script)
        anyone.postern("apply", thread.id)
        assert anyone.git(repo, "status", "-s") == status
    applied = anyone.record(thread.id)["applied"]
    thread.sh("sleep 1.1")
    assert anyone.record(thread.id)["applied"] == applied
    thread.sh("echo 2 > a")
    anyone.postern("thread", "stop", thread.id)
    anyone.sh("echo 3 >> a", "--continue", "--apply", cwd=repo)
    assert (repo / "a").read_text() == "2\n3\n"


def test_the_starting_directory_may_come_and_go(anyone):
    repo = anyone.repo({"sub/a": "a\n"})
    thread = Thread(anyone, "--idle=500ms", cwd=repo / "sub")
    thread.sh("cd ..; rm -r sub; git checkout -q sub")
    thread.sh("cat a; cd ..; git mv sub lib")
    thread.await_idle()
    assert thread.sh("pwd").stdout == f"{repo}\n"


def test_neither_a_slow_reader_nor_a_busy_build_stands_in_the_way(anyone):
    thread = Thread(anyone, cwd=anyone.repo({".gitignore": "build/\n"}))
    thread.sh("seq 1000000000 1000019000 > long")
    pager = anyone.start("postern", "diff", thread.id)
    pager.stdout.readline()
    build = thread.start(
        "for _ in $(seq 5000); do mkdir -p build/a; touch build/a/b; rm -r build; done"
    )
    assert {anyone.record(thread.id)["gate"]["verdict"] for _ in range(10)} == {"pass"}
    build.kill()


@pytest.mark.parametrize("is_blocked", [False, True])
def test_a_branch_is_listed_as_kept_only_if_it_was_stored(anyone, is_blocked):
    thread = Thread(anyone, cwd=anyone.repo())
    thread.sh(
        "git switch -qc side; git -c user.name=a -c user.email=a@a.test commit -qm s --allow-empty;"
        " git switch -q -; echo new >new.txt"
    )
    if is_blocked:
        (anyone.state / "runs" / thread.id / "kept.pack" / "in-the-way").mkdir(parents=True)
    record = json.loads(anyone.postern("show", thread.id, "--json").stdout)
    anyone.postern("thread", "stop", thread.id, expect=None)
    assert record["gate"]["verdict"] == ("error" if is_blocked else "pass")
    assert [x["name"] for x in record.get("kept", [])] == ([] if is_blocked else ["side"])
