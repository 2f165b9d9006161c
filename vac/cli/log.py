"""List what was written, refused and kept in the open task, or else in the last one.

example:
  vac log
  vac log --all --json
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from ..errors import plural
from ..events import (
    Audited,
    ClaimsDecided,
    Ended,
    Event,
    Interrupted,
    Note,
    Paused,
    Refused,
    Remark,
    Replacing,
    Restored,
    Sealed,
    Undoing,
    Version,
    Written,
)
from ..hosts import tasks
from . import EXIT_PASSED, contract, output, report

MAX_REASONS = 5
WRITTEN = {"write": "written", "append": "appended", "edit": "edited", "adopt": "adopted"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="earlier tasks too")


def run(args: argparse.Namespace) -> int:
    ws = tasks.idle(contract.place(args))
    events = ws.events(earlier=True)
    seals = [number for number, event in enumerate(events) if isinstance(event, Sealed)]
    start = 0 if args.all else max(seals, default=0)
    if args.json:
        output.emit(ws.history(earlier=True)[start:])
    elif events:
        output.table([[(each.time, "dim"), *row] for each in events[start:] for row in _rows(each)])
    else:
        output.say(f"The ledger holds nothing about {ws.root}.")
    return EXIT_PASSED


def _rows(event: Event) -> Iterator[tuple[output.Cell, str]]:
    """Yield what happened, and to what."""
    match event:
        case Sealed():
            names = ", ".join(event.contract.names) or "no required file"
            tree = f", {plural(event.tree_files, 'file')} in the tree" if event.tree else ""
            yield ("sealed", "bold"), f"{names} (task {event.id}{tree})"
            kept = (found.version for found in event.found.values() if found.version)
            yield from (("kept", _version(version)) for version in kept)
        case Written():
            note = ", does not count yet" if event.withheld else ""
            yield (WRITTEN[event.how], "green"), _version(event) + note
        case Refused():
            yield ("refused", "red"), f"{event.path} ({event.reason})"
        case Interrupted():
            yield ("unfinished", "yellow"), f"{event.path or 'a file'}: {event.problem.cause}"
        case Replacing(old=Version() as version):
            yield "kept", _version(version)
        case Restored():
            yield ("restored", "yellow"), _version(event.version)
        case Audited():
            yield from (("kept", _version(version)) for version in event.passed)
        case Undoing():
            yield ("undo", "yellow"), f"of task {event.task}, having kept the tree"
        case Paused():
            yield ("paused", "bold"), _ending(event) if event.changed else "nothing has changed"
        case Ended():
            yield ("ended", "bold"), _ending(event)
        case ClaimsDecided():
            yield from ((claim["verdict"].lower(), claim["detail"]) for claim in event.decided)
        case Remark():
            yield event.kind.replace("_", " "), event.detail
        case Note():
            yield "noted", " ".join([event.kind, str(event.fields.get("detail", ""))])


def _ending(event: Ended) -> str:
    if event.complete:
        return "passed"
    owed = ", ".join([*event.missing, *event.unverified])
    reasons = [*([f"not delivered: {owed}"] if owed else []), *event.failures]
    if len(reasons) > MAX_REASONS:
        reasons[MAX_REASONS:] = ["and more"]
    return f"failed: {'; '.join(reasons)}" if reasons else "failed"


def _version(file: Version | Written) -> str:
    return f"{file.path} ({output.size(file.bytes)}, {file.sha256[: report.HASH_DIGITS]})"
