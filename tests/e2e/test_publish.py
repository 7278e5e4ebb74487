"""From a run's change set to a branch and a pull request."""

import json
import shutil
import socket
import subprocess
import threading
import time

import pytest
from support import SOURCE
from support.github import GitHub, tokens
from support.live import LiveRun
from support.model import make_key
from support.upstream import Raw, Response

EDIT = "echo edited >> hello.txt"


def outcomes(user, run="last"):
    return [each["outcome"] for each in user.record(run)["publication"]["pushes"]]


@pytest.mark.parametrize("host", ["github.com", "ghe.test"])
@pytest.mark.parametrize("app", [True, False], ids=["app", "personal"])
def test_a_run_ends_with_a_pull_request(user, host, app):
    with GitHub(host) as hub:
        project = hub.add("acme/project")
        hub.configure(user, app)
        clone = hub.clone(user, project)
        script = f"{EDIT} && git commit -qam 'Mend the greeting' -m 'Thanks @someone <b>x</b>'; env"
        result = user.sh(script, "--pr", cwd=clone)
        record = user.record()
        (pull,) = project.pulls
        assert (pull["title"], pull["baseRefName"]) == ("Mend the greeting", "main")
        assert pull["headRefName"] == f"postern/{record['id']}"
        assert "Thanks @\u200bsomeone \\<b\\>x\\</b\\>" in pull["body"]
        assert f"run `{record['id']}`. Gate verdict: pass (1 file, +1 -0)" in pull["body"]
        assert project.head(pull["headRefName"]) == record["tip"]
        assert pull["url"] in result.stderr
        assert record["publication"]["pull_request"]["url"] == pull["url"]
        assert not any(secret in result.stdout for secret in hub.secrets())
        assert not project.unreferenced()
        assert user.git(clone, "status", "--porcelain") == ""
        assert "published" in user.postern("ls").stdout


def test_the_push_declines_http2_where_git_can_hang(anyone, hub, project, clone):
    """The mock prefers it, and cannot speak it."""
    hub.upstream.authority.context(hub.host).set_alpn_protocols(["h2", "http/1.1"])
    anyone.sh(EDIT, "--pr", cwd=clone)
    assert project.head(project.pulls[0]["headRefName"]) == anyone.record()["tip"]


def test_publishing_again_changes_nothing(anyone, hub, project, clone):
    anyone.sh(EDIT, cwd=clone)
    text = anyone.write(anyone.home / "text.md", "\ufeffFirst line\r\n\r\nSecond\r\n")
    flags = ["--branch", "fix", "--title", "A fix", "--body-file", text, "--draft"]
    first = anyone.postern("publish", *flags, cwd=clone)
    (pull,) = project.pulls
    assert first.stdout == pull["url"] + "\n"
    assert (pull["title"], pull["isDraft"]) == ("A fix", True)
    assert "\n\nFirst line\n\nSecond\n\n---" in pull["body"]
    hub.requests.clear()
    pull["body"] = "A person's note.\n\n" + pull["body"]
    assert anyone.postern("publish", cwd=clone).stdout == first.stdout
    assert not [x for x in hub.requests if "pulls" in x.path and x.method != "GET"]
    anyone.write(text, "Better")
    anyone.postern("publish", "--body-file", text, cwd=clone)
    assert pull["body"].startswith("A person's note.")
    assert ("Better" in pull["body"], "Second" in pull["body"]) == (True, False)

    pull["state"] = "MERGED"
    project.git("update-ref", "refs/keep", "refs/heads/fix")
    anyone.postern("publish", cwd=clone)
    assert (len(project.pulls), project.updates("fix"), outcomes(anyone)) == (1, 1, ["accepted"])


def test_the_end_of_a_run_that_pushed_goes_to_the_same_pull_request(anyone, project, clone):
    script = (
        f"{EDIT}; git commit -qam One; git push -q; gh pr create -t Mine -b Words; echo two > two"
    )
    anyone.sh(script, "--push", "--pr", cwd=clone)
    (pull,) = project.pulls
    assert pull["title"] == "Mine"
    assert pull["body"].startswith("Words")
    assert "Gate verdict: pass" in pull["body"]
    assert project.git("show", f"{pull['headRefName']}:two") == "two"


