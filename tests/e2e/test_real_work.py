"""What a project's build and its tests expect of a machine, with the real tools."""

import json
import re
import shutil
import time

import pytest
from support import SOURCE, fetched, model
from support.agents import install_claude
from support.public_registries import HOSTS, PublicRegistries
from support.registry import HOST, Registry
from support.upstream import Response, Upstream
from support.waiting import until
from test_npm import put_npm_on_path


def changed(user):
    return [file["path"] for file in user.record()["changes"]["files"]]


def test_what_python_leaves_is_no_part_of_the_change(anyone):
    repo = anyone.repo({"app.py": "", "kept/a.py": "", "kept/.gitignore": "!__pycache__/\n"})
    anyone.sh(
        "python3 -m venv --without-pip .venv; .venv/bin/python -c 'import app, kept.a'", cwd=repo
    )
    assert [path.partition(".")[0] for path in changed(anyone)] == ["kept/__pycache__/a"]


def test_a_refusal_names_the_directory_that_a_tool_filled(anyone):
    repo = anyone.repo()
    script = "mkdir a z; touch $(seq -f a/%g {}) $(seq -f z/%g {}) new"
    said = anyone.sh(script.format(10, 300), cwd=repo, expect=123).stderr
    assert "most of it is new files in z/" in said
    assert ".gitignore" not in anyone.sh(script.format(155, 155), cwd=repo, expect=123).stderr


def test_a_failure_names_the_ignored_files_that_stayed_outside(anyone):
    repo = anyone.repo({".gitignore": "vendor\n/out\n"})
    assert "--include" not in anyone.sh("false", cwd=repo, expect=1).stderr
    anyone.write(repo / "out/app", "#!/bin/sh\n", 0o755)
    assert "--include out/app" in anyone.postern("run", "out/app", cwd=repo, expect=127).stderr
    anyone.write(repo / "vendor/a", "")
    assert "--include vendor" in anyone.sh("false", cwd=repo, expect=1).stderr
    assert "--include" not in anyone.sh("true", cwd=repo).stderr
    for flag in ["--include=vendor", "--setup=true", "--quiet"]:
        assert "--include" not in anyone.sh("false", flag, cwd=repo, expect=1).stderr


def test_its_own_name_is_never_asked_of_the_edge(anyone):
    anyone.sh("getent hosts $(hostname); getent ahosts $(hostname)")
    assert anyone.record()["network"]["denied"] == []


def test_a_setup_sees_each_file_that_opens_a_registry(anyone):
    kinds = json.loads((SOURCE / "data/registries.json").read_text())["files"]
    names = {name.replace("*", "a") for kind in kinds for name in kind["names"]}
    names = {re.sub("^(cargo|pipfile|gemfile)", lambda m: m[0].title(), name) for name in names}
    places = {"maven-wrapper.properties": ".mvn/wrapper/"}
    places["gradle-wrapper.properties"] = "gradle/wrapper/"
    files = {places.get(name, "") + name: "" for name in names}
    seen = anyone.sh(
        "cat seen",
        "--setup",
        "find -name .git -prune -o -type f -print >seen",
        cwd=anyone.repo(files),
    ).stdout
    assert set(seen.split()) == {f"./{name}" for name in [*files, "seen"]}


def test_a_failed_setup_is_quoted_without_its_colours(anyone):
    flags = ["--setup", r"printf '\033[31mred\033[0m\r\n'; false"]
    assert "| red\n" in anyone.sh("true", *flags, cwd=anyone.repo(), expect=125).stderr


INSTALLS = {
    "npm install --global ./": {
        "package.json": '{"name": "app", "version": "1.0.0", "bin": "app.js"}',
        "app.js": "#!/usr/bin/env node\nconsole.error('works')",
    },
    "cargo install --debug --path .": {
        "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n',
        "src/main.rs": 'fn main() { eprintln!("works") }',
    },
    "go install": {
        "go.mod": "module x.test/app\n",
        "main.go": 'package main\nfunc main() { println("works") }',
    },
}


@pytest.mark.agents
@pytest.mark.parametrize("command", INSTALLS)
def test_a_program_that_is_installed_globally_can_be_run(anyone, command):
    put_npm_on_path(anyone)
    result = anyone.sh(f"{command}; app 2>&1", cwd=anyone.repo(INSTALLS[command]))
    assert result.stdout.endswith("works\n")


