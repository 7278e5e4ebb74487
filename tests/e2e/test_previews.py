"""A thread's ports, served on origins of their own."""

import asyncio
import contextlib
import hashlib
import http.client
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import websockets.legacy.client
from support.api import ALL
from support.postgres import free_port
from support.preview import Visitor, dashboard, start_app
from support.waiting import until

PAGE = {"Sec_Fetch_Dest": "document", "Sec_Fetch_Mode": "navigate", "Sec_Fetch_Site": "none"}
THEIRS = "https://tool.example.test"


@pytest.fixture
def thread(team):
    return team.post("/threads")


@pytest.fixture
def preview(team, thread):
    return start_app(team, thread)


def with_socket(visitor, act, **options):
    """`act` gets the connection and what the application saw of the request."""

    async def talk():
        fields = {"Origin": visitor.origin} | visitor.fields
        url = visitor.origin.replace("http", "ws", 1) + "/socket"
        place = {"host": "127.0.0.1", "port": visitor.port, "max_size": None}
        place |= {"ssl": visitor.tls, "server_hostname": "localhost"} if visitor.tls else {}
        async with websockets.legacy.client.connect(
            url, extra_headers=fields, **place, **options
        ) as socket:
            return await act(socket, json.loads(await socket.recv()))

    return asyncio.run(asyncio.wait_for(talk(), 60))


async def echo(socket, seen):
    for message in ["hello", random.Random(1).randbytes(300_000)]:
        await socket.send(message)
        assert await socket.recv() == message
    return seen["fields"], socket.subprotocol


def refusal_of_socket(visitor, **options):
    with pytest.raises(websockets.InvalidStatusCode) as caught:
        with_socket(visitor, echo, **options)
    return caught.value.status_code


def says(visitor, head, body=b""):
    """What comes of this answer of the application's."""
    return visitor.send("/say", "POST", head.replace("\n", "\r\n").encode() + b"\r\n\r\n" + body)


def test_requests_and_sockets_pass_whole(team, thread, preview):
    visitor = dashboard(team.member("reader")).enter(preview)
    target = "/a%2Fb/../%ff?q=a+b&&r=%20"
    body = random.Random(2).randbytes(3_000_000)
    for sent in [body, iter([body[:5], body[5:]])]:
        seen = visitor.json(target, "PUT", sent, Origin=visitor.origin, Referer=preview["url"])
        assert (seen["method"], seen["target"]) == ("PUT", target)
        assert seen["digest"] == hashlib.sha256(body).hexdigest()
    own = [seen["fields"][x] for x in ["host", "origin", "referer"]]
    assert own == ["localhost:3000", "http://localhost:3000", "http://localhost:3000/"]

    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    for head, sent, status, expected in [
        ("HTTP/1.1 200 OK\nTransfer-Encoding: chunked", chunks, 200, body),
        (f"HTTP/1.1 500 Oh\nContent-Length: {len(body)}", body, 500, body),
        ("HTTP/1.0 200 OK", body, 200, body),
        ("HTTP/1.1 103 Hints\n\nHTTP/1.1 404 No\nContent-Length: 0", b"", 404, b""),
        ("HTTP/1.1 204 None", b"", 204, b""),
        ("HTTP/1.1 304 Same\nETag: x", b"", 304, b""),
    ]:
        reply = says(visitor, head, sent)
        assert (reply.status, reply.body == expected) == (status, True), head
        assert status != 304 or "content-length" not in reply.headers
    moved = says(visitor, "HTTP/1.1 302 Go\nLocation: http://localhost:3000/b\nContent-Length: 0")
    assert moved.headers["location"] == preview["url"] + "b"
    assert int(visitor.send("/echo", "HEAD").headers["content-length"]) > 100
    with_socket(visitor, echo)
    with ThreadPoolExecutor(12) as pool:
        targets = [f"/{n}" for n in range(100)]
        assert [x["target"] for x in pool.map(visitor.json, targets)] == targets

    second = start_app(team, thread, 3001, "::1")
    assert (
        second["url"]
        != preview["url"]
        == team.post(f"/threads/{thread['id']}/previews", port=3000)["url"]
    )
    assert dashboard(team).enter(second).json()["fields"]["host"] == "localhost:3001"
    listed = team.every(f"/threads/{thread['id']}/previews")
    assert sorted(x["port"] for x in listed) == [3000, 3001]
    path = f"/threads/{thread['id']}/previews"
    for port in range(1, 15):
        team.post(path, port=port)
    assert "16 previews" in str(team.send("POST", path, {"port": 15}).body)
    assert visitor.send("/echo", "PUT", Content_Length=str((25 << 20) + 1)).status == 413


