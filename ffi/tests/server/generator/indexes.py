"""Indexes of every kind on a table, and conditions that a bitmap scan can use them for."""

ONLY_BITMAP_SCANS = {"enable_seqscan": "off", "enable_indexscan": "off", "enable_indexonlyscan": "off"}


class Indexes:
    """Each kind is an index's definition, and conditions in which `#` is the table's alias and `?` a number."""

    ON_ID = {
        "(id)": ["#.id < ?", "#.id > ?", "#.id > 9", "#.id BETWEEN 20 AND ?", "#.id IN (3, ?, 70, ?, NULL)"],
        "((id % 5), (id % 64) DESC)": [
            "#.id % 5 = ? % 5",
            "#.id % 64 < ? % 64",
            "#.id % 5 IN (1, 3) AND #.id % 64 > 9",
        ],
        "((id / 10)) WHERE id % 3 > 0": ["#.id / 10 < ? AND #.id % 3 > 0", "#.id % 3 > 0"],
        "USING hash ((id % 4))": ["#.id % 4 = ? % 4", "#.id % 4 = ANY (ARRAY[1, ? % 4])"],
        "USING brin ((id + 1)) WITH (pages_per_range = 2)": ["#.id + 1 < ?", "#.id + 1 BETWEEN ? AND 2000"],
        "USING gin ((ARRAY[id % 3, id % 7]))": [
            "ARRAY[#.id % 3, #.id % 7] && ARRAY[1, ? % 7]",
            "ARRAY[#.id % 3, #.id % 7] <@ ARRAY[0, 1, 2, ? % 7]",
        ],
        "USING gist (circle(point(id, id % 9), 2))": ["circle(point(#.id, #.id % 9), 2) && circle(point(50, 0), ?)"],
        "USING spgist (int4range(id, id + 5))": ["int4range(#.id, #.id + 5) && int4range(0, ?)"],
    }

    def __init__(self, rng, session, table):
        self.rng, self.table, self.conditions, self.columns = rng, table, [], []
        self.btrees = []
        plain, *others = self.ON_ID
        for definition in [plain, *rng.sample(others, rng.choice([2, 4, 7]))]:
            session.run(f"CREATE INDEX ON {table.name} {definition}")
            self.conditions += self.ON_ID[definition]
        small = [column for column in table.columns if not column.large]
        # Most columns stay without one, so that most updates make HOT chains.
        for column in rng.sample(small, min(len(small) // 2, 3)):
            method = "gin" if column.type.family == "jsonb" else rng.choice(["btree", "btree", "hash", "brin"])
            # Not every type has every method.
            if not session.attempt(f"CREATE INDEX ON {table.name} USING {method} ({column.name})"):
                self.columns.append(column)
                self.btrees += [column] * (method == "btree")

    def _one(self, scope):
        rng = self.rng
        if self.columns and scope.chance(0.35):
            column = rng.choice(self.columns)
            operator = "@>" if column.type.family == "jsonb" else rng.choice(["=", "<", ">="])
            return f"{scope.name(column)} {scope.one_of({f'{operator} {scope.counterpart(column)}': 6, 'IS NULL': 1})}"
        first, *rest = rng.choice(self.conditions).replace("#", scope.alias).split("?")
        numbers = (scope.some_id() for _ in rest)
        return first + "".join(number + text for number, text in zip(numbers, rest, strict=True))

    def condition(self, scope):
        form = scope.one_of({"{}": 5, "{} AND {}": 3, "({} OR {})": 3, "({} OR {} AND {})": 1, "({} OR {}) AND {}": 1})
        return form.format(*(f"({self._one(scope)})" for _ in range(form.count("{}"))))
