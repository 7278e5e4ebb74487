"""The units of packaging/systemd. No systemd runs them."""

import collections
import ctypes
import errno
import re
import shutil
import subprocess
import tempfile

import pytest
from support import SOURCE, deliveries
from support.api import Api
from support.github import tokens
from support.image import Container, lead_to
from support.postgres import free_port

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze"),
]

ALLOW, REFUSE = 0x7FFF0000, 0x50000 | errno.EPERM


def unit(name):
    return (SOURCE / f"packaging/systemd/postern-{name}.service").read_text()


def analyze(*argv):
    return subprocess.run(["systemd-analyze", *argv], capture_output=True, text=True)


@pytest.mark.parametrize("name, exposure", [("server", 20), ("worker", 40)])
def test_systemd_understands_the_unit_and_finds_it_hardened(prefix, tmp_path, name, exposure):
    path = tmp_path / f"postern-{name}.service"
    text = unit(name).replace("/usr/local", str(prefix))

    def judge(text):
        path.write_text(text)
        verified = analyze("verify", path)
        said = [x for x in verified.stderr.splitlines() if path.name in x]
        scored = analyze("security", "--offline=true", f"--threshold={exposure}", path)
        return verified.returncode, len(said), scored.returncode

    assert judge(text) == (0, 0, 0)
    assert judge(text.replace("ProtectHome=", "ProtectHouse="))[1] == 1
    assert judge(text.partition("CapabilityBoundingSet=")[0]) == (0, 0, 1)


@pytest.mark.parametrize("name", ["server", "worker"])
def test_the_unit_uses_only_specifiers_that_systemd_249_has(name):
    """Ubuntu 22.04 has that release. It lacks %d, the directory of the credentials."""
    assert set(re.findall(r"%(\w)", unit(name))) <= {"S", "n"}


def calls_of(words):
    calls = {x for x in words if x[0] != "@"}
    for group in set(words) - calls:
        listed = re.findall(r"^ +([@\w-]+)$", analyze("syscall-filter", group).stdout, re.M)
        assert listed, group
        calls |= calls_of(listed)
    return calls


def compile_filter(lines, file):
    """What systemd makes of these values of SystemCallFilter=."""
    allowed, refused = (
        calls_of(
            [x for line in lines if (line[0] == "~") == sense for x in line.lstrip("~").split()]
        )
        for sense in [False, True]
    )
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(REFUSE if allowed else ALLOW))
    for name in allowed - refused or refused:
        number = library.seccomp_syscall_resolve_name(name.encode())
        library.seccomp_rule_add(rules, ALLOW if allowed else REFUSE, number, 0)
    assert library.seccomp_export_bpf(rules, file.fileno()) == 0
    file.seek(0)


@pytest.mark.plain_only("the unit denies ptrace, which the leak check needs")
def test_the_units_commands_work_behind_their_system_call_filters(prefix, anyone, hub, project):
    port = free_port()
    given = {"app.pem": tokens.app_key().decode(), "webhook-secret": deliveries.SECRET}

    def start(name, config):
        credentials = f"/run/credentials/postern-{name}.service"
        text = unit(name).replace("\\\n", "").replace("%S", "/var/lib")
        text = text.replace("%n", f"postern-{name}.service")
        text = text.replace(" serve ", " serve --listen=127.0.0.1:8640 ").replace("8640", str(port))
        settings = collections.defaultdict(list)
        for key, value in re.findall(r"^(\w+)=(.*)", text, re.M):
            settings[key].append(value)
        service = Container(anyone, prefix, hub, name)
        service.env |= dict(x.split("=") for x in settings["Environment"])
        service.env["HOME"] = f"/var/lib/{settings['StateDirectory'][0]}"
        for path in [service.env["HOME"], "/tmp"]:
            service.add_scratch(path)
        loaded = [x.partition(":")[0] for x in settings["LoadCredential"]]
        service.add_files(credentials, {x: given[x].encode() for x in loaded})
        service.add_file(
            f"/etc/postern/{name}.yaml", lead_to(hub, config.replace("%d", credentials))
        )
        with tempfile.TemporaryFile() as file:
            compile_filter(settings["SystemCallFilter"], file)
            service.flags += ["--seccomp", file.fileno()]
            service.start(settings["ExecStart"][0].split(), pass_fds=[file.fileno()])
        return service

    server = start("server", f"github: {{app_id: {tokens.APP_ID}, key_file: %d/app.pem}}")
    server.wait_for("listening")
    team = Api(port, re.search(r"pst_\w+", server.log())[0])
    assert deliveries.deliver(team, ("ping", {})).status == 200
    team.post("/repositories", name=project.name)
    team.post("/secrets", name="TOKEN", value="a stored value")
    given["token"] = team.worker_token()
    worker = start("worker", "")
    worker.wait_for("worker_ready")
    run = team.sh("echo $TOKEN | rev; echo new >a.txt", repository=project.name, publish={})
    assert (run["output"], run["url"]) == ("eulav derots a\n", project.pulls[0]["url"])
    for service, program in [(worker, "postern-worker"), (server, "postern-server")]:
        service.terminate(program)
        service.wait()
    assert not any(token.is_live for token in hub.minted)
