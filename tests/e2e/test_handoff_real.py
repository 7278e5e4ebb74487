"""Handoffs of transcripts that the real Claude Code and Codex wrote, to the same programs."""

import contextlib
import json

import pytest
from support import model
from support.agents import install_agent
from support.other_models import OPENAI_HOST, Responses
from support.terminal import Terminal
from support.transcripts import said
from support.upstream import Upstream
from support.waiting import until

UNSAID = ["TOOL-OUTPUT", "TOOL-CALL", "THE-REASONING", "OWN-INSTRUCTIONS", "INJECTED-TEXT"]
COMMAND = "cat notes.local # TOOL-CALL"
SAID = [
    "user: Question one",
    "assistant: Answer one",
    "user: Question two",
    "assistant: Answer two",
]


@pytest.fixture(autouse=True)
def notes(anyone, clone):
    anyone.write(clone / ".git/info/exclude", "*.local\n")
    anyone.write(clone / "notes.local", "TOOL-OUTPUT")


@contextlib.contextmanager
def claude_at_home(user, clone, calls):
    """Sets it up outside any sandbox. Gives its mock model, and the options to start it with."""
    install_agent(user, "claude")
    mock = model.Model(model.make_key(), calls)
    mock.thinking = "THE-REASONING"
    hook = {"hooks": [{"type": "command", "command": "echo INJECTED-TEXT"}]}
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [mock.key[-20:]]},
        "projects": {str(clone): {"hasTrustDialogAccepted": True}},
    }
    settings = {"hooks": {"UserPromptSubmit": [hook]}}
    user.write(user.home / ".claude.json", json.dumps(state))
    user.write(user.home / ".claude/settings.json", json.dumps(settings))
    user.write(user.home / ".claude/CLAUDE.md", "OWN-INSTRUCTIONS")
    with Upstream(mock, tls=False) as api:
        env = {
            "ANTHROPIC_API_KEY": mock.key,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{api.port}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        yield mock, {"cwd": clone, "env": env}


@contextlib.contextmanager
def codex_at_home(user, clone):
    install_agent(user, "codex")
    mock = Responses(COMMAND, lambda _: True)
    mock.thinking = "THE-REASONING"
    user.write(user.home / ".codex/AGENTS.md", "OWN-INSTRUCTIONS")
    with Upstream(mock, tls=False) as api:
        user.write(
            user.home / ".codex/config.toml",
            f"""
            sandbox_mode = "danger-full-access"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            projects."{clone}".trust_level = "trusted"
            model_provider = "m"
            [model_providers.m]
            name = "m"
            base_url = "http://127.0.0.1:{api.port}/v1"
            env_key = "CODEX_API_KEY"
            """,
        )
        yield mock, {"cwd": clone, "env": {"CODEX_API_KEY": model.make_key()}}


def talk_to_claude(user, clone):
    with claude_at_home(user, clone, [model.tool("Bash", command=COMMAND)]) as (mock, options):
        argv = ["claude", "-p", "--dangerously-skip-permissions"]
        for number, more in [("one", []), ("two", ["--continue"])]:
            mock.last_words = f"Answer {number}"
            user.call(*argv, *more, f"Question {number}", **options)


def talk_to_codex(user, clone):
    with codex_at_home(user, clone) as (mock, options):
        mock.last_words = "Answer one"
        user.call("codex", "exec", "Question one", input="INJECTED-TEXT", **options)
        mock.last_words = "Answer two"
        user.call("codex", "exec", "resume", "--last", "Question two", **options)


def written(user):
    paths = [
        *user.home.glob(".claude/projects/*/*.jsonl"),
        *user.home.glob(".codex/**/roll*.jsonl"),
    ]
    return "".join(path.read_text(errors="replace") for path in paths)


@pytest.mark.parametrize("agent", ["claude", pytest.param("codex", marks=pytest.mark.agents)])
def test_the_model_gets_what_was_said_and_no_more(site, hub, project, clone, anyone, agent):
    (talk_to_claude if agent == "claude" else talk_to_codex)(anyone, clone)
    assert [x for x in UNSAID if x in written(anyone)] == UNSAID

    key = model.make_key()
    host, name, mock = {
        "claude": (model.HOST, "ANTHROPIC_API_KEY", model.Model(key, [])),
        "codex": (OPENAI_HOST, "OPENAI_API_KEY", Responses("", key.__eq__)),
    }[agent]
    hub.others[host] = mock
    site.configure()
    server = site.serve("--slots=2")
    team = server.admin
    team.post("/repositories", name=project.name)
    team.post("/secrets", name=name, model=True, value=key)
    argv = ["handoff", "--server", server.url, "Question three"]
    thread, answer = anyone.postern(
        *argv, cwd=clone, env={"POSTERN_TOKEN": team.token}
    ).stdout.split()
    assert answer == "DONE"
    assert team.say({"id": thread}, "Question four")["exit_code"] == 0

    kept = said(team.get(f"/threads/{thread}/messages")["items"])
    assert kept[:6] == [*SAID, "user: Question three", "assistant: DONE"]
    asked = [json.dumps(x) for _, x in getattr(mock, "asked", [])]
    asked += [json.dumps(x.json()) for x in hub.requests if x.path == "/v1/messages"]
    for question in ["Question three", "Question four"]:
        first = next(x for x in asked if question in x)
        assert all(first.count(x.partition(": ")[2]) == 1 for x in SAID)
    stored = site.dump()
    assert b"Answer two" in stored
    assert [x for x in UNSAID if x.encode() in stored or x in "".join(asked)] == []


def enter(terminal, line):
    """As a paste, so that the key after it is not taken for a part of one."""
    terminal.type(f"\33[200~{line}\33[201~\r")


def check_dry_run(user, clone, expected, unsaid):
    def messages():
        request = json.loads(user.postern("handoff", "--dry-run", "--json", cwd=clone).stdout)
        return said(request["messages"])

    # The transcript follows the screen, a record at a time.
    until(lambda: "AnswerTwo" in written(user) and "AnswerTwo" in messages()[-1])
    assert [x for x in unsaid if x in written(user)] == unsaid
    assert messages() == expected


@pytest.mark.agents
def test_claude_code_on_a_terminal_with_a_file_a_shell_command_and_a_compaction(anyone, clone):
    with claude_at_home(anyone, clone, []) as (mock, options):
        mock.last_words = "AnswerOne"
        with Terminal(anyone, "claude", "Read @notes.local", **options) as terminal:
            terminal.expect("AnswerOne")
            for line, answer, shown in [
                ("!cat notes.local", "Noted", "Noted"),
                ("/compact", "THE-SUMMARY", "Compacted"),
                ("Question two", "AnswerTwo", "AnswerTwo"),
            ]:
                mock.last_words = answer
                enter(terminal, line)
                terminal.expect(shown)
            first = ["user: Read @notes.local", "assistant: AnswerOne\n\nNoted"]
            second = ["user: Question two", "assistant: AnswerTwo"]
            check_dry_run(anyone, clone, first + second, ["TOOL-OUTPUT", "THE-SUMMARY"])


@pytest.mark.agents
def test_codex_on_a_terminal_with_a_compaction(anyone, clone):
    with codex_at_home(anyone, clone) as (mock, options):
        mock.last_words = "AnswerOne"
        # Its daemon would outlive the test.
        with Terminal(anyone, "codex", "--no-daemon", "Question one", **options) as terminal:
            # It refuses a command until it tells the terminal that its turn is done.
            terminal.expect("state=done")
            for line, answer in [("/compact", "THE-SUMMARY"), ("Question two", "AnswerTwo")]:
                mock.last_words = answer
                enter(terminal, line)
                terminal.expect("(?s)state=working.*state=done")
            first = ["user: Question one", "assistant: AnswerOne"]
            second = ["user: Question two", "assistant: AnswerTwo"]
            check_dry_run(anyone, clone, first + second, ["TOOL-OUTPUT", "THE-SUMMARY"])
