"""The operator's file and the repository's, as a run and the gate meet them."""

import json
import os
import signal

import pytest
from support.machine import default_limits
from support.policy import hosts, operator_config, policy, setting
from support.upstream import Response, Upstream

TIGHT = "limits:\n  memory: 1G\ngate:\n  protect: [infra/]\n"


def test_a_run_takes_everything_from_the_operators_file(anyone):
    key = "k-" + os.urandom(16).hex()
    anyone.write(anyone.home / "tools/note", "mounted\n")
    with Upstream(lambda request: Response(body="hello\n")) as upstream:
        anyone.write(anyone.home / ".config/postern/ca.pem", upstream.authority.path.read_text())
        operator_config(
            anyone,
            f"""
allow:
  - host: Narrow.test.
    routes: [GET /open]
credentials:
  API_KEY: [keyed.test]
  UNSET_KEY: other.test
env: {{MODE: fast, PASSED: }}
mounts: [~/tools]
upstream_cas: [ca.pem]
connect_to: ["::127.0.0.1:{upstream.port}"]
""",
        )
        script = """cat ~/tools/note; echo $MODE $PASSED
            curl -sf https://narrow.test/open
            curl -so /dev/null -w '%{http_code}\\n' https://narrow.test/shut
            curl -sf -H "Authorization: Bearer $API_KEY" https://keyed.test/"""
        result = anyone.sh(script, env={"API_KEY": key, "PASSED": "on"})

    assert result.stdout == "mounted\nfast on\nhello\n403\nhello\n"
    assert [request.path for request in upstream.requests] == ["/open", "/"]
    assert upstream.requests[1].headers["authorization"] == f"Bearer {key}"
    assert "config.yaml:7: $UNSET_KEY is not set" in result.stderr
    assert "other.test" not in hosts(anyone.record())


def test_flags_beat_the_file_which_beats_the_defaults_and_lists_add(anyone):
    path = operator_config(
        anyone,
        "allow: [a.test]\nlimits: {memory: 1G, pids: 64}\nenv: [MODE=file]\n"
        "connect_to: ['a.test:443:127.0.0.1:1']\n",
    )
    flags = ["--memory", "2G", "--allow", "b.test", "--env", "MODE=flag"]
    flags += ["--connect-to", "a.test:443:127.0.0.1:2"]

    assert anyone.sh("echo $MODE", *flags).stdout == "flag\n"

    record = anyone.record()
    assert hosts(record) == {"a.test": f"{path}:1", "b.test": "--allow"}
    assert record["policy"]["connect_to"][0] == "a.test:443:127.0.0.1:2"
    assert setting(record, "limits.memory") == ("2 GiB", "--memory")
    assert setting(record, "limits.pids") == ("64", f"{path}:2")
    assert setting(record, "limits.cpus") == (str(default_limits()["cpus"]), "default")
    assert record["limits"]["memory"]["value"] == 2 << 30
    assert record["limits"]["pids"]["value"] == 64


def test_config_replaces_the_usual_file_and_must_exist(anyone):
    operator_config(anyone, "allow: [usual.test]\n")
    other = anyone.write(anyone.home / "other.yaml", "allow: [other.test]\n")
    assert list(hosts(policy(anyone, None, "--config", other))) == ["other.test"]
    assert "cannot open gone.yaml" in anyone.sh("true", "--config", "gone.yaml", expect=125).stderr


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({".postern.yaml": "\nalow: [a.test]\n"}, '.postern.yaml:2: unknown key "alow"; did you'),
        ({".postern.yaml": "mounts: [/etc]\n"}, ':1: a repository cannot set "mounts"'),
        ({".postern.yaml": '"\\e[2J": 1\n'}, 'unknown key "\\x1b[2J"'),
        ({".postern.yaml": "#" * 300_000}, ".postern.yaml: over the limit of 256 KiB"),
        ({".postern.yaml/inner": TIGHT}, "must be a plain file"),
        ({".postern.yml": TIGHT}, "rename it to .postern.yaml"),
        ({".Postern.YAML": TIGHT}, ".Postern.YAML is not read"),
    ],
    ids=["unknown", "forbidden", "escape", "huge", "directory", "yml", "capitals"],
)
def test_a_bad_repository_file_stops_the_run_and_the_gate(anyone, files, says):
    repo = anyone.repo(files)
    for _ in ("cold", "warm"):
        result = anyone.sh("echo started", cwd=repo, expect=125)
        assert says in result.stderr
        assert result.stdout == ""
    assert says in anyone.postern("gate", "--base", "HEAD", cwd=repo, expect=2).stderr


def test_a_symlink_is_not_followed(anyone):
    repo = anyone.repo({"real.yaml": TIGHT})
    anyone.call("ln", "-s", "real.yaml", ".postern.yaml", cwd=repo)
    assert "must be a plain file" in anyone.sh("true", cwd=repo, expect=125).stderr


