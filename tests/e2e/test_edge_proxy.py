"""The edge follows the operator's proxy variables and trust roots; the run sees neither."""

import base64
import os
import secrets
import shutil
import socket
import subprocess
import threading

import pytest
from support.edge import denied, made_up_key, python, python_run
from support.streams import Server, free_port
from support.upstream import Response, Upstream

OPEN = b"HTTP/1.0 200 Connection established\r\n\r\n"
HALF_MADE = "import threading; threading.Thread(target=fetch, daemon=True).start(); input()"


def copy(source, sink):
    try:
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass


class Parent(Server):
    """Answers each CONNECT with `answer`, and then joins it to `onward`, whatever it names."""

    def __init__(self, onward):
        super().__init__(self.tunnel)
        self.onward, self.answer, self.heads = onward, OPEN, []
        self.url = f"http://127.0.0.1:{self.port}"

    def tunnel(self, client):
        head = b""
        while not head.endswith(b"\r\n\r\n") and (byte := client.recv(1)):
            head += byte
        self.heads.append(head.decode())
        client.sendall(self.answer.replace(b"ECHO", head))
        with socket.create_connection(("127.0.0.1", self.onward)) as server:
            threading.Thread(target=copy, args=(client, server), daemon=True).start()
            copy(server, client)

    @property
    def targets(self):
        return [head.split()[1] for head in self.heads]


@pytest.fixture
def site():
    with Upstream(lambda _: Response(body="site\n")) as upstream:
        yield upstream


@pytest.fixture
def parent(site):
    with Parent(site.port) as proxy:
        yield proxy


def assert_nowhere(user, result, *values):
    kept = [path.read_bytes() for path in user.state.rglob("*") if path.is_file()]
    for text in [result.stdout.encode(), result.stderr.encode(), *kept]:
        assert not [value for value in values if value.encode() in text]


@pytest.mark.parametrize("answer", [OPEN, b"HTTP/1.1 407 No\r\n\r\nECHO"], ids=["open", "407"])
def test_login_goes_to_the_proxy_alone(user, site, parent, answer):
    word = secrets.token_hex(8)
    basic = base64.b64encode(f"me:{word}@!".encode()).decode()
    parent.answer = answer
    env = {"HTTPS_PROXY": parent.url.replace("//", f"//me:{word}%40!@")}
    script = "curl -s https://a.test/[1-2]; curl -s https://denied.test || env"
    result = user.sh(script, "--allow", "a.test", *site.flags(), env=env)
    assert f"Proxy-Authorization: Basic {basic}\r\n" in parent.heads[0]
    assert "_PROXY=" not in result.stdout.upper()
    assert_nowhere(user, result, word, basic)
    if answer == OPEN:
        assert result.stdout.startswith("site\nsite\n")
        assert parent.targets == ["a.test:443"]
        assert site.requests[0].headers["proxy-authorization"] is None
    else:
        assert "did not accept the login" in result.stdout
        assert ("a.test", "parent_proxy") in denied(user)


def test_server_must_still_prove_its_name(anyone, site, parent):
    anyone.sh("curl -s https://a.test", "--allow", "a.test", env={"https_proxy": parent.url})
    assert denied(anyone) == {("a.test", "upstream_certificate")}
    assert not site.requests


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (OPEN + b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", "sent data before the handshake"),
        (b"HTTP/1.1 403 No\r\n\r\n", "answered CONNECT with 403"),
        (b"HTTP/1.1 407 No\r\n\r\n", "wants a login"),
        (b"SSH-2.0-x\r\n\r\n", "did not answer in HTTP"),
        (b"HTTP/1.1 100 Wait\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", "site"),
    ],
)
def test_answers(anyone, site, parent, answer, message):
    parent.answer = answer
    flags = ["--allow", "a.test", *site.flags()]
    result = anyone.sh("curl -s https://a.test", *flags, env={"https_proxy": parent.url})
    assert message in result.stdout


def test_what_goes_around_the_proxy(anyone, site, parent):
    flags = ["--allow", "*.test", "--allow", "tls://pin.example", *site.flags("mapped.test")]
    script = "curl -s https://mapped.test https://pin.example https://x.inner.test https://a.test"
    env = {"HTTPS_PROXY": parent.url, "no_proxy": "localhost,.inner.test"}
    mapped, pinned, excepted, other = anyone.sh(script, *flags, env=env).stdout.splitlines()
    assert mapped == pinned == other == "site"
    assert "x.inner.test/: cannot look up the host" in excepted
    assert parent.targets == ["pin.example:443", "a.test:443"]


def test_plain_http_and_raw_tcp(anyone):
    with Upstream(lambda _: Response(body="plain"), tls=False) as plain, Parent(plain.port) as web:
        env = {"HTTP_PROXY": web.url}
        assert anyone.sh("curl -s a.test", "--allow", "http://a.test", env=env).stdout == "plain"
        assert web.targets == ["a.test:80"]
    with Server(lambda c: c.sendall(b"late")) as server, Parent(server.port) as raw:
        raw.answer = OPEN + b"early "
        script = 'print(read_all(socket.create_connection(("db.test", 22))).decode())'
        env = {"ALL_PROXY": raw.url}
        assert python(anyone, script, "--allow", "tcp://db.test:22", env=env) == "early late\n"


