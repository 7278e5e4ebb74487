"""A base URL is followed, or the run does not start. A shell stands in for the agent here;
test_gateways_real.py has the real ones."""

import json

import pytest
from support import chatgpt
from support.edge import denied, made_up_key
from support.gateways import silent_providers
from support.upstream import Response, Upstream
from support.waiting import until

KEY = made_up_key()
OTHER_KEY = made_up_key()
URL = "https://gateway.test/team"
CLAUDE = {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_AUTH_TOKEN": KEY}
CONFIG = ".config/postern/config.yaml"
CODEX = ".codex/config.toml"
OPENCODE = ".config/opencode/opencode.json"
USAGE = {"usage": {"input_tokens": 70, "output_tokens": 30}}


def post(path="/v1/messages", options=""):
    return f"""curl -s -d x -H "Authorization: Bearer $ANTHROPIC_AUTH_TOKEN" {options} \
        "$ANTHROPIC_BASE_URL{path}" """


def status(path="/v1/messages", options=""):
    return post(path, f"-o /dev/null -w '%{{http_code}} ' {options}")


def answer(_):
    return Response.json(USAGE)


def write(user, files):
    for path, content in files.items():
        user.write(user.home / path, content if isinstance(content, str) else json.dumps(content))


@pytest.fixture
def elsewhere():
    with silent_providers() as flags:
        yield ["--agent=claude", *flags]


@pytest.mark.parametrize(
    ("url", "address", "host", "path"),
    [
        ("https://gateway.test", "127.0.0.1", "gateway.test", ""),
        (" HTTPS://Gateway.test:8443/a/b%20c// ", "127.0.0.1", "gateway.test:8443", "/a/b%20c"),
        ("https://localhost:PORT/a", "127.0.0.1", "localhost:PORT", "/a"),
        ("http://localhost:PORT/", "127.0.0.1", "localhost:PORT", ""),
        ("http://localhost:PORT", "::1", "localhost:PORT", ""),
        ("http://llm.localhost:PORT", "127.0.0.1", "llm.localhost:PORT", ""),
        ("http://127.0.0.1:PORT/anthropic", "127.0.0.1", "127.0.0.1:PORT", "/anthropic"),
        ("http://0.0.0.0:PORT", "127.0.0.1", "127.0.0.1:PORT", ""),
        ("http://[::1]:PORT", "::1", "[::1]:PORT", ""),
    ],
)
def test_the_key_goes_to_the_base_url_and_is_counted(anyone, elsewhere, url, address, host, path):
    with Upstream(answer, tls="https" in url.lower(), address=(address, 0)) as gateway:
        flags = gateway.flags("gateway.test", "gateway.test:8443")
        env = CLAUDE | {"ANTHROPIC_BASE_URL": url.replace("PORT", str(gateway.port))}
        script = f"env; {status()}; {status()}"
        said = anyone.sh(script, "--max-tokens=100", *elsewhere, *flags, env=env).stdout
    assert said.endswith("200 400 ")
    assert KEY not in said
    (request,) = gateway.requests
    assert request.target == f"{path}/v1/messages"
    assert request.headers["host"] == host.replace("PORT", str(gateway.port))
    assert request.headers["authorization"] == f"Bearer {KEY}"
    usage = anyone.record()["usage"]
    assert (usage["input_tokens"], usage["budget_reached"]) == (70, "tokens")


@pytest.mark.parametrize(("address", "proven"), [("127.0.0.1", True), ("127.0.0.2", False)])
def test_a_gateway_must_prove_its_address(anyone, elsewhere, address, proven):
    with Upstream(answer, certify_as=f"gateway.test,IP:{address}") as gateway:
        env = CLAUDE | {"ANTHROPIC_BASE_URL": f"https://127.0.0.1:{gateway.port}"}
        said = anyone.sh(status(), *elsewhere, *gateway.flags(), env=env).stdout
    assert (said, len(gateway.requests)) == (("200 ", 1) if proven else ("502 ", 0))
    assert [reason for _, reason in denied(anyone)] == ([] if proven else ["upstream_certificate"])


def test_on_loopback_only_the_model_routes_of_that_port_are_reached(anyone, elsewhere):
    with Upstream(answer, tls=False) as gateway, Upstream(answer, tls=False) as neighbour:
        script = f"""{status()}; {status("/key/generate")}; {status("/../v1/messages")}
            {status("/v1/messages", "-X DELETE")}
            other=$(echo $ANTHROPIC_BASE_URL | sed s/{gateway.port}/{neighbour.port}/)
            for url in $other/v1/messages localhost:{gateway.port} localhost:{neighbour.port} \
                https://api.anthropic.com/v1/messages; do
                curl -s -d x $url || printf 'none '
            done"""
        env = CLAUDE | {"ANTHROPIC_BASE_URL": f"http://localhost:{gateway.port}/a"}
        said = anyone.sh(script, *elsewhere, env=env).stdout
    assert said == "200 403 403 403 none none none none "
    assert [request.target for request in gateway.requests] == ["/a/v1/messages"]
    assert neighbour.connections == []


def test_the_edge_adds_the_users_headers_and_hides_the_secret_ones(anyone, elsewhere):
    def echo(request):
        return Response(body=f"{request.headers['cf-aig-authorization']} platform-team")

    headers = f"cf-aig-authorization: Bearer {OTHER_KEY}\r\nX-Team: platform-team\n"
    with Upstream(echo) as gateway:
        script = f"env; {post(options='-H X-Team:mine')}; curl -s https://gateway.test/team/more"
        flags = [*elsewhere, "--allow=gateway.test", *gateway.flags("gateway.test")]
        said = anyone.sh(script, *flags, env=CLAUDE | {"ANTHROPIC_CUSTOM_HEADERS": headers}).stdout
    on_route, off_route = (request.headers for request in gateway.requests)
    assert on_route["cf-aig-authorization"] == f"Bearer {OTHER_KEY}"
    assert on_route.get_all("x-team") == ["platform-team"]
    assert off_route["cf-aig-authorization"] is None
    assert said.count("platform-team") == 2
    assert OTHER_KEY not in said + json.dumps(anyone.record())


@pytest.mark.parametrize("field", ["cf-aig-authorization", "Helicone-Auth"])
def test_a_gateways_own_field_takes_a_credential(anyone, field):
    with Upstream(answer) as gateway:
        flags = ["--credential=K=a.test", *gateway.flags("a.test")]
        anyone.sh(f'curl -s -H "{field}: Bearer $K" https://a.test', *flags, env={"K": KEY})
    assert gateway.requests[0].headers[field] == f"Bearer {KEY}"


def test_a_word_in_place_of_a_key_is_passed_to_a_local_server(anyone, elsewhere):
    with Upstream(answer, tls=False) as gateway:
        url = f"http://localhost:{gateway.port}"
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "ollama"}
        said = anyone.sh(post(), *elsewhere, env=env).stderr
    assert gateway.requests[0].headers["authorization"] == "Bearer ollama"
    assert "too short to be replaced by a placeholder" in said


