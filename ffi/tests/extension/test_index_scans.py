"""Index scans and index-only scans in batches, in the index's order and in the table's."""

from extension import AGGREGATE, INDEX_SCAN, INDEX_SCANS, JOIN, PARALLEL, SCAN, ExtensionTest, explain, nodes

IN_ORDER = "SELECT md5(string_agg(q::text, ',')) FROM ({}) q"


class IndexTest(ExtensionTest):
    SETUP = (
        """CREATE TABLE t WITH (autovacuum_enabled = off) AS
           SELECT g AS id, nullif(hashint4(g) & 4095, 5) AS k, 'name ' || g % 700 AS name, g / 7.0::float8 AS share,
                  CASE WHEN g % 999 = 0 THEN repeat(md5(g::text), 3000) END AS body FROM generate_series(1, 20000) g""",
        "ALTER TABLE t ADD PRIMARY KEY (id), ADD later text DEFAULT 'added'",
        "CREATE INDEX by_k ON t (k DESC) INCLUDE (name)",
        "CREATE INDEX by_name ON t (name)",
        "VACUUM ANALYZE t",
        "UPDATE t SET share = -share WHERE id % 3000 < 40",
        "CREATE TABLE fresh WITH (autovacuum_enabled = off) AS SELECT id, k FROM t",
        "CREATE INDEX ON fresh (k)",
        "ANALYZE fresh",
    )

    def setUp(self):
        super().setUp()
        self.sql(*INDEX_SCANS, "SET enable_sort = off", "SET enable_hashagg = off")


