"""The column types that tables are made of, each with its edge values."""

import json
from dataclasses import dataclass

SETUP = [
    "CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad')",
    "ALTER TYPE mood ADD VALUE 'grim' BEFORE 'sad'",
    "CREATE TYPE pair AS (a int, b text)",
    "CREATE DOMAIN small AS int2",
    "CREATE DOMAIN label AS varchar",
    "CREATE DOMAIN money2 AS numeric",
    "CREATE DOMAIN code AS char(5) CHECK (VALUE <> 'never')",
    "CREATE DOMAIN token AS uuid",
    # Text that compression does not shrink, so that it is stored out of line.
    "CREATE FUNCTION noise(n int) RETURNS text IMMUTABLE LANGUAGE sql AS "
    "$$ SELECT string_agg(md5(g::text), '') FROM generate_series(1, n) g $$",
]


@dataclass(frozen=True)
class SqlType:
    name: str
    family: str  # Types of one family can be compared.
    edges: list  # Literals, without their quotes.
    typical: str  # An SQL expression for an ordinary value, as text or castable.
    large: tuple = ()  # SQL expressions for values that get a long header, are compressed or go out of line.

    def literal(self, rng):
        return f"{quote(rng.choice(self.edges))}::{self.name}"


def quote(text):
    return "'" + text.replace("'", "''") + "'"


def words(text):
    return text.split()


SMALL_INTS = words("0 1 -1 2 3 7 42 -42 100 181 182 32767 -32768")
INTS = SMALL_INTS + words("32768 46341 100000 16777217 2147483647 -2147483648")
FLOATS = words("0 -0 1 -1 0.1 0.5 42 16777216 1e-30 1e19 3e38 -3e38 1e-45 NaN Infinity -Infinity")
NUMERICS = words(
    "0 0.00 1 1.0 1.000 -1 0.1 0.05 -0.0001 0.00001 42 42.5 9999 10000 99999999.9999 1e8 1e20 -1e20 1e-20 1e35 1e37 "
    "1e-36 1e-37 1e40 123456789012345678 9223372036854775808 0.14285714285714285714 -12345678901234567890.123456789 "
    "170141183460469231731687303715884105727 -99999999999999999999999999999999999999 1e300 NaN Infinity -Infinity"
) + ["1." + "0" * 40, "0." + "0" * 70]
TEXTS = ["", " ", "a", "a ", "a\t", "A", "ab", "abc", "abcd", "xabcx", "b", "é", "éa", "aé€", "a%", "a_c", "a\\", "%"]
TEXTS += [
    "Ab I",
    "ÉSS",
    "ß",
    "12",
    "purchase",
    "purchased",
    "a somewhat longer text, with abc near its end",
    "z" * 126,
    "z" * 127,
]
LARGE_TEXTS = ("repeat('ab', 94)", "repeat('abc ', 700)", "repeat('é', 9000)", "noise(100)", "repeat(noise(80), 9)")
RANDOM_TEXT = "left(md5(random()::text), (random() * 32)::int)"
MOMENTS = ["2000-01-01", "1999-12-31", "2024-02-29", "4713-01-01 BC", "294276-12-31", "infinity", "-infinity"]
TIMESTAMPS = MOMENTS + ["2000-01-01 00:00:00.000001", "1999-12-31 23:59:59.999999", "2024-02-29 12:00"]
# In New York the clocks skipped the first of these, and showed the second twice.
TIMESTAMPS += ["2000-04-02 02:30", "1999-10-31 01:30", "2000-04-02 03:15", "294276-12-31 18:00"]
UUIDS = ["0" * 32, "f" * 32, "0" * 31 + "1", "8" + "0" * 31, "01" + "0" * 30]
RANDOM_TIMESTAMP = "timestamp '2000-01-01' + (random() - 0.5) * interval '400 days'"
DOCUMENTS = words('null true 7 1.50 "a" "12" {} [] [1] [[1]] [1,"a",null,{"a":1},[2,3]] {"a":1} {"a":1.0} {"a":null}')
DOCUMENTS += words('{"a":"x","b":true} {"a":{"b":1}} {"a":{"b":1e3,"c":"é"},"b":false} {"a":[1,-0.50,"b"]} {"":0}')
DOCUMENTS += ['{"a longer key": "y", "a longer kez": 2, "b": "", "flag": "yes"}', '{"a": 1e40, "k2": -3}']
# Every 32nd entry of a container is stored in another way.
DOCUMENTS += [json.dumps({f"k{n}": [n, "v" * (n % 4)][n % 2] for n in range(count)}) for count in (16, 17, 70)]
DOCUMENTS += [json.dumps(list(range(40))), "[" * 20 + "1" + "]" * 20]
RANDOM_DOCUMENT = "jsonb_build_object('a', left(random()::text, 3), 'k2', (random() * 99)::numeric(4, 1), 'flag', true)"
LARGE_DOCUMENTS = tuple(f"jsonb_build_object('a', {text}, 'k2', 5)" for text in LARGE_TEXTS)

