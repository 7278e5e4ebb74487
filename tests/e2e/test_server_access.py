"""Who may do what."""

import base64
import json
import re
import socket

import pytest
from support.api import ALL
from support.chatgpt import Login
from support.github.repository import account
from support.slack import HOST, Slack

# The least that may: any member, the run's creator or an admin, its creator alone, an admin, an
# owner, whoever is granted repo:write, the operator; and nobody with a member's token.
ROUTES = {
    "anyone": """health webhook describe describe_site get_dashboard get_asset get_shared
        begin_oauth finish_oauth slack_event slack_action""",
    "member": """me list_members list_tokens create_token list_projects get_project
        list_repositories get_repository
        ship review list_runs create_run get_run get_events get_log get_network
        get_changes get_patch get_publication list_threads create_thread get_command list_messages
        list_approvals sign_in sign_out get_policy list_slack_channels list_artifacts get_artifact
        list_shares list_previews enter_preview""",
    "manager": """delete_run cancel_run publish change_credential cancel_command stop_thread
        decide delete_token create_share delete_share delete_preview""",
    "creator": "exec say create_preview",
    "admin": """get_restrict list_audit create_member update_member delete_member create_project
        update_project delete_project get_credential list_secrets set_secret delete_secret
        list_connections set_connection delete_connection list_mcp set_mcp delete_mcp
        get_slack set_slack_channel delete_slack_channel""",
    "owner": "set_restrict set_policy set_slack delete_slack",
    "granted": "create_repository delete_repository",
    "operator": """metrics list_workspaces create_workspace list_installations bind_installation
        set_webhook_secret rotate_keys""",
    "nobody": """claim heartbeat report get_file issue open_conduit recall_threads recall_messages
        recall_mcp""",
}
MAY = {
    "no token": {"anyone"},
    "empty token": {"anyone"},
    "member": {"anyone", "member"},
    "creator": {"anyone", "member", "manager", "creator"},
    "onboarder": {"anyone", "member", "granted"},
    "admin": {"anyone", "member", "manager", "admin"},
    "admin with all": {"anyone", "member", "manager", "admin", "granted"},
    "owner": {"anyone", "member", "manager", "admin", "owner"},
    "operator": {"anyone", "member", "manager", "admin", "owner", "granted", "operator"},
    "other workspace": {"anyone", "member", "admin", "owner", "granted"},
}
GENERAL = {"channels": ["general"]}
ANY_TOKEN = {"me", "sign_in", "sign_out", "get_policy"}
# A token counts for nothing here: they want a signature, or an OAuth app.
SIGNED_OR_UNSET = {"webhook", "slack_event", "slack_action", "begin_oauth", "finish_oauth"}
# A member may not know that these exist.
UNSEEN = {"delete_secret", "delete_connection", "delete_mcp", "delete_token"}


def furnish(site, project):
    """A server's operator; one of each thing, by the name that a path has for it; and the client
    of their creator."""
    site.hub.others[HOST] = slack = Slack()
    site.configure()
    team = site.serve().admin
    slack.connect(team)
    project.commit("topic", {"a.txt": "one\n"})
    project.open_pull("topic")
    team.post("/repositories", name=project.name)
    creator = team.member("creator")
    team.post("/members", name="spare")
    thread = creator.post("/threads", agent="robot", repository=project.name)
    creator.post(f"/threads/{thread['id']}/exec", command=["true"])
    worker = team.using(team.worker_token())
    lease = team.using(worker.post("/worker/claim", worker="test", protocol=1)["lease"])
    lease.post(
        f"/leases/{thread['id']}/report",
        serial=1,
        approvals=[{"place": "x", "request": {}}],
        artifact={"name": "a", "bytes": 6, "part": 0, "data": base64.b64encode(b"GIF89a").decode()},
    )
    things = dict.fromkeys(["run", "thread", "lease", "other"], thread["id"])
    things |= {"owner": "acme", "name": "project", "number": "1", "member": "spare", "file": "pack"}
    things["project"] = team.post("/projects", name="spare")["name"]
    things["token"] = creator.post("/tokens", name="spare", grants={})["id"]
    things["approval"] = team.every("/approvals")[0]["id"]
    things["secret"] = team.post("/secrets", name="A", value="b")["id"]
    things["mcp"] = team.post("/mcp", name="notes", url="https://notes.test/")["id"]
    things["connection"] = team.post(
        "/connections", name="codex", login=json.loads(Login().file())
    )["id"]
    things["artifact"] = team.every(f"/runs/{thread['id']}/artifacts")[0]["id"]
    team.call("PUT", "/workspace/policy", {"share_artifacts": True})
    share = creator.post(f"/artifacts/{things['artifact']}/shares")
    things |= {"share": share["id"], "link": share["url"].rpartition("/")[2]}
    things["preview"] = creator.post(f"/threads/{thread['id']}/previews", port=3000)["id"]
    things |= {"asset": "index.html", "team": "T1", "place": "C1"}
    team.call("PUT", "/slack/channels/C1", {"channel": "general"})
    return team, things, creator


