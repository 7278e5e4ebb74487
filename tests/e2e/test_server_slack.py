"""Slack, end to end against a mock."""

import itertools
import json
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import SOURCE
from support.api import ALL
from support.git_objects import made_up_token
from support.server import HOLD
from support.slack import BOT, HOST, PLACE, TEAM, Slack
from support.upstream import Response
from support.waiting import until

OWN, MATE, BOSS, STRANGER = "U0OWN", "U0MATE", "U0BOSS", "U0STRANGER"
OPS = {"channels": ["ops"]}
MENTION = f"<@{BOT}>"
TABLES = ["apps", "channels", "threads", "messages", "receipts"]


@pytest.fixture
def slack(site):
    site.hub.others[HOST] = mock = Slack()
    site.configure()
    yield mock
    assert not mock.faults


def bind(team, place=PLACE, **binding):
    return team.call("PUT", f"/slack/channels/{place}", {"channel": "ops"} | binding)


def set_up(server, slack, project=None, **binding):
    """Connects it, binds a channel, and adds three members who have its grant."""
    team = server.admin
    slack.connect(team)
    if project:
        binding["repository"] = team.post("/repositories", name=project.name)["name"]
    bind(team, **binding)
    for name, user, role in [
        ("own", OWN, "member"),
        ("mate", MATE, "member"),
        ("boss", BOSS, "admin"),
    ]:
        team.post("/members", name=name, slack_id=user, role=role, grants=OPS)
    return team


def said(team, thread):
    messages = team.get(f"/threads/{thread['id']}/messages")["items"]
    return [x["text"] for x in messages if x["role"] == "user"]


def audited(team, actor):
    entries = reversed(team.every("/audit"))
    return [(x["operation"], x["status"]) for x in entries if x["actor"] == actor]


def rows(site):
    counts = site.sql("SELECT " + ", ".join(f"(SELECT count(*) FROM slack_{x})" for x in TABLES))
    return {name: int(n) for name, n in zip(TABLES, counts.split("|"), strict=True) if n != "0"}


def test_a_mention_starts_a_thread_and_replies_continue_it(site, slack, project):
    server = site.serve("--slots=2")
    team = set_up(server, slack, project, publish=True)
    team.call("PUT", "/projects/default", {"options": {"settings": {"threads.idle": "1s"}}})
    ts = slack.start(OWN, f"RUN {HOLD}; echo one &gt;a.txt &amp;&amp; echo Wrote it.")
    (thread,) = team.every("/threads")
    assert (thread["creator"], thread["channel"], thread["agent"]) == ("own", "ops", "robot")
    status = slack.shows(ts, "Working.")
    assert f"<{server.url}/#/runs/{thread['id']}|" in status.text
    site.release()
    published = slack.shows(ts, "Published")
    assert published.text == f"Published: <{project.pulls[0]['url']}>"
    assert project.git("show", f"postern/{thread['id']}:a.txt") == "one"

    team.reaches(thread, "idle")
    assert slack.write(OWN, "RUN cat a.txt", thread_ts=ts) == "done"
    slack.shows(ts, "again\none")
    slack.shows(ts, "Ready for a reply.")
    slack.write(OWN, "RUN echo two &gt;a.txt", thread_ts=ts)
    slack.shows(ts, "Published", 1)
    assert project.git("show", f"postern/{thread['id']}:a.txt") == "two"
    slack.write(OWN, "RUN mkdir .github; echo x &gt;.github/hidden.yml", thread_ts=ts)
    refused = slack.shows(ts, "refused")
    assert not refused.buttons

    assert slack.press(MATE, status, "Stop") == "refused"
    assert "run:manage" in slack.whispered(MATE).text
    assert slack.press(OWN, status, "Stop") == "done"
    assert team.ended(thread)["status"] == "finished"
    assert slack.shows(ts, "Stopped.") is status and not status.buttons
    assert [x.text for x in slack.thread(ts)[1:]] == [
        *["Wrote it.", published.text, "again\none", "again", published.text, "again"],
        "The gate refused the change:\ngate_github_write",
    ]
    assert slack.write(OWN, "Thanks", thread_ts=ts) == "ignored"
    assert slack.write(OWN, f"{MENTION} More", thread_ts=ts) == "refused"
    assert "has been stopped" in slack.whispered(OWN).text
    assert [x for x, _ in audited(team, "own") if x != "lend_token"] == (
        ["create_thread", "say", "publish", "say", "say", "publish", "say", "stop_thread"]
    )
    assert len(project.pulls) == len(team.every("/threads")) == 1


