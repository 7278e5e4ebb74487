"""Usage: includes.py [CHECKOUT]

Checks that includes point one way: down the table in docs/architecture.md, or along a row
without a cycle.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path


def read_rows(top: Path) -> dict[str, int]:
    table = (top / "docs/architecture.md").read_text().partition("\n## Source\n")[2]
    cells = re.findall(r"(?m)^\|([^|]*)\|", table)
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"src/(\w+)", cell)}


def faults(top: Path) -> Iterator[str]:
    rows = read_rows(top)
    beside: dict[str, set[str]] = {}
    for file in sorted(top.glob("src/*/**/*.[ch]")):
        path = file.relative_to(top)
        ours = path.parts[1]
        if ours not in rows:
            yield f"src/{ours} is not in the table of docs/architecture.md"
            continue
        for theirs in re.findall(r'(?m)^\s*#\s*include "(?:\.\./)*(\w+)/', file.read_text()):
            if rows.get(theirs, -1) < rows[ours]:
                yield f"{path} includes {theirs}/, which is not below it in docs/architecture.md"
            elif rows[theirs] == rows[ours] and ours != theirs:
                beside.setdefault(ours, set()).add(theirs)
    try:
        TopologicalSorter(beside).prepare()
    except CycleError as cycle:
        yield f"these include each other: {', '.join(sorted(set(cycle.args[1])))}"


if __name__ == "__main__":
    sys.exit("\n".join(dict.fromkeys(faults(Path(*sys.argv[1:])))) or 0)
