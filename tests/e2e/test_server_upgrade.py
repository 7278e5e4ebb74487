"""A database of the first schema, opened by today's server."""

import contextlib
import sqlite3

import pytest
from support import SOURCE

MIGRATIONS = sorted(SOURCE.glob("data/migrations/*.sql"))
FIRST = MIGRATIONS[0].read_text()
REPO = {"repository": "acme/project"}


def first_tables():
    """The columns of each, in an order in which they can be filled."""
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.executescript(FIRST)
        names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid")
        return {
            name: ", ".join(x[1] for x in db.execute(f"PRAGMA table_info({name})"))
            for (name,) in names.fetchall()
        }


def move_to_first_schema(site):
    """Replaces the database with one that has had only the first migration, and has its rows."""
    fill = "".join(f"INSERT INTO {x} SELECT {y} FROM old.{x};" for x, y in first_tables().items())
    fill += (
        "CREATE TABLE migrations (number BIGINT PRIMARY KEY); INSERT INTO migrations VALUES (1);"
    )
    if site.database:
        site.sql(
            "ALTER SCHEMA public RENAME TO old; CREATE SCHEMA public;"
            "ALTER FUNCTION old.now_ms SET SCHEMA public;"
            "ALTER FUNCTION old.json_each SET SCHEMA public;"
            f"{FIRST.replace(' BLOB', ' BYTEA')} {fill} DROP SCHEMA old CASCADE"
        )
    else:
        old = site.user.home / "old.db"
        site.sql(f"VACUUM INTO '{old}'")
        for path in site.user.state.glob("server/postern.db*"):
            path.unlink()
        site.sql(f"ATTACH '{old}' AS old; BEGIN; {FIRST} {fill} COMMIT")


@pytest.mark.slow
def test_rows_of_the_first_schema_outlast_the_migrations(site, project):
    def shown(team):
        lists = ["members", "tokens", "projects", "repositories", "secrets", "runs", "audit"]
        paths = [f"/runs/{run['id']}/{x}" for x in ["log", "patch"]]
        return [team.every(f"/{x}") for x in lists] + [team.get(x) for x in paths]

    def counts():
        return site.sql(
            "SELECT " + ", ".join(f"(SELECT count(*) FROM {x})" for x in first_tables())
        )

    server = site.serve("--slots=2")
    team = server.admin
    team.post("/repositories", name=project.name)
    team.post("/secrets", name="TOKEN", value="a stored value")
    token = team.member("member", github_id=7).token
    run = team.sh("echo new | tee new.txt", **REPO)
    thread = team.post("/threads", agent="robot", **REPO)
    assert team.say(thread, "RUN echo kept >kept.txt")["exit_code"] == 0
    server.stop()
    server = site.serve()
    before = shown(server.admin)
    server.stop()
    rows = counts()
    assert all(before)

    move_to_first_schema(site)
    assert site.sql("SELECT max(number) FROM migrations") == "1"
    team = site.serve().admin
    assert site.sql("SELECT count(*) FROM migrations") == str(len(MIGRATIONS))
    assert (shown(team), counts()) == (before, rows)

    site.work(team)
    assert team.using(token).get("/me")["member"] == "member"
    team.sh('test "$TOKEN" = "a stored value"')
    assert team.say(thread, "RUN cat kept.txt")["stdout"] == "again\nkept\n"
    assert team.post(f"/threads/{thread['id']}/previews", port=3000)["port"] == 3000
    assert team.call("PATCH", "/members/member", {"slack_id": "U0A"})["slack_id"] == "U0A"
    assert team.get("/slack") == {"connected": False}