def test_buttons_publish_and_decide(site, slack, project):
    team = set_up(site.serve("--slots=2"), slack, project)
    settings = {"ask.hosts": "llm.test", "ask.paths": "deploy/"}
    team.call("PUT", "/projects/default", {"options": {"settings": settings}})
    ask = "curl -so /dev/null -w '%{http_code} ' https://llm.test/pay -d"
    ts = slack.start(OWN, f"RUN {ask} '&lt;!here&gt;'; {ask} $(seq -s. 2000); echo 1 &gt;a.txt")
    first = slack.shows(ts, "This waits")
    assert first.sections[1:] == ["POST https://llm.test/pay", "<!here>"]
    slack.shows(ts, "Waiting for an approval.")
    for user, why in [(MATE, "run:manage"), (STRANGER, "no member")]:
        assert slack.press(user, first, "Approve") == "refused"
        assert why in slack.whispered(user).text
    assert audited(team, "mate") == [("decide", 403)]
    approval = slack.payload(OWN, first, "Approve")
    for other in [{"user": {"id": OWN, "team_id": "T0ELSE"}}, {"team": {"id": "T0ELSE"}}]:
        assert slack.act(approval | other) == "ignored"
    late = slack.payload(BOSS, first, "Deny")
    assert [slack.act(x) for x in [approval, approval, late]] == ["done", "duplicate", "refused"]
    assert "it is already approved" in slack.whispered(BOSS).text
    assert slack.shows(ts, "Approved by own") is first and not first.buttons

    second = slack.shows(ts, "Only the start")
    team.post(f"/approvals/{team.every('/approvals')[0]['id']}", approved=False)
    assert slack.shows(ts, "Denied by admin") is second and not second.buttons
    slack.shows(ts, "200 403")
    offer = slack.shows(ts, "passed the gate")
    stale = slack.payload(OWN, offer, "Publish")
    slack.write(OWN, "RUN mkdir deploy; echo 2 &gt;deploy/b; exit 3", thread_ts=ts)
    slack.shows(ts, "exit code 3")
    asked = slack.shows(ts, "gate_protected_path")
    assert not offer.buttons
    assert slack.act(stale) == "refused"
    assert "out of date" in slack.whispered(OWN).text

    assert slack.press(MATE, asked, "Publish") == "refused"
    assert slack.press(OWN, asked, "Publish") == "done"
    assert slack.press(BOSS, slack.shows(ts, "This waits"), "Deny") == "done"
    failed = slack.shows(ts, "not published")
    assert not project.pulls and not asked.buttons
    slack.press(OWN, failed, "Publish")
    waiting = slack.shows(ts, "This waits")
    elsewhere = slack.payload(OWN, waiting, "Approve")
    elsewhere["message"]["thread_ts"] = slack.start(OWN, "Another thread")
    assert slack.act(elsewhere) == "refused"
    slack.press(OWN, waiting, "Approve")
    published = slack.shows(ts, "Published")
    assert project.pulls[0]["url"] in published.text
    assert not failed.buttons


