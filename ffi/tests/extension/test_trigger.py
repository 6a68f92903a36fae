"""CREATE EXTENSION heapscan, and its trigger heapscan_keep_unchanged()."""

import time
import unittest
from random import Random

from generator import sql_types
from generator.tables import Table
from harness.cluster import Cluster
from harness.installation import create_extension, find_extension
from support import seeds

PACKED, OUTSIDE = "repeat('ab', 1500)", "noise(70)"
WRITE_BACK = "UPDATE t SET v = v || ''"
OMIT = "'omit_from_decoding'"


def trigger(table, name="keep", argument=""):
    function = f"heapscan_keep_unchanged({argument})"
    return f"CREATE TRIGGER {name} BEFORE UPDATE ON {table} FOR EACH ROW EXECUTE FUNCTION {function}"


class TriggerTest(unittest.TestCase):
    WAL_LEVEL = "replica"

    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster("ffi/postgres", "ffi/tests/server/hot_oracle", settings={"wal_level": cls.WAL_LEVEL})
        cls.addClassCleanup(cls.cluster.close)
        create_extension(cls.cluster)
        cls.is_extension = find_extension(cls.cluster) is not None
        cls.cluster.run(*sql_types.SETUP, "CREATE EXTENSION amcheck")

    def setUp(self):
        self.session = self.new_session()
        self.sql = self.session.run
        self.sql("DROP SCHEMA IF EXISTS scratch CASCADE", "CREATE SCHEMA scratch")

    def new_session(self):
        session = self.cluster.session(options="-c search_path=scratch,public -c client_min_messages=warning")
        self.addCleanup(session.close)
        return session

    def table(self, value, column="text", index="CREATE INDEX ON t (v)", argument=""):
        self.sql(
            "DROP TABLE IF EXISTS t",
            f"CREATE TABLE t (id int PRIMARY KEY, v {column}, n int DEFAULT 0)",
            f"INSERT INTO t VALUES (1, {value})",
            index,
            trigger("t", argument=argument),
        )

    def hot_updates(self, statement, table="t"):
        counter = f"SELECT pg_stat_get_xact_tuples_hot_updated('{table}'::regclass)"
        before = int(self.sql("BEGIN", counter))
        after = int(self.sql(statement, counter))
        self.sql("COMMIT")
        return after - before

    def toast_values(self, table="t"):
        toast = self.sql(f"SELECT reltoastrelid::regclass FROM pg_class WHERE oid = '{table}'::regclass")
        return set(self.sql(f"SELECT chunk_id FROM {toast}").split())

    def assert_holds(self, value, table="t"):
        self.assertEqual(self.sql(f"SELECT v = {value} FROM {table}"), "t")
        self.assertEqual(self.sql(f"SELECT * FROM verify_heapam('{table}', check_toast => true)"), "")
        indexes = f"pg_index WHERE indrelid = '{table}'::regclass"
        self.sql(f"SELECT bt_index_check(indexrelid, heapallindexed => true) FROM {indexes}")


