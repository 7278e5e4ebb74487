"""What an earlier release stored opens whole today.

Each directory of tests/fixtures/stored has archives that one release made, with what it showed of
them. The row `today` makes them anew, and leaves them in build/stored for the next such directory.
"""

import json
import subprocess

import pytest
from support import BUILD, SOURCE

STORED = SOURCE / "tests/fixtures/stored"
RELEASES = [*sorted(path.name for path in STORED.glob("*")), "today"]
NOTES = "notes.json"
VALUE = "a stored value"
YEAR_2100_MS = 4_102_444_800_000
PICTURE = r"printf '\211PNG\r\n\032\n.' >$POSTERN_ARTIFACTS/shot.png"


def archive(release, name):
    return (BUILD / "stored" if release == "today" else STORED / release) / f"{name}.tar.xz"


def pack(user, path, notes, *members):
    user.write(user.home / NOTES, json.dumps(notes))
    path.parent.mkdir(exist_ok=True)
    flags = ["--owner=0", "--group=0", "--numeric-owner", "--mtime=@0", "--exclude=postern/ca"]
    subprocess.run(["tar", "-cJf", path, *flags, "-C", user.home, NOTES, *members], check=True)
    user.call("rm", "-rf", NOTES, *members)


def unpack(user, path):
    user.call("tar", "-xJ", input=path.read_bytes(), text=False)
    return json.loads((user.home / NOTES).read_text())


def assert_still_has(now, then, place="what is shown"):
    """A later release may add fields."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place} has lost {key}"
            assert_still_has(now[key], value, f"{place}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, value in enumerate(then):
            assert_still_has(now[index], value, f"{place}/{index}")
    else:
        assert now == then, place


class Laptop:
    """A user whose home is always at /mnt, since records name their repository."""

    def __init__(self, user):
        self.user = user

    def __call__(self, *argv, **options):
        script = 'mount --bind ~ /mnt; cd /mnt/project; HOME=/mnt exec postern "$@"'
        return self.user.call("unshare", "-rm", "sh", "-ec", script, "sh", *argv, **options).stdout

    def sh(self, script, *flags, **options):
        return self("run", *flags, "--", "sh", "-ec", script, **options)

    def shown(self, runs):
        lists = [["secret", "ls"], ["mcp", "ls"], ["repo", "ls"], ["thread", "ls"]]
        views = [[view, run] for view in ["show", "log", "diff"] for run in runs]
        return {" ".join(x): json.loads(self(*x, "--json")) for x in lists + views}


def store_on_laptop(user, path):
    postern = Laptop(user)
    user.repo({"hello.txt": "hello\n", ".postern.yaml": "allow: [trusted.test]\n"})
    postern("trust", "--yes")
    postern("repo", "add", ".")
    postern("secret", "set", "TOKEN", input=VALUE)
    postern("secret", "set", "BROKERED", "--host=api.test", "--scope=user", input=VALUE + " too")
    postern("mcp", "add", "notes", "https://notes.test/mcp", "--bearer", input="made-up-bearer")
    runs = []
    for script, status in [
        (f"echo edited | tee hello.txt; git commit -qam Edit; echo new >new.txt; {PICTURE}", 0),
        ("mkdir .github; echo x >.github/a; getent hosts denied.test || true", 123),
    ]:
        postern.sh(script, expect=status)
        runs.append(json.loads(postern("show", "--json"))["id"])
    runs.append(postern("thread", "new").strip())
    postern("thread", "exec", runs[-1], "--", "sh", "-c", "echo kept >kept.txt")
    postern("thread", "stop", runs[-1])
    pack(user, path, {"runs": runs, "shown": postern.shown(runs)}, ".local", "project")


@pytest.mark.parametrize("release", RELEASES)
def test_a_laptops_runs_secrets_and_trust(anyone, release):
    path = archive(release, "laptop")
    if release == "today":
        store_on_laptop(anyone, path)
    notes, postern = unpack(anyone, path), Laptop(anyone)
    passed, refused, thread = notes["runs"]
    assert_still_has(postern.shown(notes["runs"]), notes["shown"])

    postern.sh(f'test "$TOKEN" = "{VALUE}"; test "$BROKERED"; getent hosts trusted.test api.test')
    postern("apply", refused, expect=1)
    postern("apply", thread, "--branch=kept")
    assert anyone.git(anyone.home / "project", "show", "kept:kept.txt") == "kept"
    postern("apply", passed)
    assert anyone.call("cat", "project/hello.txt", "project/new.txt").stdout == "edited\nnew\n"


@pytest.mark.parametrize("release", RELEASES[:-1])
@pytest.mark.parametrize("name", ["laptop", "uncommitted"])
def test_a_record_is_written_back_as_it_was_read(anyone, release, name):
    notes, postern = unpack(anyone, archive(release, name)), Laptop(anyone)
    for run in notes["runs"]:
        path = anyone.state / "runs" / run / "record.json"
        stored = json.loads(path.read_text())
        assert json.loads(postern("show", run, "--json")) == stored

    stored["of_a_later_release"] = stored["repository"]["of_a_later_release"] = [1, None]
    anyone.write(path, json.dumps(stored))
    postern("apply", run, "--branch=again")
    assert json.loads(path.read_text()) == stored | {"branch": "again"}


COMMITS_AND_LEFTOVERS = """
    sed -i 1s/.*/first/ lines.txt; git commit -qm One lines.txt
    git mv old.txt moved.txt; git commit -qm Two
    echo left >left.txt; sed -i 5s/.*/fifth/ lines.txt
