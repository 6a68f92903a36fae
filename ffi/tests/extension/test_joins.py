"""Hash joins in batches: their kinds, what takes their pairs, and when they read each side."""

import time

from extension import AGGREGATE, HASH_JOINS, JOIN, LITTLE_MEMORY, PARALLEL, SCAN, ExtensionTest, explain, nodes

SETUP = (
    """CREATE TABLE facts AS
       SELECT g AS id, nullif(hashint4(g) & 1023, 5) AS k, (g % 100)::int2 AS small, 'name ' || g % 700 AS name,
              round((hashint4(g) & 8191) / 7.0, 2) AS price FROM generate_series(1, 20000) g""",
    """CREATE TABLE dims AS SELECT g AS k, g::int8 * 1000003 AS sparse, 'name ' || g AS name, nullif(g % 7, 0) AS kind,
           'label ' || g % 11 AS label FROM generate_series(300, 1200) g""",
    "ALTER TABLE dims ADD PRIMARY KEY (k)",
    "CREATE TABLE repeats AS SELECT g AS id, nullif(g % 400, 3) * 3 AS k, g % 50 AS v FROM generate_series(1, 3000) g",
    "CREATE TABLE parts (LIKE facts) PARTITION BY HASH (id)",
    *(f"CREATE TABLE part_{n} PARTITION OF parts FOR VALUES WITH (MODULUS 3, REMAINDER {n})" for n in range(3)),
    "INSERT INTO parts TABLE facts",
    "CREATE INDEX ON facts (id)",
    """CREATE FUNCTION checked(id int, bad int) RETURNS int STABLE PARALLEL SAFE LANGUAGE plpgsql
       AS $$ BEGIN IF id = bad THEN RAISE 'row % is bad', id; END IF; RETURN id; END $$""",
    "CREATE SEQUENCE counter",
    "VACUUM ANALYZE",
)
TOTALS = "count(*), count(f.id), sum(f.price), count(r.id), sum(r.v * f.small)"


def kinds(qual, version):
    """A query for each kind of join that the planner then picks."""
    on = f"f.k = r.k AND {qual}"
    few, right_on = "(SELECT * FROM repeats r WHERE id + 0 > 0) r", f"f.small = r.id AND {qual}"
    queries = {
        "Inner": f"SELECT {TOTALS} FROM facts f JOIN repeats r ON {on}",
        "Left": f"SELECT {TOTALS} FROM facts f LEFT JOIN repeats r ON {on} WHERE coalesce(r.v, 1) > 0",
        "Right": f"SELECT {TOTALS} FROM facts f RIGHT JOIN repeats r ON {on}",
        "Full": f"SELECT {TOTALS} FROM facts f FULL JOIN repeats r ON {on} WHERE coalesce(f.small, 9) > 3",
        "Anti": f"SELECT count(*), sum(price) FROM facts f WHERE NOT EXISTS (SELECT FROM repeats r WHERE {on})",
        "Right Anti": f"SELECT count(*), sum(v) FROM {few} WHERE NOT EXISTS (SELECT FROM facts f WHERE {right_on})",
        "Semi": f"SELECT count(*), sum(price) FROM facts f WHERE EXISTS (SELECT FROM repeats r WHERE {on})",
        "Right Semi": f"SELECT count(*), sum(v) FROM {few} WHERE EXISTS (SELECT FROM facts f WHERE {right_on})",
    }
    since = {"Right Anti": 16, "Right Semi": 18}
    return {kind: query for kind, query in queries.items() if version >= since.get(kind, 15)}


class JoinTest(ExtensionTest):
    SETUP = SETUP

    def setUp(self):
        super().setUp()
        self.sql(*HASH_JOINS)

    def joins(self, query):
        """Checks the answer, and returns the batch joins from the top down."""
        self.assertNotRegex(self.same(query, JOIN), "^ERROR")
        return nodes(explain(self.session, query, "ANALYZE"), JOIN)


