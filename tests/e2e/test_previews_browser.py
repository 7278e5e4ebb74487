"""Previews and artifacts in a real Chromium."""

import base64
import shutil

import pytest
from support import fetched
from support.api import ALL
from support.browser import Browser
from support.postgres import free_port
from support.preview import start_app
from support.upstream import Authority, Response, Upstream

pytestmark = pytest.mark.slow

PROJECT = {
    "index.html": '<!doctype html><link rel="icon" href="data:,"><h1></h1>'
    '<script type="module" src="/main.js"></script>',
    "main.js": """import {words} from "./words.js";
        const show = text => document.querySelector("h1").textContent = text;
        show(words);
        import.meta.hot.accept("./words.js", fresh => show(fresh.words));""",
    "words.js": 'export const words = "as it was";',
}
FETCH = "return fetch(...arguments).then(reply => reply.status, () => 'blocked')"
SOCKET = """return new Promise(done => {
    const socket = new WebSocket(...arguments);
    socket.onmessage = event => done(JSON.parse(event.data).fields);
    socket.onerror = () => done("blocked");
})"""


@pytest.fixture
def database():
    return None


@pytest.fixture
def browser():
    rules = "--host-resolver-rules=MAP *.test 127.0.0.1"
    with Browser(rules, "--ignore-certificate-errors") as made:
        yield made


@pytest.fixture(params=["loopback", "tls"])
def place(request, site, project):
    """The operator's client, and the dashboard's origin. With TLS, previews are on its site."""
    tools = site.user.home / "tools"
    shutil.copytree(fetched("vite"), tools, symlinks=True)
    site.configure(f"mounts: [{tools}]")
    if request.param == "loopback":
        server = site.serve("--slots=2")
        yield server.admin, server.url
        return
    authority, port, user = Authority(), free_port(), site.user
    files = [user.write(user.home / x.name, x.read_text()) for x in authority.files("localhost")]
    origin = f"https://postern.example.test:{port}"
    flags = [f"--public-url={origin}", f"--preview-url=https://*.preview.example.test:{port}"]
    team = site.serve(*flags).admin
    site.serve(*flags, f"--tls-cert={files[0]}", f"--tls-key={files[1]}", port=port)
    site.work(team, url=f"https://localhost:{port}", POSTERN_SERVER_CA=str(authority.path))
    yield team, origin
    authority.remove()


def test_a_vite_server_reloads_hot(site, project, place, browser):
    team, origin = place
    project.commit("main", PROJECT)
    team.post("/repositories", name=project.name)
    thread = team.post("/threads", repository=project.name)
    vite = site.user.home / "tools/node_modules/vite/bin/vite.js"
    wait = "until curl -s localhost:5173; do kill -0 $!; sleep 0.1; done"
    assert team.execute(thread, f"node {vite} & {wait}")["exit_code"] == 0
    preview = team.post(f"/threads/{thread['id']}/previews", port=5173)

    browser.sign_in(origin, team.member("reader").token)
    browser.open(preview["url"] + "?from=link")
    browser.shows("as it was")
    assert browser.url == preview["url"] + "?from=link"
    browser.run("window.same = true")
    browser.until(
        lambda: any("[vite] connected" in x["message"] for x in browser.driver.get_log("browser"))
    )
    team.execute(thread, "sed -i 's/as it was/as it is now/' words.js")
    browser.shows("as it is now")
    assert browser.run("return window.same") and not browser.problems()


def test_a_preview_has_no_hold_on_the_dashboard_or_on_another(place, browser):
    team, origin = place
    thread = team.post("/threads")
    one, other = start_app(team, thread), start_app(team, thread, 3001)
    stranger = team.post("/workspaces", name="other")["token"]
    browser.sign_in(origin, stranger)
    browser.open(one["url"])
    browser.shows("no such preview")
    browser.sign_in(origin, team.token)
    for preview in [other, one]:
        browser.open(preview["url"])
        browser.shows("localhost:300")
    assert "postern" not in browser.text().replace(origin, "").lower()

    ours = {(x["domain"], x["name"]): x["value"] for x in browser.cookies()}
    browser.run(
        """for (const name of ["__Host-postern", "__Host-postern-preview"])
            for (const more of ["", "; Domain=example.test", "; Domain=localhost"])
                if (more || name.endsWith("preview"))
                    document.cookie = `${name}=x; Path=/; Secure${more}`;
        document.cookie = "own=1";"""
    )
    assert browser.run("return document.cookie") == "own=1"
    now = {(x["domain"], x["name"]): x["value"] for x in browser.cookies() if x["name"] != "own"}
    assert now == ours and len(ours) == 3

    blind = {"mode": "no-cors", "credentials": "include"}
    browser.run(FETCH, f"{origin}/api/v1/threads", blind | {"method": "POST"})
    assert len(team.every("/threads")) == 1
    assert browser.run(FETCH, f"{origin}/api/v1/me", {"credentials": "include"}) == "blocked"
    assert browser.run(FETCH, other["url"], {"credentials": "include"}) == "blocked"
    assert browser.run(SOCKET, other["url"].replace("http", "ws", 1)) == "blocked"
    assert browser.run(SOCKET, one["url"].replace("http", "ws", 1))["cookie"] == "own=1"
    register = "return navigator.serviceWorker.register('/w.js').then(() => '', String)"
    assert "403" in browser.run(register)


def test_an_integration_uses_its_credential_from_its_own_page(site, team, browser):
    preview = start_app(team, team.post("/threads"))
    page = Response(headers={"Content-Type": "text/html"}, body="<title>Tool</title>")
    with Upstream(lambda _: page, tls=False) as pages:
        theirs = f"http://tool.localhost:{pages.port}"
        tool = team.using(team.post("/tokens", name="tool", grants=ALL, origin=theirs)["token"])
        secret = tool.post(f"/previews/{preview['id']}/credential")["credential"]

        def attempt(origin):
            browser.open(origin)
            asked = {"method": "PUT", "headers": {"Postern-Gateway": secret}}
            socket = browser.run(
                SOCKET, preview["url"].replace("http", "ws", 1), ["postern", f"postern.{secret}"]
            )
            return browser.run(FETCH, preview["url"], asked), socket != "blocked"

        assert attempt(theirs) == (200, True)
        assert attempt(f"http://else.localhost:{pages.port}") == ("blocked", False)
        site.sql("UPDATE passes SET expires = expires - 300000")
        assert attempt(theirs) == (401, False)
    assert browser.cookies() == []


def test_an_artifact_that_is_also_a_page_runs_nothing(team, browser):
    gif = base64.b64decode("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=")
    both = gif + b"<html><script>document.title = 'ran'</script>"
    run = team.sh(f"echo {base64.b64encode(both).decode()} | base64 -d >$POSTERN_ARTIFACTS/a.html")
    [artifact] = team.every(f"/runs/{run['id']}/artifacts")
    team.call("PUT", "/workspace/policy", {"share_artifacts": True})
    origin = f"http://127.0.0.1:{team.port}"
    own = f"{origin}/api/v1/artifacts/{artifact['id']}"
    shown = (
        "return [document.contentType, document.images[0]?.naturalWidth, document.scripts.length]"
    )
    browser.open(own)
    browser.shows("unauthorized")
    browser.open(team.post(f"/artifacts/{artifact['id']}/shares")["url"])
    assert browser.run(shown) == ["image/gif", 1, 0]
    browser.sign_in(origin, team.token)
    browser.open(own)
    assert browser.run(shown) == ["image/gif", 1, 0]
