"""A hot standby, whose snapshots list running transactions in their own way."""

import time

from extension import AGGREGATE, PARALLEL, ExtensionTest, start_cluster

TOTALS = "SELECT count(*), sum(v) FROM t WHERE id > 0"
ROWS = "SELECT md5(string_agg(t::text, ',' ORDER BY id)) FROM t WHERE v >= 0"


class Standby(ExtensionTest):
    SETUP = ("CREATE TABLE t AS SELECT g AS id, 1 AS v FROM generate_series(1, 5000) g", "VACUUM (FREEZE) t")

    @classmethod
    def choose_cluster(cls):
        primary = start_cluster()
        cls.addClassCleanup(primary.close)
        return primary

    def setUp(self):
        standby = start_cluster({"hot_standby_feedback": "on"}, standby_of=self.cluster)
        self.addCleanup(standby.close)
        self.primary, self.writer = self.connect(), self.connect()
        self.session = self.connect(standby)
        self.sql = self.session.run

    def replay(self):
        # A commit flushes all that came before it, the records of open transactions included.
        position = self.primary.run("CREATE TEMP TABLE flush () ON COMMIT DROP", "SELECT pg_switch_wal()")
        deadline = time.monotonic() + 60
        while self.sql(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") != "t":
            self.assertLess(time.monotonic(), deadline, "the standby does not catch up")
            time.sleep(0.02)

    def assert_sees(self, totals):
        self.replay()
        # The batch scan goes first, while the rows have no hints.
        self.assertEqual(self.sql(TOTALS), totals)
        self.assertEqual(self.same(TOTALS, AGGREGATE), totals)
        self.same(ROWS)

    def test_snapshots_during_recovery(self):
        self.assertEqual(self.sql("SELECT pg_is_in_recovery()"), "t")
        self.assert_sees("5000|5000")
        self.writer.run("BEGIN", "DELETE FROM t WHERE id <= 100", "SAVEPOINT s", "UPDATE t SET v = 2 WHERE id > 4000")
        self.assert_sees("5000|5000")

        # More subtransactions than a snapshot has room for.
        for number in range(80):
            self.writer.run("SAVEPOINT s", f"INSERT INTO t VALUES ({6000 + number}, 10)")
            if number % 8 == 0:
                self.writer.run("ROLLBACK TO s")
        self.assert_sees("5000|5000")
        self.sql("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
        self.writer.run("COMMIT")
        self.assert_sees("5000|5000")
        self.sql("COMMIT")
        self.assert_sees("4970|6600")

        self.writer.run("BEGIN", "UPDATE t SET v = 0", "ROLLBACK", "VACUUM t")
        self.assert_sees("4970|6600")
        self.sql(*PARALLEL)
        self.assert_sees("4970|6600")
