"""heapscan-dump ends with status 0 only after the right rows, and gets what it can from damaged files."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

from dumping import DUMP, PAGE, DumpCase, copy, dump, run

SCHEMA = """
CREATE TABLE big AS SELECT n AS id, repeat('x', 80) AS pad FROM generate_series(1, 50000) n;
CREATE TABLE docs AS SELECT n AS id, CASE WHEN n % 10 = 0 THEN (SELECT string_agg(md5((n * g)::text), '')
    FROM generate_series(1, 300) g) END AS body FROM generate_series(1, 100) n;
CREATE TABLE parts (k int) PARTITION BY LIST (k);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES IN (1);
CREATE TABLE parts_2 PARTITION OF parts FOR VALUES IN (2);
CREATE TABLE parts_3 PARTITION OF parts FOR VALUES IN (3);
INSERT INTO parts VALUES (1), (2), (3);
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
CREATE TABLE spread (k int) PARTITION BY LIST (k);
CREATE TABLE spread_2 PARTITION OF spread FOR VALUES IN (2);
INSERT INTO spread VALUES (2);
CREATE TABLE d (id int, old text, name text, mail text);
INSERT INTO d VALUES (1, 'old', 'name', 'mail');
ALTER TABLE d DROP old;
CREATE TABLE grown AS SELECT 1 AS id;
ALTER TABLE grown ADD doc jsonb DEFAULT '{"a": 1}', ADD span interval DEFAULT '1 day';
INSERT INTO grown VALUES (2, '[]', NULL);
CREATE TYPE address AS (street text, number int);
CREATE TABLE people (id int, name text, kind varchar(9), flag bool, f4 real, home address, at timestamptz, day date,
    en text COLLATE "en-x-icu");
