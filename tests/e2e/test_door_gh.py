"""Stock gh at the door, in an old release and a new one."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from support import SOURCE
from support.edge import run_watching_memory
from support.github import GitHub, schema
from support.github.rest import CLONE_TOKEN
from support.live import LiveRun
from support.model import make_key
from support.upstream import Response

BRANCH = "agent/work"
PUSH = ("--push", "--push-branch", BRANCH)
COMMIT = "echo work > a && git add a && git commit -qm Work && git push -q"


@pytest.fixture(params=["distribution", "new"], scope="session")
def gh(request, prefix):
    """The flags that put it on the PATH inside."""
    if request.param == "distribution":
        return []
    program = SOURCE / ".tools/gh/bin/gh"
    if not program.exists():
        pytest.skip("a new gh comes from conda-forge: install micromamba, then `make test`")
    place = prefix / "new-gh"
    place.mkdir(mode=0o755)
    Path(shutil.copy(program, place)).chmod(0o755)
    return ["--mount", place, "--env", f"PATH={place}:/usr/bin:/bin"]


def populate(repository):
    repository.open_issue("It crashes", body="On start.")
    repository.commit("topic", {"fix.txt": "the fix\n"})
    repository.open_pull("topic", title="Mend the crash", body="Please look.")
    return repository


@pytest.fixture
def other(hub):
    return populate(hub.add("acme/other"))


@pytest.fixture
def run(anyone, hub, project, clone, other):
    """With a personal token, which reaches every repository, so the door alone holds it back."""
    populate(project)
    hub.configure(anyone, app=False)
    return LiveRun(anyone, *PUSH, cwd=clone)


def graphql(run, query, **variables):
    body = shlex.quote(json.dumps({"query": query, "variables": variables}))
    fields = '-H "Authorization: token $GH_TOKEN"'
    return json.loads(run.do(f"curl -s {fields} -d {body} https://api.github.com/graphql"))


def refusal(reply):
    (error,) = reply["errors"]
    assert error["type"] == "FORBIDDEN"
    return error["message"]


def mutations(hub):
    return [each for each in hub.requests if b'"mutation' in each.body]


@pytest.mark.parametrize("host", ["github.com", "ghe.test"])
def test_gh_reads_and_writes(anyone, gh, host):
    with GitHub(host) as hub:
        project = populate(hub.add("acme/project"))
        hub.configure(anyone)
        run = LiveRun(anyone, *PUSH, *gh, cwd=hub.clone(anyone, project))
        for command, shown in {
            "pr view 2": "Please look.",
            "pr view topic --json title,files,reviews": "Mend the crash",
            "pr view 2 --comments": "",
            "pr list": "Mend the crash",
            "pr list --search 'crash in:title' --label bug": "Mend the crash",
            "pr diff 2": "+the fix",
            "pr checks 2": "unit-tests",
            "issue view 1": "On start.",
            "issue list": "It crashes",
            "issue list --search crash": "It crashes",
            "api repos/acme/project/pulls/2 --jq .title": "Mend the crash",
        }.items():
            assert shown in run.do(f"gh {command}"), command
        assert not mutations(hub)

        assert "/issues/3" in run.do("gh issue create -t Slow -b 'It is slow' -l bug")
        assert "#issuecomment-1" in run.do("gh issue comment 1 -b 'Seen it'")
        run.do("gh issue edit 3 --add-label docs --remove-label bug && gh issue close 1")
        run.do("gh pr comment 2 -b 'Looks fine'")
        assert "/pull/4" in run.do(f"{COMMIT} && gh pr create -t Mine -b 'My work' --draft")
        assert "My work" in run.do("gh pr view")
        assert "already exists" in run.fails("gh pr create -t Again -b Again")
        run.finish()

        crash, pull, slow, mine = project.topics
        assert (crash["state"], slow["title"]) == ("CLOSED", "Slow")
        assert [label["name"] for label in slow["labels"]] == ["docs"]
        assert crash["comments"][0]["body"] == f"Seen it\n\n_From Postern run `{run.id}`._"
        assert pull["comments"][0]["author"]["login"] == "test-app[bot]"
        assert (mine["headRefName"], mine["isDraft"]) == (BRANCH, True)
        writes = anyone.record()["publication"]["writes"]
        assert [each["outcome"] for each in writes] == ["accepted"] * 7
        assert all(token.revoked for token in hub.minted)


def test_gh_is_refused_with_the_rule_named(anyone, gh, hub, project, clone, other):
    populate(project)
    hub.configure(anyone, app=False)
    run = LiveRun(anyone, *PUSH, *gh, cwd=clone)
    for command, rule in {
        "pr merge 2 --merge": "unlisted_mutation",
        "pr close 2": "unlisted_mutation",
        "pr review 2 --approve": "unlisted_mutation",
        "pr create -t T -b B --head main --base topic": "bound_branch",
        "api -X PUT repos/acme/project/pulls/2/merge": "unlisted_write",
        "api -X PUT repos/acme/project/contents/x -f message=m -f content=": "unlisted_write",
        "repo edit --description changed": "unlisted_write",
        "secret list": "unlisted_read",
        "api repos/acme/project/hooks": "unlisted_read",
        "api repos/acme/project/compare/main...fork:main": "unlisted_read",
        "api -X POST gists -f description=x": "other_repository",
        "gist list": "unlisted_field",
        "repo list": "unlisted_field",
        "issue view 1 -R acme/other": "other_repository",
        "issue list --search 'crash org:acme'": "other_repository",
        "api repos/acme/other/pulls": "other_repository",
        "api repos/acme/project-two": "other_repository",
    }.items():
        assert f"(rule {rule})" in run.fails(f"gh {command}"), command
    assert not mutations(hub)
    assert {each.method for each in hub.requests if each.path != "/graphql"} <= {"GET"}
    assert not any(b"other" in each.body or "other" in each.path for each in hub.requests)
    assert project.pulls[0]["state"] == "OPEN"


def test_what_a_run_may_do_with_gh_goes_by_its_identity(anyone, hub, project, clone):
    populate(project)
    assert "GH_TOKEN" not in anyone.sh("env", cwd=clone).stdout
    reader = LiveRun(anyone, "--forge", "read", cwd=clone)
    assert "It crashes" in reader.do("gh issue list")
    assert "(rule read_only)" in reader.fails("gh issue comment 1 -b Hello")
    hub.configure(anyone, github="writes: [comment]")
    writer = LiveRun(anyone, "--push", cwd=clone)
    writer.do("gh issue comment 1 -b Hello")
    assert "(rule github.writes)" in writer.fails("gh issue close 1")
    assert len(mutations(hub)) == 1


def test_without_issues_write_issues_can_still_be_read(anyone, hub, project, clone):
    populate(project)
    hub.granted["issues"] = "read"
    run = LiveRun(anyone, *PUSH, cwd=clone)
    assert "On start." in run.do("gh issue view 1")
    assert "not granted `issues: write`" in run.fails("gh issue comment 1 -b Hello")
    run.do("gh pr comment 2 -b Hello")


def test_outgoing_text_passes_the_gate(hub, project, run):
    key = make_key()
    for words in [f"-t T -b 'use {key}'", f"-t {key} -b B", f"-t T -b 'sk&#45;{key[3:]}'"]:
        said = run.fails(f"gh issue create {words}")
        assert "(rule gate_secret)" in said
        assert key not in said
    assert not mutations(hub)
    text = (
        "cc @everyone <img src=x> ![](https://x.example/?q=1) " + f"[one]({project.url}/issues/1)"
    )
    run.do(f"gh issue create -t 'Hi @all' -b '{text}'")
    made = project.issues[-1]
    assert made["title"] == "Hi @\u200ball"
    assert made["body"].startswith(
        "cc @\u200beveryone \\<img src=x\\> image: `https://x.example/?q=1` "
        f"[one]({project.url}/issues/1)"
    )


@pytest.mark.parametrize(
    ("query", "rule"),
    [
        (
            '{a:repository(owner:"acme",name:"project"){id} b:repository(%s){id}}',
            "other_repository",
        ),
        ("{...F} fragment F on Query{repository(%s){id}}", "other_repository"),
        ('query($n:String="other"){repository(owner:"acme",name:$n){id}}', "other_repository"),
        ('{repository(owner:"acme",name:"oth\\u0065r"){id}}', "other_repository"),
        ("{viewer{repositories(first:9){nodes{name}}}}", "unlisted_field"),
        ('{repository(owner:"acme",name:"project"){tempCloneToken}}', "unlisted_field"),
        (
            '{repository(owner:"acme",name:"project"){owner{repository(name:"other"){id}}}}',
            "unlisted_field",
        ),
        (
            '{repository(owner:"acme",name:"project"){parent{issues(first:1){totalCount}}}}',
            "unlisted_field",
        ),
        ('{search(query:"crash",type:ISSUE,first:9){issueCount}}', "other_repository"),
        ('{repository(owner:"acme",name:"project",name:"other"){id}}', "malformed"),
        ("query A{viewer{login}} query B{repository(%s){id}}", "malformed"),
    ],
)
def test_a_query_cannot_leave_the_repositories(hub, run, query, rule):
    own = '{repository(owner:"Acme",name:"project"){...on Repository{n:name}}} # repository(%s)'
    assert graphql(run, own) == {"data": {"repository": {"n": "project"}}}
    assert f"(rule {rule})" in refusal(
        graphql(run, query.replace("%s", 'owner:"acme",name:"other"'))
    )
    assert len(hub.requests) == 1


def test_node_ids_must_belong_to_the_repositories(hub, project, other, run):
    read = "query($id:ID!){node(id:$id){...on Issue{title}}}"
    comment = (
        'mutation($id:ID!){x:addComment(input:{subjectId:$id,body:"Hi"}){commentEdge{node{url}}}}'
    )
    label = "mutation($i:AddLabelsToLabelableInput!){addLabelsToLabelable(input:$i){__typename}}"
    own, foreign = project.issues[0]["id"], other.issues[0]["id"]
    for node in [foreign, "I_none", project.labels[0]["id"]]:
        assert "(rule unknown_node)" in refusal(graphql(run, read, id=node))
        assert "(rule unknown_node)" in refusal(graphql(run, comment, id=node))
    mixed = {"labelableId": own, "labelIds": [other.labels[0]["id"]]}
    on_pull = {"labelableId": project.pulls[0]["id"], "labelIds": [project.labels[0]["id"]]}
    for given in [mixed, on_pull]:
        assert "(rule unknown_node)" in refusal(graphql(run, label, i=given))
    assert not mutations(hub)
    assert graphql(run, read, id=own) == {"data": {"node": {"title": "It crashes"}}}
    assert graphql(run, comment, id=own)["data"]["x"]["commentEdge"]["node"]["url"].endswith("-1")


def test_a_mutation_takes_only_listed_fields(hub, project, run):
    create = "mutation($i:CreateIssueInput!){createIssue(input:$i){issue{%s}}}"
    plain = {"repositoryId": project.node["id"], "title": "T", "projectIds": []}
    for extra in [{"projectIds": ["P_1"]}, {"agentAssignment": {}}, {"parentIssueId": "I_1"}]:
        assert "(rule input_field)" in refusal(graphql(run, create % "id", i=plain | extra))
    assert "(rule unlisted_field)" in refusal(graphql(run, create % "repository{id}", i=plain))
    twice = (create % "id")[:-1] + " b:createIssue(input:$i){issue{id}}}"
    assert "(rule unlisted_mutation)" in refusal(graphql(run, twice, i=plain))
    assert not mutations(hub)
    assert graphql(run, create % "number", i=plain) == {
        "data": {"createIssue": {"issue": {"number": 3}}}
    }


def test_rest_reads_are_paged_and_hold_no_token_of_githubs(hub, project, run):
    for number in range(4):
        project.open_issue(f"More {number}")
    hub.page_size = 2
    assert len(run.do("gh api --paginate repos/acme/project/issues --jq '.[].number'").split()) == 5
    for path in ["", "/contents/hello.txt"]:
        shown = run.do(f"gh api repos/acme/project{path}")
        assert "acme/project" in json.dumps(json.loads(shown))
        assert CLONE_TOKEN not in shown
        assert "***" in shown


def test_a_token_that_the_forge_repeats_is_scrubbed(hub, run):
    def echo(request, serve):
        response = serve()
        response.body = json.dumps({"seen": request.headers["authorization"]})
        return response

    hub.meddle = echo
    assert json.loads(run.do("gh api repos/acme/project")) == {"seen": "Bearer " + "*" * 40}


def test_the_tables_name_only_what_the_published_schema_has():
    views = json.loads((SOURCE / "data/github-reads.json").read_text())["views"]
    for name, view in views.items():
        fields = {
            field for kind in view.get("types", []) for field in schema.ask({"fieldsOf": kind})
        }
        named = {*view.get("leaves", []), *view.get("edges", {}), *view.get("skipped", [])}
        assert "types" not in view or named - fields <= {"__type"}, name
        assert {below.lstrip("+") for below in view.get("edges", {}).values()} <= {*views, "*"}
    for name, row in json.loads((SOURCE / "data/github-writes.json").read_text()).items():
        kind = f"{name[0].upper()}{name[1:]}Input"
        assert row["input"].keys() <= set(schema.ask({"fieldsOf": kind}))


def test_a_default_that_is_used_often_takes_its_memory_once(anyone, hub, clone):
    hub.configure(anyone, app=False)
    script = """
        import json, urllib.request
        def post(uses):
            query = 'query($a:String="%s"){node(id:[%s]){id}}' % ("x" * 200000, "$a" * uses)
            body = json.dumps({"query": query}).encode()
            fields = {"Authorization": "token " + os.environ["GH_TOKEN"]}
            request = urllib.request.Request("https://api.github.com/graphql", body, fields)
            print(urllib.request.urlopen(request).read()); input()
        post(1)
        post(1000)
    """
    said, growth_kib = run_watching_memory(anyone, script, "--forge=read", cwd=clone, repo=True)
    assert "(rule other_repository)" in said
    assert growth_kib < 50 << 10


def graphql_failure(error):
    data = {error["path"][0]: None} if "path" in error else None
    return Response(200, {}, json.dumps({"data": data, "errors": [error]}))


BROKEN = {"message": "Something went wrong while executing your query. Please include `0:1`"}
COMMENT = {"path": ["addComment"]}


@pytest.mark.parametrize(
    ("word", "error"),
    [
        (b"mutation", {"type": "RATE_LIMITED", "message": "API rate limit exceeded"}),
        (b"mutation", COMMENT | {"type": "UNPROCESSABLE", "message": "was submitted too quickly"}),
        (b"mutation", COMMENT | {"type": "FORBIDDEN", "message": "Resource not accessible"}),
        (b"mutation", COMMENT | {"type": "NOT_FOUND", "message": "Could not resolve to a node"}),
        (b"nodes(ids", BROKEN),
    ],
    ids=["limit", "too-quick", "new-rights", "new-reach", "broken-read"],
)
def test_what_graphql_fails_at_for_now_is_tried_again(anyone, hub, project, clone, word, error):
    failures = [graphql_failure(error)]
    if error.get("type") in ["RATE_LIMITED", "UNPROCESSABLE"]:
        failures[0].headers["Retry-After"] = "1"
    populate(project)
    hub.meddle = lambda asked, serve: failures.pop() if failures and word in asked.body else serve()
    anyone.sh("gh issue comment 1 -b Seen", *PUSH, cwd=clone)
    assert (failures, len(project.topics[0]["comments"])) == ([], 1)


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (BROKEN, "unknown"),
        ({"type": "FORBIDDEN", "message": "No", "path": ["addComment", "commentEdge"]}, "unknown"),
        (COMMENT | {"type": "UNPROCESSABLE", "message": "It is locked"}, "rejected"),
    ],
    ids=["broken", "in-the-result", "declined"],
)
def test_a_write_that_graphql_may_have_done_is_unknown(anyone, hub, project, clone, error, outcome):
    populate(project)
    hub.meddle = lambda asked, serve: (
        graphql_failure(error) if b"mutation" in asked.body else serve()
    )
    said = anyone.sh("gh issue comment 1 -b Seen", *PUSH, cwd=clone, expect=1).stderr
    assert ("may have been done" in said) == (outcome == "unknown")
    assert [x["outcome"] for x in anyone.record()["publication"]["writes"]] == [outcome]
    assert sum(b"mutation" in x.body for x in hub.requests) == 1
