"""From GitHub's deliveries to runs, pull requests and reviews."""

import json

import pytest
from support import deliveries as made
from support import model
from support.agents import install_agent
from support.deliveries import deliver, examples, sign
from support.github.repository import account
from support.review import finding
from support.server import HOLD
from support.waiting import until

FIX = "RUN echo fixed >fix.txt; echo I mended it."


def join(team, login, **fields):
    return team.member(login, github_id=account(login)["id"], **fields)


def open_pull(project, **fields):
    project.commit("topic", {"a.txt": "one\n"})
    return project.open_pull("topic", **fields)


def outcome(team, delivery):
    """The run that it starts, once that has ended."""
    return team.ended(deliver(team, delivery).body)


def test_claude_code_ships_a_labelled_issue_and_reviews_the_pull_request(site, hub, project):
    key = model.make_key()
    agent = model.Model(
        key, [model.tool("Bash", command="echo fixed >fix.txt")], "I mended it. @all"
    )
    hub.others[model.HOST] = lambda request: agent(request)
    site.configure(agent="claude")
    install_agent(site.user, "claude")
    team = site.serve().admin
    site.work(team)
    team.post("/repositories", name=project.name)
    team.post("/secrets", name="ANTHROPIC_API_KEY", model=True, value=key)

    issue = project.open_issue("It is broken", body="Badly so.")
    run = outcome(team, made.label(project, issue, "colleague"))
    (pull,) = project.pulls
    assert (run["status"], run["kind"], run["tier"]) == ("finished", "ship", "private")
    assert (run["creator"], run["url"]) == ("github:colleague", pull["url"])
    assert (pull["title"], pull["author"]["login"]) == ("It is broken", "test-app[bot]")
    assert "Closes #1\n\nI mended it. @\u200ball" in pull["body"].replace("\\#", "#")
    assert project.git("show", f"{pull['headRefName']}:fix.txt") == "fixed"
    assert any(b"Badly so." in x.body for x in hub.requests if x.headers["host"] == model.HOST)

    answer = {"summary": "One fault.", "findings": [finding("fix.txt", 1)]}
    agent = model.Model(key, [model.tool("StructuredOutput", **answer)])
    run = outcome(team, made.pull_request(project, pull))
    (review,) = pull["posted_reviews"]
    assert (run["status"], run["url"]) == ("finished", review["html_url"])
    assert run["record"]["usage"]["requests"] > 0 and "connect_to" not in json.dumps(run)
    assert [(x["path"], x["line"]) for x in pull["posted_comments"]] == [("fix.txt", 1)]
    until(lambda: not any(token.is_live for token in hub.minted))


def test_nothing_is_parsed_or_recorded_without_the_signature(site, project):
    server = site.serve(POSTERN_WEBHOOK_SECRET="It's a Secret to Everybody")
    team = server.admin
    team.post("/repositories", name=project.name)
    # GitHub's own test vector. It is no JSON, which is only found out once it has passed.
    right = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"X_GitHub_Event": "ping", "X_GitHub_Delivery": "1"}
    for signature, status in [
        (right, 400),
        (right[:-1] + "8", 401),
        (right[:-1], 401),
        (right[7:], 401),
        ("", 401),
    ]:
        reply = team.send(
            "POST", "/webhooks/github", b"Hello, World!", X_Hub_Signature_256=signature, **headers
        )
        assert reply.status == status
    delivery = made.pull_request(project, open_pull(project))
    assert deliver(team, delivery).status == 401
    assert (
        site.sql("SELECT count(*) FROM deliveries") == site.sql("SELECT count(*) FROM runs") == "0"
    )

    server.stop()
    team = site.serve(POSTERN_WEBHOOK_SECRET="").admin
    body = json.dumps(delivery[1]).encode()
    assert deliver(team, delivery, X_Hub_Signature_256=sign(body, "")).status == 401
    team.call("PUT", "/webhook-secret", {"value": made.SECRET})
    assert deliver(team, delivery).body["outcome"] == "queued"
    assert made.SECRET.encode() not in site.dump()


