"""pyarrow reads the stream of ffi/examples/arrow, and must find the values that a real server has."""

import ctypes
import json
import os
import struct
from decimal import Decimal
from pathlib import Path

from edge_values import EDGES
from harness.packages import fetch_and_import
from test_export import BUILD, ExportCase

ARRAY, ENUM, HEX, BEFORE_17, AS_TEXT, NULL_IF_UNFIT = 1, 2, 4, 8, 16, 32
BY_VALUE = 1
UTF8, LATIN1 = 6, 8

# For a type that is not text in Arrow: pyarrow's name for it, and SQL for the value that it should hold.
MICROSECONDS = "(v::date - date '1970-01-01') * 86400e6 + extract(epoch FROM v::time) * 1e6"
MOMENT = f"CASE WHEN v > '-infinity' AND v < '294247-01-10 04:00:54.775808' THEN round({MICROSECONDS}) END"
DECIMAL = "nullif(v, 'NaN')"
NANOSECONDS = "round(extract(epoch FROM v - date_trunc('day', v)) * 1e9)"
PARTS = f"ARRAY[extract(year FROM v) * 12 + extract(month FROM v), extract(day FROM v), {NANOSECONDS}]"
NATIVE = {
    "bool": ("bool", "v"),
    "int2": ("int16", "v"),
    "int4": ("int32", "v"),
    "int8": ("int64", "v"),
    "oid": ("uint32", "v::int8"),
    "float4": ("float", "encode(float8send(v), 'hex')"),
    "float8": ("double", "encode(float8send(v), 'hex')"),
    "numeric(12,3)": ("decimal128(12, 3)", DECIMAL),
    "numeric(38,0)": ("decimal128(38, 0)", DECIMAL),
    "numeric(38,36)": ("decimal128(38, 36)", DECIMAL),
    "bytea": ("binary", "encode(v, 'hex')"),
    "uuid": ("extension<arrow.uuid>", "v"),
    "date": ("date32[day]", "CASE WHEN isfinite(v) THEN v - date '1970-01-01' END"),
    "time": ("time64[us]", "extract(epoch FROM nullif(v, '24:00')) * 1e6"),
    "timestamp": ("timestamp[us]", MOMENT),
    "timestamptz": ("timestamp[us, tz=UTC]", MOMENT),
    "interval": ("month_day_nano_interval", f"CASE WHEN abs(extract(hour FROM v)) < 2562047 THEN {PARTS} END"),
}
TEXT = ("string", "CASE WHEN v IS NOT NULL THEN format('%s', v) END")


class Value(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_uint32),
        ("word", ctypes.c_uint64),
        ("bytes", ctypes.c_void_p),
        ("length", ctypes.c_size_t),
    )


class Column(ctypes.Structure):
    _fields_ = (
        ("length", ctypes.c_int16),
        ("alignment", ctypes.c_uint16),
        ("flags", ctypes.c_uint32),
        ("missing", Value),
        ("type_oid", ctypes.c_uint32),
        ("reserved", ctypes.c_uint64),
    )


class Label(ctypes.Structure):
    _fields_ = (("oid", ctypes.c_uint32), ("text", ctypes.c_char * 64))


class Field(ctypes.Structure):
    _fields_ = (
        ("column", ctypes.c_uint32),
        ("type_oid", ctypes.c_uint32),
        ("type_modifier", ctypes.c_int32),
        ("length", ctypes.c_int32),
        ("flags", ctypes.c_uint32),
        ("labels", ctypes.POINTER(Label)),
        ("label_count", ctypes.c_size_t),
        ("reserved", ctypes.c_uint64 * 2),
    )


