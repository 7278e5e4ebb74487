"""A brokered host that compresses unasked: the edge decodes, in bounded memory, and scrubs."""

import gzip
import os
import threading
import zlib

import brotli
import pytest
import zstandard
from support.edge import denied, made_up_key, python, run_watching_memory
from support.upstream import Response, Upstream

KEY = made_up_key()
ENV = {"KEY": KEY}
CODINGS = {
    "gzip": ("gzip", gzip.compress),
    "gzip-members": ("X-Gzip", lambda data: gzip.compress(data[:20]) + gzip.compress(data[20:])),
    "deflate": ("deflate", zlib.compress),
    "bare-deflate": ("deflate", lambda data: zlib.compress(data)[2:-4]),
    "br": ("br", lambda data: brotli.compress(data, quality=1)),
    "zstd": ("identity, zstd", lambda data: zstandard.ZstdCompressor().compress(data)),
}


@pytest.fixture
def api():
    with Upstream(lambda _: Response()) as upstream:
        upstream.to = ["--credential", "KEY=a.test", *upstream.flags("a.test")]
        yield upstream


@pytest.mark.parametrize(("name", "pack"), CODINGS.values(), ids=CODINGS)
def test_decoded_and_scrubbed_and_never_passed_as_whole_when_damaged(anyone, api, name, pack):
    short = pack(f"<{KEY}>".encode())
    bodies = {
        "/bytes": [bytes([byte]) for byte in short],
        "/long": pack(b"".join(KEY.encode() + os.urandom(4).hex().encode() for _ in range(20000))),
        "/cut": short[:-2],
        "/extra": short + b"\xff" * 9,
    }
    api.handler = lambda request: Response(200, {"Content-Encoding": name}, bodies[request.path])
    script = """
        key = os.environ["KEY"]
        print(fetch(path="/bytes")[1] == f"<{key}>", fetch(path="/long")[1].count(key))
        for path in ["/cut", "/extra"]:
            try:
                print(fetch(path=path))
            except http.client.IncompleteRead:
                web.close()
    """
    assert python(anyone, script, *api.to, env=ENV) == "True 20000\n"


@pytest.mark.parametrize("name", ["compress", "gzip, gzip"])
def test_other_codings_are_refused_only_where_there_is_a_key(anyone, api, name):
    api.handler = lambda _: Response(200, {"Content-Encoding": name}, "as sent")
    assert python(anyone, "print(fetch()[0])", *api.to, env=ENV) == "502\n"
    assert denied(anyone) == {("a.test", "unscrubbable_response")}
    plain = ["--allow", "a.test", *api.flags("a.test")]
    assert python(anyone, "print(fetch()[1])", *plain) == "as sent\n"


def test_a_compressed_event_arrives_before_the_next_is_sent(anyone, api):
    seen = threading.Event()

    def events():
        packer = zlib.compressobj()
        yield packer.compress(b"data: 1\n") + packer.flush(zlib.Z_SYNC_FLUSH)
        yield packer.compress(f"{seen.wait(20)}\n".encode()) + packer.flush()

    def handle(request):
        if request.path == "/":
            return Response(200, {"Content-Encoding": "deflate"}, events())
        seen.set()
        return Response()

    api.handler = handle
    script = r"""
        web.request("GET", "/")
        response = web.getresponse()
        response.readline()
        ask(b"GET /seen HTTP/1.0\r\nHost: a.test\r\n\r\n")
        print(response.read())
    """
    assert python(anyone, script, *api.to, env=ENV) == "b'True\\n'\n"


@pytest.mark.parametrize("coding", ["gzip", "br", "zstd"])
def test_a_small_body_that_expands_far_takes_little_memory(anyone, api, coding):
    name, pack = CODINGS[coding]
    bomb = pack(bytes(100 << 20))
    api.handler = lambda _: Response(200, {"Content-Encoding": name}, bomb)
    script = """
        fetch("HEAD")
        print(); input()
        web.request("GET", "/")
        response = web.getresponse()
        print(sum(map(len, iter(lambda: response.read(1 << 20), b"")))); input()
    """
    said, growth_kib = run_watching_memory(anyone, script, *api.to, env=ENV)
    assert int(said) == 100 << 20
    assert growth_kib < 30 << 10


def test_large_windows_are_limited_in_size_and_number(anyone, api):
    def packed(window_log):
        settings = zstandard.ZstdCompressionParameters(window_log=window_log)
        packer = zstandard.ZstdCompressor(compression_params=settings).compressobj()
        return packer.compress(b"whole") + packer.flush()

    done = threading.Event()

    def held():
        done.wait(60)
        yield b""

    api.handler = lambda request: Response(
        200,
        {"Content-Encoding": "zstd"},
        held() if request.path == "/" else packed(int(request.path[1:])),
    )
    script = r"""
        request = b"GET /%b HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n"
        for bits in [b"23", b"24"]:
            print("whole" in ask(request % bits))
        clients = [connect() for _ in range(17)]
        for client in clients:
            client.sendall(b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n")
            print(client.recv(12)[-3:].decode())
    """
    said = python(anyone, script, *api.to, env=ENV)
    done.set()
    assert said.split() == ["True", "False", *["200"] * 16, "502"]
