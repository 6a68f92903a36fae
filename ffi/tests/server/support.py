"""What several test files share."""

import os
import platform
from pathlib import Path


def seeds(quick):
    """The seeds to run: a few by default, or HEAPSCAN_SEEDS=FIRST:END for a long run or to repeat a failure."""
    first, end = os.environ.get("HEAPSCAN_SEEDS", f"0:{quick}").split(":")
    return range(int(first), int(end))


def fastest_backend():
    """By the kernel's account of the CPU, and not by the library's."""
    if platform.machine() == "x86_64" and {"avx2", "bmi2"} <= set(Path("/proc/cpuinfo").read_text().split()):
        return "avx2"
    return "neon" if platform.machine() == "aarch64" else "portable"
