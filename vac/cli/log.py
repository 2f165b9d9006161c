"""List what was written, refused and kept in the open task, or else in the last one.

example:
  vac log
  vac log --all --json
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import Any

from . import EXIT_PASSED, output, report, sealing

WRITTEN = {"write": "written", "append": "appended", "adopt": "adopted"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="earlier tasks too")


def run(args: argparse.Namespace) -> int:
    ws = sealing.idle(args)
    events = ws.history(earlier=True)
    if not args.all:
        seals = [number for number, event in enumerate(events) if event["event"] == "seal"]
        events = events[max(seals, default=0) :]
    if args.json:
        output.emit(events)
    elif events:
        output.table([[(e["time"], "dim"), *row] for e in events for row in _rows(e)])
    else:
        output.say(f"The ledger holds nothing about {ws.root}.")
    return EXIT_PASSED


def _rows(event: dict[str, Any]) -> Iterator[tuple[output.Cell, str]]:
    """(what happened, to what)"""
    kind = event["event"]
    if kind == "seal":
        yield ("sealed", "bold"), ", ".join(event["contract"]["names"])
        yield from (("kept", _version(n)) for n in event["found"].values() if "sha256" in n)
    elif kind == "receipt":
        note = ", unfinished" if "finding" in event else ""
        yield (WRITTEN[event["how"]], "green"), _version(event) + note
    elif kind == "refusal":
        yield ("refused", "red"), f"{event['path']} ({event['reason']})"
    elif kind == "replace":
        if "sha256" in event:
            yield "kept", _version(event)
    elif kind == "restore":
        yield ("restored", "yellow"), _version(event)
    elif kind == "end":
        owed = ", ".join([*event["missing"], *event["unverified"]])
        yield ("ended", "bold"), f"not delivered: {owed}" if owed else "every file delivered"
    elif kind == "claims":
        yield from ((claim["verdict"].lower(), claim["detail"]) for claim in event["decided"])
    else:
        yield kind.replace("_", " "), str(event.get("detail", ""))


def _version(note: dict[str, Any]) -> str:
    return f"{note['path']} ({output.size(note['bytes'])}, {note['sha256'][: report.HASH_DIGITS]})"
