"""Times updates without and with heapscan_keep_unchanged(), and prints `name, stock µs, trigger µs, ratio` a row."""

import argparse
import sys
import time
from dataclasses import dataclass
from functools import partial

from harness.cluster import Cluster
from harness.installation import create_extension
from harness.session import Session
from harness.timing import race

SETTINGS = {"jit": "off", "shared_buffers": "1GB", "max_wal_size": "16GB", "checkpoint_timeout": "1d"}
TRIGGER = "CREATE TRIGGER keep BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION heapscan_keep_unchanged()"


def text(repeats: int, ending: str = "a") -> str:
    """30 bytes for each repeat, different in each row, and not read from the table: as a client would send them."""
    return f"repeat(left(md5(id::text), 30), {repeats - 1}) || '{ending:.>30}'"


@dataclass
class Case:
    name: str
    storage: str
    old: str
    new: str
    one_by_one: bool = False

    def update(self, rows: int) -> str:
        update = f"UPDATE t SET v = {self.new}, n = n + 1"
        loop = f"DO $$ BEGIN FOR i IN 1..{rows} LOOP {update} WHERE id = i; END LOOP; END $$"
        return loop if self.one_by_one else update


# A change in the last byte is the trigger's worst case. A B-tree takes no more than 2700 bytes uncompressed.
CASES = [
    Case("write_back_compressed", "EXTENDED", text(100), text(100)),
    Case("write_back_compressed_one_by_one", "EXTENDED", text(100), text(100), one_by_one=True),
    Case("write_back_out_of_line", "EXTERNAL", text(83), text(83)),
    Case("changed_compressed", "EXTENDED", text(100), text(100, "b")),
    Case("changed_compressed_other_length", "EXTENDED", text(100), text(101)),
    Case("changed_out_of_line", "EXTERNAL", text(83), text(83, "b")),
    Case("changed_short", "EXTENDED", text(2), text(2, "b")),
    Case("write_back_short", "EXTENDED", text(2), text(2)),
    Case("write_back_short_one_by_one", "EXTENDED", text(2), text(2), one_by_one=True),
]


def timed(session: Session, case: Case, rows: int, with_trigger: bool) -> tuple[float, str]:
    """Microseconds for a row of a fresh table, and a digest of the table afterwards."""
    session.run(
        "CREATE TABLE t (id int PRIMARY KEY, v text, n int) WITH (fillfactor = 45)",
        f"ALTER TABLE t ALTER v SET STORAGE {case.storage}",
        f"INSERT INTO t SELECT id, {case.old}, 0 FROM generate_series(1, {rows}) id",
        "CREATE INDEX ON t (v)",
        "VACUUM ANALYZE t",
        *[TRIGGER] * with_trigger,
    )
    start = time.perf_counter()
    session.run(case.update(rows))
    elapsed = time.perf_counter() - start
    digest = session.run("SELECT sum(hashtext(v)), sum(n) FROM t")
    session.run("DROP TABLE t")
    return elapsed * 1e6 / rows, digest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run only the rows whose name contains this")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--pairs", type=int, default=5)
    arguments = parser.parse_args()
    with Cluster("ffi/postgres", settings=SETTINGS) as cluster, cluster.session() as session:
        create_extension(cluster)
        # Both sides find their rows with the server's own scans.
        session.run("LOAD 'heapscan'", "SET heapscan.enabled = off")
        print(session.run("SELECT version()"), file=sys.stderr)
        for case in CASES:
            if arguments.only in case.name:
                side = partial(timed, session, case, arguments.rows)
                result = race(case.name, partial(side, False), partial(side, True), arguments.pairs)
                print(result.row(case.name, decimals=2), flush=True)


if __name__ == "__main__":
    main()
