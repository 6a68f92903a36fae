"""Each strict function runs in the library, and gives the server's value or error for each row."""

from extension import AGGREGATE, ExtensionTest, listed
from generator.sql_types import DOCUMENTS, FLOATS, INTS, NUMERICS, SMALL_INTS, TEXTS, quote, words


def drawn(edges, kind, *typical):
    """A value for each row: an edge value for one in three, and otherwise one of the typical ones."""
    edge = f"(ARRAY[{', '.join(map(quote, edges))}])[1 + floor(random() * {len(edges)})]"
    others = "".join(f" WHEN {index} THEN ({each})::text" for index, each in enumerate(typical))
    return f"(CASE WHEN random() < 0.33 THEN {edge} ELSE CASE g % {len(typical)}{others} END END)::{kind}"


SMALL = drawn(SMALL_INTS, "int2", "(random() * 60 - 30)::int")
INT = drawn(INTS, "int4", "(random() * 2e4 - 1e4)::int", "(random() * 4e9 - 2e9)::int")
LONG = drawn([*INTS, str(2**63 - 1), str(-(2**63))], "int8", "(random() * 2e4)::int", "((random() - 0.5) * 1e19)::int8")
TIES = words("0.5 1.5 2.5 -2.5 32767.5 -32768.5 2147483647.5 9223372036854775807.5 999999.5 0.99999999999999995")
SPREAD = "(random() - 0.5) * 10 ^ (random() * 24 - 6)"
FLOAT = [FLOATS + TIES + words("1000000000000005 100000000000000.5 1e15"), SPREAD, "(random() * 1e4)::int / 8.0"]
NUMERIC = drawn(NUMERICS + TIES, "numeric", f"round(({SPREAD})::numeric, g % 7)", "(random() * 1e4)::numeric(8, 2)")
SPELLINGS = words("+1 -0 -0.0 .5 5. . 1e3 1.50E-2 1e e1 1e+2 0x1F 1_000 NaN inf --1 - 007 32768 2147483648 1e-50 1e39")
SPELLINGS += ["", " 12 ", "\t1\n", "1 2", str(-(2**63)), str(2**63), "1" * 25, "0.1234567890123456789", "16777217"]
TRUTHS = ["", " on ", *words("t TRUE tru truer f False y yes n NO o on ON of off offf 1 0 2 10 an")]
WORDS = TEXTS + ["ÀB", "İi", "ß", "ſ", "K", "Mixed Case I", "@[`{", "é" * 40 + "Ab", "x" * 70 + "Ab" + "€"]

SCHEMA = [
    "SELECT setseed(0.5)",
    f"""CREATE TABLE numbers AS SELECT g AS id, {SMALL} AS s, {SMALL} AS s2, {INT} AS i, {INT} AS i2, {LONG} AS l,
            {LONG} AS l2, {drawn(FLOAT[0], "float4", *FLOAT[1:])} AS r, {drawn(FLOAT[0], "float4", *FLOAT[1:])} AS r2,
            {drawn(FLOAT[0] + ["1e300", "1e-300"], "float8", *FLOAT[1:])} AS f,
            {drawn(FLOAT[0] + ["1e300", "1e-300"], "float8", *FLOAT[1:])} AS f2, {NUMERIC} AS n, {NUMERIC} AS n2,
            {drawn(SPELLINGS, "text", "(random() * 999)::int", "g - 99", "random() * 99")} AS t,
            {drawn(TRUTHS, "varchar", "random() < 0.5")} AS truth,
            {drawn(DOCUMENTS, "jsonb", "(random() * 999)::numeric(6, 2)")} AS j,
            jsonb_build_object('n', CASE g % 9 WHEN 0 THEN to_jsonb(' ' || g) WHEN 1 THEN 'null' WHEN 2 THEN 'true'
                ELSE to_jsonb({NUMERIC}) END, chr(109 + g / 50 % 3 * 2), g) AS d
        FROM generate_series(1, 240) g""",
    f"""CREATE TABLE texts AS SELECT t, t::char(9) AS c, t::name AS n, convert_to(t, 'UTF8') AS b, k, k2, u
        FROM (SELECT {drawn(WORDS, "text", "left(md5(g::text), g % 33)", "repeat('Abc ', g % 700)")} AS t,
                  g % 13 - 4 AS k, g % 7 AS k2, {drawn(["A%", "%É%", "_b%", "a"], "text", "'%B%'")} AS u
              FROM generate_series(1, 900) g) drawn""",
    f"""CREATE TABLE documents AS SELECT a::jsonb AS j, b::jsonb AS other, key, length(b) % 7 - 3 AS k
        FROM unnest(ARRAY[{", ".join(map(quote, DOCUMENTS))}]) a, unnest(ARRAY[{", ".join(map(quote, DOCUMENTS))}]) b,
            unnest(ARRAY['a', 'k17', 'a longer key']) key""",
    """INSERT INTO documents SELECT jsonb_build_object('a', repeat('ab', 3000 + g), 'b', g), '{"b": 7}', 'a', 0
       FROM generate_series(1, 80) g""",
]