def test_what_the_gate_refuses_never_leaves(anyone, hub, project, clone):
    before = project.objects()
    anyone.sh(f"echo {make_key()} > key.txt", "--pr", cwd=clone, expect=123)
    assert "did not pass" in anyone.postern("publish", cwd=clone, expect=1).stderr
    said = anyone.sh(EDIT, "--pr", "--title", make_key(), cwd=clone, expect=123).stderr
    assert "the title has" in said
    anyone.sh(f"{EDIT}; exit 3", "--pr", cwd=clone, expect=3)
    assert project.objects() == before
    assert not project.pulls
    assert not any("receive-pack" in each.target for each in hub.requests)


def test_unpushed_commits_are_judged_and_pushed_ones_are_not(anyone, project, clone):
    anyone.git(clone, "switch", "-qc", "feature")
    anyone.commit(clone, {".github/workflows/ci.yml": "on: push\n"})
    before = project.objects()
    said = anyone.sh(EDIT, "--pr", cwd=clone, expect=123).stderr
    assert "gate_github_write" in said
    assert (project.objects(), outcomes(anyone)) == (before, ["not_forwarded"])
    anyone.git(clone, "bundle", "create", "-q", "../feature.bundle", "feature")
    project.git("fetch", "-q", str(anyone.home / "feature.bundle"), "feature:renamed")
    anyone.postern("publish", cwd=clone)
    assert project.pulls[0]["baseRefName"] == "main"


def test_the_pull_request_is_for_the_branch_that_the_run_started_on(anyone, hub, project):
    project.commit("release", {"version": "1\n"})
    hub.configure(anyone)
    clone = hub.clone(anyone, project)
    anyone.git(clone, "switch", "-q", "release")
    anyone.sh(EDIT, "--pr", cwd=clone)
    anyone.sh(EDIT, "--pr", "--pr-base", "main", cwd=clone)
    assert [pull["baseRefName"] for pull in project.pulls] == ["release", "main"]
    assert (
        "no branch gone"
        in anyone.sh(EDIT, "--pr", "--pr-base", "gone", cwd=clone, expect=125).stderr
    )


def test_uncommitted_work_is_not_published(anyone, project, clone):
    anyone.write(clone / "draft.txt", "not ready\n")
    draft = anyone.git(clone, "hash-object", "draft.txt")
    anyone.sh(f"{EDIT} && git commit -qam One && echo more > more", "--pr", cwd=clone)
    branch = project.pulls[0]["headRefName"]
    assert project.git("ls-tree", "--name-only", branch).split() == ["hello.txt", "more"]
    said = anyone.sh("echo on >> draft.txt", "--pr", cwd=clone, expect=125).stderr
    assert "cannot be separated" in said
    assert draft not in project.objects()
    assert len(project.pulls) == 1


def test_a_shallow_clone_publishes(anyone, hub, project):
    for number in range(3):
        project.commit("main", {"n": str(number)})
    hub.configure(anyone)
    whole = hub.clone(anyone, project)
    anyone.git(anyone.home, "clone", "-q", "--depth=1", f"file://{whole}", "shallow")
    anyone.git(anyone.home / "shallow", "remote", "set-url", "origin", project.url)
    project.commit("main", {"n": "later"})
    anyone.sh(
        f"{EDIT}; git commit -qam One; git push -q; touch two",
        "--push",
        "--pr",
        cwd=anyone.home / "shallow",
    )
    assert project.updates(project.pulls[0]["headRefName"]) == 2


