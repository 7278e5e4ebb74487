"""Many clients and servers that hang up at any moment. Under ASan, this finds stale pointers."""

import random
import socket
import struct
import subprocess
import threading
import time

import pytest
from support.chatgpt import AUTH_HOST, HOST, Login
from support.edge import edge_of, python, python_run
from support.streams import Server, client_hello
from support.upstream import Raw, Response, Upstream

CLIENTS = r"""
import hpack, json, random
from concurrent.futures import ThreadPoolExecutor
HOST, PATH = "chatgpt.com", "/backend-api/codex/responses"
token = json.load(open(os.path.expanduser("~/.codex/auth.json")))["tokens"]["access_token"]
contexts = {name: ssl.create_default_context() for name in ["h2", "http/1.1"]}
for name, context in contexts.items():
    context.set_alpn_protocols([name])

def secure(protocol):
    plain = socket.create_connection((HOST, 443))
    return contexts[protocol].wrap_socket(plain, server_hostname=HOST)

def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload

def head(method, more):
    lines = f"{method} {PATH} HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: Bearer {token}\r\n"
    return (lines + more + "\r\n\r\n").encode()

def h1(dice):
    return secure("http/1.1"), (head("POST", "Content-Length: 70000") + bytes(70000)) * 2

def websocket(dice):
    opening = head("GET", "Connection: Upgrade\r\nUpgrade: websocket")
    return secure("http/1.1"), opening + b"\x81\x82\0\0\0\0{}" * 50

def h2(dice):
    data, encoder = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0), hpack.Encoder()
    fields = {":method": "POST", ":scheme": "https", ":authority": HOST, ":path": PATH}
    for stream in range(1, 9, 2):
        data += frame(1, 4, stream, encoder.encode(fields | {"authorization": f"Bearer {token}"}))
        data += frame(0, dice.randrange(2), stream, bytes(9000))
        data += frame(3, 0, stream, bytes(4)) * (dice.random() < 0.3)
    return secure("h2"), data

def tunnel(dice):
    target = dice.choice([("pin.test", 443), ("db.test", 22), ("localhost", HOST_PORT)])
    return socket.create_connection(target), HELLO + bytes(200000)

def visit(number):
    dice, seen = random.Random(number), b""
    try:
        c, data = dice.choice([h1, websocket, h2, tunnel])(dice)
        with c:
            c.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", number % 2, 0))
            c.settimeout(dice.choice([0.001, 0.02, 0.2]))
            c.sendall(data[: dice.choice([None, None, dice.randrange(len(data))])])
            for _ in range(dice.randrange(6)):
                seen += c.recv(65536)
    except OSError:
        pass
    return seen

with ThreadPoolExecutor(16) as pool:
    sys.stdout.write(repr(list(pool.map(visit, range(VISITS)))))
c = secure("http/1.1")
c.sendall(head("POST", "Calm: 1\r\nConnection: close\r\nContent-Length: 0"))
calm = read_all(c)
print(calm, calm.decode().split()[1], sep="\n")
"""


def test_the_edge_outlives_its_peers_and_shows_no_token(anyone):
    # Each token is about to expire, so requests keep waiting for the next one.
    login, dice = Login(*[30] * 40), random.Random(1)
    login.connect(anyone)

    def serve(request):
        if request.headers["host"] == AUTH_HOST:
            return login(request)
        echo = request.headers["authorization"].encode()
        if request.headers["calm"]:
            return Response(body=echo)
        if request.headers["upgrade"]:
            whole = b"HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
            whole += (b"\x81\x7e" + struct.pack(">H", len(echo)) + echo) * 20
        else:
            whole = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (len(echo) * 99) + echo * 99
        return dice.choice([Raw(whole), Raw(whole[: dice.randrange(999)]), Response(body=echo)])

    def babble(connection):
        reset = struct.pack("ii", dice.randrange(2), 0)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, reset)
        connection.sendall(bytes(dice.choice([0, 9, 300000])))
        connection.recv(dice.choice([1, 65536]))
        connection.close()

    with Upstream(serve) as api, Server(babble) as raw:
        flags = ["--connection", "codex", *api.flags(HOST, AUTH_HOST), "--host-port", raw.port]
        flags += ["--allow", "tls://pin.test", "--allow", "tcp://db.test:22"]
        flags += ["--connect-to", f"::127.0.0.1:{raw.port}"]
        known = f"HELLO, HOST_PORT, VISITS = {client_hello(b'pin.test')!r}, {raw.port}, 400\n"
        seen = python(anyone, known + CLIENTS, *flags)
    assert seen.endswith("\n200\n")
    assert "Bearer ***" in seen
    assert raw.accepted > 0
    assert not [token for token in login.issued if token in seen]
    assert login.refreshes > 1
    assert login.reuses == 0


POST = b"POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 999999999\r\n\r\n"
GET = b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"


@pytest.mark.parametrize(
    ("scheme", "data", "floods"),
    [("http", GET * 2, False), ("http", POST, True), ("tcp", b"x", True)],
    ids=["a second request waits", "an upload is stalled", "a tunnel is stalled"],
)
def test_a_client_that_leaves_is_noticed_while_it_is_not_being_read(anyone, scheme, data, floods):
    script = f"""
        c = socket.create_connection(("a.test", 80), 1)
        c.sendall({data!r})
        try:
            while {floods}:
                c.sendall(bytes(1 << 20))
        except TimeoutError:
            c.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        c.close()
        print("left")
        input()
    """
    reached, over = threading.Event(), threading.Event()
    with Server(lambda _: (reached.set(), over.wait(60))) as deaf:
        flags = ["--allow", f"{scheme}://a.test:80", "--connect-to", f"::127.0.0.1:{deaf.port}"]
        run = anyone.start(*python_run(script, *flags), stdin=subprocess.PIPE)
        assert run.stdout.readline() == "left\n"
        assert reached.wait(60)
        # There is no event: the end of the connection waits behind what the server has not read.
        deadline = time.monotonic() + 15
        while holds_connection(edge_of(run), deaf.port):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        over.set()
        run.communicate("\n", 60)


def holds_connection(process, port):
    """One that its process has closed has no inode, whatever it still has to send."""
    rows = [line.split() for line in (process / "net/tcp").read_text().splitlines()[1:]]
    return any(row[2].endswith(f":{port:04X}") and row[9] != "0" for row in rows)
