"""Times queries.tsv with the extension off and on, and prints `group, name, stock ms, heapscan ms, ratio`."""

import argparse
import json
import re
import statistics
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness.cluster import Cluster
from harness.session import Session
from harness.timing import Result, race

FOLDER = Path(__file__).parent
SERIAL = {"jit": "off", "max_parallel_workers_per_gather": "0", "synchronize_seqscans": "off"}
INITDB = ("--encoding=UTF8", "--locale=C.UTF-8")
QUICK_LOAD = {"wal_level": "minimal", "max_wal_senders": "0", "max_wal_size": "16GB", "checkpoint_timeout": "1d"}
WORST_CASES = "worst_cases"
READ_NO_ROW = ("count", "offset")


@dataclass
class Workload:
    """A folder with tables and queries. It gets a database of its own."""

    settings: dict[str, str]
    """They hold under --defaults too."""
    tuned: dict[str, str] = field(default_factory=dict)
    options: str = ""
    """Of CREATE DATABASE."""


WORKLOADS = {
    "joins": Workload({"random_page_cost": "1.1"}),
    "application": Workload(
        {"timezone": "UTC"}, {"work_mem": "32MB"}, "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"
    ),
}


@dataclass
class Query:
    group: str
    name: str
    text: str
    before: str = ""
    """A statement to run before each timing, and one for after it."""
    after: str = ""

    @property
    def table(self) -> str:
        return str(re.findall(r"(?:FROM|^UPDATE) (\w+)(?:$|[ ,])", self.text)[0])


def server_settings(defaults: bool, shared_buffers: str = "4GB") -> dict[str, str]:
    """With `defaults`, nothing differs from a new server's that bears on a query that only reads."""
    tuned = {**SERIAL, "work_mem": "64MB", "shared_buffers": shared_buffers}
    common = {**QUICK_LOAD, "timezone": "America/New_York", "shared_preload_libraries": "heapscan"}
    return common if defaults else common | tuned


def timed(session: Session, query: Query, enabled: bool) -> tuple[float, str]:
    session.run(*filter(None, [f"SET heapscan.enabled = {enabled}", query.before]))
    start = time.perf_counter()
    answer = session.run(query.text)
    elapsed = (time.perf_counter() - start) * 1000
    session.run(*filter(None, [query.after]))
    return elapsed, answer


def rounded(answer: str) -> list[str]:
    """Parallel workers return rows and add floats in any order, even without the extension."""
    return sorted(re.sub(r"(\.\d{6})\d+", r"\1", answer).splitlines())


def race_query(session: Session, query: Query, pairs: int, parallel: bool) -> Result:
    def side(enabled: bool) -> tuple[float, object]:
        elapsed, answer = timed(session, query, enabled)
        return elapsed, rounded(answer) if parallel else answer

    return race(query.text, partial(side, False), partial(side, True), pairs)


def chosen_queries(folder: Path, only: str) -> list[Query]:
    queries = [Query(*line.split("\t")) for line in (folder / "queries.tsv").read_text().splitlines()]
    return [query for query in queries if re.search(only, f"{query.group} {query.name}")]


def load_tables(cluster: Cluster, folder: Path, rows: int, database: str = "postgres") -> None:
    variables = ["-v", "ON_ERROR_STOP=1", "-v", f"rows={rows}"]
    cluster.client("psql", "-X", *variables, "-f", folder / "tables.sql", database=database)


def open_workload(cluster: Cluster, name: str, rows: int, defaults: bool) -> Session:
    """Its tables and indexes are read into the buffers, as far as they fit."""
    workload = WORKLOADS[name]
    settings = workload.settings | ({} if defaults else workload.tuned)
    altered = [f"ALTER DATABASE {name} SET {key} = '{value}'" for key, value in settings.items()]
    cluster.run(f"CREATE DATABASE {name} {workload.options}", *altered)
    load_tables(cluster, FOLDER / name, rows, name)
    own = "FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"
    cluster.run("CREATE EXTENSION pg_prewarm", "CHECKPOINT", f"SELECT pg_prewarm(oid) {own}", database=name)
    return cluster.session(name)


def scatter(cluster: Cluster, tables: set[str]) -> None:
    """Empties the buffers, and reads each table's pages into them in random order."""
    cluster.stop()
    cluster.start()
    for table in sorted(tables):
        blocks = f"SELECT * FROM generate_series(0, pg_relation_size('{table}') / 8192 - 1) block ORDER BY random()"
        cluster.run(f"SELECT sum(pg_prewarm('{table}', 'buffer', 'main', block, block)) FROM ({blocks}) shuffled")


def print_races(session: Session, queries: list[Query], pairs: int, parallel: bool, prewarms: bool) -> None:
    ratios = defaultdict(list)
    for query in queries:
        # Loading goes through a ring buffer, and other tables may have pushed this one out.
        if prewarms:
            session.run(*[f"SELECT pg_prewarm('{query.table}')"] * 2)
        result = race_query(session, query, pairs, parallel)
        ratios[query.group].append(result.ratio)
        print(result.row(query.group, query.name), flush=True)
    for group, values in ratios.items():
        print(f"{group}\tgeometric mean\t\t\t{statistics.geometric_mean(values):.2f}")


