"""Functions and loops of a disassembled object."""

import re
import subprocess
from dataclasses import dataclass

OBJDUMPS = {"x86-64": ["objdump", "-Mintel"], "aarch64": ["aarch64-linux-gnu-objdump"]}
BRANCH = re.compile(r"^(?:j\w+|b|b\.\w+|[ct]bn?z) (?:.*, )?([0-9a-f]+)$")


@dataclass
class Instruction:
    address: int
    text: str

    @property
    def target(self) -> int | None:
        branch = BRANCH.match(self.text)
        return int(branch[1], 16) if branch else None


Code = list[Instruction]


def disassemble(machine: str, path: str) -> dict[str, Code]:
    """By demangled name, without padding."""
    command = [*OBJDUMPS[machine], "--disassemble", "--demangle", "--no-show-raw-insn", path]
    functions: dict[str, Code] = {}
    for line in subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines():
        if heading := re.match(r"[0-9a-f]+ <(.*)>:$", line):
            code = functions.setdefault(heading[1], [])
        elif (found := re.match(r" *([0-9a-f]+):\t(.*)", line)) and not re.search(r"\bnop|xchg +ax,ax", line):
            text = re.sub(r"\s+(# |// |<).*|[A-Z]*WORD PTR |BYTE PTR ", "", found[2])
            code.append(Instruction(int(found[1], 16), " ".join(text.split())))
    return functions


def holds(code: Code, pattern: str) -> bool:
    return re.search(pattern, "\n".join(each.text for each in code), re.MULTILINE) is not None


def shortest_loop(code: Code, pattern: str) -> Code:
    """A loop runs from the target of a backward branch to that branch. Empty if none holds the pattern."""
    ends = [end for end in code if end.target is not None and end.target <= end.address]
    loops = [[each for each in code if (end.target or 0) <= each.address <= end.address] for end in ends]
    return min((loop for loop in loops if holds(loop, pattern)), key=len, default=[])


def listing(code: Code) -> str:
    """Labels stand for addresses, so that a change elsewhere leaves the text alone."""
    targets = {each.target for each in code}
    labels = {address: f".L{index}" for index, address in enumerate(a.address for a in code if a.address in targets)}
    lines = []
    for each in code:
        if each.address in labels:
            lines.append(labels[each.address] + ":")
        name, _, operands = each.text.partition(" ")
        if each.target is not None:
            operands = operands.removesuffix(f"{each.target:x}") + labels.get(each.target, "elsewhere")
        elif name in ("call", "bl") and re.fullmatch("[0-9a-f]+", operands):
            operands = "elsewhere"
        lines.append(f"    {name:<12} {operands}".rstrip())
    return "\n".join(lines)
