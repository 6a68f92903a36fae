"""Keys that only the server can compare, aggregates without a kernel or with an order, and grouping sets."""

from extension import AGGREGATE, LITTLE_MEMORY, ExtensionTest, explain, listed, nodes

SCHEMA = [
    "CREATE EXTENSION citext",
    "SELECT setseed(0.25)",
    """CREATE TABLE t AS SELECT g AS id, nullif(g % 7, 6) AS k, g % 3 AS j, g / 3 AS many,
           (random() * 2000 - 900)::int AS v,
           CASE WHEN g % 9 > 0 THEN (random() - 0.4) * 10 ^ (g % 5) END AS f, (random() * 99)::numeric(6, 2) AS price,
           nullif('wörd ' || g % 11, 'wörd 3') COLLATE "C" AS word, md5(g::text) AS code,
           inet '10.0.0.0' + g % 300 AS ip,
           (ARRAY['1 mon', '30 days', '1 day', '24:00', NULL]::interval[])[1 + g % 5] AS wait, (g % 4)::money AS cash,
           (ARRAY['1.0', '1.00', '{"a": 1}', '"x"', NULL]::jsonb[])[1 + g % 5] AS document, ARRAY[g % 2, g % 3] AS pair,
           (ARRAY['ab', 'AB', 'c', repeat('Long', 900), repeat('long', 900)])[1 + g % 5]::citext AS name,
           ('08:00:2b:01:02:0' || g % 9)::macaddr AS mac
       FROM generate_series(1, 4000) g""",
    "ALTER TABLE t ADD PRIMARY KEY (id)",
    "CREATE COLLATION libc (LOCALE = 'C.UTF-8')",
    "ANALYZE",
]
KEYS = "ip; cash; wait; document; document -> 'a'; pair; name; mac; k, wait, word; wait * many"
FED = """
    min(word COLLATE libc), max(code COLLATE libc); sum(wait), avg(wait), max(wait + wait); array_agg(word), sum(v)
    string_agg(code, ',') FILTER (WHERE v > 0); corr(v, id), bit_xor(v); jsonb_object_agg(code, k); min(ip), sum(cash)
"""
ORDERED = """
    percentile_cont(0.95) WITHIN GROUP (ORDER BY v), count(*)
    percentile_disc(ARRAY[0, 0.3, 1]) WITHIN GROUP (ORDER BY f DESC)
    percentile_cont(0.5) WITHIN GROUP (ORDER BY f), percentile_cont(0.9) WITHIN GROUP (ORDER BY f), sum(price)
    percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY v); mode() WITHIN GROUP (ORDER BY word) FILTER (WHERE v > 0)
    rank(5, 'a') WITHIN GROUP (ORDER BY v, code); percentile_disc(0.5) WITHIN GROUP (ORDER BY f::float4)
    string_agg(DISTINCT word, ',' ORDER BY word DESC), count(DISTINCT v)
    array_agg(v ORDER BY v DESC NULLS LAST), max(v)
    string_agg(code, '' ORDER BY v, id), array_agg(DISTINCT many); sum(DISTINCT price), count(DISTINCT wait)
    sum(f ORDER BY id); jsonb_agg(document ORDER BY id DESC) FILTER (WHERE v > 1000); count(DISTINCT name)
"""
SETS = """
    ROLLUP (k, j); CUBE (k, word); GROUPING SETS ((k), (j, word), ()); j, ROLLUP (k, word)
    GROUPING SETS ((k), (k), (j))
"""


