"""Taking turns on a network share, where a lock on a folder fails or stays on one machine.

What does reach the other machines is that only one can create a file of a given name. Its creator
also locks it, so that on a share which forwards locks the others can see that it is still alive.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

if sys.platform != "win32":
    import fcntl

CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def claim(path: str, dir_fd: int | None, mode: int, grace: float, pauses: Iterator[None]) -> int:
    """Create and lock the file at `path`, and return its descriptor.

    A file that is in the way is waited for, and is removed once it has shown no life for `grace`
    seconds. `pauses` raises when the time is up.
    """
    seen, seen_since = None, 0.0
    while True:
        with suppress(FileExistsError):
            fd = os.open(path, CREATE, mode, dir_fd=dir_fd)
            _try_lock(fd, exclusive=True)
            return fd
        with suppress(FileNotFoundError, PermissionError):  # The second is Windows' sign of life.
            info = os.stat(path, dir_fd=dir_fd, follow_symlinks=False)
            now = info.st_ino, info.st_size, info.st_mtime_ns
            still_for = time.monotonic() - seen_since
            # A writer does not hold its lock at the very start and end, so ask for a while.
            if now != seen or (still_for >= grace / 2 and _is_locked(path, dir_fd)):
                seen, seen_since = now, time.monotonic()
            elif still_for >= grace:
                os.unlink(path, dir_fd=dir_fd)
        next(pauses)


def release(fd: int, path: str, dir_fd: int | None) -> None:
    """Close and remove a lock file. A holder that was taken for dead leaves its successor's."""
    with suppress(OSError):
        try:
            is_ours = os.path.samestat(os.fstat(fd), os.stat(path, dir_fd=dir_fd))
        finally:
            os.close(fd)  # NFS and FUSE would only hide a file that is still open.
        if is_ours:
            os.unlink(path, dir_fd=dir_fd)


def refresh(path: str, dir_fd: int | None) -> None:
    """Make this client forget the size that it has cached for `path`.

    A call that would create the name has to ask the server. This one always fails.
    """
    with suppress(OSError):
        os.link(path, path, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)


def _is_locked(path: str, dir_fd: int | None) -> bool:
    with suppress(OSError), open(os.open(path, os.O_RDONLY, dir_fd=dir_fd), "rb") as file:
        return not _try_lock(file.fileno(), exclusive=False)
    return False


def _try_lock(fd: int, *, exclusive: bool) -> bool:
    """Return False only if another is seen to hold the file. Some shares have no locks."""
    if sys.platform != "win32":
        try:
            fcntl.flock(fd, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
    return True
