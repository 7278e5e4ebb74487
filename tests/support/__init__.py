"""What the tests, the demo and the benchmarks share."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("POSTERN_BUILD", SOURCE / "build")).resolve()


def fetched(name: str) -> Path:
    """What scripts/setup fetched for the fixture of this name."""
    directory = SOURCE / ".tools" / name
    assert (directory / "done").exists(), f"{directory} is missing: run `scripts/setup test`"
    return directory


def is_sanitized(build: Path = BUILD) -> bool:
    return b"__asan_init" in (build / "postern").read_bytes()
