"""Subscription connections, seen by a shell in the agent's place."""

import fcntl
import json
import os
import subprocess
import threading

import pytest
from support.chatgpt import ACCOUNT, AUTH_HOST, DAY, HOST, Login
from support.edge import denied, made_up_key
from support.store import files_that_hold, read_entry, store_path
from support.terminal import Terminal
from support.upstream import Raw, Response, Upstream

WARNING = "the repository's install and test scripts can read it"
PRELUDE = f"""
token=$(sed 's/.*"access_token":"//; s/".*//' ~/.codex/auth.json)
ask() {{ curl -s -w ' %{{http_code}}\\n' -H "Authorization: Bearer $token" -d x \
    https://{HOST}/backend-api/codex/responses; }}
"""


def services(login, auth=None, reply=lambda: "fine"):
    def handler(request):
        if request.headers["host"] == AUTH_HOST:
            return (auth or login)(request)
        known = login.accepts(request.headers["authorization"].removeprefix("Bearer "))
        return Response(body=reply()) if known else Response(401, body="who")

    return Upstream(handler)


def command(api, script, *flags):
    flags = [*flags, "--no-repo", "--connection", "codex", *api.flags(HOST, AUTH_HOST)]
    return ["postern", "run", *flags, "--", "sh", "-ec", PRELUDE + script]


def stored(user):
    return json.loads(read_entry(user, "codex"))["login"]["tokens"]


def test_add_list_and_remove(anyone):
    login = Login()
    assert "Postern will use it" in login.connect(anyone).stderr
    assert files_that_hold(stored(anyone)["refresh_token"], anyone.state) == []
    listed = json.loads(anyone.postern("connection", "ls", "--json").stdout)
    assert listed == [{"name": "codex", "agent": "codex", "mode": "brokered"}]

    assert "--replace" in anyone.postern("connection", "add", "codex", expect=2).stderr
    later = Login()
    later.connect(anyone, "--replace")
    assert stored(anyone)["refresh_token"] == later.tokens["refresh_token"]

    anyone.postern("connection", "rm", "codex")
    assert anyone.postern("connection", "ls").stdout == ""
    assert "no connection" in anyone.sh("true", "--connection", "codex", expect=125).stderr


@pytest.mark.parametrize(
    ("argv", "content", "words"),
    [
        (["codex"], '{"OPENAI_API_KEY": "made-up", "tokens": null}', "not a subscription's login"),
        (["codex"], '{"tokens": {"access_token": "made-up-token"}}', "tokens.refresh_token"),
        (["codex"], '{"tokens": made-up', "not a JSON object"),
        (["claude"], "{}", "knows of no subscription login"),
        (["work"], "{}", "--agent"),
        (["../out", "--agent", "codex"], None, "a connection's name"),
        (
            ["caf\udce9", "--agent=gemini", "--accept-exposure"],
            '{"refresh_token": "made-up-token"}',
            "a connection's name",
        ),
    ],
)
def test_what_cannot_be_added(anyone, argv, content, words):
    file = anyone.write(anyone.home / "login", content or Login().file())
    said = anyone.postern("connection", "add", *argv, "--from", file, expect=2).stderr
    assert words in said
    assert "made-up" not in said
    assert anyone.postern("connection", "ls").stdout == ""


def test_a_login_is_read_as_an_editor_saves_it(anyone):
    text = "\ufeff" + json.dumps(json.loads(Login().file()), indent=2).replace("\n", "\r\n")
    anyone.postern("connection", "add", "codex", "--from", anyone.write(anyone.home / "a", text))


def test_a_connection_is_for_one_agent(anyone):
    Login().connect(anyone)
    result = anyone.sh("true", "--connection", "codex", "--agent", "gemini", expect=125)
    assert "is for codex" in result.stderr


@pytest.mark.parametrize(
    ("flags", "allowed"),
    [(["--agent", "codex"], [HOST]), (["--agent", "aider"], ["api.openai.com"]), ([], [])],
)
def test_a_configured_connection_serves_only_its_own_agent(anyone, flags, allowed):
    Login().connect(anyone)
    anyone.write(anyone.home / ".config/postern/config.yaml", "connection: codex\n")
    anyone.sh("true", *flags, env={"OPENAI_API_KEY": made_up_key()})
    assert [rule["target"] for rule in anyone.record()["policy"]["allow"]] == allowed


