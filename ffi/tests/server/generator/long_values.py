"""A table in which many values are long, and equal values are stored in different ways."""

from dataclasses import replace
from random import Random

from harness.session import Session

from .sql_types import TYPES
from .tables import Column, Table

# Few of them, so that they form groups and find partners. Each has a twin that differs in one place.
TEXT_FORMS = [
    "repeat('abc ', 700) || '{}'",
    "'{}' || repeat('é', 1500)",
    "noise(70) || '{}'",
    "noise(80) || '{}' || repeat('a', 4000)",
]
TEXTS = tuple(form.format(twin) for form in TEXT_FORMS for twin in "ab")
BY_FAMILY = {
    "text": TEXTS,
    "bytea": TEXTS,
    "jsonb": tuple(f"jsonb_build_object('a', {text}, 'k2', 5)" for text in TEXTS),
    "number": tuple(f"repeat('1234', 1100) || '{digit}'" for digit in range(8)),
    "array": tuple(f"array_fill({digit}, '{{400}}')" for digit in range(8)),
}
LONG_TYPES = [replace(kind, large=BY_FAMILY[kind.family]) for kind in TYPES if kind.large]
SHORT_TYPES = TYPES[:16]


class LongTable(Table):
    """Each third of its rows is stored under other settings."""

    def __init__(self, rng: Random, session: Session, name: str, collations: list[str]) -> None:
        self.rng, self.name, self.collations = rng, name, collations
        self.indexes = None
        self.next_id = 1
        self.pages = 0
        # The first is a text, so that there is always something to compress.
        kinds = [rng.choice([kind for kind in LONG_TYPES if kind.family == "text"]), *rng.sample(LONG_TYPES, 2)]
        long_columns = [Column(f"c{number}", kind, 0.1, 0.3, 0.1) for number, kind in enumerate(kinds)]
        self.columns = [*long_columns, Column("c3", rng.choice(SHORT_TYPES), 0.1, 0.3, 0)]
        rng.shuffle(self.columns)
        session.run(f"CREATE TABLE {name} (id int NOT NULL, {', '.join(each.definition() for each in self.columns)})")
        methods = session.run("SELECT unnest(enumvals) FROM pg_settings WHERE name = 'default_toast_compression'")
        for storage in rng.sample(["MAIN", "EXTERNAL", "EXTENDED"], 3):
            changes = [f"STORAGE {storage}", f"COMPRESSION {rng.choice(methods.split())}"]
            actions = ", ".join(f"ALTER {column.name} SET {change}" for column in long_columns for change in changes)
            session.run(f"ALTER TABLE {name} {actions}", self.insert(40))

    def is_compressed_and_out_of_line(self, session: Session) -> bool:
        compressed = f"EXISTS (SELECT FROM {self.name} WHERE pg_column_compression(c0) IS NOT NULL)"
        question = f"SELECT {compressed} AND pg_relation_size(reltoastrelid) > 0 FROM pg_class"
        return session.run(f"{question} WHERE oid = '{self.name}'::regclass") == "t"
