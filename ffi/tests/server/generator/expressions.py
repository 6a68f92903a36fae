"""Random quals, values and aggregate calls over one table."""

import json

from . import computed
from .sql_types import TEXTS, TYPES, quote
from .tables import Column

SETUP = [
    # These are PL/pgSQL so that the planner cannot inline them.
    "CREATE FUNCTION steady(anyelement) RETURNS anyelement STABLE PARALLEL SAFE LANGUAGE plpgsql AS "
    "'BEGIN RETURN $1; END'",
    "CREATE FUNCTION refuse(anyelement) RETURNS anyelement STABLE PARALLEL SAFE LANGUAGE plpgsql AS "
    "$$ BEGIN RAISE 'refused %', left($1::text, 20); END $$",
    "CREATE FUNCTION resembles(anycompatible, anycompatible) RETURNS bool IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE "
    # A value's text follows these settings, which an immutable function must not.
    "SET extra_float_digits = 1 SET timezone = 'UTC' "
    "LANGUAGE plpgsql AS 'BEGIN RETURN nullif(abs(hashtext($1::text || $2::text) % 5), 0) > 1; END'",
    "CREATE OPERATOR ~=~ (FUNCTION = resembles, LEFTARG = anycompatible, RIGHTARG = anycompatible)",
    "CREATE FUNCTION longer(text, int8) RETURNS bool IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE plpgsql AS "
    "'BEGIN RETURN length($1) > $2; END'",
    "CREATE OPERATOR >># (FUNCTION = longer, LEFTARG = text, RIGHTARG = int8)",
    # An operator's name says nothing about what it does.
    "CREATE SCHEMA contrary",
    "CREATE OPERATOR contrary.= (FUNCTION = int4gt, LEFTARG = int4, RIGHTARG = int4)",
    "CREATE FUNCTION linger(float8) RETURNS void IMMUTABLE STRICT PARALLEL SAFE COST 0.1 LANGUAGE internal "
    "AS 'pg_sleep'",
    # Counts the rows that reach a volatile qual.
    "CREATE SEQUENCE calls",
    *computed.SETUP,
]

KINDS = {kind.name: kind for kind in TYPES}
ID = Column("id", KINDS["int4"], 0, 0, 0)
COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]
INTEGERS = ["int2", "small", "int4", "int8"]
FLOATS = ["float4", "float8"]


def sample(session, table):
    """Some stored values of each column, as constants that will match. Later pages stay unhinted."""
    columns = [ID, *table.columns]
    texts = ", ".join(f"{column.name}::text" for column in columns)
    found = session.run(f"SELECT to_json(ARRAY[{texts}]) FROM {table.name} LIMIT 20")
    rows = [json.loads(line) for line in found.split("\n") if line]
    return {
        column.name: [row[index] for row in rows if row[index] is not None and len(row[index]) < 300]
        for index, column in enumerate(columns)
    }


