"""Which cases CI runs, and on which build.

CI runs each test once, under the sanitizers. It uses the plain build, gVisor and PostgreSQL only
where they can change the outcome. `.ci/full` runs the other cases. Modules are named by shell
patterns, without `test_`."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

# A sanitized build has wider seccomp filters and Landlock rules, no limits on its helpers' memory,
# another allocator and no _FORTIFY_SOURCE. These modules drive the confined helpers (the edge, the
# gate, the reader and the preview relay), or test a limit or the installed programs.
PLAIN_TOO = """edge* door_push gate_command gate_pack gate_run scan reader previews fail_closed
    limits secrets demo install structure"""

# These test the programs as they are shipped, or run many jobs against short leases.
PLAIN_INSTEAD = "deb deploy* fleet selftest server_crashes"

# What a command sees of its sandbox, and each way in or out: files, terminal, signals, connections
# and threads. Other modules test what happens outside the sandbox, behind those same ways.
ON_GVISOR = """sandbox run limits terminal output planted recovery toolchains workspace
    threads sync edge edge_broker edge_resolver edge_tunnels claude npm real_work"""

# An emulated boot takes seconds. test_isolation.py has the VM's own tests.
IN_VM = "edge_broker"

# These also run as root on gVisor or in the VM. Every module does in the namespace sandbox.
AS_ROOT_IN_GUEST = "sandbox run limits"

# These use a server, but test its clients or the runs that it starts more than its SQL.
NOT_ON_POSTGRESQL = "previews handoff* isolation_policy server_cli"

# These take the PostgreSQL driver through the sanitizers. For the other modules only the SQL
# differs from their run on SQLite, so the plain build, which is quicker, will do.
SANITIZED_ON_POSTGRESQL = "server_access sessions"


def is_among(module: str, patterns: str) -> bool:
    return any(fnmatchcase(module, f"test_{pattern}") for pattern in patterns.split())


def is_wanted_in_guest(module: str, params: Mapping[str, object]) -> bool:
    if "backend" not in params:  # the test chooses its own
        return True
    if params.get("user") == "root" and not is_among(module, AS_ROOT_IN_GUEST):
        return False
    return is_among(module, IN_VM if params["backend"] == "vm" else ON_GVISOR)


def markers(module: str, params: Mapping[str, object], present: set[str]) -> list[str]:
    """The markers to add to a case that has these parameters and the markers `present`."""
    is_costly = bool(present & {"slow", "agents"})
    if present & {"exhaustive", "emulated"}:
        return []
    if "guest" in present:
        return ["ci_plain"] if is_wanted_in_guest(module, params) and not is_costly else []
    if params.get("database") == "postgresql" and not is_among(module, SANITIZED_ON_POSTGRESQL):
        return [] if is_among(module, NOT_ON_POSTGRESQL) else ["ci_plain"]
    if "plain_only" in present or is_among(module, PLAIN_INSTEAD):
        return ["ci_plain"]
    if is_among(module, PLAIN_TOO) and not is_costly:
        return ["ci_sanitized", "ci_plain"]
    return ["ci_sanitized"]
