"""Scans drop the rows that a top-N sort or a hash join above would, and nobody can tell."""

from extension import AGGREGATE, HASH_JOINS, JOIN, LITTLE_MEMORY, PARALLEL, SCAN, ExtensionTest, explain, nodes
from protocol import Protocol

LARGE = 2**31 - 1


class Pruning(ExtensionTest):
    SETUP = (
        """CREATE TABLE facts AS
           SELECT g AS id, nullif(hashint4(g) & 1023, 5) AS k, (g % 100)::int2 AS small,
                  (hashint4(g) % 4000)::int8 << 20 AS wide, date '2020-01-01' + (hashint4(g) & 511) AS day,
                  md5((g % 900)::text)::uuid AS code, 'name ' || g % 700 AS name,
                  round((hashint4(g) & 8191) / 7.0, 2) AS price, g % 3 AS tie
           FROM generate_series(1, 20000) g""",
        "CREATE TABLE picks AS SELECT * FROM facts WHERE id % 1000 = 7",
        "CREATE TABLE parts (LIKE facts) PARTITION BY HASH (id)",
        *(f"CREATE TABLE part_{n} PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER {n})" for n in range(2)),
        "INSERT INTO parts TABLE facts",
        "CREATE TABLE guarded AS TABLE facts",
        "ALTER TABLE guarded ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY few ON guarded USING (id::text ~ '00$')",
        "CREATE ROLE pruning_reader",
        "GRANT SELECT ON guarded, picks TO pruning_reader",
        "VACUUM ANALYZE",
    )

    def setUp(self):
        super().setUp()
        self.sql(*HASH_JOINS)

    def scans(self, query, table="facts"):
        self.assertNotRegex(self.same(query), "^ERROR")
        found = nodes(explain(self.session, query, "ANALYZE"), SCAN)
        return [scan for scan in found if scan["Relation Name"].startswith(table) and scan["Alias"][0] in "fp"]

    def pruned(self, query, table="facts"):
        """The rows that each filter has dropped."""
        return [each["Rows Pruned"] for scan in self.scans(query, table) for each in scan.get("Pruning", [])]

    def assert_mostly_pruned(self, query, table="facts"):
        scans = self.scans(query, table)
        returned = sum(scan["Actual Rows"] * scan["Actual Loops"] for scan in scans)
        self.assertTrue(scans and all(scan.get("Pruning") for scan in scans), query)
        self.assertLess(returned, 8000, query)

    def test_top_n(self):
        for key in ["k", "wide", "day", "code", "name", "price", "price * 2", "k + 1", "tie"]:
            for way in ["", "DESC", "NULLS FIRST", "DESC NULLS LAST"]:
                self.assert_mostly_pruned(f"SELECT id FROM facts ORDER BY {key} {way} LIMIT 7 OFFSET 2")
        self.assert_mostly_pruned("SELECT * FROM facts WHERE name ~ '1' ORDER BY day, tie DESC LIMIT 30")
        self.assert_mostly_pruned("SELECT id FROM parts ORDER BY price LIMIT 5", "part")
        self.assert_mostly_pruned("SELECT f.id FROM facts f LEFT JOIN picks x USING (k) ORDER BY f.day LIMIT 5")

    def test_groups_are_dropped_before_their_rows_are_made(self):
        def pruned(query):
            self.assertNotRegex(self.same(query), "^ERROR")
            aggregates = nodes(explain(self.session, query, "ANALYZE"), AGGREGATE)
            return sum(each["Rows Pruned"] for node in aggregates for each in node.get("Pruning", []))

        groups = 'SELECT name, day, count(*), avg(price), min(code::text COLLATE "C") FROM facts GROUP BY 1, 2'
        for key in ["sum(id) DESC", "4", "4 DESC", "sum(k) NULLS FIRST", "max(wide) - min(id)", "2", "5"]:
            self.assertGreater(pruned(f"{groups} ORDER BY {key}, 1, 2 LIMIT 7"), 10000)
        for having in ["sum(id) % 3 > 0", "sum(id) > (SELECT count(*) FROM picks WHERE k < max(facts.k)) % 2"]:
            self.same(f"{groups} HAVING {having} ORDER BY 4, 1, 2 LIMIT 7")
        outer = "SELECT x.id, q.* FROM picks x, LATERAL ({} ORDER BY sum(id), 1, 2 LIMIT x.id % 3 + 1) q"
        self.assertGreater(pruned(outer.format(groups)), 100000)
        failing = "SELECT id, 1 / (sum(id) - 15000) FROM facts GROUP BY id ORDER BY min(id) LIMIT 3"
        self.assertIn("division by zero", self.same(failing))

    def test_a_sort_that_keeps_no_heap_gets_every_row(self):
        self.assertEqual(sum(self.pruned("SELECT id FROM facts ORDER BY k FETCH FIRST 3 ROWS WITH TIES")), 0)
        self.sql(*LITTLE_MEMORY)
        self.assertEqual(sum(self.pruned("SELECT * FROM facts ORDER BY tie LIMIT 600")), 0)

    def test_join_keys(self):
        for keys in ["k", "wide", "day", "code", "name", "price", "small, day", "name, k"]:
            self.assert_mostly_pruned(f"SELECT count(*), sum(f.id) FROM facts f JOIN picks x USING ({keys})")
        for source in [
            "facts f JOIN picks x ON f.small = x.id",
            "facts f JOIN picks x ON f.k + 1 = x.id::int8 / 20",
            "facts f RIGHT JOIN picks x USING (k)",
            "facts f WHERE k IN (SELECT k FROM picks x)",
        ]:
            self.assert_mostly_pruned(f"SELECT count(*), sum(f.id) FROM {source}")
        self.assert_mostly_pruned("SELECT count(*) FROM parts p JOIN picks x USING (k)", "part")
        for source in ["LEFT JOIN picks x USING (k)", "FULL JOIN picks x USING (k)"]:
            self.assertEqual(self.pruned(f"SELECT count(*), sum(x.id) FROM facts f {source}"), [])

    def test_the_filters_of_a_star_reach_one_scan(self):
        query = "SELECT count(*) FROM facts f JOIN picks x ON f.small = x.k % 100 JOIN picks y ON f.k = y.k"
        counts = self.pruned(query)
        self.assertTrue(len(counts) == 2 and min(counts) > 0, counts)

    def test_several_batches_and_workers(self):
        query = "SELECT count(x.name), count(x.code), sum(f.id) FROM facts f JOIN facts x USING (id) WHERE x.k < 300"
        nested = """SELECT count(*), sum(f.id) FROM facts f
                    JOIN (SELECT x.id FROM facts x JOIN parts y USING (id) WHERE y.k < 99) x USING (id)"""
        for settings in (LITTLE_MEMORY, PARALLEL, ["RESET work_mem"]):
            self.sql(*settings, "SET join_collapse_limit = 1")
            self.assert_mostly_pruned(query)
            self.assert_mostly_pruned(nested)
            (join, *_) = nodes(explain(self.session, query, "ANALYZE"), JOIN)
            self.assertEqual(join["Handed Over"], settings[0] != "RESET work_mem")
            self.assertEqual(join["Parallel Aware"], settings != LITTLE_MEMORY)
        self.assert_mostly_pruned("SELECT f.id FROM facts f JOIN parts x USING (id) ORDER BY f.wide, f.id LIMIT 3")

    def test_rescans_take_the_new_keys(self):
        inner = "SELECT count(*) || ' ' || sum(f.id) FROM facts f JOIN picks x USING (k) WHERE x.tie = n"
        self.assertGreater(sum(self.pruned(f"SELECT ({inner}) FROM generate_series(0, 3) n")), 50000)
        best = "SELECT id FROM facts WHERE day > date '2020-01-01' + 100 * n ORDER BY day LIMIT n"
        self.assertGreater(sum(self.pruned(f"SELECT ARRAY({best}) FROM generate_series(0, 3) n")), 20000)
        self.sql(*PARALLEL, "RESET enable_nestloop", "SET enable_material = off")
        joined = "SELECT count(*) FROM facts f JOIN parts x USING (id) WHERE x.k < 50"
        self.same(f"SELECT * FROM ({joined}) c RIGHT JOIN (VALUES (1), (2), (3)) v ON true")

    def test_a_bound_that_has_rested_is_not_kept_for_the_next_run(self):
        self.sql("SET heapscan.adaptive = on")
        # With -1 each row is better than the last. With 1 all are worse than those.
        best = "SELECT id FROM facts ORDER BY id * sign LIMIT 3"
        runs = "unnest(ARRAY[-1, 1, 1, -1, 1, 1]) sign"
        self.assertGreater(sum(self.pruned(f"SELECT ARRAY({best}) FROM {runs}")), 0)

    def test_a_dropped_row_still_fails(self):
        overflow = f"(f.id + {LARGE - 15000})"
        for query in [
            f"SELECT {overflow} FROM facts f ORDER BY id LIMIT 1",
            f"SELECT id FROM facts f ORDER BY {overflow} LIMIT 1",
            "SELECT (f.id::text || CASE WHEN id = 15000 THEN 'x' ELSE '' END)::int FROM facts f ORDER BY id LIMIT 1",
            f"SELECT count(*) FROM facts f JOIN picks x ON {overflow} = x.id",
            f"SELECT count(*) FROM facts f JOIN picks x ON f.id = x.id - 5000 AND ARRAY[{overflow}] = ARRAY[x.k]",
            "SELECT count(*) FROM facts f JOIN picks x USING (id) WHERE sqrt(15000 - f.id) >= 0",
            f"SELECT f.id FROM facts f JOIN picks x ON f.tie = x.tie AND {overflow} > x.k ORDER BY f.id LIMIT 1",
        ]:
            self.assertRegex(self.same(query), "^ERROR", query)

    def test_an_inner_key_after_a_null_one_is_not_evaluated(self):
        self.sql("CREATE TEMP TABLE odd AS SELECT * FROM (VALUES ('(0,1)'::tid, 1), (NULL, 0)) v (place, divisor)")
        self.sql("ANALYZE odd")
        query = "SELECT count(*) FROM facts f JOIN odd x ON f.ctid = x.place AND f.id = 1 / x.divisor"
        self.assertEqual(self.same(query), "1")

    def test_a_filter_that_drops_little_rests(self):
        self.sql("SET heapscan.adaptive = on")
        query = "SELECT count(*) FROM facts f WHERE k IN (SELECT id FROM facts x WHERE id < 1004)"
        self.assertLess(sum(self.pruned(query)), 150)
        self.sql("SET heapscan.adaptive = off")
        self.assertGreater(sum(self.pruned(query)), 300)

    def test_hidden_rows_are_not_counted(self):
        self.sql("SET ROLE pruning_reader")
        for query in [
            "SELECT count(*) FROM guarded f JOIN picks x ON f.k = x.k AND x.id < 3000",
            "SELECT id FROM guarded f ORDER BY k LIMIT 1",
        ]:
            (count,) = self.pruned(query, "guarded")
            self.assertTrue(100 < count <= 200, count)


