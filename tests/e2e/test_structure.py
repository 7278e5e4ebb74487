"""Which libraries each program links, and the check that includes point one way."""

import json
import re
import subprocess
import sys

import pytest
from support import BUILD, SOURCE
from support.git_objects import made_up_token

BASE = {"c", "glib-2.0", "jansson"}
SCANNER = BASE | {"m", "pcre2-8", "z"}
MARKDOWN = SCANNER | {"cmark-gfm", "cmark-gfm-extensions"}
SERVER = BASE | {"curl", "microhttpd", "pq", "sodium", "sqlite3", "yaml-0"}

# The most that each may load. A library costs start-up time, and is code beside what it holds.
ALLOWED = {
    "postern": BASE | {"yaml-0"},
    "postern-capture": {"c", "glib-2.0"},
    "postern-edge": BASE | {"cares", "crypto", "event_core-2.1", "nghttp2", "ssl"},
    "postern-vm-host": BASE,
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
    "postern-sign": BASE | {"crypto"},
    "postern-sync": BASE | {"yaml-0"},
    "postern-text": MARKDOWN,
    "postern-ui": SERVER,
    "postern-vault": BASE | {"curl", "sodium"},
    "postern-worker": BASE | {"curl", "yaml-0"},
}

# What a program may load as well, where the distribution leaves out this static library.
WITHOUT_STATIC = {
    "libc.a libglib-2.0.a libjansson.a libpcre2-8.a": {
        "postern-guest": BASE,
        "postern-hook": BASE,
        "postern-init": {"c"},
    },
    "libhs_runtime.a": {f"postern-{name}": {"hs"} for name in ["gate", "review", "scan", "text"]},
    "libbrotlidec.a": {"postern-edge": {"brotlidec"}},
    "libz.a": {"postern-edge": {"z"}},
    "libzstd.a": {"postern-edge": {"zstd"}},
}


def is_installed(archive):
    return subprocess.check_output(["cc", f"-print-file-name={archive}"]).startswith(b"/")


def allowed(program):
    names = ALLOWED[program]
    for archives, more in WITHOUT_STATIC.items():
        if program in more and not all(map(is_installed, archives.split())):
            names = names | more[program]
    return names


def libraries(program):
    headers = subprocess.check_output(["objdump", "-p", program], text=True)
    return set(re.findall(r"NEEDED +lib(\S+?)\.so", headers))


@pytest.mark.plain_only("a sanitized build links more")
def test_each_program_links_only_its_own_libraries():
    linked = {path.name: libraries(path) for path in BUILD.glob("postern*") if path.is_file()}

    assert linked["postern"] == ALLOWED["postern"]
    assert linked.keys() <= ALLOWED.keys()
    assert {(name, extra) for name in linked for extra in linked[name] - allowed(name)} == set()
    # These speak to the network, and must get the distribution's security updates.
    assert {"cares", "crypto", "nghttp2", "ssl"} <= linked["postern-edge"]


def test_the_scanner_outlasts_an_upgrade_of_vectorscan(anyone):
    """The program's database is made to look as if an older release had compiled it."""
    program = (BUILD / "postern-scan").read_bytes()
    if "hs" not in libraries(BUILD / "postern-scan"):
        pytest.skip("Vectorscan is linked in")
    # A database starts with a magic number and a version: 0, patch, minor, major.
    older, count = re.subn(rb"(\xdb{4}\0..)\x05", b"\\1\x04", program, flags=re.DOTALL)
    assert count == 1
    scan = anyone.write(anyone.home / "scan", older, 0o755)
    leak = anyone.write(anyone.home / "leak", made_up_token())

    report = anyone.call("sh", "-c", '"$0" "$1" 3<>~/no-secrets', scan, leak).stdout
    (finding,) = json.loads(report)["findings"]
    assert "a GitHub token" in finding["message"]


def includes(*modules):
    return "".join(f'#include "{module}.h"\n' for module in modules)


def folder_of(count):
    return {f"top/{n}.c": "" for n in range(count)}


@pytest.mark.parametrize(
    ("sources", "fault"),
    [
        ({"top/a.c": includes("left/a", "top/a"), "left/a.c": includes("right/a")}, ""),
        ({"left/a.c": includes("top/a")}, "src/left/a.c includes top/, which is not below it"),
        ({"left/a.c": includes("../top/a")}, "src/left/a.c includes top/, which is not below it"),
        (
            {"left/a.c": includes("right/b"), "right/a.c": includes("left/b")},
            "these include each other: left, right",
        ),
        ({"top/a.c": includes("top/x/b"), "top/x/b.h": includes("top/c")}, ""),
        (
            {"top/a.c": includes("top/x/b"), "top/x/b.h": includes("top/a")},
            "these include each other: top/a, top/x/b",
        ),
        ({"new/a.c": includes("left/a")}, "src/new is not in the table"),
        (folder_of(20), ""),
        (folder_of(21), "src/top has 21 C files"),
        ({"top/meson.build": "files('../left/a.c')"}, "compiles ../left/a.c"),
    ],
)
def test_the_check_of_the_source_tree(tmp_path, sources, fault):
    files = {f"src/{name}": text for name, text in sources.items()}
    files["docs/architecture.md"] = "\n## Source\n| `src/top` |\n| `src/left`, `src/right` |\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    argv = [sys.executable, SOURCE / "scripts/includes.py", tmp_path]
    result = subprocess.run(argv, capture_output=True, text=True)

    assert result.returncode == bool(fault)
    assert fault in result.stderr
