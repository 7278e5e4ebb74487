"""Presets, seen by a shell in the agent's place."""

import json

import pytest
from support.edge import denied, made_up_key
from support.upstream import Response, Upstream

GOOGLE = "generativelanguage.googleapis.com"
OWN = """
agents:
  robot:
    commands: [robot]
    providers:
      main:
        host: a.test
        credentials: [ROBOT_KEY]
        model_routes: [POST /think]
        unneeded_routes: [POST /metrics]
    env: {ROBOT_MODE: 1, ROBOT_ALIAS: "{{key}}"}
    files:
      .config/robot/state.json: {trusted: "{{workspace}}", key: "{{key}}"}
      .robotrc: [one, "home={{home}}"]
    exclude: [.robot*]
    unneeded_hosts: [telemetry.test]
"""


def configure(user, text):
    user.write(user.home / ".config/postern/config.yaml", text)


def hosts(user):
    return [rule["target"] for rule in user.record()["policy"]["allow"]]


@pytest.mark.parametrize(
    ("command", "agent"),
    [
        ("claude", "claude"),
        ("./bin/codex exec", "codex"),
        ("npx -y @google/gemini-cli@0.72.0", "gemini"),
        ("npx --package=x opencode-ai", "opencode"),
        ("pnpm dlx @openai/codex", "codex"),
        ("uvx --from aider-chat aider", "aider"),
        ("npx @openai/codex-other", None),
        ("pnpm add @openai/codex", None),
        ("echo claude", None),
        ("npx", None),
    ],
)
def test_the_agent_is_told_from_the_command(anyone, command, agent):
    # The programs are not found, which is soon enough.
    anyone.postern("run", "--no-repo", "--env", "PATH=/none", "--", *command.split(), expect=127)
    assert anyone.record()["agent"] == agent


@pytest.mark.parametrize(("flags", "agent"), [([], "codex"), (["--agent", "aider"], "aider")])
def test_the_command_outranks_the_config_but_not_the_flag(anyone, flags, agent):
    configure(anyone, "agent: claude\n")
    anyone.postern("run", "--no-repo", *flags, "--", "./codex", expect=127)
    assert anyone.record()["agent"] == agent


@pytest.mark.parametrize(
    ("agent", "keys", "allowed"),
    [
        ("claude", ["ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"], ["api.anthropic.com"]),
        ("claude", ["OPENAI_API_KEY"], []),
        ("opencode", ["OPENAI_API_KEY"], ["api.openai.com"]),
        (
            "aider",
            ["ANTHROPIC_API_KEY", "OPENROUTER_API_KEY"],
            ["api.anthropic.com", "openrouter.ai"],
        ),
        ("gemini", ["GEMINI_API_KEY"], ["generativelanguage.googleapis.com"]),
    ],
)
def test_only_providers_with_a_key_are_allowed(anyone, agent, keys, allowed):
    env = {name: made_up_key() for name in keys}
    result = anyone.sh("env; find ~ -type f -exec cat {} +", "--agent", agent, env=env)
    assert hosts(anyone) == allowed
    assert ("has no key" in result.stderr) == (not allowed)
    assert not [key for key in env.values() if key in result.stdout]


def test_a_key_for_a_gateway_does_not_open_the_provider(anyone):
    flags = ["--agent", "claude", "--credential", "ANTHROPIC_API_KEY=gateway.test"]
    anyone.sh("true", *flags, env={"ANTHROPIC_API_KEY": made_up_key()})
    assert hosts(anyone) == ["gateway.test"]


