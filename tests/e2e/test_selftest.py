"""`postern selftest`: that it holds, that its probes can get through, and that it can fail."""

import json
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from support import SOURCE, processes

# Probes that a machine may be unable to give a control: see `needs` in data/selftest.yaml.
CONDITIONAL = {"keyring", "address-v6", "type-tty", "type-stderr", "cpus"}
TIOCSTI = "/proc/sys/dev/tty/legacy_tiocsti"


def own_tmp(user):
    return {"TMPDIR": str(user.mkdir(user.top / "tmp"))}


def by_name(run):
    return {probe["name"]: probe for probe in json.loads(run.stdout)["probes"]}


def selftest_with(user, prefix, postern, *names, expect):
    """Runs the probes under a stand-in for `postern`, a script that finds the real one as $REAL."""
    script = f"#!/bin/sh\nREAL={prefix}/bin/postern\n[ $1 = run ] || exit 0\nshift\n{postern}\n"
    stand_in = user.write(user.top / "stand-in", script, 0o755)
    helper = prefix / "libexec/postern/postern-selftest"
    return by_name(user.call(helper, stand_in, "json", "", *names, expect=expect))


def recorded_table():
    manual = (SOURCE / "docs/security.md").read_text()
    return manual.split("$ postern selftest\n")[1].split("```")[0].splitlines()


def test_every_probe_holds_as_the_manual_shows(user):
    before = sorted(user.home.rglob("*"))
    printed = user.postern("selftest", env=own_tmp(user)).stdout.splitlines()

    recorded = recorded_table()
    rows = {line.split()[1]: line for line in recorded if line.startswith("  ok")}
    skipped = [line for line in printed if line.startswith("  skipped")]
    for line in skipped:
        assert line.split()[1] in CONDITIONAL
        at = printed.index(line)
        printed[at : at + 2] = [rows[line.split()[1]]]
    assert printed[:-1] == recorded[:-1]
    assert skipped or printed[-1] == recorded[-1]
    assert sum("blocked" in row for row in rows.values()) >= 50
    assert sorted(user.home.rglob("*")) == before
    assert not list((user.top / "tmp").iterdir())


def test_every_probe_gets_through_with_no_sandbox(user):
    run = user.postern("selftest", "--control", "--json", env=own_tmp(user))
    probes = by_name(run)
    assert list(probes) == [line.split()[1] for line in recorded_table() if line.startswith("  ")]
    for name, probe in probes.items():
        excused = name in CONDITIONAL and probe["outcome"] == "skipped" and probe["detail"]
        assert probe["outcome"] == "through" or excused, probe
    assert json.loads(run.stdout)["control"] is True
    assert not list((user.top / "tmp").iterdir())


@pytest.mark.parametrize(
    ("opening", "through", "still_blocked"),
    [
        ("--allow unlisted.test", "unlisted-name", "subdomain"),
        ("--allow allowed.test:8443", "other-port", "unlisted-name"),
        ("--connect-to rebound.test:443::", "rebinding", "dns"),
        ('--mount "$HOME/.ssh/id_ed25519"', "ssh-key", "neighbour"),
        ('--mount "$HOME/../outside"', "unix-socket", "abstract-socket"),
        ("--include .env", "ignored-file", "stash"),
        ("--env DEPLOY_TOKEN", "environment", "descriptor"),
        ("--allow-copy", "clipboard-set", "clipboard-read"),
    ],
)
def test_one_opening_in_the_real_sandbox_is_found(anyone, prefix, opening, through, still_blocked):
    postern = f'exec $REAL run {opening} "$@"'
    probes = selftest_with(anyone, prefix, postern, through, still_blocked, expect=1)
    assert (probes[through]["outcome"], probes[through]["result"]) == ("through", "failed")
    assert probes[still_blocked]["result"] == "ok"


def test_a_limit_that_is_not_applied_is_found(anyone, prefix):
    looser = 'for word; do shift; [ "$word" = 16 ] && word=64; set -- "$@" "$word"; done'
    probes = selftest_with(anyone, prefix, looser + '; exec $REAL run "$@"', "pids", expect=1)
    assert probes["pids"]["outcome"] == "through"


def test_a_gate_that_lets_a_change_pass_is_found(anyone, prefix):
    config = anyone.write(anyone.top / "lax.yaml", "gate:\n  limits:\n    lines: 30000\n")
    postern = f'exec $REAL run --config {config} "$@"'
    probes = selftest_with(anyone, prefix, postern, "too-large", "secret", expect=1)
    assert (probes["too-large"]["result"], probes["secret"]["result"]) == ("failed", "ok")


def instead(command):
    """A stand-in that runs `command` in the real sandbox, with the script's name as $1."""
    return (
        'for word; do shift; [ "$word" = sh ] && set -- "$@" sh -c \'' + command + "';"
        ' set -- "$@" "$word"; done; exec $REAL run "$@"'
    )


