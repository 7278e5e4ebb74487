"""The real agents, with their presets and nothing else, against mocks of their services."""

import json
import time
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest
from support import chatgpt, model
from support.agents import install_agent, install_standalone_codex
from support.edge import made_up_key
from support.other_models import GEMINI_HOST, OPENAI_HOST, Gemini, Responses
from support.terminal import Terminal
from support.upstream import Response, Upstream

pytestmark = pytest.mark.agents

EDIT = "echo edited >> hello.txt"
AGENTS = ["claude", "codex", "gemini", "opencode"]
BATCH = {
    "claude": "claude -p edit --dangerously-skip-permissions",
    "codex": "codex exec edit",
    "gemini": "gemini -p edit --yolo",
    "opencode": "opencode run -m anthropic/claude-sonnet-4-5 edit",
}


@dataclass
class Service:
    """Each handler refuses any key but the one in `env`."""

    host: str
    handler: Any
    env: dict[str, str]


def service_for(agent):
    key = model.make_key()
    if agent == "codex":
        return Service(OPENAI_HOST, Responses(EDIT, key.__eq__), {"OPENAI_API_KEY": key})
    if agent == "gemini":
        return Service(GEMINI_HOST, Gemini(EDIT, key), {"GEMINI_API_KEY": key})
    call = model.tool("Bash" if agent == "claude" else "bash", command=EDIT, description="Edit")
    return Service(model.HOST, model.Model(key, [call]), {"ANTHROPIC_API_KEY": key})


def run(user, agent, *flags, **options):
    install_agent(user, agent)
    repo = user.repo()
    result = user.postern(
        "run", "--apply", *flags, "--", *BATCH[agent].split(), cwd=repo, **options
    )
    return repo, result


def assert_only_the_edit(user, repo, result):
    assert (repo / "hello.txt").read_text() == "hello\nedited\n", result.stderr
    assert user.git(repo, "status", "--porcelain") == " M hello.txt"
    assert "DONE" in result.stdout
    assert "blocked" not in result.stderr, user.postern("log", "--network").stdout


@pytest.mark.parametrize("agent", AGENTS)
def test_an_edit_reaches_the_tree(anyone, agent):
    service = service_for(agent)
    with Upstream(service.handler) as api:
        repo, result = run(anyone, agent, *api.flags(service.host), env=service.env)
    assert_only_the_edit(anyone, repo, result)
    (key,) = service.env.values()
    assert all(key in str(request.headers.items()) for request in api.requests)
    record = anyone.record()
    assert record["network"]["denied"] == []
    assert record["usage"]["requests"] >= 2
    assert record["usage"]["estimated_requests"] == 0
    if agent == "codex":
        asked = service.handler.asked
        assert {transport for transport, _ in asked} == {"websocket"}
        assert record["usage"]["requests"] == len(asked)
        assert record["usage"]["input_tokens"] == 1000 * len(asked)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_spent_budget_stops_the_agent(anyone, agent):
    service = service_for(agent)
    with Upstream(service.handler) as api:
        flags = ["--max-requests", "1", *api.flags(service.host)]
        repo, _ = run(anyone, agent, *flags, env=service.env, expect=None)
    record = anyone.record()
    assert record["command_exit_code"] != 0
    assert (record["usage"]["requests"], record["usage"]["budget_reached"]) == (1, "requests")
    (refused,) = record["network"]["denied"]
    assert refused["requests"] <= 3
    assert (repo / "hello.txt").read_text() == "hello\n"


@pytest.mark.parametrize(
    ("variable", "host", "name"),
    [
        ("OPENAI_API_KEY", OPENAI_HOST, "openai/gpt-5"),
        ("GEMINI_API_KEY", GEMINI_HOST, "google/gemini-2.5-pro"),
        ("OPENROUTER_API_KEY", "openrouter.ai", "openrouter/openai/gpt-5"),
        *[
            pytest.param(*row, marks=pytest.mark.exhaustive)
            for row in [
                ("DEEPSEEK_API_KEY", "api.deepseek.com", "deepseek/deepseek-flash"),
                ("GROQ_API_KEY", "api.groq.com", "groq/openai/gpt-oss-120b"),
                ("MISTRAL_API_KEY", "api.mistral.ai", "mistral/ministral-8b-latest"),
                ("XAI_API_KEY", "api.x.ai", "xai/grok-4.7"),
                ("OPENCODE_API_KEY", "opencode.ai", "opencode/claude-sonnet-4-5"),
            ]
        ],
    ],
)
def test_opencode_reaches_its_other_providers(anyone, variable, host, name):
    install_agent(anyone, "opencode")
    key = made_up_key()
    with Upstream(lambda _: Response(400)) as api:
        argv = ["run", *api.flags(host), "--", "opencode", "run", "-m", name, "edit"]
        result = anyone.postern(*argv, cwd=anyone.repo(), env={variable: key}, expect=None)
    assert {key in str(request.headers.items()) for request in api.requests} == {True}, (
        result.stderr
    )
    assert anyone.record()["network"]["denied"] == []


