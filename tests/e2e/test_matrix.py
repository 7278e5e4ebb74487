"""Real clients by real servers, in both HTTP versions, with every body compared by its hash.

    client ──▶ edge ──▶ nginx, Caddy, HAProxy or Node ──▶ the test's origin

The quick part pairs each server with one client of each version. `-m exhaustive` runs every pair,
brokered and not, with more sizes and with bodies of 100 MB."""

import itertools
import json
import os
import re
import subprocess
from dataclasses import asdict, dataclass

import pytest
from support import fronts
from support.edge import made_up_key
from support.fronts import LAST_REQUEST, Site, front
from support.git_http import http_backend
from support.pacing import Pace
from support.transfers import Body, Origin, Pool, Transfer, client_command, digest
from support.upstream import Upstream
from support.user import scratch

HOST = "a.test"
KIB, MIB = 1 << 10, 1 << 20

CLIENTS = {
    "1.1": [("curl", "1.1"), ("node", "1.1"), ("go", "1.1"), ("python", "1.1")],
    "2": [("curl", "2"), ("node", "2"), ("go", "2")],
}
GITS = {version: [("git", version)] for version in CLIENTS}
SERVERS = list(itertools.product(CLIENTS, fronts.NAMES))


def around(*sizes):
    return [size + step for size in sizes for step in (-1, 0, 1)]


@dataclass
class Scale:
    sizes: list[int]
    largest: int
    paused: int  # more than the sockets and windows on the way hold, so that the writer must wait
    pause_seconds: float


# 16 KiB is a frame and a TLS record, and 65,535 bytes a stream's first window. The edge buffers
# 64 KiB, widens a window to 2 MiB and keeps up to 4 MiB of an upload. Go's windows are 1 and 4 MiB.
QUICK = Scale([0, 1, 16 * KIB, 16 * KIB + 1, 65535, 64 * KIB, 2 * MIB + 1], 5 * MIB, 12 * MIB, 0.3)
WHOLE = Scale(
    [0, 1, 65534, *around(16 * KIB, 32 * KIB, 64 * KIB, 256 * KIB, MIB, 2 * MIB, 4 * MIB)],
    largest=100 * MIB,
    paused=24 * MIB,
    pause_seconds=2.5,  # the edge's shortest time limit is 2 s
)


@dataclass
class Cell:
    client: str
    client_version: str
    server: str
    server_version: str
    brokered: bool
    scale: Scale

    def param(self):
        name = f"{self.client}{self.client_version}-{self.server}{self.server_version}"
        name += "-brokered" if self.brokered else "-plain"
        if self.scale is QUICK:
            return pytest.param(self, id=f"quick-{name}")
        return pytest.param(self, id=f"whole-{name}", marks=pytest.mark.exhaustive)


