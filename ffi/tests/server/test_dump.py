"""heapscan-dump finds a table by its name in a stopped cluster, and must print what the server's COPY prints."""

import os
import pty
import random
import re
import shlex
import shutil
import struct
import subprocess
from pathlib import Path

from dumping import DUMP, PAGE, DumpCase, copy, crc32c, dump, run, wait_until
from generator.histories import History
from generator.sql_types import SETUP
from generator.tables import Table
from harness.cluster import PROJECT, Cluster
from support import seeds


class DumpGenerated(DumpCase):
    def test_schemas_and_histories(self) -> None:
        cluster = self.start()
        cluster.stop()
        # Both folders of pg_multixact then cross the end of a segment, and the members' index wraps around.
        cluster.as_owner("pg_resetwal", "-m", "65533,65533", "-O", str(2**32 - 9), "-D", cluster.data)
        for name, pages in {"offsets/0000": 32, "members/14078": 6}.items():
            path = cluster.data / "pg_multixact" / name
            path.write_bytes(bytes(pages * PAGE))
            os.chown(path, path.parent.stat().st_uid, -1)
        cluster.start()
        cluster.run(*SETUP)
        tables = []
        with cluster.session() as first, cluster.session() as second, cluster.session() as third:
            for seed in seeds(8):
                rng = random.Random(seed)
                table = Table(rng, first, f"t{seed}", partitioned=seed % 4 == 3)
                history = History(rng, [first, second, third], table)
                for _ in range(40):
                    history.step()
                history.finish()
                for savepoint_end in ("RELEASE s", "ROLLBACK TO s"):
                    some = f"id % 9 = {rng.randrange(9)}"
                    lock = f"SELECT FROM {table.name} WHERE {some} FOR KEY SHARE"
                    first.run("BEGIN", lock, "SAVEPOINT s", table.update(some), savepoint_end, "COMMIT")
                tables.append(table)
            first.run("BEGIN", tables[0].update("true"), tables[0].insert(5), "PREPARE TRANSACTION 'undecided'")
        data = self.stop_and_copy(cluster)
        self.assertTrue((data / "pg_multixact/offsets/0001").exists())
        for seed, table in zip(seeds(8), tables, strict=True):
            with self.subTest(table.name):
                names = ",".join(["id", *(c.name for c in table.columns)])
                selection = ["--table", table.name, "--select", names]
                query = f"SELECT {names} FROM {table.name}"
                self.assert_prints(dump(data, *selection), copy(cluster, f"({query})"))
                rng = random.Random(seed)
                for column in table.columns:
                    if column.type.large and column.type.family in ("text", "number"):
                        constant = rng.choice(["'123'", "'1e40'", "'5'"]) + ' COLLATE "C"' * (
                            column.type.family == "text"
                        )
                        where = f"{column.name} {rng.choice(['<', '>=', '<>'])} {constant}"
                        expected = copy(cluster, f"({query} WHERE {where})")
                        self.assert_prints(dump(data, *selection, "--where", where), expected)


