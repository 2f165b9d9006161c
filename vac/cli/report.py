"""The audit as a person reads it: each file, what else is wrong, the verdict, and the next step."""

from __future__ import annotations

import argparse
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import NoOpenTask, listing, plural
from ..events import Sealed, Version
from ..hosts import tasks
from ..state import Audit, Entry, Status
from ..workspace import Workspace
from . import EXIT_FAILED, EXIT_PASSED, EXIT_UNKNOWN, contract, losses, output

MAX_LISTED = 20
OUTPUT_LINES = 10
HASH_DIGITS = 12
EXIT_CODES = {Status.PASSED: EXIT_PASSED, Status.FAILED: EXIT_FAILED, Status.UNKNOWN: EXIT_UNKNOWN}
VERDICTS = {
    Status.PASSED: ("Passed", "green"),
    Status.FAILED: ("Failed", "red"),
    Status.UNKNOWN: ("Could not tell", "yellow"),
}
# A problem's reason, as the state of a file.
STATES = {
    "missing": "missing",
    "stale": "stale",
    "empty": "empty",
    "too_small": "too small",
    "malformed": "damaged",
    "overwrite": "gutted",
    "check": "unmet",
}
COLUMNS = ("file", "state", "size", "problem")


def on_open_task(args: argparse.Namespace, *, end: bool) -> int:
    """Audit the open task, print the result, and return the exit code."""
    try:
        ws = tasks.join(contract.place(args))
    except NoOpenTask as error:
        output.complain(f"{error}. `vac seal` opens one.")
        if args.json:
            output.emit(Audit().as_state())
        return EXIT_UNKNOWN
    originals = kept(ws)
    with output.progress("Auditing"):
        audit = ws.audit(adopt=args.adopt, end=end)
    code = tell(args, ws, audit, originals)
    reasons = {problem.reason for problem in audit.problems.values()}
    if not args.adopt and reasons & {"no_receipt", "changed"}:
        if end:
            step = "Files made without the gate count only with `vac audit --adopt` before the end."
        else:
            step = f"To judge files made without the gate: {command(args, 'audit', '--adopt')}"
        output.say(step, file=sys.stderr if args.json else sys.stdout)
    return code


def kept(ws: Workspace) -> dict[str, Version]:
    """Return each required file as it last was good, by its name or, for a pattern, its path."""
    seals = [event for event in ws.events() if isinstance(event, Sealed)]
    if not seals:
        return {}
    found, last_good = seals[0].found, seals[0].last_good
    versions = {key: last_good.get(each.path, each.version) for key, each in found.items()}
    return {**last_good, **{key: version for key, version in versions.items() if version}}


def tell(
    args: argparse.Namespace, ws: Workspace, audit: Audit, originals: dict[str, Version]
) -> int:
    """Print `audit`, and return the exit code."""
    out = sys.stderr if args.json else sys.stdout
    if args.json:
        output.emit(audit.as_state())
    else:
        _show(ws.root, audit)
    if not (args.json and audit.complete):
        output.say(VERDICTS[audit.status], f": {conclusion(audit)}.", file=out)
    if audit.complete and audit.changes and not (args.json or audit.entries):
        output.say(f"To see what changed: {command(args, 'diff')}")
    ruined = {
        version.path: version
        for entry in audit.entries
        if (version := _ruined(entry, audit, originals))
    }
    unwritten = [name for name, each in audit.problems.items() if each.reason in STATES]
    if unwritten and not ruined:
        output.say(f"Next: have the agent write {', '.join(unwritten[:MAX_LISTED])}.", file=out)
    miscited = [entry.path for entry in audit.entries if entry.problem and entry.problem.evidence]
    for path in miscited[:MAX_LISTED]:
        output.say(f"To see each link's result: {command(args, 'verify', './' + path)}", file=out)
    if ruined or audit.losses:
        for line in _way_back(args, ws, audit, ruined):
            output.say(line, file=out)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        from . import step_summary

        step_summary.append(summary, ws.root, audit)
    return EXIT_CODES[audit.status]


def command(args: argparse.Namespace, name: str, *words: str) -> str:
    """Return a vac command on the same root and ledger, to paste into a shell."""
    if name == "restore" and words[0].startswith("-"):
        words = (f"./{words[0]}", *words[1:])
    place = [] if _is_here(args.root) else ["-C", os.path.abspath(args.root)]
    place += [] if args.ledger is True else ["--ledger", os.path.abspath(args.ledger)]
    return output.shell_line(["vac", name, *words, *place])


