"""Parallel plans keep their workers, and partial aggregates give what the server's final step expects."""

from extension import AGGREGATE, JOIN, PARALLEL, SCAN, ExtensionTest, explain, nodes

CALLS = ", ".join(
    ["count(*)", "count(s)", "min(day)", "max(day)", "sum(i2 * n) FILTER (WHERE id > 50)"]
    + [f"{call}({column})" for call in ("sum", "avg", "min", "max") for column in ("i2", "id", "i8", "f4", "f8", "n")]
)


class Parallel(ExtensionTest):
    # The floats are small whole numbers, so their sums do not depend on the order.
    SETUP = (
        """CREATE TABLE t WITH (parallel_workers = 2) AS
           SELECT g AS id, nullif(g % 100, 0)::int2 AS i2, g * 400000000000000 AS i8, (g % 7)::float4 AS f4,
                  g::float8 AS f8, CASE g WHEN 777 THEN 1e150 ELSE g / 8.0 END AS n, date '2020-01-01' + g AS day,
                  nullif(g % 3, 0)::text AS s
           FROM generate_series(1, 20000) g""",
        "CREATE TABLE parted (LIKE t) PARTITION BY HASH (id)",
        *(f"CREATE TABLE part{i} PARTITION OF parted FOR VALUES WITH (MODULUS 3, REMAINDER {i})" for i in range(3)),
        "INSERT INTO parted TABLE t",
        "VACUUM ANALYZE t, parted",
    )

    def setUp(self):
        super().setUp()
        self.sql(*PARALLEL)

    def test_workers_fold_partial_aggregates(self):
        self.sql("SET parallel_leader_participation = off")
        plan = explain(self.session, f"SELECT {CALLS} FROM t", "ANALYZE, VERBOSE")
        self.assertEqual(
            [node.get("Custom Plan Provider", node["Node Type"]) for node in nodes(plan)],
            ["Aggregate", "Gather", AGGREGATE, SCAN],
        )
        self.assertEqual(nodes(plan, "Gather")[0]["Workers Launched"], 2)
        self.assertEqual(nodes(plan, SCAN)[0]["Pages"], self.pages_of("t"))
        for condition in ("true", "id - 0 > 19998", "id - 0 < 0"):
            self.assertNotRegex(self.same(f"SELECT {CALLS} FROM t WHERE {condition}", AGGREGATE), "^ERROR")

    def test_partitions(self):
        for partitionwise in ("off", "on"):
            self.sql(f"SET enable_partitionwise_aggregate = {partitionwise}")
            self.assertEqual(self.same(f"SELECT {CALLS} FROM parted", AGGREGATE), self.sql(f"SELECT {CALLS} FROM t"))
            scans = nodes(explain(self.session, f"SELECT {CALLS} FROM parted"), SCAN)
            self.assertEqual([scan["Folds into Aggregate"] for scan in scans], [True] * 3)
        self.sql("SET max_parallel_workers_per_gather = 0", "RESET enable_partitionwise_aggregate")
        self.assertEqual(self.same("SELECT sum(f8) FROM parted WHERE id = (SELECT 12)", AGGREGATE), "12")

    def test_without_workers(self):
        self.sql("SET max_parallel_workers = 0")
        self.assertEqual(self.same("SELECT count(*) FROM t", AGGREGATE), "20000")
        # A query that may be suspended gets no shared state at all.
        self.sql(
            "RESET max_parallel_workers",
            """CREATE FUNCTION pg_temp.total() RETURNS SETOF int8 LANGUAGE sql STABLE SET my.inlining = off
               AS 'SELECT count(*) FROM t'""",
        )
        self.assertEqual(self.sql("SELECT pg_temp.total()"), "20000")

    def test_rescanned_gather(self):
        self.sql("SET enable_material = off", "SET enable_hashjoin = off", "SET enable_mergejoin = off")
        for inner in (
            "SELECT count(*) AS c FROM t WHERE i2 > 5",
            "SELECT id AS c FROM t WHERE i2 = 5 ORDER BY 1 LIMIT 2",
        ):
            query = f"SELECT * FROM (VALUES (1), (2), (3)) v (x) LEFT JOIN ({inner}) i ON c > x"
            self.same(query)
            plan = explain(self.session, query, "ANALYZE")
            (gather,) = nodes(plan, "Gather") + nodes(plan, "Gather Merge")
            self.assertEqual(gather["Actual Loops"], 3)
            self.assertEqual(nodes(plan, SCAN)[0]["Pages"], 3 * self.pages_of("t"))

    def test_parallel_hash_join(self):
        self.sql("SET work_mem = '64kB'", "SET enable_mergejoin = off")
        query = "SELECT count(*), sum(a.n), max(b.s) FROM t a JOIN t b ON a.id = b.id + 1 WHERE b.i2 > 3"
        self.same(query)
        self.assertTrue(nodes(explain(self.session, query), JOIN)[0]["Parallel Aware"])
