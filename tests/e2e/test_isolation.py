"""What is particular to each back end. tests/support/backends.py says what they all must pass."""

import hashlib
import json
import os
import re
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest
from support import SOURCE, backends, processes
from support.images import directory
from support.preview import dashboard, start_app
from support.streams import free_port
from support.threads import Thread
from support.upstream import Response, Upstream
from support.waiting import until

guest = pytest.mark.guest
WARNING = "runs on the host with no sandbox"
CONTROL = "Package: tool\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: x\n"


def vm(user, *more):
    return [*backends.flags(user.prefix, "vm"), *more]


def start_waiting(user, *flags, then="true", **options):
    command = ["--", "sh", "-c", f"echo up; read go; {then}"]
    run = user.start("postern", "run", "--no-repo", *flags, *command, stdin=-1, **options)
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


def test_a_layer_that_was_made_without_walls_is_for_no_other_run(anyone):
    repo = anyone.repo({".gitignore": "deps/\n"})
    setup = '--setup=mkdir deps; echo "${MINE-unseen}" >deps/a'
    for name, seen in [("local", "mine\n"), ("namespace", "unseen\n")]:
        run = anyone.sh("cat deps/a", setup, f"--isolation={name}", cwd=repo, env={"MINE": "mine"})
        assert run.stdout == seen


@pytest.mark.parametrize("is_same", [True, False])
def test_a_local_run_publishes_a_port(anyone, is_same):
    inner = free_port()
    outer = inner if is_same else until(lambda: {free_port()} - {inner}).pop()
    server = f"""import socket; listener = socket.create_server(("127.0.0.1", {inner}))
print("up", flush=True); listener.accept()[0].sendall(b"served"); input()"""
    flags = ["--no-repo", "--isolation=local", f"--publish={outer}:{inner}"]
    run = anyone.start("postern", "run", *flags, "--", "python3", "-c", server, stdin=-1)
    assert run.stdout.readline() == "up\n", run.communicate()
    with socket.create_connection(("127.0.0.1", outer), 30) as connection:
        assert connection.recv(6) == b"served"
    run.communicate("\n", 30)


def test_a_back_end_that_is_missing_is_an_error(anyone):
    bare = anyone.mkdir(anyone.home / "bin")
    (bare / "postern").symlink_to(anyone.prefix / "bin/postern")
    for name, program in [("gvisor", "runsc"), ("vm", "qemu-system-x86_64")]:
        flags = [f"--isolation={name}", "--emulate"]
        run = anyone.sh("echo ran", *flags, env={"PATH": str(bare)}, expect=125)
        assert run.stdout == "" and f"isolation {name} is not available" in run.stderr
        assert program in run.stderr or os.uname().machine != "x86_64"
    assert "no sandbox to test" in anyone.postern("selftest", "--isolation=local", expect=2).stderr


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
@pytest.mark.parametrize("name", ["gvisor", pytest.param("vm", marks=pytest.mark.emulated)])
def test_selftest(anyone, name):
    flags = backends.flags(anyone.prefix, name)
    report = json.loads(anyone.postern("selftest", "--json", *flags, timeout=900).stdout)
    assert len([row for row in report["probes"] if row["result"] == "ok"]) > 70


@guest
def test_root_installs_a_package_and_gains_nothing_outside(user):
    shown = user.mkdir(user.home / "shown")
    shown.chmod(0o777)
    repo = user.repo({"tool/DEBIAN/control": CONTROL, "tool/usr/bin/postern-canary": "installed\n"})
    script = f"""id -u; ls /sys/class/net; git diff-files --quiet
        dpkg-deb -Znone -b tool /tmp/tool.deb >&2; mkdir -p /var/lib/dpkg /var/log
        touch /var/lib/dpkg/status; dpkg -i /tmp/tool.deb >&2; cat /usr/bin/postern-canary
        mkdir /whole; mount -t virtiofs share /whole; test ! -e /whole/machine
        for try in 'touch /whole{shown}/planted' 'mknod device c 1 3' 'chown 1234 tool'; do
            $try || echo refused; done
        cp /usr/bin/id .; chmod 4755 id; setpriv --reuid=1234 ./id -u; rm id
        grep -cw -e svm -e vmx /proc/cpuinfo || true
        echo edit >edited; chmod 4755 edited"""
    run = user.sh(script, *vm(user, "--root-in-vm", "--mount", shown, "--apply"), cwd=repo)
    assert run.stdout == "0\nlo\ninstalled\n" + "refused\n" * 3 + "1234\n0\n"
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
def test_a_suspended_vm_does_not_go_on_but_its_clock_does(anyone):
    run = start_waiting(anyone, *vm(anyone), then="date +%s")
    qemu = processes.named(run.pid, "qemu-system-x86")
    os.kill(processes.first_inside(run.pid), signal.SIGTSTP)
    until(lambda: processes.status(qemu)["State"].startswith("T"))
    time.sleep(4)  # what a clock that stood still would lack
    continued = time.time()
    os.kill(processes.first_inside(run.pid), signal.SIGCONT)
    assert int(run.communicate("go\n", 60)[0]) > continued - 2
    assert run.returncode == 0