@pytest.mark.parametrize("ours", [False, True], ids=["as they are", "for our repository"])
def test_every_published_example_is_handled(site, project, ours):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    team.call("PUT", "/projects/default", {"options": {"label": "bug"}})
    seen = {}
    # One of those suspends the installation.
    for event in sorted(examples(), key=lambda name: name.startswith("installation")):
        for payload in json.loads(json.dumps(examples()[event])):
            if ours:
                text = json.dumps(payload).replace("Codertocat/Hello-World", project.name)
                payload = json.loads(text)
                payload["installation"] = payload.get("installation", {}) | {"id": 1}
            reply = deliver(team, (event, payload))
            assert reply.status == 200, (event, reply.body)
            seen.setdefault(reply.body["outcome"], []).append(event)
    assert sum(map(len, seen.values())) == sum(map(len, examples().values())) > 300
    assert set(seen.get("queued", [])) == ({"pull_request", "issues"} if ours else set())
    assert {"installation", "installation_repositories"} <= set(seen["noted"])


def test_text_that_is_not_unicode_does_not_cost_a_review(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    pull = open_pull(project, body="a\0b \ud83d c \U0001f600 \\u0000")
    assert deliver(team, made.pull_request(project, pull)).body["outcome"] == "queued"


def test_a_payload_of_any_shape_is_answered(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    issue, pull = project.open_issue("Broken"), open_pull(project)
    for event, payload in [
        made.pull_request(project, pull),
        made.label(project, issue, "colleague"),
        made.comment(project, pull, "colleague", "/postern go"),
        made.push(project),
        made.selection(project, "added"),
        made.installation(project, "created"),
    ]:
        for name in payload:
            for wrong in [None, "x", 7, [[]], {"number": 1, "head": 1, "user": [], "body": 1}]:
                assert deliver(team, (event, payload | {name: wrong})).status == 200, (event, name)


def test_duplicates(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    pull = open_pull(project, isDraft=True)
    first = made.pull_request(project, pull)
    other = made.label(project, project.open_issue("Broken"), "colleague")
    assert deliver(team, first, X_GitHub_Delivery="a").body["outcome"] == "queued"
    for again, name in [
        (other, "a"),
        (first, "b"),
        (made.pull_request(project, pull, "reopened"), "c"),
    ]:
        assert deliver(team, again, X_GitHub_Delivery=name).body["outcome"] == "duplicate"
    pull["isDraft"] = False
    assert (
        deliver(team, made.pull_request(project, pull, "ready_for_review")).body["outcome"]
        == "queued"
    )
    assert [x["status"] for x in team.every("/runs")] == ["queued", "superseded"]
    deliver(team, made.pull_request(project, pull, "closed"))
    assert [x["status"] for x in team.every("/runs")] == ["cancelled", "superseded"]


def test_a_newer_push_supersedes_a_review_that_is_running(team, project, site):
    pull = open_pull(project, body="\nRUN sleep 600\n")
    first = deliver(team, made.pull_request(project, pull)).body
    until(lambda: "record" in team.state(first))
    pull["body"] = ""
    head = project.commit("topic", {"a.txt": "two\n"})
    assert outcome(team, made.pull_request(project, pull, "synchronize"))["status"] == "finished"
    assert team.ended(first)["status"] == "superseded"
    assert [x["commit_id"] for x in pull["posted_reviews"]] == [head]
    assert (
        deliver(team, made.pull_request(project, pull, "synchronize")).body["outcome"]
        == "duplicate"
    )
    again = team.ended(team.post("/repositories/acme/project/pulls/1/review"))
    assert again["reason"] == "this commit has its review already"


def test_a_comment_on_a_pull_request(team, project):
    pull = open_pull(project)
    before = project.head("topic")
    project.collaborators["reader"] = "read"
    join(team, "reader")
    for sender in ["stranger", "reader"]:
        run = outcome(team, made.comment(project, pull, sender, f"/postern\n{FIX}"))
        assert (run["status"], run["reason"]) == (
            "rejected",
            f"{sender} has no write access to the repository",
        )
        assert "started" not in run
    for text in ["see /postern go", "/posterned", "> /postern go"]:
        assert (
            deliver(team, made.comment(project, pull, "colleague", text)).body["outcome"]
            == "ignored"
        )
    assert (
        outcome(team, made.comment(project, pull, "colleague", "/postern review\r\n"))["kind"]
        == "review"
    )
    assert project.head("topic") == before

    run = outcome(team, made.comment(project, pull, "colleague", f" /Postern\r\n{FIX}"))
    assert (run["status"], run["kind"], run["exit_code"]) == ("finished", "comment", 0)
    assert project.git("rev-parse", "topic^") == before
    assert project.git("show", "topic:fix.txt") == "fixed"
    assert (len(project.pulls), len(pull["posted_reviews"])) == (1, 1)


def test_a_forks_head_is_rejected_before_any_run_starts(team, project):
    pull = open_pull(project, fork="stranger/project")
    asked = [made.pull_request(project, pull)]
    asked += [made.comment(project, pull, "colleague", f"/postern {x}") for x in ["review", "go"]]
    for delivery in asked:
        run = outcome(team, delivery)
        assert (run["status"], run["reason"]) == (
            "rejected",
            "the pull request's branch is in a fork, which Postern does not work on; "
            "to allow reviews of forks, set the project's review_forks",
        )
        assert "started" not in run
    assert "fork" in team.refusal("POST", "/repositories/acme/project/pulls/1/review")

    team.call("PUT", "/projects/default", {"options": {"review_forks": True}})
    assert outcome(team, made.pull_request(project, pull))["status"] == "finished"
    assert (
        outcome(team, made.comment(project, pull, "colleague", "/postern go"))["status"]
        == "rejected"
    )
    assert len(pull["posted_reviews"]) == 1


def test_an_issue_from_outside_is_public_and_a_members_to_ship(team, project):
    team.post("/secrets", name="PRIVATE", value="a private value")
    look = "RUN echo ${PRIVATE-none} ${POSTERN_HISTORY_URL-none} >seen.txt"
    issue = project.open_issue("Look", author="stranger", body=look)
    for sender, reason in [("stranger", "no write access"), ("colleague", "only a member")]:
        run = outcome(team, made.label(project, issue, sender))
        assert (run["status"], "started" in run, reason in run["reason"]) == (
            "rejected",
            False,
            True,
        )
    assert (
        deliver(team, made.label(project, issue, "colleague", "bug")).body["outcome"] == "ignored"
    )

    member = join(team, "mate")
    runs = [outcome(team, made.comment(project, issue, "mate", "/postern ship"))]
    runs += [team.ended(member.post("/repositories/acme/project/issues/1/ship"))]
    for run, pull in zip(runs, project.pulls, strict=True):
        assert (run["tier"], run["creator"], run["url"]) == ("public", "mate", pull["url"])
        assert project.git("show", f"{pull['headRefName']}:seen.txt") == "none none"
    run = outcome(team, made.comment(project, project.pulls[0], "colleague", "/postern go on"))
    assert run["tier"] == "public"
    again = deliver(team, made.label(project, issue, "stranger"))
    assert "just been found" in again.body["reason"]
    assert ("github:stranger", 403) in [(x["actor"], x["status"]) for x in team.every("/audit")]
    assert "only an issue" in member.refusal("POST", "/repositories/acme/project/issues/2/ship")
    assert member.refusal("POST", "/repositories/acme/project/issues/99/ship").startswith("404")


def test_an_exposed_subscription_never_ships_a_public_issue(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    login = {"name": "gemini", "login": {"access_token": "a-made-up-token"}}
    assert "accept_exposure" in team.refusal("POST", "/connections", **login)
    team.post("/connections", accept_exposure=True, **login)
    options = {"agent": "gemini", "connection": "gemini", "accept_exposure": True}
    team.call("PUT", "/projects/default", {"options": options})
    join(team, "mate")
    run = outcome(team, made.label(project, project.open_issue("Out", author="stranger"), "mate"))
    assert (run["status"], "be exposed" in run["reason"]) == ("rejected", True)
    assert "be exposed" in team.refusal("POST", "/repositories/acme/project/issues/1/ship")
    assert "be exposed" in team.refusal("POST", "/runs", prompt="x", tier="public")
    project.open_issue("In")
    assert team.post("/repositories/acme/project/issues/2/ship")["tier"] == "private"
    assert "the same work" in team.refusal("POST", "/repositories/acme/project/issues/2/ship")


def test_the_table_holds_for_someone_on_github(site, project):
    team = site.serve().admin
    team.post("/repositories", name=project.name)
    join(team, "mate")
    issue = project.open_issue("Broken")
    for restrict in [{"agents": ["robot"]}, {"agents": ["ship"]}, {"repos": ["ACME/project"]}]:
        team.call("PUT", "/workspace/restrict", restrict)
        for sender in ["colleague", "mate"]:
            assert "restricted" in outcome(team, made.label(project, issue, sender))["reason"]
    team.call("PATCH", "/members/mate", {"grants": {"repos": ["acme/project"]}})
    team.reaches(deliver(team, made.label(project, issue, "mate")).body, "queued")


@pytest.mark.parametrize("action", ["suspend", "deleted", "removed"])
def test_an_installation_that_goes_stops_its_work(site, hub, project, action):
    team = site.serve("--slots=2", "--concurrency=1").admin
    elsewhere = hub.add("other/project", installation=2)
    for each in [project, elsewhere]:
        team.post("/repositories", name=each.name)
    running, queued, spared = (
        team.start(f"git fetch -q; {HOLD}", repository=x.name)
        for x in [project, project, elsewhere]
    )
    until(lambda: len(site.held) == 2)
    deliver(team, (made.selection if action == "removed" else made.installation)(project, action))
    assert [team.ended(x)["status"] for x in [running, queued]] == ["cancelled"] * 2
    until(lambda: [x.repositories for x in hub.minted if x.is_live] == [[elsewhere.name]])
    assert team.state(spared)["status"] == "running"
    assert team.refusal("POST", "/runs", command=["true"], repository=project.name).startswith(
        "409"
    )
    opened = made.pull_request(project, open_pull(project))
    assert deliver(team, opened).body["outcome"] == "ignored"

    deliver(team, made.selection(project, "added"))
    deliver(team, made.installation(project, "unsuspend"))
    assert deliver(team, opened).body["outcome"] == ("ignored" if action == "deleted" else "queued")
    if action == "suspend":
        deliver(team, made.installation(project, action))
        assert team.post("/repositories", name=project.name)["status"] == "active"


def test_a_suspended_installation_wakes_no_thread(team, project):
    thread = team.post("/threads", repository=project.name, settings={"threads.idle": "1ms"})
    team.reaches(thread, "idle")
    deliver(team, made.installation(project, "suspend"))
    refusal = team.refusal("POST", f"/threads/{thread['id']}/exec", command=["true"])
    assert refusal.startswith("409 the GitHub App's installation for the repository is suspended")


def test_a_warm_mirror_is_fetched_only_if_its_head_is_not_the_one_delivered(team, hub, project):
    join(team, "colleague")

    def ship():
        before = len(hub.requests)
        run = outcome(team, made.label(project, project.open_issue("Nothing"), "colleague"))
        assert run["record"]["repository"]["base"] == project.head("main")
        return any("upload-pack" in x.target for x in hub.requests[before:])

    assert ship() and ship()
    deliver(team, made.push(project))
    assert not ship()
    project.commit("main", {"new.txt": "new\n"})
    deliver(team, made.push(project))
    assert ship()