class KeepUnchanged(TriggerTest):
    def test_the_function_belongs_to_the_extension_where_the_server_can_find_it(self):
        self.assertTrue(self.is_extension or self.cluster.server.version < 18)
        owners = "pg_depend WHERE objid = 'heapscan_keep_unchanged'::regproc AND deptype = 'e'"
        self.assertEqual(self.sql(f"SELECT count(*) FROM {owners}"), str(int(self.is_extension)))

    def test_a_write_back_is_hot_only_with_the_trigger(self):
        has_lz4 = self.session.attempt("SET default_toast_compression = lz4") == ""
        for method in ["pglz"] + ["lz4"] * has_lz4:
            for value in (PACKED, OUTSIDE):
                for index in ("CREATE INDEX ON t (v)", "CREATE UNIQUE INDEX ON t (v)", "CREATE INDEX ON t (md5(v))"):
                    with self.subTest(method=method, value=value, index=index):
                        self.sql(f"SET default_toast_compression = {method}")
                        self.table(value, index=index)
                        self.assertEqual(self.hot_updates(f"UPDATE t SET id = 1, v = {value}, n = 5"), 1)
                        self.assertEqual(self.sql("SELECT n FROM t"), "5")
                        self.assert_holds(value)
                        self.sql("DROP TRIGGER keep ON t")
                        self.assertEqual(self.hot_updates(WRITE_BACK), 0)

    def test_a_write_back_makes_no_toast_copy(self):
        for value in ("noise(500)", "repeat(noise(80), 3) || repeat('x', 90000)"):
            self.table(value, index="SELECT")
            stored = self.toast_values()
            self.assertEqual(len(stored), 1)
            self.sql("CREATE TABLE copy AS TABLE t", WRITE_BACK, "UPDATE t SET v = copy.v FROM copy", "DROP TABLE copy")
            self.assertEqual(self.toast_values(), stored)
            self.sql("VACUUM t")
            self.assert_holds(value)
            self.sql("DROP TRIGGER keep ON t", WRITE_BACK)
            self.assertFalse(self.toast_values() & stored)

    def test_every_change_is_stored(self):
        long_number = "repeat('1234', 1500)"
        cases = [
            ("numeric", "1.0", "1.00"),
            ("numeric", f"({long_number} || '.0')::numeric", f"({long_number} || '.00')::numeric"),
            ("float8", "'0'", "'-0'"),
            ("interval", "'1 day'", "'24 hours'"),
            ("bpchar", PACKED, f"{PACKED} || ' '"),
            ("text", PACKED, "repeat('ab', 1499) || 'aB'"),
            ("text", OUTSIDE, f"left({OUTSIDE}, -1) || 'x'"),
            ("text", OUTSIDE, "NULL"),
            ("text", "NULL", OUTSIDE),
        ]
        for column, old, new in cases:
            with self.subTest(old=old, new=new):
                self.table(old, column)
                self.assertEqual(self.hot_updates(f"UPDATE t SET v = {new}"), 0)
                self.assertEqual(self.sql("SELECT v FROM t"), self.sql(f"SELECT ({new})::{column}"))

    def test_values_that_trade_places(self):
        self.table(OUTSIDE)
        self.sql("ALTER TABLE t ADD w text", "UPDATE t SET w = v || ''")
        stored = self.toast_values()
        self.assertEqual(self.hot_updates("UPDATE t SET v = w, w = v"), 1)
        self.assertEqual(self.toast_values(), stored)
        self.sql("UPDATE t SET w = upper(w)", "UPDATE t SET v = w, w = v", "VACUUM t")
        self.assert_holds(f"upper({OUTSIDE}) AND w = {OUTSIDE}")

    def test_dropped_and_added_columns(self):
        self.table(PACKED)
        self.sql("ALTER TABLE t ADD gone text", f"UPDATE t SET gone = {OUTSIDE}", "ALTER TABLE t DROP gone, DROP n")
        self.sql("ALTER TABLE t ADD note text DEFAULT 'new', ADD level int DEFAULT 7, ADD nothing text")
        self.assertEqual(self.hot_updates("UPDATE t SET v = v || '', note = 'new'"), 1)
        self.assertEqual(self.sql("SELECT note, level, nothing FROM t"), "new|7|NULL")
        self.assertEqual(self.toast_values(), set())
        self.assert_holds(PACKED)

    def test_an_indexed_default_that_a_row_predates_costs_one_update(self):
        self.table(PACKED)
        self.sql("ALTER TABLE t ADD note text DEFAULT 'new'", "CREATE INDEX ON t (note)")
        self.assertEqual([self.hot_updates("UPDATE t SET note = 'new'") for _ in range(2)], [0, 1])

    def test_a_prepared_update_follows_changes_of_the_table(self):
        self.table(PACKED)
        self.sql("ALTER TABLE t ADD w text", "UPDATE t SET w = v", "PREPARE u AS UPDATE t SET v = v || '', w = w || ''")
        self.assertEqual(self.hot_updates("EXECUTE u"), 1)
        self.sql("ALTER TABLE t ALTER id TYPE numeric, ALTER n TYPE text")
        self.assertEqual(self.hot_updates("EXECUTE u"), 1)
        self.assert_holds(f"w AND w = {PACKED}")

    def test_generated_columns_are_still_computed(self):
        self.table(PACKED)
        self.sql("ALTER TABLE t ADD size int GENERATED ALWAYS AS (length(v) + n) STORED", "CREATE INDEX ON t (size)")
        if self.cluster.server.version >= 18:
            self.sql("ALTER TABLE t ADD virtual text GENERATED ALWAYS AS (upper(v)) VIRTUAL")
        self.assertEqual(self.hot_updates(WRITE_BACK), 1)
        self.assertEqual(self.sql("UPDATE t SET v = v || '', n = 1 RETURNING size"), "3001")

    def test_a_long_generated_value_is_stored_afresh_as_under_any_before_trigger(self):
        self.table(OUTSIDE)
        self.sql("ALTER TABLE t ADD loud text GENERATED ALWAYS AS (upper(v)) STORED")
        stored = self.toast_values()
        self.sql("UPDATE t SET n = 1")
        self.assertEqual((len(stored), len(self.toast_values() & stored)), (2, 1))
        self.assert_holds(f"{OUTSIDE} AND loud = upper(v)")

    def test_partitions_with_their_own_column_order(self):
        self.sql(
            "CREATE TABLE t (id int, v text, n int) PARTITION BY LIST (id)",
            "CREATE TABLE one PARTITION OF t FOR VALUES IN (1)",
            "CREATE TABLE two (gone int8, n int, v text, id int)",
            "ALTER TABLE two DROP gone",
            "ALTER TABLE t ATTACH PARTITION two FOR VALUES IN (2)",
            "CREATE INDEX ON t (v)",
            trigger("t"),
            f"INSERT INTO t VALUES (1, {OUTSIDE}, 1), (2, {PACKED}, 2)",
        )
        self.assertEqual([self.hot_updates(WRITE_BACK, partition) for partition in ("one", "two")], [1, 1])
        # A row that moves must take a copy of its value out of line along.
        self.sql("UPDATE t SET id = 3 - id, v = v || ''", "VACUUM t")
        self.assert_holds(PACKED, "one")
        self.assert_holds(OUTSIDE, "two")
        self.assertEqual((len(self.toast_values("one")), len(self.toast_values("two"))), (0, 1))

    def test_other_triggers_before_and_after(self):
        self.table(OUTSIDE)
        row_trigger = "CREATE OR REPLACE TRIGGER {} UPDATE ON t FOR EACH ROW EXECUTE FUNCTION {}".format
        function = "CREATE FUNCTION {}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {}; RETURN NEW; END $$".format
        self.sql(
            "CREATE TABLE seen (same bool)",
            function("tidy", "NEW.v = lower(NEW.v); NEW.n = NEW.n + 1"),
            function("note", "INSERT INTO seen VALUES (OLD.v = NEW.v)"),
            row_trigger("a_tidy BEFORE", "tidy()"),
            row_trigger("note AFTER", "note()"),
        )
        self.assertEqual(self.hot_updates("UPDATE t SET v = upper(v)"), 1)
        self.sql("ALTER TRIGGER a_tidy ON t RENAME TO z_tidy")
        self.assertEqual(self.hot_updates(WRITE_BACK), 0)
        self.assertEqual(self.sql("SELECT n, same FROM t, seen"), "2|t\n2|t")
        self.sql(row_trigger("z_tidy BEFORE", "suppress_redundant_updates_trigger()"))
        self.assertEqual(self.sql(f"{WRITE_BACK} RETURNING id"), "")
        self.assert_holds(OUTSIDE)

    def test_upsert_and_merge(self):
        self.table(OUTSIDE)
        upsert = f"INSERT INTO t VALUES (1, {OUTSIDE}) ON CONFLICT (id) DO UPDATE SET v = excluded.v"
        merge = f"MERGE INTO t USING (SELECT {OUTSIDE}) s (v) ON true WHEN MATCHED THEN UPDATE SET v = s.v"
        self.assertEqual([self.hot_updates(upsert), self.hot_updates(merge)], [1, 1])
        self.assert_holds(OUTSIDE)

    def wait_for_a_waiter(self):
        for _ in range(6000):
            if self.cluster.run("SELECT count(*) FROM pg_locks WHERE NOT granted") != "0":
                return
            time.sleep(0.01)
        self.fail("nobody waits for a lock")

    def test_an_update_that_waited_is_compared_with_the_latest_version(self):
        first, second, other = OUTSIDE, f"upper({OUTSIDE})", self.new_session()
        for ending, written, kept in [("COMMIT", first, 0), ("COMMIT", second, 1), ("ROLLBACK", first, 1)]:
            with self.subTest(ending=ending, written=written):
                self.table(first)
                self.sql("BEGIN", f"UPDATE t SET v = {second}")
                other.run("BEGIN")
                other.send(f"UPDATE t SET v = {written}")
                self.wait_for_a_waiter()
                self.sql(ending)
                other.receive()
                stored = self.toast_values()
                other.run("COMMIT")
                self.assertEqual(len(self.toast_values() & stored), kept)
                self.sql("VACUUM t")
                self.assert_holds(written)

    def test_naming_a_key_column_takes_the_stronger_lock_as_under_any_before_trigger(self):
        self.table(PACKED)
        other, share = self.new_session(), "SELECT id FROM t FOR KEY SHARE SKIP LOCKED"
        for statement, lockable in [(WRITE_BACK, "1"), ("UPDATE t SET id = 1", "")]:
            self.sql("BEGIN", statement)
            self.assertEqual(other.run(share), lockable)
            self.sql("COMMIT")

    def test_a_pointer_into_memory_is_stored_as_without_the_trigger(self):
        self.table(PACKED)
        self.sql("CREATE FUNCTION indirect(text) RETURNS text AS 'heapscan_hot_oracle' LANGUAGE c STRICT")
        self.sql(f"UPDATE t SET v = indirect({OUTSIDE})")
        self.assert_holds(OUTSIDE)

    def test_a_misdeclared_trigger_says_what_is_wrong(self):
        self.table("'a'")
        self.sql("DROP TRIGGER keep ON t", "CREATE VIEW w AS TABLE t")
        cases = [
            ("AFTER UPDATE ON t FOR EACH ROW", "", WRITE_BACK, "must fire BEFORE the update"),
            ("INSTEAD OF UPDATE ON w FOR EACH ROW", "", "UPDATE w SET n = 1", "must fire BEFORE the update"),
            ("BEFORE UPDATE ON t FOR EACH STATEMENT", "", WRITE_BACK, "must fire FOR EACH ROW"),
            ("BEFORE INSERT OR UPDATE ON t FOR EACH ROW", "", "INSERT INTO t VALUES (2)", "must fire on UPDATE only"),
            ("BEFORE DELETE ON t FOR EACH ROW", "", "DELETE FROM t", "must fire on UPDATE only"),
            ("BEFORE TRUNCATE ON t", "", "TRUNCATE t", "must fire on UPDATE only"),
            ("BEFORE UPDATE ON t FOR EACH ROW", "v", WRITE_BACK, "takes no argument but " + OMIT),
        ]
        for declaration, arguments, statement, rule in cases:
            with self.subTest(declaration=declaration):
                self.sql(
                    "BEGIN", f"CREATE TRIGGER bad {declaration} EXECUTE FUNCTION heapscan_keep_unchanged({arguments})"
                )
                result = self.session.attempt(statement)
                self.sql("ROLLBACK")
                self.assertRegex(result, f'^ERROR 39P01 trigger "bad" on "[tw]" is misdeclared: .* {rule}$')
        self.assertRegex(self.session.attempt("SELECT heapscan_keep_unchanged()"), "^ERROR 39P01 .* as a trigger$")

    def test_random_tables_end_up_the_same_with_and_without_it(self):
        for seed in seeds(25):
            with self.subTest(seed=seed):
                rng = Random(seed)
                table = Table(rng, self.session, f"random_{seed}")
                fresh = [f"{column.name} = ({column.name}::text || '')::{column.type.name}" for column in table.columns]
                updates = [table.update("id % 2 = 0"), f"UPDATE {table.name} SET {', '.join(fresh)}"]
                digest = f"SELECT md5(string_agg(t::text, ',' ORDER BY id)) FROM {table.name} t"
                digests = []
                for setup in ("SELECT", trigger(table.name)):
                    self.sql("BEGIN", setup, "SELECT setseed(0)", *updates)
                    digests.append(self.sql(digest))
                    self.assertEqual(self.sql(f"SELECT * FROM verify_heapam('{table.name}', check_toast => true)"), "")
                    self.sql("ROLLBACK")
                self.assertEqual(*digests)


