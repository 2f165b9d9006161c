"""Reading a file without following a link, waiting for a FIFO, or taking this process's locks away.

Closing any descriptor of a file drops all of the process's POSIX locks on it, and SQLite then loses
commits. So a descriptor of a database that is open elsewhere in this process is set aside, and used
again, until that is no longer so. SQLite does the same among its own connections.
"""

import hashlib
import io
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

SQLITE = b"SQLite format 3\0"
READ = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))

# Descriptors belong to the process, and so does this list.
_set_aside: list[int] = []
_lock = threading.RLock()


def open_to_read(path: str, dir_fd: int | None = None) -> BinaryIO:
    """Return a stream of the file at `path`."""
    fd = acquire(path, dir_fd)
    try:
        return _Stream(io.FileIO(fd, closefd=False), 2**12)
    except OSError:  # It is a folder.
        os.close(fd)
        raise


def pieces_of(path: str, size: int = 2**18) -> Iterator[bytes]:
    """Yield the bytes of the file at `path`, in pieces of up to `size`."""
    fd = acquire(path)
    try:
        while piece := os.read(fd, size):
            yield piece
    finally:
        release(fd)


def sha256_of(path: str) -> str | None:
    """Return the hash of the regular file at `path`, or None if there is none that can be read."""
    digest = hashlib.sha256()
    with suppress(OSError):
        if stat.S_ISREG(os.lstat(path).st_mode):
            for piece in pieces_of(path):
                digest.update(piece)
            return digest.hexdigest()
    return None


def acquire(path: str, dir_fd: int | None = None) -> int:
    """Return a descriptor at the start of the file, for `release` to take back."""
    if _set_aside:
        with _lock:
            for fd in _set_aside:
                if os.path.samestat(os.fstat(fd), os.lstat(path, dir_fd=dir_fd)):
                    _set_aside.remove(fd)
                    os.lseek(fd, 0, os.SEEK_SET)
                    return fd
    return os.open(path, READ, dir_fd=dir_fd)


def release(fd: int) -> None:
    """Close `fd`, now or later. An error in that loses nothing, since it was only read."""
    try:
        # On Windows a lock belongs to its own handle.
        is_database = sys.platform != "win32" and os.pread(fd, len(SQLITE), 0) == SQLITE
    except OSError:
        is_database = False
    with suppress(OSError):
        _close_what_is_free(fd) if is_database else os.close(fd)


def _close_what_is_free(fd: int) -> None:
    with _lock:
        _set_aside.append(fd)
        others = {
            _inode(int(name)) for name in os.listdir("/dev/fd") if int(name) not in _set_aside
        }
        for each in [each for each in _set_aside if _inode(each) not in others]:
            _set_aside.remove(each)
            os.close(each)


def _inode(fd: int) -> object:
    with suppress(OSError):
        info = os.fstat(fd)
        return info.st_dev, info.st_ino
    return None


class _Stream(io.BufferedReader):
    def close(self) -> None:
        if not self.closed:
            fd = self.fileno()
            super().close()
            release(fd)