INSERT INTO people VALUES (1, 'paid', 'PAID', true, 0.1, '(,)', '2024-01-31 23:30+00', '2024-01-31', 'apple'),
    (2, 'it''s 5%', 'a', false, 0.2, '(y,)', '2024-02-01 00:30+00', NULL, 'Banana'),
    (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (4, 'a\\b', 'b', true, 0.3, '(y,1)', NULL, NULL, 'cherry');
CREATE TABLE t AS SELECT n FROM generate_series(1, 100) n;
CREATE SEQUENCE keys;
SELECT setval('keys', 77);
CREATE EXTENSION citext;
CREATE TABLE mails AS SELECT 'A@B'::citext AS mail;
CREATE DATABASE gone;
UPDATE pg_database SET datconnlimit = -2 WHERE datname = 'gone';
VACUUM ANALYZE;
CREATE FOREIGN TABLE spread_1 PARTITION OF spread FOR VALUES IN (1) SERVER far;
"""
# No query reads these rows before the copy is made, so they have no hint bits.
CHANGES = ["DELETE FROM t WHERE n <= 30", "UPDATE t SET n = -n WHERE n = 100", "BEGIN", "INSERT INTO t VALUES (0)"]
TAKEN = [
    *("flag", "NOT flag", "flag IS TRUE", "flag IS NOT FALSE", "(id > 1 AND flag) IS UNKNOWN", "TRUE", "NOT FALSE"),
    *("name IS DISTINCT FROM 'paid'", "id IS NOT DISTINCT FROM 2", "name ISNULL", "people.id = 1", "(id) = (1)"),
    *("name = $$paid$$", r"name = E'it\'s 5%'", r"name = U&'p\0061id'", "name = 'paid'::text", "kind = 'a'::text"),
    *("name ILIKE 'PAI_'", "name LIKE '%5#%' ESCAPE '#'", r"name LIKE 'a\b' ESCAPE ''", "day = DATE '2024-01-31'"),
    *("f4 IN (0.1, 0.2)", "f4 NOT IN (0.1, 0.2)", "f4 NOT IN (0.1)", "home IS NULL", "home IS NOT NULL"),
    *("NOT home IS NULL", "at < '2024-02-01 00:00+00'", "at > timestamptz '2024-02-01T01:00:00+0100'"),
    *("en = 'apple'", "en COLLATE \"C\" < 'b'", "en COLLATE \"C\" BETWEEN 'a' AND 'z' COLLATE \"C\""),
    *("id = 1 -- note\n", "id /* note */ = 1", "id > 1 AND\r\nid < 3", "ctid >= '(0,3)'", "xmax = 0", "-1 < id"),
]
REFUSED = {
    "name = lower(kind)": r"lower\(...\) is a function",
    "lower(name) = 'bob'": r"lower\(...\) is a function",
    "name IN (lower(kind))": "is a function",
    "name = current_user": "no column current_user",
    "name <> knid": "no column knid; a string takes single quotes",
    "name = $1": r"no column \$1",
    "name = kind": "kind is a column",
    'name = "paid"': "double quotes are for a name",
    "name = \u2018paid\u2019": "is no quote of SQL's",
    "name = ANY('{a,b}')": "write IN",
    "id % 2 = 0": "expressions are not taken",
    "id = 1 + 1": "expressions are not taken",
    "name->>'a' = '1'": "expressions are not taken",
    "1=1": "one side must be a column",
    "id <> '2.5'": "not a valid int4",
    "id = 1.5::int": "not a valid int4",
    "name = 'paid'::varchar(2)": "leave out the cast",
    "en < 'b'": "depends on its collation",
    "en ILIKE 'b%'": "depends on its collation",
    "at < '2024-02-01'": "with its offset",
    "at < '2024-02-01 Europe/Berlin'": "with its offset",
    "(" * 5000 + "id = 1" + ")" * 5000: "nested more than 100 deep",
    f"id IN ({'1,' * 3000}1)": "more than 2000 tests",
}


class Rescue(DumpCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = cls.start("--data-checksums")
        has_icu = cls.cluster.run("SELECT count(*) FROM pg_collation WHERE collname = 'en-x-icu'") == "1"
        cls.cluster.run("CREATE COLLATION public.other (LOCALE = 'C.UTF-8')")
        script = cls.cluster.folder / "schema.sql"
        script.write_text(SCHEMA if has_icu else SCHEMA.replace('"en-x-icu"', "other"))
        cls.cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", script)
        cls.old = cls.stop_and_copy(cls.cluster)
        cls.cluster.run(*CHANGES, "ROLLBACK")
        cls.data = cls.stop_and_copy(cls.cluster)

    def change(self, path: Path, contents: bytes | bytearray | None) -> None:
        """`None` removes the file. It is restored after the test."""
        self.addCleanup(path.write_bytes, path.read_bytes())
        path.unlink() if contents is None else path.write_bytes(contents)

    def file_of(self, relation: str) -> Path:
        return self.data / self.cluster.run(f"SELECT pg_relation_filepath({relation})")

    def overwrite(self, relation: str, offset: int, contents: bytes) -> None:
        whole = self.file_of(relation).read_bytes()
        self.change(self.file_of(relation), whole[:offset] + contents + whole[offset + len(contents) :])

    def dump(self, table: str, *arguments: str | Path) -> subprocess.CompletedProcess:
        return dump(self.data, "--table", table, *arguments)

    def assert_rescues(self, result: subprocess.CompletedProcess, lacks: str, query: str) -> None:
        self.assert_fails(result, 1, f"incomplete: it lacks {lacks}\n$")
        self.assertTrue(result.stdout == copy(self.cluster, f"({query})"), result.stdout[:200])

    def test_conditions_pick_the_servers_rows(self) -> None:
        for where in TAKEN:
            expected = copy(self.cluster, f"(SELECT id FROM people WHERE {where})")
            self.assertTrue(expected, where)
            self.assert_prints(self.dump("people", "--select=id", "--where", where), expected)
        self.assert_prints(self.dump("people", "--select=id", "--where=\ufeffwhere\u00a0id = 1;"), "1\n")
        for where, cause in REFUSED.items():
            self.assert_fails(self.dump("people", "--where", where), 2, cause)

    def test_a_server_that_starts_meanwhile_is_noticed(self) -> None:
        command = [DUMP, "--pgdata", self.data, "--database=postgres", "--table=big"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as program:
            program.stdout.read(1)
            self.change(self.data / "global/pg_control", (self.cluster.data / "global/pg_control").read_bytes())
            self.assertIn(b"a server has started", program.communicate()[1])
        self.assertEqual(program.returncode, 1)

    def test_a_page_from_after_the_stop_is_refused(self) -> None:
        path = self.file_of("'t'")
        self.change(self.old / path.relative_to(self.data), path.read_bytes())
        self.assert_fails(dump(self.old, "--table=t"), 1, "block 0: the page is newer.*pg_tblspc.*--force")
        foreign = run(path, "--columns=int4", "--xact", self.old / "pg_xact", "--force", "--strict")
        self.assert_fails(foreign, 1, "3 rows rest on transactions whose fate is only assumed")

    def test_a_blanked_old_or_missing_log_is_not_believed(self) -> None:
        log = self.data / "pg_xact/0000"
        whole = copy(self.cluster, "t")
        for contents in (bytes(PAGE), (self.old / "pg_xact/0000").read_bytes(), None):
            self.change(log, contents)
            self.assert_fails(self.dump("t"), 1, "--assume aborted")
            assumed = self.dump("t", "--assume=committed")
            self.assert_fails(assumed, 0, "warning: .* fate is only assumed")
            self.assertEqual(assumed.stdout, whole + "0\n")
            self.doCleanups()

    def test_blanked_pages(self) -> None:
        self.overwrite("'big'", 10 * PAGE, bytes(5 * PAGE))
        self.assert_fails(self.dump("big"), 1, "block 10: the page is all zeros, and the visibility map")
        rest = "SELECT * FROM big WHERE ctid NOT BETWEEN '(10,0)' AND '(15,0)'"
        self.assert_rescues(self.dump("big", "--keep-going"), "5 blocks", rest)
        self.change(Path(f"""{self.file_of("'big'")}_vm"""), None)
        self.assert_fails(self.dump("big"), 0, "warning: 5 pages of zeros")
        self.assert_fails(self.dump("big", "--strict"), 1, "5 pages of zeros")

    def test_catalogs_that_have_lost_rows(self) -> None:
        for catalog, cause in {"pg_inherits": "has lost rows", "pg_class": "not in pg_class"}.items():
            self.overwrite(f"'{catalog}'", 0, bytes(PAGE))
            self.assert_fails(self.dump("parts"), 1, cause)
            self.doCleanups()
        self.change(self.file_of("'pg_inherits'"), b"")
        self.change(Path(f"""{self.file_of("'pg_inherits'")}_vm"""), b"")
        self.assert_fails(self.dump("parts"), 1, "pg_inherits has lost rows")

    def test_a_file_is_doubted_as_a_table_is(self) -> None:
        path = self.file_of("'big'")
        self.assert_fails(run(shutil.copy(path, self.folder()), "--columns=int4,text"), 1, "no global/pg_control")
        self.overwrite("'big'", 8, bytes(2))
        self.assert_fails(run(path, "--columns=int4,text"), 1, "block 0: checksum mismatch")

    def test_typed_columns_are_doubted(self) -> None:
        file = [self.file_of("'d'"), "--columns"]
        self.assert_fails(run(*file, "int4,text,text"), 1, r'has 4 columns.*dropped columns included.*"\.\.\."')
        self.assert_fails(run(*file, "int8,text,text,text"), 1, "do not add up")
        self.assert_prints(run(*file, "id pg_catalog.int4 NOT NULL, dropped text, ...", "--format=csv"), "id\n1\n")
        file = [self.file_of("'grown'"), "--columns=serial4, doc jsonb, interval day to second"]
        self.assert_fails(run(*file), 1, "older than column 2.*--missing 2=")
        defaults = ["""--missing=doc='{"a": 1}'""", "--missing=3='1 day'", "--where=doc IS NOT NULL"]
        self.assert_prints(run(*file, *defaults), copy(self.cluster, "grown"))

    def test_a_half_dropped_database_is_refused(self) -> None:
        self.assert_fails(dump(self.data, "--list", database="gone"), 1, "DROP DATABASE was interrupted")

    def test_backups_that_need_another_tool_first(self) -> None:
        folder = self.folder()
        (folder / "base.tar").touch()
        self.assert_fails(dump(folder, "--list"), 1, "unpack it first")
        (folder / "backup_label").write_text("INCREMENTAL FROM LSN: 0/1\n")
        self.assert_fails(dump(folder, "--list", "--force"), 1, "pg_combinebackup")

    def test_deleted_rows_and_system_columns(self) -> None:
        deleted = "".join(f"{n}\n" for n in [*range(1, 31), 100])
        self.assert_prints(self.dump("t", "--rows=deleted"), deleted)
        self.assertEqual(len(self.dump("t", "--rows=all").stdout.split()), 101)
        system = "ctid, xmin, xmax AS locker, *"
        self.assert_prints(self.dump("t", "--select", system), copy(self.cluster, f"(SELECT {system} FROM t)"))
        updater = self.cluster.run("SELECT xmin FROM t WHERE n < 0")
        self.assert_prints(self.dump("t", "--rows=deleted", f"--where=xmax = {updater}"), "100\n")

    def test_blocks_and_a_limit(self) -> None:
        some = "SELECT * FROM big WHERE ctid BETWEEN '(60,0)' AND '(201,0)'"
        self.assert_prints(self.dump("big", "--blocks=60-200"), copy(self.cluster, f"({some})"))
        self.assert_prints(self.dump("big", "--blocks=60-", "--limit=9000"), copy(self.cluster, f"({some} LIMIT 9000)"))
        self.assert_prints(self.dump("parts", "--limit=2"), "1\n2\n")

    def test_missing_files_cost_only_their_rows(self) -> None:
        self.change(self.file_of("(SELECT reltoastrelid FROM pg_class WHERE relname = 'docs')"), None)
        self.assert_rescues(self.dump("docs", "--keep-going"), "10 rows", "SELECT * FROM docs WHERE id % 10 > 0")
        self.change(self.file_of("'parts_2'"), None)
        self.assert_rescues(self.dump("parts", "--keep-going"), "1 part of unknown size", "VALUES (1), (3)")
        self.assert_fails(self.dump("spread"), 1, "spread_1 is a foreign table")
        self.assert_rescues(self.dump("spread", "--keep-going"), "1 part of unknown size", "VALUES (2)")
        path = self.folder() / "7"
        path.with_suffix(".1").write_bytes(self.file_of("'big'").read_bytes()[PAGE : 2 * PAGE])
        later = run(path, "--columns=int4,text", "--segment-blocks=1", "--keep-going", "--force")
        self.assert_rescues(
            later, "1 block and 1 part of unknown size", "SELECT * FROM big WHERE (ctid::text::point)[0] = 1"
        )

    def test_a_damaged_line_costs_only_its_row(self) -> None:
        self.overwrite("'big'", 24 + 4 * 6, struct.pack("<I", 8184 | 1 << 15 | 28 << 17))
        rescued = self.dump("big", "--keep-going", "--no-checksums")
        self.assert_rescues(rescued, "1 row", "SELECT * FROM big WHERE id <> 7")

    def test_damage_in_the_catalogs_of_other_tables(self) -> None:
        where = "attrelid = 'information_schema.columns'::regclass"
        block = int(self.cluster.run(f"SELECT max((ctid::text::point)[0]) FROM pg_attribute WHERE {where}"))
        self.overwrite("'pg_attribute'", block * PAGE + 4000, b"damage")
        self.assert_fails(self.dump("t"), 1, f"block {block}.*--no-checksums.*--keep-going")
        self.assert_prints(self.dump("t", "--keep-going"), copy(self.cluster, "t"))

    def test_a_lost_sequence_is_no_complete_dump(self) -> None:
        self.change(self.file_of("'keys'"), b"")
        for arguments in ([], ["--keep-going"]):
            folder = self.folder()
            self.assertEqual(dump(self.data, "--output", folder, *arguments).returncode, 1)
            manifest = json.loads((folder / "manifest.json").read_text())
            self.assertFalse(manifest["complete"])
            self.assertIn("the sequence public.keys has lost its value", manifest["problems"][0])

    def test_a_damaged_list_of_databases_is_not_shown(self) -> None:
        self.overwrite("'pg_database'", 4000, b"damage")
        self.assert_fails(run("--pgdata", self.data, "--list", "--keep-going"), 1, "checksum")

    def test_a_whole_database_has_all_of_its_rows(self) -> None:
        for option in ("--limit=1", "--rows=deleted"):
            self.assert_fails(dump(self.data, "--output", self.folder(), option), 2, "need --table")

    def test_a_citext_in_a_file_is_not_compared_as_a_text(self) -> None:
        file = [self.file_of("'mails'"), "--columns=mail citext"]
        self.assert_prints(run(*file), "A@B\n")
        self.assert_fails(run(*file, "--where=mail = 'a@b'"), 2, "citext")

    def test_a_lost_control_file(self) -> None:
        for contents in (None, b"x" * PAGE):
            self.change(self.data / "global/pg_control", contents)
            self.assert_fails(self.dump("t"), 1, "pg_control cannot be read.*--force")
            self.assertEqual(self.dump("t", "--force").stdout, copy(self.cluster, "t"))
            self.doCleanups()

    def test_a_damaged_table_leaves_no_file_and_spares_the_others(self) -> None:
        self.overwrite("'big'", 300 * PAGE + 4000, b"damage")
        for arguments, files, status in [
            ([], [], "failed"),
            (["--keep-going"], ["public.big.incomplete.tsv"], "incomplete"),
        ]:
            folder = self.folder()
            self.assert_fails(dump(self.data, "--output", folder, *arguments), 1, "1 of .* tables are not whole")
            self.assertEqual(
                [path.name for path in folder.iterdir() if "big" in path.name or path.name[0] == "."], files
            )
            tables = {table["name"]: table for table in json.loads((folder / "manifest.json").read_text())["tables"]}
            self.assertEqual(
                (tables["big"]["status"], tables["t"]["status"], tables["t"]["rows"]), (status, "complete", 70)
            )
            self.assertIn("block 300: checksum mismatch", tables["big"]["problems"][0])


class AfterACrash(DumpCase):
    def test_unfinished_transactions_are_counted(self) -> None:
        cluster = self.start()
        cluster.run("CREATE TABLE t AS SELECT 1 AS n")
        with cluster.session() as session:
            session.run("BEGIN", "INSERT INTO t VALUES (2), (3)")
            cluster.run("INSERT INTO t VALUES (4)", "CHECKPOINT")
            cluster.stop("immediate")
        cluster.start()
        cluster.stop()
        result = dump(cluster.data, "--table=t")
        self.assert_fails(result, 0, "warning: 2 rows rest on transactions that a crash has cut short")
        self.assertEqual(result.stdout, "1\n4\n")
