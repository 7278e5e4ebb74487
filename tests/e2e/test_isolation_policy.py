"""Which back end a run gets, here and on a server."""

import json

import pytest
from support.policy import operator_config, policy, waiting
from support.waiting import until
from test_server_queue import serve
from test_setup import setups

WARNING = "runs on the host with no sandbox"
# A VM that cannot start, on any machine.
NO_VM = "vm: {emulate: true, kernel: /no/such/kernel}\n"


def settled(user, repo=None, *flags):
    return policy(user, repo, *flags)["isolation"]


def refusal(user, *flags, **options):
    return user.sh("echo ran", *flags, expect=125, **options).stderr


@pytest.mark.parametrize(
    "config, flags, kind",
    [
        ("", [], "namespace"),
        ("isolation: gvisor", [], "gvisor"),
        ("isolation: vm", ["--isolation=local"], "local"),
        ("isolation: {minimum: gvisor}", [], "gvisor"),
        ("isolation: {minimum: gvisor}", ["--isolation=VM"], "vm"),
        ("isolation: {kind: local, minimum: [vm, gvisor]}", [], "vm"),
        ("isolation: {tiers: {public: vm}}", [], "namespace"),
        ("isolation: {kind: gvisor, tiers: {Public: vm}}", ["--tier=public"], "vm"),
        ("isolation: {tiers: {private: gvisor}}", [], "gvisor"),
        ("isolation: {profiles: {research: vm}}", [], "namespace"),
        ("isolation: {profiles: {research: vm}}", ["--profile=research"], "vm"),
        ("isolation: local", ["--tier=public"], "namespace"),
        ("isolation: local", ["--profile=review"], "namespace"),
    ],
)
def test_the_strongest_minimum_holds(anyone, config, flags, kind):
    operator_config(anyone, config)
    assert settled(anyone, None, *flags)["kind"] == kind


@pytest.mark.parametrize(
    "config, flags, words",
    [
        ("isolation: {minimum: vm}", ["--isolation=gvisor"], "below the minimum of vm"),
        ("", ["--isolation=local", "--tier=public"], "that the public tier demands"),
        ("", ["--root-in-vm"], "can be root only in a VM"),
        ("isolation: {minimum: local}", [], "cannot be demanded"),
        ("isolation: {tiers: {pubilc: vm}}", [], "is not private or public"),
        ("isolation: {profiles: {codng: vm}}", [], "is not one of coding"),
        ("isolation: {tiers: vm}", [], "expected a name and its least isolation"),
    ],
)
def test_a_contradiction_or_a_slip_starts_nothing(anyone, config, flags, words):
    operator_config(anyone, config)
    assert words in refusal(anyone, *flags)


def test_a_repository_may_decline_root_and_a_flag_does_not_overrule_it_in_silence(anyone):
    operator_config(anyone, "isolation: vm\nvm: {root: true}\n")
    repo = anyone.repo({".postern.yaml": "vm: {root: false}\n"})
    assert not settled(anyone, repo)["root"]
    (warning,) = policy(anyone, repo, "--root-in-vm")["warnings"]
    assert "overrides the tighter false of .postern.yaml:1" in warning


def test_a_repository_may_only_raise_it(anyone):
    repo = anyone.repo({".postern.yaml": "isolation: gvisor\nvm: {root: true}\n"})
    wanted = {"kind": "gvisor", "minimum": "gvisor", "origin": ".postern.yaml:1", "root": False}
    assert settled(anyone, repo) == wanted
    assert ".postern.yaml:1 demands" in refusal(anyone, "--isolation=namespace", cwd=repo)

    operator_config(anyone, "isolation: vm")
    described = policy(anyone, repo)
    assert (described["isolation"]["kind"], described["isolation"]["root"]) == ("vm", False)
    assert waiting(described) == ["vm.root true"]
    anyone.postern("trust", cwd=repo)
    assert settled(anyone, repo)["root"]

    for text, words in [
        ("isolation: local", "cannot be demanded"),
        ("isolation: {kind: namespace}", "a repository cannot set"),
        ("vm: {emulate: true}", "a repository cannot set"),
        ("vm: {kernel: /boot/mine}", "a repository cannot set"),
    ]:
        anyone.commit(repo, {".postern.yaml": text})
        assert words in refusal(anyone, cwd=repo)


def test_a_project_has_its_minimum(anyone, hub, project):
    projects = f"projects: {{shop: [{project.name}], blog: [{project.name}]}}\n"
    hub.configure(anyone, more=projects + "isolation: {projects: {shop: vm}}\n")
    for name, kind in [("shop", "vm"), ("blog", "namespace")]:
        described = json.loads(anyone.postern("policy", "--json", "--project", name).stdout)
        assert described["isolation"]["kind"] == kind