class Kinds(JoinTest):
    def test_each_kind_with_each_kind_of_qual(self):
        met = set()
        for qual in ["true", "f.small > r.v", "checked(f.small + r.v, -1) % 3 = 0"]:
            for query in kinds(qual, self.version).values():
                with self.subTest(query):
                    (join,) = self.joins(query)
                    met.add(join["Join Type"])
                    self.assertGreater(join["Pairs Batched"], 0)
                    self.assertTrue(join["Folds into Aggregate"])
        self.assertEqual(met, set(kinds("", self.version)))

    def test_counts_are_the_servers(self):
        for query in kinds("f.small > r.v", self.version).values():
            stock, batched = self.off_and_on(lambda query=query: explain(self.session, query, "ANALYZE"))
            (theirs,), (ours,) = nodes(stock, "Hash Join"), nodes(batched, JOIN)
            for count in ["Actual Rows", "Rows Removed by Filter"]:
                self.assertEqual(ours.get(count, 0), theirs.get(count, 0), (count, query))
            pruned = sum(each["Rows Pruned"] for each in ours["Plans"][0].get("Pruning", []))
            self.assertEqual(ours["Plans"][0]["Actual Rows"] + pruned, theirs["Plans"][0]["Actual Rows"])
            if ours["Join Type"] in ("Inner", "Left", "Right", "Full", "Right Anti"):
                self.assertEqual(ours["Rows Removed by Join Filter"], theirs["Rows Removed by Join Filter"], query)

    def test_pairs_that_only_the_server_can_decide_keep_their_place(self):
        long = "CASE WHEN r.id % 97 = 0 THEN 1e60 ELSE 1 END * f.small > r.v"
        for query in kinds(long, self.version).values():
            self.joins(query)

    def test_a_qual_is_not_evaluated_after_the_first_match(self):
        # Each key's newest row comes first, and only the older ones would divide by zero.
        self.joins(kinds("f.small / (r.id / 2601) >= 0", self.version)["Semi"])
        self.joins(kinds("f.small / checked(r.id / 2601, 0) >= 0", self.version)["Anti"])

    def test_the_forms_of_the_table(self):
        for keys, form in [
            ("f.k = d.k", "direct"),
            ("f.k * 1000003::int8 = d.sparse", "hashed"),
            ("f.name = d.name", "hashed"),
        ]:
            (join,) = self.joins(f"SELECT d.label, sum(price) FROM facts f JOIN dims d ON {keys} GROUP BY 1 ORDER BY 1")
            self.assertEqual((join["Table"], join["Table Rows"], join["Handed Over"]), (form, 901, False))
            self.assertEqual(join["Pairs Batched"], join["Actual Rows"])

    def test_rows_come_in_the_outer_order_with_the_newest_partner_first(self):
        self.joins("SELECT f.id, r.id, f.name, r.v + 1 FROM facts f LEFT JOIN repeats r ON f.k = r.k AND r.id < 900")

    def test_a_star_makes_no_row(self):
        self.sql("SET join_collapse_limit = 1")
        for keys in ["a.label", "b.kind, b.label", "a.kind, c.label", "f.small"]:
            joins = self.joins(f"""SELECT {keys}, count(*), sum(price * a.kind), max(r.v)
                FROM parts f JOIN dims a USING (k) LEFT JOIN dims b ON b.name = f.name JOIN repeats r ON r.k = a.k
                LEFT JOIN dims c ON c.k = r.id GROUP BY {keys} ORDER BY {keys}""")
            self.assertEqual([join["Pairs Batched"] for join in joins], [join["Actual Rows"] for join in joins])
            self.assertTrue(joins[0]["Folds into Aggregate"])

    def test_a_rescan_forgets_the_groups_of_build_rows(self):
        grouped = "SELECT label, sum(price) AS total FROM facts f JOIN dims d USING (k) WHERE small > p GROUP BY 1"
        self.joins(f"SELECT (SELECT sum(total) FROM ({grouped}) g) FROM unnest(ARRAY[90, 5, 70]) p")

    def test_short_runs_are_packed_into_batches(self):
        (join,) = self.joins("SELECT sum(price), max(kind) FROM facts f LEFT JOIN dims d USING (k) WHERE f.id % 70 < 1")
        self.assertEqual(join["Pairs Batched"], join["Actual Rows"])

    def test_either_side_may_be_any_node(self):
        sides = ["(SELECT * FROM {} ORDER BY k OFFSET 0)", "(WITH c AS MATERIALIZED (TABLE {}) TABLE c)"]
        for outer in sides:
            for inner in [*sides, "(SELECT k, min(label) AS label FROM {} GROUP BY k)"]:
                source = f"{outer.format('facts')} f JOIN {inner.format('dims')} d USING (k)"
                (join,) = self.joins(f"SELECT label, sum(price) FROM {source} GROUP BY 1 ORDER BY 1")
                self.assertGreater(join["Pairs Batched"], 0.99 * join["Actual Rows"])

    def test_a_join_is_the_build_side_of_another(self):
        self.sql("SET join_collapse_limit = 1")
        inner = "dims a JOIN dims b ON a.k = b.k + 1"
        joins = self.joins(
            f"SELECT b.label, sum(price) FROM facts f JOIN ({inner}) ON f.name = a.name GROUP BY 1 ORDER BY 1"
        )
        self.assertEqual([join["Pairs Batched"] for join in joins], [join["Actual Rows"] for join in joins])

    def test_a_top_n_bound_takes_the_pairs(self):
        (join,) = self.joins("SELECT f.id FROM facts f JOIN dims d USING (k) ORDER BY price - d.k, f.id LIMIT 5")
        self.assertGreater(join["Pruning"][0]["Rows Pruned"], 10000)

    def test_long_values_on_either_side(self):
        self.sql(
            """CREATE TEMP TABLE long AS SELECT g AS id, CASE g % 4 WHEN 0 THEN repeat('x', 20000 + g % 3)
                   WHEN 1 THEN (SELECT string_agg(md5(i || '.' || g % 8), '') FROM generate_series(1, 300) i)
                   WHEN 2 THEN repeat('y', 1900) ELSE 'short' END AS body FROM generate_series(1, 90) g""",
            "ANALYZE long",
        )
        sizes = (
            "count(*), sum(pg_column_size(a.body)), sum(pg_column_size(b.body)), sum(length(a.body) + length(b.body))"
        )
        self.joins(f"SELECT {sizes} FROM long a JOIN long b USING (body)")
        self.joins("SELECT sum(length(a.body) + length(b.body)) FROM long a JOIN long b ON a.id % 2 = b.id % 2")
        for length in (9000, 70000):
            computed = f"(SELECT id, repeat('z', {length}) || id AS body FROM long LIMIT 9) b"
            (join,) = self.joins(f"SELECT sum(length(b.body)) FROM facts f JOIN {computed} ON f.small = b.id")
            self.assertEqual(join["Handed Over"], length > 65536)


