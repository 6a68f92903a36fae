"""A user's side of things: a folder outside the checkout, and programs built there."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[3]
TARGET = Path(os.environ["HEAPSCAN_TARGET"])
VERSION = re.search(r'^version = "(.*)"', (PROJECT / "Cargo.toml").read_text(), re.MULTILINE)[1]
MAJOR, MINOR, PATCH = map(int, VERSION.split("."))
SONAME = f"libheapscan.so.{MAJOR}.{MINOR}"
CC = shlex.split(os.environ.get("CC", "cc"))
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
# Whatever the user gave to make must not send these installations elsewhere.
INHERITED = ("MAKEFLAGS", "MFLAGS", "PREFIX", "LIBDIR", "INCLUDEDIR", "DESTDIR")

VERSION_PROGRAM = """
#include <heapscan.h>
#include <stdio.h>
int main(void) {
    printf("%ld %lu", (long)HEAPSCAN_VERSION, (unsigned long)heapscan_version());
    return 0;
}
"""
VERSION_OUTPUT = "{0} {0}".format(1000000 * MAJOR + 1000 * MINOR + PATCH)


class OutsideTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="heapscan-")).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def attempt(self, *command, **variables):
        environment = {name: value for name, value in os.environ.items() if name not in INHERITED} | variables
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)

    def output(self, *command, **variables):
        result = self.attempt(*command, **variables)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}{result.stderr}")
        return result.stdout.strip()

    def make(self, *arguments):
        self.output("make", "-C", PROJECT, *arguments)

    def install(self):
        prefix = self.folder / "a prefix"
        self.make("install", f"PREFIX={prefix}")
        return prefix

    def example_sources(self):
        (self.folder / "source").mkdir()
        return [shutil.copy(PROJECT / "ffi/examples/two_threads.c", self.folder / "source")]

    def check_example(self, program, shared, **variables):
        needed = re.findall(r"NEEDED +(libheapscan\S*)", self.output("objdump", "-p", program))
        self.assertEqual(needed, [SONAME] if shared else [])
        self.assertIn("the average is 15.245", self.output(program, **variables))

    def run_rust(self, source, dependency):
        """The output of a new project that has this main.rs."""
        project = self.folder / "project"
        (project / "src").mkdir(parents=True)
        (project / "src/main.rs").write_text(source)
        manifest = f'[package]\nname = "user"\nedition = "2024"\n[dependencies]\nheapscan = {dependency}\n'
        (project / "Cargo.toml").write_text(manifest)
        return self.output(
            "cargo", "run", "--manifest-path", project / "Cargo.toml", "--target-dir", project / "target"
        )

    def check_rust_example(self, dependency):
        output = self.run_rust((PROJECT / "core/examples/scan.rs").read_text(), dependency)
        amounts = [id % 1000 for id in range(0, 1_000_000, 3) if id % 1000 >= 900]
        self.assertIn(f"count {len(amounts)}, sum {sum(amounts)}\n", output)
