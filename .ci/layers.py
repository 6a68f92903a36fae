"""Checks that imports follow the tables of layers in the docs: only downwards or sideways, and in no circle.

It also checks that the server's private state is named in one folder only.
"""

import graphlib
import re
import sys
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).parent.parent


@dataclass
class Tree:
    folder: str
    table: str
    """The document whose table lists the modules from the top layer down."""
    heading: str
    """The heading of that table's column of modules."""
    sources: str
    imports: str
    apart: tuple[tuple[str, ...], ...]
    """In each of these, no module imports another, whatever their layers allow."""


TREES = [
    Tree(
        "core/src",
        "docs/architecture.md",
        "Modules",
        "*.rs",
        r"^[^/\n]*?\bcrate::([a-z_]+)",
        apart=tuple((module, "page") for module in ("frame", "expr", "aggregate", "group", "join", "prune", "input")),
    ),
    # The server's headers have folders of the same names, but none of ours has a file of such a name.
    Tree(
        "ffi/postgres",
        "ffi/postgres/README.md",
        "Folder",
        "*.[ch]",
        r'^#include "(\w+/\w+\.h)"',
        apart=(("filter", "prune", "aggregate", "output", "heap"),),
    ),
]

INTERNALS = "ffi/postgres/internals"
PRIVATE_HEADERS = "buf_internals|nbtree|hashjoin|nodeAgg|execExpr|smgr"
PRIVATE_FIELDS = (
    r"hj_\w+|hash_ever_spilled|hash_mem_limit|hash_disk_used|curaggcontext|pertrans|lstate|bounded|parallel_state"
    r"|rs_nblocks|rs_startblock|rs_strategy|ExecProcNodeReal|execPlan|isReset|mem_allocated|reset_cbs|tts_flags"
    r"|pgstat_info|hashtab|havenullrows|descRight"
)


def layers_of(tree: Tree) -> dict[str, int]:
    """The row of each module."""
    lines = (PROJECT / tree.table).read_text().splitlines()
    start = next(number for number, line in enumerate(lines) if f"| {tree.heading} |" in line)
    column = lines[start].split("|").index(f" {tree.heading} ")
    rows = lines[start + 2 : lines.index("", start)]
    return {name: row for row, line in enumerate(rows) for name in re.findall(r"`(\w+)/?`", line.split("|")[column])}


def imports_of(tree: Tree) -> dict[str, set[str]]:
    folder = PROJECT / tree.folder
    imports: dict[str, set[str]] = {}
    for source in folder.rglob(tree.sources):
        module = source.relative_to(folder).parts[0].split(".")[0]
        named = re.findall(tree.imports, source.read_text(), re.MULTILINE)
        own = {name.split("/")[0] for name in named if "/" not in name or (folder / name).exists()}
        imports.setdefault(module, set()).update(own - {module})
    return imports


def faults_of(tree: Tree) -> list[str]:
    layers, imports = layers_of(tree), imports_of(tree)
    used = set().union(*imports.values())
    faults = [f"{tree.table} does not list {module}" for module in sorted(used - layers.keys())]
    for module in sorted(imports.keys() & layers.keys()):
        above = sorted(other for other in imports[module] & layers.keys() if layers[other] < layers[module])
        faults += [f"{tree.folder}: {module} imports {other}, which is above it" for other in above]
    for modules in tree.apart:
        for module in modules:
            others = sorted(imports[module].intersection(modules))
            faults += [f"{tree.folder}: {module} imports {other}, and must not know it" for other in others]
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        faults.append(f"{tree.folder}: a circle of imports: {', '.join(error.args[1])}")
    return faults


def uses_of_private_state() -> list[str]:
    pattern = re.compile(rf"/(?:{PRIVATE_HEADERS})\.h|(?:->|\.)(?:{PRIVATE_FIELDS})\b")
    sources = [path for path in (PROJECT / INTERNALS).parent.rglob("*.[ch]") if path.parent != PROJECT / INTERNALS]
    return [
        f"{source.relative_to(PROJECT)} has {found}, which belongs in {INTERNALS}"
        for source in sorted(sources)
        for found in pattern.findall(source.read_text())
    ]


if __name__ == "__main__":
    sys.exit("\n".join([*(fault for tree in TREES for fault in faults_of(tree)), *uses_of_private_state()]) or 0)
