"""Making a path what it once was: a file, a link, a folder or nothing.

Each step reaches its folder one name at a time without following a link, takes effect whole or
not at all, and gives up if the path no longer holds what the caller saw there.
"""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from . import access
from .file import Pieces, rename, write
from .folder import Folder, close, sync
from .paths import TEMP_NAME
from .tree import Entry

OWNER_ONLY = 0o700


class PutBack:
    """The steps, under a locked root. Each takes `seen`, the entry that it expects at the path."""

    def __init__(self, root: Folder) -> None:
        self._root = root
        self._unsynced: set[str] = set()

    def file(self, path: str, seen: Entry | None, entry: Entry, pieces: Pieces) -> None:
        with self._replacing(path, seen) as folder:
            fd = folder.claim(TEMP_NAME, 0o600)
            try:
                for piece in pieces:
                    write(fd, piece)
                if (size := os.fstat(fd).st_size) != entry.size:
                    raise OSError(errno.EIO, f"the disk took {size} of {entry.size} bytes")
                if sys.platform == "win32":
                    os.chmod(folder.at(TEMP_NAME), entry.permissions)
                acl = bytes.fromhex(entry.acl)
                access.reinstate(fd, entry.uid, entry.gid, entry.permissions, acl)
                sync(fd)
            finally:
                close(fd)

    def link(self, path: str, seen: Entry | None, entry: Entry) -> None:
        with self._replacing(path, seen) as folder:
            os.symlink(entry.content, folder.at(TEMP_NAME), dir_fd=folder.fd)

    def folder(self, path: str, entry: Entry) -> None:
        """Make a folder that only its owner can use, until `permissions` says otherwise."""
        with self._parent(path) as (parent, name):
            os.mkdir(parent.at(name), OWNER_ONLY, dir_fd=parent.fd)
            with Folder(name, parent) as folder:
                if folder.fd is not None:
                    access.reinstate(folder.fd, entry.uid, entry.gid, OWNER_ONLY, None)

    def remove(self, path: str, seen: Entry) -> None:
        """Remove a file, a link, or a folder that is empty."""
        with self._parent(path) as (parent, name):
            _require(parent, name, seen)
            if seen.is_folder:
                with Folder(name, parent) as folder:
                    _remove_temp(folder)
                os.rmdir(parent.at(name), dir_fd=parent.fd)
            else:
                _make_replaceable(parent, name, seen)
                os.unlink(parent.at(name), dir_fd=parent.fd)

    def permissions(self, path: str, seen: Entry, permissions: int) -> None:
        if not path:
            os.chmod(self._root.path, permissions)
            return
        with self._parent(path) as (parent, name):
            found = _require(parent, name, seen)
            if seen.is_file and found and found.st_nlink > 1:
                raise OSError(errno.EMLINK, "it has another name, whose mode would change too")
            os.chmod(parent.at(name), permissions, dir_fd=parent.fd)

    def sync(self) -> None:
        """Make the steps so far durable."""
        for path in self._unsynced:
            gone_or_closed = FileNotFoundError, NotADirectoryError, PermissionError
            with suppress(*gone_or_closed), self._opened(path) as folder:
                folder.sync()
        self._unsynced.clear()

    @contextmanager
    def _replacing(self, path: str, seen: Entry | None) -> Iterator[Folder]:
        """Rename what the block makes under the temporary name to `path`."""
        with self._parent(path) as (folder, name):
            _remove_temp(folder)
            try:
                yield folder
                _require(folder, name, seen)
                _make_replaceable(folder, name, seen)
                rename(folder.at(TEMP_NAME), folder.at(name), folder.fd)
            except BaseException:
                with suppress(OSError):
                    _remove_temp(folder)
                raise

    @contextmanager
    def _parent(self, path: str) -> Iterator[tuple[Folder, str]]:
        parent, _, name = path.rpartition("/")
        with self._opened(parent) as folder:
            self._unsynced.add(parent)
            yield folder, name

    @contextmanager
    def _opened(self, path: str) -> Iterator[Folder]:
        with ExitStack() as stack:
            folder = self._root
            for name in path.split("/") if path else ():
                folder = stack.enter_context(Folder(name, folder))
            yield folder


def _require(folder: Folder, name: str, seen: Entry | None) -> os.stat_result | None:
    try:
        info = os.stat(folder.at(name), dir_fd=folder.fd, follow_symlinks=False)
    except FileNotFoundError:
        info = None
    if info is None or seen is None:
        unchanged = info is None and seen is None
    elif stat.S_IFMT(info.st_mode) != stat.S_IFMT(seen.mode):
        unchanged = False
    else:
        unchanged = seen.is_folder or (info.st_size, info.st_mtime_ns) == (seen.size, seen.mtime)
    if not unchanged:
        raise OSError(errno.EAGAIN, "another program has just changed it")
    return info


def _remove_temp(folder: Folder) -> None:
    with suppress(FileNotFoundError):
        os.unlink(folder.at(TEMP_NAME), dir_fd=folder.fd)


def _make_replaceable(folder: Folder, name: str, seen: Entry | None) -> None:
    """Windows neither deletes nor replaces a file that is read-only."""
    if sys.platform == "win32" and seen and seen.is_file and not seen.mode & stat.S_IWRITE:
        os.chmod(folder.at(name), stat.S_IWRITE)
