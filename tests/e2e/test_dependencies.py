"""The user's dependency folders and package caches, as overlays in a run."""

import hashlib
import json
import os
import shutil

import pytest
from support import backends
from support.policy import operator_config
from support.public_registries import tar_of, zip_of
from support.threads import Thread
from support.trees import changed, contents, fingerprint
from support.upstream import Response, Upstream
from test_package_managers import install_node_tools

FILES = {".gitignore": "node_modules\n.venv\ndata\n*.local\n", "packages/a/package.json": "{}"}
MANIFEST = json.dumps({"name": "library", "version": "1.0.0"})
LIBRARY = tar_of({"package/package.json": MANIFEST, "package/index.js": "module.exports = 42"})


def project(user, *paths, files=None):
    """A repository with a few installed packages, and each of `paths`."""
    repo = user.repo(FILES | (files or {}))
    for path in ["node_modules/m/index.js", "packages/a/node_modules/n/index.js", *paths]:
        user.write(repo / path, "mine\n")
    return repo


def assert_nothing_is_left(user):
    record = user.record()
    assert record["gate"]["verdict"] == "empty"
    assert not record.get("kept")
    assert not record.get("not_kept")


def uses_what_is_installed(user, repo, script, *folders):
    """`folders` are the host's, which the run must leave as they are."""
    before = [fingerprint(folder) for folder in folders]
    run = user.sh(script, "--personal", cwd=repo)
    assert [fingerprint(folder) for folder in folders] == before
    return run


def test_folders_are_writable_and_nothing_comes_back(user):
    repo = project(user, "data/x")
    before = fingerprint(repo)
    script = """cat node_modules/m/index.js packages/a/node_modules/n/index.js; test ! -e data
        echo theirs >>node_modules/m/index.js; mkdir node_modules/m/new; git status --porcelain
        mv node_modules/m node_modules/moved; cat node_modules/moved/index.js"""
    run = user.sh(script, "--personal", cwd=repo)
    assert run.stdout == "mine\nmine\nmine\ntheirs\n"
    assert "brought in: node_modules, packages/a/node_modules\n" in run.stderr
    assert_nothing_is_left(user)
    assert fingerprint(repo) == before
    user.sh("test ! -e node_modules; test ! -e packages/a/node_modules", cwd=repo)


def test_a_plain_run_says_what_it_left_out(anyone):
    assert "left out" not in anyone.sh("true", cwd=anyone.repo(FILES, "bare")).stderr
    repo = project(anyone, ".venv/pyvenv.cfg")
    said = anyone.sh("test ! -e node_modules; test ! -e .venv", cwd=repo).stderr
    assert "left out: node_modules, .venv, packages/a/node_modules (ignored by git; add " in said
    assert "--personal" in said
    assert "left out: .venv" in anyone.sh("true", "--include=node_modules", cwd=repo).stderr


@pytest.mark.parametrize("how", ["overlay", "copy"])
def test_credentials_and_build_caches_stay_out(user, how):
    hidden = ["node_modules/.npmrc", "node_modules/.cache/x", "node_modules/.vite/x"]
    hidden += [".venv/pip.conf", ".venv/notes", ".venv/src/tool/.git/config"]
    shown = [".venv/pyvenv.cfg", ".venv/src/tool/tool.py", "node_modules/m/token.json"]
    repo = project(user, *hidden, *shown)
    # What is in a folder already would be covered by an overlay.
    flags = [f"--include={path}" for path in shown] if how == "copy" else []
    run = user.sh("find node_modules .venv -type f", "--personal", *flags, cwd=repo)
    assert sorted(run.stdout.split()) == sorted([*shown, "node_modules/m/index.js"])
    assert ("(copied)" in run.stderr) == (how == "copy")
    assert_nothing_is_left(user)


@pytest.mark.parametrize(
    "remove",
    [
        "rm -rf node_modules",
        "rm -r $PWD/node_modules/",
        "git clean -qxfd",
        "python3 -c 'import shutil; shutil.rmtree(\"packages/../node_modules\")'",
    ],
)
def test_a_folder_can_be_removed_and_made_again(user, remove):
    repo = project(user, "node_modules/.cache/x")
    script = f"""rmdir node_modules 2>&1 | grep -q 'not empty'
        mkdir -p /tmp/node_modules; rmdir /tmp/node_modules; test -e node_modules/m
        {remove}; test ! -e node_modules
        mkdir node_modules; echo >node_modules/new; ls -A node_modules"""
    assert user.sh(script, "--personal", cwd=repo).stdout == "new\n"
    assert_nothing_is_left(user)
    assert (repo / "node_modules/m/index.js").exists()


