"""Aggregates above nodes that make rows one by one, whose rows are packed into batches."""

from extension import AGGREGATE, PARALLEL, ExtensionTest, explain, nodes

CALLS = 'count(*), count(s), sum(n * 2), min(s COLLATE "C"), max(id) FILTER (WHERE k > 2), count(DISTINCT k)'
CHILDREN = {
    "Nested Loop": "t JOIN (SELECT k AS m FROM u) u ON m > k",
    "Index Scan": "(SELECT * FROM t WHERE id BETWEEN 100 AND 400 AND ctid > '(0,0)') q",
    "CTE Scan": "c",
    "Function Scan": "unnest(ARRAY[1, 2], ARRAY[5, NULL, 7], ARRAY[1.5, 2.25], ARRAY['a', NULL, 'c']) q(id, k, n, s)",
    "ProjectSet": "(SELECT id, unnest(ARRAY[k, k + 1]) AS k, n, s FROM t) q",
    "WindowAgg": "(SELECT id, (rank() OVER (ORDER BY id))::int % 9 AS k, n, s FROM t) q",
    "Limit": "(TABLE t LIMIT 1000) q",
    "Custom Scan": '(SELECT id, min(k) AS k, sum(n) AS n, max(s COLLATE "C") AS s FROM t GROUP BY id) q',
}