def test_the_sandbox_has_only_placeholders(user):
    login = Login()
    login.connect(user)
    script = f"""ask; env; find ~ -type f -exec cat {{}} +
        ! cat {store_path(user)} && ! curl -s https://{AUTH_HOST}/oauth/token"""
    with services(login) as api:
        result = user.call(*command(api, script), env={"OPENAI_API_KEY": made_up_key()})
    assert result.stdout.startswith("fine 200")
    assert ACCOUNT in result.stdout
    record = user.record()
    assert not [token for token in login.issued if token in result.stdout + json.dumps(record)]
    assert record["connection"] == {"name": "codex", "mode": "brokered"}
    assert [rule["target"] for rule in record["policy"]["allow"]] == [HOST]
    assert denied(user) == {(AUTH_HOST, "host_not_allowed")}
    assert login.refreshes == 0


def test_concurrent_runs_refresh_once(anyone):
    login = Login(-1)
    login.connect(anyone)
    script = "echo up; read go; ask & ask & wait"
    with services(login) as api:
        runs = [anyone.start(*command(api, script), stdin=subprocess.PIPE) for _ in range(4)]
        assert [run.stdout.readline() for run in runs] == ["up\n"] * 4
        for run in runs:
            print(file=run.stdin, flush=True)
        outputs = [run.communicate(timeout=60)[0] for run in runs]
    assert [output.count("200") for output in outputs] == [2] * 4
    assert (login.refreshes, login.reuses) == (1, 0)


def test_a_token_is_renewed_in_mid_run_and_stored_before_use(anyone):
    # Within a minute of its end, a token counts as expired.
    login = Login(-1, 30, DAY)
    login.connect(anyone)

    def reply():
        saved = stored(anyone)["refresh_token"] == login.tokens["refresh_token"]
        return f"{saved} {' '.join(login.issued[::3])}"

    with services(login, reply=reply) as api:
        result = anyone.call(*command(api, "ask; ask; ask"))
    lines = [line.split() for line in result.stdout.splitlines()]
    assert [(line[0], len(line), line[-1]) for line in lines] == [
        ("True", words, "200") for words in (4, 5, 5)
    ]
    assert not [token for token in login.issued if token in result.stdout]
    assert (login.refreshes, login.reuses) == (2, 0)
    assert AUTH_HOST in [entry["host"] for entry in anyone.record()["network"]["allowed"]]


def test_a_401_renews_the_token(anyone):
    login = Login()
    login.connect(anyone)
    login.is_valid = False
    with services(login) as api:
        assert anyone.call(*command(api, "ask; ask")).stdout == "who 401\nfine 200\n"
    assert login.refreshes == 1


def test_a_run_cannot_cause_a_refresh_for_each_401(anyone):
    login = Login()
    login.connect(anyone)
    login.accepts = lambda _: False
    with services(login) as api:
        assert anyone.call(*command(api, "ask; ask; ask; ask")).stdout == "who 401\n" * 4
    assert login.refreshes == 1


def test_a_run_renews_only_so_often_and_an_outage_does_not_count(anyone):
    login = Login(-1, *[30] * 100)
    login.connect(anyone)
    outage = [Response(503)]
    script = "until ask | grep -q 200; do :; done; for _ in $(seq 66); do ask; done"
    with services(login, lambda request: outage.pop() if outage else login(request)) as api:
        result = anyone.call(*command(api, script))
    assert (result.stdout.count("fine 200"), login.refreshes) == (66, 64)


def test_a_connection_that_has_become_another_agents_is_not_refreshed(anyone):
    login = Login(-1)
    login.connect(anyone)
    with services(login) as api:
        run = anyone.start(*command(api, "echo up; read go; ask"), stdin=subprocess.PIPE)
        assert run.stdout.readline() == "up\n"
        anyone.write(anyone.home / ".gemini/oauth_creds.json", '{"refresh_token": "made-up-token"}')
        flags = ["--agent=gemini", "--replace", "--accept-exposure"]
        anyone.postern("connection", "add", "codex", *flags)
        assert "and is now for gemini" in run.communicate("\n", 60)[0]
    assert api.requests == []


@pytest.mark.parametrize("flags", [[], ["--timeout", "5s"]], ids=["signal", "limit"])
def test_a_command_is_ended_during_a_refresh_and_the_new_token_is_kept(anyone, flags):
    login = Login(-1)
    login.connect(anyone)
    spent, ended = threading.Event(), threading.Event()

    def slowly(request):
        response = login(request)
        spent.set()
        ended.wait(60)
        return response

    with services(login, slowly) as api:
        api.authority.context(HOST)
        run = anyone.start(*command(api, "trap 'echo ended; exit' TERM; ask & wait", *flags))
        assert spent.wait(60)
        if not flags:
            run.terminate()
        assert run.stdout.readline() == "ended\n"
        ended.set()
        run.communicate(timeout=60)
    assert stored(anyone)["refresh_token"] == login.tokens["refresh_token"]


