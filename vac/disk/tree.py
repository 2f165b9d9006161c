"""Walking the tree under a root, and describing what stands at each path. No link is followed."""

from __future__ import annotations

import enum
import errno
import os
import stat
import sys
import time
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple, TypeGuard

from .git import GIT
from .paths import OWN_NAMES, matches

DEPENDENCIES, BYTECODE = "node_modules", "__pycache__"
VIRTUAL_ENVIRONMENT, CACHE_TAG = "pyvenv.cfg", "CACHEDIR.TAG"
SQLITE_LOGS = ("-wal", "-journal")
SQLITE_SIDES = (*SQLITE_LOGS, "-shm")
# A path that is longer than the system allows, or a mount whose server has gone.
OUT_OF_REACH = errno.ENAMETOOLONG, errno.ENOTCONN, errno.ESTALE

Stats = dict[str, os.stat_result]


class Unkept(str, enum.Enum):
    """Why a snapshot lacks a file's content, or what is inside a folder."""

    LEFT_OUT = "left_out"
    FILE_LIMIT = "file_limit"
    TOTAL_LIMIT = "total_limit"
    NO_TIME = "no_time"
    UNREADABLE = "unreadable"
    CHANGING = "changing"


class Entry(NamedTuple):
    """What stands at a path. It is a tuple because a large tree has many, and JSON stores them.

    Attributes:
        mode: The kind of file and its permissions, as in `st_mode`.
        content: The SHA-256 of a file, or the target of a link. Empty if it was not read.
        acl: A file's POSIX access control list, in hex.
        unkept: The value of an `Unkept`, if one applies.
        settled: Any change after the file was read is sure to show in its timestamps.
    """

    mode: int
    uid: int
    gid: int
    size: int = 0
    inode: int = 0
    mtime: int = 0
    ctime: int = 0
    content: str = ""
    acl: str = ""
    unkept: str = ""
    settled: bool = False

    @classmethod
    def of(cls, info: os.stat_result) -> Entry:
        return cls(info.st_mode, info.st_uid, info.st_gid, *stamps(info))

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def permissions(self) -> int:
        return stat.S_IMODE(self.mode)

    @property
    def stamps(self) -> tuple[int, int, int, int]:
        return self.size, self.inode, self.mtime, self.ctime

    def is_same_file(self, other: Entry) -> bool:
        """Whether both are one file that nobody wrote to, though it may have been renamed."""
        return (self.size, self.inode, self.mtime) == (other.size, other.inode, other.mtime)


# A folder of which not even the mode can be read.
UNREACHED = Entry(stat.S_IFDIR | stat.S_IRWXU, 0, 0, unkept=Unkept.UNREADABLE)


def stamps(info: os.stat_result) -> tuple[int, int, int, int]:
    """What changes when a file does. A program can set mtime back, but not ctime."""
    return info.st_size, info.st_ino, info.st_mtime_ns, info.st_ctime_ns


def is_file(entry: Entry | None) -> TypeGuard[Entry]:
    return entry is not None and entry.is_file


def is_folder(entry: Entry | None) -> TypeGuard[Entry]:
    return entry is not None and entry.is_folder


def same(one: Entry | None, other: Entry | None) -> bool:
    """Whether two entries have the same kind, permissions and content."""
    if one is None or other is None:
        return one is other
    if one.mode != other.mode:
        return False
    if one.content and other.content:
        return one.content == other.content
    if one.is_file:
        return one.stamps == other.stamps
    return True


@dataclass(frozen=True)
class Scope:
    """The paths that a walk takes in even from a folder that it leaves out.

    Attributes:
        paths: The required files.
        globs: The protected paths, and the required patterns.
    """

    paths: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(self.paths)

    @cached_property
    def _folders(self) -> frozenset[str]:
        return frozenset(folder for path in self.paths for folder in parents(path))

    def wants(self, path: str) -> bool:
        return path in self.required or matches(path, self.globs)

    def reaches(self, folder: str, *, by_name: bool) -> bool:
        """Whether something wanted may be inside `folder`. With `by_name`, `**` is not enough."""
        names = folder.split("/")
        return folder in self._folders or any(_leads(g, names, by_name=by_name) for g in self.globs)


def _leads(glob: str, names: list[str], *, by_name: bool) -> bool:
    """A glob that matches at any depth, such as `*.lock`, leads into no folder in particular."""
    glob = glob.replace("\\", "/")
    if "/" not in glob or glob.startswith("**"):
        return False
    parts = [part for part in glob.split("/") if part not in ("", ".")]
    if glob.endswith("/"):
        parts.append("**")
    for part, name in zip(parts, names, strict=False):
        if part == "**":
            return not by_name
        if not fnmatchcase(name, part):
            return False
    return len(parts) > len(names)