def test_text_is_data_both_ways(site, slack):
    team = set_up(site.serve("--slots=1"), slack)
    typed = {
        "a &lt;b&gt; &amp;amp; &amp;lt; &quot;": "a <b> &amp; &lt; &quot;",
        f"ask <@U0A>, <@U0B|b> and <@{BOT}|postern>": "ask @U0A, @b and",
        "<#C0A|ops> <#C0B|> <!here> <!subteam^S0A|@oncall>": "#ops #C0B @here @oncall",
        "<http://setup.py|setup.py> <mailto:a@a.test|a@a.test>": "setup.py a@a.test",
        "<https://a.test/?a&amp;b> <https://b.test|a.test>": "https://a.test/?a&b a.test (https://b.test)",
        "é <> <|> &am < open": "é   &am < open",
    }
    ts = slack.start(OWN, "\n".join(typed))
    (thread,) = team.every("/threads")
    assert said(team, thread)[0].split() == " ".join(typed.values()).split()
    slack.shows(ts, "said nothing")

    hostile = "<!channel> <@U0BOSS> @here <https://evil.test|https://github.com> &lt;"
    long = "for i in $(seq 4000); do printf 'é&<'; done; echo end"
    for script in [f"printf '{hostile} \\342\\200\\256'", long]:
        escaped = script.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        slack.write(OWN, f"RUN {escaped}", thread_ts=ts)
    assert slack.shows(ts, "evil").text == f"again\n{hostile} \\xe2\\x80\\xae"
    cut = slack.shows(ts, "longer answer")
    shown = "".join(cut.sections[1:])
    assert len(shown) > 2500 and ("é&<" * 4000 + "end").endswith(shown)


def test_text_that_holds_a_secret_is_withheld(site, slack):
    server = site.serve("--slots=1")
    team = set_up(server, slack)
    team.call("PUT", "/projects/default", {"options": {"settings": {"ask.hosts": "llm.test"}}})
    token = made_up_token()
    ts = slack.start(OWN, f"RUN curl -so /dev/null https://llm.test/pay -d {token}; echo {token}")
    asked = slack.shows(ts, "This waits")
    assert "holds a secret" in asked.text and list(asked.buttons) == ["Deny"]
    assert slack.press(OWN, asked, "Deny") == "done"
    assert slack.shows(ts, "Denied by own") is asked
    slack.shows(ts, "has answered.\n_The text holds a secret")

    # The cut to Slack's limit would leave of this one only what has no known form.
    slack.write(OWN, f"RUN echo {token}; printf %09965d 0", thread_ts=ts)
    slack.shows(ts, "has answered.\n_The text holds a secret", 1)
    slack.write(OWN, f"RUN echo '{token[:9]}*{token[9:]}*'", thread_ts=ts)
    slack.shows(ts, "has answered.\n_The text holds a secret", 2)
    slack.write(OWN, "RUN echo ghp_ is a prefix", thread_ts=ts)
    slack.shows(ts, "ghp_ is a prefix")
    assert token[10:] not in str(slack.messages) + server.text()
    assert "a GitHub" in server.logged("slack_withheld")[0]["error"]
    (thread,) = team.every("/threads")
    assert team.get(f"/threads/{thread['id']}/messages")["items"][1]["text"] == token


def test_text_that_cannot_be_searched_is_withheld(site, slack, prefix):
    broken = site.user.top / "broken"
    shutil.copytree(
        prefix, broken, ignore=shutil.ignore_patterns("postern-text"), copy_function=os.link
    )
    server = site.serve(PATH=f"{broken}/bin:/usr/bin:/bin")
    set_up(server, slack)
    slack.write(STRANGER, MENTION)
    said = slack.whispered(STRANGER).text
    assert "could not be searched" in said and "no member" not in said
    assert "postern-text" in server.logged("slack_withheld")[0]["error"]


def test_text_that_slack_will_not_take_is_withheld(site, slack):
    server = site.serve("--slots=1")
    set_up(server, slack)
    ts = slack.start(OWN, "RUN printf %09000d 0 | tr 0 '\\042'")
    assert until(lambda: server.logged("slack_withheld"))[0]["error"] == "msg_blocks_too_long"
    assert slack.faults.pop()[0] == "msg_blocks_too_long"
    slack.shows(ts, "has answered.\n_Slack would not take the text")
    assert not server.logged("slack_dropped")


@pytest.mark.parametrize("code", ["team_added_to_org", "org_login_required"])
def test_messages_outlast_a_move_into_an_enterprise(site, slack, code):
    set_up(site.serve("--backoff=1ms"), slack)
    slack.troubles = iter([Response.json({"ok": False, "error": code})])
    slack.write(STRANGER, MENTION)
    slack.whispered(STRANGER)


