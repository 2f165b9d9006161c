"""Taking turns on a network share, where a lock on a folder fails or stays on one machine.

What does reach the other machines is that only one can create a file of a given name. Its creator
also locks it, so that on a share which forwards locks the others can see that it is still alive.
"""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..limits import Limits
from .paths import CREATE, LOCK_NAME

if sys.platform != "win32":
    import fcntl


def lock(folder: Any, limits: Limits, pauses: Iterator[None]) -> int | None:
    """Claim the lock file in a `Folder`. Where no file can be made, none can be written either."""
    try:
        return claim(folder, LOCK_NAME, 0o644, limits, pauses)
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOSPC):
            raise
        return None


def claim(folder: Any, name: str, mode: int, limits: Limits, pauses: Iterator[None]) -> int:
    """Create and lock the file `name`, and return its descriptor.

    A file that is in the way is waited for, and is removed once it has shown no life for
    `Limits.abandoned_seconds`. `pauses` raises when the time is up.
    """
    seen, seen_since = None, 0.0
    while True:
        with suppress(FileExistsError):
            fd: int = folder.call(os.open, name, CREATE, mode)
            _try_lock(fd, exclusive=True)
            return fd
        with suppress(FileNotFoundError, PermissionError):  # The second is Windows' sign of life.
            info, still_for = folder.call(os.lstat, name), time.monotonic() - seen_since
            now = info.st_ino, info.st_size, info.st_mtime_ns
            # A writer does not hold its lock at the very start and end, so ask for a while.
            is_alive = 2 * still_for >= limits.abandoned_seconds and _is_locked(folder, name)
            if now != seen or is_alive:
                seen, seen_since = now, time.monotonic()
            elif still_for >= limits.abandoned_seconds:
                folder.call(os.unlink, name)
        next(pauses)


def release(folder: Any, fd: int) -> None:
    """Close and remove the lock file. A holder that was taken for dead leaves its successor's."""
    with suppress(OSError):
        with open(fd, "wb"):  # NFS and FUSE would only hide a file that is still open.
            is_ours = os.path.samestat(os.fstat(fd), folder.call(os.lstat, LOCK_NAME))
        if is_ours:
            folder.call(os.unlink, LOCK_NAME)


def refresh(folder: Any, name: str) -> None:
    """Make this client forget the size that it has cached for `name`.

    A call that would create the name has to ask the server. This one always fails.
    """
    with suppress(OSError):
        os.link(f"{folder.path}/{name}", f"{folder.path}/{name}")


def _is_locked(folder: Any, name: str) -> bool:
    with suppress(OSError), open(folder.call(os.open, name, os.O_RDONLY), "rb") as file:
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
