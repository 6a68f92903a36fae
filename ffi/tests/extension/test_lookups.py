"""Nested loops over an index, which look up a batch of outer rows at a time."""

import time

from extension import JOIN, LITTLE_MEMORY, LOOPS, PARALLEL, ExtensionTest, explain, nodes

IN_ORDER = "SELECT md5(string_agg(q::text, ',')) FROM ({}) q"
KEYS = {
    "int2": "(g - 9000)::int2",
    "int8": "(g - 9000)::int8 * 1000000000000007 / 9",
    "date": "CASE g WHEN 1 THEN '-infinity' ELSE date '1990-01-01' + g END",
    "timestamptz": "timestamptz '1999-12-01' + g * g * interval '1 s'",
    "uuid": "md5(g::text)::uuid",
    "text": "'key ' || g",
    "numeric": "g / 4.0",
}


class Lookups(ExtensionTest):
    SETUP = (
        "CREATE TABLE asks AS SELECT g AS id, nullif(hashint4(g) & 8191, 9)::int8 AS k FROM generate_series(1, 600) g",
        "CREATE TABLE many AS SELECT g AS id, nullif(hashint4(g) & 8191, 9) AS k FROM generate_series(1, 30000) g",
        """CREATE TABLE lines WITH (autovacuum_enabled = off) AS
           SELECT g AS id, CASE WHEN g % 9 = 0 THEN 2187 ELSE nullif(g % 7000, 3) END AS k, g % 5 AS part,
                  'note ' || g AS note, repeat('.', 150) AS pad FROM generate_series(1, 40000) g""",
        "INSERT INTO asks VALUES (601, 2187), (602, 4294967297)",
        "ALTER TABLE lines ADD PRIMARY KEY (id)",
        "CREATE INDEX ON lines (k, part DESC)",
        "VACUUM ANALYZE",
        "UPDATE lines SET note = 'changed' WHERE id % 4000 < 90",
        "DELETE FROM lines WHERE id % 1000 = 1",
    )

    def setUp(self):
        super().setUp()
        self.sql(*LOOPS, "RESET enable_seqscan", "SET random_page_cost = 0.1", "SET join_collapse_limit = 1")

    def loop(self, query):
        self.assertNotRegex(self.same(query, JOIN), "^ERROR")
        join = nodes(explain(self.session, query, "ANALYZE"), JOIN)[0]
        self.assertIn("Looks Up In", join)
        return join

    def rolled_back(self, mode, *statements):
        result = self.sql(f"BEGIN {mode}", *statements)
        self.sql("ROLLBACK")
        return result

    def test_each_kind_keeps_both_orders(self):
        for memoize in ["on", "off"]:
            self.sql(f"SET enable_memoize = {memoize}")
            for qual in ["true", "l.part = 3", "l.id % 7 > a.id % 5", "l.note SIMILAR TO '%(1|2)'"]:
                for rows in [
                    "SELECT a.id, l.id, l.note FROM asks a LEFT JOIN lines l ON {}",
                    "SELECT a.id, l.part FROM asks a LEFT JOIN lines l ON {}",
                    "SELECT a.id FROM asks a WHERE NOT EXISTS (SELECT FROM lines l WHERE {})",
                    "SELECT a.id FROM asks a WHERE EXISTS (SELECT FROM lines l WHERE {})",
                    "SELECT a.id, l.note FROM asks a JOIN lines l ON {}",
                ]:
                    join = self.loop(IN_ORDER.format(rows.format(f"l.k = a.k AND {qual}")))
                    self.assertLess(join["Lookups by Server"], join["Lookups"] / 10)

    def test_each_type_of_key_in_each_order(self):
        for name, key in KEYS.items():
            for order in ["", "DESC", "NULLS FIRST"]:
                twice, few = "generate_series(1, 9000) g, generate_series(1, 2)", "generate_series(1, 9300, 23) g"
                self.sql(
                    f"CREATE TABLE keyed AS SELECT g % 3 AS lead, CASE WHEN g % 50 > 0 THEN {key} END AS k, g AS id "
                    f"FROM {twice}",
                    f"CREATE TABLE sought AS SELECT (g % 3)::int2 AS lead, {key} AS k FROM {few}",
                    f"CREATE INDEX ON keyed (lead {order}, k {order})",
                    "ANALYZE keyed, sought",
                )
                rows = "SELECT s.k, t.id FROM sought s LEFT JOIN keyed t ON t.lead = s.lead AND t.k = s.k"
                join = self.loop(IN_ORDER.format(rows))
                self.assertEqual(join["Lookups by Server"] == join["Lookups"], name in ("text", "numeric"), name)
                self.sql("DROP TABLE keyed, sought")

    def test_a_long_loop_builds_a_table_where_nobody_can_tell(self):
        for query, builds in [
            (IN_ORDER.format("SELECT l.note FROM many m LEFT JOIN lines l ON l.id = m.k AND l.part > 1"), True),
            ("SELECT count(*), sum(l.id) FROM many m LEFT JOIN lines l USING (k)", True),
            (IN_ORDER.format("SELECT l.id FROM many m LEFT JOIN lines l USING (k)"), False),
            ("SELECT count(*), sum(l.id) FROM asks a LEFT JOIN lines l USING (k) WHERE a.id < 90", False),
        ]:
            self.assertEqual("Table" in self.loop(query), builds, query)

    def test_a_build_evaluates_no_qual_that_could_fail(self):
        join = self.loop("SELECT count(l.note) FROM many m LEFT JOIN lines l ON l.id = m.k AND 1 / (l.id - 30000) = 0")
        self.assertIn("Table", join)

    def test_it_goes_on_looking_up_if_the_table_is_too_large(self):
        self.sql("SET work_mem = '1MB'", "SET hash_mem_multiplier = 1")
        query = "SELECT count(l.note) FROM many m LEFT JOIN lines l ON l.id = m.k AND l.part >= 0"
        join = self.loop(query)
        self.assertEqual((join["Lookups"], "Table" in join, join["Plans"][1]["Actual Loops"]), (30000, False, 1))
        self.sql(*LITTLE_MEMORY)
        self.assertEqual(self.loop(query)["Plans"][1]["Actual Loops"], 0)

    def test_rescans_cursors_limits_and_workers(self):
        pairs = "FROM many m LEFT JOIN lines l ON l.id = m.k AND l.part > g"
        self.loop(f"SELECT (SELECT sum(l.part) {pairs} WHERE m.id > g) FROM generate_series(0, 3) g")
        self.loop(f"SELECT ({IN_ORDER.format(f'SELECT l.note {pairs} LIMIT g * 150')}) FROM generate_series(0, 3) g")
        pairs = pairs.replace("> g", "> 1")
        self.assertEqual(self.loop(f"SELECT l.note {pairs} LIMIT 1")["Pairs Batched"], 1)
        fetches = [f"DECLARE c CURSOR FOR SELECT l.note {pairs}", "FETCH 3 c", "FETCH 900 c"]
        self.assertEqual(*self.off_and_on(lambda: self.rolled_back("", *fetches)))
        self.sql(*PARALLEL)
        self.loop(f"SELECT count(l.note) {pairs}")

    def test_a_repeated_key_is_found_after_its_leaf_has_split(self):
        self.sql("CREATE TEMP TABLE spaced AS SELECT id * 1000 AS id, note FROM lines", "CREATE INDEX ON spaced (id)")
        self.sql("CREATE TEMP TABLE again AS SELECT id % 700 * 1000 AS k FROM many WHERE id < 4000", "ANALYZE spaced")
        self.sql("ANALYZE again", "SET enable_memoize = off", "SET enable_seqscan = off")
        query = "SELECT s.note FROM again a LEFT JOIN spaced s ON s.id = a.k"
        self.assertEqual(self.loop(query)["Lookups by Server"], 0)
        between = "INSERT INTO spaced SELECT g * 20, 'new' FROM generate_series(1, 35000) g"
        fetches = [f"DECLARE c CURSOR FOR {query}", "FETCH 2000 c", between, "FETCH ALL c"]
        self.assertEqual(*self.off_and_on(lambda: self.rolled_back("", *fetches)))

    def test_descents_rest_while_keys_overrun_their_leaves(self):
        """Key 2187 has rows in several leaves. Some of the keys after it find the descents still at rest."""
        keys = "CASE WHEN id <= 1000 THEN 2187 ELSE id END"
        self.sql(f"CREATE TEMP TABLE mixed AS SELECT id, {keys} AS k FROM many WHERE id <= 6000", "ANALYZE mixed")
        self.sql("SET enable_memoize = off", "SET work_mem = '64kB'", "SET enable_hashagg = off")
        partners = "SELECT FROM lines l WHERE l.k = m.k AND l.id > m.id"
        query = IN_ORDER.format(f"SELECT m.id FROM mixed m WHERE NOT EXISTS ({partners})")
        eager = self.loop(query)["Lookups by Server"]
        self.sql("SET heapscan.adaptive = on")
        self.assertIn(self.loop(query)["Lookups by Server"], range(eager + 64, 4000))

    def test_serializable_takes_the_servers_locks(self):
        locks = "SELECT locktype, relation::regclass::text, page, tuple FROM pg_locks WHERE mode = 'SIReadLock' "
        locks += "AND pid = pg_backend_pid() ORDER BY 1, 2, 3, 4"
        partners = "SELECT FROM lines l WHERE l.k = a.k AND note > 'n'"
        query = f"SELECT count(*) FROM asks a WHERE id < 9 AND NOT EXISTS ({partners})"
        self.loop(query)
        stock, batched = self.off_and_on(lambda: self.rolled_back("ISOLATION LEVEL SERIALIZABLE", query, locks))
        self.assertIn("page|lines_k_part_idx", stock)
        self.assertEqual(batched, stock)

    def test_a_snapshot_may_see_two_rows_of_a_unique_key(self):
        self.sql(
            "CREATE TABLE twice AS SELECT id, note FROM lines WHERE id < 2000", "CREATE UNIQUE INDEX ON twice (id)"
        )
        self.sql("ANALYZE twice", "BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1", "SET enable_seqscan = off")
        self.connect().run("DELETE FROM twice")
        self.sql("INSERT INTO twice SELECT g, 'own' FROM generate_series(1, 2000) g")
        self.loop(IN_ORDER.format("SELECT t.note FROM many m LEFT JOIN twice t ON t.id = m.k"))

    def test_it_needs_the_right_to_call_the_servers_operator_alone(self):
        query = "SELECT count(l.note) FROM asks a LEFT JOIN lines l ON l.id = a.k"
        self.sql("BEGIN", "CREATE ROLE looker", "GRANT SELECT ON asks, lines TO looker")
        self.sql("REVOKE EXECUTE ON FUNCTION int84eq FROM public", "SET ROLE looker")
        self.loop(query)

    def test_memoize_stays_where_it_spares_more_than_a_batch(self):
        self.sql("SET heapscan.adaptive = on", "SET enable_seqscan = off")
        self.sql("CREATE TEMP TABLE same AS SELECT 2187 + id % 2 AS k FROM many", "ANALYZE same")
        self.same("SELECT count(l.id) FROM same s LEFT JOIN lines l ON l.k = s.k AND l.id % 1001 = 0", "Memoize")

    def test_dead_entries_are_marked(self):
        self.sql("CREATE TEMP TABLE queue AS SELECT id, pad FROM lines", "CREATE INDEX queued ON queue (id)")
        self.sql("ANALYZE queue", "DELETE FROM queue WHERE id < 9000")
        query = "SELECT count(q.pad) FROM asks a LEFT JOIN queue q ON q.id = a.k"
        entries_read = "SELECT pg_stat_get_xact_tuples_returned('queued'::regclass)"
        self.sql(query, "SELECT pg_stat_force_next_flush()")
        self.assertEqual(self.rolled_back("", query, entries_read), "0")
        self.loop(query)

    def test_a_cancel_ends_a_key_with_many_rows(self):
        asked = "(SELECT 2187 + g * 0 AS k FROM generate_series(1, 100000) g OFFSET 0) a"
        query = f"SELECT sum(l.id / 3.0::float8) FROM {asked} LEFT JOIN lines l USING (k)"
        self.assertIn("Looks Up In", nodes(explain(self.session, query), JOIN)[0])
        self.sql("SET statement_timeout = '100ms'")
        start = time.monotonic()
        self.assertIn("statement timeout", self.session.attempt(query))
        self.assertLess(time.monotonic() - start, 5)