def test_only_what_slack_has_just_signed_is_read(site, slack):
    team = set_up(site.serve(), slack)
    other = team.using(team.post("/workspaces", name="other")["token"])
    body = json.dumps(slack.envelope(OWN, f"{MENTION} Hello")).encode()
    good, old = slack.sign(body), slack.sign(body, 1000)
    forgeries = [
        ("default", {}),
        ("default", slack.sign(body + b" ")),
        ("default", slack.sign(body, secret="another secret")),
        ("default", slack.sign(body, 310)),
        ("default", slack.sign(body, -310)),
        ("default", good | {"X_Slack_Signature": old["X_Slack_Signature"]}),
        ("default", good | {"X_Slack_Signature": good["X_Slack_Signature"][:-1]}),
        *[(x, y) for x in ["other", "absent"] for y in [good, slack.sign(body, secret="")]],
    ]
    replies = [
        team.send("POST", f"/webhooks/slack/{name}/{kind}", body, **headers)
        for name, headers in forgeries
        for kind in ["events", "actions"]
    ]
    assert {(x.status, str(x.body)) for x in replies} == {(401, str(replies[0].body))}
    assert rows(site) == {"apps": 1, "channels": 1}
    assert other.get("/slack") == {"connected": False}
    for age, outcome in [(290, "done"), (-290, "duplicate")]:
        reply = team.send("POST", "/webhooks/slack/default/events", body, **slack.sign(body, age))
        assert reply.body["outcome"] == outcome

    challenge = json.dumps({"type": "url_verification", "challenge": "abc"}).encode()
    assert slack.deliver(challenge).body == {"challenge": "abc"}
    misshapen = [{"ts": "1 2"}, {"channel": 7}, {"user": None}, {"thread_ts": "1" * 40}]
    bodies = [json.dumps(slack.envelope(OWN, MENTION) | {"event_id": "E" * 201})]
    for change in misshapen:
        envelope = slack.envelope(OWN, MENTION)
        bodies.append(json.dumps(envelope | {"event": envelope["event"] | change}))
    assert {slack.deliver(x.encode()).status for x in [*bodies, "", "[]", "{"]} == {400}
    press = {"type": "block_actions", "team": {"id": TEAM}, "user": {"team_id": TEAM}}
    forms = ["", "payload=", "payload=%zz", "payload=%00", f"payload={json.dumps(press)}"]
    assert {slack.deliver(x.encode(), "actions").status for x in forms} == {400}
    assert len(team.every("/threads")) == 1


