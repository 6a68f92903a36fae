"""Scans that stop, skip, turn and start over: cursors, OFFSET and rescans."""

from random import Random

from extension import AGGREGATE, ExtensionTest, explain, nodes
from support import seeds


def random_moves(rng, count):
    """Mostly short steps, so that the cursor turns within batches and pages as well as between them."""
    for _ in range(count):
        distance = rng.choice([0, 1, 1, 2, 3, 63, 64, 65, rng.randrange(400), rng.randrange(9000)])
        direction = rng.choice(["FORWARD", "BACKWARD"])
        yield rng.choice([f"MOVE {direction} {distance}"] * 5 + [f"MOVE ABSOLUTE {distance}", "MOVE LAST"]) + " IN c"
        yield f"FETCH {rng.choice(['FORWARD', 'BACKWARD'])} {rng.randrange(1, 4)} FROM c"


class Cursors(ExtensionTest):
    SETUP = (
        "CREATE TABLE t AS SELECT g AS id, g % 10 AS k, 'v' || g AS s FROM generate_series(1, 12000) g",
        "DELETE FROM t WHERE id BETWEEN 1000 AND 1700 OR id % 97 = 0",
        "VACUUM ANALYZE t",
    )

    def through_cursor(self, query, moves):
        def walk():
            self.sql("BEGIN", f"DECLARE c SCROLL CURSOR FOR {query}")
            seen = [self.session.attempt(move) for move in moves]
            self.sql("ROLLBACK")
            return seen

        stock, batched = self.off_and_on(walk)
        self.assertEqual(batched, stock)
        self.assertFalse(nodes(explain(self.session, f"DECLARE c SCROLL CURSOR FOR {query}"), "Materialize"))
        self.node(f"DECLARE c SCROLL CURSOR FOR {query}", options="COSTS off")
        return batched

    def test_random_turns(self):
        for seed in seeds(2):
            for query in [
                "TABLE t",
                "SELECT s FROM t WHERE k < 3 AND id % 7 > 0",
                "SELECT id FROM t WHERE id > 5000 AND k = (SELECT 4)",
                "SELECT id FROM t WHERE k > 2 OFFSET 300 LIMIT 5000",
            ]:
                with self.subTest(seed=seed, query=query):
                    seen = self.through_cursor(query, list(random_moves(Random(seed), 150)))
                    self.assertGreater(len(set(seen)), 50)

    def test_turning_does_not_evaluate_an_operand_early(self):
        """The batch has seen a row that needs the failing subquery, but the cursor turns before it."""
        first = int(self.sql("SELECT id FROM t WHERE ctid = '(1,1)'"))
        query = f"SELECT id FROM t WHERE id < {first + 9} OR k = (SELECT generate_series(1, 2))"
        moves = [f"FETCH ABSOLUTE {first - 1} FROM c", "MOVE BACKWARD 5 IN c", "FETCH 6 FROM c", "FETCH 20 FROM c"]
        seen = self.through_cursor(query, moves)
        self.assertEqual([text.startswith("ERROR 21000") for text in seen], [False, False, False, True])

    def test_offset(self):
        for offset in (0, 1, 63, 64, 65, 185, 4000, 5618, 5619, 20000):
            self.same(f"SELECT id, s FROM t WHERE k < 5 OFFSET {offset} LIMIT 3")
        self.same("SELECT id FROM t WHERE id % 3 = 0 OFFSET 2000 LIMIT 2")
        self.same("SELECT (SELECT id FROM t OFFSET g * 700 LIMIT 1) FROM generate_series(0, 20) g")
        node = self.node("SELECT id FROM t OFFSET 5000 LIMIT 2")
        self.assertEqual((node["Skips Offset"], node["Actual Rows"]), (True, 5002))

    def test_offset_still_computes_what_could_be_noticed(self):
        self.assertRegex(self.same("SELECT 1 / (id - 50) FROM t OFFSET 5000"), "^ERROR 22012")
        self.assertFalse(self.node("SELECT id + 1 FROM t OFFSET 5000")["Skips Offset"])
        self.sql("CREATE TEMP SEQUENCE calls")
        self.assertEqual(self.sql("SELECT nextval('calls') FROM t OFFSET 5000 LIMIT 1"), "5001")

    def test_rescans_see_new_parameters(self):
        outer = "FROM (VALUES (1), (NULL), (7), (7), (20)) v (x)"
        self.same(f"SELECT (SELECT sum(id) FROM t WHERE k = x AND s IN ('v1', 'v7', 'v17')) {outer}", AGGREGATE)
        self.same(f"SELECT (SELECT sum(id * x) FILTER (WHERE k > x) FROM t WHERE id < 5000) {outer}", AGGREGATE)
        self.same(f"SELECT (SELECT count(*) FROM t WHERE id > 9 AND k = (SELECT x + 1)) {outer}", AGGREGATE)
        self.same(f"SELECT (SELECT s FROM t WHERE k = ANY (ARRAY[x, 9]) AND id > 500 LIMIT 1) {outer}")
        self.same(f"SELECT l.* {outer}, LATERAL (SELECT id FROM t WHERE k = x OFFSET 70 LIMIT 2) l")