@pytest.mark.parametrize("rule", ["*.test", "tls://*.test"])
def test_a_connection_that_is_still_being_made_at_the_end_is_recorded(anyone, rule):
    asked = threading.Event()
    with Server(lambda c: (c.recv(999), asked.set(), c.recv(1))) as silent:
        argv = python_run(HALF_MADE, "--allow", rule)
        env = {"HTTPS_PROXY": f"127.0.0.1:{silent.port}"}
        run = anyone.start(*argv, env=env, stdin=subprocess.PIPE)
        assert asked.wait(60)
        run.communicate("\n", 60)
    assert [entry["host"] for entry in anyone.record()["network"]["allowed"]] == ["a.test"]


def test_an_exposed_login_does_not_make_the_proxys_count_as_exposed(anyone):
    anyone.write(anyone.home / ".gemini/oauth_creds.json", f'{{"id_token": "{made_up_key()}"}}')
    anyone.postern("connection", "add", "gemini", "--accept-exposure")
    env = {"HTTPS_PROXY": f"me:{made_up_key()}@proxy.test"}
    anyone.sh("true", "--connection", "gemini", "--accept-exposure", env=env)
    assert anyone.record()["exposed_secrets"] == 1


def test_unusable_proxy_stops_only_a_run_that_needs_it(anyone):
    word = secrets.token_hex(8)
    env = {"HTTPS_PROXY": f"https://me:{word}@proxy.test"}
    anyone.sh("true", env=env)
    result = anyone.sh("true", "--allow", "a.test", env=env, expect=125)
    assert "$HTTPS_PROXY is not an http:// proxy" in result.stderr
    assert_nowhere(anyone, result, word)
    env = {"HTTPS_PROXY": f"127.0.0.1:{free_port()}"}
    out = anyone.sh("curl -s https://a.test", "--allow", "a.test", env=env).stdout
    assert "through the proxy in $HTTPS_PROXY: cannot connect: Connection refused" in out


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_operators_roots(anyone, site, variable):
    root = anyone.write(anyone.home / "roots/corp.pem", site.authority.path.read_bytes())
    anyone.call("openssl", "rehash", root.parent)
    value = str(root) if variable == "SSL_CERT_FILE" else f"/missing:{root.parent}"
    flags = ["--allow", "a.test", *site.flags("a.test")[2:]]
    assert anyone.sh("curl -s https://a.test", *flags, env={variable: value}).stdout == "site\n"
    result = anyone.sh("curl -s https://a.test", *flags, env={variable: "/missing"})
    assert "not trusted" in result.stdout


@pytest.mark.agents
def test_squid(anyone, site):
    port, word = free_port(), secrets.token_hex(8)
    digest = anyone.call("openssl", "passwd", "-apr1", word).stdout
    lines = [
        f"http_port 127.0.0.1:{port}",
        f"hosts_file {anyone.write(anyone.home / 'hosts', '127.0.0.1 a.test b.test')}",
        "auth_param basic program /usr/lib/squid/basic_ncsa_auth "
        + str(anyone.write(anyone.home / "users", f"me:{digest}")),
        "acl known proxy_auth REQUIRED\nacl listed dstdomain a.test",
        "http_access allow known listed\nhttp_access deny all",
        "pid_filename none\naccess_log none\ncache_log /dev/null\ncache deny all",
        "pinger_enable off\ndns_nameservers 127.0.0.1\nvisible_hostname proxy.test\n",
    ]
    config = anyone.write(anyone.home / "squid.conf", "\n".join(lines))
    program = shutil.which("squid", path="/usr/sbin")
    squid = anyone.start(program, "-N", "-d1", "-n", f"test{os.getpid()}", "-f", config)
    assert any("Accepting HTTP" in line for line in squid.stderr)

    def fetch(host, login):
        flags = ["--allow", f"*.test:{site.port}", *site.flags()]
        env = {"https_proxy": f"http://{login}@127.0.0.1:{port}"}
        return anyone.sh(f"curl -s https://{host}:{site.port}", *flags, env=env).stdout

    assert fetch("a.test", f"me:{word}") == "site\n"
    assert "answered CONNECT with 403" in fetch("b.test", f"me:{word}")
    assert "did not accept the login" in fetch("a.test", "me:wrong")
    squid.send_signal(2)
    squid.communicate(None, 30)


def test_derived_hosts_go_through_the_proxy(anyone, site, parent):
    repo = anyone.repo({"go.sum": "a.test/x v1.0.0 h1:x=\n", "go.mod": "module x\n"})
    script = "curl -s https://proxy.golang.org/a.test/x/@v/list"
    result = anyone.sh(script, *site.flags(), cwd=repo, env={"HTTPS_PROXY": parent.url})
    assert (result.stdout, parent.targets) == ("site\n", ["proxy.golang.org:443"])
