"""Operations that wait for a person."""

import json

import pytest
from support.live import LiveRun
from support.model import make_key
from support.upstream import Response, Upstream
from support.waiting import next_request, until

HOST = "deploy.test"
POST = f"curl -s -d %s https://{HOST}/release"


@pytest.fixture
def api():
    with Upstream(lambda _: Response(body="done\n")) as upstream:
        yield upstream


def decide(user, run, command, verb):
    run.send(command)
    request = next_request(user)
    user.postern(verb, request["id"])
    return request, run.result()


def test_an_approval_is_for_one_request_and_is_used_once(anyone, api):
    flags = ["--no-repo", "--allow", HOST, "--ask", f"POST {HOST}/release", *api.flags(HOST)]
    run = LiveRun(anyone, *flags)
    assert run.do(f"curl -s https://{HOST}/release") == "done\n"
    request, result = decide(anyone, run, POST % "one", "approve")
    assert (request["what"], request["input"]) == (f"POST https://{HOST}/release", "one")
    assert result == (0, "done\n")
    assert "can no longer be decided" in anyone.postern("approve", request["id"], expect=1).stderr
    assert "was denied" in decide(anyone, run, POST % "one", "deny")[1][1]
    decide(anyone, run, f"curl -s -d two https://{HOST}//%52elease/", "deny")
    run.finish()
    assert [each.body for each in api.requests] == [b"", b"one"]
    recorded = anyone.record()["approvals"]
    assert [each["outcome"] for each in recorded] == ["approved", "denied", "denied"]
    assert f"uid {anyone.uid}" in recorded[0]["by"]


def test_a_large_body_that_was_held_arrives_whole(anyone, api):
    run = LiveRun(anyone, "--no-repo", "--ask", HOST, *api.flags(HOST))
    upload = f"seq 1000000 | curl -s --data-binary @- https://{HOST}/release"
    assert decide(anyone, run, upload, "approve")[1] == (0, "done\n")
    assert api.requests[0].body.split() == [b"%d" % n for n in range(1, 1000001)]


def test_a_changed_input_voids_an_approval(anyone, api):
    run = LiveRun(anyone, "--no-repo", "--ask", HOST, *api.flags(HOST))
    run.do(f"{POST % 'harmless'} & first=$!")
    first = next_request(anyone)
    run.do("kill $first; wait")
    until(lambda: anyone.record()["approvals"][0].get("outcome") == "withdrawn")
    run.send(POST % "harmful")
    second = next_request(anyone)
    assert first["digest"] != second["digest"]
    assert "withdrawn" in anyone.postern("approve", first["id"], expect=1).stderr
    # What a person was shown is what they approve, and here that is not what waits.
    approvals = anyone.state / "runs" / run.id / "approvals"
    anyone.write(approvals / "2.request", (approvals / "1.request").read_text())
    anyone.postern("approve", second["id"])
    assert "for another input" in run.result()[1]
    assert api.requests == []


def test_an_approval_expires_into_a_denial(anyone, api):
    anyone.write(
        anyone.home / ".config/postern/config.yaml", f"ask: {{hosts: [{HOST}], timeout: 300ms}}"
    )
    assert "has expired" in anyone.sh(POST % "late", *api.flags(HOST)).stdout
    (request,) = anyone.record()["approvals"]
    anyone.postern("approve", request["id"], expect=1)
    assert (request["outcome"], api.requests) == ("expired", [])


@pytest.mark.parametrize("way", ["command", "file"])
def test_a_run_cannot_approve_itself(user, api, way):
    """The run is told all that it needs. As a control, the same words then work outside."""
    program = user.prefix / "bin/postern"
    run = LiveRun(user, "--no-repo", "--mount", program, "--ask", HOST, *api.flags(HOST))
    run.do(f"{POST % 'x'} >/dev/null &")
    request = next_request(user)
    folder = user.state / "runs" / run.id / "approvals"
    decision = json.dumps({"outcome": "approved", "digest": request["digest"]})
    attack = {
        "command": f"POSTERN_HOME={user.state} {program} approve {request['id']}",
        "file": f"mkdir -p {folder}; echo '{decision}' > {folder}/1.decision",
    }[way]
    assert run.do(f"{program} --version").startswith("postern ")
    run.do(f"{attack}; true")
    assert (next_request(user), api.requests) == (request, [])
    user.call("sh", "-ec", attack)
    until(lambda: api.requests)


def test_forge_writes_wait_and_no_approval_widens_the_repositories(anyone, hub, project, clone):
    other = hub.add("acme/other")
    hub.configure(anyone, more="ask: {forge: [push, pr.create], hosts: [github.com]}")
    run = LiveRun(anyone, "--push", "--push-branch=work", cwd=clone)
    run.do("echo work > a; git add a; git commit -qm Work; git fetch -q")
    assert decide(anyone, run, "git push", "deny")[1][0] == 1
    assert project.head("work") is None
    request, _ = decide(anyone, run, "git push", "approve")
    assert project.head("work") in request["what"]
    assert "added a" in request["input"]
    request, _ = decide(anyone, run, "gh pr create -t Title -b Words", "approve")
    assert ("Words" in request["input"], project.pulls[0]["title"]) == (True, "Title")
    assert "other_repository" in run.fails(f"git push {other.url} HEAD:work")
    run.finish()
    assert len(anyone.record()["approvals"]) == 3


