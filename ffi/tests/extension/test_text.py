"""Functions of text give the server's values in each encoding, and under each provider's collations."""

from random import Random

from extension import AGGREGATE, ExtensionTest, explain, listed, nodes
from generator.sql_types import TEXTS, quote

LATIN = ["ÀB", "ß", "Mixed Case I", "@[`{", "é" * 40 + "Ab", " a,b,,é ", "aaa", "µÿ", "München", "MÜNCHEN", "a\nb", "Ì"]
BEYOND = [
    "İi",
    "ı",
    "ſ",
    "K",
    "it’s AB",
    "ΟΔΟΣ Σ",
    "άι ή",
    "I\u0307",
    "i\u0307\u0301",
    "J\u0301",
    "Москва",
    "東京 Ab 😀",
    "ŉǰ",
    "Việt",
]
# A server lacks some of these, or has them only in UTF-8.
COLLATIONS = ["C", "libc", "en-x-icu", "tr-x-icu", "lt-x-icu", "el-x-icu", "pg_c_utf8", "pg_unicode_fast", "tr_TR"]

EDITS = """
    t || u; c || t; t || '' || k; concat(t, u, k); concat(u); concat_ws(', ', u, t, NULL::text, u); concat_ws('', u, u)
    trim(t); ltrim(t); rtrim(c); btrim(t, 'a ,'); trim(LEADING 'zA' FROM t); rtrim(t, ''); position('b' IN t)
    strpos(t, ''); strpos(t, 'é'); strpos(t, left(u, 1)); replace(t, 'a', 'éé'); replace(t, 'aa', '')
    replace(t, '', 'x')
    split_part(t, ',', 2); split_part(t, 'aa', -1); split_part(t, '', 1); split_part(t, '', -2)
    split_part(t, 'é', k * 2 + 1)
    k::text; (k * 1000000007::int8)::varchar; id::text; t LIKE ANY ('{a%,%é}'); t NOT LIKE ALL ('{%b%,_}')
    t || u LIKE ANY ('{%a_,A%}'); t ~ 'ab'; t ~ '^a b$'; t !~ 'é$'
"""
CASES = """
    lower(t); upper(t); lower(c); t ILIKE '%aB%'; t NOT ILIKE 'A%'; t ILIKE 'a_'; t ILIKE '%i'; t ILIKE '%k%'
    t ILIKE '_'
    t ILIKE '%ÜN%'; t ILIKE '%ss'; t ILIKE u; c ILIKE '%É %'; n ILIKE '%É'; t ILIKE ANY ('{%É,mi%}')
    upper(t) LIKE '%MÜ%'
"""


