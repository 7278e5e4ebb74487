"""Threads on a server, and the history of a project."""

import json

from support import model
from support.agents import install_agent
from support.server import HOLD
from support.waiting import until

REPO = {"repository": "acme/project"}
RECALL = """recall() {
    curl -s -H "Authorization: Bearer $POSTERN_HISTORY_TOKEN" $POSTERN_HISTORY_URL$1
}; """


def test_commands_share_a_sandbox_and_their_change_is_published(team, project):
    thread = team.post("/threads", **REPO)
    path = f"/threads/{thread['id']}"
    done = team.execute(
        thread, "echo kept >/tmp/x; echo one >a.txt; echo out; echo err >&2; exit 4"
    )
    assert (done["exit_code"], done["stdout"], done["stderr"]) == (4, "out\n", "err\n")
    assert (
        team.outcome(thread, team.post(f"{path}/exec", command=["cat", "/tmp/x", "-"], input="in"))[
            "stdout"
        ]
        == "kept\nin"
    )
    for text in ["one", "two"]:
        team.execute(thread, f"echo {text} >a.txt")
        assert team.ended(team.post(f"/runs/{thread['id']}/publication"))["exit_code"] == 0
        assert project.git("show", f"postern/{thread['id']}:a.txt") == text
    assert len(project.pulls) == 1

    slow, waiting = (
        team.post(f"{path}/exec", command=["sh", "-c", "echo up!; sleep 600"]) for _ in range(2)
    )
    team.printed(thread, "up!")
    for command in [waiting, slow]:
        team.post(f"{path}/exec/{command['number']}/cancel")
        assert team.outcome(thread, command)["status"] == "cancelled"
    assert "no agent" in team.refusal("POST", f"{path}/messages", text="Hello")
    assert "who created" in team.member("other", "owner").refusal(
        "POST", f"{path}/exec", command=["true"]
    )
    team.execute(thread, "(sleep 600 &) ; echo three >a.txt")
    team.post(f"{path}/stop")
    assert team.ended(thread)["status"] == "finished"
    assert b"+three" in team.get(f"/runs/{thread['id']}/patch")
    assert team.refusal("POST", f"{path}/exec", command=["true"]).startswith("409")


def test_a_thread_sleeps_and_wakes_on_any_worker(site, project):
    team = site.serve("--lease=2s").admin
    team.post("/repositories", name=project.name)
    first = site.work(team)
    thread = team.post("/threads", agent="robot", settings={"threads.idle": "1s"}, **REPO)
    team.say(
        thread, "RUN echo one >a.txt; git add .; git commit -qm One; echo two >b.txt; echo First."
    )
    team.reaches(thread, "idle")
    project.commit("main", {"later.txt": "later\n"})
    first.stop()

    second = site.work(team)
    done = team.say(
        thread, "RUN cat b.txt; git log -1 --format=%s; ls; grep -c Fi.st ~/.robot/said"
    )
    assert done["status"] == "finished", team.state(thread).get("reason")
    said = [(x["role"], x["text"]) for x in team.get(f"/threads/{thread['id']}/messages")["items"]]
    assert [role for role, _ in said] == ["user", "assistant"] * 2
    assert (said[1][1], said[3][1].split()) == (
        "First.",
        ["again", "two", "One", "a.txt", "b.txt", "hello.txt", "1"],
    )

    path = f"/threads/{thread['id']}/exec"
    lost, later = (
        team.post(path, command=["sh", "-c", x]) for x in [f"rm b.txt; {HOLD}", "cat b.txt"]
    )
    until(lambda: site.held)
    second.kill()
    site.work(team)
    assert team.outcome(thread, lost)["status"] == "lost"
    assert team.outcome(thread, later)["stdout"] == "two\n"
    assert len(site.held) == 1


def test_a_long_answer_keeps_its_end(team):
    thread = team.post("/threads", agent="robot")
    for filler in ["€", "$(printf '\\377')"]:
        team.say(thread, f"RUN yes {filler} | head -n 60000 | tr -d '\\n'; printf 'The end.!'")
        answer = team.get(f"/threads/{thread['id']}/messages")["items"][-1]["text"]
        assert answer[-9:] == "The end.!"
        assert len(set(answer[:-9])) == 1 and 49997 < len(answer.encode()) <= 50000


