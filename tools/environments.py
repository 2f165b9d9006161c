"""Where the tools install the programs that vac is compared with: the user's cache folder."""

import os
import subprocess
import sys
import venv
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vac-tools"
FILESYSTEM = "@modelcontextprotocol/server-filesystem@2026.8"


def installed(name: str, *pip_calls: list[str]) -> Path:
    """The scripts folder of an environment in which `pip install` has run with each list."""
    home = CACHE / f"{name}-{sys.version_info.major}.{sys.version_info.minor}"
    done, wanted = home / "installed", repr(pip_calls)
    if not done.exists() or done.read_text(encoding="utf-8") != wanted:
        venv.create(home, with_pip=True, symlinks=True)
        for arguments in pip_calls:
            subprocess.run([home / "bin/pip", "install", "--quiet", *arguments], check=True)
        done.write_text(wanted, encoding="utf-8")
    return home / "bin"


def node_modules() -> Path:
    """The folder of MCP's filesystem server and the packages that it needs."""
    home = CACHE / "node"
    if not (home / "node_modules/.bin/mcp-server-filesystem").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", home, FILESYSTEM], check=True)
    return home / "node_modules"
