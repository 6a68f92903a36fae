"""Random schemas, histories and queries give the same rows and errors with the extension off and on."""

import multiprocessing
import os
import re
import sys
import time
import unittest
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from random import Random

from extension import SETTINGS
from generator import expressions, situations, sql_types
from generator.comparison import Comparison
from generator.histories import History
from generator.indexes import Indexes
from generator.long_values import LongTable
from generator.tables import Table
from harness.cluster import Cluster
from harness.session import Session, SqlError
from support import fastest_backend, seeds

QUICK_SEEDS = 26
QUERIES_PER_SEED = 125
JOBS = int(os.environ.get("HEAPSCAN_JOBS", "1"))
OWN_SETTINGS = {
    "session_preload_libraries": "heapscan, auto_explain",
    # Each query turns on what it needs. Compiling all of them would take most of the time.
    "heapscan.enabled": "off",
    "jit": "off",
    "statement_timeout": "60s",
    "log_min_error_statement": "panic",
    "log_min_messages": "log",
}
PROOFS = {"plain": situations.RAN} | {each.name: each.proof for each in situations.SITUATIONS}
# The least share of a situation's explained queries that must show its proof.
PROVEN_SHARE = 0.25
# What a plan may show, and the least share of the explained queries in which it must.
PLAN_SHARES = {
    r"HeapBatchScan": 0.8,
    r"Native Filter": 0.45,
    r"Native Filter(.*\n){1,6} *Rows Handed Back: 0\b": 0.2,
    r"Scalar Filter": 0.02,
    r"Row-by-Row Filter": 0.04,
    r"Partly Native Filter": 0.01,
    r"Rows Handed Back: [1-9]": 0.05,
    r"Folds into Aggregate: true": 0.15,
    r"Calls Spared: [1-9]": 0.02,
    r"Values Fetched: [1-9]": 0.001,
    r"Rows Beaten: [1-9]": 0.002,
    r"HeapBatchUnnest": 0.001,
    r"Calls: .*ORDER BY": 0.01,
    r"Finalize.*Aggregate.*\n.*Key(.*\n){1,4}.* Key: (.*\n){1,4}.*HeapBatchAggregate": 0.002,
    r"Groups: [1-9]": 0.05,
    r"Sorts Groups": 0.01,
    r"Input Rows Batched: [1-9]": 0.03,
    r"Groups Batched: [1-9]": 0.01,
    r"Row-by-Row Calls": 0.01,
    r"Top-N.*\n *Rows Pruned: [1-9]": 0.01,
    r"Join Keys.*\n *Rows Pruned: [1-9]": 0.002,
    r"Pairs Batched: [1-9]": 0.05,
    r"Lookups: [1-9]": 0.01,
    r"Lookups: [1-9].*\n.*\n *Table: ": 0.001,
    r"HeapBatchIndexScan(.*\n){1,6} *Rows Batched: [1-9]": 0.02,
    r"Replaces Index Scan": 0.002,
    r"Table: direct": 0.03,
    r"Table: hashed": 0.03,
    r"Join Type: Left": 0.01,
    r"Join Type: Right\n": 0.005,
    r"Join Type: Full": 0.005,
    r"Join Type: Semi": 0.003,
    r"Join Type: Anti": 0.005,
    r"Native Join Filter": 0.02,
    r"Row-by-Row Join Filter": 0.005,
    r"Handed Over: true": 0.002,
    r"(Update|Delete) on(.*\n)+.*HeapBatchScan": 0.005,
    r"Skips Offset: true": 0.002,
    r"Gather(.*\n)+.*HeapBatchAggregate": 0.005,
    r"Workers Launched: [1-9]": 0.002,
    r"HeapBatchScan.* loops=[2-9]": 0.02,
    r"Index Pages Batched: [1-9]": 0.03,
    r"Index Pages Batched: 0": 0.02,
    r"Lossy Pages: [1-9]": 0.005,
    r"Rows Removed by Index Recheck: [1-9]": 0.005,
    r"Native Recheck": 0.01,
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
    setup = [*sql_types.SETUP, *expressions.SETUP, *situations.SETUP]
    # Some servers are built without ICU, and a machine need not have any other locale.
    if cluster.run("SELECT count(*) FROM pg_collation WHERE collprovider = 'i' AND collname = 'en-x-icu'") == "1":
        definitions["english"] = "LOCALE_PROVIDER icu ICU_LOCALE 'en'"
        collations += ['"en-x-icu"', '"tr-x-icu"', "caseless"]
        setup += ["CREATE COLLATION caseless (PROVIDER = icu, LOCALE = 'und-u-ks-level1', DETERMINISTIC = false)"]
    cluster.run(*situations.CLUSTER_SETUP)
    for name, definition in definitions.items():
        cluster.run(f"CREATE DATABASE {name} TEMPLATE template0 {definition}")
        libc = "C" if name == "single_byte" else "C.UTF-8"
        cluster.run(*setup, f"CREATE COLLATION libc (LOCALE = '{libc}')", database=name)
    return list(definitions), collations


def describe(seed, database, tables, query):
    """What a failure says: how to repeat it, and the query."""
    lines = [f"HEAPSCAN_SEEDS={seed}:{seed + 1} make test-server TESTS=test_generated"]
    lines += [f"-- {query.shape} ({' + '.join(query.situations) or 'plain'}), in database {database}"]
    lines += [f"-- {table.name}: {', '.join(column.definition() for column in table.columns)}" for table in tables]
    lines += [f"SET {name} = '{value}';" for name, value in query.settings.items()]
    return "\n".join(lines + [f"{statement};" for statement in query.statements])


class Job:
    """Checks seeds on a cluster of its own, so that neither a crash nor an open transaction reaches another job."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.met = cluster, Counter()
        self.databases, self.collations = create_databases(cluster)

    def check(self, some_seeds: list[int]) -> Counter:
        """Returns the counts of what the queries have met."""
        for seed in some_seeds:
            try:
                self.check_seed(seed)
            except (ConnectionError, SqlError) as error:
                self.report(f"Seed {seed} ended early: {error}\n{self.cluster.log()[-1000:]}")
                # After a crash the server may still be recovering.
                self.cluster.stop("immediate")
                self.cluster.start()
        return self.met

    def report(self, difference: str) -> None:
        self.met["differences"] += 1
        sys.stderr.write(f"\n==== Difference\n{difference}\n")
        sys.stderr.flush()

    def create_tables(self, rng: Random, session: Session, seed: int) -> list[Table]:
        has_indexes, is_spread_out = seed % 4 == 3, seed % 16 == 7
        tables = [
            Table(rng, session, f"{name}_{seed}", rng.random() < 0.25 and not is_spread_out, self.collations)
            for name in ("busy", "quiet")
        ]
        long_table = LongTable(rng, session, f"long_{seed}", self.collations)
        self.met["tables with long values"] += long_table.is_compressed_and_out_of_line(session)
        tables.append(long_table)
        if is_spread_out:
            tables[0].spread_out(session)
        for table in tables * has_indexes:
            table.indexes = Indexes(rng, session, table)
        session.run(*(table.insert(60) for table in tables if rng.random() < 0.9))
        for table in tables:
            table.count_pages(session)
        return tables

    def check_seed(self, seed: int) -> None:
        rng = Random(seed)
        database = self.databases[seed % len(self.databases)]
        # A long run has enough plans with a smaller share.
        explained_share = 0.5 if seed < QUICK_SEEDS else 0.08
        with ExitStack() as stack:
            sessions = [stack.enter_context(self.cluster.session(database)) for _ in range(3)]
            tables = self.create_tables(rng, sessions[0], seed)
            *ordinary, long_table = [(table, expressions.sample(sessions[0], table)) for table in tables]
            if rng.random() < 0.5:
                sessions[0].run(f"VACUUM {rng.choice(['', 'ANALYZE'])} {tables[1].name}")
            history = History(rng, sessions, tables[0])
            for _ in range(QUERIES_PER_SEED):
                if rng.random() < 0.3:
                    history.step()
                index, query = rng.randrange(len(sessions)), situations.draw(rng, ordinary, long_table)
                comparison = Comparison(sessions[index], history.in_transaction(index), query)
                try:
                    difference = self.compare(rng, comparison, explained_share)
                except (ConnectionError, SqlError) as error:
                    raise ConnectionError(f"{error}\n{describe(seed, database, tables, query)}") from error
                if difference:
                    self.report(f"{describe(seed, database, tables, query)}\n{difference}")
            history.finish()
            sessions[0].run(f"DROP TABLE {', '.join(table.name for table in tables)}")

    def compare(self, rng: Random, comparison: Comparison, explained_share: float) -> str:
        """Returns how the outcomes differ, if they do. No draw depends on them, so a mend leaves a seed as it was."""
        met, query = self.met, comparison.query
        comparison.settle_plan()
        # Whichever goes first meets the rows that have no hint bits yet.
        outcomes = {enabled: comparison.run(enabled) for enabled in rng.sample(["off", "on"], 2)}
        stock = outcomes["off"]
        difference = comparison.difference(stock, outcomes["on"])
        if difference and os.environ.get("HEAPSCAN_PLANS"):
            difference += f"\n{comparison.plan('off')}\n{comparison.plan('on')}"
        names = query.situations or ["plain"]
        met.update(["queries", *((name, "queries") for name in names)])
        met.update((name, "differences") for name in names if difference)
        is_explained = rng.random() < explained_share
        if stock.error:
            met["invalid" if re.match("42(?!501)", stock.error) else "errors"] += 1
            met["overflows"] += stock.error.startswith("22003")
            met.update((name, "errors") for name in names)
            return difference
        # An aggregate would return a row from no rows too.
        if query.shape == "rows" and not query.situations:
            met["row queries"] += 1
            met["row queries with rows"] += any(stock.outputs)
        if is_explained:
            plan = comparison.plan("on")
            met.update(["explained", *(pattern for pattern in PLAN_SHARES if re.search(pattern, plan))])
            met.update((name, "explained") for name in names)
            met.update((name, "batched") for name in names if re.search(PROOFS[name], plan))
        return difference


def check_in_jobs(clusters: list[Cluster], all_seeds: range) -> Counter:
    """The counts of all jobs together."""
    jobs = [Job(cluster) for cluster in clusters]
    # Each job gets whole runs of seeds, since a seed's kind of table depends on its remainder.
    shares = [[seed for seed in all_seeds if seed // 16 % len(jobs) == number] for number in range(len(jobs))]
    with ProcessPoolExecutor(len(jobs), multiprocessing.get_context("fork")) as pool:
        return sum(pool.map(Job.check, jobs, shares), Counter())


def summary(met: Counter, seconds: float) -> str:
    columns = ["queries", "errors", "explained", "batched", "differences"]
    lines = ["", f"{'situation':20}" + "".join(f"{column:>12}" for column in columns)]
    lines += [f"{name:20}" + "".join(f"{met[name, column]:12}" for column in columns) for name in PROOFS]
    return "\n".join([*lines, f"{met['queries']} queries in {seconds:.0f} s, {met['differences']} differences"])


class Generated(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with ExitStack() as stack:
            settings = SETTINGS | OWN_SETTINGS
            clusters = [stack.enter_context(Cluster("ffi/postgres", settings=settings)) for _ in range(JOBS)]
            start = time.monotonic()
            cls.met = check_in_jobs(clusters, seeds(QUICK_SEEDS))
        print(summary(cls.met, time.monotonic() - start), file=sys.stderr)

    def need_usual_mix(self):
        if len(seeds(QUICK_SEEDS)) < QUICK_SEEDS:
            self.skipTest("a few seeds, run to repeat a failure, need not have the usual mix")

    def test_off_and_on_agree(self):
        self.assertEqual(self.met["differences"], 0, "each is printed above, with its seed and its SQL")

    def test_batch_nodes_run_in_each_situation(self):
        self.need_usual_mix()
        met = self.met
        unproven = [name for name in PROOFS if met[name, "batched"] <= PROVEN_SHARE * met[name, "explained"]]
        self.assertEqual(unproven, [])
        self.assertGreater(met["tables with long values"], 0.9 * len(seeds(QUICK_SEEDS)))

    def test_queries_have_the_usual_mix(self):
        self.need_usual_mix()
        met = self.met
        rare = [pattern for pattern, share in PLAN_SHARES.items() if met[pattern] < share * met["explained"]]
        self.assertEqual(rare, [], met)
        self.assertGreater(met["row queries with rows"], 0.6 * met["row queries"], met)
        self.assertGreater(met["overflows"], 0.01 * met["queries"], met)
        self.assertLess(met["errors"], 0.2 * met["queries"], met)
        self.assertLess(met["invalid"], 0.04 * met["queries"], met)
