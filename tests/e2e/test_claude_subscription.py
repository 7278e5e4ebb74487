"""The token of a Claude subscription goes in with consent, and is kept nowhere."""

import json

import pytest
from support import model
from support.agents import install_agent
from support.upstream import Response, Upstream
from support.waiting import until

NAME = "CLAUDE_CODE_OAUTH_TOKEN"
TOKEN = model.make_key().replace("api03", "oat01")
ENV = {NAME: TOKEN}
ACCEPT = ["--agent=claude", "--accept-exposure"]
SHOW = f'echo "[${NAME}]"'


def test_claude_edits_with_it(anyone):
    api = model.Model(TOKEN, [model.tool("Bash", command="echo edited >> hello.txt")])

    def serve(request):
        request.headers["x-api-key"] = request.headers["authorization"].removeprefix("Bearer ")
        return api(request)

    install_agent(anyone, "claude")
    repo = anyone.repo()
    with Upstream(serve) as anthropic:
        flags = ["--apply", "--accept-exposure", *anthropic.flags(model.HOST)]
        command = ["claude", "-p", "edit", "--dangerously-skip-permissions"]
        anyone.postern("run", *flags, "--", *command, cwd=repo, env=ENV)
    assert (repo / "hello.txt").read_text() == "hello\nedited\n"
    record = anyone.record()
    assert record["connection"] == {"name": NAME, "mode": "exposed"}
    assert record["usage"]["requests"] >= 2
    assert record["network"]["denied"] == []


def test_it_needs_consent(anyone):
    assert "--accept-exposure" in anyone.sh(SHOW, "--agent=claude", env=ENV, expect=125).stderr
    assert anyone.sh(SHOW, *ACCEPT, env=ENV).stdout == f"[{TOKEN}]\n"


def test_other_credentials_and_routes_are_refused(anyone):
    script = f"""ask() {{ curl -so /dev/null -w '%{{http_code}} ' -d x -H "$2" $API$1; }}
        API=https://{model.HOST}
        ask /v1/messages "Authorization: Bearer ${NAME}"
        ask /v1/messages "Authorization: Bearer somebody-elses"
        ask /v1/messages "X-Api-Key: (exposed)"
        ask /v1/files "Authorization: Bearer ${NAME}" """
    with Upstream(lambda _: Response()) as anthropic:
        said = anyone.sh(script, *ACCEPT, *anthropic.flags(model.HOST), env=ENV).stdout
    assert said == "200 403 403 403 "


# The flags, further variables, and a part of what Postern says.
UNUSED = {
    "a public run": (["--tier=public"], {}, "never used for a review, a public run"),
    "a review": (["--profile=review"], {}, "never used for a review, a public run"),
    "a key": ([], {"ANTHROPIC_API_KEY": model.make_key()}, ""),
    "a gateway": ([], {"ANTHROPIC_BASE_URL": "https://gateway.test"}, "has no key"),
}


@pytest.mark.parametrize(("flags", "env", "words"), UNUSED.values(), ids=UNUSED)
def test_it_stays_out_of(anyone, flags, env, words):
    done = anyone.sh(SHOW, *ACCEPT, *flags, env=ENV | env, cwd=anyone.repo())
    assert done.stdout == "[]\n"
    assert words in done.stderr
    assert not anyone.record().get("connection")


def test_the_login_file_is_not_read(anyone):
    login = json.dumps({"claudeAiOauth": {"accessToken": TOKEN}})
    anyone.write(anyone.home / ".claude/.credentials.json", login)
    done = anyone.sh("env; cat ~/.claude/.credentials.json || :", *ACCEPT, "--personal")
    assert TOKEN not in done.stdout
    assert "claude setup-token" in done.stderr


def files_with_token(user):
    files = [path for path in user.state.rglob("*") if path.is_file()]
    return [path for path in files if TOKEN.encode() in path.read_bytes()]


def test_it_is_not_stored_so_a_later_check_needs_it_again(anyone):
    repo = anyone.repo()
    script = f"""{SHOW}; git switch -qc side; echo more >> hello.txt; git commit -qam More
        git switch -q -; touch new; git add new; git commit -qm New"""
    anyone.sh(script, *ACCEPT, env=ENV, cwd=repo)
    assert files_with_token(anyone) == []
    later = ["diff", "last", "--ref", "side"]
    for env in [{}, {NAME: model.make_key()}]:
        done = anyone.postern(*later, cwd=repo, env=env, expect=None)
        assert done.returncode != 0
        assert f"${NAME} is never stored" in done.stderr
    assert "+more" in anyone.postern(*later, cwd=repo, env=ENV).stdout


def test_the_gate_refuses_a_change_that_holds_it(anyone):
    token = {NAME: "aWordThatNoRuleOfTheScannerKnows"}
    anyone.sh(f"{SHOW} > hello.txt", *ACCEPT, env=token, cwd=anyone.repo(), expect=None)
    assert NAME in json.dumps(anyone.record()["gate"])


def test_a_thread_does_not_keep_it(anyone):
    repo = anyone.repo()
    thread = anyone.postern("thread", "new", "--idle=1s", *ACCEPT, cwd=repo, env=ENV).stdout.strip()
    show = ["thread", "exec", thread, "--", "sh", "-c", SHOW]
    assert TOKEN in anyone.postern(*show).stdout
    until(lambda: anyone.record(thread)["status"] == "idle")
    assert files_with_token(anyone) == []
    assert NAME in anyone.postern(*show, expect=125).stderr
    assert TOKEN in anyone.postern(*show, env=ENV).stdout


def test_a_workers_token_is_given_to_no_run(site):
    team = site.serve("--slots=1", **ENV).admin
    assert team.sh(SHOW, agent="claude")["output"] == "[]\n"
