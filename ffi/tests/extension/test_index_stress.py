"""Pages of an index split, empty and are deleted, while readers compare off and on in one snapshot."""

import threading

from extension import INDEX_SCAN, JOIN, LOOPS, ExtensionTest, explain, nodes, start_cluster

STRETCH = 1500
MOVE = f"""\\set a random(0, 11) * {STRETCH}
BEGIN;
SELECT pg_advisory_xact_lock(:a);
DELETE FROM t WHERE k >= :a AND k < :a + {STRETCH};
\\if random(0, 2) > 0
INSERT INTO t SELECT :a + (hashint4(g + :client_id) & 65535) % {STRETCH}, g FROM generate_series(1, {STRETCH}) g;
\\endif
END;
"""
VACUUM = "VACUUM (SKIP_LOCKED, TRUNCATE false, INDEX_CLEANUP on) t;"
QUERIES = {
    "SELECT l.k, l.v FROM sought s LEFT JOIN t l USING (k)": JOIN,
    "SELECT l.k FROM sought s LEFT JOIN t l USING (k)": JOIN,
    "SELECT k, v FROM t ORDER BY k": INDEX_SCAN,
    # Backwards, the order of equal keys changes when they are merged into a posting list.
    "SELECT k FROM t ORDER BY k DESC": INDEX_SCAN,
}


def digest(rows):
    return f"SELECT md5(string_agg(q::text, ',')) FROM ({rows}) q"


class IndexStress(ExtensionTest):
    SETUP = (
        "CREATE TABLE t WITH (autovacuum_enabled = off) AS SELECT g AS k, g AS v FROM generate_series(0, 17999) g",
        # Few tuples a page make for three levels.
        "CREATE INDEX ON t (k) WITH (fillfactor = 10)",
        "CREATE TABLE sought AS SELECT (hashint4(g) & 65535) % 18000 AS k FROM generate_series(1, 3000) g",
        "VACUUM ANALYZE",
    )

    @classmethod
    def choose_cluster(cls):
        primary = start_cluster()
        cls.addClassCleanup(primary.close)
        return primary

    def compare(self, session):
        session.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
        for rows in QUERIES:
            batched = session.run("SET heapscan.enabled = on", digest(rows))
            self.assertEqual(batched, session.run("SET heapscan.enabled = off", digest(rows)), rows)
        session.run("COMMIT")

    def test_readers_on_the_primary_and_on_a_standby(self):
        standby = start_cluster(
            {"hot_standby_feedback": "on", "max_standby_streaming_delay": "-1"}, standby_of=self.cluster
        )
        self.addCleanup(standby.close)
        readers = [self.session, self.connect(standby)]
        for session in readers:
            session.run(*LOOPS, "SET enable_sort = off", "SET enable_memoize = off")
            for rows, kind in QUERIES.items():
                self.assertTrue(nodes(explain(session, digest(rows)), kind), rows)
        files = []
        for name, script in [("move.sql@3", MOVE), ("vacuum.sql@1", VACUUM)]:
            (self.cluster.folder / name.split("@")[0]).write_text(script)
            files += ["-f", str(self.cluster.folder / name)]
        reports = []
        arguments = ["pgbench", "-n", "-c", "2", "-t", "300", "--random-seed=1", *files]
        writers = threading.Thread(
            target=lambda: reports.append(self.cluster.client(*arguments, database=self.database))
        )
        writers.start()
        self.addCleanup(writers.join)
        rounds = 0
        while writers.is_alive() or rounds < 3:
            for session in readers:
                self.compare(session)
            rounds += 1
        self.assertIn("actually processed: 600/600", reports[0])
