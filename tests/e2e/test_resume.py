"""Coming back to a run: its conversation, options and dependencies, with no secret at rest."""

import json
import re
import shutil

import pytest
from support.agents import install_agent
from support.edge import made_up_key
from support.model import HOST, Model, make_key, tool
from support.other_models import GEMINI_HOST, OPENAI_HOST, Gemini, Responses
from support.policy import operator_config
from support.store import files_that_hold, key_dir
from support.terminal import Terminal
from support.upstream import Upstream
from test_threads import CONVERSATIONS, Thread

# In Claude Code's place. It prints its arguments and the conversation so far, and runs its prompt.
STAND_IN = r"""#!/bin/sh -e
echo "$*"
cd ~/.claude/projects
file=$PWD/$(od -An -N4 -tx4 /dev/urandom | tr -d " ")-0000-4000-8000-000000000000.jsonl
while [ $# -gt 0 ]; do
    case $1 in
    -c) file=$PWD/$(ls -t | head -n 1) ;;
    --resume) file=$PWD/$2.jsonl ;;
    -p) prompt=$2 ;;
    esac
    shift
done
cd "$OLDPWD"; touch "$file"; cat "$file"; echo "said: $prompt" >>"$file"; eval "$prompt"
"""


@pytest.fixture
def repo(anyone):
    anyone.write(anyone.home / "bin/claude", STAND_IN, 0o755)
    anyone.env["PATH"] += f":{anyone.home}/bin"
    anyone.env["ANTHROPIC_API_KEY"] = make_key()
    return anyone.repo({".gitignore": "node_modules\n.venv\n"})


def ask(user, repo, prompt, *flags, more=(), **options):
    return user.postern("run", *flags, "--", "claude", *more, "-p", prompt, cwd=repo, **options)


def resume(user, prompt, *words, **options):
    return user.postern("resume", *words, "--", "-p", prompt, **options)


def history(user, run):
    return user.state / "runs" / user.record(run)["id"] / "history"


def session_of(user, run):
    (path,) = history(user, run).rglob("*.jsonl")
    return path.stem


def test_resume_restores_the_agent_flags_files_and_conversation(anyone, repo):
    flags = ["--name=work", "--env=MODE=a b", "--allow=a.test", "--branch=first"]
    more = ["--model", "big", "--output-format", "json", "--add-dir", "x", "y"]
    first = ask(anyone, repo, "echo 1 >a", *flags, more=more)
    assert "postern resume work" in first.stderr
    assert "claude: echo 1 >a" in anyone.postern("ls").stdout
    path = history(anyone, "work").parent / "record.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"allowed_later": ["b.test"]}))
    session = session_of(anyone, "work")
    assert "postern resume" not in anyone.sh("exit 1", cwd=repo, expect=1).stderr

    assert resume(anyone, "cat a; echo $MODE", "work").stdout.splitlines() == [
        f"--model big --add-dir x y --resume {session} -p cat a; echo $MODE",
        "said: echo 1 >a",
        "1",
        "a b",
    ]
    assert "branch" not in anyone.record("work")
    again = anyone.postern("resume", "--apply", "--", "--model=small", cwd=repo).stdout
    assert again.startswith(f"--add-dir x y --resume {session} --model=small\n")
    assert {"a.test", "b.test"} <= {x["target"] for x in anyone.record()["policy"]["allow"]}
    assert (repo / "a").read_text() == "1\n"


def test_a_host_that_was_allowed_in_the_live_run_is_allowed_again(anyone, repo):
    words = ["--name=work", "claude", "-p", "echo ready; sleep 99"]
    run = anyone.start("postern", "run", *words, cwd=repo)
    assert [run.stdout.readline() for _ in range(2)][1] == "ready\n"
    anyone.postern("allow", "later.test", "work")
    run.end()
    resume(anyone, ":", "work")
    assert "later.test" in [rule["target"] for rule in anyone.record()["policy"]["allow"]]


def test_a_follow_up_leaves_the_earlier_conversation_where_it_was(anyone, repo):
    ask(anyone, repo, ": one")
    first = anyone.record()["id"]
    resume(anyone, ": two", first)
    said = resume(anyone, ": three", first).stdout
    assert "said: : one" in said and "two" not in said


