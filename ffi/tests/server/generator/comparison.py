"""Runs a query with the extension off and on.

The rule: the same rows, values and errors. Only the order of unordered rows, and which of several errors comes, may
differ.
"""

import difflib
import re
from dataclasses import dataclass, replace
from os.path import commonprefix

from harness.session import Session, SqlError

from .queries import ORDERED_DIGEST, UNORDERED_DIGEST, Query

TIMED_OUT = "57014"
RACE_ROUNDS = 10
# Chance seldom gives all rows to the leader, or none.
SPLITS: list[dict[str, object]] = [{}, {}, {"max_parallel_workers": 0}, {"parallel_leader_participation": "off"}]
SHOWS_FIRST_ROWS = r"LIMIT|OFFSET [1-9]|FETCH|SELECT ARRAY\(SELECT"
# Such an error is never just another of several.
INTERNAL = "XX"
# Unlike EXPLAIN, this shows a plan as it was run: within a function, or as far as a cursor has fetched.
SHOW_PLANS = {
    "auto_explain.log_min_duration": 0,
    "auto_explain.log_level": "notice",
    "auto_explain.log_analyze": "on",
    "auto_explain.log_timing": "off",
    "auto_explain.log_nested_statements": "on",
}


@dataclass(frozen=True)
class Outcome:
    outputs: list[str]  # Of each statement before the first error.
    error: str
    calls: str  # Of the volatile function.

    def lines(self, query: Query) -> list[str]:
        """What must be the same on both sides."""
        lines = []
        for number, output in enumerate(self.outputs):
            rows = output.split("\n")
            lines += [f"-- statement {number + 1}", *(rows if query.ordered else sorted(rows))]
        if self.error and not query.same_error and not self.error.startswith(INTERNAL):
            return [*lines, "ERROR"]
        return [*lines, f"ERROR {self.error}" if self.error else "no error", f"{self.calls} calls"]


@dataclass(frozen=True)
class Comparison:
    session: Session
    in_transaction: bool
    query: Query

    def run(self, enabled: str) -> Outcome:
        """Leaves no trace."""
        settings = self.query.settings | {"heapscan.enabled": enabled}
        assignments = ", ".join(f"set_config('{name}', '{value}', true)" for name, value in settings.items())
        begin = "SAVEPOINT query" if self.in_transaction else "BEGIN"
        self.session.run(rf"{begin} \; SELECT setval('calls', 1), {assignments}")
        outputs, error = [], ""
        try:
            for statement in self.query.statements:
                outputs.append(self.session.run(statement))
        except SqlError as failure:
            error = str(failure)
            if error.startswith(TIMED_OUT):
                raise
        undo = r"ROLLBACK TO query \; RELEASE query" if self.in_transaction else "ROLLBACK"
        calls = self.session.run(rf"{undo} \; DEALLOCATE ALL \; SELECT last_value FROM calls")
        return Outcome(outputs, error, calls)

    def settle_plan(self) -> None:
        """For a query whose result shows its plan.

        The planner costs a B-tree by the height that the session has cached, and only a scan brings that up to date.
        """
        if self.query.shape == "loop" and any(ORDERED_DIGEST in statement for statement in self.query.statements):
            self.run("off")

    def plan(self, enabled: str) -> str:
        """The first that reads a table, with its counts. Empty if the query fails before that."""
        shown = replace(self.query, settings=self.query.settings | SHOW_PLANS)
        outputs = replace(self, query=shown).run(enabled).outputs
        return next((output for output in outputs if re.search(r"Scan\)? .*on (busy|quiet|long)_", output)), "")

    def _is_reordered_by_lossy_page(self, off: Outcome, on: Outcome) -> bool:
        """Whether the rows are the same, and a page was lossy for only one side, which changes their order.

        Even with memory to spare, the server's bitmap turns every 256th page lossy if one of the next 255 is.
        """
        if any("ORDER BY" in statement for statement in self.query.statements):
            return False
        unordered = replace(self.query, ordered=False)
        if off.lines(unordered) != on.lines(unordered):
            return False
        plans = (self.plan(side) for side in ("off", "on"))
        theirs, ours = (sum(map(int, re.findall(r"(?:lossy=|Lossy Pages: )(\d+)", plan))) for plan in plans)
        return theirs != ours

    def _may_be_reordered_by_hashing(self) -> bool:
        """Whether the query may show the order of a join's rows, and a hash table of the server's decides it."""
        if self.query.shape == "loop":
            # The server's own order of spilled groups changes from run to run, and they may be a loop's outer side.
            return bool(re.search(r"HashAggregate .*\n.*\n.*Disk Usage", self.plan("off")))
        if self.query.shape not in ("join", "star"):
            return False
        return bool(re.search(r"Hash (Right|Full) |Batches: ([2-9]|1\d)|originally", self.plan("off")))

    def _agrees_without_order(self) -> bool:
        """Nothing is left to compare if the order decides which rows are shown."""
        if any(re.search(SHOWS_FIRST_ROWS, statement) for statement in self.query.statements):
            return True
        statements = [statement.replace(ORDERED_DIGEST, UNORDERED_DIGEST) for statement in self.query.statements]
        twin = replace(self, query=replace(self.query, statements=statements, ordered=False, same_error=False))
        return twin.run("off").lines(twin.query) == twin.run("on").lines(twin.query)

    def _is_race_of_servers(self, off: Outcome, on: Outcome) -> bool:
        """Whether the server alone fails in one run, and gets further in another.

        A join that stops early reads a few rows in each process, and chance decides which those are.
        """
        if self.query.ordered or not (off.error or on.error):
            return False
        for split in SPLITS * RACE_ROUNDS:
            rerun = replace(self, query=replace(self.query, settings=self.query.settings | split))
            if rerun.run("off").lines(self.query) == on.lines(self.query):
                return True
        return False

    def difference(self, off: Outcome, on: Outcome) -> str:
        """Empty if the outcomes keep the rule."""
        theirs, ours = off.lines(self.query), on.lines(self.query)
        if theirs == ours or self._is_reordered_by_lossy_page(off, on) or self._is_race_of_servers(off, on):
            return ""
        if self._may_be_reordered_by_hashing() and self._agrees_without_order():
            return ""
        # The search for matching lines is quadratic.
        first = next(number for number, pair in enumerate(zip(theirs, ours, strict=False)) if pair[0] != pair[1])
        near = slice(max(first - 1, 0), first + 100)
        lines = list(difflib.unified_diff(theirs[near], ours[near], "off", "on", n=1, lineterm=""))[:20]
        # Long values can push the difference beyond what is shown of a line.
        alike = len(commonprefix([theirs[first], ours[first]]))
        if alike > 200:
            lines += [f"off ...{theirs[first][alike - 40 :]}", f"on  ...{ours[first][alike - 40 :]}"]
        lines += [f"{side} failed with {each.error}" for side, each in (("off", off), ("on", on)) if each.error]
        return "\n".join(line[:300] for line in lines)
