"""A server's last bytes and its reset reach the edge together, so one event stands for both."""

import contextlib
import os
import signal
import socket
import struct

import pytest
from support.edge import edge_of, failed, status_of
from support.live import LiveRun
from support.streams import Server
from support.upstream import Authority
from support.waiting import until

SETTINGS, SETTINGS_ACK = b"\0\0\0\4\0\0\0\0\0", b"\0\0\0\4\1\0\0\0\0"
H2_HEAD = b"\0\0\1\1\4\0\0\0\1\x88"
H2_PART, H2_WHOLE = (H2_HEAD + b"\0\0\2\0%c\0\0\0\1ok" % ends for ends in (0, 1))
H1_WHOLE = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
FETCH = "curl -fsS --max-time 30 https://a.test/"


@contextlib.contextmanager
def stopped(process):
    """Stops it while it waits for events."""
    until(lambda: status_of(process)["State"].startswith("S"))
    os.kill(int(process.name), signal.SIGSTOP)
    try:
        until(lambda: status_of(process)["State"].startswith("T"))
        yield
    finally:
        os.kill(int(process.name), signal.SIGCONT)


@contextlib.contextmanager
def run_against_resetting_server(user, protocol, last_bytes):
    """The server answers the first request on each connection with `last_bytes`, and resets."""
    authority = Authority()
    context = authority.context("a.test")
    context.set_alpn_protocols([protocol])

    def serve(plain):
        connection, seen = context.wrap_socket(plain, server_side=True), b""
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.sendall(SETTINGS if protocol == "h2" else b"")
        while (SETTINGS_ACK if protocol == "h2" else b"\r\n\r\n") not in seen:
            seen += connection.recv(65536) or pytest.fail("the edge left")
        with stopped(edge_of(run.process)), connection:
            connection.sendall(last_bytes)

    with Server(serve) as server:
        flags = ["--allow", "a.test", "--upstream-ca", authority.path]
        run = LiveRun(user, "--no-repo", *flags, "--connect-to", f"::127.0.0.1:{server.port}")
        yield run
        run.finish()
    authority.remove()


@pytest.mark.parametrize(
    ("protocol", "last_bytes"),
    [("h2", H2_PART), ("http/1.1", b"HTTP/1.1 103 Soon\r\n\r\n")],
    ids=["h2", "h1"],
)
def test_a_response_that_breaks_off_fails_at_once(anyone, protocol, last_bytes):
    with run_against_resetting_server(anyone, protocol, last_bytes) as run:
        assert "timed out" not in run.fails(FETCH)
    ((reason, message),) = failed(anyone)
    assert reason == "upstream_failed"
    assert "reset by peer" in message


@pytest.mark.parametrize(
    ("protocol", "last_bytes"), [("h2", H2_WHOLE), ("http/1.1", H1_WHOLE)], ids=["h2", "h1"]
)
def test_the_next_request_takes_a_new_connection(anyone, protocol, last_bytes):
    with run_against_resetting_server(anyone, protocol, last_bytes) as run:
        assert run.do(f"{FETCH} && {FETCH}") == "okok"
    assert failed(anyone) == []