def test_local_warns_even_when_asked_to_be_quiet(anyone):
    assert WARNING not in anyone.sh("true").stderr
    operator_config(anyone, "isolation: local")
    assert WARNING in anyone.sh("true", "--quiet", expect=None).stderr


def test_a_follow_up_keeps_the_minimum(anyone):
    operator_config(anyone, "isolation: {minimum: namespace}")
    anyone.sh("true")
    first = anyone.record()
    assert first["isolation"]["kind"] == "namespace"
    operator_config(anyone, "")
    assert f"run {first['id']} demands" in refusal(anyone, "--continue", "--isolation=local")


def test_a_setup_and_a_review_do_not_step_down(anyone):
    repo = anyone.repo({".postern.yaml": "setup: touch made\n"})
    anyone.commit(repo, {"a.txt": "a\n"})
    answer = """echo '{"summary": "Read it.", "findings": []}' >findings.json"""
    review = ["review", "--base=HEAD~", "--", "sh", "-c", answer]
    anyone.postern(*review, cwd=repo)

    operator_config(anyone, NO_VM + "isolation: {profiles: {coding: vm, review: vm}}")
    assert "setup: " in refusal(anyone, cwd=repo)
    assert anyone.postern(*review, cwd=repo, expect=None).returncode != 0
    for record in anyone.record(), anyone.record(setups(anyone)[0]["id"]):
        assert (record["status"], record["isolation"]["kind"]) == ("failed", "vm")


def claim(team, isolation=None):
    offer = {"isolation": isolation} if isolation else {}
    token = team.worker_token()
    return until(lambda: team.using(token).post("/worker/claim", worker="w", protocol=1, **offer))


def test_a_run_goes_only_to_a_worker_that_has_its_isolation(site, project):
    site.configure("isolation: {tiers: {public: vm}, projects: {shop: gvisor}}\n")
    team = serve(site, project)
    team.post("/projects", name="shop")
    team.post("/projects", name="blog", options={"settings": {"isolation.minimum": "vm"}})
    by_tier = team.start("true", tier="public")
    by_settings = team.start("true", project="blog", settings={"isolation.minimum": "namespace"})
    by_name = team.start("true", project="shop")
    by_request = team.start("true", settings={"isolation.minimum": "gvisor"})
    plain = team.start("true")
    for offer, run, least in [
        (None, plain, None),
        ("gvisor", by_name, "gvisor"),
        ("gvisor", by_request, "gvisor"),
        ("vm", by_tier, "vm"),
        ("vm", by_settings, "vm"),
    ]:
        order = claim(team, offer)
        assert (order["id"], order.get("isolation")) == (run["id"], least)
    notice = next(data for kind, data in team.events(by_tier) if kind == "notice")
    assert notice["text"] == "the run waits for a worker whose isolation is at least vm"

    earlier = team.start("true", project="shop")
    later = team.start("true", settings={"isolation.minimum": "gvisor"})
    team.call("PUT", "/projects/shop", {"options": {"settings": {"isolation.minimum": "vm"}}})
    assert [claim(team, "gvisor")["id"], claim(team, "vm")["id"]] == [later["id"], earlier["id"]]


def test_a_thread_stays_behind_the_walls_that_it_has_had(site, project):
    team = serve(site, project)
    thread = team.post("/threads")
    order = claim(team, "vm")
    lease = team.using(order["lease"])
    lease.post(f"/leases/{thread['id']}/report", serial=1, end={"outcome": "retry"})
    team.reaches(thread, "queued")
    site.sql("UPDATE runs SET due = 0")
    plain = team.start("true")
    assert [claim(team, "gvisor")["id"], claim(team, "vm")["id"]] == [plain["id"], thread["id"]]


def test_a_server_with_two_members_refuses_local(site, project):
    site.configure("isolation: local\n")
    team = serve(site, project, "--slots=1")
    assert "cannot be demanded" in team.refusal(
        "POST", "/runs", command=["true"], settings={"isolation.minimum": "local"}
    )
    assert "is more than" in team.refusal(
        "POST", "/runs", command=["true"], settings={"isolation.kind": "local"}
    )
    alone = team.ended(team.start("true"))
    assert alone["record"]["isolation"]["kind"] == "local"
    team.post("/members", name="second", role="member")
    run = team.ended(team.start("echo ran"))
    assert (run["status"], team.log(run)) == ("failed", "")
    assert "more than one member refuses isolation local" in run["reason"]


def test_a_worker_fails_what_it_cannot_give(site, project):
    site.configure(NO_VM)
    team = serve(site, project, "--slots=1")
    team.sh("true", repository=project.name)
    project.commit("main", {".postern.yaml": "isolation: vm\n"})
    run = team.ended(team.start("echo ran", repository=project.name))
    assert run["status"] == "failed" and "ran" not in team.log(run)
    site.configure(NO_VM + "isolation: vm\n")
    with pytest.raises(AssertionError, match="the sandbox did not pass its check"):
        site.work(team)