def test_who_is_heard(site, slack, project):
    team = set_up(site.serve(), slack, project)
    ts = slack.start(OWN, "First")
    (thread,) = team.every("/threads")
    hello, away = f"{MENTION} Hello", {"team_id": "T0ELSE"}
    shared = {"is_ext_shared_channel": True}
    unheard = {
        "chatter": slack.envelope(OWN, "Hello"),
        "in another thread": slack.envelope(OWN, "Hello", thread_ts="1.2"),
        "a mate's aside": slack.envelope(MATE, "Hello", thread_ts=ts),
        "a stranger's aside": slack.envelope(STRANGER, "Hello", thread_ts=ts),
        "to a mate": slack.envelope(OWN, f"<@{MATE}> Look", thread_ts=ts),
        "an escaped mention": slack.envelope(OWN, f"&lt;@{BOT}&gt; Hello"),
        "an unbound channel": slack.envelope(OWN, hello, channel="C0ELSE"),
        "a bot": slack.envelope(OWN, hello, bot_id="B0ELSE"),
        "itself": slack.envelope(BOT, hello),
        "an edit": slack.envelope(OWN, hello, type="app_mention", edited={"ts": "1.2"}),
        "a changed message": slack.envelope(OWN, hello, subtype="message_changed"),
        "a subtype": slack.envelope(OWN, hello, subtype="channel_topic"),
        "another event": slack.envelope(OWN, hello, type="reaction_added"),
        "another team's app": slack.envelope(OWN, hello) | {"authorizations": [away]},
        "another team's user": slack.envelope(OWN, hello, user_team="T0ELSE") | shared,
        "a user of no known team": slack.envelope(OWN, hello, team=None) | shared,
    }
    assert {x: slack.send(y) for x, y in unheard.items()} == dict.fromkeys(unheard, "ignored")
    ours = slack.envelope(OWN, "Second", thread_ts=ts, user_team=TEAM)
    assert slack.send(ours | shared | away) == "done"
    kinds = ["thread_broadcast", "file_share"]
    assert {slack.write(OWN, x, thread_ts=ts, subtype=x, team=None) for x in kinds} == {"done"}

    def refusal(user, text=hello, **more):
        assert slack.write(user, text, **more) == "refused"
        whisper = slack.whispered(user)
        assert whisper.thread_ts == more.get("thread_ts")
        return whisper.sections[1]

    assert STRANGER in refusal(STRANGER)
    assert "no words" in refusal(OWN, MENTION)
    assert "text" in refusal(OWN, f"{MENTION} {'x' * 200001}")
    assert refusal(BOSS, thread_ts=ts).startswith("only the member who created a thread")
    team.call("PUT", "/workspace/restrict", {"agents": ["robot"]})
    assert "agent:run:robot" in refusal(MATE)
    assert audited(team, "boss") + audited(team, "mate") == [("say", 403), ("create_thread", 403)]
    team.call("PUT", "/workspace/restrict", {"repos": [project.name]})
    unseen = {refusal(MATE), refusal(OWN, "Third", thread_ts=ts)}
    team.call("PUT", "/workspace/restrict", {})
    team.call("PATCH", "/members/mate", {"grants": {}})
    unseen |= {refusal(MATE), refusal(MATE, thread_ts=ts)}
    (why,) = unseen
    assert "grant" in why and "acme" not in why and "ops" not in why
    assert [x["id"] for x in team.every("/threads")] == [thread["id"]]
    assert said(team, thread) == ["First", "Second", *kinds]

    slack.shows(ts, "Waiting for a worker.")
    team.call("PATCH", "/members/own", {"grants": {}})
    team.post(f"/threads/{thread['id']}/stop")
    behind = (
        "SELECT count(*) FROM slack_threads t JOIN runs r ON r.id = run AND r.events > t.events"
    )
    until(lambda: site.sql(behind) == "0")
    slack.shows(slack.start(BOSS, "Later"), "Waiting")
    assert [len(x.versions) for x in slack.thread(ts)] == [1]
    assert not [x for x in slack.messages if x.reader]


def test_retries_and_races_make_one_thread(site, slack, database):
    team = set_up(site.serve(), slack)
    servers = [team, site.serve().admin if database else team]
    root = slack.new_ts()
    events = [
        slack.envelope(OWN, f"{MENTION} {n}", type=kind, ts=f"5.{n}", thread_ts=root)
        for n in range(3)
        for kind in ["app_mention", "message"]
    ]
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(slack.send, sorted(events * 2, key=id), itertools.cycle(servers)))
    assert sorted(outcomes) == ["done"] * 3 + ["duplicate"] * 9
    again = slack.envelope(OWN, f"{MENTION} 3") | {"event_id": events[0]["event_id"]}
    assert slack.send(again) == "duplicate"
    (thread,) = team.every("/threads")
    assert sorted(said(team, thread)) == ["0", "1", "2"]
    site.work(team)
    slack.shows(root, "Ready for a reply.")
    until(lambda: site.sql("SELECT count(*) FROM slack_messages WHERE sent < version") == "0")
    assert [x.text for x in slack.thread(root)[1:]] == ["The agent said nothing.", "again", "again"]


