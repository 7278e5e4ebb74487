"""The back ends that give a run its own kernel, as scripts/setup has unpacked them."""

import shutil
from pathlib import Path

from support import SOURCE

NAMES = ("gvisor", "vm")

# Every end-to-end test is run on each of them too, but for those of these modules.
_NO_RUN = """allow_save deb doctor gate_command gate_hook gate_integrations gate_pack
    handoff_transcripts help install review_text scan server_access sessions structure"""
_OWN_CHOICE = "demo isolation isolation_policy manual rootfs selftest stored_state"
_NAMESPACE_PARTS = "dependencies fail_closed systemd_scope"
_OUTSIDE_THE_WALLS = """config export full_disk gate_rules matrix policy reader real_registries
    review review_post run_secrets signing trust workspace_property"""
APART = {
    f"test_{name}"
    for names in (_NO_RUN, _OWN_CHOICE, _NAMESPACE_PARTS, _OUTSIDE_THE_WALLS)
    for name in names.split()
}

# An emulated boot takes seconds, so the VM's other tests are left to `make test-vm`.
QUICK_IN_VM = {"test_edge_broker", "test_terminal"}

# The tests that one cannot pass, as patterns, and why. docs/isolation.md has each.
UNSEEN = "the host cannot see its processes; test_isolation.py looks at the machine's"
NO_NEW_PORT = "a guest that is up gets no new port from `postern allow`"
BOTH = {
    "test_a_new_port_is_opened": NO_NEW_PORT,
    "test_tunnels_are_added_beside_those_in_use": NO_NEW_PORT,
    "test_a_port_that_the_run_has_taken_is_refused_until_it_is_free": NO_NEW_PORT,
    "test_a_rule_that_is_given_after_ctrl_z_holds_at_fg": NO_NEW_PORT,
    "test_on_the_host_the_run_is_never_root": UNSEEN,
    "test_a_separate_worker_never_has_a_key": UNSEEN,
    "test_a_partition_and_then_a_death_lose_nothing_and_publish_nothing_twice": UNSEEN,
    "test_a_thread_is_reached_where_it_is_and_is_made_again_elsewhere": UNSEEN,
    "test_its_home_and_tmp_are_in_memory": "a /tmp that shows programs is the host's tmpfs",
    "test_a_run_cannot_poison_the_next.*attributes?": "it sets no extended attribute",
    "test_root_without_sys_admin_as_in_a_container": "its uid_map is not the host's",
    "test_the_flags_of_each_mount": "its mount table does not show the host's flags",
    "test_every_namespace_is_new": "its namespaces are those of another kernel",
    "test_at_the_end_of_a_run.*(/tmp|HOME)": "its tmpfs is not the host's",
    "test_a_full_tmp_is_named": "its tmpfs is not the host's",
    "test_an_answer_that_is_cut_.*": "a reset reaches a preview as a plain end",
}
DIFFERENCES = {
    "gvisor": BOTH
    | {
        "test_init_cannot_be_read_traced_or_killed": "it does not protect init",
        "test_a_command_has_the_walls_of_a_run": "it does not protect init",
        "test_its_own_terminal_with_keys_and_resizing": "Ctrl-C is a signal even in raw mode",
        "test_a_command_gets_a_terminal_of_its_own": "Ctrl-Z stays in the input",
        "test_command_never_starts_beside_an_unconfined_edge": "it does not start under strace",
        "test_node_sizes_its_heap_to_the_run": "its /sys has no file for the memory limit",
        "test_no_work_is_lost.*pipes": "a FIFO exists only inside",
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


def _kernel(prefix: Path) -> Path:
    if not (prefix / "kernel").exists():
        install(prefix)
    (kernel,) = prefix.glob("kernel/boot/vmlinuz-*")
    return kernel


def flags(prefix: Path, name: str) -> list[str]:
    """A VM is always emulated, so that it is the same on every machine."""
    machine = ["--emulate", f"--vm-kernel={_kernel(prefix)}"]
    return [f"--isolation={name}", *(machine if name == "vm" else [])]


def config(prefix: Path, name: str) -> str:
    """The same for a server or a worker."""
    return f"isolation: {name}\nvm: {{emulate: true, kernel: {_kernel(prefix)}}}\n"
