"""The demo reads the files of a real server, and must print what that server's COPY prints."""

import os
import random
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.cluster import PROJECT, Cluster
from support import fastest_backend

DEMO = Path(os.environ["HEAPSCAN_BUILD"]) / "demo"
BACKENDS = list(dict.fromkeys(["portable", fastest_backend()]))
PAGE = 8192
OPERATORS = ["=", "<>", "!=", "<", "<=", ">", ">="]
UUID = "80000000-0000-4000-a000-0123456789ab"


def quoted(*texts: str) -> list[str]:
    return ["'" + text.replace("'", "''") + "'" for text in texts]


MOMENTS = ["infinity", "-infinity", "2000-01-01", "1999-12-31 23:59:59.999999", "0001-12-31 10:00:00.12 BC"]
ZONED = [*MOMENTS[:2], "2000-01-01 UTC", "1999-12-31T23:59:59.999999Z", "0001-12-31 10:00:00.12+00 BC"]
STRINGS = ["", "a", "a ", "a\t", "it's <> b", "\\N", "\b\f\n\r\v\x01", "grüße"]
FLOATS = ["NaN", "Infinity", "-Infinity", "0", "-0", "0.1", "1e23", "16777216", "1e-4", "1e-5", "1e6", "1e15"]
# For each type: values that are stored and compared with, and further constants.
EDGES = {
    "boolean": (["t", "f"], ["TRUE", "false"]),
    "smallint": (["-32768", "0", "2", "32767"], ["100000", "-100000", "2.5", "2.0", "99999999999999999999"]),
    "integer": (["-2147483648", "-1", "2147483647"], ["4294967295", "-1e3"]),
    "bigint": (["-9223372036854775808", "9223372036854775807"], ["9223372036854775808", "-0.5"]),
    "oid": (["0", "2147483648", "4294967295"], ["-1", "7"]),
    "real": ([*FLOATS, "1e-45", "3.4028235e38"], ["0.1", "16777217", "1e300"]),
    "double precision": ([*FLOATS, "5e-324", "1.7976931348623157e308"], ["0.1", "-3"]),
    "numeric": (["NaN", "Infinity", "-Infinity", "0", "-0.00", "1.0", "1.00", "-12345.678", "1e20"], [".5e-7"]),
    "numeric(10, 2)": (["1.5", "-99999999.99"], ["1.499", "1.500"]),
    "date": (["infinity", "-infinity", "2024-02-29", "4714-11-24 BC", "0001-02-29 BC", "5874897-12-31"], []),
    "timestamp": ([*MOMENTS, "294276-12-31 23:59:59.999999", "2024-02-28T24:00"], ["'2000-01-01T00:00Z'"]),
    "time": (["00:00", "12:30:00.5", "24:00"], ["TIME '12:30'"]),
    "timestamp(6) with time zone": ([*ZONED, "2024-03-01 01:00+05:30", "2024-03-01 01:00 -08"], []),
    "text": (STRINGS, []),
    "character varying(20)": (STRINGS, []),
    "char(10)": (STRINGS, []),
    "name": ([*STRINGS, "n" * 63], []),
    "bytea": (["", "\\x00", "\\x00ff5C", "abc"], []),
    "uuid": ([UUID, "0" * 32, "{" + "F" * 32 + "}"], []),
}


def demo(*arguments: str | Path, stdout=subprocess.PIPE) -> subprocess.CompletedProcess:
    """These files have no control file, or that of a running server, so they are read by force."""
    return subprocess.run(
        [DEMO, "--force", *arguments], stdout=stdout, stderr=subprocess.PIPE, encoding="utf-8", check=False
    )


class DemoCase(unittest.TestCase):
    def assert_fails(self, status: int, message: str, *arguments: str | Path) -> str:
        result = demo(*arguments)
        self.assertRegex(result.stderr, message)
        self.assertEqual(result.returncode, status)
        return result.stdout

    def scratch(self, contents: bytes, name: str = "16384") -> Path:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name) / name
        path.write_bytes(contents)
        return path


