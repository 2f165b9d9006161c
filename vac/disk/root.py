"""The workspace's own folder: finding it from what was typed, and noticing that it has moved."""

import errno
import os
import sys
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import Any

from ..errors import ContractViolation, Obstacle, WriteNotVerified, shown
from ..limits import Limits
from .folder import Folder, make_folder

FS_IOC_GETVERSION = 0x80087601


def absolute(path: Any) -> str:
    """Return `path` with `~` expanded and no links in it.

    Raises `ContractViolation` if `~` stands for no home, which would make a folder of that name.
    """
    expanded: str = os.path.expanduser(path)
    first = expanded.replace(os.sep, "/").partition("/")[0]
    if first == "~" or (first.startswith("~") and not os.path.lexists(first)):
        cause = f"{shown(first)} stands for a home folder, and there is none"
        raise ContractViolation(f"{cause}. Set HOME, or give the full path.")
    return os.path.realpath(expanded)


class Root:
    """The folder that was given, which is created if it is absent. `path` is absolute."""

    def __init__(self, given: object) -> None:
        try:
            self.path = absolute(given)
            make_folder(self.path)
            self._identity = _identity(self.path)
        except (TypeError, ValueError, FileExistsError, NotADirectoryError) as error:
            raise ContractViolation(f"the root {given!r} cannot be a folder") from error
        except OSError as error:
            raise WriteNotVerified.of(".", error) from error

    def locked(self, limits: Limits, *, create: bool) -> AbstractContextManager[Folder | None]:
        """Lock the folder for a `with` block. If it cannot be opened, that gives None or raises.

        With `create`, one that was deleted is made again, but one that was renamed is not.
        """
        try:
            folder = Folder(self.path)
        except OSError as error:
            if not create:
                return nullcontext()  # Nobody can be writing in it.
            if renamed := self.renamed():
                raise Obstacle(errno.ENOENT, renamed) from error
            make_folder(self.path)
            folder = Folder(self.path)
        folder.lock(limits)
        return closing(folder)

    def renamed(self) -> str | None:
        """Say what has happened, if the folder's parent now has it by another name."""
        if not os.access(self.path, os.F_OK):
            with suppress(OSError), os.scandir(os.path.dirname(self.path)) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False) and _identity(entry) == self._identity:
                        new = shown(entry.name)
                        return f"The root was renamed to {new!r}, so give it its old name again"
        return None


def _identity(path: Any) -> object:
    """Return what a folder keeps through a rename. The generation tells a reused inode apart."""
    info, generation = os.stat(path), b""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            folder: Any = Folder(path)
            generation = fcntl.ioctl(folder.fd, FS_IOC_GETVERSION, bytes(8))
    return info.st_dev, info.st_ino, generation
