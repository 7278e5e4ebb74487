"""The back ends that give a run its own kernel, as scripts/setup has unpacked them."""

import shutil
from pathlib import Path

from support import SOURCE

NAMES = ("gvisor", "vm")

# The tests that every back end must pass.
SUITE = {
    "test_artifacts",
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

# An emulated boot takes seconds, so the VM's other tests are left to `make test-vm`.
QUICK_IN_VM = {"test_edge_broker", "test_terminal"}

# Those of them that one cannot pass, and why. docs/isolation.md has each.
UNSEEN = "the host cannot see its processes; test_isolation.py looks at the machine's"
BOTH = {
    "test_on_the_host_the_run_is_never_root": UNSEEN,
    "test_root_without_sys_admin_as_in_a_container": "its uid_map is not the host's",
    "test_the_flags_of_each_mount": "its mount table does not show the host's flags",
    "test_every_namespace_is_new": "its namespaces are those of another kernel",
}
DIFFERENCES = {
    "gvisor": BOTH
    | {
        "test_init_cannot_be_read_traced_or_killed": "it does not protect init",
        "test_a_command_has_the_walls_of_a_run": "it does not protect init",
        "test_its_own_terminal_with_keys_and_resizing": "Ctrl-C is a signal even in raw mode",
        "test_a_command_gets_a_terminal_of_its_own": "Ctrl-Z stays in the input",
    },
    "vm": BOTH | {"test_tmp_counts_as_memory": "a /tmp that shows programs has only its own limit"},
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
    return [
        f"--isolation={name}",
        *(["--emulate", f"--vm-kernel={kernel}"] if name == "vm" else []),
    ]
