"""A task as the ledger has it, and what it changed."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..contract import Contract
from ..disk import globs
from ..disk.paths import locate
from ..errors import ContractViolation, WriteRefused, shown
from ..options import Options
from . import entries
from .entries import Change, Entry
from .snapshot import Snapshot
from .tables import Tables
from .terms import as_contract

# The condition for a root's open task. A prompt's is in nobody's way, and so is not that.
OPEN = "ended IS NULL AND owner NOT IN ('prompt', 'undo')"


@dataclass
class TaskRow:
    """A row of the table `task`, which explains the fields."""

    tables: Tables
    number: int
    id: str
    owner: str
    conversation: str | None
    about: int | None
    terms: str
    crc: int
    began: float
    seen: float
    ended: float | None
    verdict: str | None
    before: int
    after: int | None
    shared: bool

    @cached_property
    def sealed(self) -> tuple[Contract, Options, Any]:
        """The contract, the options, and what else was noted."""
        try:
            data = json.loads(self.terms)
            return (
                as_contract(data["contract"]),
                Options.of(self.tables.root, **data["options"]),
                data["noted"],
            )
        except (ValueError, TypeError, LookupError) as error:
            raise self.tables.explained(error) from error

    @property
    def contract(self) -> Contract:
        return self.sealed[0]

    @property
    def options(self) -> Options:
        return self.sealed[1]

    @property
    def noted(self) -> Any:
        return self.sealed[2]

    def update(self, **values: object) -> None:
        """Change these fields, here and in the table."""
        vars(self).update(values)
        fields = ", ".join(f"{key} = ?" for key in values)
        self.tables.write(
            f"UPDATE task SET {fields} WHERE number = ?", *values.values(), self.number
        )

    def reloaded(self) -> TaskRow:
        """Return the row as the table has it now, unless that has been forgotten."""
        return latest(self.tables, "id = ? AND number = ?", self.id, self.number) or self

    def events(self, *kinds: str) -> list[Any]:
        """Return the data of its events of these kinds, the oldest first."""
        query = f"SELECT data FROM event WHERE task = ? AND kind IN ({','.join('?' * len(kinds))})"
        return [json.loads(data) for (data,) in self.tables.read(query, self.number, *kinds)]

    def wants(self, path: str) -> bool:
        """Whether `path` is required or protected, and so is kept and judged wherever it is."""
        guarded = self.options.protect + self.contract.sources
        return bool(self.contract.names_for(path)) or globs.matches(path, guarded)

    def look(self, *, is_first: bool = False) -> Snapshot:
        """Return a look at all that the task watches. Without `watch`, that is what it writes."""
        tables, contract, options = self.tables, self.contract, self.options
        snapshot = Snapshot(tables, None if is_first else self.number)
        paths = {contract.path_of(name) for name in contract.names if "*" not in name}
        paths.update(
            *(globs.find(tables.root, each, exact=True) for each in contract.patterns.values())
        )
        for path in list(paths):
            with suppress(WriteRefused):
                paths.add(locate(tables.root, "./" + path).real)
        for path in paths:
            # A required file is kept whatever its size, unless the task has blown it up.
            was = None if is_first else entries.at(tables, path, self.before)
            snapshot.name(
                path, float("inf") if is_first and tables.home else 2 * (was.size if was else 0)
            )
        if options.watch:
            snapshot.walk(options.ignore, None if is_first else self.before)
            more = globs.find(tables.root, options.protect + contract.sources)
        else:
            more = self.noted.get("paths") or [
                each["path"] for each in self.events("found", "receipt")
            ]
        for path in set(more) - paths:
            snapshot.name(path)
        return snapshot

    def changes(self, *, unseen: bool = False) -> list[Change]:
        """Return what differs between its beginning and its latest snapshot."""
        found = entries.changes(self.tables, self.before, self.after or self.before, unseen=unseen)
        ignore = self.options.ignore
        return [
            each for each in found if not globs.matches(each.path, ignore) or self.wants(each.path)
        ]

    def comes_and_goes(self, change: Change) -> bool:
        """Whether `change` is to a log, a build's output or the like, which is never a loss."""
        entry: Any = change.before or change.after
        snapshot = self.before if change.before else self.after or self.before
        ignored = self._ignored[bool(change.before)]
        return entries.comes_and_goes(self.tables, entry, snapshot, ignored) and not self.wants(
            change.path
        )

    def is_by_another(self, change: Change) -> bool:
        """Whether an undo or another conversation made this change while the task was open."""
        entry: Any = change.after or change.before
        snapshot = entry.since if change.after else entry.until
        return self.tables.value("SELECT task FROM snapshot WHERE number = ?", snapshot) not in (
            None,
            self.number,
        )

    def is_its_work(self, change: Change) -> bool:
        """Beside another conversation, only what its own file tools alone wrote is its work."""
        if self.shared:
            return change.path in self.tool_writes and change.path not in self.others_tool_writes
        return not self.is_by_another(change)

    @cached_property
    def tool_writes(self) -> dict[str, Any]:
        """The first write of a coding agent's file tools to each path."""
        return {each["path"]: each for each in reversed(self.events("tool_wrote"))}

    @cached_property
    def others_tool_writes(self) -> set[str]:
        """The paths that another conversation's file tools wrote while it was open."""
        others = "SELECT number FROM task WHERE owner = 'prompt' AND conversation != ? AND seen > ?"
        query = f"SELECT data FROM event WHERE task IN ({others}) AND kind = 'tool_wrote' AND time BETWEEN ? AND ?"
        rows = self.tables.read(
            query, self.conversation, self.began, self.began, self.ended or float("inf")
        )
        return {json.loads(data)["path"] for (data,) in rows}

    def losses(self) -> dict[str, Entry | None]:
        """Return the version of each path that its latest audit found lost."""
        rows = self.tables.read("SELECT path, file FROM loss WHERE task = ?", self.number)
        return {
            os.fsdecode(path): next(iter(entries.select(self.tables, "number = ?", file)), None)
            for path, file in rows
        }

    @cached_property
    def _ignored(self) -> list[set[str]]:
        """What git ignored at its end and at its beginning, so that it cannot excuse itself."""
        snapshots = self.after or self.before, self.before
        return [set(entries.git_state(self.tables, each)["ignored"]) for each in snapshots]


