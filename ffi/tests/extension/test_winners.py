"""The first rows of each key, top-N in the server's order, and arrays that are taken apart."""

from extension import AGGREGATE, INDEX_SCANS, LITTLE_MEMORY, PARALLEL, UNNEST, ExtensionTest, explain, listed, nodes

SCHEMA = [
    "SELECT setseed(0.75)",
    "CREATE TYPE stage AS ENUM ('sent', 'new', 'paid')",
    "CREATE COLLATION libc (LOCALE = 'C.UTF-8')",
    """CREATE TABLE t AS SELECT g AS id, nullif(g % 40, 7) AS k, g / 4 AS near, (random() * 1500)::int AS far,
           nullif((random() * 50)::int, 9) AS v, timestamp '2024-01-01' + g * interval '1 hour' AS at,
           CASE WHEN g % 500 = 0 THEN repeat(md5(g::text), 500) WHEN g % 9 > 0 THEN left(md5(g::text), g % 30) END
           COLLATE libc AS word,
           (enum_range(NULL::stage))[1 + g % 3] AS stage, random() * interval '9 days' AS wait,
           inet '10.0.0.0' + g * 7 % 999 AS ip,
           (ARRAY['{}', '{a}', '{b,NULL,a}', '{{a},{c}}', NULL])[1 + g % 5]::text[] AS tags,
           array_fill(g::int2, ARRAY[CASE WHEN g % 1000 = 0 THEN 9000 ELSE g % 3 END]) AS numbers
       FROM generate_series(1, 6000) g""",
    "ALTER TABLE t ADD PRIMARY KEY (id)",
    "ANALYZE",
]
NUMBERED = """SELECT id, n, word FROM (SELECT id, word, row_number() OVER (PARTITION BY {} ORDER BY {}) n FROM t) w
              WHERE {} ORDER BY id"""


