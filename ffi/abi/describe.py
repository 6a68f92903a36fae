"""Prints the ABI of a header that cbindgen wrote, a fact on each line, in an order that is not the header's.

Sizes and offsets come from the C compiler. That the libraries export these very functions is checked by
ffi/tests/symbols.sh.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

TITLE = "# The C ABI, with the sizes and offsets of a 64-bit machine. Written by `make abi`."
# It changes with each release, and breaks nothing.
UNRECORDED = {"HEAPSCAN_VERSION"}
STRUCT = re.compile(r"typedef struct (\w+) \{(.*?)\} \1;")


def declared_name(declaration: str) -> str:
    """In `bool (*name)(...)`, `int name(...)`, `int name[...]` or `int name`."""
    match = re.search(r"\(\*(\w+)\)|(\w+) ?(?:\((?!\*)|\[|$)", declaration)
    if not match:
        sys.exit(f"cannot read this declaration: {declaration}")
    return match[1] or match[2]


def statements(text: str) -> list[str]:
    return [statement.strip() for statement in text.split(";") if statement.strip()]


def layouts(header: Path, structs: list[tuple[str, str]]) -> str:
    prints = []
    for struct, fields in sorted(structs):
        prints.append(f'printf("struct {struct}: size %zu, alignment %zu\\n", sizeof({struct}), _Alignof({struct}));')
        for field in statements(fields):
            name = declared_name(field)
            figures = f"offsetof({struct}, {name}), sizeof((({struct} *)0)->{name})"
            prints.append(f'printf("field {struct}.{name}: offset %zu, size %zu, {field}\\n", {figures});')
    source = f'#include <stdio.h>\n#include "{header.resolve()}"\nint main(void) {{ {" ".join(prints)} }}\n'
    with tempfile.TemporaryDirectory() as folder:
        compiler = shlex.split(os.environ.get("CC", "cc"))
        subprocess.run([*compiler, "-xc", "-", "-o", f"{folder}/layouts"], input=source, text=True, check=True)
        return subprocess.run([f"{folder}/layouts"], stdout=subprocess.PIPE, text=True, check=True).stdout


def describe(header: Path) -> str:
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", header.read_text(), flags=re.DOTALL)
    # An attribute changes nothing in a compiled program.
    text = re.sub(r"^(#define )?HEAPSCAN_MUST_CHECK.*$", "", text, flags=re.MULTILINE)
    constants = re.findall(r"^#define (\w+) +(\S.*)$", text, flags=re.MULTILINE)
    lines = [f"constant {name}: {value}" for name, value in constants if name not in UNRECORDED]

    text = re.sub(r"#ifdef __cplusplus.*?#endif|#[^\n]*", "", text, flags=re.DOTALL)
    text = " ".join(text.split())
    for statement in statements(STRUCT.sub("", text)):
        kind = "type" if statement.startswith("typedef") else "function"
        lines.append(f"{kind} {declared_name(statement)}: {statement}")
    return "\n".join([TITLE, *sorted(lines), layouts(header, STRUCT.findall(text))])


if __name__ == "__main__":
    print(describe(Path(sys.argv[1])), end="")
