"""The dashboard in Chromium. A test fails on any error in the console that it does not expect."""

import base64
import json
import shlex

import pytest
from support import model
from support.browser import Browser
from support.edge import made_up_key
from support.github.repository import account
from support.live import LiveRun
from support.postgres import free_port
from support.preview import Visitor, start_app
from support.review import finding
from support.server import HOLD, ROBOT
from support.ui import Dashboard
from support.upstream import Response, Upstream
from support.waiting import until

pytestmark = pytest.mark.slow

REPO = {"repository": "acme/project"}
ASK = {"ask.hosts": "llm.test"}
PAY = "curl -so /dev/null -w 'got %{http_code}\\n' -d amount=5 https://llm.test/pay"
PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
DRAW = f"echo {PNG} | base64 -d >$POSTERN_ARTIFACTS/shot.png"


@pytest.fixture
def database():
    """SQLite alone."""


@pytest.fixture(scope="module")
def chromium():
    with Browser() as started:
        yield started


@pytest.fixture
def browser(chromium):
    """Name it after the server's fixtures, so that it leaves before they stop."""
    yield chromium
    chromium.open("about:blank")
    chromium.devtools("Storage.clearCookies")
    assert not chromium.problems()


@pytest.fixture
def visit(team, browser):
    """Opens a page, as the operator."""
    origin = f"http://127.0.0.1:{team.port}"
    browser.sign_in(origin, team.token)
    return lambda place: browser.open(f"{origin}/#/{place}")


def refusals(browser):
    """The statuses that the console has complained of."""
    return {x.partition("with a status of ")[2][:3] or x for x in browser.problems()}


def test_signing_in_with_a_token_and_out(site, browser):
    server = site.serve()
    browser.open(f"{server.url}/#/sign-in?token={site.token}")
    browser.shows("takes no token from an address")
    assert site.token not in browser.url and not browser.cookies()

    browser.open(f"{server.url}/#/members")
    browser.fill(token="pst_wrong\n")
    browser.find(".problem", "unknown")
    assert refusals(browser) == {"401"}
    browser.fill(token=f"{site.token}\n")
    browser.find("h1", "Members")
    assert len(browser.cookies()) == 1
    assert browser.run("return [document.cookie, localStorage.length]") == ["", 0]

    browser.click("button", "Sign out")
    browser.find("h1", "Sign in")
    assert not browser.cookies()


def test_signing_in_with_github(site, hub):
    port = free_port()
    server = site.serve(port=port, **hub.oauth.register(f"http://127.0.0.1:{port}"))
    mock = f"--host-resolver-rules=MAP github.com 127.0.0.1:{hub.upstream.port}"
    with Browser(mock, "--ignore-certificate-errors") as browser:

        def answer(link):
            browser.click("button", "Continue with GitHub")
            browser.click("a", link)

        browser.open(f"{server.url}/#/members")
        answer("Cancel")
        browser.shows("you declined")
        answer("Authorize")
        browser.shows("not a member here")
        assert not browser.cookies()

        other = server.admin.using(server.admin.post("/workspaces", name="other")["token"])
        for team in [server.admin, other]:
            team.post("/members", name="mate", github_id=account("mate")["id"])
        answer("Authorize")
        browser.fill(workspace="other")
        answer("Authorize")
        browser.find("h1", "Members")
        browser.shows("member of other")
        assert not browser.problems()


def test_a_non_member_and_an_expired_session_are_refused(team, site, browser):
    run, origin = team.sh("echo private"), f"http://127.0.0.1:{team.port}"
    page = f"{origin}/#/runs/{run['id']}"
    browser.sign_in(origin, team.post("/workspaces", name="other")["token"])
    browser.open(page)
    browser.find(".failure", "Not found")
    assert "private" not in browser.text() and refusals(browser) == {"404"}

    browser.sign_in(origin, team.member("mate").token)
    browser.open(page)
    browser.find(".terminal", "private")
    assert not browser.all("nav a", "Secrets")
    browser.open(f"{origin}/#/secrets")
    browser.find(".failure", "Not allowed")
    assert refusals(browser) == {"403"}

    site.sql("UPDATE tokens SET expires = 1 WHERE is_session = 1")
    browser.click("nav a", "Runs")
    browser.find("h1", "Sign in")
    assert refusals(browser) == {"401"}


