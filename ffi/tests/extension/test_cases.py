"""Each script in cases/ prints the same without the extension and with it."""

import unittest
from pathlib import Path

from extension import INDEX_SCAN, JOIN, LOG_PLANS, SCAN, create_database, shared_cluster

CASES = sorted((Path(__file__).parent / "cases").glob("*.sql"))
SERVER_DEFAULTS = {"max_parallel_workers_per_gather": "2", "synchronize_seqscans": "on"}
WITHOUT = {"session_preload_libraries": "auto_explain"}
WITH = {**LOG_PLANS, "auto_explain.log_verbose": "on"}


def run_script(script, settings):
    """What the script prints in a new database, and the plans that it logs."""
    cluster = shared_cluster()
    database = create_database(cluster, script.stem.replace("-", "_"), {**SERVER_DEFAULTS, **settings})
    log_start = len(cluster.log())
    output = cluster.client("psql", "-X", "-a", "-f", script, database=database)
    cluster.run(f"DROP DATABASE {database} (FORCE)")
    return output, cluster.log()[log_start:].split("plan:\n")[1:]


class Cases(unittest.TestCase):
    maxDiff = None

    def assert_half_batched(self, plans, node=SCAN, replaced="Seq Scan on"):
        batched = sum(plan.count(f"({node})") for plan in plans)
        self.assertGreater(batched, 0)
        self.assertGreaterEqual(batched, sum(plan.count(replaced) for plan in plans))

    def test_scripts_print_the_same(self):
        all_plans = []
        for script in CASES:
            with self.subTest(script.name):
                stock, _ = run_script(script, WITHOUT)
                batched, plans = run_script(script, WITH)
                all_plans += plans
                self.assertEqual(batched, stock)
                # A script that broke down early would print the same too.
                self.assertEqual(stock.count("ERROR:"), script.read_text().count("-- error expected"))
                self.assert_half_batched(plans, INDEX_SCAN if script.name == "index-scan-orders.sql" else SCAN)
                if script.name == "index-only-visibility.sql":
                    self.assertIn(INDEX_SCAN, "".join(plans))
                if script.name.startswith(("hash-join-", "aggregates-above-joins")):
                    self.assert_half_batched(plans, JOIN, " Hash Join")
                if script.name == "index-nested-loops.sql":
                    self.assertGreater("".join(plans).count("Looks Up In"), 20)
        self.assert_half_batched(all_plans)
