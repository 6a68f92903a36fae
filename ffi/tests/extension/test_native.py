"""Quals and aggregates, as people write them, run in the library's kernels and give the server's answers."""

from extension import AGGREGATE, SCAN, ExtensionTest, explain, nodes

SCHEMA = """
    CREATE TYPE status AS ENUM ('new', 'paid', 'sent');
    CREATE DOMAIN positive AS int CHECK (VALUE > 0);
    CREATE DOMAIN email AS varchar(40) CHECK (VALUE LIKE '%@%');
    CREATE DOMAIN amount AS numeric(12, 2);
    CREATE DOMAIN country AS char(3);
    CREATE DOMAIN token AS uuid;
    CREATE DOMAIN stage AS status;
    CREATE TABLE orders (
        id int8, note text, city varchar(20), code char(6), owner name, payload bytea, key uuid, status status,
        quantity int4, shelf int2, price numeric(15, 2), discount numeric(3, 2), weight float4, score float8,
        paid bool, day date, created timestamp, seen timestamptz, opens time, grade "char", tags int4[], wait interval,
        units positive, contact email, fee amount, origin country, ticket token, stage stage, body text
    );
    INSERT INTO orders SELECT
        g, nullif('note é ' || g % 50, 'note é 7'), 'city' || g % 9, 'c' || g % 5, 'user' || g % 7, int2send(g::int2),
        md5((g % 10)::text)::uuid, (enum_range(NULL::status))[1 + g % 3], nullif(g % 40, 13), g % 30, g * 1.25,
        g % 10 / 100.0, g / 8.0, g / 3.0, nullif(g % 3, 2) = 0, date '2024-01-01' + g % 365,
        timestamp '2024-01-01' + g * interval '15 hours', timestamptz '2024-01-01' + g * interval '14 hours',
        time '00:00' + g * interval '1 minute', chr(97 + g % 4), CASE WHEN g % 2 = 0 THEN ARRAY[g] END,
        g * interval '1 hour', 1 + g % 6, 'u' || g % 8 || '@example.org', g * 0.5, 'D' || chr(65 + g % 6),
        md5((g % 10)::text)::uuid, (enum_range(NULL::status))[1 + g % 3], repeat('word' || g % 4 || ' ', 600)
    FROM generate_series(1, 600) g;
    CREATE TABLE parts (LIKE orders) PARTITION BY RANGE (id);
    CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (300);
    CREATE TABLE parts_high PARTITION OF parts DEFAULT;
    INSERT INTO parts SELECT * FROM orders;
    CREATE VIEW sales AS SELECT price * (1 - discount) AS net, day FROM orders WHERE status <> 'new';
    VACUUM FREEZE orders, parts
"""
KEY = "c4ca4238-a0b9-2382-0dcc-509a6f75849b"

