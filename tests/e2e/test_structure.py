"""Which libraries each program links, and the check that includes point one way."""

import re
import subprocess
import sys

import pytest
from support import BUILD, SOURCE

BASE = {"c", "glib-2.0", "jansson"}
SCANNER = BASE | {"m", "pcre2-8", "z"}
MARKDOWN = SCANNER | {"cmark-gfm", "cmark-gfm-extensions"}
SERVER = BASE | {"curl", "microhttpd", "pq", "sodium", "sqlite3", "yaml-0"}

# The most that each may load. A library costs start-up time, and is code beside what it holds.
ALLOWED = {
    "postern": BASE | {"yaml-0"},
    "postern-capture": {"c", "glib-2.0"},
    "postern-edge": BASE | {"cares", "crypto", "event_core-2.1", "ssl"},
    "postern-ferry": BASE,
    "postern-forge": BASE | {"crypto", "curl"},
    "postern-gate": SCANNER,
    "postern-guest": set(),
    "postern-hook": set(),
    "postern-init": set(),
    "postern-job": BASE | {"yaml-0"},
    "postern-reader": BASE,
    "postern-relay": {"c", "glib-2.0"},
    "postern-remote": BASE | {"curl", "yaml-0"},
    "postern-review": MARKDOWN,
    "postern-scan": SCANNER,
    "postern-selftest": BASE | {"crypto", "ssl", "yaml-0"},
    "postern-server": SERVER,
    "postern-text": MARKDOWN,
    "postern-ui": SERVER,
    "postern-vault": BASE | {"curl", "sodium"},
    "postern-worker": BASE | {"curl", "yaml-0"},
}


def libraries(program):
    headers = subprocess.check_output(["objdump", "-p", program], text=True)
    return set(re.findall(r"NEEDED +lib(\S+?)\.so", headers))


def test_each_program_links_only_its_own_libraries():
    linked = {path.name: libraries(path) for path in BUILD.glob("postern*") if path.is_file()}
    if "asan" in linked["postern"]:
        pytest.skip("a sanitized build links more")

    assert linked["postern"] == ALLOWED["postern"]
    assert linked.keys() <= ALLOWED.keys()
    assert {(name, extra) for name in linked for extra in linked[name] - ALLOWED[name]} == set()


@pytest.mark.parametrize(
    ("includes", "fault"),
    [
        ({"top": "left", "left": "right", "right": "right"}, ""),
        ({"left": "top"}, "src/left/a.c includes top/, which is not below it"),
        ({"left": "../top"}, "src/left/a.c includes top/, which is not below it"),
        ({"left": "right", "right": "left"}, "these include each other: left, right"),
        ({"new": "left"}, "src/new is not in the table"),
    ],
)
def test_the_check_of_includes(tmp_path, includes, fault):
    files = {f"src/{ours}/a.c": f'#include "{theirs}/a.h"\n' for ours, theirs in includes.items()}
    files["docs/architecture.md"] = "\n## Source\n| `src/top` |\n| `src/left`, `src/right` |\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)

    argv = [sys.executable, SOURCE / "scripts/includes.py", tmp_path]
    result = subprocess.run(argv, capture_output=True, text=True)

    assert result.returncode == bool(fault)
    assert fault in result.stderr
