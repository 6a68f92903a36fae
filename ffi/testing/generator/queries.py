"""Random queries: the ways in which a scan is planned, started, stopped and run again."""

from dataclasses import dataclass, field

from .expressions import ROUNDS, Expressions
from .indexes import ONLY_BITMAP_SCANS

PARALLEL = {
    "max_parallel_workers_per_gather": 2,
    "parallel_setup_cost": 0,
    "parallel_tuple_cost": 0,
    "min_parallel_table_scan_size": 0,
    "min_parallel_index_scan_size": 0,
}
HASHED = {"enable_sort": "off"}
LITTLE_MEMORY = {"work_mem": "64kB", "hash_mem_multiplier": 1}


@dataclass
class Query:
    shape: str
    statements: list  # To be run in one transaction.
    explained: int = 0  # The statement that EXPLAIN can show.
    settings: dict = field(default_factory=dict)
    ordered: bool = True  # Whether the order of the rows, and which of several errors comes first, is fixed.


class Queries:
    """`tables` are pairs of a table and a sample of its values. The first gets most of the queries."""

    def __init__(self, rng, tables):
        self.rng, self.tables = rng, tables

    def draw(self):
        shapes = {self.rows: 30, self.aggregate: 26, self.groups: 12, self.union: 2, self.join: 7, self.rescan: 9}
        shapes |= {self.prepared: 6, self.function: 2, self.cursor: 7, self.partial: 6, self.parallel: 2}
        shapes |= {self.spilled_groups: 5, self.sorted_groups: 8, self.parallel_groups: 2, self.distinct: 4}
        shapes |= {self.top_n: 8, self.star: 8, self.write: 5}
        query = self.rng.choices(list(shapes), list(shapes.values()))[0]()
        query.settings["heapscan.backend"] = self.rng.choice(["auto", "portable"])
        query.settings["heapscan.adaptive"] = self.rng.choice(["on", "off", "off"])
        query.settings["timezone"] = self.rng.choice(["GMT", "America/New_York", "Asia/Tokyo"])
        if self.rng.random() < 0.2:
            query.settings["enable_partitionwise_aggregate"] = "on"
        if self.rng.random() < 0.01:
            query.settings |= {"jit": "on", "jit_above_cost": 0}
        if self.tables[0][0].indexes:
            query.settings |= ONLY_BITMAP_SCANS
            if query.shape in ("rows", "aggregate", "cursor", "partial", "parallel", "write"):
                query.settings["work_mem"] = self.rng.choice(["64kB", "64kB", "100kB", "4MB"])
        return query

    def _scope(self, **options):
        table, samples = self.tables[0] if self.rng.random() < 0.7 else self.rng.choice(self.tables)
        return Expressions(self.rng, table, samples, **options)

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

    def _either(self, scope):
        return self._rows(scope) if scope.chance(0.5) else self._aggregate(scope)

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
        text = scope.name(scope.column("text"))
        text = f"{text}::text" if not scope.ordered or text.endswith(".id") or scope.chance(0.5) else text
        extreme = self.rng.choice(["min", "max"])
        calls = {
            f"{'count' if is_float and not scope.ordered else spread}({number})": 10,
            f"{self.rng.choice(['bool_and', 'bool_or', 'every'])}({scope.qual(0)})": 4,
            f"bit_{self.rng.choice(['and', 'or', 'xor'])}(t.id - {self.rng.choice([0, 40])})": 2,
            f'{extreme}({text} COLLATE "C")': 5,
            f"{extreme}({text})": 1,
            f"array_agg({scope.name(scope.column())})": 2 * scope.ordered,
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

    def _grouped(self, scope, distinct=False):
        """Where the order of the rows is not fixed, a group is known by its least id and not by its keys."""
        keys = ", ".join(self._keys(scope))
        calls = [self._call(scope) for _ in range(self.rng.choice([0, 1, 1, 2, 4]))]
        calls += self._distinct_calls(scope) if distinct else []
        outputs = ", ".join([keys if scope.ordered else "min(t.id)", *calls])
        having = f" HAVING {self.rng.choice(['count(*) > 1', self._call(scope) + ' IS NOT NULL'])}" * scope.chance(0.2)
        return f"SELECT {outputs} FROM {scope.table.name} t WHERE {scope.where()} GROUP BY {keys}{having}", keys

    def _distinct_calls(self, scope):
        def call():
            values = {f"count(DISTINCT {self._keys(scope)[0]})": 5, "sum(DISTINCT t.id / 3)": 1}
            return scope.one_of(values) + f" FILTER (WHERE {scope.qual(0)})" * scope.chance(0.2)

        return [call() for _ in range(self.rng.choice([1, 1, 2]))]

    def _hashed(self, scope):
        if scope.chance(0.15):
            query = f"SELECT DISTINCT {', '.join(self._keys(scope))} FROM {scope.table.name} t WHERE {scope.where()}"
        else:
            query, _ = self._grouped(scope)
        return f'SELECT g::text COLLATE "C" FROM ({query} OFFSET 0) g ORDER BY 1'

    def groups(self):
        return Query("groups", [self._hashed(self._scope())], settings=dict(HASHED))

    def _in_little_memory(self, shape, query, settings):
        """Which rows are spilled, and so put off, differs. Even the server then varies in its volatile calls."""
        is_short = self.rng.random() < 0.6 and "calls" not in query
        return Query(shape, [query], settings=settings | (LITTLE_MEMORY if is_short else {}), ordered=False)

    def spilled_groups(self):
        return self._in_little_memory("groups", self._hashed(self._scope()), HASHED)

    def sorted_groups(self):
        scope = self._scope(ordered=False)
        query, keys = self._grouped(scope, distinct=scope.chance(0.4))
        direction = self.rng.choice(["", "", " DESC", " NULLS FIRST"])
        limit = self._limit() * scope.chance(0.2)
        numbered = f"SELECT row_number() OVER (), g::text FROM ({query} ORDER BY {keys}{direction}{limit}) g"
        return self._in_little_memory("groups", numbered, {"enable_hashagg": "off"})

    def parallel_groups(self):
        settings = PARALLEL | {"enable_hashagg": self.rng.random() < 0.7}
        return self._in_little_memory("groups", self._grouped(self._scope(ordered=False))[0], settings)

    def distinct(self):
        scope = self._scope(ordered=False)
        calls = self._distinct_calls(scope) + [self._call(scope)] * scope.chance(0.5)
        query = f"SELECT {', '.join(calls)} FROM {scope.table.name} t WHERE {scope.where()}"
        return self._in_little_memory("distinct", query, {})

    def union(self):
        scope = self._scope()
        branches = (f"SELECT *, ctid FROM {scope.table.name} t WHERE {scope.where()}" for _ in range(2))
        return Query("union", [self._aggregate(scope, f"({' UNION ALL '.join(branches)}) t")])

    def join(self):
        rng, outer, inner = self.rng, self._scope(), self._scope(alias="u")
        method = rng.choice(["nestloop", "hashjoin", "mergejoin"])
        settings = {f"enable_{each}": each == method for each in ("nestloop", "hashjoin", "mergejoin")}
        settings["enable_material"] = rng.random() < 0.5
        # The bound keeps a nested loop short.
        quals = f"t.id < {12 if method == 'nestloop' else 2000} AND {outer.qual(1)}"
        matches = f"u.id = t.id + {rng.randrange(3)} AND {inner.qual(1)}"
        if rng.random() < 0.3:
            exists = f"{rng.choice(['', 'NOT '])}EXISTS (SELECT FROM {inner.table.name} u WHERE {matches})"
            query = f"SELECT t.id, {outer.value()} FROM {outer.table.name} t WHERE {quals} AND {exists}"
        else:
            source = f"{outer.table.name} t {rng.choice(['', 'LEFT '])}JOIN {inner.table.name} u ON {matches}"
            query = f"SELECT t.id, {outer.value()}, {inner.value()} FROM {source} WHERE {quals}"
        return Query("join", [query + self._limit() * (rng.random() < 0.2)], settings=settings)

    def _order(self, scope):
        """The first key decides little or much, and without `t.id` ties are left to the sort."""
        keys = [
            key + self.rng.choice(["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]) for key in self._keys(scope)[:2]
        ]
        return ", ".join(keys + ["t.id"] * scope.chance(0.4))

    def _top(self):
        return f" LIMIT {self.rng.choice([1, 1, 2, 5, 20])}" + f" OFFSET {self.rng.choice([1, 9])}" * (
            self.rng.random() < 0.2
        )

    def top_n(self):
        scope = self._scope()
        condition = f" WHERE {scope.where() if scope.table.indexes else scope.qual(1)}" * scope.chance(0.4)
        outputs = "t.id" + f", {scope.value()}" * scope.chance(0.4)
        query = f"SELECT {outputs} FROM {scope.table.name} t{condition} ORDER BY {self._order(scope)}{self._top()}"
        return Query("top_n", [query], settings=dict(LITTLE_MEMORY) if scope.chance(0.2) else {})

    def _partner(self, outer, alias, ordered):
        """A hash join of `t` with some rows of its own table, by columns of any type or by numbers of any width."""
        rng, inner = self.rng, Expressions(self.rng, outer.table, outer.samples, alias=alias, ordered=ordered)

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

    def star(self):
        rng, ordered = self.rng, self.rng.random() < 0.9
        outer = self._scope(ordered=ordered)
        source, quals = f"{outer.table.name} t", [outer.qual(0)] * outer.chance(0.3)
        quals += [outer.table.indexes.condition(outer)] if outer.table.indexes else []
        for alias in "uvw"[: rng.choice([1, 1, 2, 3])]:
            table, matches = self._partner(outer, alias, ordered)
            kind = outer.one_of({"": 10, "LEFT": 2, "RIGHT": 2, "FULL": 1, "EXISTS": 4, "NOT EXISTS": 1})
            if kind.endswith("EXISTS"):
                quals.append(f"{kind} (SELECT FROM {table} WHERE {matches})")
            else:
                source += f" {kind} JOIN {table} ON {matches}"
        source += f" WHERE {' AND '.join(quals)}" * bool(quals)
        forms = {f"SELECT count(*), sum(t.id) FROM {source}": 3}
        if ordered:
            forms[f"SELECT t.id FROM {source} LIMIT 300"] = 2
            forms[f"SELECT t.id FROM {source} ORDER BY {self._order(outer)}{self._top()}"] = 2
        settings = {"enable_nestloop": "off", "enable_mergejoin": "off"} | ({} if ordered else PARALLEL)
        return Query("star", [outer.one_of(forms)], settings=settings, ordered=ordered)

    def write(self):
        """Only the last table has no writer that this could wait for."""
        table, samples = self.tables[-1]
        scope = Expressions(self.rng, table, samples)
        partner, matches = self._partner(scope, "u", True)
        forms = [
            f"UPDATE {table.name} t SET id = t.id WHERE {scope.where()} RETURNING t.id, {scope.value()}",
            f"DELETE FROM {table.name} t WHERE {scope.where()} RETURNING t.id, {scope.value()}",
            f"DELETE FROM {table.name} t USING {partner} WHERE {matches} RETURNING t.id",
            f"MERGE INTO {table.name} t USING generate_series(1, 90, 7) g ON t.id = g WHEN MATCHED THEN DELETE",
            f"SELECT t.id FROM {table.name} t WHERE {scope.where()} FOR {self.rng.choice(['UPDATE', 'SHARE'])}",
        ]
        return Query("write", [self.rng.choice(forms), f"SELECT count(*), sum(id) FROM {table.name}"], ordered=False)

    def _with_parameters(self, parameter):
        """Returns a query, its parameters' types, and their values in each round."""
        scope = self._scope(parameter=parameter)
        scope.parameters.append(("int4", [str(number) for number in range(ROUNDS)]))
        query = self._hashed(scope) if scope.chance(0.2) else self._either(scope)
        types, values = zip(*scope.parameters, strict=True)
        return query, types, [", ".join(each) for each in zip(*values, strict=True)]

    def rescan(self):
        query, types, rounds = self._with_parameters("v.p{}")
        names = ", ".join(f"p{number + 1}" for number in range(len(types)))
        values = f"(VALUES ({'), ('.join(rounds)})) v({names})"
        forms = [
            f"SELECT v.p1, q.* FROM {values}, LATERAL (SELECT v.p1, * FROM ({query}) q OFFSET 0) q",
            f"SELECT ARRAY(SELECT v.p1 || q::text FROM ({query}) q) FROM {values}",
            f"SELECT (SELECT v.p1 || q::text FROM ({query}) q LIMIT 1) FROM {values}",
        ]
        return Query("rescan", [self.rng.choice(forms)], settings=dict(HASHED))

    def prepared(self):
        query, types, rounds = self._with_parameters("${}")
        statements = [f"PREPARE q({', '.join(types)}) AS {query}", *(f"EXECUTE q({each})" for each in rounds)]
        return Query("prepared", statements, 1, HASHED | {"plan_cache_mode": "force_generic_plan"})

    def function(self):
        """PL/pgSQL hands over its variables through a callback, unlike a prepared statement."""
        query, types, rounds = self._with_parameters("${}")
        body = f"$f$ BEGIN RETURN QUERY SELECT q::text FROM ({query}) q; END $f$"
        create = f"CREATE FUNCTION f({', '.join(types)}) RETURNS SETOF text STABLE LANGUAGE plpgsql AS {body}"
        statements = [create, *(f"SELECT f({each})" for each in rounds)]
        return Query("function", statements, 1, HASHED | {"plan_cache_mode": "force_generic_plan"})

    def cursor(self):
        rng, scrolls = self.rng, self.rng.random() < 0.7
        moves = ["NEXT", "FORWARD 3", "FORWARD 70", "RELATIVE 40"]
        if scrolls:
            moves += ["PRIOR", "BACKWARD 2", "BACKWARD 70", "BACKWARD ALL", "FIRST", "LAST", "ABSOLUTE 65", "ALL"]
        declare = f"DECLARE c {'SCROLL' if scrolls else 'NO SCROLL'} CURSOR FOR {self._rows(self._scope())}"
        return Query("cursor", [declare, *(f"FETCH {move} FROM c" for move in rng.choices(moves, k=6))])

    def partial(self):
        """A parallel plan that gets no workers, so that even the sums of floats have one right value."""
        return Query("partial", [self._either(self._scope())], settings=PARALLEL | {"max_parallel_workers": 0})

    def parallel(self):
        settings = PARALLEL | {"parallel_leader_participation": self.rng.random() < 0.5}
        return Query("parallel", [self._either(self._scope(ordered=False))], settings=settings, ordered=False)