NATIVE_QUALS = f"""
    paid
    NOT paid
    paid = false
    paid IS NOT TRUE
    paid IS UNKNOWN
    (quantity > 5) IS FALSE
    quantity < 5 OR NOT (shelf > 3 AND paid)
    quantity IS NULL
    tags IS NOT NULL
    quantity IS DISTINCT FROM 3
    note IS NOT DISTINCT FROM 'note é 3'
    city IS DISTINCT FROM 'city1'
    code IS DISTINCT FROM 'c1'
    status IS DISTINCT FROM 'paid'
    quantity BETWEEN 5 AND 9
    quantity NOT BETWEEN SYMMETRIC 9 AND 5
    (shelf, city) = (1, 'city1')
    quantity < shelf
    id > quantity
    weight < 10.5
    quantity < 10.5
    quantity < score
    shelf IN (1, 2, 100000)
    id NOT IN (1, 2, 3)
    id IN ({", ".join(map(str, range(0, 9000, 3)))})
    quantity = ANY ('{{1, 2, NULL}}')
    score > ALL (ARRAY[1, 20.5])
    quantity IN (shelf, units)
    note = 'note é 3'
    note <> city AND note < 'note é 3'
    city = 'city1'
    city IN ('city1', 'city2')
    city COLLATE "POSIX" >= 'city4'
    code = 'c1'
    code IN ('c1', 'c2  ')
    code > 'c2'
    code = 'c1'::text
    code = 'c1'::varchar
    owner = 'user1'
    owner NOT IN ('user1', 'user2')
    owner = 'user1'::text
    owner::text = 'user1'
    payload = '\\x0007'
    payload IN ('\\x0007', '\\x0100')
    payload < '\\x01'
    note LIKE 'note é 1%'
    note LIKE '%9'
    note NOT LIKE '%é 2%'
    note LIKE 'n%e _ _5'
    note LIKE 'note!_%' ESCAPE '!' OR paid
    city LIKE '%y1'
    code LIKE 'c1%'
    code::text LIKE '_1'
    owner LIKE '%r1'
    payload LIKE '\\001%'
    body LIKE '%d1 w%'
    body = repeat('word2 ', 600)
    key = '{KEY}'
    key IN ('{KEY}', '{"0" * 32}')
    key > '{KEY}'
    status = 'paid'
    status IN ('new', 'sent')
    status NOT IN ('new', 'sent')
    grade = 'a'
    units = 2
    units IN (1, 2)
    contact = 'u1@example.org'
    contact IN ('u1@example.org', 'u2@example.org')
    contact LIKE 'u1@%'
    fee > 100
    origin IN ('DE', 'DA')
    ticket = '{KEY}'
    stage::status = 'paid'
    price > 100
    price BETWEEN 10.5 AND 99.99
    price IN (1.25, 2.5, 5)
    price < 'Infinity' AND price <> 'NaN' AND discount = 0.05
    price > quantity * 10
    price * (1 - discount) > 100
    quantity * price > 1000
    units * fee - 1 > 100
    quantity + shelf * 2 - id > 0
    quantity::int8 * 1000000000 > 5000000000
    weight * 2 + score > quantity
    -quantity < -5 AND -price < -5 AND -weight < -5 AND -score < -5 AND -shelf < -5 AND -id < -5
    day >= '2024-06-01'
    day < date '2024-01-01' + interval '3 months'
    day < created
    created >= date '2024-06-01'
    opens < '05:00'
    seen > '2024-06-01'
    seen BETWEEN date '2024-03-01' AND date '2024-03-31'
    seen < timestamp '2024-06-01 12:00'
    seen > current_date - (current_date - date '2024-06-01')
    created > now() - (now() - '2024-06-01')
    day <= timestamptz '2024-03-11 00:00'
    id > (SELECT 300)
"""

