"""Prints the instructions for a row of each workload, and fails if one is more than 3% above instructions.tsv."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

LIMITS = Path(__file__).with_name("instructions.tsv")
BACKENDS = ("portable", "avx2")
TOLERANCE = 1.03

Counts = dict[tuple[str, str], float]


def measure() -> Counts:
    command = ["cargo", "bench", "--quiet", "--locked", "-p", "heapscan-benches", "--bench", "instructions"]
    output = subprocess.run([*command, "--", "--nocapture"], stdout=subprocess.PIPE, text=True, check=True).stdout
    found = re.findall(r"^rows (\w+) (\w+) (\d+)$.*?Instructions: +(\d+)", output, re.MULTILINE | re.DOTALL)
    if {backend for _, backend, _, _ in found} != set(BACKENDS):
        sys.exit("The limits are for x86-64 with AVX2, which did not run here.")
    return {(name, backend): int(instructions) / int(rows) for name, backend, rows, instructions in found}


def as_table(counts: Counts) -> str:
    names = dict.fromkeys(name for name, _ in counts)
    lines = [["workload", *BACKENDS], *([name, *(f"{counts[name, each]:.2f}" for each in BACKENDS)] for name in names)]
    return "".join("\t".join(line) + "\n" for line in lines)


def committed() -> Counts:
    lines = [line.split("\t") for line in LIMITS.read_text().splitlines()[1:]]
    return {(name, each): float(count) for name, *counts in lines for each, count in zip(BACKENDS, counts, strict=True)}


def faults(counts: Counts, limits: Counts) -> list[str]:
    unpaired = [f"{name} on {backend} has no limit, or did not run" for name, backend in counts.keys() ^ limits.keys()]
    return unpaired + [
        f"{name} on {backend} rose from {limits[name, backend]:.2f} to {count:.2f}"
        for (name, backend), count in counts.items()
        if count > limits.get((name, backend), count) * TOLERANCE
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="make these counts the limits")
    arguments = parser.parse_args()
    counts = measure()
    print(as_table(counts), end="")
    if arguments.update:
        LIMITS.write_text(as_table(counts))
    if found := faults(counts, committed()):
        sys.exit("\n".join([*found, "If that is meant, or comes from a new rustc, run this with ARGS=--update."]))
    if len(faults({key: count * 1.04 for key, count in counts.items()}, counts)) != len(counts):
        sys.exit("A rise of 4% would have passed.")


if __name__ == "__main__":
    main()
