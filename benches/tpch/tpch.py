"""Times TPC-H with the extension off and on, compares the answers, and prints `query, stock ms, heapscan ms, ratio`.

Where Python has the package duckdb, two more columns have its time, and stock's divided by that.
"""

import argparse
import re
import statistics
import subprocess
import sys
from pathlib import Path

import columnar
from harness.cluster import Cluster
from run import Query, race_query, server_settings

# The values with which the specification validates each query, and the row limits that it sets beside the text.
PARAMETERS = {
    1: "90",
    2: "15|BRASS|EUROPE",
    3: "BUILDING|1995-03-15",
    4: "1993-07-01",
    5: "ASIA|1994-01-01",
    6: "1994-01-01|0.06|24",
    7: "FRANCE|GERMANY",
    8: "BRAZIL|AMERICA|ECONOMY ANODIZED STEEL",
    9: "green",
    10: "1993-10-01",
    11: "GERMANY|0.0001",
    12: "MAIL|SHIP|1994-01-01",
    13: "special|requests",
    14: "1995-09-01",
    15: "1996-01-01",
    16: "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9",
    17: "Brand#23|MED BOX",
    18: "300",
    19: "Brand#12|Brand#23|Brand#34|1|10|20",
    20: "forest|1994-01-01|CANADA",
    21: "SAUDI ARABIA",
    22: "13|31|23|29|30|18|17",
}
TABLES = Path(__file__).parent / "tables.sql"
LIMITS = {2: 100, 3: 10, 10: 20, 18: 100, 21: 100}


def query_of(generator: Path, number: int) -> Query:
    template = subprocess.check_output([generator, "query", str(number)], text=True)
    values = PARAMETERS[number].split("|")
    text = re.sub(r":(\d+)", lambda match: values[int(match[1]) - 1], template)
    # The server takes no precision after an interval's unit.
    text = " ".join(text.replace("day (3)", "day").replace("revenue:s", "revenue").split())
    statements = text.rstrip(";").split(";")
    # Query 15 stands between the creation of a view and its removal.
    before, query, after = statements if len(statements) == 3 else ("", statements[0], "")
    return Query("tpch", f"Q{number}", query + (f" limit {LIMITS[number]}" if number in LIMITS else ""), before, after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, help="the queries to run, from 1 to 22; all by default")
    parser.add_argument("--generator", type=Path, required=True, help="the program built from generate.rs")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--pairs", type=int, default=9)
    parser.add_argument("--workers", type=int, default=0, help="parallel workers, on both sides")
    parser.add_argument("--defaults", action="store_true", help="keep the server's own memory, workers and JIT")
    arguments = parser.parse_args()
    if not set(arguments.numbers) <= set(PARAMETERS):
        parser.error("TPC-H has queries 1 to 22")
    settings = server_settings(arguments.defaults)
    with Cluster("ffi/postgres", settings=settings) as cluster, cluster.session() as session:
        print(session.run("SELECT version()"), file=sys.stderr)
        variables = [
            "-v",
            "ON_ERROR_STOP=1",
            "-v",
            f"generator={arguments.generator}",
            "-v",
            f"scale={arguments.scale}",
        ]
        cluster.client("psql", "-X", *variables, "-f", TABLES)
        prewarm = "SELECT pg_prewarm(oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace"
        session.run("CREATE EXTENSION pg_prewarm", "CHECKPOINT", prewarm, prewarm)
        if not arguments.defaults:
            session.run(f"SET max_parallel_workers_per_gather = {arguments.workers}")
        duckdb = columnar.Columnar(arguments.generator, arguments.scale, TABLES) if columnar.is_installed() else None
        ratios, duckdb_ratios = [], []
        for number in arguments.numbers or PARAMETERS:
            query = query_of(arguments.generator, number)
            result = race_query(session, query, arguments.pairs, arguments.defaults or arguments.workers > 0)
            ratios.append(result.ratio)
            row = result.row(query.name)
            if duckdb:
                elapsed = statistics.median(duckdb.milliseconds(query) for _ in range(arguments.pairs))
                duckdb_ratios.append(result.baseline / elapsed)
                row += f"\t{elapsed:.1f}\t{duckdb_ratios[-1]:.2f}"
            print(row, flush=True)
        means = (f"{statistics.geometric_mean(each):.2f}" for each in (ratios, duckdb_ratios) if each)
        print("geometric mean\t", *means, sep="\t\t")


if __name__ == "__main__":
    main()
