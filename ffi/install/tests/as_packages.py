"""The Debian packages, installed on this machine by dpkg. That takes root, or sudo."""

import os
import subprocess
import unittest
from pathlib import Path

from harness.cluster import Cluster
from harness.servers import find, output
from support import VERSION

DPKG = ["dpkg"] if os.getuid() == 0 else ["sudo", "dpkg"]


class Packages(unittest.TestCase):
    def test_they_serve_a_query_and_a_dump_and_leave_nothing_behind(self):
        names = ["heapscan", f"postgresql-{find().version}-heapscan"]
        packages = [next(Path(os.environ["HEAPSCAN_PACKAGES"]).glob(f"{name}_{VERSION}_*.deb")) for name in names]
        output(*DPKG, "--install", *map(str, packages))
        try:
            files = [path for path in map(Path, output("dpkg", "--listfiles", *names).split("\n")) if path.is_file()]
            with Cluster(settings={"shared_preload_libraries": "heapscan"}) as cluster:
                cluster.run("CREATE EXTENSION heapscan", "CREATE TABLE t AS SELECT generate_series(1, 20000) AS n")
                self.assertEqual(cluster.run("SELECT sum(n) FROM t"), "200010000")
                self.assertEqual(cluster.run("SELECT nodes_batched FROM heapscan_queries"), "2")
                cluster.stop()
                command = ["/usr/bin/heapscan-dump", "--pgdata=data", "--database=postgres", "--table=t", "--limit=2"]
                self.assertEqual(subprocess.check_output(command, cwd=cluster.folder, text=True), "1\n2\n")
        finally:
            output(*DPKG, "--purge", *names)
        self.assertGreater(len(files), 10)
        self.assertEqual([path for path in files if os.path.lexists(path)], [])
