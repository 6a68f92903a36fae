"""The benchmarks' one way to compare two things: in turns, so that both meet the same noise, and by medians."""

import statistics
import sys
from collections.abc import Callable
from typing import NamedTuple

Side = Callable[[], tuple[float, object]]
"""Runs once, and returns its time and its answer."""


class Result(NamedTuple):
    baseline: float
    ours: float
    ratio: float
    """The median of the pairs' ratios, which need not be the quotient of the other two."""

    def row(self, *labels: str, decimals: int = 1) -> str:
        return "\t".join([*labels, f"{self.baseline:.{decimals}f}", f"{self.ours:.{decimals}f}", f"{self.ratio:.2f}"])


def race(name: str, baseline: Side, ours: Side, pairs: int) -> Result:
    """One more pair goes first, to warm up. It ends the program if the answers of a pair differ."""
    times = []
    for pair in range(pairs + 1):
        if pair % 2 == 0:
            (our_time, answer), (their_time, expected) = ours(), baseline()
        else:
            (their_time, expected), (our_time, answer) = baseline(), ours()
        if answer != expected:
            sys.exit(f"The answers differ for {name}")
        times.append((their_time, our_time, their_time / our_time))
    return Result(*(statistics.median(column) for column in zip(*times[1:], strict=True)))