SHOP = """
CREATE TABLE orders (id int8 PRIMARY KEY, status text, total numeric(10,2));
INSERT INTO orders SELECT n, (ARRAY['paid', 'open'])[n % 2 + 1], n / 4.0 FROM generate_series(1, 1000) n;
CREATE TYPE mood AS ENUM ('sad', 'so so');
ALTER TYPE mood ADD VALUE 'grim' BEFORE 'sad';
CREATE DOMAIN feeling AS mood;
CREATE DOMAIN feelings AS feeling[];
CREATE SCHEMA "Odd.Schema";
CREATE TABLE "Odd.Schema"."Order ""Lines""\" ("Id, <x>" int, gone text, m feeling, "größe" feelings,
    twice int GENERATED ALWAYS AS ("Id, <x>" * 2) STORED) TABLESPACE pg_default;
INSERT INTO "Odd.Schema"."Order ""Lines""\" VALUES (1, 'x', 'grim', '{sad,"so so"}'), (2, 'y', 'sad', NULL);
ALTER TABLE "Odd.Schema"."Order ""Lines""\" DROP gone, ADD long text DEFAULT repeat('ab', 30000),
    ADD span interval DEFAULT '1 day', ADD since timestamptz DEFAULT '2024-01-31 12:00+01';
GRANT SELECT (long) ON "Odd.Schema"."Order ""Lines""\" TO PUBLIC;
ALTER TABLE "Odd.Schema"."Order ""Lines""\" ALTER long SET STATISTICS 5, ALTER long SET (n_distinct = 3);
CREATE TABLE docs (id int, body text, n numeric);
INSERT INTO docs SELECT n, (SELECT string_agg(repeat(md5((n * g)::text), 1 + n % 2 * 3), '')
    FROM generate_series(1, CASE n WHEN 7 THEN 20000 ELSE 200 END) g),
    (SELECT string_agg((g * n * 7919 % 99991)::text, '') FROM generate_series(1, 4000) g)::numeric
    FROM generate_series(1, 20) n;
CREATE TABLE parts (k int, v text) PARTITION BY RANGE (k);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (10) PARTITION BY LIST (k);
CREATE TABLE parts_rest PARTITION OF parts_low DEFAULT;
CREATE TABLE parts_high (v text, k int);
ALTER TABLE parts ATTACH PARTITION parts_high DEFAULT;
INSERT INTO parts SELECT n, 'v' || n FROM generate_series(0, 19) n;
CREATE TABLE parent AS SELECT 1 AS n;
CREATE TABLE heir () INHERITS (parent);
INSERT INTO heir VALUES (2);
CREATE UNLOGGED TABLE loose AS SELECT 3 AS n;
CREATE TABLE bare ();
INSERT INTO bare DEFAULT VALUES;
CREATE EXTENSION seg;
CREATE TABLE shapes AS SELECT 1 AS n, '0'::seg AS p;
CREATE MATERIALIZED VIEW filled AS SELECT 4 AS n;
CREATE MATERIALIZED VIEW unfilled AS SELECT 5 AS n WITH NO DATA;
CREATE VIEW seen AS SELECT 6 AS n;
BEGIN; ALTER TABLE orders RENAME TO never; ALTER TABLE never ADD extra int DEFAULT 1; ROLLBACK;
VACUUM orders;
BEGIN; CREATE TABLE emptied AS SELECT 1 AS n; ANALYZE emptied; TRUNCATE emptied; COMMIT;
VACUUM FULL pg_class, pg_attribute, pg_type, pg_namespace, pg_enum, pg_database;
"""
CONDITIONS = [
    "id < 5 OR id > 990 AND status = 'paid'",
    "(id < 5 or id > 990) and not(status='paid')",
    "NOT id BETWEEN 3 AND 998 AND total NOT BETWEEN 0.5 AND 2.5 OR id = 7",
    "status IN ('a, b', 'it''s (', 'open') AND id NOT IN (1, 3.0) AND status <> ' or '",
    "status NOT LIKE '_ai%' AND ((id < 9))",
    f"id IN ({', '.join(map(str, range(0, 3000, 2)))})",
]
LINES = '"Odd.Schema"."Order ""Lines"""'