"""


def numbered(**changed):
    """The lines 1 to 20; `first`, `fifth` and `last` replace theirs."""
    lines = {number: str(number) for number in range(1, 21)}
    lines |= {{"first": 1, "fifth": 5, "last": 20}[key]: text for key, text in changed.items()}
    return "".join(f"{line}\n" for line in lines.values())


def store_uncommitted(user, path):
    """Two runs that began with an edit and an untracked file. The first is published."""
    postern = Laptop(user)
    repo = user.repo({"lines.txt": numbered(), "old.txt": "old\n"})
    user.git(user.home, "clone", "-q", "--bare", "--template=", "project", "origin.git")
    user.git(user.home / "origin.git", "remote", "remove", "origin")
    user.git(repo, "remote", "add", "origin", "/mnt/origin.git")
    user.write(repo / "lines.txt", numbered(last="draft"))
    user.write(repo / "draft.txt", "draft\n")
    postern.sh(COMMITS_AND_LEFTOVERS)
    runs = [json.loads(postern("publish", "--branch=published", "--json"))["id"]]
    postern.sh(COMMITS_AND_LEFTOVERS)
    runs.append(json.loads(postern("show", "--json"))["id"])
    notes = {"runs": runs, "shown": postern.shown(runs)}
    pack(user, path, notes, ".local", "project", "origin.git")


def assert_has_the_run_alone(user, repo, branch, more=()):
    subjects = user.git(repo, "log", "--reverse", "--format=%s", branch).splitlines()
    assert subjects[:3] == ["Start", "One", "Two"]
    names = user.git(repo, "ls-tree", "--name-only", branch).split()
    assert names == ["left.txt", "lines.txt", "moved.txt", *more]
    lines = user.git(repo, "show", f"{branch}:lines.txt") + "\n"
    assert lines == numbered(first="first", fifth="fifth")
    assert "draft" not in user.git(repo, "log", "--patch", branch)


@pytest.mark.parametrize("release", RELEASES)
def test_runs_that_began_with_uncommitted_work(anyone, release):
    path = archive(release, "uncommitted")
    if release == "today":
        store_uncommitted(anyone, path)
    notes, postern = unpack(anyone, path), Laptop(anyone)
    repo, origin = anyone.home / "project", anyone.home / "origin.git"
    published, kept = notes["runs"]
    assert_still_has(postern.shown(notes["runs"]), notes["shown"])

    head = anyone.git(origin, "rev-parse", "published")
    postern("publish", published)
    assert anyone.git(origin, "rev-parse", "published") == head
    postern("apply", kept, "--branch=kept")
    assert_has_the_run_alone(anyone, repo, "kept")
    postern("publish", kept, "--branch=kept")
    assert_has_the_run_alone(anyone, origin, "kept")

    postern.sh(
        "grep -q draft draft.txt; grep -q fifth lines.txt; cp left.txt next.txt", "--continue"
    )
    postern("publish")
    assert_has_the_run_alone(anyone, origin, "kept", ["next.txt"])

    postern("apply", kept)
    assert {x.name: x.read_text() for x in repo.glob("*.txt")} == {
        "lines.txt": numbered(first="first", fifth="fifth", last="draft"),
        "moved.txt": "old\n",
        "left.txt": "left\n",
        "draft.txt": "draft\n",
    }


def shown_by(team, run):
    lists = ["members", "projects", "repositories", "secrets", "runs", "threads"]
    texts = {x: team.get(f"/runs/{run}/{x}").decode() for x in ["log", "patch"]}
    return texts | {x: team.every(f"/{x}") for x in [*lists, f"runs/{run}/artifacts"]}


def store_on_server(site, project, path):
    server = site.serve("--slots=2")
    team = server.admin
    team.post("/repositories", name=project.name)
    team.post("/secrets", name="TOKEN", value=VALUE)
    member = team.member("member", github_id=7).token
    run = team.sh(f"echo new | tee new.txt; {PICTURE}", repository=project.name)["id"]
    thread = team.post("/threads", agent="robot")
    assert team.say(thread, "RUN echo remember me")["exit_code"] == 0
    server.stop()
    # Retention would remove it before the next release.
    site.sql(f"UPDATE runs SET ended = {YEAR_2100_MS} WHERE id = '{run}'")
    server = site.serve()
    notes = {"admin": site.token, "member": member, "run": run, "thread": thread}
    notes["shown"] = shown_by(server.admin, run)
    server.stop()
    if site.database:
        site.user.call("pg_dump", "--format=custom", "--file=backup", site.database)
        site.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    else:
        site.sql("VACUUM INTO 'backup'")
    site.user.call("rm", "-rf", site.user.state)
    pack(site.user, path, notes, "backup", ".local/share")


@pytest.mark.parametrize("release", RELEASES)
def test_a_servers_database(site, project, release):
    path = archive(release, "postgresql" if site.database else "sqlite")
    if release == "today":
        store_on_server(site, project, path)
    notes = unpack(site.user, path)
    if site.database:
        site.user.call("pg_restore", "--no-owner", f"--dbname={site.database}", "backup")
    else:
        site.user.call("install", "-D", "-m600", "backup", site.user.state / "server/postern.db")
    site.token = notes["admin"]
    team = site.serve().admin
    assert all(notes["shown"].values())
    assert_still_has(shown_by(team, notes["run"]), notes["shown"])

    site.work(team)
    assert team.using(notes["member"]).get("/me")["member"] == "member"
    team.sh(f'test "$TOKEN" = "{VALUE}"')
    said = team.say(notes["thread"], "RUN cat ~/.robot/said")["stdout"]
    assert said.startswith("again\n") and "remember me" in said
