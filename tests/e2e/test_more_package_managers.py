"""Real Deno, uv, PDM, Composer and node-gyp download from mocks, with no host allowed by hand."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import SOURCE
from support.public_registries import HOSTS, PublicRegistries, tar_of, zip_of
from support.upstream import Response, Upstream
from test_npm import put_npm_on_path

pytestmark = pytest.mark.agents

LOCKED = "--registries=locked"
PYPROJECT = """[project]
name = "app"
version = "1"
requires-python = ">=3.9"
dependencies = ["acme-library<2"]
[tool.pdm]
distribution = false
"""


@pytest.fixture(scope="module")
def tools(prefix):
    """The flags that put Deno, uv and the Python that has PDM on the PATH inside."""
    installed = SOURCE / ".tools/more-package-managers"
    if not (installed / "done").exists():
        pytest.skip("these come from conda-forge: install micromamba, then `make test-agents`")
    place = shutil.copytree(installed, prefix / "more-package-managers", symlinks=True)
    yield ["--mount", place, "--env", f"PATH={place}/bin:/usr/bin:/bin"]
    shutil.rmtree(place)


class Sites:
    """The public registries, and the further pages that a test puts in `pages`."""

    def __init__(self, user, directory):
        self.user = user
        self.pages = {}  # by host and path
        registries = PublicRegistries(directory)
        self.upstream = Upstream(
            lambda request: (
                self.pages.get(request.headers["host"] + request.path) or registries(request)
            )
        )

    def run(self, repo, script, *flags, **options):
        """Runs a script that must need nothing more than it is allowed."""
        hosts = {*HOSTS, *(url.partition("/")[0] for url in self.pages)}
        result = self.user.sh(script, *flags, *self.upstream.flags(*hosts), cwd=repo, **options)
        assert self.user.record()["network"]["denied"] == []
        return result.stdout


@pytest.fixture
def sites(anyone, tmp_path):
    made = Sites(anyone, tmp_path)
    with made.upstream:
        yield made


def test_deno(anyone, sites, tools):
    code = "export default 'module 1.0.0'"
    checksum = "sha256-" + hashlib.sha256(code.encode()).hexdigest()
    manifest = {"/mod.ts": {"size": len(code), "checksum": checksum}}
    sites.pages |= {
        "jsr.io/@acme/module/meta.json": Response.json({"versions": {"1.0.0": {}}}),
        "jsr.io/@acme/module/1.0.0_meta.json": Response.json(
            {"exports": {".": "./mod.ts"}, "manifest": manifest}
        ),
        "jsr.io/@acme/module/1.0.0/mod.ts": Response(body=code),
    }
    imports = {"module": "jsr:@acme/module@1", "library": "npm:@acme/library@1"}
    files = {f"{name}.ts": f"import it from '{name}'; console.log(it)" for name in imports}
    repo = anyone.repo(files | {"deno.jsonc": "/* Ours */" + json.dumps({"imports": imports})})

    anyone.commit(repo, {"deno.lock": sites.run(repo, "deno install; cat deno.lock", *tools)})

    # Older versions do not read this variable.
    script = "unset NODE_EXTRA_CA_CERTS; deno run module.ts"
    assert sites.run(repo, script, *tools) == "module 1.0.0\n"
    assert sites.run(repo, "deno run library.ts", LOCKED, *tools) == "library 1.0.0\n"


@pytest.mark.parametrize(
    ("lockfile", "lock", "install"),
    [
        ("uv.lock", "uv lock", "uv sync --frozen"),
        ("pdm.lock", "python -m pdm lock", "python -m pdm sync"),
        ("pylock.toml", "uv export -o pylock.toml", "uv venv; uv pip sync pylock.toml"),
    ],
    ids=["uv", "pdm", "pylock"],
)
def test_a_python_lockfile_locks_its_packages(anyone, sites, tools, lockfile, lock, install):
    repo = anyone.repo({"pyproject.toml": PYPROJECT, ".gitignore": ".venv\n.pdm-python\n"})
    anyone.commit(repo, {lockfile: sites.run(repo, f"{lock} >&2; cat {lockfile}", *tools)})

    script = f"({install}) >&2; .venv/bin/python -m acme_library"
    assert sites.run(repo, script, LOCKED, *tools) == "library 1.0.0\n"


@pytest.mark.parametrize("from_mirror", [True, False], ids=["mirror", "github"])
def test_uv_downloads_the_pinned_python(anyone, sites, tools, from_mirror):
    """The mock has no build with the checksum that uv knows, so uv gets as far as comparing it."""
    own = anyone.write(anyone.home / ".local/share/uv/python/own/data", "kept")
    env = {"PATH": f"{anyone.mkdir(anyone.home / '.local/bin')}:{anyone.env['PATH']}"}
    repo = anyone.repo({".python-version": "3.9\n"})
    listed = sites.run(repo, "uv python list 3.9 --output-format json", *tools)
    url = next(each["url"] for each in json.loads(listed) if each["implementation"] == "cpython")
    path = "/python-build-standalone/" + url.partition("/python-build-standalone/")[2]
    asset = "release-assets.githubusercontent.com/github-production-release-asset/162334160/a"
    build = Response(body=tar_of({"python/README": "made up"}))
    sites.pages |= {
        f"releases.astral.sh/github{path}": build if from_mirror else Response(404),
        f"github.com/astral-sh{path}": Response(302, {"Location": f"https://{asset}?sig=a"}),
        asset: build if not from_mirror else Response(404),
    }

    said = sites.run(repo, f"cat {own}; ! uv venv --managed-python 2>&1", *tools, env=env)

    assert said.startswith("kept") and "Hash mismatch" in said


def test_composer_installs_without_reporting_it(anyone, sites):
    package = {
        "name": "acme/library",
        "version": "1.0.0",
        "dist": {"type": "zip", "url": "https://api.github.com/repos/acme/library/zipball/abc"},
    }
    archive = "codeload.github.com/acme/library/legacy.zip/abc"
    index = {"metadata-url": "/p2/%package%.json", "packages": []}
    sites.pages |= {
        "packagist.org/": Response(),
        "repo.packagist.org/packages.json": Response.json(
            index | {"notify-batch": "https://packagist.org/downloads/"}
        ),
        "repo.packagist.org/p2/acme/library.json": Response.json(
            {"packages": {"acme/library": [package]}}
        ),
        package["dist"]["url"].removeprefix("https://"): Response(
            302, {"Location": f"https://{archive}"}
        ),
        archive: Response(body=zip_of({"top/version": "library 1.0.0"})),
    }
    manifest = json.dumps({"require": {"acme/library": "^1"}})
    repo = anyone.repo({"composer.json": manifest, ".gitignore": "vendor\n"})

    script = "composer install >&2; cat vendor/acme/library/version"
    assert sites.run(repo, script) == "library 1.0.0"
    assert {request.method for request in sites.upstream.requests} == {"GET"}


def test_node_gyp_builds_an_addon(anyone, sites):
    put_npm_on_path(anyone)
    facts = "JSON.stringify([process.execPath, process.release.headersUrl ?? ''])"
    node, url = json.loads(subprocess.check_output(["node", "-p", facts]))
    include = Path(node).parents[1] / "include/node"
    if not url.startswith("https://nodejs.org/") or not include.is_dir():
        pytest.skip("this Node is not a build of nodejs.org with its headers")
    wanted = [*include.glob("*.gypi"), *include.glob("*api*.h"), include / "node_version.h"]
    headers = tar_of({f"node/include/node/{path.name}": path.read_text() for path in wanted})
    folder, _, name = url.removeprefix("https://").rpartition("/")
    sites.pages |= {
        f"{folder}/{name}": Response(body=headers),
        f"{folder}/SHASUMS256.txt": Response(body=f"{hashlib.sha256(headers).hexdigest()}  {name}"),
    }
    files = {
        "package.json": '{"name": "app", "version": "1.0.0"}',
        "binding.gyp": "{'targets': [{'target_name': 'a', 'sources': ['a.c']}]}",
        "a.c": "#include <node_api.h>\nNAPI_MODULE_INIT() { return exports; }\n",
        ".gitignore": "build\n",
    }

    script = "npm install --no-audit >&2; node -p 'require(\"./build/Release/a.node\")'"
    assert sites.run(anyone.repo(files), script) == "{}\n"
