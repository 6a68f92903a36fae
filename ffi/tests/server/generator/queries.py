"""Random queries of each shape. `situations` has the ways in which they are run."""

from dataclasses import dataclass, field, replace
from random import Random

from .expressions import INTEGERS, Expressions
from .indexes import ONLY_BITMAP_SCANS
from .tables import Column, Table
from .terms import Terms

# A table, and some values of each of its columns.
Sampled = tuple[Table, dict[str, list[str]]]

HASHED = {"enable_sort": "off"}
# Of the rows of a subquery `q`.
ORDERED_DIGEST = "md5(string_agg(q::text, ','))"
UNORDERED_DIGEST = 'count(*), sum(hashtext(q::text COLLATE "C"))'
ZONES = ["GMT", "America/New_York", "Asia/Tokyo"]
# Equal values of these types look alike, so it does not matter which row of a group shows its key.
ONE_FORM = [*INTEGERS, "bool", "oid", "date", "timestamp", "timestamptz", "text", "varchar", "bytea", "uuid", "mood"]


def has_one_form(column: Column) -> bool:
    return column.type.name in ONE_FORM and not column.collation


@dataclass
class Query:
    shape: str
    statements: list[str]  # To be run in one transaction.
    settings: dict[str, object] = field(default_factory=dict)
    ordered: bool = True  # Whether the order of the rows is fixed.
    same_error: bool = True  # Whether it is fixed which of several errors comes first.
    situations: tuple[str, ...] = ()


