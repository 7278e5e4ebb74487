"""The command line with --server."""

import base64
import itertools
import json
import signal

import pytest
from support.chatgpt import Login
from support.terminal import Terminal
from support.upstream import Response, Upstream
from support.waiting import until


@pytest.fixture
def remote(team, site, anyone):
    anyone.env["POSTERN_TOKEN"] = team.token
    url = site.daemons[0].url

    def call(*argv, **options):
        return anyone.postern("--server", url, *argv, **options)

    call.url = url
    return call


def test_a_terminal_gets_filtered_output(remote, anyone):
    printing = ["run", "--repo=acme/project", "--", "printf", "<\33]52;c;eA==\a\33[31m>"]
    for words in [printing, ["log", "--raw"]]:
        with Terminal(anyone, "postern", "--server", remote.url, *words) as terminal:
            assert terminal.expect("<([^<]*)>")[1] == "\33[31m"
            assert terminal.process.wait(60) == 0
    assert remote("log", "--raw").stdout == printing[-1]


def test_runs(remote, anyone, hub, project, team):
    clone = hub.clone(anyone, project)
    script = r"echo new >new.txt; printf 'out\33[31m\377'; echo err >&2; "
    script += "curl -s https://other.test; exit 3"
    done = remote("run", "--timeout=5m", "--", "sh", "-c", script, cwd=clone, expect=3, text=False)
    assert done.stdout == b"out\33[31m\377"
    assert all(x in done.stderr for x in [b"err\n", b"blocked other.test", b"1 file +1"])
    assert "\33" not in remote("log").stdout and "\33" in remote("log", "--raw").stdout
    assert "other.test" in remote("log", "--network").stdout
    decisions = json.loads(remote("log", "--network", "--json").stdout)["network"]
    assert "other.test" in [each["host"] for each in decisions]
    anyone.git(clone, "apply", input=remote("diff").stdout)
    assert (clone / "new.txt").read_text() == "new\n"
    run = json.loads(remote("show", "--json").stdout)
    assert run["record"]["limits"]["time"]["value"] == 300000
    assert (
        project.pulls == []
        and remote("publish", "--title=New").stderr.split()[-1] == project.pulls[0]["url"]
    )
    remote("run", "--repo=acme/project", "--pr", "--draft", "--prompt", "RUN touch other")
    project.open_issue("Broken", body="RUN touch fix")
    remote("ship", "3", cwd=clone)
    remote("review", "--pr=4", cwd=clone)
    assert [(x["isDraft"], len(x["posted_reviews"])) for x in project.pulls] == [
        (False, 0),
        (True, 0),
        (False, 1),
    ]
    remote("rm", run["id"])
    assert [x.split()[1] for x in remote("ls").stdout.splitlines()] == [
        "KIND",
        "review",
        "ship",
        "run",
    ]

    assert "--no-repo" in remote("run", "--", "true", expect=125).stderr
    assert "more than" in remote("run", "--no-repo", "--allow=a.example", "true", expect=125).stderr
    assert "no such run" in remote("show", "absent", expect=2).stderr
    assert "POSTERN_TOKEN" in remote("ls", env={"POSTERN_TOKEN": ""}, expect=2).stderr
    assert "the commands are" in remote("apply", expect=2).stderr


def test_options_mean_on_a_worker_what_they_mean_here(remote, anyone, project):
    there = f"--repo={project.name}"
    push = "echo 1 >one; git add one; git commit -qm One; git push -q origin HEAD"
    remote("run", there, "--push", "--push-branch=chosen", "--", "sh", "-ec", push)
    (sent,) = json.loads(remote("show", "--json").stdout)["record"]["publication"]["pushes"]
    assert (sent["branch"], sent["outcome"], project.pulls) == ("chosen", "accepted", [])

    body = anyone.write(anyone.home / "body.md", "The text, from a file.")
    remote("run", there, "--pr", "--push-branch=other", f"--body-file={body}", "--", "touch", "two")
    remote("run", there, "--", "touch", "three")
    remote("publish", "--branch=later", f"--body-file={body}")
    assert [x["headRefName"] for x in project.pulls] == ["other", "later"]
    assert [x["body"].count("The text, from a file.") for x in project.pulls] == [1, 1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--no-repo", "--repo=acme/project"], "--no-repo cannot go with --repo"),
        (["--no-repo", "--push"], "--no-repo cannot go with --push"),
        (["--push-branch=x"], "--push-branch goes with --push or --pr"),
        (["--title=x"], "--title goes with --pr"),
        (["--pr", "--body-file=missing.md"], "missing.md"),
        (["--pr", "--pr-base=a..b"], "a..b"),
    ],
)
def test_options_are_refused_in_the_same_words_here_and_there(anyone, flags, cause):
    here = anyone.postern("run", *flags, "--", "true", expect=125).stderr
    there = anyone.postern("--server=http://127.0.0.1:1", "run", *flags, "--", "true", expect=125)
    assert cause in here
    assert there.stderr == here


