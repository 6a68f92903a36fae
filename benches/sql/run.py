"""Times queries.tsv with the extension off and on, and prints `group, name, stock ms, heapscan ms, ratio`."""

import argparse
import re
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

from harness.cluster import Cluster
from harness.session import Session

FOLDER = Path(__file__).parent
SERIAL = {"jit": "off", "max_parallel_workers_per_gather": "0", "synchronize_seqscans": "off"}
QUICK_LOAD = {"wal_level": "minimal", "max_wal_senders": "0", "max_wal_size": "16GB", "checkpoint_timeout": "1d"}


def timed(session: Session, query: str, enabled: bool) -> tuple[float, str]:
    session.run(f"SET heapscan.enabled = {enabled}")
    start = time.perf_counter()
    answer = session.run(query)
    return (time.perf_counter() - start) * 1000, answer


def rounded(answer: str) -> list[str]:
    """Parallel workers return rows and add floats in any order, even without the extension."""
    return sorted(re.sub(r"(\.\d{6})\d+", r"\1", answer).splitlines())


def race(session: Session, query: str, pairs: int, parallel: bool) -> tuple[float, float, float]:
    """The median time of each side, and the median of the pairs' ratios. The first pair only warms up."""
    times = []
    for pair in range(pairs + 1):
        results = {enabled: timed(session, query, enabled) for enabled in (pair % 2 == 0, pair % 2 == 1)}
        (stock, expected), (batched, answer) = results[False], results[True]
        if answer != expected and not (parallel and rounded(answer) == rounded(expected)):
            sys.exit(f"The answers differ for {query}")
        times.append((stock, batched, stock / batched))
    stock, batched, ratio = (statistics.median(column) for column in zip(*times[1:], strict=True))
    return stock, batched, ratio


def run_queries(session: Session, only: str, pairs: int, parallel: bool) -> None:
    ratios = defaultdict(list)
    for line in (FOLDER / "queries.tsv").read_text().splitlines():
        group, name, query = line.split("\t")
        if re.search(only, f"{group} {name}"):
            stock, batched, ratio = race(session, query, pairs, parallel)
            ratios[group].append(ratio)
            print(f"{group}\t{name}\t{stock:.1f}\t{batched:.1f}\t{ratio:.2f}", flush=True)
    for group, values in ratios.items():
        print(f"{group}\tgeometric mean\t\t\t{statistics.geometric_mean(values):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for `group name`")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--pairs", type=int, default=9)
    parser.add_argument("--workers", type=int, default=0, help="parallel workers, on both sides")
    parser.add_argument("--shared-buffers", default="3GB", help="less makes the tables larger than the buffers")
    parser.add_argument("--backend", default="auto")
    arguments = parser.parse_args()
    settings = {**SERIAL, **QUICK_LOAD, "shared_buffers": arguments.shared_buffers}
    settings |= {"shared_preload_libraries": "heapscan", "heapscan.backend": arguments.backend}
    with Cluster("ffi/postgres", settings=settings) as cluster, cluster.session() as session:
        print(session.run("SELECT version()"), file=sys.stderr)
        cluster.client(
            "psql", "-X", "-v", "ON_ERROR_STOP=1", "-v", f"rows={arguments.rows}", "-f", FOLDER / "tables.sql"
        )
        # Loading goes through a ring buffer, so most pages are not in the buffers yet.
        session.run("CREATE EXTENSION pg_prewarm", "CHECKPOINT")
        session.run("SELECT pg_prewarm(oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace")
        session.run(f"SET max_parallel_workers_per_gather = {arguments.workers}")
        run_queries(session, arguments.only, arguments.pairs, arguments.workers > 0)


if __name__ == "__main__":
    main()
