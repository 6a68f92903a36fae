"""Finds each hot loop in the built library, checks what the notes claim of it, and can write it into them."""

import argparse
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from machine_code import Code, disassemble, holds, listing, shortest_loop

CALL = r"^(call|bl|blr) "
INDIRECT_CALL = r"^call (r\w+$|\[r(?!ip))"
VECTOR = {"x86-64": r"\bymm\d", "aarch64": r"\bv\d+\.\d"}
# Slow on AMD CPUs, and the compiler may bring in the second of its own accord.
NOWHERE = r"^(vp?gather|vp?maskmov)"


@dataclass
class Loop:
    function: str
    """A pattern for the function's name."""
    marker: str
    """A pattern that tells the loop from the others in that function."""
    items: str = "8 rows"
    """What one pass covers."""
    machine: str = "x86-64"
    vector: bool = True
    calls: bool = False
    """Whether the loop may hold a call."""
    function_lacks: str | None = None


def collector(all_visible: bool, serializable: bool) -> str:
    return rf"with_avx2.*choose<{str(serializable).lower()}.*closure#{1 if all_visible else 3}"


FETCH = r"with_avx2.*PageInput as .*Input>::fetch::"
KEEP_MEMBERS = r"with_avx2.*keep_members"
LOOPS = {
    "collect_dense": Loop(r"with_avx2.*Collector>::collect::", "vpminud", "16 rows", function_lacks=CALL),
    "collect_all_visible": Loop(collector(True, False), "vmovmskps", function_lacks=CALL),
    "collect_all_visible_serializable": Loop(collector(True, True), "vmovmskps"),
    "collect_hinted": Loop(collector(False, False), "vpinsrd", function_lacks=INDIRECT_CALL),
    "collect_hinted_serializable": Loop(collector(False, True), "vpinsrd"),
    "conflict_check": Loop(collector(False, True), INDIRECT_CALL, "1 row", vector=False, calls=True),
    "collect_hinted_neon": Loop(r"Neon>::run.*choose<false.*closure#3", r"ld1|mov v\d+\.s\[", "4 rows", "aarch64"),
    "qual_compare": Loop(r"with_avx2.*test_column", r"vpcmpgtq(.*\n)+vmovmskp[sd] \w+,ymm"),
    "qual_list": Loop(r"with_avx2.*search_keys", "vpbroadcastq(.*\n)+vpcmpeqq", "8 rows and 1 item"),
    "qual_like": Loop(r"with_avx2.*like::anywhere", "vpcmpeqb", "32 bytes", calls=True),
    "deform_headers": Loop(FETCH, "vmovhps"),
    "deform_load": Loop(FETCH, r"(movsxd \w+,\[\w+\+\w+\*1(\+0x0)?\]\n.*\n.*\n){7}"),
    "deform_varlena": Loop(FETCH, "vpinsrb"),
    "deform_run": Loop(r"read_run::<4", "movsxd(.*\n)+movsxd", "4 values", vector=False),
    "deform_tuple": Loop("^heapscan_deformer_tuple$", "punpckldq", "4 values", vector=False),
    "numeric_read": Loop(r"with_avx2.*read_numerics", "vpsllvq", "4 rows"),
    "group_probe": Loop(r"GroupTable>::place_values$", "cmov(.*\n)+sete(.*\n)+setne", "1 row", vector=False),
    "fold_sum": Loop(r"Aggregate>::fold_rows$", "^adc ", "1 row", vector=False),
    "join_direct": Loop(r"JoinTable>::find_direct$", "^cmov", "1 row", vector=False),
    "join_slots": Loop(r"JoinTable>::find_hashed$", "sete(.*\n)+setne|setne(.*\n)+sete", "1 row", vector=False),
    "btree_search": Loop("^heapscan_btree_search$", "bswap|movbe", "1 column of 1 tuple", vector=False),
    "key_set_bits": Loop(KEEP_MEMBERS, "^shrx ", "1 row", vector=False),
    "key_set_hashes": Loop(KEEP_MEMBERS, "^mulx ", "1 row", vector=False),
    "bitmap_insert": Loop(
        r"Bitmap>::paced_add$", "^(bts|shl \\w+,cl)(.*\n)+movzx|movzx(.*\n)+(bts|shl \\w+,cl)", "1 TID", vector=False
    ),
}


def find(loop: Loop, functions: dict[str, Code]) -> tuple[Code, Code]:
    """The function, and the loop in it."""
    candidates = [
        (code, shortest_loop(code, loop.marker)) for name, code in functions.items() if re.search(loop.function, name)
    ]
    return min((each for each in candidates if each[1]), key=lambda each: len(each[1]), default=([], []))


def broken_claims(loop: Loop, function: Code, code: Code) -> list[str]:
    claims = {
        "is there": bool(code),
        "holds vector instructions": not loop.vector or holds(code, VECTOR[loop.machine]),
        "holds no call": loop.calls or not holds(code, CALL),
        f"is in a function without {loop.function_lacks}": not (
            loop.function_lacks and holds(function, loop.function_lacks)
        ),
    }
    return [claim for claim, is_true in claims.items() if not is_true]


def write(name: str, loop: Loop, code: Code) -> None:
    block = f"```asm\n; {loop.machine}: {len(code)} instructions for {loop.items}\n{listing(code)}\n```"
    for note in Path(__file__).parent.glob("*.md"):
        parts = re.split(rf"(?<=<!-- {name} -->\n)```asm.*?```", note.read_text(), flags=re.DOTALL)
        note.write_text(block.join(parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", nargs=2, help="heapscan.o for x86-64, and for aarch64")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    machines = {machine: disassemble(machine, path) for machine, path in zip(VECTOR, arguments.objects, strict=True)}
    faults = [
        f"{name} holds a gather or a masked move" for name, code in machines["x86-64"].items() if holds(code, NOWHERE)
    ]
    for name, loop in LOOPS.items():
        function, code = find(loop, machines[loop.machine])
        faults += [
            f"It is no longer true that the loop {name} {claim}" for claim in broken_claims(loop, function, code)
        ]
        if arguments.write and code:
            write(name, loop, code)
    if faults:
        sys.exit("\n".join(faults))
    print(f"The claims about {len(LOOPS)} loops hold.")


if __name__ == "__main__":
    main()
