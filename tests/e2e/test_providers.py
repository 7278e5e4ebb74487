"""Bedrock, Vertex AI and Azure, as mocks. The real agents finish an edit through each. A shell
stands in for the agent where the test is of what a run cannot do."""

import base64
import dataclasses
import json
import re
import secrets
import struct
import time
import zlib
from urllib.parse import parse_qsl

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from support import model
from support.agents import install_agent
from support.edge import made_up_key
from support.gateways import silent_providers
from support.other_models import GEMINI_HOST, Gemini, Responses
from support.upstream import Response, Upstream

KEY, REFRESH_TOKEN, CLIENT_SECRET = made_up_key(), f"1//{made_up_key()}", made_up_key()
AWS = Credentials(f"ID{secrets.token_hex(9).upper()}", f"{made_up_key()}/+", f"{made_up_key()}==")
PRIVATE_KEY = rsa.generate_private_key(65537, 2048)
PEM = PRIVATE_KEY.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
).decode()
ACCESS_TOKEN = f"ya29.{made_up_key()}"
CANARIES = [KEY, REFRESH_TOKEN, CLIENT_SECRET, ACCESS_TOKEN, PEM.splitlines()[3]]
CANARIES += [AWS.access_key, AWS.secret_key, AWS.token]

RUNTIME, PROFILES = "bedrock-runtime.eu-west-1.amazonaws.com", "bedrock.eu-west-1.amazonaws.com"
MANTLE = "bedrock-mantle.eu-west-1.api.aws"
VERTEX, GLOBAL_VERTEX = "europe-west1-aiplatform.googleapis.com", "aiplatform.googleapis.com"
FOUNDRY, AZURE = "shop.services.ai.azure.com", "shop.openai.azure.com"
OAUTH = "oauth2.googleapis.com"
HOSTS = (RUNTIME, PROFILES, MANTLE, VERTEX, GLOBAL_VERTEX, FOUNDRY, AZURE, OAUTH)
MODELS = "/v1/projects/shop/locations/europe-west1/publishers/anthropic/models"

