"""What a scheduler needs of a server and a worker: secrets in files, probes, and a load figure."""

import resource
import secrets
import signal
import uuid

import pytest
from support import deliveries
from support.server import HOLD, Site
from support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def site(hub, anyone):
    with Site(hub, anyone, None) as made:
        yield made


@pytest.mark.parametrize(
    "content, more, reason",
    [
        (None, {}, "No such file"),
        ("\n", {}, "is empty"),
        ("a\0b", {}, "is not text"),
        ("x" * (2 << 20), {}, "larger than"),
        ("hunter2", {"POSTERN_WEBHOOK_SECRET": "hunter2"}, "keep one of the two"),
    ],
    ids=["absent", "empty", "binary", "large", "twice"],
)
def test_a_secrets_file_that_is_wrong_stops_the_server(anyone, content, more, reason):
    if content:
        anyone.write(anyone.home / "secret", content)
    env = {"POSTERN_WEBHOOK_SECRET_FILE": "secret"} | more
    said = anyone.postern("serve", env=env, expect=1).stderr
    assert "$POSTERN_WEBHOOK_SECRET_FILE" in said and reason in said and "hunter2" not in said


def test_a_secrets_file_is_the_secret(site):
    def status(content):
        path = site.user.write(site.user.home / "secret", content)
        server = site.serve(POSTERN_WEBHOOK_SECRET="", POSTERN_WEBHOOK_SECRET_FILE=str(path))
        return deliveries.deliver(server.admin, ("ping", {})).status

    assert status(f"{deliveries.SECRET}\n") == 200
    assert status(f"\ufeff\r\n{deliveries.SECRET}\r\n\r\n") == 200
    assert status("another\n") == 401


def test_the_operator_names_the_key_in_a_directory_that_is_read_only(site):
    user, keys = site.user, site.user.home / "keys"
    first, second = (str(uuid.uuid4()) for _ in range(2))
    for name in [first, second]:
        user.write(keys / name, secrets.token_bytes(32))
    user.write(keys / "current", first)
    keys.chmod(0o500)
    site.configure(f"secrets: {{key_dir: {keys}}}")
    team = site.serve("--slots=1").admin
    team.post("/secrets", name="TOKEN", value="a stored value")
    assert site.sql("SELECT key FROM secrets") == f"local:{first}"
    for wrong in [str(uuid.uuid4()), f"../keys/{second}"]:
        user.write(keys / "current", wrong)
        assert "a key file in the same directory" in team.refusal("POST", "/keys/rotate")
    user.write(keys / "current", f"\ufeff{second}\r\n")
    assert team.post("/keys/rotate") == {"count": 1, "key": f"local:{second}"}
    assert team.sh("echo $TOKEN | rev")["output"] == "eulav derots a\n"


def test_the_slots_wanted_are_those_that_could_be_used(site, project):
    team = site.serve("--concurrency=2").admin
    team.post("/repositories", name=project.name)

    def wanted(isolation="namespace"):
        series = f'postern_slots_wanted{{isolation="{isolation}"}} '
        return int(team.get("/metrics").decode().partition(series)[2].split()[0])

    assert wanted() == 0
    for _ in range(3):
        team.start(HOLD)
    later = team.start(HOLD, repository=project.name)
    team.start("true", settings={"isolation.minimum": "vm"})
    assert (wanted(), wanted("gvisor"), wanted("vm")) == (3, 0, 1)
    site.sql(f"UPDATE runs SET due = due + 9e12 WHERE id = '{later['id']}'")
    site.work(team, "--slots=1")
    until(lambda: site.held)
    assert wanted() == 2


def test_probes_tell_a_draining_worker_from_a_stuck_one(site):
    team = site.serve().admin

    def probe(question):
        env = {"POSTERN_HOME": str(site.user.home / "worker")}
        done = site.user.postern("worker", f"--probe={question}", env=env, expect=None)
        assert done.returncode == bool(done.stderr)
        return done.stderr

    assert "no worker runs" in probe("alive") and "alive or ready" in probe("well")
    worker = site.work(team, "--drain=10m", home="worker")
    run = team.start(HOLD)
    until(lambda: site.held and not probe("ready"))
    worker.process.send_signal(signal.SIGSTOP)
    assert "does not answer" in probe("alive")
    worker.process.send_signal(signal.SIGCONT)
    worker.process.terminate()
    until(lambda: "draining" in probe("ready"))
    assert not probe("alive")
    site.release()
    assert (worker.process.wait(60), team.state(run)["status"]) == (0, "finished")
    assert "no worker runs" in probe("alive")


def test_a_low_soft_limit_on_descriptors_does_not_limit_the_slots(site):
    team = site.serve("--concurrency=16").admin
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, limits[1]))
    try:
        site.work(team, "--slots=16")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    runs = [team.start(HOLD) for _ in range(16)]
    until(lambda: len(site.held) == len(runs))
    site.release()
    assert {(x["status"], x["attempts"]) for x in map(team.ended, runs)} == {("finished", 1)}