@pytest.mark.parametrize("isolation", ["local", pytest.param("gvisor", marks=pytest.mark.guest)])
def test_other_back_ends_have_the_folders(anyone, isolation):
    flags = (
        backends.flags(anyone.prefix, isolation) if isolation == "gvisor" else ["--isolation=local"]
    )
    repo = project(anyone, "node_modules/.npmrc", "data/x")
    script = "cat node_modules/m/* data/x; rm -r data node_modules/m; ls -A node_modules"
    assert (
        anyone.sh(script, "--personal", "--include=data", *flags, cwd=repo).stdout == "mine\nmine\n"
    )
    assert (repo / "node_modules/m/index.js").exists()


def test_a_symlink_chooses_nothing(user):
    canary = user.write(user.home / "canary/node_modules/bin/python3", "MARK", 0o755)
    repo = user.repo(FILES)
    (repo / "node_modules").symlink_to(canary.parents[1])
    (repo / "data").symlink_to(canary.parent)
    user.write(repo / ".venv/pyvenv.cfg", f"home = {canary.parent}\n")
    (user.mkdir(repo / ".venv/bin") / "python").symlink_to(canary)
    shutil.rmtree(repo / "packages/a")
    (repo / "packages/a").symlink_to(user.home / "canary")
    operator_config(user, "include: [data, data/python3]")
    script = f"cat {canary} node_modules/bin/* data/* packages/a/*/*/* .venv/bin/* || true"
    for flags in [[], ["--ref=HEAD"]]:
        run = user.sh(script, "--personal", *flags, cwd=repo)
        assert "MARK" not in run.stdout
        assert "data (its path has a symlink)" in run.stderr


@pytest.mark.parametrize(
    ("link", "target", "ignored", "is_named"),
    [
        ("node_modules", "../shared", "node_modules", True),
        ("node_modules", "../shared", "node_modules/", True),
        (".venv", "../shared", ".venv", True),
        ("packages/a/node_modules", "../../vendor", "node_modules", True),
        ("packages/a/node_modules", "../../vendor", "node_modules/", False),
    ],
)
def test_a_link_that_will_not_work_is_named(anyone, link, target, ignored, is_named):
    anyone.write(anyone.home / "shared/m", "installed")
    repo = anyone.repo({".gitignore": ignored, "packages/a/package.json": "{}", "vendor/m": "x"})
    (repo / link).symlink_to(target)
    run = anyone.sh(f"test -e {link}/m", "--personal", cwd=repo, expect=int(is_named))
    assert (f"left out: {link} (a symlink" in run.stderr) == is_named


def test_the_include_setting(user):
    repo = project(user, "data/set/x", "data/set/.env", "a.local", "b.local")
    operator_config(user, "include: [data, a.local, absent]")
    script = "cat data/set/x a.local; ls -A data/set; test ! -e b.local; echo >data/new"
    run = user.sh(script, cwd=repo)
    assert run.stdout == "mine\nmine\nx\n"
    assert "brought in: a.local, data\n" in run.stderr
    assert_nothing_is_left(user)
    operator_config(user, "include: [data, data/set/.env]")
    user.sh("test -e data/set/.env; test -e data/set/x", cwd=repo)
    for kind in ["--tier=public", "--profile=review"]:
        assert "left out" not in user.sh("test ! -e data", kind, cwd=repo).stderr
    operator_config(user, "include: [../other]")
    assert "names no path inside" in user.sh("true", cwd=repo, expect=125).stderr


def test_posterns_state_is_never_brought_in(anyone):
    repo = project(anyone, "data/x")
    env = {"POSTERN_HOME": str(repo / "data/state")}
    run = anyone.sh("true", "--include=data", cwd=repo, env=env, expect=125)
    assert "holds Postern's state" in run.stderr


def test_an_included_directory_is_not_copied(user):
    repo = project(user, "data/.env")
    run = user.sh("cat data/.env; grep -c ' [^ ]*/data ' /proc/mounts", "--include=data", cwd=repo)
    assert run.stdout == "mine\n1\n"


def test_a_thread_keeps_what_it_did_to_its_folders(user):
    repo = project(user)
    thread = Thread(user, "--personal", cwd=repo)
    thread.sh("""echo theirs >>node_modules/m/index.js; cd packages/a
        rm -r node_modules; mkdir node_modules; echo own >node_modules/own""")
    thread.put_to_sleep()
    user.write(repo / "node_modules/.npmrc", "token")
    script = "cat node_modules/m/index.js packages/a/node_modules/*; ls -A node_modules"
    assert thread.sh(script).stdout == "mine\ntheirs\nown\nm\n"
    thread.sh("rm -r node_modules")
    thread.put_to_sleep()
    thread.sh("test ! -e node_modules")


