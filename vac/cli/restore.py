"""Put back an earlier version of a file. What it replaces is kept too. This is not a delivery.

A link, folder or special file that has taken the file's place is renamed, to NAME.aside.

example:
  vac restore report.md
  vac restore report.md --sha256 40d876d7cd44
"""

import argparse

from ..errors import WriteRefused
from . import EXIT_PASSED, UsageError, contract, output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the file")
    parser.add_argument(
        "--sha256",
        metavar="HASH",
        help="the start of a version's hash, from `vac log PATH` (default: the newest good one)",
    )


def run(args: argparse.Namespace) -> int:
    ws, (path,) = contract.nearest(args, [args.path])
    try:
        with output.progress(f"Restoring {args.path}"):
            sha256 = ws.restore(path, args.sha256)
    except WriteRefused as refusal:
        raise UsageError(f"{args.path}: {refusal.detail}") from refusal
    if aside := ws.history()[-1].get("aside"):
        output.complain(f"what was in the way is now {aside}")
    if args.json:
        output.emit({"path": args.path, "sha256": sha256})
    else:
        output.say(("Restored", "green"), f" {args.path} to {sha256[: output.HASH_DIGITS]}.")
    return EXIT_PASSED
