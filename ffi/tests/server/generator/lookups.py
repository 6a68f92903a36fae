"""Random plans over B-trees: index scans, index-only scans, and nested loops over either."""

from .expressions import Expressions
from .joins import Joins
from .queries import ORDERED_DIGEST, UNORDERED_DIGEST, Query, has_one_form

INDEX_SCANS: dict[str, object] = {
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_indexscan": "on",
    "enable_indexonlyscan": "on",
    "enable_sort": "off",
}
LOOPS = INDEX_SCANS | {"enable_hashjoin": "off", "enable_mergejoin": "off", "enable_material": "off"}


class Lookups(Joins):
    def shapes(self, may_write: bool) -> dict:
        has_indexes = bool(self.tables[0][0].indexes)
        return super().shapes(may_write) | {self.index_scan: 90 * has_indexes, self.loop: 90 * has_indexes}

    def _indexed_scope(self, alias: str) -> Expressions:
        return Expressions(self.rng, *self.tables[0], self.terms, alias)

    def _digest(self, rows: str, scope: Expressions) -> str:
        """It shows the order of the rows, unless workers leave that to chance."""
        if not scope.ordered:
            return f"SELECT {UNORDERED_DIGEST} FROM ({rows} OFFSET 0) q"
        return f"SELECT {ORDERED_DIGEST} FROM ({rows}{self._limit() * scope.chance(0.3)}) q"

    def index_scan(self) -> Query:
        rng, scope = self.rng, self._indexed_scope("t")
        indexes = scope.table.indexes
        # Among workers, chance decides which of two equal keys is shown.
        columns = [each for each in indexes.btrees if scope.ordered or has_one_form(each)]
        key = rng.choice(["t.id", "t.id", *(scope.name(column) for column in columns)])
        bound = rng.choice(["true", f"t.id > {scope.some_id()}", indexes.condition(scope)])
        source = f"{scope.table.name} t WHERE {bound}" + f" AND {scope.qual(1)}" * scope.chance(0.6)
        order = f"ORDER BY {key} {rng.choice(['', 'DESC'])}"
        outputs = [key, *(scope.value() for _ in range(rng.choice([0, 0, 1, 3])))]
        rows = f"SELECT {', '.join(outputs)} FROM {source} {order}"
        calls = ", ".join(self._plain_call(scope) for _ in range(rng.choice([1, 2])))
        forms = {
            self._digest(rows, scope): 4,
            f"SELECT {calls} FROM {source}": 3,
            f"SELECT count(DISTINCT {key}) FROM {source}": 1,
            f"SELECT sum(t.id), count({scope.name(scope.column())}) FROM {scope.table.name} t WHERE {bound}": 5,
            f"SELECT {key}, count(*), {calls} FROM {source} GROUP BY 1 {order}": 3,
            f"SELECT DISTINCT {key} FROM {source} {order}": 1,
        }
        return Query("index scan", [scope.one_of(forms)], dict(INDEX_SCANS), same_error=False)

    def loop(self) -> Query:
        rng, outer = self.rng, self._indexed_scope("t")
        source, quals, visible = f"{outer.table.name} t", [outer.qual(0)] * outer.chance(0.3), [outer]
        for alias in "uv"[: rng.choice([1, 1, 2])]:
            own, earlier = self._indexed_scope(alias), rng.choice(visible)
            conditions = [f"{alias}.id = {earlier.alias}.id"]
            numbers = [column for column in own.table.columns if column.type.name in ("int2", "int4", "int8")]
            if own.table.indexes.btrees and alias == "u" and own.chance(0.4):
                column = rng.choice(own.table.indexes.btrees)
                conditions = [f"{own.name(column)} = {earlier.name(column)}"]
                quals.append(f"t.id < {rng.choice([20, 150])}")
            elif numbers and own.chance(0.5):
                conditions = [f"{alias}.id = {earlier.name(rng.choice(numbers))}"]
            conditions += [own.qual(0)] * own.chance(0.3) + [self._qual_between(earlier, own)] * own.chance(0.4)
            kind, side = own.one_of({"": 3, "LEFT": 3, "EXISTS": 2, "NOT EXISTS": 2}), f"{own.table.name} {alias}"
            if kind.endswith("EXISTS"):
                quals.append(f"{kind} (SELECT FROM {side} WHERE {' AND '.join(conditions)})")
            else:
                source += f" {kind} JOIN {side} ON {' AND '.join(conditions)}"
                visible.append(own)
        source += f" WHERE {' AND '.join(quals)}" * bool(quals)
        values = ", ".join(f"{scope.alias}.id, {scope.value()}" for scope in visible)
        forms = {
            f"SELECT count(*), {self._plain_call(visible[-1])} FROM {source}": 3,
            self._digest(f"SELECT {values} FROM {source}", outer): 4,
            f"SELECT t.id, count(*) FROM {source} GROUP BY 1 ORDER BY 1": 1,
        }
        settings = LOOPS | {"enable_memoize": outer.chance(0.5), "enable_seqscan": outer.chance(0.3) and outer.ordered}
        return Query("loop", [outer.one_of(forms)], settings | {"join_collapse_limit": 1}, same_error=False)