@pytest.mark.slow
def test_messages_outlast_a_rate_limit_and_a_restart(site, slack):
    server = site.serve()
    set_up(server, slack)
    slack.troubles = iter([Response(429, {"Retry-After": "2"})])
    ts = slack.start(OWN, "Hello")
    until(lambda: server.logged("slack_deferred"))
    slack.write(STRANGER, MENTION)
    server.kill()
    server = site.serve("--backoff=1ms")
    slack.api = server.admin
    slack.shows(ts, "Waiting for a worker.")
    slack.whispered(STRANGER)
    _, limited, *later = [at for _, at in slack.calls]
    assert len(later) == 2 and min(later) - limited > 1.99

    def tries(troubles):
        before, dropped = len(slack.calls), len(server.logged("slack_dropped"))
        slack.troubles = troubles
        slack.write(STRANGER, MENTION)
        (entry,) = until(lambda: server.logged("slack_dropped")[dropped:])
        return len(slack.calls) - before, entry["error"]

    def failure(code):
        return Response.json({"ok": False, "error": code})

    assert tries(itertools.repeat(failure("not_in_channel"))) == (1, "not_in_channel")
    assert tries(itertools.cycle([Response(503), failure("internal_error")])) == (
        6,
        "internal_error",
    )
    assert rows(site)["messages"] == 1

    slack.troubles = iter([*[Response(503)] * 5, Response(429, {"Retry-After": "1"})])
    slack.write(STRANGER, MENTION)
    slack.whispered(STRANGER)
    assert len(server.logged("slack_dropped")) == 2


def test_a_delivery_is_answered_while_slack_is_silent(site, slack):
    team = set_up(site.serve(), slack)
    asked, answers = threading.Event(), threading.Event()

    def silent(request):
        asked.set()
        answers.wait()
        return slack(request)

    site.hub.others[HOST] = silent
    try:
        ts = slack.start(OWN, "First")
        assert asked.wait(60)
        assert slack.write(OWN, "Second", thread_ts=ts) == "done"
        assert slack.write(STRANGER, MENTION) == "refused"
        (thread,) = team.every("/threads")
        assert said(team, thread) == ["First", "Second"]
        assert not slack.messages and not any(x.logged("slack_deferred") for x in site.daemons)
    finally:
        answers.set()
    slack.shows(ts, "Waiting for a worker.")
    slack.whispered(STRANGER)


def test_slack_is_no_way_to_another_members_grants(site, slack):
    team = set_up(site.serve(), slack)
    keys = {"bot_token": slack.token, "signing_secret": "a-secret-of-their-own"}

    def token(**grants):
        return team.using(team.post("/tokens", name="x", grants=ALL | grants)["token"])

    for narrow in [
        token(actions=["workspace:write"]),
        token(repos=[]),
        token(channels=["ops"]),
        team.member("an-owner", "owner", grants=ALL | OPS),
        team.member("an-admin", "admin", grants=ALL),
    ]:
        assert narrow.refusal("PUT", "/slack", **keys).startswith("403")
    assert token(channels=[]).refusal("PATCH", "/members/own", slack_id=STRANGER).startswith("403")
    assert slack.write(STRANGER, f"{MENTION} Hello") == "refused"
    assert slack.write(OWN, f"{MENTION} Hello") == "done"
    team.member("whole", "owner", grants=ALL).call("PUT", "/slack", keys)
    assert slack.deliver(b"{}").status == 401


