"""A throwaway cluster in a temporary folder, reached through a socket there and never through TCP."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType

from .servers import Server, find
from .session import Session

PROJECT = Path(__file__).resolve().parents[4]
NOBODY = 65534

DEFAULT_SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "fsync": "off",
    "autovacuum": "off",
    # A test that waits for a lock by mistake should fail, not hang.
    "lock_timeout": "60s",
    "timezone": "GMT",
    "max_prepared_transactions": "8",
}


class Cluster:
    """`modules` are folders of this project with a PGXS makefile.

    They are built and installed into the cluster's own folder, so the server's installation stays as it was.
    """

    def __init__(
        self,
        *modules: str,
        settings: Mapping[str, str] | None = None,
        initdb: tuple[str, ...] = ("--encoding=UTF8", "--locale=C"),
        standby_of: "Cluster | None" = None,
    ) -> None:
        self.server: Server = find()
        self.folder = Path(tempfile.mkdtemp(prefix="heapscan-", dir="/tmp"))
        self.data = self.folder / "data"
        self.running = False
        try:
            self.become_owner = self._choose_owner()
            for module in modules:
                self._install(module)
            if standby_of:
                source = ["-h", str(standby_of.folder), "-p", "5432", "-U", "postgres"]
                self.as_owner("pg_basebackup", *source, "-D", self.data, "-R", "-c", "fast", "--no-sync")
            else:
                self.as_owner("initdb", "-D", self.data, "-U", "postgres", "-A", "trust", "--no-sync", *initdb)
            own = {
                "unix_socket_directories": str(self.folder),
                "dynamic_library_path": f"{self.installed('PKGLIBDIR')}:$libdir",
            }
            self.start({**DEFAULT_SETTINGS, **own, **(settings or {})})
        except BaseException:
            self.close()
            raise

    def installed(self, folder: str) -> Path:
        """Where modules put what they would install to this folder of the server."""
        return self.folder / "installed" / self.server.folder(folder).relative_to("/")

    def _choose_owner(self) -> list[str]:
        """The words to put before the server's programs, which refuse to run as root."""
        if os.getuid() != 0:
            return []
        postgres = self.server.folder("BINDIR") / "postgres"
        # The second only looks like another user, and so can enter a folder that is closed to all but root.
        as_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        in_namespace = ["unshare", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]
        for prefix, owner in ((as_nobody, NOBODY), (in_namespace, 0)):
            if subprocess.run([*prefix, "test", "-x", postgres], capture_output=True, check=False).returncode == 0:
                os.chown(self.folder, owner, owner)
                return prefix
        raise RuntimeError(f"Only root can reach {postgres}, and it will not run as root. Move it to an open folder.")

    def _install(self, module: str) -> None:
        command = ["make", "-s", "-C", str(PROJECT), "install-module", f"MODULE={module}"]
        variables = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS")}
        command += [f"PG_CONFIG={self.server.pg_config}", f"DESTDIR={self.folder}/installed"]
        subprocess.run(command, check=True, env=variables, stdout=2, umask=0o022)

    def as_owner(self, program: str, *arguments: str | Path) -> str:
        """Runs one of the server's programs as the user who owns the cluster."""
        command = [*self.become_owner, self.server.folder("BINDIR") / program, *arguments]
        variables = self.server.environment()
        result = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(f"{program} failed:\n{result.stdout}{result.stderr}{self.log()[-2000:]}")
        return result.stdout

    def start(self, settings: Mapping[str, str] | None = None) -> None:
        with (self.data / "postgresql.conf").open("a") as configuration:
            configuration.writelines(f"{name} = '{value}'\n" for name, value in (settings or {}).items())
        self.running = True
        self.as_owner("pg_ctl", "-D", self.data, "-l", self.folder / "log", "-w", "start")

    def stop(self, mode: str = "fast") -> None:
        self.running = False
        self.as_owner("pg_ctl", "-D", self.data, "-m", mode, "-w", "stop")

    def log(self) -> str:
        path = self.folder / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def environment(self, database: str = "postgres", options: str = "") -> dict[str, str]:
        """For a client program. `options` are those of PGOPTIONS."""
        connection = {"PGHOST": str(self.folder), "PGPORT": "5432", "PGUSER": "postgres", "PGDATABASE": database}
        return {**self.server.environment(), **connection, "PGOPTIONS": options, "PGCLIENTENCODING": "UTF8"}

    def client(self, program: str, *arguments: str | Path, database: str = "postgres", options: str = "") -> str:
        """Runs a client program, and returns its output and its messages together."""
        result = subprocess.run(
            [self.server.folder("BINDIR") / program, *arguments],
            env=self.environment(database, options),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            raise RuntimeError(f"{program} failed:\n{result.stdout[-4000:]}\n{self.log()[-2000:]}")
        return result.stdout

    def session(self, database: str = "postgres", options: str = "") -> Session:
        return Session([self.server.folder("BINDIR") / "psql", "-X"], self.environment(database, options))

    def run(self, *statements: str, database: str = "postgres") -> str:
        """Runs statements in a session of their own, and returns the last one's output."""
        with self.session(database) as session:
            return session.run(*statements)

    def close(self) -> None:
        if self.running and (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()