def select(tables: Tables, condition: str, *values: object, limit: int = -1) -> list[TaskRow]:
    """Return the tasks that meet an SQL condition, the latest first."""
    query = f"SELECT * FROM task WHERE {condition} ORDER BY number DESC LIMIT {limit}"
    return [TaskRow(tables, *row) for row in tables.read(query, *values)]


def latest(tables: Tables, condition: str = "1", *values: object) -> TaskRow | None:
    """Return the latest task that meets an SQL condition."""
    return next(iter(select(tables, condition, *values, limit=1)), None)


def named(tables: Tables, name: object) -> TaskRow:
    """Return the task with this id or number, or raise `ContractViolation`."""
    number, _, rest = str(name).partition("-")
    task = latest(tables, "number = ?", number) if number.isdecimal() else None
    if task is None or (rest and task.id != name):
        raise ContractViolation(f"there is no task {shown(str(name))}. `vac log --all` lists them.")
    return task


def start_of(tables: Tables, path: str) -> tuple[Entry | None, float]:
    """Return the latest state of `path` that no failed task made, and when the last such ended.

    A task that never ended counts as failed. The time is 0 if no such task made what is there now.
    """
    query = "SELECT seen FROM snapshot JOIN task ON task.number = task WHERE snapshot.number = ?"
    query += " AND verdict IS NOT 'passed' AND owner != 'undo'"
    when = 0.0
    for entry in entries.select(tables, "path = ? ORDER BY number DESC", os.fsencode(path)):
        removed = entry.until and tables.value(query, entry.until)
        if entry.until and not removed:
            break
        made = not entry.passed and tables.value(query, entry.since)
        when = when or removed or made or 0.0
        if not made:
            return entry, when
    return None, when