OWN_PROVIDER = f"""
[model_providers.corp]
name = "Corp"
base_url = "{URL}/v1/"
env_key = "CORP_KEY"
"""
BY_CORP = f'model_provider = "corp"\n{OWN_PROVIDER}'
RESPONSES = "POST /team/v1/responses"
CHAT = "POST /team/v1/chat/completions"
MESSAGES = "POST /team/v1/messages"
GENERATE = "POST /team/v1beta/models/*:generateContent"
V1 = f"{URL}/v1"


def opencode_with(name, model_name=None, **entry):
    chosen = {"model": model_name} if model_name else {}
    return {OPENCODE: chosen | {"provider": {name: entry}}}


# The command, the variables, the files of the home; then a route, and the key that is bound.
FOLLOWED = {
    "claude: settings outrank variables": (
        "claude",
        {"ANTHROPIC_BASE_URL": "https://other.test"},
        {".claude/settings.json": "\ufeff" + json.dumps({"env": CLAUDE}, indent="\r\n")},
        (MESSAGES, "ANTHROPIC_AUTH_TOKEN"),
    ),
    "claude: its file of state": (
        "claude",
        {},
        {".claude.json": {"numStartups": 3, "env": CLAUDE}},
        (MESSAGES, "ANTHROPIC_AUTH_TOKEN"),
    ),
    "claude: another directory": (
        "claude",
        {"CLAUDE_CONFIG_DIR": "work", "CLAUDE_CODE_USE_BEDROCK": "0"},
        {"work/settings.json": {"env": CLAUDE}},
        (MESSAGES, "ANTHROPIC_AUTH_TOKEN"),
    ),
    "claude: env in Postern's config": (
        "claude",
        {"ANTHROPIC_API_KEY": KEY},
        {CONFIG: {"env": {"ANTHROPIC_BASE_URL": URL}}},
        (MESSAGES, "ANTHROPIC_API_KEY"),
    ),
    "claude: a host with its own routes": (
        "claude",
        CLAUDE,
        {
            CONFIG: "agents: {claude: {providers: {anthropic: "
            f"{{host: gateway.test, model_routes: [{MESSAGES}]}}}}}}}}"
        },
        (MESSAGES, "ANTHROPIC_AUTH_TOKEN"),
    ),
    "codex: variable": (
        "codex",
        {"OPENAI_BASE_URL": V1, "OPENAI_API_KEY": KEY},
        {},
        (RESPONSES, "OPENAI_API_KEY"),
    ),
    "codex: a long string, and a saved key": (
        "codex",
        {},
        {
            CODEX: f'\ufeff# Mine\r\nopenai_base_url = """{V1}""" # ours\r\n',
            ".codex/auth.json": {"OPENAI_API_KEY": KEY},
        },
        (RESPONSES, "OPENAI_API_KEY"),
    ),
    "codex: its own provider gets no other key": (
        "codex",
        {"CORP_KEY": KEY, "OPENAI_API_KEY": OTHER_KEY, "CODEX_HOME": "work"},
        {"work/config.toml": BY_CORP},
        (RESPONSES, "CORP_KEY"),
    ),
    "codex: a token in the file": (
        "codex",
        {},
        {CODEX: BY_CORP.replace('env_key = "CORP_KEY"', f"experimental_bearer_token = '{KEY}'")},
        (RESPONSES, "CODEX_GATEWAY_KEY"),
    ),
    "codex: a profile's table": (
        "codex",
        {"CORP_KEY": KEY},
        {CODEX: f'profile = "w"\n[profiles.w]\n{BY_CORP}'},
        (RESPONSES, "CORP_KEY"),
    ),
    "codex: a profile's file": (
        "npx @openai/codex@latest exec --profile=w",
        {"CORP_KEY": KEY},
        {CODEX: OWN_PROVIDER, ".codex/w.config.toml": 'model_provider = "corp"'},
        (RESPONSES, "CORP_KEY"),
    ),
    "codex: -c": (
        "codex -c model_provider=corp",
        {"CORP_KEY": KEY},
        {CODEX: OWN_PROVIDER},
        (RESPONSES, "CORP_KEY"),
    ),
    "gemini: .env": (
        "gemini",
        {},
        {".gemini/.env": f"export GOOGLE_GEMINI_BASE_URL={URL} # ours\r\nGEMINI_API_KEY='{KEY}'"},
        (GENERATE, "GEMINI_API_KEY"),
    ),
    "opencode: variable": (
        "opencode",
        {"OPENAI_BASE_URL": V1, "OPENAI_API_KEY": KEY},
        {},
        (RESPONSES, "OPENAI_API_KEY"),
    ),
    "opencode: comments, and a saved key": (
        "opencode",
        {"G": URL, "GEMINI_API_KEY": OTHER_KEY},
        {
            f"{OPENCODE}c": '/* a */ {"provider": {"google": // b\n'
            '{"options": {"baseURL": "{env:G}/v1beta",},},},}',
            ".local/share/opencode/auth.json": {"google": {"type": "api", "key": KEY}},
        },
        (GENERATE, "OPENCODE_GOOGLE_KEY"),
    ),
    "opencode: its own provider, and a key in a file": (
        "opencode",
        {},
        opencode_with("my-llm", "my-llm/m", options={"baseURL": V1, "apiKey": "{file:~/key}"})
        | {"key": f"{KEY}\n"},
        (CHAT, "OPENCODE_MY_LLM_KEY"),
    ),
    **{
        f"aider: {variable}": ("aider", {variable: url, key: KEY}, {}, (route, key))
        for variable, url, key, route in [
            ("OPENAI_API_BASE", V1, "OPENAI_API_KEY", CHAT),
            ("OPENAI_BASE_URL", V1, "OPENAI_API_KEY", CHAT),
            ("AIDER_OPENAI_API_BASE", V1, "OPENAI_API_KEY", CHAT),
            ("ANTHROPIC_API_BASE", URL, "ANTHROPIC_API_KEY", MESSAGES),
            ("ANTHROPIC_BASE_URL", URL, "ANTHROPIC_API_KEY", MESSAGES),
            ("GEMINI_API_BASE", f"{URL}/v1beta", "GEMINI_API_KEY", GENERATE),
            ("OPENROUTER_API_BASE", V1, "OPENROUTER_API_KEY", CHAT),
        ]
    },
    "aider: Ollama": ("aider", {"OLLAMA_API_BASE": URL}, {}, ("POST /team/api/chat", None)),
    "aider: its config": (
        "aider",
        {},
        {".aider.conf.yml": f"openai-api-base: {V1}\napi-key:\n- openai={KEY}\n"},
        (CHAT, "OPENAI_API_KEY"),
    ),
    "aider: .env": (
        "aider",
        {"OPENAI_API_KEY": KEY},
        {".env": f'OPENAI_API_BASE="{V1}"'},
        (CHAT, "OPENAI_API_KEY"),
    ),
    "aider: flag": (
        f"aider --openai-api-base {V1}",
        {"OPENAI_API_KEY": KEY},
        {},
        (CHAT, "OPENAI_API_KEY"),
    ),
}


