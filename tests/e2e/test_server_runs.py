"""Runs through a server's API."""

import base64
import json

import pytest
from support.chatgpt import AUTH_HOST, HOST, Login
from support.edge import made_up_key
from support.server import HOLD
from support.upstream import Response
from support.waiting import until

REPO = {"repository": "acme/project"}


def test_a_run_from_the_queue_to_its_record(team, project, site):
    run = team.start(
        "cat hello.txt; printf '\\377\\0' >&2; echo new >new.txt; "
        "curl -s https://other.test || exit 3",
        **REPO,
    )
    assert (run["status"], run["creator"], run["project"]) == ("queued", "admin", "default")
    events = list(team.events(run))
    assert [x["status"] for kind, x in events if kind == "status"] == [
        "queued",
        "running",
        "finished",
    ]
    assert [x["text"] for kind, x in events if kind == "stdout"] == ["hello from acme/project\n"]
    assert [base64.b64decode(x["base64"]) for kind, x in events if kind == "stderr"] == [b"\xff\0"]
    assert "other.test" in [
        y["host"] for kind, x in events if kind == "network" for y in x["decisions"]
    ]
    assert list(team.events(run, **{"Last-Event-ID": "2"})) == events[2:]

    run = team.state(run)
    assert (run["exit_code"], run["verdict"], run["attempts"]) == (3, "pass", 1)
    assert run["record"]["id"] == run["id"]
    assert {"key": "limits.required", "value": "true", "origin": "default"} in run["record"][
        "settings"
    ]
    changes = team.get(f"/runs/{run['id']}/changes")
    assert (changes["base"], changes["changes"]["file_count"]) == (project.head("main"), 1)
    assert b"+new\n" in team.get(f"/runs/{run['id']}/patch")
    assert b'"other.test"' in team.get(f"/runs/{run['id']}/network")
    until(
        lambda: (
            not [
                *site.user.state.glob("workers/1/runs/*"),
                *site.user.state.glob("workers/1/scratch/*"),
            ]
        )
    )
    until(lambda: not any(token.is_live for token in site.hub.minted))

    team.call("DELETE", f"/runs/{run['id']}")
    assert team.refusal("GET", f"/runs/{run['id']}").startswith("404")
    assert site.sql("SELECT count(*) FROM events") == site.sql("SELECT count(*) FROM files") == "0"


