"""List what happened in the latest task, what each task changed, or the kept versions of a file.

example:
  vac log
  vac log --all
  vac log report.md
"""

from __future__ import annotations

import argparse
from typing import Any

from ..errors import listing
from ..history import log
from . import EXIT_PASSED, UsageError, contract, output

MAX_REASONS = 5
WRITTEN = {"write": "written", "append": "appended", "edit": "edited", "adopt": "adopted"}
OWNERS = {"prompt": "a prompt", "undo": "an undo"}
# The other events that a person is shown: what to call each, and the field to show.
SHOWN = {
    "tool_wrote": ("written", "path"),
    "write_interrupted": ("unfinished", "path"),
    "sent_back": ("sent back", "detail"),
    "asked": ("sent back", "detail"),
    "gave_up": ("gave up", "detail"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("path", metavar="PATH", nargs="?", help="the file whose versions to list")
    which.add_argument("--all", action="store_true", help="each task, with the files it changed")


def run(args: argparse.Namespace) -> int:
    ws, paths = contract.nearest(args, [args.path] if args.path else [])
    with ws._turn():
        if paths:
            data: list[Any] = log.versions(ws._history.tables, paths[0])
            rows = [_version(each) for each in data]
        elif args.all and not args.json:
            rows = [row for task in log.changes(ws._history.tables) for row in _task(*task)]
        else:
            events = log.events(ws._history, of_all_tasks=args.all)
            data = [record for _, record in events]
            rows = [
                [(each["time"], "dim"), *row] for kind, each in events for row in _event(kind, each)
            ]
    if paths and not rows:
        raise UsageError(f"no version of {args.path} is kept")
    if args.json:
        output.emit(data)
    else:
        output.table(rows)
    return EXIT_PASSED


def _version(each: Any) -> list[output.Cell]:
    task = f"task {each['task']}" if each["task"] else "found"
    return [
        (each["time"], "dim"),
        task,
        output.size(each["bytes"]),
        each["sha256"][: output.HASH_DIGITS],
        each["path"],
    ]


def _task(task: Any, changes: list[tuple[str, str]]) -> list[list[output.Cell]]:
    what = OWNERS.get(task.owner) or listing(task.contract.names) or "no required file"
    verdict = _ending(ends[-1]) if task.ended and (ends := task.events("end")) else task.verdict
    rows: list[list[output.Cell]] = [
        [
            (log.iso_time(task.began), "dim"),
            (f"task {task.id}", "bold"),
            f"{what}: {verdict or 'open'}",
        ]
    ]
    files = [["", kind, path] for kind, path in changes]
    return rows + output.shortened(files, f"`vac diff --task {task.number}`")


def _ending(record: Any) -> str:
    owed = listing([*record.get("missing", ()), *record.get("unverified", ())])
    reasons = [f"not delivered: {owed}"] * bool(owed) + record.get("failures", [])
    failed = f"failed: {'; '.join(reasons[:MAX_REASONS])}" if reasons else "cut short"
    return "passed" if record["complete"] else failed


def _event(kind: str, each: Any) -> list[list[output.Cell]]:
    """Return what happened, and to what."""
    file = ""
    if "sha256" in each and "bytes" in each:
        file = (
            f"{each['path']} ({output.size(each['bytes'])}, {each['sha256'][: output.HASH_DIGITS]})"
        )
    match kind:
        case "undo" if "id" in each:
            return [[("undo", "yellow"), f"task {each['id']}"]]
        case "seal":
            what = OWNERS.get(each.get("owner")) or "a task"
            names = listing(each["contract"]["names"]) or "no required file"
            return [[("began", "bold"), f"{what}, for {names} (task {each['id']})"]]
        case "found" | "start" | "restore" if file:
            return [["restored" if kind == "restore" else "kept", file]]
        case "receipt":
            return [
                [
                    (WRITTEN[each["how"]], "green"),
                    file + ", does not count yet" * ("reason" in each),
                ]
            ]
        case "refusal":
            return [[("refused", "red"), f"{each['path']} ({each['reason']})"]]
        case "end":
            return [[("ended", "bold"), _ending(each)]]
        case "claims":
            return [[claim["verdict"].lower(), claim["detail"]] for claim in each["decided"]]
        case "note":
            return [["noted", f"{each['event']} {each.get('detail', '')}"]]
    word, field = SHOWN.get(kind, ("", ""))
    return [[word, each.get(field, "")]] if word else []
