"""The crate as a registry would serve it."""

from support import PROJECT, TARGET, VERSION, OutsideTest


class Crate(OutsideTest):
    def test_the_example_runs_against_the_package(self):
        command = ["cargo", "package", "--locked", "--allow-dirty", "--no-verify", "-p", "heapscan"]
        self.output(*command, "--manifest-path", PROJECT / "Cargo.toml", "--target-dir", TARGET)
        self.output("tar", "-xf", TARGET / f"package/heapscan-{VERSION}.crate")
        package = self.folder / f"heapscan-{VERSION}"
        for name in ("LICENSE", "README.md"):
            self.assertEqual((package / name).read_text(), (PROJECT / name).read_text())
        self.check_rust_example(f'{{ path = "{package}" }}')
