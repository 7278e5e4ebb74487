"""The real agents edit a project through a gateway, and their providers hear nothing. The models
are mocks."""

import json
import re

import pytest
from support import SOURCE, model
from support.agents import install_agent
from support.fronts import Site, front
from support.gateways import below, silent_providers
from support.other_models import Gemini, Responses, chat
from support.upstream import Response, Upstream

EDIT = "echo edited >> hello.txt"
KEY = model.make_key()
CLAUDE = "claude -p edit --dangerously-skip-permissions"
SONNET = "opencode run -m anthropic/claude-sonnet-4-5 edit"


def messages(tool):
    """Anthropic's API, as gateways offer it: the key may also come as a bearer token."""
    api = model.Model(KEY, [model.tool(tool, command=EDIT, description="Edit")])

    def serve(request):
        if request.headers["authorization"] == f"Bearer {KEY}":
            request.headers["x-api-key"] = KEY
        return api(request)

    return serve


def edit(user, command, *flags, env, files=None):
    install_agent(user, command.split()[0])
    repo = user.repo({"hello.txt": "hello\n"} | (files or {}))
    with silent_providers() as more:
        argv = ["run", "--apply", *more, *flags, "--", *command.split()]
        done = user.postern(*argv, cwd=repo, env=env)
    assert (repo / "hello.txt").read_text() == "hello\nedited\n", done.stdout + done.stderr
    record = user.record()
    assert record["network"]["denied"] == []
    assert record["usage"]["requests"] >= 2
    assert record["usage"]["input_tokens"] > 0
    assert record["usage"]["estimated_requests"] == 0


def examples():
    text = (SOURCE / "docs/agents.md").read_text()
    return re.findall(r"(?ms)^```yaml\n(.*?)^```", text)


def test_the_manuals_gateway_works_behind_nginx(anyone):
    (example,) = [block for block in examples() if "base_url" in block]
    host, prefix = re.search(r"base_url: https://([^/]+)(\S+)", example).groups()
    anyone.write(anyone.home / ".config/postern/config.yaml", example)
    with (
        Upstream(below(prefix, messages("Bash")), tls=False) as origin,
        front(anyone, "nginx", Site(origin.port, http2=True, hosts=(host,))) as nginx,
    ):
        edit(anyone, CLAUDE, *nginx.flags(host), env={"ANTHROPIC_AUTH_TOKEN": KEY})
    assert {request.headers["front-version"] for request in origin.requests} == {"HTTP/2.0"}


def test_a_host_in_the_preset_is_a_gateway(anyone):
    config = "agents: {claude: {providers: {anthropic: {host: gateway.test}}}}"
    anyone.write(anyone.home / ".config/postern/config.yaml", config)
    with Upstream(messages("Bash")) as gateway:
        edit(anyone, CLAUDE, *gateway.flags("gateway.test"), env={"ANTHROPIC_API_KEY": KEY})


def test_claude_takes_the_exported_url_although_the_project_names_it_too(anyone):
    with Upstream(messages("Bash"), tls=False) as gateway:
        url = {"ANTHROPIC_BASE_URL": f"http://localhost:{gateway.port}"}
        files = {".claude/settings.json": json.dumps({"env": url})}
        edit(anyone, CLAUDE, env=url | {"ANTHROPIC_AUTH_TOKEN": KEY}, files=files)


def responses():
    return Responses(EDIT, KEY.__eq__)


CORP = """model = "corp-model"
model_provider = "corp"

[model_providers.corp]
name = "Corp"
base_url = "<url>/v1"
env_key = "CORP_KEY"
wire_api = "responses"
query_params = { api-version = "preview" }
http_headers = { X-Team = "platform" }
request_max_retries = 1
"""
CLAUDE_SETTINGS = {
    "model": "corp-model",
    "env": {"ANTHROPIC_BASE_URL": "<url>/", "ANTHROPIC_AUTH_TOKEN": KEY},
}
OPENCODE_CONFIG = {
    "model": "corp/corp-model",
    "provider": {
        "corp": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "<url>/v1", "apiKey": "{env:CORP_KEY}"},
            "models": {"corp-model": {}},
        }
    },
}

