"""With no --connect-to, the edge asks the machine's resolver and trusts the machine's roots.

Both are mocks here. Every address is on the loopback device of the tests' own network namespace."""

import json
import os
import socket
import socketserver
import struct
import subprocess
import threading

import pytest
from support.edge import denied, python_run
from support.streams import Server
from support.upstream import Raw, Response, Upstream

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root: run `sudo make test`")

# Public by class. Nothing listens on the first.
CLOSED, OPEN = "11.0.0.1", "11.0.0.2"
PUBLIC = b"HTTP/1.0 200 OK\r\nContent-Length: 6\r\n\r\npublic"


class Names(socketserver.BaseRequestHandler):
    def handle(self):
        query, channel = self.request
        end = query.index(0, 12)
        name = "".join(chr(byte) if byte > 32 else "." for byte in query[13:end]).lower()
        self.server.asked.add(name)
        addresses = self.server.zone.get(name, []) if query[end + 2] == 1 else []
        if addresses and name in self.server.later:
            self.server.zone[name] = self.server.later.pop(name)
        code = 0 if name in self.server.zone else 3
        reply = query[:2] + struct.pack(">5H", 0x8180 | code, 1, len(addresses), 0, 0)
        reply += query[12 : end + 5]
        for address in addresses:
            reply += struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(address)
        channel.sendto(reply, self.client_address)


@pytest.fixture
def names():
    with socketserver.UDPServer((f"127.53.{os.getpid() % 256}.1", 53), Names) as server:
        server.asked = set()
        server.later = {}  # answers that take over once the first has been given
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_only_allowed_names_are_resolved_and_only_public_addresses_used(anyone, names):
    for address in (CLOSED, OPEN):
        subprocess.run(["ip", "address", "replace", address, "dev", "lo"], check=True)
    names.zone = {
        "public.test": [CLOSED, OPEN],
        "inner.test": ["127.0.0.1"],
        "mixed.test": ["127.0.0.1", OPEN],
        "named.test": ["127.0.0.1"],
    }
    roots = anyone.mkdir(anyone.home / "roots")

    with (
        Upstream(lambda _: Response(body="loopback\n")) as site,
        Upstream(lambda _: Response(body="public\n"), address=(OPEN, site.port)) as twin,
    ):
        for number, upstream in enumerate([site, twin]):
            anyone.write(roots / f"{number}.pem", upstream.authority.path.read_bytes())
        anyone.call("openssl", "rehash", roots)
        flags = ["--allow", f"*.test:{site.port}", "--connect-to", f"named.test:{site.port}::"]
        hosts = "public.test,mixed.test,named.test,inner.test,missing.test,denied.example"
        machine = [*resolving_at(anyone, names), "--ro-bind", roots, "/etc/ssl/certs"]
        curl = ["curl", "-s", f"https://{{{hosts}}}:{site.port}/"]
        result = anyone.call(*machine, "postern", "run", "--no-repo", *flags, "--", *curl, expect=6)

    public, mixed, named, inner, missing = result.stdout.splitlines()
    assert (public, mixed, named) == ("public", "public", "loopback")
    assert f"loopback address; if that is meant, add --connect-to inner.test:{site.port}::" in inner
    assert "cannot look up the host" in missing
    assert len(site.connections) == 1
    assert names.asked == {*names.zone, "missing.test"}
    assert denied(anyone) == {
        ("inner.test", "private_address"),
        ("denied.example", "host_not_allowed"),
    }


@pytest.mark.parametrize(
    ("first", "is_listed", "reached", "said"),
    [
        ("a.test", True, 2, "reached"),
        ("b.example", True, 1, "hostname mismatch"),
        ("a.test", False, 0, "unable to get local issuer"),
    ],
)
def test_a_machine_with_only_a_bundle_of_roots(anyone, first, is_listed, reached, said):
    """RHEL 8 has no hashed directory. Debian's default bundle is a link to the file made here."""
    with (
        Upstream(lambda _: Response(body="reached\n"), certify_as="a.test") as site,
        Upstream(lambda _: Response()) as other,
    ):
        root = (site if is_listed else other).authority.path.read_bytes()
        bundle = anyone.write(anyone.home / "roots/ca-certificates.crt", root)
        flags = [f"--allow={first}", "--allow=a.test"]
        flags += [f"--connect-to={host}:443:127.0.0.1:{site.port}" for host in {first, "a.test"}]
        curl = ["curl", "-s", f"https://{first}", "https://a.test"]
        machine = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", bundle.parent, "/etc/ssl/certs"]
        result = anyone.call(*machine, "postern", "run", "--no-repo", *flags, "--", *curl)
    assert result.stdout.splitlines().count("reached") == reached
    assert said in result.stdout


def resolving_at(user, names):
    """What to put before a command, so that the mock is its machine's resolver."""
    return with_settings(user, f"nameserver {names.server_address[0]}\nsearch corp.test\n")


def with_settings(user, settings):
    resolv_conf = user.write(user.home / "resolv.conf", settings)
    real = os.path.realpath("/etc/resolv.conf")
    return ["bwrap", "--dev-bind", "/", "/", "--ro-bind", resolv_conf, real]


