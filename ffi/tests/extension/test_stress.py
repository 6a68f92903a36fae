"""Writers move amounts between rows while VACUUM runs, and every reader finds the same sum."""

import re

from extension import AGGREGATE, PARALLEL, ExtensionTest
from support import seeds

ACCOUNTS, BALANCE = 3000, 1000
PICK = f"""\\set a random(1, {ACCOUNTS // 2})
\\set b random({ACCOUNTS // 2 + 1}, {ACCOUNTS})
\\set amount random(1, 500)
"""
TAKE = "UPDATE accounts SET balance = balance - :amount WHERE id = :a;"
GIVE = "UPDATE accounts SET balance = balance + :amount, note = repeat('n', :amount % 90) WHERE id = :b;"
EXTEND = "INSERT INTO accounts SELECT -random() * 1e15, 1, repeat('n', 900) FROM generate_series(1, 60);"
FOLDED = "SELECT count(*), sum(balance) FROM accounts WHERE balance > -1000000"
BY_ROW = "SELECT count(*), sum(balance / 1) FROM accounts WHERE note LIKE '%'"

BY_BITMAP = "SELECT count(*), sum(balance) FROM accounts WHERE id < 900 OR id >= 700"
BITMAPS = ["SET enable_seqscan = off", "SET enable_indexscan = off", "SET min_parallel_index_scan_size = 0"]


def with_settings(settings, script):
    return "BEGIN;" + "".join(f"{each.replace('SET', 'SET LOCAL')};" for each in settings) + f"\n{script}END;"


def checked(query):
    """pgbench fails the run when a script divides by zero."""
    right = f":count = {ACCOUNTS} AND :sum = {ACCOUNTS * BALANCE}"
    return f"{query} \\gset\n\\set ok 1 / CASE WHEN {right} THEN 1 ELSE 0 END\n"


# Each script with its weight. Writers lock the lower account first, so they cannot deadlock.
SCRIPTS = {
    "transfer": (30, f"{PICK}BEGIN; {TAKE} {GIVE} COMMIT;"),
    "abort": (5, f"{PICK}BEGIN; {TAKE} ROLLBACK;"),
    "savepoints": (8, f"{PICK}BEGIN; SAVEPOINT s; {TAKE} SAVEPOINT t; {GIVE} ROLLBACK TO t; {GIVE} COMMIT;"),
    "multixact": (8, f"{PICK}BEGIN; SELECT FROM accounts WHERE id = :a FOR KEY SHARE; SAVEPOINT s; {TAKE} {GIVE} END;"),
    "extend": (
        2,
        f"BEGIN; {EXTEND} ROLLBACK;",
    ),
    "vacuum": (2, "VACUUM (SKIP_LOCKED, TRUNCATE false) accounts;"),
    "freeze": (1, "VACUUM (SKIP_LOCKED, TRUNCATE false, FREEZE) accounts;"),
    "folded": (15, checked(FOLDED)),
    "by_row": (8, checked(BY_ROW)),
    "own_writes": (4, f"{PICK}BEGIN; {TAKE} {GIVE}\n{checked(FOLDED)}COMMIT;"),
    "old_snapshot": (
        3,
        f"BEGIN ISOLATION LEVEL REPEATABLE READ;\n{checked(FOLDED)}\\sleep 5 ms\n{checked(BY_ROW)}END;",
    ),
    "parallel": (1, with_settings(PARALLEL, checked(FOLDED))),
    "bitmap": (10, with_settings(BITMAPS, checked(BY_BITMAP))),
    "parallel_bitmap": (1, with_settings([*BITMAPS, *PARALLEL], checked(BY_BITMAP))),
}


class Stress(ExtensionTest):
    SETUP = (
        "CREATE TABLE accounts (id int8 PRIMARY KEY, balance int8, note text)",
        f"INSERT INTO accounts SELECT g, {BALANCE}, '' FROM generate_series(1, {ACCOUNTS}) g",
    )

    def test_the_sum_never_changes(self):
        files = []
        for name, (weight, script) in SCRIPTS.items():
            path = self.cluster.folder / f"{name}.sql"
            path.write_text(script.replace("; ", ";\n").replace(";SET", ";\nSET"))
            files += ["-f", f"{path}@{weight}"]
        for seed in seeds(1):
            self.node(FOLDED, AGGREGATE)
            self.node(BY_ROW)
            arguments = ["-n", "-c", "6", "-j", "2", "-t", "400", f"--random-seed={seed}", *files]
            report = self.cluster.client("pgbench", *arguments, database=self.database)
            self.assertIn("actually processed: 2400/2400", report)
            self.assertEqual(len(re.findall(r"^ - [1-9]\d* transactions", report, re.MULTILINE)), len(SCRIPTS), report)
        self.assertEqual(self.same(FOLDED, AGGREGATE), f"{ACCOUNTS}|{ACCOUNTS * BALANCE}")
        self.sql(*BITMAPS)
        self.assertGreater(self.node(BY_BITMAP)["Index Pages Batched"], 0)
        self.assertGreater(int(self.sql(f"SELECT count(*) FROM accounts WHERE balance <> {BALANCE}")), 100)
