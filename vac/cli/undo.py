"""Put the tree back as the latest task that changed anything found it.

An undo is itself a task, and its last line says how to take it back. What has changed since the
task ended is left alone, unless you name it. If an undo is cut short, run it again.

example:
  vac undo --lost
  vac undo --dry-run
  vac undo --task 12 tests .env
"""

from __future__ import annotations

import argparse
from dataclasses import asdict
from typing import Any

from ..errors import listing, plural
from ..history.entries import by_folder
from ..history.putback import Undone
from ..history.undo import NeedsForce
from . import EXIT_FAILED, EXIT_PASSED, contract, diff, output, report


def configure(parser: argparse.ArgumentParser) -> None:
    diff.configure(parser)
    add = parser.add_argument
    add("--since", metavar="ID", help="this task and all later ones")
    add("--lost", action="store_true", help="only what the task lost")
    add("--dry-run", action="store_true", help="only say what would be done")
    add(
        "--force",
        action="store_true",
        help="go on although git's HEAD has moved, or the task's end was never recorded",
    )


def run(args: argparse.Namespace) -> int:
    (ws, paths), doubt = contract.nearest(args, args.paths), None
    options = {key: getattr(args, key) for key in ("task", "since", "lost", "dry_run", "force")}
    try:
        with output.progress("Undoing"):
            undone = ws.undo(paths, **options)
    except NeedsForce as error:
        undone, doubt = error.plan, error.reason
    is_done = not (args.dry_run or doubt)

    if args.json:
        output.emit({**asdict(undone), "done": is_done})
    elif undone.task is None:
        did = "lost" if args.lost else "changed"
        output.say(f"Nothing to undo: no task that vac has watched in {ws.root} {did} anything.")
    else:
        _tell(undone, is_done=is_done)
    if undone.by and not args.json:
        number = undone.by.partition("-")[0].lstrip("0")
        output.say(f"To take this back: {report.command(args, 'undo', '--task', number)}")
    if doubt:
        output.complain(f"nothing was changed, as {doubt}. Name the paths, or pass --force.")
        return EXIT_PASSED if args.dry_run else EXIT_FAILED
    return EXIT_PASSED if undone else EXIT_FAILED


def _tell(undone: Undone, *, is_done: bool) -> None:
    restored, removed = ("restored", "removed") if is_done else ("would restore", "would remove")
    rows: list[Any] = []
    for word, colour, paths in (
        (restored, "green", undone.restored),
        (removed, "yellow", undone.removed),
    ):
        lines = [
            [(word, colour), name, (note, "dim")]
            for name, note in _folded(paths, set(undone.folders))
        ]
        # A plan is never cut short, since somebody is about to decide by it.
        rows += output.shortened(lines, "--json") if is_done else lines
    rows += [[("left alone", "dim"), path or ".", why] for path, why in undone.left.items()]
    rows += [[("not put back", "red"), path or ".", why] for path, why in undone.failed.items()]
    output.table(rows)
    if skipped := [path for path in undone.skipped if path != ".git"]:
        output.say((f"Not looked into, and so left alone: {listing(skipped)}.", "dim"))
    if not rows:
        output.say(f"Nothing to undo: it is all as task {undone.task} found it.")
    elif is_done:
        output.say()
        output.say(*_conclusion(undone))


def _folded(paths: list[str], folders: set[str]) -> list[tuple[str, str]]:
    """Return each line's name and note. In a long list, a whole folder takes one line."""
    lines = []
    for name, group in by_folder(paths, folders if len(paths) > output.MAX_ROWS else ()).items():
        files = sum(path not in folders for path in group)
        if name in folders:
            lines.append((f"{name or '.'}/", plural(files, "file") if files else ""))
        else:
            lines.append((name or ".", ""))
    return lines


def _conclusion(undone: Undone) -> tuple[output.Cell, str]:
    counts = {
        "restored": undone.restored,
        "removed": undone.removed,
        "left alone": undone.left,
        "not put back": undone.failed,
    }
    parts = [f"{plural(len(paths), 'path')} {word}" for word, paths in counts.items() if paths]
    if undone.failed:
        verdict = "Could not undo all of", "red"
    elif undone.restored or undone.removed:
        verdict = "Undid", "green"
    else:
        verdict = "Undid nothing of", "yellow"
    return verdict, f" task {undone.task}: {', '.join(parts)}."
