"""Leases, attempts, the cap, cancellation and shutdown."""

import contextlib
import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.chatgpt import Login
from support.edge import made_up_key
from support.processes import Deaths, descendants, first_inside, named, read
from support.server import HOLD
from support.store import files_that_hold
from support.upstream import Response
from support.waiting import until

REPO = {"repository": "acme/project"}
CHANGE = "head -c 8 /dev/urandom | od -An >random.txt"


def serve(site, project, *flags):
    team = site.serve(*flags).admin
    team.post("/repositories", name=project.name)
    return team


class Worker:
    """The test in a worker's place."""

    def __init__(self, team):
        token = team.worker_token()
        self.api = team.using(token)

    def claim(self):
        order = until(lambda: self.api.post("/worker/claim", worker="test", protocol=1))
        return order, self.api.using(order["lease"]), f"/leases/{order['id']}"


def test_a_worker_gets_what_one_run_needs_and_no_more(site, hub, project):
    team = serve(site, project)
    team.post("/repositories", name=hub.add("acme/other").name)
    team.post("/secrets", name="MINE", scope="repo:acme/project", value="a value of its own")
    team.post("/secrets", name="THEIRS", scope="repo:acme/other", value="a value of theirs")
    team.post("/secrets", name="ANTHROPIC_API_KEY", model=True, value=made_up_key())
    team.start("true", publish={"pull_request": False}, **REPO)
    second = team.start("true", **REPO)
    worker = Worker(team)
    order, lease, path = worker.claim()
    assert [(x["name"], x["value"]) for x in order["entries"]] == [("MINE", "a value of its own")]

    def ask(purpose, repository=project.name):
        errand = {"type": "token", "purpose": purpose, "repository": repository}
        return lease.send("POST", f"{path}/issuer", errand).status

    assert [ask("read"), ask("read", "acme/other"), ask("push")] == [200, 403, 403]
    assert hub.minted[-1].repositories == [project.name]
    assert set(hub.minted[-1].permissions.values()) == {"read"}
    record = {
        "format": 1,
        "id": order["id"],
        "status": "finished",
        "started": "2026-01-01T00:00:00Z",
        "gate": {},
    }
    lease.post(f"{path}/report", serial=1, record=record, checkpoint=[])
    assert [ask("push"), ask("pulls"), ask("issues")] == [200, 403, 403]

    worker.claim()
    assert lease.send("POST", f"/leases/{second['id']}/report", {"serial": 1}).status == 401
    assert worker.api.send("POST", f"{path}/report", {"serial": 2}).status == 401
    assert [x.send("GET", "/runs").status for x in [lease, worker.api]] == [401, 403]

    event = {"type": "stdout", "data": "b25jZQ=="}
    for _ in range(2):
        lease.post(f"{path}/report", serial=2, events=[event])
    assert team.log(order) == "once"
    team.post(f"/runs/{order['id']}/cancel")
    assert ask("read") == 403
    until(lambda: not any(token.is_live for token in hub.minted))


def test_tokens_are_lent_in_bounded_number_and_from_the_installation_that_was_added(site, project):
    team = serve(site, project)
    team.start("true", **REPO)
    _, lease, path = Worker(team).claim()
    errand = {"type": "token", "purpose": "read", "repository": project.name}
    project.installation = 2
    assert "another installation" in lease.refusal("POST", f"{path}/issuer", **errand)
    until(lambda: not any(token.is_live for token in site.hub.minted))
    project.installation = 1
    for _ in range(32):
        lease.post(f"{path}/issuer", **errand)
    assert "too many GitHub tokens" in lease.refusal("POST", f"{path}/issuer", **errand)


@pytest.mark.parametrize(
    ("change", "why"),
    [("none", None), ("cancel", "is stopped"), ("remove", "removed"), ("replace", "another agent")],
)
def test_a_worker_gets_a_subscription_only_while_its_run_may_use_it(site, change, why):
    team = site.serve().admin
    team.post("/connections", name="codex", login=json.loads(Login(3600).file()))
    run = team.start("true", connection="codex")
    _, lease, path = Worker(team).claim()
    if change == "cancel":
        team.post(f"/runs/{run['id']}/cancel")
    elif change == "remove":
        team.call("DELETE", f"/connections/{team.every('/connections')[0]['id']}")
    elif change == "replace":
        fields = {"agent": "gemini", "accept_exposure": True, "replace": True}
        team.post("/connections", name="codex", login={"access_token": "another-token"}, **fields)
    reply = lease.send("POST", f"{path}/issuer", {"type": "login"})
    assert reply.status == (403 if why else 200)
    assert not why or why in reply.body["error"]["message"]


