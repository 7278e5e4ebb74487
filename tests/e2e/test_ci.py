"""The scripts that choose what CI runs, and that turn its steps into one result."""

import json
import os
import subprocess
import sys

import pytest
from support import SOURCE, ci_cases


def run(*argv, cwd=SOURCE, expect=0):
    env = {name: value for name, value in os.environ.items() if name.startswith("POSTERN_")}
    env |= {"PATH": "/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
    result = subprocess.run(argv, cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == expect, result.stdout + result.stderr
    return result.stdout


def collect_outside(parts, expect):
    """Lists the cases that none of the Makefile's `parts` selects."""
    selected = " or ".join(f"({run('make', 'print-cases', f'PART={p}').strip()})" for p in parts)
    argv = ["--collect-only", "-q", "-p", "no:cacheprovider", "-m", f"not ({selected})"]
    return run(sys.executable, "-m", "pytest", *argv, expect=expect)


def test_each_case_is_in_some_part_of_the_full_run():
    names = [line.split()[0] for line in run(".ci/full", "--list").splitlines()]
    parts = {name.removeprefix("test-") for name in names if name.startswith("test-")}

    collect_outside(parts, expect=pytest.ExitCode.NO_TESTS_COLLECTED)
    assert "gvisor" in collect_outside(parts - {"isolation-slow"}, expect=pytest.ExitCode.OK)


def test_the_full_run_refuses_an_unknown_part_before_it_starts():
    assert run(".ci/full", "lint", "test-nothing", expect=2) == ""


def test_each_module_that_ci_names_exists():
    modules = {path.stem for path in SOURCE.glob("tests/e2e/test_*.py")}
    for patterns in (value for name, value in vars(ci_cases).items() if name.isupper()):
        for pattern in patterns.split():
            assert any(ci_cases.is_among(module, pattern) for module in modules), pattern


@pytest.mark.parametrize(
    ("step", "line", "status"),
    [
        ("step - true", "1 passed, 0 failed", 0),
        ("step - false", "1 passed, 1 failed", 1),
        ("step $0/b write b '<failure/>' 1", "1 passed, 1 failed", 1),
        ("step $0/b write b '' 1", "2 passed, 1 failed", 1),
        ("write b '' 0; step $0/b true", "1 passed, 1 failed", 1),
    ],
    ids=["passes", "fails", "a test fails", "fails after its tests", "leaves an old report"],
)
def test_a_step_that_fails_fails_the_run(tmp_path, step, line, status):
    write = 'write() { echo "<testcase>$2</testcase>" > $0/$1; return $3; }'
    script = f". .ci/steps.bash; {write}; {step}; step $0/a write a '' 0; total"

    assert run("bash", "-c", script, tmp_path, expect=status).splitlines()[-1] == line


CLEAN, FINDING = "int one(void);\n", "int one(void);\nint one(void);\n"
CHECKS = "{Checks: '-*,readability-redundant-declaration', WarningsAsErrors: '*',"
CHECKS += " HeaderFilterRegex: '.*'}\n"
PROJECT = {
    ".ci/tidy-passed": "",
    ".clang-tidy": CHECKS,
    ".gitignore": "/build/\n",
    "a.c": '#include "outer.h"\n',
    "outer.h": '#include "inner.h"\n',
    "inner.h": CLEAN,
    "unbuilt.c": CLEAN,
    "lib/b.c": CLEAN,
    "build/build.ninja": "rule cc\n command = cc -MD -MF $out.d -c $in -o $out\n"
    " deps = gcc\n depfile = $out.d\nbuild a.o: cc ../a.c\nbuild b.o: cc ../lib/b.c\n",
}


def commit(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(exist_ok=True)
        (top / name).write_text(text)
    run("git", "add", "-A", cwd=top)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    run("git", *author, "commit", "-qm", "Edit", "--allow-empty", cwd=top)


def tidy(top, *flags, expect=0):
    run("ninja", "-C", "build", cwd=top)
    return run(sys.executable, SOURCE / "scripts/tidy.py", "build", *flags, cwd=top, expect=expect)


@pytest.fixture
def tidied(tmp_path):
    """A project that has passed as a whole, and has committed the record of that."""
    if not os.path.exists("/usr/bin/clang-tidy"):
        pytest.skip("needs clang-tidy: run `scripts/setup lint`")
    run("git", "init", "-q", cwd=tmp_path)
    database = [{"directory": str(tmp_path), "file": "a.c", "command": "cc -c a.c"}]
    commit(tmp_path, PROJECT | {"build/compile_commands.json": json.dumps(database)})
    assert "3 of 3 files" in tidy(tmp_path, "--all")
    commit(tmp_path, {})
    return tmp_path


@pytest.mark.parametrize(
    ("change", "checked", "status"),
    [
        ({"README": "words"}, "0 of 3", 0),
        ({"lib/b.c": FINDING}, "1 of 3", 1),
        ({"unbuilt.c": FINDING}, "1 of 3", 1),
        ({"new.c": FINDING}, "1 of 4", 1),
        ({"inner.h": FINDING}, "2 of 3", 1),
        ({"lib/meson.build": ""}, "1 of 3", 0),
        ({".clang-tidy": CHECKS + "\n"}, "3 of 3", 0),
        ({".ci/tidy-passed": "1" * 40}, "3 of 3", 0),
        ({".ci/tidy-passed": ""}, "3 of 3", 0),
    ],
    ids=lambda value: "".join(value) if isinstance(value, dict) else "",
)
def test_clang_tidy_checks_what_any_commit_since_the_record_affects(
    tidied, change, checked, status
):
    commit(tidied, change)
    commit(tidied, {"later": ""})

    said = tidy(tidied, expect=status)

    assert f"{checked} files" in said
    assert ("redundant 'one' declaration" in said) == bool(status)


def test_the_record_never_names_a_commit_with_a_finding(tidied):
    record = (tidied / ".ci/tidy-passed").read_text()
    commit(tidied, {"inner.h": FINDING})
    tidy(tidied, "--all", expect=1)

    (tidied / "inner.h").write_text(CLEAN)
    assert "not committed" in tidy(tidied, "--all")

    assert (tidied / ".ci/tidy-passed").read_text() == record
