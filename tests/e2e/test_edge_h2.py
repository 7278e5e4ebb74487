"""HTTP/2 on either side of the edge: real clients and Node's server, then frames made by hand."""

import json
import subprocess
import textwrap
from pathlib import Path

import pytest
from support.edge import decision_log, denied, failed, made_up_key, python, run_watching_memory
from support.upstream import Authority, Response, Upstream

SERVER = Path(__file__).parent.parent / "fixtures/h2_server.js"
VERSIONS = pytest.mark.parametrize("curl", ["curl -sS --http2", "curl -sS --http1.1"])

# A client that sends whatever it is told to.
BY_HAND = r"""
import hpack
DATA, HEADERS, PRIORITY, RESET, SETTINGS, _, PING, GOAWAY, WINDOW, CONTINUATION = range(10)
END_STREAM, END_HEADERS = 1, 4

def frame(kind, flags=0, stream=0, payload=b""):
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload

class Peer:
    def __init__(self):
        context = ssl.create_default_context()
        context.set_alpn_protocols(["h2"])
        plain = socket.create_connection(("a.test", 443))
        self.socket = context.wrap_socket(plain, server_hostname="a.test")
        self.file, self.stream = self.socket.makefile("rb"), -1
        self.encoder, self.decoder = hpack.Encoder(), hpack.Decoder()
        self.send(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS))

    def send(self, data):
        try:
            self.socket.sendall(data)
        except OSError:
            pass

    def request(self, *fields, end=END_STREAM, **pseudo):
        pseudo = dict(method="GET", scheme="https", authority="a.test", path="/") | pseudo
        self.stream += 2
        block = self.encoder.encode([(":" + n, v) for n, v in pseudo.items()] + list(fields))
        return frame(HEADERS, END_HEADERS | end, self.stream, block)

    def outcome(self):
        while header := self.file.read(9):
            payload = self.file.read(int.from_bytes(header[:3], "big"))
            if header[3] == HEADERS:
                return dict(self.decoder.decode(payload))[":status"]
            if header[3] == RESET:
                return f"reset {payload[3]}"
            if header[3] == GOAWAY:
                return f"goaway {payload[7]}"
        return "closed"

    def ask(self, *fields, **options):
        self.send(self.request(*fields, **options))
        return self.outcome()
"""


@pytest.fixture(scope="module")
def authority():
    made = Authority()
    yield made
    made.remove()