def test_connecting_and_binding(site, slack, project, hub):
    server = site.serve()
    team = server.admin
    path, keys = (
        f"/slack/channels/{PLACE}",
        {"bot_token": slack.token, "signing_secret": slack.secret},
    )
    assert team.refusal("PUT", path, channel="ops").startswith("409")
    wrong = keys | {"bot_token": "xoxb-another"}
    assert team.refusal("PUT", "/slack", **wrong) == "400 Slack refused the token: invalid_auth"
    slack.troubles = iter(
        [Response(500), Response.json({"ok": True, "team_id": TEAM, "user_id": OWN})]
    )
    assert team.refusal("PUT", "/slack", **keys).startswith("502")
    assert "not the bot token" in team.refusal("PUT", "/slack", **keys)
    assert team.get("/slack") == {"connected": False}
    set_up(server, slack, project)
    assert team.get("/slack") == {
        "connected": True,
        "team": "Acme",
        "team_id": TEAM,
        "bot_user_id": BOT,
    }
    kept = site.dump().decode("latin-1") + server.text() + str(team.every("/audit"))
    assert BOT in kept and slack.token not in kept and slack.secret not in kept

    assert team.refusal("POST", "/members", name="twin", slack_id=OWN).startswith("409")
    assert team.refusal("PATCH", "/members/mate", slack_id=OWN).startswith("409")
    assert team.call("PATCH", "/members/own", {"role": "member"})["slack_id"] == OWN
    for name in ["own", "mate"]:
        assert "slack_id" not in team.call("PATCH", f"/members/{name}", {"slack_id": ""})
    assert team.call("PATCH", "/members/mate", {"slack_id": OWN})["slack_id"] == OWN

    hidden = team.post("/repositories", name=hub.add("acme/hidden").name)["name"]
    team.call("PUT", "/workspace/restrict", {"repos": [hidden]})
    bind(team, "C0PAY", channel="pay")
    assert bind(team, "C0HIDDEN", repository="Acme/Hidden")["repository"] == hidden
    narrow = team.member("narrow", "admin", grants=OPS)
    assert [x["id"] for x in narrow.every("/slack/channels")] == [PLACE]
    for place in ["C0PAY", "C0HIDDEN"]:
        assert narrow.refusal("PUT", f"/slack/channels/{place}", channel="ops").startswith("404")
        assert (
            narrow.refusal("DELETE", f"/slack/channels/{place}") == "404 there is no such channel"
        )
    for status, binding in [
        ("404", {"channel": "pay"}),
        ("404", {"repository": hidden}),
        ("404", {"project": "absent"}),
        ("400", {"agent": "absent"}),
        ("400", {"publish": True}),
    ]:
        assert narrow.refusal("PUT", path, **{"channel": "ops"} | binding).startswith(status)
    assert narrow.refusal("PUT", "/slack/channels/ops", channel="ops").startswith("400")
    assert bind(narrow) == {"id": PLACE, "channel": "ops", "project": "default", "publish": False}
    team.call("DELETE", "/slack/channels/C0PAY")
    assert "C0PAY" in str(team.every("/audit")) and "C0PAY" not in str(narrow.every("/audit"))
    team.call("DELETE", f"/repositories/{hidden}")
    slack.connect(team)
    assert [x["id"] for x in team.every("/slack/channels")] == [PLACE]
    slack.identity["team_id"] = "T0ELSE"
    slack.connect(team)
    assert team.every("/slack/channels") == []


def test_rows_go_with_what_they_belong_to(site, slack):
    server = site.serve()
    team = set_up(server, slack)

    def started(user):
        return slack.shows(slack.start(user, "Hello"), "Waiting")

    status = started(OWN)
    bind(team, agent="robot")
    assert rows(site)["threads"] == 1
    bind(team, channel="other")
    assert set(rows(site)) == {"apps", "channels", "receipts"}
    assert slack.press(OWN, status, "Stop") == "refused"
    assert "no longer follows" in slack.whispered(OWN).text
    bind(team)
    started(MATE)
    team.call("DELETE", "/members/mate")
    assert set(rows(site)) == {"apps", "channels", "receipts"}

    status = started(OWN)
    thread = team.every("/threads")[0]
    site.sql(f"UPDATE runs SET status = 'idle' WHERE id = '{thread['id']}'")
    site.sql("UPDATE events SET time = 1; UPDATE slack_receipts SET created = 1")
    server.stop()
    server = site.serve()
    slack.shows(status.thread_ts, "nobody has replied")
    assert server.admin.state(thread)["status"] == "finished"
    server.stop()
    site.sql("UPDATE runs SET ended = 1 WHERE ended IS NOT NULL")
    slack.api = team = site.serve().admin
    until(lambda: set(rows(site)) == {"apps", "channels"})

    started(OWN)
    team.call("DELETE", "/slack")
    assert rows(site) == {}
    assert slack.deliver(b"{}").status == 401


def test_the_manifest_names_the_servers_routes(site, slack):
    team = set_up(site.serve(), slack)
    manifest = (SOURCE / "packaging/slack-manifest.yaml").read_text()
    paths = re.findall(r"request_url: https://[^/]+(\S+)", manifest)
    for path, body in zip(paths, [b"{}", b"payload={}"], strict=True):
        assert team.send("POST", path, body, **slack.sign(body)).status == 200
