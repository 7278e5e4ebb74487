"""Large installs by the path that a user's run takes, with no --allow and no --connect-to.

The edge looks the registries' own names up at dnsmasq, and finds a real HTTP/2 server on port 443
of an address that is public by class. That address is on the loopback device of the tests' own
network namespace."""

import base64
import hashlib
import json
import os
import re
import subprocess
from contextlib import ExitStack

import pytest
from support import SOURCE, fetched, fronts, model, registry
from support.agents import install_claude
from support.fronts import Site, front, listening
from support.model import Model, make_key, tool
from support.public_registries import PublicRegistries
from support.upstream import Upstream
from support.user import fresh_user
from support.verdaccio import verdaccio
from test_edge_resolver import resolving_at
from test_npm import put_npm_on_path
from test_package_managers import TOOLS

pytestmark = [
    pytest.mark.agents,
    pytest.mark.skipif(os.geteuid() != 0, reason="needs root: run `sudo make test-agents`"),
]

PROJECT = SOURCE / "tests/fixtures/large-npm-project"
MB = 1_000_000


class Internet(ExitStack):
    """Servers of root's, each at an address of its own, and a name server for them."""

    def __init__(self, root):
        super().__init__()
        self.root = root
        self.server_address = (self._address(53), 53)
        self._zone = {}
        self._flags = []

    @staticmethod
    def _address(number):
        address = f"12.{os.getpid() >> 8 & 255}.{os.getpid() & 255}.{number}"
        subprocess.run(["ip", "address", "replace", address, "dev", "lo"], check=True)
        return address

    def serve(self, name, origin_port, *hosts, **options):
        address = self._address(len(self._zone) + 1)
        site = Site(origin_port, True, hosts, (address, 443), **options)
        server = self.enter_context(front(self.root, name, site))
        self._zone |= dict.fromkeys(hosts, address)
        self._flags += ["--upstream-ca", server.ca]
        return server

    def run(self, user, *argv, **options):
        """`postern run`. It must look up each name that is served, and fail no request."""
        directory = self.root.mkdir(self.root.top / "dnsmasq")
        dnsmasq = ["/usr/sbin/dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--no-resolv"]
        dnsmasq += ["--no-hosts", "--local=/#/", "--log-queries", "--bind-interfaces"]
        dnsmasq += [f"--listen-address={self.server_address[0]}"]
        dnsmasq += [f"--host-record={host},{address}" for host, address in self._zone.items()]
        with listening(self.root, dnsmasq, directory, self.server_address):
            postern = [*resolving_at(user, self), "postern", "run", *self._flags]
            result = user.call(*postern, *argv, timeout=400, **options)
        asked = re.findall(r"query\[A\] (\S+)", (directory / "log").read_text())
        assert set(asked) == set(self._zone)
        network = user.record()["network"]
        assert (network["denied"], network["failed"]) == ([], [])
        return result


@pytest.fixture
def internet(prefix):
    with fresh_user(prefix, 0) as root, Internet(root) as made:
        yield made


def test_claude_code_installs_from_verdaccio_and_edits(anyone, internet):
    install_claude(anyone, "npm-prefix")
    put_npm_on_path(anyone)
    files = {path.name: path.read_text() for path in PROJECT.iterdir()}
    repo = anyone.repo(files | {".gitignore": "node_modules/\n"})
    source = str(repo / "sales.js")
    calls = [
        tool("Bash", command="npm ci --fetch-retries=0", timeout=300_000),
        tool("Bash", command="npm test 2>&1 | grep ^Tests:"),
        tool("Read", file_path=source),
        tool("Edit", file_path=source, old_string="MAX(amount)", new_string="SUM(amount)"),
        tool("Bash", command="npm test"),
    ]
    script = Model(make_key(), calls)
    api = internet.enter_context(Upstream(script, tls=False))
    internet.serve("caddy", api.port, model.HOST)
    port = internet.enter_context(verdaccio(internet.root, fetched("large-npm-project")))
    nginx = internet.serve("nginx", port, registry.HOST, requests_per_connection=100)

    claude = ["claude", "-p", "make the tests pass", "--dangerously-skip-permissions"]
    env = {"ANTHROPIC_API_KEY": script.key}
    result = internet.run(anyone, "--apply", "--", *claude, cwd=repo, env=env)

    assert result.stdout == "DONE\n"
    assert [answer for answer in script.results if answer.get("is_error")] == []
    installed, before, _, _, after = (answer["content"] for answer in script.results)
    assert int(re.search(r"added (\d+) packages", installed)[1]) >= 200
    assert "1 failed" in before
    assert "1 passed" in after
    assert anyone.git(repo, "status", "--porcelain") == " M sales.js"
    assert (repo / "sales.js").read_text() == files["sales.js"].replace("MAX", "SUM")

    # npm has checked each tarball against the hash in the lockfile.
    log = [json.loads(line) for line in (nginx.directory / "access.log").read_text().splitlines()]
    tarballs = [entry for entry in log if entry["path"].endswith(".tgz")]
    assert len({entry["path"] for entry in tarballs}) >= 200
    assert len([entry for entry in tarballs if entry["bytes"] > 5 * MB]) >= 2
    assert {(entry["version"], entry["status"]) for entry in tarballs} == {("HTTP/2.0", 200)}
    assert {request.headers["front-version"] for request in api.requests} == {"HTTP/2.0"}


@pytest.fixture(scope="module")
def data():
    return base64.b64encode(os.urandom(21 * MB)).decode()


@pytest.fixture(scope="module")
def large_packages(tmp_path_factory, data):
    return PublicRegistries(tmp_path_factory.mktemp("npm"), data)


@pytest.mark.parametrize("server", fronts.NAMES)
def test_pip_and_cargo_install_large_packages(anyone, internet, large_packages, data, server):
    downloads = []

    def serve(request):
        response = large_packages(request)
        if len(response.body) > 20 * MB:
            downloads.append(request.headers["host"])
        return response

    origin = internet.enter_context(Upstream(serve, tls=False))
    hosts = ["files.pythonhosted.org", "static.crates.io", "pypi.org", "index.crates.io"]
    internet.serve(server, origin.port, *hosts)
    pip, cargo = TOOLS["pip"], TOOLS["cargo"]
    repo = anyone.repo(pip.files | cargo.files)
    script = f"""
        ({pip.use}) | tail -n 1; {cargo.lock}; {cargo.use}
        cd ${{CARGO_HOME:-~/.cargo}}
        sha256sum $TMPDIR/site/data.txt registry/src/*/library-1.0.0/data.txt"""

    result = internet.run(anyone, "--", "sh", "-ec", script, cwd=repo)

    *said, from_wheel, from_crate = result.stdout.splitlines()
    assert said == ["library 1.0.0"] * 2
    assert from_wheel[:64] == from_crate[:64] == hashlib.sha256(data.encode()).hexdigest()
    assert downloads == hosts[:2]
    assert {request.headers["front-version"] for request in origin.requests} == {"HTTP/2.0"}