def test_a_page_on_another_origin_cannot_use_the_session(team, site, visit, browser):
    """Another port is the same site, so the browser does send the cookie."""
    run = team.reaches(team.start(HOLD), "running")
    cancel = f"http://127.0.0.1:{team.port}/api/v1/runs/{run['id']}/cancel"
    post = "return fetch(arguments[0], {method: 'POST', mode: 'no-cors', credentials: 'include'})"
    page = Response(200, {"Content-Type": "text/html"}, "<p>Elsewhere")
    with Upstream(lambda _: page, tls=False) as elsewhere:
        browser.open(f"http://127.0.0.1:{elsewhere.port}/")
        browser.run(f"{post}.catch(() => {{}})", cancel)
        assert "__Host-postern" in elsewhere.requests[0].headers["cookie"]
    cancels = until(lambda: [x for x in site.daemons[0].logged("request") if x["status"] == 403])
    assert [x["operation"] for x in cancels] == ["cancel_run"]
    assert team.state(run)["status"] == "running" and browser.problems()
    visit("runs")
    browser.run(post, cancel)
    assert team.ended(run)["status"] == "cancelled"


def test_watching_a_live_run(site, hub, browser):
    usage = {"input_tokens": 1200, "output_tokens": 34}
    hub.others[model.HOST] = lambda _: Response.json({"type": "message", "usage": usage})
    site.configure()
    server = site.serve("--slots=1")
    team = server.admin
    team.post("/secrets", name="ANTHROPIC_API_KEY", model=True, value=model.make_key())
    browser.sign_in(server.url, team.token)
    browser.open(server.url)
    browser.shows("No runs yet")
    script = rf"""printf '10%%\r\033[32mhalf\033[0m way\n'; curl -s https://other.test/x || true
        {HOLD}; curl -so /dev/null -d {{}} -H "x-api-key: $ANTHROPIC_API_KEY" \
            https://{model.HOST}/v1/messages; echo the end"""
    team.start(script, agent="claude")
    browser.click(".runs a")
    assert browser.find(".terminal", "half way").text == "half way"
    browser.find(".ansi-2", "half")
    browser.find(".title", "running")
    browser.press("2")
    browser.find(".timeline li:has(.bad)", "other.test")

    site.release()
    browser.find(".timeline li:has(.good)", f"POST {model.HOST}/v1/messages")
    browser.press("1")
    browser.find(".terminal", "the end")
    browser.find(".title", "finished")
    browser.find(".run-facts", "1,234")


def test_filters_and_keys(team, visit, browser):
    team.sh("echo apples")
    team.sh("echo pears", **REPO)
    team.post(f"/runs/{team.start(HOLD)['id']}/cancel")

    def lists(*words):
        titles = "return [...document.querySelectorAll('.runs a')].map(x => x.text.slice(8, -1))"
        browser.until(lambda: browser.run(titles) == list(words), str(words))

    visit("runs?status=finished")
    lists("echo pears", "echo apples")
    browser.find("[name=repository]").send_keys("acme")
    lists("echo pears")
    browser.press("\ue00c")  # Escape
    browser.press("/")
    browser.press("apples")
    browser.shows("No run matches")
    browser.click("a", "Clear the filters")
    lists(HOLD, "echo pears", "echo apples")
    for key in "jjjk\n":
        browser.press(key)
    browser.find(".terminal", "pears")
    browser.press("gp")
    browser.find("h1", "Members")

    colour = "return getComputedStyle(document.documentElement).backgroundColor"
    for theme in ["rgb(18, 19, 22)", "rgb(255, 255, 255)"]:
        browser.press("t")
        assert browser.run(colour) == theme
    browser.press("?")
    browser.find("dialog", "Go to Approvals")


