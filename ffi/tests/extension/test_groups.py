"""GROUP BY, DISTINCT and the aggregates of reports give the server's answers, in any amount of memory."""

from extension import AGGREGATE, PARALLEL, SCAN, ExtensionTest, explain, nodes

LITTLE_MEMORY = ["SET work_mem = '64kB'", "SET hash_mem_multiplier = 1"]
HASHED, SORTED = "SET enable_sort = off", "SET enable_hashagg = off"
SPREADS = ["variance", "var_samp", "var_pop", "stddev", "stddev_samp", "stddev_pop"]
LONG_ONE = "1." + "0" * 50


class Groups(ExtensionTest):
    SETUP = (
        """CREATE TABLE t AS SELECT g AS id, g % 7 AS few, nullif(g * 37 % 5003, 9) AS many, (g % 301 - 150)::int2 AS s,
               g::int8 * 922337203685477 % 9223372036854775 * 1000 AS l, (g % 97 / 7.0)::float4 AS r,
               g / 3.0::float8 AS f,
               round(g / 13.0 - 300, g % 5) AS n, g % 11 = 0 AS flag, 'a long shared prefix ' || g % 3001 AS name,
               repeat('x', g % 130) || g % 10 AS body, ('k' || g % 3 || repeat(' ', g * 7 % 120))::bpchar AS padded
           FROM generate_series(1, 10000) g""",
        "ALTER TABLE t ADD PRIMARY KEY (id)",
        f"""CREATE TABLE odd AS SELECT g AS id, g % 3 AS few,
               (ARRAY['{LONG_ONE}', '1.0', '1e50', '1e-30', '2.50', '1e37', '9e37', '1e50'])[g % 8 + 1]::numeric AS n,
               CASE WHEN g IN (70, 71) THEN 1.7e308 ELSE g END::float8 AS f FROM generate_series(0, 200) g""",
        "CREATE TABLE parted (LIKE t) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (6000)",
        "CREATE TABLE high PARTITION OF parted DEFAULT",
        "INSERT INTO parted TABLE t",
        "CREATE SEQUENCE calls",
        # Not declared volatile, which would leave a hashed aggregate to the server.
        "CREATE FUNCTION tally(int) RETURNS int8 LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN nextval('calls'); END $$",
        "VACUUM ANALYZE t, odd, parted",
    )

    def same_groups(self, query):
        return self.same(f'SELECT g::text COLLATE "C" FROM ({query} OFFSET 0) g ORDER BY 1', AGGREGATE)

    def grouping(self, query):
        """The batch aggregate, after a check that no server's node has done its work."""
        plan = explain(self.session, query, "ANALYZE")
        self.assertTrue(all(scan["Folds into Aggregate"] for scan in nodes(plan, SCAN)), query)
        (node,) = nodes(plan, AGGREGATE)
        self.assertFalse(nodes(node, "Sort"), query)
        return node

    def test_statistics_plain_grouped_and_partial(self):
        exact = [f"{spread}({column})" for spread in SPREADS for column in ("s", "many", "l", "n", "few - few")]
        exact += [f"bit_{each}({column})" for each in ("and", "or") for column in ("s", "many", "l")]
        exact += ["bool_and(flag)", "every(id > 0)", "bool_or(flag)", "bool_or(many > 9999)"]
        exact += [f'{each}({column} COLLATE "C")' for each in ("min", "max") for column in ("name", "body")]
        ordered = [f"{spread}({column})" for spread in SPREADS for column in "rf"] + ["min(padded)", "max(padded)"]
        for settings, calls in [([HASHED], exact + ordered), (PARALLEL, exact)]:
            self.sql(*settings)
            for rest in ["", "WHERE id + 0 < 0", "WHERE id + 0 = 5", "GROUP BY few", "WHERE id + 0 < 900 GROUP BY s"]:
                query = f"SELECT {', '.join(calls)} FROM t {rest}"
                self.same_groups(query)
                self.assertNotIn("Row-by-Row Calls", self.node(query, AGGREGATE))

    def test_values_that_are_too_long_for_a_state_or_a_key(self):
        self.sql(HASHED)
        for rest in ["", "GROUP BY few", "WHERE id > 0 GROUP BY few"]:
            self.same_groups(f"SELECT sum(n), avg(n), variance(n), stddev(n), min(n), max(n) FROM odd {rest}")
            self.same_groups(f"SELECT count(DISTINCT n) FROM odd {rest}")
        self.assertIn(f"({LONG_ONE},51)", self.same_groups("SELECT n, count(*) FROM odd GROUP BY n"))
        self.assertIn("(1.0,50)", self.same_groups("SELECT n, count(*) FROM odd WHERE id > 0 GROUP BY n"))

    def test_a_call_without_a_kernel_leaves_the_others_theirs(self):
        self.sql(HASHED)
        for rest in ["", "GROUP BY few"]:
            query = f"SELECT sum(n), string_agg(name, ','), corr(f, id), sum(tally(id) * 0) FROM t {rest}"
            self.same_groups(query)
            self.assertEqual(len(self.grouping(query)["Row-by-Row Calls"]), 3)

    def test_an_overflow_comes_between_the_same_volatile_calls(self):
        self.sql(HASHED)
        for query in [
            "SELECT sum(f), max(nextval('calls')) FROM odd",
            "SELECT max(tally(id)), sum(f) FROM odd GROUP BY id > 9",
            "SELECT sum(f) FROM odd WHERE tally(id) > 0 GROUP BY id > 9",
        ]:
            self.assertIn("overflow", self.same_calls(query, "calls"))
            self.assertTrue(nodes(explain(self.session, query), AGGREGATE))

    def test_volatile_calls_are_the_servers_when_it_spills(self):
        self.sql(HASHED, "SET enable_material = off", "SET hash_mem_multiplier = 1")
        # With 64kB the server itself spills other rows from one run to the next.
        for memory in ["256kB", "512kB"]:
            self.sql(f"SET work_mem = '{memory}'")
            for groups in [
                "SELECT many, count(*), sum(nextval('calls')) AS total FROM t GROUP BY 1",
                "SELECT many, count(*), sum(id) FILTER (WHERE nextval('calls') % 4 > 0) AS total FROM t GROUP BY 1",
                "SELECT many, sum(id) AS total FROM t WHERE nextval('calls') % 3 > 0 GROUP BY 1",
                "SELECT many, sum(id) AS total FROM parted WHERE nextval('calls') % 3 > 0 GROUP BY 1",
            ]:
                once = f"SELECT sum(many * total) FROM ({groups}) g"
                rescanned = f"SELECT (SELECT sum(many * total * p) FROM ({groups}) g) FROM generate_series(1, 3) p"
                for query in (once, rescanned):
                    with self.subTest(memory=memory, query=query):
                        self.assertNotIn("ERROR", self.same_calls(query, "calls"))

    def test_plan_shapes(self):
        queries = [
            "SELECT few, many, count(*), sum(n) FILTER (WHERE flag) FROM {} GROUP BY 1, 2 ORDER BY 2 DESC, 1",
            "SELECT id + many, avg(l) FROM {} GROUP BY 1 HAVING count(*) > 1 ORDER BY 1 NULLS FIRST",
            "SELECT DISTINCT name, few FROM {} ORDER BY 1, 2",
            "SELECT name FROM {} GROUP BY name ORDER BY name",
            "SELECT few, count(DISTINCT name), sum(DISTINCT many), count(*) FROM {} GROUP BY few ORDER BY few",
            "SELECT count(DISTINCT name), count(DISTINCT many), avg(DISTINCT s) FROM {}",
        ]
        for settings in [[], [SORTED], LITTLE_MEMORY, ["RESET enable_hashagg"]]:
            self.sql(*settings)
            for query in queries:
                self.same(query.format("t"), AGGREGATE)
                self.grouping(query.format("t"))
                self.same(query.format("parted"))
        self.assertEqual(self.grouping("SELECT few FROM parted GROUP BY few")["Groups"], 7)

    def test_columns_that_depend_on_the_key(self):
        self.sql("SET enable_indexscan = off")
        for settings in [[], LITTLE_MEMORY, [SORTED]]:
            self.sql(*settings)
            self.same_groups("SELECT id, body, ARRAY[n], grouping(id), count(*) FROM t GROUP BY id")

    def test_memory_stays_within_the_limit_whatever_the_estimate(self):
        self.sql("CREATE TEMP TABLE grown AS SELECT g % 10 AS k, g / 7.0::float8 AS f FROM generate_series(1, 99) g")
        self.sql("ANALYZE grown", "INSERT INTO grown SELECT g % 20011, g / 7.0 FROM generate_series(1, 60000) g")
        self.sql(HASHED, *LITTLE_MEMORY)
        for calls in ["sum(f), avg(f)", "count(*), array_agg(f)"]:
            query = f"SELECT k, {calls} FROM grown GROUP BY k"
            self.same_groups(query)
            node = self.grouping(query)
            self.assertEqual(node["Group Key"], ["k"])
            self.assertEqual((node["Groups"], node["Rows Handed Back"]), (20011, 0))
            self.assertGreater(node["Disk Usage"], 0)
        self.assertLessEqual(self.grouping("SELECT k, sum(f) FROM grown GROUP BY k")["Peak Memory Usage"], 64)

    def test_the_servers_table_takes_only_what_a_full_one_leaves(self):
        self.sql("CREATE TEMP TABLE keys AS SELECT generate_series(1, 200000) AS k", "ANALYZE keys")
        self.sql(HASHED, "SET work_mem = '2MB'", "SET hash_mem_multiplier = 1")
        # It gets the other rows from the second run on, in case it can keep their groups.
        query = "SELECT (SELECT k FROM keys GROUP BY k HAVING count(*) >= p LIMIT 1) FROM (VALUES (0), (1)) v (p)"
        self.assertGreater(self.grouping(query)["Rows Handed Back"], 100000)
        self.sql("BEGIN", f"DECLARE c CURSOR FOR {query}", "FETCH 2 FROM c")
        taken = self.sql("SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name = 'HashAgg meta context'")
        # It is left an eighth of the limit, and learns that only after it has doubled.
        self.assertLess(int(taken), 2 * 1024 * 1024 // 4)

    def test_rows_are_spilled_without_the_columns_that_nothing_reads(self):
        others = ", ".join(f"g AS c{i}" for i in range(200))
        self.sql(f"CREATE TEMP TABLE wide AS SELECT {others}, g AS k FROM generate_series(1, 20000) g")
        self.sql("CREATE TEMP TABLE narrow AS SELECT c7, k FROM wide", "ANALYZE wide, narrow", HASHED, *LITTLE_MEMORY)
        query = "SELECT k, sum(c7) FILTER (WHERE k > 9) FROM {} GROUP BY k"
        self.same_groups(query.format("wide"))
        wide, narrow = (self.grouping(query.format(table))["Disk Usage"] for table in ("wide", "narrow"))
        self.assertLess(wide, 1.2 * narrow)

    def test_the_replaced_sort_finds_its_keys_among_fewer_columns(self):
        self.sql(SORTED, *LITTLE_MEMORY)
        for key in ("name", "many"):
            query = f"SELECT {key}, count(*) FROM (SELECT s, {key}, few FROM t ORDER BY {key}) s GROUP BY {key}"
            self.same(f"{query} ORDER BY 1", AGGREGATE)
            node = self.grouping(query)
            self.assertTrue(node["Sorts Groups"] and node["Rows Handed Back"] > 0, node)

    def test_a_sort_stays_if_statistics_show_that_most_of_its_groups_would_not_fit(self):
        self.sql(SORTED, "SET enable_indexscan = off", "SET enable_indexonlyscan = off", "SET heapscan.adaptive = on")
        crowded = ["SELECT id, count(*) FROM {} GROUP BY id", "SELECT DISTINCT few, l FROM {}"]
        others = ["SELECT id / 5000, count(*) FROM {} GROUP BY 1", "SELECT DISTINCT few, s FROM {}"]
        for settings, left_alone in [([], []), (LITTLE_MEMORY, crowded)]:
            self.sql(*settings)
            for query in crowded + others:
                for table in ("t", "parted"):
                    plan = explain(self.session, query.format(table))
                    self.assertTrue(nodes(plan, SCAN))
                    self.assertEqual(bool(nodes(plan, AGGREGATE)), query not in left_alone, (query, table))

    def test_a_copied_state_keeps_nothing_of_the_calls_after_it(self):
        query = "SELECT few, max(ARRAY[id]), max(length(repeat(name, 50))) FROM t GROUP BY few"
        self.same_groups(query)
        self.assertLess(self.grouping(query)["Peak Memory Usage"], 200)

    def test_rescans_gather_again_only_if_a_parameter_has_changed(self):
        self.sql("SET enable_material = off", "SET enable_memoize = off")
        for settings in [[], [SORTED], LITTLE_MEMORY, ["RESET enable_hashagg", HASHED]]:
            self.sql(*settings)
            for inner in ["sum(id) FROM t WHERE few > p GROUP BY many", "sum(id + p) FROM t GROUP BY many"]:
                self.same_groups(f"SELECT * FROM generate_series(1, 3) p, LATERAL (SELECT many, {inner}) i")
            unchanged = (
                "SELECT * FROM generate_series(1, 3) p LEFT JOIN (SELECT {0}, sum(n) FROM t GROUP BY 1) i ON {0} > p"
            )
            self.same_groups(unchanged.format("many"))
            self.assertEqual(self.node(unchanged.format("few"))["Actual Loops"], 1)

    def test_a_sorted_group_that_is_never_read_raises_no_error(self):
        self.sql(SORTED)
        query = "SELECT few, sum(id * (few * 10000000)) FROM t GROUP BY few ORDER BY few"
        self.assertEqual(self.same(f"{query} LIMIT 1"), "0|0")
        self.assertIn("out of range", self.same(query, AGGREGATE))
        self.assertEqual(self.sql("BEGIN", f"DECLARE c CURSOR FOR {query}", "FETCH 1 FROM c"), "0|0")

    def test_other_nodes_than_a_limit_leave_sorted_groups_unread(self):
        self.sql(SORTED, "SET enable_mergejoin = off", "SET enable_nestloop = off")
        total = "sum(1 / (few - 6))"
        ranked = f"SELECT {total}, row_number() OVER (ORDER BY few) AS n FROM t GROUP BY few"
        nothing = "SELECT few FROM (SELECT few FROM t ORDER BY md5(id::text) OFFSET 0) s WHERE few + 0 = -1"
        for query in [
            f"SELECT * FROM ({ranked}) s WHERE n <= 1",
            f"SELECT * FROM (SELECT few, {total} FROM t GROUP BY few) s JOIN ({nothing}) e USING (few)",
        ]:
            self.assertNotRegex(self.same(query), "^ERROR", query)

    def test_a_prepared_plan_gets_its_sort_back(self):
        self.sql(SORTED, "PREPARE p AS SELECT DISTINCT few FROM t ORDER BY few DESC")
        for _ in range(2):
            self.assertEqual(self.same("EXECUTE p", AGGREGATE).split(), list("6543210"))
