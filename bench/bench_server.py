"""A server with few and with many stored runs: deliveries acknowledged beside bare durable commits,
and the time from a delivery to its command beside a bare run."""

import contextlib
import http.client
import json
import os
import sqlite3
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from support import deliveries as made
from support.api import Api
from support.github import GitHub
from support.github.repository import Repository, account
from support.postgres import Postgres
from support.processes import Deaths, descendants, named
from support.server import ROBOT, Site
from support.user import fresh_user, ordinary_id
from support.waiting import until

from bench.measure import time_interleaved

ROUNDS = 40
DELIVERIES = 2000
SENDERS = 4
CLOCK = ["date", "+%s.%N"]
Request = tuple[bytes, dict[str, str]]


def fill(site: Site, model: str, first: int, last: int) -> None:
    """Copies of a real run, with its record and its events."""
    numbers = (
        f"WITH RECURSIVE n(i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i < {last})"
    )
    new = "'0' || (1000000000 + i)"
    for table, key, rest in [
        (
            "runs",
            "id",
            "workspace, project, repository, installation, lane, kind, status, "
            "creator_name, request_json, created, ended",
        ),
        ("records", "run", "record_json"),
        ("events", "run", "seq, type, time, data"),
    ]:
        site.sql(
            f"{numbers} INSERT INTO {table} ({key}, {rest}) "
            f"SELECT {new}, {rest} FROM n, {table} WHERE {key} = '{model}'"
        )
    site.sql("CHECKPOINT" if site.database else "PRAGMA wal_checkpoint(TRUNCATE)")
    os.sync()


def prepare(delivery: made.Delivery) -> Request:
    body = json.dumps(delivery[1]).encode()
    fields = {"X-GitHub-Event": delivery[0], "X-GitHub-Delivery": str(uuid.uuid4())}
    return body, fields | {"X-Hub-Signature-256": made.sign(body)}


def send(port: int, request: Request) -> Any:
    """On a new connection, as GitHub does."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as link:
        link.request("POST", "/webhooks/github", *request)
        reply = json.load(link.getresponse())
    if reply.get("outcome") != "queued":
        raise RuntimeError(f"a delivery was not queued: {reply}")
    return reply


def bare_commits(site: Site, postgres: Postgres) -> float:
    """One small row in each, by one client."""
    if site.database:
        site.sql("CREATE TABLE IF NOT EXISTS peer (n BIGINT)")
        script = postgres.owner.write(
            postgres.owner.home / "insert.sql", "INSERT INTO peer VALUES (1)"
        )
        said = postgres.owner.call(
            postgres.programs / "pgbench", "-n", f"-t{DELIVERIES}", f"-f{script}", site.database
        )
        return float(said.stdout.partition("tps = ")[2].split()[0])
    with contextlib.closing(
        sqlite3.connect(site.user.top / "peer.db", isolation_level=None)
    ) as peer:
        peer.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
            "CREATE TABLE IF NOT EXISTS peer (n)"
        )
        began = time.perf_counter()
        for _ in range(DELIVERIES):
            peer.execute("INSERT INTO peer VALUES (1)")
        return DELIVERIES / (time.perf_counter() - began)


def acknowledgements(site: Site, team: Api, project: Repository) -> float:
    """Each opens another pull request, and so queues a review."""
    event, payload = made.pull_request(project, project.pulls[0])
    requests = []
    for number in range(DELIVERIES):
        payload["pull_request"]["number"] = 1000 + number
        requests.append(prepare((event, payload)))
    began = time.perf_counter()
    with ThreadPoolExecutor(SENDERS) as pool:
        list(pool.map(send, [team.port] * DELIVERIES, requests))
    rate = DELIVERIES / (time.perf_counter() - began)
    site.sql(
        "PRAGMA foreign_keys = ON; " * (not site.database)
        + "DELETE FROM runs WHERE kind = 'review'; DELETE FROM deliveries"
    )
    return rate


def delay_ms(site: Site, team: Api, project: Repository) -> tuple[float, str]:
    """From the delivery of a label to the clock that its command reads."""
    request = prepare(made.label(project, project.open_issue("Nothing"), "colleague"))
    began = time.time()
    run = {"id": send(team.port, request)["run"]}
    printed = "".join(x["text"] for kind, x in team.events(run) if kind == "stdout")
    until(lambda: not any(site.user.home.glob("worker/workers/1/runs/*")))
    return (float(printed) - began) * 1000, run["id"]


def cancellation_ms(team: Api, worker: int) -> float:
    """From the request to the end of every process of a command that ignores polite signals."""
    run = team.start("trap '' TERM INT; sleep 600 & echo up!; wait")
    team.printed(run, "up!")
    deaths = Deaths(descendants(named(worker, "sh")))
    began = time.perf_counter()
    team.post(f"/runs/{run['id']}/cancel")
    if not deaths.all_within(30):
        raise RuntimeError("a cancelled run went on")
    taken = time.perf_counter() - began
    team.ended(run)
    return taken * 1000


def measure(site: Site, postgres: Postgres, postern: str, rounds: int) -> None:
    hub = site.hub
    project = hub.add("acme/project", {f"src/{n}.js": f"// {n}\n" for n in range(100)})
    project.commit("topic", {"a.txt": "one\n"})
    project.open_pull("topic")
    site.configure(robot=ROBOT | {"task": {"command": CLOCK}})
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    team.post("/members", name="colleague", github_id=account("colleague")["id"])
    stored = 0
    for count in [1000, 100000]:
        worker = site.work(team, home="worker")
        made.deliver(team, made.push(project))
        fill(site, delay_ms(site, team, project)[1], stored, count - 1)
        stored = count
        bare = [postern, "run", "--config=/dev/null", "--no-repo", "--", *CLOCK]
        warm, starts = [], []
        for _ in range(rounds):
            warm.append(delay_ms(site, team, project)[0])
            starts += time_interleaved(site.user, [bare], 1)[0]
        site.sql("UPDATE repositories SET head = NULL")
        fetching = [delay_ms(site, team, project)[0] for _ in range(max(rounds // 4, 1))]
        cancelling = [cancellation_ms(team, worker.process.pid) for _ in range(len(fetching))]
        worker.stop()
        rate, peer = acknowledgements(site, team, project), bare_commits(site, postgres)
        start = statistics.median(starts)
        print(f"  {count:,} stored runs")
        print(
            f"    {'deliveries acknowledged':40}{rate:7.0f} /s"
            f"{rate / peer:7.2f}× bare commits, {peer:.0f} /s"
        )
        for name, times in [
            ("delivery to command, warm", warm),
            ("the same, with a fetch from the mock", fetching),
            ("cancellation, the slowest", [max(cancelling)]),
        ]:
            median = statistics.median(times)
            print(f"    {name:40}{median:7.1f} ms{median / start:7.2f}× a bare run, {start:.1f} ms")


def run(prefix: Path, rounds: int | None) -> None:
    with fresh_user(prefix, ordinary_id()) as owner, Postgres(owner) as postgres:
        for name, database in [("SQLite", None), ("PostgreSQL", postgres.create())]:
            print(f"\nThe server on {name}, with one worker, rootless\n")
            with (
                GitHub() as hub,
                fresh_user(prefix, ordinary_id()) as user,
                Site(hub, user, database, quiet=True) as site,
            ):
                measure(site, postgres, str(prefix / "bin/postern"), rounds or ROUNDS)