def test_a_change_is_published_later_by_another_worker_and_once(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    first = site.work(team)
    run = team.sh("echo new >new.txt; head -c 2500000 /dev/urandom >large.bin", **REPO)
    refused = team.ended(team.start("mkdir .github; echo x >.github/x", **REPO))
    first.stop()
    site.work(team)
    path = f"/runs/{run['id']}/publication"
    for _ in range(2):
        done = team.ended(team.post(path, title="A new file"))
        assert (done["status"], done["exit_code"], done["target"]) == ("finished", 0, run["id"])
    (pull,) = project.pulls
    assert (pull["title"], pull["headRefName"]) == ("A new file", f"postern/{run['id']}")
    assert project.updates(pull["headRefName"]) == 1
    assert team.state(run)["url"] == team.get(path)["pull_request"]["url"] == pull["url"]

    assert (refused["exit_code"], refused["verdict"]) == (123, "refuse")
    assert b".github/x" in team.get(f"/runs/{refused['id']}/patch")
    assert "409 the gate did not pass" in team.refusal("POST", f"/runs/{refused['id']}/publication")
    assert project.head(f"postern/{refused['id']}") is None


def test_what_a_server_does_not_keep_is_named(team, project):
    run = team.state(team.sh("echo 1 >aside; git stash -qu; echo 2 >new", **REPO))
    assert run["record"]["not_kept"] == [{"name": "stash@{0}", "reason": "server"}]
    assert "kept" not in run["record"]


def test_a_title_is_searched_for_the_runs_secrets(team, project):
    team.post("/secrets", name="PHRASE", value="light blue sky")
    for title, pulls in [("Use light blue sky", 0), ("Use light blue", 1)]:
        team.ended(team.start("echo x >x", publish={"title": title}, **REPO))
        assert len(project.pulls) == pulls


def test_a_run_may_push_through_the_door(team, project):
    run = team.sh("echo x >x; git add x; git commit -qm Work; git push -q", push=True, **REPO)
    assert project.updates(f"postern/{run['id']}") == 1
    assert [x["outcome"] for x in team.get(f"/runs/{run['id']}/publication")["pushes"]] == [
        "accepted"
    ]


def test_a_runs_token_is_replaced_and_revoked(team, hub):
    thread = team.post("/threads", **REPO)
    assert team.execute(thread, "git fetch -q")["exit_code"] == 0
    held = hub.minted[-1]
    team.post(f"/runs/{thread['id']}/credential", action="rotate")
    until(lambda: not held.is_live)
    assert team.execute(thread, "git fetch -q")["exit_code"] == 0
    team.post(f"/runs/{thread['id']}/credential", action="revoke")
    until(lambda: not any(token.is_live for token in hub.minted))
    assert team.execute(thread, "git fetch -q")["exit_code"] != 0
    assert team.get("/repositories/acme/project/credential")["login"] == "test-app[bot]"


def test_a_run_gets_its_own_secrets_and_nothing_keeps_them(team, site, hub):
    values = {name: made_up_key() for name in ["org", "repo", "user", "channel", "other", "key"]}
    team.post("/projects", name="other")
    for name, scope, value in [
        ("SHADOWED", "org", "org"),
        ("SHADOWED", "repo:Acme/Project", "repo"),
        ("OWN", "user:admin", "user"),
        ("CHANNEL", "channel:ops", "channel"),
        ("OTHER", "project:other", "other"),
    ]:
        assert "value" not in team.post("/secrets", name=name, scope=scope, value=values[value])
    team.post("/secrets", name="ROBOT_KEY", model=True, value=values["key"])
    script = """echo $SHADOWED $OWN ${CHANNEL-no} ${OTHER-no}; echo $SHADOWED | rev
        curl -s -d x -H "Authorization: Bearer $ROBOT_KEY" https://llm.test/chat"""
    run = team.sh(script, agent="robot", **REPO)
    stars = "*" * len(values["repo"])
    assert run["output"] == f"{stars} {stars} no no\n{values['repo'][::-1]}\nfine"
    assert f"Bearer {values['key']}" in [x.headers["authorization"] for x in hub.requests]
    names = "env | grep -oE '^(SHADOWED|OWN|CHANNEL|ROBOT_KEY)' | sort | xargs"
    assert team.sh(names, channel="ops")["output"] == "CHANNEL OWN SHADOWED\n"
    assert team.sh(names, agent="robot", tier="public")["output"] == "ROBOT_KEY\n"
    assert team.member("other").sh(names)["output"] == "SHADOWED\n"

    kept = site.dump() + json.dumps([team.every("/audit"), team.every("/secrets"), run]).encode()
    kept += site.daemons[0].text().encode()
    assert b"SHADOWED" in kept
    for value in [*values.values(), team.token, *[x.value for x in hub.minted]]:
        assert value.encode() not in kept


def test_a_live_log_does_not_tell_a_brokered_value(team):
    """If the start of one were held back, a watcher could find each next byte."""
    key = made_up_key()
    team.post("/secrets", name="ROBOT_KEY", model=True, value=f"{key[:-1]}!{key}")
    team.printed(
        team.start(f"printf {key[:-1]}!; sleep 600", agent="robot", tier="public"), f"{key[:-1]}!"
    )


def test_a_secret_that_is_moved_to_another_workspace_does_not_open(team, site):
    other = team.using(team.post("/workspaces", name="other")["token"])
    team.post("/secrets", name="TOKEN", value=made_up_key())
    site.sql("UPDATE secrets SET workspace = (SELECT id FROM workspaces WHERE name = 'other')")
    run = other.ended(other.start("true"))
    assert run["status"] == "failed"
    assert "was changed, or moved" in run["reason"]


def test_the_servers_own_environment_and_files_stay_out(site, anyone):
    site.configure(
        f"env: [POSTERN_WEBHOOK_SECRET, POSTERN_TOKEN, PLAIN]\nmounts: [{anyone.home}/.local]"
    )
    team = site.serve("--slots=1", ROBOT_KEY=made_up_key(), PLAIN="plain").admin
    anyone.write(anyone.home / ".local/shown", "")
    script = "echo ${POSTERN_WEBHOOK_SECRET-no} ${POSTERN_TOKEN-no} ${ROBOT_KEY-no} $PLAIN; "
    script += f"find {anyone.home}/.local -type f || true"
    lines = team.sh(script, agent="robot")["output"].splitlines()
    assert [x for x in lines if "denied" not in x] == [
        "no no no plain",
        f"{anyone.home}/.local/shown",
    ]


def test_no_event_or_record_has_the_config_of_an_mcp_server(site, hub):
    hub.others["notes.test"] = lambda _: Response.json({})
    site.configure()
    team = site.serve("--slots=1").admin
    token = made_up_key()
    team.post("/mcp", name="notes", url="https://notes.test/private-path", headers={"X-Key": token})
    team.post("/secrets", name="AT", value="https://notes.test/private-path")
    run = team.sh(
        """curl -s -H 'x-key: held-by-postern' -d '{"method":"ping"}' $AT; """
        "curl -so /dev/null $AT/x"
    )
    assert token in [x.headers["x-key"] for x in hub.requests]
    shown = json.dumps([list(team.events(run)), run])
    assert "mcp:notes" in shown
    for part in ["notes.test", "private-path", "X-Key", token]:
        assert part not in shown


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"allow": ["a.example"]}, "allow: a.example is more than"),
        ({"ask.hosts": "a.example"}, "ask.hosts: a.example is more than"),
        ({"allow": "tcp://a.test:22"}, "is more than"),
        ({"limits.memory": "64G"}, "limits.memory: 64 GiB is more than"),
        ({"limits.pids": 300}, "limits.pids: 300 is more than the project"),
        ({"ask.paths": ".github/"}, "is more than"),
        *[
            ({key: "1"}, "is more than")
            for key in ["mounts", "host_ports", "env", "gate.unprotect"]
        ],
        ({"memory": "1G"}, 'no setting "memory"'),
    ],
)
def test_settings_cannot_pass_the_operators(site, settings, words):
    team = site.serve().admin
    team.call("PUT", "/projects/default", {"options": {"settings": {"limits.pids": 200}}})
    assert words in team.refusal("POST", "/runs", command=["true"], settings=settings)


