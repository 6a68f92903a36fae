"""The same tables in DuckDB, on one thread and in its own columnar storage. It is the mark to close in on."""

import importlib
import re
import subprocess
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from run import Query


def is_installed() -> bool:
    return find_spec("duckdb") is not None


class Columnar:
    def __init__(self, generator: Path, scale: float, tables_script: Path) -> None:
        self.connection = importlib.import_module("duckdb").connect(config={"threads": 1})
        for statement, table in re.findall(r"(CREATE TABLE (\w+) [^;]*)", tables_script.read_text()):
            with tempfile.NamedTemporaryFile() as rows:
                subprocess.run([generator, "table", table, str(scale)], stdout=rows, check=True)
                self.connection.execute(statement).execute(
                    f"COPY {table} FROM '{rows.name}' (DELIMITER '|', HEADER false)"
                )

    def milliseconds(self, query: Query) -> float:
        self.connection.execute(query.before)
        start = time.perf_counter()
        self.connection.execute(query.text).fetchall()
        elapsed = (time.perf_counter() - start) * 1000
        self.connection.execute(query.after)
        return elapsed