def client_for(who, team, creator):
    if who in ("member", "admin", "owner"):
        return team.member("tested", who, grants=GENERAL)
    return {
        "no token": lambda: team.using(""),
        "empty token": lambda: team.using(team.post("/tokens", name="x", grants={})["token"]),
        "creator": lambda: creator,
        "onboarder": lambda: team.member("tested", grants={"actions": ["repo:write"]}),
        "admin with all": lambda: team.member(
            "tested", "admin", grants=GENERAL | {"actions": ["all"]}
        ),
        "operator": lambda: team,
        "other workspace": lambda: team.using(team.post("/workspaces", name="other")["token"]),
    }[who]()


@pytest.mark.parametrize("who", MAY)
def test_every_route_for_every_role(site, project, who):
    team, things, creator = furnish(site, project)
    api = client_for(who, team, creator)
    needs = {name: level for level, names in ROUTES.items() for name in names.split()}
    routes = [
        (method.upper(), path, operation["operationId"])
        for path, item in team.document["paths"].items()
        for method, operation in item.items()
        if method != "parameters"
    ]
    assert sorted(name for *_, name in routes) == sorted(needs)

    # What removes a thing comes last. A body that is wrong is refused only after the table.
    for method, path, name in sorted(
        routes,
        key=lambda x: (
            x[0] == "DELETE",
            x[2] in ("delete_repository", "delete_slack"),
            x[2] in ("cancel_run", "stop_thread"),
        ),
    ):
        body = {"wrong": 1} if method != "GET" else None
        origin = {"Origin": f"http://127.0.0.1:{api.port}"} if name == "sign_in" else {}
        reply = api.send(method, path.format(**things), body, **origin)
        names_ours = re.search("{(?!place)", path) and needs[name] not in ("nobody", "operator")
        has_no_right = who == "empty token" and name not in ANY_TOKEN
        if needs[name] == "anyone":
            stranger = team.using("").send(method, path.format(**things), body)
            assert reply.status == stranger.status, name
            assert (reply.status < 400) == (name not in SIGNED_OR_UNSET), (name, reply.body)
        elif who == "no token" or re.search("/(leases|history)/", path):
            assert reply.status == 401, name
        elif names_ours and (
            who == "other workspace"
            or has_no_right
            or (name in UNSEEN and needs[name] not in MAY[who])
        ):
            absent = api.send(method, path.format(**dict.fromkeys(things, "9")), body)
            assert (reply.status, reply.body) == (404, absent.body), name
        elif (who, name) == ("other workspace", "delete_slack_channel"):
            assert (reply.status, len(team.every("/slack/channels"))) == (404, 1)
        elif needs[name] in MAY[who] or name in ANY_TOKEN:
            assert reply.status in (200, 201, 400, 409), (name, reply.body)
        else:
            assert reply.status == 403, (name, reply.body)


def test_another_workspace_lists_nothing_of_ours(site, project):
    team, _, _ = furnish(site, project)
    other = team.using(team.post("/workspaces", name="other")["token"])
    lists = "runs threads approvals secrets connections mcp repositories slack/channels audit"
    for path in lists.split():
        assert team.every(f"/{path}") and not other.every(f"/{path}"), path
    assert [len(other.every(f"/{path}")) for path in ["members", "tokens", "projects"]] == [1] * 3
    assert other.refusal("POST", "/runs", command=["true"], repository=project.name).startswith(
        "404"
    )


