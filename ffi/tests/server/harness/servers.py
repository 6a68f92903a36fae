"""Finds a PostgreSQL installation with server headers, or fetches one into the tools folder.

Run as a program it prints the path of that pg_config. An argument names the installation to fetch:
a major version from conda-forge, "debian", or "assertions" for a build of Debian's source with
assertions. Nothing outside the tools folder is changed.
"""

import getpass
import glob
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SUPPORTED_VERSIONS = range(15, 19)


def output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=cwd).stdout.strip()


class Server:
    """One installation, as its pg_config describes it."""

    def __init__(self, pg_config: str | Path) -> None:
        self.pg_config = Path(shutil.which(pg_config) or pg_config).absolute()
        lines = (line.partition(" = ") for line in output(self.pg_config).splitlines())
        self.settings = {name: value for name, _, value in lines}
        self.version = int(re.findall(r"\d+", self.settings["VERSION"])[0])

    def folder(self, name: str) -> Path:
        return Path(self.settings[name])

    def problem(self) -> str | None:
        if self.version not in SUPPORTED_VERSIONS:
            return f"it is version {self.version}, not 15 to 18"
        needed = {
            "server headers": self.folder("INCLUDEDIR-SERVER") / "postgres.h",
            "server programs": self.folder("BINDIR") / "initdb",
            "contrib modules": self.folder("SHAREDIR") / "extension/amcheck.control",
        }
        return next((f"it has no {what} ({path})" for what, path in needed.items() if not path.exists()), None)

    def environment(self) -> dict[str, str]:
        """For running its programs: without the user's PG* settings, and with an unpacked server's libraries."""
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        unpacked = glob.glob(str(self.folder("BINDIR") / "../../../*-linux-gnu"))
        if unpacked and self.pg_config.is_relative_to(tools_folder()):
            variables["LD_LIBRARY_PATH"] = ":".join(unpacked)
        return variables


def tools_folder() -> Path:
    """Outside the checkout, because a server started by root runs as a user who may not enter that."""
    folder = Path(os.environ.get("HEAPSCAN_TOOLS", f"/var/tmp/heapscan-tools-{os.getuid()}"))
    folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    if folder.stat().st_uid != os.getuid():
        sys.exit(f"{folder} belongs to another user; set HEAPSCAN_TOOLS to a folder of your own")
    return folder


def from_conda_forge(version: int) -> Server:
    prefix = tools_folder() / f"postgresql-{version}"
    if not (prefix / "bin/pg_config").exists():
        program = shutil.which("micromamba") or sys.exit("fetching a server from conda-forge needs micromamba")
        print(f"Fetching PostgreSQL {version} into {prefix}", file=sys.stderr)
        output(program, "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", f"postgresql={version}")
    return Server(prefix / "bin/pg_config")


def private_apt(work: Path, *options: str) -> list[str]:
    """Fetches package lists into `work`, and returns the options that make apt use them."""
    work.chmod(0o755)
    (work / "lists/partial").mkdir(parents=True)
    private = ["-o", f"Dir::State::Lists={work}/lists", "-o", f"Dir::Cache={work}", "-qq", *options]
    private += ["-o", f"APT::Sandbox::User={getpass.getuser()}"]
    output("apt-get", *private, "update")
    return private


def debian_version(private: list[str]) -> str:
    return str(re.findall(r"postgresql-(\d+)", output("apt-cache", *private, "depends", "postgresql"))[0])


def with_assertions() -> Server:
    """Such a server also overwrites freed memory, and so shows its use."""
    prefix = tools_folder() / "postgresql-assertions"
    if not (prefix / "share/extension/amcheck.control").exists():
        print(f"Building PostgreSQL with assertions in {prefix}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=tools_folder()) as name:
            binaries, sources = Path(name, "binaries"), Path(name, "sources")
            binaries.mkdir()
            sources.mkdir()
            private = private_apt(binaries)
            # The source of the release itself will do, from the archive that this machine takes its packages from.
            release = platform.freedesktop_os_release()["VERSION_CODENAME"]
            form = ["--format", "deb-src $(REPO_URI) $(RELEASE) main"]
            listed = output("apt-get", *private, "indextargets", *form, f"Release: {release}")
            (sources / "own.list").write_text(listed.splitlines()[0])
            only_these = ["-o", f"Dir::Etc::SourceList={sources}/own.list", "-o", "Dir::Etc::SourceParts=-"]
            package = f"postgresql-{debian_version(private)}"
            output("apt-get", *private_apt(sources, *only_these), "source", "--download-only", package, cwd=sources)
            output("tar", "-xf", next(sources.glob("*.orig.tar.*")), "--strip-components=1", "-C", name)
            lean = ["--without-readline", "--without-zlib", "--without-icu"]
            output("./configure", f"--prefix={prefix}", "--enable-cassert", "CFLAGS=-Og -g", *lean, cwd=Path(name))
            # The server's makefiles generate their headers only when no other make has called them.
            output("env", "-u", "MAKELEVEL", "make", f"-j{os.cpu_count()}", "install-world-bin", cwd=Path(name))
    return Server(prefix / "bin/pg_config")


def from_debian() -> Server:
    """Unpacks the packages instead of installing them, which would upgrade or restart a user's server."""
    root = tools_folder() / "postgresql-debian"
    if not root.exists():
        print(f"Fetching Debian's PostgreSQL into {root}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=tools_folder()) as name:
            work = Path(name)
            private = private_apt(work)
            version = debian_version(private)
            own = [f"postgresql{part}-{version}" for part in ("", "-client", "-server-dev")] + ["libpq5"]
            trial = output("apt-get", *private, "--simulate", "--no-install-recommends", "install", own[0])
            libraries = re.findall(r"^Inst (lib\S+)", trial, re.MULTILINE)
            output("apt-get", *private, "download", *{*own, *libraries}, cwd=work)
            for package in work.glob("*.deb"):
                output("dpkg", "-x", package, work / "root")
            (work / "root").rename(root)
    return Server(next(root.glob("usr/lib/postgresql/*/bin/pg_config")))


def find() -> Server:
    if named := os.environ.get("PG_CONFIG"):
        if not shutil.which(named):
            sys.exit(f"PG_CONFIG names {named}, which is not a program")
        server = Server(named)
        if problem := server.problem():
            sys.exit(f"The server of PG_CONFIG={named} will not do: {problem}")
        return server
    patterns = ["/usr/lib/postgresql/*", "/usr/pgsql-*", "/usr/local/pgsql"]
    installed = [path for pattern in patterns for path in sorted(glob.glob(f"{pattern}/bin/pg_config"), reverse=True)]
    for candidate in filter(shutil.which, ["pg_config", *installed]):
        try:
            if not (server := Server(candidate)).problem():
                return server
        except subprocess.CalledProcessError:
            continue  # Debian's wrapper fails when no server-dev package is installed.
    if shutil.which("micromamba"):
        return from_conda_forge(SUPPORTED_VERSIONS[-1])
    if shutil.which("apt-get"):
        return from_debian()
    sys.exit("Found no PostgreSQL 15 to 18 with server headers. Install one and set PG_CONFIG, or install micromamba.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            print(find().pg_config)
        case ["debian"]:
            print(from_debian().pg_config)
        case ["assertions"]:
            print(with_assertions().pg_config)
        case [version]:
            print(from_conda_forge(int(version)).pg_config)
