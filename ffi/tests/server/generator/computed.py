"""Random calls of functions and conditional expressions, by the kind of value that they give.

In a form, `{number}` and its like each stand for another expression of that kind, and `{unit}` and its like
for one of the CHOICES.
"""

import re

from .sql_types import DOCUMENTS, TEXTS, TIMESTAMPS, quote, words

SETUP = [
    # Functions that the library lacks: one that cannot fail, one that is not strict, and one that fails at times.
    "CREATE FUNCTION scramble(int8) RETURNS int4 IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE plpgsql AS "
    "'BEGIN RETURN nullif(hashint8($1) % 50, 7); END'",
    "CREATE FUNCTION or_empty(text) RETURNS text IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS "
    "$$ BEGIN RETURN coalesce($1, ''); END $$",
    "CREATE FUNCTION picky(int8) RETURNS int8 IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql AS "
    "$$ BEGIN IF $1 % 211 = 42 THEN RAISE 'not %', $1; END IF; RETURN $1; END $$",
]

CHOICES = {
    "unit": words("milliseconds second minute hour day DAY week month quarter year decade century millennium"),
    "field": words("microseconds second hour day week month year century dow isodow doy isoyear epoch julian"),
    "zone": words("UTC Europe/Berlin America/New_York Australia/Lord_Howe Pacific/Apia Asia/Kathmandu PST MSK XYZ-3"),
    "interval": ["1 day", "-1 month", "1 year 1 day 1 hour", "90 minutes", "-7 days", "0"],
    "count": words("0 1 2 3 5 40 -1 -3 2147483647"),
    "divisor": words("2 3 7 16 1000 -1 -5 7::int2 2147483647 5000000000"),
    "digits": words("0 1 2 5 -1 -3 40"),
    "key": ["a", "a", "b", "k17", "", "a longer key", "missing"],
    "path": ["{}", "{a}", "{a,b}", "{a,1}", "{-1}", "{0,a}", "{a,+1}", "{a,NULL}"],
    "pattern": ["%AB%", "A%", "%C", "a_", "%a%B%", "%É%", "", "%", "a\\%", "%1%", "PURCHASE"],
    "regex": ["ab", "^a.?c", "é$", "[0-9]b+a", "(a|b)c*d", "a{2}", "A\\d", "b(", "x|1"],
    "format": ["YYYY-MM", "yyyy-mm-dd hh24:mi:ss.ms", 'IYYY "w"IW', "Q DDD HH", "Mon", "FMDay"],
    "span": words("epoch epoch day hour minute second milliseconds month year quarter"),
    "comparison": ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"],
}
# The types of the columns that are of each kind, and constants of it.
COLUMNS = {
    "integer": ["int2", "small", "int4", "int8"],
    "float": ["float4", "float8"],
    "numeric": ["numeric", "numeric(15,2)", "money2"],
    "text": ["text", "varchar", "label", "char(12)", "bpchar", "name", "code"],
    "date": ["date"],
    "timestamp": ["timestamp"],
    "timestamptz": ["timestamptz"],
    "jsonb": ["jsonb"],
    "period": ["interval"],
    "array": ["int8[]"],
}
CONSTANTS = {
    "integer": ("int4", words("0 1 2 7 -3 100")),
    "float": ("float8", words("0 -0 0.5 42 NaN")),
    "numeric": ("numeric", words("0 1.0 1.00 0.07 -42.5 NaN")),
    "text": ("text", TEXTS[:14]),
    "date": ("date", TIMESTAMPS[:3] + ["infinity"]),
    "timestamp": ("timestamp", TIMESTAMPS),
    "timestamptz": ("timestamptz", TIMESTAMPS),
    "jsonb": ("jsonb", DOCUMENTS[:20]),
    "period": ("interval", ["0", "1 mon", "30 days", "-1 day 2 hours"]),
    "array": ("int8[]", ["{}", "{1}", "{2,NULL,7}"]),
}
# For a table that has no column of the kind.
FROM_ID = {
    "integer": "{id}",
    "float": "({id} / 8::float8)",
    "numeric": "({id} * 0.25)",
    "text": "(CASE {id} % 3 WHEN 0 THEN 'Abc' WHEN 1 THEN '12' END)",
    "date": "(date '1999-10-01' + {id})",
    "timestamp": "(date '1999-10-01' + {id} + interval '150 minutes')",
    "timestamptz": "(date '1999-10-01' + {id})::timestamptz",
    "jsonb": """(CASE WHEN {id} % 2 = 0 THEN jsonb '{"a": [1, 2.50], "b": true}' ELSE '[7, "a"]' END)""",
    "period": "({id} % 9 * interval '5 days 1 hour')",
    "array": "(ARRAY[{id} % 3, 7]::int8[])",
}