TYPES = [
    SqlType("bool", "bool", ["t", "f"], "random() < 0.5"),
    SqlType('"char"', "char", ["", "a", "b", "\\200", "\\377"], "chr(97 + (random() * 5)::int)"),
    SqlType("int2", "number", SMALL_INTS, "(random() * 100 - 20)::int"),
    SqlType("int4", "number", INTS, "(random() * 1000 - 200)::int"),
    SqlType(
        "int8", "number", INTS + words("3037000500 9223372036854775807 -9223372036854775808"), "(random() * 1e6)::int"
    ),
    SqlType("small", "number", SMALL_INTS, "(random() * 10)::int"),
    SqlType("float4", "number", FLOATS, "random() * 100 - 20"),
    SqlType("float8", "number", FLOATS + words("1e200 -1e200 1.7e308 5e-324 1e-200"), "random() * 100 - 20"),
    SqlType(
        "numeric",
        "number",
        NUMERICS,
        "round((random() * 2000 - 500)::numeric, (random() * 9)::int)",
        ("repeat('1234', 1500)",),
    ),
    SqlType("numeric(15,2)", "number", words("0 1 -1 0.05 42.5 10000 9999999999999.99 NaN"), "random() * 20000"),
    SqlType("money2", "number", NUMERICS, "(random() * 100)::int / 7.0"),
    SqlType("oid", "oid", words("0 1 42 2147483647 2147483648 4000000000 4294967295"), "(random() * 100)::int"),
    SqlType("date", "moment", MOMENTS + ["294277-01-01", "5874897-12-31"], f"({RANDOM_TIMESTAMP})::date"),
    SqlType("timestamp", "moment", TIMESTAMPS, RANDOM_TIMESTAMP),
    SqlType("timestamptz", "moment", TIMESTAMPS, RANDOM_TIMESTAMP),
    SqlType(
        "time", "time", ["00:00", "00:00:00.000001", "12:00", "24:00"], "time '00:00' + random() * interval '1 day'"
    ),
    SqlType("text", "text", TEXTS, RANDOM_TEXT, LARGE_TEXTS),
    SqlType("varchar", "text", TEXTS, RANDOM_TEXT, LARGE_TEXTS),
    SqlType("label", "text", TEXTS, RANDOM_TEXT),
    SqlType("char(12)", "text", TEXTS, RANDOM_TEXT),
    SqlType("bpchar", "text", TEXTS, RANDOM_TEXT, LARGE_TEXTS),
    SqlType("name", "text", TEXTS, RANDOM_TEXT),
    SqlType("bytea", "bytea", ["", "\\x00", "\\x0000", "\\xff", "a", "abc", "\\xc3a9", "%"], RANDOM_TEXT, LARGE_TEXTS),
    SqlType("uuid", "uuid", UUIDS, "md5(random()::text)"),
    SqlType("token", "uuid", UUIDS, "md5(random()::text)"),
    SqlType("code", "text", TEXTS, RANDOM_TEXT),
    SqlType("mood", "mood", ["grim", "sad", "fine", "glad"], "'fine'"),
    SqlType("interval", "interval", ["0", "1 mon", "30 days", "-1 day", "24 hours"], "random() * interval '60 days'"),
    SqlType("timetz", "timetz", ["12:00+00", "13:00+01", "00:00-08"], "'06:30+02'"),
    SqlType(
        "inet", "inet", ["10.0.0.1", "10.0.128.0/17", "::1", "0.0.0.0/0"], "'10.0.' || (random() * 255)::int || '.1'"
    ),
    SqlType("macaddr", "macaddr", ["00:00:00:00:00:00", "ff:00:00:00:00:01"], "left(md5(random()::text), 12)"),
    SqlType("tid", "tid", ["(0,1)", "(7,7)", "(4294967295,65535)"], "'(3,' || (random() * 9)::int || ')'"),
    SqlType(
        "int8[]",
        "array",
        ["{}", "{1}", "{1,NULL}", "{{1,2},{3,4}}"],
        "ARRAY[(random() * 9)::int]",
        ("array_fill(7, '{900}')", "array_fill(7, '{30}')"),
    ),
    SqlType("pair", "pair", ["(1,a)", "(,)", "(1,)"], "'(2,b)'"),
    SqlType("jsonb", "jsonb", DOCUMENTS, RANDOM_DOCUMENT, LARGE_DOCUMENTS),
]