def walk(
    root: str,
    scope: Scope,
    earlier: Callable[[str], Entry | None] = lambda path: None,
    deadline: float = float("inf"),
) -> Iterator[tuple[str, Entry, Stats]]:
    """Yield each folder's path, its entry, and all that is directly in it but for other folders.

    The shallow ones come first, and the root's path is the empty string.

    A folder that `earlier` knows is entered or left out as it was then, so that two walks can be
    compared. Once `time.monotonic()` has passed the `deadline`, no further folder is entered.
    """
    waiting: deque[tuple[str, bool]] = deque([("", False)])
    while waiting:
        path, in_left_out = waiting.popleft()
        known = earlier(path)
        if known and known.unkept not in ("", Unkept.LEFT_OUT):
            closed = known.unkept
        else:
            closed = Unkept.NO_TIME if path and time.monotonic() > deadline else ""
        try:
            entry, files, folders = _visit(f"{root}/{path}" if path else root, closed)
        except (FileNotFoundError, NotADirectoryError):
            continue  # It has gone since its parent was listed.
        except OSError as error:
            if error.errno not in OUT_OF_REACH or not path:
                raise
            entry, files, folders = UNREACHED, {}, []

        name, prefix = path.rpartition("/")[2], f"{path}/" if path else ""
        is_cache = CACHE_TAG in files or name in (GIT, BYTECODE)
        is_installed = VIRTUAL_ENVIRONMENT in files or name == DEPENDENCIES
        if known:
            left_out = known.unkept == Unkept.LEFT_OUT
        else:
            left_out = in_left_out or bool(path and (is_cache or is_installed))
        if not left_out:
            waiting += [(prefix + inner, False) for inner in folders]
            yield path, entry, files
            continue
        if scope.reaches(path, by_name=is_cache and not in_left_out):
            below = [prefix + inner for inner in folders if inner != BYTECODE]
            waiting += [(each, True) for each in below if scope.reaches(each, by_name=False)]
            files = {name: info for name, info in files.items() if scope.wants(prefix + name)}
        else:
            files = {}
        yield path, entry._replace(unkept=Unkept.LEFT_OUT), files


def _visit(path: str, closed: str) -> tuple[Entry, Stats, list[str]]:
    """Return a folder, its files and its folders. If there is a reason why not, only the first."""
    if not closed:
        try:
            return _list(path)
        except PermissionError:
            closed = Unkept.UNREADABLE
    info = os.lstat(path)
    if not stat.S_ISDIR(info.st_mode):
        raise NotADirectoryError(path)
    return Entry(info.st_mode, info.st_uid, info.st_gid, unkept=closed), {}, []


def _list(path: str) -> tuple[Entry, Stats, list[str]]:
    if sys.platform == "win32":
        info = os.lstat(path)
        if info.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:  # A junction is not followed.
            return Entry(info.st_mode, 0, 0, unkept=Unkept.LEFT_OUT), {}, []
        return Entry(info.st_mode, 0, 0), *_entries(path)
    # Given a descriptor, each stat has one name to look up and not a whole path.
    fd = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        info = os.fstat(fd)
        return Entry(info.st_mode, info.st_uid, info.st_gid), *_entries(fd)
    finally:
        os.close(fd)


def _entries(folder: int | str) -> tuple[Stats, list[str]]:
    files: Stats = {}
    folders = []
    if os.name == "nt" and os.path.isfile(folder):  # Windows may call this an invalid name.
        raise NotADirectoryError(folder)
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
                continue
            try:
                files[entry.name] = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
    for name in OWN_NAMES:
        files.pop(name, None)
    return files, folders


def parents(path: str) -> Iterator[str]:
    """The folders that hold `path`, from the nearest to the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def by_folder(paths: Iterable[str], folders: Container[str]) -> dict[str, list[str]]:
    """Group `paths` under the topmost of `folders` that holds them, or else each by itself."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        top = [path, *(folder for folder in parents(path) if folder and folder in folders)][-1]
        groups.setdefault(top, []).append(path)
    return groups


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def database_of(path: str) -> str:
    """The SQLite database that `path` would be a side file of, going by its name, or ""."""
    return path.rpartition("-")[0] if path.endswith(SQLITE_SIDES) else ""