def test_a_pull_request_that_is_opened_meanwhile_is_updated(anyone, hub, project, clone):
    def open_first(request, serve):
        if request.method == "POST" and request.path.endswith("/pulls"):
            project.open_pull("raced", body="Theirs")
        return serve()

    anyone.sh(EDIT, cwd=clone)
    hub.meddle = open_first
    anyone.postern("publish", "--branch", "raced", cwd=clone)
    (pull,) = project.pulls
    assert pull["body"].startswith("Theirs")
    assert "Gate verdict: pass" in pull["body"]


def test_a_branch_with_other_work_is_never_overwritten(anyone, hub, project, clone):
    theirs = project.commit("taken", {"theirs": "1\n"})
    anyone.sh(EDIT, cwd=clone)
    for branch, why in [("taken", "no_rewrite"), ("main", "default_branch")]:
        assert why in anyone.postern("publish", "--branch", branch, cwd=clone, expect=1).stderr
    assert project.head("taken") == theirs

    def move_first(request, serve):
        if request.path.endswith("git-receive-pack") and not project.head("raced"):
            project.commit("raced", {"theirs": "2\n"})
        return serve()

    hub.meddle = move_first
    said = anyone.postern("publish", "--branch", "raced", cwd=clone, expect=1).stderr
    assert "someone else has moved" in said
    assert project.git("show", "raced:theirs") == "2"
    assert outcomes(anyone) == ["rejected", "rejected"]
    anyone.postern("publish", "--branch", "free", cwd=clone)
    assert [pull["headRefName"] for pull in project.pulls] == ["free"]


def test_a_remotes_refusal_is_rejected_with_its_reason(anyone, project, clone):
    hook = project.path / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho signed commits only >&2\nexit 1\n")
    hook.chmod(0o755)
    assert "signed commits only" in anyone.sh(EDIT, "--pr", cwd=clone, expect=125).stderr
    assert outcomes(anyone) == ["rejected"]
    hook.unlink()
    anyone.postern("publish", cwd=clone)
    assert len(project.pulls) == 1


def test_an_outcome_stays_unknown_until_the_remote_can_be_read(anyone, hub, project, clone):
    def go_dark(request, serve):
        if request.path.endswith("git-receive-pack"):
            serve()
            hub.meddle = lambda *_: Raw()
            return Raw()
        return serve()

    hub.meddle = go_dark
    assert "not known" in anyone.sh(EDIT, "--pr", cwd=clone, expect=125).stderr
    assert outcomes(anyone) == ["unknown"]
    hub.meddle = lambda _, serve: serve()
    project.commit(f"postern/{anyone.record()['id']}", {"on-top": "theirs\n"})
    hub.requests.clear()
    anyone.postern("publish", cwd=clone)
    assert outcomes(anyone) == ["accepted"]
    assert not any("receive-pack" in each.target for each in hub.requests)
    assert len(project.pulls) == 1


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("fault", ["kill", "drop"])
def test_a_fault_at_any_step_leaves_one_update_and_one_pull_request(
    anyone, hub, project, clone, fault, moment
):
    """It strikes each request of `run --pr` in turn, before or after the server acts on it."""
    struck = []
    for step in range(100):
        branch, seen, process = f"step-{step}", [], None

        def strike(request, serve, step=step, seen=seen):
            # What comes before the record has a change set is no part of publication.
            if len(list(anyone.state.glob("runs/*/changes.pack"))) <= step:
                return serve()
            seen.append(request)
            if len(seen) != step + 1:
                return serve()
            if moment == "after":
                serve()
            struck.append(f"{request.method} {request.path.split('/')[-1]}")
            if fault == "kill":
                process.kill()  # noqa: B023
            return Raw()

        hub.meddle = strike
        argv = ["run", "--pr", "--push-branch", branch, "--", "sh", "-c", f"echo {step} > work"]
        process = anyone.start("postern", *argv, cwd=clone)
        process.communicate(timeout=90)
        hub.meddle = lambda _, serve: serve()
        anyone.postern("publish", cwd=clone)

        record = anyone.record()
        assert project.git("show", f"{branch}:work") == str(step)
        assert project.updates(branch) == 1, struck[-1]
        assert [pull["headRefName"] for pull in project.pulls].count(branch) == 1, struck[-1]
        assert outcomes(anyone).count("accepted") == 1, struck[-1]
        assert "unknown" not in outcomes(anyone)
        assert record["publication"]["pull_request"]["url"] == project.pulls[-1]["url"]
        if len(seen) <= step:
            break
    assert {
        "POST access_tokens",
        "GET refs",
        "POST git-receive-pack",
        "GET pulls",
        "POST pulls",
    } <= set(struck)
    assert not project.unreferenced()


