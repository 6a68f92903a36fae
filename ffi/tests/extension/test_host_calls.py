"""The server computes what the library lacks, once for arguments that repeat, and its errors come in their turn."""

from extension import AGGREGATE, LITTLE_MEMORY, ExtensionTest, listed

SCHEMA = [
    "CREATE TYPE stage AS ENUM ('new', 'paid', 'sent')",
    "CREATE EXTENSION citext",
    """CREATE TABLE t AS SELECT g AS id, nullif(g % 7, 6) AS k, (enum_range(NULL::stage))[1 + g % 3] AS stage,
           nullif('Word ' || g % 11, 'Word 3') AS word,
           (ARRAY['{}', '{a}', '{b,NULL,a}', '{{a},{c}}', NULL])[1 + g % 5]::text[] AS tags,
           inet '10.0.0.0' + g % 300 AS ip, timestamptz '2024-03-01' + g % 40 * interval '20 hours' AS at,
           (ARRAY[0, '-0', 0.5]::float8[])[1 + g % 3] AS f, (ARRAY[1.0, 1.00, 2])[1 + g % 3] AS n,
           ('08:00:2b:01:02:0' || g % 9)::macaddr AS mac, (ARRAY['ab', 'AB', 'c'])[1 + g % 3]::citext AS name,
           CASE WHEN g = 5000 THEN 'x' ELSE (g % 50)::text END AS digits
       FROM generate_series(1, 6000) g""",
    "CREATE SEQUENCE calls",
    """CREATE FUNCTION counted(int) RETURNS int IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS $$ BEGIN
           PERFORM set_config('test.calls', (current_setting('test.calls')::int + 1)::text, false);
           RETURN $1 % 5; END $$""",
    """CREATE FUNCTION picky(int) RETURNS int IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS $$ BEGIN
           IF $1 = 50 THEN RAISE 'not %', $1; END IF; RETURN $1 % 3; END $$""",
    "CREATE TABLE long (id int, body text, document jsonb)",
    "ALTER TABLE long ALTER body SET STORAGE EXTERNAL",
    """INSERT INTO long SELECT g, body, jsonb_build_object('k', g % 3, 'body', body) FROM generate_series(1, 300) g,
           LATERAL (SELECT string_agg(md5((g * n)::text), '') FROM generate_series(1, CASE WHEN g % 4 = 0 THEN 400 ELSE
           1 END) n) b(body)""",
    "ANALYZE",
]
AUSTRALIA = "timezone_abbreviations = 'Australia'"
REPEATING = """
    stage::text; initcap(word); md5(word); lpad(word, 9, k::text); format('%s-%s', k, word); concat(stage, f)
    to_char(at, 'Dy')
    tags && '{a,b}'; tags @> ARRAY[word]; 'a' = ANY (tags); word <> ALL (tags); cardinality(tags); tags[2]
    tags[1:1]::text
    array_to_string(tags, '+', '?'); host(ip); ip << '10.0.0.0/25'; trunc(mac)::text; f::text; n::text; scale(n)
    age(at, '2020-01-01')::text
    width_bucket(n, 0, 7, k + 1); (ARRAY[k, 1])::text; greatest(stage, 'paid')::text; word ~ '[13]$'
    nullif(ip, '10.0.0.1')::text
    regexp_replace(lower(word), '\\d', '#'); num_nulls(k, word); word LIKE ANY (ARRAY['%1', NULL]); at::date < at
"""


