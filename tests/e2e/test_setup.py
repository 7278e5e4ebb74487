"""Setup layers, warm repositories and the bound on the cache."""

import json
import os
import shutil
import signal

from support import fetched
from support.edge import made_up_key
from support.live import LiveRun
from support.model import HOST as MODEL_HOST
from support.model import make_key
from support.registry import HOST, Registry
from support.upstream import Response, Upstream
from support.waiting import until
from test_npm import make_project

STAMP = "mkdir -p deps/sub; od -N8 -An -tx8 /dev/urandom > deps/sub/stamp"
FILES = {".postern.yaml": f"setup: {STAMP}\n", "package.json": "{}", "hello.txt": "hello\n"}


def setups(user):
    runs = json.loads(user.postern("ls", "--json").stdout)
    return [run for run in runs if run.get("purpose") == "setup"]


def stamp(user, repo, *flags):
    return user.sh("cat deps/sub/stamp", *flags, cwd=repo).stdout


def cached(user, kind):
    return list(user.state.glob(f"cache/{kind}/*"))


def test_npm_ci_runs_once(user):
    repo, tarballs = make_project(user)
    user.commit(repo, {".postern.yaml": "setup: npm ci\n"})
    with Upstream(Registry(fetched("npm-project"))) as registry:
        assert "Passed:    1" in user.sh("npm test", *registry.flags(HOST), cwd=repo).stdout
        assert {request.path for request in registry.requests} >= tarballs
    user.commit(repo, {"README": "Another commit\n"})
    script = "npm test && npm ci --offline && npm test && git status -s && echo x > new"
    assert user.sh(script, cwd=repo).stdout.count("Passed:    1") == 2
    assert [file["path"] for file in user.record()["changes"]["files"]] == ["new"]
    assert len(setups(user)) == 1


def test_a_layer_is_keyed_by_the_command_and_its_inputs(anyone):
    repo = anyone.repo(FILES)
    seen = [stamp(anyone, repo)]
    for files, is_new in [
        ({"hello.txt": "edited\n", "tools/a": "1"}, False),
        ({"sub/package-lock.json": "{}"}, True),
        ({".postern.yaml": f"setup:\r\n  run: {STAMP}\r\n  inputs: [tools/]\r\n"}, True),
        ({"tools/a": "2"}, True),
        ({"tools/a": "1"}, False),
        ({".postern.yaml": "setup: sh ./get.sh\n", "get.sh": STAMP}, True),
        ({"get.sh": f"{STAMP} # changed"}, True),
    ]:
        anyone.commit(repo, files)
        seen.append(stamp(anyone, repo))
        assert (seen[-1] not in seen[:-1]) == is_new, files
    anyone.git(anyone.home, "clone", "-q", repo, "twin")
    assert stamp(anyone, anyone.home / "twin") not in seen
    anyone.sh("test ! -e deps", "--setup=none", cwd=repo)


def test_a_layer_that_saw_more_is_not_for_a_run_that_may_see_less(anyone):
    note = anyone.write(anyone.home / "private/note", "canary\n")
    repo = anyone.repo({".postern.yaml": f"setup: mkdir deps; cat {note} > deps/seen || true\n"})
    for flag in [f"--mount={note.parent}", "--isolation=local"]:
        assert anyone.sh("cat deps/seen", flag, cwd=repo).stdout == "canary\n"
        assert anyone.sh("cat deps/seen", cwd=repo).stdout == ""


