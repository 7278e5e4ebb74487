"""`postern ui`: the server's API and dashboard, on the runs of the state directory."""

import base64
import json
import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest
from support.live import LiveRun
from support.model import make_key
from support.ui import Dashboard
from support.upstream import Response, Upstream
from support.waiting import until

EDIT = "echo edited >> hello.txt"
HOST = "deploy.test"


@pytest.fixture
def ui(anyone):
    with Dashboard(anyone) as started:
        yield started


def wait_for(events, wanted):
    return next(data for kind, data in events if kind == wanted)


def output_of(events):
    return b"".join(
        data["text"].encode() if "text" in data else base64.b64decode(data["base64"])
        for kind, data in events
        if kind == "stdout"
    )


def test_only_the_pages_need_no_token(ui):
    answered = {}
    for template, item in ui.document["paths"].items():
        for method in item.keys() - {"parameters"}:
            path = re.sub(r"\{\w+\}", "index.html", template)
            with ui.using("pst_wrong")._open(method.upper(), path, None, {}) as response:
                answered.setdefault(response.status, set()).add(item[method]["operationId"])
    assert answered.pop(200) == {"get_dashboard", "get_asset", "describe", "describe_site"}
    assert {"list_runs", "get_events", "decide", "publish"} < answered.pop(401)
    assert {"create_run", "create_token", "webhook"} < answered.pop(404) | answered.pop(405)
    assert not answered
    assert ui.using("").refusal("GET", "/runs").startswith("401")
    assert ui.using("").get("/session")["local"]
    assert "approval:write" in ui.get("/me")["actions"]


def test_a_session_is_for_the_dashboard_alone(anyone, ui):
    run, cookie, browser = LiveRun(anyone, "--no-repo"), ui.sign_in(), ui.using("")
    cancel = f"/runs/{run.id}/cancel"
    for origin in ["https://evil.test", f"http://localhost:{ui.port}", f"{ui.origin}0", "null"]:
        assert ui.send("POST", "/session", Origin=origin).status == 403
        assert browser.send("POST", cancel, Cookie=cookie, Origin=origin).status == 403
    assert browser.send("POST", cancel, Cookie=cookie).status == 403
    run.do("true")
    events = browser.events({"id": run.id}, Cookie=cookie)
    wait_for(events, "status")
    browser.send("DELETE", "/session", Cookie=cookie, Origin=ui.origin)
    assert "status" not in [kind for kind, _ in events]
    assert browser.send("GET", "/runs", Cookie=cookie).status == 401
    assert browser.send("POST", cancel, Cookie=ui.sign_in(), Origin=ui.origin).status == 200
    run.finish(143)


def test_it_leaves_nothing_and_each_start_is_new(anyone):
    crashed = Dashboard(anyone)
    cookie = crashed.sign_in()
    (private,) = anyone.state.glob("scratch/*")
    assert private.stat().st_mode & 0o077 == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", crashed.port))
    assert "cannot listen" in anyone.postern("ui", f"--port={crashed.port}", expect=1).stderr
    assert "--port must be a number" in anyone.postern("ui", "--port=65536", expect=2).stderr
    crashed.process.kill()
    crashed.process.wait()
    with Dashboard(anyone, f"--port={crashed.port}") as ui:
        assert (ui.port, ui.origin == crashed.origin) == (crashed.port, False)
        assert crashed.send("GET", "/me").status == 401
        assert ui.using("").send("GET", "/me", Cookie=cookie).status == 401
        until(lambda: not private.exists())
    assert [path.name for path in anyone.home.rglob("*") if path.is_file()] == [".gitconfig"]


def test_the_browser_gets_the_token_in_a_private_file(anyone):
    script = '#!/bin/sh\necho "$*" >> "$HOME/opened"\n'
    opener, opened = (
        anyone.write(anyone.home / "bin/xdg-open", script, 0o755),
        anyone.home / "opened",
    )
    path = {"PATH": f"{opener.parent}:{anyone.env['PATH']}"}
    display = path | {"DISPLAY": "none"}
    with (
        Dashboard(anyone, env=path),
        Dashboard(anyone, "--no-open", env=display),
        Dashboard(anyone, env=display) as ui,
    ):
        page = Path(until(lambda: opened.exists() and opened.read_text().strip()))
        assert (ui.url in page.read_text(), page.stat().st_mode & 0o077) == (True, 0)
    assert opened.read_text() == f"{page}\n"
    assert ui.token not in str(page) + ui.said.read_text()