def test_a_refused_change_is_read_with_its_findings_in_place(team, visit, browser):
    value = made_up_key()
    team.post("/secrets", name="TOKEN", value=value)
    script = """{ seq 900; echo "key=$TOKEN"; seq 50; } >settings.txt; echo harmless >>hello.txt
        mkdir .github; echo x >.github/ci.yml"""
    visit(f"runs/{team.ended(team.start(script, **REPO))['id']}")
    browser.shows("The gate refused this change")
    assert browser.find(".row.flagged").text.split() == ["901", f"key={'*' * len(value)}"]
    assert "TOKEN" in browser.find(".row.flagged + .finding").text
    assert ".github/ci.yml" in browser.find(".file:has(summary + .finding)").text
    assert "harmless" in browser.find(".file", "hello.txt").text
    assert not browser.all("button", "Ship") and not browser.all(".row", "700")
    browser.click("button", "Show more")
    browser.find(".row", "700")


def test_approving_denying_and_cancelling(team, hub, visit, browser):
    run = team.start(f"{PAY}; {PAY}; {HOLD}", settings=ASK)
    visit("approvals")
    assert "amount=5" in browser.find(".approval", "POST https://llm.test/pay").text
    assert "/pay" not in [x.path for x in hub.requests]
    browser.click("button", "Approve")
    team.printed(run, "got 200")
    visit(f"runs/{run['id']}")
    browser.click("button", "Deny")
    browser.find(".terminal", "got 403")
    assert [x.path for x in hub.requests].count("/pay") == 1

    browser.click("button", "Cancel")
    browser.click("dialog button", "Cancel run")
    browser.find(".title", "cancelled")
    assert team.state(run)["status"] == "cancelled"


def test_a_request_that_takes_anothers_place_is_not_approved_by_the_same_click(visit, browser):
    visit("approvals")
    swap = """const {node, update} = (await import("/assets/approvals.js")).approvalList(() => {});
        const isHeld = () => node.querySelector(".approve").disabled;
        const show = id => update([{id, run: "r", request: {what: id}}], () => true);
        show("first");
        const button = node.querySelector(".approve");
        await new Promise(go => new MutationObserver(go).observe(button, {attributes: true}));
        const before = isHeld();
        show("second");
        return [before, isHeld()];"""
    assert browser.run(swap) == [False, True]


def test_what_is_too_long_to_show_is_said_to_be(team, visit, browser):
    script = "seq 20000; head -c 5000000 /dev/zero | tr '\\0' x >long.txt"
    visit(f"runs/{team.sh(script, **REPO)['id']}")
    lines = browser.find(".terminal", "20000").text.split()
    assert lines == [str(x) for x in range(15001, 20001)]
    browser.shows("This is the end of a longer output")
    browser.press("3")
    browser.shows("The first 4.0 MiB of the patch")
    assert "x" * 2001 not in browser.find(".row", "more characters").text


def test_shipping_a_change_and_an_issue(team, project, visit, browser):
    run = team.sh("echo new >new.txt", **REPO)
    visit(f"runs/{run['id']}")
    browser.click("button", "Ship")
    browser.fill(title="A new file\n")
    browser.find(".run-facts a", "#1")
    browser.find(f".run-facts a[href='{project.pulls[0]['url']}']")
    assert project.pulls[0]["title"] == "A new file"

    project.open_issue("Broken", body="RUN echo fixed >fix.txt")
    visit("runs")
    browser.click("button", "Ship an issue")
    browser.fill(number="2\n")
    browser.find(".run-facts a", "#3")
    assert project.git("show", f"{project.pulls[1]['headRefName']}:fix.txt") == "fixed"


def test_secrets_and_mcp_servers_are_write_only(team, visit, browser):
    value = made_up_key()
    visit("secrets")
    browser.click("button", "Add a secret")
    browser.fill(name="not a name", value=value, scope="org\n")
    browser.find(".problem", "name")
    assert refusals(browser) == {"400"}
    browser.fill(name="TOKEN\n")
    browser.find("tr", "TOKEN")
    assert team.sh("echo $TOKEN | rev")["output"] == f"{value[::-1]}\n"
    browser.click("button", "Replace")
    assert browser.find("[name=value]").get_property("value") == ""
    assert value not in browser.driver.page_source + json.dumps(team.every("/secrets"))
    browser.click("button", "Back")
    browser.click("button", "Remove")
    browser.click("dialog button", "Remove")
    browser.shows("No secrets")

    visit("mcp")
    browser.click("button", "Add a server")
    browser.fill(name="notes", headers=f"X-Key: {value}", tools="read", url="https://notes.test/\n")
    browser.find("tr", "X-Key")
    browser.click("button", "Replace")
    assert browser.find("[name=headers]").get_property("value") == ""
    assert value not in browser.driver.page_source + json.dumps(team.every("/mcp"))
    assert team.every("/mcp")[0]["meta"]["tools"] == ["read"]


