"""Copilot CLI, pi and Qwen Code. The first tests read their settings with no agent installed; the
exhaustive ones run the real programs against mocks."""

import json

import pytest
from support import SOURCE, model
from support.agents import install_extra_agent
from support.gateways import below, silent_providers
from support.other_models import GEMINI_HOST, chat
from support.terminal import Terminal
from support.upstream import Response, Upstream

EDIT = "echo edited >> hello.txt"
KEY, OTHER_KEY = model.make_key(), model.make_key()
URL = "https://gateway.test/team"
V1 = f"{URL}/v1"
CHAT, MESSAGES = "POST /team/v1/chat/completions", "POST /team/v1/messages"
PI_MODELS, PI_SETTINGS = ".pi/agent/models.json", ".pi/agent/settings.json"
PI_AUTH, QWEN = ".pi/agent/auth.json", ".qwen/settings.json"
# Keys for the providers' own hosts, which a setting for a gateway must not send anywhere.
USUAL_KEYS = {"ANTHROPIC_API_KEY": OTHER_KEY, "OPENAI_API_KEY": OTHER_KEY}

COPILOT = {"COPILOT_PROVIDER_BASE_URL": V1, "COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "m"}
QWEN_VARIABLES = {"OPENAI_BASE_URL": V1, "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "m"}


def pi_with(name, **entry):
    return {PI_MODELS: {"providers": {name: entry}}}


def qwen_with(kind, url, **entry):
    wanted = {"id": "m", "baseUrl": url, "envKey": "CORP_KEY"} | entry
    settings = {
        "modelProviders": {kind: [{"id": "other", "baseUrl": "https://other.test"}, wanted]},
        "env": {"CORP_KEY": KEY},
        "security": {"auth": {"selectedType": kind}},
        "model": {"name": "m"},
    }
    return {QWEN: settings}


PI_OWN = pi_with(
    "my-llm",
    baseUrl=V1,
    api="openai-completions",
    apiKey=KEY,
    headers={"X-Token": "${TOKEN}"},
    models=[{"id": "m", "headers": {"A": KEY}}],
) | {PI_SETTINGS: {"defaultProvider": "my-llm", "defaultModel": "m"}}
QWEN_OWN = qwen_with("openai", V1, generationConfig={"customHeaders": {"X-Token": "$TOKEN"}})


def write(user, files):
    for path, content in files.items():
        user.write(user.home / path, content if isinstance(content, str) else json.dumps(content))


def start(user, command, env, expect=127):
    """The program is not found, which is after its settings are read."""
    argv = ["run", "--no-repo", "--env=PATH=/none", "--", *command.split()]
    return user.postern(*argv, env=env, expect=expect).stderr


FOLLOWED = {
    "copilot": ("copilot", COPILOT | USUAL_KEYS, {}, CHAT),
    "pi: a variable": ("pi", {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": KEY}, {}, MESSAGES),
    "pi: a usual provider": (
        "pi",
        {"ANTHROPIC_API_KEY": OTHER_KEY, "CORP_KEY": KEY},
        pi_with("anthropic", baseUrl=URL, apiKey="$CORP_KEY"),
        MESSAGES,
    ),
    "pi: a saved key": (
        "pi",
        {"GROQ_API_KEY": OTHER_KEY},
        pi_with("groq", baseUrl=V1) | {PI_AUTH: {"groq": {"type": "api_key", "key": KEY}}},
        CHAT,
    ),
    "pi: its own provider": ("pi", {"TOKEN": KEY}, PI_OWN, CHAT),
    "qwen: variables": ("qwen", USUAL_KEYS | QWEN_VARIABLES, {}, CHAT),
    "qwen: .env": ("qwen", {}, {".qwen/.env": f"OPENAI_BASE_URL={V1}\nOPENAI_API_KEY={KEY}"}, CHAT),
    "qwen: a model's entry": ("qwen", USUAL_KEYS | {"TOKEN": KEY}, QWEN_OWN, CHAT),
    "qwen: Anthropic's API": ("qwen", USUAL_KEYS, qwen_with("anthropic", URL), MESSAGES),
    "qwen: older settings": (
        "qwen",
        {},
        {QWEN: {"security": {"auth": {"baseUrl": V1, "apiKey": KEY}}}},
        CHAT,
    ),
    "qwen: a flag": (f"qwen --openai-base-url {V1}", {"OPENAI_API_KEY": KEY}, {}, CHAT),
}


@pytest.mark.parametrize(("command", "env", "files", "route"), FOLLOWED.values(), ids=FOLLOWED)
def test_a_base_url_is_followed_with_its_own_key(anyone, command, env, files, route):
    write(anyone, files)
    name, *arguments = command.split()
    url = "https://gateway.test" + route.split()[1]
    script = f"""#!/bin/sh
        env; find ~ -type f -exec cat {{}} +
        curl -s -d x -H "x-api-key: $(env | sed -n 's/^[A-Z_]*_KEY=//p' | xargs)" {url}"""
    program = anyone.write(anyone.home / "bin" / name, script, 0o755)
    with Upstream(lambda _: Response()) as gateway:
        argv = ["run", "--no-repo", *gateway.flags("gateway.test"), "--", program, *arguments]
        said = anyone.postern(*argv, env=env).stdout
    assert [rule["target"] for rule in anyone.record()["policy"]["allow"]] == ["gateway.test"]
    (request,) = gateway.requests
    assert request.headers["x-api-key"] == KEY
    assert request.headers["x-token"] == env.get("TOKEN")
    assert KEY not in said
    assert OTHER_KEY not in said


REFUSED = {
    "copilot: a command": ("copilot", COPILOT | {"COPILOT_PROVIDER_API_KEY_COMMAND": "x"}, {}),
    "pi: a command": ("pi", {}, pi_with("anthropic", baseUrl=URL, apiKey="!print-key")),
    "pi: a model's URL": ("pi", {}, pi_with("openai", models=[{"id": "m", "baseUrl": V1}])),
    "pi: an extension": (
        "pi",
        {},
        {".pi/agent/extensions/a/index.ts": f'pi.registerProvider("openai", {{baseUrl: "{V1}"}})'},
    ),
    "pi: another service": ("pi", {}, {PI_SETTINGS: {"defaultProvider": "github-copilot"}}),
    "pi: by flag": ("pi --model amazon-bedrock/m", {}, {}),
    "qwen: a login": ("qwen", {}, {QWEN: {"security": {"auth": {"selectedType": "qwen-oauth"}}}}),
}


@pytest.mark.parametrize(("command", "env", "files"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_followed_does_not_start(anyone, command, env, files):
    write(anyone, files)
    assert "that Postern does not support" in start(anyone, command, USUAL_KEYS | env, expect=125)


@pytest.mark.parametrize(
    ("command", "files", "words"),
    [
        ("npx @github/copilot", {}, "not for GitHub's service"),
        ("qwen", {}, "needs a key and a base URL"),
        (
            "pi",
            {PI_SETTINGS: {"defaultProvider": "xai"}, PI_AUTH: {"xai": {"type": "oauth"}}},
            "$XAI_API_KEY is not set",
        ),
    ],
)
def test_no_other_provider_is_opened_in_place_of_the_users(anyone, command, files, words):
    write(anyone, files)
    assert words in start(anyone, command, USUAL_KEYS | {"COPILOT_PROVIDER_API_KEY": KEY})
    assert anyone.record()["policy"]["allow"] == []


def test_pi_runs_without_a_provider_that_it_cannot_follow_if_another_is_chosen(anyone):
    write(anyone, pi_with("openai", apiKey="!print-key"))
    start(anyone, "pi --provider anthropic", USUAL_KEYS)
    assert [rule["target"] for rule in anyone.record()["policy"]["allow"]] == [model.HOST]
    assert "PI_CODING_AGENT_DIR" in start(anyone, "pi --agent-dir .", USUAL_KEYS, expect=125)


def test_copilot_needs_no_key_for_a_server_on_this_machine(anyone):
    with Upstream(lambda _: Response(body="hello"), tls=False) as server:
        env = {"COPILOT_PROVIDER_BASE_URL": f"http://localhost:{server.port}/v1"}
        script = "curl -s -d x $COPILOT_PROVIDER_BASE_URL/chat/completions"
        assert anyone.sh(script, "--agent=copilot", env=env).stdout == "hello"


def messages(tool):
    return model.Model(KEY, [model.tool(tool, command=EDIT, description="Edit")])


def edit(user, agent, *flags, env):
    """Gives the prompt as a server would: on stdin, to the preset's own command."""
    install_extra_agent(user, agent)
    command = json.loads((SOURCE / "data/agents.json").read_text())["agents"][agent]["task"]
    repo = user.repo()
    argv = ["run", "--apply", *flags, "--", *command["command"]]
    done = user.postern(*argv, cwd=repo, env=env, input="edit")
    assert (repo / "hello.txt").read_text() == "hello\nedited\n", done.stdout + done.stderr
    assert user.git(repo, "status", "--porcelain") == " M hello.txt"
    assert "DONE" in done.stdout
    record = user.record()
    assert record["network"]["denied"] == []
    assert record["usage"]["requests"] >= 2
    assert record["usage"]["estimated_requests"] == 0


ANTHROPIC_TYPE = {"COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_BASE_URL": URL}
THROUGH_A_GATEWAY = {
    "copilot": ("copilot", COPILOT, {}, chat),
    "copilot: Anthropic's API": ("copilot", COPILOT | ANTHROPIC_TYPE, {}, messages),
    "pi: a variable": ("pi", {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": KEY}, {}, messages),
    "pi: its own provider": ("pi", {"TOKEN": KEY} | USUAL_KEYS, PI_OWN, chat),
    "qwen: variables": ("qwen", QWEN_VARIABLES, {}, chat),
    "qwen: a model's entry": ("qwen", {"TOKEN": KEY} | USUAL_KEYS, QWEN_OWN, chat),
    "qwen: Anthropic's API": ("qwen", {}, qwen_with("anthropic", URL), messages),
}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("agent", "env", "files", "api"), THROUGH_A_GATEWAY.values(), ids=THROUGH_A_GATEWAY
)
def test_an_edit_through_a_gateway(anyone, agent, env, files, api):
    write(anyone, files)
    tool = "run_shell_command" if agent == "qwen" else "bash"
    handler = chat(KEY, tool, EDIT) if api is chat else messages(tool)

    def serve(request):
        if not request.headers["x-api-key"]:
            request.headers["x-api-key"] = request.headers["authorization"].removeprefix("Bearer ")
        return handler(request)

    with Upstream(below("/team", serve)) as gateway, silent_providers() as flags:
        edit(anyone, agent, *flags, *gateway.flags("gateway.test"), env=env)
    if agent != "pi" or files:
        assert {request.json()["model"] for request in gateway.requests} == {"m"}


@pytest.mark.exhaustive
def test_pi_edits_with_only_a_key(anyone):
    with Upstream(messages("bash")) as api:
        edit(anyone, "pi", *api.flags(model.HOST), env={"ANTHROPIC_API_KEY": KEY})


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("variable", "host"),
    [
        ("OPENAI_API_KEY", "api.openai.com"),
        ("GEMINI_API_KEY", GEMINI_HOST),
        ("OPENROUTER_API_KEY", "openrouter.ai"),
        ("DEEPSEEK_API_KEY", "api.deepseek.com"),
        ("GROQ_API_KEY", "api.groq.com"),
        ("MISTRAL_API_KEY", "api.mistral.ai"),
        ("XAI_API_KEY", "api.x.ai"),
    ],
)
def test_pi_reaches_its_other_providers(anyone, variable, host):
    install_extra_agent(anyone, "pi")
    with Upstream(lambda _: Response(400)) as api:
        argv = ["run", "--no-repo", *api.flags(host), "--", "pi", "-p", "edit"]
        said = anyone.postern(*argv, env={variable: KEY}, expect=None).stderr
    assert {KEY in str(request.headers.items()) for request in api.requests} == {True}, said
    assert anyone.record()["network"]["denied"] == []


@pytest.mark.exhaustive
@pytest.mark.parametrize(("profile", "is_offered"), [("general", False), ("research", True)])
def test_qwens_hosted_search_is_for_research(anyone, profile, is_offered):
    install_extra_agent(anyone, "qwen")
    host = "dashscope.aliyuncs.com"
    write(anyone, qwen_with("openai", f"https://{host}/compatible-mode/v1"))
    with Upstream(below("/compatible-mode", chat(KEY, "", ""))) as api:
        anyone.postern("run", "--profile", profile, *api.flags(host), "--", "qwen", "--yolo", "hi")
    assert any(b"web_search" in request.body for request in api.requests) == is_offered


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("agent", "env", "files"),
    [
        ("copilot", COPILOT, {}),
        ("pi", {"TOKEN": KEY}, PI_OWN),
        ("qwen", QWEN_VARIABLES, {}),
    ],
    ids=["copilot", "pi", "qwen"],
)
def test_on_a_terminal_no_dialog_comes_before_the_prompt(anyone, agent, env, files):
    install_extra_agent(anyone, agent)
    write(anyone, files)
    first_prompt = ["hi"] if agent == "pi" else ["-i", "hi"]
    repo = anyone.repo({"a": "", ".agents/skills/a/SKILL.md": "---\nname: a\ndescription: b\n---"})
    with Upstream(below("/team", chat(KEY, "", ""))) as gateway:
        argv = ["postern", "run", *gateway.flags("gateway.test"), "--", agent, *first_prompt]
        with Terminal(anyone, *argv, cwd=repo, env=env) as terminal:
            terminal.expect_on_screen("DONE")
            assert gateway.requests
            terminal.process.terminate()
            terminal.expect("postern: run")
            terminal.process.wait(60)
    assert {each["reason"] for each in anyone.record()["network"]["denied"]} <= {"not_needed"}
