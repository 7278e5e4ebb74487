"""The sanitized build sees the faults that it is there to find. Each is planted by a preloaded
library, so the programs are the real ones."""

import subprocess

import pytest
from support import is_sanitized
from support.user import fresh_user, installed, ordinary_id

pytestmark = pytest.mark.skipif(not is_sanitized(), reason="needs the sanitized build")


def output(*argv):
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def preload(directory, statements):
    """A value for LD_PRELOAD that runs `statements` before main()."""
    source, library = directory / "planted.c", directory / "planted.so"
    source.write_text(
        f"#include <glib.h>\n__attribute__((constructor)) void plant(void) {{ {statements} }}"
    )
    glib = output("pkg-config", "--cflags", "--libs", "glib-2.0").split()
    output("cc", "-shared", "-fPIC", "-fsanitize=address", source, "-o", library, *glib)
    library.chmod(0o755)
    return f"{output('cc', '-print-file-name=libasan.so').strip()}:{library}"


@pytest.mark.parametrize(
    "fault",
    [
        'GString *it = g_string_new(""); g_string_free(it, TRUE); it->len = 1;',
        "GPtrArray *it = g_ptr_array_new(); g_ptr_array_unref(it); it->len = 1;",
        'GError *it = g_error_new_literal(1, 1, ""); g_error_free(it); it->code = 1;',
    ],
    ids=["GString", "GPtrArray", "GError"],
)
def test_every_program_sees_a_use_after_free_with_a_cleared_environment(prefix, tmp_path, fault):
    env = {"LD_PRELOAD": preload(tmp_path, fault + " _Exit(0);"), "ASAN_OPTIONS": "symbolize=0"}
    programs = [prefix / "bin/postern", *prefix.glob("libexec/postern/*")]
    sanitized = [path for path in programs if b"__asan_init" in path.read_bytes()]
    assert {"postern", "postern-edge", "postern-gate"} < {path.name for path in sanitized}

    for program in sanitized:
        said = subprocess.run([program], env=env, capture_output=True, text=True).stderr
        assert "heap-use-after-free" in said, program.name


def run_with_edge_that(statements):
    with installed() as prefix, fresh_user(prefix, ordinary_id()) as user:
        edge = prefix / "libexec/postern/postern-edge"
        real = edge.rename(prefix / "real-edge")
        edge.write_text(f'#!/bin/sh\nLD_PRELOAD={preload(prefix, statements)} exec {real} "$@"\n')
        edge.chmod(0o755)
        user.sh("true", "--allow=a.test")


def test_a_leak_in_the_edge_fails_a_test():
    # Many, since a stale pointer on the stack can hide one.
    many = "for (int i = 0; i < 100; i++)"
    run_with_edge_that(f'{many} g_string_free(g_string_new(""), TRUE);')

    with pytest.raises(AssertionError, match="LeakSanitizer: detected memory leaks"):
        run_with_edge_that(f'{many} g_string_new("");')
