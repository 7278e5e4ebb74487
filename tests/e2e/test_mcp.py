"""Remote MCP servers, with the official SDK on both sides of the edge."""

import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import SOURCE, fetched
from support.agents import install_agent
from support.edge import made_up_key
from support.live import LiveRun
from support.store import files_that_hold
from support.upstream import Authority, Response, Upstream
from support.user import scratch
from support.waiting import next_request

HOST = "notes.test"
NODE = shutil.which("node")
URLS = [f"https://{HOST}/mcp", f"https://{HOST}/sse"]


@pytest.fixture(scope="module")
def sdk():
    with scratch("mcp") as top:
        top.chmod(0o755)
        shutil.copytree(fetched("mcp") / "node_modules", top / "node_modules")
        for script in (SOURCE / "tests/fixtures/mcp").glob("*.cjs"):
            shutil.copy(script, top)
        yield top


@pytest.fixture
def server(sdk, anyone):
    authority, token = Authority(), made_up_key()
    argv = [NODE, sdk / "server.cjs", *authority.files(HOST), token]
    anyone.env["PATH"] += f":{Path(NODE).parent}"
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, env={}) as process:

        def calls():
            process.kill()
            return process.stdout.read().split()

        mapping = f"{HOST}:443:127.0.0.1:{int(process.stdout.readline())}"
        flags = ["--connect-to", mapping, "--upstream-ca", authority.path, "--mount", sdk]
        yield SimpleNamespace(token=token, flags=flags, calls=calls, client=sdk / "client.cjs")
        process.kill()
    authority.remove()


def add(user, name, url, *flags, token="a-made-up-token", **options):
    return user.postern("mcp", "add", name, url, "--bearer", *flags, input=token, **options)


def granted(user, *flags):
    policy = json.loads(user.postern("policy", "--no-repo", "--json", *flags).stdout)
    return {server["name"]: server["scope"] for server in policy["mcp"]}


@pytest.mark.parametrize("url", URLS)
def test_the_sdk_talks_through_the_edge_and_never_sees_the_token(anyone, server, url):
    add(anyone, "notes", url, "--tool=read", "--ask=write", token=server.token)
    argv = ["run", "--no-repo", *server.flags, "--", "node", server.client, url]
    run = anyone.start("postern", *argv, "read", "erase", "write", "write")
    for verb in ["approve", "deny"]:
        request = next_request(anyone)
        assert request["what"] == "call write of the MCP server notes"
        anyone.postern(verb, request["id"])
    output, said = run.communicate(timeout=60)
    listed, read, erase, approved, denied = output.splitlines()
    assert (listed, run.returncode) == ("read,write,erase", 0), said
    assert (read.startswith("read done"), approved.startswith("write done")) == (True, True)
    assert ("is not allowed" in erase, "was denied" in denied) == (True, True)
    assert server.token not in output
    assert server.calls() == ["read", "write"]
    assert files_that_hold(server.token, anyone.home) == []


@pytest.mark.parametrize(
    "agent",
    ["claude", *(pytest.param(name, marks=pytest.mark.agents) for name in ["gemini", "opencode"])],
)
def test_a_real_agent_finds_the_servers_in_its_own_config(anyone, server, agent):
    install_agent(anyone, agent)
    for name, url in zip(["newer", "older"], URLS, strict=True):
        add(anyone, name, url, token=server.token)
    script = f"{agent} mcp list 2>&1; grep -rl held-by-postern ~/.[a-z]* --include='*.json'; env"
    seen = anyone.sh(script, f"--agent={agent}", *server.flags, cwd=anyone.repo()).stdout
    assert seen.lower().replace("disconnected", "").count("connected") == 2, seen
    assert server.token not in seen


@pytest.mark.agents
def test_codex_reads_the_server_from_its_config(anyone):
    install_agent(anyone, "codex")
    add(anyone, "notes", URLS[0])
    (listed,) = json.loads(anyone.sh("codex mcp list --json", "--agent=codex").stdout)
    assert listed["transport"]["url"] == URLS[0]
    assert listed["transport"]["http_headers"] == {"Authorization": "held-by-postern"}


