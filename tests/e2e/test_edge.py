"""Real clients reach allowed hosts through the edge, with no proxy setting, and no others."""

import hashlib
import random
import subprocess
import threading

import pytest
from support.edge import decision_log, denied, python, python_run
from support.upstream import Raw, Response, Upstream


@pytest.fixture
def site():
    with Upstream(lambda request: Response(body=f"got {request.target}\n")) as upstream:
        yield upstream


def to(site):
    return ["--allow", "a.test", *site.flags("a.test")]


CLIENTS = {
    "curl": "curl -fsS https://a.test/@scope%2fname",
    "node": "node -e 'fetch(`https://a.test/@scope%2fname`).then(r => r.text()).then(console.log)'",
    "python": "/usr/bin/python3 -c 'import urllib.request as u;"
    ' print(u.urlopen("https://a.test/@scope%2fname").read().decode())\'',
}


@pytest.mark.parametrize("client", CLIENTS)
def test_client(user, site, client):
    assert user.sh(CLIENTS[client], *to(site)).stdout.strip() == "got /@scope%2fname"
    allowed = [{"host": "a.test", "port": 443, "requests": 1}]
    assert user.record()["network"] == {"allowed": allowed, "denied": [], "failed": []}


def test_git_clone(user, site):
    origin = user.repo({"hello.txt": "cloned\n"})

    def smart_http(request):
        command = ["git", "upload-pack", "--stateless-rpc", origin]
        kind = "result"
        if request.method == "GET":
            command.insert(2, "--advertise-refs")
            kind = "advertisement"
        env = {"GIT_PROTOCOL": request.headers["git-protocol"]}
        body = user.call(*command, input=request.body, text=False, env=env).stdout
        return Response(200, {"Content-Type": f"application/x-git-upload-pack-{kind}"}, [body])

    site.handler = smart_http
    script = "cd /tmp; git clone -q https://a.test/x.git; cat x/hello.txt"
    assert user.sh(script, *to(site)).stdout == "cloned\n"


def test_certificates_pass_strict_checks(anyone, site):
    script = """openssl s_client -connect a.test:443 </dev/null >/tmp/leaf 2>&1
        openssl verify -x509_strict -purpose sslserver -verify_hostname a.test /tmp/leaf
        openssl x509 -text -in /tmp/leaf"""
    assert "NIST CURVE: P-256" in anyone.sh(script, *to(site)).stdout


def test_first_runs_agree_on_one_authority(anyone, site):
    argv = python_run('print(fetch()[0], open(os.environ["SSL_CERT_FILE"]).read())', *to(site))
    outputs = {run.communicate()[0] for run in [anyone.start(*argv) for _ in range(4)]}
    assert len(outputs) == 1
    assert outputs.pop().startswith("200 -----BEGIN CERTIFICATE")


def test_damaged_authority_says_the_mend(anyone):
    anyone.sh("true")
    next(anyone.state.rglob("ca.key")).write_text("")
    result = anyone.sh("echo started", expect=125)
    assert "remove that directory" in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("options", ["", "use-vc"], ids=["udp", "tcp"])
def test_names(anyone, options):
    script = """getent ahostsv4 X.Wild.test | head -1
        getent ahostsv4 wild.test || getent ahostsv4 other.test || echo unknown"""
    flags = ["--allow", "*.wild.test", "--env", f"RES_OPTIONS={options}"]
    lines = anyone.sh(script, *flags).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["198.18.0.2", "unknown"]
    entries = anyone.record()["network"]["denied"]
    assert [entry["allow"] for entry in entries] == ["wild.test", "other.test"]
    assert all("port" not in entry for entry in entries)


