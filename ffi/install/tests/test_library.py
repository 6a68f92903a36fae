"""`make install`, and programs built from its files with nothing but a compiler."""

from support import CC, PROJECT, SONAME, STRICT, VERSION, VERSION_OUTPUT, VERSION_PROGRAM, OutsideTest

LIBRARY_FILES = [
    "cmake/heapscan/heapscan-config-version.cmake",
    "cmake/heapscan/heapscan-config.cmake",
    "libheapscan.a",
    "libheapscan.so",
    SONAME,
    f"libheapscan.so.{VERSION}",
    "pkgconfig/heapscan.pc",
]

# If the archive brought Rust's own fmod, errno would stay 0.
NEIGHBOUR_PROGRAM = """
#include <errno.h>
#include <heapscan.h>
#include <math.h>
int other_library(int);
int main(void) {
    volatile double zero = 0;
    errno = 0;
    return !(isnan(fmod(1, zero)) && errno == EDOM && other_library(21) == 42 && heapscan_version() > 0);
}
"""
OTHER_LIBRARY = '#[no_mangle] pub extern "C" fn other_library(n: i32) -> i32 { vec![n; 2].iter().sum() }'


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


class Library(OutsideTest):
    def test_installing_twice_and_uninstalling_leaves_only_foreign_files(self):
        prefix = self.install()
        libraries = [f"lib/{name}" for name in LIBRARY_FILES]
        self.assertEqual(files(prefix), ["bin/heapscan-dump", "include/heapscan.h", *libraries])
        self.assertEqual(self.output(prefix / "bin/heapscan-dump", "--version").strip(), f"heapscan-dump {VERSION}")
        (prefix / "lib/libother.a").touch()
        for target in ("install", "uninstall", "uninstall"):
            self.make(target, f"PREFIX={prefix}")
        self.assertEqual(files(prefix), ["lib/libother.a"])

    def test_destdir_is_written_into_no_file(self):
        stage, prefix = self.folder / "stage", self.folder / "final"
        folders = [f"DESTDIR={stage}", f"PREFIX={prefix}", f"LIBDIR={prefix}/lib64"]
        self.make("install", *folders)
        self.assertFalse(prefix.exists())
        staged = stage / prefix.relative_to("/")
        self.assertEqual(files(staged / "lib64"), LIBRARY_FILES)
        for name in files(staged):
            self.assertNotIn(bytes(stage), (staged / name).read_bytes())
            self.assertEqual((staged / name).stat().st_mode & 0o066, 0o044)
        self.make("uninstall", *folders)
        self.assertEqual(files(stage), [])

    def test_a_prefix_that_would_not_work_is_refused(self):
        for prefix, cause in [("relative", "must be an absolute path"), ("/a#b", "must not hold")]:
            result = self.attempt("make", "-C", PROJECT, "install", f"PREFIX={prefix}", f"DESTDIR={self.folder}/")
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(f"PREFIX {cause}", result.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_an_example_builds_with_either_library(self):
        prefix, sources = self.install(), self.example_sources()
        self.output(*CC, "-c", f"-I{prefix}/include", *sources)
        objects = list(self.folder.glob("*.o"))
        self.output(*CC, *objects, prefix / "lib/libheapscan.a", "-o", "static")
        self.check_example("./static", shared=False)
        self.output(*CC, *objects, f"-L{prefix}/lib", "-lheapscan", "-o", "shared")
        self.check_example("./shared", shared=True, LD_LIBRARY_PATH=prefix / "lib")

    def test_the_header_is_c99_and_has_the_version(self):
        prefix = self.install()
        (self.folder / "main.c").write_text(VERSION_PROGRAM)
        self.output(*CC, "-std=c99", *STRICT, f"-I{prefix}/include", "main.c", prefix / "lib/libheapscan.a")
        self.assertEqual(self.output("./a.out"), VERSION_OUTPUT)

    def test_the_archive_leaves_libm_and_another_rust_library_alone(self):
        prefix = self.install()
        (self.folder / "main.c").write_text(NEIGHBOUR_PROGRAM)
        (self.folder / "other.rs").write_text(OTHER_LIBRARY)
        self.output("rustc", "--crate-type=staticlib", "other.rs")
        libraries = [prefix / "lib/libheapscan.a", "-lm", "libother.a", "-lpthread", "-ldl"]
        self.output(*CC, f"-I{prefix}/include", "main.c", *libraries)
        self.output("./a.out")

    def test_neither_library_asks_for_an_executable_stack(self):
        prefix = self.install()
        self.assertRegex(self.output("objdump", "-p", prefix / "lib" / SONAME), r"STACK .*\n.* flags rw-")
        self.assertIn(".note.GNU-stack", self.output("objdump", "-h", prefix / "lib/libheapscan.a"))
