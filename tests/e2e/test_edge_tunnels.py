"""Connections that the edge passes on unread: TLS by its name, raw TCP, and loopback ports."""

import hashlib
import itertools
import random
import socket
import ssl
import struct
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.edge import decision_log, denied, edge_of, made_up_key, python, python_run, status_of
from support.streams import Server, client_hello, free_port, read_all
from support.upstream import Response, Upstream


@pytest.fixture
def site():
    with Upstream(lambda request: Response(body=request.headers["host"] + "\n")) as upstream:
        yield upstream


def greet_and_digest(connection):
    """Speaks first, and answers only once the client has closed its half."""
    connection.sendall(b"hello\n")
    connection.sendall(hashlib.sha256(read_all(connection)).hexdigest().encode())


def raw(server, target="db.test:5432"):
    return ["--allow", f"tcp://{target}", "--connect-to", f"{target}:127.0.0.1:{server.port}"]


def test_tls_is_passed_through_beside_an_inspected_host(user, site):
    script = """curl -fsS https://x.pin.test https://a.test
        for host in x.pin.test a.test; do
            openssl s_client -connect $host:443 </dev/null 2>&1 | grep ^issuer
        done"""
    flags = ["--allow", "tls://*.pin.test", "--allow", "a.test"]
    lines = user.sh(script, *flags, *site.flags("x.pin.test", "a.test")).stdout.splitlines()
    assert lines[:2] == ["x.pin.test", "a.test"]
    assert "mock ca" in lines[2]
    assert "Postern sandbox CA" in lines[3]
    assert {"host": "x.pin.test", "port": 443, "requests": 2} in user.record()["network"]["allowed"]
    assert decision_log(user)[1][0]["tunnel"] == "tls"


@pytest.mark.parametrize(
    "rules", itertools.permutations(["a.test", "tls://b.test:9443", "c.test:8443"]), ids=",".join
)
def test_the_order_of_rules_and_ports_makes_no_difference(anyone, site, rules):
    targets = ["a.test", "b.test:9443", "c.test:8443"]
    script = "curl -fsS " + " ".join(f"https://{target}" for target in targets)
    flags = [f"--allow={rule}" for rule in rules]
    assert anyone.sh(script, *flags, *site.flags(*targets)).stdout.split() == targets


def test_mutual_tls_from_the_config(anyone, site):
    pem = anyone.home / "client.pem"
    request = "openssl req -x509 -nodes -newkey ed25519 -subj /CN=client"
    anyone.call(*request.split(), "-keyout", pem, "-out", pem)
    context = site.authority.context("pin.test")
    context.load_verify_locations(pem)
    context.verify_mode = ssl.CERT_REQUIRED

    def serve(connection):
        with context.wrap_socket(connection, server_side=True) as secure:
            secure.sendall(secure.getpeercert()["subject"][0][0][1].encode())

    script = f"""
        context = ssl.create_default_context()
        context.load_cert_chain("{pem}")
        plain = socket.create_connection(("pin.test", 443))
        print(context.wrap_socket(plain, server_hostname="pin.test").recv(99).decode())
    """
    config = anyone.write(anyone.home / "c.yaml", "allow:\n- host: Pin.test\n  inspect: false\n")
    with Server(serve) as server:
        flags = ["--config", config, "--mount", pem, *site.flags()]
        flags += ["--connect-to", f"pin.test:443:127.0.0.1:{server.port}"]
        assert python(anyone, script, *flags) == "client\n"


def test_only_a_clear_server_name_opens_the_tunnel(anyone):
    good = client_hello(b"PIN.test", record_bytes=3)
    bad = [
        client_hello(),
        client_hello(b"other.test"),
        client_hello(b"127.0.0.1"),
        client_hello(b"pin.test", b"other.test"),
        client_hello(b"pin.test\0.other.test"),
        b"GET / HTTP/1.0\r\nHost: pin.test\r\n\r\n",
    ]
    script = f"""
        for hello in {[*bad, good]!r}:
            c = socket.create_connection(("pin.test", 443))
            c.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                for byte in hello:
                    c.send(bytes([byte]))
                c.shutdown(socket.SHUT_WR)
                print(read_all(c) == hello)
            except OSError:
                print(False)
    """
    with Server(lambda connection: connection.sendall(read_all(connection))) as echo:
        flags = ["--allow", "tls://pin.test", "--connect-to", f"::127.0.0.1:{echo.port}"]
        assert python(anyone, script, *flags).split() == ["False"] * len(bad) + ["True"]
        assert echo.accepted == 1
    assert denied(anyone) == {("(unnamed)", "malformed_request"), ("pin.test", "port_not_allowed")}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (["--credential", "KEY=api.pin.test"], "cannot also have a credential (KEY)"),
        (["--credential", "KEY=*.test"], "cannot also have a credential (KEY)"),
        (["--allow", "GET api.pin.test/v1"], "cannot also have routes"),
        (["--credential", "KEY=pin.test"], ""),
        (["--credential", "KEY=api.pin.test:8443"], ""),
    ],
)
def test_a_tunnel_has_no_credential_and_no_routes(anyone, other, message):
    tunnel = ["--allow", "tls://*.pin.test"]
    for flags in (tunnel + other, other + tunnel):
        result = anyone.sh("true", *flags, env={"KEY": made_up_key()}, expect=125 * bool(message))
        assert message in result.stderr


