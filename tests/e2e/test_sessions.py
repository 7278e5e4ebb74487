"""Signing in to the dashboard, by token and with GitHub, as a server sees it."""

import json
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from support import SOURCE
from support.api import ALL
from support.github.repository import account
from support.postgres import free_port
from support.preview import Visitor, dashboard
from support.upstream import Response

SESSION, ME = "/api/v1/session", "/api/v1/me"
WEEK_SECONDS = 7 * 24 * 60 * 60


def cookies_of(reply):
    """Each one's value and attributes, by its name."""
    fields = [x.split("; ") for x in reply.headers.get_all("set-cookie", [])]
    return {x[0].partition("=")[0]: (x[0].partition("=")[2], set(x[1:])) for x in fields}


def test_a_sessions_cookie_is_safe_and_is_no_token(site):
    team = site.serve().admin
    visitor = Visitor(team.port, f"http://127.0.0.1:{team.port}")
    assert not visitor.json(SESSION)["signed_in"]
    reply = team.send("POST", "/session", Origin=visitor.origin)
    value, attributes = cookies_of(reply)["__Host-postern"]
    assert attributes == {
        "Path=/",
        "Secure",
        "HttpOnly",
        "SameSite=Strict",
        f"Max-Age={WEEK_SECONDS}",
    }
    visitor.keep_cookie(reply)
    assert visitor.json(SESSION)["signed_in"] and visitor.json(ME)["member"] == "admin"
    assert value.encode() not in site.dump()
    assert team.using(value).refusal("GET", "/me").startswith("401")
    for cookie in [f"__Host-postern={team.token}", f"__host-postern={value}"]:
        assert visitor.send(ME, Cookie=cookie).status == 401
    assert visitor.send(SESSION, "POST", Origin=visitor.origin).status == 403


def test_a_session_serves_the_dashboards_origin_alone(site):
    team = site.serve().admin
    visitor, body = dashboard(team), json.dumps({"name": "KEY", "value": "made-up"})
    preview = f"http://a.preview.localhost:{team.port}"
    for origin in ["https://other.test", preview, f"{visitor.origin}0", "null"]:
        refused = visitor.send("/api/v1/secrets", "POST", body, Origin=origin)
        assert (refused.status, b"dashboard's own pages" in refused.body) == (403, True)
        assert visitor.send(ME, Origin=origin).status == 403
        assert team.send("POST", "/session", Origin=origin).status == 403
    assert visitor.send("/api/v1/secrets", "POST", body, Origin="").status == 403
    for place, status in [("cross-site", 403), ("same-site", 403), ("same-origin", 200)]:
        assert visitor.send(ME, Origin="", Sec_Fetch_Site=place).status == status
    assert not team.every("/secrets")
    assert visitor.json("/api/v1/secrets", "POST", body)["name"] == "KEY"


def test_a_session_has_its_tokens_limits(site):
    team = site.serve().admin
    token = team.post("/tokens", name="short", grants={"actions": ["run:read"]}, expires_in="1h")
    visitor = dashboard(team.using(token["token"]))
    assert visitor.json(ME)["actions"] == ["run:read"]
    assert site.sql("SELECT expires FROM tokens WHERE is_session = 1") == str(token["expires"])
    team.call("DELETE", f"/tokens/{token['id']}")
    assert visitor.send(ME).status == 401


def test_a_session_ends(site):
    team = site.serve().admin
    leaving, expiring, removed = (dashboard(x) for x in [team, team, team.member("mate")])
    assert "Max-Age=0" in cookies_of(leaving.send(SESSION, "DELETE"))["__Host-postern"][1]
    assert [x.send(ME).status for x in [leaving, expiring, removed]] == [401, 200, 200]
    team.call("DELETE", "/members/mate")
    assert [x.send(ME).status for x in [expiring, removed]] == [200, 401]
    site.sql("UPDATE tokens SET expires = 1 WHERE is_session = 1")
    assert expiring.send(ME).status == 401 and not expiring.json(SESSION)["signed_in"]


def test_a_member_has_twenty_sessions_and_an_integration_none(site):
    team = site.serve().admin
    visitors = [dashboard(team) for _ in range(21)]
    assert [x.send(ME).status for x in visitors] == [401] + [200] * 20
    token = team.post("/tokens", name="portal", grants=ALL, origin="https://portal.test")["token"]
    assert team.using(token).send("POST", "/session", Origin=visitors[0].origin).status == 403


def test_each_file_of_the_dashboard_is_served_under_a_strict_policy(site):
    anybody = site.serve().admin.using("")
    page = anybody.send("GET", "/")
    policy = dict(x.split(" ", 1) for x in page.headers["content-security-policy"].split("; "))
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert set(policy.values()) == {"'none'", "'self'"}
    for name in ["default-src", "base-uri", "form-action", "frame-ancestors", "trusted-types"]:
        assert policy[name] == "'none'"
    for file in (SOURCE / "web").iterdir():
        reply = anybody.send("GET", f"/assets/{file.name}")
        is_served = file.suffix in [".html", ".js", ".css", ".svg"]
        assert reply.body == file.read_bytes() if is_served else reply.status == 404
        assert reply.headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in anybody.send("GET", "/session").headers["content-security-policy"]
    visitor = Visitor(anybody.port, f"http://127.0.0.1:{anybody.port}")
    assert visitor.send("/", If_None_Match=page.headers["etag"]).status == 304


