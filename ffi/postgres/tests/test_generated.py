"""Random schemas, histories and queries give the same rows and errors with the extension off and on."""

import difflib
import re
import sys
import unittest
from collections import Counter
from contextlib import ExitStack
from random import Random

from extension import SETTINGS
from generator import expressions, sql_types
from generator.histories import History
from generator.indexes import Indexes
from generator.queries import Queries, Query
from generator.tables import Table
from harness.cluster import Cluster
from harness.session import SqlError
from support import fastest_backend, seeds

QUICK_SEEDS = 28
QUERIES_PER_SEED = 120
TIMED_OUT = "57014"
# Each query turns on what it needs. Compiling all of them would take most of the time.
OWN_SETTINGS = {"heapscan.enabled": "off", "jit": "off", "statement_timeout": "60s", "log_min_error_statement": "panic"}
# What EXPLAIN ANALYZE may show, and the least share of the explained queries in which it must.
PLAN_SHARES = {
    r"HeapBatchScan": 0.8,
    r"Native Filter": 0.45,
    r"Native Filter(.*\n){1,6} *Rows Handed Back: 0\b": 0.2,
    r"Scalar Filter": 0.02,
    r"Row-by-Row Filter": 0.1,
    r"Rows Handed Back: [1-9]": 0.05,
    r"Folds into Aggregate: true": 0.15,
    r"Groups: [1-9]": 0.05,
    r"Sorts Groups": 0.01,
    r"Row-by-Row Calls": 0.01,
    r"Top-N.*\n *Rows Pruned: [1-9]": 0.01,
    r"Join Keys.*\n *Rows Pruned: [1-9]": 0.005,
    r"(Update|Delete) on(.*\n)+.*HeapBatchScan": 0.005,
    r"Skips Offset: true": 0.005,
    r"Gather(.*\n)+.*HeapBatchAggregate": 0.005,
    r"Workers Launched: [1-9]": 0.002,
    r"HeapBatchScan.* loops=[2-9]": 0.02,
    r"Index Pages Batched: [1-9]": 0.03,
    r"Index Pages Batched: 0": 0.02,
    r"Lossy Pages: [1-9]": 0.01,
    r"Rows Removed by Index Recheck: [1-9]": 0.005,
    r"Row-by-Row Recheck": 0.01,
    r"BitmapAnd": 0.002,
    r"BitmapOr": 0.01,
    r"InitPlan": 0.05,
    r"Backend: portable": 0.3,
    rf"Backend: {fastest_backend()}": 0.3,
}


def create_databases(cluster):
    """Returns their names, and the collations that they all have."""
    definitions = {"utf8": "", "single_byte": "ENCODING WIN1252"}
    collations = ['"C"', '"POSIX"', "libc"]
    setup = [*sql_types.SETUP, *expressions.SETUP]
    # Some servers are built without ICU, and a machine need not have any other locale.
    if cluster.run("SELECT count(*) FROM pg_collation WHERE collprovider = 'i' AND collname = 'en-x-icu'") == "1":
        definitions["english"] = "LOCALE_PROVIDER icu ICU_LOCALE 'en'"
        collations += ['"en-x-icu"', '"tr-x-icu"', "caseless"]
        setup += ["CREATE COLLATION caseless (PROVIDER = icu, LOCALE = 'und-u-ks-level1', DETERMINISTIC = false)"]
    for name, definition in definitions.items():
        cluster.run(f"CREATE DATABASE {name} TEMPLATE template0 {definition}")
        libc = "C" if name == "single_byte" else "C.UTF-8"
        cluster.run(*setup, f"CREATE COLLATION libc (LOCALE = '{libc}')", database=name)
    return list(definitions), collations


def run(session, in_transaction, query, enabled):
    """Each statement's output up to the first error, then the count of volatile calls. Leaves no trace."""
    settings = query.settings | {"heapscan.enabled": enabled}
    assignments = ", ".join(f"set_config('{name}', '{value}', true)" for name, value in settings.items())
    session.run("SAVEPOINT query" if in_transaction else "BEGIN", f"SELECT setval('calls', 1), {assignments}")
    outputs = []
    try:
        for statement in query.statements:
            rows = session.run(statement)
            outputs.append(rows if query.ordered else "\n".join(sorted(rows.split("\n"))))
    except SqlError as error:
        if str(error).startswith(TIMED_OUT):
            raise
        outputs.append(f"ERROR {error}" if query.ordered else "ERROR")
    undo = r"ROLLBACK TO query \; RELEASE query" if in_transaction else "ROLLBACK"
    return [*outputs, session.run(undo, r"DEALLOCATE ALL \; SELECT last_value || ' calls' FROM calls")]


def plan_of(session, in_transaction, query, enabled):
    *before, explained = query.statements[: query.explained + 1]
    statements = [*before, f"EXPLAIN (ANALYZE, COSTS off, TIMING off) {explained}"]
    return run(session, in_transaction, Query(query.shape, statements, settings=query.settings), enabled)[-2]