def test_no_run_alters_a_layer_or_another_run(user):
    command = (
        f"{STAMP}; echo 1 > made; mkdir -p src/gen $XDG_CACHE_HOME/tool; echo x > package.json"
    )
    repo = user.repo(FILES | {".postern.yaml": f"setup: {command}\n", "src/a": ""})
    look = "cat deps/sub/stamp made package.json; ls deps src $XDG_CACHE_HOME; git status -s"
    before = user.sh(look, cwd=repo).stdout
    assert "1\n{}" in before
    assert "tool" in before
    other = LiveRun(user, cwd=repo)
    user.sh(
        f"""echo x > deps/sub/stamp; rm -r deps/sub $XDG_CACHE_HOME/tool; touch deps/planted
        echo 2 > made; git add -f made deps; git commit -qm Forced; test ! -e {user.state}""",
        cwd=repo,
    )
    assert user.record()["gate"]["verdict"] == "empty"
    assert other.do(f"{{ {look}; }}") == before == user.sh(look, cwd=repo).stdout
    user.sh(look, "--profile=review", cwd=repo)


def test_the_setup_has_no_credential_and_only_its_inputs(anyone, hub, clone):
    look_up = f"getent hosts {MODEL_HOST} api.test github.com || true"
    probe = f"mkdir seen; (env; ls -A; {look_up}) > seen/all"
    anyone.commit(clone, {".postern.yaml": f"setup: {probe}\n", "package.json": "{}"})
    env = {name: made_up_key() for name in ["PASSED", "BROKERED"]} | {
        "ANTHROPIC_API_KEY": make_key()
    }
    anyone.postern("secret", "set", "STORED", input=made_up_key(), cwd=clone)
    anyone.postern("mcp", "add", "notes", "https://api.test/mcp")
    flags = ["--push", "--agent=claude", "--env=PASSED", "--credential=BROKERED=api.test"]
    seen = anyone.sh("cat seen/all", *flags, cwd=clone, env=env).stdout
    assert "package.json" in seen
    for word in [*env, "STORED", "GH_TOKEN", "GIT_CONFIG", "198.1", "hello.txt"]:
        assert word not in seen
    assert hub.minted == []


def test_the_setup_has_a_repository_that_shows_no_history(user):
    probe = """mkdir seen; git describe --dirty >seen/tag; git tag >>seen/tag
        (git log --all --format=fuller; git cat-file --batch-all-objects --batch) >seen/all
        cat .git/config .git/HEAD >>seen/all; touch seen/new; git add seen/new"""
    repo = user.repo({"package.json": "canary of old", "notes": "canary", "probe": probe})
    user.git(repo, "tag", "v0.9")
    head = user.commit(repo, {"package.json": '{"name": "input"}'}, "A canary subject")
    user.git(repo, "tag", "-m", "A canary note", "v1.2.0")
    user.git(repo, "switch", "-qc", "canary-other")
    user.commit(repo, {"other": "canary"})
    user.git(repo, "tag", "v2-canary")
    user.git(repo, "switch", "-qc", "canary-work", head)

    def seen(name):
        return user.sh(f"cat seen/{name} | tr -d '\\0'", "--setup=sh -e probe", cwd=repo).stdout

    everything = seen("all")
    assert '{"name": "input"}' in everything
    assert [word for word in ["canary", "notes", head, "example.test"] if word in everything] == []
    user.commit(repo, {"notes": "later"})
    user.git(repo, "tag", "nightly")
    assert (seen("tag"), len(setups(user))) == ("v1.2.0\nv1.2.0\n", 1)
    user.git(repo, "tag", "v1.3.0")
    assert (seen("tag"), len(setups(user))) == ("v1.3.0\nv1.3.0\n", 2)
    user.git(repo, "tag", "-d", "v1.3.0")
    assert (seen("tag"), len(setups(user))) == ("v1.2.0\nv1.2.0\n", 2)


def test_a_warm_run_does_not_search_the_history_for_the_setups_tag(user):
    repo, trace = user.repo({"package.json": "{}"}), user.home / "trace"

    def searches():
        user.sh("true", "--setup=true", cwd=repo, env={"GIT_TRACE": str(trace)})
        return trace.read_text().count("git describe")

    assert searches() == 0
    user.git(repo, "tag", "v1.0")
    assert [searches(), searches()] == [1, 1]
    user.commit(repo, {"notes": "later"})
    assert searches() == 2