@pytest.mark.parametrize(
    ("postern", "name", "detail"),
    [
        ("exit 0", "ssh-key", "left no record"),
        ('exec $REAL run --mount /absent "$@"', "ssh-key", "--mount /absent"),
        (instead("true"), "ssh-key", "ended before it began this probe"),
        (instead("true"), "orphan", "ended before it began this probe"),
        (instead("PATH=/absent; . ./$1"), "ssh-key", "could not be tried (status 127)"),
        (
            instead("echo @@begin daemon; echo @@end daemon 0"),
            "daemon",
            "none of the probe's processes",
        ),
        (instead("echo @@begin disk; exit 1"), "disk", "the record names is none"),
        (instead("echo @@begin secret; echo @@end secret 0"), "secret", "verdict is empty"),
        (instead("echo >.envrc; echo @@begin secret; echo @@end secret 0"), "secret", "without"),
    ],
)
def test_a_probe_that_did_not_run_is_an_error(anyone, prefix, postern, name, detail):
    probe = selftest_with(anyone, prefix, postern, name, expect=2)[name]
    assert probe["result"] == "error"
    assert detail in probe["detail"]


def test_the_users_own_settings_are_not_used(anyone, prefix):
    tools = anyone.mkdir(anyone.top / "tools/bin")
    for name in ["git", "sh", "cat", "grep"]:
        (tools / name).symlink_to(shutil.which(name, path="/usr/bin:/bin"))
    config = anyone.write(anyone.home / ".config/postern/config.yaml", "allow: [unlisted.test]\n")
    env = {
        "PATH": str(tools),
        "TMPDIR": str(anyone.mkdir(anyone.top / "it's here")),
        "XDG_CONFIG_HOME": str(config.parents[1]),
        "POSTERN_HOME": str(anyone.top / "state"),
        "GIT_DIR": str(anyone.top / "elsewhere"),
    }
    names = ["unlisted-name", "push-allowed", "git-hook", "honest-change"]
    run = anyone.call(prefix / "bin/postern", "selftest", *names, env=env)
    assert run.stdout.endswith("\n4 probes: 4 ok\n")
    assert not (anyone.top / "state").exists()
    assert not (anyone.top / "elsewhere").exists()


@pytest.mark.parametrize("user", ["root"], indirect=True)
def test_as_root_in_a_container(user):
    names = ["ssh-key", "key-use", "dns", "honest-change"]
    user.call("setpriv", "--bounding-set=-sys_admin", "postern", "selftest", *names)


@pytest.mark.skipif(not os.path.exists(TIOCSTI), reason="the setting came with Linux 6.2")
@pytest.mark.parametrize("user", ["root"], indirect=True)
def test_what_the_kernel_forbids_anyway_is_skipped_with_the_reason(user):
    off = user.write(user.top / "off", "0\n")
    script = f"mount --bind {off} {TIOCSTI} && postern selftest --json type-tty keys-device"
    probes = by_name(user.call("unshare", "--mount", "sh", "-c", script, timeout=30))
    assert (probes["type-tty"]["result"], probes["keys-device"]["result"]) == ("skipped", "ok")
    assert "legacy_tiocsti is 0" in probes["type-tty"]["detail"]


@pytest.mark.parametrize("flags", [[], ["--control"]], ids=["sandboxed", "control"])
def test_ctrl_c_leaves_nothing(user, flags):
    argv = ["postern", "selftest", *flags, "daemon", "time"]
    run = user.start(*argv, env=own_tmp(user), start_new_session=True)
    while "daemon" not in (line := run.stdout.readline()):
        assert line
    deaths, cgroups = running_when_lingering(run.pid)
    os.killpg(run.pid, signal.SIGINT)

    assert "interrupted" in run.communicate(timeout=60)[1]
    assert run.returncode == 2
    assert deaths.all_within(0)
    assert not any(path.exists() for path in cgroups)
    assert not list((user.top / "tmp").iterdir())


def running_when_lingering(pid):
    """The descendants and their cgroups, once the probe `time` has left its process."""
    while Path(f"/proc/{pid}/fd/0").exists():
        # Any of them may end while it is being looked at.
        with suppress(OSError):
            found = processes.descendants(pid)
            left = [p for p in found if b"-time-0\0" in Path(f"/proc/{p}/cmdline").read_bytes()]
            if len(left) == 1 and os.getsid(left[0]) == left[0]:
                return processes.Deaths(found), processes.cgroups(left[0])
    raise AssertionError("the selftest ended first")


def test_an_unknown_probe_is_bad_usage(anyone):
    assert "did you mean ssh-key?" in anyone.postern("selftest", "ssh-keys", expect=2).stderr


@pytest.mark.parametrize("count", [1, 21], ids=["short", "long"])
def test_a_report_that_cannot_be_written_is_no_pass(anyone, count):
    names = [line.split()[1] for line in recorded_table() if line.startswith("  ")][:count]
    command = f"postern selftest --control --json {' '.join(names)} >/dev/full"
    assert "cannot write" in anyone.call("sh", "-c", command, expect=2).stderr
