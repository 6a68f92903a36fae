"""What the extension takes over and what it leaves alone, with the reason that it gives."""

from extension import AGGREGATE, INDEX_SCAN, JOIN, PARALLEL, SCAN, ExtensionTest, explain, nodes

NO_FOLD = "bit_xor() has no kernel, and no batched scan or join directly below it can compute its operands"
VOLATILE_INPUT = "a call may fail, and its input does more than compute with built-in functions"
NOT_BUILT_IN = "a call above a node that is not batched has a function that is not built in"
NOT_COMBINED = "it has grouping sets, and a call cannot be put together from those of smaller groups"
TIES = "a call with ORDER BY or DISTINCT could show the order of rows that tie"
SORT_MATTERS = "a call may depend on the order of the sort below it"


def outline(plan):
    """A plan's nodes with their tables and estimates, under the server's names."""
    names = {SCAN: "Seq Scan", JOIN: "Hash Join", AGGREGATE: "Aggregate"}
    kept = ("Alias", "Join Type", "Total Cost", "Plan Rows", "Workers Planned", "Parallel Aware")
    return [
        (names.get(node.get("Custom Plan Provider"), node["Node Type"]), *map(node.get, kept))
        for node in nodes(plan)
        if node["Node Type"] != "Hash" and node.get("Custom Plan Provider") != INDEX_SCAN
    ]