def test_a_tool_rule_cannot_be_talked_round_and_the_token_goes_to_one_path(anyone):
    add(anyone, "notes", URLS[0], "--tool=read")
    call = '{"jsonrpc":"2.0","method":"tools/call","params":{%s}}'
    bodies = [
        call % '"name":"erase"',
        call % '"name":"read","name":"erase"',
        call % '"name":"read","Name":"erase"',
        "[" + call % '"name":"erase"' + "]",
        call.replace('"tools/call"', '["tools/call"]') % '"name":"erase"',
        call % '"name":"read"',
    ]
    lines = [f"curl -s -d '{body}' {URLS[0]}" for body in bodies]
    lines += [f"curl -s -H 'Mcp-Name: erase' -d '{bodies[-1]}' {URLS[0]}"]
    lines += [f"curl -s -d x https://{HOST}/admin"]
    with Upstream(lambda _: Response()) as api:
        anyone.sh("\n".join(lines), *api.flags(HOST))
        anyone.sh(lines[-1], "--allow", HOST, *api.flags(HOST))
    assert [(x.body.decode(), x.headers["authorization"]) for x in api.requests] == [
        (bodies[-1], "Bearer a-made-up-token"),
        ("x", None),
    ]


def test_an_answer_cannot_be_asked_for_in_a_form_that_hides_the_token(anyone):
    add(anyone, "notes", URLS[0])
    names = ["range", "if-range", "request-range", "accept-encoding", "accept"]
    with Upstream(lambda _: Response()) as api:
        anyone.sh(f"curl -s {URLS[0]}" + "".join(f" -H {x}:x" for x in names), *api.flags(HOST))
    assert [api.requests[0].headers[x] for x in names] == [None, None, None, "identity", "x"]


def test_a_refusal_that_repeats_a_secret_is_not_stored_with_it(anyone):
    add(anyone, "notes", URLS[0], "--tool=read")
    key = made_up_key()
    call = r'"{\"method\":\"tools/call\",\"params\":{\"name\":\"$KEY\"}}"'
    anyone.sh(f"curl -s -o /dev/null -d {call} {URLS[0]}", "--env=KEY", env={"KEY": key})
    (refusal,) = anyone.record()["network"]["denied"]
    assert f"the tool {'*' * len(key)} of" in refusal["message"]
    assert files_that_hold(key, anyone.home) == []


def test_the_server_reads_a_message_as_the_edge_did(anyone, server):
    """The SDK decodes by the charset that it is told, and in UTF-7 "+AC8-" is a slash."""
    add(anyone, "notes", URLS[1], "--tool=read", token=server.token)
    call = '{"jsonrpc":"2.0","id":%d,"method":"%s","params":{"name":"%s"}}'
    post = f"curl -s -H 'Content-Type: application/json; charset=utf-7' https://{HOST}$path -d"
    script = f"""curl -sN {URLS[1]} > /tmp/stream &
        until path=$(grep -so '/messages.*' /tmp/stream); do sleep .05; done
        {post} '{call % (1, "tools+AC8-call", "erase")}'
        {post} '{call % (2, "tools/call", "read")}'
        until [ $(grep -c '"id":' /tmp/stream) = 2 ]; do sleep .05; done"""
    anyone.sh(script, *server.flags)
    assert server.calls() == ["read"]


def test_a_client_that_waits_to_send_its_body_is_told_to(anyone):
    add(anyone, "notes", URLS[0])
    post = f"curl -sf -m 20 -H 'Expect: 100-continue' --expect100-timeout 600 -d '{{}}' {URLS[0]}"
    with Upstream(lambda _: Response()) as api:
        anyone.sh(f"{post} --http1.1; {post} --http2", *api.flags(HOST))
    assert [each.body for each in api.requests] == [b"{}"] * 2


@pytest.mark.parametrize(
    "url",
    [
        "http://notes.test/mcp",
        "https://localhost/mcp",
        "https://a.LOCALHOST./mcp",
        "https://127.0.0.1/mcp",
        "https://0x7f.1/mcp",
        "https://[::1]/mcp",
        "https://10.0.0.1/mcp",
        "https://169.254.169.254/",
        "https://wiki.internal/mcp",
        "https://intranet/mcp",
        "https://me:hush@notes.test/mcp",
        "https://notes.test/mcp?key=hush",
    ],
)
def test_a_url_that_is_not_public_is_not_saved(anyone, url):
    assert "hush" not in add(anyone, "notes", url, expect=1).stderr
    assert granted(anyone) == {}


def test_a_value_has_at_most_4096_bytes(anyone):
    flags = ["mcp", "add", "notes", URLS[0], "--header=X-Key"]
    anyone.postern(*flags, input="x" * 4096)
    assert "4096" in anyone.postern(*flags, input="x" * 4097, expect=1).stderr


