"""A scan's memory does not grow with its rows, its rescans or the partitions that it has finished."""

from extension import SCAN, ExtensionTest, explain, nodes

ROWS = """SELECT g AS id, g * interval '1 s' AS span, CASE WHEN g % 5 = 0 THEN 1e100 + g ELSE g END AS n,
          CASE WHEN g % 200 = 0 THEN repeat('ab', 3000) ELSE 'ab' END AS s FROM generate_series(1, {}) g"""
PARTITIONS = 40
SLACK = 16 * 1024


class Memory(ExtensionTest):
    SETUP = (
        f"CREATE TABLE small AS {ROWS.format(2000)}",
        f"CREATE TABLE large AS {ROWS.format(60000)}",
        "CREATE TABLE parted (LIKE small) PARTITION BY HASH (id)",
        *(
            f"CREATE TABLE p{i} PARTITION OF parted FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {i})"
            for i in range(PARTITIONS)
        ),
        "INSERT INTO parted TABLE small",
        "VACUUM ANALYZE small, large, parted",
        """CREATE FUNCTION memory_after(anyelement) RETURNS int8 LANGUAGE plpgsql SET jit = off AS $$ BEGIN
               RETURN sum(used_bytes) FROM pg_backend_memory_contexts
               WHERE name IN ('ExecutorState', 'ExprContext', 'heapscan operands');
           END $$""",
    )

    def used(self, query):
        """The query measures when its scan has ended, and its executor has not."""
        self.assertTrue(nodes(explain(self.session, query), SCAN))
        # The first run also fills the session's caches.
        return int(self.sql(query, query))

    def test_rows(self):
        for query in [
            "SELECT memory_after((sum(n), max(n), avg(id))) FROM {} WHERE s LIKE '%b'",
            "SELECT memory_after(count(*)) FROM {} WHERE span > '1 s' AND s < 'b' COLLATE \"C\" AND id::text <> s",
            "SELECT memory_after(max(length(s || id))) FROM {} WHERE n * n > 0",
            "SELECT memory_after(count(*)) FROM (SELECT id FROM {} WHERE n > 0 OFFSET 1000000) skipped",
        ]:
            self.assertLessEqual(self.used(query.format("large")), self.used(query.format("small")) + SLACK, query)

    def test_rescans(self):
        inner = "SELECT sum(n) FROM small WHERE s IN ('ab', g::text) AND id NOT IN (1, 2)"
        query = f"SELECT memory_after(max(({inner}))) FROM (SELECT generate_series(1, {{}}) AS g) outer_rows"
        self.assertLessEqual(self.used(query.format(500)), self.used(query.format(5)) + SLACK)

    def test_finished_partitions_keep_no_decompression_buffer(self):
        query = "SELECT memory_after(count(*)) FROM parted WHERE {}"
        with_text, without = self.used(query.format("s = 'ab'")), self.used(query.format("id = id"))
        self.assertLess((with_text - without) / PARTITIONS, 2 * SLACK)

    def test_partitions_and_rescans_share_one_list(self):
        self.sql("SET plan_cache_mode = force_generic_plan")
        for array in ["$1", "(SELECT $1)::int[]"]:
            inner = f"SELECT count(*) FROM parted WHERE id > g AND n = ANY({array})"
            self.sql("DEALLOCATE ALL")
            self.sql(f"PREPARE listed(int[]) AS SELECT memory_after(max(({inner}))) FROM generate_series(1, 3) g")
            short, long = (self.used(f"EXECUTE listed(array_fill(1, '{{{items}}}'))") for items in (1, 5000))
            self.assertLess((long - short) / PARTITIONS, SLACK)
            self.assertGreater(long - short, 5000 * 4)

    def test_a_list_that_changes_is_not_shared(self):
        array = "ARRAY(SELECT id FROM small WHERE id <= g)"
        query = f"SELECT (SELECT count(*) FROM parted WHERE id = ANY({array})) FROM generate_series(100, 300, 100) g"
        self.assertEqual(self.same(query).split(), ["100", "200", "300"])
