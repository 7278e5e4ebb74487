"""Running a server: its first start, limits, retention, backups and keys."""

import http.client
import json
import re
import resource
import shutil
import socket

import pytest
from support import SOURCE
from support import deliveries as made
from support.chatgpt import Login
from support.postgres import Postgres
from support.server import HOLD, Site
from support.store import KMS_HOST, KMS_KEY, Kms, key_dir
from support.upstream import Authority
from support.user import fresh_user, ordinary_id
from support.waiting import until

REPO = {"repository": "acme/project"}

MIGRATIONS = sorted(SOURCE.glob("data/migrations/*.sql"))


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_the_manual_has_every_flag(anyone, command):
    said = anyone.postern(command, "--help").stdout
    flags = set(re.findall(r"^  (--[a-z-]+)", said, re.M))
    manual = (SOURCE / "docs/server.md").read_text()
    table = manual.partition(f"| Flag of `{command}` |")[2].partition("\n\n")[0]
    names = "".join(re.findall(r"^\| (.*?) \|", table, re.M))
    assert flags and flags == set(re.findall(r"--[a-z-]+", names))


def test_one_command_with_no_config(anyone):
    def start():
        server = anyone.start("postern", "serve", "--listen", "127.0.0.1:0")
        return server, re.search(r'"url":"(.*?)"', server.stderr.readline())[1]

    server, url = start()
    env = {"POSTERN_TOKEN": server.stdout.readline().split()[-1]}
    assert (
        anyone.postern("run", "--server", url, "--no-repo", "--", "echo", "hi", env=env).stdout
        == "hi\n"
    )
    server.terminate()
    assert server.wait() == 0
    assert (anyone.state / "server/postern.db").stat().st_mode & 0o077 == 0

    server, url = start()
    env = {"POSTERN_TOKEN": anyone.postern("serve", "--new-token").stdout.strip()}
    assert "finished" in anyone.postern("--server", url, "ls", env=env).stdout
    server.terminate()
    assert server.communicate()[0] == ""


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--listen", "8640"], "ADDRESS:PORT"),
        (["--lease", "soon"], "--lease"),
        (["--tls-key", "x"], "or neither"),
        (["--database", "mysql://x"], "postgres://"),
        (["--database", "postgres://u:hunter2@127.0.0.1:1/x"], "cannot open the database"),
        (["--database", "postgres://u:hunter2%@[/x"], "cannot open the database"),
        (["--database", ".gitconfig"], "not a database"),
    ],
)
def test_a_bad_start_names_its_cause(anyone, flags, words):
    said = anyone.postern("serve", *flags, expect=1).stderr
    assert words in said and "hunter2" not in said


def test_a_later_schema_is_refused(site):
    site.serve().stop()
    assert site.sql("SELECT count(*) FROM migrations") == str(len(MIGRATIONS))
    site.sql("INSERT INTO migrations VALUES (999)")
    with pytest.raises(AssertionError, match="from a later Postern"):
        site.serve()


def test_health_metrics_and_limits(site):
    server = site.serve("--rate=2")
    team = server.admin
    assert team.using("").get("/healthz")["status"] == "ok"
    team.start("true")
    text = team.get("/metrics").decode()
    assert 'postern_runs{status="queued"} 1\n' in text
    assert 'postern_requests_total{operation="create_run",status="201"} 1\n' in text
    assert all(
        re.fullmatch(r'# TYPE \w+ (gauge|counter)|\w+(\{(\w+="\w+",?)+\})? \d+', x)
        for x in text.splitlines()
    )
    assert [
        (x["actor"], x["status"])
        for x in server.logged("request")
        if x["operation"] == "create_run"
    ] == [("admin", 201)]

    def send(path, headers, body=None):
        link = http.client.HTTPConnection("127.0.0.1", server.port)
        link.request("POST", path, body, headers | {"Authorization": f"Bearer {team.token}"})
        return link.getresponse().status

    assert send("/api/v1/runs", {"Content-Length": str((1 << 20) + 1)}) == 413
    assert send("/api/v1/runs", {}, iter([b" " * (1 << 20), b" "])) == 413
    assert send("/webhooks/github", {"Content-Length": str((25 << 20) + 1)}) == 413
    assert send("/healthz", {"X": "x" * 40000}) == 431
    assert made.deliver(team, ("ping", {"zen": "x" * 25_000_000})).status == 200

    other = team.member("other")
    refused = until(lambda: (reply := team.send("GET", "/me")).status == 429 and reply)
    assert refused.headers["retry-after"] == "1"
    assert other.send("GET", "/me").status == 200


def statuses(api, path, hops):
    """Of one request for each of `hops`, which is what its X-Forwarded-For says."""
    return [api.send("GET", path, X_Forwarded_For=each).status for each in hops]