class ParallelPruning(ExtensionTest):
    SETUP = (
        "CREATE TABLE fact AS SELECT g % 120000 AS k FROM generate_series(1, 300000) g",
        "CREATE TABLE a AS SELECT g AS id, CASE WHEN g % 20 = 0 THEN g END AS k FROM generate_series(1, 120000) g",
        "CREATE TABLE b AS SELECT g AS id, g AS at FROM generate_series(1, 120000) g",
        "CREATE TABLE runs AS SELECT generate_series(1, 6) AS run",
        "CREATE INDEX ON a (id)",
        "CREATE INDEX ON b (at)",
        # A sample of the rows would leave the plan to chance.
        "SET default_statistics_target = 1000",
        "VACUUM ANALYZE",
    )

    def setUp(self):
        super().setUp()
        self.sql(*HASH_JOINS, *PARALLEL, "SET min_parallel_index_scan_size = 0", "SET jit = off")

    def test_a_rescan_does_not_take_one_process_for_all(self):
        """The inner side is a parallel join, and most of its keys are NULL."""
        self.sql(
            "SET enable_nestloop = on",
            "SET enable_material = off",
            "SET random_page_cost = 1",
            "SET join_collapse_limit = 1",
        )
        joined = """SELECT count(*) AS rows FROM fact f JOIN (a JOIN b ON a.id = b.id AND a.id < 40000 AND b.at < 30000)
                    ON f.k = a.k"""
        query = f"SELECT rows FROM runs LEFT JOIN ({joined}) s ON rows > -run WHERE run + 0 > 0"
        plan = explain(self.session, query, "ANALYZE")
        (scan,) = (each for each in nodes(plan, SCAN) if each["Relation Name"] == "fact")
        outer_join, inner_join = nodes(plan, JOIN)
        self.assertTrue(scan["Pruning"] and outer_join["Parallel Aware"] and inner_join["Parallel Aware"])
        self.assertEqual(nodes(plan, "Gather")[-1]["Actual Loops"], 6)
        self.assertEqual(self.same(query).split(), ["4497"] * 6)

    def test_workers_may_have_other_pruners_than_the_leader(self):
        """Without `heapscan.adaptive` this join gets a filter. A portal starts at Bind, and its workers at Execute."""
        query = "SELECT count(*) FROM a JOIN b USING (id)"
        for at_bind, at_execute in [("on", "off"), ("off", "on")]:
            self.sql(f"SET heapscan.adaptive = {at_bind}")
            plan = explain(self.session, query)
            self.assertTrue(nodes(plan, "Gather"))
            self.assertEqual(any("Pruning" in scan for scan in nodes(plan, SCAN)), at_bind == "off")
            with Protocol(self.cluster, self.database) as client:
                client.query("; ".join([*HASH_JOINS, *PARALLEL, f"SET heapscan.adaptive = {at_bind}", "BEGIN"]))
                client.bind("portal", query)
                client.query(f"SET heapscan.adaptive = {at_execute}")
                self.assertEqual(client.execute("portal"), ["120000"])
