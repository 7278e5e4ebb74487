"""The command line with --server."""

import json
import signal

import pytest
from support.chatgpt import Login
from support.waiting import until


@pytest.fixture
def remote(team, site, anyone):
    anyone.env["POSTERN_TOKEN"] = team.token
    url = site.daemons[0].url

    def call(*argv, **options):
        return anyone.postern("--server", url, *argv, **options)

    call.url = url
    return call


def test_runs(remote, anyone, hub, project, team):
    clone = hub.clone(anyone, project)
    script = r"echo new >new.txt; printf 'out\33[31m\377'; echo err >&2; "
    script += "curl -s https://other.test; exit 3"
    done = remote("run", "--timeout=5m", "--", "sh", "-c", script, cwd=clone, expect=3, text=False)
    assert done.stdout == b"out\33[31m\377"
    assert all(x in done.stderr for x in [b"err\n", b"blocked other.test", b"1 file, +1 -0"])
    assert "\33" not in remote("log").stdout and "\33" in remote("log", "--raw").stdout
    assert "other.test" in remote("log", "--network").stdout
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
