"""A host that reads a real cluster and forgets a duty gets the server's answer or an error, and nothing else."""

import subprocess
from pathlib import Path

from test_dump import DUMP, PAGE, DumpCase

ALLOW_UNCLEAN, ALLOW_SHORT_TABLES = 2, 4
TEXT = "13"
NOISE = "(SELECT string_agg(md5(n || '.' || part), '') FROM generate_series(1, 200) part)"
LONG_VALUES = f"CASE n % 10 WHEN 0 THEN repeat('b', 9000) WHEN 1 THEN 'b' || {NOISE} ELSE 'b' END"
TABLES = {
    "docs": f"SELECT {LONG_VALUES} v FROM generate_series(1, 100) n",
    "floats": "SELECT n::float8 v FROM generate_series(1, 100) n",
    "numerics": "SELECT n::numeric v FROM generate_series(1, 100) n",
    "padded": "SELECT (CASE WHEN n > 90 THEN 'ac' ELSE 'ab' END)::char(5) v FROM generate_series(1, 100) n",
    "vacuumed": "SELECT generate_series(1, 10000) v",
    "analyzed": "SELECT generate_series(1, 10000) v",
}


def count(data: Path, table: str, *condition: str, flags: int = 0) -> str:
    command = [DUMP.with_name("count-rows"), data, table, str(flags), *condition]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.strip()


class Readers(DumpCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = cls.start()
        cls.cluster.run(
            *(f"CREATE TABLE {name} WITH (autovacuum_enabled = off) AS {rows}" for name, rows in TABLES.items())
        )
        cls.cluster.run("VACUUM vacuumed", "ANALYZE analyzed")
        if cls.cluster.server.version >= 18:
            cls.cluster.run("CREATE TABLE computed (n int4, v int4 GENERATED ALWAYS AS (n + 1) VIRTUAL)")
        cls.data = cls.stop_and_copy(cls.cluster)

    def answer(self, table: str, bound: str) -> str:
        return self.cluster.run(f"SELECT count(*) FROM {table} WHERE v > '{bound}'")

    def test_long_values(self) -> None:
        self.assertRegex(count(self.data, "docs", "own", "bytes", "a"), "cannot decide the row")

    def test_a_crashed_cluster(self) -> None:
        cluster = self.start()
        cluster.run("CREATE TABLE t AS SELECT generate_series(1, 100) v", "CHECKPOINT", "DELETE FROM t WHERE v > 20")
        cluster.stop("immediate")
        self.assertRegex(count(cluster.data, "t"), "has crashed")
        self.assertEqual(count(cluster.data, "t", flags=ALLOW_UNCLEAN), "100")
        cluster.start()
        cluster.stop()
        self.assertEqual(count(cluster.data, "t"), "20")

    def test_a_table_that_is_cut_short(self) -> None:
        data = self.snapshot(self.data)
        for table, sign in {"vacuumed": "visibility map", "analyzed": "statistics"}.items():
            self.assertEqual(count(data, table), "10000")
            path = data / self.cluster.run(f"SELECT pg_relation_filepath('{table}')")
            path.write_bytes(path.read_bytes()[: 10 * PAGE])
            self.assertRegex(count(data, table), f"cut short.*{sign}")
            left = self.cluster.run(f"SELECT count(*) FROM {table} WHERE ctid < '(10,0)'")
            self.assertEqual(count(data, table, flags=ALLOW_SHORT_TABLES), left)

    def test_a_catalog_that_is_cut_short(self) -> None:
        data = self.snapshot(self.data)
        (data / self.cluster.run("SELECT pg_relation_filepath('pg_namespace')")).write_bytes(b"")
        self.assertRegex(count(data, "floats"), "cut short.*visibility map")

    def test_a_virtual_column(self) -> None:
        if self.cluster.server.version < 18:
            self.skipTest("virtual columns came with version 18")
        self.assertRegex(count(self.data, "computed", "own", "word", "0"), "is virtual")

    def test_float_constants(self) -> None:
        self.assertRegex(count(self.data, "floats", "own", "word", "50"), "must be given as a float")
        self.assertEqual(count(self.data, "floats", "own", "float", "50"), self.answer("floats", "50"))

    def test_numeric_constants(self) -> None:
        self.assertRegex(count(self.data, "numerics", "own", "bytes", "50.5"), "malformed")
        for bound in ("50.5", "5e1", "-1e500", "49." + "9" * 80, "NaN"):
            self.assertEqual(count(self.data, "numerics", "own", "numeric", bound), self.answer("numerics", bound))

    def test_padded_text(self) -> None:
        self.assertRegex(count(self.data, "padded", TEXT, "bytes", "ab"), "another type")
        self.assertEqual(count(self.data, "padded", "own", "bytes", "ab"), self.answer("padded", "ab"))