# The command, the model, the variables and the files of the home. <url> is the gateway's URL.
CASES = {
    "claude by variables": (
        CLAUDE,
        lambda: messages("Bash"),
        {"ANTHROPIC_BASE_URL": "<url>", "ANTHROPIC_AUTH_TOKEN": KEY},
        {},
    ),
    "claude by settings": (
        CLAUDE,
        lambda: messages("Bash"),
        {},
        {".claude/settings.json": json.dumps(CLAUDE_SETTINGS)},
    ),
    "codex by variables": (
        "codex exec edit",
        responses,
        {"OPENAI_BASE_URL": "<url>/v1", "OPENAI_API_KEY": KEY},
        {},
    ),
    "codex by provider": (
        "codex exec edit",
        responses,
        {"CORP_KEY": KEY},
        {".codex/config.toml": CORP},
    ),
    "codex by profile": (
        "codex exec -p work edit",
        responses,
        {"CORP_KEY": KEY},
        {".codex/work.config.toml": CORP},
    ),
    "codex by Ollama": (
        "codex exec edit",
        lambda: Responses(EDIT, "".__eq__),
        {"CODEX_OSS_BASE_URL": "<url>/v1", "OPENAI_API_KEY": KEY},
        {".codex/config.toml": 'model_provider = "ollama"\nmodel = "corp-model"'},
    ),
    "gemini by variables": (
        "gemini -p edit --yolo",
        lambda: Gemini(EDIT, KEY),
        {"GOOGLE_GEMINI_BASE_URL": "<url>", "GEMINI_API_KEY": KEY},
        {},
    ),
    "opencode by variables": (
        SONNET,
        lambda: messages("bash"),
        {"ANTHROPIC_BASE_URL": "<url>/v1", "ANTHROPIC_API_KEY": KEY},
        {},
    ),
    "opencode by provider": (
        "opencode run edit",
        lambda: chat(KEY, "bash", EDIT),
        {"CORP_KEY": KEY},
        {".config/opencode/opencode.json": json.dumps(OPENCODE_CONFIG)},
    ),
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name.startswith("claude") else pytest.mark.agents)
        for name in CASES
    ],
)
def test_an_agent_edits_through_plain_http_on_loopback(anyone, name):
    command, make_model, variables, files = CASES[name]
    with Upstream(below("/team", make_model()), tls=False) as gateway:
        base = f"http://localhost:{gateway.port}/team"
        for path, text in files.items():
            anyone.write(anyone.home / path, text.replace("<url>", base))
        edit(
            anyone,
            command,
            env={key: text.replace("<url>", base) for key, text in variables.items()},
        )
    if files:
        assert {request.json()["model"] for request in gateway.requests if request.body} == {
            "corp-model"
        }
    if CORP in files.values():
        assert gateway.requests[-1].target == "/team/v1/responses?api-version=preview"
        assert gateway.requests[-1].headers["x-team"] == "platform"


@pytest.mark.agents
@pytest.mark.parametrize(
    ("variable", "name", "path"),
    [
        ("OPENAI_API_KEY", "openai/gpt-5", "/team/responses"),
        (
            "GEMINI_API_KEY",
            "google/gemini-2.5-pro",
            "/team/models/gemini-2.5-pro:streamGenerateContent",
        ),
        ("OPENROUTER_API_KEY", "openrouter/openai/gpt-5", "/team/chat/completions"),
    ],
)
def test_each_provider_of_opencode_takes_a_base_url(anyone, variable, name, path):
    install_agent(anyone, "opencode")
    with Upstream(lambda _: Response(400)) as gateway, silent_providers() as flags:
        providers = {name.split("/")[0]: {"base_url": "https://gateway.test/team"}}
        config = json.dumps({"agents": {"opencode": {"providers": providers}}})
        anyone.write(anyone.home / ".config/postern/config.yaml", config)
        argv = ["run", *flags, *gateway.flags("gateway.test"), "--", "opencode", "run", "-m", name]
        anyone.postern(*argv, "edit", cwd=anyone.repo(), env={variable: KEY}, expect=None)
    assert path in {request.path for request in gateway.requests}
    assert all(KEY in str(request.headers.items()) for request in gateway.requests)


@pytest.mark.agents
def test_codex_stops_at_a_profile_that_a_script_chooses(anyone):
    install_agent(anyone, "codex")
    anyone.write(anyone.home / ".codex/work.config.toml", CORP.replace("<url>", "https://a.test"))
    with silent_providers() as flags:
        script = "codex exec --skip-git-repo-check -p work edit"
        done = anyone.sh(script, "--agent=codex", *flags, env={"OPENAI_API_KEY": KEY}, expect=1)
    assert "Postern follows this profile only in" in done.stderr
