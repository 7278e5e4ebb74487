"""The edge is confined, and slow or flooding clients meet its limits."""

import itertools
import os
import select
import signal
import subprocess

import pytest
from support.edge import decision_log, edge_of, python, python_run, run_watching_memory, status_of
from support.upstream import Response, Upstream


@pytest.fixture
def site():
    with Upstream(lambda _: Response()) as upstream:
        yield upstream


def to(site):
    return ["--allow", "a.test", *site.flags("a.test")]


def test_confined_before_the_command_starts(user):
    run = user.start(*python_run("print(); input()"), stdin=subprocess.PIPE)
    run.stdout.readline()
    edge = edge_of(run)
    status = status_of(edge)
    assert int(status["Seccomp_filters"]) > int(status_of(edge.parent / "self")["Seccomp_filters"])
    assert (status["NoNewPrivs"], int(status["CapPrm"], 16)) == ("1", 0)
    if user.uid != 0:
        assert "denied" in user.call("cat", edge / "environ", expect=1).stderr


def test_command_never_starts_beside_an_unconfined_edge(anyone):
    strace = ["strace", "-fo", "/dev/null", "-e", "inject=landlock_restrict_self:error=EPERM"]
    # LeakSanitizer does not work under a tracer.
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    result = anyone.call(*strace, *python_run("print('started')"), env=env, expect=125)
    assert "the edge did not start: cannot enter Landlock" in result.stderr
    assert not result.stdout


def test_run_ends_with_its_edge(anyone):
    run = anyone.start(*python_run("print(); input()"), stdin=subprocess.PIPE)
    run.stdout.readline()
    os.kill(int(edge_of(run).name), signal.SIGKILL)
    assert run.wait(30) == 125
    assert "edge" in run.stderr.read()


def test_slow_reader_holds_the_server_back(anyone, site):
    site.handler = lambda request: Response(
        body=itertools.repeat(bytes(1 << 16), 1600 if request.path == "/large" else 1)
    )
    script = """
        def others():
            for _ in range(200):
                other.request("GET", "/")
                other.getresponse().read()
        other = http.client.HTTPSConnection("a.test")
        other.request("GET", "/"); other.getresponse().read()
        print(); input()
        web.request("GET", "/large")
        others()
        print(len(web.getresponse().read())); input()
    """
    said, growth_kib = run_watching_memory(anyone, script, *to(site))
    assert int(said) == 100 << 20
    assert growth_kib < 30 << 10


@pytest.mark.slow
def test_stalled_clients_are_dropped_and_quiet_streams_are_not(anyone, site):
    script = r"""
        import select
        stream = connect()
        stream.sendall(b"PUT / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 1\r\n\r\n")
        stalled = connect()
        stalled.sendall(b"GET / HTTP/1.1\r\n")
        context = ssl.create_default_context()
        context.set_alpn_protocols(["h2"])
        stalled_h2 = socket.create_connection(("a.test", 443))
        stalled_h2 = context.wrap_socket(stalled_h2, server_hostname="a.test")
        settings, part_of_a_head = b"\0\0\0\4\0\0\0\0\0", b"\0\0\1\1\0\0\0\0\1\x82"
        stalled_h2.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + part_of_a_head)
        silent = [socket.create_connection(("a.test", 443)) for _ in range(509)]
        waiting = socket.create_connection(("a.test", 443))
        waiting.sendall(b"GET / HTTP/1.1\r\nHost: b.test\r\n\r\n")
        assert not select.select([waiting], [], [], 1)[0], "served past the limit"
        assert stalled.recv(1) == b"" and silent[0].recv(1) == b""
        read_all(stalled_h2)
        stream.sendall(b"x")
        print(waiting.recv(12), stream.recv(12))
    """
    assert python(anyone, script, *to(site)) == "b'HTTP/1.1 403' b'HTTP/1.1 200'\n"
    (entry,) = anyone.record()["network"]["failed"]
    assert (entry["requests"], entry["message"]) == (2, "the request's head took over 20 seconds")


def test_a_deadline_waits_for_a_reader_that_pauses(anyone):
    """A client that has closed its half has the shortest deadline, of two seconds."""
    script = r"""
        import time
        plain = socket.create_connection(("a.test", 80))
        plain.sendall(b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n")
        response = http.client.HTTPResponse(plain)
        response.begin()
        plain.shutdown(socket.SHUT_WR)
        time.sleep(3)
        print(len(response.read()))
    """
    with Upstream(lambda _: Response(body=bytes(20 << 20)), tls=False) as plain:
        flags = ["--allow", "http://a.test", "--connect-to", f"::127.0.0.1:{plain.port}"]
        assert int(python(anyone, script, *flags)) == 20 << 20


@pytest.mark.slow
def test_an_idle_upstream_connection_is_closed_before_an_idle_client(anyone, site):
    script = "print(fetch()[0]); input(); print(fetch()[0])"
    run = anyone.start(*python_run(script, *to(site)), stdin=subprocess.PIPE)
    run.stdout.readline()
    closed = select.poll()
    closed.register(site.connections[0], select.POLLRDHUP)
    assert closed.poll(60_000)
    assert run.communicate("\n")[0] == "200\n"
    assert len(site.connections) == 2


def test_the_run_ends_when_the_log_cannot_be_written(anyone, site):
    run = anyone.start(
        *python_run("print(); input(); fetch(); input()", *to(site)), stdin=subprocess.PIPE
    )
    run.stdout.readline()
    anyone.call("prlimit", "--pid", edge_of(run).name, "--fsize=0")
    print(file=run.stdin, flush=True)
    assert run.wait(30) == 125
    assert "network log: " in run.stderr.read()


def test_flood_of_lookups_is_counted_in_a_bounded_log(anyone):
    script = r"""
        stub = socket.create_connection(("198.18.0.1", 53))
        replies = stub.makefile("rb")
        for start in range(0, 20000, 100):
            for n in range(start, start + 100):
                query = b"id\1\0\0\1\0\0\0\0\0\0" + (b"\74x%059d" % n) * 4 + b"\0\0\1\0\1"
                stub.sendall(struct.pack(">H", len(query)) + query)
            replies.read(100 * (2 + len(query)))
    """
    python(anyone, script, "--quiet")
    entries = anyone.record()["network"]["denied"]
    assert (len(entries), entries[-1]["host"]) == (1001, "(others)")
    assert sum(entry["requests"] for entry in entries) == 20000
    log, lines = decision_log(anyone)
    assert lines[-1]["decision"] == "truncated"
    assert log.stat().st_size < (8 << 20) + 2048
