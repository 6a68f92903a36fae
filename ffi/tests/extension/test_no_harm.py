"""Work that may be in vain is not done, and no call runs long. These count work; the benchmarks time it."""

from extension import AGGREGATE, ExtensionTest, explain, nodes, start_cluster

WARM_UP, BATCH = 256, 64
OPEN_CURSORS = """
    CREATE FUNCTION pg_temp.open_cursors(tab text) RETURNS int LANGUAGE plpgsql AS $$
    DECLARE c refcursor; opened int := 0;
    BEGIN
        FOR i IN 1..200 LOOP
            c := NULL;
            OPEN c NO SCROLL FOR EXECUTE 'TABLE ' || tab;
            MOVE FORWARD 100 + i * 32 IN c;
            opened := i;
        END LOOP;
        RETURN opened;
    EXCEPTION WHEN insufficient_resources OR internal_error THEN
        RETURN opened;
    END $$"""


class NoHarm(ExtensionTest):
    SETUP = (
        "CREATE TABLE t AS SELECT g AS id, g % 100 AS k, md5(g::text) AS s FROM generate_series(1, 20000) g",
        "CREATE TABLE docs AS SELECT g AS id, repeat(md5(g::text), 500) AS body FROM generate_series(1, 400) g",
        "CREATE TABLE far (id int, body text)",
        "ALTER TABLE far ALTER body SET STORAGE external",
        "INSERT INTO far SELECT g, repeat('x', 2100) FROM generate_series(1, 3000) g",
        "CREATE TABLE slow AS SELECT repeat('a', 4000) AS body FROM generate_series(1, 20)",
        "CREATE TABLE lonely AS SELECT g AS id, repeat('x', 1900) AS pad FROM generate_series(1, 200) g",
        "ALTER TABLE lonely SET (fillfactor = 10)",
        "VACUUM (FULL, FREEZE) lonely",
        "VACUUM ANALYZE",
    )

    def setUp(self):
        super().setUp()
        self.sql("SET heapscan.adaptive = on")

    def counts(self, query, table="t"):
        """The rows that were handed back, and those that were never batched."""
        self.assertNotRegex(self.same(query), "^ERROR")
        (scan,) = [
            node for node in nodes(explain(self.session, query, "ANALYZE")) if node.get("Relation Name") == table
        ]
        return scan["Rows Handed Back"], scan["Rows Not Batched"]

    def test_a_scan_that_may_stop_starts_row_by_row(self):
        exists = "SELECT count(*) FROM generate_series(1, 10) g WHERE g < 0 OR EXISTS (SELECT FROM t WHERE id > g + {})"
        self.assertEqual(self.counts(exists.format(0)), (0, 10 * BATCH))
        for query, starts in [(exists.format(10000), 10), ("SELECT id FROM t WHERE id > 10000 LIMIT 1", 1)]:
            handed_back, unbatched = self.counts(query)
            self.assertEqual(handed_back, 0)
            self.assertIn(unbatched // starts, range(WARM_UP, WARM_UP + BATCH))

    def test_a_scan_that_is_read_to_its_end_is_batched_from_the_start(self):
        for query in ["SELECT id FROM t WHERE k = 1", "SELECT (SELECT sum(k) FROM t)", "TABLE t ORDER BY s LIMIT 1"]:
            self.assertEqual(self.counts(query), (0, 0))

    def test_lengths_decide_equality_wherever_the_value_is(self):
        self.sql("SET heapscan.adaptive = off")
        for qual in ["body = 'abc'", "body <> 'abc'", "body IN ('a', 'bc')", "body <> ALL (ARRAY(SELECT s FROM t))"]:
            self.assertEqual(self.counts(f"SELECT count(*) FROM far WHERE {qual}", "far"), (0, 0))
        self.assertEqual(self.counts("SELECT id FROM docs WHERE body = repeat(md5('7'), 500)", "docs"), (0, 0))

    def test_a_scan_stops_batching_what_keeps_coming_back(self):
        handed_back, unbatched = self.counts("SELECT count(*) FROM far WHERE left(body, 1) = 'y'", "far")
        self.assertEqual(handed_back + unbatched, 3000)
        self.assertLess(handed_back, 500)

    def test_pages_of_one_row_are_not_batched(self):
        self.assertEqual(self.pages_of("lonely"), 200)
        self.assertGreater(self.counts("SELECT sum(id) FROM lonely WHERE id > 5", "lonely")[1], 190)

    def test_a_list_is_hashed_only_for_enough_rows(self):
        query = "SELECT count(*) FROM t WHERE id <= {} AND s = ANY ($1)"
        self.sql("SET plan_cache_mode = force_generic_plan")
        # Rows wait for a time that goes with the array's size. No machine searches it for a tenth of them in that time.
        for rows, most_handed_back in [(1, 1), (20000, 2000)]:
            self.sql("DEALLOCATE ALL", f"PREPARE p(text[]) AS {query.format(rows)}")
            counts = self.counts("EXECUTE p(string_to_array(repeat('a,', 2000) || md5('1'), ','))")
            self.assertIn(sum(counts), range(1, most_handed_back + 1))

    def test_a_slow_like_goes_to_the_server_which_can_be_cancelled(self):
        self.sql("SET heapscan.adaptive = off")
        query = "SELECT count(*) FROM slow WHERE body LIKE '%' || repeat('a', {}) || '_'"
        self.assertEqual(self.counts(query.format(10), "slow"), (0, 0))
        # A row takes three million steps, and a call may take eight.
        self.assertEqual(self.counts(query.format(1000), "slow"), (18, 0))

    def test_long_numerics_among_short_ones(self):
        self.sql(
            """CREATE TEMP TABLE n AS SELECT CASE WHEN g % 700 < 400 THEN 1e60 + g ELSE round(g / 100, g % 3) END AS n
               FROM generate_series(1, 3000) g"""
        )
        for adaptive in ("on", "off"):
            self.sql(f"SET heapscan.adaptive = {adaptive}")
            self.assertRegex(self.same("SELECT sum(n), avg(n), min(n), max(n), max(-n) FROM n", AGGREGATE), r"^\d{60}")

    def test_wide_rows_are_right_whoever_deforms_them(self):
        columns = ", ".join(f"nullif(g + {index}, 99)::text AS c{index}" for index in range(12))
        self.sql(f"CREATE TEMP TABLE w AS SELECT g AS id, {columns} FROM generate_series(1, 20000) g", "ANALYZE w")
        # Stretches in which every row is wanted alternate with those in which none is.
        for source in ["w WHERE id / 5000 % 2 = 0", "w JOIN t USING (id) WHERE t.id / 5000 % 2 = 0", "w"]:
            self.assertRegex(
                self.same(f"SELECT md5(string_agg(c11 || c0, '')) FROM (SELECT w.* FROM {source} OFFSET 0) s"),
                "^[0-9a-f]{32}$",
            )
        self.same(
            "SELECT count(*) FILTER (WHERE c11 LIKE '1%'), sum(id) FROM w WHERE id / 5000 % 2 = 0 OR id % 99 = 0",
            AGGREGATE,
        )

    def test_a_first_scan_sets_the_hints_that_the_servers_does(self):
        self.sql("CREATE EXTENSION pageinspect")
        flags = """SELECT md5(string_agg(t_infomask::text, ',' ORDER BY block, lp))
                   FROM generate_series(0, 30) block, heap_page_items(get_raw_page('loaded', block))"""

        def first_scan():
            self.sql("DROP TABLE IF EXISTS loaded", "CREATE TABLE loaded (id int)")
            for part in range(40):
                ending = "ROLLBACK" if part % 7 == 3 else "COMMIT"
                self.sql("BEGIN", f"INSERT INTO loaded SELECT generate_series(1, {1 + part % 2 * 400})", ending)
            return self.sql("SELECT count(*), sum(id) FROM loaded"), self.sql(flags)

        self.assertEqual(*self.off_and_on(first_scan))

    def open_cursors(self, table):
        def count():
            self.sql("BEGIN")
            opened = int(self.sql(f"SELECT pg_temp.open_cursors('{table}')"))
            self.sql("ROLLBACK")
            return opened

        self.sql(OPEN_CURSORS)
        return self.off_and_on(count)

    def test_as_many_cursors_on_a_temporary_table(self):
        self.sql("SET temp_buffers = 100", "CREATE TEMP TABLE passing (id int, pad char(900))")
        self.sql("INSERT INTO passing SELECT g, 'x' FROM generate_series(1, 8000) g")
        stock, batched = self.open_cursors("passing")
        self.assertIn(stock, range(20, 101))
        self.assertGreaterEqual(batched, stock)

    def test_as_many_cursors_in_few_shared_buffers(self):
        # The background writer would pin one now and then.
        few = {"shared_buffers": "128", "bgwriter_lru_maxpages": "0"}
        with start_cluster(few) as cluster, cluster.session() as self.session:
            self.sql = self.session.run
            self.sql("CREATE TABLE big AS SELECT g AS id, 'x'::char(900) AS pad FROM generate_series(1, 8000) g")
            stock, batched = self.open_cursors("big")
        self.assertIn(stock, range(20, 129))
        self.assertGreaterEqual(batched, stock)