class Children(ExtensionTest):
    SETUP = (
        """CREATE TABLE t AS SELECT g AS id, nullif(g % 7, 0) AS k, (g % 100 / 4.0)::numeric(6, 2) AS n,
               nullif('v' || g % 13, 'v0') AS s FROM generate_series(1, 5000) g""",
        "CREATE INDEX ON t (id)",
        "CREATE TABLE u AS SELECT g AS k, g % 3 AS m, 'name ' || g AS name FROM generate_series(1, 5) g",
        """CREATE TABLE long AS SELECT g AS id, CASE g % 5 WHEN 0 THEN repeat('x', 100000 + g % 3)
               WHEN 1 THEN (SELECT string_agg(md5(i || '.' || g % 4), '') FROM generate_series(1, 300) i)
               WHEN 2 THEN repeat('y', 500) || g % 2 ELSE 'short' END AS body FROM generate_series(1, 600) g""",
        """CREATE FUNCTION checked(id int, bad int) RETURNS int STABLE LANGUAGE plpgsql
           AS $$ BEGIN IF id = bad THEN RAISE 'row % is bad', id; END IF; RETURN id; END $$""",
        """CREATE FUNCTION expanded(id int) RETURNS int[] IMMUTABLE LANGUAGE plpgsql
           AS $$ DECLARE a int[]; BEGIN a[1] := id; RETURN a; END $$""",
        "CREATE SEQUENCE counter",
        "ANALYZE",
    )

    def batched(self, query):
        """Checks the answer, and returns the topmost aggregate that has packed its child's rows."""
        self.same(query, AGGREGATE)
        return next(node for node in nodes(explain(self.session, query, "ANALYZE"), AGGREGATE) if node["Batches Input"])

    def test_each_kind_of_child(self):
        self.sql("SET enable_bitmapscan = off")
        for kind, child in CHILDREN.items():
            for query in [
                f"SELECT {CALLS} FROM {child}",
                f"SELECT k % 3, s, sum(n), avg(id) FROM {child} GROUP BY 1, 2 ORDER BY 1, 2",
                f"SELECT DISTINCT n, k + 1 FROM {child} ORDER BY 1, 2",
            ]:
                with self.subTest(query):
                    node = self.batched(f"WITH c AS MATERIALIZED (TABLE t) {query}")
                    self.assertTrue(nodes(node["Plans"][-1], kind), node)
                    self.assertEqual(node["Input Rows Batched"], node["Plans"][-1]["Actual Rows"])

    def test_both_sides_of_a_join_keep_their_columns(self):
        self.batched("SELECT name, sum(t.k * m), sum(u.k - id) FROM t JOIN u ON u.k < t.id % 6 GROUP BY 1 ORDER BY 1")

    def test_a_key_that_only_the_server_can_compute(self):
        node = self.batched("SELECT k + pg_column_size(s), sum(n) FROM t GROUP BY 1 ORDER BY 1")
        self.assertEqual(node["Input Rows Batched"], 5000)

    def test_long_values_stay_in_the_childs_row(self):
        child = "(TABLE long LIMIT 999) q"
        self.batched(f"SELECT count(body), sum(length(body)), count(DISTINCT body), sum(id) FROM {child}")
        self.batched(f"SELECT md5(body), count(*), sum(id) FROM {child} GROUP BY body ORDER BY 1")

    def test_values_that_no_tuple_can_store(self):
        self.batched("SELECT count(a), sum(id) FROM (SELECT id, expanded(id) AS a FROM t LIMIT 5000) q")
        self.batched("SELECT count(a), count(c) FROM (SELECT t AS a, textout(s) AS c FROM t LIMIT 5000) q")

    def test_the_earlier_rows_error_comes_first(self):
        for in_child in [1, 20, 64, 65, 70]:
            for in_call in [10, 20, 64, 66]:
                query = f"SELECT sum(1 / (i - {in_call})) FROM (SELECT id + 0 * ascii(chr(abs(id - {in_child}) % 99)) i"
                query += " FROM t LIMIT 90) q"
                expected = "null character" if in_child <= in_call else "division by zero"
                self.assertIn(expected, self.same(query, AGGREGATE))
        overflow = "SELECT sum(f) FROM (SELECT 1e308::float8 + 1 / (id - 9) AS f FROM t OFFSET 0) q"
        self.assertIn("overflow", self.same(overflow, AGGREGATE))

    def test_a_childs_error_can_be_caught(self):
        query = "SELECT sum(100 / (i + 2)) FROM (SELECT 1 / (id - 30) i FROM t OFFSET 0) q"
        self.same(query, AGGREGATE)
        caught = f"DO $$ BEGIN PERFORM ({query}); EXCEPTION WHEN OTHERS THEN RAISE NOTICE '%', SQLERRM; END $$"
        self.assertIn("division by zero", self.sql(caught))

    def test_a_subquery_does_not_run_while_an_error_waits(self):
        argument = "CASE WHEN i = 90 THEN (SELECT checked(1, 1)) ELSE 100 / i END"
        query = f"SELECT sum({argument}) FROM (SELECT id + 0 / (id - 100) i FROM t OFFSET 0) q"
        self.assertIn("row 1 is bad", self.same(query, AGGREGATE))

    def test_a_call_that_fails_comes_before_whatever_later_rows_do(self):
        self.sql(
            "CREATE DOMAIN counted AS int CHECK (nextval('counter') > 0)",
            "CREATE TABLE written (id int CHECK (nextval('counter') > 0))",
            """CREATE FUNCTION step(int, int) RETURNS int LANGUAGE sql
               AS $$ SELECT $2 + 0 * nextval('counter')::int $$""",
            "CREATE AGGREGATE counting(int) (sfunc = step, stype = int)",
        )
        total, once = "SELECT sum(1 / (i - 300)) FROM", "(SELECT nextval('counter'))"
        for query in [
            f"{total} (SELECT CASE id WHEN 1 THEN {once} WHEN 310 THEN {once} ELSE id END i FROM t OFFSET 0) q",
            f"{total} (SELECT id::counted i FROM t OFFSET 0) q",
            f"{total} (SELECT counting(id) i FROM (TABLE t ORDER BY id) s GROUP BY id ORDER BY id OFFSET 0) q",
            f"WITH w AS (INSERT INTO written SELECT id FROM t RETURNING id AS i) {total} w",
        ]:
            with self.subTest(query):
                self.same_calls(query, "counter")
        self.sql("SET statement_timeout = '10s'")
        for query in [
            f"{total} (SELECT id i, (CASE id WHEN 310 THEN 'x' ELSE 't' END)::regclass FROM t OFFSET 0) q WHERE q = q",
            f"{total} (SELECT checked(id, 310) i FROM t OFFSET 0) q",
            f"WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r) {total} r WHERE i < 310",
        ]:
            self.assertIn("division by zero", self.session.attempt(query))

    def test_a_definers_error_does_not_lend_its_rights(self):
        self.sql(
            """CREATE FUNCTION definers(id int) RETURNS int IMMUTABLE SECURITY DEFINER LANGUAGE plpgsql
               AS $$ BEGIN RETURN id + 0 / (id - 310); END $$""",
            "CREATE ROLE reader_of_children",
            "GRANT SELECT ON t TO reader_of_children",
            "SET ROLE reader_of_children",
        )
        argument = "CASE WHEN i = 300 THEN current_user::text::int ELSE 1 END"
        answer = self.session.attempt(f"SELECT sum({argument}) FROM (SELECT definers(id) i FROM t OFFSET 0) q")
        self.assertIn("reader_of_children", answer)

    def test_a_rescan_leaves_an_unread_input_alone(self):
        self.sql("SET enable_seqscan = off")
        unread = "SELECT DISTINCT k FROM t WHERE id > (SELECT k FROM u)"
        query = f"SELECT EXISTS (SELECT p WHERE p > 0 UNION ALL {unread}) FROM generate_series(1, 3) p"
        for setting in ["enable_bitmapscan = on", "enable_bitmapscan = off", "enable_hashagg = off"]:
            self.sql(f"SET {setting}")
            self.assertNotIn("ERROR", self.same(query, AGGREGATE))

    def test_volatile_calls_of_the_child(self):
        child = "(SELECT id, nextval('counter') AS v FROM t OFFSET 0) q"
        self.assertEqual(self.node(f"SELECT max(v) FROM {child}", AGGREGATE)["Input Rows Batched"], 5000)
        self.same_calls(f"SELECT max(v), sum(id) FROM {child}", "counter")
        self.same_calls(f"SELECT max(v), sum(1 / (id - 10)) FROM {child}", "counter")

    def test_rescans_with_changing_parameters(self):
        inner = "SELECT sum(n * p), count(*) FILTER (WHERE id > p) FROM (SELECT * FROM t WHERE k = p LIMIT 3 * p) q"
        self.batched(f"SELECT * FROM generate_series(0, 9) p, LATERAL ({inner}) a")
        grouped = "SELECT s, sum(n + p) AS total FROM t JOIN u ON u.k < t.k GROUP BY s"
        self.batched(f"SELECT p, (SELECT max(total) FROM ({grouped}) g) FROM unnest(ARRAY[1, 1, 5]) p")

    def test_short_runs_and_long_values_are_not_packed_for_long(self):
        self.sql("SET heapscan.adaptive = on")
        node = self.batched("SELECT (SELECT sum(id) FROM (SELECT id FROM t WHERE id > p LIMIT 2) q) FROM t p(p)")
        self.assertLess(node["Input Rows Batched"], 100)
        node = self.batched("SELECT count(a), sum(id) FROM (SELECT id, repeat(s, 999) AS a FROM t LIMIT 5000) q")
        self.assertLess(node["Input Rows Batched"], 500)

    def test_groups_past_the_memory_limit(self):
        self.sql("SET work_mem = '64kB'")
        query = "SELECT -id, name, sum(n) FROM t CROSS JOIN u GROUP BY 1, 2"
        for method in ["sort", "hashagg"]:
            self.sql("RESET enable_sort", f"SET enable_{method} = off")
            node = self.batched(f"SELECT * FROM ({query} OFFSET 0) g ORDER BY 1, 2")
            self.assertGreater(node["Rows Handed Back"], 0)

    def test_below_a_limit_and_under_a_cursor(self):
        self.sql("SET enable_hashagg = off")
        query = "SELECT n, sum(1 / (n - 20)) FROM t JOIN u USING (k) GROUP BY n ORDER BY n"
        self.assertNotIn("ERROR", self.same(f"{query} LIMIT 5", AGGREGATE))

        def fetch():
            self.sql("BEGIN", f"DECLARE c SCROLL CURSOR FOR {query}")
            fetched = [self.session.attempt(f"FETCH {how} FROM c") for how in ("3", "BACKWARD 2", "50", "ALL")]
            self.sql("ROLLBACK")
            return fetched

        self.assertEqual(*self.off_and_on(fetch))

    def test_above_a_parallel_join(self):
        self.sql(*PARALLEL)
        query = "SELECT name, count(*), sum(n * m) FROM t JOIN u ON ARRAY[u.k] = ARRAY[t.k] GROUP BY 1 ORDER BY 1"
        self.same(query, AGGREGATE)
        plan = explain(self.session, query, "ANALYZE")
        (gather,) = nodes(plan, "Gather") + nodes(plan, "Gather Merge")
        self.assertTrue(nodes(gather, AGGREGATE)[0]["Batches Input"])