class Turns(JoinTest):
    def test_an_empty_side_spares_the_other_its_errors(self):
        none, failing = "id + 0 < 0", "checked(id, 2) > 0"
        for kind in ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]:
            for outer, inner in [(none, failing), (failing, none), (failing, "k IS NULL AND id + 0 > 0")]:
                sides = f"(SELECT * FROM facts WHERE {outer}) f {kind} (SELECT * FROM repeats WHERE {inner}) r"
                self.same(f"SELECT {TOTALS} FROM {sides} USING (k)", JOIN)

    def test_rows_after_a_limit_raise_no_error(self):
        for source in ["facts", "(SELECT * FROM facts ORDER BY id OFFSET 0)"]:
            for late in [
                "f.k = d.k AND checked(f.id, 40) > 0",
                "f.k + 0 / (f.id - 40) = d.k",
                "f.k = d.k AND d.k / (f.id - 40) < 9999",
            ]:
                self.joins(f"SELECT f.id, d.label FROM {source} f JOIN dims d ON {late} LIMIT 10")

    def test_volatile_calls_keep_their_turn(self):
        call = "nextval('counter')"
        for condition in [f"f.id + {call} > 0", f"f.id + d.k + {call} % 3 > 400"]:
            query = f"SELECT sum(f.id * {call}), max(kind) FROM facts f LEFT JOIN dims d ON f.k = d.k AND {condition}"
            self.same_calls(query, "counter")
            self.assertTrue(nodes(explain(self.session, query), JOIN))

    def test_rescans_keep_the_table_unless_its_side_changes(self):
        for kind in ["JOIN", "RIGHT JOIN", "FULL JOIN"]:
            for outer, inner, key, builds in [("p", "9", "0", 1), ("-1", "p", "0", 4), ("-1", "9", "p", 4)]:
                few = f"(SELECT * FROM repeats WHERE v > {inner} LIMIT 99) r"
                sides = f"(SELECT * FROM facts WHERE small > {outer}) f {kind} {few}"
                inside = f"SELECT ROW({TOTALS}) FROM {sides} ON f.k = r.k + {key}"
                (join,) = self.joins(f"SELECT ({inside}) FROM unnest(ARRAY[1, 30, 30, 2]) p")
                self.assertEqual(join["Plans"][1]["Actual Loops"], builds)

    def test_a_cursor_sees_a_setting_that_changes_between_fetches(self):
        least = "current_setting('test.least')::int"
        for condition in [f"f.small > {least}", f"f.small + r.v > {least}"]:
            query = f"""SELECT f.id, r.id FROM facts f LEFT JOIN repeats r
                        ON f.k = r.k AND r.id < 900 AND r.v + f.small > 5 WHERE {condition} OR r.id IS NULL"""

            def fetch(query=query):
                self.sql("BEGIN", "SET LOCAL test.least = 0", f"DECLARE c SCROLL CURSOR FOR {query}")
                fetched = [self.sql(f"SET LOCAL test.least = {n * 37 % 90}", "FETCH 70 FROM c") for n in range(12)]
                fetched.append(self.sql("FETCH BACKWARD 9 FROM c"))
                self.sql("ROLLBACK")
                return fetched

            self.assertEqual(*self.off_and_on(fetch))

    def test_an_update_rechecks_a_row_that_has_changed(self):
        def update():
            self.sql("CREATE TABLE target AS SELECT id, k, 0 AS hits FROM facts WHERE id < 3000", "ANALYZE target")
            other = self.connect()
            other.run("BEGIN", "UPDATE target SET k = k + 700 * (id % 2), hits = 10 WHERE id < 99")
            blocked = f"pg_blocking_pids({self.sql('SELECT pg_backend_pid()')}) <> '{{}}'"
            wait = f"FOR i IN 1..9000 LOOP EXIT WHEN {blocked}; PERFORM pg_sleep(0.005); END LOOP"
            other.send(f"DO $$ BEGIN {wait}; END $$; COMMIT")
            self.sql("UPDATE target t SET hits = hits + d.k FROM dims d WHERE t.k = d.k")
            other.receive()
            totals = self.sql("SELECT sum(hits), count(*) FILTER (WHERE hits > 10) FROM target")
            self.sql("DROP TABLE target")
            return totals

        stock, batched = self.off_and_on(update)
        self.assertRegex(stock, r"^\d+\|[1-9]")
        self.assertEqual(batched, stock)

    def test_a_cancel_is_prompt_among_the_partners_of_one_key(self):
        self.sql("SET statement_timeout = '200ms'")
        for query in [
            "SELECT count(*) FROM facts a JOIN facts b ON a.id * 0 = b.id * 0 JOIN facts c ON c.id * 0 = a.id * 0",
            "SELECT count(*) FROM facts a JOIN facts b ON a.id * 0 = b.id * 0 AND a.price + b.price < 0",
        ]:
            start = time.monotonic()
            self.assertIn("statement timeout", self.session.attempt(query))
            self.assertLess(time.monotonic() - start, 5)