def test_members_credentials_and_the_subscription_warning(team, visit, browser):
    visit("members")
    browser.click("button", "Add a member")
    browser.fill(name="mate", github="77", slack="U123", channels="ops, dev\n")
    browser.click("tr:last-child:not(:first-child) button", "Edit")
    browser.fill(github="\n")
    browser.until(lambda: not browser.all("dialog"))
    mate = team.every("/members")[0]
    assert (mate["slack_id"], mate["grants"]["channels"]) == ("U123", ["ops", "dev"])
    assert "github_id" not in mate

    login = {"access_token": made_up_key()}
    team.post("/connections", name="gemini", login=login, accept_exposure=True)
    visit("credentials")
    assert "works" in browser.find("tr", "test-app[bot]").text
    browser.find(".exposure", "gemini")
    visit(f"runs/{team.sh('true', connection='gemini', accept_exposure=True)['id']}")
    browser.find(".exposure", "gemini")


def test_an_artifact_is_shown_and_shared(team, visit, browser):
    page = f"runs/{team.sh(DRAW)['id']}?tab=artifacts"
    visit(page)
    browser.until(lambda: browser.find(".media img").get_property("naturalWidth") == 1)
    assert not browser.all("button", "Share")
    visit("workspace")
    browser.click("[name=share]")
    browser.click("button", "Save")
    browser.shows("Saved")
    visit(page)
    browser.click("button", "Share")
    browser.click("button", "Make a link")
    origin, start, rest = browser.find(".copy input").get_property("value").partition("/shared/")
    anybody = Visitor(team.port, origin)
    assert anybody.send(start + rest).body == base64.b64decode(PNG)
    browser.click("button", "Revoke")
    browser.shows("It has no links")
    assert anybody.send(start + rest).status == 404


def test_a_thread_is_spoken_to_previewed_and_stopped(team, visit, browser):
    thread = team.post("/threads", agent="robot")
    visit(f"runs/{thread['id']}")
    browser.fill(text="RUN echo $((6 * 7))")
    browser.click("button", "Send")
    browser.find(".message.assistant", "42")
    preview = start_app(team, thread)
    browser.click("[role=tab]", "Previews")
    assert browser.find("a", "Open").get_attribute("href").endswith(f"#/previews/{preview['id']}")
    visit(f"previews/{preview['id']}?path=/echo")
    browser.until(lambda: browser.url == f"{preview['url'].rstrip('/')}/echo")
    visit(f"runs/{thread['id']}")
    browser.click("button", "Stop")
    browser.click("dialog button", "Stop thread")
    browser.shows("This thread has ended")


def test_a_review_that_was_skipped_or_left_out_findings_is_not_shown_as_clean(
    site, project, browser
):
    said = json.dumps({"findings": [finding("elsewhere.txt", 1)]})
    reviewer = ["sh", "-c", f"echo {shlex.quote(said)} >findings.json"]
    site.configure(robot=ROBOT | {"review": {"command": reviewer, "file": "findings.json"}})
    server = site.serve("--slots=1")
    team = server.admin
    team.post("/repositories", name=project.name)
    browser.sign_in(server.url, team.token)
    for number, (lines, shown) in enumerate([(1, "Left out: 1 invalid"), (3001, "No review")], 1):
        project.commit(f"topic-{number}", {"a.txt": "one\n" * lines})
        project.open_pull(f"topic-{number}")
        review = team.ended(team.post(f"/repositories/acme/project/pulls/{number}/review"))
        browser.open(f"{server.url}/#/runs/{review['id']}")
        browser.find("[role=tabpanel]", shown)


