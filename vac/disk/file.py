"""Replacing a file so that the path always holds the old one or the new, whole.

Reading back proves what the path returns, not what the platter holds: that rests on fsync.
"""

from __future__ import annotations

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import BinaryIO

from ..errors import Obstacle, WriteRefused
from ..limits import Limits
from ..read.files import open_to_read
from . import access
from .folder import Folder, close, look, sync
from .paths import TEMP_NAME

BUSY = (5, 32, 33)  # Windows' errors while another program has the file open.

MOVED = "Another program changed this path during the write. Read the file again, then resend."
MOUNT_POINT = (
    "the file is a mount point or is in use on a share, so it cannot be replaced in one step. "
    "Mount its folder rather than the file, or close the program that has it open"
)


class LockedFile:
    """One path under a locked root. The folders on the way stay open and locked until `close`.

    Attributes:
        folder: The deepest of those folders that exists. `absent` names the rest.
        stat: What stood at the path when it was opened, if anything did. `stamp` is taken from it.
        replaced: Whether a new file has taken its place.
    """

    stat: os.stat_result | None = None
    replaced = False

    def __init__(self, root: Folder, path: str, limits: Limits) -> None:
        self.path, self.full, self._limits = path, f"{root.path}/{path}", limits
        *self.absent, self.name = path.split("/")
        self.folder = self._root = root
        self._inner: list[Folder] = []
        try:
            with suppress(FileNotFoundError):
                while self.absent:
                    self._descend()
                self.stat = self.folder.look(self.name)
        except BaseException:
            self.close()
            raise
        self.stamp = stamp(self.stat)

    def close(self) -> None:
        """Release all but the root, which belongs to the caller."""
        for folder in reversed(self._inner):
            folder.close()

    def open(self) -> BinaryIO:
        """Return a stream of the file that is there."""
        if self.stat and not stat.S_ISREG(self.stat.st_mode):
            raise WriteRefused("invalid", self.path, MOVED)
        return open_to_read(self.folder.at(self.name), self.folder.fd)

    def is_read_only(self) -> bool:
        """Whether the old file's mode forbids writing it, which a rename would not ask."""
        if self.stat is None:
            return False
        if sys.platform == "win32" or self.stat.st_uid == os.geteuid():
            return not self.stat.st_mode & stat.S_IWUSR
        return not (self.stat.st_mode & 0o222 and os.access(self.full, os.W_OK))

    def sync(self) -> None:
        """Make a file that somebody else wrote as durable as one of ours."""
        # Windows flushes only what is open for writing.
        if sys.platform != "win32" or not self.is_read_only():
            with open(self.full, "r+b") if sys.platform == "win32" else self.open() as file:
                sync(file.fileno())
        for folder in *self._inner, self._root:
            folder.sync()
        self.check_unmoved()

    def replace(
        self, pieces: Iterable[bytes], size: int, grant: Callable[[int], None] | None = None
    ) -> None:
        """Put `pieces` at the path, durably. Missing folders are made, or left unmade on failure.

        `grant` sets the new file's owner and mode. Without it, they are the old file's.
        """
        made, parents = [], [self.folder]
        try:
            if self._inner:
                self.check_unmoved()
            while self.absent:
                with suppress(FileExistsError):
                    self.folder.call(os.mkdir, self.absent[0])
                    made.append(f"{self.folder.path}/{self.absent[0]}")
                parents.append(self._descend())
            self._write_temp(pieces, size, grant)
        except BaseException:
            self.close()
            with suppress(OSError):
                for path in reversed(made):
                    os.rmdir(path)
            raise
        for folder in reversed(parents):
            folder.sync()

    def rename_temp(self) -> None:
        """Put the temporary file at the path. On Windows, wait a little if that is open."""
        self.check_unmoved()
        folder, deadline = self.folder, time.monotonic() + self._limits.busy_seconds
        source, target = folder.at(TEMP_NAME), folder.at(self.name)
        while not self.replaced:
            try:
                os.replace(source, target, src_dir_fd=folder.fd, dst_dir_fd=folder.fd)
                self.replaced = True
            except OSError as error:
                if error.errno == errno.EBUSY:
                    raise Obstacle(errno.EBUSY, MOUNT_POINT) from error
                if getattr(error, "winerror", None) not in BUSY:
                    raise
                if time.monotonic() > deadline:
                    raise Obstacle(errno.EBUSY, "another program holds the file open") from error
                time.sleep(0.02)

    def check_unmoved(self) -> None:
        """Refuse if the file or its folder has changed since opening. An editor takes no lock."""
        folder = self.folder
        if self._inner and folder.fd is not None:
            now = look(folder.path)
            if not (now and os.path.samestat(os.fstat(folder.fd), now)):
                raise WriteRefused("escape", self.path, MOVED)
        if not self.absent and stamp(folder.look(self.name)) != self.stamp:
            raise WriteRefused("overwrite", self.path, MOVED)

    def _write_temp(
        self, pieces: Iterable[bytes], size: int, grant: Callable[[int], None] | None
    ) -> None:
        old = self.stat
        # Unless it is a plain new file, it stays private until it has its owner and mode.
        fd = self.folder.create_temp(0o600 if old or grant else 0o666, self._limits)
        try:
            try:
                for piece in pieces:
                    # The system call may take less than it is given, with no error.
                    while piece and (taken := os.write(fd, piece)):
                        piece = piece[taken:]
                if (written := os.fstat(fd).st_size) != size:
                    raise OSError(errno.EIO, f"the disk took {written} of {size} bytes")
                if grant:
                    grant(fd)
                elif old:
                    attributes = access.attributes_of(self.full)
                    access.grant(fd, old.st_uid, old.st_gid, old.st_mode, attributes)
                sync(fd)
            finally:
                close(fd)
            self.rename_temp()
        except BaseException:
            with suppress(OSError):
                self.folder.call(os.unlink, TEMP_NAME)
            raise

    def _descend(self) -> Folder:
        try:
            self.folder = Folder(self.absent[0], self.folder)
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR):
                raise WriteRefused("escape", self.path, MOVED) from error
            raise
        self._inner.append(self.folder)
        del self.absent[0]
        self.folder.lock(self._limits)
        return self.folder


def stamp(file: str | os.stat_result | None) -> tuple[int, ...]:
    """Return what changes when a file is written or replaced: its size, inode and time."""
    try:
        info = os.lstat(file) if isinstance(file, str) else file
    except OSError:
        return ()
    return (info.st_size, info.st_ino, info.st_mtime_ns) if info else ()