def test_a_live_run_is_followed_approved_and_cancelled(anyone, ui):
    with Upstream(lambda _: Response(body="done\n")) as upstream:
        live = LiveRun(anyone, "--no-repo", "--ask", HOST, *upstream.flags(HOST))
        run = ui.newest()
        events = ui.events(run)
        assert wait_for(events, "status")["status"] == run["status"] == "running"
        assert ui.get(f"/runs/{run['id']}/changes")["gate"]["verdict"] == "empty"
        for approved, outcome in [(False, "denied"), (True, "approved")]:
            live.send(f"curl -s -d {outcome} https://{HOST}/release")
            asked = wait_for(events, "approval")
            (waiting,) = ui.every("/approvals")
            assert (waiting["id"], waiting["request"]["input"]) == (asked["id"], outcome)
            assert ui.post(f"/approvals/{asked['id']}", approved=approved)["outcome"] == outcome
            assert wait_for(events, "approval")["outcome"] == outcome
            live.result()
        assert [each.body for each in upstream.requests] == [b"approved"]
    assert "409 the request" in ui.refusal("POST", f"/approvals/{asked['id']}", approved=False)
    assert ui.refusal("POST", f"/approvals/{run['id']}-3", approved=True).startswith("404")
    assert ui.every("/approvals") == []
    assert HOST in json.dumps(wait_for(ui.events(run), "network")["decisions"])
    assert HOST.encode() in ui.get(f"/runs/{run['id']}/network")

    live.process.send_signal(signal.SIGSTOP)
    ui.post(f"/runs/{run['id']}/cancel")
    *_, (kind, last) = events
    assert (kind, last["status"], last["exit_code"]) == ("status", "finished", 143)
    live.finish(143)
    assert ui.state(run)["record"] == anyone.record()
    assert ui.post(f"/runs/{run['id']}/cancel")["ended"] >= run["started"]


def test_events_resume_and_keep_characters_whole(anyone, ui):
    anyone.sh("printf x; yes é | head -c 200001")
    run, printed = ui.newest(), ("x" + "é\n" * 66667).encode()
    events = list(ui.events(run))
    assert all("text" in data for _, data in events[:-1])
    assert output_of(events) == ui.get(f"/runs/{run['id']}/log") == printed
    rest = ui.events(run, **{"Last-Event-ID": str(events[0][1]["seq"])})
    assert output_of(events[:1]) + output_of(rest) == printed
    assert ui.send("GET", f"/runs/{run['id']}/events", Last_Event_ID="-1").status == 400
    anyone.sh(r"printf 'a\0\n\nevent: status\n\303'")
    assert output_of(ui.events(ui.newest())) == b"a\0\n\nevent: status\n\xc3"


def test_cancel_signals_only_a_supervisor_and_a_killed_run_is_recovered(anyone, ui):
    live = LiveRun(anyone, cwd=anyone.repo())
    live.do(EDIT)
    run = ui.newest()
    # As once its supervisor is gone: a process has that pid, but nobody has the lock.
    (anyone.state / "scratch" / live.id / "maker").unlink()
    anyone.write(anyone.state / "scratch" / live.id / "maker", str(live.process.pid))
    assert "409 cannot signal" in ui.refusal("POST", f"/runs/{live.id}/cancel")
    live.do("true")
    live.process.kill()
    assert list(ui.events(run))[-1][1]["status"] == "interrupted"
    assert b"+edited" in ui.get(f"/runs/{live.id}/patch")


def test_ctrl_c_ends_it_with_a_stream_open_and_spares_the_run(anyone):
    live = LiveRun(anyone, "--no-repo")
    with Dashboard(anyone) as ui:
        events = ui.events(ui.newest())
        wait_for(events, "status")
    live.do("true")
    live.finish()


def test_a_refused_change_is_readable_and_stays_here(anyone, project, clone, ui):
    anyone.sh("mkdir .github; echo 'on: push' > .github/ci.yml", cwd=clone, expect=123)
    run = ui.newest()
    path = f"/runs/{run['id']}"
    assert (run["verdict"], run["repository"]) == ("refuse", str(clone))
    assert ui.get(f"{path}/changes")["gate"] == anyone.record()["gate"]
    assert ui.get(f"{path}/patch").decode() == anyone.postern("diff").stdout != ""
    assert ui.refusal("POST", f"{path}/publication").startswith("409 the gate did not pass")
    assert not project.pulls


def test_the_summary_is_that_of_the_command_line(anyone, ui):
    repo = anyone.repo({".gitignore": "*.log\n"})
    anyone.postern("run", "--", "sh", "-c", "echo 1 >one; echo 2 >two.log", cwd=repo)
    run = json.loads(anyone.postern("show", "--json").stdout)["id"]
    summary = ui.get(f"/runs/{run}")["summary"]
    lines = [f"{y['label']} {''.join(x['text'] for x in y['pieces'])}".split() for y in summary]
    shown = anyone.postern("show").stdout.removeprefix("postern: ")
    assert lines == [line.split() for line in shown.splitlines()]
    assert {"results", "next"} <= {line["topic"] for line in summary}


