"""Turning the extension on, judging it by its views and its trial, upgrading it, and leaving it behind."""

import re
import subprocess
import unittest

from extension import AGGREGATE, PARALLEL, explain, nodes
from harness.cluster import PROJECT, Cluster
from harness.installation import create_extension, find_extension

TABLE = ["CREATE TABLE t AS SELECT g AS id, g % 7 AS k, 'é' || g AS s FROM generate_series(1, 20000) g", "VACUUM t"]
PRELOADED = {"shared_preload_libraries": "heapscan", "compute_query_id": "on"}
COUNTS = (
    "SELECT calls, nodes_batched, rows_batched + rows_not_batched FROM heapscan_queries WHERE query ~ '^SELECT sum'"
)
LEFT = "SELECT array_agg(id ORDER BY k) IS NULL FROM t"


class Statistics(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster("ffi/postgres", settings=PRELOADED)
        cls.addClassCleanup(cls.cluster.close)
        cls.messages = create_extension(cls.cluster)
        cls.cluster.run(*TABLE, "ANALYZE t", "CREATE ROLE ann", "GRANT SELECT ON t TO ann")

    def setUp(self):
        self.session = self.cluster.session()
        self.addCleanup(self.session.close)
        self.sql = self.session.run
        self.sql("SELECT heapscan_reset_statistics()")

    def test_a_preloaded_library_gets_no_warning_and_has_a_version(self):
        self.assertNotIn("WARNING", self.messages)
        version = re.search(r'^version = "(.*)"', (PROJECT / "Cargo.toml").read_text(), flags=re.MULTILINE)[1]
        self.assertEqual(self.sql("SHOW heapscan.version"), version)

    def test_runs_of_all_sessions_and_workers_add_up_by_query_id(self):
        self.cluster.run("SELECT sum(id) FROM t WHERE k > 1", "EXPLAIN SELECT sum(id) FROM t WHERE k > 2")
        self.sql("SELECT sum(id) FROM t WHERE k > 3")
        self.assertEqual(self.sql(COUNTS), "2|4|40000")
        query_id = explain(self.session, "SELECT sum(id) FROM t WHERE k > 4", "VERBOSE")["Query Identifier"]
        self.assertEqual(self.sql("SELECT queryid FROM heapscan_queries"), str(query_id))
        self.sql("SELECT heapscan_reset_statistics()", *PARALLEL, "SET parallel_leader_participation = off")
        self.sql("SELECT sum(id) FROM t")
        self.assertEqual(self.sql(COUNTS), "1|2|20000")

    def test_rows_that_are_handed_back_are_counted(self):
        self.sql("SELECT sum(id) FROM t WHERE id % 1000 > 0 OR (id * 1e50)::numeric * 1e50 > id")
        self.assertEqual(self.sql("SELECT rows_handed_back FROM heapscan_queries"), "20")

    def test_reasons_name_the_node_and_its_table(self):
        self.sql(LEFT, LEFT, "SELECT count(*) FROM pg_am")
        reason = "a call with ORDER BY or DISTINCT could show the order of rows that tie"
        self.assertEqual(
            self.sql("SELECT node, relation, reason, plans FROM heapscan_reasons"), f"aggregate|t|{reason}|2"
        )
        self.sql("SET heapscan.report_choices = on", "\\set VERBOSITY default")
        self.assertIn('DETAIL:  Its first table is "t".', self.sql(LEFT))

    def test_a_user_sees_and_resets_nothing_of_another(self):
        self.sql(LEFT, "SET ROLE ann", "SELECT sum(k) FROM t")
        self.assertEqual(self.sql("SELECT query FROM heapscan_statistics()"), "SELECT sum(k) FROM t")
        self.assertIn("permission denied", self.session.attempt("SELECT heapscan_reset_statistics()"))

    def test_no_text_of_another_role_is_shown(self):
        secret = "SELECT 'secret' \\; "
        opener = "DECLARE c refcursor; BEGIN OPEN c FOR SELECT id FROM t WHERE s <> 'secret'; MOVE c; END"
        self.sql(f"CREATE FUNCTION opener() RETURNS void SECURITY DEFINER LANGUAGE plpgsql AS $${opener}$$")
        self.sql("CREATE MATERIALIZED VIEW sums AS SELECT sum(k) FROM t", "ALTER TABLE sums OWNER TO ann")
        self.sql("REFRESH /* secret */ MATERIALIZED VIEW sums", f"{secret} REFRESH MATERIALIZED VIEW sums", *PARALLEL)
        for statement in ("SELECT min(k) FROM t", "EXPLAIN ANALYZE SELECT max(k) FROM t", "SELECT opener()"):
            self.sql(f"{secret} SET ROLE ann \\; {statement}", "RESET ROLE")
        shown = self.sql("SET ROLE ann", "SELECT query FROM heapscan_queries ORDER BY 1")
        self.assertEqual(set(shown.split("\n")), {"SELECT min(k) FROM t", "NULL"})

    def test_a_trial_leaves_nothing_behind(self):
        self.sql("CREATE TEMP TABLE log (n int)", "BEGIN")
        self.sql("CREATE FUNCTION logs() RETURNS int LANGUAGE sql AS 'INSERT INTO log VALUES (1) RETURNING n'")
        self.sql("SELECT heapscan_compare($$SELECT logs(), set_config('transaction_read_only', 'on', true)$$)")
        self.assertEqual(self.sql("SELECT count(*), current_setting('transaction_read_only') FROM log"), "0|off")

    def test_the_table_is_bounded_and_keeps_what_is_in_use(self):
        fill = """DO $$ BEGIN FOR n IN 1 .. 5000 LOOP EXECUTE format('SELECT FROM t LIMIT 1 + 0 * %s', n);
            EXECUTE 'SELECT count(*) FROM (TABLE t LIMIT 1) q'; END LOOP; END $$"""
        self.sql("SET compute_query_id = off", "SET heapscan.min_pages = 0", fill, "RESET heapscan.min_pages")
        count, most = map(int, self.sql("SELECT count(*), max(calls) FROM heapscan_statistics()").split("|"))
        self.assertTrue(3500 < count <= 4096, count)
        self.assertEqual(most, 5000)

    def test_a_trial_compares_both_sides(self):
        def compare(query):
            return self.session.attempt(
                f"SELECT rows, answers, left_to_server, ratio > 0 FROM heapscan_compare($q${query}$q$, 1)"
            )

        self.assertEqual(compare("SELECT k, count(*) FROM t GROUP BY 1 ORDER BY 1;"), "7|same||t")
        self.assertEqual(self.sql("SELECT calls FROM heapscan_queries"), "2")
        self.assertEqual(compare("SELECT id / 9, count(*) FROM t GROUP BY 1"), "2223|same rows in another order||t")
        self.assertEqual(compare("SELECT current_setting('heapscan.enabled')"), "1|different||t")
        self.assertIn('aggregate of "t": a call with ORDER BY', compare(LEFT))
        for query in (
            "DELETE FROM t",
            "TABLE t; TABLE t",
            "WITH d AS (DELETE FROM t) SELECT",
            "TABLE t FOR UPDATE",
            "",
        ):
            self.assertIn("takes one SELECT", compare(query))
        self.sql("CREATE SEQUENCE counter", "BEGIN", "SET heapscan.enabled = off")
        compare("SELECT 1")
        self.assertEqual(self.sql("SELECT current_setting('heapscan.enabled'), nextval('counter')"), "off|1")
        self.assertIn("read-only", compare("SELECT nextval('counter')"))

    def test_no_filter_is_called_native_that_batches_no_row(self):
        for qual in ("trim(s, 'é') = '1'", "s ILIKE 'É1%'", "to_char(to_timestamp(id), 'Mon') = 'Jan'"):
            scan = nodes(explain(self.session, f"SELECT FROM t WHERE {qual}", "ANALYZE"))[0]
            self.assertEqual(scan["Rows Handed Back"] + scan["Rows Not Batched"], 0, qual)


class Lifetime(unittest.TestCase):
    def start(self, *modules, **settings):
        cluster = Cluster(*modules, settings=settings)
        self.addCleanup(cluster.close)
        return cluster

    def test_without_preloading_there_is_a_warning_and_a_sessions_own_statistics(self):
        cluster = self.start("ffi/postgres")
        self.assertIn("WARNING:  heapscan is not preloaded", create_extension(cluster))
        self.assertEqual(cluster.run(*TABLE, "LOAD 'heapscan'", "SELECT sum(id) FROM t", COUNTS), "1|2|20000")
        self.assertEqual(cluster.run(COUNTS), "")

    def test_the_first_version_is_updated(self):
        cluster = self.start("ffi/postgres", **PRELOADED)
        # A server that cannot find it has just run the same two scripts.
        if not (finding := find_extension(cluster)):
            create_extension(cluster)
            self.assertLess(cluster.server.version, 18)
        trigger = "CREATE TRIGGER keep BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION heapscan_keep_unchanged()"
        first = [finding, "CREATE EXTENSION heapscan VERSION '0.1'"] if finding else []
        cluster.run(*TABLE, *first, trigger, *["ALTER EXTENSION heapscan UPDATE"] * bool(finding))
        self.assertEqual(cluster.run("UPDATE t SET k = k", "SELECT count(*) > 0 FROM heapscan_queries"), "t")

    def test_a_database_moves_to_a_server_without_the_library(self):
        old = self.start("ffi/postgres", **PRELOADED)
        old.run("CREATE DATABASE shop", "CREATE ROLE app", "ALTER ROLE app IN DATABASE shop SET heapscan.enabled = off")
        with old.session("shop") as session:
            session.run(*TABLE)
            self.assertTrue(nodes(explain(session, "SELECT count(*) FROM t"), AGGREGATE))
        restored, upgraded = self.start(), self.start()
        old.client("pg_dump", "-C", "-f", old.folder / "shop.sql", database="shop")
        restored.run("CREATE ROLE app")
        restored.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", old.folder / "shop.sql")
        old.stop()
        upgraded.stop()
        programs = old.server.folder("BINDIR")
        upgraded.as_owner(
            "pg_upgrade", "-b", programs, "-d", old.data, "-D", upgraded.data, "-U", "postgres", "--no-sync"
        )
        upgraded.start()
        for cluster in (restored, upgraded):
            self.assertEqual(cluster.run("SELECT count(*) FROM t", database="shop"), "20000")

    def test_uninstalling_leaves_no_file(self):
        cluster = self.start("ffi/postgres")
        where = [f"PG_CONFIG={cluster.server.pg_config}", f"DESTDIR={cluster.folder}/installed"]
        subprocess.run(["make", "-s", "-C", PROJECT, "uninstall-extension", *where], check=True, capture_output=True)
        self.assertEqual([path for path in (cluster.folder / "installed").rglob("*") if path.is_file()], [])