def test_a_run_that_is_killed_in_a_push_keeps_its_work(anyone, hub, project, clone):
    def kill(request, serve):
        response = serve()
        if request.path.endswith("git-receive-pack"):
            process.kill()
            return Raw()
        return response

    hub.meddle = kill
    script = f"{EDIT}; git commit -qam One; git push"
    process = anyone.start("postern", "run", "--push", "--", "sh", "-c", script, cwd=clone)
    process.communicate(timeout=90)
    assert outcomes(anyone) == ["unknown"]
    anyone.postern("publish", cwd=clone)
    assert outcomes(anyone) == ["accepted"]
    assert project.updates(project.pulls[0]["headRefName"]) == 1


@pytest.mark.parametrize(
    ("status", "fields"),
    [
        (429, lambda: {"Retry-After": "1"}),
        (
            403,
            lambda: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1)},
        ),
    ],
    ids=["retry-after", "reset"],
)
def test_a_rate_limit_is_waited_out(anyone, hub, project, clone, status, fields):
    times = []

    def limit(request, serve):
        if (request.method, request.path.split("/")[-1]) == ("POST", "pulls"):
            times.append(time.monotonic())
            if len(times) == 1:
                return Response(status, fields(), '{"message": "Slow down"}')
        return serve()

    hub.meddle = limit
    anyone.sh(EDIT, "--pr", cwd=clone)
    assert times[1] - times[0] >= 1
    assert len(project.pulls) == 1


def test_a_long_rate_limit_is_reported(anyone, hub, clone):
    anyone.sh(EDIT, cwd=clone)
    hub.requests.clear()
    hub.meddle = lambda *_: Response(403, {"Retry-After": "3000"})
    assert "try again in 3000 seconds" in anyone.postern("publish", cwd=clone, expect=2).stderr
    assert len(hub.requests) == 1


@pytest.mark.parametrize("status", [401, 403])
def test_a_token_that_github_does_not_know_yet_is_tried_again(anyone, hub, project, clone, status):
    first_seen, refused = {}, set()

    def lag(request, serve):
        shown = request.headers["authorization"] or ""
        if not shown or tokens.is_app(shown.partition(" ")[2]):
            return serve()
        if time.monotonic() > first_seen.setdefault(shown, time.monotonic()) + 0.2:
            return serve()
        refused.add(request.target.split("/")[-1])
        return Response(status, {"WWW-Authenticate": 'Basic realm="GitHub"'}, "{}")

    anyone.sh(EDIT, cwd=clone)
    hub.meddle = lag
    anyone.postern("publish", cwd=clone)
    assert len(project.pulls) == 1
    assert {"refs?service=git-upload-pack", "refs?service=git-receive-pack", "token"} <= refused
    assert not any(token.is_live for token in hub.minted)


@pytest.mark.parametrize(("method", "status"), [("POST", 403), ("GET", 404)])
def test_a_token_whose_rights_are_not_known_yet_is_tried_again(
    anyone, hub, project, clone, method, status
):
    refusals = [Response.json({"message": "Resource not accessible by integration"}, status)]

    def lag(request, serve):
        is_struck = request.method == method and request.path.endswith("/pulls")
        return refusals.pop() if refusals and is_struck else serve()

    hub.meddle = lag
    anyone.sh(EDIT, "--pr", cwd=clone)
    assert (refusals, len(project.pulls)) == ([], 1)