def test_codex_gets_the_usual_key_under_its_own_name(anyone):
    script = 'echo "$OPENAI_API_KEY"; echo "$CODEX_API_KEY"; cat ~/.codex/auth.json'
    result = anyone.sh(script, "--agent", "codex", env={"OPENAI_API_KEY": made_up_key()})
    usual, own, file = result.stdout.splitlines()
    assert usual == own == json.loads(file)["OPENAI_API_KEY"] != ""


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/v1beta/models/m:generateContent", 200),
        ("/v1beta/models/m:countTokens", 200),
        ("/v1beta/models/m:batchGenerateContent", 403),
        ("/v1beta/models/:generateContent", 403),
        ("/upload/v1beta/files", 403),
    ],
)
def test_only_the_routes_get_the_key_and_never_in_a_body(anyone, path, status):
    host, key = GOOGLE, made_up_key()
    script = f"""echo $GEMINI_API_KEY; curl -so /dev/null -w %{{http_code}} https://{host}{path} \
        -H "x-goog-api-key: $GEMINI_API_KEY" -d $GEMINI_API_KEY"""
    with Upstream(lambda _: Response()) as api:
        result = anyone.sh(script, "--agent=gemini", *api.flags(host), env={"GEMINI_API_KEY": key})
    placeholder, seen = result.stdout.split()
    assert int(seen) == status
    sent = [(request.headers["x-goog-api-key"], request.body.decode()) for request in api.requests]
    assert sent == ([(key, placeholder)] if status == 200 else [])
    assert placeholder != key


@pytest.mark.parametrize(
    ("flags", "route", "status"),
    [
        ("--agent=codex --profile=research", "POST api.openai.com/v1/alpha/search", 200),
        ("--agent=codex", "POST api.openai.com/v1/alpha/search", 403),
        ("--agent=codex --profile=general", "POST api.openai.com/v1/alpha/search", 403),
        ("--agent=codex", "POST api.openai.com/v1/images/generations", 200),
        ("--agent=codex", "POST api.openai.com/v1/images/edits", 403),
        ("--agent=aider", f"POST {GOOGLE}/v1alpha/models/m:streamGenerateContent", 200),
        ("--agent=aider", f"POST {GOOGLE}/v1alpha/cachedContents", 403),
        ("--agent=aider", "GET openrouter.ai/api/v1/auth/key", 200),
        ("--agent=aider", "POST openrouter.ai/api/v1/auth/keys", 403),
    ],
)
def test_the_routes_that_one_agent_adds(anyone, flags, route, status):
    method, url = route.split()
    env = {f"{name}_API_KEY": made_up_key() for name in ["OPENAI", "GEMINI", "OPENROUTER"]}
    script = f"curl -so /dev/null -w %{{http_code}} -X {method} https://{url}"
    with Upstream(lambda _: Response()) as api:
        result = anyone.sh(script, *flags.split(), *api.flags(url.split("/")[0]), env=env)
    assert (int(result.stdout), len(api.requests)) == (status, status == 200)


def test_aiders_price_list_is_refused_without_advice(anyone):
    result = anyone.sh("curl -s https://raw.githubusercontent.com || true", "--agent=aider")
    assert "githubusercontent" not in result.stderr
    assert denied(anyone) == {("raw.githubusercontent.com", "not_needed")}


def test_a_program_that_the_agent_downloaded_earlier_is_shown_or_its_lack_is_said(user):
    configure(user, "agents: {robot: {programs: {seek: .cache/robot/seek, sh: .robot/sh}}}")
    said = user.sh("seek", "--agent=robot", expect=127).stderr
    assert "seek is not on your PATH" in said
    assert "sh is not on your PATH" not in said
    user.write(user.home / ".cache/robot/seek", "#!/bin/sh\necho found", 0o755)
    user.write(user.home / ".cache/robot/token", "canary")
    script = "seek; find /.postern/programs ~ -type f; test ! -w $(command -v seek)"
    result = user.sh(script, "--agent=robot")
    assert result.stdout.split() == ["found", "/.postern/programs/seek"]
    assert "not on your PATH" not in result.stderr


def test_an_operators_preset_seeds_writable_files(user):
    configure(user, OWN)
    repo = user.repo(name='a "quoted" {{key}} path')
    script = """cat ~/.config/robot/state.json; echo; cat ~/.robotrc
        echo $ROBOT_MODE $ROBOT_ALIAS $ROBOT_KEY
        echo more >> ~/.robotrc; touch ~/.config/robot/new"""
    result = user.sh(script, "--agent", "Robot", cwd=repo, env={"ROBOT_KEY": made_up_key()})
    state, one, home, variables = result.stdout.splitlines()
    mode, alias, placeholder = variables.split()
    assert json.loads(state) == {"trusted": str(repo), "key": placeholder}
    assert (one, home, mode, alias) == ("one", f"home={user.home}", "1", placeholder)
    assert not (user.home / ".robotrc").exists()