def test_history_is_the_projects_messages_and_no_more(team, hub):
    team.post("/projects", name="other")
    team.post("/repositories", name=hub.add("acme/hidden").name)
    team.call("PUT", "/workspace/restrict", {"repos": ["acme/hidden"]})
    mate = team.member("mate")
    outside = team.using(team.post("/workspaces", name="outside")["token"])
    ours = team.post("/threads", agent="robot", **REPO)
    team.say(ours, "RUN echo The answer.; echo The tools. >&2")
    team.execute(ours, "echo A command.")
    strangers = [
        team.post("/runs", prompt="Elsewhere", **x)
        for x in [{"project": "other"}, {"repository": "acme/hidden"}, {"channel": "ops"}]
    ]
    strangers += [outside.post("/runs", prompt="Elsewhere")]

    reader = mate.post("/threads")

    def recall(path):
        return json.loads(mate.execute(reader, f"{RECALL} recall {path}")["stdout"])

    listed, messages = recall("/threads"), recall(f"/threads/{ours['id']}")
    assert [(x["id"], x["creator"]) for x in listed["items"]] == [(ours["id"], "admin")]
    assert [x["text"] for x in messages["items"]][1:] == ["The answer."]
    assert listed["untrusted"] and messages["untrusted"]
    for run in [*strangers, {"id": "absent"}]:
        assert (
            recall(f"/threads/{run['id']}")["error"]["message"]
            == "there is no such thread in this project"
        )
    script = f"{RECALL} POSTERN_HISTORY_URL=${{POSTERN_HISTORY_URL%/history/v1}}; recall /healthz"
    assert "ok" not in mate.execute(reader, script)["stdout"].split('"')

    scope = mate.execute(reader, "echo $POSTERN_HISTORY_TOKEN | rev")["stdout"].strip()[::-1]
    forged = scope.replace(reader["id"], ours["id"])
    assert [
        team.using(x).send("GET", "/history/v1/threads").status for x in [scope, forged, team.token]
    ] == [200, 401, 401]
    assert team.using(scope).send("GET", "/runs").status == 401
    mate.post(f"/threads/{reader['id']}/stop")
    assert team.using(scope).send("GET", "/history/v1/threads").status == 401


def test_history_is_closed_to_a_run_whose_token_may_not_read_runs(team):
    token = team.post("/tokens", name="blind", grants={"actions": ["run:write"]})["token"]
    run = team.using(token).start(f"{RECALL} recall /threads")
    assert "lacks the permission run:read" in team.log(team.ended(run))
    assert json.loads(team.sh(f"{RECALL} recall /threads")["output"])["untrusted"]


def test_claude_code_reads_the_history_and_goes_on_after_a_sleep(site, hub):
    key = model.make_key()
    hub.others[model.HOST] = lambda request: agent(request)
    site.configure()
    install_agent(site.user, "claude")
    team = site.serve("--slots=2").admin
    team.post("/secrets", name="ANTHROPIC_API_KEY", model=True, value=key)
    earlier = team.ended(team.post("/runs", prompt="RUN echo The password is swordfish."))
    agent = model.Model(
        key, [model.tool("mcp__postern-history__read_thread", id=earlier["id"])], "Read."
    )
    thread = team.post("/threads", agent="claude", settings={"threads.idle": "1s"})
    assert team.say(thread, "The first question")["stdout"] == "Read.\n"
    assert all(x in json.dumps(agent.results) for x in ["swordfish", "untrusted"])
    team.reaches(thread, "idle")
    assert team.say(thread, "The second question")["exit_code"] == 0
    asked = [x.body for x in hub.requests if b"The second question" in x.body]
    assert any(b"The first question" in body for body in asked)


def test_a_capture_that_fails_leaves_the_last_checkpoint(team):
    thread = team.post("/threads", **REPO)
    team.execute(thread, "echo one >a.txt")
    team.execute(thread, "echo x >locked; chmod 000 locked")
    assert b"+one" in team.get(f"/runs/{thread['id']}/patch")
    assert any(
        "the server keeps the previous one" in x.get("text", "") for _, x in team.events(thread)
    )
    team.execute(thread, "rm locked")
    assert b"+one" in team.get(f"/runs/{thread['id']}/patch")
    team.execute(thread, "rm a.txt")
    assert team.get(f"/runs/{thread['id']}/patch") == b""


def test_a_thread_that_does_nothing_makes_way(site):
    team = site.serve("--slots=2", "--concurrency=1").admin
    thread = team.post("/threads")
    team.reaches(thread, "running")
    team.sh("true")
    assert team.state(thread)["status"] == "idle"
