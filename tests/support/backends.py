"""The back ends that give a run its own kernel, as scripts/setup has unpacked them."""

import shutil
from pathlib import Path

from support import SOURCE

NAMES = ("gvisor", "vm")

# The tests that every back end must pass.
SUITE = {
    "test_artifacts",
    "test_claude",
    "test_edge_broker",
    "test_edge_hangups",
    "test_edge_tunnels",
    "test_limits",
    "test_npm",
    "test_planted",
    "test_recovery",
    "test_run",
    "test_sandbox",
    "test_terminal",
    "test_threads",
}

# Those of them that one cannot pass, and why. docs/isolation.md has each.
DIFFERENCES: dict[str, dict[str, str]] = {
    "gvisor": {},
    "vm": {},
}


def install(prefix: Path) -> None:
    """Copies them to where every user can reach them."""
    for name in ("runsc", "kernel"):
        unpacked = SOURCE / ".tools" / name
        assert unpacked.exists(), f"{unpacked} is missing: run `scripts/setup isolation`"
    shutil.copy(SOURCE / ".tools/runsc/usr/bin/runsc", prefix / "bin")
    shutil.copytree(SOURCE / ".tools/kernel", prefix / "kernel", symlinks=True)


def flags(prefix: Path, name: str) -> list[str]:
    """A VM is always emulated, so that it is the same on every machine."""
    if not (prefix / "kernel").exists():
        install(prefix)
    (kernel,) = prefix.glob("kernel/boot/vmlinuz-*")
    return [f"--isolation={name}", *(["--emulate", f"--vm-kernel={kernel}"] if name == "vm" else [])]
