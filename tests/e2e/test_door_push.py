"""Stock git at the door: fetching with the bearer, and pushing through the gate."""

import re
import secrets

import pytest
from support.github import GitHub
from support.live import LiveRun
from support.model import make_key

BRANCH = "agent/work"
PUSH = ("--push", "--push-branch", BRANCH)


def commit(name, text="work"):
    return (
        f"mkdir -p $(dirname {name}) && echo {text} > {name} && git add -A && git commit -qm Work"
    )


def receives(hub):
    return [each for each in hub.requests if each.path.endswith("git-receive-pack")]


@pytest.fixture
def run(anyone, clone):
    return LiveRun(anyone, *PUSH, cwd=clone)


@pytest.mark.parametrize("host", ["github.com", "ghe.test"])
@pytest.mark.parametrize("app", [True, False], ids=["app", "personal"])
def test_a_run_fetches_clones_and_pushes_with_no_credential_inside(user, host, app):
    with GitHub(host) as hub:
        project = hub.add("acme/project")
        hub.configure(user, app)
        clone = hub.clone(user, project)
        project.commit("main", {"new.txt": "new\n"})
        script = f"""
            git fetch -q && git merge -q origin/main && cat new.txt
            git clone -q https://{host}/Acme/Project /tmp/again && cat /tmp/again/new.txt
            {commit("mine.txt")} && git push -q
            env; cat /proc/[0-9]*/cmdline .git/config; echo"""
        result = user.sh(script, "--push", cwd=clone)
        record = user.record()
        assert result.stdout.startswith("new\nnew\n")
        assert project.git("show", f"postern/{record['id']}:mine.txt") == "work"
        assert not project.unreferenced()
        assert "version=2" in {each.headers["git-protocol"] for each in hub.requests}
        assert [each["outcome"] for each in record["publication"]["pushes"]] == ["accepted"]
        stored = b"".join(x.read_bytes() for x in user.state.rglob("*") if x.is_file()).decode(
            "latin-1"
        )
        bearer = next(x for x in result.stdout.split() if x.startswith("postern_"))
        assert bearer not in stored
        assert not any(bearer in str(each.headers) for each in hub.requests)
        for secret in hub.secrets():
            assert secret not in result.stdout + result.stderr + stored
        assert all(token.revoked for token in hub.minted)


def test_a_fetch_with_many_refs_is_sent_in_gzip(anyone, hub, project, clone):
    for number in range(45):
        project.commit(f"topic-{number}", {"topic": str(number)})
    assert anyone.sh("git fetch -q; git branch -r | grep -c topic-", cwd=clone).stdout == "45\n"
    assert "gzip" in {each.headers["content-encoding"] for each in hub.requests}


def test_git_is_given_no_settings_where_it_has_no_use_for_the_door(anyone):
    repo = anyone.repo()
    anyone.git(repo, "remote", "add", "origin", "https://forge.test/acme/project.git")
    script = "echo ${GIT_CONFIG_COUNT-none}"
    assert anyone.sh(script, cwd=repo).stdout == "none\n"
    assert anyone.sh(script, "--push", cwd=repo).stdout == "2\n"


def test_a_run_that_leaves_the_forge_alone_asks_for_no_token(anyone, hub, clone):
    anyone.sh("true", cwd=clone)
    assert hub.requests == []


def test_without_push_a_run_only_fetches(anyone, hub, project, clone):
    run = LiveRun(anyone, cwd=clone)
    run.do(f"git fetch -q && {commit('a')}")
    assert "start it with --push" in run.fails("git push origin HEAD:topic")
    assert project.refs() == {"refs/heads/main"}
    assert not receives(hub)


def test_a_private_repository_says_what_is_missing(anyone, hub, project, clone):
    hub.configure(anyone, app=False)
    del anyone.env["GH_TOKEN"]
    assert "set $GH_TOKEN" in anyone.sh("git fetch", cwd=clone, expect=128).stderr
    project.private = False
    anyone.sh("git fetch", cwd=clone)


@pytest.mark.slow
def test_fifty_megabytes_go_through_in_chunks_after_the_probe(anyone, hub, project, run):
    run.do("for n in 1 2 3 4 5; do head -c 10500000 /dev/urandom > blob$n; done")
    run.do("git config core.compression 0 && git config pack.window 0")
    run.do("export GIT_TRACE_CURL=1 GIT_TRACE_CURL_NO_DATA=1; git add -A && git commit -qm Large")
    trace = run.do("git push -q")
    assert "ransfer-Encoding: chunked" in trace
    assert "ength: 4\n" in trace
    assert len(receives(hub)[-1].body) > 50 << 20
    assert project.head(BRANCH) == run.do("git rev-parse HEAD").strip()


