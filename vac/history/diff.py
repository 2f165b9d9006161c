"""What a task changed, with a unified diff for each text file."""

from __future__ import annotations

import difflib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ..limits import MIB
from . import contents, undo
from .entries import Change, Entry, parents
from .ledger import Ledger
from .tables import Tables
from .tasks import iso_time

MAX_FILE_BYTES, MAX_BYTES = 4 * MIB, 64 * MIB
# difflib takes time in proportion to the places where the texts part, times all the lines.
MAX_EFFORT = 4 * 10**6


@dataclass(frozen=True)
class Difference:
    """One path that a task changed.

    Attributes:
        change: "created", "changed" or "removed".
        note: What the diff cannot show, such as a new mode, or why there is no diff.
        lines: The unified diff, without line feeds.
    """

    path: str
    change: str
    note: str = ""
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Diff:
    """All that a task changed. `task` is its id, or None if no task has changed anything."""

    task: str | None = None
    sealed: str = ""
    differences: Sequence[Difference] = ()


class _NoText(Exception):
    """There is no diff to show. The message says why."""


def diff(ledger: Ledger, given: Any, name: object) -> Diff:
    """Do what `Workspace.diff` describes."""
    paths, task = undo.relative_paths(ledger.tables.root, given), undo.find_task(ledger, name)
    if task is None:
        return Diff()
    changes = undo.under(paths, task.changes())
    undo.require_known(task, paths, changes)
    # A folder that came or went with its files needs no line of its own.
    implied = {folder for change in changes for folder in parents(change.path)}
    differences, room = [], MAX_BYTES
    for change in changes:
        is_dull = change.only_folders and (change.path in implied or task.comes_and_goes(change))
        if is_dull or task.is_by_another(change):
            continue
        notes, lines = _notes(ledger.tables, change), []
        try:
            lines = _lines(ledger.tables, change, room)
            room -= sum(map(len, lines))
        except _NoText as why:
            notes.append(str(why))
        differences.append(Difference(change.path, change.kind, ", ".join(notes), lines))
    return Diff(task.id, iso_time(task.began), differences)


def _notes(tables: Tables, change: Change) -> list[str]:
    _, before, after = change
    kinds = list(dict.fromkeys(_kind(tables, each) for each in (before, after) if each))
    if len(kinds) > 1:
        return ["from {} to {}".format(*kinds)]
    if before and after and before.mode != after.mode:
        return [f"mode {before.mode & 0o7777:o} to {after.mode & 0o7777:o}"]
    return [kind for kind in kinds if kind != "a file"]


def _kind(tables: Tables, entry: Entry) -> str:
    if entry.chunks and not entry.is_file:
        return f"a link to {os.fsdecode(contents.load(tables, entry.sha256).data)}"
    return "a file" if entry.is_file else "a folder" if entry.is_folder else "a special file"


def _lines(tables: Tables, change: Change, room: int) -> list[str]:
    path, before, after = change
    if room < 0:
        raise _NoText("not shown, as the diff is long already")
    old, new = _text(tables, before), _text(tables, after)
    kept, pairs = set(new), set(pairwise(new))
    if sum(pair[0] in kept and pair not in pairs for pair in pairwise(old)) * len(new) > MAX_EFFORT:
        raise _NoText("too different to show")
    names = f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null"
    lines = []
    for line in difflib.unified_diff(old, new, *names):
        lines += [line[:-1]] if line.endswith("\n") else [line, "\\ No newline at end of file"]
    return lines


def _text(tables: Tables, entry: Entry | None) -> list[str]:
    if not (entry and entry.is_file):
        return []
    if entry.size > MAX_FILE_BYTES or not entry.chunks:
        raise _NoText("too large to show" if entry.chunks else "not kept")
    data = contents.load(tables, entry.sha256).utf8
    if 0 in data:
        raise _NoText("binary")
    *whole, last = data.decode("utf-8", "backslashreplace").split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)