class Handover(JoinTest):
    def test_each_kind_past_the_memory_limit(self):
        self.sql(*LITTLE_MEMORY)
        for qual in ["f.name <> r.id::text", "checked(f.small + r.v, -1) % 3 = 0"]:
            for query in kinds(qual, self.version).values():
                # More columns, so that the smallest table is too large too.
                wider = query.replace("sum(v)", "max(pad)").replace("(SELECT * FROM", "(SELECT *, v::text AS pad FROM")
                (join,) = self.joins(wider.replace("+ 0 > 0)", "+ 0 > 0 OFFSET 0)"))
                self.assertTrue(join["Handed Over"], query)
                self.assertEqual([side["Actual Loops"] for side in join["Plans"]], [1, 1])
                self.assertIn(join["Plans"][1]["Actual Rows"], (3000, 20000))

    def test_a_table_fits_where_the_servers_does_not(self):
        self.sql("SET work_mem = '100kB'", "SET hash_mem_multiplier = 1")
        query = "SELECT sum(r.v) FROM facts f JOIN repeats r USING (k)"
        (join,) = self.joins(query)
        self.assertLessEqual(join["Peak Memory Usage"], 100)
        self.sql("SET heapscan.enabled = off")
        self.assertGreater(self.node(query, "Hash")["Hash Batches"], 1)

    def test_every_limit_around_the_tables_size(self):
        """The rows may fit, and their index not."""
        self.sql("SET hash_mem_multiplier = 1")
        query = "SELECT sum(r.v), count(*) FROM facts f RIGHT JOIN repeats r ON f.id * 7001 = r.id / 2 * 7001"
        outcomes = set()
        for limit in range(64, 140, 8):
            self.sql(f"SET work_mem = '{limit}kB'")
            (join,) = self.joins(query)
            self.assertLessEqual(join.get("Peak Memory Usage", 0), limit)
            outcomes.add(join["Handed Over"])
        self.assertEqual(outcomes, {False, True})

    def test_rescans_before_and_after_a_handover(self):
        self.sql(*LITTLE_MEMORY)
        for outer, inner in [("0", "p"), ("p / 500", "9999")]:
            sides = f"facts f JOIN (SELECT * FROM facts WHERE id < {inner}) r ON f.id = r.id + 1 AND f.small > {outer}"
            inside = f"SELECT ROW(count(*), sum(f.price), max(r.name)) FROM {sides}"
            (join,) = self.joins(f"SELECT ({inside}) FROM unnest(ARRAY[10, 0, 9000, 9000, 20, 0, 8000]) p")
            self.assertTrue(join["Handed Over"])

    def test_the_nodes_above_and_below_stay_batched(self):
        self.sql(*LITTLE_MEMORY)
        query = "SELECT x.name, sum(f.price) FROM facts f JOIN facts x USING (id) WHERE x.k < 300 GROUP BY 1 ORDER BY 1"
        (join,) = self.joins(query)
        self.assertTrue(join["Handed Over"] and join["Folds into Aggregate"])
        self.assertGreater(join["Plans"][0]["Pruning"][0]["Rows Pruned"], 13000)