class DumpShop(DumpCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = cls.start("--data-checksums")
        cls.cluster.run("CREATE TABLESPACE far LOCATION ''", "CREATE DATABASE shop TABLESPACE far")
        script = cls.cluster.folder / "shop.sql"
        script.write_text(SHOP)
        cls.cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", script, database="shop")
        cls.data = cls.stop_and_copy(cls.cluster)

    def dump(self, table: str, *arguments: str) -> subprocess.CompletedProcess:
        return dump(self.data, "--table", table, *arguments, database="shop")

    def copy(self, what: str) -> str:
        return copy(self.cluster, what, "shop")

    def file_of(self, relation: str) -> Path:
        """What a test does to the file is undone after it."""
        path = self.data / self.cluster.run(f"SELECT pg_relation_filepath({relation})", database="shop")
        self.addCleanup(path.write_bytes, path.read_bytes())
        return path

    def toast_file(self) -> Path:
        return self.file_of("(SELECT reltoastrelid FROM pg_class WHERE relname = 'docs')")

    def test_whole_tables(self) -> None:
        for table in ("public.orders", " PUBLIC . Orders ", '"orders"', LINES, "docs", "parent", "loose", "bare"):
            self.assert_prints(self.dump(table), self.copy(table))
        for table in ("parts", "filled", "pg_tablespace"):
            names = "oid,spcname" if table == "pg_tablespace" else "v,k" if table == "parts" else "n"
            self.assert_prints(self.dump(table, "--select", names), self.copy(f"(SELECT {names} FROM {table})"))

    def test_names_in_conditions(self) -> None:
        long_number = self.cluster.run("SELECT left(n::text, 3000) FROM docs WHERE id = 3", database="shop")
        for table, names, conditions in [
            ("orders", "Total , id", ["total>=99.5", "500 > ID", "status = 'paid'", "status is not null"]),
            (LINES, '"Id, <x>",twice,größe', ['"Id, <x>" = 1', "m = 'grim'", '"größe" IS NULL', "long > 'a'"]),
            (LINES, "span", ["since < '2024-01-31 11:30Z'", "m <> 'so so'", "m < 'so so'", "m >= 'sad'"]),
            ("docs", "id", ["body > '8'", f"n > {long_number}", "n <> 1e40", "id < 1e50"]),
            ("parts", "v", ["k > 7", "k IN (1, 15) OR NOT v LIKE 'v1%'"]),
            ("docs", "id", [f"n NOT IN ({long_number}, 1e40)", "body LIKE '%abc_e%' or id = 1"]),
            (LINES, "m", ["m IN ('sad', 'so so')", '"größe" IS NULL OR"Id, <x>" IN(7)']),
            ("orders", "id", CONDITIONS),
        ]:
            for where in conditions:
                # The server has no operators for a domain over an enum.
                expected = self.copy(f"(SELECT {names} FROM {table} WHERE {re.sub('^m ', 'm::mood ', where)})")
                self.assertTrue(expected, where)
                self.assert_prints(self.dump(table, "--select", names, "--where", where), expected)

    def test_virtual_columns_are_left_out_as_by_copy(self) -> None:
        kind = "VIRTUAL" if int(self.cluster.run("SHOW server_version_num")) >= 180000 else "STORED"
        table = f"CREATE TABLE g (a int, b int GENERATED ALWAYS AS (a + 1) {kind}, c int)"
        self.cluster.run(table, "INSERT INTO g (a, c) VALUES (1, 3)", "CHECKPOINT")
        self.assertEqual(dump(self.cluster.data, "--table=g", "--force").stdout, copy(self.cluster, "g"))
        result = dump(self.cluster.data, "--table=g", "--select=b", "--force")
        self.assertEqual((result.returncode, result.stdout), (2, "") if kind == "VIRTUAL" else (0, "2\n"))

    def test_lists(self) -> None:
        tables = (
            "SELECT format('%I.%I', nspname, relname), CASE WHEN relispartition THEN 'partition' WHEN relkind = 'm' "
            "THEN 'materialized view' WHEN relpersistence = 'u' THEN 'unlogged table' ELSE 'table' END, "
            "pg_relation_size(c.oid), pg_relation_filepath(c.oid), CASE WHEN relispartition THEN 'public.parts' "
            "ELSE '' END FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE relkind IN ('r', 'm') AND relispopulated AND nspname !~ '^pg_|^information' ORDER BY 1"
        )
        self.assert_prints(dump(self.data, "--list", database="shop"), self.copy(f"({tables})"))
        databases = self.copy("(SELECT datname FROM pg_database ORDER BY 1)")
        self.assert_prints(run("--pgdata", self.data, "--list"), databases)

    def test_refusals(self) -> None:
        for arguments, status, message in [
            (["seen"], 1, "is a view"),
            (["unfilled"], 1, "has not been filled"),
            (["orders_pkey"], 1, "is an index"),
            (["never"], 2, "no table never.*--list"),
            (['"Orders"'], 2, "did you mean 'public.orders'"),
            (["a b"], 2, "SCHEMA.TABLE"),
            (["shapes"], 2, "column p is of type seg.*--hex"),
            (["orders", "--select=extra"], 2, "no column extra; the table has id, status, total"),
            (["orders", "--where=status = total"], 2, "total is a column"),
            ([LINES, "--where=m = sad"], 2, "no column sad; a string takes single quotes"),
            ([LINES, "--where=m = 'glad'"], 2, "not a valid mood"),
            (["orders", "--columns=int4"], 2, "go with a FILE"),
        ]:
            result = self.dump(*arguments)
            self.assert_fails(result, status, message)
            self.assertEqual(result.stdout, "")
        self.assert_fails(dump(self.data, "--list", database="Shop"), 2, 'no database "Shop"')
        self.assert_fails(dump(self.data / "base", "--list"), 1, "pg_control: No such file")
        self.assertRegex(self.dump("shapes", "--hex").stdout, r"^1\t\\\\x0{16}[0-9a-f]{8}\n$")

    def test_file_with_toast(self) -> None:
        file = [self.file_of("'docs'"), "--columns=int4,text,numeric", "--xact", self.data / "pg_xact"]
        result = run(*file, "--toast", self.toast_file(), "--where=2 > 8")
        self.assertEqual((result.returncode, result.stdout), (0, self.copy("(SELECT * FROM docs WHERE body > '8')")))
        self.assert_fails(run(*file), 1, "line 1: cannot print column 2.*--toast")
        self.assert_fails(run(*file, "--toast", file[0]), 1, "not one of a TOAST relation")

    def test_files_that_are_no_heap(self) -> None:
        heap = self.file_of("'orders'")
        for path in (f"{heap}_fsm", f"{heap}_vm"):
            self.assert_fails(run(path, "--columns=int8"), 1, "is no heap")
            self.assert_fails(
                run(shutil.copy(path, self.data / "renamed"), "--columns=int8", "--force"), 1, "no heap page"
            )
        self.assert_fails(run(self.file_of("'orders_pkey'"), "--columns=int8"), 1, "no heap page.*index")

    def test_missing_chunk(self) -> None:
        toast = self.toast_file()
        toast.write_bytes(bytes(PAGE) + toast.read_bytes()[PAGE:])
        self.assert_fails(self.dump("docs"), 1, "block 0, line 1: cannot print column .*chunk .* is missing")
        self.assert_fails(self.dump("docs", "--select=id", "--where=n > 0", "--where=body > '0'"), 1, "--where.*chunk")
        self.assert_prints(self.dump("docs", "--select=id"), self.copy("docs (id)"))
        rescued = self.dump("docs", "--keep-going")
        self.assert_fails(rescued, 1, "skipped block 0, line 1: .*\n.*incomplete: it lacks 1 row")
        self.assertTrue(rescued.stdout == self.copy("(SELECT * FROM docs WHERE id > 1)"))

    def test_damaged_blocks(self) -> None:
        path = self.file_of("'orders'")
        damaged = bytearray(path.read_bytes())
        damaged[2 * PAGE - 1] ^= 1
        damaged[3 * PAGE + 8 : 3 * PAGE + 10] = bytes(2)  # The control file says that there must be a checksum.
        path.write_bytes(damaged)
        self.assert_fails(self.dump("orders"), 1, "block 1: checksum mismatch")
        rescued = self.dump("orders", "--keep-going")
        self.assert_fails(rescued, 1, "(?s)skipped block 1: .*skipped block 3: .*lacks 2 blocks")
        self.assertEqual(rescued.stdout, self.copy("(SELECT * FROM orders WHERE (ctid::text::point)[0] NOT IN (1, 3))"))

    def test_missing_end(self) -> None:
        path = self.file_of("'orders'")
        whole = path.read_bytes()
        for length in (0, PAGE, len(whole) - PAGE):
            path.write_bytes(whole[:length])
            self.assert_fails(self.dump("orders"), 1, "cut short.*visibility map.*--force")
            self.assert_fails(run(path, "--columns=int8"), 1, "cut short.*visibility map")
        self.assert_fails(self.dump("orders", "--keep-going"), 1, "incomplete")
        self.assert_fails(self.dump("orders", "--force"), 0, "warning: .*cut short")
        self.assert_fails(self.dump("emptied"), 1, "seems to be cut short.*statistics say 1.*--force")

    def test_missing_last_segment_without_a_map(self) -> None:
        data = self.snapshot(self.data)
        control = bytearray((data / "global/pg_control").read_bytes())
        crc_at = 292 if (data / "PG_VERSION").read_text() >= "18" else 288
        struct.pack_into("<I", control, 220, 1000)  # The blocks in a segment. No catalog has so many.
        struct.pack_into("<I", control, crc_at, crc32c(control[:crc_at]))
        (data / "global/pg_control").write_bytes(control)
        path = data / self.file_of("'parent'").relative_to(self.data)
        page = path.read_bytes()
        arguments = ["--table=parent", "--no-checksums"]
        path.write_bytes(page * 1000)
        self.assert_fails(dump(data, *arguments, database="shop"), 1, "just where a segment does.*--force")
        path.write_bytes(page * 999 + bytes(PAGE))
        self.assert_prints(dump(data, *arguments, database="shop"), "1\n" * 999)

    def test_missing_middle_segments(self) -> None:
        whole = self.file_of("'orders'").read_bytes()
        (self.data / "7").write_bytes(whole[:PAGE])
        (self.data / "7.3").write_bytes(whole[3 * PAGE : 4 * PAGE])
        file = [self.data / "7", "--columns=int8,...", "--segment-blocks=1", "--force"]
        self.assert_fails(run(*file), 1, "block 1: the segment .*7.1 is missing")
        rescued = run(*file, "--keep-going")
        self.assert_fails(rescued, 1, "(?s)skipped block 1: .*skipped block 2: ")
        self.assertEqual(rescued.stdout, self.copy("(SELECT id FROM orders WHERE (ctid::text::point)[0] IN (0, 3))"))

    def test_damaged_catalogs(self) -> None:
        classes = self.file_of("'pg_class'")
        for path in (classes, classes.parent / "pg_filenode.map", self.data / "global/pg_control"):
            whole = path.read_bytes()
            path.write_bytes(whole[:100] + bytes([whole[100] ^ 1]) + whole[101:])
            result = self.dump("orders")
            path.write_bytes(whole)
            self.assert_fails(result, 1, "does not match its contents")

    def test_examples_in_the_help(self) -> None:
        examples = re.findall(r"^  demo (.*PGDATA.*)$", run("--help").stdout, flags=re.MULTILINE)
        self.assertEqual(len(examples), 4)
        variables = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS")}
        variables["PGDATA"] = str(self.data)
        path = str(self.file_of("'orders'").relative_to(self.data))
        for example in [example.replace("base/16384/16385", path) for example in examples]:
            bare = example.replace("'int8,text,numeric(10,2)'", "int8,text,numeric(10,2)")
            make = f"make -s -C {shlex.quote(str(PROJECT))} -o {DUMP} demo"
            commands = [f"{DUMP} {example}", f'{make} ARGS="{example}"', f'{make} ARGS="{bare}"']
            outputs = {
                subprocess.run(command, shell=True, env=variables, capture_output=True, check=True).stdout
                for command in commands
            }
            self.assertEqual(len(outputs), 1, example)
            self.assertTrue(outputs.pop(), example)

    def test_progress_on_a_terminal(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        command = [DUMP, "--pgdata", self.data, "--database=shop", "--table=orders"]
        self.assertEqual(
            subprocess.check_output(command, stderr=terminal, text=True, env={"TERM": "xterm"}), self.copy("orders")
        )
        os.set_blocking(screen, False)
        self.assertRegex(os.read(screen, 100).decode(), r"block 0 of \d+ \(0%\)")


class DumpUnfinished(DumpCase):
    def test_running_crashed_and_backed_up(self) -> None:
        cluster = self.start()
        cluster.run("CREATE TABLE t AS SELECT 1 AS n", "CREATE UNLOGGED TABLE u AS SELECT 1 AS n")
        cluster.run("VACUUM (FREEZE, ANALYZE) t, u", "CHECKPOINT")
        path = cluster.run("SELECT pg_relation_filepath('t')")

        def check_refused(data: Path, reason: str) -> None:
            file = [data / path, "--columns=int4"]
            by_name = ["--pgdata", data, "--database=postgres", "--table=t"]
            for arguments in (by_name, file, [*file, "--xact", data / "pg_xact"]):
                refused = run(*arguments)
                self.assert_fails(refused, 1, f"{reason}.*Start a server.*--force")
                self.assertEqual(refused.stdout, "")
            forced = run(*by_name, "--force")
            self.assert_fails(forced, 0, f"warning: .*{reason}")
            self.assertEqual(forced.stdout, "1\n")

        running = dump(cluster.data, "--table=t", "--force")
        self.assert_fails(running, 0, "warning: the server is running")
        self.assertEqual(running.stdout, "1\n")
        self.assert_fails(dump(cluster.data, "--table=t"), 1, "the server is running.*--force")
        self.assert_fails(dump(cluster.data, "--table=u", "--force"), 0, "warning: public.u is unlogged")
        check_refused(self.snapshot(cluster.data), "copied while it ran")

        backup = cluster.folder / "backup"
        source = ["-h", str(cluster.folder), "-p", "5432", "-U", "postgres"]
        cluster.as_owner("pg_basebackup", *source, "-D", backup, "-c", "fast", "--no-sync", "-X", "none")
        check_refused(backup, "backup whose WAL has not been replayed")

        with Cluster(standby_of=cluster) as standby:
            cluster.run("INSERT INTO t VALUES (2)")
            wait_until(standby, "SELECT count(*) = 2 FROM t")
            standby.stop()
            self.assert_fails(dump(standby.data, "--table=t"), 1, "this is a standby")
            # With good reason: it has not written the row that it has just shown.
            self.assertEqual(dump(standby.data, "--table=t", "--force").stdout, "1\n")

            # One that outlasts its primary ends at a checkpoint.
            standby.start()
            wait_until(cluster, "SELECT state = 'streaming' FROM pg_stat_replication")
            cluster.stop()
            last = re.search(r"checkpoint location: +(\S+)", cluster.as_owner("pg_controldata", cluster.data))[1]
            wait_until(standby, f"SELECT pg_last_wal_replay_lsn() > '{last}'")
            standby.stop()
            self.assert_prints(dump(standby.data, "--table=t"), "1\n2\n")
            self.assert_fails(dump(standby.data, "--table=u"), 1, "is unlogged, and its rows are in no backup")
            cluster.start()

        cluster.stop("immediate")
        self.assert_fails(dump(cluster.data, "--table=t"), 1, "crashed")
        cluster.start()
        cluster.stop()
        self.assert_prints(dump(cluster.data, "--table=t"), "1\n2\n")
        self.assert_prints(dump(cluster.data, "--table=u"), "")