def forms(text):
    return [form.strip() for line in text.strip().splitlines() for form in line.split(";")]


FORMS = {
    "integer": forms("""
        {integer} / {divisor}; {integer} % {divisor}; {integer} / nullif({integer}, 0); {integer} % {integer}
        abs({integer}); {integer} & {integer}; {integer} | 5; {integer} # {integer}; {integer}::int2; {integer}::int4
        {float}::int8; {numeric}::int4; {bool}::int; length({text}); octet_length({text}); char_length({text})
        {date} - {date}; scramble({integer}); picky({integer}); strpos({text}, 'b'); scramble({integer}) % {divisor}
        CASE WHEN {text} ~ '^[0-9]{1,4}$' THEN 1 END; ('0' || length({text}))::int; {integer} << 2
        CASE WHEN jsonb_typeof({jsonb}) = 'array' THEN 1 ELSE 0 END; left(nullif({text}, ''), 0 - {count})::int8
        position({text} IN {text}); cardinality({array}); ({array})[{digits}]; width_bucket({integer}, 0, 99, 4)
    """),
    "float": forms("""
        {float} / nullif({float}, 0); {float} / 3; abs({float}); round({float}); floor({float}); ceil({float})
        trunc({float}); {float}::float4; {numeric}::float8; {numeric}::float4; date_part('{field}', {timestamp})
        date_part('{field}', {timestamptz}); sqrt(abs({float})); ln({float}); {integer} / 2.5::float8
        date_part('{span}', {period})
    """),
    "numeric": forms("""
        {numeric} / nullif({numeric}, 0); {numeric} / {divisor}; {numeric} % 0.75; {integer} / 3.0; abs({numeric})
        round({numeric}); round({numeric}, {digits}); trunc({numeric}, {digits}); floor({numeric}); ceil({numeric})
        {float}::numeric; {numeric}::numeric(30, 3); {numeric}::numeric(6, 1); extract({field} FROM {timestamp})
        extract({field} FROM {timestamptz}); extract(year FROM {date}); extract(doy FROM {date}); sign({numeric})
        ({jsonb} ->> 'k2')::numeric; ({jsonb} -> 'k2')::numeric; ({jsonb} ->> '{key}')::numeric
        extract({span} FROM {period})
    """),
    "text": forms("""
        lower({text}); upper({text}); lower({collated}); upper({collated}); substr({text}, {count})
        substring({text} FROM {count} FOR 3); substr({text}, 2, {count}); left({text}, {count}); right({text}, {count})
        {jsonb} ->> '{key}'; {jsonb} ->> {count}; {jsonb} #>> '{path}'; jsonb_typeof({jsonb}); or_empty({text})
        reverse({text}); split_part({text}, 'b', {count}); md5({text}); {text} || 'x'; {text} || {text}; trim({text})
        ltrim({text}, 'a '); rtrim({text}, {text}); replace({text}, 'a', {text}); split_part({text}, {text}, -1)
        concat({text}, {integer}); concat_ws('-', {text}, {text}, {integer}); concat({numeric}, {date}); {integer}::text
        {other}::text; to_char({timestamp}, '{format}'); to_char({timestamptz}, '{format}'); to_char({date}, '{format}')
        initcap({collated}); lpad({text}, {digits}); regexp_replace({text}, '{regex}', '')
        array_to_string({array}, ',')
    """),
    "date": forms("{timestamp}::date; {timestamptz}::date; {date} + {digits}; {date} - {integer}::int4"),
    "timestamp": forms("""
        date_trunc('{unit}', {timestamp}); {timestamp} + interval '{interval}'; {date} - interval '{interval}'
        {timestamptz}::timestamp; {timestamptz} AT TIME ZONE '{zone}'; {date}::timestamp
        date_bin('7 hours', {timestamp}, '2000-01-01')
    """),
    "timestamptz": forms("""
        date_trunc('{unit}', {timestamptz}); date_trunc('{unit}', {timestamptz}, '{zone}'); {date}::timestamptz
        {timestamptz} + interval '{interval}'; {timestamptz} - interval '{interval}'; {timestamp}::timestamptz
        {timestamp} AT TIME ZONE '{zone}'; date_trunc('{unit}', {date})
    """),
    "jsonb": forms(
        "{jsonb} -> '{key}'; {jsonb} -> '{key}'; {jsonb} -> {count}; {jsonb} #> '{path}'; ({jsonb})['{key}'][0]"
    ),
    "period": forms("{timestamp} - {timestamp}; {timestamptz} - {timestamptz}; {period} + {period}; {period} * 2"),
    "array": forms("{array} || {integer}::int8; ARRAY[{integer}, 1]::int8[]; ({array})[1:{digits}]"),
    "bool": forms("""
        {text} ILIKE '{pattern}'; {collated} NOT ILIKE '{pattern}'; {collated} ILIKE '{pattern}'; {text} ^@ 'a'
        starts_with({text}, {text}); {jsonb} ? '{key}'; {jsonb} @> {jsonb}; {jsonb} @> {document}; {integer}::int4::bool
        ({jsonb} ->> 'flag')::bool; {timestamp}::time < '12:00'; {text} ~ '{regex}'; {collated} !~* '{regex}'
        {text} LIKE ANY (ARRAY['{pattern}', '{pattern}']); {collated} ILIKE ALL (ARRAY['{pattern}', '%'])
        {collated} ILIKE {text}; {jsonb} ?| ARRAY['{key}', '{key}']; {jsonb} ?& ARRAY['{key}']; {array} && {array}
        {array} @> {array}; {integer} = ANY ({array})
    """),
}
# Here `{same}` is of the kind that the form gives, and `{other}` of any one kind.
CONDITIONALS = forms("""
    CASE WHEN {bool} THEN {same} END; CASE WHEN {bool} THEN {same} WHEN {bool} THEN {same} ELSE {same} END
    CASE {other} WHEN {other} THEN {same} WHEN {other} THEN {same} END
    CASE {other} WHEN {other} THEN {same} ELSE {same} END
    coalesce({same}, {same}); coalesce({same}, {same}, {same}); nullif({same}, {same})
    greatest({same}, {same}); least({same}, {same}, {same})
""")


