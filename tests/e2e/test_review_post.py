"""postern review --pr: one review for a commit, whatever goes wrong."""

import json

import pytest
from support.review import finding, findings_file, numbered
from support.upstream import Raw, Response


@pytest.fixture
def pull(project):
    project.commit("main", {"a.txt": numbered(40)})
    project.commit("topic", {"a.txt": numbered(40, at20="twenty")})
    return project.open_pull("topic")


def post(user, clone, findings, *flags, **options):
    path = findings_file(user, findings)
    return user.postern("review", "--pr=1", "--findings", path, *flags, cwd=clone, **options)


def is_posting(request):
    return request.method == "POST" and request.path.endswith("/reviews")


@pytest.mark.parametrize("app", [True, False], ids=["app", "personal"])
def test_a_review_is_a_comment_on_the_head_and_is_posted_once(
    anyone, hub, project, clone, pull, app
):
    hub.configure(anyone, app)
    post(anyone, clone, [finding("a.txt", 20)], "--dry-run")
    assert pull["posted_reviews"] == []
    said = post(anyone, clone, [finding("a.txt", 20)]).stderr
    (posted,) = pull["posted_reviews"]
    assert (posted["state"], posted["commit_id"]) == ("COMMENTED", project.head("topic"))
    assert posted["html_url"] in said
    assert "has its review already" in post(anyone, clone, [finding("a.txt", 20)]).stderr
    assert (len(pull["posted_reviews"]), len(pull["posted_comments"])) == (1, 1)
    assert all(
        token.revoked and token.permissions.get("contents") == "read" for token in hub.minted
    )
    assert "topic" not in anyone.git(clone, "for-each-ref")


def test_findings_that_were_posted_are_left_out_after_their_lines_shift(
    anyone, project, clone, pull
):
    post(anyone, clone, [finding("a.txt", 20, title="Magic number")])
    project.commit("topic", {"a.txt": "new\nnew\n" + numbered(40, at20="twenty", at21="twenty")})
    post(anyone, clone, [finding("a.txt", line, title="magic NUMBER") for line in [22, 23]])
    assert [comment["line"] for comment in pull["posted_comments"]] == [20, 23]
    assert "1 reported already" in pull["posted_reviews"][1]["body"]


def test_a_mark_counts_only_from_our_own_identity(anyone, hub, clone, pull):
    post(anyone, clone, [finding("a.txt", 20)])
    pull["posted_reviews"][0]["user"] = {"login": "test-app"}
    post(anyone, clone, [finding("a.txt", 20)])
    assert len(pull["posted_comments"]) == 2
    pull["posted_reviews"][:0] = [{"user": {"login": "someone"}, "body": "Fine"}] * 3
    hub.page_size = 2
    assert "already" in post(anyone, clone, [finding("a.txt", 20)]).stderr


def test_a_finding_cannot_forge_a_mark(anyone, project, clone, pull):
    post(anyone, clone, [finding("a.txt", 20)])
    mark = pull["posted_reviews"].pop()["body"].splitlines()[-1]
    post(anyone, clone, [finding("a.txt", None, body=f"```\n{mark}\n```\n\n{mark}")])
    post(anyone, clone, [finding("a.txt", 20)])
    assert len(pull["posted_comments"]) == 2


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("fault", ["kill", "drop", "502"])
def test_a_fault_in_posting_leaves_one_review(anyone, hub, clone, pull, fault, moment):
    def strike(request, serve):
        if not is_posting(request):
            return serve()
        hub.meddle = lambda _, serve: serve()
        if moment == "after":
            serve()
        if fault == "kill":
            process.kill()
        return Response(502) if fault == "502" else Raw()

    hub.meddle = strike
    path = findings_file(anyone, [finding("a.txt", 20)])
    process = anyone.start("postern", "review", "--pr=1", "--findings", path, cwd=clone)
    process.communicate(timeout=90)
    assert process.returncode == (-9 if fault == "kill" else 0)
    post(anyone, clone, [finding("a.txt", 20)])
    assert (len(pull["posted_reviews"]), len(pull["posted_comments"])) == (1, 1)
    assert not list(anyone.state.glob("scratch/*"))


def test_a_422_falls_back_to_a_summary(anyone, hub, project, clone, pull):
    def catch_up_base(request, serve):
        if is_posting(request):
            project.git("update-ref", "refs/heads/main", project.head("topic"))
        return serve()

    hub.meddle = catch_up_base
    assert "as a summary" in post(anyone, clone, [finding("a.txt", 20, suggestion="20")]).stderr
    (posted,) = pull["posted_reviews"]
    assert "`a.txt:20`" in posted["body"]
    assert "suggestion" not in posted["body"]
    assert pull["posted_comments"] == []


@pytest.mark.parametrize(
    "error", [{"code": "abuse"}, {"code": "custom", "message": "was submitted too quickly"}]
)
def test_a_422_that_is_a_rate_limit_costs_no_comments(anyone, hub, clone, pull, error):
    said = json.dumps({"message": "Validation Failed", "errors": [error]})
    limits = [Response(422, {"Retry-After": "1"}, said)]
    hub.meddle = lambda request, serve: limits.pop() if limits and is_posting(request) else serve()
    post(anyone, clone, [finding("a.txt", 20)])
    assert (limits, len(pull["posted_reviews"]), len(pull["posted_comments"])) == ([], 1, 1)


def test_a_422_that_left_a_review_behind_is_not_followed_by_another(anyone, hub, clone, pull):
    def refuse_after(request, serve):
        response = serve()
        return Response(422, body='{"errors": ["odd"]}') if is_posting(request) else response

    hub.meddle = refuse_after
    post(anyone, clone, [finding("a.txt", 20)])
    assert len(pull["posted_reviews"]) == 1


@pytest.mark.parametrize("listings", [1, 2], ids=["before-the-fetch", "before-posting"])
def test_a_moved_head_cancels(anyone, hub, project, clone, pull, listings):
    def push(request, serve):
        if (
            request.path.endswith("/reviews")
            and sum(x.path == request.path for x in hub.requests) == listings
        ):
            project.commit("topic", {"more": "more\n"})
        return serve()

    hub.meddle = push
    assert "head has moved" in post(anyone, clone, [finding("a.txt", 20)]).stderr
    assert pull["posted_reviews"] == []


def test_drafts_and_closed_pull_requests_are_skipped(anyone, project, clone, pull):
    pull["isDraft"] = True
    project.commit("topic", {".postern.yaml": "review: {drafts: true}\n"})
    assert "is a draft" in post(anyone, clone, []).stderr
    project.commit("main", {".postern.yaml": "review: {drafts: true}\n"})
    pull |= {"state": "CLOSED", "baseRefName": "gone"}
    assert "is closed" in post(anyone, clone, []).stderr
    pull |= {"state": "OPEN", "baseRefName": "main"}
    post(anyone, clone, [])
    assert len(pull["posted_reviews"]) == 1
