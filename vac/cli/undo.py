"""Put the tree back as the latest task that changed anything found it.

All that this replaces or removes is kept first, and `vac restore` brings any of it back. What has
changed since the task ended is left alone. If an undo is cut short, run it again.

example:
  vac undo --dry-run
  vac undo tests .env
"""

from __future__ import annotations

import argparse
from dataclasses import asdict

from ..changes import Undone
from ..errors import listing, plural
from ..hosts import tasks
from ..store.history import NeedsForce
from . import EXIT_FAILED, EXIT_PASSED, contract, diff, output

MAX_LISTED = 40


def configure(parser: argparse.ArgumentParser) -> None:
    diff.configure(parser)
    parser.add_argument("--dry-run", action="store_true", help="only say what would be done")
    parser.add_argument(
        "--force",
        action="store_true",
        help="go on although git's HEAD has moved, or the task's end was never recorded",
    )


def run(args: argparse.Namespace) -> int:
    ws, doubt = tasks.idle(contract.place(args)), None
    try:
        with output.progress("Undoing"):
            undone = ws.undo(args.paths, task=args.task, dry_run=args.dry_run, force=args.force)
    except NeedsForce as error:
        undone, doubt = error.plan, error.reason
    is_done = not (args.dry_run or doubt)

    if args.json:
        output.emit({**asdict(undone), "done": is_done})
    elif undone.task is None:
        output.say(f"Nothing to undo: no task that vac has watched in {ws.root} changed anything.")
    else:
        _tell(undone, is_done=is_done)
    if doubt:
        output.complain(f"nothing was changed, as {doubt}. --force undoes it all the same.")
        return EXIT_PASSED if args.dry_run else EXIT_FAILED
    return EXIT_PASSED if undone else EXIT_FAILED


def _tell(undone: Undone, *, is_done: bool) -> None:
    restored, removed = ("restored", "removed") if is_done else ("would restore", "would remove")
    rows: list[list[output.Cell]] = []
    for word, colour, paths in (
        (restored, "green", undone.restored),
        (removed, "yellow", undone.removed),
    ):
        # A plan is listed in full, since somebody is about to decide by it.
        listed = paths[:MAX_LISTED] if is_done else paths
        rows += [[(word, colour), path or ".", ""] for path in listed]
        if len(paths) > len(listed):
            rows.append([(word, colour), f"and {len(paths) - len(listed)} more", ""])
    rows += [[("left alone", "dim"), path or ".", why] for path, why in undone.left.items()]
    rows += [[("not put back", "red"), path or ".", why] for path, why in undone.failed.items()]
    if undone.skipped:
        output.say((f"Not looked into, and so left alone: {listing(undone.skipped)}.", "dim"))
    if not rows:
        output.say(f"Nothing to undo: it is all as task {undone.task} found it.")
        return
    output.table(rows)
    if not is_done:
        return
    counts = f"{plural(len(undone.restored), 'path')} restored, {len(undone.removed)} removed"
    counts += f", {len(undone.left)} left alone" if undone.left else ""
    counts += f", {len(undone.failed)} not put back" if undone.failed else ""
    output.say()
    verdict = ("Undid", "green") if undone else ("Could not undo all of", "red")
    output.say(verdict, f" task {undone.task}: {counts}.")
