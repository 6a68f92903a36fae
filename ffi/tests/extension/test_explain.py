"""What EXPLAIN shows: how each qual runs, which columns are deformed, and the counters."""

from extension import AGGREGATE, PARALLEL, SCAN, ExtensionTest, explain, nodes
from support import fastest_backend

FILTERS = ("Native Filter", "Scalar Filter", "Partly Native Filter")


def user_operator(symbol, name, properties):
    return (
        f"CREATE FUNCTION {name}(int, int8) RETURNS bool LANGUAGE internal {properties} AS 'int48lt'",
        f"CREATE OPERATOR {symbol} (LEFTARG = int, RIGHTARG = int8, FUNCTION = {name})",
    )


class Explain(ExtensionTest):
    SETUP = (
        """CREATE TABLE t AS SELECT g AS id, g % 10 AS k, 'v' || g AS s, g * interval '1 s' AS span, g / 4.0 AS n
           FROM generate_series(1, 5000) g""",
        "CREATE TABLE u AS SELECT g AS id, g AS other FROM generate_series(1, 20) g",
        "VACUUM ANALYZE t, u",
        *user_operator("<<<", "safe", "IMMUTABLE STRICT LEAKPROOF"),
        *user_operator("<#<", "leaky", "IMMUTABLE STRICT"),
        *user_operator("<@<", "changing", "STABLE STRICT LEAKPROOF"),
        *user_operator("<&<", "lenient", "IMMUTABLE LEAKPROOF"),
    )

    def filters(self, condition):
        query = f"SELECT id FROM t WHERE {condition}"
        self.assertNotRegex(self.same(query), "^ERROR")
        node = self.node(query, options="COSTS off")
        return tuple(node.get(label) for label in FILTERS)

    def test_text_format(self):
        query = "SELECT count(*) FROM t WHERE k < 5 AND span > '100 s' AND id % pg_column_size(k) <> 1"
        quiet = "COSTS off, TIMING off, SUMMARY off, BUFFERS off"
        lines = [line.strip() for line in self.sql(f"EXPLAIN (ANALYZE, {quiet}) {query}").splitlines()]
        self.assertRegex(lines[0], r"^Custom Scan \(HeapBatchAggregate\) \(actual rows=1(\.00)? loops=1\)")
        self.assertRegex(lines[1], r"^->  Custom Scan \(HeapBatchScan\) on t \(actual rows=1960(\.00)? loops=1\)")
        self.assertEqual(
            lines[2:10],
            [
                "Native Filter: (k < 5)",
                "Scalar Filter: (span > '00:01:40'::interval)",
                "Row-by-Row Filter: ((id % pg_column_size(k)) <> 1)",
                "Folds into Aggregate: true",
                f"Backend: {fastest_backend()}",
                f"Pages: {self.pages_of('t')}",
                "Rows Removed by Filter: 3040",
                "Rows Handed Back: 0",
            ],
        )

    def test_explain_alone_reads_nothing(self):
        self.sql("BEGIN")
        node = self.node("SELECT sum(id) FROM t", options="VERBOSE")
        self.assertEqual((node["Relation Name"], node["Schema"], node.get("Pages")), ("t", "public", None))
        self.assertEqual(self.sql("SELECT pg_stat_get_xact_numscans('t'::regclass)"), "0")

    def test_quals_keep_their_order(self):
        self.assertEqual(self.filters("id <#< 9 AND k = 1"), ("(k = 1)", None, "(id <#< '9'::bigint)"))
        self.assertEqual(self.filters("k > 1 AND id <#< 9"), ("(k > 1)", None, "(id <#< '9'::bigint)"))
        self.assertEqual(self.filters("id <<< 9 AND k > 1"), ("(k > 1)", "(id <<< '9'::bigint)", None))

    def test_a_users_function_runs_ahead_only_if_it_is_harmless(self):
        for operator in ("<#<", "<@<", "<&<"):
            self.assertEqual(self.filters(f"id {operator} 9"), (None, None, f"(id {operator} '9'::bigint)"))

    def test_operands(self):
        self.sql("SET my.bound = 7", "SET plan_cache_mode = force_generic_plan")
        for condition in ["id < current_setting('my.bound')::int", "id < (SELECT 7)", "id = ANY (ARRAY(SELECT 7))"]:
            native, scalar, by_row = self.filters(condition)
            self.assertTrue(native and not scalar and not by_row, condition)
            self.assertEqual(self.node(f"SELECT id FROM t WHERE {condition}")["Rows Handed Back"], 0)
        self.sql("PREPARE p(int, interval) AS SELECT id FROM t WHERE id < $1 AND span > $2")
        node = self.node("EXECUTE p(7, '3 s')")
        self.assertEqual([node[key] for key in (*FILTERS[:2], "Actual Rows")], ["(t.id < $1)", "(t.span > $2)", 3])
        self.assertEqual(node["Rows Handed Back"], 0)
        self.assertEqual(self.same("EXECUTE p(7, NULL)"), "")

    def test_counters_are_the_servers(self):
        for settings in ([], PARALLEL):
            self.sql(*settings)
            for query in ["SELECT s FROM t WHERE k = 3 AND id % 3 = 0", "SELECT sum(n) FROM t WHERE k < 3"]:
                stock, batched = self.off_and_on(lambda query=query: explain(self.session, query, "ANALYZE"))
                (theirs,), (ours,) = nodes(stock, "Seq Scan"), nodes(batched, SCAN)
                for counter in ("Actual Rows", "Rows Removed by Filter"):
                    totals = [node[counter] * node["Actual Loops"] for node in (ours, theirs)]
                    self.assertAlmostEqual(*totals, delta=3 if settings else 0)
                self.assertEqual(ours["Pages"], self.pages_of("t"))

    def test_having_is_the_aggregates_filter(self):
        node = self.node("SELECT sum(id) + 1 FROM t HAVING count(*) < 3", AGGREGATE)
        self.assertEqual((node["Filter"], node["Rows Removed by Filter"]), ("((count(*)) < 3)", 1))

    def test_only_needed_columns_are_deformed(self):
        self.sql("SET enable_mergejoin = off")
        for query, physical, columns in [
            ("SELECT count(*) FROM t", False, []),
            ("SELECT s FROM t WHERE id < 9", False, ["id", "s"]),
            ("SELECT sum(n) FILTER (WHERE k = 1) FROM t", True, ["k", "n"]),
            ("SELECT max(s) FROM t GROUP BY k ORDER BY k", True, ["k", "s"]),
            ("SELECT t.span FROM t JOIN u ON u.id = t.k", True, ["k", "span"]),
            ("SELECT t FROM t", False, ["id", "k", "s", "span", "n"]),
        ]:
            (node,) = [n for n in nodes(explain(self.session, query, "VERBOSE"), SCAN) if n["Relation Name"] == "t"]
            self.assertEqual(node["Deformed Columns"], columns, query)
            if physical:
                self.assertEqual(len(node["Output"]), 5, query)
            self.same(query)

    def test_quals_beyond_the_limits_are_left_to_the_server(self):
        def deep(levels):
            return "id" + " + 1" * levels + " < 300"

        def wide(terms):
            return " OR ".join(f"id + {term} = 7" for term in range(terms))

        self.sql("SET jit = off")  # Compiling thousands of terms takes minutes.
        for within, beyond in [(deep(100), deep(200)), (wide(1000), wide(2100))]:
            self.assertEqual([bool(shown) for shown in self.filters(f"k < 8 AND ({within})")], [True, False, False])
            self.assertEqual(self.filters(f"k < 8 AND ({beyond})"), ("(k < 8)", None, None))
            self.assertNotRegex(self.same(f"SELECT sum(id + k) FROM t WHERE {beyond}"), "^ERROR")

    def test_an_overlong_list_is_left_to_the_server(self):
        query = "SELECT count(*) FROM u WHERE id = ANY ((SELECT array_fill(3, ARRAY[{}]))::int[]) "
        self.sql("SET jit = off")
        self.assertEqual(self.node(query.format(4194304))["Rows Handed Back"], 0)
        self.assertEqual(self.node(query.format(4194305))["Rows Handed Back"], 20)
        self.assertEqual(self.sql(query.format(4194305)), "1")
