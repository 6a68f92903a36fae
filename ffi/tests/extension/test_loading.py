"""Installing and loading the module, and its settings."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from extension import AGGREGATE, FORCE_JIT, PARALLEL, SCAN, ExtensionTest, explain, nodes, start_cluster
from harness.cluster import PROJECT
from harness.servers import find
from support import fastest_backend

TABLE = "CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 5000) g"
QUERY = "SELECT sum(id) FROM t WHERE id <= 100"


class Loading(unittest.TestCase):
    def assert_batched(self, session):
        """Workers have to find the module too."""
        session.run(*PARALLEL, "SET parallel_leader_participation = off")
        plan = explain(session, QUERY, "ANALYZE")
        self.assertGreater(nodes(plan, "Gather")[0]["Workers Launched"], 0)
        self.assertGreater(nodes(plan, SCAN)[0]["Pages"], 0)
        self.assertEqual(session.run(QUERY), "5050")

    def test_three_ways_of_loading(self):
        with start_cluster({"session_preload_libraries": ""}) as cluster:
            cluster.run(TABLE)
            with self.subTest("LOAD"), cluster.session() as session:
                session.run(f"PREPARE earlier AS {QUERY}")
                self.assertFalse(nodes(explain(session, "EXECUTE earlier"), SCAN))
                session.run("LOAD 'heapscan'")
                self.assertTrue(nodes(explain(session, "EXECUTE earlier"), SCAN))
                self.assert_batched(session)
            with self.subTest("session"), cluster.session(options="-c session_preload_libraries=heapscan") as session:
                self.assert_batched(session)
            cluster.stop()
            cluster.start({"shared_preload_libraries": "heapscan"})
            with self.subTest("shared"), cluster.session() as session:
                self.assert_batched(session)

    def test_install_target_needs_only_pg_config(self):
        server = find()
        variables = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS")}
        with tempfile.TemporaryDirectory() as root:
            command = ["make", "-s", "install-extension", f"PG_CONFIG={server.pg_config}", f"DESTDIR={root}"]
            subprocess.run(command, cwd=PROJECT, env=variables, check=True)
            self.assertTrue(Path(f"{root}{server.folder('PKGLIBDIR')}/heapscan.so").is_file())

    def test_a_later_server_is_refused(self):
        folders = (
            PROJECT / "include",
            PROJECT / "ffi/postgres/glue",
            PROJECT / "ffi/postgres/compat",
            find().folder("INCLUDEDIR-SERVER"),
        )
        command = [os.environ.get("CC", "cc"), "-E", "-xc", "-", *(f"-I{folder}" for folder in folders)]
        for version, is_refused in [(180099, False), (190000, True)]:
            source = f'#include "c.h"\n#undef PG_VERSION_NUM\n#define PG_VERSION_NUM {version}\n#include "server.h"'
            result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode != 0, is_refused, result.stderr)
            self.assertEqual("supports PostgreSQL 15 to 18 only" in result.stderr, is_refused)


class Settings(ExtensionTest):
    SETUP = (TABLE,)

    def test_prepared_statements_follow_the_settings(self):
        self.sql(f"PREPARE p AS {QUERY}")
        for change, batched in [
            ("heapscan.enabled = on", True),
            ("heapscan.enabled = off", False),
            ("heapscan.enabled = on", True),
            (f"heapscan.min_pages = {self.pages_of('t') + 1}", False),
            (f"heapscan.min_pages = {self.pages_of('t')}", True),
        ]:
            self.sql(f"SET {change}")
            self.assertEqual(bool(nodes(explain(self.session, "EXECUTE p"), SCAN)), batched, change)
            self.assertEqual(self.sql("EXECUTE p"), "5050")

    def test_backend_can_be_chosen(self):
        self.assertEqual(self.node(QUERY)["Backend"], fastest_backend())
        self.sql("SET heapscan.backend = portable")
        self.assertEqual(self.node(QUERY)["Backend"], "portable")
        self.assertEqual(self.same(QUERY, AGGREGATE), "5050")

    def test_wrong_settings_are_refused(self):
        self.assertRegex(self.session.attempt("SET heapscan.backend = mmx"), "^ERROR 22023")
        self.assertRegex(self.session.attempt("SET heapscan.min_pages = -1"), "^ERROR 22023")
        self.assertRegex(self.session.attempt("SET heapscan.enable = off"), "^ERROR 42602")

    def test_expressions_are_compiled_exactly_when_jit_is_forced(self):
        plan = explain(self.session, "SELECT sum(id) + 1 FROM t WHERE id % 2 = 0", "ANALYZE")
        self.assertTrue(nodes(plan, AGGREGATE))
        self.assertEqual("JIT" in plan and plan["JIT"]["Timing"]["Emission"] > 0, FORCE_JIT)