def test_a_bad_answer_is_not_passed_on(site, team, thread, preview):
    visitor = dashboard(team).enter(preview)
    for head in [
        "SSH-2.0",
        "HTTP/1.1 200 OK\nContent-Length: 1\nTransfer-Encoding: chunked",
        "HTTP/1.1 200 OK\nA: b\rSet-Cookie: c",
        "HTTP/1.1 101 Unasked\nConnection: Upgrade\nUpgrade: websocket",
        "HTTP/1.1 200 OK\nLong: " + "x" * 20_000,
    ]:
        assert says(visitor, head).status == 502, head
    for head in ["Content-Length: 99", "Transfer-Encoding: chunked"]:
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            says(visitor, f"HTTP/1.1 200 OK\n{head}", b"5\r\nshort\r\n")
    smuggled = b"aHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"
    assert says(visitor, "HTTP/1.1 200 OK\nContent-Length: 1", smuggled).body == b"a"
    assert visitor.json("/next")["target"] == "/next"

    relays = site.user.call(
        "pgrep", "-f", site.user.env["PATH"].split("/bin")[0] + ".*postern-relay"
    )
    statuses = [Path(f"/proc/{x}/status").read_text() for x in relays.stdout.split()]
    assert statuses and all("Seccomp:\t2" in x for x in statuses)


def test_an_answer_that_is_cut_while_the_request_is_sent_does_not_look_whole(team, preview):
    visitor = dashboard(team).enter(preview)
    for _ in range(5):
        with contextlib.suppress(http.client.IncompleteRead, ConnectionError):
            assert visitor.send("/cut", "PUT", bytes(24 << 20)).status == 502
    assert visitor.json("/next")["target"] == "/next"


def test_only_the_threads_own_ports_are_reached(team, thread):
    canary = team.post(f"/threads/{thread['id']}/previews", port=team.port)
    team.execute(thread, "true")
    reply = dashboard(team).enter(canary).send("/healthz")
    assert (reply.status, b"nothing listens" in reply.body) == (502, True)
    assert team.get("/healthz")["status"] == "ok"


def test_the_application_neither_gets_nor_sets_what_is_posterns(team, preview):
    board = dashboard(team)
    visitor = board.enter(preview)
    cookies = f"a=1; {visitor.fields['Cookie']}; {board.fields['Cookie']}; b=2"
    visitor.fields |= {"Cookie": cookies, "Authorization": f"Bearer {team.token}"}
    visitor.fields |= {"Referer": preview["url"] + board.ticket(preview), "X-Forwarded-For": "x"}
    for fields in [visitor.json()["fields"], with_socket(visitor, echo)[0]]:
        assert fields["cookie"] == "a=1; b=2"
        assert not {"authorization", "referer", "x-forwarded-for"} & set(fields)
    assert visitor.json(Authorization="Basic own")["fields"]["authorization"] == "Basic own"
    visitor.fields[f"X-{team.token}"] = "1"
    seen = visitor.json(Sec_WebSocket_Protocol=f"chat, bearer.{team.token}")["fields"]
    assert seen["sec-websocket-protocol"] == "chat" and team.token not in str(seen)
    assert visitor.send(f"/echo?key={team.token}").status == 400
    assert visitor.send(f"/echo?key={team.token[:-1]}").status == 200

    dropped = [
        "Set-Cookie: __Host-postern=x; Path=/; Secure",
        "set-cookie:  __HOST-Postern-preview=x",
        "Set-Cookie: =__Host-postern=x",
        "Set-Cookie: wide=1; dOmAiN =preview.localhost",
        'Clear-Site-Data: "cookies"',
        "Access-Control-Allow-Origin: *",
        "Strict-Transport-Security: max-age=1",
        "X-Accel-Redirect: /",
        "Cache-Control: public",
    ]
    reply = says(visitor, "\n".join(["HTTP/1.0 200 OK", *dropped, "Set-Cookie: own=domain=1"]))
    assert reply.headers.get_all("set-cookie") == ["own=domain=1"]
    assert reply.headers.get_all("cache-control") == ["private, no-cache"]
    assert not any(x.split(":")[0] in reply.headers for x in dropped[4:-1])
    assert visitor.send("/worker.js", Service_Worker="script").status == 403
    assert visitor.json("/api/v1/me")["target"] == "/api/v1/me"


