"""The audit as a person reads it: each file, what else is wrong, the verdict, and the next step."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import listing, plural
from ..history.roots import roots
from ..history.tasks import TaskRow
from ..hosts import tasks
from ..hosts.commands import command_line
from ..hosts.remedy import Remedy, remedy, spoilt
from ..state import Audit, Entry
from ..tool import wording
from ..workspace import Workspace
from . import EXIT_FAILED, EXIT_PASSED, EXIT_UNKNOWN, contract, output, step_summary

OUTPUT_LINES = 10
COLUMNS = "file", "state", "size", "problem"
VERDICTS = {
    "passed": ("Passed", "green", EXIT_PASSED),
    "failed": ("Failed", "red", EXIT_FAILED),
    "unknown": ("Could not tell", "yellow", EXIT_UNKNOWN),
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
HINTS = {
    "allow_same": "If the same content is a right answer, pass --allow-same.",
    "allow_shrink": "If the file really is shorter, pass --allow-shrink.",
}


def on_open_task(args: argparse.Namespace, *, end: bool) -> int:
    """Audit the open task, print the result, and return the exit code."""
    ws = tasks.current(contract.place(args))
    if (task := ws._history.task) is None:
        output.complain(f"no task is open in {ws.root}{_renamed(args, ws)}. `vac seal` opens one.")
        if args.json:
            output.emit(Audit().as_state())
        return EXIT_UNKNOWN
    with output.progress("Auditing"):
        audit = ws.audit(adopt=args.adopt, end=end)
    return tell(args, ws, task, audit)


def tell(args: argparse.Namespace, ws: Workspace, task: TaskRow, audit: Audit) -> int:
    """Print the `audit` of `task`, and return the exit code."""
    with ws._turn():
        task = task.reloaded()
        found, starts = remedy(task, audit.losses), spoilt(task, audit)
    rows = [_row(ws, entry) for entry in audit.entries]
    verdict, colour, code = VERDICTS[audit.status.value]
    out = sys.stderr if args.json else sys.stdout
    if args.json:
        output.emit(audit.as_state())
    else:
        _show(rows, audit, found)
    if not (args.json and audit.complete):
        output.say((verdict, colour), f": {conclusion(audit)}.", file=out)
        for line in _next_steps(args, audit, found, starts, bool(task.ended)):
            output.say(line, file=out)
    if audit.complete and task.after != task.before and not (args.json or rows):
        output.say(f"To see what changed: {command(args, 'diff', '--task', str(task.number))}")
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        worst_first = sorted(rows, key=lambda row: not row[-1])
        table = [COLUMNS, *worst_first] if rows else []
        step_summary.append(file, verdict, conclusion(audit), table, audit.failures())
    return code


def command(args: argparse.Namespace, *words: str) -> str:
    """Return a vac command on the same root and ledger, to paste into a shell."""
    return command_line(words, args.root, args.ledger)


def conclusion(audit: Audit) -> str:
    """Return what follows the verdict."""
    parts = [audit.failure] if audit.failure else []
    if audit.entries:
        delivered = sum(entry.problem is None for entry in audit.entries)
        parts.append(f"{delivered} of {plural(len(audit.entries), 'file')} delivered")
    if audit.losses or not audit.entries:
        parts.append(
            f"{plural(len(audit.losses), 'file')} lost" if audit.losses else "nothing was lost"
        )
    if audit.interrupted:
        parts.append(f"{plural(len(audit.interrupted), 'write')} never finished")
    if audit.commands:
        passed = sum(result.status == "passed" for result in audit.commands)
        parts.append(f"{passed} of {plural(len(audit.commands), 'command')} passed")
    if (claims := audit.claims) is not None:
        parts.append(f"{claims['verified']} of {plural(len(claims['results']), 'claim')} verified")
    return "; ".join(parts)


def _renamed(args: argparse.Namespace, ws: Workspace) -> str:
    """A task belongs to a path, so one is left behind if its root is renamed."""
    for each in roots(args.ledger):
        is_beside = each["is_open"] and ws.root.parent == Path(each["root"]).parent
        if is_beside and not os.path.lexists(each["root"]):
            return f" (one is open for {each['root']}, which is gone. Give it its name back)"
    return ""


def _row(ws: Workspace, entry: Entry) -> tuple[str, str, str, str]:
    name, file = entry.path if "*" in entry.name else entry.name, ws.root / entry.path
    size = output.size(os.path.getsize(file)) if os.path.isfile(file) else "-"
    if entry.problem is None:
        return name, "delivered", size, ""
    return name, STATES.get(entry.problem.reason, "unverified"), size, entry.problem.cause


def _show(rows: list[tuple[str, str, str, str]], audit: Audit, found: Remedy) -> None:
    if rows:
        cells = [
            [name, (state, "red" if why else "green"), size, why] for name, state, size, why in rows
        ]
        output.table([[(title, "dim") for title in COLUMNS], *cells])
        output.say()
    doubts = [
        [name, (each["verdict"].lower(), "red"), each["detail"]]
        for name, each in wording.doubts(audit)
    ]
    output.section("Claims that do not hold:", doubts)
    for result in audit.commands:
        if result.status != "passed":
            lines = result.output.splitlines()[-OUTPUT_LINES:] or [""]
            output.section(f"{result.command} {result.outcome}", [[line] for line in lines])
    strays = [[how, path] for path, how in audit.strays.items() if path not in audit.losses]
    output.section(f"{plural(len(strays), 'stray')} (changed outside the contract):", strays)
    lost = [
        [
            (kind, "red"),
            name,
            (_what_it_was(kind, size), "dim"),
        ]
        for name, kind, size in found.lost
    ]
    output.section("Lost:", lost)


def _what_it_was(kind: str, size: int) -> str:
    return "it is protected" if kind == "changed" else f"it had {output.size(size)}" * bool(size)


def _next_steps(
    args: argparse.Namespace, audit: Audit, found: Remedy, starts: dict[str, str], has_ended: bool
) -> Iterator[str]:
    problems = audit.problems
    if unwritten := [name for name in problems if problems[name].reason in STATES and not starts]:
        yield f"Next: have the agent write {listing(unwritten)}."
    yield from (
        HINTS[option]
        for option in HINTS
        if any(option == each.option for each in problems.values())
    )
    has_adopted = getattr(args, "adopt", True)  # `vac run` always does.
    if not has_adopted and any(each.option == "adopt" for each in problems.values()):
        step = "`vac end --adopt` does that" if has_ended else command(args, "audit", "--adopt")
        yield f"A file that was made without vac counts only once it is adopted: {step}"
    for _, path, problem, _ in audit.entries:
        if problem and problem.evidence and path.lower().endswith(output.MARKDOWN):
            yield f"To see each link's result: {command(args, 'verify', './' + path)}"
    if found.unkept:
        yield f"vac cannot bring back {listing(found.unkept)}, which it could not keep."
    if starts or found.words:
        yield "To put back what was there before:"
    for path, sha256 in starts.items():
        name = "./" + path if path.startswith("-") else path
        yield "  " + command(args, "restore", name, "--sha256", sha256[: output.HASH_DIGITS])
    if found.words:
        yield "  " + command(args, *found.words)