NUMBERS = """
    s / s2; s / i; s / l; i / s; i / i2; i / l; l / s; l / i; l / l2; s % s2; i % i2; l % l2; mod(i, i2)
    s / 7::int2; i / 1000; i / -3; i % 16; i % -7; i / -1; i % -1; i / 1; i / 2147483647; i % (-2147483648)::int4
    i / 5000000000; l / 10; l % 1000003; l / -4; l / 9223372036854775807; l % (-9223372036854775808)::int8
    r / r2; r / f; f / r; f / f2; n / n2; n / 3; n / 0.07; 1 / n; n % n2; mod(n, 0.75)
    abs(s); abs(i); @l; abs(r); @f; abs(n); s & s2; i | i2; l # l2; i & 255
    round(f); trunc(f); floor(f); ceil(f); ceiling(f); round(n); trunc(n); floor(n); ceil(n); ceiling(n)
    round(n, 1); round(n, -2); round(n, s); trunc(n, 3); trunc(n, -1); n::numeric(12, 2); n::numeric(9, -2)
    (n / 1e9)::numeric(3, 5); i::int2; l::int2; l::int4; r::int2; r::int4; r::int8; f::int2; f::int4; f::int8
    f::float4; r::numeric; f::numeric; n::int2; n::int4; n::int8; n::float4; n::float8; (n / 7)::float8
    t::int2; t::int4; t::int8; t::float4; t::float8; t::numeric; truth::bool::int; i::bool::int
    j::int2; j::int4; j::int8; j::float4; j::float8; j::numeric; (j #>> '{}')::numeric; (d ->> 'n')::numeric
"""
TEXT = """
    length(t); char_length(t); character_length(c); length(c); length(b); octet_length(t); octet_length(c)
    substr(t, k); substr(t, k, k2); substring(t FROM 3 FOR 40); substring(t, k); substring(b, k, k2); substr(b, 2)
    substr(t, 2, 2147483647); substr(t, (-2147483648)::int, 5); left(t, k); right(t, k); left(c, 2); right(t, 41)
    starts_with(t, 'a'); t ^@ ''; t ^@ left(u, 1); length(substr(left(t, 9), 2))
"""
CASES = """
    lower(t); upper(t); lower(c); t ILIKE '%aB%'; t NOT ILIKE 'A%'; t ILIKE '%C '; t ILIKE 'a_'; t ILIKE '%a%C%'
    t ILIKE u; c ILIKE '%B %'; n ILIKE '%B'; t ILIKE 'A\\%'; t ILIKE '%`[%'; t ILIKE '%k%'; t ILIKE ''
"""
JSONB = """
    j ->> 'a'; j ->> key; j ->> 'k33'; j ->> ''; j ->> 'a longer key'; j ->> 0; j ->> k; j -> 'a' ->> 'b'
    j -> k ->> 0; j -> 'b' #>> '{}'; j #>> '{a,b}'; j #>> '{a,-1}'; j #>> '{1}'; j #> '{a}' ->> 1; j #>> '{a,x,0}'
    j ? 'a'; j ? key; j -> 'a' ? 'b'; j @> other; j @> '{"a": 1}'; j @> '{"b": true, "a": "x"}'; j @> '{}'
    j @> '{"a": {"b": 1}}'; j @> '[1]'; j @> '"a"'; j -> 'a' @> '1.00'; jsonb_typeof(j); jsonb_typeof(j -> 'a')
    CASE WHEN jsonb_typeof(j -> 'b') = 'boolean' THEN (j -> 'b')::bool END
    j = other; j <> other; j -> 'a' = '1.00'; j -> 'a' = '"x"'; j = '{"b": true, "a": "x"}'; j['a'] = other
    j['a']['b'] #>> '{}'; j[-1] #>> '{}'; j['a'][1] = '-0.5'; j ?| '{b,k17}'; j ?& '{a,b}'; j -> 'a' ?| '{b}'
"""
TRUNCATED = words("microseconds milliseconds second minute HOUR day week month quarter year decade century millennium")
UNITS = TRUNCATED + words("dow isodow doy isoyear epoch")
INTERVALS = ["1 month", "-13 months 2 days 3 hours", "1 day", "90 minutes"]
PLAIN = [f"extract({unit} FROM local)" for unit in UNITS] + [f"date_part('{unit}', local)" for unit in UNITS]
PLAIN += [f"extract({unit} FROM day)" for unit in UNITS[5:]] + [f"date_trunc('{unit}', local)" for unit in TRUNCATED]
PLAIN += [f"{moment} {sign} interval '{it}'" for moment in ("local", "day") for sign in "+-" for it in INTERVALS]
PLAIN += ["local::date", "local::time", "day::timestamp", "day + 40", "day - id", "local + wait", "local - wait"]
PLAIN += ["date_bin('7 hours', local, '2001-02-03 04:05')", "date_bin('1 day 1 ms', at, '2001-02-03')"]
PATTERNS = ["YYYY-MM", 'yyyy-mm-dd"T"hh24:mi:ss.us', "IYYY/IW, Q WW DDD", "YYMMDDHH12MISSMS", "HH", '"Y:" DD.MM.YY']
PLAIN += [f"to_char(local, '{pattern}')" for pattern in PATTERNS]
SPANS = ["wait * id * 1.37", "local - '2000-03-01 01:02:03.456789'", "at - '2000-02-28 00:00+00'"]
SPAN_UNITS = words("microseconds milliseconds second minute hour day month year epoch")
ZONED = [f"to_char({moment}, '{PATTERNS[1]}')" for moment in ("at", "day")]
ZONED += ["at::date", "at::time", "at::timestamp", "local::timestamptz", "day::timestamptz", "date_part('hour', at)"]
ZONED += [f"date_trunc('{unit}', at)" for unit in ("minute", "hour", "day", "week", "year")]
ZONED += ["extract(isodow FROM at)", "extract(epoch FROM at)", "at + wait", "at - interval '1 day'"]
# Each with a time near which its clocks changed.
ZONES = {
    "UTC": "2000-01-01",
    "America/New_York": "2024-11-03",
    "America/Sao_Paulo": "2017-10-15",  # At midnight.
    "America/Havana": "2023-11-05",  # Midnight came twice.
    "Australia/Lord_Howe": "2050-10-02",  # By half an hour.
    "Pacific/Apia": "2011-12-30",  # A whole day was skipped.
    "America/Juneau": "1867-10-19",  # A whole day came twice.
    "Africa/Casablanca": "2024-03-10",
    "AAA3BBB,J100/0,J102/0": "2021-04-11",  # Two changes within two days.
}
ODD_ZONES = {"AAA-100BBB": "2024-03-06", "AAA3BBB,0/0,J365/25": "2021-01-01", "AAA3BBB,0/0,J365/30": "2021-01-01"}