class IndexOrder(IndexTest):
    def test_rows_come_in_the_order_of_the_index(self):
        for rows, kind in [
            ("SELECT * FROM t WHERE k > 900 AND id % 3 > 0 ORDER BY k DESC", "Index Scan"),
            ("SELECT id, length(body), later FROM t ORDER BY k", "Index Scan"),
            ("SELECT k, name FROM t WHERE name > 'name 3' ORDER BY k", "Index Only Scan"),
            ("SELECT name FROM t WHERE name = ANY ('{name 1,name 50}') ORDER BY name DESC", "Index Only Scan"),
            ("SELECT k FROM t ORDER BY k LIMIT 700 OFFSET 3", "Index Only Scan"),
        ]:
            query = IN_ORDER.format(rows)
            self.assertNotIn("ERROR", self.same(query, INDEX_SCAN))
            scan = self.node(query, INDEX_SCAN)
            self.assertEqual(scan["Plans"][0]["Node Type"], kind)
            self.assertGreater(scan["Rows Batched"], 0, rows)

    def test_a_sum_of_floats_keeps_it(self):
        self.same("SELECT sum(share) FROM t WHERE k > 10", INDEX_SCAN)

    def test_a_correlated_scan_is_batched_if_its_rows_lie_scattered(self):
        self.sql("SET heapscan.min_pages = 16")
        query = "SELECT sum((SELECT sum(id) FROM t WHERE {})) FROM generate_series(1, 300) g"
        self.assertRegex(self.same(query.format("name = 'name ' || g"), INDEX_SCAN), r"^\d+$")
        for condition in ("id = g", "name = (SELECT 'name ' || pg_backend_pid() % 9)"):
            self.assertEqual(nodes(explain(self.session, query.format(condition)), INDEX_SCAN), [])

    def test_a_correlated_scan_by_several_columns_is_batched_in_a_large_table(self):
        """The planner expects one row for each pair of keys, and there are eight."""
        rows = "SELECT g AS id, g % 5000 AS a, g % 5000 + 1 AS b FROM generate_series(1, 40000) g"
        self.sql(f"CREATE TABLE wide WITH (fillfactor = 10) AS {rows}", f"CREATE TABLE narrow AS {rows}")
        self.sql("CREATE INDEX ON wide (a, b)", "CREATE INDEX ON narrow (a, b)", "CREATE INDEX ON wide (id, a)")
        self.sql("ANALYZE wide, narrow")
        self.sql("SET heapscan.min_pages = 16")
        query = "SELECT (SELECT sum(id) FROM {} WHERE a = g AND b = g + g % 2) FROM generate_series(1, 300) g"
        self.assertRegex(self.same_everywhere(query.format("wide"), INDEX_SCAN), r"^140008\nNULL\n")
        for long in (query, query.replace("WHERE", "WHERE g > 0 AND")):
            self.assertEqual(nodes(explain(self.session, long.format("wide")), AGGREGATE), [])
        unique = query.format("wide").replace("sum(id)", "sum(b)").replace("b = g + g % 2", "id = g")
        for short in (query.format("narrow"), query.format("wide").replace("300", "9"), unique):
            self.assertEqual(nodes(explain(self.session, short), INDEX_SCAN), [])

    def test_a_prepared_loop_over_a_batched_scan_follows_the_settings(self):
        self.sql("SET heapscan.min_pages = 100", "SET enable_hashjoin = off", "SET enable_mergejoin = off")
        loop = "SELECT sum(id) FROM (SELECT 'name ' || g AS name FROM generate_series(1, 9) g OFFSET 0) g JOIN t"
        self.sql(f"PREPARE p AS {loop} USING (name) UNION ALL SELECT sum(g) FROM generate_series(1, 900000) g")
        self.assertEqual(self.node("EXECUTE p", "Nested Loop")["Plans"][1]["Custom Plan Provider"], INDEX_SCAN)
        self.sql("SET heapscan.min_pages = 0")
        self.same("EXECUTE p", JOIN)

    def test_a_limit_starts_with_one_row(self):
        query = IN_ORDER.format("SELECT id FROM t WHERE 1 / (id - 2) < 5 ORDER BY id LIMIT 1")
        self.assertNotIn("ERROR", self.same(query, INDEX_SCAN))
        self.assertEqual(self.node(query, "Index Only Scan")["Actual Rows"], 1)

    def test_rescans_with_other_keys(self):
        rows = IN_ORDER.format("SELECT id FROM t WHERE k > nullif(g, 2) * 900 ORDER BY k LIMIT g * 90")
        self.same(f"SELECT ({rows}) FROM generate_series(0, 5) g", INDEX_SCAN)

    def test_workers_share_the_leaves(self):
        self.sql(*PARALLEL, "SET min_parallel_index_scan_size = 0")
        for query, kind in [
            ("SELECT count(*), sum(k) FROM t WHERE k > 7", INDEX_SCAN),
            ("SELECT name, count(*) FROM t GROUP BY 1 ORDER BY 1", INDEX_SCAN),
            ("SELECT sum(id), max(later) FROM t WHERE k > 7", SCAN),
        ]:
            self.same(query, kind)
            self.assertTrue(self.node(query, kind)["Parallel Aware"], query)

    def test_what_may_go_back_stays_the_servers(self):
        for query in ["SELECT * FROM t ORDER BY id", "SELECT id FROM t WHERE k = 7 FOR UPDATE"]:
            self.assertFalse(nodes(explain(self.session, query), INDEX_SCAN))

    def test_dead_entries_are_marked(self):
        self.sql("CREATE TEMP TABLE queue AS SELECT g AS id, g AS v FROM generate_series(1, 5000) g")
        self.sql("CREATE INDEX ON queue (id)", "DELETE FROM queue WHERE id > 1000")
        query = IN_ORDER.format("SELECT id FROM queue ORDER BY id")
        self.assertEqual([self.node(query, "Index Only Scan")["Heap Fetches"] for _ in range(2)], [5000, 1000])
        self.same(query, INDEX_SCAN)


