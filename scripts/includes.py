"""Usage: includes.py [CHECKOUT]

Checks the shape of src/:

- Includes point down the table in docs/architecture.md, or one way along a row.
- No modules include each other, where a module is NAME.c together with NAME.h.
- No folder has more than FOLDER_FILES_MAX C files.
- No meson.build compiles a C file of another component.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

FOLDER_FILES_MAX = 20

Graph = dict[str, set[str]]


def read_rows(top: Path) -> dict[str, int]:
    table = (top / "docs/architecture.md").read_text().partition("\n## Source\n")[2]
    cells = re.findall(r"(?m)^\|([^|]*)\|", table.partition("\n## ")[0])
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"src/(\w+)", cell)}


def cycles(graph: Graph) -> Iterator[str]:
    """Takes one edge out of each cycle that it finds, so as to find the next."""
    while True:
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1]
            graph[cycle[1]].remove(cycle[0])
            yield f"these include each other: {', '.join(sorted(set(cycle)))}"


def include_faults(top: Path) -> Iterator[str]:
    rows = read_rows(top)
    components: Graph = {}
    modules: Graph = {}
    for file in sorted(top.glob("src/*/**/*.[ch]")):
        path = file.relative_to(top)
        ours, module = path.parts[1], str(path.relative_to("src").with_suffix(""))
        if ours not in rows:
            yield f"src/{ours} is not in the table of docs/architecture.md"
            continue
        pattern = r'(?m)^\s*#\s*include "(?:\.\./)*((\w+)/[\w/]+)\.h"'
        for included, theirs in re.findall(pattern, file.read_text()):
            if rows.get(theirs, -1) < rows[ours]:
                yield f"{path} includes {theirs}/, which is not below it in docs/architecture.md"
            elif ours != theirs:
                components.setdefault(ours, set()).add(theirs)
            elif included != module:
                modules.setdefault(module, set()).add(included)
    yield from cycles(components)
    yield from cycles(modules)


def folder_faults(top: Path) -> Iterator[str]:
    for folder, count in Counter(file.parent for file in sorted(top.glob("src/**/*.c"))).items():
        if count > FOLDER_FILES_MAX:
            yield f"{folder.relative_to(top)} has {count} C files; split it by subject"
    for file in sorted(top.glob("src/**/meson.build")):
        for source in re.findall(r"'(\.\./[^']*\.c)'", file.read_text()):
            yield f"{file.relative_to(top)} compiles {source}; link its folder's library instead"


if __name__ == "__main__":
    checkout = Path(*sys.argv[1:])
    sys.exit("\n".join(dict.fromkeys([*include_faults(checkout), *folder_faults(checkout)])) or 0)