def test_a_failed_search_for_the_setups_tag_is_not_remembered(user):
    repo = user.repo({"package.json": "{}"})
    user.git(repo, "tag", "v1.0")
    failing = f'#!/bin/sh\ntest "$1" != describe && exec {shutil.which("git")} "$@"'
    user.write(user.home / "failing/git", failing, 0o755)
    command = ["cat seen", "--setup=git tag >seen"]
    env = {"PATH": f"{user.home}/failing:{user.env['PATH']}"}
    assert user.sh(*command, cwd=repo, env=env).stdout == ""
    assert user.sh(*command, cwd=repo).stdout == "v1.0\n"


def test_what_a_setup_writes_in_git_goes_nowhere(user):
    install = """git config core.hooksPath .husky/_; echo exit 1 >.git/hooks/pre-commit
        git tag planted; mkdir -p .husky/_; printf '*' >.husky/_/.gitignore; chmod 0 .git/hooks"""
    repo = user.repo({"install": install, ".husky/pre-commit": ""})
    look = "git tag; git config core.hooksPath || true; find .git -name pre-commit"
    result = user.sh(f"test -d .husky/_; {look}", "--setup=sh -e install", "--apply", cwd=repo)
    assert result.stdout == user.call("sh", "-ec", look, cwd=repo).stdout == ""
    assert "does not ignore" not in result.stderr
    (layer,) = cached(user, "layers")
    assert not (layer / "tree/.git").exists()


def test_a_setup_that_fails_says_why_and_leaves_no_layer(anyone):
    repo = anyone.repo({".postern.yaml": "setup: mkdir deps; curl -fsS https://a.test/\n"})
    with Upstream(lambda _: Response()) as api:
        result = anyone.sh("echo started", *api.flags("a.test"), cwd=repo, expect=125)
        assert (result.stdout, "| curl: (6)" in result.stderr) == ("", True)
        anyone.postern("policy", "--allow=a.test", *api.flags("a.test"), cwd=repo)
        assert api.requests == []
        anyone.sh("test -d deps", "--allow=a.test", *api.flags("a.test"), cwd=repo)


def test_runs_that_start_together_share_one_setup(anyone):
    repo = anyone.repo(FILES)
    runs = [
        anyone.start("postern", "run", "--", "cat", "deps/sub/stamp", cwd=repo) for _ in range(4)
    ]
    assert len({run.communicate(timeout=60)[0] for run in runs}) == 1
    assert ([run.returncode for run in runs], len(setups(anyone))) == ([0] * 4, 1)


def test_each_repository_of_a_run_has_its_own_setup(anyone):
    repos = [anyone.repo(FILES, "a"), anyone.repo(name="b"), anyone.repo(FILES, "c")]
    flags = [f"--repo={repo}" for repo in repos]
    seen = anyone.sh("cd ..; ls -d */deps", *flags, cwd=anyone.home).stdout
    assert seen == "a/deps\nc/deps\n"


def test_repo_keeps_a_mirror_and_its_layer_fresh(anyone, hub):
    project = hub.add("acme/project", FILES)
    hub.configure(anyone)
    anyone.postern("repo", "add", "acme/project")
    project.commit("main", {"package.json": '{"private": true}'})
    anyone.postern("repo", "update")
    (listed,) = json.loads(anyone.postern("repo", "ls", "--json").stdout)
    assert (listed["head"], len(setups(anyone))) == (project.head("main"), 2)
    anyone.postern("gc", "--all")
    assert [path.name for path in cached(anyone, "layers")] == [listed["layer"]]
    stamp(anyone, anyone.home, "--repo=acme/project")
    assert len(setups(anyone)) == 2
    anyone.postern("repo", "rm", "https://github.com/ACME/project")
    anyone.postern("repo", "rm", "acme/project", expect=1)
    assert json.loads(anyone.postern("gc", "--all", "--json").stdout)["after"] == 0


