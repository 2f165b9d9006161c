"""Put back an earlier version of a file. What it replaces is kept too. This is not a delivery.

A link, folder or special file that has taken the file's place is renamed, to NAME.aside.

example:
  vac restore report.md
  vac restore report.md --sha256 40d876d7cd44
"""

import argparse

from ..errors import NoOpenTask, WriteRefused
from ..events import Restored
from ..hosts import tasks
from . import EXIT_PASSED, UsageError, contract, output, report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the file, relative to the root")
    parser.add_argument(
        "--sha256",
        metavar="HASH",
        help="the start of a version's hash, from `vac log` (default: the newest good one)",
    )


def run(args: argparse.Namespace) -> int:
    try:
        ws = tasks.join(contract.place(args))
    except NoOpenTask:
        ws = tasks.idle(contract.place(args))
    try:
        with output.progress(f"Restoring {args.path}"):
            sha256 = ws.restore(args.path, args.sha256)
    except WriteRefused as refusal:
        raise UsageError(f"{refusal.path}: {refusal.detail}") from refusal
    restores = [event for event in ws.events() if isinstance(event, Restored)]
    if restores and restores[-1].aside:
        output.complain(f"what was in the way is now {restores[-1].aside}")
    if args.json:
        output.emit({"path": args.path, "sha256": sha256})
    else:
        output.say(("Restored", "green"), f" {args.path} to {sha256[: report.HASH_DIGITS]}.")
    return EXIT_PASSED
