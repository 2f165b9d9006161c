"""Putting back one earlier version of one file."""

from __future__ import annotations

import os
from typing import Any

from ..disk.folder import Folder
from ..disk.paths import locate
from ..errors import ContractViolation, WriteNotVerified, WriteRefused, listing, plural, shown
from . import contents, entries, putback, tasks, undo
from .entries import Change, Entry
from .ledger import Ledger
from .putback import Undone
from .tables import Tables


def versions(tables: Tables, path: str) -> list[Entry]:
    """Return the kept versions of the file at `path`, the newest first."""
    found = entries.select(
        tables, "path = ? AND chunks IS NOT NULL ORDER BY number DESC", os.fsencode(path)
    )
    return [each for each in found if each.is_file]


def restore(ledger: Ledger, root: Folder, given: Any, start: object) -> str:
    """Do what `Workspace.restore` describes."""
    tables = ledger.tables
    path = _path(tables, given)
    undo.look(ledger, [path])
    wanted = _choose(tables, path, start)
    contents.load(tables, wanted.sha256)  # Nothing is moved aside for a copy that is spoilt.
    steps, aside = [], None
    for each in reversed([path, *entries.parents(path)]):
        now = None if aside else entries.at(tables, each)
        if now and not (now.is_file if each == path else now.is_folder):
            aside, now = putback.aside(root.path, each), None
            os.rename(f"{root.path}/{each}", f"{root.path}/{aside}")
        was = wanted if each == path else now or entries.at(tables, each, wanted.since)
        steps += [Change(each, now, was)] if was and not entries.same(now, was) else []
    outcome = Undone()
    if steps and steps[-1].before and not steps[-1].before.chunks:
        raise WriteNotVerified(
            path, f"the file that is there cannot be kept first: {steps[-1].before.unkept}"
        )
    try:
        if steps:
            undo.carry_out(ledger, root, steps, outcome, None)
        if outcome._error:
            raise outcome._error
        ledger.note(
            "restore", {"path": path, "sha256": wanted.sha256, "bytes": wanted.size, "aside": aside}
        )
    except OSError as error:
        place = outcome._places.get(path)
        raise WriteNotVerified.of(path, error, bool(place and place.replaced)) from error
    return str(wanted.sha256)


def _path(tables: Tables, given: Any) -> str:
    """A link that the latest task found is the owner's, and is followed. Others are in the way."""
    task = tasks.latest(tables, "owner != 'undo'")
    try:
        (path,) = undo.relative_paths(tables.root, [given])
    except (ContractViolation, TypeError):
        return locate(tables.root, given).real  # It says why that is no path.
    found = entries.at(tables, path, task.before) if task else None
    return path if found and found.is_file else locate(tables.root, given, must_fit=False).real


def _choose(tables: Tables, path: str, start: object) -> Entry:
    now, kept = entries.at(tables, path), versions(tables, path)
    others = [each for each in kept if not (now and now.sha256 == each.sha256)]
    if start is None:
        ruined = {each.sha256 for each in kept if each.ruined}
        good = [each for each in others if each.sha256 not in ruined]
        fitting = [each for each in good if each.size or not any(other.size for other in kept)][:1]
        cause = "The ledger holds no other good version of this file."
        if not kept and entries.select(tables, "path = ? AND size = 0", os.fsencode(path)):
            cause = "That was a folder, which an undo brings back."
    else:
        fitting = [
            each for each in kept if start and str(each.sha256).startswith(str(start).lower())
        ]
        cause = (
            "Several versions match."
            if fitting
            else f"The ledger holds no version {shown(str(start))}."
        )
    if len({each.sha256 for each in fitting}) == 1:
        return fitting[0]
    names = dict.fromkeys(
        f"{str(each.sha256)[:12]} ({plural(each.size, 'byte')})" for each in others
    )
    raise WriteRefused(
        "invalid",
        path,
        cause + f" These can be named by their hash: {listing(names)}." * bool(names),
    )
