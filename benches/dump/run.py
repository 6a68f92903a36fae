"""Times the server's COPY TO or pg_dump, and the dump program, and prints `name, server ms, dump ms, ratio` a row.

The server has the table in its buffers and writes to /dev/null itself, so it pays for no client. The program is
started anew each time, reads the catalogs and the table of a stopped copy through the kernel's cache, and verifies
checksums. For a whole database both write files, and sync them.
"""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.cluster import Cluster
from harness.session import Session
from harness.timing import race

PROGRAM = Path(os.environ["HEAPSCAN_BUILD"]) / "demo"
SETTINGS = {"jit": "off", "shared_buffers": "2GB", "max_wal_size": "16GB", "synchronize_seqscans": "off"}
COLUMNS = {
    "id int8": "n",
    "placed timestamptz": "timestamptz '2024-01-01' + random() * interval '365 days'",
    "customer int4": "floor(random() * 100000)",
    "note text": "left(md5(n::text), 8 + n % 25)",
    "amount numeric": "round((random() * 10000)::numeric, 2)",
    "score float8": "random() * 1000",
}


@dataclass
class Case:
    name: str
    customers_below: int | None = None
    workers: int = 0
    by_file: bool = False
    one_core: bool = False
    csv: bool = False

    def copy(self, target: str | Path) -> str:
        source = f"(SELECT * FROM t WHERE customer < {self.customers_below})" if self.customers_below else "t"
        return f"COPY {source} TO '{target}'" + " (FORMAT csv, HEADER)" * self.csv

    def command(self, data: Path, file: str) -> list[str | Path]:
        table: list[str | Path] = ["--pgdata", data, "--database", "postgres", "--table", "t"]
        if self.by_file:
            table = [data / file, "--columns", ",".join(column.split()[1] for column in COLUMNS)]
        where = [f"--where={'3' if self.by_file else 'customer'} < {self.customers_below}"]
        pinning = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))] if self.one_core else []
        return [
            *pinning,
            PROGRAM,
            *table,
            f"--format={'csv' if self.csv else 'text'}",
            *(where if self.customers_below else []),
        ]


# The program uses all cores, and the server's COPY is one process. So some rows keep the program to one
# core, and one lets the server use the parallel workers that it has by default. Given a file and no catalog, the
# program also checks that the columns add up to each tuple.
CASES = [
    Case("full"),
    Case("full_csv", csv=True),
    Case("ten_percent", 10_000),
    Case("one_percent", 1000),
    Case("full_one_core", one_core=True),
    Case("ten_percent_one_core", 10_000, one_core=True),
    Case("one_percent_one_core", 1000, one_core=True),
    Case("one_percent_parallel_server", 1000, workers=2),
    Case("full_by_file", by_file=True),
    Case("one_percent_by_file", 1000, by_file=True),
]


def time_server(session: Session, case: Case, target: str | Path) -> tuple[float, None]:
    start = time.perf_counter()
    session.run(case.copy(target))
    return (time.perf_counter() - start) * 1000, None


def time_program(command: list[str | Path], target: str | Path) -> tuple[float, None]:
    with open(target, "wb") as output:
        start = time.perf_counter()
        subprocess.run(command, stdout=output, stderr=subprocess.DEVNULL, check=True)
        return (time.perf_counter() - start) * 1000, None


def compare_answers(session: Session, command: list[str | Path], case: Case, folder: Path) -> None:
    theirs, ours = folder / "copied", folder / "dumped"
    time_server(session, case, theirs)
    time_program(command, ours)
    # Parallel workers return their rows in no order.
    if case.workers:
        same = sorted(theirs.read_bytes().splitlines()) == sorted(ours.read_bytes().splitlines())
    else:
        same = filecmp.cmp(theirs, ours, shallow=False)
    if not same or ours.stat().st_size == 0:
        sys.exit(f"The answers to {case.name} differ, or are empty")
    theirs.unlink()
    ours.unlink()


def time_folder(cluster: Cluster, data: Path | None) -> tuple[float, None]:
    """Dumps the whole database: from `data` if that is given, and otherwise with pg_dump."""
    folder = cluster.folder / "database"
    start = time.perf_counter()
    if data:
        subprocess.run([PROGRAM, "--pgdata", data, "--database=postgres", "--output", folder], check=True)
    else:
        cluster.client("pg_dump", "-Fd", "-j2", "-Z0", "-f", folder)
    elapsed = (time.perf_counter() - start) * 1000
    shutil.rmtree(folder)
    return elapsed, None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--pairs", type=int, default=7)
    arguments = parser.parse_args()
    initdb = ("--encoding=UTF8", "--locale=C", "--data-checksums")
    with Cluster(settings=SETTINGS, initdb=initdb) as cluster:
        print(cluster.run("SELECT version()"), file=sys.stderr)
        path = cluster.run(
            "SELECT setseed(0)",
            f"CREATE TABLE t ({', '.join(COLUMNS)})",
            f"INSERT INTO t SELECT {', '.join(COLUMNS.values())} FROM generate_series(1, {arguments.rows}) n",
            # Each further table has half the rows of the one before.
            *(f"CREATE TABLE t{n} AS SELECT * FROM t WHERE id % {2**n} = 0" for n in range(1, 20)),
            "VACUUM (FREEZE, ANALYZE)",
            "SELECT pg_relation_filepath('t')",
        ).split()[-1]
        cluster.stop()
        data = Path(shutil.copytree(cluster.data, cluster.folder / "copy", ignore=shutil.ignore_patterns("pg_wal")))
        os.sync()
        cluster.start()
        with cluster.session() as session:
            for case in CASES:
                command = case.command(data, path)
                session.run(f"SET max_parallel_workers_per_gather = {case.workers}")
                compare_answers(session, command, case, cluster.folder)
                server = partial(time_server, session, case, os.devnull)
                program = partial(time_program, command, os.devnull)
                print(race(case.name, server, program, arguments.pairs).row(case.name), flush=True)
        sides = partial(time_folder, cluster, None), partial(time_folder, cluster, data)
        print(race("database", *sides, arguments.pairs).row("database"))


if __name__ == "__main__":
    main()
