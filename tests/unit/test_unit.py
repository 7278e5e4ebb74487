"""Runs each case of the C unit tests, from the build with ASan and UBSan if there is one."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD

PROGRAMS = Path(os.environ.get("POSTERN_UNIT_BUILD", BUILD)).resolve() / "tests"


def cases():
    programs = [path for path in sorted(PROGRAMS.glob("unit-*")) if path.is_file()]
    assert programs, f"no unit tests are built in {PROGRAMS}"
    for program in programs:
        listing = subprocess.run([program, "-l"], capture_output=True, text=True, check=True)
        # Newer releases of GLib list the cases as comments.
        names = re.findall(r"(?m)^(?:# )?(/.*)$", listing.stdout)
        assert names, f"{program} lists no case"
        for name in names:
            yield pytest.param(program, name, id=name)


@pytest.mark.parametrize(("program", "case"), list(cases()))
def test_unit(program, case):
    result = subprocess.run(
        [program, "-p", case],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
        env={"PATH": "/usr/bin:/bin"},
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"ok 1 {case}" in result.stdout
