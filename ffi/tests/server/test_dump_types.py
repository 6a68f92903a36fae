"""Every type in every format, and a whole database. The server's COPY is the measure."""

import json
import subprocess
from pathlib import Path

from dumping import DUMP, DumpCase, copy, dump
from harness.packages import fetch_and_import

MORE = r"""
CREATE TABLE types.paths AS SELECT p::jsonpath FROM unnest(ARRAY[
    '$.a.*.**.**{2}.**{last}.**{1 to last}[1, 2 to 3].type().size().abs().floor().ceiling().double().keyvalue()',
    '(1 + 2) * -(3 - $.a % 4) / +$b', '(1.5).abs()', '($.a + 1).b', '$.datetime().datetime("HH24")', '1 - (2 - 3)',
    '$ ? (!(@ != null || @ <= true) && exists (@."\u0001\n\"") || (@ starts with "a") is unknown)',
    '$ ? ((@ + 1) like_regex "a" flag "ismq" && (@ < 1 || @ >= 2) && @ == false)', '"a" like_regex "b"']) p;
DO $$ BEGIN IF current_setting('server_version_num')::int >= 170000 THEN INSERT INTO types.paths SELECT p::jsonpath
    FROM unnest(ARRAY['$.bigint().boolean().date().decimal().decimal(5).decimal(5,-2).integer().number().string()',
        '$.time().time(3).time_tz(2).timestamp(1).timestamp_tz()']) p; END IF; END $$;
CREATE TABLE types.queries AS SELECT q::tsquery FROM unnest(ARRAY['a <-> (b <-> c)', '(a <-> b) <0> c',
    '!(a | b) & !c:D <2> (d & e:*)', '(a | b) <-> !(c <-> d)', 'a | (b | c) & d']) q;
CREATE FUNCTION "Odd.Schema"."F"(int[], "char") RETURNS int RETURN 1;
CREATE FUNCTION public.lower(text) RETURNS int RETURN 1;
CREATE TABLE public.pg_am ();
CREATE TABLE types.names AS
    SELECT oid::regproc a, oid::regprocedure b, NULL::regoper c, NULL::regoperator d, NULL::regtype e, NULL::regclass f
    FROM pg_proc UNION ALL SELECT NULL, NULL, oid::regoper, oid::regoperator, NULL, NULL FROM pg_operator
    UNION ALL SELECT NULL, NULL, NULL, NULL, oid, NULL FROM pg_type WHERE typnamespace <> pg_my_temp_schema()
    UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, oid FROM pg_class;
CREATE TABLE shapes.modifiers (a interval day to second(2), b interval(3), c interval hour, d time(1), e "bit",
    f timestamptz(0)[], g bpchar, h varbit(3), i timetz(2));
CREATE TABLE shapes.dot AS SELECT '\.' AS "\.";
CREATE TABLE shapes.accounts AS SELECT 1 AS id;
ALTER TABLE shapes.accounts ADD balance int DEFAULT 100, ADD note text DEFAULT 'a b';
CREATE TABLE shapes.audit (old_row shapes.accounts);
CREATE FUNCTION shapes.log() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO shapes.audit VALUES (OLD); RETURN OLD; END';
CREATE TRIGGER log AFTER DELETE ON shapes.accounts FOR EACH ROW EXECUTE FUNCTION shapes.log();
DELETE FROM shapes.accounts;
CREATE DOMAIN shapes.boxes AS box[];
CREATE TABLE shapes.nested_boxes AS SELECT ARRAY[b, b] FROM CAST('{(1,1),(0,0);(2,2),(0,0)}' AS shapes.boxes) b;
CREATE VIEW shapes.named AS SELECT;
CREATE TABLE shapes.names_view AS SELECT 'shapes.named'::regclass AS one, '{shapes.named}'::regclass[] AS many;
CREATE TYPE shapes.words AS RANGE (subtype = text, collation = "POSIX");
CREATE TABLE shapes.adopted AS SELECT '[B,a]'::shapes.words, 8::oid AS o, 'bob' AS "user";
ALTER EXTENSION plpgsql ADD TABLE shapes.adopted;
CREATE ACCESS METHOD heap2 TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE shapes.other_heap USING heap2 AS SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n;
CREATE TABLE shapes.sales AS SELECT n AS id, (n / 7.0)::numeric(12, 3) AS price, date '2024-01-01' + n % 400 AS day,
    timestamptz '2024-01-01' + n * interval '1.25 s' AS at, nullif(n % 3, 0) = 1 AS flag, ARRAY[n, NULL] AS pair,
    ARRAY[(n / 4.0)::numeric(9, 2)]::numeric(9, 2)[] AS prices, E'a\t\\' || n AS note, int4send(n) AS raw
    FROM generate_series(1, 30000) n;
"""
TABLES = """SELECT json_agg(ARRAY[nspname, relname]) FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'm') AND relispopulated AND nspname !~ '^pg_|^information'"""


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