def test_publication(anyone, project, clone, ui):
    anyone.sh("true", cwd=clone)
    assert "has no change" in ui.refusal("POST", f"/runs/{ui.newest()['id']}/publication")
    anyone.sh(EDIT, cwd=clone)
    run = ui.newest()
    path = f"/runs/{run['id']}/publication"
    assert ui.get(path) == {"pushes": [], "writes": []}
    assert "the title has" in ui.refusal("POST", path, title=make_key())
    published = ui.post(path, branch="fix", title="--no-pr", body="Some words", draft=True)
    (pull,) = project.pulls
    assert (published["id"], published["url"]) == (run["id"], pull["url"])
    assert (pull["title"], pull["headRefName"], pull["isDraft"]) == ("--no-pr", "fix", True)
    assert "Some words" in pull["body"]
    assert ui.get(path)["pull_request"]["url"] == pull["url"]


def test_the_reason_for_a_slow_failure_has_no_line_of_progress(anyone, hub, clone, ui):
    def fail_slowly(request, serve):
        if not request.path.endswith("access_tokens"):
            return serve()
        time.sleep(1.5)  # Progress is printed after a second.
        return Response(403, {}, '{"message": "Not today"}')

    anyone.sh(EDIT, cwd=clone)
    hub.meddle = fail_slowly
    reason = ui.refusal("POST", f"/runs/{ui.newest()['id']}/publication")
    assert "Not today" in reason and "publishing..." not in reason and "postern: " not in reason
    assert "postern: publishing..." in anyone.postern("publish", cwd=clone, expect=2).stderr


def test_a_thread_is_read_while_it_lives_and_stopped(anyone, ui):
    thread = anyone.postern("thread", "new", cwd=anyone.repo()).stdout.strip()
    anyone.postern("thread", "exec", thread, "--", "sh", "-c", EDIT)
    anyone.sh("true")
    assert [(x["id"], x["status"]) for x in ui.every("/threads")] == [(thread, "running")]
    assert ui.get(f"/runs/{thread}/changes")["changes"]["file_count"] == 1
    assert b"+edited" in ui.get(f"/runs/{thread}/patch")
    assert "no such thread" in ui.refusal("POST", f"/threads/{ui.newest()['id']}/stop")
    assert ui.post(f"/threads/{thread}/stop")["status"] == "finished"
    assert anyone.record(thread)["status"] == "finished"


def test_lists_page_and_filter_and_an_id_is_no_path(anyone, ui):
    anyone.sh("true")
    model = anyone.record()
    anyone.postern("rm", "last")

    def put(name, written=1, **fields):
        path = anyone.state / "runs" / name / "record.json"
        os.utime(anyone.write(path, json.dumps(model | {"id": name} | fields)), (written, written))

    def listed(query):
        return [run["id"] for run in ui.every(f"/runs?{query}")]

    ids = [f"{number:011}" for number in reversed(range(250))]
    for each in ids:
        put(each)
    put(ids[3], status="failed", repository={"path": "/a b"})
    put(ids[240], purpose="review")
    put("00000000999", format=2)
    assert (listed(""), ui.get("/runs")["next"]) == (ids, ids[49])
    assert listed("status=failed") == listed("repository=/a%20b") == [ids[3]]
    assert (listed("kind=review"), listed("status=running")) == ([ids[240]], [])
    put(ids[9], written=2, status="failed")
    assert listed("status=failed") == [ids[3], ids[9]]
    assert ui.refusal("GET", "/runs?limit=201").startswith("400")
    assert "later Postern" in ui.refusal("GET", "/runs/00000000999")
    put("..")
    for word in ["..", "%2e%2e", "last", ids[0][:-1], "0000000zzzz"]:
        assert ui.refusal("GET", f"/runs/{word}/log") == "404 there is no such run"


def test_artifacts_are_served_as_media_and_by_their_id_alone(anyone, ui):
    anyone.sh(r"printf '\377\330\377.<script>' >$POSTERN_ARTIFACTS/page.html", "--no-repo")
    run = ui.newest()["id"]
    [listed] = ui.every(f"/runs/{run}/artifacts")
    reply = ui.send("GET", f"/artifacts/{listed['id']}")
    assert (reply.body, reply.headers["content-type"]) == (b"\xff\xd8\xff.<script>", "image/jpeg")
    assert "sandbox" in reply.headers["content-security-policy"]
    assert ui.send("GET", f"/artifacts/{listed['id']}", Range="bytes=4-6").body == b"<sc"
    for other in [f"{run}-002", f"{run}-page.html", run]:
        assert ui.refusal("GET", f"/artifacts/{other}").startswith("404")
