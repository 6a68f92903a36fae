"""What a situation asks of the query that is drawn for it."""

from collections.abc import Callable
from dataclasses import dataclass, field

# How many values a parameter takes: one for each execution, rescan or change of the settings.
ROUNDS = 3


@dataclass
class Parameters:
    """Values from outside a query. The first is the number of the round."""

    form: str  # How the query reads one, with `{number}` and `{type}`.
    share: float  # Of the query's operands.
    types: list[str] = field(default_factory=lambda: ["int4"])
    rounds: list[list[str]] = field(default_factory=lambda: [[str(number)] for number in range(ROUNDS)])

    def add(self, type_name: str, draw: Callable[[], str]) -> str:
        """Returns the expression that reads the new parameter."""
        self.types.append(type_name)
        for values in self.rounds:
            values.append(draw())
        return self.form.format(number=len(self.types), type=type_name)


@dataclass(frozen=True)
class Terms:
    parameters: tuple[Parameters, ...] = ()
    ordered: bool = True  # Whether a result may depend on the order in which the rows are read.
    sums_floats: bool = True  # Whether it may do so at least through the rounding of floats.
    volatile: bool = True  # Whether a qual may count its calls.
    lingers: bool = False  # Whether scans pause, so that the leader leaves some pages to its workers.