class KeepUnchangedWhileDecoding(TriggerTest):
    WAL_LEVEL = "logical"

    def decoded(self, update):
        self.sql("SELECT pg_create_logical_replication_slot('changes', 'test_decoding', temporary => true)", update)
        changes = self.sql("SELECT data FROM pg_logical_slot_get_changes('changes', NULL, NULL) WHERE data ~ '^table'")
        self.sql("SELECT pg_drop_replication_slot('changes')")
        self.assertIn("UPDATE", changes)
        return changes

    def test_decoding_sees_what_it_would_without_the_trigger(self):
        for value in (OUTSIDE, PACKED, "'short'"):
            for identity in ("DEFAULT", "FULL", "NOTHING", "USING INDEX by_value"):
                for update in (WRITE_BACK, "UPDATE t SET id = 2, v = v || ''", "UPDATE t SET n = 1"):
                    with self.subTest(value=value, identity=identity, update=update):
                        seen = []
                        for state in ("DISABLE", "ENABLE"):
                            self.table(value, "text NOT NULL", "CREATE UNIQUE INDEX by_value ON t (v)")
                            self.sql(f"ALTER TABLE t REPLICA IDENTITY {identity}, {state} TRIGGER keep")
                            seen.append(self.decoded(update))
                        self.assertEqual(*seen)

    def test_what_decoding_cannot_tell_is_still_kept(self):
        self.table(PACKED)
        self.assertEqual(self.hot_updates(WRITE_BACK), 1)
        self.table(OUTSIDE)
        self.assertEqual(self.hot_updates(WRITE_BACK), 0)
        self.sql("ALTER TABLE t SET UNLOGGED")
        self.assertEqual(self.hot_updates(WRITE_BACK), 1)

    def test_on_request_a_value_out_of_line_is_kept_and_reported_as_unchanged(self):
        self.table(OUTSIDE, argument=OMIT)
        stored = self.toast_values()
        self.assertIn("v[text]:unchanged-toast-datum", self.decoded(WRITE_BACK))
        self.assertEqual(self.toast_values(), stored)

    def assert_sent_whole(self, update, published="id > 10", options=""):
        """The update moves the row into the row filter, so the subscriber needs all of it."""
        self.sql(f"CREATE PUBLICATION high FOR TABLE t WHERE ({published}) {options}")
        self.sql("SELECT pg_create_logical_replication_slot('entering', 'pgoutput', temporary => true)", update)
        protocol = "'proto_version', '1', 'publication_names', 'high'"
        changes = f"pg_logical_slot_get_binary_changes('entering', NULL, NULL, {protocol})"
        inserts = self.sql(
            f"SELECT position(v::bytea IN data) > 0 FROM {changes}, t WHERE get_byte(data, 0) = ascii('I')"
        )
        self.sql("DROP PUBLICATION high", "SELECT pg_drop_replication_slot('entering')")
        self.assertEqual(inserts, "t")

    def test_a_row_that_enters_a_publication_is_sent_whole(self):
        for value in (OUTSIDE, PACKED):
            for identity in ("DEFAULT", "FULL"):
                self.table(value, argument=OMIT)
                self.sql(f"ALTER TABLE t REPLICA IDENTITY {identity}")
                self.assert_sent_whole("UPDATE t SET id = 11, v = v || ''")

    def test_also_if_a_later_trigger_changes_the_key(self):
        self.table(OUTSIDE, argument=OMIT)
        self.sql(
            "CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id = 11; RETURN NEW; END'",
            "CREATE TRIGGER later BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION bump()",
        )
        self.assert_sent_whole(WRITE_BACK)
        self.sql("ALTER TABLE t DISABLE TRIGGER later")
        self.assertEqual(self.hot_updates(WRITE_BACK), 1)

    def test_also_if_the_key_is_generated(self):
        self.table(OUTSIDE, argument=OMIT)
        self.sql("ALTER TABLE t DROP CONSTRAINT t_pkey, ADD key int GENERATED ALWAYS AS (n * 10) STORED PRIMARY KEY")
        options = "WITH (publish_generated_columns = stored)" if self.cluster.server.version >= 18 else ""
        self.assert_sent_whole("UPDATE t SET n = 11, v = v || ''", "key > 100", options)
