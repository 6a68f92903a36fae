"""Prints `name, server ns, heapscan ns, ratio` for each kernel. Times are for one row, TID or page."""

import argparse
import re
import sys

from harness.cluster import PROJECT, Cluster

# The name that is printed, the function in this folder's C files, and its table.
RACES = [
    ("collect_all_visible", "collect", "frozen"),
    ("collect_hinted", "collect", "hinted"),
    ("collect_churned", "collect", "churned"),
    ("collect_all_visible_offsets", "collect_offsets", "frozen"),
    ("collect_hinted_offsets", "collect_offsets", "hinted"),
    ("changed_columns", "changed_columns", "orders"),
    ("changed_columns_mixed", "changed_columns", "mixed_orders"),
    ("deform_fixed", "deform_all", "wide"),
    ("deform_mixed", "deform_all", "events"),
    ("deform_last", "deform_last", "wide"),
    ("deform_fixed_by_tuple", "deform_all_by_tuple", "wide"),
    ("deform_mixed_by_tuple", "deform_all_by_tuple", "events"),
    ("deform_last_by_tuple", "deform_last_by_tuple", "wide"),
    ("bitmap_ordered", "bitmap_ordered", "frozen"),
    ("bitmap_ordered_one_by_one", "bitmap_singles", "frozen"),
    ("bitmap_shuffled", "bitmap_shuffled", "frozen"),
    ("bitmap_combine", "bitmap_combine", "frozen"),
    ("bitmap_combine_ordered", "bitmap_combine_ordered", "frozen"),
    ("bitmap_ten", "bitmap_ten", "frozen"),
    ("chain_fetch", "chain_fetch", "churned"),
    ("chain_fetch_by_root", "chain_fetch_by_root", "churned"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto", help="auto, portable, avx2 or neon")
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the names of the rows to run")
    arguments = parser.parse_args()
    with Cluster("benches/kernels") as cluster, cluster.session() as session:
        print(session.run("SELECT version()"), file=sys.stderr)
        cluster.client(
            "psql", "-X", "-v", "ON_ERROR_STOP=1", "-v", "rows=20000", "-f", PROJECT / "benches/sql/tables.sql"
        )
        cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", PROJECT / "benches/kernels/tables.sql")
        for name, function, table in RACES:
            if not re.search(arguments.only, name):
                continue
            body = f"AS 'heapscan_bench', '{function}' LANGUAGE c"
            session.run(f"CREATE OR REPLACE FUNCTION race(regclass, text) RETURNS text {body}")
            server, library = map(float, session.run(f"SELECT race('{table}', '{arguments.backend}')").split())
            print(f"{name}\t{server:.2f}\t{library:.2f}\t{server / library:.2f}", flush=True)


if __name__ == "__main__":
    main()
