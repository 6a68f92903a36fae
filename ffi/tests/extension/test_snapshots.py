"""Snapshots that only logical replication makes."""

import time
import unittest

from extension import AGGREGATE, explain, nodes, start_cluster


class SlotSnapshot(unittest.TestCase):
    def wait_for_slot_to_await(self, cluster, writer):
        xid = writer.run("SELECT xid(pg_current_xact_id())")
        for _ in range(6000):
            if cluster.run(f"SELECT count(*) FROM pg_locks WHERE NOT granted AND transactionid = '{xid}'") != "0":
                return
            time.sleep(0.01)
        self.fail("the slot does not wait for the writer")

    def test_xmax_may_be_before_xmin(self):
        with (
            start_cluster({"wal_level": "logical"}) as cluster,
            cluster.session() as first,
            cluster.session() as second,
            cluster.session() as reader,
        ):
            first.run("CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 10000) g")
            reader.run(r"\connect 'dbname=postgres replication=database'")
            # Three overlapping writers while the slot is being made, of which the middle one rolls back.
            first.run("BEGIN", "INSERT INTO t VALUES (-1)")
            reader.send("CREATE_REPLICATION_SLOT s TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT")
            self.wait_for_slot_to_await(cluster, first)
            second.run("BEGIN", "INSERT INTO t VALUES (-2)")
            first.run("COMMIT")
            self.wait_for_slot_to_await(cluster, second)
            first.run("BEGIN", "INSERT INTO t VALUES (-3)")
            second.run("ROLLBACK")
            name = reader.receive().split("|")[2]
            first.run("COMMIT")

            second.run("BEGIN ISOLATION LEVEL REPEATABLE READ", f"SET TRANSACTION SNAPSHOT '{name}'")
            xmin, xmax, _ = second.run("SELECT pg_current_snapshot()").split(":")
            self.assertLess(int(xmax), int(xmin))
            query = "SELECT count(*), min(id) FROM t"
            self.assertTrue(nodes(explain(second, query), AGGREGATE))
            self.assertEqual(
                [second.run(f"SET heapscan.enabled = {side}", query) for side in ("on", "off")], ["10001|-1"] * 2
            )