def test_what_opencode_adds_to_its_folder_is_no_part_of_the_change(anyone):
    install_agent(anyone, "opencode")
    repo = anyone.repo({"hello.txt": "hello\n", ".opencode/command/hi.md": "Say hi"})
    service = service_for("opencode")
    with Upstream(service.handler) as api:
        argv = ["run", "--agent=opencode", "--apply", *api.flags(service.host), "--", "sh", "-c"]
        script = BATCH["opencode"] + " && ls -A .opencode"
        result = anyone.postern(*argv, script, cwd=repo, env=service.env)
    assert ".gitignore" in result.stdout
    assert anyone.git(repo, "status", "--porcelain") == " M hello.txt"


READY = {
    "claude": r"shift\+tab|shortcuts",
    "codex": r"default.{1,40}project",
    "gemini": "Type your message",
    "opencode": "Ask anything",
}


def converse(user, agent, *flags, install=install_agent, **options):
    """The first thing that is typed must reach the model, so no dialog may come before."""
    install(user, agent)
    argv = ["postern", "run", *flags, "--", agent]
    with Terminal(user, *argv, cwd=user.repo(), **options) as terminal:
        terminal.expect(READY[agent])
        terminal.type("\x1b[200~quokka\x1b[201~")
        terminal.expect("quokka")
        # These programs take an Enter that follows a paste at once for a part of it.
        time.sleep(0.5)
        terminal.type("\r")
        terminal.expect("DONE")
        terminal.process.terminate()
        terminal.expect("postern: run")
        terminal.process.wait(60)
    reasons = {entry["reason"] for entry in user.record()["network"]["denied"]}
    assert reasons <= {"not_needed"}, user.postern("log", "--network").stdout


@pytest.mark.parametrize("agent", AGENTS)
def test_an_interactive_agent_starts_with_no_dialog(anyone, agent):
    service = service_for(agent)
    service.handler.calls, service.handler.command = [], None
    with Upstream(service.handler) as api:
        converse(anyone, agent, *api.flags(service.host), env=service.env)


def test_interactive_codex_starts_from_its_standalone_package(anyone):
    service = service_for("codex")
    service.handler.calls, service.handler.command = [], None
    with Upstream(service.handler) as api:
        flags = api.flags(service.host)
        converse(
            anyone,
            "codex",
            *flags,
            env=service.env,
            install=lambda user, _: install_standalone_codex(user),
        )


@contextmanager
def subscribed(user, login, backend):
    def handler(request):
        if request.headers["host"] == chatgpt.AUTH_HOST:
            return login(request)
        return chatgpt.accounts() if request.path.endswith("/accounts/check") else backend(request)

    login.connect(user)
    with Upstream(handler) as api:
        yield ["--connection", "codex", *api.flags(chatgpt.HOST, chatgpt.AUTH_HOST)]


@pytest.mark.parametrize("state", ["good", "expired", "revoked", "revoked in mid-turn"])
def test_codex_works_on_a_brokered_subscription(anyone, state):
    login = chatgpt.Login(-1 if state == "expired" else chatgpt.DAY)
    login.is_valid = state not in ("expired", "revoked")
    api = Responses(EDIT, login.accepts)

    def backend(request):
        if state == "revoked in mid-turn" and request.path.endswith("/responses"):
            login.is_valid = login.refreshes > 0
        return api(request)

    with subscribed(anyone, login, backend) as flags:
        repo, result = run(anyone, "codex", *flags)
    assert_only_the_edit(anyone, repo, result)
    assert (login.refreshes, login.reuses) == (state != "good", 0)
    assert {transport for transport, _ in api.asked} == {"websocket"}


def test_interactive_codex_is_logged_in_by_a_connection(anyone):
    login = chatgpt.Login()
    with subscribed(anyone, login, Responses("", login.accepts)) as flags:
        converse(anyone, "codex", *flags)


def test_gemini_works_on_an_exposed_subscription(anyone):
    refresh, access = made_up_key(), made_up_key()
    login = {"access_token": made_up_key(), "refresh_token": refresh, "expiry_date": 1}
    anyone.write(anyone.home / ".gemini/oauth_creds.json", json.dumps(login))
    anyone.postern("connection", "add", "gemini", "--accept-exposure")

    # A first use with a licence: Code Assist has no tier for the user yet.
    onboarding = {
        "/v1internal:loadCodeAssist": {
            "allowedTiers": [{"id": "standard-tier", "isDefault": True}]
        },
        "/v1internal:onboardUser": {"name": "operations/1", "done": False},
        "/v1internal/operations/1": {"done": True},
    }

    def handler(request):
        if request.path == "/token" and refresh.encode() in request.body:
            return Response.json({"access_token": access, "expires_in": 3600})
        if request.headers["authorization"] != f"Bearer {access}":
            return Response(401)
        if request.path == "/tokeninfo":
            return Response.json({"scope": "all", "expires_in": 3600})
        if request.path in onboarding:
            return Response.json(onboarding[request.path])
        return Gemini(EDIT)(request)

    with Upstream(handler) as api:
        flags = api.flags(*[f"{name}.googleapis.com" for name in ("cloudcode-pa", "oauth2", "www")])
        flags += ["--connection=gemini", "--accept-exposure"]
        repo, result = run(anyone, "gemini", *flags, env={"GOOGLE_CLOUD_PROJECT": "licensed"})
    assert set(onboarding) <= {request.path for request in api.requests}
    assert api.requests[-1].json()["project"] == "licensed"
    assert_only_the_edit(anyone, repo, result)
    assert anyone.record()["usage"]["input_tokens"] >= 2000