def cells(clients, servers, *, quick_clients_per_server):
    """Every pair; and for the quick part each server, with clients that take turns."""
    turns = {version: itertools.cycle(group) for version, group in clients.items()}
    for number, (version, server) in enumerate(servers):
        for turn in range(number, number + quick_clients_per_server):
            client = next(turns[["1.1", "2"][turn % 2]])
            yield Cell(*client, server, version, turn // 2 % 2 == 1, QUICK).param()
        for client, brokered in itertools.product(
            itertools.chain(*clients.values()), (False, True)
        ):
            yield Cell(*client, server, version, brokered, WHOLE).param()


@pytest.fixture(scope="module")
def shared():
    """A directory that each run can read."""
    with scratch("matrix") as directory:
        directory.chmod(0o755)
        yield directory


@pytest.fixture(scope="module")
def pools(shared):
    made = {}

    def pool_for(scale):
        size = max(scale.largest, scale.paused)
        if size not in made:
            made[size] = Pool(shared / f"pool-{size}", size)
        return made[size]

    return pool_for


def run_through(user, cell, origin, argv, *flags, requests_per_connection=1_000_000, **options):
    """Runs a client that has $KEY. Returns the key as the run saw it, and the client's result."""
    key = made_up_key()
    access = ["--credential", f"KEY={HOST}"] if cell.brokered else ["--allow", HOST, "--env", "KEY"]
    site = Site(origin.port, cell.server_version == "2", (HOST,), None, requests_per_connection)
    with front(user, cell.server, site) as server:
        result = user.postern(
            *["run", "--no-repo", *access, *server.flags(HOST), *flags, "--"],
            *["sh", "-c", 'echo "$KEY"; exec "$@"', "sh", *argv],
            env={"KEY": key},
            timeout=90 if cell.scale is QUICK else 500,
            **options,
        )
    key_inside, *lines = result.stdout.splitlines()
    network = user.record()["network"]
    assert (network["denied"], network["failed"]) == ([], [])
    assert (key_inside != key) == cell.brokered
    heads = [request.headers for request in origin.requests]
    assert {head["authorization"] for head in heads} == {f"Bearer {key}"}
    versions = {head["front-version"].removesuffix(".0") for head in heads}
    assert versions == {f"HTTP/{cell.server_version}"}
    return key_inside, lines, result.stderr


@pytest.fixture
def carry(anyone, shared, pools, cell):
    """Runs transfers, checks what each end received, and returns the origin's requests."""
    pool = pools(cell.scale)

    def run(transfers, parallel, **options):
        argv = client_command(cell.client, shared)
        with Origin(pool, transfers) as origin:
            plan = {"host": HOST, "version": cell.client_version, "pool": str(pool.path)}
            plan |= {"parallel": parallel, "transfers": [asdict(each) for each in transfers]}
            key, lines, _ = run_through(
                anyone, cell, origin, argv, "--mount", shared, input=json.dumps(plan), **options
            )
        reports = {report.pop("target"): report for report in map(json.loads, lines)}
        requests = {request.target: request for request in origin.requests}
        assert len(lines) == len(origin.requests) == len(transfers), "each is to be served once"
        for each in transfers:
            request, report = requests[each.target], reports[each.target]
            assert digest(request.body) == digest(pool.content(each.up or Body(0))), each
            sized = report.pop("sized")
            response = digest(*pool.response(each.down, key))
            assert report == {"status": 200, "version": cell.client_version} | response, each
            # A front may count a body that it has whole.
            if each.up and each.up.size > MIB:
                assert ("content-length" in request.headers) == each.up.sized, each
            if each.down.size > MIB:
                assert sized == each.down.sized, each
        return origin.requests

    return run


def of_each_size(sizes):
    for size, sized in itertools.product(sizes, (True, False)):
        yield Transfer(Body(size, sized), Body(size, sized))
        yield Transfer(None, Body(size, sized))


def at_each_pace(scale):
    """Each of the four ends in turn pauses, is slow, or moves a few bytes at a time."""
    paces = [
        (scale.paused, Pace(pause=scale.pause_seconds)),
        (scale.paused // 24, Pace(piece=5000, gap=0.002)),
        (300, Pace(piece=3, gap=0.001)),
    ]
    for number, ((size, pace), end) in enumerate(itertools.product(paces, ("reader", "writer"))):
        size = min(size, MIB + 1) if end == "writer" else size
        sized = number % 4 in (0, 3)
        yield Transfer(Body(size, sized, **{end: pace}), Body(1))
        yield Transfer(None, Body(size, not sized, **{end: pace}))


@pytest.mark.parametrize("cell", list(cells(CLIENTS, SERVERS, quick_clients_per_server=2)))
def test_bodies_arrive_whole(carry, cell):
    largest = cell.scale.largest
    # A pair's two cells together have the largest body with and without a length, both ways.
    large = Transfer(Body(largest, cell.brokered), Body(largest, not cell.brokered))
    carry([large, *at_each_pace(cell.scale), *of_each_size(cell.scale.sizes)], parallel=8)


# HAProxy 2.6 has no setting that ends an HTTP/2 connection gracefully.
ENDING = [(version, server) for version, server in SERVERS if server != "haproxy"]


@pytest.mark.parametrize("cell", list(cells(CLIENTS, ENDING, quick_clients_per_server=1)))
def test_posts_survive_a_server_that_ends_its_connections(carry, cell):
    count, per_connection = 80 if cell.scale is QUICK else 160, 5
    sizes = itertools.cycle([0, 700, 20_000, 70_000, 300_000, 1, 5000])
    transfers = []
    for number, size in zip(range(count), sizes, strict=False):
        query = f"?{LAST_REQUEST}" if number % per_connection == 0 else ""
        transfers.append(Transfer(Body(size, number % 2 == 0), Body(size, number % 3 == 0), query))

    requests = carry(transfers, parallel=8, requests_per_connection=per_connection)

    connections = len({request.headers["front-peer"] for request in requests})
    assert count / per_connection / 4 < connections < count, "they are to be reused, and ended"


@pytest.mark.parametrize("cell", list(cells(GITS, SERVERS, quick_clients_per_server=1)))
def test_git_clones_and_pushes(anyone, tmp_path, cell):
    size = cell.scale.largest
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "REMOTE_USER": "test"}
    settings = "[core]\ncompression = 0\n[user]\nname = Test\nemail = test@example.test\n"
    (tmp_path / ".gitconfig").write_text(settings)

    def git(*argv):
        command = ["git", "-C", tmp_path, *argv]
        return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout

    cloned = os.urandom(size)
    (tmp_path / "cloned").write_bytes(cloned)
    git("init", "-q", "-b", "main")
    git("add", "cloned")
    git("commit", "-qm", "Start")
    # Over HTTP/2, git itself can hang at the end of a push that has no length (docs/door.md).
    buffer = 2 * size if cell.client_version == "2" else MIB
    script = f"""
        export GIT_TRACE_CURL=1 GIT_TRACE_CURL_NO_DATA=1
        git clone -q -c http.version=HTTP/{cell.client_version} -c http.postBuffer={buffer} \
            -c http.extraHeader="Authorization: Bearer $KEY" -c core.compression=0 \
            https://{HOST}/.git copy
        cd copy
        head -c {size} /dev/urandom >pushed
        git add pushed
        git -c user.name=Test -c user.email=test@example.test commit -qm More
        git push -q origin HEAD:refs/heads/more
        sha256sum cloned pushed"""

    with Upstream(lambda r: http_backend(r, tmp_path, r.path, env), tls=False) as origin:
        _, lines, trace = run_through(anyone, cell, origin, ["sh", "-ec", script])

    pushed = git("cat-file", "blob", "more:pushed")
    assert [line.split()[0] for line in lines] == [digest(x)["sha256"] for x in (cloned, pushed)]
    assert len(origin.requests[-1].body) > len(pushed) == size
    assert set(re.findall(r"Recv header: HTTP/(\S+) 200", trace)) == {cell.client_version}
