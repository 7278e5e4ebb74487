"""Rules by method and path, and the requests that try to get around a rule."""

import pytest
from support.edge import denied, made_up_key, python
from support.upstream import Response, Upstream


@pytest.fixture
def site():
    with Upstream(lambda _: Response()) as upstream:
        yield upstream


FILE = """allow:
- host: A.test
  routes: ["GET,HEAD /v1/**", "POST /repos/{owner}/*/issues"]
"""


@pytest.mark.parametrize("source", ["flags", "file"])
def test_routes_judge_the_target_that_is_sent(anyone, site, source):
    flags = ["--allow", "GET,HEAD a.test/v1/**", "--allow", "POST https://a.test/repos/*/*/issues"]
    if source == "file":
        flags = ["--config", anyone.write(anyone.home / "c.yaml", FILE.replace("\n", "\r\n"))]
    sent = {
        "GET /v1/@scope%2fname?x=1": "/v1/@scope%2fname?x=1",
        "HEAD /admin/../v1/a/b": "/v1/a/b",
        "POST /repos/me/it/issues": "/repos/me/it/issues",
    }
    refused = ["PUT /v1/a", "GET /v1x", "POST /repos/me/it/issues/1", "GET /v1/../admin"]
    refused += ["GET /v1/%2e%2e/admin", "GET /v1/..%2fadmin", "GET /v1/..;/admin", "GET /v1/a%00"]
    script = f"print(*(fetch(*line.split())[0] for line in {[*sent, *refused]!r}))"
    statuses = python(anyone, script, *flags, *site.flags("a.test")).split()
    assert statuses == ["200"] * len(sent) + ["403"] * len(refused)
    assert [request.target for request in site.requests] == [*sent.values()]
    assert denied(anyone) == {("a.test", "route_not_allowed")}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--allow", "a.test/v1"], 'put a method first, as in "GET a.test/v1/**"'),
        (["--allow", "a.test /v1"], "put the method first"),
        (["--allow", "get a.test/v1"], "in capitals"),
        (["--allow", "GET a.test/**/x"], "must come last"),
        (["--allow", "GET a.test/x?y=1"], "the query is not compared"),
        (["--allow", "GET tls://a.test/x"], "cannot have routes"),
        (["--allow", "tcp://a.test"], "write a.test:PORT"),
        (["--allow", "tcp://*.test:22"], "no wildcard"),
        (["--allow", "tcp://localhost:5432"], "--host-port"),
        (["--host-port", "0"], "not a port"),
        (["--publish", "0.0.0.0:80:80"], "always loopback"),
        (["--publish", "8000:80", "--publish", "8000:81"], "already leads to port 80"),
        (["--publish", "8000", "--host-port", "8000"], "cannot be used by both"),
    ],
)
def test_bad_rule_says_the_mend(anyone, flags, message):
    assert message in anyone.sh("true", *flags, expect=125).stderr


def test_no_spelling_carries_a_request_or_the_key_elsewhere(anyone, site):
    key = made_up_key()
    tricks = [
        ("a.test", "GET / HTTP/1.1\r\nHost: a.test\0.b.test"),
        ("a.test", "GET / HTTP/1.1\r\nHost: a.test%lo"),
        ("a.test", "GET / HTTP/1.1\r\nHost: a.test@b.test"),
        ("a.test", "GET / HTTP/1.1\r\nHost: [::1%25lo]"),
        ("a.test", "GET / HTTP/1.1\r\nHost: 0x7f.1"),
        ("a.test", "GET / HTTP/1.1\r\nHost: a.test:444"),
        ("a.test", "GET / HTTP/1.1\r\nHost: b.test"),
        ("b.test", "GET / HTTP/1.1\r\nHost: a.test"),
        ("127.0.0.1", "GET / HTTP/1.1\r\nHost: a.test"),
        ("a.test", "GET / HTTP/1.1\r\nHost: a.test\r\nHost: b.test"),
        ("a.test", "GET https://b.test/ HTTP/1.1\r\nHost: a.test"),
        ("a.test", "GET /\0 HTTP/1.1\r\nHost: a.test"),
        ("a.test", "GET / HTTP/1.1\r\nHost: a.test\r\nA: b\nHost: b.test"),
        ("a.test", "PUT / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 0\r\nContent-Length: 9"),
        ("a.test", "PUT / HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding : chunked"),
        ("a.test", "CONNECT b.test:443 HTTP/1.1\r\nHost: a.test"),
    ]
    honest = ("a.test", "GET /honest HTTP/1.1\r\nHost: A.test.")
    script = rf"""
        context = ssl._create_unverified_context()
        for name, head in {[*tricks, honest]!r}:
            c = context.wrap_socket(socket.create_connection(("a.test", 443)), server_hostname=name)
            tail = "\r\nAuthorization: Bearer %s\r\nConnection: close\r\n\r\n" % os.environ["KEY"]
            c.sendall((head + tail).encode())
            print(read_all(c).split()[1].decode())
    """
    flags = ["--credential", "KEY=a.test", "--allow", "b.test", *site.flags("a.test", "b.test")]
    statuses = python(anyone, script, *flags, env={"KEY": key}).split()
    assert [int(status) >= 400 for status in statuses] == [True] * len(tricks) + [False]
    (request,) = site.requests
    assert (request.target, request.headers["authorization"]) == ("/honest", f"Bearer {key}")


def test_policy_shows_tunnels_and_the_proxy(anyone):
    text = "allow:\n- {host: 'db.test:22', tcp: True}\n- tls://pin.test\nhost_ports: [5432]\n"
    config = anyone.write(anyone.home / "c.yaml", text)
    flags = ["--no-repo", "--config", config, "--publish", "8080:3000"]
    env = {"HTTPS_PROXY": f"me:{made_up_key()}@proxy.test:3128"}
    rows = [line.split() for line in anyone.postern("policy", *flags, env=env).stdout.splitlines()]
    assert rows[1:7] == [
        ["tcp", "db.test:22", f"{config}:2"],
        ["tls", "pin.test", f"{config}:3"],
        ["host_port", "5432", f"{config}:4"],
        ["publish", "8080:3000", "--publish"],
        ["Parent", "proxy"],
        ["https", "proxy.test:3128", "HTTPS_PROXY"],
    ]


@pytest.mark.parametrize("rule", ["tls://a.test", "tcp://a.test:443", "GET a.test/v1"])
def test_ceiling_gives_a_repository_no_tunnel(anyone, rule):
    repo = anyone.repo({".postern.yaml": f"allow: ['{rule}']\n"})
    config = anyone.write(anyone.home / "c.yaml", "ceiling: [a.test]\n")
    out = anyone.postern("policy", "--config", config, cwd=repo).stdout
    assert ("Waiting for" in out) == ("://" in rule)
    assert "Passed through" not in out