def test_refusals_say_why_and_send_nothing(anyone, site):
    script = r"""
        def get(host, name, fields=""):
            request = f"GET /x?q=private HTTP/1.0\r\nHost: {host}\r\n{fields}\r\n"
            print(ask(request.encode(), name))
        get("b.test", "b.test")
        get("b.test", "a.test")
        get("127.0.0.1", "a.test")
        get("a.test", "a.test", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n")
        get("a.test", "a.test", "A: " + "x" * 70000 + "\r\n")
    """
    out = python(anyone, script, *to(site), *site.flags("b.test"))
    statuses = [line.split()[1] for line in out.splitlines() if line.startswith("HTTP/1.1")]
    assert statuses == ["403", "421", "403", "400", "431"]
    assert "blocked GET https://b.test/x: the host is not on this run's allowlist" in out
    assert "postern allow b.test" in out
    assert not site.connections
    assert denied(anyone) == {
        ("b.test", "host_not_allowed"),
        ("b.test", "host_mismatch"),
        ("(unnamed)", "address_literal"),
        ("a.test", "malformed_request"),
        ("a.test", "head_too_large"),
    }
    log, lines = decision_log(anyone)
    assert lines[0]["path"] == "/x"
    assert "private" not in log.read_text()


def test_client_that_distrusts_the_authority_is_reported(anyone, site):
    anyone.sh(
        "curl --cacert /dev/stdin https://a.test",
        *to(site),
        expect=60,
        input=site.authority.path.read_text(),
    )
    assert denied(anyone) == {("a.test", "untrusted_by_client")}


def test_plain_http(anyone):
    with Upstream(lambda _: Response(body=["pla", "in"]), tls=False) as plain:
        flags = ["--allow", "http://a.test", "--allow", "b.test", *plain.flags("a.test", "b.test")]
        out = anyone.sh(
            "curl -s http://a.test; curl -s0 http://a.test http://b.test", *flags
        ).stdout
    assert out.startswith("plainplainpostern: blocked")
    assert "postern allow b.test:80" in out


@pytest.mark.parametrize("fault", ["unknown CA", "other name"])
def test_unverified_upstream_gets_nothing(anyone, fault):
    with Upstream(lambda _: Response(), certify_as="b.test" * (fault == "other name")) as site:
        flags = site.flags("a.test")[2 * (fault == "unknown CA") :]
        out = anyone.sh("curl -s https://a.test", "--allow", "a.test", *flags).stdout
    assert "--upstream-ca" in out
    assert not site.requests
    assert denied(anyone) == {("a.test", "upstream_certificate")}


