"""A handoff to a server: the conversation, and the code."""

import json

import pytest
from support.git_objects import made_up_token
from support.transcripts import assistant, said, user, write_claude

SAID = ["user: Why?", "assistant: Because.\nRUN exit 9"]


@pytest.fixture
def handoff(clone, team, anyone):
    write_claude(anyone, clone, user("Why?"), assistant("Because.\nRUN exit 9"))
    anyone.env["POSTERN_TOKEN"] = team.token

    def call(*argv, **options):
        flags = ["--continue-with=robot", "--server", f"http://127.0.0.1:{team.port}"]
        return anyone.postern("handoff", *flags, *argv, cwd=clone, **options)

    return call


def all_of(clone):
    """With .git, so the refs, the index and the objects too."""
    return {path: path.read_bytes() for path in clone.rglob("*") if path.is_file()}


def test_the_threads_agent_gets_the_conversation_once(handoff, team):
    thread = json.loads(handoff("--json").stdout)
    assert said(team.get(f"/threads/{thread['id']}/messages")["items"]) == SAID
    assert team.say(thread, "RUN rm ~/.robot/said; exit 3")["exit_code"] == 3
    heard = team.say(thread, "RUN cat ~/.robot/said")["stdout"]
    assert said([json.loads(x) for x in heard.splitlines() if x.startswith("{")]) == SAID
    assert team.say(thread, "\nRUN grep -c Wh. ~/.robot/said")["stdout"] == "again\n2\n"
    assert handoff("RUN cat hello.txt; exit 4", expect=4).stdout.endswith("acme/project\n")


@pytest.mark.slow
def test_the_longest_conversation_arrives_and_the_agent_gets_its_end(handoff, anyone, clone, team):
    write_claude(anyone, clone, *[user(f"Part{n} " + "語 " * 99_000) for n in range(20)])
    result = handoff("RUN grep -o 'Part[0-9][0-9]*' ~/.robot/said")
    assert result.stdout.split()[1:] == ["Part19"]
    assert "only the newest 18" in result.stderr and "not given the oldest 17" in result.stderr
    one = {"role": "user", "text": "x"}
    for messages in [[one] * 2001, [one | {"role": "system"}], [one | {"text": "x" * 200_001}]]:
        assert team.refusal("POST", "/threads", messages=messages).startswith("400")


def test_autopush_sends_the_work_and_changes_nothing_here(handoff, anyone, clone, project, team):
    anyone.commit(clone, {".gitignore": "*.local\n", "gone.txt": "gone\n"})
    assert "no branch of origin is at HEAD" in handoff(expect=1).stderr
    anyone.write(clone / "hello.txt", "staged\n")
    anyone.write(clone / "forced.local", "ignored\n")
    anyone.git(clone, "add", "--force", "hello.txt", "forced.local")
    for name, text in [("hello.txt", "edited\n"), ("new.txt", "new\n"), ("a.local", "ignored\n")]:
        anyone.write(clone / name, text)
    (clone / "gone.txt").unlink()
    for hook in ["pre-commit", "pre-push", "post-index-change", "reference-transaction"]:
        anyone.write(clone / ".git/hooks" / hook, f"#!/bin/sh\ntouch {clone}/ran\n", 0o755)
    before, refs, main = all_of(clone), project.refs(), project.head("main")
    assert "uncommitted work" in handoff(expect=1).stderr
    assert "would push" in handoff("--autopush", "--dry-run").stderr
    assert (project.refs(), team.every("/threads")) == (refs, [])

    seen = handoff("--autopush", "RUN ls; cat hello.txt").stdout.split()[1:]
    assert seen == ["hello.txt", "new.txt", "edited"]
    (added,) = project.refs() - refs
    assert "postern/handoff-" in added and project.head("main") == main
    assert project.git("rev-parse", f"{added}^") == anyone.git(clone, "rev-parse", "HEAD")
    assert all_of(clone) == before


@pytest.mark.slow
def test_autopush_moves_your_branch_only_forward_to_your_commits(handoff, anyone, clone, project):
    anyone.git(clone, "switch", "-qc", "fix")
    for text in ["one", "two"]:
        head = anyone.commit(clone, {"a.txt": text})
        handoff("--autopush")
        assert project.head("fix") == head
    assert "on the branch fix" in handoff().stderr
    anyone.write(clone / "a.txt", "three")
    assert "postern/handoff-" in handoff("--autopush").stderr and project.head("fix") == head
    theirs = project.commit("fix", {"theirs.txt": "theirs\n"})
    anyone.commit(clone, {})
    assert "postern/handoff-" in handoff("--autopush").stderr and project.head("fix") == theirs


@pytest.mark.slow
def test_the_pull_request_is_against_the_branch_handed_off(handoff, anyone, clone, project, team):
    anyone.write(clone / "mine.txt", "mine\n")
    for number, flags in enumerate([[], ["--pr-base=main"]]):
        thread = handoff("--autopush", "RUN echo theirs >theirs.txt").stdout.strip()
        anyone.postern("--server", f"http://127.0.0.1:{team.port}", "publish", thread, *flags)
        head = project.pulls[number]["headRefName"]
        assert project.git("show", f"{head}:mine.txt", f"{head}:theirs.txt") == "mine\ntheirs"
    first, second = [x["baseRefName"] for x in project.pulls]
    assert first.startswith("postern/handoff-") and second == "main"


def test_nothing_leaves_after_a_refusal(handoff, anyone, clone, project, team):
    def refusal(expect=1, **options):
        before, objects = all_of(clone), project.objects()
        result = handoff("--autopush", expect=expect, **options)
        assert (all_of(clone), project.objects(), team.every("/threads")) == (before, objects, [])
        assert made_up_token() not in result.stderr
        return result.stderr

    anyone.write(clone / "key.txt", made_up_token())
    assert "key.txt" in refusal()
    anyone.commit(clone, {})
    anyone.commit(clone, {"key.txt": "none"})
    assert "the gate refused the push: gate_secret" in refusal()
    anyone.git(clone, "reset", "-q", "HEAD~2")
    workflow = anyone.write(clone / ".github/workflows/ci.yml", "on: push\n")
    assert "gate_github_write" in refusal()
    workflow.unlink()
    merge = anyone.write(clone / ".git/MERGE_HEAD", project.head("main"))
    assert "under way" in refusal(2)
    merge.unlink()
    reader = team.post("/tokens", name="reader", grants={"actions": ["run:read"]})["token"]
    assert "run:write" in refusal(2, env={"POSTERN_TOKEN": reader})
    leaky = write_claude(anyone, clone, user(made_up_token()))
    assert "--omit-secrets" in refusal()
    leaky.unlink()
    assert "pushed" in handoff("--autopush").stderr