@pytest.mark.parametrize("path, status", [("/me", 401), ("/shared/x", 404), ("/nothing", 404)])
def test_failures_with_no_credential_are_limited_by_address(site, path, status):
    server = site.serve("--rate=10")
    team, stranger = server.admin, server.admin.using("wrong")
    seen = statuses(stranger, path, [f"192.0.2.{x}" for x in range(30)])
    assert seen[:5] == [status] * 5 and 429 in seen
    # Others may share the address.
    assert team.send("GET", "/me").status == stranger.send("GET", "/healthz").status == 200
    assert made.deliver(team, ("ping", {})).status == 200
    until(lambda: any(x["operation"] == "webhook" for x in server.logged("request")))
    logged = [x["status"] for x in server.logged("request") if x["status"] != 200]
    assert logged == [status] * seen.count(status)


def test_only_the_operators_proxies_say_what_the_address_is(site):
    stranger = site.serve("--rate=10", "--proxies=2").admin.using("wrong")
    for hops, is_one_address in [
        ("192.0.2.{}, 198.51.100.1", False),
        ("192.0.2.{}, 203.0.113.1, 198.51.100.1", True),
        ("2001:db8:0:{}::1, 198.51.100.1", False),
        ("2001:db8:1::{}, 198.51.100.1", True),
        ("::ffff:203.0.113.1{}, 198.51.100.1", False),
        ("192.0.2.{}", True),
    ]:
        seen = statuses(stranger, "/me", [hops.format(x) for x in range(30)])
        assert (429 in seen) == is_one_address, hops


@pytest.mark.slow
def test_the_limits_on_connections_and_on_a_log(site):
    server = site.serve("--slots=1")
    team = server.admin
    thread = team.post("/threads")
    team.execute(thread, "head -c 70000000 /dev/zero | tr '\\0' x")
    assert 63 << 20 < len(team.log(thread)) < 65 << 20
    assert team.execute(thread, "echo more")["stdout"] == "more\n"

    def open_with(data):
        link = socket.create_connection(("127.0.0.1", server.port))
        link.sendall(data)
        return link

    # Neither strangers' bodies that stall nor another workspace's streams shut anyone out.
    head = f"POST /webhooks/github HTTP/1.1\r\nHost: x\r\nContent-Length: {25 << 20}\r\n\r\n"
    held = [open_with(head.encode() + b" " * (24 << 20)) for _ in range(12)]
    assert made.deliver(team, ("ping", {"zen": "x" * 20_000_000})).status == 200
    other = team.using(team.post("/workspaces", name="other")["token"])
    head = f"GET /api/v1/runs/{other.post('/threads')['id']}/events HTTP/1.1\r\nHost: x\r\n"
    head += f"Authorization: Bearer {other.token}\r\n\r\n"
    statuses = []
    for _ in range(251):
        held.append(open_with(head.encode()))
        statuses.append(int(held[-1].recv(12)[9:]))
    assert statuses == [200] * 250 + [503]
    assert "more" in team.log(thread)

    def answers():
        try:
            return team.get("/healthz")
        except OSError:
            return False

    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    held += [open_with(b"") for _ in range(2000)]
    until(lambda: not answers())
    for each in held:
        each.close()
    until(answers)


def test_retention(site, hub, project):
    server = site.serve("--slots=2")
    team = server.admin
    gone = hub.add("other/project", installation=2)
    for each in [project, gone]:
        team.post("/repositories", name=each.name)
    team.post("/secrets", name="A", value="b", scope="repo:other/project")
    old, recent = (team.sh("echo x | tee x", **REPO) for _ in range(2))
    team.sh("echo x >x", repository=gone.name)
    server.stop()
    server = site.serve()
    team = server.admin
    waiting = team.start(HOLD, **REPO)
    team.start(HOLD, repository=gone.name)
    made.deliver(team, made.installation(gone, "deleted"))
    server.stop()
    day = 24 * 3600 * 1000
    for run, days in [(old, 31), (recent, 29), (waiting, 31)]:
        site.sql(
            f"UPDATE runs SET created = created - {days * day}, ended = ended - {days * day} "
            f"WHERE id = '{run['id']}'"
        )

    team = site.serve().admin
    until(lambda: len(team.every("/repositories")) == 1)
    assert [x["id"] for x in team.every("/runs")] == [waiting["id"], recent["id"]]
    assert (
        site.sql("SELECT DISTINCT run FROM files")
        == site.sql("SELECT run FROM records")
        == recent["id"]
    )
    assert team.every("/secrets") == []


