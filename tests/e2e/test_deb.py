"""The package of `make deb`, which the real dpkg installs into a directory."""

import re
import subprocess

import pytest
from support import BUILD, SOURCE
from support.user import scratch

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def package():
    with scratch("deb") as top:
        top.chmod(0o755)
        subprocess.run([SOURCE / "scripts/deb", BUILD, top], check=True)
        (made,) = top.glob("postern_*.deb")
        yield made


def dpkg(user, root, *argv):
    user.mkdir(root / "var/lib/dpkg")
    flags = [f"--root={root}", "--log=/dev/null", "--force-not-root,script-chrootless,depends"]
    user.call("dpkg", *flags, *argv, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})


def check_main_job(user, root):
    """With the checkout hidden, and no other postern on the PATH."""
    repo = user.repo()
    hidden = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", SOURCE, "--tmpfs", BUILD]
    run = [*hidden, "postern", "run", "--apply", "--", "sh", "-c"]
    options = {"cwd": repo, "env": {"PATH": f"{root}/usr/bin:/usr/bin:/bin"}}

    user.call(*run, "echo new > hello.txt", **options)
    user.call(*run, "echo '* @me' > CODEOWNERS", expect=123, **options)

    assert user.git(repo, "status", "--short") == " M hello.txt"


def check_contents(root):
    for path in [
        "share/man/man1/postern-run.1.gz",
        "share/bash-completion/completions/postern",
        "share/zsh/vendor-completions/_postern",
        "share/fish/vendor_completions.d/postern.fish",
        "lib/sysusers.d/postern.conf",
        "share/doc/postern/linked/libglib2.0-dev",
    ]:
        assert (root / "usr" / path).stat().st_size
    for name in "server", "worker":
        unit = root / f"usr/lib/systemd/system/postern-{name}.service"
        assert "\nExecStart=/usr/bin/postern " in unit.read_text()
    assert not list(root.rglob("*.wants")), "a unit is enabled"
    assert not (root / "etc").exists(), "a profile, though there is no AppArmor 4"


def check_relations(package):
    def names(field):
        text = subprocess.check_output(["dpkg-deb", "--field", package, field], text=True)
        return {re.sub(r"t64$", "", item.split()[0]) for item in text.split(",")}

    assert names("Depends") >= {"git", "ca-certificates", "libglib2.0-0", "libssl3", "libpq5"}
    assert names("Built-Using") >= {"glibc", "glib2.0", "jansson", "zlib"}
    assert names("Suggests") == {"qemu-system-x86", "virtiofsd", "runsc", "umoci", "e2fsprogs"}


# One test, so that two processes of pytest do not each make the package.
def test_the_package_from_installation_to_removal(anyone, package):
    root = anyone.top / "root"
    check_relations(package)

    dpkg(anyone, root, "--install", package)
    check_contents(root)
    check_main_job(anyone, root)

    anyone.write(root / "etc/apparmor.d/abi/4.0", "")
    dpkg(anyone, root, "--install", package)
    profile = root / "etc/apparmor.d/usr.bin.postern"
    assert 'profile usr.bin.postern "/usr/bin/postern" ' in profile.read_text()

    dpkg(anyone, root, "--purge", "postern")
    assert not list(root.rglob("*postern*"))
