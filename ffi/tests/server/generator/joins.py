"""Random joins.

`joined` has every kind, and shows nothing of the order of their rows. The others keep their inner sides small, so that
the server's order is that of the outer rows, and may stop early.
"""

from .expressions import Expressions
from .queries import HASHED, UNORDERED_DIGEST, Queries, Query

HASH_JOINS: dict[str, object] = {"enable_nestloop": "off", "enable_mergejoin": "off"}
KINDS = {"": 8, "LEFT": 4, "RIGHT": 3, "FULL": 2, "EXISTS": 4, "NOT EXISTS": 4}


class Joins(Queries):
    def shapes(self, may_write: bool) -> dict:
        return super().shapes(may_write) | {self.join: 7, self.star: 9, self.snowflake: 4, self.joined: 45}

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
        query += self._limit() * (outer.ordered and outer.chance(0.2))
        # A hash join reads its outer side ahead.
        return Query("join", [query], settings=settings, same_error=method != "hashjoin")

    def star(self):
        rng, outer = self.rng, self._scope()
        source, quals = f"{outer.table.name} t", [outer.qual(0)] * outer.chance(0.3)
        quals += [outer.table.indexes.condition(outer)] if outer.table.indexes else []
        keeps_order = outer.ordered
        for alias in "uvw"[: rng.choice([1, 1, 2, 3])]:
            table, matches = self._partner(outer, alias)
            kind = outer.one_of({"": 10, "LEFT": 2, "RIGHT": 2, "FULL": 1, "EXISTS": 4, "NOT EXISTS": 1})
            keeps_order &= kind not in ("RIGHT", "FULL")
            if kind.endswith("EXISTS"):
                quals.append(f"{kind} (SELECT FROM {table} WHERE {matches})")
            else:
                source += f" {kind} JOIN {table} ON {matches}"
        source += f" WHERE {' AND '.join(quals)}" * bool(quals)
        forms = {f"SELECT count(*), sum(t.id) FROM {source}": 3}
        if keeps_order:
            forms[f"SELECT t.id FROM {source} LIMIT 300"] = 2
            forms[f"SELECT t.id FROM {source} ORDER BY {self._order(outer)}{self._top()}"] = 2
        return Query("star", [outer.one_of(forms)], dict(HASH_JOINS), same_error=keeps_order)

    def snowflake(self) -> Query:
        """A hash join whose inner side is a join of a smaller table with itself, and has few keys among many NULLs."""
        rng, by_size = self.rng, sorted(self.tables, key=lambda each: each[0].pages)
        outer = Expressions(rng, *by_size[-1], self.terms)
        table, samples = by_size[0]
        near, far = (Expressions(rng, table, samples, self.terms, alias) for alias in "uv")
        inner = f"{table.name} u JOIN {table.name} v ON v.id = u.id + {rng.randrange(3)}"
        key = f"CASE WHEN u.id % {rng.choice([2, 5, 20])} = 0 THEN u.id END"
        quals = [f"t.id = {key}", *near.pauses(), *far.pauses()]
        quals += [scope.qual(0) for scope in (outer, near, far) if scope.chance(0.2)]
        query = f"SELECT count(*), sum(t.id) FROM {outer.table.name} t JOIN ({inner}) ON {' AND '.join(quals)}"
        settings = HASH_JOINS | {"join_collapse_limit": 1}
        # As with the default setting, the smaller table is then left to the server.
        settings["heapscan.min_pages"] = (outer.table.pages + table.pages + 1) // 2 * outer.chance(0.7)
        return Query("snowflake", [query], settings)

    def _side(self, scope: Expressions, quals: list[str]) -> str:
        """Some rows of the scope's table, from a scan or from another kind of node."""
        alias = scope.alias
        quals = [*quals, *[scope.qual(0)] * scope.chance(0.25), *scope.pauses()]
        rows = f"SELECT *, ctid FROM {scope.table.name} {alias}" + f" WHERE {' AND '.join(quals)}" * bool(quals)
        forms = {
            f"({rows})": 14,
            f"({rows} ORDER BY id OFFSET 0)": 2,
            f"(WITH c AS MATERIALIZED ({rows}) TABLE c)": 1,
            f"({rows} UNION ALL {rows})": 2,
        }
        return f"{scope.one_of(forms)} {alias}"

    def _keys_between(self, one: Expressions, other: Expressions) -> tuple[list[str], bool]:
        """Equalities, and whether they leave each row only a few partners."""
        rng, column = self.rng, one.column()
        twin = column if one.table is other.table and one.chance(0.6) else other.column(column.type.family)
        near, far = f"{one.alias}.id", f"{other.alias}.id"
        narrow = [
            f"{near} = {far}",
            f"{near} = {far}::int8 + 1",
            f"{near} / 3 = {far} / 2",
            f"{near}::text = {far}::text",
        ]
        narrow += [f"{near} * 1000003::int8 = {far} * 1000003::int8", f"nullif({near} % 400, 7) = nullif({far}, 9)"]
        broad = [f"{near} % 5 = {far} % 7", f"{one.number(rng.choice([0, 1]))[0]} = {other.number(0)[0]}"]
        if twin.type.family == column.type.family:
            broad += [f"{one.name(column)} = {other.name(twin)}"] * 6
        is_narrow = one.chance(0.5)
        keys = [rng.choice(narrow if is_narrow else broad), *[rng.choice(broad)] * one.chance(0.25)]
        return rng.sample(keys, len(keys)), is_narrow

    def _qual_between(self, one: Expressions, other: Expressions) -> str:
        near, far = f"{one.alias}.id", f"{other.alias}.id"
        forms = {
            f"{one.number(1)[0]} {self.rng.choice(['<', '>=', '<>'])} {other.number(0)[0]}": 3,
            f"({one.qual(0)} OR {other.qual(0)})": 4,
            f"({near} + {far}) % {self.rng.choice([2, 3, 40])} = 0": 4,
            f"{near} + {far} > {one.some_id()}": 2,
            f"steady({near} + {far}) % 3 > 0": 1,
            f"{near} ~=~ {far}": 1,
            f"{one.subquery()} > {far}": 1,
        }
        return one.one_of(forms)

    def _joined_source(self) -> tuple[str, list[Expressions]]:
        """FROM and WHERE, and the scopes whose columns can be read above."""
        rng, first = self.rng, self._scope(ordered=False, sums_floats=False, volatile=False)
        source, quals, visible = self._side(first, []), [], [first]
        for alias in "uvw"[: rng.choice([1, 1, 1, 2, 3])]:
            table, samples = (first.table, first.samples) if first.chance(0.6) else rng.choice(self.tables)
            own, earlier = Expressions(rng, table, samples, first.terms, alias), rng.choice(visible)
            conditions, is_narrow = self._keys_between(earlier, own)
            conditions += [self._qual_between(earlier, own) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
            # A later join takes fewer rows, as they multiply.
            side = self._side(own, [] if is_narrow else [f"id < {rng.choice([9, 90]) if alias == 'u' else 5}"])
            kind = first.one_of(KINDS)
            if kind.endswith("EXISTS"):
                quals.append(f"{kind} (SELECT FROM {side} WHERE {' AND '.join(conditions)})")
                continue
            source += f" {kind} JOIN {side} ON {' AND '.join(conditions)}"
            quals += [f"coalesce({self._qual_between(earlier, own)}, true)"] * first.chance(0.25)
            visible.append(own)
        return source + f" WHERE {' AND '.join(quals)}" * bool(quals), visible

    def joined(self) -> Query:
        rng = self.rng
        source, scopes = self._joined_source()
        ids = ", ".join(f"{scope.alias}.id" for scope in scopes)
        calls = ", ".join(["count(*)", *(self._plain_call(rng.choice(scopes)) for _ in range(rng.choice([0, 1, 3])))])
        keyed = rng.choice(scopes)
        key = keyed.one_of(
            {f"{keyed.alias}.id % 9": 1, f"{keyed.alias}.id": 1, f'{keyed.name(keyed.column())}::text COLLATE "C"': 2}
        )
        values = ", ".join(rng.choice(scopes).value() for _ in range(rng.choice([1, 2, 4])))
        forms = {
            f"SELECT {calls} FROM {source}": 5,
            f"SELECT {key}, {calls} FROM {source} GROUP BY 1": 5,
            f"SELECT {ids}, {values} FROM {source}": 4,
            f"SELECT {ids} FROM {source} ORDER BY {rng.choice(scopes).alias}.id % 70 DESC, {ids}{self._top()}": 2,
        }
        # Each row's text is hashed, as there may be many, and long ones.
        query = f"SELECT {UNORDERED_DIGEST} FROM ({keyed.one_of(forms)} OFFSET 0) q"
        # Without sorts, a merge join would give way to a loop that may start workers for each row.
        settings = HASHED | (
            HASH_JOINS
            if keyed.chance(0.85)
            else {"enable_nestloop": "off", "enable_hashjoin": keyed.chance(0.5), "enable_sort": "on"}
        )
        settings |= {"join_collapse_limit": rng.choice([1, 8]), "enable_partitionwise_join": keyed.chance(0.3)}
        return Query("joined", [query], settings, same_error=False)

    def _plain_call(self, scope: Expressions) -> str:
        alias = scope.alias
        forms = {scope.aggregate(): 6, f"sum({alias}.id)": 2, f"count({scope.name(scope.column())})": 2}
        return scope.one_of(forms | {f"count(DISTINCT {alias}.id / 2)": 1})