def print_floors(session: Session, queries: list[Query], pairs: int) -> None:
    """`floor, name, floor ms, heapscan ms, ratio`, and likewise `memory` for reading the rows alone."""

    def floor(function: str, query: Query) -> tuple[float, None]:
        return float(session.run(f"SELECT {function}('{query.table}')")), None

    def scan(query: Query) -> tuple[float, None]:
        return timed(session, query, True)[0], None

    for function in ("floor_pages", "floor_rows", "floor_memory"):
        session.run(f"CREATE FUNCTION {function}(regclass) RETURNS float8 AS 'heapscan_floor' LANGUAGE c")
    for query in queries:
        floors = {"floor": "floor_rows", "memory": "floor_memory"}
        for label, function in ({"floor": "floor_pages"} if query.name in READ_NO_ROW else floors).items():
            result = race(query.name, partial(floor, function, query), partial(scan, query), pairs)
            print(result.row(label, query.name), flush=True)


def print_index_parts(session: Session, queries: list[Query], pairs: int) -> None:
    """`index part, name, stock ms, heapscan ms, ratio`: the time of the node below the heap scan, by EXPLAIN."""

    def side(query: Query, enabled: bool) -> tuple[float, object]:
        explained = session.run(f"SET heapscan.enabled = {enabled}", f"EXPLAIN (ANALYZE, FORMAT json) {query.text}")
        node = json.loads(explained)[0]["Plan"]
        while node["Node Type"] not in ("Bitmap Index Scan", "BitmapAnd", "BitmapOr"):
            node = node["Plans"][0]
        return node["Actual Total Time"], node["Actual Rows"]

    for query in queries:
        result = race(query.name, partial(side, query, False), partial(side, query, True), pairs)
        print(result.row("index part", query.name, decimals=2), flush=True)


def peak_memory(cluster: Cluster, queries: list[Query], enabled: bool) -> int:
    """The most kB of private memory that a fresh backend was seen to hold while it ran the queries."""
    with cluster.session() as session, ThreadPoolExecutor() as pool:
        status = Path("/proc", session.run("SELECT pg_backend_pid()"), "status")
        work = pool.submit(session.run, f"SET heapscan.enabled = {enabled}", *(query.text for query in queries))
        peak = 0
        while wait([work], timeout=0.002).not_done:
            peak = max(peak, int(status.read_text().split("RssAnon:")[1].split()[0]))
        work.result()
        return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for `group name`")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--pairs", type=int, default=9)
    parser.add_argument("--workers", type=int, default=0, help="parallel workers, on both sides")
    parser.add_argument("--shared-buffers", default="4GB", help="less makes the tables larger than the buffers")
    parser.add_argument("--scatter", action="store_true", help="read the pages into the buffers in random order")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--defaults", action="store_true", help="keep the server's own memory, workers and JIT")
    arguments = parser.parse_args()
    settings = server_settings(arguments.defaults, arguments.shared_buffers)
    is_parallel = arguments.defaults or arguments.workers > 0
    if not arguments.defaults:
        settings["max_parallel_workers_per_gather"] = str(arguments.workers)
    settings["heapscan.backend"] = arguments.backend
    queries = chosen_queries(FOLDER, arguments.only)
    with Cluster("ffi/postgres", "benches/sql", settings=settings, initdb=INITDB) as cluster, ExitStack() as stack:
        print(cluster.run("SELECT version()"), file=sys.stderr)
        ordinary = [query for query in queries if query.group != WORST_CASES]
        if ordinary:
            load_tables(cluster, FOLDER, arguments.rows)
        cluster.run("CREATE EXTENSION pg_prewarm", "CHECKPOINT")
        if arguments.scatter:
            scatter(cluster, {query.table for query in ordinary})
        session = stack.enter_context(cluster.session())
        print_races(session, ordinary, arguments.pairs, is_parallel, prewarms=True)
        if ordinary and not is_parallel:
            print_index_parts(session, [query for query in queries if query.group == "indexed"], arguments.pairs)
            # The floor is that of a cached table.
            size = "sum(pg_relation_size(oid)) FROM pg_class WHERE relnamespace = 'public'::regnamespace"
            if session.run(f"SELECT pg_size_bytes(current_setting('shared_buffers')) > {size}") == "t":
                print_floors(session, [query for query in queries if query.group == "headline"], arguments.pairs)
            batched = [query for query in ordinary if query.group != "no_harm"]
            print("peak", "private kB", *(peak_memory(cluster, batched, side) for side in (False, True)), sep="\t")
        for workload in WORKLOADS:
            if own := chosen_queries(FOLDER / workload, arguments.only):
                with open_workload(cluster, workload, arguments.rows, arguments.defaults) as own_session:
                    print_races(own_session, own, arguments.pairs, is_parallel, prewarms=False)
        if worst := [query for query in queries if query.group == WORST_CASES]:
            session.run((FOLDER / "worst_cases.sql").read_text(), "CHECKPOINT")
            # These are short and close, so they need more pairs.
            print_races(session, worst, 2 * arguments.pairs + 1, is_parallel, prewarms=False)


if __name__ == "__main__":
    main()
