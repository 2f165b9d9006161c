"""Gate 4, and all other reading of the workspace.

At every instant a path holds the old file or the new one, whole. Read-back proves what the path
returns, not what the platter holds: that rests on fsync.
"""

from __future__ import annotations

import errno
import hashlib
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from ..content import CHUNK, Content, LargeContent
from ..errors import Obstacle, WriteNotVerified, WriteRefused
from . import access, share
from .folder import Folder, close, sync
from .paths import TEMP_NAME

Pieces = Iterable["bytes | memoryview"]

BINARY: int = getattr(os, "O_BINARY", 0)
# Whatever has been put at a path since it was resolved, opening it neither follows nor waits.
READ: int = os.O_RDONLY | BINARY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)

BUSY = (5, 32, 33)  # Windows' errors while another program has the file open.
BUSY_WAIT, BUSY_PAUSE = 2.0, 0.02

MOVED = "Another program changed this path during the write. Read the file again, then resend."
MOUNT_POINT = (
    "the file is a mount point or is in use on a share, so it cannot be replaced in one step. "
    "Mount its folder rather than the file, or close the program that has it open"
)


class LockedFile:
    """One path under a locked root. The folders on the way stay open and locked until `close`.

    Call `open` first. `stat` then describes the old file, if there is one, and `replaced` turns
    true once a new file has taken its place. In a `with` block, an `OSError` leaves as
    `WriteNotVerified`.
    """

    def __init__(self, root: Folder, path: str) -> None:
        self.path, self.full = path, f"{root.path}/{path}"
        *self._to_open, self._name = path.split("/")
        self._folders = [root]
        self._made = 0
        self._has_temp = False
        self._fd: int | None = None
        self.stat: os.stat_result | None = None
        self.replaced = False

    def __enter__(self) -> LockedFile:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close()
        if isinstance(error, OSError):
            raise failure(self.path, error, replaced=self.replaced) from error

    def close(self) -> None:
        """Release everything but the root, which belongs to the caller."""
        self._forget_old()
        while len(self._folders) > 1:
            self._folders.pop().close()

    def open(self) -> bool:
        """Look for the old file, and say whether there is one."""
        try:
            while self._to_open:
                self._descend()
        except FileNotFoundError:
            return False
        self.stat = self._look()
        if self.stat is None:
            return False
        if not stat.S_ISREG(self.stat.st_mode):
            raise WriteRefused("invalid", self.path, MOVED)
        return True

    def read(self, hold: int, likely: Content | None = None) -> Content:
        """The file that `open` found; only its ends if it is over `hold` bytes.

        If it has the bytes of `likely`, that is returned, and they are not held a second time.
        """
        assert self.stat is not None
        folder = self._folders[-1]
        self._fd = os.open(folder.at(self._name), READ, dir_fd=folder.fd)
        if likely and likely.size == self.stat.st_size:
            if _has_exactly(self._fd, likely.pieces()):
                return likely
            os.lseek(self._fd, 0, os.SEEK_SET)
        return read(self._fd, self.full, self.stat.st_size, hold)

    @property
    def read_only(self) -> bool:
        """Whether the old file's mode forbids writing it, which a rename would not ask."""
        assert self.stat is not None
        if sys.platform == "win32" or self.stat.st_uid == os.geteuid():
            return not self.stat.st_mode & stat.S_IWUSR
        return not (self.stat.st_mode & 0o222 and os.access(self.full, os.W_OK))

    def sync(self) -> None:
        """Make a file that somebody else wrote as durable as one of ours."""
        assert self._fd is not None
        if sys.platform != "win32":
            sync(self._fd)
        elif not self.read_only:  # FlushFileBuffers needs write access.
            with open(self.full, "r+b") as file:
                sync(file.fileno())
        for folder in reversed(self._folders):
            folder.sync()
        self._check_unmoved()

    def replace(self, pieces: Pieces, size: int, mode: int | None = None) -> None:
        """Put `pieces` at the path, durably, and read them back.

        The file gets exactly `mode`. Without one, it keeps the old file's, or obeys the umask.
        """
        try:
            self._check_folder()
            while self._to_open:
                self._make_next()
            folder = self._folders[-1]
            self._write_temp(folder, pieces, size, mode)
            self._forget_old()
            self._check_unmoved()
            rename(folder.at(TEMP_NAME), folder.at(self._name), folder.fd)
        except BaseException:
            self._clean_up()
            raise
        self.replaced, self._has_temp = True, False
        for folder in reversed(self._folders[-1 - self._made :]):
            folder.sync()
        self._read_back(pieces)

    def _look(self) -> os.stat_result | None:
        folder = self._folders[-1]
        if folder.lock_file is not None:
            share.refresh(folder.at(self._name), folder.fd)
        try:
            return os.stat(folder.at(self._name), dir_fd=folder.fd, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def _descend(self) -> None:
        try:
            self._folders.append(Folder(self._to_open[0], self._folders[-1]))
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR):
                raise WriteRefused("escape", self.path, MOVED) from error
            raise
        del self._to_open[0]
        self._folders[-1].lock()

    def _make_next(self) -> None:
        parent = self._folders[-1]
        name = parent.at(self._to_open[0])
        with suppress(FileExistsError):
            os.mkdir(name, dir_fd=parent.fd)
        try:
            self._descend()
        finally:
            if self._folders[-1] is parent:
                with suppress(OSError):
                    os.rmdir(name, dir_fd=parent.fd)
            else:
                self._made += 1

    def _write_temp(self, folder: Folder, pieces: Pieces, size: int, mode: int | None) -> None:
        is_plain_new_file = self.stat is None and mode is None
        # Any other stays private until it has its owner and mode.
        fd = folder.claim(TEMP_NAME, 0o666 if is_plain_new_file else 0o600)
        self._has_temp = True
        try:
            for piece in pieces:
                write(fd, piece)
            written = os.fstat(fd)
            if written.st_size != size:
                raise OSError(errno.EIO, f"the disk took {written.st_size} of {size} bytes")
            if self.stat:
                access.inherit(fd, self.full if self._fd is None else self._fd, self.stat, mode)
            elif mode is not None:
                access.grant(fd, mode)
            sync(fd)
        finally:
            close(fd)

    def _check_folder(self) -> None:
        """Refuse if the open folder is no longer the one that the path names."""
        folder = self._folders[-1]
        if len(self._folders) == 1 or folder.fd is None:
            return
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(folder.fd), os.lstat(folder.path)):
                return
        raise WriteRefused("escape", self.path, MOVED)

    def _check_unmoved(self) -> None:
        """Refuse if the file has changed since the gates looked. An editor takes no lock."""
        self._check_folder()
        if share.identity(self._look()) != share.identity(self.stat):
            raise WriteRefused("overwrite", self.path, MOVED)

    def _read_back(self, pieces: Pieces) -> None:
        fd = os.open(self.full, READ)
        try:
            if not _has_exactly(fd, pieces):
                raise OSError(errno.EIO, "the path returned other bytes than were written")
        finally:
            close(fd)

    def _clean_up(self) -> None:
        """Remove the temp file, and the folders that were made for it."""
        if self._has_temp:
            with suppress(OSError):
                os.unlink(self._folders[-1].at(TEMP_NAME), dir_fd=self._folders[-1].fd)
        for _ in range(self._made):
            made = self._folders.pop()
            made.close()
            parent = self._folders[-1]
            with suppress(OSError):
                os.rmdir(parent.at(os.path.basename(made.path)), dir_fd=parent.fd)

    def _forget_old(self) -> None:
        # Windows cannot rename over a file that is open.
        if self._fd is not None:
            fd, self._fd = self._fd, None
            close(fd)


