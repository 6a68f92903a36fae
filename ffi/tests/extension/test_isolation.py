"""The specs in specs/ play out the same with the extension off and on."""

import subprocess
import unittest
from pathlib import Path

from extension import AGGREGATE, LOG_PLANS, SCAN, create_database, shared_cluster
from generator.indexes import ONLY_BITMAP_SCANS


class Isolation(unittest.TestCase):
    maxDiff = None

    def play(self, name, indexes=""):
        """With `indexes`, the spec's comment `-- indexes` makes them, and its tables are read through bitmaps."""
        cluster = shared_cluster()
        settings = LOG_PLANS | (ONLY_BITMAP_SCANS if indexes else {})
        database = create_database(cluster, name.replace("-", "_") + "_indexed" * bool(indexes), settings)
        tester = cluster.server.folder("PGXS").parents[1] / "test/isolation/isolationtester"
        spec = (Path(__file__).parent / f"specs/{name}.spec").read_text().replace("-- indexes", indexes)
        outputs = []
        for enabled in (False, True):
            log_start = len(cluster.log())
            variables = cluster.environment(database, f"-c heapscan.enabled={enabled}")
            command = [tester, f"dbname={database}"]
            outputs.append(
                subprocess.check_output(command, input=spec, env=variables, text=True, stderr=subprocess.STDOUT)
            )
            for kind in (SCAN, AGGREGATE):
                self.assertEqual(kind in cluster.log()[log_start:], enabled)
        self.assertEqual("Bitmap Index Scan" in cluster.log()[log_start:], bool(indexes))
        self.assertNotIn("Bitmap Heap Scan", cluster.log()[log_start:])
        self.assertEqual(outputs[1], outputs[0])
        return outputs[1].split("starting permutation: ")[1:]

    def test_write_skew(self):
        permutations = self.play("write-skew") + self.play("write-skew", "CREATE INDEX ON doctors (on_call);")
        self.assertEqual(len(permutations), 40)
        # Both snapshots are taken before any step, so every order is a skew.
        for permutation in permutations:
            self.assertEqual(permutation.count("could not serialize access"), 1, permutation)

    def test_concurrent_updates(self):
        permutations = self.play("concurrent-updates")
        self.assertEqual(["<waiting ...>" in text for text in permutations], [True] * 6 + [False] * 2)
        self.assertNotIn("ERROR", "".join(permutations))

    def test_rechecks(self):
        for indexes in ("", "CREATE INDEX ON accounts (balance); CREATE INDEX ON bonuses USING brin (cap);"):
            permutations = self.play("rechecks", indexes)
            self.assertTrue(all("<waiting ...>" in text for text in permutations))
            self.assertEqual(["could not serialize" in text for text in permutations], [False] * 7 + [True] * 14)
            self.assertNotIn("ERROR", "".join(permutations[:7]))
