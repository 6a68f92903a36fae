"""HAVING and select lists that the kernels compute."""

from extension import AGGREGATE, SCAN, ExtensionTest

GROUPS = "FROM t GROUP BY k"


class Outputs(ExtensionTest):
    SETUP = (
        """CREATE TABLE t AS SELECT g AS id, g % 1000 AS k, nullif(g % 11, 0) AS a, (g / 8.0)::numeric(9, 3) AS n,
               'v' || g % 500 AS s, timestamptz '2024-03-01 00:00+00' + g * interval '7 min' AS at,
               CASE WHEN g % 900 = 0 THEN repeat('9', 60)::numeric ELSE g END AS big FROM generate_series(1, 5000) g""",
        "CREATE SEQUENCE counter",
        "ANALYZE t",
    )

    def test_having(self):
        for having in [
            "sum(n) > 1500",
            "count(a) < 5 OR min(s COLLATE \"C\") LIKE 'v1%'",
            "max(big) > 4500",
            "k IN (1, 7)",
        ]:
            query = f"SELECT k, avg(n), sum(big), max(at) {GROUPS} HAVING {having} OR count(*) > 9 ORDER BY k"
            self.same(query, AGGREGATE)
            node = self.node(query, AGGREGATE)
            self.assertIn("Native Filter", node)
            self.assertEqual(node["Groups Batched"], 1000)
            self.assertEqual(node["Actual Rows"] + node["Rows Removed by Filter"], 1000)

    def test_having_that_is_partly_the_servers(self):
        self.sql("SET enable_hashagg = off")
        having = "sum(n) > 1500 AND nextval('counter') + sum(a) > 0 AND min(id) % 3 = 0"
        self.same_calls(f"SELECT k, sum(n) / count(*) {GROUPS} HAVING {having} ORDER BY k LIMIT 70", "counter")
        self.same(f"SELECT k, sum(n) {GROUPS} HAVING sum(a) IN (SELECT id * 2 FROM t) ORDER BY k", AGGREGATE)

    def test_select_list_of_groups(self):
        outputs = (
            "k, 'all', sum(n) / count(*), round(avg(a), 2), count(a) = count(*), min(s COLLATE \"C\"), sum(big) * 2"
        )
        query = f"SELECT {outputs} {GROUPS} ORDER BY k"
        self.same(query, AGGREGATE)
        node = self.node(query, AGGREGATE)
        self.assertEqual((node["Native Projection"], node["Groups Batched"]), (True, 1000))

    def test_a_group_fails_only_if_it_is_read(self):
        self.sql("SET enable_hashagg = off")
        for query in [
            f"SELECT k, 1 / (min(id) - 30) {GROUPS} ORDER BY k",
            f"SELECT k {GROUPS} HAVING 1 / (min(id) - 30) < 9 ORDER BY k",
        ]:
            self.assertNotIn("ERROR", self.same(f"{query} LIMIT 30", AGGREGATE))
            self.assertIn("division by zero", self.same(f"{query} LIMIT 31", AGGREGATE))

    def test_select_list_of_a_scan(self):
        outputs = "id, s, NULL::text, a * 2, n * n, big + 1, a > 5, at::date, a IN (1, 2), coalesce(a, 0) / 2.5::float8"
        query = f"SELECT {outputs} FROM t WHERE id % 3 = 0"
        self.same(query)
        self.assertTrue(self.node(query)["Native Projection"])
        self.assertNotIn("ERROR", self.same("SELECT 1 / (id - 30) FROM t LIMIT 29"))
        self.assertIn("division by zero", self.same("SELECT 1 / (id - 30) FROM t LIMIT 30"))

    def test_values_that_are_passed_on_keep_their_stored_form(self):
        for output in ["coalesce(n, 0)", "coalesce(s, '')", "upper(s)"]:
            query = f"SELECT sum(pg_column_size(v)) FROM (SELECT {output} AS v FROM t OFFSET 0) q"
            self.same(query)
            self.assertFalse(self.node(query)["Native Projection"])

    def test_a_cursor_follows_a_setting(self):
        self.sql("SET enable_hashagg = off")

        def fetch(query):
            self.sql("BEGIN", f"DECLARE c CURSOR FOR {query}")
            zones = ["GMT", "Asia/Tokyo", "America/Lima"]
            fetched = [self.sql(f"SET LOCAL timezone = '{zone}'", "FETCH 100 FROM c") for zone in zones]
            self.sql("ROLLBACK")
            return fetched

        for query, kind in [
            (f"SELECT k, max(at)::date {GROUPS} HAVING extract(hour FROM min(at)) < 12 ORDER BY k", AGGREGATE),
            ("SELECT id, at::date FROM t", SCAN),
        ]:
            self.node(query, kind)
            self.assertEqual(*self.off_and_on(lambda query=query: fetch(query)))

    def test_rescans_bind_their_parameters_again(self):
        inner = f"SELECT k, sum(n) * p AS v {GROUPS} HAVING sum(a) > p"
        self.same(
            f"SELECT p, count(*), sum(v) FROM unnest(ARRAY[10, 30, 20]) p, LATERAL ({inner}) g GROUP BY p ORDER BY p",
            AGGREGATE,
        )
