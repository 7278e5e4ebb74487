"""What is particular to each back end. tests/support/backends.py has what they all must pass."""

import hashlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import backends, processes
from support.preview import dashboard, start_app
from support.upstream import Response, Upstream
from support.waiting import until

guest = pytest.mark.guest
WARNING = "runs on the host with no walls"
WAIT = ["--", "sh", "-c", "echo up; read go"]


def vm(user, *more):
    return [*backends.flags(user.prefix, "vm"), *more]


def start_waiting(user, *flags, **options):
    run = user.start("postern", "run", "--no-repo", *flags, *WAIT, stdin=-1, **options)
    assert run.stdout.readline() == "up\n", run.communicate()
    return run


def test_local_has_the_host_and_still_meets_the_gate(user):
    repo = user.repo()
    canary = user.write(user.home / "canary", "seen\n", 0o600)
    with Upstream(lambda _: Response(body="served\n"), tls=False) as server:
        script = f"""cat {canary}; curl -s http://127.0.0.1:{server.port}/; echo "$MINE $KEY"
            echo out >~/written; echo new >hello.txt; git commit -qam Edit"""
        flags = ["--isolation=local", "--credential=KEY=api.test"]
        run = user.sh(script, *flags, cwd=repo, env={"MINE": "mine", "KEY": "made-up-key-value"})
    assert run.stdout == "seen\nserved\nmine made-up-key-value\n" and WARNING in run.stderr
    assert "made-up-key-value" not in user.postern("log").stdout
    assert (user.home / "written").exists() and (repo / "hello.txt").read_text() == "hello\n"
    user.postern("apply")
    assert (repo / "hello.txt").read_text() == "new\n"

    user.sh("mkdir .github; echo x >.github/a", flags[0], "--apply", cwd=repo, expect=123)
    assert not (repo / ".github").exists()


def test_a_local_thread_warns_at_each_command_and_ends_whole(anyone):
    thread = anyone.postern("thread", "new", "--no-repo", "--isolation=local").stdout.strip()
    script = "setsid flock ~/lock sleep 99 & until ! flock -n ~/lock true; do :; done"
    assert WARNING in anyone.postern("thread", "exec", thread, "--", "sh", "-c", script).stderr
    anyone.postern("thread", "stop", thread)
    anyone.call("flock", "-n", "lock", "true")


def test_a_back_end_that_is_missing_is_an_error(anyone):
    bare = anyone.mkdir(anyone.home / "bin")
    (bare / "postern").symlink_to(anyone.prefix / "bin/postern")
    for name, program in [("gvisor", "runsc"), ("vm", "qemu-system-x86_64")]:
        flags = [f"--isolation={name}", "--emulate"]
        run = anyone.sh("echo ran", *flags, env={"PATH": str(bare)}, expect=125)
        assert run.stdout == "" and f"isolation {name} is not available" in run.stderr
        assert program in run.stderr or os.uname().machine != "x86_64"
    assert "no walls to test" in anyone.postern("selftest", "--isolation=local", expect=2).stderr


@guest
@pytest.mark.parametrize("name", backends.NAMES)
def test_the_kernel_is_its_own_and_what_runs_it_is_confined(user, name):
    flags = backends.flags(user.prefix, name)
    seen = user.sh("uname -r; tail -n +3 /proc/net/dev | cut -d: -f1; ls /", *flags).stdout.split()
    assert seen[0] != os.uname().release and seen[1:3] == ["lo", "bin"]
    assert user.record()["isolation"]["kind"] == name
    if os.geteuid() != 0:
        pytest.skip("needs root, to look into the machine's processes")

    canary = user.write(user.top / "canary", "")
    run = start_waiting(user, *flags, "--env=INNER=for-the-run", env={"OUTER": "for-postern"})
    machine = processes.descendants(processes.first_inside(run.pid))
    assert len(machine) >= 3
    for pid in machine:
        status, own = processes.status(pid), Path(f"/proc/{pid}")
        assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
        assert "0" not in (status["Uid"] + " " + status["Gid"]).split()
        assert b"for-" not in (own / "environ").read_bytes()
        assert not Path(f"{own}/root{canary}").exists()
        for kind in ["user", "mnt", "net", "pid"]:
            assert os.readlink(own / "ns" / kind) != os.readlink(f"/proc/self/ns/{kind}")
    if name == "vm":
        status = processes.status(processes.named(run.pid, "qemu-system-x86"))
        assert int(status["CapEff"], 16) == 0 and int(status["Seccomp_filters"]) >= 5
    deaths = processes.Deaths(machine)
    run.kill()
    assert deaths.all_within(60)


@guest
@pytest.mark.parametrize("name", backends.NAMES)
def test_selftest(anyone, name):
    flags = backends.flags(anyone.prefix, name)
    report = json.loads(anyone.postern("selftest", "--json", *flags, timeout=900).stdout)
    assert len([row for row in report["probes"] if row["result"] == "ok"]) > 70