def test_a_local_option_is_named_as_such(anyone):
    argv = ["--server=http://127.0.0.1:1", "run", "--mount=/opt", "--", "true"]
    said = anyone.postern(*argv, expect=125).stderr
    assert "--mount works only for a run on this machine" in said


def test_the_api_checks_options_by_the_same_table(team, project):
    asked = {"repository": project.name, "command": ["true"], "push_branch": "x"}
    for more, cause in [
        ({}, "push_branch goes with push or publish"),
        ({"publish": {"branch": "y"}}, "name different branches"),
        ({"push": True, "push_branch": "a..b"}, "a..b"),
    ]:
        reply = team.send("POST", "/runs", asked | more)
        assert reply.status == 400 and cause in json.dumps(reply.body)


def test_a_run_is_presented_alike_by_the_client_and_the_api(remote, team, project):
    script = "echo 1 >one; echo text >$POSTERN_ARTIFACTS/notes.txt; git tag v1"
    remote("run", f"--repo={project.name}", "--", "sh", "-ec", script)
    shown = remote("show").stdout
    summary = json.loads(remote("show", "--json").stdout)["summary"]
    warnings = ["".join(x["text"] for x in y["pieces"]) for y in summary if y["kind"] == "warning"]
    assert [x.split(":")[0] for x in warnings] == ["v1", "the artifact notes.txt"]
    assert all(x in shown for x in warnings)
    steps = [y["pieces"][0]["text"].split()[-2] for y in summary if y["kind"] == "next"]
    assert steps == ["diff", "publish"]
    assert f"postern --server {remote.url} publish" in shown and "postern apply" not in shown


def test_ctrl_c_cancels_and_approvals_are_decided(remote, anyone, team):
    ask = ["--ask=llm.test", "sh", "-c", "curl -s https://llm.test/; echo; sleep 600"]
    process = anyone.start("postern", "run", f"--server={remote.url}", "--no-repo", *ask)
    (request,) = until(lambda: json.loads(remote("approve", "--json").stdout))
    assert "GET https://llm.test/" in remote("approve").stdout
    remote("approve", request["id"])
    assert process.stdout.readline() == "fine\n"
    process.send_signal(signal.SIGINT)
    assert process.wait() == 137
    assert team.every("/runs")[0]["status"] == "cancelled"
    run = {
        "id": remote(
            "run", "--no-repo", "--detach", "sh", "-c", "echo up!; sleep 600"
        ).stdout.strip()
    }
    watcher = anyone.start("postern", "--server", remote.url, "log", "--follow")
    assert watcher.stdout.readline() == "up!\n"
    watcher.send_signal(signal.SIGINT)
    assert "goes on" in watcher.communicate()[1]
    assert team.state(run)["status"] == "running"
    remote("cancel", run["id"])
    assert team.ended(run)["status"] == "cancelled"
    assert remote("run", "--no-repo", "--stdin", "cat", input="in").stdout == "in"
    loop = "while echo y!; do sleep 0.1; done"
    endless = f"postern --server {remote.url} run --no-repo sh -c '{loop}' | head -1"
    assert anyone.call("sh", "-c", endless).stdout == "y!\n"


def test_threads(remote):
    thread = remote("thread", "new", "--repo=acme/project", "--agent=robot").stdout.strip()
    remote(
        "thread",
        "exec",
        "--stdin",
        thread,
        "--",
        "sh",
        "-c",
        "cat >/tmp/x; exit 5",
        input="kept",
        expect=5,
    )
    assert remote("thread", "say", "last", "RUN cat /tmp/x").stdout == "kept"
    assert thread in remote("thread", "ls").stdout
    remote("credential", "revoke", thread)
    remote("thread", "stop", thread)
    assert "stopped" in remote("thread", "exec", thread, "true", expect=125).stderr