@pytest.mark.agents
def test_a_virtual_environment_from_a_setup(anyone, tmp_path):
    setup = "setup: python3 -m venv .venv && .venv/bin/pip install -r requirements.txt\n"
    repo = anyone.repo({"requirements.txt": "acme_library<2\n", ".postern.yaml": setup})
    with Upstream(PublicRegistries(tmp_path)) as mocks:
        result = anyone.sh(".venv/bin/python -m acme_library", *mocks.flags(*HOSTS), cwd=repo)
    assert result.stdout == "library 1.0.0\n"
    assert anyone.record()["warnings"] == changed(anyone) == []


@pytest.mark.agents
def test_maven_keeps_what_a_setup_fetched(anyone):
    name = "<groupId>acme</groupId><artifactId>parent</artifactId><version>1</version>"
    pom = "<project><modelVersion>4.0.0</modelVersion>{}</project>".format
    parent = pom(f"{name}<packaging>pom</packaging>")
    repo = anyone.repo({"pom.xml": pom(f"<parent>{name}</parent><artifactId>app</artifactId>")})
    with Upstream(lambda x: Response(200 if x.path[-4:] == ".pom" else 404, {}, parent)) as central:
        flags = ["--setup", "mvn -B validate", *central.flags("repo.maven.apache.org")]
        assert "BUILD SUCCESS" in anyone.sh("mvn -B --offline validate", *flags, cwd=repo).stdout


BROWSE = """
const page = `<button onclick="this.textContent = 'clicked'">go</button>`;
const server = require("http").createServer((_, reply) => reply.end(`<!doctype html>${page}`));
server.listen(3000, async () => {
    const {chromium} = require("playwright-core");
    const browser = await chromium.launch({executablePath: "/usr/bin/chromium"});
    const tab = await browser.newPage();
    await tab.goto("http://localhost:3000");
    await tab.click("button");
    console.log(await tab.textContent("button"));
    await tab.screenshot({path: `${process.env.POSTERN_ARTIFACTS}/home.png`});
    await browser.close();
    server.close();
});
"""


@pytest.mark.agents
def test_playwright(anyone):
    if not shutil.which("chromium", path="/usr/bin"):
        pytest.skip("Ubuntu has Chromium only as a snap, which cannot start in a sandbox")
    put_npm_on_path(anyone)
    files = {path.name: path.read_text() for path in fetched("playwright").glob("package*.json")}
    repo = anyone.repo(files | {"test.js": BROWSE, ".gitignore": "node_modules\n"})
    with Upstream(Registry(fetched("playwright"))) as registry:
        result = anyone.sh("node test.js", "--setup", "npm ci", *registry.flags(HOST), cwd=repo)
    assert result.stdout == "clicked\n"
    record = anyone.record()
    assert [each["name"] for each in record["artifacts"]] == ["home.png"]
    assert record["network"]["allowed"] == []


@pytest.mark.agents
def test_claude_code_under_tmux(anyone):
    install_claude(anyone, "local-bin")
    repo = anyone.repo()
    calls = ["echo edited >hello.txt", "echo up; tail -f /dev/null"]
    script = model.Model(model.make_key(), [model.tool("Bash", command=each) for each in calls])
    anyone.env |= {"ANTHROPIC_API_KEY": script.key, "TMUX_TMPDIR": str(anyone.top)}

    def tmux(*words):
        return anyone.call("tmux", *words, cwd=repo).stdout

    def see(pattern):
        until(lambda: re.search(pattern, tmux("capture-pane", "-p"), re.MULTILINE))

    with Upstream(script) as api:
        command = f"postern run {' '.join(api.flags(model.HOST))} -- claude --allowedTools Bash"
        tmux("new", "-d", "-x100", "-y40", "bash --norc")
        try:
            tmux("send-keys", f"{command} --permission-mode acceptEdits", "Enter")
            see("^─{100}$")
            tmux("resize-window", "-x120")
            see("^─{120}$")
            tmux("send-keys", "C-z")
            see("Stopped")
            tmux("send-keys", "clear; fg", "Enter")
            see("^─{120}$")
            pasted = "é 日本\n" * 600 + "the end"
            tmux("set-buffer", pasted, ";", "paste-buffer", "-p")
            see("Pasted text")
            # It takes an Enter that follows a paste at once for a part of it.
            time.sleep(0.5)
            tmux("send-keys", "Enter")
            see("· 1 line")
            tmux("send-keys", "C-c")
            see("Interrupted")
            tmux("send-keys", "/exit")
            see("Exit the")
            tmux("send-keys", "Enter")
            see("postern: run")
        finally:
            print(tmux("capture-pane", "-p"))
            tmux("kill-server")
    assert any(repr(pasted)[1:-1] in repr(each.json()) for each in api.requests if each.body)
    assert changed(anyone) == ["hello.txt"]
    assert {each["reason"] for each in anyone.record()["network"]["denied"]} <= {"not_needed"}