NATIVE_AGGREGATES = """
    count(*), count(1), count(note), count(tags), count(wait), count(body) FROM orders
    sum(shelf), sum(quantity), sum(id), sum(weight), sum(score), sum(price), sum(units), sum(fee) FROM orders
    avg(shelf), avg(quantity), avg(id), avg(weight), avg(score), avg(price), avg(units), avg(fee) FROM orders
    min(shelf), max(id), min(weight), max(price), min(fee), min(day), max(created), min(seen), max(opens) FROM orders
    sum(price * discount), sum(price * (1 - discount)), avg(price * (1 - discount) * (1 + 0.07)) FROM orders
    sum(quantity * price), sum(shelf * 1.5), sum(id * fee), sum(quantity::numeric), sum(-price) FROM orders
    sum(quantity::int8 * shelf), max(quantity - shelf), sum(weight * score), avg(quantity::float8) FROM orders
    count(*) FILTER (WHERE status = 'paid'), sum(price) FILTER (WHERE city LIKE '%1' OR paid) FROM orders
    round(sum(price) / count(*), 2), coalesce(max(id), 0) + 1 FROM orders HAVING min(quantity) < 5
    sum(price), count(*) FROM orders WHERE paid AND note ~ '1$'
    sum(price * (1 - discount)), count(note) FROM parts WHERE city <> 'city1'
    sum(net) FROM sales WHERE day > '2024-02-01'
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


class Native(ExtensionTest):
    SETUP = SCHEMA.split(";")

    def setUp(self):
        super().setUp()
        # Compiling an expression of thousands of parts would take minutes.
        self.sql("SET jit = off", "SET timezone = 'America/New_York'")

    def assert_filter(self, qual, kind, table="orders"):
        """Checks how a qual runs, and that it keeps some rows and not all. Returns the scan's node."""
        query = f"SELECT id FROM {table} WHERE {qual}"
        self.assertRegex(self.same(query), r"^\d")
        scan = self.node(query)
        self.assertEqual([each for each in ("Native", "Scalar", "Row-by-Row") if f"{each} Filter" in scan], [kind])
        self.assertGreater(scan["Rows Removed by Filter"], 0)
        return scan

    def folding_scans(self, query):
        self.assertNotIn("ERROR", self.same(query, AGGREGATE))
        scans = [scan for scan in nodes(explain(self.session, query, "ANALYZE"), SCAN) if scan["Folds into Aggregate"]]
        self.assertTrue(scans)
        return scans

    def test_quals(self):
        for qual in lines(NATIVE_QUALS):
            with self.subTest(qual[:80]):
                self.assertEqual(self.assert_filter(qual, "Native")["Rows Handed Back"], 0)

    def test_aggregates(self):
        for query in lines(NATIVE_AGGREGATES):
            with self.subTest(query):
                handed_back = [scan["Rows Handed Back"] for scan in self.folding_scans(f"SELECT {query}")]
                self.assertEqual(handed_back, [0, 0] if "FROM parts" in query else [0])

    def test_the_sign_of_a_nan(self):
        self.sql("CREATE TEMP TABLE f AS SELECT 'NaN'::float8 AS x, 'NaN'::float4 AS y")
        query = (
            "SELECT float8send(max(-x)), float4send(sum(-y)), float8send(max(x + -x)), float8send(max(-x * x)) FROM f"
        )
        self.assertRegex(self.same(query, AGGREGATE), r"^\\xfff8000000000000\|\\xffc00000\|")

    def test_quals_without_a_kernel(self):
        self.assert_filter("wait > '3 days'", "Scalar")
        self.sql("CREATE COLLATION other (LOCALE = 'C.UTF-8')")
        self.assert_filter("city < 'city4' COLLATE other", "Scalar")
        for qual in ("note ~ '[é] 1$' OR paid", "status < 'sent'", "gcd(quantity, 4) = 2", "created < seen OR paid"):
            self.assert_filter(qual, "Scalar")
        for qual in ("quantity % pg_column_size(id) = 2", "ctid > '(0,9)'"):
            self.assert_filter(qual, "Row-by-Row")

    def test_quals_beyond_the_limits_stay_with_the_server(self):
        self.assert_filter("id" + " + 1" * 120 + " < 300", "Native")
        self.assert_filter("id" + " + 1" * 130 + " < 300", "Row-by-Row")
        self.assert_filter(" OR ".join(f"id = {2 * number}" for number in range(4000)), "Native")
        self.assert_filter(" OR ".join(f"id = {2 * number}" for number in range(4200)), "Row-by-Row")

    def test_like_by_encoding(self):
        for encoding, kind in (("LATIN1", "Native"), ("EUC_JP", "Scalar")):
            self.cluster.run(f"CREATE DATABASE {encoding} TEMPLATE template0 ENCODING {encoding}")
            self.database = encoding.lower()
            self.setUp()
            self.sql("CREATE TABLE signs AS SELECT * FROM (VALUES (1, 'a°c'), (2, 'a°°c')) v(id, sign)")
            self.assert_filter("sign LIKE 'a_c'", kind, "signs")

    def test_local_times_against_instants_around_clock_changes(self):
        changes = {
            "America/New_York": ["2024-03-10 07:00Z", "2024-11-03 06:00Z", "1883-11-18 17:00Z", "9000-03-09 07:00Z"],
            "America/Sao_Paulo": ["2017-10-15 03:00Z", "2018-02-18 02:00Z"],  # At midnight.
            "Pacific/Apia": ["2011-12-30 10:00Z"],  # A whole day was skipped.
            "America/Juneau": ["1867-10-19 00:31Z"],  # A whole day came twice.
            "AAA-100BBB": ["2024-03-05 22:00Z"],
            "AAA0BBB-160,J100/0,J300/0": ["2021-04-05 12:00Z"],
            # Summer time ends and starts at one instant, or starts before it has ended.
            "AAA3BBB,0/0,J365/25": ["2021-01-01 03:00Z", "2021-01-02 03:00Z"],
            "AAA3BBB,0/0,J365/30": ["2021-01-01 03:00Z", "2021-01-02 03:00Z"],
        }
        operators = ("<", "=")
        pairs = [("instant", "date"), ("instant", "timestamp"), ("day", "timestamptz"), ("local", "timestamptz")]
        counts = ", ".join(f"count(*) FILTER (WHERE {a} {op} v.at::{b})" for a, b in pairs for op in operators)
        for zone, instants in changes.items():
            for instant in instants:
                with self.subTest(zone=zone, instant=instant):
                    self.sql(
                        f"SET timezone = '{zone}'",
                        "DROP TABLE IF EXISTS moments",
                        f"""CREATE TABLE moments(instant, local, day) AS SELECT at, at AT TIME ZONE 'UTC', at::date
                            FROM generate_series(-110, 110) g, LATERAL (
                                SELECT timestamptz '{instant}' + g * interval '30 minutes') v(at)""",
                    )
                    near = f"abs(extract(epoch FROM instant - '{instant}')) < 26 * 3600"
                    outer = f"(SELECT instant FROM moments WHERE {near}) v(at)"
                    self.folding_scans(f"SELECT q.* FROM {outer}, LATERAL (SELECT {counts} FROM moments) q")
