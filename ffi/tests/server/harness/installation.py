"""CREATE EXTENSION heapscan, for a cluster whose modules are installed in its own folder."""

import re

from .cluster import Cluster


def create_extension(cluster: Cluster) -> bool:
    """Returns whether it is a real extension. A server that cannot look elsewhere for one gets its objects loose."""
    share = cluster.installed("SHAREDIR")
    places = {"extension_control_path": f"{share}:$system", "extension_destdir": str(cluster.folder / "installed")}
    for setting, place in places.items():
        if cluster.run(f"SELECT current_setting('{setting}', true) IS NOT NULL") == "t":
            cluster.run(f"SET {setting} = '{place}'", "CREATE EXTENSION heapscan")
            return True
    control = dict(re.findall(r"^(\w+) = '(.*)'$", (share / "extension/heapscan.control").read_text(), re.MULTILINE))
    script = (share / f"extension/heapscan--{control['default_version']}.sql").read_text()
    script = re.sub(r"^\\echo.*", "", script, flags=re.MULTILINE).replace("MODULE_PATHNAME", control["module_pathname"])
    cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-c", script)
    return False