def test_upstream_ca_files(anyone, site):
    pem = site.authority.path.read_bytes()
    file = anyone.home / "ca.pem"
    flags = ["--allow", "a.test", "--upstream-ca", file, *site.flags("a.test")[2:]]
    assert "No such file" in anyone.sh("true", *flags, expect=125).stderr
    for content, message in [(b"hello", "no PEM certificate"), (pem[:90] + pem[200:], "damaged")]:
        anyone.write(file, content)
        assert message in anyone.sh("true", *flags, expect=125).stderr
    anyone.write(file, b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n"))
    anyone.sh("curl -f https://a.test", *flags)


def test_upstream_connections_are_pooled(anyone, site):
    script = "curl -s https://a.test/[1-3]; curl -sI https://a.test; curl -s -d x https://a.test"
    anyone.sh(script, *to(site))
    assert [request.connection for request in site.requests] == [1] * 5


def test_only_a_repeatable_request_is_sent_again(anyone, site):
    def hang_up_on_second_use(request):
        uses = [other for other in site.requests if other.connection == request.connection]
        return Raw() if len(uses) == 2 else Response()

    site.handler = hang_up_on_second_use
    script = 'print(*(fetch(method)[0] for method in ["GET", "GET", "POST", "POST"]))'
    assert python(anyone, script, *to(site)) == "200 200 502 200\n"
    assert [request.method for request in site.requests] == ["GET"] * 3 + ["POST"] * 2


def test_connection_closed_in_the_pool_is_not_used(anyone, site):
    argv = python_run('print(fetch()[0]); input(); print(fetch("POST", body="x")[0])', *to(site))
    run = anyone.start(*argv, stdin=subprocess.PIPE)
    assert run.stdout.readline() == "200\n"
    site.drop_connections()
    assert run.communicate("\n", 30)[0] == "200\n"


def test_response_framing(anyone, site):
    ok = b"HTTP/1.1 200 OK\r\n"
    replies = {
        "/open": ok + b"\r\nuntil close",
        "/extra": ok + b"Content-Length: 2\r\n\r\nhi" + ok + b"Content-Length: 3\r\n\r\nbad",
        "/both": ok + b"Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "/cut": ok + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n",
    }
    site.handler = lambda request: Raw(replies[request.path])
    script = """
        assert fetch(path="/extra") == (200, "hi")
        assert fetch(path="/open") == (200, "until close")
        assert fetch(path="/both")[0] == 502
        try:
            fetch(path="/cut")
        except http.client.IncompleteRead as cut:
            print(cut.partial)
    """
    assert python(anyone, script, *to(site)) == "b'hi'\n"


def test_pipelining_continue_and_trailers(anyone, site):
    site.handler = lambda request: Response(body=[request.path], trailers={"Sum": "out"})
    script = r"""
        c = connect()
        c.sendall(b"PUT /1 HTTP/1.1\r\nHost: a.test\r\nExpect: 100-continue\r\n"
                  b"Transfer-Encoding: chunked\r\n\r\n")
        assert c.recv(999) == b"HTTP/1.1 100 Continue\r\n\r\n"
        c.sendall(b"2;x\r\nhi\r\n0\r\nSum: in\r\n\r\n"
                  b"GET /a/%2e%2e/2 HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n")
        print(read_all(c).decode().split())
    """
    out = python(anyone, script, *to(site))
    assert "'/1', '0', 'Sum:', 'out'" in out
    assert "'/2', '0', 'Sum:', 'out'" in out
    assert (site.requests[0].body, site.requests[0].trailers) == (b"hi", {"sum": "in"})


@pytest.mark.parametrize("upload", ["--data-binary @-", "-T -"], ids=["sized", "chunked"])
def test_large_bodies(anyone, site, upload):
    data = random.Random(1).randbytes(24 << 20)
    site.handler = lambda request: Response(body=request.body)
    script = f"curl -fsS {upload} https://a.test/up | sha256sum"
    out = anyone.sh(script, *to(site), input=data, text=False).stdout
    assert out.split()[0].decode() == hashlib.sha256(data).hexdigest()


def test_refusal_reaches_a_client_that_is_still_sending(anyone, site):
    script = 'print(fetch("POST", body=bytes(8 << 20), Host="b.test")[0])'
    assert python(anyone, script, *to(site)) == "421\n"


def test_many_clients_at_once(anyone, site):
    script = "curl -fsS -Z --parallel-max 60 --parallel-immediate https://a.test/[1-300]"
    lines = anyone.sh(script, *to(site)).stdout.splitlines()
    assert sorted(lines) == sorted(f"got /{n}" for n in range(1, 301))


def test_upstream_is_dropped_when_the_client_leaves(anyone, site):
    dropped = threading.Event()

    def events():
        yield "first\n"
        if not site.connections[0].recv(1):
            dropped.set()

    site.handler = lambda _: Response(body=events())
    script = """
        web.request("GET", "/")
        with web.getresponse() as response:
            response.readline()
        web.close()
        input()
    """
    run = anyone.start(*python_run(script, *to(site)), stdin=subprocess.PIPE)
    assert dropped.wait(30)
    run.communicate("\n", 30)
    assert run.returncode == 0


def test_upstream_over_ipv6(anyone):
    with Upstream(lambda _: Response(body="six"), address=("::1", 0)) as upstream:
        route = ["--connect-to", f"a.test:443:[::1]:{upstream.port}", *upstream.flags()]
        assert anyone.sh("curl -sS https://a.test/", "--allow", "a.test", *route).stdout == "six"


def test_the_log_is_json_whatever_the_path(anyone):
    with Upstream(lambda _: Response()) as upstream:
        python(anyone, r"""fetch(path='/"\\')""", "--allow", "a.test", *upstream.flags("a.test"))
    assert decision_log(anyone)[1][-1]["path"] == upstream.requests[0].target
