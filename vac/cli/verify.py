"""Check claims against a file, or against the files of a directory.

    vac verify sales.csv --claim '{"kind": "csv_stat", "stat": "count", "expected": 25}'
    vac verify out --claims-file claims.json
    vac verify report.md

With no claims, it checks the citations and other relative links of a Markdown report.
Exits with 2 if a claim is refuted, else with 3 if one is inconclusive or none is verified.
What is decided goes into the ledger, for `vac handoff`.
"""

from __future__ import annotations

import argparse
import math
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..claims import (
    INCONCLUSIVE,
    KINDS,
    OBSERVED,
    REFUTED,
    VERIFIED,
    Report,
    citations,
    load,
    record,
    verify,
)
from ..claims.claim import MAX_CLAIMS_BYTES, parse
from ..errors import NoOpenTask, VacError, shown
from ..workspace import Workspace
from . import EXIT_FAILED, EXIT_PASSED, EXIT_UNKNOWN, UsageError, output

MAX_ID = 32
COLOURS = {VERIFIED: "green", REFUTED: "red", INCONCLUSIVE: "yellow", OBSERVED: "dim"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", help="a file, or a directory in which claims name a path")
    add(
        "--claims-file",
        metavar="FILE",
        action="append",
        default=[],
        help="JSON: one claim or a list; - is standard input",
    )
    add("--claim", metavar="JSON", action="append", default=[], help="the same, given directly")
    add("--allow-exec", action="store_true", help="turn on the kinds that run code")
    add(
        "--min-information",
        metavar="N",
        type=float,
        default=1.0,
        help="the weight at which a report is grounded (default: 1.0)",
    )
    parser.epilog = "kinds and their fields:\n" + "\n".join(
        f"  {name:<17}{' '.join([*row.required, *(f'[{each}]' for each in row.optional)])}"
        for name, row in KINDS.items()
    )


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.min_information < math.inf:
        raise UsageError("--min-information must be a number from 0 up")
    target, needed = find(args.root, args.target), args.min_information
    if args.claims_file or args.claim:
        claims = _claims(args)
        with output.progress("checking"):
            report = verify(claims, target, allow_exec=args.allow_exec, min_information=needed)
    else:
        target, name = _report_in_root(args.root, target)
        with output.progress("checking"):
            report = citations.verify_report(name, str(target), min_information=needed)
    if args.json:
        output.emit(report)
    else:
        _show(report, needed)
    remember(args, report, target)
    return EXIT_FAILED if report.refuted else EXIT_PASSED if report else EXIT_UNKNOWN


def remember(args: argparse.Namespace, report: Report, target: Path) -> None:
    """Record what was decided in the ledger. The verdicts stand even if that fails."""
    try:
        record(_workspace(args, target), report, target)
    except VacError as error:
        # Nobody asked for the default ledger, and it cannot serve a root such as the home folder.
        if args.ledger is not True:
            output.complain(f"the claims were not recorded: {error}")


def find(root: Path, name: str) -> Path:
    """A file or directory that was named on the command line: in the root, or else from here."""
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder")
    for path in (root / name, Path(name)):
        if name and path.exists():
            return path
    raise UsageError(f"{name or 'a file with no name'} does not exist")


def _report_in_root(root: Path, report: Path) -> tuple[Path, str]:
    """The folder that a report's links must stay in, and the report's name inside it."""
    if report.suffix.lower() not in output.MARKDOWN or not report.is_file():
        raise UsageError(
            "give a Markdown report, or claims with --claims-file FILE or --claim JSON"
        )
    root, report = root.resolve(), report.resolve()
    folder = root if report.is_relative_to(root) else report.parent
    return folder, report.relative_to(folder).as_posix()


def _claims(args: argparse.Namespace) -> list[Any]:
    claims = []
    try:
        for name in args.claims_file:
            claims += (
                parse(sys.stdin.buffer.read(MAX_CLAIMS_BYTES + 1)) if name == "-" else load(name)
            )
        for text in args.claim:
            claims += parse(text)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return claims


def _workspace(args: argparse.Namespace, target: Path) -> Workspace:
    """That of the open task in the root or else in the target's folder; with neither, the root."""
    for root in (args.root, target if target.is_dir() else target.parent):
        with suppress(NoOpenTask):
            return Workspace.resume(root, args.ledger)
    return Workspace.idle(args.root, ledger=args.ledger)


def _show(report: Report, needed: float) -> None:
    output.table(
        [
            [
                (result.verdict, COLOURS[result.verdict]),
                f"#{number}" if result.id is None else shown(str(result.id), MAX_ID),
                (f"{result.weight:.2f}" if result else "", "dim"),
                result.detail,
            ]
            for number, result in enumerate(report.results, 1)
        ]
    )
    standing = "grounded" if report.grounded else "not grounded"
    observed = f", {report.observed} observed" if report.observed else ""
    output.say(
        f"{report.verified} verified, {report.refuted} refuted, {report.inconclusive} inconclusive"
        f"{observed}; information {report.information:.2f} of {needed:.2f} needed: {standing}"
    )
