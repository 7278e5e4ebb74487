"""`postern allow`: a rule for a run that has started."""

import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.edge import made_up_key, status_of
from support.live import LiveRun
from support.policy import operator_config
from support.terminal import Terminal
from support.threads import Thread
from support.upstream import Response, Upstream
from support.waiting import until

GET = "curl -fsS https://a.test/"


@pytest.fixture
def api():
    with Upstream(lambda _: Response(body="hello\n")) as upstream:
        yield upstream


def show(user, run):
    return json.loads(user.postern("show", "--json", run.id).stdout)


def late_entries(record):
    entries = record["policy"]["allow"] + record["policy"]["tunnels"]
    origin = r"postern allow at \d{4}-\d\d-\d\dT[\d:]{8}Z"
    return [each["target"] for each in entries if re.fullmatch(origin, each["origin"])]


def suspend(run):
    run.process.send_signal(signal.SIGSTOP)
    until(lambda: status_of(Path(f"/proc/{run.process.pid}"))["State"].startswith("T"))


@pytest.mark.parametrize(
    ("rule", "stored", "opened", "still_shut"),
    [
        ("A.test.", "a.test", "a.test/", "b.a.test/"),
        ("*.a.test", "*.a.test", "b.a.test/", "a.test/"),
        ("GET https://a.test/v1/**", "GET a.test/v1/**", "a.test/v1/x", "a.test/v2/x"),
    ],
    ids=["host", "wildcard", "route"],
)
def test_a_rule_opens_what_it_names_and_no_more(anyone, api, rule, stored, opened, still_shut):
    run = LiveRun(anyone, "--no-repo", *api.flags("a.test", "b.a.test"))
    run.fails(f"curl -fsS https://{opened}")
    assert "can now reach" in anyone.postern("allow", rule, run.id).stderr
    assert run.do(f"curl -fsS https://{opened}") == "hello\n"
    run.fails(f"curl -fsS https://{still_shut}")
    anyone.postern("allow", stored, run.id)
    run.finish()
    assert anyone.record()["allowed_later"] == [stored]
    assert len(late_entries(anyone.record())) == 1


def test_a_new_port_is_opened(user, api):
    with Upstream(lambda _: Response(body="plain\n"), tls=False) as plain:
        run = LiveRun(user, "--no-repo", *api.flags("a.test:8443"), *plain.flags("a.test"))
        for rule, url, answer in [
            ("a.test:8443", "https://a.test:8443/", "hello\n"),
            ("http://a.test", "http://a.test/", "plain\n"),
        ]:
            run.fails(f"curl -fsS {url}")
            user.postern("allow", rule, run.id)
            assert run.do(f"curl -fsS {url}") == answer


def test_tunnels_are_added_beside_those_in_use(anyone, api):
    ports = range(7000, 7020)
    hosts = [f"db{port}.test:{port}" for port in ports]
    run = LiveRun(
        anyone, "--no-repo", f"--allow=tcp://{hosts[0]}", *api.flags(*hosts, "db7001.test")
    )
    for host in hosts[1:]:
        anyone.postern("allow", f"tcp://{host}", run.id)
    anyone.postern("allow", "db7001.test", run.id)
    for host in (hosts[0], hosts[1], hosts[-1], "db7001.test"):
        assert run.do(f"curl -fsS https://{host}/") == "hello\n"
    run.fails("curl -fsS https://db7001.test:7002/")


def test_a_first_tls_tunnel_says_that_the_sandbox_lacks_the_roots(anyone, api):
    root = anyone.write(anyone.top / "root.pem", api.authority.path.read_text())
    run = LiveRun(anyone, "--no-repo", "--mount", root, *api.flags("a.test"))
    assert "needs roots of its own" in anyone.postern("allow", "tls://a.test", run.id).stderr
    assert "certificate" in run.fails(GET)
    assert run.do(f"{GET} --cacert {root}") == "hello\n"


@pytest.mark.parametrize(
    ("flags", "rule", "reason", "twin"),
    [
        ([], "192.0.2.1", "address", "a.test"),
        ([], "a.test/v1", "would not narrow the rule", "GET a.test/v1"),
        ([], "tcp://*.a.test:22", "takes no wildcard", "tls://*.a.test"),
        ([], "tls://github.com", "without the gate's checks", "github.com"),
        (["--credential=KEY=a.test"], "tls://a.test", "also have a credential", "tls://b.test"),
        (["--allow=GET a.test/v1"], "tls://*.test", "also have routes", "tls://b.test"),
        (["--allow=tls://a.test"], "GET a.test/v1", "also have routes", "GET b.test/v1"),
        (["--ask=a.test"], "tls://a.test", "cannot wait for an approval", "tls://b.test"),
        ([], "http://a.test", "not an http:// proxy", "a.test"),
    ],
)
def test_the_checks_are_those_of_the_flag(anyone, flags, rule, reason, twin):
    env = {"KEY": made_up_key(), "http_proxy": "socks5://proxy.test"}
    argv = ["run", "--no-repo", *flags, "--allow", rule, "--", "true"]
    assert reason in anyone.postern(*argv, env=env, expect=125).stderr
    run = LiveRun(anyone, "--no-repo", *flags, env=env)
    refused = anyone.postern("allow", "--save", rule, run.id, expect=None)
    assert (refused.returncode != 0, reason in refused.stderr) == (True, True)
    assert not (anyone.home / ".config/postern/config.yaml").exists()
    anyone.postern("allow", twin, run.id)
    assert show(anyone, run)["allowed_later"] == [twin]


