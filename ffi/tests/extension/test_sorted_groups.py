"""An aggregate that has replaced a Sort gives the server's values and errors, in about the server's memory."""

import functools

from extension import AGGREGATE, PARALLEL, SCAN, ExtensionTest, explain, nodes

LITTLE_MEMORY = ["SET work_mem = '64kB'", "SET hash_mem_multiplier = 1"]
MEGABYTE = 1024 * 1024


class SortedGroups(ExtensionTest):
    SETUP = (
        """CREATE TABLE t AS SELECT g AS id, g % 100 AS k, hashint4(g) % 3000 AS a, 'v' || g % 2500 AS s,
               (g % 1000)::numeric AS v, timestamptz '2025-01-01' + g * interval '20 min' AS at,
               CASE WHEN g % 100 = 99 THEN 1.7e308 ELSE g END::float8 AS f
           FROM generate_series(1, 10000) g""",
        """CREATE TABLE cancelling AS SELECT g % 2 AS k, g + 10 AS step, 0::float8 AS x, 1.0 AS n
           FROM generate_series(1, 1000) g UNION ALL
           SELECT k, step, x, n FROM generate_series(0, 1) k,
               (VALUES (3, 1, 1.00), (1, 1e20, 1.000), (2, -1e20, 1)) v (step, x, n)""",
        "CREATE TABLE message AS SELECT g AS thread, 1 AS author, 'a' AS body FROM generate_series(1, 1000) g",
        "INSERT INTO message SELECT g, g % 3, repeat('b', 100000) || g % 7 FROM generate_series(1, 1000) g",
        "INSERT INTO message SELECT g, g % 5, repeat('b', 100000) || g % 3 FROM generate_series(1, 1000) g",
        # Equal values that are stored in different ways, on both sides of the length from which they are the server's.
        "CREATE TABLE stored (id int, k int, body text, padded bpchar)",
        *(
            f"""ALTER TABLE stored ALTER body SET STORAGE {storage}, ALTER padded SET STORAGE {storage};
                INSERT INTO stored SELECT g, g % 3, repeat('x', size) || g % 5, g % 4 || repeat(' ', size)
                FROM generate_series(1, 40) g, unnest('{{3, 500, 511, 512, 3000}}'::int[]) size"""
            for storage in ("plain", "extended", "external")
        ),
        "CREATE TABLE parted (LIKE t) PARTITION BY HASH (id)",
        *(f"CREATE TABLE part_{n} PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER {n})" for n in range(2)),
        "INSERT INTO parted TABLE t",
        "CREATE SEQUENCE calls",
        "CREATE TABLE totals (id int DEFAULT nextval('calls'), total int8)",
        """CREATE FUNCTION memory() RETURNS int8 LANGUAGE plpgsql SET jit = off
           AS 'BEGIN RETURN (SELECT sum(total_bytes) FROM pg_get_backend_memory_contexts()); END'""",
        "VACUUM ANALYZE",
    )

    def setUp(self):
        super().setUp()
        self.sql("SET enable_hashagg = off")

    def batched(self, query):
        self.assertNotRegex(self.same(query, AGGREGATE), "^ERROR")
        return nodes(explain(self.session, query, "ANALYZE"), AGGREGATE)[-1]

    def same_fetches(self, query, *steps):
        def run():
            self.sql("BEGIN", "SET LOCAL app.least = '0'", f"DECLARE c CURSOR FOR {query}")
            outputs = [self.session.attempt(step) for step in steps]
            self.sql("ROLLBACK")
            return outputs

        stock, batched = self.off_and_on(run)
        self.assertEqual(batched, stock, query)
        self.assertTrue(nodes(explain(self.session, query), AGGREGATE), query)
        return stock

    def test_a_chart_with_a_limit_is_batched(self):
        recent = "count(*) FILTER (WHERE k > 5 AND at < now() - interval '1 day')"
        for call in ["sum(v - 1)", recent, "sum(v) FILTER (WHERE id > (SELECT 7))"]:
            node = self.batched(f"SELECT date_trunc('month', at), {call} FROM t GROUP BY 1 ORDER BY 1 LIMIT 10000")
            self.assertEqual((node["Sorts Groups"], node["Groups"]), (True, 5))
            # The first page shows that a value is needed.
            self.assertLess(node["Rows Handed Back"], 150)

    def test_an_immutable_function_may_follow_a_setting_between_two_groups(self):
        steps = ["FETCH 2 FROM c", "SET LOCAL extra_float_digits = -9", "FETCH 2 FROM c"]
        query = "SELECT k, sum(length((f / 7)::text)) FROM t GROUP BY k ORDER BY k"
        first, _, second = self.same_fetches(query, *steps)
        self.assertLess(2 * int(second.split("|")[-1]), int(first.split("|")[-1]))

    def test_an_error_comes_only_with_its_group(self):
        for call in [
            "sum(id / (k - 99))",
            "max(CASE WHEN k = 99 THEN (SELECT id FROM t) END)",
            "count(*) FILTER (WHERE k = 99 AND id = current_setting('app.unset')::int)",
            "count(*) FILTER (WHERE k = 99 AND at > now() - interval '170000000 years')",
            "count(*) FILTER (WHERE k = 99 AND at > date_trunc('timezone', now()))",
        ]:
            for table in ("t", "parted"):
                with self.subTest(call=call, table=table):
                    query = f"SELECT k, count(DISTINCT id), {call} FROM {table} GROUP BY k ORDER BY k"
                    self.assertEqual(self.batched(f"{query} LIMIT 99")["Groups"], 99)
                    self.assertRegex(self.same(f"{query} LIMIT 100", AGGREGATE), "^ERROR")
                    fetched = self.same_fetches(query, "FETCH 99 FROM c", "FETCH 1 FROM c")
                    self.assertEqual([each.startswith("ERROR") for each in fetched], [False, True])

    def test_workers_leave_an_overflow_to_its_group(self):
        self.sql(*PARALLEL, "SET max_parallel_workers = 0")
        query = "SELECT k, sum(f) FROM t GROUP BY k ORDER BY k LIMIT {}"
        self.batched(query.format(50))
        self.assertIn("overflow", self.same(query.format(100), AGGREGATE))

    def test_nodes_that_may_leave_groups_unread(self):
        self.sql("RESET enable_hashagg")
        groups = "SELECT k, count(DISTINCT id) + sum(id / (k - 99) + {}) AS s FROM t GROUP BY k ORDER BY k"
        self.batched(f"SELECT k, s, count(*) FROM ({groups.format(0)}) g GROUP BY GROUPING SETS ((k), (s)) LIMIT 2")
        self.sql("SET enable_mergejoin = off", "CREATE TEMP TABLE one AS SELECT 1 AS x", "ANALYZE one")
        query = f"""SELECT count(g) FROM one LEFT JOIN LATERAL ({groups.format("x")}) g ON true
                    WHERE coalesce(k, 0) IN (SELECT id FROM t WHERE id + 0 = -1 OFFSET 0)"""
        self.same(query, AGGREGATE)

    def test_volatile_calls_come_before_the_error(self):
        for query in [
            "SELECT k, sum(id / (k - 50)) FROM t WHERE nextval('calls') > 0 GROUP BY k",
            "SELECT k, sum(id / (k - 50)), nextval('calls') FROM t GROUP BY k",
            "INSERT INTO totals (total) SELECT sum(id / (k - 50)) FROM t GROUP BY k",
        ]:
            self.assertIn("division by zero", self.same_calls(query, "calls"))
            self.assertTrue(nodes(explain(self.session, query), AGGREGATE))

    def test_a_subquery_hides_a_volatile_call(self):
        number = "(SELECT nextval('calls') WHERE id > 0)"
        self.same_calls(f"SELECT count(DISTINCT a), sum(id * {number}) FROM t", "calls")
        self.sql("RESET enable_hashagg", "SET enable_sort = off", "SET enable_material = off", "SET work_mem = '64kB'")
        groups = f"SELECT a % 700 AS k, count(*) FROM t WHERE {number} % 7 > 0 GROUP BY 1"
        self.same_calls(f"SELECT count(*) FROM generate_series(1, 3) p LEFT JOIN ({groups}) g ON k <> p", "calls")

    def test_a_setting_changes_between_two_groups(self):
        query = "SELECT k, count(*) FILTER (WHERE id > current_setting('app.least')::int) FROM t GROUP BY k"
        fetched = self.same_fetches(query, "FETCH 1 FROM c", "SET app.least = '5000'", "FETCH 1 FROM c")
        self.assertEqual(fetched, ["0|100", "", "1|50"])
        self.sql("SET app.least = '0'")
        self.assertEqual(self.batched(query)["Rows Handed Back"], 0)

    def test_the_sort_stays_if_its_order_can_show(self):
        queries = [f"SELECT k, {call} FROM cancelling GROUP BY k" for call in ("sum(x)", "avg(x)", "corr(x, step)")]
        queries += ["SELECT k, count(DISTINCT step), sum(x) FROM cancelling GROUP BY k"]
        if self.version >= 16:
            queries += ["SELECT k, count(DISTINCT step), max(n) FROM cancelling GROUP BY k"]
            queries += ["SELECT n, count(DISTINCT step) FROM cancelling GROUP BY n"]
        for query in queries:
            self.same(query)
            self.assertFalse(nodes(explain(self.session, query), AGGREGATE), query)

    def test_a_group_may_have_rows_in_the_table_and_in_the_sort(self):
        self.sql(*LITTLE_MEMORY)
        calls = [
            "count(DISTINCT a), count(DISTINCT s), sum(DISTINCT id), count(*), sum(v)",
            "count(DISTINCT s) FILTER (WHERE id % 2 = 0), "
            "count(DISTINCT a + pg_column_size(id)) FILTER (WHERE id > 9), avg(id)",
            "count(DISTINCT id), bit_xor(id), sum(v * 1e30), variance(v * 1e20), max(repeat(s, 30)), bit_or(id::bit)",
        ]
        for each in calls:
            for key in ("k % 2", "k", "a"):
                for table in ("t", "parted"):
                    query = f"SELECT {key}, {each} FROM {table} GROUP BY 1 ORDER BY 1"
                    node = self.batched(query)
                    self.assertTrue(node["Groups"] > 0 and node["Rows Handed Back"] > 0, node)

    def test_deferred_values_of_each_type_are_known_from_the_table(self):
        values = ["a::int2", "a::oid", '(a % 128)::"char"', "a * -0.0::float8", "a::float4", "v", "round(v, id % 60)"]
        values += ["s::name", "s::char(9)", "s::bytea", "md5(s)::uuid", "at", "a > 0"]
        columns = ", ".join(f"{value} AS c{number}" for number, value in enumerate(values))
        self.sql(f"CREATE TEMP TABLE typed AS SELECT id, k, {columns} FROM t", "ANALYZE typed", *LITTLE_MEMORY)
        for number in range(len(values)):
            for calls in (
                f"count(DISTINCT c{number}), count(DISTINCT id)",
                f"count(DISTINCT id), count(DISTINCT c{number})",
            ):
                for key in ("k % 2", "k"):
                    node = self.batched(f"SELECT {calls} FROM typed GROUP BY {key}")
                    self.assertIn(node["Rows Handed Back"], range(1, 9950))

    def test_a_rescan_adds_the_deferred_rows_once(self):
        self.sql(*LITTLE_MEMORY, "SET enable_material = off", "SET enable_memoize = off")
        groups = "SELECT k, count(DISTINCT id), count(*), sum(v * 1e30) FROM t GROUP BY k"
        query = f"SELECT * FROM generate_series(1, 3) p LEFT JOIN ({groups}) g ON k > p"
        self.assertEqual(self.batched(query)["Actual Loops"], 3)
        self.assertEqual(self.node(query)["Actual Loops"], 1)

    def test_a_rescan_sees_what_a_subquery_in_a_call_reads(self):
        self.sql("SET enable_material = off")
        for calls, rest in [("sum((SELECT k + y))", ""), ("sum(k + y)", ""), ("sum(k + y)", "GROUP BY k % 2")]:
            groups = f"SELECT count(DISTINCT k) AS n, {calls} AS total FROM t {rest}"
            inner = f"SELECT sum(total) FROM generate_series(y, y + 1) goal LEFT JOIN ({groups}) s ON n >= goal"
            query = f"SELECT ({inner}) FROM generate_series(1, 3) y"
            self.assertEqual(self.same(query, AGGREGATE).split(), ["1010000", "1030000", "1050000"])

    def test_states_that_grow_stay_within_memory(self):
        for calls in ["max(body) AS last", "max(body) AS last, count(DISTINCT body)", "max(body || 'x') AS last"]:
            groups = f"(SELECT thread, {calls} FROM message GROUP BY thread OFFSET 0) g"
            self.batched(f"SELECT sum(hashtext(last)), count(g) FROM {groups}")
            measure = functools.partial(
                self.sql, f"SELECT max(memory()) FILTER (WHERE thread = 900), count(g) FROM {groups}"
            )
            stock, batched = self.off_and_on(measure)
            self.assertLess(int(batched.split("|")[0]), int(stock.split("|")[0]) + 12 * MEGABYTE, calls)

    def test_calls_on_one_argument_share_a_sorts_memory(self):
        self.sql("SET work_mem = '1MB'", "SET jit = off")
        calls = ", ".join(f"count(DISTINCT s) FILTER (WHERE k < {number + 2})" for number in range(16))
        self.sql(
            "CREATE TEMP TABLE wide AS SELECT g % 2 AS k, g || repeat('x', 90) AS s FROM generate_series(1, 40000) g"
        )
        # It measures at one of a group's last rows.
        taken = "max(CASE WHEN s ~ '^39999x' THEN pg_temp.taken(k) END)"
        query = f"SELECT {taken}, {calls} FROM wide GROUP BY k ORDER BY k DESC"
        self.sql(
            "ANALYZE wide",
            "CREATE FUNCTION pg_temp.taken(int) RETURNS int8 LANGUAGE sql IMMUTABLE AS 'SELECT memory()'",
        )
        self.assertTrue(nodes(explain(self.session, query), AGGREGATE))
        stock, batched = self.off_and_on(lambda: int(self.sql(query).split("|")[0]))
        self.assertLess(batched, stock + 9 * MEGABYTE)

    def test_long_values_are_sorted_as_they_are_stored(self):
        self.sql("SET temp_file_limit = '10MB'", *LITTLE_MEMORY)
        self.batched("SELECT count(DISTINCT body) FROM message")
        self.batched("SELECT author, count(DISTINCT body) FROM message GROUP BY 1")

    def test_equal_values_are_one_however_they_are_stored(self):
        for settings in [[], LITTLE_MEMORY, ["RESET enable_hashagg", "SET enable_sort = off"]]:
            self.sql(*settings)
            for key, count in (("body", 25), ("padded", 4)):
                groups = f"SELECT count(*) AS n FROM stored GROUP BY {key}"
                self.assertEqual(self.same(f"SELECT count(*), sum(n) FROM ({groups}) g", AGGREGATE), f"{count}|600")
            self.same("SELECT count(DISTINCT body), md5(max(body)), min(body) FROM stored", AGGREGATE)
            self.same("SELECT k, count(DISTINCT body), md5(max(body)) FROM stored GROUP BY k ORDER BY k", AGGREGATE)
            self.same("SELECT count(DISTINCT padded) FROM stored")

    def test_no_value_is_fetched_more_often_than_by_the_server(self):
        self.sql("CREATE TEMP TABLE lone (id int, body text)", "ALTER TABLE lone ALTER body SET STORAGE external")
        self.sql("INSERT INTO lone SELECT g, repeat(g::text, 3000) FROM generate_series(1, 300) g", "ANALYZE lone")
        fetches = "SELECT pg_stat_get_xact_blocks_fetched(reltoastrelid) FROM pg_class WHERE relname = 'lone'"

        def fetches_of(query):
            before, after = self.sql("BEGIN", fetches), self.sql(query, fetches)
            self.sql("COMMIT")
            return int(after) - int(before)

        for groups in [
            "count(DISTINCT body) FROM lone GROUP BY id",
            "max(body) FROM lone GROUP BY id",
            "1 FROM lone GROUP BY id, body",
        ]:
            query = f"SELECT count(n) FROM (SELECT {groups}) g (n)"
            self.batched(query)
            stock, batched = self.off_and_on(functools.partial(fetches_of, query))
            self.assertLessEqual(batched, stock, query)

    def test_a_key_that_the_quals_fix(self):
        for table in ("t", "parted"):
            for calls in ["sum(v), sum(f)", "count(DISTINCT a), bit_xor(id), sum(v)"]:
                query = f"SELECT k, {calls} FROM {table} WHERE k = {{}} GROUP BY k"
                self.assertRegex(self.same(query.format(1), AGGREGATE), r"^1\|")
                self.assertEqual(self.same(query.format(-1), AGGREGATE), "")
                rescanned = f"SELECT g.* FROM generate_series(-1, 2) p, LATERAL ({query.format('1 - abs(p)')}) g"
                self.assertEqual(len(self.same(rescanned, AGGREGATE).split()), 3)
                scans = nodes(explain(self.session, query.format(1), "ANALYZE"), SCAN)
                self.assertTrue(all(scan["Folds into Aggregate"] for scan in scans))
        self.sql(*PARALLEL, "RESET parallel_tuple_cost")
        self.assertEqual(self.same("SELECT k, sum(v) FROM t WHERE k = 1 GROUP BY k", AGGREGATE), "1|45100")

    def test_a_fixed_key_beside_another(self):
        for settings in ([], LITTLE_MEMORY):
            self.sql(*settings)
            self.batched("SELECT id % 2, a, count(*), sum(v) FROM t WHERE id % 2 = 1 GROUP BY 1, 2 ORDER BY 2 DESC")

    def test_two_local_times_equal_one_instant(self):
        self.sql("SET timezone = 'America/New_York'")
        self.sql("CREATE TEMP TABLE gap AS SELECT timestamp '2024-03-10' + id / 10 * interval '1 min' AS at FROM t")
        self.assertTrue(self.same("SELECT at, count(*) FROM gap WHERE at = timestamptz '2024-03-10 03:30' GROUP BY at"))

    def test_an_append_counts_the_rows_that_are_folded_below_it(self):
        for query in [
            "SELECT k, count(*) FROM parted WHERE id > 10 GROUP BY k",
            "SELECT sum(id) FROM parted WHERE id > 10",
        ]:
            self.assertEqual(self.node(query, "Append")["Actual Rows"], 9990)

    def test_rescans_keep_no_memory(self):
        self.sql(
            "SET jit = off", "CREATE TEMP TABLE tag AS SELECT g AS post, g % 7 AS tag FROM generate_series(1, 9) g"
        )
        query = """SELECT max(taken) - min(taken), count(tags)
                   FROM (SELECT CASE WHEN g IN (5000, 25000) THEN memory() END AS taken,
                                ARRAY(SELECT DISTINCT tag FROM tag WHERE post > g % 5 ORDER BY 1) AS tags
                         FROM generate_series(1, 25000) g OFFSET 0) s"""
        self.assertEqual(nodes(explain(self.session, query, "ANALYZE"), AGGREGATE)[-1]["Actual Loops"], 25000)
        self.assertLess(int(self.sql(query).split("|")[0]), MEGABYTE // 4)

    def test_floats_keep_the_sorts_order_in_a_parallel_plan_that_can_have_no_workers(self):
        self.sql(*PARALLEL, "RESET parallel_tuple_cost", "SET max_parallel_workers = 0", "SET enable_hashagg = off")
        self.sql("CREATE TABLE fifths AS SELECT g % 7 AS k, g / 2.5::float8 AS f FROM generate_series(1, 9000) g")
        self.sql("ANALYZE fifths")
        self.same("SELECT k, sum(f) FROM fifths GROUP BY 1 ORDER BY 1", AGGREGATE)