def test_a_separate_worker_never_has_a_key(site, project):
    team = serve(site, project)
    worker = site.work(team, home="worker")
    value = made_up_key()
    team.post("/secrets", name="TOKEN", value=value)
    # It is the same user here, so it is shown by what it can do without.
    keys = site.user.home / ".local/share/postern/keys"
    run = team.start(f"git fetch -q; {HOLD}; {CHANGE}", publish={}, **REPO)
    until(lambda: site.held)
    shown = ""
    for pid in descendants(worker.process.pid):
        for part in ["environ", "cmdline"]:
            with contextlib.suppress(PermissionError):  # It is not dumpable.
                shown += read(Path(f"/proc/{pid}/{part}"))
    assert "git fetch" in shown and "pst_" not in shown and "psl_" not in shown
    pem = (site.user.home / ".config/postern/app.pem").read_text().splitlines()[2]
    for secret in [value, pem, *[x.value for x in site.hub.minted]]:
        assert not files_that_hold(secret, site.user.home / "worker")
    assert not list((site.user.home / "worker").rglob(next(keys.iterdir()).name))
    site.release()
    assert team.ended(run)["url"] == project.pulls[0]["url"]


def test_three_attempts_with_a_growing_wait(site, hub, project):
    team = serve(site, project, "--slots=1", "--backoff=300ms")
    hub.meddle = lambda request, serve: (
        Response(500) if "upload-pack" in request.target else serve()
    )
    run = team.start("true", **REPO)
    steps = [x for kind, x in team.events(run) if kind == "status"]
    assert [x["status"] for x in steps] == ["queued", "running"] * 3 + ["failed"]
    assert steps[3]["time"] - steps[2]["time"] >= 290
    assert steps[5]["time"] - steps[4]["time"] >= 1190
    assert "cannot fetch" in team.state(run)["reason"]

    hub.meddle = lambda _, serve: serve()
    run = team.ended(team.start("true", ref="absent", **REPO))
    assert (run["status"], run["attempts"]) == ("failed", 1)


