"""Settings that change in the middle of a scan, and plans that outlive what they were made for."""

from extension import AGGREGATE, SCAN, ExtensionTest, explain, nodes

TENANT = "current_setting('app.tenant')::int"
OWN_ROWS = f"FROM doc WHERE tenant = {TENANT}"
SWITCH = "set_config('app.tenant', (i / 30 % 3)::text, false)"


class ChangingSettings(ExtensionTest):
    SETUP = (
        "CREATE TABLE doc AS SELECT g AS id, g % 3 AS tenant FROM generate_series(1, 3000) g",
        f"CREATE FUNCTION switch(i int) RETURNS int LANGUAGE sql VOLATILE AS $$ SELECT {SWITCH}::int $$",
        f"CREATE FUNCTION sly(i int) RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN {SWITCH}; END $$",
        f"CREATE FUNCTION tenant() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN {TENANT}; END $$",
        "CREATE FUNCTION step(s int, i int) RETURNS int LANGUAGE sql VOLATILE AS 'SELECT s + i + 0 * switch(i)'",
        "CREATE AGGREGATE switching_sum(int) (sfunc = step, stype = int, initcond = '0')",
        "CREATE FUNCTION on_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM switch(NEW.id); RETURN NEW; END'",
        "CREATE TABLE plain (serial serial, id int)",
        "CREATE TABLE triggered (id int)",
        "CREATE TRIGGER t BEFORE INSERT ON triggered FOR EACH ROW EXECUTE FUNCTION on_row()",
        "CREATE TABLE checked (id int CHECK (switch(id) >= 0))",
        "CREATE DOMAIN switching AS int CHECK (switch(VALUE) >= 0)",
        "CREATE DOMAIN derived AS switching",
        "CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
        "CREATE TABLE typed (id switching)",
        "CREATE FUNCTION idle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
        "CREATE TABLE watched (id int)",
        "CREATE TRIGGER t AFTER INSERT ON watched FOR EACH ROW WHEN (switch(NEW.id) < 0) EXECUTE FUNCTION idle()",
        "CREATE FUNCTION once() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM switch(60); RETURN NULL; END'",
        "CREATE TABLE announced (id int)",
        "CREATE TRIGGER t BEFORE INSERT ON announced EXECUTE FUNCTION once()",
        "CREATE FUNCTION other() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN switch(60); END'",
        f"""CREATE FUNCTION inlined() RETURNS SETOF int LANGUAGE sql STABLE
            AS $$ SELECT id + 0 * switch(id) {OWN_ROWS} $$""",
        f"CREATE FUNCTION own_ids() RETURNS SETOF int LANGUAGE sql STABLE AS $$ SELECT id {OWN_ROWS} $$",
        "CREATE FUNCTION defaulted(i int, n int = switch(60)) RETURNS int LANGUAGE internal IMMUTABLE AS 'int4larger'",
        """CREATE TABLE hours AS SELECT timestamptz '2020-01-01 00:00+00' + g * interval '1 hour' AS t
           FROM generate_series(-24, 24) g""",
        "CREATE ROLE one",
        "CREATE ROLE two",
        "CREATE TABLE owned (id, owner) AS SELECT g, (ARRAY['one', 'two'])[1 + g % 2] FROM generate_series(1, 3000) g",
        "GRANT SELECT ON owned TO one, two",
        "ALTER TABLE owned ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY own ON owned USING (owner = current_user)",
    )

    def same_outputs(self, *statements):
        """Each statement's output, in a transaction that is rolled back, whether or not the scan adapts."""

        def run():
            self.sql("BEGIN", "SET app.tenant = '1'")
            outputs = [self.session.attempt(statement) for statement in statements]
            self.sql("ROLLBACK")
            return outputs

        for adaptive in ("on", "off"):
            self.sql(f"SET heapscan.adaptive = {adaptive}")
            stock, batched = self.off_and_on(run)
            self.assertEqual(batched, stock, statements)
        return stock

    def test_a_function_of_the_statement_changes_it(self):
        self.sql("SET app.tenant = '1'")
        unchanged = self.same_outputs(f"SELECT sum(id) {OWN_ROWS}")
        for query in [
            f"SELECT sum(id) FROM (SELECT id, switch(id) {OWN_ROWS}) s",
            f"SELECT sum(id + 0 * n) FROM (SELECT id, sly(id) AS n {OWN_ROWS} OFFSET 0) s",
            f"SELECT sum(id) {OWN_ROWS} AND switch(id) >= 0",
            f"SELECT sum(id) FILTER (WHERE tenant = {TENANT}) FROM doc WHERE switch(id) >= 0",
            f"SELECT sum(id + 0 * n) FROM (SELECT id {OWN_ROWS}) s, LATERAL switch(id) n",
            f"SELECT switching_sum(id) {OWN_ROWS}",
            f"WITH w AS (INSERT INTO triggered SELECT id {OWN_ROWS} RETURNING id) SELECT sum(id) FROM w",
            f"WITH w AS (INSERT INTO checked SELECT id {OWN_ROWS} RETURNING id) SELECT sum(id) FROM w",
            f"WITH w AS (INSERT INTO typed SELECT id {OWN_ROWS} RETURNING id) SELECT sum(id) FROM w",
            f"WITH w AS (INSERT INTO watched SELECT id {OWN_ROWS} RETURNING id) SELECT sum(id) FROM w",
            f"WITH w AS (INSERT INTO announced VALUES (0) RETURNING id) SELECT sum(id + (TABLE w)) {OWN_ROWS}",
            f"SELECT sum(id::derived) {OWN_ROWS}",
            f"SELECT sum((ARRAY[id]::switching[])[1]) {OWN_ROWS}",
            f"SELECT sum(id + 0 * other()) {OWN_ROWS}",
            f"SELECT sum(defaulted(id)) {OWN_ROWS}",
            "SELECT sum(id) FROM inlined() id",
            f"SELECT sum(id + 0 * n) FROM (SELECT id, sly(id) AS n {OWN_ROWS} UNION ALL SELECT 0, 0) s",
            f"""SELECT sum(n) FROM (SELECT id + 0 * sly(id) AS n, tenant FROM doc UNION ALL TABLE doc) s
                WHERE tenant = {TENANT}""",
            f"SELECT sum(id + 0 * (SELECT sly(id))) {OWN_ROWS}",
            f"SELECT sum(id) {OWN_ROWS} AND EXISTS (SELECT FROM hours WHERE sly(id) >= 0 OFFSET 0)",
        ]:
            with self.subTest(query):
                outputs = self.same_outputs(query)
                self.assertRegex(outputs[0], r"^\d+$")
                self.assertNotEqual(outputs, unchanged)
                self.assertTrue(nodes(explain(self.session, query), SCAN))

    def test_a_domain_gets_its_check_after_planning(self):
        self.sql("SET app.tenant = '1'", "CREATE DOMAIN late AS int NOT NULL")
        self.sql(f"PREPARE p AS SELECT sum(id::late) {OWN_ROWS}", "EXECUTE p")
        self.sql("ALTER DOMAIN late ADD CHECK (switch(VALUE) >= 0)")
        self.assertEqual(self.same_outputs("EXECUTE p"), ["1600600"])

    def test_it_changes_between_two_fetches(self):
        for condition in (f"tenant = {TENANT}", f"id > 0 AND tenant = {TENANT}", f"tenant = ANY (ARRAY[{TENANT}])"):
            outputs = self.same_outputs(
                f"DECLARE c SCROLL CURSOR FOR SELECT id FROM doc WHERE {condition} OFFSET 1",
                "MOVE 500 IN c",
                "SET app.tenant = '2'",
                "FETCH 2 FROM c",
                "MOVE 200 IN c",
                "SET app.tenant = '0'",
                "FETCH BACKWARD 2 FROM c",
                "SET app.tenant = 'none'",
                "FETCH 1 FROM c",
            )
            self.assertEqual([outputs[3], outputs[6]], ["1502\n1505", "2103\n2100"])
            self.assertRegex(outputs[8], "^ERROR 22P02")

    def test_the_role_changes_between_two_fetches(self):
        steps = ("SET ROLE one", "DECLARE c CURSOR FOR SELECT id FROM owned", "MOVE 500 IN c", "SET ROLE two")
        self.assertEqual(self.same_outputs(*steps, "FETCH 2 FROM c")[-1], "1001\n1003")

    def test_the_time_zone_changes_between_rescans(self):
        counts = """SELECT (SELECT count(*) FROM hours WHERE t < date '2020-01-01' AND zone <> '')
                    FROM (SELECT {} AS zone FROM unnest('{{UTC,Asia/Tokyo}}'::text[]) n OFFSET 0) s"""
        self.assertEqual(self.same_outputs(counts.format("set_config('timezone', n, true)")), ["24\n15"])
        steps = (f"DECLARE c CURSOR FOR {counts.format('n')}", "FETCH c", "SET timezone = 'Asia/Tokyo'", "FETCH c")
        self.assertEqual(self.same_outputs(*steps)[1::2], ["24", "15"])

    def test_a_stable_function_breaks_its_word(self):
        count = "set_config('app.tenant', (current_setting('app.tenant')::int + 1)::text, false)::int"
        self.sql(f'CREATE FUNCTION pg_temp."Count Up"() RETURNS int LANGUAGE sql STABLE RETURN {count}')
        self.sql(f"CREATE TEMP VIEW counting AS SELECT {count} AS n", "CREATE TEMP SEQUENCE numbers")
        self.sql(
            f"CREATE FUNCTION pg_temp.step(int, int) RETURNS int LANGUAGE sql RETURN {count}",
            "CREATE OPERATOR pg_temp.<=> (leftarg = int, rightarg = int, function = pg_temp.step)",
            "CREATE AGGREGATE pg_temp.counted(int) (sfunc = pg_temp.step, stype = int, initcond = '0')",
            f"CREATE FUNCTION pg_temp.same(n int = {count}) RETURNS int LANGUAGE sql STABLE RETURN n",
        )
        for body in [
            f"plpgsql AS $$ BEGIN RETURN {count.upper()}; END $$",
            f"sql AS $$ SELECT {count} $$",
            f"sql RETURN {count}",
            'plpgsql AS $$ BEGIN /* " */ RETURN pg_temp."Count Up" (); END $$',
            "plpgsql AS $$ BEGIN RETURN (SELECT n FROM counting); END $$",
            "plpgsql AS $$ DECLARE n int; BEGIN EXECUTE 'TABLE count' || 'ing' INTO n; RETURN n; END $$",
            "plpgsql AS $$ BEGIN RETURN nextval('numbers') + 1; END $$",
            "plpgsql AS $$ BEGIN RETURN 1 OPERATOR(pg_temp.<=>)-1; END $$",
            "plpgsql AS $$ BEGIN RETURN pg_temp.same(); END $$",
            "plpgsql AS $$ BEGIN RETURN (SELECT pg_temp.counted(1)); END $$",
        ]:
            self.sql(f"CREATE OR REPLACE FUNCTION pg_temp.next() RETURNS int STABLE LANGUAGE {body}")
            # Planning calls it too.
            opening = "DECLARE c CURSOR FOR SELECT count(*) FROM doc WHERE id + 1 = pg_temp.next()"
            reset = "SELECT set_config('app.tenant', '1', false), setval('numbers', 1, false)"
            self.assertEqual(self.same_outputs(opening, reset, "FETCH ALL FROM c")[-1], "3000", body)

    def test_a_stable_function_reads_a_sequence_that_the_statement_moves(self):
        body = "BEGIN RETURN (SELECT last_value FROM numbers); END"
        self.sql("CREATE TEMP SEQUENCE numbers")
        self.sql(f"CREATE FUNCTION pg_temp.last() RETURNS int8 LANGUAGE plpgsql STABLE AS '{body}'")
        query = "SELECT count(n) FROM (SELECT nextval('numbers') AS n FROM doc WHERE id <= pg_temp.last()) s"
        self.assertEqual(self.same_calls(query, "numbers"), "3000")

    def test_a_function_that_a_steady_one_calls_is_replaced(self):
        inner = "CREATE OR REPLACE FUNCTION pg_temp.inner() RETURNS int LANGUAGE sql STABLE AS $$ SELECT {} $$"
        self.sql("CREATE TEMP SEQUENCE numbers", inner.format(1))
        self.sql(
            "CREATE FUNCTION pg_temp.next() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN pg_temp.inner(); END'"
        )
        self.sql("PREPARE p AS SELECT count(*) FROM doc WHERE id <= pg_temp.next()")
        self.assertIn("Native Filter", self.node("EXECUTE p"))
        self.assertEqual(self.sql(inner.format("nextval('numbers')"), "EXECUTE p"), "3000")

    def test_a_table_that_a_steady_function_reads_gives_way_to_a_view(self):
        body = "BEGIN RETURN (SELECT n FROM source); END"
        self.sql("CREATE TEMP SEQUENCE numbers", "CREATE TEMP TABLE source AS SELECT 1::int8 AS n")
        self.sql(f"CREATE FUNCTION pg_temp.next() RETURNS int8 LANGUAGE plpgsql STABLE AS '{body}'")
        self.sql("PREPARE p AS SELECT count(*) FROM doc WHERE id <= pg_temp.next()")
        self.assertIn("Native Filter", self.node("EXECUTE p"))
        self.sql("DROP TABLE source", "CREATE TEMP VIEW source AS SELECT nextval('numbers') AS n")
        self.assertEqual(self.sql("EXECUTE p"), "3000")

    def test_a_write_gives_the_transaction_its_id(self):
        self.sql("CREATE TEMP TABLE doc AS TABLE doc")
        for function in ("txid_current_if_assigned", "pg_current_xact_id_if_assigned"):
            update = (
                f"UPDATE doc SET id = id WHERE id > CASE WHEN {function}() IS NULL THEN 0 ELSE 2000 END RETURNING 1"
            )
            self.assertEqual(len(self.same_outputs(update)[0].split()), 1001)

    def test_without_such_a_function_it_stays_native(self):
        self.sql("SET app.tenant = '1'", "SET heapscan.adaptive = on")
        for query in [
            f"SELECT count(*) {OWN_ROWS}",
            f"SELECT id, random(), clock_timestamp() {OWN_ROWS}",
            "SELECT id FROM doc WHERE tenant = tenant()",
            "SELECT id FROM doc WHERE tenant = (SELECT tenant())",
            f"SELECT id::positive {OWN_ROWS}",
            "SELECT * FROM own_ids()",
            f"INSERT INTO plain (id) SELECT id {OWN_ROWS}",
            "SELECT t FROM hours WHERE t > now() - interval '1 day' AND t > current_date - 9000",
            "SELECT switch(1) FROM hours WHERE t < now()",
        ]:
            scan = self.node(query)
            self.assertEqual(
                [label for label in scan if label.endswith(" Filter") and " by " not in label], ["Native Filter"]
            )
            self.assertEqual((scan["Rows Handed Back"], scan["Rows Not Batched"]), (0, 0), query)


