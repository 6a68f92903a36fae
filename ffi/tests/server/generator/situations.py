"""The ways in which a query is planned, started, stopped and run again. Each can wrap a SELECT of any shape.

To add one, write a function that wraps the query, and give it a row in SITUATIONS.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from random import Random

from .lookups import Lookups
from .queries import ZONES, Query, Sampled
from .sql_types import words
from .terms import Parameters, Terms

# What the bodies of the generator's functions call. They run with the rights of whoever fetches.
READER_MAY_CALL = "abs|left|length|hashtext|hashint8|textcat|text|int4|int8|int[48]+(mod|eq|gt)"
# Some that those bodies do not call.
CLERK_MAY_LOSE = words("""
    booleq int2eq int8eq numeric_eq float8eq texteq bpchareq date_eq timestamp_eq uuid_eq
    int4lt int4pl int4mi int4div numeric_mul textlike count() sum(int4) max(int4) avg(numeric)
""")
CLUSTER_SETUP = ["CREATE ROLE reader", "CREATE ROLE clerk IN ROLE pg_read_all_data"]
SETUP = [
    "REVOKE EXECUTE ON ALL ROUTINES IN SCHEMA public, pg_catalog FROM PUBLIC",
    "DO $$ DECLARE routine regprocedure; BEGIN "
    f"FOR routine IN SELECT oid FROM pg_proc WHERE proname ~ '^({READER_MAY_CALL})$' LOOP "
    "EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO reader', routine); END LOOP; END $$",
    "GRANT EXECUTE ON ALL ROUTINES IN SCHEMA public, pg_catalog TO clerk",
    "GRANT USAGE ON SEQUENCE calls TO reader, clerk",
    "CREATE FUNCTION open_as_owner(c refcursor, query text) RETURNS void SECURITY DEFINER LANGUAGE plpgsql AS "
    "'BEGIN OPEN c NO SCROLL FOR EXECUTE query; END'",
]

PARALLEL: dict[str, object] = {
    "max_parallel_workers_per_gather": 2,
    "parallel_setup_cost": 0,
    "parallel_tuple_cost": 0,
    "min_parallel_table_scan_size": 0,
    "min_parallel_index_scan_size": 0,
}
GENERIC_PLAN: dict[str, object] = {"plan_cache_mode": "force_generic_plan"}
FORWARD = ["NEXT", "NEXT", "FORWARD 3", "FORWARD 3", "FORWARD 70", "RELATIVE 40", "ALL"]
BACKWARD = ["PRIOR", "BACKWARD 2", "BACKWARD 70", "BACKWARD ALL", "FIRST", "LAST", "ABSOLUTE 65"]


def _with(query: Query, statements: list[str], settings: dict[str, object] | None = None) -> Query:
    return replace(query, statements=statements, settings=query.settings | (settings or {}))


def _values(parameters: Parameters) -> str:
    """A table `o` of outer values, with a row for each round."""
    rows = ", ".join(f"({', '.join(values)})" for values in parameters.rounds)
    names = ", ".join(f"p{number + 1}" for number in range(len(parameters.types)))
    return f"(VALUES {rows}) o({names})"


def _fenced(query: Query) -> str:
    """A subquery `q` that the planner keeps whole."""
    return f"(SELECT * FROM ({query.statements[0]}) q OFFSET 0) q"


def unchanged(rng: Random, query: Query, parameters: Parameters) -> Query:
    return query


def in_little_memory(rng: Random, query: Query, parameters: Parameters) -> Query:
    """Other rows are spilled, and so put off."""
    settings = query.settings | {"work_mem": "64kB", "hash_mem_multiplier": 1}
    return replace(query, settings=settings, same_error=False)


def rescanned(rng: Random, query: Query, parameters: Parameters) -> Query:
    select, values = query.statements[0], _values(parameters)
    # The inner side of this loop starts over both with the same parameters and with new ones.
    loop = f"generate_series(1, 2) n LEFT JOIN {_fenced(query)} ON true"
    forms = {
        f"SELECT q.* FROM {values}, LATERAL (SELECT o.p1, * FROM ({select}) q OFFSET 0) q": 2,
        f"SELECT ARRAY(SELECT o.p1 || q::text FROM ({select}) q) FROM {values}": 2,
        f"SELECT (SELECT o.p1 || q::text FROM ({select}) q LIMIT 1) FROM {values}": 2,
        f"SELECT o.p1, q::text FROM {values} LEFT JOIN LATERAL {_fenced(query)} ON true": 1,
        f"SELECT ARRAY(SELECT o.p1 || q::text FROM {loop}) FROM {values}": 4,
    }
    return _with(query, rng.choices(list(forms), list(forms.values())), {"enable_material": rng.random() < 0.2})


def without_workers(rng: Random, query: Query, parameters: Parameters) -> Query:
    """A parallel plan that the leader runs alone, so that even the sums of floats have one right value."""
    return _with(query, query.statements, PARALLEL | {"max_parallel_workers": 0})


def in_parallel(rng: Random, query: Query, parameters: Parameters) -> Query:
    settings = query.settings | PARALLEL | {"parallel_leader_participation": rng.random() < 0.7}
    return replace(query, settings=settings, ordered=False, same_error=False)


def rescanned_in_parallel(rng: Random, query: Query, parameters: Parameters) -> Query:
    loop = f"SELECT o.p1, q::text FROM {_values(parameters)} LEFT JOIN LATERAL {_fenced(query)} ON true"
    return in_parallel(rng, _with(query, [loop], {"enable_material": "off", "enable_memoize": "off"}), parameters)


def below_limit(rng: Random, query: Query, parameters: Parameters) -> Query:
    """Below a LIMIT, or below another node that does not read all of its input."""
    select, count = query.statements[0], rng.choice([1, 1, 2, 3, 10, 70])
    nothing = "SELECT g FROM generate_series(1, 900) g WHERE g + 0 < 0"
    forms = {
        f"SELECT * FROM ({select}) q LIMIT {count}": 6,
        f"SELECT * FROM ({select}) q LIMIT (SELECT {count}) OFFSET {rng.randrange(3)}": 1,
        f"SELECT q::text FROM {_fenced(query)} WHERE hashtext(q::text) % 3 <> 0 LIMIT {count}": 1,
        f"WITH q AS MATERIALIZED ({select}) SELECT * FROM q LIMIT {count}": 1,
        f"SELECT row_number() OVER (), * FROM ({select}) q LIMIT {count}": 1,
        f"SELECT count(*) FROM ({select}) q(k) GROUP BY GROUPING SETS ((k), (q::text)) LIMIT {count}": 1,
        f"SELECT EXISTS (SELECT FROM {_fenced(query)} WHERE q::text <> '')": 1,
        f"SELECT count(*) FROM {_fenced(query)} WHERE hashtext(q::text) IN ({nothing})": 1,
    }
    return _with(query, rng.choices(list(forms), list(forms.values())))


def prepared(rng: Random, query: Query, parameters: Parameters) -> Query:
    prepare = f"PREPARE q({', '.join(parameters.types)}) AS {query.statements[0]}"
    executions = [f"EXECUTE q({', '.join(values)})" for values in parameters.rounds]
    return _with(query, [prepare, *executions], GENERIC_PLAN)


def in_function(rng: Random, query: Query, parameters: Parameters) -> Query:
    """PL/pgSQL hands over its variables through a callback, unlike a prepared statement."""
    body = f"$f$ BEGIN RETURN QUERY SELECT q::text FROM ({query.statements[0]}) q; END $f$"
    create = f"CREATE FUNCTION f({', '.join(parameters.types)}) RETURNS SETOF text STABLE LANGUAGE plpgsql AS {body}"
    calls = [f"SELECT f({', '.join(values)})" for values in parameters.rounds]
    return _with(query, [create, *calls], GENERIC_PLAN)


def _cursor(rng: Random, query: Query, scrolls: bool, fetches: int) -> list[str]:
    declare = f"DECLARE c {'SCROLL' if scrolls else 'NO SCROLL'} CURSOR FOR {query.statements[0]}"
    moves = rng.choices(FORWARD + BACKWARD * scrolls, k=fetches)
    return [declare, *(f"FETCH {move} FROM c" for move in moves), "CLOSE c"]


def through_cursor(rng: Random, query: Query, parameters: Parameters) -> Query:
    return _with(query, _cursor(rng, query, rng.random() < 0.7, 6))


def with_changing_settings(rng: Random, query: Query, parameters: Parameters) -> Query:
    """The parameters are settings. Others change too: those that the server's functions read, and the extension's."""

    def change(values: list[str]) -> str:
        settings = {f"generator.p{number + 1}": f"({value})::text" for number, value in enumerate(values)}
        settings["timezone"] = f"'{rng.choice(ZONES)}'"
        settings["extra_float_digits"] = f"'{rng.choice([1, 1, -3])}'"
        settings["heapscan.adaptive"] = f"'{rng.choice(['on', 'off'])}'"
        settings["heapscan.backend"] = f"'{rng.choice(['auto', 'portable'])}'"
        calls = ", ".join(f"set_config('{name}', {value}, true)" for name, value in settings.items())
        return f"SELECT ARRAY[{calls}] IS NULL"

    first, *later = parameters.rounds
    declare, fetch, *fetches, close = _cursor(rng, query, rng.random() < 0.3, len(parameters.rounds))
    statements = [change(first), declare, fetch]
    for values, fetch in zip(later, fetches, strict=True):
        statements += [change(values), fetch]
    return _with(query, [*statements, close])


def in_definers_cursor(rng: Random, query: Query, parameters: Parameters) -> Query:
    """The reader may read no table and call almost no function. The server checks that when the cursor opens."""
    _, *fetches, close = _cursor(rng, query, False, 3)
    opening = f"SELECT open_as_owner('c', $q$ {query.statements[0]} $q$)"
    statements = [opening, "SET LOCAL ROLE reader", *fetches]
    if rng.random() < 0.7:
        return _with(query, [*statements, "RESET ROLE", close])
    # The plan is then explained for the reader, at a level that is logged nowhere.
    explained: dict[str, object] = {"auto_explain.log_min_duration": 0, "auto_explain.log_level": "debug5"}
    return _with(query, [*statements, close], explained | {"auto_explain.log_nested_statements": "on"})


def lacking_rights(rng: Random, query: Query, parameters: Parameters) -> Query:
    revoke = f"REVOKE EXECUTE ON ROUTINE {', '.join(rng.sample(CLERK_MAY_LOSE, 4))} FROM clerk"
    return replace(query, statements=[revoke, "SET LOCAL ROLE clerk", *query.statements], same_error=False)


class Stage(IntEnum):
    """Two situations of different stages can be combined. The earlier one is then the inner one."""

    DATA = 1
    MEMORY = 2
    PLAN = 3
    READER = 4
    STATEMENT = 5


@dataclass(frozen=True)
class Situation:
    name: str
    weight: float
    stage: Stage
    wrap: Callable[[Random, Query, Parameters], Query]
    proof: str  # What the plan shows if the extension's nodes have met the situation.
    parameter: str = ""  # How the query reads a value that changes, if any does.
    shuffles: bool = False  # Whether rows come in an order that is not fixed.
    spills: bool = False
    excludes: tuple[str, ...] = ()
    favours: tuple[str, ...] = ()  # The shapes with the most state for it to upset.

    def goes_with(self, other: "Situation") -> bool:
        return self.stage != other.stage and other.name not in self.excludes and self.name not in other.excludes


RAN = r"HeapBatchScan.*\(actual "
ABOVE = r"(.*\n)+.*"
# Where no order is fixed all rows must be read. A cursor's plan is not parallel anyway.
PARTIAL_READS = ("below a limit", "cursor", "changing settings", "definer's cursor")
# These run a query several times, which takes too long if it is rescanned as well.
REPEATS = ("prepared", "function")
PARTIALLY_AGGREGATED = ("aggregate", "groups", "above", "joined")
SORTED = ("sorted_groups",)
SITUATIONS = [
    Situation("long values", 9, Stage.DATA, unchanged, proof=r"HeapBatchScan\) on long_.*\(actual "),
    Situation(
        "64 kB",
        9,
        Stage.MEMORY,
        in_little_memory,
        proof=RAN,
        spills=True,
        # A spill makes the server compile its aggregates again, and so check the rights of whoever fetches.
        excludes=("definer's cursor",),
        favours=("groups", "sorted_groups", "distinct", "joined"),
    ),
    Situation(
        "rescanned",
        11,
        Stage.PLAN,
        rescanned,
        proof=rf"{RAN}.*loops=[2-9]",
        parameter="o.p{number}",
        excludes=REPEATS,
        favours=("distinct",),
    ),
    Situation(
        "no workers",
        3,
        Stage.PLAN,
        without_workers,
        proof=f"Launched: 0{ABOVE}{RAN}",
        excludes=PARTIAL_READS,
        favours=PARTIALLY_AGGREGATED,
    ),
    Situation(
        "parallel",
        1.5,
        Stage.PLAN,
        in_parallel,
        proof=f"Launched: [1-9]{ABOVE}{RAN}",
        shuffles=True,
        excludes=PARTIAL_READS,
        favours=PARTIALLY_AGGREGATED,
    ),
    Situation(
        "parallel, rescanned",
        1.2,
        Stage.PLAN,
        rescanned_in_parallel,
        proof=f"Gather.*loops=[2-9]{ABOVE}Launched: [1-9]{ABOVE}{RAN}",
        # Workers get an outer value only as the result of a subquery.
        parameter="(SELECT o.p{number})::{type}",
        shuffles=True,
        excludes=PARTIAL_READS + REPEATS,
        favours=("star", "snowflake", "joined"),
    ),
    Situation("below a limit", 9, Stage.READER, below_limit, proof=f"Limit{ABOVE}{RAN}", favours=SORTED),
    Situation("prepared", 3, Stage.STATEMENT, prepared, proof=RAN, parameter="${number}"),
    Situation("function", 1.5, Stage.STATEMENT, in_function, proof=RAN, parameter="${number}"),
    Situation("cursor", 4, Stage.STATEMENT, through_cursor, proof=RAN),
    Situation(
        "changing settings",
        7,
        Stage.STATEMENT,
        with_changing_settings,
        proof=f"{RAN}{ABOVE}current_setting|current_setting{ABOVE}{RAN}",
        parameter="nullif(current_setting('generator.p{number}'), '')::{type}",
        favours=SORTED,
    ),
    Situation("definer's cursor", 4, Stage.STATEMENT, in_definers_cursor, proof=RAN),
    Situation("lacking rights", 2, Stage.STATEMENT, lacking_rights, proof=RAN, favours=("groups",)),
]


def _choose(rng: Random) -> list[Situation]:
    chosen: list[Situation] = []
    for _ in range(rng.choices([0, 1, 2], [35, 45, 20])[0]):
        fitting = [each for each in SITUATIONS if all(each.goes_with(other) for other in chosen)]
        chosen += rng.choices(fitting, [each.weight for each in fitting])
    return sorted(chosen, key=lambda each: each.stage)


def draw(rng: Random, tables: list[Sampled], long_table: Sampled) -> Query:
    """A query in up to two situations."""
    chosen = _choose(rng)
    # With a small share, a parameter is often in one place alone, where nothing else makes up for missing it.
    parameters = [Parameters(each.parameter, rng.choice([0.25, 0.6, 0.9])) for each in chosen]
    ordered = not any(each.shuffles for each in chosen)
    # Even the server varies in its volatile calls once it spills.
    volatile = not any(each.spills for each in chosen)
    lingers = not ordered and rng.random() < 0.4
    read = tuple(each for each in parameters if each.form)
    terms = Terms(read, ordered=ordered, sums_floats=ordered, volatile=volatile, lingers=lingers)
    favoured = [shape for each in chosen for shape in each.favours]
    is_long = any(each.stage is Stage.DATA for each in chosen)
    query = Lookups(rng, [long_table] if is_long else tables, terms).draw(may_write=not chosen, favoured=favoured)
    for situation, own in zip(chosen, parameters, strict=True):
        query = situation.wrap(rng, query, own)
    return replace(query, situations=tuple(each.name for each in chosen))
