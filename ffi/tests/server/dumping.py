"""What the tests of heapscan-dump share."""

import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness.cluster import Cluster

DUMP = Path(os.environ["HEAPSCAN_BUILD"]) / "demo"
PAGE = 8192


def dump(data: Path, *arguments: str, database: str = "postgres") -> subprocess.CompletedProcess:
    return run("--pgdata", data, "--database", database, *arguments)


def run(*arguments: str | Path) -> subprocess.CompletedProcess:
    return subprocess.run(
        [DUMP, *arguments], capture_output=True, encoding="utf-8", errors="surrogateescape", check=False
    )


def copy(cluster: Cluster, what: str, database: str = "postgres", options: str = "") -> str:
    settings = "SET TimeZone = UTC; SET lc_monetary = 'C'; SET client_encoding = UTF8"
    return cluster.client("psql", "-Xq", "-c", settings, "-c", f"COPY {what} TO STDOUT {options}", database=database)


def wait_until(cluster: Cluster, query: str) -> None:
    deadline = time.monotonic() + 60
    while cluster.run(query) != "t":
        if time.monotonic() > deadline:
            raise TimeoutError(query)
        time.sleep(0.01)


def crc32c(data: bytes | bytearray) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


class DumpCase(unittest.TestCase):
    @classmethod
    def start(cls, *initdb: str) -> Cluster:
        cluster = Cluster(
            initdb=("--encoding=UTF8", "--locale=C", *initdb), settings={"allow_in_place_tablespaces": "on"}
        )
        cls.addClassCleanup(cluster.close)
        return cluster

    @classmethod
    def snapshot(cls, data: Path) -> Path:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        return shutil.copytree(data, Path(folder.name) / "data", ignore=shutil.ignore_patterns("pg_wal"))

    @classmethod
    def stop_and_copy(cls, cluster: Cluster) -> Path:
        """Later queries cannot leave hint bits in the copy."""
        cluster.stop()
        data = cls.snapshot(cluster.data)
        cluster.start()
        return data

    def folder(self) -> Path:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def assert_prints(self, result: subprocess.CompletedProcess, expected: str) -> None:
        self.assertEqual((result.returncode, result.stderr), (0, ""), result.args)
        printed, wanted = result.stdout.split("\n"), expected.split("\n")
        for row, wanted_row in zip(printed, wanted, strict=False):
            self.assertTrue(row == wanted_row, f"{result.args}\n{row[:2000]}\n{wanted_row[:2000]}")
        self.assertEqual(len(printed), len(wanted), result.args)

    def assert_fails(self, result: subprocess.CompletedProcess, status: int, message: str) -> None:
        self.assertRegex(result.stderr, message)
        self.assertEqual(result.returncode, status)
