"""A server on PostgreSQL and two workers, in three network namespaces. A worker that is cut off
from the server still reaches GitHub, which is the harder case."""

import os
import ssl
import threading

import pytest
from support.api import Api
from support.hosts import Host
from support.postgres import free_port
from support.preview import Visitor, start_app
from support.processes import Deaths, named
from support.server import HOLD, Site
from support.waiting import until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() != 0, reason="needs root: run `sudo make test-slow`"),
]

REPO = {"repository": "acme/project"}
# Each attempt would make another commit.
CHANGE = "head -c 16 /dev/urandom | od -An >random.txt"
SHORT_LEASE = "--lease=4s"


class Fleet:
    def __init__(self, site, hosts):
        self.site = site
        self.hosts = hosts
        self.authority = site.hub.upstream.authority

    def serve(self, *flags):
        addresses = ["IP:127.0.0.1", *(f"IP:{x.gateway}" for x in self.hosts)]
        certificate, key = (
            self.site.user.write(self.site.user.home / x.name, x.read_text())
            for x in self.authority.files("localhost", *addresses)
        )
        port = free_port()
        self.origin = f"https://localhost:{port}"
        self.server = self.site.serve(
            *[f"--listen=0.0.0.0:{port}", f"--tls-cert={certificate}", f"--tls-key={key}"],
            *[f"--public-url={self.origin}", f"--preview-url=https://*.preview.test:{port}"],
            *flags,
            port=port,
        )
        tls = ssl.create_default_context(cafile=self.authority.path)
        self.team = Api(port, self.site.token, tls=tls)
        self.team.post("/repositories", name=REPO["repository"])
        self.token = self.team.worker_token()
        return self.team

    def work(self, number, *flags):
        """The worker also has its `host`, and its `state` directory."""
        host, home = self.hosts[number], f"worker-{number}"
        url = f"https://{host.gateway}:{self.server.port}"
        with host.entered():
            worker = self.site.work_with(
                self.token, url, *flags, home=home, POSTERN_SERVER_CA=str(self.authority.path)
            )
        worker.host, worker.state = host, self.site.user.home / home
        return worker

    def probe(self, worker, question):
        """What is wrong, or nothing."""
        env = {"POSTERN_HOME": str(worker.state)}
        done = self.site.user.postern("worker", f"--probe={question}", env=env, expect=None)
        assert done.returncode == bool(done.stderr)
        return done.stderr

    def visit(self, preview):
        team = self.team
        return Visitor(team.port, self.origin, team.tls).sign_in(team.token).enter(preview)


@pytest.fixture
def fleet(hub, project, anyone, postgres):
    with Host() as one, Host() as two, Site(hub, anyone, postgres.create()) as site:
        for host in [one, two]:
            host.offer(hub.upstream)
        yield Fleet(site, [one, two])


def assert_published_once(team, project, runs):
    for run in map(team.ended, runs):
        branch = f"postern/{run['id']}"
        assert (run["status"], run.get("exit_code")) == ("finished", 0), run
        assert [x["url"] for x in project.pulls if x["headRefName"] == branch] == [run["url"]]
        assert project.updates(branch) == 1
    assert len(project.pulls) == len(runs)


def test_a_partition_within_the_lease_disturbs_nothing(fleet, project):
    team, site = fleet.serve(), fleet.site
    worker = fleet.work(0)
    run = team.start(f"echo before; {HOLD}; echo during; {CHANGE}; {HOLD}", publish={}, **REPO)
    until(lambda: site.held)
    team.printed(run, "before")
    worker.host.cut()
    site.release()
    until(lambda: len(site.held) == 2)
    assert team.log(run) == "before\n"
    worker.host.connect()
    assert_published_once(team, project, [run])
    assert (team.state(run)["attempts"], team.log(run)) == (1, "before\nduring\n")