def test_administration(remote, anyone, hub):
    login = anyone.write(anyone.home / "auth.json", "\ufeff" + Login().file())
    hub.add("acme/second")
    for noun, adding, name in [
        ("project", ["add", "shop", "--agent=robot"], "shop"),
        ("repo", ["add", "acme/second"], "acme/second"),
        ("member", ["add", "mate", "--github-id=7", "--action=repo:write,audit:read"], "mate"),
        ("token", ["new", "for-ci", "--action=run:read", "--repo=all"], "for-ci"),
        (
            "secret",
            ["set", "NPM_TOKEN", "--host=npm.test", "--scope=repo:acme/project"],
            "NPM_TOKEN",
        ),
        ("mcp", ["add", "notes", "https://notes.test/mcp", "--bearer", "--tool=a,b"], "notes"),
        ("connection", ["add", "codex", f"--from={login}"], "codex"),
    ]:
        remote(noun, *adding, input="a made-up value\r\n")
        listed = remote(noun, "ls").stdout
        assert name in listed and "made-up" not in listed
        remote(noun, "rm", name)
        assert name not in remote(noun, "ls", "--json").stdout
    remote("member", "set", "admin", "--github-id=8", "--slack-id=U0ADMIN")
    assert "U0ADMIN" in remote("member", "ls").stdout
    assert "Slack account" in remote("member", "add", "twin", "--slack-id=U0ADMIN", expect=2).stderr
    remote("member", "set", "admin", "--slack-id=")
    assert "U0ADMIN" not in remote("member", "ls").stdout
    token = remote("token", "new", "reader", "--action=run:read").stdout.strip()
    assert json.loads(remote("api", "get", "/me", env={"POSTERN_TOKEN": token}).stdout)[
        "actions"
    ] == ["run:read"]
    remote("api", "PUT", "/workspace/restrict", '{"agents": ["codex"]}')
    assert json.loads(remote("credential", "status", "--repo=acme/project").stdout)["kind"] == "app"


def test_previews_artifacts_and_an_integrations_token(remote, team):
    thread = remote("thread", "new", "--no-repo").stdout.strip()
    url = remote("thread", "preview", thread, "--port=3000").stdout.strip()
    assert [(x["url"], x["port"]) for x in team.every(f"/threads/{thread}/previews")] == [
        (url, 3000)
    ]
    assert "port" in remote("thread", "preview", thread, expect=2).stderr

    run = team.sh(r"printf '\377\330\377.' >$POSTERN_ARTIFACTS/shot.jpg")
    assert remote("artifacts").stdout.split()[-3:] == ["shot.jpg", "image/jpeg", "4"]
    assert remote("artifacts", run["id"]).stdout == remote("artifacts").stdout
    assert remote("artifacts", thread, "--json").stdout.strip() == "[]"

    new, origin = ["token", "new", "tool", "--action=run:read"], "https://tool.example.test"
    assert "origin" in remote(*new, f"--origin={origin}/page", expect=2).stderr
    remote(*new, f"--origin={origin}")
    assert [x.get("origin") for x in team.every("/tokens") if x["name"] == "tool"] == [origin]


RUN = {"id": "r1", "kind": "run", "status": "finished", "exit_code": 0}


@pytest.fixture
def scripted(anyone):
    """A server that answers from `routes`, and with one finished run for all else."""

    def answer(request):
        reply = call.routes.get(request.path.removeprefix("/api/v1"), RUN)
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Response) else Response.json(reply)

    def call(*argv, **options):
        return anyone.postern("--server", call.url, *argv, **options)

    anyone.env["POSTERN_TOKEN"] = "pst_made_up"
    with Upstream(answer, tls=False) as server:
        call.routes, call.url = {}, f"http://127.0.0.1:{server.port}"
        yield call


def stream(*events):
    lines = "id: {}\nevent: {}\ndata: {}\n\n"
    return Response(
        body=[lines.format(n, kind, json.dumps(data)) for n, (kind, data) in enumerate(events, 1)]
    )