class TableOrder(IndexTest):
    def test_an_aggregate_that_cannot_tell_gets_a_bitmap(self):
        for query in [
            "SELECT sum(id), max(later) FROM t WHERE k BETWEEN 7 AND 3000",
            "SELECT count(*) FROM fresh WHERE k > 1",
        ]:
            self.same(query)
            self.assertTrue(nodes(explain(self.session, query), SCAN)[-1]["Replaces Index Scan"])

    def test_a_distinct_call_needs_no_order(self):
        self.sql("RESET enable_sort")
        self.same("SELECT count(DISTINCT k) FROM fresh WHERE k > 0")

    def test_the_order_stays_where_an_error_would_show_it(self):
        for query in [
            "SELECT sum(name::int) FROM t WHERE k > 7",
            "SELECT sum(id) FROM t WHERE k > 7 AND name::int > 0",
        ]:
            self.assertIn("invalid input syntax", self.same(query, INDEX_SCAN))

    def test_the_order_of_a_semi_join_stays(self):
        self.sql("RESET enable_hashagg", "SET enable_hashjoin = off", "SET enable_mergejoin = off")
        query = IN_ORDER.format("SELECT name FROM t WHERE id IN (SELECT k FROM fresh WHERE k < 900)")
        self.assertNotIn("ERROR", self.same(query, INDEX_SCAN))

    def test_a_prepared_plan_gets_its_index_scan_back(self):
        self.sql("PREPARE total AS SELECT sum(id) FROM t WHERE k > 7")
        self.same("EXECUTE total")
        self.sql("SET heapscan.enabled = off")
        self.node("EXECUTE total", "Index Scan")


class Streaming(IndexTest):
    def test_sorted_rows_are_grouped_as_they_come(self):
        for query in [
            "SELECT k, count(*), max(name) FROM t GROUP BY 1 ORDER BY 1",
            "SELECT id, name, sum(share), string_agg(later, '') FROM t GROUP BY id ORDER BY 1 DESC",
            "SELECT k, avg(id) FROM t WHERE name > 'name 2' GROUP BY 1 HAVING count(*) > 4 ORDER BY 1",
            IN_ORDER.format("SELECT DISTINCT k FROM t ORDER BY 1"),
            IN_ORDER.format("SELECT DISTINCT ON (k) k, id FROM t ORDER BY 1"),
        ]:
            self.assertNotIn("ERROR", self.same(query, AGGREGATE))
            aggregate = self.node(query, AGGREGATE)
            self.assertGreater(aggregate["Groups"], 3000)
            self.assertLess(aggregate["Peak Memory Usage"], 1500)

    def test_a_group_fails_before_a_later_row_does(self):
        query = "SELECT k, sum(1 / (k - 500)), sqrt(5 - k) FROM t GROUP BY 1 ORDER BY 1"
        self.assertIn("square root", self.same(query, INDEX_SCAN))

    def test_a_cursor_and_a_rescan(self):
        groups = "SELECT k, count(*) FROM t WHERE k > g GROUP BY 1"
        self.same(f"SELECT ({IN_ORDER.format(groups)}) FROM generate_series(0, 3000, 1000) g", AGGREGATE)
        declare = f"DECLARE c CURSOR FOR {groups.replace('> g', '> 0')}"
        self.assertEqual(
            *self.off_and_on(lambda: [*map(self.sql, ["BEGIN", declare, "FETCH 3 c", "FETCH ALL c", "END"])])
        )

    def test_each_fetch_filters_by_the_settings_of_its_time(self):
        for qual in (
            "id % current_setting('app.step')::int = 0",
            "to_hex(id % current_setting('app.step')::int) = '0'",
        ):
            query = f"SELECT id, count(*) FROM t WHERE {qual} GROUP BY 1 ORDER BY 1"
            script = ["BEGIN", "SET LOCAL app.step = 2", f"DECLARE c CURSOR FOR {query}", "FETCH 300 c"]
            for step in (7, 3, 50):
                script += [f"SET LOCAL app.step = {step}", "FETCH 5 c"]
            for adaptive in ("on", "off"):
                self.sql(f"SET heapscan.adaptive = {adaptive}", "SET app.step = 2")
                self.same(query, AGGREGATE)
                stock, batched = self.off_and_on(lambda script=script: [*map(self.sql, [*script, "END"])])
                self.assertEqual(batched, stock)

    def test_a_long_key_leaves_the_rest_to_the_server(self):
        self.sql(
            "CREATE TEMP TABLE long AS SELECT g % 2000 || repeat('x', (g % 2000 = 7)::int * 3000) AS s FROM t q(g)"
        )
        self.sql("CREATE INDEX ON long (s)")
        self.same("SELECT md5(s), count(*) FROM long GROUP BY s ORDER BY s", AGGREGATE)
