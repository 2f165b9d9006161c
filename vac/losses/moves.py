"""Telling a file that moved, whole or in parts, from one that was deleted or gutted."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import dropwhile, islice
from posixpath import basename, splitext

from ..disk.file import Stream
from ..disk.tree import Entry, is_file
from ..limits import MIB
from ..store.contents import NotKept
from ..store.snapshot import Change, Snapshot
from .transient import Transients

MAX_COMPARED, MAX_GAINED = 16 * MIB, 64 * MIB
MAX_CANDIDATES = 8
RENAMED = 0.5  # The share of a file that git, too, wants to see again in a renamed one.
SPLIT = 0.8  # Lines that may be in any file are weaker evidence.
COMMENTS = b"#", b"//", b"/*", b"*", b"--"

Lines = Counter[bytes]
Keys = Callable[[str, Entry], Iterator[Hashable]]


class Moves:
    """Where the files and their lines went. Nothing that arrived accounts for two that left.

    Attributes:
        targets: For each file that is now at another path, the change that put it there.
    """

    def __init__(
        self, root: str, sealed: Snapshot, changes: list[Change], transients: Transients
    ) -> None:
        self._root, self._sealed = root, sealed
        self.targets: dict[str, Change] = {}
        self._arrivals = {c.path: c for c in changes if c.after and not c.after.is_folder}
        self._gained: dict[str, Lines] = {}
        left = [c for c in changes if c.before and not c.before.is_folder]
        left = [change for change in left if change.path not in transients]
        # A file that is still in its place must not take the arrival of one that is not.
        left.sort(key=lambda change: is_file(change.after))

        self._pair(left, _same_file)
        # The copy that a build has made of a source file does not stand in for it.
        self._arrivals = {p: c for p, c in self._arrivals.items() if p not in transients}
        self._pair(left, _same_bytes_and_name)
        self._pair(left, _same_bytes)
        gone = [change for change in left if not is_file(change.after)]
        self._pair(gone, _likenesses, self._is_mostly_in)
        self._destinations = {change.path for change in self.targets.values()}

    def made_way(self, change: Change) -> bool:
        """Whether a file has moved away from a path that now holds another. A backup is no move."""
        target = self.targets.get(change.path)
        if target is None:
            return False
        if change.path in self._destinations:
            return True  # It changed places with another file.
        assert change.before and target.after
        kept_its_name = basename(change.path) == basename(target.path)
        return kept_its_name and change.before.is_same_file(target.after)

    def left_a_pointer(self, change: Change) -> bool:
        """Whether a file has moved, and what is left says where, as `from .core import *` does."""
        target = self.targets.get(change.path)
        if target is None:
            return False
        (old, old_suffix), (new, new_suffix) = splitext(change.path), splitext(target.path)
        places = {os.fsencode(name) for name in new.split("/") if name not in old.split("/")}
        added = b" ".join(_lines(self._now(change)) - _lines(self._then(change)))
        return old_suffix == new_suffix and not places.isdisjoint(re.findall(rb"[\w-]+", added))

    def went_along(self, folder: str) -> bool:
        """Whether a folder whose content is unknown now stands where the files around it went."""
        parent, name = folder[: folder.rfind("/") + 1], basename(folder)
        for source, target in self.targets.items():
            inner = source.removeprefix(parent)
            if source.startswith(parent) and f"/{target.path}".endswith(f"/{inner}"):
                new_parent = target.path.removesuffix(inner)
                arrived = new_parent + name
                if arrived not in self._sealed.folders and os.path.isdir(f"{self._root}/{arrived}"):
                    return True
        return False

    def was_split(self, change: Change) -> bool:
        """Whether nearly all of a file's lines are still in it, or new in others of its type."""
        gained = self._gained_by(splitext(change.path)[1])
        if not gained:
            return False
        old = _lines(self._then(change))
        missing = old - _lines(self._now(change))
        found = missing & gained
        if not found or _weight(missing - found) > (1 - SPLIT) * _weight(old):
            return False
        gained.subtract(found)
        return True

    def _pair(
        self, left: list[Change], keys: Keys, fits: Callable[[Change, Change], bool] | None = None
    ) -> None:
        """Give each file that has no target yet the first arrival that shares a key and fits."""
        waiting = [change for change in left if change.path not in self.targets]
        by_key: defaultdict[Hashable, dict[str, Change]] = defaultdict(dict)
        for arrival in self._arrivals.values() if waiting else ():
            assert arrival.after
            for key in keys(arrival.path, arrival.after):
                by_key[key][arrival.path] = arrival
        for change in waiting:
            assert change.before
            near = (by_key[key].values() for key in keys(change.path, change.before))
            for arrival in [each for some in near for each in islice(some, MAX_CANDIDATES)]:
                if arrival is not change and (fits is None or fits(change, arrival)):
                    self.targets[change.path] = self._arrivals.pop(arrival.path)
                    assert arrival.after
                    for key in keys(arrival.path, arrival.after):
                        del by_key[key][arrival.path]
                    break

    def _is_mostly_in(self, change: Change, arrival: Change) -> bool:
        if arrival.before is not None:
            return False
        old = _lines(self._then(change))
        return _weight(old & _lines(self._now(arrival))) > RENAMED * _weight(old)

    def _gained_by(self, suffix: str) -> Lines:
        """Return the lines that are new in the files of one type, and not yet accounted for."""
        if suffix not in self._gained:
            gained, room = Lines(), MAX_GAINED
            for path, change in self._arrivals.items():
                if room > 0 and splitext(path)[1] == suffix:
                    lines = _lines(self._now(change)) - _lines(self._then(change))
                    gained.update(lines)
                    room -= _weight(lines)
            self._gained[suffix] = gained
        return self._gained[suffix]

    def _then(self, change: Change) -> bytes:
        """Return what sealing found at the path, or nothing if that cannot be compared."""
        entry = change.before
        if not (is_file(entry) and entry.content) or entry.size > MAX_COMPARED:
            return b""
        try:
            return self._sealed.contents.read(entry.content)
        except NotKept:
            return b""

    def _now(self, change: Change) -> bytes:
        """Return what is at the path now, or nothing if that cannot be compared."""
        entry = change.after
        if not is_file(entry) or entry.size > MAX_COMPARED:
            return b""
        try:
            return b"".join(Stream(os.path.join(self._root, change.path), entry.size))
        except OSError:
            return b""


def _same_file(path: str, entry: Entry) -> Iterator[Hashable]:
    if entry.inode:
        yield entry.inode, entry.size, entry.mtime


def _same_bytes_and_name(path: str, entry: Entry) -> Iterator[Hashable]:
    # Of a file that was not read, a move to another disk keeps only the size and the time.
    content = entry.content or (entry.size, entry.mtime)
    yield entry.is_link, content, basename(path)


def _same_bytes(path: str, entry: Entry) -> Iterator[Hashable]:
    if entry.content and entry.size:  # Empty files are all alike.
        yield entry.is_link, entry.content


def _likenesses(path: str, entry: Entry) -> Iterator[Hashable]:
    """Yield what a file may still have after it was both moved and edited."""
    if entry.inode:
        yield "inode", entry.inode
    yield "name", basename(path)
    yield "all but the extension", splitext(path)[0]


def _lines(data: bytes) -> Lines:
    """Count the lines, unindented, and without the licence that every file may start with."""
    lines = list(filter(None, map(bytes.strip, data.splitlines())))
    return Counter(list(dropwhile(lambda line: line.startswith(COMMENTS), lines)) or lines)


def _weight(lines: Lines) -> int:
    return sum(len(line) * count for line, count in lines.items())
