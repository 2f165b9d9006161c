"""The options that describe a contract, which `run`, `seal`, `hook` and `mcp` share."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from ..hosts import tasks
from ..hosts.orders import Orders
from ..options import EVERYTHING
from ..read.contracts import split_names
from ..workspace import Workspace
from . import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the contract").add_argument
    add(
        "--contract",
        metavar="FILE",
        type=Path,
        help="a TOML or JSON contract, which the other options add to (default: vac.toml)",
    )
    for option, metavar, text in (
        ("--require", "FILES", "the files to deliver, such as report.md,'out/*.csv'"),
        ("--allow", "GLOBS", "other files that may be written, such as 'notes/**,*.log'"),
        ("--protect", "GLOBS", "files that must not change, go or appear"),
        ("--ignore", "GLOBS", "files that are neither kept nor judged"),
    ):
        add(option, metavar=metavar, type=_listed, action="extend", default=[], help=text)
    for option, unit in ("--min-bytes", "bytes"), ("--min-lines", "lines"):
        add(
            option, metavar="N", type=whole_number, default=0, help=f"the least {unit} of each file"
        )
    for option, text in (
        ("--allow-shrink", "let these files, or all, fall below half their size or be deleted"),
        ("--allow-same", "let these files, or all, count even if they come out as they were"),
    ):
        add(
            option,
            metavar="GLOBS",
            nargs="?",
            type=_listed,
            const=[EVERYTHING],
            action="extend",
            default=[],
            help=text,
        )
    add(
        "--must-pass",
        metavar="CMD",
        action="append",
        default=[],
        help="a command that must succeed",
    )
    add("--claims", metavar="FILE", type=Path, help="claims that every audit must verify")
    for option, default, text in (
        ("--keep-file", Orders().keep_file, "the largest file that is kept for `vac undo`"),
        ("--keep-tree", Orders().keep_tree, "how much of the tree is kept"),
    ):
        text += " (default: %(default)s)"
        add(option, metavar="MIB", type=whole_number, default=default, help=text)
    add("--allow-exec", action="store_true", help="let claims, and a found vac.toml, run code")


def place(args: argparse.Namespace) -> Orders:
    """Return the root and the ledger alone, for a command that takes no contract."""
    return Orders(args.root, args.ledger)


def nearest(args: argparse.Namespace, paths: list[str]) -> tuple[Workspace, list[str]]:
    """Return the nearest root that has a ledger, from -C upwards, and `paths` from -C in full."""
    start = place(args)
    found = tasks.nearest(start)
    args.root = found.root
    return tasks.idle(found), [path and os.path.join(start.real_root, path) for path in paths]


def orders(args: argparse.Namespace, *, guards: bool = False) -> Orders:
    """Return what the options ask for. With `guards`, they may describe a task with no file."""
    asked = Orders(**{key: getattr(args, key) for key in Orders._fields})
    if not asked.has_a_contract:
        idle = ["min_bytes", "min_lines", "allow_same"]
        for option in idle if guards else [*idle, "allow", "allow_shrink", "claims"]:
            if getattr(asked, option):
                raise UsageError(f"--{option.replace('_', '-')} has no effect without --require")
    return asked


def _listed(text: str) -> list[str]:
    if names := split_names(text):
        return names
    raise argparse.ArgumentTypeError("the list is empty")


def whole_number(text: str) -> int:
    """Read an option that counts something."""
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)