class Winners(ExtensionTest):
    SETUP = SCHEMA

    def setUp(self):
        super().setUp()
        self.sql("SET jit = off", "SET enable_indexscan = off")

    def test_distinct_on(self):
        for keys, order in (
            ("k", "at DESC, id"),
            ("far", "v NULLS FIRST, id DESC"),
            ("stage, near", "word, id"),
            ("at::date", "wait, id"),
            ("left(word, 1)", "id"),
        ):
            query = f"SELECT DISTINCT ON ({keys}) id, word, tags, v + 1 FROM t WHERE v <> 3 ORDER BY {keys}, {order}"
            with self.subTest(query):
                self.same_everywhere(query)
                self.assertGreater(self.node(query)["Rows Beaten"], 1000)

    def test_row_number(self):
        for condition, count in (("n = 1", 1), ("n <= 3", 3), ("n < 17", 16), ("2 >= n", 2)):
            query = NUMBERED.format("k", "v DESC, id", condition)
            with self.subTest(query):
                self.same_everywhere(query)
                scan = self.node(query)
                self.assertEqual((scan["Best Rows per Key"], scan["Actual Rows"]), (count, 40 * count))

    def test_with_row_by_row_quals_and_without_a_unique_order(self):
        self.same_everywhere("SELECT DISTINCT ON (k) k, v FROM t WHERE ctid::text LIKE '%1%' ORDER BY k, v DESC")
        self.assertEqual(self.node("SELECT DISTINCT ON (k) k, v FROM t ORDER BY k, v DESC")["Actual Rows"], 40)

    def test_a_full_table_lets_its_rows_go(self):
        self.sql(*LITTLE_MEMORY)
        query = "SELECT DISTINCT ON (near) id, word FROM t ORDER BY near, v, id"
        self.same(query)
        self.assertLess(self.node(query)["Actual Rows"], 2500)

    def test_a_beaten_row_still_fails(self):
        self.assertIn("zero", self.same("SELECT DISTINCT ON (k) 1 / (id - 3000) FROM t ORDER BY k, id"))

    def test_nothing_is_dropped_that_could_show(self):
        for query in (
            "SELECT DISTINCT ON (k) id FROM t ORDER BY k, v",
            NUMBERED.format("k", "v", "n = 1"),
            NUMBERED.format("k", "id", "n = 40"),
            "SELECT * FROM (SELECT k, row_number() OVER (PARTITION BY k) n FROM t) w WHERE n <= 3",
            """SELECT * FROM (SELECT lead(v) OVER w, row_number() OVER w n FROM t WINDOW w AS
               (PARTITION BY k ORDER BY id)) w WHERE n = 1""",
        ):
            self.same(query)
            self.assertNotIn("Best Rows per Key", self.node(query))

    def test_workers_send_a_distinct_call_each_row_once(self):
        self.sql(*PARALLEL, "SET cpu_operator_cost = 1", "SET enable_indexonlyscan = off")
        dropping = [
            "SELECT k, count(DISTINCT k + 1), array_agg(DISTINCT k) FROM t GROUP BY k ORDER BY k",
            "SELECT stage, count(DISTINCT stage) FROM t WHERE ctid::text LIKE '%1%' GROUP BY 1 ORDER BY 1",
        ]
        # From version 16 on, the Sort is by a call's argument too.
        if self.version >= 16:
            dropping += [
                "SELECT count(DISTINCT far), sum(DISTINCT far) FROM t ORDER BY 1",
                "SELECT count(DISTINCT left(word, 1)) FROM t ORDER BY 1",
                "SELECT stage, string_agg(DISTINCT (v % 9)::text, ',') FROM t GROUP BY 1 ORDER BY 1",
            ]
        for query in dropping:
            with self.subTest(query):
                self.same_everywhere(query)
                self.assertEqual(self.node(query)["Best Rows per Key"], 1)
                self.assertLess(nodes(explain(self.session, query, "ANALYZE"), "Gather Merge")[0]["Actual Rows"], 4500)
        for calls in listed("""
            count(DISTINCT v), count(*); count(DISTINCT v) FILTER (WHERE far > 9); sum(DISTINCT wait)
            count(DISTINCT v), sum(DISTINCT round(v / 9, v % 2)) = 0
        """):
            query = f"SELECT k, {calls} FROM t GROUP BY k ORDER BY k"
            self.same(query)
            self.assertNotIn("Best Rows per Key", self.node(query))

    def test_a_distinct_call_above_an_index_stays_batched(self):
        self.sql("BEGIN", "CREATE INDEX ON t (far)", "RESET enable_indexscan", *INDEX_SCANS)
        self.sql("SET heapscan.adaptive = on")
        self.same("SELECT count(DISTINCT far) FROM t", AGGREGATE)
        self.sql("ROLLBACK")

    def test_top_n_in_an_order_that_only_the_server_has(self):
        for order in listed(
            "word; word DESC; word DESC NULLS LAST, v; left(word, 1), v; wait; ip DESC; stage, id; initcap(word)"
        ):
            query = f"SELECT * FROM (SELECT id FROM t ORDER BY {order} LIMIT 20 OFFSET 3) best"
            with self.subTest(query):
                self.same(query)
                # Among workers, chance settles the ties.
                without_ties = query.replace(" LIMIT", ", id LIMIT")
                self.same_everywhere(without_ties)
                for each in (query, without_ties):
                    self.assertGreater(self.node(each)["Pruning"][0]["Rows Pruned"], 3000)

    def test_unnest(self):
        for source in listed("""
            t, unnest(tags) e; t LEFT JOIN unnest(tags) e ON true; t, unnest(numbers) e; t, unnest(tags) e WHERE e > 'a'
            t JOIN unnest(numbers) e ON e % 7 = v; (SELECT id, unnest(tags) e FROM t) t
            t LEFT JOIN unnest(tags) e ON true WHERE e IS NULL
        """):
            # Below a Memoize, which some versions choose, the quals on an element stay the server's.
            self.sql(f"SET enable_memoize = {'e >' not in source and 'e %' not in source}")
            for query in (
                f"SELECT e, count(*), sum(id) FROM {source} GROUP BY 1 ORDER BY 1",
                f"SELECT count(*) FROM {source}",
            ):
                with self.subTest(query):
                    self.same_everywhere(query, UNNEST)
                    self.assertIn("Output", self.sql(f"EXPLAIN VERBOSE {query}"))

    def test_other_loops_stay(self):
        for source in (
            "t, unnest(tags) WITH ORDINALITY e",
            "t, unnest(tags || word) e",
            "t LEFT JOIN unnest(tags) e ON e > 'a'",
        ):
            query = f"SELECT count(*), count(e) FROM {source}"
            self.same(query)
            self.assertFalse(nodes(explain(self.session, query), UNNEST))

    def test_unnest_needs_the_right_to_call_it(self):
        self.sql(
            "BEGIN",
            "CREATE ROLE reader",
            "GRANT SELECT ON t TO reader",
            "REVOKE ALL ON FUNCTION unnest(anyarray) FROM public",
            "SET ROLE reader",
        )
        for source in ("t, unnest(tags) e", "(SELECT unnest(tags) FROM t) e"):
            self.sql("SAVEPOINT s")
            self.assertIn("permission denied", self.session.attempt(f"SELECT count(*) FROM {source}"))
            self.sql("ROLLBACK TO s")
        self.sql("ROLLBACK")