def test_the_cap_holds_across_servers(site, hub, project):
    servers = [site.serve("--concurrency=3") for _ in range(2 if site.database else 1)]
    team = servers[0].admin
    for each in [project, hub.add("acme/second"), hub.add("other/project", installation=2)]:
        team.post("/repositories", name=each.name)
    runs = [team.start("true", repository=x) for x in ["acme/project", "acme/second"] * 4]
    other = team.start("true", repository="other/project")
    workers = [Worker(server.admin) for server in servers] * (12 // len(servers))
    with ThreadPoolExecutor(len(workers)) as pool:
        orders = pool.map(lambda x: x.api.post("/worker/claim", worker="test", protocol=1), workers)
        assert sorted(x["id"] for x in orders if x) == [x["id"] for x in [*runs[:3], other]]


def test_cancellation_kills_every_process(team, site):
    run = team.start("trap '' TERM INT; setsid sleep 600 & echo up!; wait")
    team.printed(run, "up!")
    deaths = Deaths(descendants(named(site.daemons[0].process.pid, "postern-job")))
    team.post(f"/runs/{run['id']}/cancel")
    assert deaths.all_within(30)
    run = team.ended(run)
    assert (run["status"], run["reason"], run["record"]["status"]) == (
        "cancelled",
        "by admin",
        "interrupted",
    )


def test_a_killed_workers_run_is_run_again_and_its_files_are_swept(site, project):
    team = serve(site, project, "--lease=2s")
    first = site.work(team, home="worker")
    run = team.start(f"echo x >left.txt; {HOLD}", **REPO)
    until(lambda: site.held and "record" in team.state(run))
    deaths = Deaths(descendants(first.process.pid))
    first.kill()
    assert deaths.all_within(30)
    state = site.user.home / "worker/workers/1"
    assert list(state.glob("scratch/*")) and list(state.rglob("left.txt"))
    team.post(f"/runs/{team.reaches(run, 'queued')['id']}/cancel")
    site.work(team, home="worker")
    assert not [*state.glob("scratch/*"), *state.glob("runs/*"), *state.rglob("left.txt")]


def test_a_worker_that_lost_its_lease_cannot_publish(site, hub, project):
    """It is frozen with a token that writes, and thaws after another has published."""
    team = serve(site, project, "--lease=2s")
    first = site.work(team)
    reached, thawed, late = threading.Event(), threading.Event(), []
    allow_revocation = threading.Event()

    def meddle(request, serve):
        if request.method == "DELETE" and reached.is_set() and not allow_revocation.is_set():
            return Response(403)
        if (request.method, request.path) != (
            "POST",
            "/repos/acme/project/pulls",
        ) or reached.is_set():
            return serve()
        first.process.send_signal(signal.SIGSTOP)
        reached.set()
        thawed.wait()
        late.append(serve())
        return late[0]

    hub.meddle = meddle
    run = team.start(CHANGE, publish={}, **REPO)
    assert reached.wait(60)
    site.work(team)
    team.reaches(run, "queued")
    # While that token lives, nobody else gets the run, though a later one is served.
    team.sh("true")
    assert team.state(run)["status"] == "queued"
    allow_revocation.set()
    run = team.ended(run)
    assert (run["status"], run["attempts"]) == ("finished", 2)

    thawed.set()
    first.process.send_signal(signal.SIGCONT)
    assert until(lambda: first.logged("attempt_ended"))[0]["lease_lost"]
    assert until(lambda: late)[0].status == 401
    assert len(project.pulls) == project.updates(f"postern/{run['id']}") == 1
    assert team.state(run) == run


def test_a_run_that_has_written_to_github_is_not_run_again(site, project):
    team = serve(site, project, "--lease=2s")
    worker = site.work(team)
    run = team.start(
        f"{CHANGE}; git add .; git commit -qm Work; git push -q; {HOLD}", push=True, **REPO
    )
    until(lambda: site.held)
    worker.kill()
    run = team.ended(run)
    assert (run["status"], run["attempts"], "not tried again" in run["reason"]) == (
        "failed",
        1,
        True,
    )
    assert len(team.get(f"/runs/{run['id']}/publication")["pushes"]) == 1


def test_a_run_outlasts_a_restart_of_the_server_but_not_its_lease(site):
    server = site.serve()
    team = server.admin
    worker = site.work(team)
    run = team.start(f"echo before; {HOLD}; echo after")
    until(lambda: site.held)
    server.kill()
    site.release()
    server = site.serve("--lease=2s", port=server.port)
    assert (team.ended(run)["attempts"], team.log(run)) == (1, "before\nafter\n")

    team.printed(team.start("echo up!; sleep 600"), "up!")
    deaths = Deaths([first_inside(worker.process.pid)])
    server.kill()
    assert deaths.all_within(30)


def test_a_shutdown_lets_runs_finish_and_then_gives_them_back(site):
    server = site.serve("--slots=2", "--drain=10m")
    team = server.admin
    quick, slow, waiting = (team.start(x) for x in [HOLD, "echo up!; sleep 600", "true"])
    until(lambda: site.held)
    team.printed(slow, "up!")
    server.process.terminate()
    until(lambda: server.logged("worker_draining"))
    site.release()
    assert team.ended(quick)["status"] == "finished"
    server.stop()
    team = site.serve().admin
    assert [(x["status"], x["attempts"]) for x in map(team.state, [slow, waiting])] == [
        ("queued", 0)
    ] * 2


def test_a_worker_starts_only_with_a_sandbox_and_with_its_token(site, anyone):
    server = site.serve()
    token = server.admin.worker_token()
    run = server.admin.start("true")
    argv = ["postern", "worker", "--server", server.url]
    confined = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns", *argv]
    said = anyone.call(*confined, env={"POSTERN_TOKEN": token}, expect=3).stderr
    assert "the sandbox did not pass its check" in said
    assert "cannot make a user namespace" in said
    edge = anyone.prefix / "libexec/postern/postern-edge"
    no_edge = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", "/bin/false", edge, *argv]
    said = anyone.call(*no_edge, env={"POSTERN_TOKEN": token}, expect=3).stderr
    assert "probe allowed-host (reach an allowed host): error: " in said
    assert '"totals"' not in said
    assert "worker:run" in anyone.call(*argv, env={"POSTERN_TOKEN": site.token}, expect=3).stderr
    assert server.admin.state(run)["status"] == "queued"
    said = anyone.call(
        *argv[:3], "http://postern.test", env={"POSTERN_TOKEN": token}, expect=3
    ).stderr
    assert "plain HTTP" in said


def test_the_built_in_worker_is_started_again(team, site):
    team.sh("true")
    os.kill(named(site.daemons[0].process.pid, "postern-worker"), signal.SIGKILL)
    # Until it is dead it could still claim a run, which would then wait for the lease to end.
    until(lambda: len(site.daemons[0].logged("worker_ready")) == 2)
    team.sh("true")
    assert len(site.daemons[0].logged("worker_ready")) == 2


def test_a_shutdown_does_not_wait_for_a_github_that_is_down(site, hub, project):
    server = site.serve("--slots=1")
    team = server.admin
    team.post("/repositories", name=project.name)
    hub.meddle = lambda request, serve: Response(500) if request.method == "DELETE" else serve()
    team.sh("true", **REPO)
    server.stop()
    assert server.logged("revocation_failed") and hub.minted[-1].is_live
    hub.meddle = lambda _, serve: serve()
    site.serve()
    until(lambda: not hub.minted[-1].is_live)