class Computed:
    """Draws for one `Expressions`, which has the table and knows how to make an operand."""

    def __init__(self, scope):
        self.scope, self.rng = scope, scope.rng

    def columns(self, kind):
        return [column for column in self.scope.table.columns if column.type.name in COLUMNS[kind]]

    def kind(self, among=tuple(COLUMNS)):
        """Mostly one that the table has a column of."""
        return self.rng.choices(among, [8 if self.columns(kind) else 1 for kind in among])[0]

    def constant(self, kind):
        name, values = CONSTANTS[kind]
        return self.scope.operand(name, lambda: f"{quote(self.rng.choice(values))}::{name}")

    def stored(self, kind, small=False):
        columns = [column for column in self.columns(kind) if not (small and column.large)]
        if not columns:
            return FROM_ID[kind].replace("{id}", f"{self.scope.alias}.id")
        return self.scope.name(self.rng.choice(columns)) + "::text" * (kind == "text")

    def fill(self, form, kind, depth):
        other, seen = self.kind(), set()

        def part(match):
            name = match[1]
            if name in CHOICES:
                return self.rng.choice(CHOICES[name])
            if name == "document":
                return self.constant("jsonb")
            if name == "collated":
                return f"({self.stored('text', small=True)} COLLATE {self.rng.choice(self.scope.table.collations)})"
            wanted = {"same": kind, "other": other}.get(name, name)
            # The first of each comes from the row, so that the whole does.
            is_constant = name in seen and wanted != "bool" and self.scope.chance(0.5)
            seen.add(name)
            return self.constant(wanted) if is_constant else self.draw(wanted, self.rng.randrange(depth))

        return "(" + re.sub(r"\{([a-z]+)\}", part, form) + ")"

    def draw(self, kind, depth):
        if kind == "bool" and (depth == 0 or self.scope.chance(0.6)):
            return self.fill("{other} {comparison} {other}", kind, depth + 1)
        if depth == 0:
            return self.stored(kind)
        return self.fill(self.rng.choice(CONDITIONALS if self.scope.chance(0.3) else FORMS[kind]), kind, depth)

    def call(self, among=tuple(COLUMNS)):
        """Returns an expression that is more than a column, and its kind."""
        kind = self.kind(among)
        return self.draw(kind, self.rng.choice([1, 1, 2, 3])), kind

    def test(self):
        if self.scope.chance(0.3):
            return self.draw("bool", self.rng.choice([1, 2]))
        call, kind = self.call()
        other = self.constant(kind) if self.scope.chance(0.6) else self.stored(kind)
        return f"{call} {self.rng.choice(CHOICES['comparison'])} {other}"