def test_git_pushes_over_http2_only_if_it_is_told_to(project, run):
    """It can hang there at the end of a body of unknown length, so this one's is known."""
    add = "head -c 3M /dev/urandom > more && git add more && git commit -qm More"
    told = "-c http.version=HTTP/2 -c http.postBuffer=4M"
    for flags, version in [("", "HTTP/1.1"), (told, "HTTP/2")]:
        trace = run.do(f"{add} && GIT_TRACE_CURL=1 GIT_TRACE_CURL_NO_DATA=1 git {flags} push")
        assert set(re.findall(r"Recv header: (HTTP/\S+) 200", trace)) == {version}
        assert project.head(BRANCH) == run.do("git rev-parse HEAD").strip()


@pytest.mark.parametrize(
    ("refspecs", "rule"),
    [
        ("HEAD:main", "bound_branch"),
        ("HEAD:refs/heads/other", "bound_branch"),
        ("HEAD:refs/notes/x", "bound_branch"),
        (f"HEAD:{BRANCH} HEAD:refs/heads/other", "bound_branch"),
        ("HEAD:refs/tags/v1", "no_tags"),
        (f":{BRANCH}", "no_deletion"),
    ],
)
def test_only_the_bound_branch_is_written(project, run, refspecs, rule):
    run.do(f"{commit('a')} && git push -q && {commit('b')}")
    before = project.git("for-each-ref"), project.objects()
    assert f"(rule {rule})" in run.fails(f"git push origin {refspecs}")
    assert (project.git("for-each-ref"), project.objects()) == before
    run.do("git push -q")
    assert project.updates(BRANCH) == 2


def test_the_default_branch_cannot_be_bound(anyone, project, clone):
    run = LiveRun(anyone, "--push", "--push-branch", "main", cwd=clone)
    assert "(rule default_branch)" in run.fails(f"{commit('a')} && git push origin HEAD:main")
    assert project.updates("main") == 1


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("config.py", make_key, "gate_secret"),
        (".github/workflows/ci.yml", lambda: "on", "gate_github_write"),
        (".postern.yaml", lambda: "forge: read", "gate_protected_path"),
    ],
)
def test_git_prints_the_gates_reason_and_the_run_can_mend_it(hub, project, run, path, text, code):
    before, content = project.objects(), text()
    said = run.fails(f"{commit(path, repr(content))} && git push")
    assert f"remote: postern: {code} {path}" in said
    assert (
        f"[remote rejected] {BRANCH} -> {BRANCH} (postern: the gate refused the push: {code})"
        in said
    )
    assert content not in said or code != "gate_secret"
    assert code in run.fails(f"git rm -q {path} && git commit -qm Undo && git push")
    assert project.objects() == before
    assert not receives(hub)
    run.do(f"git reset -q --hard HEAD~2 && {commit('fine.txt')} && git push -q")
    assert len(project.objects() - before) == 3
    run.finish()


def test_a_value_that_the_run_was_given_cannot_be_pushed(anyone, project, clone):
    run = LiveRun(anyone, *PUSH, "--env", "DB_PASSWORD=" + secrets.token_hex(9), cwd=clone)
    assert "DB_PASSWORD" in run.fails(f"{commit('a', '$DB_PASSWORD')} && git push")
    assert project.head(BRANCH) is None


def test_a_run_rewrites_its_own_commits_and_nobody_elses(project, run):
    run.do(f"{commit('a')} && git push -q && git commit -q --amend -m Better && git push -qf")
    assert project.git("log", "-1", "--format=%s", BRANCH) == "Better"
    theirs = project.commit(BRANCH, {"theirs.txt": "theirs\n"})
    assert "(rule no_rewrite)" in run.fails(f"{commit('b')} && git push -f")
    assert project.head(BRANCH) == theirs
    run.do("git pull -q --rebase && git push -q && git commit -q --amend -m Again && git push -qf")
    assert "(rule no_rewrite)" in run.fails("git reset -q --hard HEAD~2 && git push -f")
    assert project.git("rev-parse", f"{BRANCH}~") == theirs


def test_a_branch_that_moves_during_the_push_is_not_overwritten(hub, project, run):
    run.do(f"{commit('a')} && git push -q")
    moved = []

    def move_first(request, serve):
        if request.path.endswith("git-receive-pack") and not moved:
            moved.append(project.commit(BRANCH, {"theirs.txt": "theirs\n"}))
        return serve()

    hub.meddle = move_first
    assert "someone else has moved" in run.fails("git commit -q --amend -m Other && git push -f")
    assert project.head(BRANCH) == moved[0]


def test_work_that_the_default_branch_has_may_be_merged(project, run):
    project.commit("main", {".github/workflows/ci.yml": "on: push\n"})
    run.do(f"{commit('a')} && git pull -q --no-rebase --no-edit origin main && git push -q")
    assert project.git("show", f"{BRANCH}:.github/workflows/ci.yml") == "on: push"


