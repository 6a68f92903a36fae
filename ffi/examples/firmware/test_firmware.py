"""The firmware runs on an emulated Cortex-M4F, and must answer as a real 64-bit server does."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.cluster import Cluster

FIRMWARE = os.environ["HEAPSCAN_FIRMWARE"]
# With its constants, the program then leaves a fifth of a 128 kB flash to the rest of a firmware.
CODE_BUDGET = 80 * 1024
STACK_BUDGET = 4 * 1024

QEMU = ["qemu-system-arm", "-M", "mps2-an386", "-nodefaults", "-display", "none", "-semihosting", "-kernel", FIRMWARE]
TABLE = "CREATE TABLE {} (millivolts int2, place text, taken_at int8, celsius float4)"
# What `take_reading` makes.
LOGGED_ROWS = """
    SELECT tick * 389 % 3300 - 1200, (ARRAY['boiler', 'attic', 'cold store'])[tick % 3 + 1],
           1700000000000 + 250 * tick, CASE WHEN tick % 7 > 0 THEN tick * 37 % 400 / 4.0 END
    FROM generate_series(0, 199) tick"""
# Values that use all 64 bits, NULLs in each column, and texts with either size of header.
SERVER_ROWS = """
    SELECT nullif(i * 7919 % 65536 - 32768, i * 7919 % 65536 - 32768 + i % 11),
           CASE i % 5 WHEN 0 THEN repeat('boiler', i % 40) WHEN 1 THEN NULL ELSE 'boiler' END,
           CASE WHEN i % 13 > 0 THEN hashint8extended(i, 1) END, CASE WHEN i % 17 > 0 THEN i * 53 % 600 / 4.0 END
    FROM generate_series(1, 1500) i"""


def run_firmware(readings=None):
    """Its exit code and output. `readings` are the contents of the file that it looks for."""
    with tempfile.TemporaryDirectory() as folder:
        if readings is not None:
            Path(folder, "readings").write_bytes(readings)
        result = subprocess.run(QEMU, cwd=folder, capture_output=True, text=True, timeout=60, check=False)
    return result.returncode, result.stderr


class Firmware(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with Cluster() as cluster, cluster.session() as session:
            session.run(TABLE.format("log"), f"INSERT INTO log {LOGGED_ROWS}")
            session.run(TABLE.format("readings"), f"INSERT INTO readings {SERVER_ROWS}")
            session.run("DELETE FROM readings WHERE millivolts % 9 = 0")
            session.run("UPDATE readings SET celsius = celsius + 30 WHERE millivolts % 8 = 0")
            session.run("BEGIN", "UPDATE readings SET celsius = 99 WHERE millivolts % 4 = 1", "ROLLBACK")
            # These queries also leave the hint bits that the firmware needs.
            cls.expected = {"log": cls.answer(session, "log"), "server": cls.answer(session, "readings")}
            session.run("CHECKPOINT")
            cls.readings = (cluster.data / session.run("SELECT pg_relation_filepath('readings')")).read_bytes()

    @staticmethod
    def answer(session, table):
        rows = f"FROM {table} WHERE place = 'boiler' AND celsius > 60"
        lines = [
            session.run(f"SELECT millivolts, taken_at, (celsius * 100)::int {rows}"),
            session.run(f"SELECT 'count', count(*) {rows}"),
            session.run(f"SELECT 'sum', sum(millivolts) {rows}"),
            session.run(f"SELECT 'max', max(taken_at) {rows}"),
        ]
        return "\n".join(lines).replace("|", " ") + "\n"

    def sections(self, readings=None):
        code, output = run_firmware(readings)
        self.assertEqual(code, 0, output)
        parts = re.split(r"^(log|server|bytes):\n", output, flags=re.MULTILINE)
        return dict(zip(parts[1::2], parts[2::2], strict=True))

    def test_its_own_log_gives_the_servers_answer(self):
        self.assertGreater(self.expected["log"].count("\n"), 20)
        self.assertEqual(self.sections()["log"], self.expected["log"])

    def test_a_servers_pages_give_the_same_values(self):
        self.assertGreater(self.expected["server"].count("\n"), 400)
        self.assertIn("NULL", self.expected["server"])
        self.assertEqual(self.sections(self.readings)["server"], self.expected["server"])

    def test_a_damaged_page_is_an_error(self):
        code, output = run_firmware(self.readings[:24] + b"\xf8\xff\xfe\xff" + self.readings[28:])
        self.assertEqual(code, 1)
        self.assertRegex(output, "server:\nerror: the line pointer's position or length is impossible\n$")

    def test_the_code_fits_its_budget(self):
        sizes = subprocess.run(["arm-none-eabi-size", "-A", FIRMWARE], capture_output=True, text=True, check=True)
        self.assertLess(int(re.search(r"^\.text +(\d+)", sizes.stdout, re.MULTILINE)[1]), CODE_BUDGET)

    def test_the_stack_fits_its_budget(self):
        figures = self.sections(self.readings)["bytes"]
        print(figures.replace("\n", " bytes; "), end="", flush=True)
        self.assertIn(int(re.search(r"stack (\d+)", figures)[1]), range(256, STACK_BUDGET))