def test_an_installation_belongs_to_one_workspace(site, hub, project):
    team = site.serve().admin
    other = team.using(team.post("/workspaces", name="other")["token"])
    theirs = hub.add("other/project", installation=2)
    team.post("/repositories", name=project.name)
    absent = other.refusal("POST", "/repositories", name="acme/absent")
    for name in [project.name, theirs.name]:
        assert other.refusal("POST", "/repositories", name=name) == absent
    team.call("PUT", "/installations/2", {"workspace": "other"})
    other.post("/repositories", name=theirs.name)
    assert team.refusal("POST", "/repositories", name=theirs.name) == absent
    assert team.refusal("PUT", "/installations/2", workspace="default").startswith("409")


def test_restricted_repositories_and_channels_look_absent(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    runs = [team.start("true", repository=project.name), team.start("true", channel="ops")]
    for scope in ["repo:acme/project", "channel:ops"]:
        team.post("/secrets", name="A", value="b", scope=scope)
    team.call("PUT", "/workspace/restrict", {"repos": ["Acme/Project"]})
    narrow = team.using(
        team.post("/tokens", name="x", grants={"actions": ["all"], "repos": ["acme/else"]})["token"]
    )
    granted = team.member("granted", grants={"repos": ["acme/project"], "channels": ["ops"]})
    for api in [team.member("admin-too", "admin"), narrow]:
        assert api.every("/runs") == api.every("/repositories") == api.every("/secrets") == []
        shown = str(
            [api.get(f"/{x}") for x in ["audit", "members", "tokens", "workspace/restrict"]]
        )
        assert "acme/project" not in shown.lower() and "ops'" not in shown
        for path in ["/repositories/acme/project", *[f"/runs/{x['id']}" for x in runs]]:
            assert api.refusal("GET", path).startswith("404")
        for where in [{"repository": project.name}, {"channel": "ops"}]:
            assert api.refusal("POST", "/runs", command=["true"], **where).startswith("404")
    assert len(granted.every("/runs")) == 2
    granted.start("true", repository=project.name, channel="ops")


def test_restricted_agents_need_a_grant(site):
    team = site.serve().admin
    member = team.member("plain")
    thread = member.post("/threads", agent="claude")
    team.call("PUT", "/workspace/restrict", {"agents": ["claude", "research"]})
    granted = team.member("granted", grants={"actions": ["agent:run:claude", "agent:run:research"]})
    for request in [
        {"command": ["npx", "@anthropic-ai/claude-code"]},
        {"prompt": "x", "agent": "claude"},
        {"prompt": "x", "profile": "research"},
    ]:
        assert "is restricted" in member.refusal("POST", "/runs", **request)
        granted.post("/runs", **request)
    member.post("/runs", prompt="x")
    assert "is restricted" in member.refusal("POST", f"/threads/{thread['id']}/messages", text="x")


def listing(api, *actions):
    """With a token of the same member that has only these actions."""
    grants = ALL | {"actions": list(actions)}
    return api.using(api.post("/tokens", name="narrow", grants=grants)["token"])


def test_a_restriction_is_not_lifted_or_got_round_by_those_it_binds(site):
    team = site.serve().admin
    team.call("PUT", "/workspace/restrict", {"agents": ["claude"], "repos": ["acme/hidden"]})
    owner = team.member("an-owner", "owner")
    assert "all repositories" in owner.refusal("PUT", "/workspace/restrict", repos=[])
    mine = {"name": "mine", "options": {"agent": "claude"}}
    assert owner.refusal("POST", "/projects", **mine).startswith(
        "403 the agent claude is restricted"
    )
    secret = {"name": "A", "value": "b", "scope": "channel:ops"}
    assert owner.refusal("POST", "/secrets", **secret) == "404 there is no such channel"
    team.post("/projects", **mine)
    team.post("/secrets", **secret)


def test_an_action_does_not_bring_those_that_it_would_amount_to(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    reads = ["run:read", "project:read"]

    for writes in [{"publish": {}}, {"push": True}]:
        request = {"command": ["true"], "repository": project.name} | writes
        refusal = listing(team, *reads, "run:write").refusal("POST", "/runs", **request)
        assert "needs the permission run:publish" in refusal
        listing(team, *reads, "run:write", "run:publish").post("/runs", **request)

    team.post("/connections", name="codex", login=json.loads(Login(3600).file()))
    lent = {"name": "lent", "options": {"connection": "codex"}}
    assert "no such connection" in listing(team, "project:write").refusal(
        "POST", "/projects", **lent
    )
    listing(team, "project:write", "secret:write").post("/projects", **lent)

    for lacking in [["run:manage"], ["secret:write"]]:
        refusal = listing(team, *reads, "project:write", *lacking).refusal(
            "DELETE", "/projects/lent"
        )
        assert "also deletes its runs and secrets" in refusal
    whole = listing(team, *reads, "project:write", "run:manage", "secret:write")
    whole.call("DELETE", "/projects/lent")


def test_a_token_makes_none_that_would_outgrow_it_when_its_member_is_promoted(site):
    member = site.serve().admin.member("plain")
    narrow = listing(member, "token:write")
    wider = {"actions": ["token:write", "secret:write"]}
    assert "lists more" in narrow.refusal("POST", "/tokens", name="x", grants=wider)
    member.post("/tokens", name="x", grants=wider)


def test_nobody_gives_what_they_do_not_have(site):
    team = site.serve().admin
    admin, member = team.member("an-admin", "admin"), team.member("a-member")
    team.post("/members", name="onboarder", grants={"actions": ["repo:write"]})
    team.post("/members", name="second-owner", role="owner")
    for fields in [
        {"role": "owner"},
        *[{"role": "admin", "grants": {x: ["all"]}} for x in ALL],
        {"grants": {"actions": ["repo:write"]}},
        {"grants": {"actions": ["workspace:write"]}},
        {"grants": {"actions": ["agent:run:x"]}},
        {"grants": {"repos": ["a/b"]}},
    ]:
        assert admin.refusal("POST", "/members", name="new", **fields).startswith("403"), fields
        assert admin.refusal("PATCH", "/members/an-admin", **fields).startswith("403"), fields
    for name in ["admin", "second-owner", "onboarder"]:
        assert admin.refusal("POST", "/tokens", name="x", member=name, grants=ALL).startswith("403")
        assert admin.refusal("PATCH", f"/members/{name}", github_id=account("x")["id"]).startswith(
            "403"
        )
        assert admin.refusal("DELETE", f"/members/{name}").startswith("403")
    assert member.refusal("POST", "/tokens", name="x", member="an-admin", grants={}).startswith(
        "403"
    )
    assert "only an admin or an owner" in team.refusal(
        "PATCH", "/members/a-member", grants={"actions": ["all"]}
    )
    assert "cannot be granted" in team.refusal(
        "PATCH", "/members/a-member", grants={"actions": ["worker:run"]}
    )
    assert "must stay an owner" in team.refusal("PATCH", "/members/admin", role="admin")
    other = team.using(team.post("/workspaces", name="other")["token"])
    assert "must keep an owner" in other.refusal("DELETE", "/members/admin")
    worker = other.using(other.worker_token())
    assert worker.send("POST", "/worker/claim", {"worker": "x", "protocol": 1}).status == 403

    listed = {"actions": ["token:write", "run:read"]}
    short = team.post("/tokens", name="short", grants=listed, expires_in="1h")
    narrow = team.using(short["token"])
    assert narrow.get("/me")["actions"] == ["run:read", "token:write"]
    for grants in [
        {"actions": ["all"]},
        {"actions": ["run:write"]},
        {"actions": ["worker:run"]},
        {"repos": ["a/b"]},
        {"repos": ["all"]},
        {"channels": ["x"]},
    ]:
        assert narrow.refusal("POST", "/tokens", name="x", grants=grants).startswith("403"), grants
    assert narrow.post("/tokens", name="x", grants=listed)["expires"] == short["expires"]
    assert (
        team.using(team.post("/tokens", name="x", grants=ALL, expires_in="0")["token"])
        .send("GET", "/me")
        .status
        == 401
    )


def test_a_member_who_is_removed_keeps_nothing(site):
    team = site.serve().admin
    member = team.member("leaver")
    team.post("/secrets", name="A", value="b", scope="user:leaver")
    run = member.start("true")
    stream = member.events(team.start("true"))
    next(stream)
    team.call("DELETE", "/members/leaver")
    assert member.send("GET", "/me").status == 401
    assert list(stream) == []
    assert team.state(run)["status"] == "cancelled"
    assert team.every("/secrets") == []
    trail = [(x["actor"], x["operation"], x["detail"].get("name")) for x in team.every("/audit")]
    assert trail[0] == ("admin", "delete_member", "leaver")
    assert ("leaver", "create_run", None) in trail


@pytest.mark.parametrize(("removed", "status"), [(False, 201), (True, 401)])
def test_a_request_that_is_held_open_ends_with_its_token(site, removed, status):
    team = site.serve().admin
    token, body = team.member("leaver", "admin").token, b'{"name": "friend", "role": "member"}'
    head = f"POST /api/v1/members HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n"
    with socket.create_connection(("127.0.0.1", team.port), 60) as link, link.makefile() as replies:
        link.sendall(f"{head}Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n".encode())
        assert replies.readline().split()[1] == "100" and replies.readline() == "\n"
        if removed:
            team.call("DELETE", "/members/leaver")
        link.sendall(body)
        assert replies.readline().split()[1] == str(status)
    assert ("friend" in [each["name"] for each in team.every("/members")]) != removed


def test_a_token_that_was_made_for_another_ends_with_its_makers_rights(site):
    team = site.serve().admin
    admin = team.member("an-admin", "admin")
    promoted, plain = admin.member("promoted"), admin.member("plain")
    child = plain.using(plain.post("/tokens", name="child", grants=ALL)["token"])
    team.call("PATCH", "/members/promoted", {"role": "owner"})
    assert [x.send("GET", "/me").status for x in [promoted, plain, child]] == [401, 200, 200]
    team.call("DELETE", "/members/an-admin")
    assert [x.send("GET", "/me").status for x in [plain, child]] == [401, 401]


@pytest.mark.parametrize("removed", ["first", "second"])
def test_a_token_ends_with_the_rights_of_each_maker_in_its_line(site, removed):
    team = site.serve().admin
    first = team.member("first", "admin")
    third = first.member("second", "admin").member("third", "admin")
    team.call("PATCH", f"/members/{removed}", {"github_id": 7})
    assert third.send("GET", "/me").status == 200
    team.call("DELETE", f"/members/{removed}")
    assert third.send("GET", "/me").status == 401


def test_a_line_of_makers_is_bounded(site):
    last = site.serve().admin
    for number in range(16):
        last = last.member(f"heir-{number}", "admin")
    last.post("/tokens", name="mine", grants=ALL)
    refusal = last.refusal("POST", "/tokens", name="theirs", member="heir-0", grants=ALL)
    assert refusal.startswith("409") and "16 members" in refusal


def test_what_is_out_of_sight_is_not_reached_by_another_way(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    team.post("/projects", name="other")
    team.post(f"/runs/{team.start('true', project='other', channel='ops')['id']}/cancel")
    team.call("PUT", "/workspace/restrict", {"repos": [project.name]})
    admin = team.member("an-admin", "admin", grants={"actions": ["all"]})
    assert admin.refusal("PUT", "/projects/default", options={}).startswith("403")
    assert admin.refusal("DELETE", "/projects/other").startswith("403")
    assert ".git" in admin.refusal("POST", "/repositories", name=f"{project.name}.git.git")
    narrow = team.using(team.post("/tokens", name="x", grants={"actions": ["all"]})["token"])
    path = f"/threads/{team.post('/threads')['id']}/exec"
    assert "more grants" in narrow.refusal("POST", path, command=["true"])
