"""Times short statements with pgbench, and prints `name, stock µs, heapscan µs, ratio`. Stock has not loaded it."""

import argparse
import re
import sys
from functools import partial

from harness.cluster import Cluster
from harness.timing import race

SETTINGS = {"jit": "off", "shared_buffers": "512MB", "max_parallel_workers_per_gather": "0"}
LOADED = "-c session_preload_libraries=heapscan"
SMALL_TABLE_PAGES = (1, 2, 4, 8, 16)
# The second is the worst case: all of the cost of starting, and no qual to batch.
SMALL_TABLE_QUERIES = {
    "filter": "SELECT aid FROM {} WHERE abalance > 0",
    "opaque": "SELECT aid FROM {} WHERE aid % 999 = 0",
}
TRANSACTIONS = 1000


def microseconds(cluster: Cluster, script: str, options: str) -> tuple[float, None]:
    report = cluster.client("pgbench", "--no-vacuum", f"--transactions={TRANSACTIONS}", script, options=options)
    return 1e6 / float(re.findall(r"^tps = ([\d.]+)", report, re.MULTILINE)[0]), None


def print_race(cluster: Cluster, name: str, script: str, options: str, pairs: int) -> None:
    side = partial(microseconds, cluster, script)
    print(race(name, partial(side, ""), partial(side, options), pairs).row(name, decimals=2), flush=True)


def script_of(cluster: Cluster, query: str) -> str:
    path = cluster.folder / "script.sql"
    path.write_text(query)
    return f"--file={path}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=41, help="for the small tables; the others get five times as many")
    pairs = parser.parse_args().pairs
    with Cluster("ffi/postgres", settings=SETTINGS) as cluster:
        print(cluster.run("SELECT version()"), file=sys.stderr)
        cluster.client("pgbench", "--initialize", "--quiet", "--scale=10")
        print_race(cluster, "pgbench_select_only", "--select-only", LOADED, 5 * pairs)
        print_race(cluster, "limit_1", script_of(cluster, "SELECT * FROM pgbench_accounts LIMIT 1"), LOADED, 5 * pairs)
        for pages in SMALL_TABLE_PAGES:
            table = f"pages_{pages}"
            cluster.run(f"CREATE TABLE {table} AS SELECT * FROM pgbench_accounts WHERE ctid < '({pages},0)'")
            cluster.run(f"VACUUM (FREEZE, ANALYZE) {table}")
            for kind, query in SMALL_TABLE_QUERIES.items():
                script = script_of(cluster, query.format(table))
                print_race(cluster, f"{kind}_{table}", script, f"{LOADED} -c heapscan.min_pages=0", pairs)
        # It comes last, since it changes the tables.
        print_race(cluster, "pgbench_default", "--builtin=tpcb-like", LOADED, pairs)


if __name__ == "__main__":
    main()