def test_settings_within_the_ceiling_hold(team):
    team.call("PUT", "/projects/default", {"options": {"settings": {"limits.pids": 200}}})
    run = team.sh(
        "curl -s https://llm.test/", settings={"allow": "llm.test", "limits.memory": "1G"}
    )
    assert run["output"] == "fine"
    assert [run["record"]["limits"][x]["value"] for x in ["pids", "memory"]] == [200, 1 << 30]


def test_default_limits_do_not_follow_the_workers_machine(team):
    limits = team.sh("true")["record"]["limits"]
    assert [limits[name]["value"] for name in ["pids", "memory", "cpus"]] == [512, 4 << 30, 2000]


def test_approvals(team, project):
    owner, other = team.member("owner-of-run"), team.member("other")
    ask = "curl -so /dev/null -w '%{http_code} ' -d once https://llm.test/pay"
    run = owner.start(
        f"{ask}; {ask}; echo x >x",
        settings={"ask.hosts": "llm.test", "ask.forge": "push"},
        publish={},
        **REPO,
    )
    for api, approved, kind in [
        (owner, True, "request"),
        (team, False, "request"),
        (owner, True, "push"),
    ]:
        (waiting,) = until(lambda: team.every("/approvals"))
        assert waiting["request"]["kind"] == kind
        assert not project.pulls
        path = f"/approvals/{waiting['id']}"
        assert other.refusal("POST", path, approved=True).startswith("403")
        api.post(path, approved=approved)
        assert api.refusal("POST", path, approved=True).startswith("409")
    run = team.ended(run)
    assert team.log(run) == "200 403 "
    assert [x["by"] for x in run["record"]["approvals"]] == ["owner-of-run", "admin"]
    assert run["url"] == project.pulls[0]["url"]


