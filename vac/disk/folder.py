"""An open directory, which is also the lock on it.

The kernel drops that lock when its holder dies, so it cannot go stale. On a network share it stays
on one machine, and so there the holder also claims a lock file. Locks are taken from the root
downwards, so workspaces nested in each other exclude one another and cannot deadlock.
"""

from __future__ import annotations

import errno
import os
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress

from ..errors import Obstacle
from . import share
from .paths import LOCK_NAME

LOCK_WAIT = 30.0
PAUSE, PATIENCE = 0.002, 1.0
# Where no lock file can be made for these reasons, no other file can, and reading needs none.
CANNOT_CREATE = (errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOSPC, errno.EDQUOT)

_open: weakref.WeakSet[Folder] = weakref.WeakSet()
# The last folder that this process had to wait for, and until when it counts as busy.
_contested = "", 0.0

if sys.platform == "win32":
    import _winapi
    import hashlib
    import stat

    JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
    PIPE_REJECT_REMOTE_CLIENTS = 0x8
    TAKEN = (5, 231)  # ERROR_ACCESS_DENIED, ERROR_PIPE_BUSY

    def _open_directory(name: str, parent: int | None) -> int | None:
        # lstat reports a junction as a directory, so its tag must be asked for as well.
        info = os.lstat(name)
        if not stat.S_ISDIR(info.st_mode) or info.st_reparse_tag == JUNCTION:
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        return None

    def _try_lock(folder: Folder) -> bool:
        # Windows cannot lock a directory, but only one handle can be a named pipe's first.
        key = hashlib.sha256(os.fsencode(os.path.normcase(folder.path))).hexdigest()
        mode = _winapi.PIPE_ACCESS_INBOUND | _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE
        try:
            folder.handle = _winapi.CreateNamedPipe(
                rf"\\.\pipe\vac-{key}", mode, PIPE_REJECT_REMOTE_CLIENTS, 1, 0, 0, 0, _winapi.NULL
            )
        except OSError as error:
            if error.winerror not in TAKEN:
                raise
        return folder.handle is not None

    def _unlock(handle: int) -> None:
        _winapi.CloseHandle(handle)