def test_backup_and_restore(site, project, request):
    server = site.serve("--slots=1")
    team, user = server.admin, site.user
    team.post("/repositories", name=project.name)
    team.post("/secrets", name="TOKEN", value="a stored value")
    run = team.sh("echo x | tee x", **REPO)
    cut_off = team.start(f"{HOLD}; echo $TOKEN | rev", **REPO)
    until(lambda: site.held)

    # As docs/server.md has it.
    path = user.state / "server/postern.db"
    if site.database:
        user.call("pg_dump", "--format=custom", "--file=backup", site.database)
    else:
        user.call("sqlite3", path, "VACUUM INTO 'backup'")
    user.call("cp", "-a", key_dir(user), "keys")
    server.kill()
    user.call("rm", "-rf", user.state, key_dir(user))
    if site.database:
        site.database = request.getfixturevalue("postgres").create()
        user.call("pg_restore", "--no-owner", f"--dbname={site.database}", "backup")
    else:
        user.call("install", "-D", "-m600", "backup", path)
    with pytest.raises(AssertionError, match="encryption key is missing"):
        site.serve()
    shutil.move(user.home / "keys", key_dir(user))

    site.sql("UPDATE runs SET lease_until = 0")
    site.release()
    team = site.serve("--slots=1").admin
    # The summary names the server, whose port is another.
    assert (team.state(run) | {"output": team.log(run), "summary": run["summary"]}) == run
    assert team.log(team.ended(cut_off)) == "eulav derots a\n"
    assert team.ended(team.post(f"/runs/{run['id']}/publication"))["url"] == project.pulls[0]["url"]


def test_keys_are_rotated_and_moved_to_kms(site, hub):
    kms = hub.others[KMS_HOST] = Kms()
    server = site.serve()
    server.admin.post("/secrets", name="TOKEN", value="a stored value")
    before = site.sql("SELECT key FROM secrets")
    assert server.admin.post("/keys/rotate")["key"] == site.sql("SELECT key FROM secrets") != before
    server.stop()
    site.configure(f"secrets: {{kms_key: '{KMS_KEY}'}}")
    server = site.serve(**kms.env)
    assert server.admin.post("/keys/rotate") == {"count": 1, "key": KMS_KEY}
    server.stop()
    shutil.rmtree(key_dir(site.user))
    assert (
        site.serve("--slots=1", **kms.env).admin.sh("echo $TOKEN | rev")["output"]
        == "eulav derots a\n"
    )


@pytest.mark.parametrize("kind", ["user", "project", "login"])
def test_no_secret_is_left_of_an_owner_that_was_removed_while_it_was_sealed(site, hub, kind):
    kms = hub.others[KMS_HOST] = Kms()
    site.configure(f"secrets: {{kms_key: '{KMS_KEY}'}}")
    team = site.serve(**kms.env).admin
    owners = "/projects" if kind == "project" else "/members"
    team.post(owners, name="gone")

    def remove_and_seal(request):
        team.call("DELETE", f"{owners}/gone")
        return kms(request)

    hub.others[KMS_HOST] = remove_and_seal
    if kind == "login":
        refusal = team.refusal(
            "POST", "/connections", name="codex", member="gone", login=json.loads(Login().file())
        )
    else:
        refusal = team.refusal("POST", "/secrets", name="A", value="a value", scope=f"{kind}:gone")
    assert refusal.startswith("404")
    assert site.sql("SELECT count(*) FROM secrets") == "0"


def test_a_worker_reaches_one_server_over_tls_and_another_has_its_run(site):
    authority, user = Authority(), site.user
    certificate, key = (
        user.write(user.home / x.name, x.read_text()) for x in authority.files("postern.test")
    )
    team = site.serve().admin
    secure = site.serve(f"--tls-cert={certificate}", f"--tls-key={key}")
    url = f"https://postern.test:{secure.port}"
    names = {
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_HOSTS": str(user.write(user.home / "hosts", "127.0.0.1 postern.test\n")),
        "NSS_WRAPPER_DISABLE_DEEPBIND": "1",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    env = names | {"POSTERN_TOKEN": team.token}
    assert "certificate" in user.postern("--server", url, "ls", env=env, expect=2).stderr
    path = user.home / ".config/postern/worker.yaml"
    config = path.read_text().replace("upstream_cas: [", f"upstream_cas: [{authority.path}, ")
    mapping = f"'postern.test:{secure.port}:127.0.0.1:{secure.port}'"
    user.write(path, config.replace("connect_to: [", f"connect_to: [{mapping}, "))
    site.work(team, url=url, POSTERN_SERVER_CA=str(authority.path), **names)
    script = (
        'curl -s -H "Authorization: Bearer $POSTERN_HISTORY_TOKEN" $POSTERN_HISTORY_URL/threads'
    )
    assert '"untrusted":true' in team.sh(script)["output"]
    authority.remove()


@pytest.mark.slow
def test_of_several_database_hosts_the_one_that_takes_writes_is_used(hub, anyone, postgres):
    url = postgres.create()
    with fresh_user(anyone.prefix, ordinary_id()) as owner, Postgres(owner) as standby:
        name = url.rpartition("/")[2]
        standby.tool("psql", standby.url(), "-c", f"CREATE DATABASE {name}")
        frozen = f"ALTER DATABASE {name} SET default_transaction_read_only = on"
        standby.tool("psql", standby.url(), "-c", frozen)
        with Site(hub, anyone, url.replace("@", f"@127.0.0.1:{standby.port},")) as site:
            site.serve()
    assert postgres.tool("psql", url, "-Atc", "SELECT count(*) FROM tokens").stdout == "1\n"