class Text(ExtensionTest):
    ENCODING, WORDS = "UTF8", TEXTS + LATIN + BEYOND

    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.choose_cluster()
        cls.version, cls.database = cls.cluster.server.version, cls.__name__.lower()
        cls.cluster.run(f"CREATE DATABASE {cls.database} TEMPLATE template0 ENCODING {cls.ENCODING}")
        cls.cluster.run(f"ALTER DATABASE {cls.database} SET client_encoding = UTF8")
        words = ", ".join(quote(word) for word in cls.WORDS if cls.ENCODING == "UTF8" or "€" not in word)
        cls.cluster.run(
            f"CREATE COLLATION libc (LOCALE = '{'C.UTF-8' if cls.ENCODING == 'UTF8' else 'POSIX'}')",
            f"""CREATE TABLE texts AS SELECT t, t::char(9) AS c, t::name AS n, u, k, md5(t)::uuid AS id
                FROM unnest(ARRAY[{words}, NULL]) t, unnest(ARRAY['A%', '%É%', '_b%', NULL]) u,
                generate_series(-2, 1) k""",
            database=cls.database,
        )

    def setUp(self):
        super().setUp()
        self.sql("SET client_encoding = UTF8", "SET jit = off")

    def collations(self):
        usable = [
            name for name in COLLATIONS if "ERROR" not in self.session.attempt(f"SELECT lower('a' COLLATE \"{name}\")")
        ]
        self.assertGreaterEqual(len(usable), 2)
        return usable

    def under(self, collation):
        columns = ", ".join(f'{name} COLLATE "{collation}" AS {name}' for name in "tcnu")
        return f"(SELECT {columns}, k, id FROM texts) collated"

    def test_edits(self):
        self.assert_values("texts", listed(EDITS), 0)
        self.assert_values(
            "texts", ["btrim(t, 'éa')"], 0, "Scalar Filter" if self.ENCODING == "UTF8" else "Native Filter"
        )
        self.assertIn("must not be zero", self.same("SELECT max(split_part(t, ',', k)) FROM texts", AGGREGATE))

    def test_cases(self):
        for collation in self.collations():
            with self.subTest(collation):
                self.assert_values(self.under(collation), listed(CASES), 0.15)

    def test_usual_text_is_not_handed_back(self):
        for collation in self.collations():
            usual = f"{self.under(collation)} WHERE t COLLATE \"C\" ~ '^(M|it|Vi|ÀB)'"
            with self.subTest(collation):
                self.assert_values(usual, listed(CASES), 0)

    def test_every_character(self):
        """Alone, and beside the letters whose case a neighbour can change."""
        blocks = [(1, 0x3100), (0xAC00, 0xAD00), (0xFE00, 0xFF70), (0x1F000, 0x1FAFF)]
        blocks = [(1, 255)] if self.ENCODING == "LATIN1" else blocks
        codes = " UNION ALL ".join(f"SELECT chr(g) AS c FROM generate_series{block} g" for block in blocks)
        self.sql(f"CREATE TEMP TABLE codes AS {codes}")
        for collation in self.collations():
            characters = f"""(SELECT concat(c, 'I', c, 'i', c, 'J', c) COLLATE "{collation}" AS t FROM codes) t"""
            with self.subTest(collation):
                self.assert_values(characters, ["lower(t)", "upper(t)", "t ILIKE '_i_i_j_'"], 0.2)

    def test_a_nondeterministic_collation_is_the_servers(self):
        if "en-x-icu" not in self.collations():
            self.assertIn(
                "ICU is not supported", self.session.attempt("CREATE COLLATION c (PROVIDER = icu, LOCALE = 'en')")
            )
            return
        self.sql("CREATE COLLATION caseless (PROVIDER = icu, LOCALE = 'und-u-ks-level1', DETERMINISTIC = false)")
        for each in listed(EDITS) + listed(CASES):
            self.same(f'SELECT count(*), max(({each})::text COLLATE "C") FROM {self.under("caseless")}')

    def test_regular_expressions(self):
        """Random ones, valid or not, whose literals must never drop a match."""
        rng = Random(7)
        atoms = [
            *"aabbc é.^$%_,",
            "A",
            "\\.",
            "\\d",
            "\\w",
            "\\y",
            "\\x61",
            "\\\\",
            "[ab]",
            "[^a]",
            "[]a]",
            "[[:alpha:]]",
            "[a\\]]",
        ]
        atoms += ["(a|b)", "(?:ab)", "(?i)", "(?=a)", "|", "(", ")", "{", "}", "]", "***=", "(a)\\1"]
        quantifiers = [""] * 9 + ["*", "+", "?", "{0}", "{1,2}", "*?", "{", "{,"]
        outlined = 0
        for _ in range(250):
            pattern = "".join(rng.choice(atoms) + rng.choice(quantifiers) for _ in range(rng.randint(1, 4)))
            text = f't COLLATE "{rng.choice(["C", "libc"])}"'
            operator = rng.choice(["~", "~", "~*", "!~", "!~*"])
            query = f"SELECT count(*), sum(length(t)) FROM texts WHERE {text} {operator} {quote(pattern)}"
            stock, batched = self.off_and_on(lambda q=query: self.session.attempt(q))
            self.assertEqual(batched, stock, query)
            outlined += "ERROR" not in stock and "Native Filter" in nodes(explain(self.session, query))[-1]
        self.assertGreater(outlined, 0)

    def test_a_regular_expression_is_called_only_for_rows_with_its_literals(self):
        spared = {
            each: self.node(f"SELECT k FROM texts WHERE t ~ '{each}'")["Calls Spared"]
            for each in ("p.r[a-z]+d", "[p].[r]")
        }
        self.assertLess(spared["p.r[a-z]+d"], 32)
        self.assertGreater(spared["[p].[r]"], 32)


class Latin1Text(Text):
    ENCODING, WORDS = "LATIN1", TEXTS + LATIN