else:
    import fcntl

    def _open_directory(name: str, parent: int | None) -> int | None:
        return os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)

    def _try_lock(folder: Folder) -> bool:
        # flock(2) belongs to the open, not to the process, so it excludes threads too.
        assert folder.fd is not None
        try:
            fcntl.flock(folder.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        folder.handle = folder.fd
        return True

    def _unlock(handle: int) -> None:
        # Closing is not enough while a child between fork and exec shares the descriptor.
        fcntl.flock(handle, fcntl.LOCK_UN)

    def _disown() -> None:
        # A forked child shares its parent's locks, and would keep them past the parent's death.
        for folder in list(_open):
            if folder.lock_file is not None:
                close(folder.lock_file)
            folder.handle = folder.lock_file = None
            folder.close()

    os.register_at_fork(after_in_child=_disown)


def sync(fd: int) -> None:
    """Flush `fd` to the drive. Never retry this: a second fsync can succeed with the data gone."""
    if sys.platform == "darwin":
        try:
            # Apple's fsync(2) stops at the drive's cache. Not every file system has this call.
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(fd)


class Folder:
    """The folder `name` inside `parent`, or at that path if there is no parent.

    No link is followed. `fd` is None where the platform has no directory descriptors, and `handle`
    is None until the folder is locked. Closing the folder, or dropping it, releases the lock.
    """

    path: str
    fd: int | None = None
    handle: int | None = None
    lock_file: int | None = None

    def __init__(self, name: str, parent: Folder | None = None) -> None:
        self._root: str = parent._root if parent else name
        if parent:
            self.path = f"{parent.path}{os.sep}{name}"
            self.fd = _open_directory(parent.at(name), parent.fd)
        else:
            self.path = name
            self.fd = _open_directory(name, None)
        _open.add(self)

    def at(self, name: str) -> str:
        """Return what to call `name` in a system call that is given `dir_fd=self.fd`."""
        return name if self.fd is not None else f"{self.path}{os.sep}{name}"

    def _has(self, name: str) -> bool:
        try:
            os.stat(self.at(name), dir_fd=self.fd, follow_symlinks=False)
        except FileNotFoundError:
            return False
        return True

    @property
    def is_shared(self) -> bool:
        """Whether the folder is on a disk that other machines may write to."""
        device = 0 if self.fd is None else os.fstat(self.fd).st_dev
        return share.is_shared(self._root, device)

    def try_lock(self) -> bool:
        """Take this machine's lock if it is free, and say whether nobody else holds the folder."""
        return _try_lock(self) and not share.is_locked(self.at(LOCK_NAME), self.fd)

    def lock(self) -> None:
        """Wait for the lock, or raise `Obstacle`."""
        self._lock_on_this_machine()
        if not self.is_shared:
            return
        try:
            self.lock_file = self.claim(LOCK_NAME, 0o644)
        except OSError as error:
            if error.errno not in CANNOT_CREATE:
                raise

    def _lock_on_this_machine(self) -> None:
        global _contested
        # Where others wait, asking again at once would win every time and starve them.
        contested_path, until = _contested
        others_wait = self.path == contested_path and time.monotonic() <= until
        if not others_wait and _try_lock(self):
            return
        for _ in _pauses():
            if _try_lock(self):
                return
            _contested = self.path, time.monotonic() + PATIENCE

    def claim(self, name: str, mode: int) -> int:
        """Create one of vac's own files in this locked folder, and return its descriptor.

        A file of that name is a dead writer's, unless a writer on another machine may have it.
        Then this waits, or raises `Obstacle`.
        """
        claim, pauses = share.Claim(self.at(name), self.fd, mode), _pauses()
        while (fd := claim.attempt()) is None:
            may_be_remote = self.is_shared or self._has(LOCK_NAME)
            claim.remove_if_abandoned(share.GRACE if may_be_remote else 0)
            next(pauses)
        return fd

    def sync(self) -> None:
        """Make the folder's list of names durable."""
        try:
            if self.fd is not None:
                sync(self.fd)
        except OSError as error:
            # Some file systems cannot sync a directory. PostgreSQL forgives the same two errors.
            if error.errno not in (errno.EBADF, errno.EINVAL):
                raise

    def close(self) -> None:
        """Release the lock and the descriptor. Calling it again does nothing."""
        handle, fd = self.handle, self.fd
        self._remove_lock_file()
        self.handle = self.fd = None
        _open.discard(self)
        if handle is not None:
            with suppress(OSError):
                _unlock(handle)
        if fd is not None:
            close(fd)

    def _remove_lock_file(self) -> None:
        fd, self.lock_file = self.lock_file, None
        if fd is None:
            return
        name, is_ours = self.at(LOCK_NAME), False
        with suppress(OSError):  # A holder that was taken for dead must leave its successor's.
            is_ours = os.path.samestat(os.fstat(fd), os.stat(name, dir_fd=self.fd))
        close(fd)  # NFS and FUSE would only hide a file that is still open.
        if is_ours:
            with suppress(OSError):
                os.unlink(name, dir_fd=self.fd)

    def __del__(self) -> None:
        self.close()

    def __enter__(self) -> Folder:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _pauses() -> Iterator[None]:
    """Sleep before each step, until the time is up. A blocking flock would have no time limit."""
    start = time.monotonic()
    while (waited := time.monotonic() - start) < LOCK_WAIT:
        time.sleep(PAUSE if waited < PATIENCE else PAUSE / 8)
        yield
    raise Obstacle(
        errno.ETIMEDOUT,
        f"another writer has held the lock for {LOCK_WAIT:g} s, perhaps to run a slow check. "
        "Try again when it is done, or make the check quicker",
    )


def close(fd: int) -> None:
    """Close a descriptor that was only read, or is already synced. An error here loses nothing."""
    with suppress(OSError):
        os.close(fd)


def make_folder(path: str, mode: int = 0o777) -> None:
    """Create `path` and its parents so that they survive a power cut."""
    parent = os.path.dirname(path)
    if parent == path or os.path.isdir(path):
        return
    make_folder(parent, mode)
    os.makedirs(path, mode, exist_ok=True)
    with suppress(PermissionError), Folder(parent) as folder:
        folder.sync()