@guest
def test_root_installs_a_package_and_gains_nothing_outside(user):
    shown = user.mkdir(user.home / "shown")
    shown.chmod(0o777)
    control = "Package: tool\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: x\n"
    repo = user.repo({"tool/DEBIAN/control": control, "tool/usr/bin/postern-canary": "installed\n"})
    script = f"""id -u; ls /sys/class/net
        dpkg-deb -Znone -b tool /tmp/tool.deb >&2; mkdir -p /var/lib/dpkg /var/log
        touch /var/lib/dpkg/status; dpkg -i /tmp/tool.deb >&2; cat /usr/bin/postern-canary
        mkdir /whole; mount -t virtiofs share /whole; test ! -e /whole/machine
        for try in 'touch /whole{shown}/planted' 'mknod device c 1 3' 'chown 1234 tool'; do
            $try || echo refused; done
        echo edit >edited; chmod 4755 edited"""
    run = user.sh(script, *vm(user, "--root-in-vm", "--mount", shown, "--apply"), cwd=repo)
    assert run.stdout == "0\nlo\ninstalled\n" + "refused\n" * 3
    assert not Path("/usr/bin/postern-canary").exists() and not list(shown.iterdir())
    assert (repo / "edited").stat().st_mode & 0o7777 == 0o755
    assert user.record()["isolation"]["root"] is True


@guest
def test_a_vm_that_root_brings_down_fails_and_its_change_meets_the_gate(anyone):
    repo = anyone.repo()
    script = "mkdir .github; echo x >.github/a; sync; echo b >/proc/sysrq-trigger; sleep 99"
    run = anyone.sh(script, *vm(anyone, "--root-in-vm", "--apply"), cwd=repo, expect=125)
    assert "the VM failed" in run.stderr
    assert anyone.record()["gate"]["verdict"] == "refuse" and not (repo / ".github").exists()


@guest
def test_a_suspended_vm_does_not_go_on(anyone):
    run = start_waiting(anyone, *vm(anyone))
    qemu = processes.named(run.pid, "qemu-system-x86")
    os.kill(processes.first_inside(run.pid), signal.SIGTSTP)
    until(lambda: processes.status(qemu)["State"].startswith("T"))
    os.kill(processes.first_inside(run.pid), signal.SIGCONT)
    run.communicate("go\n", 60)
    assert run.returncode == 0


@guest
def test_a_user_with_further_groups_has_a_vm(anyone):
    if os.geteuid() != 0:
        pytest.skip("needs root, to join a group")
    groups = ["setpriv", f"--reuid={anyone.uid}", f"--regid={anyone.uid}", "--groups=54322"]
    argv = [*groups, "postern", "run", "--no-repo", *vm(anyone), "--", "echo", "ran"]
    result = subprocess.run(argv, env=anyone.env, capture_output=True, text=True, cwd="/")
    assert result.stdout == "ran\n", result.stderr


@guest
def test_without_kvm_nothing_is_emulated_unasked(user):
    """The device is a stand-in, which QEMU can open and then finds to be no KVM."""
    if user.uid != 0:
        pytest.skip("needs root, to make a device")
    flags = [flag for flag in vm(user) if flag != "--emulate"]
    devices = "mount -t tmpfs none /dev; cd /dev; for d in 'null c 1 3' 'zero c 1 5' 'full c 1 7'"
    devices += " 'random c 1 8' 'urandom c 1 9' 'tty c 5 0'; do mknod -m 666 $d; done"

    def refusal(more):
        script = f'{devices}; {more}; exec "$@"'
        argv = ["postern", "run", "--no-repo", *flags, "--", "true"]
        return user.call("unshare", "-m", "sh", "-ec", script, "sh", *argv, expect=125).stderr

    assert "cannot use /dev/kvm" in refusal("true") and "--emulate" in user.record()["error"]
    stand_in = "mknod -m 660 kvm c 1 3; chgrp 54322 kvm"
    assert "Inappropriate ioctl" in refusal(stand_in)
    assert "Permission denied" in refusal(stand_in + "; chmod 600 kvm")


@guest
def test_a_server_previews_a_thread_under_gvisor(site):
    backends.flags(site.user.prefix, "gvisor")
    site.configure("isolation: gvisor\n")
    team = site.serve("--slots=1").admin
    thread = team.post("/threads")
    preview = start_app(team, thread)
    body = os.urandom(3_000_000)
    seen = dashboard(team).enter(preview).json("/", "PUT", body)
    assert seen["digest"] == hashlib.sha256(body).hexdigest()
    assert team.execute(thread, f"test $(uname -r) != {os.uname().release}")["exit_code"] == 0