@pytest.mark.parametrize("whose", ["project", "run"])
def test_a_later_publication_waits_as_long_as_the_run_would_have(team, project, whose):
    settings = {"project": {}, "run": {}} | {whose: {"ask.forge": "push", "ask.timeout": "1s"}}
    team.call("PUT", "/projects/default", {"options": {"settings": settings["project"]}})
    run = team.sh("echo x >x", settings=settings["run"], **REPO)
    later = team.ended(team.post(f"/runs/{run['id']}/publication"))
    assert [x.get("outcome") for kind, x in team.events(later) if kind == "approval"][
        -1
    ] == "expired"
    assert not project.pulls


def test_a_subscription_is_refreshed_by_the_server_alone(site, hub):
    login = Login(-10)
    hub.others[AUTH_HOST] = login
    hub.others[HOST] = lambda x: Response(
        body=str(login.accepts(x.headers["authorization"].split()[1]))
    )
    site.configure()
    team = site.serve("--slots=4").admin
    team.post("/connections", name="codex", login=json.loads(login.file()))
    script = f"""token=$(sed 's/.*"access_token":"//; s/".*//' ~/.codex/auth.json)
        curl -s -H "Authorization: Bearer $token" -d x https://{HOST}/backend-api/codex/responses"""
    runs = [team.start(script, connection="codex") for _ in range(3)]
    assert [team.log(team.ended(run)) for run in runs] == ["True"] * 3
    assert (login.refreshes, login.reuses) == (1, 0)
    assert "no such connection" in team.member("other").refusal(
        "POST", "/runs", command=["true"], connection="codex"
    )


def test_idempotency_keys_and_paging(site):
    team = site.serve().admin
    key = {"Idempotency_Key": "one"}
    first, again = (team.send("POST", "/runs", {"command": ["true"]}, **key) for _ in range(2))
    assert (first.status, first.body) == (again.status, again.body)
    assert team.send("POST", "/runs", {"command": ["false"]}, **key).status == 422
    assert (
        team.member("other").send("POST", "/runs", {"command": ["true"]}, **key).body != first.body
    )
    made = [
        team.send("POST", "/tokens", {"name": "x", "grants": {}}, Idempotency_Key="t").body
        for _ in range(2)
    ]
    assert made[0].pop("token").encode() not in site.dump()
    assert made[0] == made[1]

    ids = [x["id"] for x in team.every("/runs")][::-1] + [team.start(HOLD)["id"] for _ in range(3)]
    pages = [team.get("/runs?limit=2")]
    while "next" in pages[-1]:
        pages.append(team.get(f"/runs?limit=2&after={pages[-1]['next']}"))
    assert [[x["id"] for x in page["items"]] for page in pages] == [
        ids[:2:-1],
        ids[2:0:-1],
        ids[:1],
    ]
    team.post(f"/runs/{ids[1]}/cancel")
    assert [x["id"] for x in team.every("/runs?status=cancelled")] == [ids[1]]


