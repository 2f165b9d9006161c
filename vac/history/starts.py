"""What the past says of a task's work: where it starts from, and which bytes are older."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

from ..disk.file import stamp
from ..read.version import NOTHING, Version
from ..state import Event
from . import contents, databases, entries, tasks, terms
from .entries import Entry
from .tables import Tables
from .tasks import TaskRow


def first_events(task: TaskRow, found: Sequence[Event]) -> Iterator[dict[str, Any]]:
    """Yield the data of the events that a new task starts with, given what sealing has `found`."""
    tables, contract = task.tables, task.contract
    earlier = tasks.latest(
        tables, "conversation = ? AND number < ?", task.conversation, task.number
    )
    if earlier and earlier.contract == contract:
        task.update(about=earlier.about or earlier.number)
        yield from _carried_over(earlier, task, found)
        return
    yield from map(terms.event_data, found)
    paths = {contract.path_of(name) for name in contract.names if "*" not in name}
    if contract.patterns:
        paths.update(filter(contract.names_for, changed_by_failures(tables)))
    for path in paths | {event.path for event in found}:
        start, when = start_of(tables, path)
        if when:
            how = "retry" if _is_recent(task, when) else ""
            yield terms.event_data(Event("start", path, version_of(tables, start), how=how))


def changed_by_failures(tables: Tables) -> list[str]:
    """Return the paths at which a task that did not pass has replaced or removed something."""
    failed = "SELECT number FROM task WHERE verdict IS NOT 'passed'"
    snapshots = f"SELECT number FROM snapshot WHERE task IN ({failed})"
    rows = tables.read(f"SELECT DISTINCT path FROM file WHERE until IN ({snapshots})")
    return [os.fsdecode(path) for (path,) in rows]


def start_of(tables: Tables, path: str) -> tuple[Entry | None, float]:
    """Return the latest state of `path` that no failed task made, and when the last such ended.

    A task that never ended counts as failed. The time is 0 if no such task made what is there now.
    """
    when, before = 0.0, float("inf")
    query = "path = ? AND since < ? ORDER BY since DESC LIMIT 1"
    while found := entries.select(tables, query, os.fsencode(path), before):
        (entry,) = found
        removed = entry.until and _failed_at(tables, entry.until)
        if entry.until and not removed:
            break
        made = not entry.passed and _failed_at(tables, entry.since)
        when, before = when or removed or made or 0.0, entry.since
        if not made:
            return entry, when
    return None, when


def older_copy(task: TaskRow, path: str, version: Version) -> str | None:
    """Return the path of an older file that has the bytes of `version`, which is at `path`."""
    tables, now = task.tables, entries.at(task.tables, path)
    if now and now.sha256 == version.sha256 and now.since > task.before:
        maker = tasks.maker_of(tables, now.since)
        if maker and maker.owner == "undo":
            return "an earlier version that was put back"
    first = tasks.named(tables, task.about).before if task.about else task.before
    own = entries.at(tables, path, first)
    if own and own.backup and _is_old_work(task, own):
        # Whoever closes a database moves the rows of its log into it, and that is no work.
        has_log = any(map(os.path.getsize, databases.logs_of(f"{tables.root}/{path}")))
        if not has_log and own.gist == databases.gist(version.open, version.size):
            return "the database with its log"
    if not task.options.watch or (own and own.sha256 == version.sha256):
        return None  # Whether that is new is a question for what the task found there.
    for twin in entries.with_hash(tables, first, version.sha256):
        if _is_old_work(task, twin):
            return twin.path
    # One that was too large to keep has been renamed to `path`, or can still be read.
    for twin in entries.without_content(tables, first, "size = ?", version.size):
        for full in f"{tables.root}/{twin.path}", f"{tables.root}/{path}":
            if twin.path != path and stamp(full) == twin.identity and version.is_at(full):
                return twin.path
    return None


def version_of(tables: Tables, entry: Entry | None) -> Version:
    """Return the content of a file that is kept, or else `NOTHING`."""
    if entry and entry.is_file and entry.sha256 and entry.chunks:
        return contents.Kept(tables, entry.sha256, entry.size)
    return NOTHING


def _failed_at(tables: Tables, snapshot: int) -> float:
    """Return when the task whose work a snapshot shows was last heard of, or 0 unless it failed."""
    task = tasks.maker_of(tables, snapshot)
    return task.seen if task and task.verdict != "passed" and task.owner != "undo" else 0


def _is_old_work(task: TaskRow, entry: Entry) -> bool:
    """A retry may make again what the failed task made, under any name."""
    return bool(entry.passed) or not _is_recent(task, _failed_at(task.tables, entry.since))


def _is_recent(task: TaskRow, when: float) -> bool:
    return 0 <= task.began - when < task.tables.limits.retry_seconds


def _carried_over(earlier: TaskRow, task: TaskRow, found: Sequence[Event]) -> Iterator[Any]:
    """A conversation's work starts at its first prompt, and what it has delivered stays so."""

    def is_as_left(path: str) -> bool:
        left = entries.at(task.tables, path, earlier.after or 0)
        return entries.same(left, entries.at(task.tables, path, task.before))

    receipts = {}
    for data in earlier.events("found", "start", "receipt"):
        if data.get("stamp") or data["event"] == "start":
            yield data
        elif data.get("names") and "reason" not in data:
            receipts[data["path"]] = data | {"how": "adopt", "condensed": False}
    # A delivery that the person has edited is judged again. Their edit alone delivers nothing.
    yield from (data for path, data in receipts.items() if is_as_left(path))
    for event in found:
        if event.path not in receipts and not is_as_left(event.path):
            yield terms.event_data(event)