EACH_ROW = """CREATE OR REPLACE FUNCTION each_row() RETURNS SETOF text STABLE LANGUAGE plpgsql AS $$ BEGIN
    FOR wanted IN 1..240 LOOP BEGIN RETURN NEXT (SELECT max({}) FROM numbers WHERE id = wanted);
    EXCEPTION WHEN data_exception OR feature_not_supported THEN RETURN NEXT 'ERROR ' || SQLERRM;
    END; END LOOP; END $$"""


class Functions(ExtensionTest):
    SETUP = SCHEMA

    def setUp(self):
        super().setUp()
        self.sql("SET jit = off")

    def test_numbers(self):
        """Each row is aggregated alone, which shows its scale, the sign of its zero, or its error."""
        self.sql("SET plan_cache_mode = force_generic_plan")
        for each in listed(NUMBERS):
            with self.subTest(each):
                stock, batched = self.off_and_on(lambda e=each: self.sql(EACH_ROW.format(e), "SELECT each_row()"))
                rows = list(enumerate(zip(stock.split("\n"), batched.split("\n"), strict=False), 1))
                self.assertEqual([row for row in rows if row[1][0] != row[1][1]], [])
                valid = [row for row, (value, _) in rows if row <= 240 and not value.startswith("ERROR")]
                query = f"SELECT max({each}) FROM numbers WHERE id = ANY ('{set(valid)}')"
                self.node(query, AGGREGATE)
                scan = self.node(query)
                self.assertTrue(scan["Folds into Aggregate"])
                self.assertLess(scan["Rows Handed Back"], 0.4 * len(valid))

    def test_lengths_and_parts(self):
        self.assert_values("texts WHERE length(t) < 300", listed(TEXT), 0)

    def test_the_server_decompresses_only_the_front(self):
        packed = "texts WHERE pg_column_compression(t) IS NOT NULL"
        self.assert_values(packed, ["length(t)", "right(t, 2)", "substr(t, 9)"], 0)
        self.assert_values(packed, ["left(t, 2)", "substr(t, 9, 2)", "t ^@ 'Abc'"], 1)
        self.assertGreater(self.node("SELECT k FROM texts WHERE left(t, 2) = 'Ab'")["Rows Handed Back"], 20)

    def test_cases_under_c(self):
        self.assert_values("texts", listed(CASES), 0)

    def test_jsonb(self):
        self.assert_values("documents", listed(JSONB), 0.25)

    def make_moments(self, change):
        """Every quarter of an hour around a change, three centuries at random, and the ends of the types."""
        self.sql(
            "DROP TABLE IF EXISTS moments",
            "SELECT setseed(0.5)",
            f"""CREATE TEMP TABLE moments AS SELECT (row_number() OVER ())::int AS id, local, local::date AS day,
                    local AT TIME ZONE 'UTC' AS at, make_interval(months => g % 5 - 2, days => g % 3, mins => g) AS wait
                FROM generate_series(-200, 200) g, LATERAL (VALUES
                    (timestamp '{change}' + g * interval '15 minutes'),
                    (timestamp '1801-01-01' + random() * (g % 2 + 297) * interval '365 days'),
                    (make_date(1900 + g % 30 * 4, 12, 28) + abs(g) % 9 + time '23:59:59.999999')) v(local)""",
            """INSERT INTO moments SELECT 0, m::timestamp, m::date, m::timestamptz, '1 month' FROM unnest(ARRAY[NULL,
                   'infinity', '-infinity', '0001-01-01', '0001-12-31 BC', '0044-03-15 BC', '0009-06-01', '2000-01-31',
                   '1799-12-31', '2100-07-01', '9999-12-31', '290000-02-28', '294000-01-01']) m""",
        )

    def test_dates_and_timestamps(self):
        self.make_moments("2000-02-29")
        self.assert_values("moments", PLAIN, 0.02)
        self.assert_values("moments WHERE isfinite(day)", ["day - date '1999-12-31'"], 0)

    def test_intervals(self):
        self.make_moments("2000-02-29")
        spans = f"(SELECT *, {SPANS[0]} AS span FROM moments WHERE id > 0) spans"
        fields = [
            f"{name}('{unit}', {span})"
            for name in ('"extract"', "date_part")
            for unit in SPAN_UNITS
            for span in ["span", *SPANS[1:]]
        ]
        self.assert_values(spans, fields, 0)
        self.assert_values(
            spans, [f"({span})::text" for span in SPANS[1:]] + [f"{SPANS[1]} > span"], 0, "Scalar Filter"
        )
        calls = ", ".join(f"{name}({SPANS[1]})" for name in ("sum", "avg", "min", "max"))
        query = f"SELECT {calls}, sum(extract(epoch FROM wait)) FROM moments WHERE id > 0"
        self.assertNotIn("ERROR", self.same(query, AGGREGATE))
        self.assertEqual(self.node(query)["Rows Handed Back"], 0)
        self.same(f"SELECT count({SPANS[1]}) FROM moments", AGGREGATE)

    def test_other_patterns_are_the_servers(self):
        self.make_moments("2000-02-29")
        patterns = ["Mon", "DDth", "FMDD", "SSSS", "DYYYY", "Y,YYY", "Yyyy", "é YYYY", '\\"DD', ""]
        self.assert_values("moments", [f"to_char(local, '{each}')" for each in patterns], 0, "Scalar Filter")

    def test_the_session_zone(self):
        for zone, change in (ZONES | ODD_ZONES).items():
            with self.subTest(zone):
                self.sql(f"SET timezone = '{zone}'")
                self.make_moments(change)
                self.assert_values("moments", ZONED, 1 if zone in ODD_ZONES else 0.45 if "J102" in zone else 0.05)

    def test_named_zones(self):
        self.make_moments("2024-03-31")
        forms = ["at AT TIME ZONE '{}'", "local AT TIME ZONE '{}'", "date_trunc('day', at, '{}')"]
        for names, share in ((["Europe/Berlin", "asia/KOLKATA", "UTC", "PDT", "EST", "UTC+3"], 0.05), (["MSK"], 1)):
            self.assert_values("moments", [form.format(name) for form in forms for name in names], share)
        self.assertIn("not recognized", self.same("SELECT max(at AT TIME ZONE 'Nowhere') FROM moments"))

    def test_a_zone_with_leap_seconds_is_the_servers(self):
        """Only a server that reads the system's zones has these. Any other must refuse them as it does without us."""
        self.sql(
            """CREATE TEMP TABLE seconds AS SELECT at, at AT TIME ZONE 'UTC' AS local
               FROM generate_series(timestamptz '2020-01-01 00:00+00', '2020-01-01 00:09:59+00', '1 s') at"""
        )
        for zone in ("UTC", "right/UTC", "right/Europe/London"):
            is_known = not self.session.attempt(f"SELECT now() AT TIME ZONE '{zone}'").startswith("ERROR")
            for condition in (
                f"at AT TIME ZONE '{zone}' < '2020-01-01'",
                f"date_trunc('day', at, '{zone}') < '2020-01-01 00:00+00'",
                f"local AT TIME ZONE '{zone}' <> at",
            ):
                with self.subTest(condition):
                    query = f"SELECT count(*) FROM seconds WHERE {condition}"
                    answer = self.same(query, AGGREGATE)
                    if not is_known:
                        self.assertIn("not recognized", answer)
                        continue
                    scan = self.node(query)
                    self.assertIn("Native Filter", scan)
                    self.assertEqual(scan["Rows Handed Back"], 0 if zone == "UTC" else 600)

    def test_a_cursor_follows_the_zone(self):
        self.make_moments("2024-03-31")

        def fetch():
            declare = "DECLARE c CURSOR FOR SELECT id FROM moments WHERE extract(hour FROM at) < 6"
            self.sql("BEGIN", "SET LOCAL timezone = 'Europe/Berlin'", declare)
            rows = [self.sql("FETCH 9 FROM c"), self.sql("SET LOCAL timezone = 'Asia/Tokyo'", "FETCH 40 FROM c")]
            self.sql("COMMIT")
            return rows

        self.assertEqual(*self.off_and_on(fetch))

    def test_the_scales_of_fields(self):
        self.make_moments("2024-03-31")
        sums = ", ".join(f"sum(extract({unit} FROM at))" for unit in UNITS)
        query = f"SELECT {sums}, sum(extract(epoch FROM day)) FROM moments WHERE id > 0"
        self.assertNotIn("ERROR", self.same(query, AGGREGATE))
        self.assertEqual(self.node(query)["Rows Handed Back"], 0)
