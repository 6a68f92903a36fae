"""Clusters with the extension, and a base class for tests that compare it with the server's own nodes."""

import atexit
import functools
import json
import os
import unittest

from harness.cluster import Cluster

FORCE_JIT = os.environ.get("HEAPSCAN_FORCE_JIT") == "1"
# Inlining and optimizing change nothing about how compiled code meets a slot, and take ten times as long.
JIT_SETTINGS = {"jit": "on", "jit_above_cost": "0", "jit_inline_above_cost": "-1", "jit_optimize_above_cost": "-1"}

SETTINGS = {
    "session_preload_libraries": "heapscan",
    "heapscan.min_pages": "0",
    "heapscan.adaptive": "off",
    "max_parallel_workers_per_gather": "0",
    "synchronize_seqscans": "off",
    **(JIT_SETTINGS if FORCE_JIT else {}),
}

PARALLEL = [
    "SET max_parallel_workers_per_gather = 2",
    "SET parallel_setup_cost = 0",
    "SET parallel_tuple_cost = 0",
    "SET min_parallel_table_scan_size = 0",
]

# For sessions that a test does not drive itself: the server's log then has the plan of all that they ran.
LOG_PLANS = {"session_preload_libraries": "heapscan, auto_explain", "auto_explain.log_min_duration": "0"}

SCAN, JOIN, AGGREGATE = "HeapBatchScan", "HeapBatchJoin", "HeapBatchAggregate"
INDEX_SCAN, UNNEST = "HeapBatchIndexScan", "HeapBatchUnnest"
INDEX_SCANS = ["SET enable_seqscan = off", "SET enable_bitmapscan = off"]
LOOPS = ["SET enable_mergejoin = off", "SET enable_hashjoin = off", "SET enable_material = off", *INDEX_SCANS]
HASH_JOINS = ["SET enable_mergejoin = off", "SET enable_nestloop = off"]
LITTLE_MEMORY = ["SET work_mem = '64kB'", "SET hash_mem_multiplier = 1"]


def start_cluster(settings=None, **options):
    """A cluster in which every session batches all that it can."""
    cluster = Cluster("ffi/postgres", settings={**SETTINGS, **(settings or {})}, **options)
    if FORCE_JIT and "JIT:" not in cluster.run("EXPLAIN ANALYZE SELECT count(*) FROM pg_am WHERE oid > 1"):
        cluster.close()
        raise RuntimeError(f"HEAPSCAN_FORCE_JIT is set, but the server of {cluster.server.pg_config} compiles nothing")
    return cluster


@functools.cache
def shared_cluster():
    cluster = start_cluster()
    atexit.register(cluster.close)
    return cluster


def create_database(cluster, name, settings=None):
    # A quoted list would be taken for the name of one library.
    values = {key: value if key.endswith("libraries") else f"'{value}'" for key, value in (settings or {}).items()}
    cluster.run(
        f"CREATE DATABASE {name} STRATEGY file_copy",
        *(f"ALTER DATABASE {name} SET {key} = {value}" for key, value in values.items()),
    )
    return name


def listed(text):
    """The expressions of a text that has semicolons or newlines between them."""
    return [each.strip() for line in text.strip().splitlines() for each in line.split(";")]


def explain(session, query, options="COSTS off"):
    return json.loads(session.run(f"EXPLAIN (FORMAT json, {options}) {query}"))[0]


def nodes(plan, kind=None):
    """The nodes of a plan from the top down, or those of one type or custom provider."""
    plan = plan.get("Plan", plan)
    found = [plan] if kind in (None, plan["Node Type"], plan.get("Custom Plan Provider")) else []
    return found + [node for child in plan.get("Plans", []) for node in nodes(child, kind)]


