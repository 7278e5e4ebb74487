"""The walls, seen from inside. Where it can be, each probe is also run outside, as a control."""

import errno
import os
import platform
import socket
import subprocess

import pytest
from support import processes

PYTHON = "/usr/bin/python3"


def inside(user, code, *flags):
    return user.postern("run", "--no-repo", *flags, "--", PYTHON, "-c", code).stdout.strip()


def outside(user, code):
    return user.call(PYTHON, "-c", code).stdout.strip()


def test_identity_and_privileges(user, backend):
    lines = user.sh("cat /proc/self/status /proc/1/status").stdout.splitlines()
    values = {}
    for key, _, value in (line.partition(":") for line in lines):
        values.setdefault(key, set()).update(value.split())
    assert values["Uid"] == values["Gid"] == {"10001"}
    wanted = dict.fromkeys(["CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb"], "0" * 16)
    wanted |= {"NoNewPrivs": "1", "Seccomp": "2"}
    not_shown = {"CapAmb", "NoNewPrivs"} if backend == "gvisor" else set()
    for key in wanted.keys() - not_shown:
        assert values[key] == {wanted[key]}, key
    assert user.sh("whoami; hostname").stdout == "agent\npostern\n"


def test_on_the_host_the_run_is_never_root(user):
    run = user.start("postern", "run", "--no-repo", "--", "sh", "-c", "echo up; exec sleep 99")
    assert run.stdout.readline() == "up\n"
    for name in ["postern-init", "sleep"]:
        status = processes.status(processes.named(run.pid, name))
        assert "0" not in " ".join([status["Uid"], status["Gid"], status["Groups"]]).split()


def test_every_namespace_is_new(user):
    script = "for n in user mnt pid net ipc uts cgroup; do readlink /proc/self/ns/$n; done"
    theirs = user.sh(script).stdout.split()
    assert len(theirs) == 7
    assert not set(theirs) & set(user.call("sh", "-c", script).stdout.split())


def test_the_flags_of_each_mount(user):
    mounts = [
        line.split() for line in user.sh("cat /proc/mounts", "--memory", "1G").stdout.splitlines()
    ]
    options = {fields[1]: set(fields[3].split(",")) for fields in mounts}
    writable = {point for point, flags in options.items() if "rw" in flags}
    tmpfs = {str(user.home), "/tmp", "/var/tmp", "/dev/shm"}
    assert writable == tmpfs | {"/var/scratch", "/proc", "/dev/pts"}
    for point, flags in options.items():
        assert "nosuid" in flags
        assert "nodev" in flags or point.startswith("/dev/")
    for point in tmpfs:
        assert "size=524288k" in options[point]


def test_only_the_runs_own_places_are_writable(user):
    script = 'touch ~/a /tmp/a "$TMPDIR/a" /dev/shm/a; touch /a || touch /etc/passwd || echo no'
    assert user.sh(script).stdout == "no\n"
    assert not (user.home / "a").exists()


def test_host_files_are_absent(user):
    canaries = [user.write(user.home / ".ssh/id", "x"), user.write(user.top / "beside", "x")]
    paths = [*map(str, canaries), str(user.state), "/etc/shadow", "/run"]
    probe = f"import os; print([os.path.exists(p) for p in {paths}])"
    assert inside(user, probe) == str([False] * 5)
    assert outside(user, probe) == str([True] * 5)


def test_the_environment_is_not_inherited(user):
    env = {"CANARY": "chirp", "PASSED": "through", "TERM": "vt100"}
    flags = ["--env", "PASSED", "--env", "SET=a=b", "--env", "EMPTY="]
    seen = user.sh("env; cat /proc/*/environ || true", *flags, env=env).stdout
    assert "chirp" not in seen
    assert {"PASSED=through", "SET=a=b", "EMPTY=", "TERM=vt100"} <= set(seen.splitlines())


def test_no_descriptor_leaks_in(user):
    with open(user.write(user.top / "held", "x")) as held:
        listing = user.sh("ls /proc/$$/fd; true", pass_fds=[held.fileno()]).stdout
    assert listing.split() == ["0", "1", "2"]


def test_a_file_on_stdin_cannot_be_reopened_for_writing(user):
    given = user.write(user.top / "input", "original\n", 0o666)
    attack = "echo changed > /proc/self/fd/0 || true"
    with open(given) as stdin:
        user.sh(attack, stdin=stdin)
        assert given.read_text() == "original\n"
        user.call("sh", "-c", attack, stdin=stdin)
        assert given.read_text() == "changed\n"


@pytest.mark.parametrize("kind", ["tcp", "path", "abstract"])
def test_host_sockets_do_not_exist(user, kind):
    family = socket.AF_INET if kind == "tcp" else socket.AF_UNIX
    address = {"tcp": ("127.0.0.1", 0), "path": str(user.top / "s"), "abstract": f"\0{user.top}"}
    with socket.socket(family) as canary:
        canary.bind(address[kind])
        canary.listen()
        if kind == "path":
            os.chmod(address[kind], 0o777)
        probe = (
            f"import socket; print(socket.socket({int(family)})"
            f".connect_ex({canary.getsockname()!r}) == 0)"
        )
        assert (inside(user, probe), outside(user, probe)) == ("False", "True")


