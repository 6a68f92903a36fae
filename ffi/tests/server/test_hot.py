"""The HOT-update decision beside the server's own updates. The comparisons are in hot_oracle/."""

import unittest
from collections import Counter
from dataclasses import dataclass
from random import Random

from generator import sql_types
from harness.cluster import Cluster
from harness.session import SqlError
from support import seeds

ROW_TOO_LARGE = "54000"


@dataclass(frozen=True)
class Kind:
    """A column type, with so few values that updates often meet an equal or a nearly equal one."""

    name: str
    values: list
    expressions: list
    predicates: list


LONG_TEXTS = ["repeat('ab', 1500)", "repeat('ab', 1499) || 'aB'", "noise(70)", "upper(noise(70))", "noise(71)"]
STORED_TEXTS = [f"(SELECT {column} FROM stock WHERE id = {id})" for column in ("packed", "outside") for id in (0, 1, 2)]
TEXT = Kind(
    "text",
    ["'a'", "'A'", "''", "repeat('z', 127)", *LONG_TEXTS, *STORED_TEXTS],
    ["lower({})", "length({})", "coalesce({}, 'a')"],
    ["length({}) > 1", "{} < 'b'"],
)
KINDS = [
    *[TEXT] * 4,
    Kind("int2", ["0", "1", "-1"], ["abs({})"], ["{} <> 0", "({} > 0 OR true)"]),
    Kind("int8", ["0", "1", "2", "1::int8 << 40"], ["{} % 2"], ["{} > 0"]),
    Kind("float8", ["'0'", "'-0'", "'NaN'", "1"], ["abs({})"], ["{} = 0"]),
    Kind("numeric", ["1.0", "1.00", "1.2", "0"], ["round({})", "{} + 0"], ["{} > 0"]),
    Kind("uuid", ["md5('a')", "md5('b')"], ["{} IS NULL"], ["{} IS NOT NULL"]),
    Kind("interval", ["'1 day'", "'24 hours'", "'0'"], ["justify_hours({})"], ["{} > '0'"]),
]


class OneRow:
    """A table with random columns and indexes. It has one row, so that no unique index is ever violated."""

    def __init__(self, rng, session, name):
        self.rng, self.session, self.name = rng, session, name
        self.kinds, self.not_null, self.serial = {}, set(), 0
        session.run(f"CREATE TABLE {name} ()", f"INSERT INTO {name} DEFAULT VALUES")
        for _ in range(rng.choice([1, 2, 3, 5, 9])):
            self.add_column()
        self.choose_identity()
        for _ in range(rng.choice([0, 1, 1, 2, 2, 4])):
            self.add_index()

    def run(self, statement):
        """Several long values may not fit one index entry, which is no fault."""
        try:
            return self.session.run(statement)
        except SqlError as error:
            if not str(error).startswith(ROW_TOO_LARGE):
                raise
            return None

    def some_columns(self, most):
        return self.rng.sample(sorted(self.kinds), self.rng.randint(1, min(most, len(self.kinds))))

    def add_column(self):
        self.serial += 1
        column, kind = f"c{self.serial}", self.rng.choice(KINDS)
        default = self.rng.choice(kind.values[:5])
        self.session.run(f"ALTER TABLE {self.name} ADD {column} {kind.name} DEFAULT ({default})::{kind.name}")
        self.kinds[column] = kind
        if kind is TEXT:
            storage = self.rng.choice(["EXTENDED", "EXTENDED", "EXTERNAL", "MAIN"])
            self.session.run(f"ALTER TABLE {self.name} ALTER {column} SET STORAGE {storage}")

    def drop_column(self):
        if len(self.kinds) > 1:
            (column,) = self.some_columns(1)
            self.session.run(f"ALTER TABLE {self.name} DROP {column}")
            del self.kinds[column]

    def choose_identity(self):
        identity = self.rng.choice(["NOTHING", "FULL", "DEFAULT", "DEFAULT", "PRIMARY KEY", "USING INDEX"])
        keys = self.some_columns(2)
        if identity in ("PRIMARY KEY", "USING INDEX"):
            self.not_null = set(keys)
            self.run(f"ALTER TABLE {self.name} " + ", ".join(f"ALTER {key} SET NOT NULL" for key in keys))
        if identity == "PRIMARY KEY":
            self.run(f"ALTER TABLE {self.name} ADD PRIMARY KEY ({', '.join(keys)}) {self.include()}")
        elif identity == "USING INDEX":
            self.run(f"CREATE UNIQUE INDEX {self.name}_identity ON {self.name} ({', '.join(keys)}) {self.include()}")
            self.run(f"ALTER TABLE {self.name} REPLICA IDENTITY USING INDEX {self.name}_identity")
        else:
            self.run(f"ALTER TABLE {self.name} REPLICA IDENTITY {identity}")

    def include(self):
        return f"INCLUDE ({self.some_columns(1)[0]})" if self.rng.random() < 0.2 else ""

    def add_index(self):
        rng = self.rng
        method = rng.choice(["btree", "btree", "btree", "hash", "hash", "brin"])
        keys = []
        for column in self.some_columns(1 if method == "hash" else 2):
            expression = rng.choice(self.kinds[column].expressions).format(column)
            if rng.random() < 0.03:
                expression = f"num_nulls({self.name})"
            # BRIN has no operator class for booleans.
            keys.append(column if rng.random() < 0.6 or "IS NULL" in expression else f"({expression})")
        unique = "UNIQUE" if method == "btree" and rng.random() < 0.3 else ""
        include = self.include() if method == "btree" else ""
        (column,) = self.some_columns(1)
        where = f"WHERE {rng.choice(self.kinds[column].predicates).format(column)}" if rng.random() < 0.35 else ""
        self.run(f"CREATE {unique} INDEX ON {self.name} USING {method} ({', '.join(keys)}) {include} {where}")

    def new_value(self, column):
        kind = self.kinds[column]
        choices = [column, *[f"{column}::text || ''"] * 3, *self.rng.choices(kind.values, k=5)]
        return f"({self.rng.choice(choices + ['NULL'] * (column not in self.not_null))})::{kind.name}"

    def update(self):
        assignments = ", ".join(f"{column} = {self.new_value(column)}" for column in self.some_columns(3))
        return self.run(f"SELECT check_update('{self.name}', $$UPDATE {self.name} SET {assignments}$$)") or ""