def test_postern_ui_shows_this_machines_runs(anyone, project, clone, browser):
    with Dashboard(anyone) as ui, Upstream(lambda _: Response()) as upstream:
        browser.open(ui.url.replace(ui.token, "pst_earlier"))
        browser.shows("an earlier postern ui")
        assert refusals(browser) == {"401"}
        browser.open(ui.url)
        browser.shows("No runs yet")
        assert ui.token not in browser.url
        assert [x.get_attribute("title") for x in browser.all("nav a")] == ["Runs", "Approvals"]

        down = ["--allow=down.test", f"--connect-to=down.test:443:127.0.0.1:{free_port()}"]
        live = LiveRun(anyone, "--ask=llm.test", *upstream.flags("llm.test"), *down, cwd=clone)
        live.fails("curl -f https://down.test")
        live.send(f"{PAY}; touch aside; git stash -qu; echo new >new.txt; {DRAW}")
        browser.click(".runs a")
        browser.click("button", "Approve")
        browser.find(".terminal", "got 200")
        browser.click("[role=tab]", "Network")
        browser.find(".timeline li", "POST llm.test/pay")
        browser.find(".timeline li", "cannot connect")
        browser.shows("2 allowed, 1 failed")
        live.finish()
        browser.click("[role=tab]", "Changes")
        browser.find(".file", "new.txt")
        browser.shows("--ref 'stash@{0}'")
        browser.click("[role=tab]", "Artifacts")
        browser.until(lambda: browser.find(".media img").get_property("naturalWidth") == 1)
        browser.click("button", "Ship")
        browser.fill(title="From here\n")
        browser.find(".run-facts a", "#1")
        assert project.pulls[0]["title"] == "From here"

        thread = anyone.postern("thread", "new", cwd=clone).stdout.strip()
        browser.open(f"{ui.origin}/#/runs/{thread}?tab=changes")
        browser.shows("No changes yet")
        anyone.postern("thread", "exec", thread, "--", "touch", "later.txt")
        browser.click("[role=tab]", "Changes")
        browser.find(".file", "later.txt")
        browser.click("button", "Stop")
        browser.click("dialog button", "Stop thread")
        browser.find(".title", "finished")
        browser.open("about:blank")


def markup(field):
    return f"<img src=x onerror=x() planted={field}>"


def stays_text(browser, selector, *fields):
    for field in fields:
        browser.find(selector, markup(field))
    assert browser.run("return document.querySelectorAll('[planted], [onerror]').length") == 0


def test_markup_from_a_run_stays_text(site, project, browser):
    said = {"summary": markup("summary")}
    said["findings"] = [finding("a.txt", 1, title=markup("title"), body=markup("body"))]
    reviewer = ["sh", "-c", f"echo {shlex.quote(json.dumps(said))} >findings.json"]
    site.configure(robot=ROBOT | {"review": {"command": reviewer, "file": "findings.json"}})
    server = site.serve("--slots=3")
    team = server.admin
    team.post("/repositories", name=project.name)
    project.commit("topic", {"a.txt": "one\n"})
    project.open_pull("topic")
    review = team.post("/repositories/acme/project/pulls/1/review")
    thread = team.post("/threads", agent="robot")
    script = rf"""# {markup("command")}
        echo '{markup("stdout")}'; echo '{markup("stderr")}' >&2
        printf '\033]8;;javascript:x()\007link\033]8;;\007 \033[8mhidden \342\200\256flipped\n'
        mkdir .github; echo '{markup("diff")}' >'.github/{markup("path")}'
        curl -s -d '{markup("approval")}' https://llm.test/route"""
    run = team.start(script, settings=ASK, **REPO)

    def visit(place):
        browser.open(f"{server.url}/#/{place}")

    browser.sign_in(server.url, team.token)
    visit("approvals")
    stays_text(browser, ".approval", "approval")
    browser.click("button", "Deny")
    team.ended(run)
    visit("runs")
    stays_text(browser, ".runs", "command")
    visit(f"runs/{run['id']}")
    stays_text(browser, "h1", "command")
    stays_text(browser, ".callout", "path")
    stays_text(browser, ".file", "path", "diff")
    browser.press("1")
    stays_text(browser, ".terminal", "stdout", "stderr")
    browser.find(".terminal", "link hidden \u2039U+202E\u203aflipped")
    assert not browser.all(".terminal a")

    team.say(thread, f"{markup('user')}\nRUN echo '{markup('assistant')}'")
    visit(f"runs/{thread['id']}")
    stays_text(browser, ".message.user", "user")
    stays_text(browser, ".message.assistant", "assistant")
    team.ended(review)
    visit(f"runs/{review['id']}")
    stays_text(browser, "[role=tabpanel]", "summary", "title", "body")