@pytest.fixture
def h2(authority):
    """The flags that allow a.test and lead to a server that speaks only HTTP/2."""
    command = ["node", SERVER, *authority.files("a.test")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        route = f"a.test:443:127.0.0.1:{int(server.stdout.readline())}"
        yield ["--allow", "a.test", "--upstream-ca", authority.path, "--connect-to", route]
        server.kill()


@pytest.fixture
def site():
    with Upstream(lambda request: Response(body=f"{len(request.body)}\n")) as upstream:
        upstream.to = ["--allow", "a.test", *upstream.flags("a.test")]
        yield upstream


def by_hand(user, script, flags):
    return python(user, BY_HAND + textwrap.dedent(script), *flags).splitlines()


def node(user, body, flags):
    script = f"""
        const {{ once }} = require("events");
        const client = require("http2").connect("https://a.test");
        const text = async (stream) => (await stream.setEncoding("utf8").toArray()).join("");
        (async () => {{ {body}; client.destroy() }})()
    """
    return user.postern("run", "--no-repo", *flags, "--", "node", "-e", script).stdout


@pytest.mark.parametrize("client", ["2", "1.1"])
@pytest.mark.parametrize("server", ["2", "1.1"])
def test_every_combination_carries_a_large_upload_after_100_continue(
    anyone, h2, site, client, server
):
    script = f"""head -c 30000000 /dev/zero | curl -sS --http{client} -T - -D /dev/stderr \
        -H 'Expect: 100-continue' --expect100-timeout 600 https://a.test/count"""
    result = anyone.sh(script, "--quiet", *(h2 if server == "2" else site.to))
    assert result.stdout == "30000000\n"
    lines = [line.split()[:2] for line in result.stderr.splitlines() if line.startswith("HTTP/")]
    assert lines == [[f"HTTP/{client}", "100"], [f"HTTP/{client}", "200"]]


@VERSIONS
def test_the_key_is_brokered_and_scrubbed_from_head_body_and_trailers(anyone, h2, curl):
    key = made_up_key()
    script = f"""cd; {curl} -D head -H "Authorization: $KEY" https://a.test/leak > body
        grep -c "$KEY" head body; cat head; uniq body"""
    out = anyone.sh(script, *h2, "--credential", "KEY=a.test", env={"KEY": key}).stdout
    assert out.startswith("head:2\nbody:50000\n")
    assert key not in out


def test_a_stream_is_full_duplex_and_has_trailers_both_ways(anyone, h2):
    body = """
        const call = client.request(
            { ":method": "POST", ":path": "/echo", te: "trailers" }, { waitForTrailers: true });
        for (const word of ["one", "two"]) {
            call.write(word);
            console.log(String(await once(call, "data")));
        }
        call.on("wantTrailers", () => call.sendTrailers({ sum: "3" })).end();
        console.log(JSON.stringify((await once(call, "trailers"))[0]))
    """
    assert node(anyone, body, h2) == 'one\ntwo\n{"grpc-status":"0","sum":"3"}\n'


@VERSIONS
def test_the_server_gets_the_canonical_target_and_te(anyone, h2, curl):
    script = f"{curl} --path-as-is -H 'TE: trailers' https://A.test/x/../fields"
    fields = json.loads(anyone.sh(script, *h2).stdout)
    assert (fields[":path"], fields[":authority"], fields["te"]) == (
        "/fields",
        "a.test",
        "trailers",
    )


def test_nghttp_to_an_http1_server_with_cookies_and_trailers(anyone, site):
    site.handler = lambda _: Response(body=["hello"], trailers={"Sum": "5"})
    script = """echo body | nghttp -v -d - --no-content-length --trailer 'late: 1' \
        -H 'cookie: a=1' -H 'cookie: b=2' -H 'te: trailers' https://a.test/"""
    assert ") sum: 5" in anyone.sh(script, *site.to).stdout
    (request,) = site.requests
    assert (request.body, request.trailers) == (b"body\n", {"late": "1"})
    assert (request.headers.get_all("cookie"), request.headers["te"]) == (["a=1; b=2"], "trailers")


def test_many_streams_share_one_upstream_connection(anyone, h2):
    body = """
        await text(client.request());
        for (let round = 0; round < 20; round++)
            await Promise.all(Array.from({ length: 90 }, () => text(client.request())));
        console.log(await text(client.request({ ":path": "/seen/requests/0" })))
    """
    seen = json.loads(node(anyone, body, h2))
    assert (seen["sessions"], seen["requests"]) == (1, 1802)


def test_a_stream_that_is_not_read_holds_back_its_server_and_no_other_stream(anyone, h2):
    body = """
        const large = client.request({ ":path": "/pour/100" });
        await once(large, "response");
        for (let i = 0; i < 200; i++) await text(client.request());
        console.log(JSON.parse(await text(client.request({ ":path": "/seen/poured/0" }))).poured);
        let bytes = 0;
        for await (const piece of large) bytes += piece.length;
        console.log(bytes)
    """
    poured, total = map(int, node(anyone, body, h2).split())
    assert poured <= 3
    assert total == 100 << 20


def test_a_cancelled_stream_is_cancelled_upstream(anyone, h2):
    body = """
        const call = client.request({ ":path": "/hang" });
        await text(client.request({ ":path": "/seen/hanging/1" }));
        call.close(8);
        console.log(await text(client.request({ ":path": "/seen/cancelled/1" })))
    """
    assert json.loads(node(anyone, body, h2))["cancelled"] == 1


@VERSIONS
def test_server_resets_and_goaway(anyone, h2, curl):
    script = f"""
        get() {{ {curl} -o /dev/null -w '%{{http_code}} ' "$@"; }}
        get https://a.test/; get https://a.test/refuse-once; get https://a.test/reset
        get https://a.test/goaway; get -d x https://a.test/count; get -d x https://a.test/drop
        get -I https://a.test/; get https://a.test/break >/dev/null || echo cut
        get https://a.test/break/4; get https://a.test/break/5 >/dev/null || echo cut
    """
    assert anyone.sh(script, *h2).stdout == "200 200 502 200 200 502 200 cut\n200 cut\n"


@VERSIONS
def test_a_download_that_outruns_its_reader_arrives_whole(anyone, h2, curl):
    script = f"{curl} --limit-rate 40M https://a.test/pour/20 | wc -c"
    assert int(anyone.sh(script, *h2).stdout) == 20 << 20
    assert failed(anyone) == []


@VERSIONS
@pytest.mark.parametrize(
    ("times", "size", "problem"),
    [
        (1, 1, None),
        (4, 300_000, None),
        (5, 300_000, "turned the request away unprocessed"),
        (1, 4 << 20, None),
        (1, (4 << 20) + 1, "too large to keep and send again"),
    ],
)
def test_a_post_that_the_server_refused_unprocessed_is_sent_again(
    anyone, h2, curl, times, size, problem
):
    script = f"""cd; head -c {size} /dev/urandom >body; sha256sum <body
        {curl} --data-binary @body https://a.test/refuse/{times}/{size}"""
    sent, answer = anyone.sh(script, *h2).stdout.splitlines()
    if problem:
        assert problem in answer
        assert [problem in message for _, message in failed(anyone)] == [True]
    else:
        assert (answer, failed(anyone)) == (sent.split()[0], [])
    assert anyone.record()["network"]["allowed"][0]["requests"] == 1


@VERSIONS
def test_a_post_that_a_goaway_leaves_out_is_sent_again_and_no_other(anyone, h2, curl):
    script = f"""{curl} https://a.test/; head -c 900000 /dev/zero |
            {curl} --data-binary @- https://a.test/leave-out
        {curl} -o /dev/null -d x https://a.test/drop; {curl} https://a.test/seen/requests/0"""
    _, count, seen = anyone.sh(script, *h2).stdout.splitlines()
    assert (count, json.loads(seen)["requests"]) == ("900000", 5)


@pytest.mark.parametrize("version", ["--http2", "--http1.1", "--http1.0 --no-alpn"])
def test_a_response_that_breaks_off_fails_for_the_client_and_is_in_log_and_summary(
    anyone, h2, version
):
    result = anyone.sh(f"curl -s {version} -o /dev/null https://a.test/break || echo cut", *h2)
    message = "the response broke off after 4 bytes: the server reset the stream"
    assert result.stdout == "cut\n"
    assert f"  failed   a.test  1 request: {message}\n" in result.stderr
    assert failed(anyone) == [("upstream_failed", message)]
    lines = [(x["decision"], x["path"], x.get("message")) for x in decision_log(anyone)[1]]
    assert lines == [("allowed", "/break", None), ("failed", "/break", message)]


@pytest.mark.parametrize(
    ("offence", "message"),
    [
        (
            "frame(PING, payload=bytes(8)) * 900",
            "the peer sent HTTP/2 frames that were too many, too large or invalid",
        ),
        ("frame(WINDOW, 0, 1, bytes(4))", "the client broke the rules of HTTP/2"),
        ("frame(DATA, 0, 1, b'x')", "the client broke the rules of HTTP/2"),
        ("frame(RESET, 0, 1, bytes(4)) + peer.request()", None),
    ],
    ids=["a flood", "a bad connection frame", "a bad stream frame", "its own reset"],
)
def test_a_stream_that_the_edge_ends_is_recorded(anyone, h2, offence, message):
    script = f"""
        peer = Peer()
        peer.send(peer.request(path="/hang"))
        peer.ask(path="/seen/hanging/1")
        peer.send({offence})
        peer.outcome()
    """
    by_hand(anyone, script, h2)
    assert failed(anyone) == ([("cut_off", message)] if message else [])


def test_each_stream_is_judged_alone(anyone, site):
    script = r"""
        peer = Peer()
        print(peer.ask(authority="b.test"))
        print(peer.ask(authority="a.test:8443"))
        print(peer.ask(("host", "b.test")))
        print(peer.ask(scheme="http"))
        print(peer.ask(method="TRACE"))
        print(peer.ask(*[("x", "y")] * 201))
        print(peer.ask(*[("x", "y" * 3000)] * 30))
        for bad in [dict(path="/ HTTP/1.1"), dict(path="/\r\nx: y"), dict(method="GET /x")]:
            assert peer.ask(**bad) in ("400", "reset 1"), bad
        for bad in [("x", "a\r\nb: c"), ("x y", "z"), ("transfer-encoding", "chunked"),
                    ("upgrade", "websocket"), ("content-length", "5")]:
            assert peer.ask(bad) in ("400", "reset 1"), bad
        print(peer.ask(("host", "a.test"), ("x", "y" * 3000)))
    """
    flags = [*site.to, "--allow", "b.test", *site.flags("b.test")]
    assert by_hand(anyone, script, flags) == [
        "421",
        "421",
        "400",
        "400",
        "501",
        "431",
        "431",
        "200",
    ]
    assert len(site.requests) == 1
    assert ("b.test", "host_mismatch") in denied(anyone)


def test_a_body_longer_than_its_length_smuggles_no_request(anyone, site):
    script = r"""
        peer = Peer()
        extra = b"xGET /smuggled HTTP/1.1\r\nHost: a.test\r\n\r\n"
        peer.ask()
        head = peer.request(("content-length", "1"), method="POST", end=0)
        peer.send(head + frame(DATA, END_STREAM, peer.stream, extra))
        print(peer.outcome(), Peer().ask())
    """
    assert by_hand(anyone, script, site.to) in (["reset 1 200"], ["goaway 1 200"])
    assert "/smuggled" not in [request.path for request in site.requests]


def test_a_refusal_reaches_a_client_that_is_still_sending(anyone, site):
    script = """head -c 30000000 /dev/zero |
        curl -s --http2 -T - -H 'Host: b.test' -o /dev/null -w '%{http_code}' https://a.test/"""
    assert anyone.sh(script, *site.to).stdout == "421"


def test_a_frame_follows_an_upload_that_ends_after_its_response(anyone, h2):
    """Without one, curl 7.88 waits until the edge closes the idle connection."""
    script = """
        def next_frame():
            header = peer.file.read(9)
            peer.file.read(int.from_bytes(header[:3], "big"))
            return header[3], header[4]

        peer = Peer()
        peer.socket.settimeout(30)
        print(peer.ask(method="POST", end=0))
        while next_frame() != (DATA, END_STREAM):
            pass
        peer.send(frame(DATA, END_STREAM, peer.stream))
        print(next_frame() == (PING, 0), peer.ask())
    """
    assert python(anyone, BY_HAND + textwrap.dedent(script), *h2) == "200\nTrue 200\n"


CALM = "goaway 11"
FLOODS = {
    "ping": "frame(PING, payload=bytes(8))",
    "settings": "frame(SETTINGS)",
    "priority": "frame(PRIORITY, 0, 1001, bytes(5))",
    "rapid-reset": "peer.request() + frame(RESET, 0, peer.stream, struct.pack('>I', 8))",
}


@pytest.mark.parametrize("flood", FLOODS.values(), ids=FLOODS)
def test_frames_that_do_no_work_are_limited(anyone, site, flood):
    script = f"""
        for count in [400, 900]:
            peer = Peer()
            peer.send(b"".join({flood} for _ in range(count)))
            print(peer.ask())
    """
    assert by_hand(anyone, script, site.to) == ["200", CALM]


def test_header_blocks_are_limited(anyone, site):
    script = """
        for count in [7, 9]:
            peer = Peer()
            block = peer.request()[9:]
            peer.send(frame(HEADERS, END_STREAM, 1, block) + frame(CONTINUATION, 0, 1) * count
                      + frame(CONTINUATION, END_HEADERS, 1))
            print(peer.outcome())
        print(Peer().ask(*[("x", "y" * 3000)] * 100))
    """
    assert by_hand(anyone, script, site.to) == ["200", CALM, CALM]


def test_streams_are_limited_on_a_connection_and_in_all(anyone, h2):
    script = """
        def hang(count):
            peer = Peer()
            peer.send(frame(SETTINGS, 1))
            assert peer.ask() == "200"
            peer.send(b"".join(peer.request(path="/hang") for _ in range(count)))
            return peer
        assert hang(101).outcome() in ("reset 7", "goaway 1")
        held = []
        for count in [99, 99, 99, 99, 99, 16]:
            held.append(hang(count))
            assert held[-1].ask() == "200"
        held[-1].send(held[-1].request(path="/hang"))
        print(held[-1].ask())
    """
    assert by_hand(anyone, script, h2) == ["reset 7"]
    assert [reason for reason, _ in failed(anyone)] == ["cut_off"]


def test_a_client_that_opens_its_windows_and_reads_nothing_costs_little(anyone, h2):
    script = """
        peer, other = Peer(), Peer()
        peer.ask()
        print(); input()
        widest = struct.pack(">I", 2**31 - 70000)
        peer.send(frame(SETTINGS, payload=b"\\0\\4" + widest) + frame(WINDOW, payload=widest))
        peer.send(b"".join(peer.request(path="/pour/200") for _ in range(2)))
        print({other.ask(method="HEAD") for _ in range(500)}); input()
    """
    said, growth_kib = run_watching_memory(anyone, BY_HAND + textwrap.dedent(script), *h2)
    assert said == "{'200'}\n"
    assert growth_kib < 40 << 10