class Choices(ExtensionTest):
    SETUP = (
        "CREATE TABLE t AS SELECT g AS id, g % 50 AS k, 'v' || g AS s FROM generate_series(1, 10000) g",
        "CREATE TABLE u AS SELECT g AS k, g % 3 AS m FROM generate_series(1, 50) g",
        "CREATE TABLE indexed AS SELECT * FROM t",
        "CREATE INDEX ON indexed (id)",
        "CREATE SEQUENCE counter",
        "CREATE FUNCTION one() RETURNS int STABLE LANGUAGE internal AS 'pg_backend_pid'",
        "ANALYZE t, u, indexed",
    )

    def choices(self, statement):
        self.sql("SET heapscan.report_choices = on")
        output = self.sql(f"EXPLAIN {statement}")
        self.sql("RESET heapscan.report_choices")
        return [line.partition("heapscan: ")[2] for line in output.splitlines() if "heapscan: " in line]

    def assert_scan_left(self, statement, reason, table="t"):
        self.assertIn(f'scan of "{table}" is left to the server: {reason}', self.choices(statement))
        self.assertFalse(nodes(explain(self.session, statement), SCAN), statement)

    def test_batched_nodes_are_reported(self):
        self.assertEqual(self.choices("SELECT count(*) FROM t"), ['scan of "t" is batched', "aggregate is batched"])
        self.assertEqual(self.choices("INSERT INTO u SELECT id FROM t"), ['scan of "t" is batched'])
        self.assertEqual(self.sql("SELECT count(*) FROM t"), "10000")

    def test_disabled(self):
        self.sql("SET heapscan.enabled = off")
        self.assert_scan_left("TABLE t", "heapscan.enabled is off")

    def test_statements_that_may_recheck_rows(self):
        for statement in [
            "UPDATE t SET k = 0",
            "DELETE FROM u USING t WHERE t.id = u.k",
            "MERGE INTO u USING t ON t.id = u.k WHEN MATCHED THEN DELETE",
            "SELECT * FROM t FOR KEY SHARE",
            "SELECT count(*) FROM (SELECT * FROM t FOR UPDATE) locked",
            "WITH gone AS (DELETE FROM u RETURNING k) SELECT * FROM t, gone",
        ]:
            self.assertTrue(nodes(explain(self.session, statement), SCAN), statement)

    def test_catalogs_and_sequences(self):
        self.assert_scan_left("TABLE pg_proc", "it is a system catalog", "pg_proc")
        self.assert_scan_left("TABLE counter", "it is not a heap table", "counter")

    def test_small_tables_and_short_limits(self):
        self.sql("SET heapscan.min_pages = 8")
        self.assert_scan_left("TABLE u", "it is smaller than heapscan.min_pages", "u")
        self.assert_scan_left("TABLE t LIMIT 1", "a LIMIT is expected to stop it within heapscan.min_pages")
        for query in [
            "TABLE t LIMIT 1 OFFSET 9000",
            "TABLE t ORDER BY s LIMIT 1",
            "SELECT FROM t WHERE id = 7 LIMIT 1",
        ]:
            self.assertEqual(self.choices(query), ['scan of "t" is batched'])

    def test_aggregates_of_few_rows(self):
        self.sql("SET heapscan.min_pages = 8")
        too_small = "aggregate is left to the server: its input is expected to be too small for heapscan.min_pages"
        self.assertEqual(self.choices("SELECT sum(g) FROM generate_series(1, 2000) g"), [too_small])
        self.assertEqual(self.choices("SELECT sum(g) FROM generate_series(1, 2100) g"), ["aggregate is batched"])

    def test_aggregates(self):
        for query, reason in [
            ("SELECT count(*) FROM t GROUP BY GROUPING SETS ((), ())", "it has grouping sets, and none has a key"),
            ("SELECT sum(id::float8) FROM t GROUP BY ROLLUP (k)", NOT_COMBINED),
            ("SELECT count(*) FROM t GROUP BY ARRAY[k::money] ORDER BY 1", "a key cannot be hashed"),
            ("SELECT count(*) FROM (TABLE t ORDER BY id LIMIT 9) i GROUP BY id", "its input is sorted already"),
            ("SELECT sum(DISTINCT k::float8) FROM t", TIES),
            ("SELECT array_agg(id ORDER BY k) FROM t", TIES),
            ("SELECT sum((SELECT m FROM u WHERE u.k = t.k)) FROM t GROUP BY k", "a call has a subquery"),
            ("SELECT sum(id) FROM t WHERE random() < 2 GROUP BY k", "it hashes rows that call volatile functions"),
            ("SELECT count(DISTINCT k), avg(id::float8) FROM (TABLE t ORDER BY k) t", SORT_MATTERS),
            ("SELECT DISTINCT ON (k) k, id FROM t ORDER BY k, id", "the sort below it is for more than its groups"),
            ("SELECT sum(pg_column_size(id) + 1) FROM t", "pg_column_size() cannot be computed for a batch"),
            ("SELECT count(*), bit_xor(id) FROM t JOIN u ON t.k < u.k", NO_FOLD),
            ("SELECT sum(id / m) FROM t JOIN u ON t.k < u.k WHERE random() < 2 AND m > 0", VOLATILE_INPUT),
            ("SELECT min(id / one()) * 0 FROM t JOIN u ON t.k < u.k", NOT_BUILT_IN),
        ]:
            self.assertIn(f"aggregate is left to the server: {reason}", self.choices(query), query)
            self.assertFalse(nodes(explain(self.session, query), AGGREGATE), query)
            self.same(query)

    def test_other_kinds_of_scan_stay(self):
        for query in ["SELECT * FROM t TABLESAMPLE system (10)", "SELECT * FROM indexed WHERE id = 5"]:
            self.assertFalse(nodes(explain(self.session, query), SCAN), query)

    def test_joins(self):
        self.sql("SET enable_nestloop = off", "SET enable_mergejoin = off")
        for query, choice in [
            ("SELECT FROM t JOIN u USING (k)", "hash join is batched"),
            ("SELECT FROM t JOIN u ON ARRAY[t.k] = ARRAY[u.k]", "server: a key cannot be compared exactly"),
            ("SELECT FROM t JOIN u USING (k) WHERE random() < m", "server: it hashes rows that call volatile"),
            ("SELECT FROM t JOIN u ON u.k = (SELECT t.k + 0 * random())", "server: a key may call volatile"),
        ]:
            self.assertIn(choice, " ".join(self.choices(query)), query)

    def test_join_order_and_methods_stay(self):
        queries = [
            "SELECT t.s, u.m FROM t JOIN u USING (k) JOIN indexed i ON i.id = -t.id WHERE u.m = 1 AND t.id < 300",
            "SELECT count(*), sum(a.id) FROM t a LEFT JOIN u ON u.k = a.id WHERE a.k IN (SELECT m FROM u)",
            "SELECT k, (SELECT sum(id) FROM t WHERE t.k = u.k) FROM u WHERE NOT EXISTS (SELECT FROM t WHERE id = -k)",
        ]
        for settings in [[], ["SET enable_mergejoin = off"], ["SET enable_hashjoin = off"], ["RESET ALL", *PARALLEL]]:
            self.sql(*settings)
            for query in queries:
                stock, batched = self.off_and_on(lambda query=query: explain(self.session, query, "COSTS"))
                self.assertEqual(outline(batched), outline(stock))
                self.assertFalse(nodes(batched, "Seq Scan"))
                self.same(f"SELECT * FROM ({query}) q ORDER BY q")
