"""Time vac beside its peers, and print the tables of docs/speed.md.

Needs Linux, Python 3.11 or later with the extra `dev`, git, npm and openssl. The peers are
installed into environments of their own on first use. `python -m tools.speed.against` compares
this checkout of vac with another.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from .. import environments

# These run in the peers' environment, so that all share one process.
BESIDE_THE_PEERS = ("writes", "profile", "formats", "tasks", "mcp", "guards")
# These are programs of their own.
PROGRAMS = {
    "commands": ["tools.speed.commands"],
    "snapshots": ["tools.speed.snapshots"],
    "history": ["tools.speed.history"],
    "hook": ["tools.speed.hook"],
    "citations": ["tools.claims.citation_speed"],
    "claims": ["tools.speed.claims", "--runs=1"],
}
PARTS = (*BESIDE_THE_PEERS, *PROGRAMS)
PEERS = [
    "atomicwrites==1.4.*",
    "deepagents==0.7.*",
    "langchain-community==0.4.*",
    "crewai-tools==1.15.*",
    "datumline-agent-guard==0.2.*",
]
# It declares Python 3.12 but runs on earlier ones, and all must share one interpreter.
NEAREST = ["--no-deps", "--ignore-requires-python", "resilient-write==0.3.*"]
QUIET = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "OTEL_SDK_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
}


def run_here(part: str, disk: Path, tmpfs: Path, out: Path | None) -> None:
    from . import formats, guards, mcp, profile, tasks, writes

    parts: dict[str, Callable[[], object]] = {
        "writes": lambda: writes.main(disk, tmpfs, out),
        "profile": lambda: profile.main(tmpfs),
        "formats": lambda: formats.main(tmpfs),
        "tasks": lambda: tasks.main(disk, tmpfs),
        "mcp": lambda: mcp.main(tmpfs),
        "guards": lambda: guards.main(tmpfs),
    }
    parts[part]()


def main() -> int:
    """Run each part as a process. Returns 1 if any of them exits with an error."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {', '.join(PARTS)}")
    parser.add_argument("--disk", type=Path, default="/var/tmp", help="a folder on a real disk")
    parser.add_argument("--tmpfs", type=Path, default="/dev/shm", help="a folder in memory")
    parser.add_argument("--out", type=Path, help="a folder for speed.svg")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if args.here:
        run_here(args.here, args.disk, args.tmpfs, args.out)
        return 0

    environment = {**os.environ, **QUIET, "TMPDIR": str(args.disk)}
    # Users' modules are compiled once, at install. Time vac's the same way.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    failed = False
    for part in args.parts or PARTS:
        if part in PROGRAMS:
            command = [sys.executable, "-m", *PROGRAMS[part]]
        else:
            python = environments.installed("peers", PEERS, NEAREST) / "python"
            command = [str(python), "-m", "tools.speed", *sys.argv[1:], "--here", part]
        load = os.getloadavg()[0]
        print(f"\n## {part}, at {time.strftime('%X')} and a load of {load:.1f}\n", flush=True)
        failed |= subprocess.call(command, env=environment) != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
