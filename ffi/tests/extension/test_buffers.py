"""Tables that are larger than the buffers: the ring, synchronized starts and read streams."""

from random import Random

from extension import AGGREGATE, PARALLEL, ExtensionTest, explain, nodes, start_cluster
from test_cursors import random_moves

BUFFERS = 1024
ROWS = 60000
LARGE = f"SELECT g AS id, repeat('x', 200) AS pad FROM generate_series(1, {ROWS}) g"
DIGEST = "SELECT count(*), md5(string_agg(id::text, ',')) FROM {}"
CACHED = "SELECT count(*) FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('{}') AND relforknumber = 0"


class Buffers(ExtensionTest):
    SETUP = (
        "CREATE EXTENSION pg_buffercache",
        "CREATE EXTENSION pg_prewarm",
        f"CREATE TABLE large AS {LARGE}",
        "CREATE TABLE small AS TABLE large LIMIT 3000",
        "VACUUM (FREEZE, ANALYZE) large, small",
    )

    @classmethod
    def choose_cluster(cls):
        # A stream may pin only its backend's share of the buffers.
        few_backends = {"max_connections": "5", "max_wal_senders": "0", "max_worker_processes": "2"}
        cluster = start_cluster({"shared_buffers": str(BUFFERS), **few_backends})
        cls.addClassCleanup(cluster.close)
        return cluster

    def setUp(self):
        """Each test starts with empty buffers."""
        self.cluster.stop()
        self.cluster.start()
        super().setUp()
        self.pages = self.pages_of("large")
        self.assertGreater(self.pages, 1.5 * BUFFERS)

    def tearDown(self):
        self.assertNotRegex(self.cluster.log(), "refcount leak|resource was not closed")

    def test_ring_keeps_other_pages_cached(self):
        self.sql("SELECT count(*) FROM small")
        self.assertEqual(self.node("SELECT sum(id) FROM large", options="ANALYZE, BUFFERS")["Pages"], self.pages)
        self.assertLess(int(self.sql(CACHED.format("large"))), BUFFERS / 8)
        self.assertEqual(int(self.sql(CACHED.format("small"))), self.pages_of("small"))

    def test_repeated_scans_raise_the_usage_count(self):
        for count in range(1, 8):
            self.node("SELECT sum(id) FROM small")
            usage = self.sql(CACHED.format("small").replace("count(*)", "min(usagecount), max(usagecount)"))
            self.assertEqual(usage, f"{min(count, 5)}|{min(count, 5)}")

    def test_a_scattered_table_is_found_in_one_pass_over_the_buffers(self):
        def passes(table):
            query = f"SELECT sum(id) FROM {table}"
            found = self.node(query).get("Passes over Buffer Headers", 0)
            self.same(query)
            return found

        self.sql("CREATE TABLE scattered AS TABLE large LIMIT 12000", "VACUUM scattered", "CHECKPOINT")
        self.setUp()
        blocks = f"SELECT * FROM generate_series(0, {self.pages_of('scattered') - 1}) b ORDER BY hashint4(b)"
        self.sql(f"SELECT pg_prewarm('scattered', 'buffer', 'main', b, b) FROM ({blocks}) shuffled")
        self.assertEqual([passes(table) for table in ("scattered", "scattered", "small", "large")], [1, 1, 0, 0])
        self.assertNotIn("Passes over Buffer Headers", self.node("SELECT id FROM scattered LIMIT 11000"))

        # A bitmap scan makes the pass once it has looked up many pages, in however many runs.
        self.sql("CREATE INDEX ON scattered ((id % 100))", "SET enable_seqscan = off", "SET enable_indexscan = off")
        for runs, expected in ((1, 0), (100, 1)):
            query = f"SELECT (SELECT sum(id) FROM scattered WHERE id % 100 = g) FROM generate_series(1, {runs}) g"
            self.assertEqual(self.node(query).get("Passes over Buffer Headers", 0), expected)
            self.same(query)
        self.sql("RESET enable_seqscan", "RESET enable_indexscan")

    def test_reads_go_through_a_stream(self):
        """A stream pins the blocks that it has read ahead. The scan itself pins four."""
        self.sql("BEGIN", "DECLARE c CURSOR FOR SELECT id FROM large")
        pinned = []
        for _ in range(8):
            self.sql("MOVE 3000 IN c")
            pinned.append(int(self.sql(CACHED.format("large") + " AND pinning_backends > 0")))
        self.assertEqual(max(pinned) > 4, self.version >= 17, pinned)
        self.sql("CLOSE c")
        self.assertEqual(self.sql(CACHED.format("large") + " AND pinning_backends > 0"), "0")

    def test_a_stream_that_keeps_reading_is_not_started_anew(self):
        """Each start would take several short reads. Before version 18 the statistics count only blocks."""
        if self.version < 18:
            self.skipTest("reads are counted since version 18")

        def reads():
            self.sql("SELECT pg_buffercache_evict_relation('large')")
            counted = "SELECT sum(reads) FROM pg_stat_get_backend_io(pg_backend_pid()) WHERE context = 'bulkread'"
            before = int(self.sql("SELECT pg_stat_force_next_flush()", counted))
            return int(self.sql("SELECT sum(id) FROM large", "SELECT pg_stat_force_next_flush()", counted)) - before

        stock, batched = self.off_and_on(reads)
        self.assertIn(batched, range(self.pages // 16, stock + 8))

    def test_partly_cached_table(self):
        """Runs of cached blocks make the scan change between its stream and the neighbouring buffer."""
        rng = Random(0)
        for start in rng.sample(range(0, self.pages - 60, 60), 12):
            self.sql(f"SELECT pg_prewarm('large', 'buffer', 'main', {start}, {start + rng.randrange(50)})")
        node = self.node("SELECT sum(id) FROM large", options="ANALYZE, BUFFERS")
        self.assertGreater(node["Shared Hit Blocks"], 100)
        self.assertEqual(node["Shared Hit Blocks"] + node["Shared Read Blocks"], self.pages)
        self.same(DIGEST.format("large"))
        self.same("SELECT (SELECT id FROM large WHERE id > g * 9000 LIMIT 1) FROM generate_series(1, 7) g")
        self.sql(*PARALLEL, "SET synchronize_seqscans = on")
        self.assertEqual(
            self.same("SELECT count(*), sum(id) FROM large", AGGREGATE), f"{ROWS}|{ROWS * (ROWS + 1) // 2}"
        )

    def test_cursor_turns_while_reading_ahead(self):
        def walk():
            self.sql("BEGIN", "DECLARE c SCROLL CURSOR FOR SELECT id FROM large WHERE id <> 5")
            seen = [self.sql(move) for move in random_moves(Random(1), 100)]
            self.sql("COMMIT")
            return seen

        self.assertEqual(*self.off_and_on(walk))

    def test_synchronized_scans_share_their_position_with_the_servers(self):
        self.sql("SET synchronize_seqscans = on")
        first = "SELECT id FROM large LIMIT 1"
        self.node("SELECT id FROM large WHERE id = 30000 LIMIT 1")
        stock, batched = self.off_and_on(lambda: int(self.sql(first)))
        self.assertEqual(batched, stock)
        self.assertAlmostEqual(batched, 30000, delta=6000)
        # Both wrap around to where they began, and leave the position there.
        self.assertEqual(self.same(DIGEST.format("large")).split("|")[0], str(ROWS))
        self.assertEqual(int(self.sql(first)), batched)
        self.sql("BEGIN", "DECLARE c SCROLL CURSOR FOR SELECT id FROM large")
        self.assertEqual(self.sql("FETCH LAST FROM c"), str(batched - 1))
        self.assertEqual(self.sql(f"MOVE BACKWARD {ROWS - 2} IN c", "FETCH BACKWARD 2 FROM c"), str(batched))

    def test_temporary_table_larger_than_its_buffers(self):
        self.sql("SET temp_buffers = 100", "CREATE TEMP TABLE passing AS TABLE large LIMIT 20000")
        self.same(DIGEST.format("passing"))
        copy = "CREATE TEMP TABLE copied AS SELECT a.* FROM passing a JOIN passing b USING (id)"
        self.assertEqual(len(nodes(explain(self.session, copy, "ANALYZE"), "Custom Scan")), 2)
        self.assertEqual(self.sql("SELECT count(*) FROM copied"), "20000")