def test_the_supervisor_makes_the_checks_again(anyone, api):
    run = LiveRun(anyone, "--no-repo", "--ask=a.test")
    with (anyone.state / "runs" / run.id / "allowed.jsonl").open("a") as file:
        file.write('{"rule": "tls://a.test", "time": "2000-01-01T00:00:00Z"}\n{"rule": "cut sho')
    until(lambda: not show(anyone, run).get("allowed_later"))
    anyone.postern("allow", "b.test", run.id)
    assert "cannot wait for an approval" in run.finish()
    assert anyone.record()["allowed_later"] == late_entries(anyone.record()) == ["b.test"]


def test_an_allowed_host_still_waits_for_its_approval(anyone, api):
    operator_config(anyone, "ask: {timeout: 1s}")
    run = LiveRun(anyone, "--no-repo", "--ask=POST a.test/**", *api.flags("a.test"))
    anyone.postern("allow", "a.test", run.id)
    run.do(GET)
    run.fails(f"{GET} -d x")
    assert [each.method for each in api.requests] == ["GET"]


def test_a_port_that_the_run_has_taken_is_refused_until_it_is_free(anyone, api):
    run = LiveRun(anyone, "--no-repo", *api.flags("a.test:8443"))
    run.do("/usr/bin/python3 -m http.server 8443 >/dev/null 2>&1 & server=$!")
    run.do("until curl -s 127.0.0.1:8443 >/dev/null; do sleep .05; done")
    assert "listens on port 8443" in anyone.postern("allow", "a.test:8443", run.id, expect=1).stderr
    assert not show(anyone, run).get("allowed_later")
    run.do("kill $server; wait")
    anyone.postern("allow", "a.test:8443", run.id)
    run.do("curl -fsS https://a.test:8443/")


def test_a_rule_that_is_given_after_ctrl_z_holds_at_fg(anyone, api):
    script = """trap 'curl -fsS https://a.test:8443/; exit' CONT
        echo UP$((1+1)); sleep 60 & wait"""
    job = anyone.write(anyone.top / "job", script)
    flags = " ".join(api.flags("a.test:8443"))
    with Terminal(anyone, "bash", "--norc", "--noprofile", "-i", cwd=anyone.repo()) as terminal:
        terminal.type(f'postern run {flags} -- sh -c "$(cat {job})"\r')
        terminal.expect("UP2")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type("postern allow a.test:8443\r")
        terminal.expect("is suspended")
        terminal.type("fg; echo ENDED$((1+1))\r")
        assert terminal.expect(r"hello|curl: \(").group() == "hello"
        terminal.expect("ENDED2")


def test_a_suspended_run_gets_the_checks_and_the_record_survives_a_kill(anyone):
    run = LiveRun(anyone, "--no-repo", "--ask=b.test")
    suspend(run)
    anyone.postern("allow", "tls://b.test", run.id, expect=1)
    anyone.postern("allow", "tls://a.test", run.id)
    run.process.kill()
    run.process.wait()
    record = show(anyone, run)
    assert (record["status"], record["allowed_later"]) == ("interrupted", ["tls://a.test"])
    assert late_entries(record) == ["a.test"]
    assert "has ended" in anyone.postern("allow", "c.test", run.id, expect=1).stderr


def test_rules_that_are_given_at_once_are_all_kept(anyone):
    run = LiveRun(anyone, "--no-repo")
    hosts = [f"h{number}.test" for number in range(12)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda host: anyone.postern("allow", "--save", host, run.id), hosts))
    assert set(show(anyone, run)["allowed_later"]) == set(hosts)
    saved = (anyone.home / ".config/postern/config.yaml").read_text()
    assert sorted(re.findall(r"- (\S+)", saved)) == sorted(hosts)


def test_the_number_and_the_length_of_rules_are_limited(anyone):
    run = LiveRun(anyone, "--no-repo")
    assert "1024 bytes" in anyone.postern("allow", "GET a.test/" + "x" * 1024, expect=2).stderr
    lines = [json.dumps({"rule": f"h{n}.test", "time": "2000-01-01T00:00:00Z"}) for n in range(255)]
    (anyone.state / "runs" / run.id / "allowed.jsonl").write_text("\n".join(lines) + "\n")
    anyone.postern("allow", "last.test", run.id)
    assert "at most 256" in anyone.postern("allow", "more.test", run.id, expect=1).stderr