def test_a_refusal_names_the_field_that_is_wrong(anyone, hub, clone):
    def refuse(request, serve):
        if (request.method, request.path.split("/")[-1]) != ("POST", "pulls"):
            return serve()
        errors = [{"resource": "PullRequest", "field": "base", "code": "invalid"}]
        return Response.json({"message": "Validation Failed", "errors": errors}, 422)

    anyone.sh(EDIT, cwd=clone)
    hub.meddle = refuse
    assert "Failed; base: invalid" in anyone.postern("publish", cwd=clone, expect=2).stderr


def test_a_pull_request_is_found_on_a_later_page(anyone, hub, project, clone):
    project.git("branch", "fix", "main")
    for state in ["CLOSED", "CLOSED", "OPEN"]:
        project.open_pull("fix", state=state)
    hub.page_size = 1
    anyone.sh(EDIT, "--pr", "--push-branch", "fix", cwd=clone)
    assert ["Gate verdict" in pull["body"] for pull in project.pulls] == [False, False, True]


def test_a_pull_request_that_cannot_be_opened_stops_the_run_before_it_starts(anyone, hub, clone):
    result = anyone.sh("echo started", "--pr", "--push-branch=main", cwd=clone, expect=125)
    assert (result.stdout, "default_branch" in result.stderr) == ("", True)
    hub.granted["pull_requests"] = "read"
    result = anyone.sh("echo started", "--pr", cwd=clone, expect=125)
    assert (result.stdout, "`pull_requests: write`" in result.stderr) == ("", True)
    anyone.git(clone, "remote", "set-url", "origin", "https://forge.test/a/b")
    assert "not on GitHub" in anyone.sh("true", "--pr", cwd=clone, expect=125).stderr
    anyone.git(clone, "remote", "remove", "origin")
    assert 'no remote "origin"' in anyone.sh("true", "--pr", cwd=clone, expect=125).stderr


def test_a_branch_goes_to_any_https_remote_with_the_users_own_credentials(anyone):
    with GitHub("forge.test") as hub:
        project = hub.add("team/project")
        clone = hub.clone(anyone, project)
        helper = f"!f() {{ echo username=x-access-token; echo password={hub.personal.value}; }}; f"
        anyone.git(clone, "config", "credential.helper", helper)
        anyone.write(clone / ".git/hooks/pre-push", "#!/bin/sh\nexit 1\n", 0o755)
        flags = hub.upstream.flags("forge.test")
        anyone.sh(
            f"{EDIT}; git commit -qam One; git push -q; touch two", "--push", *flags, cwd=clone
        )
        record = json.loads(anyone.postern("publish", "--json", cwd=clone).stdout)
        assert project.head(f"postern/{record['id']}") == record["tip"]
        assert outcomes(anyone) == ["accepted", "accepted"]
        assert "not on GitHub" in anyone.postern("publish", "--pr", cwd=clone, expect=2).stderr


def serve_ssh(user, listener):
    """OpenSSH's own server, as `user`, for each connection until the listener closes."""
    package = SOURCE / ".tools/openssh-server/usr"
    sshd = shutil.copy(package / "sbin/sshd", user.top)
    # The test's user may have no account, and both ends of ssh need one.
    accounts = user.write(
        user.top / "passwd", f"tester:x:{user.uid}:{user.uid}::{user.home}:/bin/sh\n"
    )
    groups = user.write(user.top / "group", f"tester:x:{user.uid}:\n")
    user.env |= {
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_PASSWD": str(accounts),
        "NSS_WRAPPER_GROUP": str(groups),
    }
    user.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    user.env["NSS_WRAPPER_DISABLE_DEEPBIND"] = "1"
    for name in ["host", "id"]:
        user.call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
    settings = [
        f"HostKey={user.home}/host",
        f"AuthorizedKeysFile={user.home}/id.pub",
        "StrictModes=no",
    ]
    # Since OpenSSH 9.8 the server is several programs.
    for part in package.glob("lib/openssh/sshd-*"):
        settings.append(f"{part.name.replace('-', '')}Path={shutil.copy(part, user.top)}")

    def accept():
        while True:
            try:
                connection, _ = listener.accept()
            except OSError:
                return
            with connection:
                ends = {"stdin": connection, "stdout": connection, "stderr": subprocess.DEVNULL}
                user.start(sshd, "-ie", "-f/dev/null", *[f"-o{x}" for x in settings], **ends)

    threading.Thread(target=accept, daemon=True).start()