def test_the_file_is_the_base_commits(user):
    repo = user.repo({".postern.yaml": TIGHT, "sub/.postern.yaml": "nonsense", "sub/a": ""})
    user.write(repo / ".postern.yaml", "limits: {memory: 2G}\n")

    assert setting(policy(user, repo / "sub"), "limits.memory") == ("2 GiB", ".postern.yaml:1")
    at_head = policy(user, repo, "--ref", "HEAD")
    assert setting(at_head, "limits.memory") == ("1 GiB", ".postern.yaml:2")


def test_an_ignore_rule_does_not_switch_it_off(anyone):
    repo = anyone.repo()
    anyone.write(repo / ".postern.yaml", TIGHT)
    assert setting(policy(anyone, repo), "limits.memory")[0] == "1 GiB"

    anyone.write(repo / ".gitignore", "*.yaml\n")
    assert "git ignores .postern.yaml" in anyone.sh("true", cwd=repo, expect=125).stderr
    assert setting(policy(anyone, repo, "--ref", "HEAD"), "limits.memory")[1] == "default"

    anyone.git(repo, "add", "-f", ".postern.yaml")
    assert setting(policy(anyone, repo), "limits.memory")[0] == "1 GiB"


def test_a_sparse_checkout_does_not_hide_it(anyone):
    repo = anyone.repo({".postern.yaml": TIGHT, "in/a": ""})
    anyone.git(repo, "sparse-checkout", "set", "--no-cone", "/in/")
    assert not (repo / ".postern.yaml").exists()
    assert setting(policy(anyone, repo), "limits.memory")[0] == "1 GiB"


def test_a_run_cannot_change_the_policy_of_itself_or_the_next(user):
    repo = user.repo({".postern.yaml": TIGHT})
    user.sh("echo > .postern.yaml; mkdir infra; touch infra/x", cwd=repo, expect=123)

    refused = {finding["path"] for finding in user.record()["gate"]["findings"]}
    assert refused == {".postern.yaml", "infra/x"}
    assert policy(user, repo)["gate_settings"]["protect"] == ["infra/"]


def test_the_repositorys_time_limit_ends_the_run_unless_a_flag_sets_one(anyone):
    repo = anyone.repo({".postern.yaml": "limits: {timeout: 200ms}\n"})
    anyone.sh("exec tail -f /dev/null", cwd=repo, expect=124)
    assert setting(policy(anyone, repo, "--timeout", "1h"), "limits.timeout") == ("1h", "--timeout")


def test_required_refuses_a_limit_that_cannot_be_held(anyone):
    anyone.sh("true", "--cpus", "0.5")
    if anyone.record()["limits"]["cpus"]["state"] != "none":
        pytest.skip("this user has a cgroup, so every limit is held")
    operator_config(anyone, "limits: {required: true}\n")

    result = anyone.sh("echo started", "--cpus", "0.5", expect=125)

    assert "cannot enforce the cpus limit" in result.stderr
    assert result.stdout == ""
    anyone.sh("true", "--cpus", "1", "--timeout", "0")


def test_the_operator_can_unprotect_and_set_the_gates_limits(anyone):
    repo = anyone.repo()
    anyone.sh("touch .envrc", cwd=repo, expect=123)
    operator_config(anyone, "gate: {unprotect: [.envrc], limits: {files: 1}}\n")
    anyone.sh("touch .envrc", cwd=repo)
    anyone.sh("touch a b", cwd=repo, expect=123)
    assert anyone.record()["gate"]["findings"][0]["code"] == "diff_too_large"


def test_a_recovered_run_is_judged_by_the_settings_it_began_with(anyone):
    repo = anyone.repo()
    path = operator_config(anyone, TIGHT)
    script = "mkdir infra; touch infra/x; echo ready; exec tail -f /dev/null"
    run = anyone.start("postern", "run", "--", "sh", "-c", script, cwd=repo)
    assert run.stdout.readline() == "ready\n"
    run.send_signal(signal.SIGKILL)
    run.communicate()
    path.unlink()

    anyone.postern("ls")

    record = anyone.record()
    assert record["status"] == "interrupted"
    assert [finding["path"] for finding in record["gate"]["findings"]] == ["infra/x"]


def test_the_gate_command_reads_the_base_and_not_the_head(anyone):
    repo = anyone.repo({".postern.yaml": TIGHT, "sub/a": ""})
    anyone.commit(repo, {".postern.yaml": "nonsense", "infra/x": "x"})

    gate = anyone.postern("gate", "--base", "HEAD~1", "--json", cwd=repo / "sub", expect=1)

    refused = {finding["path"] for finding in json.loads(gate.stdout)["findings"]}
    assert refused == {".postern.yaml", "infra/x"}