class AllTypes(DumpCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = cls.start()
        script = cls.cluster.folder / "types.sql"
        script.write_text((Path(__file__).parent / "all_types.sql").read_text() + MORE)
        cls.cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", script)
        cls.data = cls.stop_and_copy(cls.cluster)
        cls.tables = json.loads(cls.cluster.run(TABLES))

    def copies(self, queries: list[str], options: str = "", database: str = "postgres") -> list[bytes]:
        """One session copies them all."""
        folder = self.cluster.folder
        copies = [f"COPY ({query}) TO '{folder}/copy{n}' {options}" for n, query in enumerate(queries)]
        self.cluster.run("SET TimeZone = UTC", "SET lc_monetary = 'C'", *copies, database=database)
        return [(folder / f"copy{n}").read_bytes() for n in range(len(queries))]

    def whole(self, *arguments: str) -> tuple[Path, dict]:
        folder = self.folder() / "out"
        self.assert_prints(dump(self.data, "--output", folder, *arguments), "")
        manifest = json.loads((folder / "manifest.json").read_text())
        self.assertEqual(sorted(self.tables), sorted([t["schema"], t["name"]] for t in self.users(manifest)))
        self.assertEqual([path.name for path in folder.parent.iterdir()], ["out"])
        return folder, manifest

    @staticmethod
    def users(manifest: dict) -> list[dict]:
        return [table for table in manifest["tables"] if table["schema"] != "pg_catalog"]

    @staticmethod
    def query_of(table: dict, form: str = "{}", only: str = "ONLY") -> str:
        columns = ", ".join(form.format(quoted(column["name"])) for column in table["columns"])
        return f"SELECT {columns} FROM {only} {quoted(table['schema'], table['name'])}"

    def test_text_and_csv_are_the_servers(self) -> None:
        for name, options in {"text": "", "csv": "(FORMAT csv, HEADER)"}.items():
            folder, manifest = self.whole("--format", name)
            tables = self.users(manifest)
            for table, expected in zip(tables, self.copies(list(map(self.query_of, tables)), options), strict=True):
                with self.subTest(table["name"], format=name):
                    printed = (folder / table["file"]).read_bytes()
                    for line, wanted in zip(printed.split(b"\n"), expected.split(b"\n"), strict=True):
                        self.assertTrue(line == wanted, f"\n{line[:300]}\n{wanted[:300]}")

    def test_the_script_loads_an_empty_database(self) -> None:
        cluster = self.cluster
        # Names of the server's own objects that are ambiguous, and users' functions, are in no new database.
        cluster.run("CREATE DATABASE source TEMPLATE postgres")
        cluster.run("DROP TABLE types.names", database="source")
        data = self.stop_and_copy(cluster)
        for name in ("text", "csv"):
            folder = self.folder() / "out"
            self.assert_prints(dump(data, "--output", folder, "--format", name, database="source"), "")
            cluster.run(f"CREATE DATABASE {name}_copy TEMPLATE template0")
            (folder / "run.sql").write_text(f"\\cd {folder}\n\\i load.sql\n")
            cluster.client("psql", "-X", "-f", folder / "run.sql", database=f"{name}_copy")
            manifest = json.loads((folder / "manifest.json").read_text())
            queries = [self.query_of(table) for table in self.users(manifest) if not table["partition_of"]]
            queries += ["SELECT * FROM shapes.events ORDER BY kind", "SELECT nextval('shapes.counter') > 42"]
            queries += ["SELECT oid, lo_get(oid) FROM pg_largeobject_metadata"]
            queries += ["SELECT atttypid, atttypmod FROM pg_attribute WHERE attrelid = 'shapes.modifiers'::regclass"]
            queries += ["SELECT rngcollation FROM pg_range WHERE rngtypid = 'shapes.words'::regtype"]
            copies = (self.copies(queries, database=database) for database in ("source", f"{name}_copy"))
            for query, original, loaded in zip(queries, *copies, strict=True):
                self.assertTrue(original == loaded, query)

    def test_conditions_are_read_as_sql_reads_them(self) -> None:
        def where(condition: str):
            return dump(self.data, "--table=shapes.adopted", "--select=o", "--where", condition)

        self.assert_prints(where("o = 1 /* /* */ OR o = 8 -- */"), "")
        self.assert_prints(where("\"user\" = 'bob'"), "8\n")
        self.assert_fails(where("user = 'bob'"), 2, "takes double quotes")
        self.assert_fails(where("o = '010'"), 2, "octal")

    def test_columns_in_hex_load_as_bytes(self) -> None:
        cluster, folder = self.start(), self.folder() / "out"
        cluster.run("CREATE DATABASE loaded", "CREATE EXTENSION seg", "CREATE TABLE s AS SELECT 1 AS n, '0'::seg AS p")
        self.assert_prints(dump(self.stop_and_copy(cluster), "--output", folder, "--hex"), "")
        (folder / "run.sql").write_text(f"\\cd {folder}\n\\i load.sql\n")
        cluster.client("psql", "-X", "-f", folder / "run.sql", database="loaded")
        self.assertEqual(cluster.run("SELECT n, length(p) FROM s", database="loaded"), "1|12")
        columns = json.loads((folder / "manifest.json").read_text())["tables"][0]["columns"]
        self.assertEqual([column["hex"] for column in columns], [False, True])

    def test_a_folder_that_is_in_use_is_refused(self) -> None:
        self.assert_fails(dump(self.data, "--output", self.data), 2, "is not empty")

    def test_catalogs_and_odd_names(self) -> None:
        for table in ("pg_attribute", "pg_proc", "pg_type", r'shapes.U&"two\000Alines"', 'shapes."--help"'):
            self.assert_prints(dump(self.data, "--table", table), copy(self.cluster, table))
        self.assertIn('\nshapes.U&"two\\000Alines"\ttable', dump(self.data, "--list").stdout)
        refused = dump(self.data, "--table", r'shapes.U&"two\000Alines"', "--select=x")
        self.assert_fails(refused, 2, r'the table has U&"red\\001B\[31m"')

    def test_described_columns_read_the_file(self) -> None:
        for table in ("types.tsmultirange", "types.char", "types.numeric_10_2", "shapes.events_2025"):
            *columns, for_file = dump(self.data, "--table", table, "--describe").stdout.splitlines()
            types = f"SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '{table}'::regclass"
            expected = self.cluster.run(f"{types} AND attnum > 0 AND NOT attisdropped ORDER BY attnum")
            self.assertEqual([column.split("\t")[2] for column in columns], expected.split("\n"))
            path = self.data / self.cluster.run(f"SELECT pg_relation_filepath('{table}')")
            command = f"{DUMP} {path} --xact {self.data}/pg_xact {for_file}"
            result = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
            self.assert_prints(result, copy(self.cluster, table))

    def test_any_value_can_be_a_string_of_arrow(self) -> None:
        arrow = fetch_and_import("pyarrow", "27.0.0")
        folder, manifest = self.whole("--format=arrow", "--as-text=*")
        tables = [table for table in self.users(manifest) if 0 < len(table["columns"]) < 100]
        form = "CASE WHEN num_nulls({0}) = 0 THEN encode(convert_to(format('%s', {0}), 'UTF8'), 'hex') END"
        for table, expected in zip(tables, self.copies([self.query_of(each, form) for each in tables]), strict=True):
            read = arrow.ipc.open_file(folder / table["file"]).read_all()
            read.validate(full=True)
            rows = zip(*(column.to_pylist() for column in read.columns), strict=True)
            lines = ["\t".join("\\N" if v is None else v.encode().hex() for v in row) + "\n" for row in rows]
            self.assertTrue("".join(lines).encode() == expected, table["name"])

    def test_readers_find_decimals_times_and_lists(self) -> None:
        arrow, duckdb = fetch_and_import("pyarrow", "27.0.0"), fetch_and_import("duckdb", "1.4.3")
        parquet = __import__("pyarrow.parquet").parquet
        paths = {name: self.folder() / f"sales.{name}" for name in ("parquet", "arrow")}
        for name, path in paths.items():
            self.assert_prints(dump(self.data, "--table=shapes.sales", "--format", name, "--output", path), "")
        table = arrow.ipc.open_file(paths["arrow"]).read_all()
        types = "int32 decimal128(12,3) date32[day] timestamp[us,tz=UTC] bool list<item:int32> "
        types += "list<item:decimal128(9,2)> string binary"
        self.assertEqual(" ".join(str(field.type).replace(" ", "") for field in table.schema), types)
        self.assertTrue(parquet.read_table(paths["parquet"]).cast(table.schema).equals(table))
        columns = "id, price * 3, day - date '2024-01-01', floor(extract(epoch FROM \"at\") * 1000)::int8, flag::int, "
        columns += "pair[1], pair[2], prices[1], md5(note), md5(raw)"
        rows = duckdb.sql(f"SELECT {columns} FROM '{paths['parquet']}'").fetchall()
        lines = "".join("\t".join("\\N" if value is None else str(value) for value in row) + "\n" for row in rows)
        self.assertTrue(lines == copy(self.cluster, f"(SELECT {columns} FROM shapes.sales)"))

    def test_a_value_that_a_format_lacks_is_refused(self) -> None:
        path = self.folder() / "out.parquet"
        for table, select in [*((name, "v") for name in ("date", "timestamp", "time", "numeric_10_2")), ("int4", "a")]:
            arguments = [f"--table=types.{table}", f"--select={select}", "--format=parquet", "--output", path]
            self.assert_fails(dump(self.data, *arguments), 1, f"line .*column {select}: .*cannot hold.*--as-text")
            self.assertEqual(list(path.parent.iterdir()), [])
        self.assert_fails(dump(self.data, *arguments, "--keep-going"), 1, "lacks 1 row")
        arrow = fetch_and_import("pyarrow", "27.0.0")
        lists = __import__("pyarrow.parquet").parquet.read_table(path).column(0)
        self.assertEqual(lists.type, arrow.list_(arrow.int32()))
        self.assertEqual(lists.to_pylist(), [[0, None], [-1, None], [2**31 - 1, None], [-(2**31), None], []])


class Encodings(DumpCase):
    def test_names_constants_and_arrow_are_converted(self) -> None:
        arrow = fetch_and_import("pyarrow", "27.0.0")
        cluster = self.start()
        names = "LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 KOI8R KOI8U WIN866 WIN874"
        names += " WIN1250 WIN1251 WIN1252 WIN1253 WIN1254 WIN1255 WIN1256 WIN1257 WIN1258 EUC_JP EUC_KR EUC_CN"
        names += " ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8"
        letters = """CREATE TABLE t (v text); DO $$ DECLARE b bytea; BEGIN
            FOR b IN SELECT decode(to_hex(n), 'hex') FROM generate_series({}) n WHERE n % 256 > 127 LOOP BEGIN
                PERFORM convert(b, '{}', 'UTF8'); INSERT INTO t VALUES (convert_from(b, '{}'));
            EXCEPTION WHEN data_exception THEN END; END LOOP; END $$"""
        for name in names.split():
            cluster.run(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{name}' STRATEGY file_copy")
            codes = "41377, 65278" if name.startswith("EUC") else "128, 255"
            cluster.run(letters.format(codes, name, name), database=name.lower())
        cluster.run(
            letters.format("9413025, 9436926", "EUC_JP", "EUC_JP").replace("TABLE t", "TABLE IF NOT EXISTS t"),
            database="euc_jp",
        )
        table = "CREATE TABLE größe AS SELECT unnest('{café,é,Ã©}'::text[]) AS maß"
        cluster.run("SET client_encoding = UTF8", table, database="latin1")
        data = self.stop_and_copy(cluster)
        path = self.folder() / "t.arrow"
        for name in names.lower().split():
            with self.subTest(name):
                self.assert_prints(dump(data, "--table=t", "--format=arrow", "--output", path, database=name), "")
                read = arrow.ipc.open_file(path).read_all().column(0).to_pylist()
                expected = copy(cluster, "t", name).split("\n")[:-1]
                self.assertEqual([pair for pair in zip(read, expected, strict=True) if pair[0] != pair[1]], [])

        for letter in "髙﨑鄧￤№≒丂":
            expected = cluster.run(f"SELECT ctid FROM t WHERE v = U&'\\{ord(letter):04X}'", database="euc_jp")
            self.assert_prints(
                dump(data, "--table=t", "--select=ctid", f"--where=v = '{letter}'", database="euc_jp"), expected + "\n"
            )

        def latin1(*arguments: str):
            return dump(data, "--table=größe", *arguments, database="latin1")

        self.assert_prints(latin1("--select=maß", "--where=maß IN ('café', 'é')"), "caf\udce9\n\udce9\n")
        self.assert_fails(latin1("--where=maß = '€'"), 2, "cannot be written in the database's encoding, LATIN1")
        self.assertIn('public."größe"', dump(data, "--list", database="latin1").stdout)

    def test_names_that_cannot_be_converted_stay_apart(self) -> None:
        cluster = self.start()
        script = cluster.folder / "names.sql"
        script.write_bytes(
            b"""SET client_encoding = SQL_ASCII; CREATE TYPE e AS ENUM ('caf\xe9');
            CREATE TABLE p (k e, "a\xe9" text, "a\xe8" regclass) PARTITION BY LIST (k);
            CREATE TABLE "\xe9" (k e, "a\xe8" regclass, "a\xe9" text); ALTER TABLE p ATTACH PARTITION "\xe9" DEFAULT;
            INSERT INTO p VALUES ('caf\xe9', 'first', '"\xe9"')"""
        )
        cluster.run(*(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'SQL_ASCII'" for name in ("old", "new")))
        cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", script, database="old")
        data, folder = self.stop_and_copy(cluster), self.folder() / "out"
        self.assert_prints(dump(data, "--table=p", database="old"), 'caf\udce9\tfirst\t"\udce9"\n')
        self.assert_prints(dump(data, "--output", folder, database="old"), "")
        (folder / "run.sql").write_text(f"\\cd {folder}\n\\i load.sql\n")
        cluster.client("psql", "-X", "-f", folder / "run.sql", database="new")
        self.assertEqual(cluster.run("SELECT ascii(right(k::text, 1)) FROM p", database="new"), "233")