def test_a_follow_up_has_the_folders(user):
    repo = project(user)
    user.sh("echo >first", "--personal", cwd=repo)
    script = "cat node_modules/m/index.js >second"
    assert changed(user, repo, script, "--personal", "--continue") == ["A first", "A second"]


def test_the_setup_takes_precedence(user):
    repo = project(user)
    for name in ["go/pkg/mod/mine", ".m2/repository/mine"]:
        user.write(user.home / name, "")
    setup = "--setup=mkdir node_modules $GOMODCACHE; touch node_modules/made $GOMODCACHE/made"
    script = "ls node_modules; ls $GOMODCACHE; ls packages/a/node_modules; ls $XDG_CACHE_HOME/maven"
    assert user.sh(script, "--personal", setup, cwd=repo).stdout == "made\nmade\nn\nmine\n"


@pytest.mark.parametrize("place", ["node_modules", "$GOMODCACHE"])
def test_the_disk_limit_covers_an_overlay(anyone, place):
    anyone.write(anyone.home / "go/pkg/mod/mine", "")
    script = f"fallocate -l 20M {place}/f; sleep 30"
    run = anyone.sh(script, "--personal", "--disk=10M", cwd=project(anyone), expect=137)
    assert "disk limit of 10 MiB" in run.stderr


def test_caches_are_usable_without_what_lies_beside_them(user):
    caches = {
        "go/pkg/mod": "$GOMODCACHE",
        ".cargo/registry": "$CARGO_HOME/registry",
        ".cargo/git": "$CARGO_HOME/git",
        ".m2/repository": "${MAVEN_OPTS#*repo.local=}",
        ".cache/ms-playwright": "$XDG_CACHE_HOME/ms-playwright",
        ".local/share/pnpm/store": "$(sed -n s/^store-dir=//p ~/.config/pnpm/rc)",
    }
    for name in caches:
        user.write(user.home / name / "package", "mine\n", 0o600)
    for name in [".cargo/credentials.toml", ".m2/settings.xml", "go/pkg/mod/cache/vcs/a/config"]:
        user.write(user.home / name, "MARK")
    script = "".join(
        f"set -- {place}; echo theirs >>$1/package; cat $1/package;" for place in caches.values()
    )
    run = user.sh(script + "grep -rs MARK ~ $TMPDIR || true", "--personal")
    assert run.stdout == "mine\ntheirs\n" * len(caches)
    assert all(contents(user.home / name)["package"] == b"mine\n" for name in caches)
    user.sh("test ! -e $GOMODCACHE/package")


def test_npm(user):
    install_node_tools(user, "npm")
    manifest = {"dependencies": {"library": "file:library.tgz"}, "scripts": {"test": "node test"}}
    files = {"package.json": json.dumps(manifest), "test.js": "console.log(require('library'))"}
    repo = user.repo(FILES | files | {"library.tgz": LIBRARY})
    install = "npm install --offline --no-audit --silent"
    user.call(*install.split(), cwd=repo)
    script = f"npm test --silent; rm -rf node_modules && {install}; node test"
    assert uses_what_is_installed(user, repo, script, repo).stdout == "42\n42\n"
    assert_nothing_is_left(user)


@pytest.mark.slow
def test_a_pnpm_workspace(anyone):
    install_node_tools(anyone, "pnpm")
    app = {"dependencies": {"b": "workspace:*"}, "scripts": {"test": "node -p 'require(\"b\")'"}}
    shared = {"name": "b", "dependencies": {"library": "file:../../library.tgz"}}
    files = {
        "package.json": "{}",
        "pnpm-workspace.yaml": "packages: [packages/*]\n",
        "packages/a/package.json": json.dumps(app),
        "packages/b/package.json": json.dumps(shared),
        "packages/b/index.js": "module.exports = require('library')",
        "library.tgz": LIBRARY,
    }
    repo = anyone.repo(FILES | files)
    anyone.call("pnpm", "install", "--offline", cwd=repo)
    script = """echo ' + 1' >>packages/b/index.js; pnpm -C packages/a --silent test
        pnpm -C packages/a add --offline ../../library.tgz >&2; test ! -e .pnpm-store"""
    store = anyone.home / ".local/share/pnpm/store"
    assert uses_what_is_installed(anyone, repo, script, repo, store).stdout == "43\n"