def test_a_run_that_ends_stops_waiting_for_the_lock(anyone):
    login = Login(-1)
    login.connect(anyone)
    lock = os.open(anyone.state / "connections", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with services(login) as api:
        run = anyone.start(*command(api, "ask", "--timeout", "1s"))
        run.communicate(timeout=30)
    os.close(lock)
    assert (run.returncode, login.refreshes) == (124, 0)


@pytest.mark.parametrize(
    ("lifetime", "response", "words"),
    [
        (-1, Response.json({"error": "invalid_grant"}, 401), "codex --replace`\n 400"),
        (-1, Response(503), "HTTP 503 when asked to renew the login; try again later\n 502"),
        (-1, Response(body="<html>"), "and replace the connection\n 502"),
        (-1, Raw(), " 502"),
        (30, Response(503), "fine 200"),
    ],
    ids=["refused", "down", "nonsense", "silence", "the old token still works"],
)
def test_a_refresh_that_fails_loses_nothing(anyone, lifetime, response, words):
    login = Login(lifetime)
    login.connect(anyone)
    with services(login, lambda _: response) as api:
        assert anyone.call(*command(api, "ask; ask")).stdout.count(words) == 2
    assert [request.path for request in api.requests].count("/oauth/token") == 1
    assert stored(anyone)["refresh_token"] == login.tokens["refresh_token"]


def test_a_refresh_token_goes_only_to_a_verified_server(anyone):
    login = Login(-1)
    login.connect(anyone)
    with Upstream(login, certify_as="other.test") as api:
        assert "cannot refresh" in anyone.call(*command(api, "ask")).stdout
    assert api.requests == []


@pytest.fixture
def token(anyone):
    """Gemini's login, which is not brokered, in its usual place."""
    value = made_up_key()
    anyone.write(anyone.home / ".gemini/oauth_creds.json", json.dumps({"refresh_token": value}))
    return value


def test_exposure_is_accepted_at_connection_and_on_every_run(anyone, token):
    assert WARNING in anyone.postern("connection", "add", "gemini", expect=2).stderr
    assert anyone.postern("connection", "ls").stdout == ""
    assert WARNING in anyone.postern("connection", "add", "gemini", "--accept-exposure").stderr

    script, flags = "cat ~/.gemini/oauth_creds.json", ["--connection", "gemini", "--quiet"]
    accepted = anyone.sh(script, *flags, "--accept-exposure")
    assert token in accepted.stdout
    assert WARNING in accepted.stderr
    refused = anyone.sh(script, *flags, expect=125)
    assert (refused.stdout, WARNING in refused.stderr) == ("", True)
    assert "--accept-exposure" in refused.stderr


@pytest.mark.parametrize(("typed", "status"), [("yes", 0), ("", 125), ("no", 125)])
def test_a_terminal_is_asked(anyone, token, typed, status):
    anyone.postern("connection", "add", "gemini", "--accept-exposure")
    argv = ["postern", "run", "--no-repo", "--connection", "gemini", "--", "true"]
    with Terminal(anyone, *argv) as terminal:
        terminal.expect(WARNING)
        terminal.expect("to accept that: ")
        terminal.type(typed + "\n")
        assert terminal.process.wait(60) == status


def test_a_public_run_refuses_only_an_exposed_connection(anyone, token):
    anyone.postern("connection", "add", "gemini", "--accept-exposure")
    Login().connect(anyone)
    flags = ["--accept-exposure", "--tier", "Public", "--connection"]
    assert "--tier public never" in anyone.sh("true", *flags, "gemini", expect=125).stderr
    anyone.sh("true", *flags, "codex")
    assert "private or public" in anyone.sh("true", "--tier", "pubic", expect=125).stderr


def test_an_exposed_login_stays_out_of_the_change_and_the_log(anyone, token):
    anyone.postern("connection", "add", "gemini", "--accept-exposure")
    other = made_up_key()
    script = "cut -d'\"' -f4 ~/.gemini/oauth_creds.json | tee notes.txt"
    script += "; curl -s https://oauth2.googleapis.com/$(cat notes.txt)/$OTHER_KEY"
    flags = ["--connection", "gemini", "--accept-exposure", "--env", f"OTHER_KEY={other}"]
    assert token in anyone.sh(script, *flags, cwd=anyone.repo(), expect=123).stdout
    record = anyone.record()
    assert [finding["code"] for finding in record["gate"]["findings"]] == ["gate_secret"]
    assert record["exposed_secrets"] == 2
    kept = anyone.postern("log").stdout + anyone.postern("log", "--network").stdout
    assert "route_not_allowed" in kept
    assert not [value for value in (token, other) if value in kept + json.dumps(record)]
