"""Scans that return some of their columns, whose values go from a batch straight into the result."""

from extension import AGGREGATE, ExtensionTest, explain, nodes


class Projection(ExtensionTest):
    SETUP = (
        "CREATE TABLE t (id int, gone int, k int2, s varchar, big text, u uuid)",
        "INSERT INTO t SELECT g, g, nullif(g % 10, 3), CASE WHEN g % 7 > 0 THEN 'v' || g END,"
        " CASE g % 50 WHEN 0 THEN repeat('ab', 3000) WHEN 1 THEN 'short' END, md5(g::text)::uuid"
        " FROM generate_series(1, 4000) g",
        "ALTER TABLE t DROP gone, ADD late text DEFAULT 'missing', ALTER big SET STORAGE external",
        "INSERT INTO t (id, k, big, late) SELECT g, 1, repeat('ab', 3000), NULL FROM generate_series(4001, 4020) g",
        "VACUUM ANALYZE t",
    )

    def test_columns_come_in_any_order_and_as_often_as_asked(self):
        for query in [
            "SELECT u, k, id, k FROM t",
            "SELECT late, s::text, big FROM t WHERE k < 2",
            "SELECT FROM t WHERE k = 4",
            "SELECT s, id FROM t ORDER BY id DESC LIMIT 10",
            "SELECT s, id FROM t OFFSET 1000",
        ]:
            for adaptive in ("off", "on"):
                with self.subTest(query=query, adaptive=adaptive):
                    self.sql(f"SET heapscan.adaptive = {adaptive}")
                    self.same(query)
                    self.assertTrue(self.node(query)["Native Projection"])

    def test_rows_that_are_handed_back_keep_their_place(self):
        query = "SELECT late, id FROM t WHERE big LIKE '%ab' OR k = 2 LIMIT 9000"
        self.same(query)
        node = self.node(query)
        self.assertEqual((node["Native Projection"], node["Rows Handed Back"]), (True, 20))

    def test_all_else_is_projected_by_the_server(self):
        for query in [
            "SELECT id, gcd(k, 6) FROM t",
            "SELECT id, ctid FROM t",
            "SELECT id, t FROM t",
            "SELECT id FROM t WHERE id % pg_column_size(id) = 3",
        ]:
            with self.subTest(query=query):
                self.same(query)
                self.assertFalse(self.node(query)["Native Projection"])

    def test_a_parent_may_keep_a_copy_of_each_row(self):
        self.sql("SET enable_hashjoin = off", "SET enable_mergejoin = off")
        query = "SELECT a.s, b.u FROM t a JOIN t b ON a.id = b.id + 1 WHERE a.k = 5 AND b.k = 4"
        self.same(query)
        [kept] = nodes(explain(self.session, query, "ANALYZE, VERBOSE"), "Materialize")
        self.assertTrue(kept["Plans"][0]["Native Projection"])

    def test_an_insert_may_use_the_result_as_its_own_slot(self):
        """Into a partitioned table it does. It then leaves its copy of the values there, and the new row's place."""
        self.sql(
            "BEGIN",
            "CREATE TABLE target (a int, b text) PARTITION BY RANGE (a)",
            "CREATE TABLE part PARTITION OF target DEFAULT",
            "ALTER TABLE target ENABLE ROW LEVEL SECURITY",
            "CREATE POLICY has_no_place_yet ON target USING (true) WITH CHECK (ctid = '(4294967295,0)')",
            "CREATE ROLE inserter",
            "GRANT ALL ON t, target TO inserter",
            "SET ROLE inserter",
        )
        rows = "SELECT id, s FROM t"
        self.assertTrue(self.node(f"INSERT INTO target {rows}")["Native Projection"])
        self.assertEqual(self.sql("TABLE target"), self.same(rows))
        groups = "INSERT INTO target SELECT id, min(s) FROM t GROUP BY id"
        self.assertEqual(self.node(groups, AGGREGATE)["Actual Rows"], 4020)
        self.sql("ROLLBACK")

    def test_a_cursor_knows_its_current_row(self):
        query = "SELECT s FROM t WHERE k = 5"
        self.assertTrue(self.node(query)["Native Projection"])
        self.sql("BEGIN", f"DECLARE c CURSOR FOR {query}", "MOVE 99 IN c")
        self.assertEqual(self.sql("FETCH c"), "v995")
        self.assertEqual(self.sql("DELETE FROM t WHERE CURRENT OF c RETURNING id"), "995")
        self.sql("ROLLBACK")
