"""One connection that stays open, so that tests can interleave transactions."""

import subprocess
from pathlib import Path
from types import TracebackType

END = "--heapscan-end--"


class SqlError(Exception):
    """The server refused a statement. The text starts with the SQLSTATE."""


class Session:
    """A psql process. Results are its unaligned output: a row a line, with `|` between the columns."""

    def __init__(self, psql: list[str | Path], environment: dict[str, str]) -> None:
        command = [*psql, "-qAt", "-v", "VERBOSITY=terse", "-v", "SHOW_CONTEXT=never", "-P", "null=NULL"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
        )

    def send(self, statement: str) -> None:
        """Starts one statement, given without its semicolon, and does not wait for it."""
        assert self.process.stdin
        self.process.stdin.write(f"{statement}\n;\n\\echo {END} :SQLSTATE :LAST_ERROR_MESSAGE\n".encode())
        self.process.stdin.flush()

    def receive(self) -> str:
        """Waits for what was sent, and returns its output."""
        assert self.process.stdout
        lines: list[str] = []
        for raw in self.process.stdout:
            line = raw.decode(errors="backslashreplace").removesuffix("\n")
            if line.startswith(END):
                state, _, message = line.removeprefix(END + " ").partition(" ")
                if state != "00000":
                    raise SqlError(f"{state} {message}")
                return "\n".join(lines)
            lines.append(line)
        raise ConnectionError("psql ended: " + "\n".join(lines[-10:]))

    def run(self, *statements: str) -> str:
        """Runs each statement, stopping at the first error, and returns the last one's output."""
        result = ""
        for statement in statements:
            self.send(statement)
            result = self.receive()
        return result

    def attempt(self, statement: str) -> str:
        """Like `run`, but an error is a result too."""
        try:
            return self.run(statement)
        except SqlError as error:
            return f"ERROR {error}"

    def close(self) -> None:
        self.process.communicate()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()