class WithoutServer(DemoCase):
    def test_sample_table(self) -> None:
        ids = [n for n in range(1_000_000) if n * 7919 % 997 >= 500 and n % 200 < 100]
        for arguments, backend in [([], BACKENDS[-1]), (["--backend", "Portable"], "portable")]:
            result = demo(*arguments)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            answer = f"answer: count {len(ids)}, sum {sum(ids)}\nbackend: {backend}\nrows per second: [0-9]+\n$"
            self.assertRegex(result.stdout, answer)

    def test_help(self) -> None:
        result = demo("--help")
        self.assertEqual((result.returncode, result.stdout[:11]), (0, "Usage: demo"))

    def test_version(self) -> None:
        version = re.search(r'^version = "(.*)"', (PROJECT / "Cargo.toml").read_text(), flags=re.MULTILINE)[1]
        self.assertEqual(demo("--version").stdout, f"heapscan-dump {version}\n")

    def test_files_without_rows(self) -> None:
        for contents in (b"", bytes(3 * PAGE)):
            result = demo(self.scratch(contents), "--columns", "int4")
            self.assertEqual((result.returncode, result.stdout), (0, ""))

    def test_unreadable_files(self) -> None:
        path = self.scratch(b"id,name\n" * 2048)
        self.assert_fails(1, "block 0: damaged", path, "--columns=int4", "--no-checksums")
        self.assert_fails(1, "cannot open .*absent", path.parent / "absent", "--columns=int4")
        self.assert_fails(1, "cannot read", path.parent, "--columns=int4")
        self.assert_fails(1, "cannot open .*absent", path, "--columns=int4", "--xact", path.parent / "absent")

    def test_mistyped_arguments(self) -> None:
        path = self.scratch(b"")
        for columns, message in {
            "int4,integr": 'unknown type "integr"',
            "int4,,text": "empty item",
            "numeric(10,2": "not closed",
            "varchar(x)": "bad numbers",
            "dropped": "needs its old type",
            "other(4,3)": "1, 2, 4 or 8",
            "other(-1,4)": "column 1 .* cannot be printed",
        }.items():
            self.assert_fails(2, message, path, "--columns", columns)
        for argument, message in {
            "--select=0": "no column 0; they count from 1 to 4",
            "--select=1,x": '"x" is not a column number',
            "--select=4": "column 4 is dropped",
            "--where=500 < 1": "no column 500",
            "--where=id = 1": '"id" is not a column number',
            "--where=1 == 2": "unknown operator ==",
            "--where=1 = 1,5": "needs AND, OR or the end at: ,5",
            "--where=1 =": "constant is missing",
            "--where=1 is nul": r"IS \[NOT\] NULL",
            "--where=2 = null": "use IS NULL",
            "--where=2 = a b": "single quotes",
            "--where=2 = a or b": '"b" is not a column number',
            "--where=(1 = 1": r'ends where it needs "\)"',
            "--where=1 in (1,": "constant is missing",
            "--where=1 in ()": "constant is missing",
            "--where=1 between 1": "ends where it needs AND",
            "--where=1 like '1'": "LIKE takes a column of text",
            "--where=2 like 'a\\'": "must not end in a backslash",
            "--where=2 = 'a": "closing quote",
            "--where=3 = 01/02/2024": "write it like 2024-01-31",
            "--where=3 = 2023-02-29": "not a valid date",
            "--missing=1=100000": "not a valid int2",
            "--missing=1": "COLUMN=VALUE",
            "--backend=sse": "unknown backend",
            "--segment-blocks=0": "positive number",
            "--columns=int4": "multiple times",
            "--where": "value is required",
            "--wher": "unexpected argument",
            "text": "unexpected argument 'text'",
        }.items():
            self.assert_fails(2, message, path, "--columns", "int2,text,date,dropped int4", argument)
        self.assert_fails(2, "--columns is needed", path)
        self.assert_fails(2, "FILE is missing", "--columns", "int4")