def test_markup_from_a_worker_stays_text(site, browser):
    """The edge and the gate pass no markup in some fields, so the test is the worker here."""
    server = site.serve()
    team, run = server.admin, server.admin.start("true")
    worker = team.using(team.worker_token())
    lease = team.using(worker.post("/worker/claim", worker="test", protocol=1)["lease"])

    def marked(fields, **rest):
        return {name: markup(name) for name in fields.split()} | rest

    def event(kind, text):
        return {"type": kind, "data": base64.b64encode(f"{text}\n".encode()).decode()}

    decision = marked("decision host method path credential message", time="2026-01-01T00:00:00Z")
    asked = marked("kind what input")
    record = marked("agent", approvals=[asked | marked("outcome by")]) | {
        "format": 1,
        "id": run["id"],
        "status": "running",
        "started": "2026-01-01T00:00:00Z",
        "artifacts_left_out": [{"name": "a", "reason": markup("left_out")}],
        "gate": {"verdict": "refuse", "findings": [marked("code message path")]},
        "connection": marked("name", mode="exposed"),
        "repository": marked("branch base"),
    }
    report = f"/leases/{run['id']}/report"
    lease.post(
        report,
        serial=1,
        events=[event("network", json.dumps(decision)), event("notice", markup("notice"))],
        approvals=[{"place": "1", "request": asked}],
        artifact={"name": markup("name"), "bytes": 70, "part": 0, "data": PNG},
        record=record,
        checkpoint=[],
        publication={
            "pull_request": {"url": "javascript:x()"},
            "pushes": [{"branch": markup("pushed"), "outcome": "accepted"}],
        },
    )
    browser.sign_in(server.url, team.token)
    browser.open(f"{server.url}/#/runs/{run['id']}?tab=output")
    stays_text(browser, ".terminal", "notice")
    stays_text(browser, ".approval", *asked)
    stays_text(browser, ".run-facts", "agent", "branch", "pushed", "name", "what", "outcome", "by")
    browser.press("2")
    stays_text(browser, ".timeline", *decision.keys() - {"time"})
    browser.press("3")
    stays_text(browser, ".changes", "message", "path")
    browser.press("4")
    stays_text(browser, "figure", "name")
    lease.post(report, serial=2, end=marked("reason", outcome="failed"))
    stays_text(browser, ".notices", "reason", "name", "left_out")
    browser.find(".run-facts", "javascript:x()")
    assert not browser.all("a[href^=javascript]")


def test_the_policy_holds_against_a_script_that_would_make_markup(site, browser):
    attempt = "try { document.body.innerHTML = '<b>x</b>' } catch (error) { return error.name }"
    assert browser.run(attempt) is None
    server = site.serve()
    browser.open(server.url)
    assert browser.run(attempt) == "TypeError"
    assert any("TrustedHTML" in x for x in browser.problems())


def test_a_server_that_goes_away_is_said_to_and_is_found_again(site, browser):
    server = site.serve()
    browser.sign_in(server.url, site.token)
    browser.open(f"{server.url}/#/nowhere")
    browser.find(".failure", "no such page")
    server.stop()
    browser.click("a", "Go to runs")
    browser.find(".failure", "No connection")
    site.serve(port=server.port)
    browser.click("button", "Try again")
    browser.shows("No runs yet")
    assert not browser.all(".offline")
    assert all("ERR_CONNECTION" in x for x in browser.problems())
