"""The right to call a function is checked when a statement starts, as the server does, and never again."""

from extension import AGGREGATE, SCAN, ExtensionTest, explain, nodes

QUERIES = [
    "SELECT k, count(DISTINCT id), sum(weight(id)) FROM t GROUP BY k",
    "SELECT id, sum(weight(id)), count(*) FROM t GROUP BY id",
    "SELECT k, max(repeat('x', 600) || weight(id)), sum(weight(id) * 1e100) FROM t GROUP BY k ORDER BY k",
    "SELECT id FROM t WHERE id > 0 AND weight(id) = 1 AND k < 2",
]


class Rights(ExtensionTest):
    SETUP = (
        "CREATE ROLE rights_reader",
        "CREATE TABLE t AS SELECT g AS id, g % 3 AS k FROM generate_series(1, 10000) g",
        "GRANT SELECT ON t TO rights_reader",
        "CREATE FUNCTION weight(i int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN i % 5; END'",
        "REVOKE EXECUTE ON FUNCTION weight FROM PUBLIC",
        """CREATE FUNCTION open_report(c refcursor, query text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
           AS 'BEGIN OPEN c FOR EXECUTE query; END'""",
        "ANALYZE t",
    )

    def same_steps(self, *steps):
        """Each step's lines in order, in a transaction that is rolled back."""

        def run():
            self.sql("BEGIN")
            outputs = [sorted(self.session.attempt(step).split("\n")) for step in steps]
            self.sql("ROLLBACK")
            return outputs

        stock, batched = self.off_and_on(run)
        self.assertEqual(batched, stock, steps)
        return stock

    def assert_fetched(self, query, *opening):
        self.assertTrue(nodes(explain(self.session, query), AGGREGATE if "GROUP" in query else SCAN), query)
        for fetches in (["FETCH ALL FROM c"], ["MOVE 2 FROM c"], []):
            self.assertNotIn("ERROR", str(self.same_steps(*opening, *fetches, "CLOSE c")), query)

    def test_a_definers_cursor_is_fetched_and_explained_by_its_caller(self):
        self.sql(
            "LOAD 'auto_explain'",
            "SET auto_explain.log_min_duration = 0",
            "SET auto_explain.log_nested_statements = on",
        )
        for query in QUERIES:
            self.assert_fetched(query, "SET ROLE rights_reader", f"SELECT open_report('c', $${query}$$)")

    def test_a_right_is_revoked_while_a_cursor_is_open(self):
        for query in QUERIES:
            grant = ["GRANT EXECUTE ON FUNCTION weight TO rights_reader", "SET ROLE rights_reader"]
            revoke = ["RESET ROLE", "REVOKE EXECUTE ON FUNCTION weight FROM rights_reader", "SET ROLE rights_reader"]
            self.assert_fetched(query, *grant, f"DECLARE c CURSOR FOR {query}", *revoke)

    def test_every_function_of_an_aggregate_is_checked(self):
        for function, query in [
            ("int4eq", "SELECT k, count(*) FROM t GROUP BY k"),
            ("int4eq", "SELECT DISTINCT k FROM t"),
            ("int4eq", "SELECT count(DISTINCT k) FROM t"),
            ("sum(int)", "SELECT sum(k) FROM t"),
            ("int4pl", "SELECT sum(k + 1) FROM t"),
        ]:
            for hashes in ("on", "off"):
                self.sql(f"SET enable_hashagg = {hashes}")
                self.assertTrue(nodes(explain(self.session, query), AGGREGATE))
                outputs = self.same_steps(
                    f"REVOKE EXECUTE ON FUNCTION {function} FROM PUBLIC", "SET ROLE rights_reader", query
                )
                self.assertEqual("permission denied" in str(outputs), "(DISTINCT" not in query, query)