class WithServer(DemoCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = Cluster(initdb=("--encoding=UTF8", "--locale=C", "--data-checksums"))
        cls.addClassCleanup(cls.cluster.close)
        cls.sql = cls.cluster.session()
        cls.addClassCleanup(cls.sql.close)
        cls.xact = cls.cluster.data / "pg_xact"

    def setUp(self) -> None:
        self.sql.run("DROP TABLE IF EXISTS t")

    def write(self, *statements: str) -> Path:
        """Gives a copy of the file of table t, which later queries cannot leave hint bits in."""
        path = self.sql.run(*statements, "CHECKPOINT", "SELECT pg_relation_filepath('t')")
        return self.scratch((self.cluster.data / path).read_bytes())

    def hinted(self) -> Path:
        """A copy that needs no --xact."""
        return self.write("VACUUM FREEZE t")

    def write_numbers(self) -> Path:
        return self.write("CREATE TABLE t AS SELECT n FROM generate_series(1, 1000) n", "VACUUM FREEZE t")

    def assert_prints(self, query: str, *arguments: str | Path) -> str:
        # psql's last newline is dropped, so a closing line tells no rows from one empty row.
        expected = self.sql.run(f"COPY ({query}) TO STDOUT; SELECT 'end'").removesuffix("end")
        for backend in BACKENDS:
            result = demo(*arguments, "--xact", self.xact, "--backend", backend)
            self.assertRegex(result.stderr, "^demo: warning: the server is running.*\n$", query)
            self.assertEqual(result.returncode, 0, query)
            for printed, wanted in zip(result.stdout.split("\n"), expected.split("\n"), strict=False):
                self.assertEqual(printed, wanted, query)
            self.assertEqual(len(result.stdout), len(expected), query)
        return expected

    def test_history_of_transactions(self) -> None:
        def insert(first: int) -> str:
            row = "n % 200, nullif(repeat('x', n % 9), 'x'), n, n % 3 = 0, nullif(n * 37 % 1000, 0)"
            return f"INSERT INTO t SELECT {row} FROM generate_series({first}, {first + 1999}) n"

        def check(*statements: str) -> None:
            file = [self.write(*statements), "--columns", "int2,text,int8,bool,int4"]
            self.assertTrue(self.assert_prints("SELECT * FROM t", *file))
            quals = ["--where", "5 >= 500", "--where", "1 < 100", "--select", "3,2,5"]
            self.assertTrue(self.assert_prints("SELECT c, b, e FROM t WHERE e >= 500 AND a < 100", *file, *quals))

        check("CREATE TABLE t (a int2, b text, c int8, d bool, e int4) WITH (fillfactor = 80)", insert(0))
        check("VACUUM FREEZE t")
        check("BEGIN", insert(2000), "DELETE FROM t WHERE c % 5 = 0", "ROLLBACK", insert(4000))
        check("UPDATE t SET e = e + 1 WHERE c % 7 = 0", "DELETE FROM t WHERE c % 11 = 0")
        check("BEGIN", insert(6000), "SAVEPOINT s", "DELETE FROM t", "ROLLBACK TO s", insert(8000), "COMMIT")
        check("CREATE INDEX ON t (c)", "UPDATE t SET e = e + 1 WHERE c % 13 = 0", "VACUUM t")
        with self.cluster.session() as other:
            other.run("BEGIN", insert(10000), "UPDATE t SET a = 1 WHERE c % 4 = 0", "DELETE FROM t WHERE c % 4 = 1")
            other.run("SELECT FROM t WHERE c % 4 = 2 FOR SHARE")
            check("SELECT FROM t WHERE c % 4 = 2 FOR SHARE")
            other.run("COMMIT")
        check()

    def test_edge_values_and_comparisons(self) -> None:
        for name, (values, constants) in EDGES.items():
            with self.subTest(name):
                rows = ", ".join(f"({value})" for value in [*quoted(*values), "NULL"])
                path = self.write(
                    "DROP TABLE IF EXISTS t", f"CREATE TABLE t (v {name})", f"INSERT INTO t VALUES {rows}"
                )
                file = [path, "--columns", name]
                self.assert_prints("TABLE t", *file)
                tests = [f"{operator} {value}" for operator in OPERATORS for value in quoted(*values) + constants]
                for test in [*tests, "IS NULL", "is  not null"]:
                    self.assert_prints(f"SELECT v FROM t WHERE v {test}", *file, "--where", f"1 {test}")

    def test_floats_dates_and_numerics_across_their_ranges(self) -> None:
        generator = random.Random(1)
        doubles = [2.0**n for n in range(-1074, 1024)] + [float(f"{m}e{n}") for m in range(1, 99) for n in range(30)]
        singles = [2.0**n for n in range(-149, 128)] + [float(f"{m}e{n}") for m in range(1, 400) for n in range(15)]
        rows = []
        for n in range(12000):
            double, single = struct.unpack("<df", generator.randbytes(12))
            day = generator.randrange(-2_400_000, 2_000_000) if n % 2 else n - 6000
            rows.append(
                f"('{doubles[n] if n < len(doubles) else double}', '{singles[n] if n < len(singles) else single}', "
                f"date '2000-01-01' + {day}, timestamp '2000-01-01' + '{day} days {generator.getrandbits(36)} us', "
                f"{generator.getrandbits(n % 400 + 1)}e{generator.randrange(-150, 150)})"
            )
        columns = "float8, float4, date, timestamp, numeric"
        definition = ", ".join(f"c{n} {name}" for n, name in enumerate(columns.split(",")))
        path = self.write(f"CREATE TABLE t ({definition})", f"INSERT INTO t VALUES {','.join(rows)}")
        self.assertIn("9.999999999999999e+22\t", self.assert_prints("TABLE t", path, "--columns", columns))

    def test_added_dropped_and_foreign_columns(self) -> None:
        added = {"int2": "-7", "text": "'a, b'", "numeric(8,3)": "1.5", "char(4)": "'é'", "uuid": f"'{UUID}'"}
        added |= {"float4": "-0.1", "oid": "4000000000", "name": "'n'", "date": "'0044-03-15 BC'", "bool": "true"}
        path = self.write(
            "CREATE TABLE t (id int4, gone text, span interval, doc jsonb)",
            "INSERT INTO t VALUES (1, 'old', '1 day', '[1]'), (2, NULL, NULL, NULL)",
            "ALTER TABLE t DROP gone, ADD plain int8",
            *(f"ALTER TABLE t ADD c{n} {name} DEFAULT {value}" for n, (name, value) in enumerate(added.items())),
            "INSERT INTO t (id, plain, c0, c1) VALUES (3, 9, NULL, 'new')",
        )
        file = [path, "--columns", ",".join(["int4,dropped text,other(16,8),other(-1,4),int8", *added])]
        file += [f"--missing={n}={value}" for n, value in enumerate(added.values(), 6)]
        older = "line 1: the row is older than column 5"
        guessed = self.assert_fails(0, f"warning: block 0, {older}", *file, "--select=1,5", "--xact", self.xact)
        self.assertEqual(guessed, "1\t\\N\n2\t\\N\n3\t9\n")
        file.append("--missing=5=NULL")
        query = "SELECT id, plain, " + ", ".join(f"c{n}" for n in range(len(added))) + " FROM t"
        self.assert_prints(query, *file, "--select", ",".join(map(str, [1, *range(5, 16)])))
        quals = ["--where", "6 = -7", "--where", "4 IS NOT NULL", "--select", "7,1,7"]
        self.assertTrue(self.assert_prints("SELECT c1, id, c1 FROM t WHERE c0 = -7 AND doc IS NOT NULL", *file, *quals))
        self.assert_prints("SELECT id FROM t", path, "--columns", "int4,dropped text,...")

    def test_loose_spelling(self) -> None:
        path = self.write("CREATE TABLE t AS SELECT n, 'w' || n AS w, n / 4::float8 AS f FROM generate_series(1, 9) n")
        file = ["--columns", " INTEGER , VarChar ( 20 ),Double   Precision ", path, "--select", " 3 , 1"]
        for where, sql in {"1>=5": "n >= 5", " '5' < 1 ": "5 < n", "1.5>=3": "1.5 >= f", "2=w3": "w = 'w3'"}.items():
            self.assertTrue(self.assert_prints(f"SELECT f, n FROM t WHERE {sql}", *file, "--where", where))

    def test_compressed_values(self) -> None:
        methods = self.sql.run("SELECT unnest(enumvals) FROM pg_settings WHERE name = 'default_toast_compression'")
        self.sql.run("CREATE TABLE t (v text, b bytea)")
        for method in methods.split():
            path = self.write(
                f"SET default_toast_compression = {method}",
                "INSERT INTO t SELECT repeat(n || E'\\t', 9000), repeat('z', 4000)::bytea FROM generate_series(1, 9) n",
            )
        self.assertEqual(self.sql.run("SELECT DISTINCT pg_column_compression(v) FROM t ORDER BY 1 DESC"), methods)
        self.assertTrue(self.assert_prints("TABLE t", path, "--columns=text,bytea"))
        self.assertTrue(
            self.assert_prints("SELECT * FROM t WHERE v > '5'", path, "--columns=text,bytea", "--where=1>5")
        )

    def test_value_out_of_line(self) -> None:
        path = self.write(
            "CREATE TABLE t (id int4, v text)",
            "ALTER TABLE t ALTER v SET STORAGE EXTERNAL",
            "INSERT INTO t VALUES (1, 'a'), (2, repeat('b', 9000))",
        )
        file = [path, "--columns=int4,text", "--xact", self.xact]
        self.assertEqual(self.assert_fails(1, "block 0, line 2: cannot print column 2.*out of line", *file), "1\ta\n")
        self.assert_fails(1, "block 0, line 2: cannot decide --where", *file, "--where=2 > a", "--select=1")
        self.assert_prints("SELECT id FROM t WHERE v IS NOT NULL", *file[:2], "--where=2 IS NOT NULL", "--select=1")

    def test_undecided_visibility(self) -> None:
        self.write_numbers()
        block, line = self.sql.run("SELECT ctid FROM t WHERE n = 600").strip("()").split(",")
        place = f"block {block}, line {line}: cannot decide whether the row is visible"
        with self.cluster.session() as locker:
            locker.run("BEGIN", "SELECT FROM t WHERE n = 600 FOR KEY SHARE")
            path = self.write("UPDATE t SET n = 0 WHERE n = 600")
        self.assert_fails(1, f"{place}.*multixact.*--xact", path, "--columns=int4")
        self.assert_fails(1, f"{place}.*offsets/0000: No such file", path, "--columns=int4", "--xact", path.parent)
        self.assert_prints("TABLE t", path, "--columns=int4")

        self.sql.run("DROP TABLE t")
        self.write_numbers()
        file = [self.write("DELETE FROM t WHERE n = 600"), "--columns=int4"]
        self.assert_fails(1, f"{place}.*--xact", *file)
        self.assert_fails(1, f"{place}.*0000: No such file", *file, "--xact", file[0].parent)
        self.assert_fails(1, f"{place}.*too short", *file, "--xact", self.scratch(b"", "0000").parent)
        self.assert_fails(1, f"{place}.*subtransaction", *file, "--xact", self.scratch(b"\xff" * PAGE, "0000").parent)

    def test_damage(self) -> None:
        whole = self.write_numbers().read_bytes()
        before = self.sql.run("SELECT n FROM t WHERE ctid < '(2,0)'") + "\n"
        cut = self.scratch(whole[: 2 * PAGE + 100])
        self.assertEqual(self.assert_fails(1, "block 2: truncated.* 100 of", cut, "--columns=int4"), before)

        damaged = bytearray(whole)
        struct.pack_into("<I", damaged, 2 * PAGE + 24 + 4 * 6, 8184 | 1 << 15 | 28 << 17)  # Line 7 overhangs.
        file = [self.scratch(damaged), "--columns=int4"]
        self.assertEqual(self.assert_fails(1, "block 2: checksum mismatch", *file), before)
        self.assert_fails(1, "block 2, line 7: damaged", *file, "--no-checksums")
        struct.pack_into("<H", damaged, 2 * PAGE + 8, 0)  # As in a cluster without checksums.
        self.assert_fails(1, "block 2, line 7: damaged", self.scratch(damaged), "--columns=int4")

    def test_columns_that_do_not_fit(self) -> None:
        self.sql.run("CREATE TABLE t AS SELECT n, n::int8 - 50 AS b, 'w' || n AS w FROM generate_series(1, 99) n")
        path = self.hinted()
        misfit = "block 0, line 1: .*widths do not add up"
        # The mistake is in a column that is not printed.
        for last in ("int8", "bool"):
            file = [path, f"--columns=int4,int8,{last}", "--select=2"]
            printed = self.assert_fails(0, f"warning: {misfit}", *file)
            self.assertEqual(printed.split(), self.sql.run("SELECT b FROM t").split())
        self.assert_fails(1, f"(?s){misfit}.*column 3 would be misread", path, "--columns=int4,int8,bool")
        self.assert_fails(1, f"(?s){misfit}.*damaged", path, "--columns=int4,int8,int8")
        self.assert_fails(0, misfit, path, "--columns=int4,int8,bool", "--where=1 < 0")
        # Small integers read right under a narrower type.
        self.sql.run("DROP TABLE t", "CREATE TABLE t AS SELECT n::int8 FROM generate_series(-1, 1) n")
        self.assertEqual(self.assert_fails(0, misfit, self.hinted(), "--columns=int4"), "-1\n0\n1\n")

    def test_sequence(self) -> None:
        path = self.write("CREATE SEQUENCE t START 7")
        self.addCleanup(self.sql.run, "DROP SEQUENCE t")
        self.assertTrue(self.assert_prints("TABLE t", path, "--columns=int8,int8,bool"))

    def test_keywords_as_bare_strings(self) -> None:
        path = self.write("CREATE TABLE t AS SELECT unnest('{or,and,not,between}'::text[]) AS w")
        for word in ("or", "and", "not", "between"):
            query = f"SELECT w FROM t WHERE w IN ('or', '{word}')"
            self.assert_prints(f"SELECT '{word}'", path, "--columns=text", f"--where=1 = {word}")
            self.assert_prints(query, path, "--columns=text", f"--where=1 = or or 1 = {word}")

    def test_damage_in_a_table_that_a_second_thread_reads(self) -> None:
        table = "CREATE TABLE t WITH (fillfactor = 10) AS SELECT n FROM generate_series(1, 20000) n"
        path = self.write(table, "VACUUM FREEZE t")
        self.assert_prints("TABLE t", path, "--columns=int4")
        damaged = bytearray(path.read_bytes())
        blocks = (0, 15, 16, 17, 300, len(damaged) // PAGE - 1)
        for block in blocks:
            damaged[block * PAGE + 4000] ^= 1
        rescued = self.assert_fails(1, "lacks 6 blocks", self.scratch(damaged), "--columns=int4", "--keep-going")
        rest = self.sql.run(f"SELECT n FROM t WHERE (ctid::text::point)[0] NOT IN {blocks}")
        self.assertTrue(rescued == rest + "\n")

    def test_last_segment_that_may_be_missing(self) -> None:
        whole = self.write_numbers().read_bytes()
        path = self.scratch(whole[: 2 * PAGE])
        file = [path, "--columns=int4", "--segment-blocks=2"]
        self.assert_fails(0, "warning: .* just where a segment does", *file)
        # VACUUM leaves this behind.
        Path(f"{path}.1").touch()
        self.assert_fails(0, "^demo: warning: no global/pg_control.*$", *file)

    def test_neighbour_of_a_renamed_file_is_no_segment(self) -> None:
        path = self.scratch(self.write_numbers().read_bytes(), "orders")
        Path(f"{path}.2024").write_bytes(path.read_bytes())
        self.assert_prints("TABLE t", path, "--columns=int4")

    def test_segments(self) -> None:
        whole = self.write_numbers().read_bytes()
        path = self.scratch(whole[: 2 * PAGE])
        for number in (1, 2, 3):
            Path(f"{path}.{number}").write_bytes(whole[number * 2 * PAGE :][: 2 * PAGE])
        self.assert_prints("TABLE t", path, "--columns=int4", "--segment-blocks=2")
        self.assert_prints("SELECT n FROM t WHERE ctid > '(2,0)'", f"{path}.1", "--columns=int4", "--segment-blocks=2")
        self.assert_fails(1, "blocks 2 to 131071: truncated", path, "--columns=int4")
        self.assert_fails(1, "more than 1 pages", path, "--columns=int4", "--segment-blocks=1")
        os.truncate(path, 1 << 30)
        os.truncate(f"{path}.1", PAGE + 1)
        self.assert_fails(1, "blocks 131073 to .*: truncated", path, "--columns=int4", "--no-checksums")

    def test_page_size_comes_from_the_first_page_in_use(self) -> None:
        page = self.write("CREATE TABLE t AS SELECT 42 AS n").read_bytes()
        for size in (1024, 32768):
            resized = bytearray(page[:24].ljust(size - 32, b"\0") + page[-32:])
            struct.pack_into("<HHHHHH", resized, 8, 0, 0, 28, size - 32, size, size | 4)
            struct.pack_into("<I", resized, 24, size - 32 | 1 << 15 | 28 << 17)
            struct.pack_into("<H", resized, size - 12, 0x0B00)  # Frozen, as pg_xact has pages of another size.
            result = demo(self.scratch(bytes(size) + resized), "--columns=int4", "--no-checksums", "--xact", self.xact)
            self.assertEqual((result.returncode, result.stdout), (0, "42\n"))
            self.assertIn("pages of zeros", result.stderr)

    def test_full_disk(self) -> None:
        path = self.write_numbers()
        for select in ("1", "1,1,1,1,1,1"):  # Less than stdio buffers, and more.
            with open("/dev/full", "w") as full:
                result = demo(path, "--columns=int4", "--select", select, stdout=full)
            self.assertIn("cannot write the output: No space left", result.stderr)
            self.assertEqual(result.returncode, 1)