class Expressions:
    def __init__(self, rng, table, samples, terms, alias="t"):
        self.rng, self.table, self.samples, self.alias = rng, table, samples, alias
        self.terms, self.ordered = terms, terms.ordered
        self.computed = computed.Computed(self)

    def chance(self, share):
        return self.rng.random() < share

    def one_of(self, weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def column(self, *families):
        """One of these families if the table has any, and otherwise `id`."""
        fitting = [column for column in self.table.columns if not families or column.type.family in families]
        return self.rng.choice(fitting or [ID])

    def name(self, column):
        return f"{self.alias}.{column.name}"

    def relative(self, column):
        relatives = [kind for kind in TYPES if kind.family == column.type.family]
        return self.rng.choice(relatives) if self.chance(0.4) else column.type

    def literal(self, column, kind):
        stored = self.samples[column.name]
        if self.chance(0.02):
            return f"NULL::{kind.name}"
        if kind.large and self.chance(0.08):
            return f"({self.rng.choice(kind.large)})::text::{kind.name}"
        if stored and self.chance(0.6):
            text = self.rng.choice(stored)
            if kind is column.type or kind.family == "text" or text in kind.edges:
                return f"{quote(text)}::{kind.name}"
            # A number or a date of ordinary size fits every type of its family.
            if text not in column.type.edges and kind.name not in ("int2", "small"):
                return f"{quote(text)}::{column.type.name}::{kind.name}"
        return kind.literal(self.rng)

    def operand(self, type_name, draw):
        """Something that is the same for every row of a scan, with values from `draw`."""
        sources = [source for source in self.terms.parameters if self.chance(source.share)]
        value = self.rng.choice(sources).add(type_name, draw) if sources else draw()
        forms = {"{0}": 80, "steady({0})": 8, "(SELECT {0})::{1}": 8, "(SELECT {0} WHERE false)::{1}": 0.5}
        failing = {"refuse((SELECT {0}))": 1, "(SELECT {0} FROM generate_series(1, 2))::{1}": 1}
        return self.one_of(forms | failing).format(value, type_name)

    def some_id(self) -> str:
        """An operand within the range of the ids."""
        return self.operand("int4", lambda: str(self.rng.randrange(self.table.next_id + 9)))

    def subquery(self) -> str:
        """An integer from a subquery that reads an operand, and mostly the row too."""
        row, operand = self.alias, self.some_id()
        forms = [
            f"(SELECT {row}.id + {operand})",
            f"(SELECT max(g + {operand}) FROM generate_series(1, 3) g WHERE g > {row}.id % 4)",
            f"({row}.id + (SELECT max(g + {operand}) FROM generate_series(1, 3) g))",
            f"({row}.id IN (SELECT g + {operand} FROM generate_series(1, 30) g))::int",
        ]
        return self.rng.choice(forms)

    def failing_late(self) -> str:
        """An integer that fails only for a few rows, which tend to be in the last groups of a sort by their ids."""
        rng, row = self.rng, self.alias
        late = rng.randint(self.table.next_id // 2, self.table.next_id)
        is_late = rng.choice([f"{row}.id > {late}", f"{row}.id = {late}", f"{row}.id % 7 = 6"])
        failures = [
            "(SELECT g FROM generate_series(1, 2) g)",
            "current_setting('generator.never_set')::int",
            f"refuse({self.some_id()})",
            f"1 / ({row}.id - {row}.id)",
        ]
        forms = {
            f"CASE WHEN {is_late} THEN {rng.choice(failures)} ELSE {row}.id END": 4,
            f"1000 / ({row}.id - {late})": 1,
            f"{row}.id * {(2**31 - 1) // max(late, 1)}": 1,
            f"({row}.id + {2**15 - 1 - late})::int2": 1,
        }
        return f"({self.one_of(forms)})"

    def counterpart(self, column):
        """Something to compare a column with."""
        other = self.column(column.type.family)
        if other is not column and self.chance(0.2):
            return self.name(other)
        kind = self.relative(column)
        return self.operand(kind.name, lambda: self.literal(column, kind))

    def subject(self, column):
        """A column, at times under a cast or a collation."""
        if column.type.family == "text":
            collated = f"({{}} COLLATE {self.rng.choice(self.table.collations)})"
            forms = {"{}": 12, "{}::text": 2, "{}::varchar": 1, "{}::bpchar": 1, collated: 0 if column.large else 3}
            return self.one_of(forms).format(self.name(column))
        return self.name(column)

    def number(self, depth):
        """Returns an expression, and whether it is a float."""
        if depth > 0 and self.chance(0.3):
            call, kind = self.computed.call(("integer", "float", "numeric"))
            return call, kind == "float"
        column = self.column("number") if self.chance(0.9) else ID
        text, is_float = self.name(column), column.type.name in FLOATS
        if self.chance(0.15):
            wider = ["int4", "int8", "numeric", *FLOATS] if column.type.name in INTEGERS else ["float8", "numeric"]
            to = self.rng.choice(wider)
            text, is_float = f"{text}::{to}", to in FLOATS
        if depth == 0:
            return text, is_float
        if self.chance(0.5):
            other, other_is_float = self.number(self.rng.randrange(depth))
        elif self.chance(0.5):
            other, other_is_float = self.rng.choice(["1", "2", "100", "0.05", "1.10", "2::int2"]), False
        else:
            kind = self.relative(column)
            other, other_is_float = self.operand(kind.name, lambda: self.literal(column, kind)), kind.name in FLOATS
        left, right = self.rng.sample([text, other], 2)
        return f"({left} {self.one_of({'+': 6, '-': 6, '*': 8, '/': 1})} {right})", is_float or other_is_float

    def value(self):
        if self.chance(0.05):
            return self.computed.call()[0]
        return self.number(2)[0] if self.chance(0.15) else self.name(self.column())

    def comparison(self):
        column = self.column()
        left, right = self.subject(column), self.counterpart(column)
        if self.chance(0.25):
            left, right = right, left
        return f"{left} {self.rng.choice([*COMPARISONS, 'IS DISTINCT FROM', 'IS NOT DISTINCT FROM'])} {right}"

    def range(self):
        column = self.column()
        between = self.one_of({"BETWEEN": 2, "NOT BETWEEN": 1, "BETWEEN SYMMETRIC": 2})
        return f"{self.subject(column)} {between} {self.counterpart(column)} AND {self.counterpart(column)}"

    def membership(self):
        rng, column = self.rng, self.column()
        kind, subject = self.relative(column), self.subject(column)
        if column.type.family == "number" and self.chance(0.2):
            subject = self.number(1)[0]

        def items():
            # Either side of the lengths at which the search changes.
            length = rng.choice([1, 2, 2, 3, 4, 5, 8, 16, 17, 60])
            drawn = (self.literal(column, kind) for _ in range(length))
            values = [item for item in drawn if not item.startswith("NULL")]
            if not values or self.chance(0.2):
                values.insert(rng.randint(0, len(values)), f"NULL::{kind.name}")
            return ", ".join(values)

        def array():
            form = self.one_of({"ARRAY[{0}]": 20, "ARRAY[[{0}], [{0}]]": 1, "'{{}}'": 4, "NULL": 1, "ARRAY[NULL]": 1})
            return f"{form.format(items())}::{kind.name}[]"

        if kind.family == "array" or self.chance(0.5):
            return f"{subject} {rng.choice(['IN', 'NOT IN'])} ({items()})"
        test = f"{rng.choice(COMPARISONS)} {rng.choice(['ANY', 'ALL'])}" if self.chance(0.8) else "= ANY"
        return f"{subject} {test} ({self.operand(f'{kind.name}[]', array)})"

    def pattern(self, text):
        """One that is likely to match `text`, or nearly."""
        rng = self.rng
        if self.chance(0.15):
            return "".join(rng.choices("%%%__ab é\\", k=rng.randrange(6)))
        start, end = sorted(rng.choice([0, len(text), rng.randint(0, len(text))]) for _ in range(2))
        pieces = ["\\" + letter if letter in "%_\\" else letter for letter in text[start:end]]
        if self.chance(0.4):
            pieces = [rng.choice([piece, piece, piece, "_", "%", "%_", "\\" + piece[-1]]) for piece in pieces[:40]]
        before, after = ("%" * self.chance(0.95 if cut else 0.4) for cut in (start > 0, end < len(text)))
        return before + "".join(pieces) + after

    def like(self):
        rng, column = self.rng, self.column("text", "bytea")
        if column is ID:
            return self.comparison()
        stored, is_bytea = self.samples[column.name], column.type.family == "bytea"

        def pattern():
            if not is_bytea:
                return quote(self.pattern(rng.choice(stored if stored and self.chance(0.7) else TEXTS))) + "::text"
            text = bytes.fromhex(rng.choice(stored or ["\\x"])[2:]).decode("latin-1")
            return f"'\\x{self.pattern(text).encode('latin-1').hex()}'::bytea"

        operator = self.one_of({"LIKE": 12, "NOT LIKE": 6, "ILIKE": not is_bytea})
        if self.chance(0.1) and not any(each.collation for each in self.table.columns):
            return f"{self.counterpart(column)} {operator} {self.name(column)}"
        escape = " ESCAPE 'a'" * self.chance(0.03)
        return f"{self.subject(column)} {operator} {self.operand('bytea' if is_bytea else 'text', pattern)}{escape}"

    def calculation(self):
        other = self.number(1)[0] if self.chance(0.4) else self.counterpart(self.column("number"))
        return f"{self.number(2)[0]} {self.rng.choice([*COMPARISONS, 'IS DISTINCT FROM'])} {other}"

    def null_test(self):
        return f"{self.value()} {self.one_of({'IS NULL': 1, 'IS NOT NULL': 3})}"

    def flag(self):
        column = self.column("bool")
        if column is ID or self.chance(0.1):
            return self.operand("bool", lambda: self.rng.choice(["true", "true", "false", "NULL::bool"]))
        return self.name(column)

    def user_operator(self):
        column, text = self.column(), self.column("text")
        if self.chance(0.15):
            return f"{self.alias}.id OPERATOR(contrary.=) {self.rng.randrange(50)}"
        if self.chance(0.3):
            length = self.operand("int8", lambda: f"{self.rng.randrange(4)}::int8")
            return f"{self.name(text)}{'::text' * (text is ID)} >># {length}"
        return f"{self.name(column)} ~=~ {self.operand(column.type.name, lambda: self.literal(column, column.type))}"

    def row_by_row(self):
        rng, row = self.rng, self.alias
        forms = [
            f"gcd({row}.id, {rng.randint(2, 5)}) = 1",
            f"{row}.id % pg_column_size({row}.id) <> {rng.randrange(4)}",
            f"1000 / ({row}.id - pg_column_size({row}.id) * {rng.randrange(500)}) <> 7",
            f"{self.comparison()} OR {row}.id % pg_column_size({row}.id) = 1",
            f"CASE WHEN {self.comparison()} THEN 1000 / ({row}.id % 500 - pg_column_size({row}.id)) > 2 END",
            f"div(1000, {row}.id - {rng.randrange(2000)}) <> 7",
            f"length({self.value()}::text) > {rng.randrange(3)}",
            f"CASE WHEN {self.comparison()} THEN {row}.id > 9 ELSE {self.null_test()} END",
            f"{row}.id NOT IN (SELECT 3 * g FROM generate_series(1, 50) g)",
            f"{row}.ctid <> '(0,2)'",
            f"{self.subquery()} % 3 > 0",
        ]
        return rng.choice(forms + ["nextval('calls') % 4 > 0"] * 2 * (self.ordered and self.terms.volatile))

    def qual(self, depth):
        rng = self.rng
        if depth == 0 or self.chance(0.45):
            native = {self.comparison: 28, self.range: 7, self.membership: 18, self.like: 14, self.calculation: 14}
            native[self.computed.test] = 25
            others = {self.null_test: 5, self.flag: 4, self.user_operator: 5, self.row_by_row: 7}
            return f"({self.one_of(native | others)()})"
        first, second = self.qual(depth - 1), self.qual(depth - 1)
        forms = {
            f"{first} OR {second}": 6,
            f"{first} AND {second}": 2,
            f"{first} OR {second} OR {self.qual(0)}": 2,
            f"NOT {first}": 2,
            f"{first} IS {rng.choice(['', 'NOT '])}{rng.choice(['TRUE', 'FALSE', 'UNKNOWN'])}": 4,
            f"{first} {rng.choice([*COMPARISONS, 'IS DISTINCT FROM'])} {second}": 1,
            f"{first} IN (true, {rng.choice(['false', 'NULL'])})": 0.3,
        }
        return f"({self.one_of(forms)})"

    def pauses(self) -> list[str]:
        """A qual that passes every row and sleeps at a few, if the terms ask for one."""
        step = self.table.next_id // 8 + 1
        return [f"linger(({self.alias}.id % {step} = 0)::int * 0.002) IS NOT NULL"] * self.terms.lingers

    def where(self):
        count = self.one_of({0: 1, 1: 12, 2: 5, 3: 1})
        quals = [self.qual(self.one_of({0: 5, 1: 3, 2: 1, 3: 0.3})) for _ in range(count)]
        if self.table.indexes:
            quals = [self.table.indexes.condition(self), *quals[: self.rng.randrange(3)]]
        return " AND ".join(self.pauses() + quals) or "true"

    def aggregate(self):
        rng = self.rng
        condition = f" FILTER (WHERE {self.qual(rng.choice([0, 0, 1]))})" if self.chance(0.25) else ""
        function = self.one_of({"count": 3, "sum": 4, "avg": 3, "min": 2, "max": 2})
        if function == "count":
            return f"count({self.one_of({'*': 8, self.value(): 10, '1': 1, self.qual(0): 1})}){condition}"
        if function in ("min", "max") and self.chance(0.4):
            if self.chance(0.4):
                return f"{function}({self.computed.call(('date', 'timestamp', 'timestamptz'))[0]}){condition}"
            column = self.column("moment", "time", "oid")
            return f"{function}({self.name(column)}){condition}"
        argument, is_float = self.number(rng.choice([0, 0, 0, 1, 2]))
        if self.ordered:
            return f"{function}({argument}){condition}"
        if function in ("min", "max"):
            # Which of two equal values is kept, as of 0 and -0 or of 1.0 and 1.00, depends on their order.
            return f"trim_scale(({function}({argument}){condition})::text::numeric)"
        return f"{'count' if is_float and not self.terms.sums_floats else function}({argument}){condition}"