def test_a_partition_and_then_a_death_lose_nothing_and_publish_nothing_twice(fleet, hub, project):
    """The cut finds one run in its command, and one that has pushed and is opening its pull
    request. That request is served only once the other worker has opened its own."""
    team, site = fleet.serve(SHORT_LEASE), fleet.site
    first = fleet.work(0, "--slots=2")
    is_cut, is_published, late = threading.Event(), threading.Event(), []

    def meddle(request, serve):
        if request.method != "POST" or not request.path.endswith("/pulls") or is_cut.is_set():
            return serve()
        first.host.cut()
        is_cut.set()
        is_published.wait()
        late.append(serve())
        return late[0]

    hub.meddle = meddle
    working = team.start(f"{CHANGE}; {HOLD}", publish={}, **REPO)
    until(lambda: site.held and "record" in team.state(working))
    command = Deaths([named(first.process.pid, "curl")])
    publishing = team.start(CHANGE, publish={}, **REPO)
    assert is_cut.wait(60)
    waiting = [team.start(CHANGE, publish={}, **REPO) for _ in range(2)]

    second = fleet.work(1, "--slots=2")
    assert command.all_within(30)
    assert team.ended(publishing)["attempts"] == 2
    is_published.set()
    assert until(lambda: late)[0].status == 401
    until(lambda: len(site.held) == 2 and all("ended" in team.state(x) for x in waiting))
    until(lambda: "no server has answered" in fleet.probe(first, "ready"))
    assert not fleet.probe(first, "alive")

    second.kill()
    first.host.connect()
    until(lambda: len(site.held) == 3)
    until(lambda: not fleet.probe(first, "ready"))
    site.release()
    assert_published_once(team, project, [working, publishing, *waiting])
    assert team.state(working)["attempts"] == 3
    until(lambda: not any(token.is_live for token in hub.minted))


def test_an_order_that_arrives_after_its_lease_is_not_started(fleet):
    team, site = fleet.serve(SHORT_LEASE), fleet.site
    first = fleet.work(0)
    team.sh("true")
    first.host.connect(receives=False)
    run = team.start(HOLD)
    team.reaches(run, "running")
    first.host.connect(sends=False, receives=False)
    fleet.work(1)
    until(lambda: site.held)

    first.host.connect(sends=False)
    until(lambda: list(first.state.glob(f"workers/1/*/{run['id']}")))
    first.stop()
    assert len(site.held) == 1
    site.release()
    assert team.ended(run)["status"] == "finished"


def test_a_thread_is_reached_where_it_is_and_is_made_again_elsewhere(fleet):
    team, site = fleet.serve(SHORT_LEASE), fleet.site
    workers, threads, previews = [], [], []

    def sandbox_of(worker):
        return os.readlink(f"/proc/{named(worker.process.pid, 'python3')}/ns/net")

    def assert_is_on(worker, thread, preview):
        done = team.execute(thread, "readlink /proc/self/ns/net")
        assert done["stdout"].strip() == sandbox_of(worker)
        assert fleet.visit(preview).json()["network"] == sandbox_of(worker)

    for number in range(2):
        workers.append(fleet.work(number, "--slots=1"))
        threads.append(team.post("/threads", **REPO))
        previews.append(start_app(team, threads[-1]))
    for each in zip(workers, threads, previews, strict=True):
        assert_is_on(*each)
    team.post(f"/threads/{threads[1]['id']}/stop")
    team.ended(threads[1])

    (first, second), thread, preview = workers, threads[0], previews[0]
    path = f"/threads/{thread['id']}/exec"
    team.execute(thread, "echo one >kept.txt")
    application = Deaths([named(first.process.pid, "python3")])
    first.host.cut()
    asked = team.post(path, command=["sh", "-c", "echo two >>kept.txt; cat kept.txt"])
    assert fleet.visit(preview).send("/echo").status == 503
    assert team.outcome(thread, asked)["stdout"] == "one\ntwo\n"
    assert application.all_within(30)
    assert start_app(team, thread) == preview
    first.host.connect()
    assert_is_on(second, thread, preview)

    lost = team.post(path, command=["sh", "-c", f"rm kept.txt; {HOLD}"])
    until(lambda: site.held)
    second.kill()
    assert team.outcome(thread, lost)["status"] == "lost"
    assert team.execute(thread, "cat kept.txt")["stdout"] == "one\ntwo\n"
    assert start_app(team, thread) == preview
    assert_is_on(first, thread, preview)
    assert len(site.held) == 1
