"""Keeping a ledger within its limit, by dropping the contents that nothing needs."""

from __future__ import annotations

import json
import time
from collections import Counter
from typing import Any

from . import entries, starts, tasks
from .tables import Tables


def prune(tables: Tables) -> None:
    """Whenever a quarter of the limit has been added, make room for the next quarter."""
    limit = tables.limits.history_bytes
    if _bytes_used(tables) > max(limit, (tables.setting("pruned_to") or 0) + limit // 4):
        _drop(tables, _needed(tables), limit * 3 // 4)
        tables.commit("PRAGMA incremental_vacuum")
        tables.set("pruned_to", _bytes_used(tables))
        tables.commit()


def _bytes_used(tables: Tables) -> Any:
    pages = tables.value("PRAGMA page_count") - tables.value("PRAGMA freelist_count")
    return pages * tables.value("PRAGMA page_size")


def _needed(tables: Tables) -> set[str | None]:
    """Return the hashes in the latest tree, in each open task's first, and of each file's start."""
    needed = entries.select(tables, "until IS NULL")
    since = time.time() - tables.limits.lost_seconds  # Nothing ever ends a crashed prompt.
    for task in tasks.select(tables, "ended IS NULL AND (owner != 'prompt' OR seen > ?)", since):
        needed += entries.select(tables, "since <= ? AND until > ?", task.before, task.before)
    for path in starts.changed_by_failures(tables):
        needed += filter(None, starts.start_of(tables, path)[:1])
    return {each.sha256 for each in needed}


def _drop(tables: Tables, needed: set[str | None], room: int) -> None:
    """Drop contents, the largest first, until those that are not `needed` fit in `room` bytes."""
    sizes = dict(tables.read("SELECT number, length(data) FROM chunk"))
    users, spared, droppable = Counter[int](), set(), []
    query = "SELECT * FROM content WHERE chunks IS NOT NULL"
    for number, sha256, size, listed, until in tables.read(query):
        users.update(chunks := json.loads(listed))
        if sha256 in needed or until > time.time():
            spared.update(chunks)
        else:  # Of those that are about as large, the oldest go first.
            droppable.append((-size.bit_length(), number, chunks))
    excess = sum(sizes[chunk] for chunk in sizes.keys() - spared) - room
    for _, number, chunks in sorted(droppable):
        if excess > 0 and not spared.issuperset(chunks):
            tables.write("UPDATE content SET chunks = NULL WHERE number = ?", number)
            users.subtract(chunks)
            excess -= sum(sizes.get(chunk, 0) for chunk in set(chunks) if not users[chunk])
    for chunk in sizes.keys() - +users:
        tables.write("DELETE FROM chunk WHERE number = ?", chunk)