def test_a_thread_keeps_its_rules_and_takes_one_while_idle(anyone, api):
    repo = anyone.repo()
    thread = Thread(anyone, *api.flags("a.test", "b.test:8443", "c.test"), cwd=repo)
    anyone.postern("allow", "a.test", cwd=repo)
    thread.kill()
    assert "when it wakes" in anyone.postern("allow", "b.test:8443", cwd=repo).stderr
    assert (
        thread.sh(f"{GET} https://b.test:8443/; ! curl -s https://c.test/").stdout == "hello\n" * 2
    )
    anyone.postern("thread", "stop", thread.id)
    record = show(anyone, thread)
    assert record["allowed_later"] == late_entries(record) == ["a.test", "b.test:8443"]


def test_a_thread_wakes_without_a_rule_that_its_new_config_forbids(anyone):
    thread = Thread(anyone, "--no-repo")
    anyone.postern("allow", "tls://a.test", thread.id)
    thread.put_to_sleep()
    operator_config(anyone, "ask: {hosts: [a.test]}")
    assert "tls://a.test from `postern allow` is dropped" in thread.sh("true").stderr
    assert late_entries(show(anyone, thread)) == []


def test_with_no_run_named_it_is_the_one_of_this_repository(anyone):
    here, there = anyone.repo(name="here"), anyone.repo(name="there")
    assert "no run is live here" in anyone.postern("allow", "a.test", cwd=here, expect=2).stderr
    other, bare = LiveRun(anyone, cwd=there), LiveRun(anyone, "--no-repo")
    assert other.id in anyone.postern("allow", "a.test", cwd=here, expect=2).stderr
    first = LiveRun(anyone, cwd=here)
    assert first.id in anyone.postern("allow", "a.test", cwd=anyone.mkdir(here / "deep")).stderr
    second = LiveRun(anyone, cwd=here)
    said = anyone.postern("allow", "b.test", cwd=here, expect=2).stderr
    assert [each.id in said for each in (first, second, other)] == [True, True, False]
    given = [show(anyone, each).get("allowed_later") or [] for each in (first, second, other, bare)]
    assert given == [["a.test"], [], [], []]


def test_the_advice_names_the_next_step(anyone, api):
    run = LiveRun(anyone, "--no-repo", "--allow=b.test", *api.flags("a.test"))
    refusal = run.do("curl -s --connect-to a.test:443:b.test:443 https://a.test/")
    assert "outside the sandbox: postern allow a.test" in refusal
    run.fails("curl -s https://c.test/")
    shown = anyone.postern("show", run.id)
    assert f"postern allow a.test {run.id}" in shown.stdout + shown.stderr
    anyone.postern("allow", "a.test", run.id)
    summary = " ".join(run.finish().split())
    assert "a.test until it was allowed c.test to allow it: --allow c.test" in summary


def test_a_guest_that_is_up_takes_a_host_but_no_new_port(anyone, api, backend):
    if backend == "namespace":
        pytest.skip("it has no guest")
    thread = Thread(anyone, "--no-repo", *api.flags("a.test", "a.test:8443"))
    anyone.postern("allow", "a.test", thread.id)
    thread.sh(GET)
    said = anyone.postern("allow", "--save", "a.test:8443", thread.id, expect=1).stderr
    assert ("cannot get a new port" in said, "saved a.test:8443" in said) == (True, True)
    thread.put_to_sleep()
    anyone.postern("allow", "tcp://b.test:22", thread.id)
    thread.sh("curl -fsS https://a.test:8443/; getent hosts b.test")


def test_a_run_on_a_worker_takes_no_rule(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    site.work(team, home="worker")
    thread = team.post("/threads", repository="acme/project")
    team.execute(thread, "true")
    (record,) = (site.user.home / "worker").rglob(f"runs/{thread['id']}/record.json")
    env = {"POSTERN_HOME": str(record.parents[2])}
    said = site.user.postern("allow", "llm.test", thread["id"], env=env, expect=1).stderr
    assert "its policy is fixed" in said
    line = '{"rule": "llm.test", "time": "2000-01-01T00:00:00Z"}\n'
    site.user.write(record.with_name("allowed.jsonl"), line)
    assert team.execute(thread, "sleep .3; getent hosts llm.test")["exit_code"] != 0
    assert team.execute(thread, "getent hosts hold.test")["exit_code"] == 0


def test_a_setup_takes_no_rule(anyone):
    process = anyone.start("postern", "run", "--setup", "sleep 60", "--", "true", cwd=anyone.repo())
    records = until(lambda: list(anyone.state.glob("runs/*/record.json")))
    said = anyone.postern("allow", "a.test", records[0].parent.name, expect=1).stderr
    os.kill(process.pid, signal.SIGTERM)
    process.wait()
    assert "its policy is fixed" in said
