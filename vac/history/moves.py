"""Telling a file that moved, whole or in parts, from one that was deleted or gutted."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from itertools import dropwhile, islice
from posixpath import basename, splitext

from ..limits import MIB
from ..read.kinds import kind_of
from ..read.text import filled_lines
from . import contents
from .entries import Change, Entry
from .tables import Tables

MAX_COMPARED, MAX_GAINED, MAX_CANDIDATES = 16 * MIB, 64 * MIB, 8
RENAMED = 0.5  # The share of a file that git, too, wants to see again in a renamed one.
SPLIT = 0.8  # Lines that may be in any file are weaker evidence.
COMMENTS = "#", "//", "/*", "*", "--"

Lines = Counter[str]


class Moves:
    """Where the files of some changes, and their lines, went. No arrival accounts for two of them.

    Attributes:
        targets: For each file that is now at another path, the entry that it has there.
    """

    def __init__(self, tables: Tables, changes: list[Change]) -> None:
        self._tables = tables
        self._arrivals = {
            each.path: each for each in changes if each.after and not each.after.is_folder
        }
        left = [(old, new) for _, old, new in changes if old and not old.is_folder]
        self._gained: dict[str, Lines] = {}
        self._found: dict[str, Lines] = {}  # what each file has taken of that
        self._gainers: dict[str, dict[str, Entry]] = defaultdict(dict)  # a file for each such line
        self.targets: dict[str, Entry] = {}
        gone = [old for old, new in left if not (new and new.is_file)]
        # A file that is still in its place must not take the arrival of one that is not.
        all_left = [*gone, *(old for old, _ in left)]
        self._pair(all_left, lambda entry: [entry.inode and entry.identity])
        # Of a file that was not read, a move to another disk keeps only the size and the time.
        self._pair(all_left, lambda entry: [(entry.sha256 or entry.mtime, basename(entry.path))])
        self._pair(all_left, lambda entry: [entry.sha256])
        self._pair(
            gone, lambda entry: [basename(entry.path).removesuffix(".gz")], self._is_packed_in
        )
        self._pair(gone, _likenesses, self._is_mostly_in)
        self._destinations = {entry.path for entry in self.targets.values()}

    def made_way(self, old: Entry) -> bool:
        """Whether a file has moved away from a path that now holds another. A backup is no move."""
        target = self.targets.get(old.path)
        if target is None:
            return False
        kept_its_name = (
            basename(old.path) == basename(target.path) and old.identity == target.identity
        )
        return kept_its_name or old.path in self._destinations  # Or two have changed places.

    def left_a_pointer(self, old: Entry, rest: Entry) -> bool:
        """Whether a file has moved, and what is left says where, as `from .core import *` does."""
        target = self.targets.get(old.path)
        if target is None:
            return False
        (before, suffix), (after, new_suffix) = splitext(old.path), splitext(target.path)
        places = set(after.split("/")) - set(before.split("/"))
        added = " ".join(self._lines(rest) - self._lines(old))
        return suffix == new_suffix and not places.isdisjoint(re.findall(r"[\w-]+", added))

    def heir(self, old: Entry, rest: Entry | None) -> Entry | None:
        """If a file was split, return the one that took the most of it.

        It was split if nearly all its lines are still in it, or new in others of its type.
        """
        suffix = splitext(old.path)[1]
        gained = self._gained_by(suffix)
        gained.update(self._found.pop(old.path, ()))  # It may be asked about again.
        lines = self._lines(old) if gained else Lines()
        missing = lines - self._lines(rest)
        found = missing & gained
        if not found or _weight(missing - found) > (1 - SPLIT) * _weight(lines):
            return None
        gained.subtract(found)
        self._found[old.path] = found
        return Counter(self._gainers[suffix][line] for line in found).most_common(1)[0][0]

    def _pair(
        self,
        left: list[Entry],
        keys: Callable[[Entry], Iterable[Hashable]],
        fits: Callable[[Entry, Entry], bool] = lambda old, new: True,
    ) -> None:
        """Give each file that has no target yet the first arrival that shares a key and fits."""
        by_key: defaultdict[Hashable, dict[str, Entry]] = defaultdict(dict)
        for new in filter(None, (each.after for each in self._arrivals.values())):
            for key in filter(None, keys(new)):
                by_key[key][new.path] = new
        for old in left:
            near = [
                each for key in keys(old) for each in islice(by_key[key].values(), MAX_CANDIDATES)
            ]
            for new in near:
                if old.path not in self.targets and old.path != new.path and fits(old, new):
                    self.targets[old.path] = new
                    del self._arrivals[new.path]
                    for key in keys(new):
                        by_key[key].pop(new.path, None)

    def _is_packed_in(self, old: Entry, new: Entry) -> bool:
        import gzip
        import zlib

        digest, size = hashlib.sha256(), 0
        with (
            suppress(OSError, EOFError, zlib.error),
            gzip.open(f"{self._tables.root}/{new.path}") as file,
        ):
            while size <= old.size and (piece := file.read(MIB)):
                digest.update(piece)
                size += len(piece)
            return size == old.size and old.sha256 in (None, digest.hexdigest())
        return False

    def _is_mostly_in(self, old: Entry, new: Entry) -> bool:
        lines = Lines() if self._arrivals[new.path].before else self._lines(old)
        return _weight(lines & self._lines(new)) > RENAMED * _weight(lines)

    def _gained_by(self, suffix: str) -> Lines:
        """Return the lines that are new in the files of one type, and not yet accounted for."""
        if suffix not in self._gained:
            self._gained[suffix], room = Lines(), MAX_GAINED
            for path, before, after in self._arrivals.values():
                if after and room > 0 and splitext(path)[1] == suffix:
                    lines = self._lines(after) - self._lines(before)
                    self._gained[suffix].update(lines)
                    self._gainers[suffix].update(dict.fromkeys(lines, after))
                    room -= _weight(lines)
        return self._gained[suffix]

    def _lines(self, entry: Entry | None) -> Lines:
        """Count the lines, unindented, and without the licence at the top of source code."""
        if not (entry and entry.is_file and entry.chunks and entry.size <= MAX_COMPARED):
            return Lines()
        try:
            lines = filled_lines(contents.load(self._tables, entry.sha256).data)
        except contents.NotKept:
            return Lines()
        marks = COMMENTS if kind_of(entry.path).family in ("source", "data") else ()
        return Counter(list(dropwhile(lambda line: line.startswith(marks), lines)) or lines)


def _likenesses(entry: Entry) -> list[Hashable]:
    """Return what a file may still have after it was both moved and edited."""
    return [entry.inode, ("name", basename(entry.path)), ("stem", splitext(entry.path)[0])]


def _weight(lines: Lines) -> int:
    return sum(len(line) * count for line, count in lines.items())