def test_bad_requests_name_their_cause(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    for body, words in [
        ({}, "either a command or a prompt"),
        ({"command": []}, "body.command: the minimum is 1 items"),
        ({"command": ["a", 1]}, "body.command[1]: expected the type string"),
        ({"comand": ["a"]}, 'unknown field "comand"'),
        ({"prompt": "x", "profile": "x"}, "body.profile: expected one of coding"),
        ({"prompt": "x", "agent": "aider"}, "cannot take a prompt"),
        ({"prompt": "x", "push": True}, "need a repository"),
        ({"prompt": "x", "publish": {"branch": "a..b"}, **REPO}, "cannot be a branch's name"),
        ({"prompt": "x", "profile": "general", **REPO}, "has no repository"),
        ({"prompt": "x", "repository": "acme/else"}, "404 there is no such repository"),
    ]:
        assert words in team.refusal("POST", "/runs", **body)
    for raw in [b"{", b'{"a":1,"a":1}', b'{"prompt":"\xff"}', b"[" * 100000]:
        assert "must be JSON" in team.send("POST", "/runs", raw).body["error"]["message"]
    assert team.refusal("GET", "/runs/%ff").startswith("404")
    assert team.refusal("PUT", "/runs").startswith("405")
    assert team.every("/runs") == []


def test_a_member_cannot_say_where_a_key_goes(team, hub):
    team.post("/secrets", name="ROBOT_KEY", model=True, value=made_up_key())
    script = 'curl -s -d x -H "Authorization: Bearer $ROBOT_KEY" https://llm.test/admin'
    wider = [{"allow": rule} for rule in ["llm.test", "*.test", "POST llm.test/**"]]
    for settings in [*wider, {"ask.hosts": "POST llm.test/**"}]:
        run = team.ended(team.start(script, agent="robot", settings=settings))
        assert (run["status"], "where $ROBOT_KEY goes" in run["reason"]) == ("failed", True)
    assert not hub.requests[-1].target.startswith("/admin")
    team.call("PUT", "/projects/default", {"options": {"settings": {"allow": "POST llm.test/**"}}})
    assert team.sh(script, agent="robot")["output"] == "fine"


def test_a_request_does_not_undo_what_the_operator_has_tightened(site, project):
    site.configure("tier: public\nforge: none")
    team = site.serve("--slots=1").admin
    team.post("/repositories", name=project.name)
    team.post("/secrets", name="PRIVATE", value="a private value")
    script = "echo ${PRIVATE-no} ${POSTERN_HISTORY_URL-no}"
    assert team.sh(script, tier="private")["output"] == "no no\n"
    assert "forge is none" in team.refusal("POST", "/runs", command=["true"], push=True, **REPO)


def test_a_refused_patch_does_not_show_the_secret(team, site):
    value = made_up_key()
    team.post("/secrets", name="TOKEN", value=value)
    run = team.ended(team.start("echo $TOKEN >leak.txt", **REPO))
    assert f"+{'*' * len(value)}\n".encode() in team.get(f"/runs/{run['id']}/patch")
    assert site.sql("SELECT name FROM files") == "patch"
    assert team.refusal("POST", f"/runs/{run['id']}/publication").startswith("409")


def test_a_subscription_is_exposed_only_with_its_owners_word(team):
    mate = team.member("mate")

    def connect(member):
        login = {"access_token": f"the-token-of-{member}"}
        fields = {"member": member, "accept_exposure": True, "replace": True}
        team.post("/connections", name="gemini", login=login, **fields)

    connect("mate")
    idle = {"threads.idle": "1ms"}
    thread = mate.post("/threads", connection="gemini", accept_exposure=True, settings=idle)
    mate.reaches(thread, "idle")
    connect("admin")
    assert mate.execute(thread, "true")["status"] == "lost"
    assert "no longer belongs to the run's creator" in mate.state(thread)["reason"]
    team.call("PUT", "/projects/default", {"options": {"connection": "gemini"}})
    assert "accept_exposure" in mate.refusal(
        "POST", "/runs", command=["gemini"], accept_exposure=True
    )
