"""Runs each libFuzzer target under ASan and UBSan, from its corpus: briefly, or for
$POSTERN_FUZZ_SECONDS, after which the corpus is renewed."""

import fcntl
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD, SOURCE

HERE = Path(__file__).parent
TARGETS = sorted(path.stem for path in HERE.glob("*.c") if path.stem != "entry")
FUZZ_BUILD = BUILD / "fuzz"
SECONDS = int(os.environ.get("POSTERN_FUZZ_SECONDS") or 0)
ENV = {"G_SLICE": "always-malloc"}


def call(*argv, **options):
    result = subprocess.run(argv, capture_output=True, text=True, errors="replace", **options)
    assert result.returncode == 0, result.stdout + result.stderr[-6000:]
    return result


@pytest.fixture(scope="module")
def programs():
    with open(BUILD / "fuzz.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (FUZZ_BUILD / "build.ninja").exists():
            options = ["-Db_sanitize=address,undefined", "-Dc_args=-fsanitize=fuzzer-no-link"]
            call("meson", "setup", FUZZ_BUILD, SOURCE, *options, env=os.environ | {"CC": "clang"})
        call("ninja", "-C", FUZZ_BUILD, "fuzzers")
    return FUZZ_BUILD / "tests/fuzz"


def keep(program, corpus, archive):
    """Stores the fewest and shortest inputs that still reach each edge."""
    fewest = corpus.with_name("fewest")
    fewest.mkdir()
    call(program, "-merge=1", "-use_counters=0", fewest, corpus, cwd=program.parent, env=ENV)
    plain = ["--owner=0", "--group=0", "--numeric-owner", "--mtime=@0", "--sort=name"]
    call("tar", *plain, "-cJf", archive, "-C", fewest, ".")


# The first one also waits for the build.
@pytest.mark.timeout(1200 + SECONDS)
@pytest.mark.parametrize("name", TARGETS)
def test_fuzz(programs, name, tmp_path):
    flags = [f"-max_total_time={SECONDS}"] if SECONDS else ["-max_total_time=1", "-seed=1"]
    if (words := HERE / f"{name}.dict").exists():
        flags.append(f"-dict={words}")
    archive, corpus = HERE / f"corpora/{name}.tar.xz", tmp_path / "corpus"
    corpus.mkdir()
    if archive.exists() or not SECONDS:
        call("tar", "-xf", archive, "-C", corpus)
    # An input that fails is left beside the program.
    program = programs / f"fuzz-{name}"
    said = call(program, "-timeout=10", *flags, corpus, cwd=programs, env=ENV).stderr
    assert re.search(r"DONE .* corp: (?!1/)", said), "all inputs take the same path"
    if SECONDS:
        keep(program, corpus, archive)