class Stream:
    """The first `size` bytes of a file, read afresh by each loop over them."""

    def __init__(self, path: str, size: int) -> None:
        self.path, self.size = path, size

    def __iter__(self) -> Iterator[bytes]:
        fd = os.open(self.path, READ)
        try:
            yield from chunks(fd, self.size)
        finally:
            close(fd)

    def sha256(self) -> str:
        """Read the bytes, and return their hash."""
        digest = hashlib.sha256()
        for chunk in self:
            digest.update(chunk)
        return digest.hexdigest()


def failure(path: str, error: OSError, *, replaced: bool = False) -> WriteNotVerified:
    """Return the error that tells the caller about `error`, met while working on `path`."""
    # Not str(error), which would put the host's paths in front of a model.
    detail = error.strerror or type(error).__name__
    if path == "." and error.filename:  # This is no write, so a person will read it.
        detail = f"{error.filename}: {detail}"
    return WriteNotVerified(path, detail, replaced)


def chunks(fd: int, size: int) -> Iterator[bytes]:
    """Yield the next `size` bytes of `fd` in pieces, or fewer if the file ends first."""
    while size and (chunk := os.read(fd, min(size, CHUNK))):
        size -= len(chunk)
        yield chunk


def open_to_read(path: str) -> BinaryIO:
    """Open a file without following a link, or waiting for a FIFO, that has taken its place."""
    return open(os.open(path, READ), "rb")


def read(fd: int, path: str, size: int, hold: int) -> Content:
    """Read the `size` bytes of the file at `path`, open as `fd`. At most `hold` stay in memory."""
    if size <= hold:
        content = Content(read_exactly(fd, size))
    else:
        content = LargeContent(partial(open_to_read, path), size)
    if content.size != size:
        raise OSError(errno.EIO, f"only {content.size} of its {size} bytes could be read")
    return content


def read_exactly(fd: int, size: int) -> bytes:
    """Read `size` bytes, or fewer if the file ends first."""
    data = os.read(fd, size)
    return data if len(data) == size else b"".join([data, *chunks(fd, size - len(data))])


def _has_exactly(fd: int, pieces: Pieces) -> bool:
    """Read to the end of `fd`, and say whether it gave these bytes and no more."""
    # Unlike ==, startswith compares a memoryview at the speed of memcmp.
    same = all(read_exactly(fd, len(piece)).startswith(piece) for piece in pieces)
    return same and not os.read(fd, 1)


def write(fd: int, data: bytes | memoryview) -> None:
    """Write all of `data`. The system call may take less than it is given, with no error."""
    while data:
        taken = os.write(fd, data)
        if not taken:
            raise OSError(errno.EIO, "the disk took no bytes")
        data = data[taken:]


def rename(source: str, target: str, dir_fd: int | None = None) -> None:
    """Rename over `target`. On Windows, wait a little if another program has it open."""
    deadline = time.monotonic() + BUSY_WAIT
    while True:
        try:
            return os.replace(source, target, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
        except OSError as error:
            if error.errno == errno.EBUSY:
                raise Obstacle(errno.EBUSY, MOUNT_POINT) from error
            if getattr(error, "winerror", None) not in BUSY:
                raise
            if time.monotonic() > deadline:
                raise Obstacle(errno.EBUSY, "another program holds the file open") from error
            time.sleep(BUSY_PAUSE)
