"""A costly plan's expressions are compiled only if the server runs them for many rows."""

from extension import AGGREGATE, FORCE_JIT, JIT_SETTINGS, ExtensionTest, explain, nodes

PARTITIONS = 20


class Jit(ExtensionTest):
    SETUP = (
        "CREATE TABLE m (day int, k int, v int) PARTITION BY LIST (day)",
        *(f"CREATE TABLE m{day} PARTITION OF m FOR VALUES IN ({day})" for day in range(PARTITIONS)),
        f"INSERT INTO m SELECT g % {PARTITIONS}, g % 7, g % 1000 FROM generate_series(1, 20000) g",
        "INSERT INTO m SELECT 0, g % 7, g % 1000 FROM generate_series(1, 300000) g",
        "ANALYZE m",
    )

    def functions(self, query):
        """How many are compiled. Only the server that HEAPSCAN_FORCE_JIT asks for is sure to have a compiler."""
        self.sql("SET heapscan.adaptive = on", *(f"SET {name} = {value}" for name, value in JIT_SETTINGS.items()))
        self.same(query, AGGREGATE)
        plan = explain(self.session, query, "ANALYZE")
        self.assertTrue(nodes(plan, AGGREGATE))
        self.assertTrue("JIT" in plan or not FORCE_JIT)
        return plan.get("JIT", {}).get("Functions", 0)

    def test_replaced_nodes_are_not_compiled(self):
        query = "SELECT k, round(avg(v) FILTER (WHERE v > 500), 2) FROM m WHERE v > 10 AND {} GROUP BY 1 ORDER BY 1"
        batched, row_by_row = (self.functions(query.format(qual)) for qual in ("k <> 3", "k < pg_column_size(v)"))
        self.assertLess(batched, 4)
        # One partition has enough rows.
        self.assertIn(row_by_row - batched, range(1, PARTITIONS) if batched else [0])