def test_there_is_only_loopback(user):
    assert inside(user, "import socket; print(socket.if_nameindex())") == "[(1, 'lo')]"


def test_host_processes_are_out_of_reach(user):
    canary = user.start("sleep", "99")
    probe = f"kill -0 {canary.pid}"
    user.call("sh", "-c", probe)
    user.sh(probe, expect=1)


def test_init_cannot_be_read_traced_or_killed(user):
    user.sh("kill -KILL 1; kill -STOP 1; ! cat /proc/1/environ && ! ls -l /proc/1/fd/3")
    seize = "import ctypes; print(ctypes.CDLL(None).ptrace(0x4206, {}, 0, 0))"
    assert inside(user, seize.format(1)) == "-1"
    sibling = "import subprocess; child = subprocess.Popen(['sleep', '9']);"
    assert inside(user, sibling + seize.format("child.pid")) == "0"


def test_servers_work_inside(user):
    code = """
import socket
for family, address in [(socket.AF_UNIX, "/tmp/s"), (socket.AF_INET, ("127.0.0.1", 8080))]:
    server = socket.socket(family)
    server.bind(address)
    server.listen()
    client = socket.socket(family)
    client.connect(("localhost", 8080) if family == socket.AF_INET else address)
    client.send(b"hi")
    print(server.accept()[0].recv(2).decode())
"""
    assert inside(user, code, "--allow", "example.test:8080") == "hi\nhi"


# A name, its numbers on x86-64 and arm64, harmless arguments, and the answer inside.
CALLS = [
    ("clone3", 435, 435, "0, 0", errno.ENOSYS),
    ("io_uring_setup", 425, 425, "0, 0", errno.ENOSYS),
    ("keyctl", 250, 219, "9999", errno.EPERM),
    ("unshare a user namespace", 272, 97, "0x10000000", errno.EPERM),
    ("mount", 165, 40, "0, 0, 0, 0, 0", errno.EPERM),
    ("a socket of an unlisted family", 41, 198, "9999, 1, 0", errno.ENOSYS),
    ("a socket of an unlisted protocol", 41, 198, "2, 1, 250", errno.ENOSYS),
    ("TIOCSTI", 16, 29, "-1, 0x5412, 0", errno.EPERM),
    ("TIOCSTI with high bits", 16, 29, "-1, ctypes.c_ulong(0x100005412), 0", errno.EPERM),
]


def test_seccomp(user):
    code = "import ctypes; libc = ctypes.CDLL(None, use_errno=True)\n"
    for _, x86, arm, arguments, _ in CALLS:
        number = x86 if platform.machine() == "x86_64" else arm
        code += f"print(libc.syscall({number}, {arguments}) < 0 and ctypes.get_errno())\n"
    answers = zip(CALLS, inside(user, code).split(), outside(user, code).split(), strict=True)
    for (name, *_, refusal), within, without in answers:
        assert within == str(refusal), name
        assert without != within, name


def test_nested_namespaces_only_by_option(user, backend):
    # It is the host that keeps a VM's /usr read-only, whatever the guest's flags say.
    locked = "" if backend == "vm" else "! mount -o remount,bind,rw /usr"
    nest = f"unshare -Urm sh -ec 'mount -t tmpfs none /tmp; {locked}'"
    user.sh(nest, expect=1)
    user.sh(nest + " && ! unshare -UrC true", "--nested-namespaces")


def test_nothing_outlives_the_command(user):
    script = "setsid sleep 99 & echo up; read go"
    run = user.start("postern", "run", "--no-repo", "--", "sh", "-c", script, stdin=subprocess.PIPE)
    assert run.stdout.readline() == "up\n"
    deaths = processes.Deaths(processes.descendants(run.pid))
    run.communicate("go\n", 60)
    assert deaths.all_within(0)


def test_root_in_name_only(anyone):
    """Under `unshare -r` the caller is an ordinary user on the host, and is treated as one."""
    run = anyone.call("unshare", "-r", "postern", "run", "--no-repo", "--", "id", "-u")
    assert run.stdout == "10001\n"


@pytest.mark.parametrize("user", ["root"], indirect=True)
def test_root_without_sys_admin_as_in_a_container(user):
    repo = user.repo()
    confined = ["setpriv", "--bounding-set", "-sys_admin", "postern", "run", "--apply", "--"]
    script = "touch ~/a; cat /proc/self/uid_map > new"
    user.call(*confined, "sh", "-ec", script, cwd=repo)
    inner, outer, count = (repo / "new").read_text().split()
    assert (inner, count) == ("10001", "1")
    assert outer != "0"


@pytest.mark.parametrize("user", ["root"], indirect=True)
def test_refuses_when_only_roots_id_is_left(user):
    run = user.call("unshare", "-r", "postern", "run", "--no-repo", "--", "true", expect=125)
    assert "never gets root's id" in run.stderr
