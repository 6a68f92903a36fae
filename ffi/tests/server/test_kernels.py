"""Each kernel beside the server's own routine, inside a backend. The comparisons are in oracle/."""

import json
import time
import unittest
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from random import Random

from generator import sql_types
from generator.histories import History
from generator.tables import Table
from harness.cluster import Cluster
from support import fastest_backend, seeds

ORACLE = "ffi/tests/server/oracle"


def prepare(cluster):
    cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", Path(__file__).parent / "oracle/functions.sql")
    cluster.run(*sql_types.SETUP, "CREATE EXTENSION amcheck")


def check_histories(cluster, seed_range, observer=None):
    """Checks visibility after each step of random histories, and returns counts of what was met.

    `observer` is called at each step with the table's name, for checks of its own.
    """
    met = Counter()
    for seed in seed_range:
        with ExitStack() as stack:
            rng = Random(seed)
            sessions = [stack.enter_context(cluster.session()) for _ in range(4)]
            table = Table(rng, sessions[0], f"history_{seed}")
            history = History(rng, sessions, table)
            check = f"SELECT check_visibility('{table.name}')"
            for _ in range(60):
                index = history.step()
                if history.in_transaction(index) and rng.random() < 0.3:
                    # A cursor keeps its command id while the transaction goes on writing.
                    own = f"id % 4 = {index} AND id % 5 = 1"
                    found = sessions[index].run(
                        f"DECLARE c CURSOR FOR {check}", table.update(own), table.insert(3), "FETCH c"
                    )
                    sessions[index].run("CLOSE c")
                    met.update(json.loads(found))
                if rng.random() < 0.5:
                    met.update(json.loads(rng.choice(sessions).run(check)))
                if observer:
                    met.update(observer(rng, check))
            history.finish()
    return met


class Kernels(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster(ORACLE, initdb=("--encoding=UTF8", "--locale=C", "--data-checksums"))
        cls.addClassCleanup(cls.cluster.close)
        prepare(cls.cluster)

    def assert_met(self, met, *names):
        self.assertEqual([name for name in names if not met[name]], [], f"never met; the counts are {met}")

    def test_visibility_over_random_histories(self):
        met = check_histories(self.cluster, seeds(12))
        self.assert_met(met, "visible", "hints", "undecided", "all_visible", "current", "commit")
        self.assert_met(met, "top_level", "multixact", "combo", fastest_backend())

    def test_the_host_is_asked_once_per_transaction(self):
        inserts = ["INSERT INTO once SELECT generate_series(1, 5000)"] * 3
        met = json.loads(self.cluster.run("CREATE TABLE once (a int)", *inserts, "SELECT check_visibility('once')"))
        self.assertEqual((met["visible"], met["hints"], met["current"], met["commit"]), (15000, 15000, 3, 3))

    def test_visibility_on_a_standby(self):
        with (
            Cluster(ORACLE, standby_of=self.cluster) as standby,
            self.cluster.session() as primary,
            standby.session() as reader,
        ):

            def observer(rng, check):
                if rng.random() < 0.7:
                    return {}
                # A commit flushes the other sessions' records too, and a checkpoint lists their transactions.
                position = primary.run("CHECKPOINT", "SELECT txid_current()", "SELECT pg_current_wal_flush_lsn()")
                for _ in range(3000):
                    if reader.run(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") == "t":
                        break
                    time.sleep(0.01)
                reader.run("SELECT pg_wal_replay_pause()")
                while reader.run("SELECT pg_get_wal_replay_pause_state()") != "paused":
                    time.sleep(0.001)
                found = json.loads(reader.run(check))
                reader.run("SELECT pg_wal_replay_resume()")
                return {f"standby {name}": count for name, count in found.items()}

            met = check_histories(self.cluster, [1000 + seed for seed in seeds(4)], observer)
        self.assert_met(met, "standby recovery", "standby visible", "standby commit", "standby top_level")

    def test_visibility_across_wraparound(self):
        with Cluster(ORACLE) as cluster:
            prepare(cluster)
            cluster.run("VACUUM FREEZE")
            cluster.stop()
            start = 2**32 - 120
            # The commit log must already have the page of the next transaction.
            segment = cluster.data / "pg_xact/0FFF"
            segment.write_bytes(bytes(32 * 8192))
            segment.chmod(0o666)
            cluster.as_owner("pg_resetwal", "-x", str(start), "-u", str(start), "-D", cluster.data)
            cluster.start()
            self.assertEqual(cluster.run("SELECT txid_current() % 4294967296"), str(start))
            self.assert_met(check_histories(cluster, range(3)), "visible", "commit")
            self.assertLess(int(cluster.run("SELECT txid_current() % 4294967296")), 10000)

    def random_tables(self, session, prefix, count):
        for seed in seeds(count):
            rng = Random(seed)
            yield seed, rng, Table(rng, session, f"{prefix}_{seed}")

    def test_deforming_random_tables(self):
        met = Counter()
        with self.cluster.session() as session:
            for seed, _, table in self.random_tables(session, "deform", 80):
                met.update(json.loads(session.run(f"SELECT check_deforming('{table.name}', {seed})")))
        self.assert_met(met, "values", "missing", "compressed", "external", "numerics")

    def test_comparisons_on_random_tables(self):
        met = Counter()
        with self.cluster.session() as session:
            for _, rng, table in self.random_tables(session, "compare", 60):
                for column in rng.sample(table.columns, min(8, len(table.columns))):
                    relatives = [kind for kind in sql_types.TYPES if kind.family == column.type.family]
                    for other in rng.choices(relatives, k=6):
                        # Every built-in comparison of the two types, but those that depend on the time zone.
                        found = session.run(f"""
                            SELECT check_comparison(attrelid, attnum, o.oid, {other.literal(rng)}, constant_first)
                            FROM pg_attribute, pg_operator o JOIN pg_proc p ON p.oid = oprcode,
                                unnest('{{t,f}}'::bool[]) constant_first
                            WHERE attrelid = '{table.name}'::regclass AND attname = '{column.name}'
                              AND provolatile = 'i' AND oprname IN ('=', '<>', '<', '<=', '>', '>=')
                              AND CASE WHEN constant_first THEN (oprright, oprleft) ELSE (oprleft, oprright) END
                                  = (atttypid, '{other.name}'::regtype::oid)""")
                        for line in found.splitlines():
                            met.update(json.loads(line))
        self.assert_met(met, "native", "host")
        self.assertLess(met["undecided"], met["native"] / 10)

    def test_written_pages_load_in_the_server(self):
        expected, files = {}, {}
        digest = "SELECT count(*), md5(string_agg(t::text, ',' ORDER BY id)) FROM {} t"
        with self.cluster.session() as session:
            for _, _, table in self.random_tables(session, "written", 40):
                expected[table.name] = session.run(digest.format(table.name))
                path = self.cluster.data / session.run(f"SELECT pg_relation_filepath('{table.name}')")
                files[path] = bytes.fromhex(session.run(f"SELECT encode(rewritten_pages('{table.name}'), 'hex')"))
        self.cluster.stop()
        for path, pages in files.items():
            path.write_bytes(pages)
        self.cluster.start()
        with self.cluster.session() as session:
            for name, rows in expected.items():
                self.assertEqual(session.run(f"SELECT count(*) FROM {name} WHERE xmin::text <> '2'"), "0")
                self.assertEqual(session.run(digest.format(name)), rows)
                self.assertEqual(session.run(f"SELECT * FROM verify_heapam('{name}', check_toast => true)"), "")