class Flow(Visitor):
    """A browser that has been sent to GitHub, and is about to come back to `back`."""

    def __init__(self, server, hub, query="", agrees=True):
        super().__init__(server.port, server.url)
        self.begun = self.send(f"/auth/github{query}")
        self.keep_cookie(self.begun)
        url = self.begun.headers["location"]
        assert url.startswith("https://github.com/login/oauth/authorize?")
        self.back = dict(parse_qsl(urlsplit(hub.oauth.answer(url, agrees)).query))

    def finish(self, **changed):
        """Returns the problem, or "" once it has a session."""
        query = urlencode({name: x for name, x in (self.back | changed).items() if x})
        reply = self.send(f"/auth/github/callback?{query}", Sec_Fetch_Site="cross-site")
        cookies = cookies_of(reply)
        assert reply.status == 303 and "Max-Age=0" in cookies.pop("__Host-postern-oauth")[1]
        if not cookies:
            return reply.headers["location"].removeprefix("/#/sign-in?problem=")
        assert reply.headers["location"] == "/#/"
        self.fields["Cookie"] = f"__Host-postern={cookies['__Host-postern'][0]}"
        return ""


@pytest.fixture
def server(site, hub):
    """One that signs in with GitHub, and whose member "mate" has an account there."""
    port = free_port()
    started = site.serve(port=port, **hub.oauth.register(f"http://127.0.0.1:{port}"))
    started.admin.post("/members", name="mate", github_id=account("mate")["id"])
    return started


def test_a_member_signs_in_with_github(server, site, hub):
    flow = Flow(server, hub)
    _, attributes = cookies_of(flow.begun)["__Host-postern-oauth"]
    assert attributes == {"Path=/", "Secure", "HttpOnly", "SameSite=Lax", "Max-Age=600"}
    assert flow.finish() == ""
    assert (flow.json(ME)["member"], flow.json(ME)["role"]) == ("mate", "member")
    assert flow.send("/api/v1/secrets").status == 403
    assert ("mate", "sign_in") in [
        (x["actor"], x["operation"]) for x in server.admin.every("/audit")
    ]
    kept = site.dump() + server.text().encode() + str(flow.begun.headers).encode()
    for secret in [hub.minted[-1].value, hub.oauth.client_secret, flow.back["code"]]:
        assert secret.encode() not in kept


def test_a_return_from_github_needs_this_browsers_state(server, hub):
    mine, theirs = Flow(server, hub), Flow(server, hub)
    for state in ["", "wrong", theirs.back["state"]]:
        assert mine.finish(state=state) == "expired"
    theirs.fields.clear()
    assert theirs.finish() == "expired"
    assert not hub.requests
    assert mine.finish() == ""


def test_a_code_serves_once_and_only_the_browser_that_asked(server, hub):
    mine, theirs = Flow(server, hub), Flow(server, hub)
    assert mine.finish(code=theirs.back["code"]) == "github"
    before = dict(mine.fields)
    assert mine.finish() == ""
    mine.fields = before
    assert mine.finish() == "github"


def test_a_stranger_and_one_who_declines_get_no_session(server, hub):
    assert Flow(server, hub, agrees=False).finish() == "denied"
    hub.oauth.visitor = "admin"  # a member's name, but nobody's id
    assert Flow(server, hub).finish() == "stranger"


def test_an_account_in_several_workspaces_says_which(server, hub):
    other = server.admin.using(server.admin.post("/workspaces", name="other")["token"])
    assert Flow(server, hub, "?workspace=other").finish() == "stranger"
    other.post("/members", name="guest", github_id=account("mate")["id"])
    assert Flow(server, hub).finish() == "several"
    assert Flow(server, hub, "?workspace=other%0d%0a;x").finish() == "stranger"
    flow = Flow(server, hub, "?workspace=Other")
    assert (flow.finish(), flow.json(ME)["member"]) == ("", "guest")


def test_a_session_from_github_ends_when_the_account_is_taken_off(server, hub):
    team, flow = server.admin, Flow(server, hub)
    by_token = dashboard(
        team.using(team.post("/tokens", name="x", member="mate", grants=ALL)["token"])
    )
    flow.finish()
    team.call("PATCH", "/members/mate", {"github_id": account("mate")["id"], "slack_id": "U1"})
    assert flow.send(ME).status == 200
    team.call("PATCH", "/members/mate", {"github_id": 0})
    assert [x.send(ME).status for x in [flow, by_token]] == [401, 200]


def test_the_log_says_why_github_did_not_confirm(server, hub):
    hub.meddle = lambda x, serve: Response(503) if x.path == "/user" else serve()
    assert Flow(server, hub).finish() == "github"
    hub.oauth.client_secret = "another"
    assert Flow(server, hub).finish() == "github"
    hub.oauth.callback = "https://other.test/"
    assert Flow(server, hub).finish() == "github"
    assert [(x["step"], x["why"]) for x in server.logged("oauth_failed")] == [
        ("user", "an unexpected reply"),
        ("token", "incorrect_client_credentials"),
        ("authorize", "redirect_uri_mismatch"),
    ]


def test_one_address_cannot_have_github_asked_without_end(site, hub):
    port = free_port()
    server = site.serve("--proxies=1", port=port, **hub.oauth.register(f"http://127.0.0.1:{port}"))
    server.admin.post("/members", name="mate", github_id=account("mate")["id"])
    eager, other = Flow(server, hub), Flow(server, hub)
    eager.fields["X-Forwarded-For"], other.fields["X-Forwarded-For"] = "192.0.2.1", "192.0.2.2"
    problems = [eager.finish(code="wrong") for _ in range(30)]
    assert problems[:20] == ["github"] * 20 and "busy" in problems
    assert len(hub.requests) == problems.count("github")
    assert other.finish() == ""


def test_a_server_with_no_client_id_offers_no_github(site):
    anybody = site.serve().admin.using("")
    assert not anybody.get("/session")["github"]
    for path in ["/auth/github", "/auth/github/callback?code=x"]:
        assert "no POSTERN_GITHUB_CLIENT_ID" in anybody.refusal("GET", path)