class ServerCalls(ExtensionTest):
    SETUP = SCHEMA

    def setUp(self):
        super().setUp()
        self.sql("SET jit = off", "SET enable_indexscan = off")

    def assert_folded(self, query):
        scan = self.node(query)
        self.assertTrue(scan["Folds into Aggregate"])
        self.assertEqual(scan["Rows Handed Back"], 0)

    def test_any_hashable_type_is_a_key(self):
        for keys in listed(KEYS):
            with self.subTest(keys):
                query = f"SELECT min(id), count(*), sum(v) FROM t GROUP BY {keys} ORDER BY 1"
                for hashes in ("on", "off"):
                    self.sql(f"SET enable_hashagg = {hashes}")
                    self.same_everywhere(query, AGGREGATE)
                    self.assert_folded(query)
                self.same_everywhere(query.replace("count(*)", "count(DISTINCT j)"))

    def test_a_hashed_group_shows_its_first_key(self):
        self.sql("SET enable_sort = off")
        for memory in ([], LITTLE_MEMORY):
            self.sql(*memory)
            for keys in listed(KEYS):
                self.same(
                    f"SELECT g::text FROM (SELECT {keys}, count(*) FROM t GROUP BY {keys}) g ORDER BY 1", AGGREGATE
                )

    def test_a_scan_stops_batching_keys_that_a_full_table_lacks(self):
        self.sql(*LITTLE_MEMORY, "SET enable_sort = off", "SET heapscan.adaptive = on")
        groups = "SELECT ARRAY[many, j], count(*), sum(v) FROM t GROUP BY 1"
        query = f"SELECT g::text FROM ({groups}) g ORDER BY 1"
        self.same_everywhere(query, AGGREGATE)
        self.assertGreater(self.node(query)["Rows Not Batched"], 1000)

    def test_calls_without_a_kernel_are_fed(self):
        self.sql("SET enable_sort = off")
        for calls in listed(FED):
            for query in (f"SELECT {calls} FROM t", f"SELECT k, {calls} FROM t GROUP BY 1 ORDER BY 1"):
                with self.subTest(query):
                    self.assertNotIn("ERROR", self.same(query, AGGREGATE))
                    self.assert_folded(query)

    def test_an_extreme_skips_the_texts_that_it_has_had(self):
        query = "SELECT k, min(word COLLATE libc), max(word COLLATE libc) FROM t GROUP BY 1 ORDER BY 1"
        self.same_everywhere(query, AGGREGATE)
        self.assertGreater(self.node(query)["Calls Spared"], 3500)

    def test_a_fed_call_fails_in_its_turn(self):
        overflow = "sum(interval '1000000 days' * j)"
        self.assertIn("zero", self.same(f"SELECT {overflow}, sum(1 / (id - 2100)) FROM t", AGGREGATE))
        self.assertIn("out of range", self.same(f"SELECT {overflow}, sum(1 / (id - 2160)) FROM t", AGGREGATE))

    def test_calls_with_an_order(self):
        for calls in listed(ORDERED):
            for keys in ("", "k", "many"):
                query = f"SELECT {calls} FROM t" + f" GROUP BY {keys} ORDER BY {keys}" * bool(keys)
                with self.subTest(query):
                    self.same_everywhere(query, AGGREGATE)
                    self.assert_folded(query)

    def test_an_order_in_groups_of_every_small_size(self):
        """A small group is sorted where it lies. With little memory, its later rows are deferred."""
        calls = "string_agg(code, word ORDER BY v DESC, id), array_agg(DISTINCT word), array_agg(v ORDER BY v)"
        for memory in ([], LITTLE_MEMORY):
            self.sql(*memory)
            self.same(f"SELECT {calls} FROM t GROUP BY sqrt(id * 7 % 4001)::int ORDER BY min(id)", AGGREGATE)
            self.same(f"SELECT (SELECT ({calls})::text FROM t WHERE id <= n) FROM generate_series(0, 70) n", AGGREGATE)

    def test_an_order_over_no_rows_and_with_parameters(self):
        self.same(
            "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY v), array_agg(v ORDER BY v) FROM t WHERE v > 9999",
            AGGREGATE,
        )
        self.same(
            "SELECT (SELECT percentile_disc(p / 4.0) WITHIN GROUP (ORDER BY v) FROM t) FROM generate_series(0, 4) p",
            AGGREGATE,
        )
        self.assertIn(
            "not between", self.same("SELECT percentile_cont(2) WITHIN GROUP (ORDER BY v) FROM t GROUP BY k", AGGREGATE)
        )

    def test_collected_rows_stay_within_the_limit(self):
        self.sql(*LITTLE_MEMORY)
        aggregate = self.node("SELECT k, string_agg(code, '' ORDER BY code) FROM t GROUP BY 1", AGGREGATE)
        self.assertGreater(aggregate["Rows Handed Back"], 2000)
        self.assertLess(aggregate["Peak Memory Usage"], 2 * 64)

    def assert_left(self, query):
        self.assertNotIn("ERROR", self.same(query))
        self.assertFalse(nodes(explain(self.session, query), AGGREGATE), query)

    def test_ties_that_could_show_stay_with_the_server(self):
        for call in ("string_agg(code, '' ORDER BY v)", "array_agg(DISTINCT wait)", "array_agg(f ORDER BY f)"):
            self.assert_left(f"SELECT {call} FROM t GROUP BY k ORDER BY k")
        self.assert_left("SELECT mode() WITHIN GROUP (ORDER BY name) FROM t GROUP BY k ORDER BY k")
        self.assert_left("SELECT g::text FROM (SELECT wait, count(*) FROM t GROUP BY ROLLUP (wait)) g ORDER BY 1")

    def test_a_primary_key_may_tie_as_another_type(self):
        self.sql(
            "CREATE TEMP TABLE words (s text PRIMARY KEY, k int)",
            "INSERT INTO words SELECT a || id || b, k FROM t, unnest('{a,A}'::text[]) a, unnest(ARRAY['', ' ']) b",
        )
        for key in ("s::citext", "s::bpchar", "s USING ~<~"):
            self.assert_left(f"SELECT md5(string_agg(s, '' ORDER BY {key})) FROM words GROUP BY k ORDER BY k")
            self.same(f"SELECT DISTINCT ON (k) k, s FROM words ORDER BY k, {key}")

    def test_a_users_ordered_set_call_gets_its_rows_unsorted(self):
        self.sql("CREATE AGGREGATE pg_temp.listed(ORDER BY int) (SFUNC = array_append, STYPE = int[])")
        self.assert_left("SELECT md5((pg_temp.listed() WITHIN GROUP (ORDER BY v))::text) FROM t")

    def test_a_percentile_shows_the_servers_zero(self):
        zero = "CASE WHEN id % 2 = 0 THEN '-0'::float8 ELSE 0 END"
        self.assertEqual(
            self.same(f"SELECT percentile_disc(0.25) WITHIN GROUP (ORDER BY {zero}) FROM t WHERE id <= 100", AGGREGATE),
            "0",
        )

    def test_a_key_that_only_says_it_hashes(self):
        self.sql(
            "CREATE FUNCTION same_point(point, point) RETURNS bool IMMUTABLE LANGUAGE internal AS 'point_eq'",
            "CREATE FUNCTION by_x(a point, b point) RETURNS int IMMUTABLE RETURN btfloat8cmp(a[0], b[0])",
            "CREATE OPERATOR = (LEFTARG = point, RIGHTARG = point, FUNCTION = same_point, HASHES)",
            "CREATE OPERATOR CLASS by_x DEFAULT FOR TYPE point USING btree AS OPERATOR 1 <<, OPERATOR 3 =, "
            "OPERATOR 5 >>, FUNCTION 1 by_x(point, point)",
        )
        self.assert_left("SELECT count(*) FROM t GROUP BY point(k, 0) ORDER BY 1")

    def test_grouping_sets(self):
        calls = "count(*), sum(price), avg(v), stddev(v), min(code), count(f) FILTER (WHERE v > 0), grouping(k)"
        for method in ("enable_sort = off", "enable_hashagg = off", "enable_hashagg = on"):
            self.sql("RESET enable_sort", f"SET {method}")
            for sets in listed(SETS):
                query = f"SELECT g::text FROM (SELECT k, {calls} FROM t GROUP BY {sets} HAVING sum(v) > 0) g ORDER BY 1"
                with self.subTest(query, method=method):
                    self.same_everywhere(query, AGGREGATE)
                    self.assert_folded(query)
        self.assertEqual(self.same("SELECT k, count(*) FROM t WHERE v > 9999 GROUP BY ROLLUP (k)", AGGREGATE), "NULL|0")

    def test_grouping_sets_keep_calls_that_cannot_be_combined(self):
        for call in ("sum(f)", "count(DISTINCT v)", "md5(string_agg(code, ''))"):
            self.assert_left(f"SELECT k, {call} FROM t GROUP BY ROLLUP (k) ORDER BY 1, 2")

    def test_a_prepared_rollup_follows_the_setting(self):
        self.sql(
            "SET enable_hashagg = off",
            "PREPARE p AS SELECT k, j, avg(price) FROM t GROUP BY ROLLUP (k, j) ORDER BY 1, 2, 3",
        )
        answers = set()
        for enabled in (True, False, True):
            self.sql(f"SET heapscan.enabled = {enabled}")
            answers.add(self.sql("EXECUTE p"))
            self.assertEqual(AGGREGATE in self.sql("EXPLAIN (VERBOSE) EXECUTE p"), enabled)
        self.assertEqual(len(answers), 1)