def test_scopes_and_profiles(anyone):
    for scope in ["user", "channel:ops", "org"]:
        add(anyone, "shared", f"https://{scope[:3]}.test/mcp", "--scope", scope)
    add(anyone, "mine", URLS[0], "--scope=user")
    add(anyone, "ours", URLS[1], "--scope=channel:ops", "--profile=research")
    for profile in ["coding", "review", "ship"]:
        said = add(anyone, "x", URLS[0], "--scope=user", "--profile", profile, expect=1).stderr
        assert "only MCP servers of the scope org" in said
    for profile in ["coding", "review"]:
        assert granted(anyone, "--channel=ops", "--profile", profile) == {"shared": "org"}
    assert granted(anyone, "--channel=ops", "--profile=general").keys() == {"shared", "mine"}
    anyone.postern("mcp", "rm", "shared")
    assert granted(anyone, "--channel=ops", "--profile=research") == {
        "shared": "channel:ops",
        "ours": "channel:ops",
        "mine": "user",
    }
    assert granted(anyone, "--profile=research") == {"shared": "user", "mine": "user"}
    assert granted(anyone, "--profile=research", "--tier=public") == {}


def test_lists_are_read_as_people_type_them(anyone):
    add(anyone, "notes", URLS[0], "--profile=Coding, ship", "--tool=getNote, list,")
    (entry,) = json.loads(anyone.postern("mcp", "ls", "--json").stdout)
    assert entry["meta"]["profiles"] == ["coding", "ship"]
    assert entry["meta"]["tools"] == ["getNote", "list"]
    assert "names nothing" in add(anyone, "notes", URLS[0], "--profile", "", expect=1).stderr
    add(anyone, "notes", URLS[0], "--tool", "", "--ask", "")
    (entry,) = json.loads(anyone.postern("mcp", "ls", "--json").stdout)
    assert entry["meta"]["tools"] == []


def test_import_takes_remote_servers_and_masks_their_values(anyone):
    token = made_up_key()
    servers = {
        "notes": {"type": "http", "url": URLS[0], "headers": {"X-Key": "${NOTES_KEY}"}},
        "local": {"command": "node"},
    }
    text = "\ufeff" + json.dumps({"mcpServers": servers}, indent=1).replace("\n", "\r\n")
    file = anyone.write(anyone.home / ".mcp.json", text)
    assert "$NOTES_KEY is not set" in anyone.postern("mcp", "import", file, expect=1).stderr
    said = anyone.postern("mcp", "import", file, env={"NOTES_KEY": token}).stderr
    assert "local has no URL" in said
    for command in [
        ["mcp", "ls"],
        ["mcp", "ls", "--json"],
        ["secret", "ls"],
        ["policy", "--no-repo"],
    ]:
        listed = anyone.postern(*command).stdout
        assert (HOST in listed, token in listed) == (True, False)
    with Upstream(lambda _: Response()) as api:
        anyone.sh(f"curl -s {URLS[0]}", *api.flags(HOST))
    assert api.requests[0].headers["x-key"] == token


def test_servers_do_not_get_in_each_others_way(anyone):
    add(anyone, "notes", URLS[0], "--tool=read")
    assert "has that URL" in add(anyone, "twin", "https://NOTES.test:443/mcp", expect=1).stderr
    assert "keeps its rule" in add(anyone, "notes", URLS[0], token="a-newer-token").stderr
    (listed,) = json.loads(anyone.postern("mcp", "ls", "--json").stdout)
    assert listed["meta"]["tools"] == ["read"]
    many = {f"s{number}": {"url": f"https://s{number}.test/"} for number in range(24)}
    file = anyone.write(anyone.home / "many.json", json.dumps({"mcpServers": many}))
    assert "at most 24" in anyone.postern("mcp", "import", file, expect=1).stderr


def test_a_call_that_is_cancelled_waits_no_more(anyone):
    add(anyone, "notes", URLS[0], "--ask=write")
    call = '{"id":7,"method":"tools/call","params":{"name":"write"}}'
    cancel = '{"method":"notifications/cancelled","params":{"requestId":7}}'
    with Upstream(lambda _: Response(202)) as api:
        run = LiveRun(anyone, "--no-repo", *api.flags(HOST))
        run.do(f"curl -s -d '{call}' {URLS[0]} > /tmp/answer &")
        request = next_request(anyone)
        assert "cancelled" in run.do(f"curl -s -d '{cancel}' {URLS[0]}; wait; cat /tmp/answer")
        run.finish()
    assert "withdrawn" in anyone.postern("approve", request["id"], expect=1).stderr
    assert [each.body.decode() for each in api.requests] == [cancel]
