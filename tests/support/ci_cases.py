"""Which cases CI runs, and on which build.

CI runs each test once, under the sanitizers. It uses the plain build, gVisor and PostgreSQL only
where they can change the outcome. `.ci/full` runs the other cases. Modules are named by shell
patterns, without `test_`."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

# A sanitized build has wider seccomp filters and Landlock rules, no limits on its helpers' memory,
# another allocator and no _FORTIFY_SOURCE. These modules drive the confined helpers (the edge, the
# gate, the reader and the preview relay), or test a limit or the installed programs.
PLAIN_TOO = """edge* door_* gate_command gate_pack gate_run scan reader previews fail_closed limits
    secrets selftest demo install structure"""

# These test the programs as they are shipped, or run many jobs against short leases.
PLAIN_INSTEAD = "deb deploy* fleet server_crashes"

# What a command sees of its sandbox, and each way in or out: files, terminal, signals, connections
# and threads. Other modules test what happens outside the sandbox, behind those same ways.
ON_GVISOR = """sandbox run limits terminal output planted recovery toolchains setup workspace
    workspace_capture threads previews edge edge_broker edge_resolver edge_tunnels claude npm
    real_work server_threads"""

# These use a server, but test its clients or the runs that it starts more than its SQL.
NOT_ON_POSTGRESQL = "previews handoff* isolation_policy server_cli"


def is_among(module: str, patterns: str) -> bool:
    return any(fnmatchcase(module, f"test_{pattern}") for pattern in patterns.split())


def markers(module: str, params: Mapping[str, object], present: set[str]) -> list[str]:
    """The markers to add to a case that has these parameters and the markers `present`."""
    is_costly = bool(present & {"slow", "agents"})
    if present & {"exhaustive", "emulated"}:
        return []
    if "guest" in present:
        is_wanted = params.get("backend") != "gvisor" or is_among(module, ON_GVISOR)
        return ["ci_plain"] if is_wanted and not is_costly else []
    if params.get("database") == "postgresql" and is_among(module, NOT_ON_POSTGRESQL):
        return []
    if "plain_only" in present or is_among(module, PLAIN_INSTEAD):
        return ["ci_plain"]
    if is_among(module, PLAIN_TOO) and not is_costly:
        return ["ci_sanitized", "ci_plain"]
    return ["ci_sanitized"]