def is_reordered_by_lossy_page(session, in_transaction, query, outputs):
    """Whether the rows are the same, and a page was lossy for only one side, which changes their order.

    Even with memory to spare, the server's bitmap turns every 256th page lossy if one of the next 255 is.
    """
    if any("ORDER BY" in statement for statement in query.statements):
        return False
    off, on = ([sorted(output.split("\n")) for output in outputs[side]] for side in ("off", "on"))
    plans = (plan_of(session, in_transaction, query, side) for side in ("off", "on"))
    theirs, ours = (sum(map(int, re.findall(r"(?:lossy=|Lossy Pages: )(\d+)", plan))) for plan in plans)
    return off == on and theirs != ours


def describe(seed, database, tables, query):
    """What a failure says: how to repeat it, and the query."""
    lines = [f"HEAPSCAN_SEEDS={seed}:{seed + 1} make test-server TESTS=test_generated", f"-- in database {database}"]
    lines += [f"-- {table.name}: {', '.join(column.definition() for column in table.columns)}" for table in tables]
    lines += [f"SET {name} = '{value}';" for name, value in query.settings.items()]
    return "\n".join(lines + [f"{statement};" for statement in query.statements])


def difference(off, on):
    lines = difflib.unified_diff(*("\n".join(each).split("\n") for each in (off, on)), "off", "on", n=1, lineterm="")
    return "\n".join(line[:300] for line in list(lines)[:30])


class Generated(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster("ffi/postgres", settings=SETTINGS | OWN_SETTINGS)
        cls.addClassCleanup(cls.cluster.close)
        cls.databases, cls.collations = create_databases(cls.cluster)

    def compare(self, rng, session, in_transaction, query, met):
        """Returns how the outputs differ, if they do."""
        # Whichever goes first meets the rows that have no hint bits yet.
        order = rng.sample(["off", "on"], 2)
        outputs = {enabled: run(session, in_transaction, query, enabled) for enabled in order}
        if outputs["off"] != outputs["on"] and not is_reordered_by_lossy_page(session, in_transaction, query, outputs):
            return difference(outputs["off"], outputs["on"])
        *results, _ = outputs["off"]
        met["queries"] += 1
        if results[-1].startswith("ERROR"):
            met["invalid" if results[-1].startswith("ERROR 42") else "errors"] += 1
            met["overflows"] += results[-1].startswith("ERROR 22003")
            return None
        # An aggregate would return a row from no rows too.
        met["row queries"] += query.shape == "rows"
        met["row queries with rows"] += query.shape == "rows" and any(results)
        if rng.random() < 0.4:
            plan = plan_of(session, in_transaction, query, "on")
            met.update(["explained", *(pattern for pattern in PLAN_SHARES if re.search(pattern, plan))])
        return None

    def check_seed(self, seed, met):
        rng = Random(seed)
        database = self.databases[seed % len(self.databases)]
        with ExitStack() as stack:
            sessions = [stack.enter_context(self.cluster.session(database)) for _ in range(3)]
            has_indexes, is_spread_out = seed % 4 == 3, seed % 16 == 7
            tables = [
                Table(rng, sessions[0], f"{name}_{seed}", rng.random() < 0.25 and not is_spread_out, self.collations)
                for name in ("busy", "quiet")
            ]
            if is_spread_out:
                tables[0].spread_out(sessions[0])
            for table in tables * has_indexes:
                table.indexes = Indexes(rng, sessions[0], table)
            sessions[0].run(*(table.insert(60) for table in tables if rng.random() < 0.9))
            queries = Queries(rng, [(table, expressions.sample(sessions[0], table)) for table in tables])
            if rng.random() < 0.5:
                sessions[0].run(f"VACUUM {rng.choice(['', 'ANALYZE'])} {tables[1].name}")
            history = History(rng, sessions, tables[0])
            for _ in range(QUERIES_PER_SEED):
                if rng.random() < 0.3:
                    history.step()
                index, query = rng.randrange(len(sessions)), queries.draw()
                try:
                    problem = self.compare(rng, sessions[index], history.in_transaction(index), query, met)
                except (ConnectionError, SqlError) as error:
                    problem = f"{error}\n{self.cluster.log()[-1000:]}"
                if problem:
                    self.fail(f"\n{describe(seed, database, tables, query)}\n{problem}")
            history.finish()
            sessions[0].run(f"DROP TABLE {', '.join(table.name for table in tables)}")

    def test_off_and_on_agree(self):
        met = Counter()
        for seed in seeds(QUICK_SEEDS):
            with self.subTest(seed=seed):
                self.check_seed(seed, met)
        print(f"{met['queries']} queries compared ... ", end="", file=sys.stderr)
        # A few seeds, run to repeat a failure, need not have the usual mix.
        if len(seeds(QUICK_SEEDS)) < QUICK_SEEDS:
            return
        rare = [pattern for pattern, share in PLAN_SHARES.items() if met[pattern] < share * met["explained"]]
        self.assertEqual(rare, [], met)
        self.assertGreater(met["row queries with rows"], 0.6 * met["row queries"], met)
        self.assertGreater(met["overflows"], 0.01 * met["queries"], met)
        self.assertLess(met["errors"], 0.2 * met["queries"], met)
        self.assertLess(met["invalid"], 0.04 * met["queries"], met)
