"""Show what the latest task that changed anything created, changed and removed.

example:
  vac diff
  vac diff src --task 12
"""

from __future__ import annotations

import argparse
from collections import Counter
from dataclasses import asdict

from . import EXIT_PASSED, contract, output

COLOURS = {"created": "green", "changed": "yellow", "removed": "red"}
LINE_COLOURS = {"+": "green", "-": "red", "@": "dim", "\\": "dim"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="*", help="only these files or folders")
    parser.add_argument(
        "--task", metavar="ID", help="another task: its id or number in `vac log --all`"
    )


def run(args: argparse.Namespace) -> int:
    ws, paths = contract.nearest(args, args.paths)
    with output.progress("Comparing"):
        diff = ws.diff(paths, task=args.task)
    if args.json:
        output.emit(asdict(diff))
        return EXIT_PASSED
    if diff.task is None:
        output.say(f"No task that vac has watched in {ws.root} changed anything.")
        return EXIT_PASSED

    counts = Counter(each.change for each in diff.differences)
    summary = ", ".join(f"{counts[change]} {change}" for change in COLOURS if counts[change])
    output.say((f"Task {diff.task}", "bold"), f", begun {diff.sealed}: {summary or 'no change'}.")
    output.table(
        [
            ["", (each.change, COLOURS[each.change]), each.path, (each.note, "dim")]
            for each in diff.differences
        ]
    )
    for each in diff.differences:
        if each.lines:
            output.say()
        for number, line in enumerate(each.lines):
            output.quote(line, "bold" if number < 2 else LINE_COLOURS.get(line[:1]))
    return EXIT_PASSED
