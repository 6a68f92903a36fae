"""A hashed aggregate whose groups do not fit spills their rows, and batches them in later passes."""

from extension import AGGREGATE, LITTLE_MEMORY, ExtensionTest, explain, listed, nodes

BY_NUMBER = "SELECT k, count(*), sum(f) FROM t GROUP BY k"


class Spill(ExtensionTest):
    SETUP = (
        """CREATE TABLE t AS SELECT g AS id, nullif(g * 37 % 9001, 9) AS k, g % 64 / 4.0::float8 AS f,
               'key ' || g % 7001 AS name, round((g % 6007)::numeric, g % 3 * 25) AS n,
               g % 5003 * interval '1h' AS span,
               CASE WHEN g > 9000 AND g % 50 = 0 THEN repeat(md5((g % 1000)::text), 200)
                    ELSE (g % 8000)::text END AS body
           FROM generate_series(1, 20000) g""",
        "ANALYZE t",
    )

    def setUp(self):
        super().setUp()
        self.sql(
            *LITTLE_MEMORY,
            "SET enable_sort = off",
            "SET jit_optimize_above_cost = -1",
            "SET jit_inline_above_cost = -1",
        )

    def spilling(self, query):
        found = [node for node in nodes(explain(self.session, query, "ANALYZE"), AGGREGATE) if "Rows Spilled" in node]
        self.assertEqual(len(found), 1, query)
        return found[0]

    def files(self):
        return int(
            self.sql("SELECT count(*) FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql_tmp' || pg_backend_pid() || '.%'")
        )

    def test_all_groups_are_batched(self):
        node = self.spilling(BY_NUMBER)
        self.assertEqual((node["Groups"], node["Rows Handed Back"]), (9001, 0))
        # Some rows have been spilled twice.
        self.assertGreater(node["Rows Spilled"], 20000)
        self.assertLessEqual(node["Peak Memory Usage"], 64)

    def test_keys_and_calls_of_each_kind(self):
        for groups in listed("""
            k, count(*), sum(f), avg(n), max(name) FILTER (WHERE f > 3) FROM t GROUP BY 1
            name, k % 2, sum(id * 2) FROM t GROUP BY 1, 2 HAVING count(*) < 3
            n + 0 = 0, n::int, count(*) FROM (SELECT n, count(*) FROM t GROUP BY 1) t GROUP BY 1, 2, n
            span, min(id) FROM t GROUP BY 1; md5(body), count(*) FROM t GROUP BY body
            k, sum(id) FROM (SELECT * FROM t OFFSET 0) t GROUP BY 1
        """):
            with self.subTest(groups):
                self.same_everywhere(
                    f'SELECT g::text COLLATE "C" FROM (SELECT {groups} OFFSET 0) g ORDER BY 1', AGGREGATE
                )
                self.assertIn("Rows Spilled", self.sql(f"EXPLAIN ANALYZE SELECT {groups}"))

    def test_a_group_sees_its_rows_in_their_order(self):
        query = "SELECT k, array_agg(id), sum(1 / (f + 0.3)), max(name) FROM t GROUP BY k"
        self.same(f"SELECT * FROM ({query} OFFSET 0) g ORDER BY k + 0", AGGREGATE)
        self.spilling(query)

    def test_long_keys_of_a_later_pass_go_to_the_server(self):
        self.assertGreater(self.spilling("SELECT count(*) FROM t GROUP BY body")["Rows Handed Back"], 0)

    def test_the_best_groups_are_found_in_any_pass(self):
        query = "SELECT k, sum(id) FROM t GROUP BY k ORDER BY 2 DESC, 1 LIMIT 10"
        self.same(query, AGGREGATE)
        self.assertGreater(self.spilling(query)["Pruning"][0]["Rows Pruned"], 5000)

    def test_a_spilled_row_fails_before_the_first_group(self):
        for call in (
            "sum(1 / (id - 8000))",
            "count(*) FILTER (WHERE 1 / (id - 8000) > 0)",
            "array_agg(1 / (id - 8000))",
        ):
            self.assertIn("division by zero", self.same(f"SELECT k, {call} FROM t GROUP BY k LIMIT 1", AGGREGATE))

    def test_keys_of_one_hash_end_with_the_server(self):
        # The server's hash of a bigint starts by combining its halves, which are equal here.
        self.sql(
            "CREATE TEMP TABLE alike AS SELECT g::int8 << 32 | g AS k FROM generate_series(1, 9000) g", "ANALYZE alike"
        )
        query = "SELECT k, avg(k), min(k), variance(k::numeric), var_pop(k::float8) FROM alike GROUP BY k"
        self.assertEqual(self.sql(f"SELECT count(*), count(DISTINCT k) FROM ({query} OFFSET 0) g"), "9000|9000")
        self.assertGreater(self.spilling(query)["Rows Handed Back"], 0)

    def test_a_rescan_in_a_later_pass_starts_again(self):
        # Each run ends at its match. The second kind has the same input each time.
        for rest in ("WHERE id <> p GROUP BY k HAVING min(k) = p", "GROUP BY k HAVING min(k) = p"):
            query = f"SELECT (SELECT sum(id) FROM t {rest} LIMIT 1) FROM generate_series(5, 9000, 999) p"
            self.assertEqual(len(self.same(query, AGGREGATE).split()), 10)
            self.assertEqual(self.spilling(query)["Actual Loops"], 10)

    def test_the_file_goes_with_the_statement(self):
        self.sql("BEGIN", f"DECLARE c CURSOR FOR {BY_NUMBER}", "MOVE 5000 FROM c")
        self.assertEqual(self.files(), 1)
        self.sql("CLOSE c")
        self.assertEqual(self.files(), 0)
        self.sql("COMMIT", "SET temp_file_limit = '100kB'")
        self.assertIn("temp_file_limit", self.same(BY_NUMBER, AGGREGATE))
        self.assertEqual(self.files(), 0)