def comparable(column) -> list:
    """In the forms of NATIVE's SQL. Python's own dates end at the year 9999, and its NaN is not equal to itself."""
    name = str(column.type)
    if name.startswith(("date", "time")):
        return column.cast("int32" if name.startswith("date") else "int64").to_pylist()
    forms = {
        "float": lambda number: struct.pack(">d", number).hex(),
        "double": lambda number: struct.pack(">d", number).hex(),
        "binary": bytes.hex,
        "extension<arrow.uuid>": str,
        "month_day_nano_interval": list,
    }
    return [forms[name](value) if name in forms and value is not None else value for value in column.to_pylist()]


class Arrow(ExportCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.pyarrow = fetch_and_import("pyarrow", "27.0.0")
        cls.open_stream = ctypes.CDLL(str(BUILD / "table_stream.so")).open_table_stream
        cls.open_stream.restype = ctypes.c_char_p
        super().setUpClass()

    def rows_of(self, query: str) -> list:
        return json.loads(self.sql.run(f"SELECT json_agg(v) FROM ({query}) rows (v)"), parse_float=Decimal)

    def read(self, path: Path, *flags: int, encoding: int = UTF8):
        """Table t through the stream, described by the catalogs. Columns without an entry in `flags` have none."""
        labels = self.sql.run("SELECT oid, enumlabel FROM pg_enum ORDER BY oid").splitlines()
        labels = (Label * len(labels))(*((int(oid), text.encode()) for oid, text in (row.split("|") for row in labels)))
        attributes = self.rows_of(
            "SELECT json_build_array(attname, attlen, attalign, attbyval, atttypid::int8, atttypmod) "
            "FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum"
        )
        count = len(attributes)
        columns, fields, names = (Column * count)(), (Field * count)(), (ctypes.c_char_p * count)()
        for index, (name, length, alignment, by_value, oid, modifier) in enumerate(attributes):
            columns[index] = Column(length, 1 << "csid".index(alignment), BY_VALUE * by_value)
            fields[index] = Field(index, oid, modifier, length, (*flags, *[0] * count)[index], labels, len(labels))
            names[index] = name.encode()
        stream = (ctypes.c_void_p * 5)()
        file = bytes(path)  # It must outlive the stream.
        if problem := self.open_stream(file, encoding, columns, fields, names, ctypes.c_size_t(count), stream):
            raise OSError(problem.decode())
        table = self.pyarrow.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()
        table.validate(full=True)
        return table

    def assert_holds(self, column, name: str, expression: str) -> None:
        self.assertEqual(str(column.type), name)
        expected = self.rows_of(f"SELECT {expression} FROM t")
        self.assertEqual(comparable(column), expected)
        self.assertEqual(column.null_count, expected.count(None))

    def test_every_type_natively_and_as_text(self) -> None:
        for name, values in EDGES.items():
            with self.subTest(name):
                path = self.write_values(name, values)
                self.assert_holds(self.read(path, NULL_IF_UNFIT)["v"], *NATIVE.get(name, TEXT))
                self.assert_holds(self.read(path, AS_TEXT)["v"], *TEXT)

    def test_values_that_arrow_lacks_are_errors_by_default(self) -> None:
        unfit = {"numeric(5,2)": "NaN", "date": "-infinity", "timestamptz": "infinity", "time": "24:00"}
        unfit |= {"timestamp": "294247-01-10 04:00:54.775808", "interval": "2562048 hours"}
        for name, value in unfit.items():
            with self.subTest(name), self.assertRaisesRegex(OSError, "cannot hold this value"):
                self.read(self.write_values(name, [value]))

    def test_the_extreme_intervals_of_this_version(self) -> None:
        extremes = ["infinity", "-infinity"]
        if is_old := self.cluster.server.version < 17:
            extremes = [
                f"{2**31 - 1} mons {2**31 - 1} days {2**63 - 1} us",
                f"{-(2**31)} mons {-(2**31)} days {-(2**63)} us",
            ]
        self.assert_holds(self.read(self.write_values("interval", extremes), AS_TEXT | BEFORE_17 * is_old)["v"], *TEXT)

    def test_a_table_of_many_batches(self) -> None:
        # The first batches end when they have their rows, and the later ones when their text is full.
        note = "CASE WHEN n % 7 > 0 THEN repeat('é', n / 20000 * 90) || n END"
        rows = f"SELECT n, nullif(n % 3, 0) = 1, n / 8.0, {note} FROM generate_series(1, 35000) n"
        self.write('id int8, odd bool, price numeric(12,3), "größe" text', rows)
        self.sql.run("DELETE FROM t WHERE id % 11 = 0", "UPDATE t SET price = -price WHERE id % 13 = 0")
        path = self.cluster.data / self.sql.run("VACUUM t", "CHECKPOINT", "SELECT pg_relation_filepath('t')")
        table = self.read(path)
        lengths = [len(batch) for batch in table.to_batches()]
        self.assertTrue(lengths[0] == 8192 and min(lengths[:-1]) < 8192, lengths)
        types = {"id": "int64", "odd": "bool", "price": "decimal128(12, 3)", "größe": "string"}
        self.assertEqual(table.column_names, list(types))
        for name, arrow_type in types.items():
            self.assert_holds(table[name], arrow_type, f'"{name}"')

    def test_latin1_is_converted(self) -> None:
        self.write("v text", "VALUES (NULL)")
        self.sql.run("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
        rows = "SELECT chr(195) || chr(169) v UNION ALL SELECT 'caf' || chr(233)"
        steps = [f"CREATE TABLE t AS {rows}", "VACUUM FREEZE t", "CHECKPOINT", "SELECT pg_relation_filepath('t')"]
        path = self.cluster.data / self.cluster.run(*steps, database="latin")
        self.assertEqual(self.read(path, encoding=LATIN1)["v"].to_pylist(), ["Ã©", "café"])

    def test_a_changed_page_is_refused(self) -> None:
        changed = self.cluster.folder / "changed"
        changed.write_bytes(self.write("v text", "VALUES ('seven')").read_bytes().replace(b"seven", b"eight"))
        with self.assertRaisesRegex(OSError, "checksum"):
            self.read(changed)

    def test_later_segments_are_read(self) -> None:
        page = self.write("v int4", "VALUES (7)").read_bytes()
        first = self.cluster.folder / "segmented"
        first.write_bytes(page)
        # The copy does without a checksum, which would depend on its place.
        first.with_suffix(".1").write_bytes(page[:8] + bytes(2) + page[10:])
        with self.assertRaisesRegex(OSError, "does not have 1 GB"):
            self.read(first)
        os.truncate(first, 1 << 30)
        self.assertEqual(self.read(first)["v"].to_pylist(), [7, 7])

    def test_enums_arrays_and_other_types(self) -> None:
        self.sql.run("CREATE TYPE mood AS ENUM ('sad', 'so, so', 'NULL')", "ALTER TYPE mood ADD VALUE '' BEFORE 'sad'")
        rows = "SELECT v, enum_range(NULL, v), '{1,NULL}', '1/2' FROM unnest(enum_range(NULL::mood)) v"
        path = self.write("a mood, b mood[], c int4[], d pg_lsn", rows)
        table = self.read(path, ENUM, ENUM | ARRAY, 0, HEX)
        for name in "abc":
            self.assert_holds(table[name], "string", f"{name}::text")
        self.assert_holds(table["d"], "binary", "text '0200000001000000'")
        with self.assertRaisesRegex(OSError, "only be exported as hex"):
            self.read(path, ENUM, ENUM | ARRAY)

    def test_the_oid_of_every_array_type(self) -> None:
        names = {name.partition("(")[0] if name != "char(12)" else "bpchar": values for name, values in EDGES.items()}
        for name, values in names.items():
            path = self.write_values(f"{name}[]", ['{"' + values[0].replace('"', '\\"') + '",NULL}'])
            self.assert_holds(self.read(path)["v"], *TEXT)
