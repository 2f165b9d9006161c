"""What a task has done to its root: its losses, its strays, and which versions are spoilt."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from ..disk.globs import admits, matches
from ..state import Audit
from . import contents, entries
from .entries import Change
from .repositories import Repositories
from .tasks import TaskRow

RUINED = "empty", "too_small", "malformed", "check", "overwrite"


def compare(task: TaskRow, audit: Audit) -> Audit:
    """Keep what `task` watches as it is now, and return `audit` with the losses and strays."""
    task.update(after=task.look().store())
    if task.options.watch:
        changes = task.changes()
        losses = find_losses(task, changes, audit.losses)
        audit = audit._replace(losses=losses, strays=_strays(task, changes))
    spoilt = [path for _, path, why, _ in audit.entries if why and why.reason in RUINED]
    mark(task, [*spoilt, *audit.losses], "ruined")
    return audit


def find_losses(
    task: TaskRow, changes: list[Change], known: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Return and note what `task` has lost, with the losses that an audit has just made `known`."""
    tables = task.tables
    if known is None:  # Only an audit looks at the protected files, so its last word stands.
        query = "SELECT path, kind FROM loss WHERE task = ? AND kind != 'moved'"
        rows = tables.read(query, task.number)
        known = {os.fsdecode(path): kind for path, kind in rows if task.wants(os.fsdecode(path))}
    losses, moved = dict(known), []
    then, now = (entries.git_state(tables, each) for each in (task.before, task.after or 0))
    if then != now or any(each.before for each in changes):
        from .losses import Losses  # It brings the parsers.

        judge = Losses(task, changes)
        losses = judge.find() | losses
        moved = judge.moved_into(losses)
    # An audit hashes a protected database's file, and so does not see the rows in its log.
    changed = {path for path, old, _ in changes if old and old.gist}
    for path in changed.union(known):
        old = entries.at(tables, path, task.before)
        if old and old.gist and task.wants(path) and not task.contract.names_for(path):
            losses.setdefault(path, "changed") if path in changed else losses.pop(path)
    protected = [path for path in known if not task.contract.names_for(path)]
    # To put back what a checkout or a pull has changed would put one branch's files on another.
    switched = Repositories(task).switched(protected) if protected else set()
    to_put_back = dict.fromkeys(moved, "moved") | losses
    _note(task, {path: kind for path, kind in to_put_back.items() if path not in switched})
    return dict(sorted(losses.items()))


def mark(task: TaskRow, paths: Iterable[str], column: str) -> None:
    """Mark what is at `paths` as "passed" or, if `task` made it, as "ruined"."""
    for entry in filter(None, (entries.at(task.tables, path) for path in paths)):
        if column == "passed" or entry.since > task.before:
            task.tables.write(f"UPDATE file SET {column} = 1 WHERE number = ?", entry.number)


def _note(task: TaskRow, losses: Mapping[str, str]) -> None:
    """Note the version that each path lost: the last that passed the gates, or else the first."""
    tables, receipts = task.tables, task.events("receipt") if losses else ()
    passed = {each["path"]: each["sha256"] for each in receipts if "reason" not in each}
    query = "path = ? AND sha256 = ? AND since > ? AND until IS NOT NULL"
    tables.write("DELETE FROM loss WHERE task = ?", task.number)
    for path, kind in losses.items():
        key, first = os.fsencode(path), entries.at(tables, path, task.before)
        later = (
            entries.select(tables, query, key, passed[path], task.before) if path in passed else []
        )
        lost = later[-1] if later else first
        tables.write(
            "INSERT INTO loss VALUES (?, ?, ?, ?)", task.number, key, kind, lost and lost.number
        )
        contents.spare(tables, [each.sha256 for each in (first, lost) if each])


def _strays(task: TaskRow, changes: list[Change]) -> dict[str, str]:
    contract = task.contract
    known = {
        *map(contract.path_of, contract.names),
        *(each["path"] for each in task.events("receipt")),
    }
    others = [*task.options.ignore, *(glob for each in contract.patterns.values() for glob in each)]
    return {
        each.path: each.kind
        for each in changes
        if not (each.only_folders or each.path in known or admits(each.path, contract.allow))
        if not matches(each.path, others)
    }
