"""Python packages that only tests need. Each is fetched into the tools folder when it is first imported."""

import importlib
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from .servers import output, tools_folder


def fetch_and_import(name: str, version: str) -> ModuleType:
    folder = tools_folder() / f"{name}-{version}-{sys.implementation.cache_tag}"
    if not folder.exists():
        print(f"Fetching {name} {version} into {folder}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=tools_folder()) as work:
            # The system's Python may have no pip of its own.
            output(sys.executable, "-m", "venv", f"{work}/python")
            output(f"{work}/python/bin/pip", "install", "--quiet", "--target", f"{work}/package", f"{name}=={version}")
            Path(work, "package").rename(folder)
    sys.path.insert(0, str(folder))
    return importlib.import_module(name)