@pytest.mark.parametrize("scheme", ["http", "tcp"])
def test_rebinding_and_odd_names_reach_nothing(anyone, names, scheme):
    subprocess.run(["ip", "address", "replace", OPEN, "dev", "lo"], check=True)
    names.zone, names.later = {"a.test": [OPEN]}, {"a.test": ["127.0.0.1"]}
    with (
        Upstream(lambda _: Response(), tls=False) as inner,
        Upstream(lambda _: Raw(PUBLIC), tls=False, address=(OPEN, inner.port)),
    ):
        script = rf"""
            for labels in [b"\10a.test\0x\4test", b"\1a\7test%lo", b"\1x\1a\4test"]:
                stub = socket.socket(type=socket.SOCK_DGRAM)
                query = b"id\1\0\0\1" + bytes(6) + labels + b"\0\0\1\0\1"
                stub.sendto(query, ("198.18.0.1", 53))
                assert stub.recv(512)[3] & 15 == 3
            for _ in range(2):
                try:
                    c = socket.create_connection(("a.test", {inner.port}))
                    c.sendall(b"GET / HTTP/1.0\r\nHost: a.test\r\n\r\n")
                    print(read_all(c).endswith(b"public"))
                except ConnectionError:
                    print(False)
        """
        run = python_run(script, "--allow", f"{scheme}://a.test:{inner.port}")
        assert anyone.call(*resolving_at(anyone, names), *run).stdout == "True\nFalse\n"
    assert not inner.connections
    assert names.asked == {"a.test"}
    assert ("a.test", "private_address") in denied(anyone)


def test_behind_a_proxy_only_its_own_name_is_resolved(anyone, names):
    names.zone = {"proxy.corp.test": ["127.0.0.1"]}
    with Server(lambda c: (c.recv(999), c.sendall(b"HTTP/1.1 403 No\r\n\r\n"))) as proxy:
        run = ["postern", "run", "--no-repo", "--allow", "a.test", "--", "curl", "https://a.test"]
        env = {"HTTPS_PROXY": f"proxy:{proxy.port}"}
        assert "with 403" in anyone.call(*resolving_at(anyone, names), *run, env=env).stdout
    assert names.asked == {"proxy.corp.test"}


def test_an_mcp_servers_name_is_checked_again_on_connecting(anyone, names):
    names.zone = {"notes.test": ["127.0.0.1"]}
    with Upstream(lambda _: Response()) as inner:
        url = f"https://notes.test:{inner.port}/mcp"
        anyone.postern("mcp", "add", "notes", url)
        anyone.call(*resolving_at(anyone, names), "postern", "run", "--no-repo", "curl", "-s", url)
    assert (inner.connections, denied(anyone)) == ([], {("notes.test", "private_address")})


def test_the_settings_outlast_files_that_are_replaced(anyone, names):
    """Network managers and editors write a new file, and rename it over the old one."""
    names.zone = {"asked.test": ["127.0.0.1"]}
    etc = anyone.mkdir(anyone.home / "etc")
    files = {
        "hosts": "127.0.0.1 listed.test\n",
        "resolv.conf": f"nameserver {names.server_address[0]}\n",
        "nsswitch.conf": "hosts: files dns\n",
    }
    for name, text in files.items():
        anyone.write(etc / name, text)
    with Upstream(lambda _: Response(body="reached\n"), tls=False) as site:
        hosts = [f"{name}.test:{site.port}" for name in ("listed", "asked")]
        flags = [f"--allow=http://{host}" for host in hosts]
        flags += [f"--connect-to={host}::" for host in hosts]
        script = f"echo started; read line; curl -s {' '.join(hosts)}"
        argv = ["postern", "run", "--no-repo", *flags, "--", "sh", "-c", script]
        machine = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", etc, "/etc"]
        run = anyone.start(*machine, *argv, stdin=subprocess.PIPE)
        assert run.stdout.readline() == "started\n", run.stderr.read()
        for name, text in files.items():
            anyone.write(etc / "new", text).rename(etc / name)
        assert run.communicate("\n")[0] == "reached\n" * 2
    assert names.asked == {"asked.test"}


@pytest.mark.parametrize(
    ("settings", "status", "ending"),
    [
        ("nameserver {mock}\nnameserver ::1\n", "ok", "would ask {mock}, ::1"),
        ("# local\nnameserver 127.0.0.1\n", "ok", "would ask 127.0.0.1"),
        ("# nameserver 127.0.0.1\n", "warn", "found no name server, and would try 127.0.0.1"),
    ],
    ids=["two", "local", "none"],
)
def test_doctor_shows_the_edges_name_servers_and_asks_none(anyone, names, settings, status, ending):
    mock = names.server_address[0]
    machine = with_settings(anyone, settings.format(mock=mock))
    report = json.loads(anyone.call(*machine, "postern", "doctor", "--json").stdout)
    (check,) = [check for check in report["checks"] if check["name"] == "resolver"]
    assert (check["status"], check["detail"]) == (status, "the edge " + ending.format(mock=mock))
    assert not names.asked
