"""What a thread logs and counts, and its budgets, over all of its wakings."""

import json

import pytest
from support.edge import made_up_key
from support.live import LiveRun
from support.policy import operator_config
from support.store import files_that_hold
from support.threads import Thread
from support.upstream import Response, Upstream

PRESET = """
agents:
  robot:
    providers:
      main: {host: a.test, credentials: [KEY], model_routes: [POST /think]}
"""
THINK = 'curl -so /dev/null -w "%{http_code} " -H "Authorization: $KEY" -d x https://a.test/think;'
LOG_BYTES_MAX = 8 << 20
ENDINGS = pytest.mark.parametrize(
    "end", [Thread.put_to_sleep, Thread.kill], ids=["slept", "killed"]
)


@pytest.fixture
def api():
    usage = {"input_tokens": 100, "output_tokens": 5}
    with Upstream(lambda _: Response.json({"usage": usage})) as upstream:
        yield upstream


def show(user, run):
    return json.loads(user.postern("show", "--json", run.id).stdout)


def requests(user, run):
    network = show(user, run)["network"]
    return [sum(each["requests"] for each in network[name]) for name in ("allowed", "denied")]


@pytest.mark.parametrize("way", ["exec", "continue"])
def test_a_brokered_key_in_a_command_is_stored_nowhere(anyone, way):
    key, other, repo = made_up_key(), made_up_key(), anyone.repo()
    thread = Thread(anyone, "--credential", "KEY=a.test", cwd=repo, env={"KEY": key})
    argv = thread.argv if way == "exec" else ["postern", "run", "--continue", "--"]
    assert key in anyone.call(*argv, "echo", f"Bearer {key}", other, cwd=repo).stdout
    assert anyone.postern("log", thread.id).stdout.count(other) == 2
    assert not files_that_hold(key, anyone.state)


def test_the_gate_on_a_live_thread_looks_for_a_brokered_key(anyone):
    key = made_up_key()
    thread = Thread(anyone, "--credential", "KEY=a.test", cwd=anyone.repo(), env={"KEY": key})
    thread.sh(f"echo {made_up_key()} > notes")
    assert show(anyone, thread)["gate"]["verdict"] == "pass"
    thread.sh(f"echo {key} > notes")
    assert show(anyone, thread)["gate"]["verdict"] == "refuse"


def fetch(allowed, denied):
    return f"curl -s 'https://a.test/yes/[1-{allowed}]' 'https://a.test/no/[1-{denied}]' >/dev/null"


@ENDINGS
def test_requests_are_counted_past_the_limit_of_the_log(anyone, api, end):
    thread = Thread(anyone, "--no-repo", "--allow", "GET a.test/yes/*", *api.flags("a.test"))
    thread.put_to_sleep()
    log = anyone.state / "runs" / thread.id / "network.jsonl"
    log.write_text("\n" * LOG_BYTES_MAX)
    for waking in (1, 2, 3):
        thread.sh(fetch(30, 7))
        assert requests(anyone, thread) == [30 * waking, 7 * waking]
        end(thread)
        assert requests(anyone, thread) == [30 * waking, 7 * waking]
    assert log.read_text().count('"time"') == 6


def test_a_run_is_counted_exactly_while_it_lives_and_after_a_kill(anyone, api):
    run = LiveRun(anyone, "--no-repo", "--allow", "GET a.test/yes/*", *api.flags("a.test"))
    run.do(fetch(30, 7))
    assert requests(anyone, run) == [30, 7]
    run.do(fetch(30, 7))
    run.process.kill()
    run.process.wait()
    assert requests(anyone, run) == [60, 14]


@pytest.mark.parametrize("damage", ["missing", "empty"])
def test_a_thread_with_no_tally_goes_on_from_its_log(anyone, api, damage):
    thread = Thread(anyone, "--no-repo", "--allow", "GET a.test/yes/*", *api.flags("a.test"))
    thread.sh(fetch(3, 2))
    thread.put_to_sleep()
    tally = anyone.state / "runs" / thread.id / "tally.jsonl"
    tally.unlink() if damage == "missing" else tally.write_text("")
    thread.sh(fetch(3, 2))
    assert requests(anyone, thread) == [6, 4]


@ENDINGS
@pytest.mark.parametrize(("name", "limit"), [("requests", 3), ("tokens", 315)])
def test_the_model_budget_is_for_the_whole_thread(anyone, api, end, name, limit):
    operator_config(anyone, PRESET)
    env = {"KEY": made_up_key()}
    flags = ["--no-repo", "--agent=robot", f"--max-{name}={limit}", *api.flags("a.test")]
    thread = Thread(anyone, *flags, env=env)
    assert thread.sh(THINK * 2).stdout == "200 200 "
    end(thread)
    assert thread.sh(THINK * 2, env=env).stdout == "200 400 "
    end(thread)
    thread.sh("true", env=env)
    usage = show(anyone, thread)["usage"]
    assert (usage["requests"], usage["input_tokens"], usage[f"max_{name}"]) == (3, 300, limit)
    assert (usage["budget_reached"], len(api.requests)) == (name, 3)


@ENDINGS
def test_the_time_limit_is_for_the_whole_thread(anyone, end):
    operator_config(anyone, "limits: {timeout: 1h}")
    thread = Thread(anyone, "--no-repo")
    thread.sh("sleep 2")
    end(thread)
    used_ms = show(anyone, thread)["thread"]["awake_ms"]
    assert used_ms >= 2000
    operator_config(anyone, f"limits: {{timeout: {used_ms // 1000 + 1}s}}")
    assert "done" not in thread.sh("sleep 2; echo done", expect=None).stdout
    thread.await_idle()
    assert "has used up its time limit" in thread.sh("true", expect=125).stderr
    operator_config(anyone, "limits: {timeout: 1h}")
    thread.sh("true")


@ENDINGS
def test_the_disk_limit_is_for_the_whole_thread(user, end):
    thread = Thread(user, "--disk=20M", cwd=user.repo())
    fill = "echo '*.big' > .gitignore; head -c 12M /dev/urandom > %s.big"
    thread.sh(fill % "one")
    end(thread)
    thread.sh("rm one.big;" + fill % "two")
    end(thread)
    thread.sh(fill % "three" + "; sleep 30", expect=None)
    thread.await_idle()
    assert show(user, thread)["limit_reached"] == "disk"
    assert "has used up its disk limit" in thread.sh("true", expect=125).stderr


def test_a_thread_on_a_server_keeps_its_totals_when_it_wakes(team):
    settings = {"threads.idle": "1s"}
    thread = team.post("/threads", repository="acme/project", settings=settings)
    for _ in range(2):
        team.execute(thread, "getent hosts a.test; true")
        team.reaches(thread, "idle")
    record = team.state(thread)["record"]
    (denied,) = record["network"]["denied"]
    assert (denied["requests"], record["thread"]["awake_ms"] >= 2000) == (4, True)
