"""What a task changed, with a unified diff for each text file."""

from __future__ import annotations

import difflib
import os
from collections import Counter
from collections.abc import Iterator

from ..changes import Diff, Difference
from ..disk.file import Stream
from ..disk.tree import Entry, is_file, parents
from ..options import Names
from ..session import Session
from ..text import to_utf8
from .contents import NotKept
from .history import find_task, relative_paths, require_known
from .ledger import Ledger
from .snapshot import Change
from .undo import select

MAX_FILE_BYTES, MAX_BYTES = 4 * 2**20, 64 * 2**20
# difflib takes time in proportion to the lines that differ times all the lines.
MAX_EFFORT = 2 * 10**7
NO_NEWLINE = "\\ No newline at end of file"


class _NoText(Exception):
    """There is no diff to show. The message says why."""


def diff(session: Session, given: Names, wanted: str | None) -> Diff:
    """Compare the tree before and after a task, at and under `paths`, or everywhere."""
    ledger = session.ledger
    paths, task = relative_paths(session.root, given), find_task(session, wanted)
    if task is None:
        return Diff()
    changes, after = task.changes(ledger)
    require_known(task, after, paths)
    changes = select(changes, paths)
    # A folder that came or went with its files needs no line of its own.
    implied = {folder for change in changes for folder in parents(change.path)}
    differences, room = [], MAX_BYTES
    for change in changes:
        if change.only_folders and change.kind != "changed" and change.path in implied:
            continue
        notes, lines = list(_notes(change)), []
        try:
            if room < 0:
                raise _NoText("not shown, as the diff is long already")
            lines = _lines(change, ledger, still_on_disk=task.after is None)
            room -= sum(map(len, lines))
        except _NoText as why:
            notes.append(str(why))
        differences.append(Difference(change.path or ".", change.kind, ", ".join(notes), lines))
    return Diff(task.seal.id, task.seal.time, differences)


def _notes(change: Change) -> Iterator[str]:
    before, after = change.before, change.after
    old, new = _kind(before), _kind(after)
    if before and after and old != new:
        yield f"from {old} to {new}"
    elif before and after and before.permissions != after.permissions:
        yield f"mode {before.permissions:o} to {after.permissions:o}"
    elif not (is_file(before) or is_file(after)):
        yield old or new


def _kind(entry: Entry | None) -> str:
    if entry is None:
        return ""
    if entry.is_link:
        return f"a link to {entry.content}"
    return "a file" if entry.is_file else "a folder" if entry.is_folder else "a special file"


def _lines(change: Change, ledger: Ledger, *, still_on_disk: bool) -> list[str]:
    before, after = change.before, change.after
    if before and after and before.content and before.content == after.content:
        return []
    on_disk = os.path.join(ledger.root, change.path) if still_on_disk else None
    hunks = list(_hunks(_text(before, ledger, None), _text(after, ledger, on_disk)))
    if not hunks:
        return []
    lines = [
        f"--- a/{change.path}" if is_file(before) else "--- /dev/null",
        f"+++ b/{change.path}" if is_file(after) else "+++ /dev/null",
    ]
    for line in hunks:
        lines += [line[:-1]] if line.endswith("\n") else [line, NO_NEWLINE]
    return lines


def _text(entry: Entry | None, ledger: Ledger, on_disk: str | None) -> list[str]:
    if not is_file(entry):
        return []
    if entry.size > MAX_FILE_BYTES:
        raise _NoText("too large to show")
    try:
        pieces = Stream(on_disk, entry.size) if on_disk else ledger.contents.pieces(entry.content)
        data = to_utf8(b"".join(pieces))
    except (NotKept, FileNotFoundError, PermissionError) as error:
        raise _NoText("not kept") from error
    if b"\0" in data:
        raise _NoText("binary")
    *whole, last = data.decode("utf-8", "backslashreplace").split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])


def _hunks(before: list[str], after: list[str]) -> Iterator[str]:
    differing = (Counter(before) - Counter(after)).total()
    if differing * len(after) <= MAX_EFFORT:
        yield from list(difflib.unified_diff(before, after))[2:]
        return
    yield f"@@ -1,{len(before)} +1,{len(after)} @@\n"
    yield from ("-" + line for line in before)
    yield from ("+" + line for line in after)
