"""A repository widens its policy only within the ceiling, or after `postern trust`."""

import json
import os
import pty
import shutil

import pytest
from support.machine import default_limits
from support.policy import hosts, npm_lockfile, operator_config, policy, setting, waiting
from support.upstream import Response, Upstream

ASKS = "allow: [a.test]\n"


def test_a_host_is_reached_only_between_trust_and_revoke(user):
    repo = user.repo({".postern.yaml": ASKS})
    with Upstream(lambda request: Response(body="reached")) as upstream:

        def fetch():
            return user.sh("curl -s https://a.test/ || true", *upstream.flags("a.test"), cwd=repo)

        before = fetch()
        assert before.stdout == ""
        assert before.stderr.count("postern trust") == 1
        assert waiting(user.record()) == ["allow a.test"]

        shown = user.postern("trust", cwd=repo).stdout
        assert "allow a.test" in shown
        assert ".postern.yaml:1" in shown
        trusted = fetch()
        assert trusted.stdout == "reached"
        assert "postern trust" not in trusted.stderr

        user.postern("trust", "--revoke", cwd=repo)
        assert fetch().stdout == ""
    assert len(upstream.requests) == 1


def test_a_changed_request_waits_again_and_an_unrelated_change_does_not(anyone):
    narrow = "allow: [{host: a.test, routes: [GET /a]}]\nlimits: {memory: 8192G}\n"
    repo = anyone.repo({".postern.yaml": narrow, "package-lock.json": npm_lockfile("npm.test")})
    assert len(waiting(policy(anyone, repo))) == 3
    anyone.postern("trust", cwd=repo)

    bumped = npm_lockfile("npm.test", "2.0.0")
    anyone.commit(repo, {".postern.yaml": "# Why\n" + narrow, "package-lock.json": bumped})
    same = policy(anyone, repo)
    assert waiting(same) == []
    assert setting(same, "limits.memory") == ("8 TiB", ".postern.yaml:3")
    (registry,) = [rule for rule in same["policy"]["allow"] if rule["target"] == "npm.test"]
    assert registry["read_only"]

    wider = "allow: [a.test, npm.test]\nlimits: {memory: 8193G}\n"
    anyone.commit(repo, {".postern.yaml": wider, "package-lock.json": npm_lockfile("new.test")})
    changed = policy(anyone, repo)
    assert len(waiting(changed)) == 4
    assert not {"a.test", "npm.test", "new.test"} & hosts(changed).keys()
    assert setting(changed, "limits.memory") == (f"{default_limits()['memory']} GiB", "default")


def test_trust_is_for_one_repository_and_its_work_trees(anyone):
    repo = anyone.repo({".postern.yaml": ASKS})
    anyone.git(repo, "remote", "add", "origin", "git@forge.test:ann/one.git")
    anyone.postern("trust", cwd=repo)

    anyone.git(repo, "worktree", "add", "-q", "../linked")
    assert "a.test" in hosts(policy(anyone, anyone.home / "linked"))
    twin = anyone.repo({".postern.yaml": ASKS}, name="twin")
    anyone.git(twin, "remote", "add", "origin", "git@forge.test:ann/one.git")
    assert "a.test" not in hosts(policy(anyone, twin))
    anyone.git(repo, "remote", "set-url", "origin", "git@forge.test:bob/two.git")
    assert "a.test" not in hosts(policy(anyone, repo))


def test_the_ceiling_needs_no_trust(anyone):
    operator_config(anyone, "ceiling: ['*.corp.test']\n")
    repo = anyone.repo(
        {
            ".postern.yaml": "allow: [docs.corp.test, a.test]\n",
            "web/package-lock.json": npm_lockfile("npm.corp.test"),
        }
    )
    described = policy(anyone, repo)
    assert hosts(described)["docs.corp.test"] == ".postern.yaml:1"
    assert hosts(described)["npm.corp.test"] == "web/package-lock.json"
    assert "*.corp.test" not in hosts(described)
    assert waiting(described) == ["allow a.test"]


@pytest.mark.parametrize(("answer", "status"), [("y\n", 0), ("\n", 1), ("no\n", 1)])
def test_on_a_terminal_it_asks_and_grants_only_what_it_showed(anyone, answer, status):
    repo = anyone.repo({".postern.yaml": ASKS})
    ours, theirs = pty.openpty()
    with open(ours, "w") as keyboard:
        trust = anyone.start("postern", "trust", cwd=repo, stdin=theirs)
        os.close(theirs)
        assert "asks for" in trust.stdout.readline()
        anyone.write(repo / ".postern.yaml", "allow: [a.test, late.test]\n")
        keyboard.write(answer)
        keyboard.flush()
        trust.communicate()
    assert trust.returncode == status
    assert list(hosts(policy(anyone, repo))) == (["a.test"] if status == 0 else [])


def test_what_could_not_be_shown_is_not_granted(anyone):
    repo = anyone.repo({".postern.yaml": ASKS})
    with open("/dev/full", "w") as full:
        trust = anyone.start("postern", "trust", cwd=repo, stdout=full)
        assert "could not be shown" in trust.communicate()[1]
    assert trust.returncode == 1
    assert waiting(policy(anyone, repo)) == ["allow a.test"]


def test_list_and_revoke_after_the_repository_is_gone(anyone):
    repo = anyone.repo({".postern.yaml": ASKS})
    assert "is not trusted" in anyone.postern("trust", "--revoke", cwd=repo, expect=1).stderr
    anyone.postern("trust", "--repo", repo)
    assert anyone.postern("trust", "--list").stdout == f"{repo}\n  allow a.test\n"
    shutil.rmtree(repo)

    anyone.postern("trust", "--revoke", "--repo", repo)

    assert json.loads(anyone.postern("trust", "--list", "--json").stdout) == []


def test_a_damaged_store_stops_the_run_and_names_the_file(anyone):
    repo = anyone.repo({".postern.yaml": ASKS})
    anyone.postern("trust", cwd=repo)
    (entry,) = (anyone.state / "trust").iterdir()
    entry.write_text("{")
    assert f"{entry} is damaged" in anyone.sh("true", cwd=repo, expect=125).stderr


def test_the_gate_command_widens_only_after_trust(anyone):
    operator_config(anyone, "gate: {limits: {files: 1}}\n")
    repo = anyone.repo({".postern.yaml": "gate: {limits: {files: 2}}\n"})
    anyone.commit(repo, {"a": "a", "b": "b"})
    assert "postern trust" in anyone.postern("gate", "--base", "HEAD~1", cwd=repo, expect=1).stderr
    anyone.postern("trust", cwd=repo)
    anyone.postern("gate", "--base", "HEAD~1", cwd=repo)