@pytest.mark.parametrize("config", ["{}", "agent: codex"])
def test_resume_looks_past_a_follow_up_that_starts_no_agent(anyone, repo, config):
    operator_config(anyone, config)
    ask(anyone, repo, ": one", "--name=work", "--env=MODE=kept")
    anyone.sh("echo tested >b", "--continue", cwd=repo)
    said = resume(anyone, "cat b; echo $MODE", "work").stdout
    assert said.endswith("said: : one\ntested\nkept\n")


def test_a_thread_is_resumed_open_or_stopped(anyone, repo):
    thread = Thread(anyone, "--agent=claude", "--idle=1h", "--env=MODE=kept", cwd=repo)
    assert "no conversation" in resume(anyone, ":", thread.id, expect=125).stderr
    thread.sh("claude -p ': one'; touch /tmp/live")
    assert "said: : one" in resume(anyone, "test -e /tmp/live", cwd=repo).stdout
    anyone.postern("thread", "stop", thread.id)
    assert resume(anyone, "echo $MODE", thread.id).stdout.endswith("/tmp/live\nkept\n")


def test_what_cannot_be_resumed_says_why(anyone, repo):
    ask(anyone, anyone.repo(name="other"), ": theirs")
    anyone.sh("true", "--name=plain", cwd=repo)
    assert "no run here" in resume(anyone, ":", cwd=repo, expect=125).stderr
    assert "--continue=plain" in resume(anyone, ":", "plain", expect=125).stderr
    live = anyone.start("postern", "run", "claude", "-p", "echo ready; sleep 99", cwd=repo)
    assert [live.stdout.readline() for _ in range(2)][1] == "ready\n"
    assert "still going" in resume(anyone, ":", cwd=repo, expect=125).stderr


@pytest.mark.parametrize(("answer", "heard"), [("", "newer"), ("2", "older"), ("3", None)])
def test_resume_lists_the_choices_on_a_terminal(anyone, repo, answer, heard):
    ask(anyone, repo, ": older", "--name=one")
    ask(anyone, repo, ": newer", "--name=two")
    anyone.postern("resume", "two")
    with Terminal(anyone, "postern", "resume", cwd=repo) as terminal:
        terminal.expect(r"(?s)two .*claude: : newer.*one .*claude: : older.*Resume which")
        terminal.type(f"{answer}\n")
        terminal.expect(f"said: : {heard}" if heard else "no run was chosen")
        assert terminal.process.wait() == (0 if heard else 125)


@pytest.mark.parametrize("start", [["claude"], ["run", "--", "claude"]])
def test_the_agents_own_resume_line_finds_the_run(anyone, repo, start):
    ask(anyone, repo, "echo older >a", "--name=one")
    ask(anyone, repo, "echo newer >a", "--name=two")
    anyone.sh("exit 1", cwd=repo, expect=1)
    ask(anyone, repo, "exit 1", expect=1)

    def heard(*words, cwd=repo):
        return anyone.postern(*start, *words, "-p", "cat a || :", cwd=cwd).stdout.splitlines()[1:]

    assert heard("-c") == ["said: echo newer >a", "newer"]
    session = session_of(anyone, "one")
    assert heard("--resume", session) == ["said: echo older >a", "older"]
    assert anyone.record()["name"] == "one"
    assert heard("--resume", session, cwd=anyone.repo(name="project/nested")) == []
    assert heard() == []


FIRST_WORDS = {agent: first for agent, (first, _) in CONVERSATIONS.items()}
# Each agent's arguments after `postern resume --`, and its own way to name a conversation.
LATER_WORDS = {
    "claude": ("-p again", "--resume {} -p more"),
    "codex": ("again", "exec resume {} more"),
    "gemini": ("-p again", "--resume {} -p more"),
    "opencode": ("again", "run -m anthropic/claude-sonnet-4-5 -s {} more"),
}
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def real_session(user, agent):
    files = [path for path in history(user, "work").rglob("*") if path.is_file()]
    if agent in ("claude", "codex"):
        return re.findall(rf"({UUID})\.jsonl", str(files))[0]
    pattern = r"(ses_[0-9a-f]{12}\w{14})" if agent == "opencode" else rf'"sessionId": ?"({UUID})'
    return re.findall(pattern, "".join(path.read_text(errors="replace") for path in files))[0]


def real_agent(user, agent, calls):
    """Returns the mock's host and handler."""
    install_agent(user, agent)
    key = make_key()
    host, handler, variable = {
        "codex": (OPENAI_HOST, Responses("", key.__eq__), "OPENAI_API_KEY"),
        "gemini": (GEMINI_HOST, Gemini("", key), "GEMINI_API_KEY"),
    }.get(agent, (HOST, Model(key, calls), "ANTHROPIC_API_KEY"))
    user.env[variable] = key
    return host, handler


