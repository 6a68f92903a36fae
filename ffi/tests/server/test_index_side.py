"""The TID bitmap and the search of HOT chains beside the server's, inside a backend."""

import json
import unittest
from collections import Counter
from contextlib import ExitStack
from random import Random

from generator.histories import History
from generator.tables import Table
from harness.cluster import Cluster
from support import seeds
from test_kernels import ORACLE, prepare

ONLY_BITMAP_SCANS = "-c enable_seqscan=off -c enable_indexscan=off -c enable_indexonlyscan=off -c jit=off"


class IndexSide(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster(ORACLE)
        cls.addClassCleanup(cls.cluster.close)
        prepare(cls.cluster)

    def assert_all_met(self, met):
        self.assertTrue(met and all(met.values()), f"a case was never met; the counts are {met}")

    def test_bitmaps_combine_as_the_servers_do(self):
        met = Counter()
        with self.cluster.session() as session:
            for seed in seeds(300):
                met.update(json.loads(session.run(f"SELECT check_bitmaps({seed})")))
        self.assert_all_met(met)

    def test_a_long_call_on_a_bitmap_serves_interrupts(self):
        with self.cluster.session() as session:
            for call in ("add", "union", "intersect", "next"):
                with self.subTest(call):
                    self.assertRegex(session.attempt(f"SELECT interrupt_bitmap('{call}', true)"), "^ERROR 57014")
                    self.assertEqual(session.run(f"SELECT interrupt_bitmap('{call}', false)"), "t")

    def check_bitmap_scan(self, rng, session, name):
        # Even lossy pages take room, and a table of wide rows has thousands.
        below, exact_pages = rng.randrange(400), rng.choice([16, 1000])
        rows = f"SELECT string_agg(ctid::text, '' ORDER BY ctid) FROM {name} WHERE id < {below}"
        self.assertIn("Bitmap Heap Scan", session.run(f"EXPLAIN {rows}"))
        both = session.run(f"SELECT bitmap_scan('{name}_id', {below}, {exact_pages}), coalesce(({rows}), '')")
        found, expected = both.split("|")
        found = json.loads(found)
        self.assertEqual(found["rows"], expected)
        return {"lossy rows" if found["lossy"] else "exact rows": expected.count("(")}

    def test_chains_and_bitmap_heap_scans_over_random_histories(self):
        met = Counter({"lossy rows": 0, "exact rows": 0})
        for seed in seeds(8):
            with ExitStack() as stack, self.subTest(seed=seed):
                rng = Random(seed)
                sessions = [stack.enter_context(self.cluster.session(options=ONLY_BITMAP_SCANS)) for _ in range(4)]
                table = Table(rng, sessions[0], f"chains_{seed}")
                sessions[0].run(f"ALTER TABLE {table.name} SET (fillfactor = 40)", table.insert(100))
                sessions[0].run(f"CREATE INDEX {table.name}_id ON {table.name} (id)")
                history = History(rng, sessions, table)
                for _ in range(60):
                    history.step()
                    if rng.random() < 0.3:
                        met.update(self.check_bitmap_scan(rng, rng.choice(sessions), table.name))
                    if rng.random() < 0.5:
                        met.update(json.loads(rng.choice(sessions).run(f"SELECT check_chains('{table.name}')")))
                history.finish()
        self.assert_all_met(met)
