"""What a sequential scan owes the server besides its rows."""

from extension import AGGREGATE, SCAN, ExtensionTest

# One of each way in which the scan's loop runs: returning rows, folding them and skipping them.
QUERIES = ("SELECT id FROM {} WHERE id < 0", "SELECT sum(id) FROM {}", "SELECT id FROM {} OFFSET 1000000")

LINES = """SELECT lp_flags, t_infomask & x'0f00'::int, count(*)
           FROM generate_series(0, pg_relation_size('{0}') / 8192 - 1) b, heap_page_items(get_raw_page('{0}', b))
           GROUP BY 1, 2 ORDER BY 1, 2"""


class Duties(ExtensionTest):
    SETUP = (
        "CREATE EXTENSION pageinspect",
        "CREATE TABLE t AS SELECT g AS id, g % 4 AS owner, 'v' || g AS s FROM generate_series(1, 20000) g",
        "DELETE FROM t WHERE id % 10 = 0",
        "VACUUM ANALYZE t",
        "CREATE ROLE visitor",
        # Written in C, so that nothing looks for interrupts between the signal and the scan.
        "CREATE FUNCTION cancel(int) RETURNS bool LANGUAGE internal STABLE AS 'pg_cancel_backend'",
    )

    def lines_around_a_scan(self, query, *changes):
        """The states and hint bits of a new table's lines, before and after the query."""
        self.sql("DROP TABLE IF EXISTS fresh", "CREATE TABLE fresh AS SELECT generate_series(1, 2260) AS id", *changes)
        before = self.sql(LINES.format("fresh"))
        self.sql(query.format("fresh"))
        return before, self.sql(LINES.format("fresh"))

    def assert_lines_change_as_under_the_server(self, *changes):
        for query in QUERIES:
            stock, batched = self.off_and_on(lambda query=query: self.lines_around_a_scan(query, *changes))
            self.assertEqual(batched, stock)
            self.assertNotEqual(*batched)
            self.node(query.format("fresh"))
        return batched[1]

    def test_hint_bits(self):
        self.assert_lines_change_as_under_the_server(
            "BEGIN", "DELETE FROM fresh WHERE ctid < '(2,0)'", "INSERT INTO fresh VALUES (1)", "ROLLBACK"
        )

    def test_pruning(self):
        after = self.assert_lines_change_as_under_the_server("DELETE FROM fresh WHERE id % 2 = 0")
        self.assertIn("3|NULL|1130", after.splitlines())

    def test_predicate_lock_even_if_nothing_matches(self):
        locks = "SELECT locktype, relation::regclass FROM pg_locks WHERE mode = 'SIReadLock' AND pid = pg_backend_pid()"
        for query in QUERIES:
            self.sql("BEGIN ISOLATION LEVEL SERIALIZABLE")
            self.node(query.format("t"), options="COSTS off")
            self.assertEqual(self.sql(locks), "")
            self.assertEqual(self.sql(query.format("t"), locks), "relation|t")
            self.sql("ROLLBACK")

    def counted(self, *statements):
        """How much the statements add to the table's scans, rows read, blocks asked for and blocks found."""
        names = ("numscans", "tuples_returned", "blocks_fetched", "blocks_hit")
        counters = "SELECT " + ", ".join(f"pg_stat_get_xact_{name}('t'::regclass)" for name in names)
        before = self.sql("BEGIN", counters).split("|")
        self.sql("SAVEPOINT s")
        outputs = [self.session.attempt(statement) for statement in statements]
        after = self.sql("ROLLBACK TO s", counters).split("|")
        self.sql("COMMIT")
        return [int(new) - int(old) for old, new in zip(before, after, strict=True)], outputs

    def test_statistics(self):
        pages = self.pages_of("t")
        rescans = "SELECT (SELECT count(*) FROM {} WHERE id > g) FROM generate_series(1, 7) g"
        for query, scans in [(rescans, 7), *((query, 1) for query in QUERIES)]:
            stock, batched = self.off_and_on(lambda query=query: self.counted(query.format("t")))
            self.assertEqual(batched, stock)
            self.assertEqual(batched[0], [scans, scans * 18000, scans * pages, scans * pages])
            self.assertEqual(
                self.node(query.format("t"), options="ANALYZE, BUFFERS")["Shared Hit Blocks"], scans * pages
            )

    def test_cancellation_stops_the_scan_within_a_page(self):
        for query in (
            "SELECT id FROM t WHERE id < (SELECT -cancel(pg_backend_pid())::int)",
            "SELECT sum(id) FROM t WHERE id > (SELECT cancel(pg_backend_pid())::int)",
            "SELECT id FROM t WHERE id > (SELECT cancel(pg_backend_pid())::int) OFFSET 1000000",
        ):
            self.assertIn("Native Filter", self.node(query, options="COSTS off"))
            (_, rows_read, _, _), (output,) = self.counted(query)
            self.assertRegex(output, "^ERROR 57014")
            self.assertIn(rows_read, range(1, 292))

    def test_privileges(self):
        self.sql("BEGIN", "GRANT SELECT (id) ON t TO visitor", "CREATE TABLE open AS TABLE t")
        self.sql("GRANT SELECT ON open TO visitor", "REVOKE EXECUTE ON FUNCTION int4gt, max(int) FROM PUBLIC", "COMMIT")
        self.addCleanup(self.sql, "RESET ROLE", "GRANT EXECUTE ON FUNCTION int4gt, max(int) TO PUBLIC")
        for query, kind, refused in [
            ("SELECT sum(id) FROM t", AGGREGATE, None),
            ("SELECT sum(owner) FROM t", AGGREGATE, "table t"),
            ("SELECT id FROM t WHERE owner = 1", SCAN, "table t"),
            ("SELECT id FROM open WHERE id > 1", SCAN, "function int4gt"),
            ("SELECT count(*) FILTER (WHERE id > 1) FROM open", AGGREGATE, "function int4gt"),
            ("SELECT max(id) FROM open", AGGREGATE, "aggregate max"),
        ]:
            self.node(query, kind)
            self.sql("SET ROLE visitor")
            stock, batched = self.off_and_on(lambda query=query: self.session.attempt(query))
            self.sql("RESET ROLE")
            self.assertEqual(batched, stock)
            self.assertEqual(batched, f"ERROR 42501 permission denied for {refused}" if refused else "180000000")

    def test_row_security_comes_before_the_callers_quals(self):
        self.sql(
            "CREATE TABLE guarded AS TABLE t",
            "ALTER TABLE guarded ENABLE ROW LEVEL SECURITY",
            "CREATE POLICY own ON guarded USING (owner = current_setting('my.owner')::int)",
            "GRANT SELECT ON guarded TO visitor",
            "SET ROLE visitor",
            "SET my.owner = 1",
        )
        query = "SELECT count(*) FROM guarded WHERE s LIKE 'v%' AND 1 / owner = 1"
        self.assertEqual(self.same(query, AGGREGATE), "5000")
        self.assertRegex(self.node(query)["Native Filter"], r"^\(\(guarded.owner = .*\) AND \(guarded.s ~~ ")
        self.sql("SET my.owner = 0")
        self.assertRegex(self.same(query), "^ERROR 22012")
