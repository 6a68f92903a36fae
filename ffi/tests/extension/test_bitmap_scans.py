"""Bitmap heap scans: which bitmap is filled, the order of the rows, and what the scan owes the server."""

from extension import AGGREGATE, PARALLEL, SCAN, ExtensionTest, explain, nodes, start_cluster
from generator.indexes import ONLY_BITMAP_SCANS

TOTALS = "SELECT count(*), sum(id), max(v) FROM {} WHERE {}"


class BitmapScans(ExtensionTest):
    SETUP = (
        """CREATE TABLE t WITH (fillfactor = 70, parallel_workers = 2) AS
           SELECT g AS id, nullif(g * 7 % 100, 42) AS a, g % 37 AS b, g % 1000 AS v, 'w' || g % 50 AS word,
                  ARRAY[g % 5, g % 11] AS tags, circle(point(g % 100, g / 100), 1) AS ring, int4range(g, g + 9) AS span
           FROM generate_series(1, 20000) g""",
        *(f"CREATE INDEX t_{column} ON t ({column})" for column in "ab"),
        "CREATE INDEX t_pair ON t ((id % 4), (id / 4) DESC)",
        "CREATE INDEX ON t USING brin (id) WITH (pages_per_range = 4)",
        "CREATE INDEX ON t USING hash (word)",
        "CREATE INDEX ON t USING gin (tags)",
        "CREATE INDEX ON t USING gist (ring)",
        "CREATE INDEX ON t USING spgist (span)",
        """CREATE TABLE airy WITH (fillfactor = 10, parallel_workers = 2) AS
           SELECT g AS id, g % 3 AS a, g % 5 AS b, g AS v, ''::char(200) AS pad FROM generate_series(1, 9000) g""",
        *(f"CREATE INDEX ON airy ({column})" for column in "ab"),
        "VACUUM ANALYZE t, airy",
    )

    def setUp(self):
        super().setUp()
        self.sql(*(f"SET {name} = {value}" for name, value in ONLY_BITMAP_SCANS.items()))

    def searches(self, query):
        """What each node below the scan reports."""
        keys = ("Node Type", "Index Name", "Actual Rows", "Actual Loops", "Index Searches")
        below = [node for node in nodes(explain(self.session, query, "ANALYZE")) if "Bitmap" in node["Node Type"]]
        return [[node.get(key) for key in keys] for node in below if node["Node Type"] != "Bitmap Heap Scan"]

    def scan_of(self, query, kind=AGGREGATE):
        """Checks the answer, and that the indexes are searched as the server searches them."""
        self.assertNotRegex(self.same(query, kind), "^ERROR")
        stock, batched = self.off_and_on(lambda: self.searches(query))
        self.assertTrue(batched)
        self.assertEqual(batched, stock, query)
        return self.node(query)

    def test_b_trees_are_taken_by_the_leaf(self):
        for condition in (
            "a = 7",
            "a BETWEEN 5 AND 80",
            "a IS NULL",
            "a = ANY ('{90, 3, NULL, 3, 4, 1000}')",
            "a < ANY ('{3, 9}')",
            "a = (SELECT 7)",
            "id % 4 IN (0, 3) AND id / 4 IN (1, 700, 4000)",
            "id % 4 > 1 AND id / 4 < 3000",
            # A skip scan from version 18 on.
            "id / 4 BETWEEN 100 AND 2000",
        ):
            with self.subTest(condition):
                scan = self.scan_of(TOTALS.format("t", condition))
                self.assertIn(scan["Index Pages Batched"], range(1, 40))
                self.assertEqual((scan["Lossy Pages"], scan["Rows Handed Back"]), (0, 0))
                self.assertTrue(scan["Folds into Aggregate"])
        for nothing in ("a = 1000", "a = ANY ('{}')", "a = (SELECT NULL::int)", "a > 9 AND a < (SELECT 3)"):
            self.assertEqual(self.scan_of(TOTALS.format("t", nothing))["Pages"], 0)

    def test_other_methods_fill_the_servers_bitmap(self):
        for condition, removes_rows in (
            ("id BETWEEN 500 AND 900", True),
            ("word = 'w7'", False),
            ("tags @> '{3}'", False),
            ("tags <@ '{1, 2}'", True),
            ("ring && circle '((50, 50), 20)'", True),
            ("span && int4range(40, 700)", False),
        ):
            with self.subTest(condition):
                scan = self.scan_of(TOTALS.format("t", f"{condition} AND v > 3"))
                self.assertEqual(scan["Index Pages Batched"], 0)
                self.assertIn("Native Recheck", scan)
                self.assertEqual(scan["Rows Removed by Index Recheck"] > 0, removes_rows)
                self.assertEqual(scan["Rows Handed Back"], 0)

    def test_the_server_rechecks_what_cannot_run_ahead(self):
        self.sql(
            "CREATE TEMP TABLE words AS SELECT to_tsvector('simple', 'w' || g % 9 || ' x') AS v"
            " FROM generate_series(1, 900) g",
            "CREATE INDEX ON words USING gin (v)",
        )
        scan = self.scan_of("SELECT count(*) FROM words WHERE v @@ 'x <-> w3'")
        self.assertIn("Row-by-Row Recheck", scan)
        self.assertEqual((scan["Rows Removed by Index Recheck"], scan["Rows Handed Back"]), (100, 100))

    def test_and_and_or(self):
        # Heap pages must be dear for the planner to search two indexes.
        self.sql("SET cpu_tuple_cost = 1")
        for condition, kinds in (
            ("a < 9 AND b < 4", {"BitmapAnd"}),
            ("a = (SELECT 1000) AND b = (SELECT 1000)", {"BitmapAnd"}),
            ("a = 7 OR b = 3 OR tags <@ '{1, 2}'", {"BitmapOr"}),
            ("word = 'w7' AND a < 9", {"BitmapAnd"}),
            ("id < 300 OR a = 3 OR (a > 90 AND b < 4)", {"BitmapAnd", "BitmapOr"}),
            ("(word = 'w1' OR id < 50) AND b < 4", {"BitmapAnd", "BitmapOr"}),
        ):
            with self.subTest(condition):
                query = TOTALS.format("t", condition)
                scan = self.scan_of(query)
                self.assertLessEqual(kinds, {node["Node Type"] for node in nodes(scan)})
                self.assertEqual(scan["Index Pages Batched"] > 0, "1000" not in condition)

    def test_a_little_too_little_memory_makes_few_pages_lossy(self):
        self.sql("SET work_mem = '150kB'")
        scan = self.scan_of(TOTALS.format("airy", "a = 1"))
        self.assertEqual(scan["Pages"], 3000)
        # That has room for 2,740 pages.
        self.assertIn(scan["Lossy Pages"], range(260, 400))
        self.sql("SET work_mem = '64kB'")
        for condition in ("a = 1 AND v > 9", "a = 1 OR b = 2", "a < 2 AND b < 3"):
            scan = self.scan_of(TOTALS.format("airy", condition))
            self.assertGreater(scan["Lossy Pages"], 1500)
            self.assertGreater(scan["Rows Removed by Index Recheck"], 0)
            self.assertEqual(scan["Rows Handed Back"], 0)

    def test_a_recheck_comes_before_all_that_may_fail(self):
        self.sql("SET work_mem = '64kB'")
        self.scan_of(TOTALS.format("airy", "a = 1 AND 1 / (id % 3) > 0"))
        self.scan_of(TOTALS.format("t", "id BETWEEN 7 AND 6 + (SELECT 0) AND v > (SELECT generate_series(1, 2))"))

    def assert_fails_as_the_server(self, condition):
        """Moves a row that divides by zero through a table of 1,500 pages, of which a third or more are lossy."""
        query = f"SELECT count(*) FROM risky WHERE {condition}"
        outcomes = set()
        for bad in range(3, 3000, 230):
            self.sql("BEGIN", f"UPDATE risky SET x = 0, name = 'other' WHERE id = {bad}", "COMMIT")
            outcomes.add(self.same(query, AGGREGATE).startswith("ERROR"))
            self.sql(f"DELETE FROM risky WHERE id = {bad}")
        self.assertEqual(outcomes, {False, True})
        scan = self.scan_of(query)
        self.assertGreater(scan["Lossy Pages"], 0)
        self.assertEqual((scan["Index Pages Batched"], scan["Folds into Aggregate"]), (0, True))
        # With room for every page, there is no difference to fear.
        self.sql("SET work_mem = '1MB'")
        self.assertGreater(self.scan_of(query)["Index Pages Batched"], 0)

    def make_risky(self, index):
        self.sql(
            """CREATE TEMP TABLE risky WITH (fillfactor = 10) AS
               SELECT g AS id, 1 AS x, 'name' COLLATE "C" || g AS name, ''::char(300) AS pad
               FROM generate_series(1, 3000) g""",
            f"CREATE INDEX ON risky {index}",
            "ANALYZE risky",
            "SET work_mem = '64kB'",
        )

    def test_a_recheck_that_may_fail_meets_the_servers_lossy_pages(self):
        self.make_risky("((100 / x)) WHERE x <> 0")
        self.assert_fails_as_the_server("100 / x > 0 AND x <> 0")

    def test_so_does_a_qual_that_no_recheck_guards(self):
        self.make_risky("(name)")
        # The pattern is left to the filter, where a cheaper qual comes before it.
        self.sql(
            "CREATE FUNCTION pg_temp.divides(int) RETURNS bool LANGUAGE plpgsql COST 0.1 AS 'BEGIN RETURN 1 / $1; END'"
        )
        self.assert_fails_as_the_server("pg_temp.divides(x) AND name LIKE 'name%'")

    def test_an_ordinary_recheck_keeps_the_librarys_bitmap(self):
        self.sql("SET work_mem = '64kB'")
        for condition in (
            "a = 1 AND 1 / (id % 3) > 0",
            "2 > a AND id / 7 > 0",
            "a = (SELECT 1) AND id / 7 > 0",
            "a = ANY (ARRAY[1, length(current_user) + 9])",
            "(a = 1 OR b = 2) AND id / 7 > 0",
        ):
            with self.subTest(condition):
                scan = self.scan_of(TOTALS.format("airy", condition))
                self.assertGreater(min(scan["Lossy Pages"], scan["Index Pages Batched"]), 0)

    def test_rows_come_in_the_order_of_their_chains_roots(self):
        self.sql("CREATE TABLE chained WITH (fillfactor = 40) AS SELECT id, a, v::float8 / 7 AS v FROM t")
        self.sql("CREATE INDEX ON chained (a)")
        for step in ("id % 3 = 0", "id % 5 = 0", None, "id % 7 = 0"):
            self.sql(f"UPDATE chained SET v = v + 1 WHERE {step}" if step else "VACUUM chained")
            places = self.same("SELECT ctid FROM chained WHERE a < 90").split()
            self.assertNotEqual(places, self.sql("SELECT ctid FROM chained WHERE a < 90 ORDER BY 1").split())
            self.assertEqual(self.scan_of("SELECT sum(v) FROM chained WHERE a < 90")["Rows Handed Back"], 0)

    def test_sinks_and_pruners(self):
        self.assertTrue(self.scan_of("SELECT id FROM t WHERE a < 50 OFFSET 9000", SCAN)["Skips Offset"])
        top = self.scan_of("SELECT id FROM t WHERE a < 50 ORDER BY v, id LIMIT 5", SCAN)
        self.assertGreater(top["Pruning"][0]["Rows Pruned"], 9000)
        self.assertTrue(
            self.scan_of("SELECT v, sum(id) FROM t WHERE a < 50 GROUP BY v ORDER BY v")["Folds into Aggregate"]
        )

    def test_rescans(self):
        for condition in ("a = g", "a = g OR b = 3", "a = 7 AND v > g", "id < g * 9", "word = 'w' || g AND a < g"):
            query = f"SELECT (SELECT sum(id) FROM t WHERE {condition}) FROM generate_series(1, 60) g"
            self.assertEqual(self.scan_of(query)["Actual Loops"], 60)
            self.scan_of(f"SELECT (SELECT id FROM t WHERE {condition} LIMIT 1) FROM generate_series(1, 60) g", SCAN)

    def test_workers_share_the_pages(self):
        queries = [TOTALS.format(*each) for each in (("t", "a < 70"), ("t", "id > 99"), ("airy", "a < 2"))]
        self.sql("SET work_mem = '64kB'")
        counts = ("Pages", "Lossy Pages", "Index Pages Batched")
        alone = [self.node(query) for query in queries]
        self.sql(*PARALLEL, "SET min_parallel_index_scan_size = 0", "SET parallel_leader_participation = off")
        self.sql("SET cpu_tuple_cost = 1", "SET enable_material = off")
        for query, expected in zip(queries, alone, strict=True):
            self.same(query, AGGREGATE)
            scan = self.node(query)
            self.assertTrue(scan["Parallel Aware"])
            self.assertEqual([scan[key] for key in counts], [expected[key] for key in counts])
            again = f"SELECT * FROM (VALUES (1), (2), (3)) v (x) LEFT JOIN ({query}) i ON count > x"
            self.same(again)
            self.assertEqual(self.node(again)["Pages"], 3 * expected["Pages"])
        self.assertEqual(self.same(TOTALS.format("t", "a < (SELECT 0)")), "0|NULL|NULL")

    def test_statistics(self):
        def counted(query):
            names = [(name, "t") for name in ("numscans", "tuples_returned", "tuples_fetched", "blocks_fetched")]
            names += [(name, "t_a") for name in ("numscans", "tuples_returned", "blocks_fetched")]
            counters = "SELECT " + ", ".join(f"pg_stat_get_xact_{name}('{of}'::regclass)" for name, of in names)
            # Planning may read the index too.
            self.sql("BEGIN", f"DECLARE c CURSOR FOR {query}")
            before, after = self.sql(counters), self.sql("FETCH ALL c", counters)
            self.sql("COMMIT")
            return [int(new) - int(old) for old, new in zip(before.split("|"), after.split("|"), strict=True)]

        for query in (TOTALS.format("t", "a < 30 AND v > 5"), "SELECT count(*) FROM t WHERE a IN (1, 50) OR id < 90"):
            self.node(query)
            stock, batched = self.off_and_on(lambda query=query: counted(query))
            self.assertEqual(batched, stock)
            self.assertEqual([count > 0 for count in batched], [False] * 2 + [True] * 5)

    def test_predicate_locks(self):
        def locks(query):
            held = "SELECT locktype, relation::regclass, page, tuple FROM pg_locks WHERE mode = 'SIReadLock'"
            found = self.sql("BEGIN ISOLATION LEVEL SERIALIZABLE", query, f"{held} AND pid = pg_backend_pid()")
            self.sql("ROLLBACK")
            return sorted(found.splitlines())

        for condition, kind in (("id % 4 = 1 AND id / 4 IN (5, 900)", "tuple|t|"), ("id = 77", "page|t|")):
            query = TOTALS.format("t", condition)
            self.node(query)
            stock, batched = self.off_and_on(lambda query=query: locks(query))
            self.assertEqual(batched, stock)
            self.assertTrue(any(lock.startswith(kind) for lock in batched), batched)

    def test_vacuum_between_the_index_and_the_heap(self):
        """The bitmap then has lines that are gone, or that other rows have taken."""
        other = self.connect()
        for enabled in (False, True):
            other.run("CREATE TABLE swept AS SELECT id, a, v FROM t", "CREATE INDEX ON swept (a)")
            other.run("DELETE FROM swept WHERE id % 2 = 0")
            expected = self.sql(f"SET heapscan.enabled = {enabled}", "SELECT id FROM t WHERE a < 50 AND id % 2 = 1")
            first = self.sql("BEGIN", "DECLARE c CURSOR FOR SELECT id FROM swept WHERE a < 50", "FETCH c")
            other.run("VACUUM (INDEX_CLEANUP on, TRUNCATE false) swept")
            other.run("UPDATE swept SET v = 0 WHERE id % 3 = 0", "INSERT INTO swept SELECT -id, 0, 0 FROM t LIMIT 3000")
            self.assertEqual(f"{first}\n{self.sql('FETCH ALL c')}", expected)
            self.assertEqual(len(nodes(explain(self.session, "SELECT id FROM swept WHERE a < 50"), SCAN)), enabled)
            self.sql("COMMIT", "DROP TABLE swept")

    def test_a_small_bitmap_stays_the_servers_unless_it_may_run_again(self):
        self.sql("SET heapscan.min_pages = 16", "SET heapscan.report_choices = on")
        self.assertIn("too few rows", self.sql("EXPLAIN SELECT * FROM t WHERE a = 7"))
        self.sql("RESET heapscan.report_choices")
        self.node("SELECT * FROM t WHERE a < 7")
        self.node("SELECT (SELECT sum(v) FROM t WHERE a = g) FROM generate_series(1, 9) g")

    def test_a_temporary_table_leaves_buffers_for_others(self):
        self.sql("SET temp_buffers = 100", "SET effective_io_concurrency = 64")
        self.sql("CREATE TEMP TABLE first AS TABLE airy", "CREATE TEMP TABLE second AS TABLE airy")
        self.sql("CREATE INDEX ON first (a)", "CREATE INDEX ON second (id)", "ANALYZE first, second")
        self.assertEqual(
            self.same("SELECT sum((SELECT b FROM second WHERE id = f.id)) FROM first f WHERE a < 2"), "12000"
        )


