"""The ways to use heapscan that need pkg-config, CMake, a C++ compiler or git. CI runs these too."""

import os
import shlex
import shutil
from pathlib import Path

from support import CC, MAJOR, MINOR, PROJECT, STRICT, VERSION, VERSION_OUTPUT, VERSION_PROGRAM, OutsideTest

EXAMPLE_PROJECT = f"""
cmake_minimum_required(VERSION 3.13)
project(example C)
find_package(heapscan {MAJOR}.{MINOR} REQUIRED)
find_package(heapscan REQUIRED)
file(GLOB sources *.c)
add_executable(shared ${{sources}})
target_link_libraries(shared heapscan::heapscan)
add_executable(static ${{sources}})
target_link_libraries(static heapscan::heapscan_static)
"""


class WithTools(OutsideTest):
    def test_an_example_builds_by_pkg_config(self):
        prefix, sources = self.install(), self.example_sources()

        def ask(*questions):
            return shlex.split(
                self.output("pkg-config", *questions, "heapscan", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
            )

        self.assertEqual(ask("--modversion"), [VERSION])
        self.output(*CC, *sources, *ask("--cflags", "--libs"), "-o", "shared")
        self.check_example("./shared", shared=True, LD_LIBRARY_PATH=prefix / "lib")
        self.output(*CC, "-static", *sources, *ask("--static", "--cflags", "--libs"), "-o", "static")
        self.check_example("./static", shared=False)

    def test_an_example_builds_by_cmake_from_a_moved_tree(self):
        prefix = self.install().rename(self.folder / "moved")
        self.example_sources()
        (self.folder / "source/CMakeLists.txt").write_text(EXAMPLE_PROJECT)
        self.output("cmake", "-S", "source", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.output("cmake", "--build", "build")
        self.check_example("build/shared", shared=True)
        self.check_example("build/static", shared=False)

    def test_cmake_accepts_only_versions_that_this_one_serves(self):
        prefix, later = self.install(), f"{MAJOR}.{MINOR + 1}"
        served = [f"{MAJOR}", f"{VERSION} EXACT", f"0...{VERSION}", f"0...<{later}"]
        for wanted in [*served, later, f"{MAJOR + 1}", f"0...<{VERSION}"]:
            find = f'find_package(heapscan {wanted} REQUIRED PATHS "{prefix}" NO_DEFAULT_PATH)'
            (self.folder / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.19)\nproject(a C)\n{find}\n")
            result = self.attempt("cmake", "-S", ".", "-B", "build")
            self.assertEqual(result.returncode == 0, wanted in served, f"{wanted}\n{result.stderr}")

    def test_the_header_is_cpp(self):
        prefix = self.install()
        (self.folder / "main.cpp").write_text(VERSION_PROGRAM)
        for standard in ("-std=c++11", "-std=c++20"):
            self.output("c++", standard, *STRICT, f"-I{prefix}/include", "main.cpp", prefix / "lib/libheapscan.a")
            self.assertEqual(self.output("./a.out"), VERSION_OUTPUT)

    def test_the_rust_example_runs_against_a_git_url(self):
        # A repository of the files as they are now, committed or not. Cargo's copies of it take its name.
        repository = self.folder / self.folder.name
        for copies in ("db", "checkouts"):
            self.addCleanup(self.remove_from_cargo_home, f"git/{copies}/{repository.name}-*")
        self.output("git", "init", repository)
        git = ["git", f"--git-dir={repository}/.git", f"--work-tree={PROJECT}"]
        self.output(*git, "add", "--all")
        self.output(*git, "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-m", "All")
        self.check_rust_example(f'{{ git = "{repository.as_uri()}" }}')

    @staticmethod
    def remove_from_cargo_home(pattern):
        for folder in Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")).glob(pattern):
            shutil.rmtree(folder)
