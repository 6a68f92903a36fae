"""CREATE EXTENSION heapscan, for a cluster whose modules are installed in its own folder."""

import re
from pathlib import Path

from .cluster import Cluster


def find_extension(cluster: Cluster) -> str | None:
    """The statement after which a session finds the extension. Only some servers can look elsewhere for one."""
    places = {
        "extension_control_path": f"{cluster.installed('SHAREDIR')}:$system",
        "extension_destdir": str(cluster.folder / "installed"),
    }
    for setting, place in places.items():
        if cluster.run(f"SELECT current_setting('{setting}', true) IS NOT NULL") == "t":
            return f"SET {setting} = '{place}'"
    return None


def create_extension(cluster: Cluster) -> str:
    """Returns the server's messages. A server that cannot find the extension gets its objects loose."""
    folder = cluster.installed("SHAREDIR") / "extension"
    # The first version's script has the shortest name, and each later one starts where the last has ended.
    scripts = sorted(folder.glob("heapscan--*.sql"), key=lambda path: (len(path.name), path.name))
    loose = re.sub(r"^(\\echo|COMMENT ON EXTENSION).*", "", "".join(map(Path.read_text, scripts)), flags=re.MULTILINE)
    finding = find_extension(cluster)
    script = f"{finding}; CREATE EXTENSION heapscan" if finding else loose.replace("MODULE_PATHNAME", "heapscan")
    return cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-c", script)