class ScarceResources(ExtensionTest):
    SETUP = (
        "CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 9000) a",
        "CREATE INDEX ON t (a)",
        "ANALYZE t",
    )

    @classmethod
    def choose_cluster(cls):
        cluster = start_cluster({"max_connections": "5", "max_wal_senders": "0", **ONLY_BITMAP_SCANS})
        cls.addClassCleanup(cluster.close)
        return cluster

    def test_a_parallel_plan_without_a_shared_segment(self):
        self.sql(*PARALLEL, "SET min_parallel_index_scan_size = 0", "SET enable_parallel_append = off")
        # Each Gather keeps its segment to the end, and the server has fewer than this.
        query = "SELECT count(*) FROM t WHERE a + 0 < 700 UNION ALL " * 299 + "SELECT count(*) FROM t WHERE a < 700"
        self.sql("SET jit = off", "SET max_parallel_workers = 0")
        # With costly operators, the last query still prefers its index.
        self.sql("SET enable_seqscan = on", "SET cpu_operator_cost = 1")
        gathers = nodes(explain(self.session, query), "Gather")
        self.assertEqual([bool(nodes(each, "Bitmap Index Scan")) for each in gathers], [False] * 299 + [True])
        self.assertEqual(self.same(query).split(), ["699"] * 300)

    def test_a_cursor_rechecks_the_servers_lossy_pages_with_a_changed_setting(self):
        self.sql(
            "CREATE TABLE thin WITH (fillfactor = 10) AS SELECT id, repeat('x', 400) FROM generate_series(1, 1500) id",
            "CREATE INDEX ON thin (id)",
            "SET enable_seqscan = off",
            "SET enable_indexscan = off",
            "SET enable_indexonlyscan = off",
            "SET work_mem = '64kB'",
        )
        query = "SELECT id FROM thin WHERE id < current_setting('test.bound')::int"

        def fetch():
            self.sql("BEGIN", "SET LOCAL test.bound = 1400", f"DECLARE c CURSOR FOR {query}")
            fetched = self.sql("FETCH 70 FROM c"), self.sql("SET LOCAL test.bound = 200", "FETCH ALL FROM c")
            self.sql("ROLLBACK")
            return fetched

        stock, batched = self.off_and_on(fetch)
        self.assertEqual(batched, stock)
        self.assertLess(len(stock[1].split()), 1300)
