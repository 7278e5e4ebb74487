"""The gate under the real pre-commit, and the step of the GitHub Action outside GitHub."""

import json
import re

import pytest
import yaml
from support import SOURCE

PROTECTED = {"CODEOWNERS": "* @me\n"}


@pytest.fixture
def published(anyone):
    """A repository that has what Postern's own offers to pre-commit and to GitHub."""
    for path in [SOURCE / ".pre-commit-hooks.yaml", *SOURCE.glob("packaging/gate/*")]:
        copy = anyone.home / "published" / path.relative_to(SOURCE)
        anyone.write(copy, path.read_text(), path.stat().st_mode & 0o777)
    return anyone.repo(name="published")


def hooked(user, published, hook, stage):
    source = {"repo": str(published), "rev": user.git(published, "rev-parse", "HEAD")}
    config = json.dumps({"repos": [source | {"hooks": [{"id": hook}]}]})
    repo = user.repo()
    path = user.write(user.home / "hooks.yaml", config)
    user.call("pre-commit", "install", "--config", path, "--hook-type", stage, cwd=repo)
    return repo


@pytest.mark.slow
def test_pre_commit_gates_a_push(anyone, published):
    repo = hooked(anyone, published, "postern-gate", "pre-push")
    anyone.git(anyone.home, "init", "-q", "--bare", "remote.git")
    anyone.git(repo, "remote", "add", "origin", anyone.home / "remote.git")

    # From the root commit, then onto a branch that is there, then a new branch.
    for branch in "main", "main", "topic":
        good = anyone.commit(repo, {"hello.txt": branch})
        bad = anyone.commit(repo, PROTECTED)
        said = anyone.git(repo, "push", "origin", f"{bad}:refs/heads/{branch}", expect=1)
        assert "CODEOWNERS" in said
        anyone.git(repo, "push", "origin", f"{good}:refs/heads/{branch}")
        anyone.git(repo, "reset", "--hard", good)


@pytest.mark.slow
def test_pre_commit_scans_a_commit(anyone, published):
    repo = hooked(anyone, published, "postern-scan", "pre-commit")
    anyone.commit(repo, {"--json": "plain\n"})
    anyone.call("openssl", "genpkey", "-algorithm", "ed25519", "-out", "./--json", cwd=repo)

    said = anyone.call("git", "commit", "-am", "Add a key", cwd=repo, expect=1).stderr

    assert "private key" in said


@pytest.fixture
def action(anyone, published):
    """Runs the step as the runner would, with the inputs put in wherever action.yml names them."""
    (step,) = yaml.safe_load((SOURCE / "action.yml").read_text())["runs"]["steps"]

    def run(repo, expect, **given):
        inputs = {"base": "HEAD~", "head": "HEAD", "sarif": ""} | given

        def fill(text):
            return re.sub(r"\$\{\{ inputs\.(\w+) }}", lambda match: inputs[match[1]], text)

        env = {name: fill(text) for name, text in step["env"].items()}
        env["GITHUB_ACTION_PATH"] = str(published)
        return anyone.call("bash", "-ec", fill(step["run"]), cwd=repo, env=env, expect=expect)

    return run


def test_the_action_passes_and_refuses(anyone, action):
    repo = anyone.repo()
    anyone.commit(repo, {"hello.txt": "new\n"})
    action(repo, 0)
    anyone.commit(repo, PROTECTED)
    (repo / "gate.sarif").symlink_to("hello.txt")

    log = action(repo, 1).stdout
    action(repo, 1, sarif="gate.sarif")

    assert re.fullmatch(r"::stop-commands::(\S+)\n.*CODEOWNERS.*\n::\1::\n", log, re.DOTALL)
    (report,) = json.loads((repo / "gate.sarif").read_text())["runs"]
    assert report["results"][0]["ruleId"] == "gate_protected_path"
    assert (repo / "hello.txt").read_text() == "new\n"


def test_the_action_takes_its_inputs_as_text(anyone, action):
    repo = anyone.repo()
    anyone.commit(repo, {"hello.txt": "new\n"})
    text = "$(touch canary)'\"; touch canary #"

    for name in "base", "head":
        action(repo, 2, **{name: text})
        action(repo, 2, **{name: "--help"})
    action(repo, 0, sarif=text)

    assert {path.name for path in repo.iterdir()} == {".git", "hello.txt", text}


def test_the_action_names_what_it_lacks(anyone, action):
    repo = anyone.repo()
    anyone.commit(repo, {"hello.txt": "new\n"})
    anyone.git(anyone.home, "clone", "-q", "--depth=1", f"file://{repo}", "shallow")

    assert 'set the input "base"' in action(repo, 2, base="").stderr
    assert "fetch-depth: 0" in action(anyone.home / "shallow", 2).stderr