class ParallelJoins(JoinTest):
    def setUp(self):
        super().setUp()
        self.sql(*PARALLEL)

    def test_every_limit_around_the_shared_tables_size(self):
        """The rows may fit, and their index not."""
        self.sql("SET hash_mem_multiplier = 1")
        query = "SELECT sum(x.small), count(*) FROM facts f JOIN facts x ON f.id * 7001 = x.id * 7001"
        met = set()
        for limit in range(64, 400, 16):
            self.sql(f"SET work_mem = '{limit}kB'")
            met |= {(join["Parallel Aware"], join["Handed Over"]) for join in self.joins(query)}
        self.assertEqual(met, {(True, False), (True, True)})

    def test_a_shared_table_that_is_handed_over_is_rescanned_and_cut_short(self):
        self.sql(*LITTLE_MEMORY, "SET enable_material = off", "RESET enable_nestloop")
        pairs = "SELECT f.id, x.name FROM facts f JOIN facts x ON f.id * 7001 = x.id * 7001"
        totals = f"SELECT count(*), sum(id), max(name) FROM ({pairs} OFFSET 0) p"
        for query, runs in [
            (f"SELECT * FROM generate_series(1, 3) g LEFT JOIN ({totals}) t ON true", 3),
            (f"SELECT count(*) FROM ({pairs} LIMIT 15000) p WHERE name LIKE 'name %'", 1),
        ]:
            (join,) = self.joins(query)
            self.assertTrue(join["Parallel Aware"] and join["Handed Over"], query)
            self.assertEqual(self.node(query, "Gather")["Actual Loops"], runs)

    def test_each_kind_in_a_shared_table_and_past_the_limit(self):
        met = set()
        for settings in (
            ["SET parallel_leader_participation = off"],
            ["RESET parallel_leader_participation"],
            LITTLE_MEMORY,
        ):
            self.sql(*settings)
            for query in kinds("f.small > r.v", self.version).values():
                for wide in (query, query.replace("repeats r", "(SELECT id, id AS k, small AS v FROM parts) r")):
                    met |= {(join["Parallel Aware"], join["Handed Over"]) for join in self.joins(wide)}
        self.assertLessEqual({(True, False), (True, True)}, met)

    def test_a_private_table_in_each_process(self):
        self.sql("SET enable_parallel_hash = off")
        query = "SELECT label, sum(price) FROM facts JOIN dims USING (k) GROUP BY 1 ORDER BY 1"
        (join,) = self.joins(query)
        self.assertEqual((join["Parallel Aware"], join["Actual Loops"], join["Folds into Aggregate"]), (False, 3, True))
        self.assertTrue(nodes(explain(self.session, query), AGGREGATE))

    def test_rescans_and_limits(self):
        self.sql("RESET enable_nestloop", "SET enable_material = off", "SET enable_indexscan = off")
        joined = "SELECT f.id, x.name FROM facts f JOIN parts x USING (id)"
        for settings in ([], LITTLE_MEMORY, ["SET max_parallel_workers = 0"]):
            self.sql("SET jit = off", *settings)
            for inner in [
                f"SELECT count(*), max(name) FROM ({joined}) j",
                f"SELECT count(*) FROM ({joined} LIMIT 700) j",
            ]:
                (join,) = self.joins(f"SELECT * FROM ({inner}) c RIGHT JOIN (VALUES (1), (2), (3)) v ON true")
                self.assertTrue(join["Parallel Aware"] and nodes(join, SCAN))