class HostCalls(ExtensionTest):
    SETUP = SCHEMA

    def test_values(self):
        self.assert_values("t", [each for each in listed(REPEATING) if "at::date" not in each], 0, "Scalar Filter")

    def test_any_is_a_key_and_an_argument(self):
        self.sql("SET jit = off")
        for each in listed(REPEATING):
            with self.subTest(each):
                query = f"SELECT {each}, count(*), count({each}) FROM t GROUP BY 1 ORDER BY 1"
                self.same(query, AGGREGATE)
                scan = self.node(query)
                self.assertTrue(scan["Folds into Aggregate"])
                self.assertEqual(scan["Rows Handed Back"], 0)
                self.assertGreater(scan["Calls Spared"], 4000)

    def test_everywhere(self):
        self.same_everywhere("SELECT id, word FROM t WHERE tags && '{b}' AND to_char(at, 'Dy') > 'S' ORDER BY 1")
        self.same_everywhere(
            "SELECT stage::text, picky(k), sum(length(md5(word))) FROM t GROUP BY 1, 2 ORDER BY 1, 2", AGGREGATE
        )

    def test_a_memo_follows_its_parameters(self):
        query = "SELECT (SELECT count(*) FROM t WHERE lpad(word, g, '1') LIKE '1%') FROM generate_series(5, 9) g"
        self.assertEqual(len(set(self.same(query).split())), 3)

    def test_a_memo_is_bounded_and_gives_up(self):
        self.assertEqual(self.node("SELECT count(*) FROM t WHERE md5(id::text) < '1'")["Calls Spared"], 0)
        # The values repeat only after it has seen that they do not.
        late = "SELECT count(*) FROM t WHERE md5(least(id, 3000)::text) < '1'"
        self.assertEqual(self.node(late)["Calls Spared"], 0)
        self.sql(*LITTLE_MEMORY)
        runs = "SELECT count(*) FROM t WHERE md5((id / 3)::text) < '1'"
        self.same(runs)
        self.assertEqual(self.node(runs)["Rows Handed Back"], 0)

    def test_errors_come_in_their_turn(self):
        failing = "factorial(4999 - id) > 0"
        self.assertIn("negative", self.same(f"SELECT count(*) FROM t WHERE id > 4990 AND {failing}"))
        self.assertEqual(self.same(f"SELECT id FROM t WHERE id > 4996 AND {failing} LIMIT 3"), "4997\n4998\n4999")
        self.assertIn("zero", self.same(f"SELECT 1 / (id - 4999) FROM t WHERE id > 4990 AND {failing}"))
        self.assertIn('"x"', self.same("SELECT digits::money, count(*) FROM t GROUP BY 1"))
        self.assertNotIn(
            "ERROR", self.same("SELECT count(*) FROM t WHERE CASE WHEN id <> 5000 THEN digits::money > 0::money END")
        )
        self.assertIn("not 50", self.same("SELECT count(*) FROM t WHERE picky(id / 100) = 1"))
        self.assertNotIn("ERROR", self.same("SELECT id FROM t WHERE picky(id / 100) = 1 AND id > 4990 LIMIT 9"))
        self.assertIn("zero", self.same("SELECT sum(1 / (id - 4999)), sum(picky(id / 100)) FROM t"))

    def test_a_call_that_has_failed_is_not_tried_again(self):
        """The server's hashed IN fails while it fills its table, and would then go on with half of it."""
        self.sql('CREATE TEMP TABLE names AS SELECT id::text::name COLLATE "POSIX" AS n FROM t')
        items = ", ".join(f"'x{item % 9}'::name" for item in range(20))
        query = f"SELECT count(*) FILTER (WHERE n IN ({items})) FROM names WHERE n::text <> ''"
        self.assertIn("which collation", self.same(query))
        rows = f"SELECT n FROM names WHERE n::text > '30' AND n IN ({items})"
        for query in (f"{rows} LIMIT 1", f"SELECT ARRAY({rows} OFFSET g) FROM generate_series(0, 1) g"):
            self.assertIn("which collation", self.same(query))
        self.sql("BEGIN", f"DECLARE c CURSOR FOR {rows}")
        self.assertIn("which collation", self.session.attempt("FETCH 1 FROM c"))

    def test_a_subscript_of_null_is_not_computed(self):
        self.sql("CREATE TEMP TABLE nulls AS SELECT 50 AS x, NULL::int[] AS a, NULL::jsonb AS j FROM t")
        for part in ("a[picky(x)]", "a[1:picky(x)]", "j[picky(x)]"):
            self.assertEqual(self.same(f"SELECT count(*) FROM nulls WHERE {part} IS NULL"), "6000")
            self.assertEqual(self.same(f"SELECT count({part}), count(*) FROM nulls"), "0|6000")

    def test_no_call_runs_ahead_whose_work_a_row_decides(self):
        for call in ("repeat(word, k)", "lpad(word, k)", "format('%*s', k, word)", "(1.5 ^ k)::text"):
            scan = self.node(f"SELECT count(*) FROM t WHERE {call} > ''")
            self.assertNotIn("Scalar Filter", scan, call)

    def test_a_new_label_is_not_read_ahead(self):
        self.sql("BEGIN", "ALTER TYPE stage ADD VALUE 'lost'")
        label = "CASE id WHEN 3010 THEN 'paid' WHEN 3011 THEN 'lost' ELSE 'new' END"
        self.assertEqual(self.same(f"SELECT id FROM t WHERE ({label})::text::stage = 'paid' LIMIT 1"), "3010")
        self.sql("ROLLBACK")

    def test_a_users_function_is_called_for_few_rows(self):
        for query in (
            "SELECT count(*) FROM t WHERE counted(k) = 1",
            "SELECT counted(k), count(*) FROM t GROUP BY 1 ORDER BY 1",
            "SELECT sum(counted(k)) FROM t",
        ):
            with self.subTest(query):
                self.sql("SET test.calls = 0")
                self.same(query)
                self.assertLess(int(self.sql("SHOW test.calls")), 6000 + 100)

    def test_a_users_function_sees_no_row_before_the_server_would_show_it(self):
        self.sql(
            "CREATE TEMP TABLE hidden AS SELECT * FROM t",
            "CREATE TEMP VIEW shown WITH (security_barrier) AS SELECT * FROM hidden WHERE id < 4999 + random()",
        )
        self.assertNotIn("ERROR", self.same("SELECT picky(id / 100), count(*) FROM shown GROUP BY 1 ORDER BY 1"))

    def test_volatile_calls_stay(self):
        self.same_calls("SELECT count(*) FROM t WHERE md5(word || nextval('calls')) < '8'", "calls")
        self.same_calls("SELECT count(*) FROM t WHERE initcap(word) > 'Word 5' AND nextval('calls') % 2 = 0", "calls")

    def test_a_cursor_follows_the_settings(self):
        def fetch(qual, setting):
            self.sql("BEGIN", f"DECLARE c CURSOR FOR SELECT id FROM t WHERE {qual}")
            rows = [self.sql("FETCH 300 FROM c"), self.sql(f"SET LOCAL {setting}", "FETCH 300 FROM c")]
            self.sql("COMMIT")
            return rows

        for qual, setting in (
            ("to_char(at, 'Dy') = 'Mon'", "timezone = 'Asia/Tokyo'"),
            ("length((k / 3::float8)::text) > 9", "extra_float_digits = -9"),
            ("quote_ident(stage::text) = 'new'", "quote_all_identifiers = on"),
            ("timestamp '2020-01-01' AT TIME ZONE substr('CST' || id, 1, 3) = '2020-01-01 06:00+00'", AUSTRALIA),
        ):
            self.assertEqual(*self.off_and_on(lambda q=qual, s=setting: fetch(q, s)))

    def test_values_out_of_line_stay_in_the_batch(self):
        for query in (
            "SELECT count(*) FROM long WHERE body LIKE '%abc%'",
            "SELECT document ->> 'k', sum(length(body)) FROM long WHERE document ? 'k' GROUP BY 1 ORDER BY 1",
        ):
            self.same_everywhere(query)
            scan = self.node(query)
            self.assertEqual(scan["Rows Handed Back"], 0)
            self.assertGreaterEqual(scan["Values Fetched"], 75)

    def test_no_value_is_fetched_that_the_server_might_not_read(self):
        for query in (
            "SELECT id FROM long WHERE body LIKE '%a%' LIMIT 5",
            "SELECT count(*) FROM long WHERE random() > 2 AND body LIKE '%a%'",
            "SELECT count(coalesce(body, '')), max(body) FROM long GROUP BY id",
        ):
            self.assertEqual(self.node(query)["Values Fetched"], 0, query)
