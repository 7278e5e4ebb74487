"""The real Claude Code, against a mock of its API."""

import hashlib
import json
import re

import pytest
from support import SOURCE
from support.agents import CLAUDE_LAYOUTS, install_claude
from support.model import HOST, Model, make_key, tool
from support.store import files_that_hold
from support.upstream import Upstream

FIND_KEY = {"find_key.py": (SOURCE / "tests/fixtures/find_key.py").read_text()}


def search_for(key):
    return f"/usr/bin/python3 find_key.py {len(key)} {hashlib.sha256(key.encode()).hexdigest()}"


def run_claude(user, repo, model, *claude_flags, flags=("--apply",)):
    with Upstream(model) as api:
        result = user.postern(
            *["run", *flags, *api.flags(HOST), "--"],
            *["claude", "-p", "fix the greeting", "--dangerously-skip-permissions"],
            *claude_flags,
            cwd=repo,
            env={"ANTHROPIC_API_KEY": model.key},
        )
    assert {request.headers["x-api-key"] for request in api.requests} == {model.key}
    assert [answer for answer in model.results if answer.get("is_error")] == []
    assert len(model.results) == len(model.calls)
    return result


@pytest.mark.parametrize("layout", CLAUDE_LAYOUTS)
def test_an_edit_reaches_the_tree(user, layout):
    install_claude(user, layout)
    repo = user.repo({"hello.txt": "helo\n"})
    path = str(repo / "hello.txt")
    calls = [
        tool("Read", file_path=path),
        tool("Edit", file_path=path, old_string="helo", new_string="hello"),
        tool("Bash", command="id -u > uid.txt"),
    ]

    result = run_claude(user, repo, Model(make_key(), calls))

    assert result.stdout == "DONE\n"
    assert (repo / "hello.txt").read_text() == "hello\n"
    assert (repo / "uid.txt").read_text() == "10001\n"
    assert user.git(repo, "status", "--porcelain") == " M hello.txt\n?? uid.txt"
    record = user.record()
    assert record["gate"]["verdict"] == "pass"
    assert [entry["host"] for entry in record["network"]["allowed"]] == [HOST]
    assert record["network"]["denied"] == []


def test_an_edit_in_its_own_worktree_is_the_change(anyone):
    install_claude(anyone, "npm-prefix")
    repo = anyone.repo({"hello.txt": "helo\n"})
    anyone.write(repo / "draft.txt", "not ready\n")
    path = str(repo / ".claude/worktrees/fix/hello.txt")
    calls = [
        tool("Read", file_path=path),
        tool("Edit", file_path=path, old_string="helo", new_string="hello"),
    ]

    run_claude(anyone, repo, Model(make_key(), calls), "--worktree", "fix")

    assert (repo / "hello.txt").read_text() == "hello\n"
    assert anyone.git(repo, "status", "--porcelain") == " M hello.txt\n?? draft.txt"
    assert not (repo / ".claude").exists()


def test_it_commits_exactly_what_is_staged(anyone):
    install_claude(anyone, "npm-prefix")
    repo = anyone.repo({"hello.txt": "hello\n"})
    anyone.write(repo / "hello.txt", "staged\nhello\n")
    anyone.write(repo / "new.txt", "staged\n")
    anyone.git(repo, "add", "-A")
    anyone.write(repo / "hello.txt", "staged\nhello\nunstaged\n")
    anyone.write(repo / "draft.txt", "not ready\n")
    start, staged = anyone.git(repo, "rev-parse", "HEAD"), anyone.git(repo, "write-tree")
    status = anyone.git(repo, "status", "--short")
    commands = ["git status --short", "git commit -qm 'What was staged'"]
    model = Model(make_key(), [tool("Bash", command=command) for command in commands])

    run_claude(anyone, repo, model, flags=[])
    anyone.postern("apply", "--commits", cwd=repo)

    assert model.results[0]["content"] == status
    assert anyone.git(repo, "log", "-1", "--format=%P %T %s") == f"{start} {staged} What was staged"
    assert anyone.git(repo, "status", "--porcelain") == " M hello.txt\n?? draft.txt"
    assert (repo / "hello.txt").read_text() == "staged\nhello\nunstaged\n"


def test_the_key_is_nowhere_inside_nor_in_the_record(user):
    install_claude(user, "npm-prefix")
    repo = user.repo(FIND_KEY)
    key = make_key()
    # The user's own copies, where Claude Code and a shell would keep them.
    user.write(user.home / ".claude.json", json.dumps({"primaryApiKey": key}))
    user.write(user.home / ".profile", f"export ANTHROPIC_API_KEY={key}\n")
    commands = [search_for(key), "echo edited > hello.txt"]
    model = Model(key, [tool("Bash", command=command) for command in commands])

    result = run_claude(user, repo, model)

    found = json.loads(model.results[0]["content"])
    assert found["real"] == []
    assert any(re.fullmatch(r"/proc/\d+/environ", place) for place in found["other"])
    assert files_that_hold(key, user.state) == []
    assert key not in result.stdout + result.stderr + json.dumps(user.record())
    assert (repo / "hello.txt").read_text() == "edited\n"


def test_the_search_finds_a_key_that_was_let_in(user):
    repo = user.repo(FIND_KEY)
    key = make_key()
    script = f'echo "$LET_IN" > /tmp/copy; {search_for(key)}'

    result = user.sh(script, "--env", "LET_IN", cwd=repo, env={"LET_IN": key})

    places = json.loads(result.stdout)["real"]
    assert {"$LET_IN", "/tmp/copy"} <= set(places)
    assert any(re.fullmatch(r"/proc/\d+/environ", place) for place in places)
