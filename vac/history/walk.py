"""Walking a root, to find the few paths that may have changed since the ledger last saw them."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ..disk import globs
from ..disk.paths import OWN_NAMES
from . import entries
from .entries import LEFT_OUT, UNREADABLE
from .tables import Tables

JUNCTION = 0xA0000003  # On Windows, a link that looks like a folder.


def stamp_of(info: os.stat_result) -> int:
    """What changes when a file does. A program can set mtime back, but not ctime."""
    return hash((info.st_mode, info.st_size, info.st_ino, info.st_mtime_ns, info.st_ctime_ns))


class Walk:
    """All of the root, but for `ignore` and the folders that tools fill.

    A folder that the snapshot `since` entered is entered again, so that no task can hide one.

    Attributes:
        news: What is at each path that may have changed. None means that nothing is there.
        closed: For each folder among them, why it was not entered, or "".
        folders: The folders that were entered.
        repositories: Those of them that hold a `.git`.
        sizes: Those of all the files.
    """

    def __init__(self, tables: Tables, ignore: Collection[str], since: int | None) -> None:
        self._tables, self._ignore, self._since = tables, ignore, since
        rows = tables.read("SELECT path, stamp FROM file WHERE until IS NULL")
        codec = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
        self._unseen = {path.decode(*codec): stamp for path, stamp in rows}
        del rows
        self.news: dict[str, os.stat_result | None] = {}
        self.closed: dict[str, str] = {}
        self.folders, self.repositories, self.sizes = list[str](), list[str](), list[int]()
        waiting = self._enter("")[1]
        for folder, info in waiting:
            why, inner = self._enter(folder) if self._may_enter(folder, info) else (LEFT_OUT, [])
            waiting += inner
            if self._unseen.pop(folder, None) != info.st_mode or why:
                self.news[folder], self.closed[folder] = info, why
        self.news |= dict.fromkeys(self._unseen.keys() - self.news.keys())
        self._unseen.clear()

    def _may_enter(self, folder: str, info: os.stat_result) -> bool:
        is_link = getattr(info, "st_reparse_tag", 0) == JUNCTION
        return not (is_link or folder.rpartition("/")[2] in globs.TOOLS_FOLDERS)

    def _enter(self, folder: str) -> tuple[str, list[tuple[str, os.stat_result]]]:
        """Note the files in `folder`. Return why it is left out, if so, and its subfolders."""
        found, inner, prefix = {}, [], folder and folder + "/"
        try:
            with _listing(f"{self._tables.root}/{folder}") as listed:
                for entry in listed:
                    try:
                        found[entry.name] = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
        except OSError:
            return UNREADABLE, []
        if folder and not globs.TOOLS_MARKS.isdisjoint(found):
            earlier = self._since and entries.at(self._tables, folder, self._since)
            if not earlier or earlier.unkept:
                return LEFT_OUT, []
        self.folders.append(folder)
        if ".git" in found:
            self.repositories.append(folder)
        unseen, sizes = self._unseen, self.sizes
        for name, info in found.items():
            path = prefix + name
            if unseen.get(path) == stamp_of(info):  # Most of a large tree takes only these lines.
                del unseen[path]
                sizes.append(info.st_size)
            elif name in OWN_NAMES or (self._ignore and globs.matches(path, self._ignore)):
                continue
            elif stat.S_ISDIR(info.st_mode):
                inner.append((path, info))
            else:
                self.news[path] = info
                sizes.append(info.st_size)
        return "", inner


@contextmanager
def _listing(full: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Through a descriptor, the kernel need not follow the whole path again for each file."""
    fd = os.open(full, os.O_RDONLY | os.O_DIRECTORY) if sys.platform != "win32" else None
    try:
        with os.scandir(full if fd is None else fd) as listed:
            yield listed
    finally:
        if fd is not None:
            os.close(fd)