def test_extra_objects_in_a_pack_stay_behind(project, run):
    stowaway = run.do(f"{commit('a')} && echo stowaway | git hash-object -w --stdin").strip()
    tip = run.do("git rev-parse HEAD").strip()
    line = f"{'0' * 40} {tip} refs/heads/{BRANCH}"
    run.do(f"printf '%04x%s\\0report-status0000' {len(line) + 18} '{line}' > /tmp/body")
    listed = f"(git rev-list --objects --no-object-names HEAD~..; echo {stowaway})"
    run.do(f"{listed} | git pack-objects -q --stdout >> /tmp/body")
    url = f"{project.url}.git/git-receive-pack"
    said = run.do(f'curl -s -H "Authorization: Bearer $GH_TOKEN" --data-binary @/tmp/body {url}')
    assert f"ok refs/heads/{BRANCH}" in said
    assert project.head(BRANCH) == tip
    assert stowaway not in project.objects()


def test_the_users_uncommitted_work_is_not_there_to_push(anyone, project, clone):
    anyone.write(clone / "draft.txt", "not ready\n")
    result = anyone.sh(f"ls; {commit('a')} && git push -q", *PUSH, cwd=clone)
    assert result.stdout == "hello.txt\n"
    assert "without your uncommitted work" in result.stderr
    assert project.git("ls-tree", "--name-only", BRANCH).split() == ["a", "hello.txt"]


def test_the_users_unpushed_commits_are_judged_too(anyone, project, clone):
    anyone.commit(clone, {"notes.txt": make_key()})
    run = LiveRun(anyone, *PUSH, cwd=clone)
    assert "gate_secret notes.txt" in run.fails(f"{commit('a')} && git push")
    assert project.head(BRANCH) is None


def test_another_repository_is_out_of_reach_even_for_a_token_that_has_it(anyone, hub, clone):
    other = hub.add("acme/other")
    hub.configure(anyone, app=False)
    run = LiveRun(anyone, *PUSH, cwd=clone)
    run.do(f"git ls-remote && {commit('a')}")
    for command in [f"git ls-remote {other.url}", f"git push {other.url} HEAD:{BRANCH}"]:
        assert "(rule other_repository)" in run.fails(command)
    assert "other_repository" in run.fails("git ls-remote https://github.com/acme/project/../other")
    assert not any("other" in each.path for each in hub.requests)


@pytest.mark.parametrize(
    "how", ["--allow=github.com,api.github.com,gist.github.com", "--credential"]
)
def test_a_forge_is_only_read_however_it_was_allowed(anyone, hub, project, clone, how):
    public = hub.add("acme/public", private=False)
    flags = [f"--allow={host}" for host in ["github.com", "api.github.com", "*.github.com"]]
    key = hub.personal.value
    if how == "--credential":
        flags, key = [*flags, "--credential=KEY=github.com,api.github.com"], "$KEY"
    run = LiveRun(anyone, *flags, "--forge=none", cwd=clone, env={"KEY": hub.personal.value})
    run.do(f"git ls-remote {public.url} && {commit('a')}")
    assert "full_name" in run.do("curl -sf https://api.github.com/repos/acme/public")
    with_key = f'-c "http.extraHeader=Authorization: Bearer {key}"'
    assert "rule " in run.fails(f"git {with_key} push {public.url} HEAD:refs/heads/x")
    for url in [
        "api.github.com/repos/acme/public/pulls",
        "api.github.com/graphql",
        "gist.github.com/x",
    ]:
        assert "rule " in run.do(f'curl -s -H "Authorization: Bearer {key}" -d {{}} https://{url}')
    assert {each.path.split("/")[-1] for each in hub.requests if each.method != "GET"} == {
        "git-upload-pack"
    }
    assert public.refs() == {"refs/heads/main"}


@pytest.mark.parametrize(
    "target", ["tls://github.com", "tcp://ssh.github.com:443", "tls://*.github.com"]
)
def test_a_forge_cannot_be_passed_through_unread(anyone, target):
    assert "without the gate's checks" in anyone.sh("true", "--allow", target, expect=125).stderr
    anyone.sh("true", "--allow", target.replace("github.com", "example.test"))


def test_a_bearer_is_worth_nothing_outside_its_run(anyone, hub, project, clone):
    first = LiveRun(anyone, *PUSH, cwd=clone)
    bearer = first.do("echo $GH_TOKEN").strip()
    url = f"{project.url}.git/info/refs?service=git-upload-pack"
    ask = f"curl -s -H 'Authorization: Bearer {bearer}' '{url}'"
    assert "refs/heads/main" in first.do(ask + " | tr -d '\\0'")
    assert "(rule bearer)" in anyone.sh(ask, *PUSH, cwd=clone).stdout
    direct = [
        "--cacert",
        hub.upstream.authority.path,
        "--connect-to",
        f"::127.0.0.1:{hub.upstream.port}",
    ]
    outside = anyone.call("curl", "-si", *direct, "-H", f"Authorization: Bearer {bearer}", url)
    assert outside.stdout.startswith("HTTP/1.1 401")
