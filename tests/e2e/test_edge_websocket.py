"""WebSocket through the edge: the websockets library on both sides, and frames written by hand."""

import asyncio
import contextlib
import textwrap
import threading

import pytest
import websockets.legacy.server
from support.edge import denied, made_up_key, python
from support.upstream import Authority, Raw, Response, Upstream

SWITCH = b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
OPENING = b"GET / HTTP/1.1\r\nHost: a.test\r\nConnection: Upgrade, close\r\nUpgrade: websocket\r\n"


@contextlib.contextmanager
def serving(handler):
    """Gives the flags that allow a.test and lead to a WebSocket server."""
    authority, loop = Authority(), asyncio.new_event_loop()

    async def start():
        context = authority.context("a.test")
        return await websockets.legacy.server.serve(
            handler, "127.0.0.1", 0, ssl=context, max_size=None
        )

    server = loop.run_until_complete(start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    route = f"a.test:443:127.0.0.1:{server.sockets[0].getsockname()[1]}"
    yield ["--allow", "a.test", "--upstream-ca", authority.path, "--connect-to", route]
    loop.call_soon_threadsafe(server.close)
    asyncio.run_coroutine_threadsafe(server.wait_closed(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    authority.remove()


def talk(user, body, flags, key):
    script = """
import asyncio
from websockets.legacy.client import connect as dial
key = os.environ["KEY"]
async def main():
    headers = {"Authorization": "Bearer " + key}
    async with dial("wss://a.test/", extra_headers=headers, max_size=None) as peer:
"""
    script += textwrap.indent(textwrap.dedent(body), " " * 8) + "\nasyncio.run(main())"
    return python(user, script, *flags, "--credential", "KEY=a.test", env={"KEY": key})


def test_messages_pass_both_ways_with_the_key_brokered_and_no_extension(anyone):
    seen, key = [], made_up_key()

    async def echo(peer):
        seen.append(peer.request_headers)
        async for message in peer:
            await peer.send(message)

    body = """
        for message in ["", "é" * 63, "made", os.urandom(65536), os.urandom(5 << 20)]:
            await peer.send(message)
            assert await peer.recv() == message
        await (await peer.ping())
        await peer.close()
        print(peer.close_code)
    """
    with serving(echo) as flags:
        assert talk(anyone, body, flags, key) == "1000\n"
    assert seen[0]["Authorization"] == f"Bearer {key}"
    assert "Sec-WebSocket-Extensions" not in seen[0]


def test_the_key_is_scrubbed_across_fragments_and_pings_and_from_a_close_reason(anyone):
    key = made_up_key()

    async def leak(peer):
        async def halves(at):
            yield f"<{key[:at]}"
            await (await peer.ping())
            yield f"{key[at:]}>"

        for at in range(len(key)):
            await peer.send(halves(at))
        await peer.close(4000, key)

    body = """
        print({await peer.recv() for _ in key} == {f"<{key}>"})
        await peer.wait_closed()
        print(peer.close_reason == key)
    """
    with serving(leak) as flags:
        assert talk(anyone, body, flags, key) == "True\nTrue\n"


def test_what_is_not_a_frame_does_not_reach_the_server(anyone):
    async def wait(peer):
        await peer.wait_closed()

    body = r"""
        peer.transport.write(b"GET /other HTTP/1.1\r\n\r\n")
        await peer.wait_closed()
        print(peer.close_code, peer.close_reason)
    """
    with serving(wait) as flags:
        said = talk(anyone, body, flags, made_up_key())
    assert said == "1008 postern: a WebSocket frame uses an extension\n"
    assert denied(anyone) == {("a.test", "malformed_request")}


@pytest.mark.parametrize(
    ("asked", "answer", "status", "ending"),
    [
        (OPENING, SWITCH + b"\r\n\x01\x02hi", 101, "\x01\x02hi"),
        (OPENING, SWITCH + b"\r\n\x41\x02hi", 101, "\r\n\r\n"),
        (OPENING, SWITCH + b"Sec-WebSocket-Extensions: x\r\n\r\n", 502, "unasked\n"),
        (OPENING, SWITCH.replace(b"websocket", b"h2c") + b"\r\n", 502, "unasked\n"),
        (OPENING.replace(b"websocket", b"h2c"), SWITCH + b"\r\n", 502, "unasked\n"),
        (OPENING.replace(b"GET", b"POST"), SWITCH + b"\r\n", 400, "no body\n"),
        (OPENING.replace(b"a.test", b"b.test"), SWITCH + b"\r\n", 421, "(SNI)\n"),
    ],
    ids=["plain", "compressed", "extension", "other", "unasked", "post", "other-host"],
)
def test_only_a_plain_websocket_is_switched_to(anyone, asked, answer, status, ending):
    with Upstream(lambda _: Raw(answer)) as upstream:
        script = f"print(ask({asked!r} + b'\\r\\n').encode().hex())"
        said = bytes.fromhex(python(anyone, script, "--allow", "a.test", *upstream.flags("a.test")))
    assert said.startswith(b"HTTP/1.1 %d " % status)
    assert said.endswith(ending.encode())
    assert {request.headers["upgrade"] for request in upstream.requests} <= {None, "websocket"}


def test_after_a_declined_upgrade_the_next_request_is_judged(anyone):
    first = OPENING.replace(b", close", b"") + b"\r\n"
    second = b"GET / HTTP/1.1\r\nHost: b.test\r\nConnection: close\r\n\r\n"
    with Upstream(lambda _: Response(426)) as upstream:
        script = f"print(ask({first + second!r}))"
        said = python(anyone, script, "--allow", "a.test", *upstream.flags("a.test"))
    assert "HTTP/1.1 426 " in said
    assert "HTTP/1.1 421 " in said
    assert len(upstream.requests) == 1