class HotDecision(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster("ffi/tests/server/hot_oracle", settings={"wal_level": "logical"})
        cls.addClassCleanup(cls.cluster.close)
        cls.session = cls.cluster.session()
        cls.addClassCleanup(cls.session.close)
        has_lz4 = cls.session.attempt("SET default_toast_compression = lz4") == ""
        cls.methods = ["pglz", "lz4"] if has_lz4 else ["pglz"]
        cls.session.run(
            *sql_types.SETUP,
            "CREATE FUNCTION check_update(regclass, text) RETURNS text AS 'heapscan_hot_oracle' LANGUAGE c STRICT",
            "CREATE TABLE stock (id int, packed text, outside text)",
            "ALTER TABLE stock ALTER packed SET STORAGE MAIN, ALTER outside SET STORAGE EXTERNAL",
            *(f"INSERT INTO stock VALUES ({id}, {text}, {text})" for id, text in enumerate(LONG_TEXTS)),
        )

    def test_random_updates_and_indexes(self):
        met = Counter()
        for seed in seeds(200):
            with self.subTest(seed=seed):
                rng = Random(seed)
                self.session.run(f"SET default_toast_compression = {rng.choice(self.methods)}")
                table = OneRow(rng, self.session, f"t{seed}")
                for _ in range(30):
                    met.update(table.update().splitlines())
                    if rng.random() < 0.08:
                        rng.choice([table.add_column, table.drop_column, table.add_index])()
        expected = ["hot", "not hot", "other page", "key changed", "key kept", "missing columns"]
        expected += ["full identity", "identity changed", "identity out of line"]
        expected += ["summarized"] * (self.cluster.server.version >= 16)
        expected += ["hot only if expanded", "same pointer", "out of line, other length", "key with the same image"]
        expected += [f"same image, {form}" for form in ("plain", "compressed", "out of line")]
        questions = ("image", "old row", "new row", "entries", "results")
        expected += [f"{question}: {answer}" for question in questions for answer in ("yes", "no")]
        self.assertEqual([name for name in expected if not met[name]], [], f"never met; the counts are {met}")

    def check(self, column, value, index, assignment):
        """What one update met, of which the questions asked and the verdicts on HOT."""
        self.session.run(
            "SET client_min_messages = warning",
            "DROP TABLE IF EXISTS one",
            f"CREATE TABLE one (v {column}, other int DEFAULT 0)",
            f"INSERT INTO one VALUES ({value})",
            index,
        )
        met = self.session.run(f"SELECT check_update('one', $$UPDATE one SET {assignment}$$)").splitlines()
        self.assertIn("update", met)
        return {name for name in met if ":" in name or "hot" in name}

    def test_each_rule_of_the_expanded_mode(self):
        hot, gained, lost = {"hot"}, {"not hot", "hot only if expanded"}, {"not hot"}
        packed, outside = ("text", "repeat('ab', 1500)"), ("text", "noise(70)")
        plain, unique = "CREATE INDEX ON one (v)", "CREATE UNIQUE INDEX ON one (v)"
        lower, hashed = "CREATE INDEX ON one (lower(v))", "CREATE INDEX ON one USING hash (v)"
        guarded = "CREATE INDEX ON one ((100 / v)) WHERE v <> 0"
        partial = "CREATE INDEX ON one (other) WHERE v > 0"
        cases = [
            (*packed, plain, "v = v || ''", gained),
            (*packed, plain, "v = upper(v)", lost),
            (*packed, unique, "v = v || ''", lost),
            (*outside, plain, "v = v", hot),
            (*outside, plain, "v = v || 'x'", lost),
            (*outside, plain, "v = v || ''", gained | {"image: yes"}),
            (*outside, plain, "v = upper(v)", lost | {"image: no"}),
            (*outside, unique, "v = v || ''", lost),
            (*outside, lower, "v = v || ''", gained | {"image: yes"}),
            ("text", "'a'", lower, "other = 1", hot),
            ("text", "'a'", lower, "v = 'A'", gained | {"results: yes"}),
            ("text", "'a'", lower, "v = 'b'", lost | {"results: no"}),
            ("int", "0", partial, "other = 1", gained | {"new row: no"}),
            ("int", "1", partial, "other = 1", lost | {"new row: yes"}),
            ("int", "0", partial, "v = NULL, other = 1", gained | {"old row: no", "new row: no"}),
            ("int", "1", partial, "v = 2", gained | {"old row: yes", "new row: yes"}),
            ("int", "1", guarded, "v = 0", lost | {"old row: yes", "new row: no"}),
            ("int", "0", guarded, "v = 1", lost | {"old row: no", "new row: yes"}),
            ("int", "51", guarded, "v = 52", gained | {"old row: yes", "new row: yes", "results: yes"}),
            ("numeric", "1.0", hashed, "v = 1.00", gained | {"entries: yes"}),
            ("numeric", "1.0", hashed, "v = 2", lost | {"entries: no"}),
            ("numeric", "1.0", plain, "v = 1.00", lost),
        ]
        for *case, expected in cases:
            with self.subTest(case=case):
                self.assertEqual(self.check(*case), expected)