class Plans(ExtensionTest):
    SETUP = ("CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 1000) g", "ANALYZE t")

    def test_a_function_that_turns_it_off_makes_no_new_plans(self):
        self.sql(
            "CREATE SEQUENCE plans",
            # The planner evaluates this, as it claims to be immutable.
            """CREATE FUNCTION planned() RETURNS int8 LANGUAGE plpgsql IMMUTABLE
               AS $$ BEGIN RETURN nextval('plans'); END $$""",
            """CREATE FUNCTION without() RETURNS int8 LANGUAGE plpgsql SET heapscan.enabled = off
               AS 'BEGIN RETURN (SELECT count(*) + planned() FROM t); END'""",
            "PREPARE outside AS SELECT count(*) + planned() + without() FROM t",
        )
        self.assertEqual({self.sql("EXECUTE outside") for _ in range(100)}, {"2003"})

    def test_one_plan_follows_the_settings_both_ways(self):
        for first in ("on", "off"):
            self.sql("DEALLOCATE ALL", f"SET heapscan.enabled = {first}")
            self.sql(
                "PREPARE p AS SELECT sum(id) FROM t WHERE id > (SELECT min(id) FROM t) HAVING sum(id) > 0", "EXECUTE p"
            )
            # Often enough for the plans to be made anew.
            for setting, batched in [
                ("enabled = off", 0),
                ("enabled = on", 2),
                ("min_pages = 99", 0),
                ("min_pages = 0", 2),
            ] * 25:
                self.sql(f"SET heapscan.{setting}")
                plan = explain(self.session, "EXECUTE p")
                self.assertEqual(
                    [len(nodes(plan, kind)) for kind in (SCAN, AGGREGATE, "Seq Scan")], [batched, batched, 2 - batched]
                )
                self.assertEqual(self.sql("EXECUTE p"), "500499")

    def test_an_inner_scan_that_is_rewritten_again_keeps_its_columns(self):
        self.sql("CREATE TEMP TABLE wide AS SELECT id AS p, id AS q, id AS r FROM t", "SET enable_material = off")
        self.sql("PREPARE j AS SELECT count(*), sum(r) FROM generate_series(1, 3) x LEFT JOIN wide ON x < r")
        for pages in (0, 1):
            self.sql(f"SET heapscan.min_pages = {pages}")
            self.assertEqual(self.sql("EXECUTE j"), "2994|1501490")
            self.assertTrue(nodes(explain(self.session, "EXECUTE j"), SCAN))

    def test_a_replaced_aggregate_is_the_servers(self):
        query = "SELECT sum(id) FROM t WHERE id < 0"
        self.sql(f"PREPARE p AS {query}", "BEGIN")
        self.assertEqual(self.same("EXECUTE p", AGGREGATE), "NULL")
        self.sql("CREATE OR REPLACE AGGREGATE pg_catalog.sum(int4) (sfunc = int84pl, stype = int8, initcond = '0')")
        self.assertEqual([self.same("EXECUTE p"), self.same(query)], ["0", "0"])
        self.sql("ROLLBACK")
        self.assertEqual(self.same("EXECUTE p", AGGREGATE), "NULL")

    def test_only_the_scan_is_shown_as_disabled(self):
        self.sql("SET enable_seqscan = off")
        query = "SELECT count(*) FROM t LIMIT 1"
        stock, batched = self.off_and_on(lambda: [node.get("Disabled") for node in nodes(explain(self.session, query))])
        self.assertEqual(batched, stock)
        self.assertEqual(batched, [False, False, True] if self.version >= 18 else [None] * 3)