def row(root: Path, entry: Entry) -> tuple[str, str, str, str]:
    """Return the cells of one file, as `COLUMNS` names them."""
    name = entry.path if "*" in entry.name else entry.name
    size = _size(root / entry.path)
    if entry.problem is None:
        return name, "delivered", size, ""
    return name, STATES.get(entry.problem.reason, "unverified"), size, entry.problem.cause


def conclusion(audit: Audit) -> str:
    """Return what follows the verdict on the last line."""
    return "; ".join(_findings(audit))


def _show(root: Path, audit: Audit) -> None:
    if audit.entries:
        rows: list[list[output.Cell]] = [[(title, "dim") for title in COLUMNS]]
        for entry in audit.entries:
            name, state, size, problem = row(root, entry)
            rows.append([name, (state, "red" if entry.problem else "green"), size, problem])
        output.table(rows)
        output.say()
    if doubted := list(audit.doubted_claims()):
        output.table(
            [[label, (each["verdict"].lower(), "red"), each["detail"]] for label, each in doubted]
        )
        output.say()
    for result in audit.commands:
        if result.status is not Status.PASSED:
            output.say((result.command, "bold"), f" {result.outcome}")
            for line in result.output.splitlines()[-OUTPUT_LINES:]:
                output.say("  ", line)
            output.say()
    strays = [f"{how}  {path}" for path, how in audit.strays.items() if path not in audit.losses]
    _list(strays, (plural(len(strays), "stray"), "yellow"), " (changed outside the contract):")
    if audit.losses:
        losses.show(audit)


def _way_back(
    args: argparse.Namespace, ws: Workspace, audit: Audit, ruined: dict[str, Version]
) -> Iterator[str]:
    """Yield the lines that say how to mend the harm: with one command, wherever one will do."""
    sealed = {change.path: change.before for change in audit.changes}
    # An undo goes back to what this task found, which an earlier one may have ruined.
    restored = {
        path: version
        for path, version in ruined.items()
        if not ((entry := sealed.get(path)) and entry.content == version.sha256)
    }
    if len(ruined) == 1 and audit.losses.keys() <= ruined.keys():
        restored = ruined
    commands = [
        command(args, "restore", path, "--sha256", version.sha256[:HASH_DIGITS])
        for path, version in restored.items()
    ]
    if paths := sorted({*audit.losses, *ruined} - restored.keys()):
        words, beyond_help = losses.way_back(ws, audit, paths)
        if beyond_help:
            yield f"vac cannot bring back {listing(beyond_help)}, which it could not keep."
        if words is not None:
            commands.insert(0, command(args, "undo", *words))
    if commands:
        yield "To put back what was there before:"
        yield from (f"  {each}" for each in commands)


def _is_here(root: Path) -> bool:
    return root.is_dir() and root.samefile(".")


def _list(lines: list[str], *title: output.Cell) -> None:
    if not lines:
        return
    output.say(*title)
    for line in lines[:MAX_LISTED]:
        output.say("  ", line)
    if len(lines) > MAX_LISTED:
        output.say(f"  and {len(lines) - MAX_LISTED} more, which --json lists")
    output.say()


def _size(file: Path) -> str:
    try:
        info = file.stat()
    except OSError:
        return "-"
    return output.size(info.st_size) if stat.S_ISREG(info.st_mode) else "-"


def _ruined(entry: Entry, audit: Audit, originals: dict[str, Version]) -> Version | None:
    """Return the version that sealing found, if the file that is there now is worse."""
    if entry.problem is None:
        is_ruined = audit.failure is not None  # A command that broke off may have left a part.
    else:
        is_ruined = entry.problem.reason not in ("no_receipt", "stale")
    return originals.get(entry.path if "*" in entry.name else entry.name) if is_ruined else None


def _findings(audit: Audit) -> Iterator[str]:
    if audit.failure:
        yield audit.failure
    if audit.entries:
        delivered = sum(entry.problem is None for entry in audit.entries)
        yield f"{delivered} of {plural(len(audit.entries), 'file')} delivered"
    if audit.losses:
        yield f"{plural(len(audit.losses), 'file')} lost"
    elif not audit.entries:
        yield "nothing was lost"
    if audit.interrupted:
        yield f"{plural(len(audit.interrupted), 'write')} never finished"
    if audit.commands:
        passed = sum(result.status is Status.PASSED for result in audit.commands)
        yield f"{passed} of {plural(len(audit.commands), 'command')} passed"
    if (claims := audit.claims) is not None:
        yield f"{claims['verified']} of {plural(len(claims['results']), 'claim')} verified"