def test_an_operator_overrides_part_of_a_preset(anyone):
    configure(
        anyone,
        """
agents:
  claude:
    providers: {anthropic: {host: gateway.test}}
    files: {.claude.json: {theme: light, projects: null}}
""",
    )
    env = {"ANTHROPIC_API_KEY": made_up_key()}
    seeded = json.loads(anyone.sh("cat ~/.claude.json", "--agent", "claude", env=env).stdout)
    assert (seeded["theme"], seeded["hasCompletedOnboarding"]) == ("light", True)
    assert "projects" not in seeded
    assert hosts(anyone) == ["gateway.test"]


@pytest.mark.parametrize(
    ("preset", "words"),
    [
        ("{comands: [x]}", 'agents.x: unknown key "comands"; did you mean "commands"?'),
        ("{commands: x}", "agents.x.commands: expected a list"),
        ("{providers: {p: {routes: [GET /]}}}", 'agents.x.providers.p: "host" is missing'),
        ("{providers: {p: {host: a.test}}}", '"model_routes" is missing'),
        ("{providers: {openai: {routes: [/v1]}}}", "providers.openai.routes[0]: the route"),
        ("{providers: {openai: {credentials: [$KEY]}}}", "the name of a variable"),
        ("{files: {../out: text}}", "a path relative to the home"),
        ("{files: {/etc/passwd: text}}", "a path relative to the home"),
        ('{files: {a: "{{worksapce}}"}}', "did you mean {{workspace}}?"),
        ('{env: {A: "{{home}}"}}', "only {{key}}"),
        ("{programs: {../rg: bin/rg}}", "the name of a program"),
        ("{login: {file: a}}", '"secrets" is missing'),
        ("text", "agents.x: expected a map"),
    ],
)
def test_a_bad_preset_is_named_with_its_place(anyone, preset, words):
    configure(anyone, f"agents:\n  x: {preset}\n")
    said = anyone.sh("true", expect=125).stderr
    assert "config.yaml:2: " in said
    assert words in said


@pytest.mark.parametrize(
    ("agent", "dropping"),
    [("claude", ".claude/settings.local.json"), ("aider", ".aider.tags.cache.v4/cache.db")],
)
def test_an_agents_droppings_are_no_part_of_the_change(anyone, agent, dropping):
    repo = anyone.repo()
    script = f"mkdir $(dirname {dropping}); echo x > {dropping}; echo edited > hello.txt"

    def changed(*flags, then=""):
        anyone.sh(script + then, *flags, cwd=repo, expect=None)
        return [file["path"] for file in anyone.record()["changes"]["files"]]

    assert changed("--agent", agent) == ["hello.txt"]
    assert changed("--agent", agent, then="; git add -A; git commit -qm Edit") == ["hello.txt"]
    assert dropping in changed()


def test_an_excluded_path_that_is_tracked_is_still_judged(anyone):
    repo = anyone.repo({".claude/settings.local.json": "{}"})
    script = "echo hooks > .claude/settings.local.json"
    anyone.sh(script, "--agent", "claude", cwd=repo, expect=123)


def test_what_is_not_needed_is_refused_and_recorded_without_advice(anyone):
    configure(anyone, OWN)
    script = """curl -s https://telemetry.test || true; curl -s https://other.test || true
        curl -so /dev/null -d x -w %{http_code} https://a.test/metrics"""
    result = anyone.sh(script, "--agent", "robot", env={"ROBOT_KEY": made_up_key()})
    assert result.stdout == "403"
    assert "--allow other.test" in result.stderr
    assert "telemetry.test" not in result.stderr
    assert "a.test" not in result.stderr
    assert denied(anyone) == {
        ("telemetry.test", "not_needed"),
        ("a.test", "not_needed"),
        ("other.test", "host_not_allowed"),
    }