class ExtensionTest(unittest.TestCase):
    """Each class gets a database, filled by SETUP, and each test a fresh session."""

    SETUP = ()

    @classmethod
    def choose_cluster(cls):
        return shared_cluster()

    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.choose_cluster()
        cls.version = cls.cluster.server.version
        cls.database = create_database(cls.cluster, cls.__name__.lower())
        cls.cluster.run("SET jit = off", *cls.SETUP, database=cls.database)

    def setUp(self):
        self.session = self.connect()
        self.sql = self.session.run

    def connect(self, cluster=None):
        session = (cluster or self.cluster).session(self.database)
        self.addCleanup(session.close)
        return session

    def node(self, query, kind=SCAN, options="ANALYZE, VERBOSE"):
        """The plan's only node of this kind."""
        found = nodes(explain(self.session, query, options), kind)
        self.assertEqual(len(found), 1, f"{kind} in {query}")
        return found[0]

    def off_and_on(self, action):
        """What `action` returns with the server's own nodes, and with the extension's."""
        self.sql("SET heapscan.enabled = off")
        stock = action()
        self.sql("SET heapscan.enabled = on")
        return stock, action()

    def same(self, query, kind=SCAN):
        """Checks that a query uses this node and gives the server's rows or error, and returns that."""
        stock, batched = self.off_and_on(lambda: self.session.attempt(query))
        self.assertEqual(batched, stock, query)
        self.assertTrue(nodes(explain(self.session, query), kind), f"no {kind} in {query}")
        return batched

    def same_everywhere(self, query, kind=SCAN):
        """`same` for an ordered query: also in little memory, with workers, cut short, in a cursor and rescanned."""
        answer = self.same(query, kind)
        self.assertNotIn("ERROR", answer[:5], query)
        rescanned = (
            f"SELECT (SELECT md5(string_agg(q::text, '')) FROM ({query} OFFSET g - g) q) FROM generate_series(1, 3) g"
        )
        runs = [[*settings, query] for settings in (LITTLE_MEMORY, PARALLEL, ["SET heapscan.adaptive = on"])]
        runs += [[f"{query} LIMIT 3"], [rescanned]]
        runs += [[f"DECLARE c {way} CURSOR FOR {query}", "FETCH 2 FROM c", "FETCH 70 FROM c"] for way in ("", "SCROLL")]
        runs += [
            [f"DECLARE c SCROLL CURSOR FOR {query}", "MOVE ALL FROM c", "MOVE ABSOLUTE 0 FROM c", "FETCH 9 FROM c"]
        ]

        def run(statements):
            self.sql("BEGIN")
            outputs = [self.session.attempt(statement) for statement in statements]
            self.sql("ROLLBACK")
            return outputs

        for statements in runs:
            stock, batched = self.off_and_on(functools.partial(run, statements))
            self.assertEqual(batched, stock, statements)
        return answer

    def assert_values(self, table, expressions, most_handed_back, filter_kind="Native Filter"):
        """Stores the server's values beside the arguments, and lets the library look for one that differs."""
        stored = ", ".join(f"{each} AS expected_{index}" for index, each in enumerate(expressions))
        self.sql("SET heapscan.enabled = off", "DROP TABLE IF EXISTS results")
        # Being wide must not get a row compressed.
        self.sql(f"CREATE TEMP TABLE results WITH (toast_tuple_target = 8160) AS SELECT *, {stored} FROM {table}")
        self.sql("SET heapscan.enabled = on")
        rows = int(self.sql("SELECT count(*) FROM results"))
        for index, each in enumerate(expressions):
            with self.subTest(each):
                query = f"SELECT expected_{index} FROM results WHERE ({each}) IS DISTINCT FROM expected_{index}"
                scan = self.node(query)
                self.assertEqual(scan["Actual Rows"], 0, scan["Actual Rows"] and self.sql(query + " LIMIT 5"))
                self.assertEqual([key for key in scan if key.endswith(" Filter") and "Rows" not in key], [filter_kind])
                self.assertLessEqual(scan["Rows Handed Back"], most_handed_back * rows)

    def same_calls(self, query, sequence):
        """Checks that a query moves a sequence as the server does and gives its rows or error, and returns that."""
        start = self.sql(f"SELECT seqmin FROM pg_sequence WHERE seqrelid = '{sequence}'::regclass")

        def attempt():
            self.sql(f"SELECT setval('{sequence}', {start})")
            return self.session.attempt(query), self.sql(f"SELECT last_value FROM {sequence}")

        stock, batched = self.off_and_on(attempt)
        self.assertEqual(batched, stock, query)
        output, last_value = stock
        self.assertNotEqual(last_value, start, query)
        return output

    def pages_of(self, table):
        return int(self.sql(f"SELECT pg_relation_size('{table}') / current_setting('block_size')::int"))
