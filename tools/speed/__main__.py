"""Time vac beside its peers, interleaved, and print the tables of docs/speed.md.

Needs Linux, npm and openssl. The peers are installed into environments of their own on first use.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from .. import environments

PARTS = ("writes", "profile", "bars", "mcp", "guards", "commands", "snapshots")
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {', '.join(PARTS)}")
    parser.add_argument("--disk", type=Path, default="/var/tmp", help="a folder on a real disk")
    parser.add_argument("--tmpfs", type=Path, default="/dev/shm", help="a folder in memory")
    parser.add_argument("--out", type=Path, help="a folder for speed.tsv and speed.svg")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    scripts = environments.installed("peers", PEERS, NEAREST)
    if Path(sys.prefix) != scripts.parent:
        environment = {**os.environ, **QUIET}
        # Users' modules are compiled once, at install. Time vac's the same way.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [str(scripts / "python"), "-m", "tools.speed", *sys.argv[1:]]
        return subprocess.call(command, env=environment)

    from . import bars, commands, guards, mcp, profile, snapshots, writes

    parts: dict[str, Callable[[], object]] = {
        "writes": lambda: writes.main(args.disk, args.tmpfs, args.out),
        "profile": lambda: profile.main(args.tmpfs),
        "bars": lambda: bars.main(args.disk, args.tmpfs),
        "mcp": lambda: mcp.main(args.tmpfs),
        "guards": lambda: guards.main(args.tmpfs),
        "commands": commands.main,
        "snapshots": lambda: snapshots.main(["--disk", str(args.disk)]),
    }
    for name in args.parts or PARTS:
        print(f"\n## {name}\n")
        parts[name]()
    return 0


if __name__ == "__main__":
    sys.exit(main())