def test_raw_tcp_hosts_are_told_apart_and_keep_their_other_ports(user, site):
    script = """
        import hashlib
        data = os.urandom(8 << 20)
        c = socket.create_connection(("a.test", 5432))
        assert c.recv(6) == b"hello\\n"
        c.sendall(data)
        c.shutdown(socket.SHUT_WR)
        assert read_all(c).decode() == hashlib.sha256(data).hexdigest()
        assert read_all(socket.create_connection(("b.test", 5432))) == b"other"
        assert fetch() == (200, "a.test\\n")
        assert socket.socket().connect_ex(("a.test", 5433)) != 0
    """
    with Server(greet_and_digest) as one, Server(lambda c: c.sendall(b"other")) as two:
        flags = [*raw(one, "a.test:5432"), *raw(two, "b.test:5432")]
        python(user, script, *flags, "--allow", "a.test", *site.flags("a.test"))
    used = [(entry["host"], entry["port"]) for entry in user.record()["network"]["allowed"]]
    assert used == [("a.test", 5432), ("b.test", 5432), ("a.test", 443)]


def test_slow_reader_holds_a_tunnel_back(anyone):
    sent = []
    stalled = threading.Event()

    def flood(connection):
        connection.settimeout(1)
        try:
            for _ in range(256):
                sent.append(connection.send(bytes(1 << 20)))
        finally:
            stalled.set()

    script = 'c = socket.create_connection(("db.test", 5432)); input(); print(len(read_all(c)))'
    with Server(flood) as server:
        run = anyone.start(*python_run(script, *raw(server)), stdin=subprocess.PIPE)
        assert stalled.wait(30)
        assert sum(sent) < 64 << 20
        assert int(status_of(edge_of(run))["RssAnon"].split()[0]) < 32 << 10
        assert int(run.communicate("\n", 30)[0]) == sum(sent)


def test_a_failure_arrives_as_a_reset(anyone):
    def cut_off(connection):
        connection.recv(1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()

    closed = free_port()
    # Many times, since a write on the way may be the first to meet the reset.
    script = f"""
        for target in [("db.test", 5432), ("localhost", {closed})] * 200:
            try:
                with socket.socket() as c:
                    c.connect(target)
                    for _ in range(5):
                        c.send(b"x")
                    read_all(c)
                print("whole", target[0])
            except ConnectionError:
                print("reset")
    """
    with Server(cut_off) as server:
        said = python(anyone, script, *raw(server), "--host-port", closed)
    assert Counter(said.splitlines()) == {"reset": 400}
    failure = decision_log(anyone)[1][2]
    assert (failure["decision"], failure["message"]) == (
        "failed",
        "cannot connect: Connection refused",
    )


@pytest.mark.parametrize("listens_on", ["127.0.0.1", "::1"])
def test_host_port(user, listens_on):
    with Server(greet_and_digest, listens_on) as granted, Server(greet_and_digest) as other:
        script = f"""
            for host in ["127.0.0.1", "::1", "localhost"]:
                assert socket.create_connection((host, {granted.port})).recv(6) == b"hello\\n"
            assert socket.socket().connect_ex(("127.0.0.1", {other.port})) != 0
        """
        python(user, script, "--host-port", granted.port)
        assert (granted.accepted, other.accepted) == (3, 0)
    allowed = [{"host": "localhost", "port": granted.port, "requests": 3}]
    assert user.record()["network"]["allowed"] == allowed


DEV_SERVER = """
    import hashlib, threading
    assert len(os.listdir("/proc/self/fd")) == 4, "init's channel was inherited"
    family = socket.AF_INET6 if ":" in os.environ["ADDRESS"] else socket.AF_INET
    listener = socket.create_server((os.environ["ADDRESS"], 3000), family=family)
    def serve():
        while True:
            with listener.accept()[0] as c:
                c.sendall(hashlib.sha256(read_all(c)).digest())
    threading.Thread(target=serve, daemon=True).start()
    print("up")
    input()
"""


@pytest.mark.parametrize("listens_on", ["127.0.0.1", "::1", "0.0.0.0"])
def test_publish(user, listens_on):
    port = free_port()
    flags = ["--publish", f"{port}:3000", "--env", f"ADDRESS={listens_on}"]
    run = user.start(*python_run(DEV_SERVER, *flags), stdin=subprocess.PIPE)
    assert run.stdout.readline() == "up\n"

    def visit(number):
        data = random.Random(number).randbytes(200_000)
        with socket.create_connection((["127.0.0.1", "::1"][number % 2], port), 30) as connection:
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
            return read_all(connection) == hashlib.sha256(data).digest()

    with ThreadPoolExecutor(20) as pool:
        assert all(pool.map(visit, range(40)))
    with socket.socket() as elsewhere:
        assert elsewhere.connect_ex(("127.0.0.2", port)) != 0
    run.communicate("\n", 30)
    allowed = [{"host": "(published)", "port": 3000, "requests": 40}]
    assert user.record()["network"]["allowed"] == allowed
    user.sh("true", *flags)


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_publish_on_a_port_that_is_taken(anyone, address):
    with Server(read_all, address) as server:
        result = anyone.sh("echo started", "--publish", server.port, expect=125)
    assert f"port {server.port} of this machine: Address already in use" in result.stderr
    assert not result.stdout