def agents(*others):
    return ["claude", *(pytest.param(agent, marks=pytest.mark.agents) for agent in others)]


@pytest.mark.parametrize("agent", agents("codex", "gemini", "opencode"))
def test_a_real_agent_resumes_a_conversation_that_held_a_secret(anyone, agent):
    repo, secret = anyone.repo(), made_up_key()
    calls = [tool("Bash", command="echo $TOKEN")] * (agent == "claude")
    host, handler = real_agent(anyone, agent, calls)
    with Upstream(handler) as api:

        def sent(*words):
            asked = getattr(handler, "asked", api.requests)
            asked.clear()
            anyone.postern(*words, cwd=repo)
            return str(asked)

        flags = [f"--env=TOKEN={secret}", *api.flags(host), "--", agent]
        first = FIRST_WORDS[agent].format(f"quokka,{secret}").split()
        assert secret in sent("run", "--name=work", *flags, *first)
        assert not files_that_hold(secret, anyone.state)
        assert anyone.record()["prompt"].startswith("quokka,***")
        session = real_session(anyone, agent)
        anyone.sh("exit 1", cwd=repo, expect=1)
        anyone.postern("run", "--", agent, "--version", cwd=repo)
        again, by_id = LATER_WORDS[agent]
        assert "quokka" in sent("resume", "--", *again.split())
        assert "quokka" not in sent("run", *flags, *FIRST_WORDS[agent].format("afresh").split())
        last = sent("run", *flags, *by_id.format(session).split())
        assert "quokka" in last and "afresh" not in last and secret not in last


@pytest.mark.parametrize("agent", agents("codex"))
@pytest.mark.parametrize("by_session", [False, True])
def test_a_real_agent_shows_a_batch_conversation_on_a_terminal(anyone, agent, by_session):
    host, handler = real_agent(anyone, agent, [])
    repo, words = anyone.repo(), FIRST_WORDS[agent].format("quokka").split()
    with Upstream(handler) as api:
        anyone.postern("run", "--name=work", *api.flags(host), agent, *words, cwd=repo)
        own = [agent, "resume" if agent == "codex" else "--resume", real_session(anyone, agent)]
        line = [*api.flags(host), *own] if by_session else ["resume", "work"]
        with Terminal(anyone, "postern", *line, cwd=repo) as terminal:
            terminal.expect_on_screen("quokka")


@pytest.mark.parametrize(
    ("command", "prompt", "resumes"),
    [
        ("codex exec -m big -c a=b fix", "fix", False),
        ("codex exec fix resume", "resume", False),
        ("codex -c resume", None, False),
        ("npx -y @openai/codex@1 exec resume --last more", "more", True),
        ("codex resume -m big some-id", None, True),
        ("claude --model=big -- -c", "-c", False),
        ("claude -r --verbose fix", "fix", True),
        ("gemini --resume latest -p fix", "fix", True),
        ("echo claude -c", None, False),
    ],
)
def test_an_agents_command_line_is_read_by_its_preset(anyone, command, prompt, resumes):
    run = anyone.postern("run", "--no-repo", "--env=PATH=/none", *command.split(), expect=127)
    assert (anyone.record().get("prompt"), "no run here has" in run.stderr) == (prompt, resumes)


def test_no_value_of_env_is_stored_plainly(anyone, repo):
    values = {"TOKEN": made_up_key(), "PIN": "q7!x"}
    flags = [f"--env={name}={value}" for name, value in values.items()]
    thread = Thread(anyone, "--no-repo", *flags)
    thread.put_to_sleep()
    ask(anyone, repo, ":", "--name=work", *flags, more=["--settings", values["TOKEN"]])
    assert files_that_hold("TOKEN", anyone.state)
    for value in values.values():
        assert not [x for x in anyone.state.rglob("*.json") if value in x.read_text()]
    assert not files_that_hold(values["TOKEN"], anyone.state)
    anyone.postern("secret", "rotate")
    shown = " ".join(values.values()) + "\n"
    assert thread.sh("echo $TOKEN $PIN").stdout == shown
    resumed = resume(anyone, "echo $TOKEN $PIN", "work")
    assert resumed.stdout.endswith(shown) and "***" not in resumed.stdout
    assert "--settings is not passed" in resumed.stderr


