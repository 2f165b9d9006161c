"""Walking a root, to find the few paths that may have changed since the ledger last saw them."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Collection
from operator import attrgetter
from typing import Any

from ..disk import globs
from ..disk.paths import OWN_NAMES
from . import entries
from .entries import LEFT_OUT, UNREADABLE
from .tables import Tables

JUNCTION = 0xA0000003  # On Windows, a link that looks like a folder.


# What changes when a file does. A program can set mtime back, but not ctime.
SIGNS = attrgetter("st_mode", "st_size", "st_ino", "st_mtime_ns", "st_ctime_ns")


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
        for folder, info, stamp in waiting:
            why, inner = self._enter(folder) if self._may_enter(folder, info) else (LEFT_OUT, [])
            waiting += inner
            if stamp != info.st_mode or why:
                self.news[folder], self.closed[folder] = info, why
        self.news |= dict.fromkeys(self._unseen.keys() - self.news.keys())
        self._unseen.clear()

    def _may_enter(self, folder: str, info: os.stat_result) -> bool:
        is_link = getattr(info, "st_reparse_tag", 0) == JUNCTION
        return not (is_link or folder.rpartition("/")[2] in globs.TOOLS_FOLDERS)

    def _enter(self, folder: str) -> tuple[str, list[Any]]:
        """Note the files in `folder`. Return why it is left out, if so, and its subfolders."""
        prefix, inner = folder and folder + "/", []
        full = self._tables.root + (folder and "/" + folder)
        try:
            found = _listing(full)
        except OSError as error:
            # Windows has an error of its own for a file in a folder's place.
            is_gone = error.errno in (errno.ENOENT, errno.ENOTDIR) or os.path.isfile(full)
            if error.errno == errno.EIO or not (folder or is_gone):
                raise  # The snapshot would take what it could not see for deleted.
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
            stamp = unseen.pop(path, None)
            if stamp == hash(SIGNS(info)):  # Most of a large tree takes only these lines.
                sizes.append(info.st_size)
            elif name in OWN_NAMES or (self._ignore and globs.matches(path, self._ignore)):
                unseen.update({} if stamp is None else {path: stamp})
            elif stat.S_ISDIR(info.st_mode):
                inner.append((path, info, stamp))
            else:
                self.news[path] = info
                sizes.append(info.st_size)
        return "", inner


def _listing(full: str) -> dict[str, os.stat_result]:
    """Through a descriptor, the kernel need not follow the whole path again for each file."""
    fd, found = None if sys.platform == "win32" else os.open(full, os.O_RDONLY | os.O_DIRECTORY), {}
    try:
        for entry in os.scandir(full if fd is None else fd):
            try:  # On Windows, the listing's own figures lack the inode.
                found[entry.name] = (
                    os.lstat(entry) if fd is None else entry.stat(follow_symlinks=False)
                )
            except FileNotFoundError:
                continue
    finally:
        if fd is not None:
            os.close(fd)
    return found
