"""Set up .venv with the development tools, and run the core suite. Arguments go to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
VENV = PROJECT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def main() -> int:
    # A copy of the requirements that were installed, so that later runs need no network.
    installed, wanted = VENV / "pyproject.toml", (PROJECT / "pyproject.toml").read_bytes()
    if not installed.exists() or installed.read_bytes() != wanted:
        print("Installing the development tools into .venv", flush=True)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        if failed := subprocess.call(
            [PYTHON, "-m", "pip", "install", "-qe", ".[dev]"], cwd=PROJECT
        ):
            return failed
        installed.write_bytes(wanted)
    arguments = sys.argv[1:] or ["-n", "auto", "--maxprocesses", "4"]
    return subprocess.call([PYTHON, "-m", "pytest", "-q", *arguments], cwd=PROJECT)


if __name__ == "__main__":
    sys.exit(main())
