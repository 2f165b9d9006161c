"""The options of the commands that seal, the seal itself, and joining a task that is open."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from ..contract import DELIVERY, Contract, from_environment, relative, split_names
from ..errors import ContractViolation, NoOpenTask
from ..ledger import Ledger
from ..workspace import Workspace
from . import UsageError, output

EVERYTHING = "**"
TASK_VARIABLE = "VAC_TASK"  # how `vac run` names its task to the hooks of the agent that it runs
# The hook notes these as a conversation ends and resumes. In between, its task gives way.
LEFT, RETURNED = "left", "resumed"


class Occupied(ContractViolation):
    """A root holds one task at a time, and another is open."""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the contract").add_argument
    for option, metavar, text in (
        ("--require", "FILES", "the files that are owed, such as report.md,out/summary.csv"),
        ("--allow", "GLOBS", "other files that may be written, such as 'notes/**,*.log'"),
    ):
        add(option, metavar=metavar, type=_listed, action="extend", default=[], help=text)
    add("--min-bytes", metavar="N", type=_floor, help="the least size of each required file")
    add("--min-lines", metavar="N", type=_floor, help="the least lines of each required file")
    add(
        "--allow-shrink",
        metavar="GLOBS",
        nargs="?",
        type=_listed,
        const=[EVERYTHING],
        action="extend",
        default=[],
        help="let these files, or all, fall below half their size",
    )
    add("--claims", metavar="FILE", type=Path, help="claims that every audit must verify")
    add("--allow-exec", action="store_true", help="let claims run code")


def _listed(text: str) -> list[str]:
    if names := split_names(text):
        return names
    raise argparse.ArgumentTypeError("the list is empty")


def _floor(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def wanted(args: argparse.Namespace) -> bool:
    """Whether the options or the environment ask for a contract."""
    if not args.require and DELIVERY in os.environ:
        return True
    return required(args)


def required(args: argparse.Namespace) -> bool:
    """Whether `--require` is given. Without it, no other part of a contract may be."""
    if not args.require:
        for option in "allow", "min_bytes", "min_lines", "allow_shrink", "claims":
            if getattr(args, option):
                raise UsageError(f"--{option.replace('_', '-')} has no effect without --require")
    return bool(args.require)


def contract(args: argparse.Namespace, **terms: object) -> Contract:
    """What the options ask for. The claims are read now, so a later edit of their file is idle."""
    names, min_bytes, min_lines = _owed(args)
    terms["demands"] = demands(args)
    if args.claims:
        from ..claims import load

        try:
            terms |= {"claims": load(args.claims), "allow_exec": args.allow_exec}
        except ValueError as error:
            raise UsageError(f"{args.claims}: {error}") from error
    return Contract(
        relative(os.path.realpath(args.root), names, "--require"),
        min_bytes=min_bytes,
        min_lines=min_lines,
        allow=args.allow,
        pinned=True,
        terms=terms,
    )


def demands(args: argparse.Namespace) -> list[object]:
    """The options that decide an audit, as JSON data to compare."""
    names, *floors = _owed(args)
    paths = {os.path.normpath(os.path.join(os.path.realpath(args.root), name)) for name in names}
    claims = args.claims and os.path.realpath(args.claims)
    return [sorted(paths), *floors, sorted(args.allow_shrink), claims]


def _owed(args: argparse.Namespace) -> tuple[Sequence[str], int, int]:
    """The names, and the floors on bytes and lines."""
    asked = (args.require, {}) if args.require else from_environment()
    if asked is None:
        raise UsageError(f"name the files that are owed, with --require or {DELIVERY}")
    names, floors = asked
    return (
        names,
        floors.get("min_bytes", 0) if args.min_bytes is None else args.min_bytes,
        floors.get("min_lines", 0) if args.min_lines is None else args.min_lines,
    )


def seal(
    args: argparse.Namespace, *, detach: bool = False, supersede: bool = False, **terms: object
) -> Workspace:
    """Open a task. With `detach` it stays open past this process.

    A conversation that crashed looks like one that is idle. `supersede` ends the task of either.
    """
    owed = contract(args, **terms)
    _make_way(args, owed, supersede)
    ws = Workspace.idle(
        args.root,
        allow_shrink=args.allow_shrink,
        ledger=args.ledger,
        watch=EVERYTHING not in args.allow,  # then nothing can be a stray
    )
    with output.progress("Noting what is there"):
        try:
            ws.seal(owed, detach=detach)
        except ContractViolation as error:  # a rival has sealed just now
            raise Occupied(str(error)) from error
    return ws


def _make_way(args: argparse.Namespace, owed: Contract, supersede: bool) -> None:
    """End a conversation's task that nobody needs, or say who is in the way."""
    try:
        other = Workspace.resume(args.root, args.ledger)
    except NoOpenTask:
        return
    events = other.history()
    if other.contract is None:  # it ended just now
        return
    names = ", ".join(other.contract_names)
    if not events[0]["detached"]:
        if Ledger(str(other.root), args.ledger).is_abandoned(events[0]):
            output.complain(f"the last run ({names}) was cut short; `vac log --all` has its copies")
            return
        raise Occupied(f"another process is at work in {other.root}, on {names}")
    marks = [event["event"] for event in events if event["event"] in (LEFT, RETURNED)]
    left, twin = marks[-1:] == [LEFT], _whose(owed) == _whose(other.contract)
    if "conversation" not in other.contract.terms or twin or not (left or supersede):
        raise Occupied(f"a task is still open in {other.root}, for {names}. `vac end` closes it.")
    other.end_task()
    if not left and "conversation" not in owed.terms:
        output.complain(f"ended the task that a coding agent's conversation had open ({names})")


def _whose(owed: Contract) -> list[object]:
    return [owed.terms.get("conversation"), owed.terms.get("demands")]


def join(args: argparse.Namespace) -> Workspace:
    """The open task, or `NoOpenTask`."""
    _require_root(args)
    return Workspace.resume(args.root, args.ledger)


def idle(args: argparse.Namespace) -> Workspace:
    """The root and its ledger, whether or not a task is open."""
    _require_root(args)
    return Workspace.idle(args.root, ledger=args.ledger)


def _require_root(args: argparse.Namespace) -> None:
    # A mistyped -C must not create a folder. One that an agent removed still has its ledger.
    root = os.path.realpath(args.root)
    if not os.path.isdir(root) and not os.path.isdir(Ledger(root, args.ledger).path):
        raise UsageError(f"there is no folder {args.root}")
