"""Random tables: any mix of types, NULLs, storage settings, and added and dropped columns."""

from dataclasses import dataclass

from harness.session import Session

from .sql_types import TYPES, SqlType, quote


@dataclass
class Column:
    name: str
    type: SqlType
    nulls: float  # The share of rows that are NULL,
    edges: float  # that hold an edge value,
    large: float  # and that hold a large one.
    collation: str = ""  # A COLLATE clause.

    def definition(self):
        return f"{self.name} {self.type.name} {self.collation}".strip()

    def value(self):
        """An SQL expression that draws a value for each row."""
        kind = self.type
        edges = f"(ARRAY[{', '.join(map(quote, kind.edges))}])[1 + floor(random() * {len(kind.edges)})]"
        large = "".join(f" WHEN random() < {self.large} THEN ({value})::text" for value in kind.large)
        choice = f"CASE WHEN random() < {self.nulls} THEN NULL{large} WHEN random() < {self.edges} THEN {edges}"
        return f"({choice} ELSE ({kind.typical})::text END)::{kind.name}"


class Table:
    """Has an `id` column, which is never NULL, somewhere among the others."""

    def __init__(self, rng, session, name, partitioned=False, collations=()):
        self.collations, self.indexes = collations, None
        self.pages = 0
        self.rng, self.name, self.columns, self.serial, self.next_id = rng, name, [], 0, 1
        # Some tables are wide, and some have only fixed columns without NULLs.
        width = rng.choice([1, 2, 4, 6, 9, 9, 14, 14, 36, 70])
        self.types = rng.choice(
            [TYPES, TYPES, TYPES[:16], TYPES[:8], TYPES[2:11], TYPES[16:23], TYPES[12:18] + TYPES[-1:] * 3]
        )
        self.null_shares = rng.choice([[0], [0, 0, 0, 0.01], [0, 0.2, 0.5], [0.1, 0.9, 1]])
        self.has_lz4 = (
            session.run("SELECT 'lz4' = ANY (enumvals) FROM pg_settings WHERE name = 'default_toast_compression'")
            == "t"
        )
        self.columns = [self._new_column(width) for _ in range(width)]
        definitions = [column.definition() for column in self.columns]
        definitions.insert(rng.randint(0, width), "id int NOT NULL")
        options = "PARTITION BY HASH (id)" if partitioned else f"WITH (fillfactor = {rng.choice([100, 100, 60])})"
        session.run(f"CREATE TABLE {name} ({', '.join(definitions)}) {options}")
        if partitioned:
            # The second partition numbers its columns in another order than its parent.
            session.run(
                f"CREATE TABLE {name}_0 PARTITION OF {name} FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
                f"CREATE TABLE {name}_1 ({', '.join(reversed(definitions))})",
                f"ALTER TABLE {name} ATTACH PARTITION {name}_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
            )
        for column in self.columns:
            self._choose_storage(session, column)
        session.run(f"SELECT setseed({rng.random()})", self.insert(rng.choice([0, 1, 70, 300, 300, 900])))
        for _ in range(rng.choice([0, 0, 1, 3])):
            session.run(self._alter(), self.insert(rng.choice([0, 5, 100])))

    def _new_column(self, width):
        self.serial += 1
        rng = self.rng
        large = rng.choice([0, 0, 0.01, 0.05]) if width < 20 else 0
        kind = rng.choice(self.types)
        column = Column(f"c{self.serial}", kind, rng.choice(self.null_shares), rng.choice([0, 0.02, 0.5, 1]), large)
        # Under a nondeterministic collation the server's LIKE takes minutes over a large value.
        if self.collations and kind.family == "text" and not large and rng.random() < 0.2:
            column.collation = f"COLLATE {rng.choice(self.collations)}"
        return column

    def _choose_storage(self, session, column):
        if column.type.large and self.rng.random() < 0.5:
            settings = ["STORAGE MAIN", "STORAGE EXTERNAL"] + ["COMPRESSION lz4"] * 2 * self.has_lz4
            settings += ["STORAGE PLAIN"] * (not column.large)
            session.run(f"ALTER TABLE {self.name} ALTER {column.name} SET {self.rng.choice(settings)}")

    def _alter(self):
        if len(self.columns) > 1 and self.rng.random() < 0.4:
            return f"ALTER TABLE {self.name} DROP {self.columns.pop(self.rng.randrange(len(self.columns))).name}"
        column = self._new_column(len(self.columns))
        self.columns.append(column)
        default = f"DEFAULT {column.type.literal(self.rng)}" if self.rng.random() < 0.7 else ""
        return f"ALTER TABLE {self.name} ADD {column.definition()} {default}"

    def spread_out(self, session):
        """Gives each row a page, and adds more than a bitmap can keep exact in 64 kB.

        Which pages turn lossy differs from the server's choice, and decides the order of the rows within one.
        """
        session.run(
            f"ALTER TABLE {self.name} SET (fillfactor = 10), ADD padding char(420) DEFAULT ''",
            f"ALTER TABLE {self.name} ALTER padding SET STORAGE PLAIN",
            f"VACUUM FULL {self.name}",
            self.insert(2000),
        )

    def count_pages(self, session: Session) -> None:
        """Notes the size of the table, or of its largest partition."""
        size = "max(pg_relation_size(oid)) / current_setting('block_size')::int"
        self.pages = int(session.run(f"SELECT {size} FROM pg_class WHERE relname ~ '^{self.name}(_[01])?$'"))

    def insert(self, count):
        first, self.next_id = self.next_id, self.next_id + count
        names = ", ".join(column.name for column in self.columns)
        values = ", ".join(column.value() for column in self.columns)
        ids = f"generate_series({first}, {self.next_id - 1}) g"
        return f"INSERT INTO {self.name} (id, {names}) SELECT g, {values} FROM {ids}"

    def update(self, condition):
        column = self.rng.choice(self.columns)
        return f"UPDATE {self.name} SET {column.name} = {column.value()} WHERE {condition}"
