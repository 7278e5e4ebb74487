"""`postern doctor` on this machine, and with parts of it taken away inside namespaces."""

import json
import shutil

import pytest


def checks_of(result):
    report = json.loads(result.stdout)
    assert report["format"] == 1
    assert report["ready"] == (result.returncode == 0)
    return {check["name"]: check for check in report["checks"]}


def failed(checks):
    return {name for name, check in checks.items() if check["status"] == "fail"}


def mend(check):
    return "\n".join([check["advice"] or "", *check["commands"]])


def test_it_foretells_what_a_run_gets(user):
    checks = checks_of(user.postern("doctor", "--json"))
    user.sh("true")

    assert failed(checks) == set()
    assert checks["state"]["detail"] == str(user.state)
    assert checks["git"]["detail"] in user.git(user.home, "version")
    words = {"enforced": "enforced", "watched": "watched", "none": "not held"}
    limits = user.record()["limits"]
    for name in ["pids", "memory", "cpus", "disk"]:
        assert words[limits[name]["state"]] in checks[f"{name}_limit"]["detail"]


def test_the_plain_report(anyone):
    shown = anyone.postern("doctor").stdout

    assert "ok    user namespaces  available\n" in shown
    assert shown.endswith("Runs can start on this machine.\n")
    assert "\x1b" not in shown


def unshared(script):
    return ["unshare", "-rm", "sh", "-ec", f'{script}; exec "$@"', "sh"]


def without(call):
    inject = ["-e", f"trace={call}", "-e", f"inject={call}:error=ENOSYS"]
    # LeakSanitizer cannot work in a process that is being traced.
    return ["strace", "-fo", "/dev/null", *inject, "-E", "ASAN_OPTIONS=detect_leaks=0"]


@pytest.mark.parametrize(
    ("wrapper", "check", "says"),
    [
        pytest.param(
            unshared("echo 0 > /proc/sys/user/max_user_namespaces"),
            "user_namespaces",
            "sysctl -w user.max_user_namespaces=",
            id="no-user-namespaces",
        ),
        pytest.param(
            unshared("mount --bind /dev/null /proc/version"), "sandbox", "/proc", id="masked-proc"
        ),
        pytest.param(without("landlock_create_ruleset"), "landlock", "lsm=", id="no-landlock"),
        pytest.param(["env", "POSTERN_HOME=/dev/null/x"], "state", "POSTERN_HOME", id="no-state"),
    ],
)
def test_what_stops_a_run_gets_its_mend(anyone, wrapper, check, says):
    checks = checks_of(anyone.call(*wrapper, "postern", "doctor", "--json", expect=1))

    assert failed(checks) - {"sandbox"} == {check} - {"sandbox"}
    assert says in mend(checks[check])
    anyone.call(*wrapper, "postern", "run", "--no-repo", "--", "true", expect=125)


def test_a_namespace_alone_is_no_fault(anyone):
    anyone.call(*unshared("true"), "postern", "doctor")


def test_missing_git(anyone, prefix):
    result = anyone.postern("doctor", "--json", env={"PATH": f"{prefix}/bin"}, expect=1)

    assert failed(checks_of(result)) == {"git"}


def test_umoci_is_looked_for(anyone, prefix):
    tools = anyone.mkdir(anyone.home / "bin")
    (tools / "git").symlink_to("/usr/bin/git")

    def detail():
        result = anyone.postern("doctor", "--json", env={"PATH": f"{prefix}/bin:{tools}"})
        return checks_of(result)["umoci"]["detail"]

    assert "apt install umoci" in detail()
    anyone.write(tools / "umoci", "", 0o755)
    assert detail() == "optional; installed"


def test_each_missing_helper_is_named(anyone, prefix):
    copy = shutil.copytree(prefix, anyone.top / "copy")
    helpers = list(copy.glob("libexec/postern/*"))
    assert helpers
    for helper in helpers:
        helper.chmod(0o644)
        checks = checks_of(anyone.call(copy / "bin/postern", "doctor", "--json", expect=1))
        assert helper.name in checks["helpers"]["detail"]
        helper.chmod(0o755)


@pytest.mark.parametrize("argv", [["now"], ["--jsno"], ["--json", "--apparmor-profile"]])
def test_bad_usage(anyone, argv):
    assert "postern doctor --help" in anyone.postern("doctor", *argv, expect=2).stderr
