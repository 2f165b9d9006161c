"""What the ledger knows of paths: what stood at one in a snapshot, and how two snapshots differ."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from . import databases
from .tables import Tables

# Why a file has no content, or a folder was not entered.
LEFT_OUT, UNREADABLE = "such folders are left out", "it cannot be read"

# What comes and goes in honest work: logs, and the files of editors and tools.
PASSING_FILE = (
    r"(?is).*\.log(\.\d\d?|\.\d.*\.gz)?|nohup\.out|\..*\.sw[a-p]|.+~|\.#.*|#.*#|~\$.*|\.~lock\..*#"
    r"|.*\.(pyc|pid)|\.coverage|\.ds_store|thumbs\.db"
)
INSERT = f"INSERT INTO file VALUES ({'?, ' * 17}(SELECT number FROM content WHERE sha256 = ?))"
NO_GIT: Any = {"tips": {}, "homes": {}, "ignored": []}
AT = "since <= ? AND (until IS NULL OR until > ?)"


class Entry(NamedTuple):
    """What stood at a path for a while. The table `file` explains the fields."""

    number: Any
    path: str
    since: int
    until: int | None
    mode: int
    uid: int
    gid: int
    size: int
    inode: int
    mtime: int
    stamp: int = 0
    acl: bytes | None = None
    unkept: str = ""
    backup: int = 0
    ruined: int = 0
    passed: int = 0
    gist: str | None = None
    sha256: str | None = None
    chunks: str | None = None

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def figures(self) -> object:
        """All that a new look at the same content can change."""
        return self.uid, self.gid, self.identity, self.stamp, self.acl, self.unkept, self.sha256

    @property
    def identity(self) -> tuple[int, int, int]:
        """What stays the same while nobody writes to a file, even if it is renamed."""
        return self.size, self.inode, self.mtime


class Change(NamedTuple):
    """A path that differs between two snapshots. None means that nothing was there."""

    path: str
    before: Entry | None
    after: Entry | None

    @property
    def kind(self) -> str:
        return "created" if not self.before else "changed" if self.after else "removed"

    @property
    def only_folders(self) -> bool:
        return all(entry.is_folder for entry in (self.before, self.after) if entry)


def select(tables: Tables, condition: str, *values: object) -> list[Entry]:
    """Return the entries that meet an SQL condition."""
    rows = tables.read(f"SELECT * FROM entry WHERE {condition}", *values)
    return [Entry(number, os.fsdecode(path), *rest) for number, path, *rest in rows]


def write(tables: Tables, entry: Entry, in_place_of: Entry | None = None) -> None:
    """Add `entry`, or let it be another account of what `in_place_of` stands for."""
    if old := in_place_of:
        entry = entry._replace(since=old.since, ruined=old.ruined, passed=old.passed)
        tables.write("DELETE FROM file WHERE number = ?", old.number)
    tables.write(INSERT, old and old.number, os.fsencode(entry.path), *entry[2:-1])


def at(tables: Tables, path: str, snapshot: float = float("inf")) -> Entry | None:
    """Return what stood at `path` in a snapshot, by default the latest."""
    query = "path = ? AND since <= ? ORDER BY since DESC LIMIT 1"
    found = select(tables, query, os.fsencode(path), snapshot)
    return next((each for each in found if each.until is None or each.until > snapshot), None)


def with_hash(tables: Tables, snapshot: int, sha256: str) -> list[Entry]:
    """Return the entries of a snapshot that have this content."""
    return select(tables, f"sha256 = ? AND {AT}", sha256, snapshot, snapshot)


def without_content(tables: Tables, snapshot: int, condition: str, value: object) -> list[Entry]:
    """Return the entries of a snapshot that were not kept and meet an SQL condition, by path."""
    lacking = "number IN (SELECT number FROM file WHERE content IS NULL)"
    return select(
        tables, f"{lacking} AND {condition} AND {AT} ORDER BY path", value, snapshot, snapshot
    )


def same(one: Entry | None, other: Entry | None) -> bool:
    """Whether two entries have the same kind, permissions and content."""
    if not (one and other) or one.mode != other.mode:
        return one is other
    if one.sha256 and other.sha256:
        return one.sha256 == other.sha256 or bool(one.gist and one.gist == other.gist)
    return one.is_folder or one.identity == other.identity


def changes(tables: Tables, first: int, last: int, *, unseen: bool = False) -> list[Change]:
    """Return how the snapshot `last` differs from `first`, in the order of the paths.

    With `unseen`, what was in a folder that can no longer be read counts as removed.
    """
    went = select(tables, "until > ? AND until <= ? AND +since <= ?", first, last, first)
    came = select(tables, f"since > ? AND {AT}", first, last, last)
    before, after = ({entry.path: entry for entry in entries} for entries in (went, came))
    found = [Change(path, before.get(path), after.get(path)) for path in sorted(before | after)]
    # What is missing from a folder that one of the two did not enter says nothing.
    blind = {each.path for each in went if each.unkept and each.is_folder and each.path in after}
    blind |= {
        each.path for each in came if each.unkept == UNREADABLE and each.is_folder and not unseen
    }
    return [
        each
        for each in found
        if not same(each.before, each.after)
        if (each.before and each.after) or blind.isdisjoint(parents(each.path))
    ]


def git_state(tables: Tables, snapshot: float) -> Any:
    """Return what `git.state` was in a snapshot."""
    query = "SELECT git FROM snapshot WHERE number <= ? AND git IS NOT NULL ORDER BY number DESC"
    return json.loads(tables.value(f"{query} LIMIT 1", snapshot) or "null") or NO_GIT


def comes_and_goes(tables: Tables, entry: Entry, snapshot: int, ignored: Container[str]) -> bool:
    """Whether an entry of a snapshot is a log, a build's output or the like."""
    path = entry.path
    if entry.unkept == LEFT_OUT or any(each in ignored for each in (path, *parents(path))):
        return True
    if database_of(tables, path, snapshot):
        return True
    return not entry.is_folder and bool(re.fullmatch(PASSING_FILE, path.rpartition("/")[2]))


def database_of(tables: Tables, path: str, snapshot: float = float("inf")) -> Entry | None:
    """Return the file that `path` is a side file of, going by its name."""
    owner = databases.owner_of(path)
    found = at(tables, owner, snapshot) if owner else None
    return found if found and found.is_file else None


def parents(path: str) -> Iterator[str]:
    """Yield the folders that hold `path`, from the nearest up to, and without, the root."""
    while path := path.rpartition("/")[0]:
        yield path


def by_folder(paths: Iterable[str], folders: Container[str]) -> dict[str, list[str]]:
    """Group `paths` under the topmost of `folders` that holds them, or else each by itself."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        top = [path, *(folder for folder in parents(path) if folder in folders)][-1]
        groups.setdefault(top, []).append(path)
    return groups
