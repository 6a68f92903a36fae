"""CASE, COALESCE, NULLIF, GREATEST and LEAST run in batches, and are as lazy as the server's."""

from extension import AGGREGATE, ExtensionTest

LARGE = 2**31 - 1


class Conditionals(ExtensionTest):
    SETUP = (
        "CREATE TYPE mood AS ENUM ('low', 'high')",
        "CREATE DOMAIN amount AS numeric CHECK (VALUE > -1000)",
        """CREATE TABLE t AS SELECT g AS id, nullif(g % 5, 0) AS k, nullif('v' || g % 7, 'v3') AS s,
                  nullif('v' || g % 4, 'v1')::varchar(9) AS v, nullif('v' || g % 3, 'v2')::char(4) AS c,
                  nullif(round(g / 8.0, g % 3), 2) AS n, (g / 4.0)::amount AS a, nullif(g % 3, 2)::bool AS b,
                  (ARRAY['NaN', '-0', '0', NULL, '1'])[g % 5 + 1]::float8 AS f,
                  (ARRAY['low', 'high', NULL])[g % 3 + 1]::mood AS m,
                  ARRAY[g % 2] AS list, CASE WHEN g % 2 = 0 THEN '10.0.0.1'::inet END AS peer
           FROM generate_series(1, 600) g""",
        # Decompressed, any one body is more than a batch's buffer holds, so its row would be handed back.
        """CREATE TABLE mail AS SELECT g AS id, CASE WHEN g % 3 > 0 THEN repeat(g::text, 2200000) END AS body,
                  CASE WHEN g % 4 > 0 THEN repeat('re: ' || g, 600) END AS subject
           FROM generate_series(1, 12) g""",
        """CREATE TABLE huge AS SELECT g AS id, CASE WHEN g % 5 > 0 THEN repeat('1234', 1500)::numeric + g END AS amount
           FROM generate_series(1, 12) g""",
    )

    def assert_batched(self, query, kind=AGGREGATE):
        self.assertNotRegex(self.same(query, kind), "^ERROR")
        node = self.node(query)
        self.assertEqual((node.get("Row-by-Row Filter"), node.get("Partly Native Filter")), (None, None), query)
        self.assertEqual((node["Rows Handed Back"], node["Folds into Aggregate"]), (0, True), query)

    def test_quals(self):
        for condition in [
            "CASE WHEN k = 1 THEN s WHEN b THEN 'v2' ELSE v END = 'v2'",
            "CASE k WHEN 1 THEN b WHEN 2 THEN NOT b END",
            "CASE k + 1 WHEN 2 THEN 1 WHEN 3::int8 THEN 2 WHEN 4.0 THEN 3 END > 1",
            "CASE v WHEN 'v0' THEN CASE k WHEN 1 THEN 1 ELSE 2 END WHEN s THEN 3 END >= 2",
            "CASE b WHEN true THEN k WHEN false THEN -k END < 2",
            "CASE m WHEN 'low' THEN m END IS NULL",
            "coalesce(v, 'v2') = 'v2'",
            "coalesce(c, 'v0') = 'v0'",
            "coalesce(m, 'high') = 'high'",
            "coalesce(b, k > 2)",
            "nullif(s, v) LIKE 'v_'",
            "nullif(k, 2::int8) IS NULL",
            "nullif(f, 0) >= 0",
            "greatest(s, v, 'v1') = s",
            "least(c, 'v1') = c",
            "greatest(b, k = 1)",
        ]:
            self.assert_batched(f"SELECT count(*), sum(id) FROM t WHERE {condition}")

    def test_a_long_value_is_passed_on_as_it_is_stored(self):
        for query in [
            "SELECT count(*) FROM mail WHERE coalesce(body, '') <> ''",
            "SELECT count(nullif(body, '')) FROM mail",
            "SELECT count(CASE WHEN id > 2 THEN body END) FROM mail",
            "SELECT count(coalesce(amount, 0)), count(CASE WHEN id > 2 THEN coalesce(amount, NULL) END) FROM huge",
            "SELECT sum(octet_length(coalesce(nullif(body, ''), subject, 'none'))) FROM mail",
            "SELECT count(*) FROM mail WHERE CASE id % 2 WHEN 0 THEN body ELSE subject END IS NULL",
        ]:
            self.assert_batched(query)

    def test_what_reads_a_value_that_was_passed_on_gets_its_contents(self):
        self.assert_batched("SELECT count(*) FROM mail WHERE coalesce(nullif(subject, ''), 'none') LIKE '%1re%'")
        for value in ["coalesce(subject, 'none')", "coalesce(body, subject)", "greatest(subject, body)"]:
            for query in [
                f"SELECT md5(max({value})), count(DISTINCT {value}) FROM mail",
                f"SELECT sum(id) FROM mail GROUP BY {value} ORDER BY 1",
                f"SELECT id FROM mail WHERE {value} LIKE '%1_' OR starts_with({value}, 're: 2')",
                f"SELECT id FROM mail WHERE left({value}, 1) = '5'",
                f"SELECT id FROM mail ORDER BY {value} DESC, id LIMIT 3",
                f"SELECT count(*) FROM mail JOIN (VALUES (repeat('re: 3', 600))) v (text) ON {value} = text",
            ]:
                with self.subTest(query):
                    self.assertNotRegex(self.same(query), "^ERROR")

    def test_values_keep_their_scale_and_sign(self):
        for value in [
            "CASE WHEN k = 1 THEN -n WHEN k = 2 THEN a ELSE 0 END",
            "coalesce(n, a, 1)",
            "greatest(n, round(2.5, 4), k)",
            "least(f, '-0')",
            "greatest(f, 0)",
            "nullif(n, 3)",
        ]:
            self.assert_batched(f"SELECT sum({value}), min({value}), max({value}), count({value}) FROM t")
        self.assert_batched("SELECT count(CASE WHEN b THEN peer END), count(*) FILTER (WHERE coalesce(b, true)) FROM t")

    def test_what_is_not_reached_does_not_fail(self):
        for value in [
            f"CASE WHEN id = 1 THEN id * {LARGE} END",
            f"CASE WHEN id > 1 THEN 0 WHEN id * {LARGE} > 0 THEN 1 END",
            f"coalesce(id, id * {LARGE})",
            "CASE WHEN id < 0 THEN (SELECT k FROM generate_series(1, 2) k) ELSE 1 END",
        ]:
            query = f"SELECT sum({value}) FROM t"
            self.assertNotRegex(self.same(query, AGGREGATE), "^ERROR")
            self.assertEqual(self.node(query)["Rows Handed Back"], 0)

    def test_what_is_reached_fails(self):
        for value in [
            f"CASE id * {LARGE} WHEN (SELECT NULL::int) THEN 1 END",
            f"coalesce(k, id * {LARGE})",
            f"nullif(k, CASE WHEN k IS NULL THEN id * {LARGE} END)",
            f"greatest({LARGE}, id * {LARGE})",
            "CASE WHEN id = 599 THEN (SELECT k FROM generate_series(1, 2) k) ELSE 1 END",
        ]:
            self.assertRegex(self.same(f"SELECT sum({value}) FROM t", AGGREGATE), "^ERROR")

    def test_a_cast_of_the_subject_is_not_the_same_for_every_row(self):
        self.assertEqual(self.same("SELECT count(*) FROM t WHERE CASE list WHEN '{1}' THEN true END"), "300")
        self.same("SELECT count(*) FROM t WHERE id > 0 AND CASE k WHEN 1 THEN list::int8[] = '{1}' END")
