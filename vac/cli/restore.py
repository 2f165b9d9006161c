"""Put back an earlier version of a file. What it replaces is kept too. This is not a delivery.

example:
  vac restore report.md
  vac restore report.md --sha256 40d876d7cd44
"""

import argparse

from ..errors import NoOpenTask, WriteRefused
from . import EXIT_PASSED, UsageError, output, report, sealing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the file, relative to the root")
    parser.add_argument(
        "--sha256",
        metavar="HASH",
        help="the start of a version's hash, from `vac log` (default: the previous version)",
    )


def run(args: argparse.Namespace) -> int:
    try:
        ws = sealing.join(args)
    except NoOpenTask:
        ws = sealing.idle(args)
    try:
        with output.progress(f"Restoring {args.path}"):
            sha256 = ws.restore(args.path, args.sha256)
    except WriteRefused as refusal:
        raise UsageError(f"{refusal.path}: {refusal.detail}") from refusal
    if args.json:
        output.emit({"path": args.path, "sha256": sha256})
    else:
        output.say(("Restored", "green"), f" {args.path} to {sha256[: report.HASH_DIGITS]}.")
    return EXIT_PASSED