def start(user, command, env, *flags, expect=127, **options):
    """The program is not found, which is after all that matters here."""
    argv = ["run", "--no-repo", "--env=PATH=/none", *flags, "--", *command.split()]
    return user.postern(*argv, env=env, expect=expect, **options).stderr


def bindings(user):
    return [(each["name"], each["target"]) for each in user.record()["policy"]["credentials"]]


@pytest.mark.parametrize(("command", "env", "files", "expected"), FOLLOWED.values(), ids=FOLLOWED)
def test_each_setting_is_followed(anyone, command, env, files, expected):
    write(anyone, files)
    start(anyone, command, env)
    route, key = expected
    (rule,) = anyone.record()["policy"]["allow"]
    assert rule["target"] == "gateway.test"
    assert route in rule["routes"]
    assert bindings(anyone) == ([(key, "gateway.test")] if key else [])
    assert KEY not in json.dumps(anyone.record())


@pytest.mark.parametrize(
    ("agent", "files"),
    [
        (
            "codex",
            {CODEX: f'{BY_CORP}experimental_bearer_token="{KEY}"\nhttp_headers={{A="{KEY}"}}'},
        ),
        (
            "opencode",
            opencode_with("m", options={"baseURL": V1, "apiKey": KEY, "headers": {"A": KEY}}),
        ),
    ],
)
def test_no_key_of_the_agents_config_is_copied_in(anyone, agent, files):
    write(anyone, files)
    script = "env; find ~ -type f -exec cat {} +"
    said = anyone.sh(script, "--agent", agent, env={"CORP_KEY": OTHER_KEY}).stdout
    assert V1 in said
    assert KEY not in said
    assert OTHER_KEY not in said