class Queries:
    """The first of the `tables` gets most of the queries.

    If the terms are `ordered`, each SELECT returns its rows in a fixed order, so a situation may read any part of them.
    """

    def __init__(self, rng: Random, tables: list[Sampled], terms: Terms) -> None:
        self.rng, self.tables, self.terms = rng, tables, terms

    def shapes(self, may_write: bool) -> dict:
        """Each with its weight."""
        shapes = {self.rows: 36, self.aggregate: 30, self.groups: 18, self.sorted_groups: 20, self.distinct: 7}
        shapes |= {self.ordered_calls: 10, self.grouping_sets: 5, self.latest_rows: 6}
        return shapes | {self.union: 2, self.top_n: 8, self.above: 20, self.write: 12 * may_write}

    def draw(self, may_write: bool, favoured: list[str]) -> Query:
        """`favoured` names the shapes to draw more often."""
        shapes = self.shapes(may_write)
        weights = [weight * (4 if shape.__name__ in favoured else 1) for shape, weight in shapes.items()]
        query = self.rng.choices(list(shapes), weights)[0]()
        query.settings["heapscan.backend"] = self.rng.choice(["auto", "portable"])
        query.settings["heapscan.adaptive"] = self.rng.choice(["on", "off", "off"])
        query.settings["timezone"] = self.rng.choice(ZONES)
        if self.rng.random() < 0.2:
            query.settings["enable_partitionwise_aggregate"] = "on"
        if self.rng.random() < 0.01:
            query.settings |= {"jit": "on", "jit_above_cost": 0}
        if self.tables[0][0].indexes:
            query.settings = ONLY_BITMAP_SCANS | query.settings
            if query.shape in ("rows", "aggregate", "write"):
                query.settings["work_mem"] = self.rng.choice(["64kB", "64kB", "100kB", "4MB"])
        return query

    def _scope(self, alias="t", **terms):
        table, samples = self.tables[0] if self.rng.random() < 0.7 else self.rng.choice(self.tables)
        return Expressions(self.rng, table, samples, replace(self.terms, **terms), alias)

    def _limit(self):
        rng = self.rng
        limit = f" LIMIT {rng.choice([0, 1, 1, 3, 10, 64, 200])}" * (rng.random() < 0.8)
        return limit + f" OFFSET {rng.choice([1, 2, 5, 63, 64, 65, 150])}" * (rng.random() < 0.4)

    def _rows(self, scope):
        outputs = [scope.value() for _ in range(self.rng.choice([0, 1, 1, 2, 4]))]
        extra = scope.one_of({"t.id": 30, "t.*": 1, "t": 1, "t.ctid, t.xmin, t.tableoid": 1})
        query = f"SELECT {', '.join([extra, *outputs])} FROM {scope.table.name} t WHERE {scope.where()}"
        if scope.chance(0.1):
            query += f" ORDER BY {scope.value()}, t.id"
        return query + self._limit() * (scope.ordered and scope.chance(0.3))

    def _aggregate(self, scope, source=None):
        calls = [self._call(scope) for _ in range(self.rng.choice([1, 1, 2, 3, 6]))]
        above = {"{}": 20, "({})::text || '!'": 1, "({}) IS NULL, 2 * count(*) + 1": 1}
        outputs = ", ".join(scope.one_of(above).format(call) for call in calls)
        having = self.rng.choice([f"count(*) > {self.rng.choice([0, 50])}", f"{scope.aggregate()} IS NOT NULL"])
        source = source or f"{scope.table.name} t WHERE {scope.where()}"
        return f"SELECT {outputs} FROM {source}" + f" HAVING {having}" * scope.chance(0.15)

    def rows(self):
        return Query("rows", [self._rows(self._scope())])

    def aggregate(self):
        return Query("aggregate", [self._aggregate(self._scope())])

    def _call(self, scope):
        """Any aggregate call, with or without a kernel."""
        if scope.chance(0.65):
            return scope.aggregate()
        condition = f" FILTER (WHERE {scope.qual(0)})" * scope.chance(0.2)
        number, is_float = scope.number(self.rng.choice([0, 0, 1]))
        spread = self.rng.choice(["stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop"])
        column = scope.column("text")
        text = scope.name(column)
        text = f"{text}::text" if not scope.ordered or text.endswith(".id") or scope.chance(0.5) else text
        extreme = self.rng.choice(["min", "max"])
        calls = {
            f"{'count' if is_float and not scope.terms.sums_floats else spread}({number})": 10,
            f"{self.rng.choice(['bool_and', 'bool_or', 'every'])}({scope.qual(0)})": 4,
            f"bit_{self.rng.choice(['and', 'or', 'xor'])}(t.id - {self.rng.choice([0, 40])})": 2,
            f'{extreme}({text} COLLATE "C")': 5,
            # A collation can take different texts for equal, and then their order decides.
            f"{extreme}({text})": scope.ordered or not column.collation,
            f"sum({scope.subquery()})": 4,
            f"array_agg({scope.name(scope.column())})": 2 * scope.ordered,
            f"{self.rng.choice(['sum', 'avg', 'max'])}({scope.computed.draw('period', 1)})": 3 * scope.ordered,
        }
        return scope.one_of(calls) + condition

    def _keys(self, scope):
        def key():
            cheap = f"t.id % {self.rng.choice([2, 7, 300])}"
            return scope.one_of({scope.name(scope.column()): 12, scope.value(): 3, cheap: 2, "t.id": 1})

        # A bare constant would be taken for a position.
        return [each for each in (key() for _ in range(self.rng.choice([1, 1, 1, 2, 3, 6]))) if "t." in each] or [
            "t.id"
        ]

    def _shown(self, scope: Expressions, keys: list[str]) -> list[str]:
        """Where the order of the rows is not fixed, keys such as 1.0 and 1.00 give way to the group's least id."""
        columns = [column for column in scope.table.columns if has_one_form(column)]
        names = [scope.name(column) for column in columns]
        return [key if scope.ordered or key in names or key.startswith("t.id") else "min(t.id)" for key in keys]

    def _grouped(self, scope, keys, where, more_calls=(), source=None):
        shown = self._shown(scope, keys)
        source = source or f"{scope.table.name} t WHERE {where}"
        if shown == keys and not more_calls and scope.chance(0.15):
            return f"SELECT DISTINCT {', '.join(keys)} FROM {source}"
        # One call that the extension refuses is enough to leave all to the server.
        count = self.rng.choice([0, 0, 0, 1, 2] if more_calls else [0, 1, 1, 2, 4])
        calls = [self._call(scope) for _ in range(count)]
        computed = ["sum(t.id) / count(*)", "round(avg(t.id), 1) * 2", "max(t.id) > 99", "100 / (min(t.id) - 77)"]
        outputs = ", ".join([*shown, *calls, *more_calls, *[self.rng.choice(computed)] * scope.chance(0.25)])
        tests = ["count(*) > 1", f"{self._call(scope)} IS NOT NULL", f"avg(t.id) > {scope.some_id()}"]
        having = f" HAVING {' AND '.join(self.rng.sample(tests, self.rng.choice([1, 1, 2])))}" * scope.chance(0.3)
        return f"SELECT {outputs} FROM {source} GROUP BY {', '.join(keys)}{having}"

    def _distinct_calls(self, scope):
        def call():
            values = {f"count(DISTINCT {self._keys(scope)[0]})": 5, "sum(DISTINCT t.id / 3)": 1}
            return scope.one_of(values) + f" FILTER (WHERE {scope.qual(0)})" * scope.chance(0.2)

        return [call() for _ in range(self.rng.choice([1, 1, 2]))]

    def groups(self):
        scope = self._scope()
        query = self._grouped(scope, self._keys(scope), scope.where())
        in_order = f'SELECT g::text COLLATE "C" FROM ({query} OFFSET 0) g ORDER BY 1'
        return Query("groups", [in_order], dict(HASHED), same_error="77)" not in query)

    def _late_call(self, scope: Expressions) -> str:
        """A call whose value or error depends on when its group is computed."""
        forms = {
            f"{self.rng.choice(['sum', 'max', 'count'])}({scope.failing_late()})": 4,
            f"count(*) FILTER (WHERE {scope.failing_late()} > 0)": 1,
            f"count(*) FILTER (WHERE t.id > {scope.some_id()})": 2,
            f"sum(t.id - {scope.some_id()})": 2,
        }
        return scope.one_of(forms)

    def _constant_key(self, scope: Expressions) -> tuple[str, str]:
        """A key, and a qual that leaves it one value."""
        if scope.chance(0.5):
            return "t.id % 7", f"t.id % 7 = {scope.some_id()} % 7"
        column = scope.column()
        value = scope.operand(column.type.name, lambda: scope.literal(column, column.type))
        return scope.name(column), f"{scope.name(column)} = {value}"

    def sorted_groups(self) -> Query:
        """A sort leaves the order within a group open."""
        rng, scope = self.rng, self._scope(ordered=False)
        keys = self._keys(scope) if scope.chance(0.5) else [rng.choice(["t.id / 10", "t.id / 100", "t.id % 7"])]
        where = scope.where() if scope.table.indexes or scope.chance(0.6) else "true"
        if scope.chance(0.2):
            key, qual = self._constant_key(scope)
            keys = [key, *keys * scope.chance(0.5)]
            where += f" AND {qual}"
        calls = self._distinct_calls(scope) * scope.chance(0.4) + [self._late_call(scope)] * scope.chance(0.6)
        direction = rng.choice(["", "", " DESC", " NULLS FIRST"])
        limit = self._limit() * (self.terms.ordered and scope.chance(0.2))
        query = f"{self._grouped(scope, keys, where, calls)} ORDER BY {', '.join(keys)}{direction}{limit}"
        return Query("sorted_groups", [query], {"enable_hashagg": scope.chance(0.15)}, same_error=False)

    def distinct(self):
        scope = self._scope(ordered=False)
        calls = self._distinct_calls(scope) + [self._call(scope)] * scope.chance(0.5)
        calls += [f"sum({scope.subquery()})"] * scope.chance(0.4)
        where = scope.where() if scope.table.indexes or scope.chance(0.7) else "true"
        query = f"SELECT {', '.join(calls)} FROM {scope.table.name} t WHERE {where}"
        return Query("distinct", [query], same_error=False)

    def _of_one_form(self, scope: Expressions) -> str:
        """A value that looks the same as any that it equals."""
        columns = [each for each in scope.table.columns if has_one_form(each)]
        forms = {"t.id % 9": 1, scope.computed.call(("integer", "date", "timestamp"))[0]: 2}
        return scope.one_of(forms | {scope.name(column): 4 / len(columns) for column in columns})

    def ordered_calls(self) -> Query:
        rng, scope = self.rng, self._scope(ordered=False)

        def call():
            value, direction = self._of_one_form(scope), rng.choice(["", " DESC", " NULLS FIRST"])
            forms = [
                f"percentile_disc({rng.choice(['0.5', 'ARRAY[0, 0.9]'])}) WITHIN GROUP (ORDER BY {value}{direction})",
                f"percentile_cont(0.3) WITHIN GROUP (ORDER BY {scope.computed.draw('integer', rng.randrange(2))})",
                f"mode() WITHIN GROUP (ORDER BY {value})",
                f"array_agg({value} ORDER BY {value}{direction})",
                f"array_agg(DISTINCT {value})",
                f"array_agg(t.id ORDER BY {value}{direction}, t.id)",
            ]
            return rng.choice(forms) + f" FILTER (WHERE {scope.qual(0)})" * scope.chance(0.2)

        calls = [call() for _ in range(rng.choice([1, 1, 2]))] + self._distinct_calls(scope) * scope.chance(0.2)
        query = f"SELECT {', '.join(calls)} FROM {scope.table.name} t WHERE {scope.where()}"
        if scope.chance(0.7):
            keys = self._keys(scope)
            limit = self._limit() * (self.terms.ordered and scope.chance(0.2))
            query = f"{self._grouped(scope, keys, scope.where(), calls)} ORDER BY {', '.join(keys)}{limit}"
        return Query("ordered_calls", [query], same_error=False)

    def grouping_sets(self) -> Query:
        rng, scope = self.rng, self._scope(ordered=False)
        first, second = (f"({self._of_one_form(scope)})" for _ in range(2))
        sets = rng.choice(["ROLLUP ({0}, {1})", "CUBE ({0}, {1})", "GROUPING SETS ({0}, {1})", "{0}, ROLLUP ({1})"])
        calls = [self._call(scope) for _ in range(rng.choice([0, 1, 2]))]
        outputs = ", ".join([first, second, f"grouping({first})", "count(*)", *calls])
        query = (
            f"SELECT {outputs} FROM {scope.table.name} t WHERE {scope.where()} GROUP BY {sets.format(first, second)}"
        )
        in_order = f'SELECT g::text COLLATE "C" FROM ({query} OFFSET 0) g ORDER BY 1'
        return Query("grouping_sets", [in_order], {"enable_hashagg": scope.chance(0.6)}, same_error=False)

    def latest_rows(self) -> Query:
        """Rows that tie are alike, since all outputs are among the keys of the sort."""
        scope = self._scope(ordered=False)
        key, value = (f"({self._of_one_form(scope)})" for _ in range(2))
        key = self.rng.choice([key, "(t.id % 7)"])
        order = f"{value}{self.rng.choice(['', ' DESC'])}, t.id"
        source = f"FROM {scope.table.name} t WHERE {scope.where()}"
        numbered = f"SELECT t.id, row_number() OVER (PARTITION BY {key} ORDER BY {order}) n {source}"
        forms = [
            f"SELECT DISTINCT ON ({key}) {key}, {value}, t.id {source} ORDER BY {key}, {order}",
            f"SELECT * FROM ({numbered}) w WHERE n <= {self.rng.choice([1, 1, 3])} ORDER BY 1",
        ]
        return Query("latest_rows", [self.rng.choice(forms)], same_error=False)

    def union(self):
        scope = self._scope()
        branches = (f"SELECT *, ctid FROM {scope.table.name} t WHERE {scope.where()}" for _ in range(2))
        return Query("union", [self._aggregate(scope, f"({' UNION ALL '.join(branches)}) t")])

    def _child(self, scope: Expressions) -> str:
        """The rows of the scope's table as `t`, from a node that makes them one by one."""
        table, where = scope.table.name, scope.where()
        rows = f"SELECT *, ctid FROM {table} t WHERE {where}"
        forms = {
            f"({rows} OFFSET 0) t": 4,
            f"(WITH c AS MATERIALIZED ({rows}) TABLE c) t": 2,
            f"({rows} ORDER BY t.id) t": 1,
            f"{table} t, unnest(ARRAY[1, 2]) u WHERE {where}": 2,
            f"{table} t, unnest({scope.computed.stored('array')}) u WHERE {where}": 2,
            f"{table} t LEFT JOIN unnest({scope.computed.stored('array')}) u ON true WHERE {where}": 1,
        }
        return scope.one_of(forms)

    def above(self) -> Query:
        """An aggregate of any kind above such a node."""
        kind = self.rng.choice(["plain", "plain", "hashed", "sorted"])
        scope = self._scope(ordered=False) if kind == "sorted" else self._scope()
        source = self._child(scope)
        settings = {"enable_nestloop": "off"}
        if kind == "plain":
            return Query("above", [self._aggregate(scope, source)], settings)
        keys = self._keys(scope)
        calls = [self._late_call(scope)] * scope.chance(0.4) + self._distinct_calls(scope) * scope.chance(0.2)
        query = self._grouped(scope, keys, "", calls * (kind == "sorted"), source)
        if kind == "hashed":
            in_order = f'SELECT g::text COLLATE "C" FROM ({query} OFFSET 0) g ORDER BY 1'
            return Query("above", [in_order], settings | HASHED, same_error="77)" not in query)
        query += f" ORDER BY {', '.join(keys)}" + self._limit() * (self.terms.ordered and scope.chance(0.3))
        return Query("above", [query], settings | {"enable_hashagg": "off"}, same_error=False)

    def _order(self, scope):
        """The first key decides little or much, and without `t.id` ties are left to the sort."""
        keys = [
            key + self.rng.choice(["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]) for key in self._keys(scope)[:2]
        ]
        return ", ".join(keys + ["t.id"] * (not scope.ordered or scope.chance(0.4)))

    def _top(self):
        return f" LIMIT {self.rng.choice([1, 1, 2, 5, 20])}" + f" OFFSET {self.rng.choice([1, 9])}" * (
            self.rng.random() < 0.2
        )

    def top_n(self):
        scope = self._scope()
        condition = f" WHERE {scope.where() if scope.table.indexes else scope.qual(1)}" * scope.chance(0.4)
        outputs = "t.id" + f", {scope.value()}" * (scope.ordered and scope.chance(0.4))
        query = f"SELECT {outputs} FROM {scope.table.name} t{condition} ORDER BY {self._order(scope)}{self._top()}"
        return Query("top_n", [query])

    def _partner(self, outer, alias):
        """A hash join of `t` with some rows of its own table, by columns of any type or by numbers of any width."""
        rng, inner = self.rng, Expressions(self.rng, outer.table, outer.samples, outer.terms, alias)

        def match():
            column = outer.column()
            same = f"{outer.name(column)} = {inner.name(column)}"
            numbers = f"{outer.number(rng.choice([0, 1]))[0]} = {inner.number(0)[0]}"
            return outer.one_of({same: 5, numbers: 1, f"t.id = {alias}.id::int8 + 1": 2, f"t.id % 50 = {alias}.id": 1})

        matches = " AND ".join(match() for _ in range(rng.choice([1, 1, 1, 2])))
        some = f"{alias}.id % {rng.choice([17, 97])} = 3 AND {alias}.id < 600" + f" AND {inner.qual(0)}" * inner.chance(
            0.2
        )
        return f"{outer.table.name} {alias}", f"{matches} AND {some}"

    def write(self):
        """Only the last table has no writer that this could wait for."""
        table, samples = self.tables[-1]
        scope = Expressions(self.rng, table, samples, self.terms)
        partner, matches = self._partner(scope, "u")
        forms = [
            f"UPDATE {table.name} t SET id = t.id WHERE {scope.where()} RETURNING t.id, {scope.value()}",
            f"DELETE FROM {table.name} t WHERE {scope.where()} RETURNING t.id, {scope.value()}",
            f"DELETE FROM {table.name} t USING {partner} WHERE {matches} RETURNING t.id",
            f"MERGE INTO {table.name} t USING generate_series(1, 90, 7) g ON t.id = g WHEN MATCHED THEN DELETE",
            f"SELECT t.id FROM {table.name} t WHERE {scope.where()} FOR {self.rng.choice(['UPDATE', 'SHARE'])}",
        ]
        statements = [self.rng.choice(forms), f"SELECT count(*), sum(id) FROM {table.name}"]
        return Query("write", statements, ordered=False, same_error=False)