class MergeJoins(JoinTest):
    def setUp(self):
        super().setUp()
        self.sql("RESET enable_mergejoin", "SET enable_hashjoin = off", "SET enable_indexscan = off")

    def test_each_kind_runs_as_a_hash_join_below_an_aggregate(self):
        for source in ["facts f {} repeats r", "repeats r {} facts f"]:
            for kind in ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]:
                query = f"SELECT r.v, {TOTALS} FROM {source.format(kind)} ON f.k = r.k::int8 GROUP BY 1 ORDER BY 1"
                (join,) = self.joins(query)
                self.assertTrue(join["Replaces Merge Join"] and not nodes(join, "Sort"))
                self.assertEqual(join["Plans"][1]["Relation Name"], "repeats")
        self.joins(kinds("f.small > r.v", self.version)["Anti"])

    def test_it_stays_where_its_order_or_an_early_end_may_show(self):
        joined = "facts f JOIN repeats r USING (k)"
        for query in [
            f"SELECT f.id, r.id FROM {joined} LIMIT 9",
            f"SELECT sum(f.id / 7.1::float8) FROM {joined}",
            f"SELECT md5(string_agg(f.name, '')) FROM {joined}",
            f"SELECT max(price) FROM {joined}",
            f"SELECT to_jsonb(price), count(*) FROM {joined} GROUP BY 1 ORDER BY 1",
            f"SELECT sum(price::money) FROM {joined}",
            f"SELECT avg(f.small * interval '1 day') FROM {joined}",
            f"SELECT range_intersect_agg(numrange(0, price)) FROM {joined}",
            f"SELECT count(*) FROM {joined} WHERE 1 / r.v > 0 AND f.id < 0",
        ]:
            self.assertFalse(nodes(explain(self.session, query), JOIN), query)
            self.same(query, "Merge Join")

    def test_a_prepared_plan_gets_its_sorts_back(self):
        self.sql(f"PREPARE totals AS SELECT {TOTALS} FROM repeats r LEFT JOIN facts f USING (k)")
        self.assertTrue(nodes(explain(self.session, "EXECUTE totals"), JOIN))
        self.same("EXECUTE totals", JOIN)
        self.sql("SET heapscan.enabled = off")
        self.assertEqual(len(nodes(explain(self.session, "EXECUTE totals"), "Sort")), 2)

    def test_a_table_that_does_not_fit_after_all_is_handed_over(self):
        self.sql(*LITTLE_MEMORY)
        underestimated = "(SELECT * FROM facts WHERE (id > 0) = (small >= 0)) x"
        (join,) = self.joins(f"SELECT sum(f.price), count(x.name) FROM facts f JOIN {underestimated} USING (id)")
        self.assertTrue(join["Handed Over"] and join["Replaces Merge Join"])
        self.assertNotIn("Hash Batches", join)
        for kind in ["LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]:
            totals = f"SELECT sum(f.price), count(x.name), count(*) FROM facts f {kind} {underestimated} ON f.id = x.k"
            self.assertTrue(self.joins(totals)[0]["Handed Over"])
        counted = f"SELECT count(x.name) FILTER (WHERE f.id > g) FROM facts f JOIN {underestimated} USING (id)"
        self.assertTrue(self.joins(f"SELECT ({counted}) FROM generate_series(0, 2700, 900) g")[0]["Handed Over"])

    def test_it_stays_below_a_hash_join_that_could_stop_after_a_row_that_fails(self):
        self.sql("RESET enable_hashjoin", "SET join_collapse_limit = 1")
        merged = "(SELECT * FROM facts ORDER BY id OFFSET 0) f JOIN (TABLE repeats ORDER BY id OFFSET 0) r"
        self.same(
            f"SELECT count(*) FROM {merged} ON f.id = r.id AND 1 / (f.id + r.id - 6000) < 5 "
            "JOIN parts p ON p.k = f.k AND p.id + 0 < 0"
        )


class HashedSubqueries(JoinTest):
    def scan(self, condition):
        query = f"SELECT count(*), sum(id) FROM facts f WHERE {condition}"
        self.assertNotRegex(self.same(query), "^ERROR")
        return next(node for node in nodes(explain(self.session, query, "ANALYZE"), SCAN) if node["Alias"] == "f")

    def test_rows_are_probed_in_batches(self):
        for rows in ["id > 0", "k IS NOT NULL", "id < 0", "k IS NULL"]:
            for test in [
                "k NOT IN (SELECT k::int8 FROM repeats WHERE {})",
                "(name IN (SELECT 'name ' || k FROM repeats WHERE {})) IS NOT FALSE",
                "(small = 1 OR k + 1 IN (SELECT k FROM repeats WHERE {}))",
                "(small = 1 OR (k, small) IN (SELECT k, v FROM repeats WHERE {}))",
                "(small = 1 OR EXISTS (SELECT FROM repeats r WHERE r.k = f.k AND {}))",
            ]:
                scan = self.scan(test.format(rows))
                self.assertLess(scan["Rows Handed Back"], 70, test.format(rows))
                self.assertNotIn("Row-by-Row Filter", scan)

    def test_a_null_among_several_keys_is_left_to_the_server(self):
        self.assertGreater(self.scan("(k, small) NOT IN (SELECT k, v FROM repeats)")["Rows Handed Back"], 9000)

    def test_a_subquery_that_no_row_reaches_is_not_run(self):
        self.scan("id > 0 OR k IN (SELECT checked(id, 5) FROM repeats)")

    def test_a_rescan_takes_the_new_rows(self):
        inside = "SELECT sum(id) FROM facts WHERE k NOT IN (SELECT k FROM repeats WHERE k < p) AND small > q"
        self.same(f"SELECT ({inside}) FROM (VALUES (500, 1), (500, 50), (20, 50), (0, 9), (900, 9)) v(p, q)")

    def test_in_a_joins_quals(self):
        (join,) = self.joins(
            f"SELECT {TOTALS} FROM facts f LEFT JOIN repeats r ON f.k = r.k AND f.id + r.v NOT IN (SELECT k FROM dims)"
        )
        self.assertIn("Scalar Join Filter", join)