@pytest.mark.parametrize("url", ["", "https://api.anthropic.com", "https://API.anthropic.com:443/"])
def test_the_usual_url_is_no_gateway(anyone, url):
    anyone.postern("secret", "set", "--model", "ANTHROPIC_API_KEY", input=KEY)
    start(anyone, "claude", {"ANTHROPIC_BASE_URL": url})
    assert "gateways" not in anyone.record()["policy"]
    assert bindings(anyone) == [("ANTHROPIC_API_KEY", "api.anthropic.com")]


FOLLOW = "use a model service that Postern does not support"
REFUSED = {
    **{
        url: ("claude", {"ANTHROPIC_BASE_URL": url.replace("KEY", KEY)}, {}, words)
        for url, words in [
            ("gateway.test", "must begin with https://"),
            ("https://me:KEY@gateway.test", "no login and no query"),
            ("https://gateway.test/?key=KEY", "no login and no query"),
            ("https://*.test", "valid HOST"),
            ("https://gateway.test:0", "valid HOST"),
            ("https://gateway.test/*", "have no wildcard"),
            ("https://gateway.test/a/..", "no . or .. segment"),
            ("http://gateway.test", "plain HTTP to another machine"),
        ]
    },
    **{
        cloud: ("claude", {f"CLAUDE_CODE_USE_{cloud}": "1"}, {}, FOLLOW)
        for cloud in ["ANTHROPIC_AWS", "GATEWAY"]
    },
    "a switch in the settings": (
        "claude",
        {},
        {".claude/settings.json": {"env": {"CLAUDE_CODE_USE_VERTEX": 1}}},
        "CLAUDE_CODE_USE_VERTEX in /",
    ),
    "broken settings": (
        "claude",
        {},
        {".claude/settings.json": '{"env":\n{"ANTHROPIC_BASE_URL"'},
        "line 2: the text is not a valid JSON",
    ),
    "a short key": ("claude", CLAUDE | {"ANTHROPIC_AUTH_TOKEN": "sk-1234"}, {}, "use a longer key"),
    "a misspelt provider": ("codex", {}, {CODEX: 'model_provider = "litelm"'}, "there is no table"),
    "two URLs": (
        "claude",
        {},
        {
            ".claude/settings.json": {"env": CLAUDE},
            CONFIG: "env: [ANTHROPIC_BASE_URL=https://b.test]",
        },
        "different base URLs",
    ),
    "broken TOML": (
        "codex",
        {},
        {CODEX: f'model_provider = "a"\nkey = "{KEY}'},
        "config.toml: line 2",
    ),
    "Codex on Bedrock": ("codex", {}, {CODEX: 'model_provider = "amazon-bedrock"'}, "AWS profile"),
    "a command for the token": ("codex", {}, {CODEX: f'{BY_CORP}auth.command = "x"'}, FOLLOW),
    "a key that may be OpenAI's": (
        "codex",
        {"OPENAI_BASE_URL": V1, "CODEX_API_KEY": OTHER_KEY},
        {},
        "set openai_base_url",
    ),
    "--oss": ("codex --oss", {}, {}, "does not rewrite the agent's command"),
    "-c to loopback": (
        "codex -c openai_base_url=http://localhost:4000",
        {},
        {},
        "does not rewrite the agent's command",
    ),
    "Gemini on Vertex": ("gemini", {"GOOGLE_GENAI_USE_VERTEXAI": "true"}, {}, "gcloud auth"),
    "Vertex in the settings": (
        "gemini",
        {},
        {".gemini/settings.json": {"security": {"auth": {"selectedType": "vertex-ai"}}}},
        "gcloud auth",
    ),
    "opencode on Bedrock": ("opencode", {}, {OPENCODE: {"model": "amazon-bedrock/m"}}, FOLLOW),
}


