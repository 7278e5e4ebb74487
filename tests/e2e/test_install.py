"""Installing, and the scripts that stand between a fresh machine and a test result."""

import os
import shutil
import subprocess
import sys

import pytest
from support import BUILD, SOURCE
from support.user import fresh_user, ordinary_id


def run(*argv, expect=0, **env):
    result = subprocess.run(
        argv, cwd=SOURCE, env={"PATH": "/usr/bin:/bin"} | env, capture_output=True, text=True
    )
    assert result.returncode == expect, result.stdout + result.stderr
    return result


def install(stage):
    """As `make install` does, but without building under the feet of other tests."""
    run("meson", "install", "-C", BUILD, "--no-rebuild", DESTDIR=stage, PATH=os.environ["PATH"])
    (program,) = stage.rglob("bin/postern")
    return program


def test_an_installation_works_wherever_it_is_put(anyone):
    program = install(anyone.top / "stage")
    repo = anyone.repo()

    anyone.call(program, "run", "--apply", "--", "sh", "-c", "echo new > hello.txt", cwd=repo)

    assert (repo / "hello.txt").read_text() == "new\n"
    assert [path.name for path in program.parent.iterdir()] == ["postern"]
    for path in "man/man1/postern-run.1", "zsh/site-functions/_postern":
        assert "nested" in (program.parents[1] / "share" / path).read_text()
    assert not (anyone.top / "stage/etc").exists(), "a profile, though there is no AppArmor 4"


def test_the_profile_is_installed_beside_apparmor_4(anyone):
    stage = anyone.top / "stage"
    anyone.write(stage / "etc/apparmor.d/abi/4.0", "")

    program = install(stage)

    printed = anyone.call(program, "doctor", "--apparmor-profile").stdout
    assert f'profile postern "{program}" ' in printed
    assert (stage / "etc/apparmor.d/postern").read_text() == printed.replace(str(stage), "")


def test_make_without_meson_names_the_mend(tmp_path):
    result = run(shutil.which("make"), f"BUILD={tmp_path}", PATH=tmp_path, expect=2)

    assert "scripts/setup build" in result.stderr


def test_setup_installs_only_what_is_missing(tmp_path):
    fakes = {
        "dpkg-query": "case $* in *libyaml-dev | *scan-dev) ;; *) printf installed ;; esac",
        "apt-cache": 'case $2 in libvectorscan-dev) ;; *) echo "  Candidate: 1.0" ;; esac',
        "apt-get": f'echo "$@" >> {tmp_path}/calls',
        "sudo": 'exec "$@"',
    }
    for name, script in fakes.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    result = run("scripts/setup", "build", PATH=f"{tmp_path}:/usr/bin:/bin")

    update, install = (tmp_path / "calls").read_text().splitlines()
    assert update.endswith(" update")
    assert install.endswith("--no-install-recommends libhyperscan-dev libyaml-dev")
    assert "libyaml-dev" in result.stderr


def test_setup_refuses_an_unknown_group():
    assert 'no group "tests"' in run("scripts/setup", "build", "tests", expect=2).stderr


@pytest.mark.parametrize(
    ("cases", "line", "status"),
    [
        (["", ""], "2 passed, 0 failed", 0),
        (["", "<skipped/>"], "1 passed, 0 failed, 1 skipped", 0),
        (["", "<failure/>", "<error/>", "<skipped/><error/>"], "1 passed, 3 failed", 1),
        ([], "0 passed, 1 failed", 1),
        (None, "0 passed, 1 failed", 1),
    ],
)
def test_the_tally(tmp_path, cases, line, status):
    report = tmp_path / "report.xml"
    if cases is not None:
        report.write_text(f"<all>{''.join(f'<testcase>{c}</testcase>' for c in cases)}</all>")

    assert run(sys.executable, "scripts/tally.py", report, expect=status).stdout == f"{line}\n"


@pytest.mark.parametrize("read", [True, False], ids=["stderr-read", "stderr-unread"])
@pytest.mark.parametrize(
    "fault", ["((char *)malloc(1))[argc]", "argc + INT_MAX"], ids=["asan", "ubsan"]
)
def test_a_sanitizer_report_from_a_child_fails_a_test(prefix, fault, read):
    source = "#include <limits.h>\n#include <stdlib.h>\n"
    source += f"int main(int argc, char **argv) {{ volatile int x = {fault}; return x > 0; }}"
    with (
        pytest.raises(AssertionError, match=r"Sanitizer|runtime error"),
        fresh_user(prefix, ordinary_id()) as user,
    ):
        user.write(user.home / "faulty.c", source)
        user.call("cc", "-fsanitize=address,undefined", "-fno-sanitize=object-size", "faulty.c")
        process = user.start("sh", "-c", "./a.out; true")
        process.communicate() if read else process.wait()