def test_gc_spares_what_is_needed(user):
    repo = user.repo(FILES)
    user.write(repo / "draft", "uncommitted\n")
    user.sh("echo kept >> hello.txt", cwd=repo)
    kept = user.record()["id"]
    user.commit(repo, {"package.json": "{ }"})
    live = LiveRun(user, cwd=repo)
    removed = json.loads(user.postern("gc", "--all", "--json").stdout)["removed"]
    assert [item["kind"] for item in removed].count("layer") == 1
    live.do("cat deps/sub/stamp; git log -p; echo x > new")
    live.finish()
    user.postern("gc", "--all")
    user.postern("apply", kept)
    assert (repo / "hello.txt").read_text() == "hello\nkept\n"
    stamp(user, repo)


def test_the_cache_keeps_to_its_size_and_drops_the_oldest(anyone):
    repo = anyone.repo()
    anyone.write(anyone.home / ".config/postern/config.yaml", "cache: {size: 5M}")
    keys = []
    for name in "abac":
        anyone.sh("true", f"--setup=mkdir {name}; head -c 2M /dev/zero > {name}/big", cwd=repo)
        keys.append(anyone.record()["setup"]["key"])
    assert {path.name for path in cached(anyone, "layers")} == {keys[0], keys[3]}
    os.utime(anyone.state / "cache/layers" / keys[0], (0, 0))
    anyone.postern("gc")
    assert [path.name for path in cached(anyone, "layers")] == [keys[3]]


def test_what_a_layer_would_swallow_is_said(anyone):
    repo = anyone.repo(FILES)
    assert "makes deps/, which git does not ignore" in anyone.sh("true", cwd=repo).stderr
    anyone.commit(repo, {".gitignore": "deps/\n"})
    assert "ignore" not in anyone.sh("true", cwd=repo).stderr
    anyone.write(repo / "deps/mine", "")
    assert "would hide" in anyone.sh("true", "--include=deps", cwd=repo, expect=125).stderr


def test_a_layer_gives_way_to_what_a_later_commit_tracks(user):
    make = "mkdir gen; echo made >gen/out; echo made >conf\n"
    repo = user.repo({".postern.yaml": "setup: sh make\n", "make": make})
    assert user.sh("cat conf gen/out", cwd=repo).stdout == "made\nmade\n"
    user.commit(repo, {"conf": "mine\n", "gen/notes": "mine\n"})
    script = "cat conf gen/notes gen/out; echo edit | tee -a conf >>gen/notes"
    assert user.sh(script, "--apply", cwd=repo).stdout == "mine\nmine\nmade\n"
    assert (repo / "conf").read_text() == (repo / "gen/notes").read_text() == "mine\nedit\n"
    assert len(setups(user)) == 1


def test_a_layer_is_not_copied_through_a_symlink_of_a_later_commit(user):
    script = "mkdir -p app/lib; touch app/lib/made\n"
    repo = user.repo({".postern.yaml": "setup: sh make\n", "make": script, "app/lib/a": ""})
    user.sh("test -e app/lib/made", cwd=repo)
    outside = user.home / "outside"
    user.call("sh", "-ec", f"mkdir {outside}; rm -r app; ln -s {outside} app", cwd=repo)
    user.sh("test -L app", cwd=repo)
    assert not list(outside.iterdir())


def test_the_place_to_install_in_is_no_input(anyone):
    repo = anyone.repo({".postern.yaml": "setup: cd web && mkdir deps\n", "web/package.json": "{}"})
    for text in "ab":
        anyone.write(repo / "web/app.js", text)
        anyone.sh("test -d web/deps", cwd=repo)
    assert len(setups(anyone)) == 1


def test_a_setup_that_is_interrupted_leaves_no_layer(anyone):
    setup = "--setup=trap 'exit 0' INT; mkdir half; sleep 60 & wait"
    run = anyone.start("postern", "run", setup, "--", "echo", "started", cwd=anyone.repo())
    until(lambda: list(anyone.state.glob("cache/layers/*/tree/half")))
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=60)[0], run.returncode) == ("", 125)
    assert not list(anyone.state.glob("cache/layers/*/layer.json"))