def test_only_members_get_in(site, team, thread, preview):
    nobody = Visitor(team.port, preview["url"])
    assert nobody.send("/").status == refusal_of_socket(nobody) == 401
    assert nobody.send("/", Authorization=f"Bearer {team.token}").status == 401
    sent_on = nobody.send("/a?b=c", **PAGE).headers["location"]
    assert sent_on == f"http://127.0.0.1:{team.port}/#/previews/{preview['id']}?path=/a%3Fb%3Dc"
    stranger = dashboard(team.using(team.post("/workspaces", name="other")["token"]))
    assert stranger.send(f"/api/v1/previews/{preview['id']}/credential", "POST").status == 404

    board = dashboard(team.member("reader"))
    other = team.post(f"/threads/{thread['id']}/previews", port=3001)
    ticket = board.ticket(preview, "//elsewhere.test/")
    assert Visitor(team.port, other["url"]).send(ticket).status == 401
    assert nobody.send("/", Cookie="__Host-postern-preview=" + ticket.split("=")[1]).status == 401
    entered = nobody.send(ticket)
    assert {"Secure", "HttpOnly", "Path=/"} <= set(entered.headers["set-cookie"].split("; "))
    assert nobody.send(ticket).status == nobody.send("/.postern/entered", **PAGE).status == 401
    nobody.keep_cookie(entered)
    assert nobody.send("/.postern/entered").headers["location"].startswith(preview["url"])
    assert Visitor(team.port, other["url"]).send("/", **nobody.fields).status == 401
    assert (
        board.send("/api/v1/me", Cookie=nobody.fields["Cookie"].replace("-preview", "")).status
        == 401
    )
    ticket = board.ticket(preview)
    site.sql("UPDATE passes SET expires = expires - 60000")
    assert nobody.send(ticket).status == 401

    for fields, status in [
        ({"Sec_Fetch_Site": "same-origin", "Origin": "null"}, 200),
        (PAGE | {"Sec_Fetch_Site": "cross-site"}, 200),
        ({"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "script"}, 403),
        ({"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "iframe"}, 403),
        ({"Origin": other["url"].rstrip("/")}, 403),
    ]:
        assert nobody.send("/", **fields).status == status, fields
    nobody.fields["Origin"] = other["url"].rstrip("/")
    assert refusal_of_socket(nobody) == 403


@pytest.mark.parametrize("how", ["sign out", "member", "preview", "thread"])
def test_what_is_under_way_ends_with_the_right_to_it(team, thread, preview, how):
    board = dashboard(team.member("reader"))
    visitor = board.enter(preview)

    async def outlast(socket, _):
        {
            "sign out": lambda: board.send("/api/v1/session", "DELETE"),
            "member": lambda: team.call("DELETE", "/members/reader"),
            "preview": lambda: team.call("DELETE", f"/previews/{preview['id']}"),
            "thread": lambda: team.post(f"/threads/{thread['id']}/stop"),
        }[how]()
        await socket.wait_closed()

    with visitor.open("/drip") as flow:
        assert flow.readline() == b"drop\n"
        with_socket(visitor, outlast)
        with pytest.raises(http.client.IncompleteRead):
            flow.read()
    expected = 503 if how == "thread" else 401
    until(lambda: visitor.send("/").status == expected)


def test_an_integration_gets_five_minutes_from_its_own_origin(site, team, thread, preview):
    path = f"/previews/{preview['id']}/credential"
    assert "made with no origin" in team.refusal("POST", path)
    tool = team.using(team.post("/tokens", name="tool", grants=ALL, origin=THEIRS)["token"])
    assert tool.post("/tokens", name="x", grants=ALL, origin="https://a.test")["origin"] == THEIRS
    assert tool.send("POST", "/session", Origin=f"http://127.0.0.1:{team.port}").status == 403
    reply = tool.send("POST", path, {})
    made, secret = reply.body, reply.body["credential"]
    assert "set-cookie" not in reply.headers and secret not in made["url"]
    assert 240 < made["expires"] / 1000 - time.time() <= 300 and secret.encode() not in site.dump()

    visitor = Visitor(team.port, made["url"])
    asks = {
        "Access_Control_Request_Method": "PUT",
        "Access_Control_Request_Headers": "postern-gateway",
    }
    allowed = visitor.send("/", "OPTIONS", Origin=THEIRS, **asks)
    assert (allowed.status, allowed.headers["access-control-allow-origin"]) == (204, THEIRS)
    assert (
        "access-control-allow-origin"
        not in visitor.send("/", "OPTIONS", Origin="https://a.test", **asks).headers
    )
    visitor.fields = {"Origin": THEIRS}
    offered = {"subprotocols": ["postern", f"postern.{secret}"]}
    seen, chosen = with_socket(visitor, echo, **offered)
    assert chosen == "postern" and "postern" not in str(seen)
    visitor.fields["Postern-Gateway"] = secret
    seen = visitor.json(Cookie="a=b")["fields"]
    assert "cookie" not in seen and secret not in str(seen)
    reply = says(visitor, "HTTP/1.0 200 OK\nSet-Cookie: own=1")
    assert (
        "set-cookie" not in reply.headers and reply.headers["access-control-allow-origin"] == THEIRS
    )

    staying = ["/", "/a?b", "next", "http://localhost:3000/a", visitor.origin]
    leaving = [
        "//a.test",
        "/\\a.test",
        "/\t/a.test",
        "https://a.test",
        "https:a.test",
        visitor.origin + "@a.test",
    ]
    for location in staying + leaving:
        reply = says(visitor, f"HTTP/1.0 302 Go\nLocation: {location}")
        assert ("location" in reply.headers) == (location in staying), location

    for origin in ["", "https://a.test", THEIRS + ":444", THEIRS + ".a.test", visitor.origin]:
        assert visitor.send("/", Origin=origin).status == 403, origin
    other = Visitor(team.port, team.post(f"/threads/{thread['id']}/previews", port=3001)["url"])
    assert other.send("/", **visitor.fields).status == 401
    assert team.using(secret).send("GET", "/me").status == 401
    assert Visitor(team.port, made["url"]).send(f"/.postern/enter?ticket={secret}").status == 401
    site.sql("UPDATE passes SET expires = expires - 300000")
    assert visitor.send("/").status == refusal_of_socket(visitor, **offered) == 401


def test_any_server_reaches_the_worker_that_has_the_thread(site):
    near = site.serve()
    team = near.admin
    worker = site.work(team)
    thread = team.post("/threads")
    preview = start_app(team, thread)
    port = free_port()
    far = site.serve(f"--advertise=http://127.0.0.1:{port}", port=port)
    [there] = far.admin.every(f"/threads/{thread['id']}/previews")
    visitors = [dashboard(team).enter(preview), dashboard(far.admin).enter(there)]
    for visitor in visitors:
        visitor.json()

    async def outlast(socket, _):
        await asyncio.to_thread(far.stop)
        await socket.wait_closed()

    with_socket(visitors[1], outlast)
    worker.stop()
    reply = visitors[0].send("/")
    assert (reply.status, b"asleep" in reply.body) == (503, True)
    site.work(team)
    assert start_app(team, thread) == preview
    with_socket(visitors[0], echo)


@pytest.mark.parametrize(
    "flags, reason",
    [
        (["--public-url=http://a.test"], "use https://"),
        (["--public-url=https://a.test/b"], "with no path"),
        (["--advertise=http://a.test"], "--advertise: plain HTTP is allowed only"),
        (["--preview-url=https://b.test"], "expected a wildcard"),
        (
            ["--public-url=https://a.b.test", "--preview-url=https://*.B.test:444"],
            "must not be under",
        ),
    ],
)
def test_origins_that_would_not_be_safe_are_refused(anyone, flags, reason):
    assert reason in anyone.postern("serve", "--listen=127.0.0.1:0", *flags, expect=1).stderr