def test_the_gate_does_not_take_a_sealed_value_for_a_secret(anyone, repo):
    flags = ["--env=MODE=production", f"--env=TOKEN={made_up_key()}"]
    thread = Thread(anyone, *flags, cwd=repo)
    thread.sh("git switch -qc side; echo $MODE >mode; git add mode; git commit -qm mode")
    thread.sh("git switch -q -; touch new")
    anyone.postern("thread", "stop", thread.id)
    anyone.postern("apply", thread.id, "--ref=side")


def test_a_value_that_cannot_be_unsealed_comes_from_the_environment(anyone):
    thread = Thread(anyone, "--no-repo", "--env=MODE=first")
    thread.put_to_sleep()
    shutil.rmtree(key_dir(anyone))
    assert "set $MODE" in thread.sh("true", expect=125).stderr
    assert thread.sh("echo $MODE", env={"MODE": "second"}).stdout == "second\n"


def test_a_thread_of_the_first_release_wakes_and_loses_its_plain_secret(anyone, repo):
    secret = made_up_key()
    thread = Thread(anyone, cwd=repo)
    thread.put_to_sleep()
    (anyone.state / "runs" / thread.id / "options.json").unlink()
    recipe = {"arguments": ["thread new", "--env", f"TOKEN={secret}"], "cwd": str(repo)}
    anyone.write(anyone.state / "scratch" / thread.id / "thread.json", json.dumps(recipe))
    assert files_that_hold(secret, anyone.state)
    for _ in range(2):
        assert thread.sh("echo $TOKEN").stdout == f"{secret}\n"
        thread.put_to_sleep()
        assert not files_that_hold(secret, anyone.state)


@pytest.mark.parametrize("has_repository", [True, False])
def test_the_history_of_a_killed_run_is_redacted(anyone, repo, has_repository):
    env = {"TOKEN": made_up_key()}
    flags = ["--env=TOKEN", *["--no-repo"] * (not has_repository)]
    prompt = "echo a $TOKEN b >>$file; echo ready; sleep 99"
    run = anyone.start("postern", "run", *flags, "claude", "-p", prompt, cwd=repo, env=env)
    assert [run.stdout.readline() for _ in range(2)][1] == "ready\n"
    run.end()
    assert files_that_hold(env["TOKEN"], anyone.state)
    run_id = anyone.record()["id"]
    assert not files_that_hold(env["TOKEN"], anyone.state)
    assert f"a {'*' * len(env['TOKEN'])} b" in resume(anyone, ":", run_id, env=env).stdout


def test_a_database_keeps_what_was_only_in_its_log(anyone):
    env, flags = {"TOKEN": made_up_key()}, ["--agent=claude", "--env=TOKEN"]
    python = """cd ~/.claude/projects; python3 -c "import os, sqlite3
run = sqlite3.connect('db', isolation_level=None).execute
{}; os._exit(0)" """.format
    fill = """run('pragma journal_mode=wal'); run('create table said (words)')
run('insert into said values (?)', ['$TOKEN']); run('insert into said values (?)', ['later'])"""
    anyone.sh(python(fill), *flags, env=env)
    assert next(history(anyone, "last").rglob("db-wal")).stat().st_size > 0
    assert not files_that_hold(env["TOKEN"], anyone.state)
    show = python("print(*(row[0] for row in run('select * from said')), flush=True)")
    said = anyone.sh(show, "--continue", *flags, env=env).stdout
    assert said == f"{'*' * len(env['TOKEN'])} later\n"


def test_a_hostile_history_is_redacted_and_copied_within_bounds(user):
    repo, env = user.repo(), {"TOKEN": made_up_key()}
    canary = user.write(user.home / "canary/file", env["TOKEN"])
    script = f"""cd ~/.claude/projects; ln -s {canary} link; ln -s {canary.parent} dir; mkfifo pipe
        mkdir shut; echo $TOKEN >shut/file; chmod 0 shut/file shut
        head -c $((4 * 1024 * 1024 - 9)) /dev/zero >across; echo $TOKEN >>across
        truncate -s 1T sparse"""
    flags = ["--agent=claude", "--env=TOKEN"]
    assert "may still hold a secret" in user.sh(script, *flags, cwd=repo, env=env).stderr
    first = history(user, "last")
    script = "cd ~/.claude/projects; rm sparse; test ! -e link; test ! -e dir/file; cat shut/file"
    second = user.sh(script, "--continue", *flags, cwd=repo, env=env)
    assert set(second.stdout) == set("*\n") and "may still" not in second.stderr
    next(first.rglob("sparse")).unlink()
    assert not files_that_hold(env["TOKEN"], user.state)
    assert canary.read_text() == env["TOKEN"]


