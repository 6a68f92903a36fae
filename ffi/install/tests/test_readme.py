"""The README's programs, built as a reader would build them."""

import re

from support import CC, PROJECT, STRICT, OutsideTest


def snippet(language):
    (code,) = re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / "README.md").read_text(), re.MULTILINE | re.DOTALL)
    return code


class Readme(OutsideTest):
    def test_the_c_program(self):
        prefix = self.install()
        (self.folder / "main.c").write_text(snippet("c"))
        self.output(
            *CC, "-std=c99", *STRICT, f"-I{prefix}/include", "main.c", prefix / "lib/libheapscan.a", "-o", "main"
        )
        self.assertEqual(self.output("./main"), "99\n100")

    def test_the_rust_program(self):
        self.assertEqual(self.run_rust(snippet("rust"), f'{{ path = "{PROJECT}/core" }}'), "99\n100")
