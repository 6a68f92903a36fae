"""Checks that imports follow the tables of layers in the docs: only downwards or sideways, and in no circle."""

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


TREES = [
    Tree("core/src", "docs/architecture.md", "Modules", "*.rs", r"^[^/\n]*?\bcrate::([a-z_]+)"),
    # The server's headers have folders of the same names, but none of ours has a file of such a name.
    Tree("ffi/postgres", "ffi/postgres/README.md", "Folder", "*.[ch]", r'^#include "(\w+/\w+\.h)"'),
]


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
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        faults.append(f"{tree.folder}: a circle of imports: {', '.join(error.args[1])}")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(fault for tree in TREES for fault in faults_of(tree)) or 0)
