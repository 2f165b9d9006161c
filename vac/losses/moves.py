"""Telling a file that moved from one that was deleted."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from ..disk.file import Stream
from ..disk.tree import Entry
from ..store.contents import Contents, NotKept
from ..store.snapshot import Change

MAX_COMPARED = 2**20
MAX_CANDIDATES = 8


def find_moves(root: str, contents: Contents, changes: list[Change]) -> dict[str, str]:
    """Where each file went that is no longer at its path. No new file accounts for two old ones."""
    arrivals: defaultdict[Hashable, dict[str, Entry]] = defaultdict(dict)
    for change in changes:
        if change.after and not change.after.is_folder:
            for key in _identities(change.path, change.after):
                arrivals[key][change.path] = change.after
            if change.before is None:
                for key in _likenesses(change.path, change.after):
                    arrivals[key][change.path] = change.after
    departures = {c.path: c.before for c in changes if c.before and not c.before.is_folder}
    # A file that is still in its place must not take the arrival of one that is not.
    gone = {c.path for c in changes if not (c.after and c.after.is_file)}
    in_order = sorted(departures, key=lambda path: path not in gone)

    moves: dict[str, str] = {}

    def pair(source: str, target: str, entry: Entry) -> None:
        moves[source] = target
        for key in (*_identities(target, entry), *_likenesses(target, entry)):
            arrivals[key].pop(target, None)

    for path in in_order:
        for key in _identities(path, departures[path]):
            target = next((other for other in arrivals[key] if other != path), None)
            if target:
                pair(path, target, arrivals[key][target])
                break
    for path in in_order:
        if path in gone and path not in moves:
            old = departures[path]
            near = [item for key in _likenesses(path, old) for item in _first(arrivals[key])]
            for target, new in near:
                if _mostly_kept(contents, old, os.path.join(root, target), new):
                    pair(path, target, new)
                    break
    return moves


def _identities(path: str, entry: Entry) -> Iterator[Hashable]:
    """What only the same file has, the best evidence first. Empty files are all alike."""
    name = path.rpartition("/")[2]
    if entry.inode:
        yield entry.inode, entry.size, entry.mtime
    if entry.content:
        yield entry.is_link, entry.content, name
        if entry.size:
            yield entry.is_link, entry.content
    else:  # A move to another disk keeps only these.
        yield name, entry.size, entry.mtime


def _likenesses(path: str, entry: Entry) -> Iterator[Hashable]:
    """What a file may still have after it was both moved and edited."""
    if entry.inode:
        yield "inode", entry.inode
    yield "name", path.rpartition("/")[2]


def _first(candidates: dict[str, Entry]) -> list[tuple[str, Entry]]:
    return [item for item, _ in zip(candidates.items(), range(MAX_CANDIDATES), strict=False)]


def _mostly_kept(contents: Contents, old: Entry, file: str, new: Entry) -> bool:
    """Whether more than half of the old file is in the new one, which git too calls a rename."""
    if not (old.is_file and new.is_file and old.content) or max(old.size, new.size) > MAX_COMPARED:
        return False
    try:
        before = Counter(contents.read(old.content).splitlines())
        after = Counter(b"".join(Stream(file, new.size)).splitlines())
    except (NotKept, OSError):
        return False
    shared = sum((len(line) + 1) * count for line, count in (before & after).items())
    return 2 * shared > old.size
