"""Keeping a ledger within its limit, by deleting the oldest of what nothing depends on.

Spared whatever their size: the latest snapshot, the last good version of each ruined file, and what
it takes to undo the open task and the last tasks that kept, changed or lost anything. The rest is
taken from the newest to the oldest, as far as it fits.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ..disk.file import Stream
from ..events import Audited, Ended, Event, Replacing, Sealed, Undoing, Version, Written, end_of
from .contents import BLOCK, NotKept
from .last_good import LastGood
from .snapshot import Snapshot, decode

if TYPE_CHECKING:
    from .ledger import Ledger

UNENDED_TASKS = 4  # Such a task was cut short, or is a conversation's that is still at work.


def prune(ledger: Ledger, room: int, latest_tree: str) -> None:
    """Leave at most `room` bytes beside what is spared."""
    log_sizes = {log_id: ledger.size_of_log(log_id) + 2 * BLOCK for log_id in ledger.past_ids()}
    current = ledger.events(earlier=False)
    if not log_sizes and len(current) == 1:
        return  # All that is here is the first task's tree, however large.
    sizes = ledger.contents.sizes()
    if sum(sizes.values()) + sum(log_sizes.values()) <= room:
        return
    live = _Live(ledger, sizes)
    live.spare(latest_tree)
    for version in _last_good_versions(ledger):
        live.spare(version)
    for item in _essentials(current):
        live.spare(item)
    spared_logs = _spare_latest_tasks(ledger, live)

    live.room = room
    live.take_what_fits(current)
    dropped = []
    for log_id, size in reversed(log_sizes.items()):
        live.room -= size
        if live.room >= 0:
            live.take_what_fits(ledger.events_of(log_id))
        elif log_id not in spared_logs:
            dropped.append(log_id)
    for log_id in dropped:
        ledger.delete_log(log_id)
    ledger.contents.delete(sizes.keys() - live.hashes)


def _spare_latest_tasks(ledger: Ledger, live: _Live) -> set[str]:
    """Spare the last task that kept anything, that changed anything, and that lost anything."""
    latest: dict[str, str] = {}
    unended = 0
    for log_id in reversed(ledger.past_ids()):
        events = ledger.events_of(log_id)
        essentials = _essentials(events)
        end = end_of(events)
        cut_short = end is None and any(isinstance(event, Sealed) for event in events)
        unended += cut_short
        did = {
            "kept": bool(essentials),
            "changed": bool(end and end.changed),
            "lost": bool(end and end.losses),
            f"is unended task {unended}": cut_short and unended <= UNENDED_TASKS,
        }
        if firsts := [what for what in did if did[what] and what not in latest]:
            latest |= dict.fromkeys(firsts, log_id)
            for item in essentials:
                live.spare(item)
    return set(latest.values())


def _last_good_versions(ledger: Ledger) -> list[Version]:
    """Return them, having forgotten those whose file has since been mended or replaced."""
    table = LastGood(ledger.path)
    for path, ruin in list(table.ruins.items()):
        full = os.path.join(ledger.root, path)
        with suppress(OSError):
            size = os.lstat(full).st_size  # If it is gone, its good version is all the more needed.
            has_grown = size > max(2 * ruin.good.bytes, ledger.limits.kept_file_bytes)
            if has_grown or Stream(full, size).sha256() not in ruin.ruined:
                table.forget(path)
    table.save()
    return [ruin.good for ruin in table.ruins.values()]


def _essentials(events: list[Event]) -> list[Version | str]:
    """Return how a log began and ended, and the latest version that it replaced or passed."""
    needed: list[Version | str] = []
    latest: dict[object, Version | str] = {}
    for event in events:
        match event:
            case Sealed() | Ended():
                needed += _referred_to(event)
            case Audited() | Written():
                latest |= {version.path: version for version in event.versions()}
            case Replacing(old=Version() as old, append=False):
                latest[Replacing] = old
            case Undoing():
                latest[Undoing] = event.tree
    return [*needed, *latest.values()]


def _referred_to(event: Event) -> Iterator[Version | str]:
    """Yield the versions, and the ids of the snapshots, that an event names."""
    yield from event.versions()
    if isinstance(event, Sealed | Audited | Undoing | Ended) and event.tree:
        yield event.tree


class _Live:
    """The contents that stay."""

    def __init__(self, ledger: Ledger, sizes: dict[str, int]) -> None:
        self._contents, self._sizes = ledger.contents, sizes
        self.hashes: set[str] = set()
        self.room = 0
        # A file may have the same bytes as an index or a listing, so `hashes` cannot tell this.
        self._opened: set[str] = set()

    def spare(self, item: Version | str) -> None:
        self._take(*self._needs(item))

    def take_what_fits(self, events: list[Event]) -> None:
        seals = [event for event in events if isinstance(event, Sealed)]
        for event in *seals, *reversed(events):
            for item in _referred_to(event):
                hashes, opened = self._needs(item)
                size = sum(self._sizes.get(sha256, 0) for sha256 in hashes - self.hashes)
                if size <= self.room:
                    self.room -= size
                    self._take(hashes, opened)

    def _take(self, hashes: set[str], opened: set[str]) -> None:
        self.hashes |= hashes
        self._opened |= opened

    def _needs(self, item: Version | str) -> tuple[set[str], set[str]]:
        """Return the contents that `item` needs, and which of them were opened to learn that."""
        if isinstance(item, Version):
            return {item.sha256, *(side.sha256 for side in item.sides)}, set()
        if item in self._opened or item not in self._sizes:
            return set(), set()
        opened, files = {item}, set()
        with suppress(NotKept):
            folders = Snapshot.load(self._contents, item).folders.values()
            for listing in {folder.listing for folder in folders} - self._opened - {""}:
                with suppress(NotKept):
                    files |= {e.content for e in decode(self._contents.read(listing)).values()}
                    opened.add(listing)
        return files | opened, opened
