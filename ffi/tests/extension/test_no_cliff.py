"""A function that the library lacks costs only itself, and is called just as the server would call it."""

from extension import AGGREGATE, SCAN, ExtensionTest

LABELS = ("Native Filter", "Scalar Filter", "Partly Native Filter", "Row-by-Row Filter")
LARGE = 2**31 - 1


class NoCliff(ExtensionTest):
    SETUP = (
        """CREATE TABLE t AS SELECT g AS id, nullif(g % 10, 0) AS k, 'v' || g AS s, g / 4.0 AS n,
                  nullif(g % 50, 7) * interval '1 s' AS span, repeat('long', 900 * (g % 2)) || g AS body
           FROM generate_series(1, 3000) g""",
        # It keeps a digest of its arguments in their order, which an error does not roll back.
        "CREATE SEQUENCE digest MINVALUE 0",
        """CREATE FUNCTION note(x int) RETURNS int8 LANGUAGE sql
           AS $$ SELECT setval('digest', (nextval('digest') * 31 + x) % 1000000007) $$""",
        """CREATE FUNCTION spy(x int, fails_at int DEFAULT 0) RETURNS bool LANGUAGE plpgsql IMMUTABLE COST 0.001 AS $$
           BEGIN PERFORM note(x); IF x = fails_at THEN RAISE 'spy saw %', x; END IF; RETURN x % 3 <> 0; END $$""",
        """CREATE FUNCTION half(x numeric) RETURNS numeric LANGUAGE plpgsql IMMUTABLE STRICT LEAKPROOF
           AS 'BEGIN RETURN nullif(x * 0.5, 2); END'""",
        """CREATE FUNCTION padded(x bool, s text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT LEAKPROOF
           AS 'BEGIN RETURN rpad(s, CASE WHEN x THEN 200000 ELSE 6 END, ''.''); END'""",
        "CREATE TABLE guarded AS TABLE t",
        "ALTER TABLE guarded ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY some_rows ON guarded USING (spy(id))",
        "CREATE ROLE no_cliff_reader",
        "GRANT ALL ON guarded, digest TO no_cliff_reader",
        "VACUUM ANALYZE t, guarded",
    )

    def labels(self, query):
        node = self.node(query, options="COSTS off")
        return [label.split()[0] for label in LABELS if label in node]

    def test_leakproof_functions_run_inside_native_expressions(self):
        for condition in [
            "span > '20 s' OR k = 1",
            "md5(s) LIKE 'a%'",
            "md5(md5(coalesce(nullif(s, 'v1'), 'x'))) > '8'",
            "half(half(n + 1) * 3) < 100",
            "CASE WHEN k < 5 THEN span < (SELECT interval '9 s') END IS NOT FALSE",
        ]:
            query = f"SELECT count(*), sum(half(n)), count(*) FILTER (WHERE span = '3 s') FROM t WHERE {condition}"
            self.assertNotRegex(self.same(query, AGGREGATE), "^ERROR")
            node = self.node(query)
            self.assertEqual((self.labels(query), node["Folds into Aggregate"]), (["Scalar"], True), condition)
            # A subquery waits for the first page's rows.
            self.assertLessEqual(node["Rows Handed Back"], 100 if "SELECT" in condition else 0, condition)

    def test_results_too_large_to_hold_go_to_the_server(self):
        query = "SELECT count(*), sum(id) FROM t WHERE id < 300 AND padded(k < 5, s) LIKE 'v1%.'"
        self.same(query, AGGREGATE)
        self.assertGreater(self.node(query)["Rows Handed Back"], 0)

    def test_quals_around_another_function_stay_batched(self):
        query = "SELECT count(*), sum(n) FROM t WHERE spy(id) AND k < 8 AND n * 2 > 100"
        self.assertEqual(self.labels(query), ["Native", "Partly"])
        self.assertTrue(self.node(query)["Folds into Aggregate"])
        self.assertEqual(self.labels("SELECT id FROM t WHERE k < 8 OR spy(id)"), ["Partly"])

    def test_calls_and_errors_are_the_servers(self):
        conditions = [
            "spy(id) AND k < 8",
            "spy(id) AND k < 8 AND spy(id + 1) AND n * 2 + 1 > 100",
            "(k < 8 OR spy(id)) AND n * 2 + 1 > 100",
            "CASE WHEN k = 1 THEN spy(id) WHEN k = 2 THEN NOT spy(-id) ELSE k > 7 END AND s || '' LIKE '%1'",
            "spy(id) AND body LIKE '%g7%' AND id > current_setting('max_connections')::int",
            "spy(id) AND k IN (SELECT 1 UNION SELECT 2) AND id = ANY (ARRAY(SELECT generate_series(1, 900)))",
            "spy(id) AND id > (SELECT generate_series(1, 2))",
            "spy(id) AND k = 99 AND id > (SELECT generate_series(1, 2))",
            "spy(id, 1500) AND k = 1",
            f"spy(id, 1500) AND (id + {LARGE - 1400}) > 0",
            f"spy(id, 1400) AND (id + {LARGE - 1401}) > 0",
        ]
        for adaptive in ("off", "on"):
            self.sql(f"SET heapscan.adaptive = {adaptive}")
            for condition in conditions:
                for shape in ("SELECT count(*), sum(n) FROM t WHERE {}", "SELECT id FROM t WHERE {} LIMIT 300"):
                    self.same_calls(shape.format(condition), "digest")

    def test_a_row_that_a_policy_hides_neither_fails_nor_is_counted(self):
        self.sql("SET ROLE no_cliff_reader")
        # Only the hidden row 3000 overflows.
        query = f"SELECT count(*) FROM guarded WHERE id + {LARGE - 2999} > 0"
        self.assertEqual(self.same_calls(query, "digest"), "2000")
        node = self.node(query, SCAN)
        self.assertEqual((self.labels(query), node["Rows Handed Back"]), (["Native", "Partly"], 0))

    def test_a_leakproof_function_may_return_an_expanded_array(self):
        self.sql(
            """CREATE FUNCTION pg_temp.pair(i int) RETURNS int[] LANGUAGE plpgsql IMMUTABLE STRICT LEAKPROOF
               AS 'DECLARE a int[] := ARRAY[i]; BEGIN a[2] := 1; RETURN a; END'"""
        )
        query = "SELECT count(pg_temp.pair(id)) FROM t WHERE pg_temp.pair(k) IS NOT NULL"
        self.assertEqual((self.same(query, AGGREGATE), self.labels(query)), ("2700", ["Scalar"]))

    def test_leakproof_functions_that_can_fail_do_not_run_ahead(self):
        self.sql(
            """CREATE TEMP TABLE shapes AS
               SELECT id, s, circle(point(0, 0), size) AS c, lseg(point(0, 0), point(size, size)) AS l
               FROM t, LATERAL (SELECT CASE id WHEN 2000 THEN 1.7e308 ELSE id END::float8) v (size)"""
        )
        for test in ["c > '<(0,0),0>'", "l > '[(0,0),(0,0)]'"]:
            self.assertEqual(self.same(f"SELECT count(*) FROM (SELECT FROM shapes WHERE {test} LIMIT 1999) s"), "1999")
            self.assertEqual(
                self.same(f"SELECT count(*) FILTER (WHERE {test}) FROM shapes WHERE id % pg_column_size(id) % 2 = 1"),
                "1500",
            )
            # Nor is a row dropped for which the server would call one.
            self.assertIn("overflow", self.same(f"SELECT id, {test} FROM shapes ORDER BY id LIMIT 1"))
        # Some servers are built without ICU, and then have no collation that starts_with refuses.
        for locale in self.sql("SELECT collname FROM pg_collation WHERE collname = 'und-x-icu'").split():
            self.sql(f"CREATE COLLATION pg_temp.loose (provider = icu, locale = '{locale[:3]}', deterministic = false)")
            call = "count(*) FILTER (WHERE starts_with(s COLLATE pg_temp.loose, 'v'))"
            query = f"SELECT {call} FROM t WHERE pg_column_size(id) = 3"
            self.assertEqual(self.same(query), "0")