INSTALL = """mkdir -p node_modules/m sub/node_modules/n .venv/lib; echo 1 >node_modules/m/i.js
    touch .venv/pyvenv.cfg"""
IGNORING = {".gitignore": "node_modules\n.venv\n", "sub/package.json": "{}"}


def installed(user):
    return list(user.state.glob("cache/installed/*"))


def test_a_follow_up_has_what_the_run_installed(user):
    repo = user.repo(IGNORING)
    user.sh(INSTALL, "--name=work", cwd=repo)
    inode = next(user.state.glob("cache/installed/*/*/m/i.js")).stat().st_ino
    user.sh("test ! -e node_modules", cwd=repo)
    user.sh("test ! -e node_modules", "--continue=work", "--name=open", "--tier=public", cwd=repo)
    user.sh("true", "--continue=work", "--mount=/no/such/path", cwd=repo, expect=125)
    for _ in range(2):
        script = "cat node_modules/m/i.js; ls sub/node_modules; touch .venv/lib/x; git status -s"
        assert user.sh(script, "--continue=work", cwd=repo).stdout == "1\nn\n"
        assert user.record()["gate"]["verdict"] == "empty"
    (kept,) = installed(user)
    assert next(kept.glob("*/m/i.js")).stat().st_ino == inode
    user.postern("rm", "work")
    assert not installed(user)


@pytest.mark.parametrize("flag", ["--personal", "--setup=mkdir -p node_modules/old/x"])
def test_a_follow_up_has_what_was_added_to_a_folder_that_it_has_too(user, flag):
    repo = user.repo(IGNORING)
    user.write(repo / "node_modules/old/x", "")
    user.sh("mkdir node_modules/new", flag, cwd=repo)
    assert user.sh("ls node_modules", "--continue", flag, cwd=repo).stdout == "new\nold\n"
    user.sh("test ! -e node_modules", "--continue", cwd=repo)


def test_dependencies_are_not_moved_through_a_symlink(user):
    repo, canary = user.repo(IGNORING), user.mkdir(user.home / "canary")
    user.sh(INSTALL, cwd=repo)
    shutil.rmtree(repo / "sub")
    (repo / "sub").symlink_to(canary)
    user.commit(repo, {})
    user.sh("test -e node_modules/m; test -L sub", "--continue", cwd=repo)
    assert not list(canary.iterdir())


def test_a_stopped_thread_and_a_killed_run_keep_their_dependencies(anyone):
    repo = anyone.repo(IGNORING)
    thread = Thread(anyone, cwd=repo)
    thread.sh(INSTALL)
    anyone.postern("thread", "stop", thread.id)
    script = "cat node_modules/m/i.js; sleep 99"
    run = anyone.start("postern", "run", "--continue", "sh", "-ec", script, cwd=repo)
    assert run.stdout.readline() == "1\n"
    run.end()
    anyone.sh("test -e node_modules/m/i.js", "--continue", cwd=repo)


def test_kept_dependencies_are_bounded_and_reclaimed(anyone):
    repo = anyone.repo(IGNORING)
    for _ in range(17):
        anyone.sh(INSTALL, cwd=repo)
    assert len(installed(anyone)) == 16
    anyone.postern("gc", "--all")
    assert not installed(anyone)
    anyone.sh("test ! -e node_modules", "--continue", cwd=repo)


def test_live_is_resumed_until_it_is_undone_or_another_way_is_chosen(anyone, repo):
    ask(anyone, repo, "echo 1 >a", "--name=work", "--live")
    resume(anyone, "echo 2 >b", "work")
    assert (repo / "a").exists() and (repo / "b").exists()
    anyone.postern("undo", "work")
    resume(anyone, "echo 3 >c", "work")
    assert not (repo / "b").exists() and not (repo / "c").exists()

    ask(anyone, repo, "true", "--name=other", "--live")
    anyone.git(repo, "clean", "-fq")
    resume(anyone, "echo 4 >d", "other", "--branch=taken")
    assert not (repo / "d").exists() and anyone.git(repo, "show", "taken:d") == "4"