ADC = ".config/gcloud/application_default_credentials.json"
USER = {
    "type": "authorized_user",
    "client_id": "made-up.apps.test",
    "client_secret": CLIENT_SECRET,
    "refresh_token": REFRESH_TOKEN,
    "quota_project_id": "billing",
}
ACCOUNT = {
    "type": "service_account",
    "project_id": "shop",
    "client_email": "robot@shop.test",
    "private_key": PEM,
}
AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": AWS.access_key,
    "AWS_SECRET_ACCESS_KEY": AWS.secret_key,
    "AWS_SESSION_TOKEN": AWS.token,
}
AWS_PROFILE = {
    ".aws/config": "[default]\nregion = us-west-2\n; a comment\n[profile work]\nregion=eu-west-1\n",
    ".aws/credentials": "[default]\naws_access_key_id = SOMEBODYELSE\n[work]\r\n"
    + "".join(f"{name.lower()} = {value}\r\n" for name, value in AWS_KEYS.items()),
}
BEARER = {"AWS_BEARER_TOKEN_BEDROCK": KEY}
ON_BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}
ON_MANTLE = {"CLAUDE_CODE_USE_MANTLE": "1", "AWS_REGION": "eu-west-1"}
ON_VERTEX = {"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "europe-west1"}
IN_SHOP = {"ANTHROPIC_VERTEX_PROJECT_ID": "shop"}
ON_FOUNDRY = {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_API_KEY": KEY}

# Prints all that a run could know of credentials.
LOOK = "env; cat ~/.aws/* ~/.config/gcloud/* ~/*.json ~/.codex/*.* 2>/dev/null || true"
EDIT = f"echo edited >> hello.txt; {LOOK}"


def is_signed(request):
    """Whether botocore makes the same signature from what arrived."""
    found = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=(\S+), SignedHeaders=(\S+), Signature=(\S+)",
        request.headers["authorization"] or "",
    )
    host = request.headers["host"]
    if not found or request.headers["x-amz-security-token"] != AWS.token:
        return False
    names = found[2].split(";")
    assert {"host", "x-amz-date", "x-amz-security-token"} <= set(names)
    again = AWSRequest(request.method, f"https://{host}{request.target}", data=request.body)
    for name in names:
        for value in request.headers.get_all(name):
            again.headers[name] = value
    again.context["timestamp"] = request.headers["x-amz-date"]
    signer = SigV4Auth(AWS, "bedrock-mantle" if host == MANTLE else "bedrock", "eu-west-1")
    text = signer.string_to_sign(again, signer.canonical_request(again))
    return (found[1], found[3]) == (signer.scope(again), signer.signature(text, again))


def frame(event):
    """One message of AWS's event stream."""
    fields = {":event-type": "chunk", ":content-type": "application/json", ":message-type": "event"}
    head = b"".join(
        struct.pack(f">B{len(k)}sBH", len(k), k.encode(), 7, len(v)) + v.encode()
        for k, v in fields.items()
    )
    body = json.dumps({"bytes": base64.b64encode(event.encode()).decode(), "p": "abc"}).encode()
    start = struct.pack(">II", len(head) + len(body) + 16, len(head))
    whole = start + struct.pack(">I", zlib.crc32(start)) + head + body
    return whole + struct.pack(">I", zlib.crc32(whole))


EVENT_STREAM = {"Content-Type": "application/vnd.amazon.eventstream"}


def grants_token(request):
    assert request.headers["content-type"] == "application/x-www-form-urlencoded"
    form = dict(parse_qsl(request.body.decode()))
    if form["grant_type"] == "refresh_token":
        return all(
            form[name] == USER[name] for name in ["client_id", "client_secret", "refresh_token"]
        )
    assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    signed, _, signature = form["assertion"].rpartition(".")
    PRIVATE_KEY.public_key().verify(
        base64.urlsafe_b64decode(f"{signature}=="),
        signed.encode(),
        padding.PKCS1v15(),
        hashes.SHA256(),
    )
    claims = json.loads(base64.urlsafe_b64decode(signed.partition(".")[2] + "=="))
    return (
        (claims["iss"], claims["aud"]) == (ACCOUNT["client_email"], f"https://{OAUTH}/token")
        and claims["scope"].endswith("/auth/cloud-platform")
        and claims["iat"] <= time.time() < claims["exp"]
    )


class Clouds:
    """Every host of HOSTS. `refused` has the requests whose credential was wrong."""

    def __init__(self):
        self.claude = model.Model(KEY, [model.tool("Bash", command=EDIT, description="Edit")])
        self.codex = Responses(EDIT, lambda _: True)
        self.gemini = Gemini(EDIT, KEY)
        self.token_seconds = 3600
        self.tokens = []
        self.refused = []

    def accepts(self, request):
        given = {request.headers[name] for name in ["authorization", "x-api-key", "x-goog-api-key"]}
        good = [KEY, f"Bearer {KEY}", *(f"Bearer {token}" for token in self.tokens[-1:])]
        return len(given - {None}) == 1 and (given & set(good) or is_signed(request))

    def __call__(self, request):
        if request.headers["host"] == OAUTH:
            if not grants_token(request):
                return Response.json({"error": "invalid_grant"}, 400)
            self.tokens.append(f"{ACCESS_TOKEN}{len(self.tokens)}")
            return Response.json(
                {"access_token": self.tokens[-1], "expires_in": self.token_seconds}
            )
        if not self.accepts(request):
            self.refused.append(request)
            return Response.json({}, 403)
        if request.path == "/inference-profiles":
            return Response.json({"inferenceProfileSummaries": []})
        if request.body == b"echo":
            return Response(400, body=str(request.headers))
        if request.path.startswith("/openai/"):
            return self.codex(request)
        keyed = dataclasses.replace(request, headers={"x-api-key": KEY, "x-goog-api-key": KEY})
        keyed.headers["content-encoding"] = request.headers["content-encoding"]
        return self.gemini(keyed) if "/google/" in request.path else self.as_claude(keyed)

    def as_claude(self, request):
        is_framed = request.path.endswith("-stream")
        asked = {"model": "claude", "stream": is_framed} | request.json()
        request.headers["content-encoding"] = None
        answer = self.claude(
            dataclasses.replace(request, target="/v1/messages", body=json.dumps(asked).encode())
        )
        if is_framed:
            return Response(
                200, EVENT_STREAM, [frame(x.partition("data: ")[2]) for x in answer.body]
            )
        return answer


@pytest.fixture
def cloud():
    with Upstream(Clouds()) as upstream, silent_providers() as elsewhere:
        upstream.reach = [*upstream.flags(*HOSTS), *elsewhere]
        yield upstream


def write(user, files):
    for path, content in files.items():
        user.write(user.home / path, content if isinstance(content, str) else json.dumps(content))


def assert_no_canary(text):
    assert [canary for canary in CANARIES if canary in text] == []


CLAUDE = "claude -p edit --dangerously-skip-permissions"
CODEX, GEMINI = "codex exec edit", "gemini -p edit --yolo"
CODEX_ON_BEDROCK = 'model = "openai.gpt-5.5"\nmodel_provider = "amazon-bedrock"\n'
CODEX_PROFILE = '[model_providers.amazon-bedrock.aws]\nprofile = "work"'
CODEX_ON_AZURE = f"""model_provider = "azure"
[model_providers.azure]
name = "Azure"
base_url = "https://{AZURE}/openai/v1"
env_key = "AZURE_OPENAI_API_KEY"
"""
ARN = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc"

# The command, the variables, the files of the home, and a pattern for the last request's URL.
EDITS = {
    "claude, Bedrock, key": (CLAUDE, ON_BEDROCK | BEARER, {}, f"{RUNTIME}/model/.*-stream"),
    "claude, Bedrock, IAM": (
        CLAUDE,
        AWS_KEYS,
        {".claude/settings.json": {"env": ON_BEDROCK | {"ANTHROPIC_MODEL": ARN}}},
        f"{RUNTIME}/model/arn.*profile%2Fabc/invoke-with-response-stream",
    ),
    "claude, Mantle, profile": (
        CLAUDE,
        {"CLAUDE_CODE_USE_MANTLE": "1", "AWS_PROFILE": "work"},
        AWS_PROFILE,
        f"{MANTLE}/anthropic/v1/messages",
    ),
    "claude, Foundry": (
        CLAUDE,
        ON_FOUNDRY | {"ANTHROPIC_FOUNDRY_RESOURCE": "shop"},
        {},
        f"{FOUNDRY}/anthropic/v1/messages",
    ),
    "claude, Vertex, user": (
        CLAUDE,
        ON_VERTEX | IN_SHOP,
        {ADC: USER},
        f"{VERTEX}{MODELS}/claude-.*:streamRawPredict",
    ),
    "codex, Bedrock, key": (
        CODEX,
        BEARER | {"AWS_REGION": "eu-west-1"},
        {".codex/config.toml": CODEX_ON_BEDROCK},
        f"{MANTLE}/openai/v1/responses",
    ),
    "codex, Bedrock, profile": (
        CODEX,
        {},
        AWS_PROFILE | {".codex/config.toml": CODEX_ON_BEDROCK + CODEX_PROFILE},
        f"{MANTLE}/openai/v1/responses",
    ),
    "codex, Azure": (
        CODEX,
        {"AZURE_OPENAI_API_KEY": KEY},
        {".codex/config.toml": CODEX_ON_AZURE},
        f"{AZURE}/openai/v1/responses",
    ),
    "gemini, Vertex, key": (
        GEMINI,
        {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_API_KEY": KEY},
        {},
        f"{GLOBAL_VERTEX}/v1beta1/publishers/google/models/.*",
    ),
    "gemini, Vertex, service account": (
        GEMINI,
        {
            "GOOGLE_CLOUD_LOCATION": "europe-west1",
            "GOOGLE_APPLICATION_CREDENTIALS": "../robot.json",
        },
        {
            "robot.json": ACCOUNT,
            ".gemini/settings.json": {"security": {"auth": {"selectedType": "vertex-ai"}}},
        },
        f"{VERTEX}/v1beta1/projects/shop/locations/europe-west1/publishers/google/models/.*",
    ),
}


@pytest.mark.parametrize(
    "name",
    [pytest.param(x, marks=[] if x.startswith("claude") else pytest.mark.agents) for x in EDITS],
)
def test_a_real_agent_edits_and_sees_no_credential(anyone, cloud, name):
    command, env, files, url = EDITS[name]
    install_agent(anyone, command.split()[0])
    write(anyone, files)
    repo = anyone.repo()
    env = env | {"ANTHROPIC_API_KEY": model.make_key()}
    flags = ["--apply", *cloud.reach, *(["--personal"] if files else [])]
    done = anyone.postern("run", *flags, "--", *command.split(), cwd=repo, env=env)
    assert (repo / "hello.txt").read_text() == "hello\nedited\n", done.stdout + done.stderr
    last = cloud.requests[-1]
    assert re.fullmatch(url, last.headers["host"] + last.path)
    assert cloud.handler.refused == []
    # The agent has sent the model what LOOK printed.
    seen = json.dumps(last.json())
    assert "POSTERN=1" in seen
    record = anyone.record()
    assert_no_canary(seen + json.dumps(record) + done.stderr)
    assert record["network"]["denied"] == []
    assert record["usage"]["requests"] >= 2
    assert record["usage"]["output_tokens"] >= 2
    assert record["usage"]["estimated_requests"] == 0


def sh(user, cloud, script, env, *flags, agent="claude", **options):
    """`ask URL [OPTION...]` posts with the placeholder, and prints the status."""
    ask = """ask() { curl -so /dev/null -w '%{http_code} ' -d '{}' \
        -H "Authorization: Bearer ${KEY:-$AWS_BEARER_TOKEN_BEDROCK$ANTHROPIC_AUTH_TOKEN}" \
        "$@" || :; }"""
    return user.sh(f"{ask}\n{script}", f"--agent={agent}", *cloud.reach, *flags, env=env, **options)


def test_only_the_models_routes_are_signed(anyone, cloud):
    script = f"""
        ask 'https://{RUNTIME}/model/a:0%2Fb/invoke' -H 'X-Amz-Target: Other' -H 'X-Amz-Date: 1' \
            -H 'X-Amzn-Bedrock-Trace: a   b' -H 'X-Amzn-Bedrock-Trace: c' \
            -H 'Transfer-Encoding: chunked'
        ask -X GET 'https://{PROFILES}/inference-profiles?type=A%20B&a-b=1&a=2&a=1&empty='
        ask https://{PROFILES}/model-invocation-job
        ask https://{RUNTIME}/model/a/converse
        KEY=somebody-elses ask https://{RUNTIME}/model/a/invoke
        head -c 33554433 /dev/zero | ask https://{RUNTIME}/model/a/invoke --data-binary @-
        ask https://s3.eu-west-1.amazonaws.com/"""
    headers = {"ANTHROPIC_CUSTOM_HEADERS": "X-Amzn-Bedrock-GuardrailIdentifier: strict"}
    done = sh(anyone, cloud, script, ON_BEDROCK | AWS_KEYS | headers)
    assert done.stdout == "200 200 403 403 403 400 000 "
    assert "Amazon Bedrock in eu-west-1 (as $AWS_ACCESS_KEY_ID)" in done.stderr
    invoke, _ = cloud.requests
    assert invoke.headers["x-amz-target"] is None
    assert invoke.headers["x-amzn-bedrock-guardrailidentifier"] == "strict"
    assert is_signed(invoke)
    assert not is_signed(dataclasses.replace(invoke, body=b"[]"))


@pytest.mark.parametrize(
    ("env", "url", "file"),
    [
        (
            {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work"},
            f"{RUNTIME}/model/a/invoke",
            ".aws/credentials",
        ),
        (ON_VERTEX, f"{VERTEX}{MODELS}/claude-a:rawPredict", "keys/robot.json"),
    ],
    ids=["AWS", "Google"],
)
def test_neither_an_echo_nor_a_mount_shows_the_credential(anyone, cloud, env, url, file):
    write(anyone, AWS_PROFILE | {"keys/robot.json": ACCOUNT})
    path = anyone.home / file
    anyone.write(path.with_name("beside"), "visible")
    script = f"""curl -s -d echo https://{url} \
            -H "Authorization: Bearer $AWS_BEARER_TOKEN_BEDROCK$ANTHROPIC_AUTH_TOKEN"
        cat {path.parent}/* || :; {LOOK}"""
    env = env | {"GOOGLE_APPLICATION_CREDENTIALS": str(anyone.home / "keys/robot.json")}
    said = sh(anyone, cloud, script, env, "--mount", path.parent).stdout
    assert "Authorization: " in said
    assert "visible" in said
    assert cloud.handler.refused == []
    assert_no_canary(said)


def test_the_event_stream_is_counted_and_spends_the_budget(anyone, cloud):
    usage = {"input_tokens": 70, "cache_read_input_tokens": 20, "output_tokens": 1}
    events = [
        {"type": "message_start", "message": {"usage": usage}},
        {"delta": {"text": '{"usage": {"output_tokens": 999}} ???>>>' * 100}},
        {"type": "message_delta", "usage": {"output_tokens": 30}},
    ]
    stream = b"".join(frame(json.dumps(event)) for event in events)
    pieces = [stream[at : at + 7] for at in range(0, len(stream), 7)]
    cloud.handler = lambda _: Response(200, EVENT_STREAM, pieces)
    ask = f"ask https://{RUNTIME}/model/a/invoke-with-response-stream\n"
    assert sh(anyone, cloud, ask * 2, ON_BEDROCK | BEARER, "--max-tokens=120").stdout == "200 400 "
    counted = anyone.record()["usage"]
    assert [counted[f"{kind}_tokens"] for kind in ["input", "cached", "output"]] == [90, 20, 30]


def test_googles_token_is_renewed_outside_and_works_in_one_project(anyone, cloud):
    write(anyone, {ADC: USER})
    cloud.handler.token_seconds = 30
    url = f"https://{VERTEX}{MODELS}/claude-a:rawPredict"
    moved = url.replace(VERTEX, GLOBAL_VERTEX).replace("europe-west1", "global")
    script = f"""ask {url} -H 'X-Goog-User-Project: other'; ask {moved}
        ask {url.replace("/shop/", "/other/")}; ask https://{VERTEX}/v1/projects/shop/datasets
        KEY=somebody-elses ask {url}; ask https://{OAUTH}/token"""
    env = ON_VERTEX | IN_SHOP | {"VERTEX_REGION_CLAUDE_4_5_HAIKU": "global"}
    assert sh(anyone, cloud, script, env).stdout == "200 200 403 403 403 000 "
    assert len(cloud.handler.tokens) == 2
    assert cloud.requests[1].headers.get_all("x-goog-user-project") == ["billing"]


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (USER | {"refresh_token": "revoked-token"}, "gcloud auth application-default login"),
        (ACCOUNT | {"private_key": "none"}, "not an RSA key"),
    ],
    ids=["revoked", "damaged"],
)
def test_credentials_that_give_no_token_say_what_to_do(anyone, cloud, file, words):
    write(anyone, {ADC: file})
    done = sh(
        anyone, cloud, f"ask https://{VERTEX}{MODELS}/claude-a:rawPredict", ON_VERTEX | IN_SHOP
    )
    assert done.stdout == "400 "
    assert words in anyone.record()["network"]["denied"][0]["message"]
    assert {request.headers["host"] for request in cloud.requests} <= {OAUTH}


# The variables, and the only hosts that the run may then reach.
OPENED = {
    "both of Bedrock's": (ON_BEDROCK | ON_MANTLE | BEARER, {RUNTIME, PROFILES, MANTLE}),
    "a gateway for Bedrock": (
        ON_BEDROCK | AWS_KEYS | {"ANTHROPIC_BEDROCK_BASE_URL": "https://gateway.test/aws"},
        {"gateway.test"},
    ),
    "Foundry by URL": (
        ON_FOUNDRY | {"ANTHROPIC_FOUNDRY_BASE_URL": f"https://{FOUNDRY}/anthropic"},
        {FOUNDRY},
    ),
}


@pytest.mark.parametrize(("env", "hosts"), OPENED.values(), ids=OPENED)
def test_the_hosts_that_are_opened(anyone, cloud, env, hosts):
    sh(anyone, cloud, "true", env | {"ANTHROPIC_API_KEY": KEY})
    assert {rule["target"] for rule in anyone.record()["policy"]["allow"]} == hosts


# The variables, the files of the home, and a part of the message.
REFUSED = {
    "no AWS keys": (ON_BEDROCK, {}, "aws configure export-credentials"),
    "a role": (
        ON_BEDROCK | AWS_KEYS | {"AWS_PROFILE": "work"},
        AWS_PROFILE | {".aws/config": "[profile work]\nrole_arn = a"},
        "has role_arn, which Postern does not follow",
    ),
    "a region that is a host": (
        ON_BEDROCK | BEARER | {"AWS_REGION": "a.test/"},
        {},
        "$AWS_REGION is not",
    ),
    "keys over plain HTTP": (
        ON_BEDROCK | AWS_KEYS | {"ANTHROPIC_BEDROCK_BASE_URL": "http://gateway.test"},
        {},
        "plain HTTP to another machine",
    ),
    "no sign-in": (
        ON_BEDROCK | BEARER | {"CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1"},
        {},
        "SKIP_BEDROCK",
    ),
    "two clouds": (ON_BEDROCK | BEARER | ON_VERTEX, {}, "use different model services"),
    "no Google login": (ON_VERTEX | IN_SHOP, {}, "gcloud auth application-default login"),
    "federation": (ON_VERTEX | IN_SHOP, {ADC: {"type": "external_account"}}, "no other kind"),
    "no project": (ON_VERTEX, {ADC: USER}, "set $ANTHROPIC_VERTEX_PROJECT_ID"),
    "any project": (
        ON_VERTEX | {"ANTHROPIC_VERTEX_PROJECT_ID": "*"},
        {ADC: USER},
        "not a valid name",
    ),
    "Entra ID": ({"CLAUDE_CODE_USE_FOUNDRY": "1"}, {}, "set $ANTHROPIC_FOUNDRY_API_KEY"),
    "no resource": (ON_FOUNDRY, {}, "set $ANTHROPIC_FOUNDRY_RESOURCE"),
}


@pytest.mark.parametrize(("env", "files", "words"), REFUSED.values(), ids=REFUSED)
def test_what_is_unsupported_does_not_start(anyone, env, files, words):
    write(anyone, files)
    said = anyone.sh("true", "--agent=claude", env=env, expect=125).stderr
    assert words in said
    assert_no_canary(said)


def test_a_project_can_repeat_the_users_cloud_but_not_move_it(anyone, cloud):
    repo = anyone.repo({".claude/settings.json": json.dumps({"env": ON_BEDROCK})})
    sh(anyone, cloud, "true", ON_BEDROCK | AWS_KEYS, cwd=repo)
    moved = {"env": {"ANTHROPIC_BEDROCK_BASE_URL": "https://gateway.test"}}
    anyone.commit(repo, {".claude/settings.json": json.dumps(moved)})
    said = sh(anyone, cloud, "true", ON_BEDROCK | AWS_KEYS, cwd=repo, expect=125).stderr
    assert "a project's files cannot choose where a key goes" in said


def test_a_placeholder_in_the_query_becomes_a_header_on_a_models_route(anyone):
    path = "/v1beta/models/a:generateContent"
    queries = ["key=$K", "key=$K&alt=sse", "alt=sse&key=$K", "key=$K&", "key=somebody-elses"]
    script = "K=$GEMINI_API_KEY; " + "; ".join(
        f'curl -s -d x "https://{GEMINI_HOST}{path}?{query}"' for query in queries
    )
    with Upstream(lambda _: Response()) as google:
        anyone.sh(script, "--agent=aider", *google.flags(GEMINI_HOST), env={"GEMINI_API_KEY": KEY})
    ends = [request.target.removeprefix(path) for request in google.requests]
    assert ends == ["", "?alt=sse", "?alt=sse", "?"]
    assert {request.headers["x-goog-api-key"] for request in google.requests} == {KEY}


def test_a_gemini_login_gets_the_users_project(anyone):
    write(anyone, {".gemini/oauth_creds.json": {"access_token": KEY}})
    anyone.postern("connection", "add", "gemini", "--accept-exposure")
    flags = ["--connection=gemini", "--accept-exposure"]
    done = anyone.sh("echo $GOOGLE_CLOUD_PROJECT", *flags, env={"GOOGLE_CLOUD_PROJECT": "shop"})
    assert done.stdout == "shop\n"


def test_a_chatgpt_login_can_be_bound_to_a_further_host(anyone):
    more = {"own": {"host": "own.test", "model_routes": ["POST /backend-api/codex/responses"]}}
    login = {"tokens": {"access_token": KEY, "refresh_token": REFRESH_TOKEN}}
    config = {"agents": {"codex": {"login": {"providers": more}}}}
    write(anyone, {".codex/auth.json": login, ".config/postern/config.yaml": config})
    anyone.postern("connection", "add", "codex")
    script = """token=$(grep -o 'eyJ[^"]*' ~/.codex/auth.json | head -1)
        curl -s -d x -H "Authorization: Bearer $token" https://own.test/backend-api/codex/responses"""
    with Upstream(lambda _: Response()) as own:
        anyone.sh(script, "--connection=codex", *own.flags("own.test"))
    assert own.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_workers_cloud_is_given_to_no_run(site):
    team = site.serve("--slots=1", **ON_BEDROCK, **AWS_KEYS).admin
    run = team.ended(team.start("true", agent="claude"))
    assert run["status"] == "failed"
    assert "a server's runs cannot use a cloud's own sign-in" in run["reason"]
