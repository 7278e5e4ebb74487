"""Many jobs on three workers, while workers, the server and the database are killed."""

import collections
import contextlib
import http.client
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import deliveries as made
from support.github.repository import account
from support.postgres import Postgres
from support.server import Site
from support.user import fresh_user, ordinary_id
from support.waiting import until

JOBS = 500
# Each attempt would make another commit.
CHANGE = "head -c 16 /dev/urandom | od -An >random.txt"
FLAGS = ["--lease=5s", "--concurrency=5"]
KILLS_MAX = 40


def acknowledged(send):
    """Sends it until there is a 2xx, as a person would redeliver it."""

    def attempt():
        with contextlib.suppress(OSError, http.client.HTTPException):
            reply = send()
            assert reply.status < 300 or reply.status == 503, reply.body
            return reply.status < 300 and reply.body

    return until(attempt)


def make_job(team, project, number):
    """A function that submits it. Of twenty, one is shipped, one reviewed and one published."""
    key = str(uuid.uuid4())
    if number % 20 == 0:
        issue = project.open_issue(f"Job {number}", body=f"RUN {CHANGE}")
        delivery = made.label(project, issue, "colleague")
    elif number % 20 == 1:
        project.commit(f"topic-{number}", {"a.txt": f"{number}\n"})
        delivery = made.pull_request(project, project.open_pull(f"topic-{number}"))
    else:
        body = {"command": ["echo", str(number)]}
        if number % 20 == 2:
            body = {"command": ["sh", "-c", CHANGE], "repository": project.name, "publish": {}}
        return lambda: team.send("POST", "/runs", body, Idempotency_Key=key)
    return lambda: made.deliver(team, delivery, X_GitHub_Delivery=key)


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.exhaustive)]
)
def test_no_job_is_lost_and_nothing_is_published_twice(prefix, anyone, hub, project, kind):
    with contextlib.ExitStack() as stack:
        postgres = None
        if kind == "postgresql":
            postgres = stack.enter_context(
                Postgres(stack.enter_context(fresh_user(prefix, ordinary_id())))
            )
        site = stack.enter_context(Site(hub, anyone, postgres and postgres.create()))
        server = site.serve(*FLAGS)
        team = server.admin
        team.post("/repositories", name=project.name)
        team.post("/members", name="colleague", github_id=account("colleague")["id"])
        token = team.worker_token()

        def work(number):
            return site.work_with(token, server.url, "--slots=2", home=f"worker-{number}")

        def count_ended():
            return sum("ended" in x for x in team.every("/runs"))

        jobs = [make_job(team, project, number) for number in range(JOBS)]
        workers = [work(number) for number in range(3)]
        chance = random.Random(8)
        victims = ["worker", "server", "worker", "database" if postgres else "server"]
        kills = collections.Counter()
        with ThreadPoolExecutor(1) as sender:
            replies = sender.map(lambda send: (time.sleep(0.05), acknowledged(send))[1], jobs)
            # Paced by the work, so that a slow machine sees as many.
            for step in range(1, KILLS_MAX):
                until(lambda step=step: count_ended() >= step * JOBS // KILLS_MAX)
                time.sleep(chance.random() / 4)
                victim = victims[step % len(victims)]
                kills[victim] += 1
                if victim == "worker":
                    number = chance.randrange(3)
                    workers[number].kill()
                    workers[number] = work(number)
                elif victim == "server":
                    server.kill()
                    server = site.serve(*FLAGS, port=server.port)
                else:
                    postgres.kill()
                    postgres.start()
                    acknowledged(lambda: team.send("GET", "/healthz"))
            assert len(list(replies)) == JOBS
        until(lambda: count_ended() == JOBS)
        runs = team.every("/runs")
        attempts = collections.Counter(x["attempts"] for x in runs)
        print(dict(kills), "attempts:", dict(attempts))

        # A job may meet three kills. It then says so, which is not to be lost.
        failed = [x for x in runs if (x["status"], x.get("exit_code")) != ("finished", 0)]
        assert len(runs) == JOBS and attempts[2] > 0
        assert len(failed) <= 5 and all(
            (x["status"], x["attempts"]) == ("failed", 3) for x in failed
        ), failed
        for run in runs:
            least = run not in failed
            branch = f"postern/{run['id']}"
            if run["kind"] == "review":
                assert (
                    least <= len(project.find(run["number"], project.pulls)["posted_reviews"]) <= 1
                )
            elif "repository" in run:
                assert least <= project.updates(branch) <= 1
                assert least <= sum(x["headRefName"] == branch for x in project.pulls) <= 1
            elif least:
                assert team.log(run).endswith(f"{run['command'][1]}\n")
        assert sum(x.startswith("refs/heads/postern/") for x in project.refs()) <= JOBS // 10
        until(lambda: site.sql("SELECT count(*) FROM loans") == "0")
