"""The library's text for every type, which must be that of a real server's COPY."""

import os
import random
import subprocess
import unittest
from pathlib import Path

from edge_values import EDGES, hard_floats, quoted, random_floats
from harness.cluster import Cluster
from support import seeds

BUILD = Path(os.environ["HEAPSCAN_BUILD"])


class ExportCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = Cluster(initdb=("--encoding=UTF8", "--locale=C", "--data-checksums"))
        cls.addClassCleanup(cls.cluster.close)
        cls.sql = cls.cluster.session()
        cls.addClassCleanup(cls.sql.close)

    def write(self, columns: str, rows: str) -> Path:
        """Makes table t anew, and gives its file. Its rows are frozen, so no commit log is needed."""
        in_line = "WITH (toast_tuple_target = 8160)"
        self.sql.run("DROP TABLE IF EXISTS t", f"CREATE TABLE t ({columns}) {in_line}", f"INSERT INTO t {rows}")
        return self.cluster.data / self.sql.run("VACUUM FREEZE t", "CHECKPOINT", "SELECT pg_relation_filepath('t')")

    def write_values(self, name: str, values: list[str]) -> Path:
        return self.write(f"v {name}", "VALUES " + ", ".join(f"({value})" for value in [*map(quoted, values), "NULL"]))

    def assert_prints(self, query: str, *command: str | Path) -> None:
        expected = self.sql.run(f"COPY ({query}) TO STDOUT") + "\n"
        result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        for printed, wanted in zip(result.stdout.split("\n"), expected.split("\n"), strict=True):
            self.assertEqual(printed, wanted)


class Text(ExportCase):
    def assert_dumps(self, path: Path, columns: str) -> None:
        self.assert_prints("TABLE t", BUILD / "demo", "--force", path, "--columns", columns)

    def test_every_type_alone_and_in_arrays(self) -> None:
        for name, values in EDGES.items():
            with self.subTest(name):
                self.assert_dumps(self.write_values(name, values), name)
                rows = [
                    f"(ARRAY[{a}, {b}]::{name}[], ARRAY[[{a}, NULL, {b}], [NULL, {b}, {a}]]::{name}[])"
                    for a, b in zip(map(quoted, values), map(quoted, values[1:] + values[:1]), strict=True)
                ]
                path = self.write(f"a {name}[], b {name}[]", "VALUES " + ", ".join(rows))
                self.assert_dumps(path, f"{name}[], {name}[]")

    def test_shapes_of_arrays(self) -> None:
        shapes = ["{}", "{NULL}", "[0:0]={1}", "[1:2][-3:-2]={{1,2},{3,NULL}}", "{{{{{{1},{2}}}},{{{{3},{4}}}}}}"]
        shapes += ["[2147483645:2147483646]={1,2}", "[-2147483648:-2147483648]={1}"]
        shapes += ["{" + ",".join(str(n) if n % 7 else "NULL" for n in range(count)) + "}" for count in range(1, 70)]
        for name in ("int2[]", "int8[]", "text[]"):
            self.assert_dumps(self.write_values(name, shapes), name)

    def test_floats_at_midpoints_ties_and_powers_of_ten(self) -> None:
        for seed in seeds(1):
            generator = random.Random(seed)
            for name, code, bits, powers in (
                ("float4", "f", 24, range(-37, 38)),
                ("float8", "d", 53, range(-307, 308)),
            ):
                floats = hard_floats(generator, bits, 10000) + random_floats(generator, code, 10000)
                floats += [10.0**power * (1 + step / 2**bits) for power in powers for step in range(-4, 5)]
                path = self.write(f"v {name}", f"SELECT unnest('{{{','.join(map(repr, floats))}}}'::{name}[])")
                self.assert_dumps(path, name)

    def test_days_and_times_across_their_ranges(self) -> None:
        days = "SELECT generate_series(-800, 800) UNION ALL SELECT generate_series(-2451545, 100000000, 9973)"
        days += (
            " UNION ALL SELECT 36524 * century + day FROM generate_series(-40, 40) century, generate_series(40, 80) day"
        )
        moment = "timestamp '2000-01-01' + n * interval '1 day' + abs(n % 80021) * interval '1.0701 s'"
        rows = f"SELECT date '2000-01-01' + n, {moment} FROM ({days}) days (n)"
        self.assert_dumps(self.write("d date, t timestamp", rows), "date, timestamp")

    def test_values_that_outgrow_the_buffers(self) -> None:
        deep = "[" * 1500 + "]" * 1500
        rows = f"VALUES ('a', 1, '1'), (repeat(E'\\n', 150000), 1e131071, '{deep}'), ('b', 1e-16383, '2')"
        path = self.write("t text, n numeric, j jsonb", rows)
        self.assert_dumps(path, "text, numeric, jsonb")

    def test_other_types_as_hex(self) -> None:
        path = self.write("l pg_lsn, m macaddr, x xml", "VALUES ('1/2', '01:02:03:0a:0b:0c', NULL)")
        query = r"VALUES ('\x0200000001000000'::bytea, '\x0102030a0b0c'::bytea, NULL)"
        self.assert_prints(
            query, BUILD / "demo", "--force", path, "--columns=other(8,8),other(6,4),other(-1,4)", "--hex"
        )


class Examples(ExportCase):
    def test_the_file_readers_in_c_and_in_rust(self) -> None:
        note = "nullif(repeat(n || E'\\t', n % 9), '')"
        rows = f"SELECT n, timestamptz '2024-01-01' + n * interval '1.5 s', {note} FROM generate_series(1, 2000) n"
        path = self.write("id int8, placed timestamptz, note text", rows)
        self.sql.run("BEGIN", "DELETE FROM t WHERE id % 3 = 0", "ROLLBACK")
        self.sql.run("UPDATE t SET note = repeat('compressed', 3000) WHERE id % 50 = 0", "CHECKPOINT")
        # The copy is taken before a query sets hint bits, and is cut into two segments.
        whole, segments = path.read_bytes(), [self.cluster.folder / "copy", self.cluster.folder / "copy.1"]
        segments[0].write_bytes(whole[:16384])
        segments[1].write_bytes(whole[16384:])
        for program in (BUILD / "read-file-c", BUILD / "read-file-rust"):
            self.assert_prints("TABLE t", program, self.cluster.data / "pg_xact", *segments)
            without_log = subprocess.run([program, self.cluster.folder, *segments], capture_output=True, check=False)
            self.assertEqual(without_log.returncode, 1)

    def test_the_file_readers_refuse_a_changed_page_and_a_forgotten_segment(self) -> None:
        whole = self.write("id int8, placed timestamptz, note text", "VALUES (1, now(), 'seven')").read_bytes()
        changed, first = self.cluster.folder / "changed", self.cluster.folder / "first"
        changed.write_bytes(whole.replace(b"seven", b"eight"))
        first.write_bytes(whole)
        first.with_suffix(".1").write_bytes(whole)
        for program in (BUILD / "read-file-c", BUILD / "read-file-rust"):
            for path, cause in {changed: "checksum", first: "further segment"}.items():
                command = [program, self.cluster.data / "pg_xact", path]
                result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(cause, result.stderr)