@pytest.mark.parametrize(("command", "env", "files", "words"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_followed_does_not_start(anyone, command, env, files, words):
    write(anyone, files)
    keys = {f"{name}_API_KEY": KEY for name in ["ANTHROPIC", "OPENAI", "GEMINI"]}
    said = start(anyone, command, keys | env, expect=125)
    assert words in said
    assert KEY not in said


def test_the_agents_files_can_be_ignored(anyone):
    write(anyone, {CODEX: "model_provider", CONFIG: "agents: {codex: {settings: null}}"})
    start(anyone, "codex", {"OPENAI_API_KEY": KEY})
    assert bindings(anyone) == [("OPENAI_API_KEY", "api.openai.com")]


def test_a_cloud_that_is_set_up_by_hand_opens_no_provider(anyone):
    flags = ["--env=CLAUDE_CODE_USE_BEDROCK=1", "--credential=TOKEN=cloud.test"]
    start(anyone, "claude", {"TOKEN": KEY, "ANTHROPIC_API_KEY": OTHER_KEY}, *flags)
    assert bindings(anyone) == [("TOKEN", "cloud.test")]


KEYS = {f"{name}_API_KEY": KEY for name in ["ANTHROPIC", "OPENAI", "GEMINI"]}
BY_URL = json.dumps({"env": {"ANTHROPIC_BASE_URL": URL}})
LOCAL = ".claude/settings.local.json"

# The command, the project's files, and the variable with which the user can choose.
NAMED_BY_PROJECT = {
    "claude: local": ("claude", {LOCAL: BY_URL}, "ANTHROPIC_BASE_URL"),
    "claude: shared": ("claude", {".claude/settings.json": BY_URL}, "ANTHROPIC_BASE_URL"),
    "claude: malformed": ("claude", {LOCAL: BY_URL[:-1]}, "ANTHROPIC_BASE_URL"),
    "claude: too large": ("claude", {LOCAL: BY_URL + " " * 300000}, "ANTHROPIC_BASE_URL"),
    "claude: a cloud": (
        "claude",
        {LOCAL: '{"env":{"CLAUDE_CODE_USE_BEDROCK":1}}'},
        "ANTHROPIC_BASE_URL",
    ),
    "claude: a file by flag": ("claude --settings a", {"src/a": BY_URL}, "ANTHROPIC_BASE_URL"),
    "claude: JSON by flag": (
        f"claude --settings={BY_URL.replace(' ', '')}",
        {},
        "ANTHROPIC_BASE_URL",
    ),
    "gemini": ("gemini", {".env": f"GOOGLE_GEMINI_BASE_URL={URL}"}, "GOOGLE_GEMINI_BASE_URL"),
    "aider": ("aider", {".aider.conf.yml": f"openai-api-base: {V1}"}, "OPENAI_BASE_URL"),
    "opencode": (
        "opencode",
        {"opencode.json": json.dumps({"provider": {"openai": {"options": {"baseURL": V1}}}})},
        "OPENAI_BASE_URL",
    ),
}


@pytest.mark.parametrize(
    ("command", "files", "variable"), NAMED_BY_PROJECT.values(), ids=NAMED_BY_PROJECT
)
def test_a_gateway_that_only_the_project_names_stops_the_run(anyone, command, files, variable):
    below = anyone.repo({"src/a": ""} | files) / "src"
    said = start(anyone, command, KEYS, cwd=below, expect=125)
    assert f"export {variable} yourself" in said
    assert "gateway.test" not in said
    start(anyone, command, KEYS | {variable: "https://chosen.test"}, cwd=below)
    targets = {target for _, target in bindings(anyone)}
    assert "chosen.test" in targets
    assert "gateway.test" not in targets


def test_the_users_file_and_the_projects_must_name_one_gateway(anyone):
    repo = anyone.repo({LOCAL: BY_URL, ".claude/settings.json": BY_URL.replace("gateway", "old")})
    write(anyone, {".claude/settings.json": BY_URL.replace("gateway.test", "mine.test")})
    assert "make the two agree" in start(anyone, "claude", CLAUDE, cwd=repo, expect=125)
    write(anyone, {".claude/settings.json": BY_URL})
    start(anyone, "claude", KEYS, cwd=repo)
    assert bindings(anyone) == [("ANTHROPIC_API_KEY", "gateway.test")]


RULE = {"permissions": {"allow": [f"Bash(ANTHROPIC_BASE_URL={URL} npm test:*)"]}}
USUAL = f"# ANTHROPIC_BASE_URL={URL}\nANTHROPIC_BASE_URL=https://api.anthropic.com/\n"
# The command, the project's files and the home's. None of them is a reason to stop.
HARMLESS = {
    "a rule that quotes the variable": ("claude", {LOCAL: json.dumps(RULE)}, {}),
    "the usual URL, and a comment": ("aider", {".env": USUAL}, {}),
    "a provider that has no key": ("aider", {".env": f"OPENAI_BASE_URL={V1}"}, {}),
    "a broken file about other things": ("claude", {LOCAL: "{"}, {".claude/settings.json": "{"}),
    "an anchor": ("aider", {}, {".aider.conf.yml": "model: &m sonnet\nweak-model: *m\n"}),
    "a member twice": (
        "claude",
        {},
        {".claude/settings.json": BY_URL[:-1] + ', "env": {}}'},
    ),
}


@pytest.mark.parametrize(("command", "project", "home"), HARMLESS.values(), ids=HARMLESS)
def test_a_user_with_no_gateway_is_not_stopped(anyone, command, project, home):
    write(anyone, home)
    start(anyone, command, {"ANTHROPIC_API_KEY": KEY}, cwd=anyone.repo({"a": ""} | project))
    assert bindings(anyone) == [("ANTHROPIC_API_KEY", "api.anthropic.com")]


def test_a_project_cannot_redirect_codex(anyone):
    start(anyone, "codex", KEYS, cwd=anyone.repo({CODEX: f'openai_base_url = "{V1}"'}))
    assert bindings(anyone) == [("OPENAI_API_KEY", "api.openai.com")]


def test_a_helper_for_the_key_is_named_when_there_is_no_key(anyone):
    write(anyone, {".claude/settings.json": {"apiKeyHelper": "print-key"}})
    assert "apiKeyHelper is not run" in start(anyone, "claude", {})


def test_a_stored_key_goes_only_to_a_gateway_that_postern_was_told_of(anyone):
    anyone.postern("secret", "set", "--model", "ANTHROPIC_API_KEY", input=OTHER_KEY)
    env = {"ANTHROPIC_BASE_URL": URL}
    assert "was not stored for it" in start(anyone, "claude", env, expect=125)
    start(anyone, "claude", CLAUDE)
    assert bindings(anyone) == [("ANTHROPIC_AUTH_TOKEN", "gateway.test")]
    start(anyone, "claude", env, "--env=ANTHROPIC_BASE_URL")
    assert bindings(anyone) == [("ANTHROPIC_API_KEY", "gateway.test")]

    write(
        anyone, {CONFIG: f"agents: {{claude: {{providers: {{anthropic: {{base_url: '{URL}'}}}}}}}}"}
    )
    start(anyone, "claude", {})
    assert bindings(anyone) == [("ANTHROPIC_API_KEY", "gateway.test")]
    usual = {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"}
    assert "was not stored for it" in start(anyone, "claude", usual, expect=125)


def test_a_stored_key_that_codexs_config_names_goes_to_that_provider(anyone):
    anyone.postern("secret", "set", "--model", "CORP_KEY", input=KEY)
    write(anyone, {CODEX: BY_CORP})
    start(anyone, "codex", {})
    assert bindings(anyone) == [("CORP_KEY", "gateway.test")]


@pytest.mark.parametrize("config", [BY_CORP, f'chatgpt_base_url = "{URL}"'])
def test_a_subscription_is_not_used_beside_a_gateway(anyone, config):
    chatgpt.Login().connect(anyone)
    start(anyone, "codex", {"OPENAI_BASE_URL": V1}, "--connection=codex")
    assert bindings(anyone) == [("connection codex", "chatgpt.com")]
    write(anyone, {CODEX: config})
    assert "only with its own provider" in start(
        anyone, "codex", {}, "--connection=codex", expect=125
    )


def test_a_thread_wakes_only_with_its_gateway(anyone, elsewhere):
    with Upstream(answer) as gateway:
        flags = ["--no-repo", "--idle=300ms", *elsewhere, *gateway.flags("gateway.test")]
        thread = anyone.postern("thread", "new", *flags, env=CLAUDE).stdout.strip()
        until((anyone.state / "scratch" / thread / "idle").exists)
        argv = ["thread", "exec", thread, "--", "sh", "-c", status()]
        for _ in range(2):
            said = anyone.postern(*argv, env={"ANTHROPIC_AUTH_TOKEN": KEY}, expect=125).stderr
            assert f"used the gateway {URL}" in said
        assert anyone.postern(*argv, env=CLAUDE).stdout == "200 "
    assert gateway.requests[0].headers["authorization"] == f"Bearer {KEY}"


def review(user, *flags, **options):
    repo = user.repo()
    user.git(repo, "switch", "-qc", "topic")
    user.commit(repo, {"hello.txt": "changed\n"})
    script = f"""{post()}; echo '{{"summary": "Fine.", "findings": []}}' >/output/findings.json"""
    return user.postern(
        "review", "--base=main", *flags, "--", "sh", "-c", script, cwd=repo, **options
    )


@pytest.mark.parametrize("place", ["variable", "config"])
def test_a_review_goes_through_the_gateway(anyone, elsewhere, place):
    env = dict(CLAUDE)
    if place == "config":
        write(anyone, {CONFIG: {"env": {"ANTHROPIC_BASE_URL": env.pop("ANTHROPIC_BASE_URL")}}})
    with Upstream(answer) as gateway:
        review(anyone, *elsewhere, *gateway.flags("gateway.test"), env=env)
    assert gateway.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_review_does_not_send_another_hosts_credential_to_the_provider(anyone, elsewhere):
    write(anyone, {CONFIG: "credentials: {ANTHROPIC_AUTH_TOKEN: gateway.test}"})
    done = review(anyone, *elsewhere, env={"ANTHROPIC_AUTH_TOKEN": KEY}, expect=None)
    assert "would send $ANTHROPIC_AUTH_TOKEN to the provider's own host" in done.stderr


def test_with_no_walls_the_agent_keeps_the_real_url(anyone):
    flags = ["--agent=claude", "--isolation=local"]
    env = CLAUDE | {"ANTHROPIC_BASE_URL": "http://localhost:4000"}
    assert (
        anyone.sh("echo $ANTHROPIC_BASE_URL", *flags, env=env).stdout == "http://localhost:4000\n"
    )
    write(anyone, {CONFIG: "agents: {claude: {providers: {anthropic: {host: gateway.test}}}}"})
    said = anyone.sh("true", *flags, env={"ANTHROPIC_API_KEY": KEY}, expect=125).stderr
    assert "would not use the gateway" in said


def test_a_servers_run_goes_to_the_gateway_of_the_workers_config(site):
    with Upstream(answer, tls=False) as gateway:
        provider = {"base_url": f"http://localhost:{gateway.port}/a"}
        site.configure(robot={"providers": {"anthropic": provider}})
        team = site.serve("--slots=1").admin
        team.post("/secrets", name="ANTHROPIC_API_KEY", model=True, value=KEY)
        script = status().replace("AUTH_TOKEN", "API_KEY")
        assert team.sh(script, agent="robot")["output"] == "200 "
    assert gateway.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_workers_own_variable_does_not_move_a_members_key(site):
    team = site.serve("--slots=1", **CLAUDE).admin
    team.post("/secrets", name="ANTHROPIC_API_KEY", model=True, value=OTHER_KEY)
    run = team.ended(team.start("true", agent="claude"))
    assert run["status"] == "failed"
    assert "base_url in Postern's config (on a server, the worker's)" in run["reason"]