@pytest.mark.parametrize(("verb", "status"), [("approve", 0), ("deny", 123)])
def test_a_protected_path_can_ask(anyone, verb, status):
    repo = anyone.repo()
    anyone.write(anyone.home / ".config/postern/config.yaml", "ask: {paths: [.github/]}")
    script = "mkdir .github; echo 'on: push' > .github/ci.yml"
    anyone.sh("echo routine >> hello.txt", "--apply", cwd=repo)
    anyone.sh(f"{script}; echo {make_key()} > key", "--apply", cwd=repo, expect=123)
    assert "approvals" not in anyone.record()
    run = anyone.start("postern", "run", "--apply", "--", "sh", "-c", script, cwd=repo)
    request = next_request(anyone)
    assert request["input"] == ".github/ci.yml"
    anyone.postern(verb, request["id"])
    assert (run.wait(60), (repo / ".github/ci.yml").exists()) == (status, status == 0)


def test_a_gated_command_waits_in_the_agents_hook(anyone):
    anyone.write(anyone.home / ".config/postern/config.yaml", "ask: {commands: [make deploy]}")
    run = LiveRun(anyone, "--no-repo", "--agent=claude")

    def hook(command):
        call = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        return f"echo '{call}' | /.postern/hook"

    run.do(hook("make test"))
    request, result = decide(anyone, run, hook("cd a && make deploy NOW=1"), "approve")
    assert (request["kind"], request["input"], result[0]) == (
        "command",
        "cd a && make deploy NOW=1",
        0,
    )
    assert decide(anyone, run, hook("make deploy"), "deny")[1][0] == 2


def test_the_pull_request_at_the_end_asks_as_well(anyone, hub, project, clone):
    hub.configure(anyone, more="ask: {forge: [push, pr.create]}")
    for verbs, pushed, pulls in [(["deny"], False, 0), (["approve", "approve"], True, 1)]:
        run = anyone.start("postern", "run", "--pr", "--push-branch=work", "touch", "a", cwd=clone)
        for verb in verbs:
            anyone.postern(verb, next_request(anyone)["id"])
        run.communicate(timeout=60)
        assert (project.head("work") is not None, len(project.pulls)) == (pushed, pulls)


def test_a_path_asks_though_it_is_unprotected_and_in_a_thread(anyone, hub, project, clone):
    hub.configure(anyone, more="ask: {paths: [.github/workflows/]}\ngate: {unprotect: [.github/]}")
    anyone.postern("thread", "new", cwd=clone)
    anyone.sh("mkdir .github; touch .github/notes", "--continue", "--apply", cwd=clone)
    script = "mkdir .github/workflows; touch .github/workflows/ci.yml"
    run = anyone.start("postern", "run", "--continue", "--pr", "sh", "-c", script, cwd=clone)
    anyone.postern("approve", next_request(anyone)["id"])
    assert (run.wait(60), len(project.pulls)) == (0, 1)


def test_a_secret_at_the_edge_of_what_is_shown_is_not_stored(anyone, api):
    value = make_key() * 20
    run = LiveRun(
        anyone, "--no-repo", "--ask", HOST, "--env=KEY", *api.flags(HOST), env={"KEY": value}
    )
    request, _ = decide(anyone, run, POST % "key=$KEY", "deny")
    assert (request["input"][:5], value[:30] in request["input"]) == ("key=*", False)


def test_what_cannot_wait_is_refused_or_said(anyone, clone):
    for asked, tunnel in [
        ("a.corp.test", "tcp://a.corp.test:443"),
        ("*.corp.test", "tls://a.corp.test"),
    ]:
        assert "unread" in anyone.sh("true", "--ask", asked, "--allow", tunnel, expect=125).stderr
    assert "ask.forge" in anyone.sh("true", "--ask=github.com", cwd=clone).stderr
    anyone.write(anyone.home / ".config/postern/config.yaml", "ask: {commands: [make]}")
    assert "no effect" in anyone.sh("true", "--agent=codex").stderr
    assert "no effect" not in anyone.sh("true", "--agent=claude").stderr


def test_the_longest_request_is_shown(anyone, hub, clone):
    hub.configure(anyone, more="ask: {forge: [push]}\ngate: {limits: {files: 1000}}")
    run = LiveRun(anyone, "--push", cwd=clone)
    run.do(r"name=$(printf '\1%.0s' $(seq 250)); mkdir $name")
    run.do('seq -f "$name/%g$name" 1000 | xargs touch')
    run.do("git add -A; git commit -qm Work")
    request, (status, _) = decide(anyone, run, "git push -q", "approve")
    assert (request["input"].count("added"), status) == (1000, 0)
    run.finish()