def test_a_followed_log_is_shown_and_not_obeyed(scripted):
    pieces = [b"\33[3", b"1mcaf\xc3", b"\xa9\r\n\33]52;c;eA==\7"]
    scripted.routes["/runs/r1/events"] = stream(
        ("stderr", {"text": "\33]0;title\7\n"}),
        *(("stdout", {"base64": base64.b64encode(x).decode()}) for x in pieces),
    )
    done = scripted("log", "--follow", "r1")
    assert done.stdout == "café\n\\x1b]52;c;eA==\\x07"
    assert done.stderr.startswith("\\x1b]0;title\\x07\n")
    assert scripted("log", "--follow", "--raw", "r1", text=False).stdout == b"".join(pieces)
    assert "--network" in scripted("log", "--follow", "--network", "r1", expect=2).stderr


def test_only_a_denial_is_said_to_be_blocked(scripted):
    decisions = [
        {"decision": "truncated", "message": "from here on, only the first of each kind"},
        {"decision": "denied", "host": "a.test", "message": "it is not listed"},
    ]
    scripted.routes["/runs/r1/events"] = stream(("network", {"decisions": decisions}))
    said = scripted("run", "--no-repo", "true").stderr.splitlines()
    assert [x for x in said if "blocked" in x] == ["postern: blocked a.test: it is not listed"]


def test_json_is_printed_by_those_that_detach_or_wait(scripted):
    assert json.loads(scripted("run", "--no-repo", "--detach", "--json", "true").stdout) == RUN
    end = {"number": 1, "status": "finished", "exit_code": 3}
    scripted.routes["/threads/r1/exec"] = {"number": 1}
    scripted.routes["/runs/r1/events"] = stream(
        ("stdout", {"command": 1, "text": "out\n"}), ("command", end)
    )
    done = scripted("thread", "exec", "--json", "r1", "true", expect=3)
    assert (json.loads(done.stdout), done.stderr) == (end, "out\n")


@pytest.mark.parametrize(
    ("words", "path"),
    [
        (["artifacts", "r1"], "/runs/r1/artifacts"),
        (["approve"], "/approvals"),
        (["secret", "ls"], "/secrets"),
    ],
)
def test_a_list_is_read_to_its_end(scripted, words, path):
    scripted.routes[path] = lambda request: (
        {"items": [{"id": "a", "request": {}}]}
        if request.target.endswith("after=b")
        else {"items": [{"id": "b", "request": {}}], "next": "b"}
    )
    assert [x["id"] for x in json.loads(scripted(*words, "--json").stdout)] == ["b", "a"]


def test_what_a_server_sends_has_a_limit(scripted):
    scripted.routes["/secrets"] = {"items": [], "next": "again"}
    assert "over 1000 pages" in scripted("secret", "ls", expect=2).stderr
    scripted.routes["/runs/r1/events"] = Response(body=itertools.repeat("x" * 2**20, 9))
    assert "an event is over" in scripted("log", "--follow", "r1", expect=2).stderr


@pytest.mark.parametrize("words", ["log", "log --raw", "log --json", "diff", "show"])
def test_output_that_cannot_be_written_is_a_failure(scripted, anyone, words):
    for name in ["log", "patch"]:
        scripted.routes[f"/runs/r1/{name}"] = Response(body="a line\n" * 100_000)
    command = f"postern --server {scripted.url} {words} r1"
    assert "cannot write" in anyone.call("sh", "-c", f"{command} >/dev/full", expect=2).stderr
    assert anyone.call("sh", "-c", f"{command} | head -1").stderr == ""


@pytest.mark.parametrize("words", [["--prompt", "caf\udce9"], ["echo", "caf\udce9"]])
def test_a_word_is_never_altered_on_its_way(scripted, words):
    assert "UTF-8" in scripted("run", "--no-repo", "--detach", *words, expect=125).stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "--repo=a/b", "--repo=a/c", "--", "true"], "--repo can be given only once"),
        (["publish", "last", "--config=x"], "--config works only for a run on this machine"),
        (["run", "--personal", "--", "true"], "--personal works only for a run on this machine"),
    ],
)
def test_what_a_server_cannot_take_is_named(anyone, words, cause):
    result = anyone.postern("--server=http://127.0.0.1:1", *words, expect=None)
    assert result.returncode != 0 and cause in result.stderr