@pytest.mark.slow
def test_an_editable_virtual_environment(anyone):
    """Its interpreter is in the home, and on no PATH."""
    system = os.path.realpath("/usr/bin/python3")
    version = os.path.basename(system)
    python = anyone.mkdir(anyone.home / "python/bin") / version
    shutil.copy(system, python)
    library = anyone.mkdir(anyone.home / "python/lib" / version)
    for name in os.listdir(f"/usr/lib/{version}"):
        (library / name).symlink_to(f"/usr/lib/{version}/{name}")
    files = {
        ".gitignore": ".venv\n*.egg-info\n",
        "pyproject.toml": '[project]\nname = "app"\nversion = "1"\n',
        "src/app/__init__.py": "ANSWER = 41\n",
        "test_app.py": "import app, unittest\nclass T(unittest.TestCase):\n"
        "    def test(self): self.assertEqual(app.ANSWER, 42)\n",
    }
    repo = anyone.repo(files)
    anyone.call(python, "-m", "venv", "--without-pip", ".venv", cwd=repo)
    install = ".venv/bin/python -m pip install --no-index --no-build-isolation -e ."
    anyone.call(*install.split(), cwd=repo, env={"PYTHONPATH": "/usr/lib/python3/dist-packages"})
    script = """if .venv/bin/python -m unittest; then exit 1; fi
        echo 'ANSWER = 42 # mended' >src/app/__init__.py; .venv/bin/python -m unittest"""
    assert "Ran 1 test" in uses_what_is_installed(anyone, repo, script, repo).stderr
    anyone.env |= {"VIRTUAL_ENV": f"{repo}/.venv", "PATH": f"{repo}/.venv/bin:{anyone.env['PATH']}"}
    run = uses_what_is_installed(anyone, repo, "python -c 'import app; print(app.ANSWER)'", repo)
    assert run.stdout == "41\n"
    assert "left out" not in run.stderr


@pytest.mark.slow
def test_go(anyone):
    module = "module acme.test/library\n"
    top = "acme.test/library@v1.0.0"
    archive = zip_of({f"{top}/go.mod": module, f"{top}/a.go": "package library\nconst Answer = 42"})
    for name, content in {"zip": archive, "mod": module, "info": '{"Version":"v1.0.0"}'}.items():
        anyone.write(anyone.home / f"proxy/acme.test/library/@v/v1.0.0.{name}", content)
    test = """package app
        import ("testing"; "acme.test/library")
        func TestAnswer(t *testing.T) { if library.Answer != 42 { t.Fail() } }"""
    needs = "module app.test\ngo 1.18\nrequire acme.test/library v1.0.0\n"
    repo = anyone.repo({"go.mod": needs, "app_test.go": test})
    env = {"GOPROXY": f"file://{anyone.home}/proxy", "GOSUMDB": "off"}
    anyone.call("go", "mod", "tidy", cwd=repo, env=env)
    run = uses_what_is_installed(anyone, repo, "go test -vet=off", anyone.home / "go")
    assert "PASS" in run.stdout


@pytest.mark.slow
def test_cargo(anyone):
    package = '[package]\nname = "{}"\nversion = "1.0.0"\n'
    source = {"Cargo.toml": package.format("library"), "src/lib.rs": "pub const ANSWER: u8 = 42;"}
    crate = tar_of({f"library-1.0.0/{name}": text for name, text in source.items()})
    entry = {"name": "library", "vers": "1.0.0", "deps": [], "features": {}}
    pages = {
        "/li/br/library": Response.json(entry | {"cksum": hashlib.sha256(crate).hexdigest()}),
        "/library/1.0.0/download": Response(body=crate),
    }
    with Upstream(lambda request: pages[request.path], tls=False) as registry:
        url = f"http://127.0.0.1:{registry.port}"
        pages["/config.json"] = Response.json({"dl": url})
        files = {
            ".gitignore": "target\n",
            ".cargo/config.toml": f'[registries.mock]\nindex = "sparse+{url}/"\n',
            "Cargo.toml": package.format("app")
            + '[dependencies]\nlibrary = { version = "1", registry = "mock" }\n',
            "src/lib.rs": "#[test] fn answer() { assert_eq!(library::ANSWER, 42) }",
        }
        repo = anyone.repo(files)
        anyone.call("cargo", "fetch", cwd=repo)
    run = uses_what_is_installed(anyone, repo, "cargo test --lib", anyone.home / ".cargo")
    assert "1 passed" in run.stdout
