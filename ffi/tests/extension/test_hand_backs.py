"""Rows that a kernel cannot decide go back to the server one by one, and the rest of their page does not."""

from extension import AGGREGATE, ExtensionTest

NOISE = "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 1000) g)"


class HandBacks(ExtensionTest):
    SETUP = (
        "CREATE TABLE t (id int, big int, n numeric, body text)",
        f"""INSERT INTO t SELECT g, CASE g WHEN 40 THEN 2147483647 ELSE g END, CASE g WHEN 50 THEN 1e200 + 1 ELSE g END,
            CASE g WHEN 20 THEN 'needle' || {NOISE} WHEN 30 THEN repeat('hay', 3000) || 'needle' ELSE 'hay' END
            FROM generate_series(1, 1000) g""",
        "VACUUM ANALYZE t",
    )

    def handed_back(self, query, result):
        self.assertEqual(self.same(query), result)
        return self.node(query)["Rows Handed Back"]

    def test_only_the_out_of_line_value_and_only_where_it_may_be_in_vain(self):
        self.assertEqual(self.sql("SELECT pg_column_compression(body) FROM t WHERE id = 30"), "pglz")
        self.assertEqual(self.handed_back("SELECT id FROM t WHERE body LIKE '%needle%' LIMIT 5", "20\n30"), 1)
        self.assertEqual(self.handed_back("SELECT count(*) FILTER (WHERE body LIKE '%needle%') FROM t", "2"), 0)
        self.assertEqual(self.handed_back("SELECT count(body) FROM t WHERE body IS NOT NULL", "1000"), 0)

    def test_compressed_values_stay_native_after_a_rescan(self):
        query = "SELECT (SELECT sum(id) FROM t WHERE id > g AND body LIKE '%needle') FROM generate_series(21, 23) g"
        self.assertEqual(self.handed_back(query, "30\n30\n30"), 0)

    def test_only_the_long_numeric(self):
        self.assertEqual(self.handed_back("SELECT sum(n) - 1e200 FROM t", str(500500 - 50 + 1)), 1)

    def test_overflow_is_the_servers_to_raise(self):
        self.assertEqual(self.same("SELECT sum(big + 1) FROM t", AGGREGATE), "ERROR 22003 integer out of range")
        self.assertEqual(self.handed_back("SELECT sum(big + 1) FROM t WHERE id IN (1, 41)", "44"), 0)
        self.assertEqual(self.handed_back("SELECT id FROM t WHERE big + 1 > 38 LIMIT 2", "38\n39"), 0)

    def test_the_count_tells_nothing_of_rows_that_a_policy_hides(self):
        self.sql(
            "BEGIN",
            "CREATE ROLE prier",
            "GRANT SELECT ON t TO prier",
            "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
            "CREATE POLICY even ON t USING (id % 2 = 0)",
            "SET ROLE prier",
        )
        query = "SELECT count(id + 2147483647) FILTER (WHERE id = 41 AND body LIKE 'h%') FROM t"
        self.assertEqual(self.handed_back(query, "0"), 0)
        self.assertEqual(self.handed_back("SELECT count(n + 1) FILTER (WHERE id > 40) FROM t", "480"), 1)
        self.sql("ROLLBACK")

    def test_a_later_operand_costs_one_page(self):
        on_first_page = int(self.sql("SELECT count(*) FROM t WHERE ctid < '(1,0)'"))
        query = "SELECT count(*) FROM t WHERE id > 0 AND big < (SELECT 11)"
        self.assertEqual(self.handed_back(query, "10"), on_first_page)