def test_a_branch_goes_to_an_ssh_remote(anyone):
    clone = anyone.repo()
    anyone.git(anyone.home, "clone", "-q", "--bare", clone, "remote.git")
    anyone.sh(EDIT, cwd=clone)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serve_ssh(anyone, listener)
        url = f"ssh://tester@127.0.0.1:{listener.getsockname()[1]}{anyone.home}/remote.git"
        anyone.git(clone, "remote", "add", "backup", url)
        ssh = "ssh -F /dev/null -o StrictHostKeyChecking=accept-new"
        anyone.git(clone, "config", "core.sshCommand", ssh)
        flags = ["publish", "--remote", "backup", "--branch", "fix"]
        assert "Permission denied" in anyone.postern(*flags, cwd=clone, expect=2).stderr
        anyone.git(clone, "config", "core.sshCommand", f"{ssh} -i {anyone.home}/id")
        anyone.postern(*flags, cwd=clone)
        listener.shutdown(socket.SHUT_RDWR)
    assert anyone.git(anyone.home / "remote.git", "rev-parse", "fix") == anyone.record()["tip"]


def commit(name, message="Mine"):
    return f"echo work > {name}; git add {name}; git commit -qm {message}"


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase --no-edit"])
def test_what_the_run_pulled_is_not_its_work(anyone, project, clone, how):
    project.commit("main", {".github/workflows/ci.yml": "on: push\n"})
    pull_main = f"{commit('a')}; git pull -q {how} origin main"
    assert "refused" not in anyone.sh(pull_main, "--pr", cwd=clone).stderr
    (pull,) = project.pulls
    assert (pull["title"], "(1 file, +1 -0)" in pull["body"]) == ("Mine", True)
    before = project.objects()
    anyone.sh(f"{pull_main}; echo x >> .github/workflows/ci.yml", "--pr", cwd=clone, expect=123)
    assert "gate_github_write" in anyone.postern("publish", cwd=clone, expect=1).stderr
    assert project.objects() == before


def test_a_run_that_left_its_pushed_work_does_not_undo_it(anyone, project, clone):
    pushed = f"git switch -qc fix; {commit('a')}; git push -q origin HEAD:$POSTERN_BRANCH"
    flags = ["--push", "--pr"]
    anyone.sh(f"{pushed}; git switch -q -", *flags, cwd=clone)
    assert project.pulls[0]["title"] == "Mine"
    said = anyone.sh(f"{pushed}; git switch -q -; touch log", *flags, cwd=clone, expect=125).stderr
    assert "did not end on" in said
    assert project.git("show", f"postern/{anyone.record()['id']}:a") == "work"


def test_a_rewind_that_the_remote_refuses_is_not_accepted(anyone, project, clone):
    project.git("config", "receive.denyNonFastForwards", "true")
    script = f"{commit('a')}; {commit('b')}; git push -q; git reset -q --hard HEAD~; git push -f"
    anyone.sh(script, "--push", cwd=clone, expect=1)
    assert outcomes(anyone) == ["accepted", "rejected"]


@pytest.mark.parametrize(
    "script",
    [
        "cp draft.txt notes.txt",
        "mv draft.txt notes.txt; echo more >> notes.txt",
        "touch x; git add x; git stash -q; mv draft.txt notes.txt; echo more >> notes.txt",
        "mv draft.txt notes.txt; sed -i 's/^/    /; s/ r/  r/' notes.txt",
    ],
)
def test_uncommitted_work_does_not_leave_under_another_name(anyone, project, clone, script):
    anyone.write(clone / "draft.txt", "not ready\n" * 20)
    before = project.objects()
    assert "cannot be separated" in anyone.sh(script, "--pr", cwd=clone, expect=125).stderr
    assert project.objects() == before


