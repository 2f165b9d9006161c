"""What `vac log` shows: events, tasks with their changes, and the versions of a file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import restore, tasks, undo
from .ledger import Ledger
from .tables import Tables
from .tasks import TaskRow, iso_time

__all__ = ["changes", "events", "iso_time", "versions"]


def events(ledger: Ledger, *, of_all_tasks: bool) -> list[tuple[str, dict[str, Any]]]:
    """Return the kind and record of each event, or of each since a task that is no undo began."""
    task = None if of_all_tasks else tasks.latest(ledger.tables, "owner != 'undo'")
    query = "SELECT min(number) FROM event WHERE task = ?"
    first = task and ledger.tables.value(query, task.number)
    return tasks.events(ledger.tables, "number >= ?", first or 0)


def changes(tables: Tables) -> Iterator[tuple[TaskRow, list[tuple[str, str]]]]:
    """Yield each task, the oldest first, with what became of each file that it changed."""
    for task in reversed(tasks.select(tables, "1")):
        yield task, [(each.kind, each.path) for each in task.changes() if not each.only_folders]


def versions(tables: Tables, given: str) -> list[dict[str, Any]]:
    """Return the kept versions of a file, the oldest first. One that no task made has no `task`."""
    (path,) = undo.relative_paths(tables.root, [given])
    found = []
    for entry in reversed(restore.versions(tables, path)):
        ((when, task),) = tables.read(
            "SELECT time, task FROM snapshot WHERE number = ?", entry.since
        )
        found.append(
            {
                "time": iso_time(when),
                "task": task,
                "path": path,
                "bytes": entry.size,
                "sha256": entry.sha256,
            }
        )
    return found