@guest
def test_a_user_with_further_groups_has_a_vm(anyone):
    if os.geteuid() != 0:
        pytest.skip("needs root, to join a group")
    groups = ["setpriv", f"--reuid={anyone.uid}", f"--regid={anyone.uid}", "--groups=54322"]
    argv = [*groups, "postern", "run", "--no-repo", *vm(anyone), "--", "echo", "ran"]
    result = subprocess.run(argv, env=anyone.env, capture_output=True, text=True, cwd="/")
    assert result.stdout == "ran\n", result.stderr


OPENED = "Inappropriate ioctl"
CONFINED = ["setpriv", "--bounding-set=-sys_admin"]


def with_kvm(user, device, *caller):
    """Asks for a VM on a machine whose /dev is made here, and returns the refusal.

    `device` is the mode and group of a stand-in, which QEMU opens and then finds to be no KVM."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to make a device")
    script = """mount -t tmpfs none /dev; cd /dev
        for d in 'null c 1 3' 'zero c 1 5' 'full c 1 7' 'random c 1 8' 'urandom c 1 9' 'tty c 5 0'
        do mknod -m 666 $d; done
        if [ "$0" ]; then mknod -m ${0%:*} kvm c 1 3; chgrp ${0#*:} kvm; fi
        "$@" || [ $? = 125 ]
        [ -z "$0" ] || [ "$(stat -c %u:%a:%g kvm)" = "0:$0" ]"""
    if user.uid != 0:
        caller = ["setpriv", f"--reuid={user.uid}", f"--regid={user.uid}", *caller]
    flags = [flag for flag in vm(user) if flag != "--emulate"]
    argv = [*caller, "postern", "run", "--no-repo", *flags, "--", "true"]
    argv = ["unshare", "-m", "sh", "-ec", script, device, *argv]
    result = subprocess.run(argv, env=user.env, capture_output=True, text=True, timeout=90)
    assert result.returncode == 0, result.stderr
    return result.stderr


@guest
@pytest.mark.parametrize("user", ["root"], indirect=True)
def test_without_kvm_nothing_is_emulated_unasked(user):
    assert "cannot use /dev/kvm" in with_kvm(user, "")
    assert "--emulate" in user.record()["error"]


@guest
@pytest.mark.parametrize(
    ("user", "caller", "device", "said"),
    [
        ("root", [], "600:0", OPENED),
        ("root", [], "660:54322", OPENED),
        ("root", [], "666:0", OPENED),
        ("root", CONFINED, "660:54322", OPENED),
        ("root", CONFINED, "660:0", "give the device a group"),
        ("ordinary", ["--groups=54322"], "660:54322", OPENED),
        ("ordinary", ["--clear-groups"], "660:54322", "join the group that owns it"),
    ],
    indirect=["user"],
)
def test_the_vm_has_its_callers_access_to_kvm(user, caller, device, said):
    assert said in with_kvm(user, device, *caller)


@guest
def test_a_server_previews_a_thread_under_gvisor(site):
    site.configure(backends.config(site.user.prefix, "gvisor"))
    team = site.serve("--slots=1").admin
    thread = team.post("/threads")
    preview = start_app(team, thread)
    body = os.urandom(3_000_000)
    seen = dashboard(team).enter(preview).json("/", "PUT", body)
    assert seen["digest"] == hashlib.sha256(body).hexdigest()
    assert team.execute(thread, f"test $(uname -r) != {os.uname().release}")["exit_code"] == 0


def rust_virtiofsd(user):
    """A PATH with Debian 13's. It can do without the two functions that it wants of glibc 2.39,
    so its need of that version is marked as weak."""
    unpacked = SOURCE / ".tools/virtiofsd/usr/libexec/virtiofsd"
    program = bytearray(unpacked.read_bytes())
    needs = subprocess.check_output(["readelf", "-V", unpacked], text=True).split("Version needs")[
        1
    ]
    table, entry = re.search(r"(?s)Offset: (\w+).*?(\w+): +Name: GLIBC_2.39", needs).groups()
    struct.pack_into("<H", program, int(table, 16) + int(entry, 16) + 4, 2)
    copy = user.write(user.top / "rust/virtiofsd", bytes(program), 0o755)
    return {"PATH": f"{copy.parent}:{user.env['PATH']}"}


@guest
@pytest.mark.parametrize("more", [[], ["--root-in-vm"]], ids=["agent", "root"])
def test_the_file_server_may_be_the_one_in_rust(user, more):
    repo = user.repo()
    script = (
        "mkdir sub; git mv hello.txt sub; git commit -qm Move; touch ~/x; stat -c %u sub; id -u"
    )
    run = user.sh(script, *vm(user, "--apply", *more), cwd=repo, env=rust_virtiofsd(user))
    assert run.stdout == ("0\n" if more else "10001\n") * 2
    assert (repo / "sub/hello.txt").read_text() == "hello\n"


@guest
@pytest.mark.parametrize("name", backends.NAMES)
def test_a_guest_needs_nothing_of_a_root(anyone, name):
    root = directory(anyone, {"opt/version": "1"})
    flags = [*backends.flags(anyone.prefix, name), f"--rootfs={root}"]
    assert anyone.sh("test ! -e /usr/bin/git; cat /opt/version", *flags).stdout == "1"


@guest
def test_a_thread_wakes_as_root_with_a_new_disk(anyone):
    thread = Thread(anyone, "--no-repo", *vm(anyone, "--root-in-vm", "--idle=2s"))
    thread.sh("touch /usr/bin/postern-canary")
    thread.await_idle()
    assert thread.sh("test ! -e /usr/bin/postern-canary; id -u").stdout == "0\n"