def test_several_commits_are_listed_and_a_refused_title_is_not_kept(anyone, project, clone):
    anyone.sh(f"{commit('a', 'One')}; {commit('b', 'Two')}", "--pr", cwd=clone)
    assert "\n  - One\n  - Two\n" in project.pulls[0]["body"]
    key = make_key()
    anyone.postern("publish", "--title", key, cwd=clone, expect=1)
    assert key not in json.dumps(anyone.record())
    project.commit("release", {"version": "1\n"})
    anyone.postern("publish", "--pr-base", "release", cwd=clone)
    assert anyone.record()["publication"]["pull_request"]["base"] == "main"


TABLE = "|a" * 5000 + "|\n" + "|-" * 5000 + "|\n" + "x\n" * 9000 + "x"
SWELLING = {
    "table": TABLE,
    "quoted table": "> " + TABLE.replace("\n", "\r> "),
    "references": "[a]: /" + "u" * 4000 + "\n\n" + "[a]" * 1000,
}


@pytest.mark.parametrize("kind", SWELLING)
def test_a_body_that_is_crafted_to_swell_is_shown_as_code(anyone, project, clone, kind):
    anyone.sh("touch a", cwd=clone)
    body = anyone.write(anyone.home / "body", SWELLING[kind])
    anyone.postern("publish", "--body-file", body, cwd=clone)
    shown = SWELLING[kind].replace("\r", "\n")
    posted = project.pulls[0]["body"]
    # Newer releases of the parser stop expanding references by themselves; the rest is then cut.
    was_cut = kind == "references" and " …" in posted and "](/u" not in posted
    assert f"```text\n{shown}\n```" in posted or was_cut
    assert len(posted) <= 65536


def test_a_write_never_falls_back_from_the_app_to_the_user(anyone, hub):
    project = hub.add("acme/other", installation=0)
    hub.configure(anyone)
    clone = hub.clone(anyone, project)
    helper = f"!f() {{ echo username=x-access-token; echo password={hub.personal.value}; }}; f"
    anyone.git(clone, "config", "credential.helper", helper)
    said = anyone.sh(f"{commit('a')}; git push", "--push", cwd=clone, expect=1).stderr
    assert ("not installed" in said, project.git("branch", "--list", "postern/*")) == (True, "")


def test_the_door_does_not_follow_a_push_url_elsewhere(anyone, hub, clone):
    fork = hub.add("acme/fork")
    anyone.git(clone, "remote", "set-url", "--push", "origin", fork.url)
    said = anyone.sh(f"{commit('a')}; git push", "--push", cwd=clone, expect=128).stderr
    assert "is set to push to" in said


def test_revoking_ends_a_push_that_is_under_way(anyone, hub, project, clone):
    run = LiveRun(anyone, "--push", "--push-branch=work", cwd=clone)
    run.do(commit("a"))
    waiting = threading.Event()

    def delay(request, serve):
        if request.path.endswith("access_tokens") and b"write" in request.body:
            waiting.set()
            return Response(429, {"Retry-After": "20"}, '{"message": "Slow down"}')
        return serve()

    hub.meddle = delay
    run.send("git push")
    assert waiting.wait(30)
    hub.meddle = lambda _, serve: serve()
    anyone.postern("credential", "revoke")
    assert (run.result()[0], project.head("work")) == (1, None)


@pytest.mark.parametrize("repo", [".", "acme/project"])
def test_gh_fills_a_pull_request_from_the_commits(anyone, project, clone, repo):
    script = f"{commit('a')}; git push -q; gh pr create --fill"
    anyone.sh(script, "--push", "--repo", repo, cwd=clone)
    assert project.pulls[0]["title"] == "Mine"
