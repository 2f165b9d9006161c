"""A tree as it stood at one moment, and how two such trees differ.

A snapshot is an index of folders. Each folder points to its listing, which is stored by its hash,
so a folder in which nothing changed costs a later snapshot no room and a comparison no time.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..disk.tree import Entry, Scope, Unkept, is_file, join, parents, same
from ..events import Version
from .contents import Contents

RECENT_LISTINGS = 32

Listing = dict[str, Entry]


class Room(NamedTuple):
    """How many bytes a snapshot may keep of one file, and in all."""

    file: int
    tree: int


class Indexed(NamedTuple):
    """One folder in a snapshot's index.

    Attributes:
        unkept: The value of an `Unkept`, if the folder was not taken in whole.
        listing: The hash of its listing, or "" if it holds no file.
        files: How many entries that has.
        size: The bytes that are kept of its files.
        gaps: How many of its files are not kept.
        fingerprint: A hash of its files' names and stamps. While that stays the same, so does the
            listing. Empty if some file must be looked at again.
    """

    mode: int
    uid: int
    gid: int
    unkept: str
    listing: str = ""
    files: int = 0
    size: int = 0
    gaps: int = 0
    fingerprint: str = ""


@dataclass(frozen=True)
class Change:
    """A path that differs between two snapshots. None means that nothing was there."""

    path: str
    before: Entry | None
    after: Entry | None

    @property
    def only_folders(self) -> bool:
        return all(entry.is_folder for entry in (self.before, self.after) if entry)

    @property
    def left_out(self) -> bool:
        """Whether this is only the coming or going of a folder such as `node_modules`."""
        sides = [entry for entry in (self.before, self.after) if entry]
        return all(entry.unkept == Unkept.LEFT_OUT for entry in sides)

    @property
    def kind(self) -> str:
        if self.before is None:
            return "created"
        return "removed" if self.after is None else "changed"


class Snapshot:
    """One tree. Its methods read `contents`, and so may raise `NotKept`.

    Attributes:
        head: git's branch and commit at the time.
        room: The limits for a file and for the tree under which it was taken.
    """

    def __init__(
        self, contents: Contents, folders: dict[str, Indexed], scope: Scope, head: str, room: Room
    ) -> None:
        self.contents, self.folders, self.scope = contents, folders, scope
        self.head, self.room = head, room
        # Paths in their order come back to a folder after each of its subfolders.
        self._decoded = lru_cache(RECENT_LISTINGS)(lambda sha256: decode(contents.read(sha256)))

    @classmethod
    def load(cls, contents: Contents, sha256: str) -> Snapshot:
        """The snapshot whose `id` is `sha256`. Raises `NotKept`."""
        index = json.loads(contents.read(sha256))
        folders = {path: Indexed(*row) for path, row in index["folders"].items()}
        scope = Scope(tuple(index["paths"]), tuple(index["globs"]))
        snapshot = cls(contents, folders, scope, index["head"], Room(*index["room"]))
        snapshot.id = sha256
        return snapshot

    @cached_property
    def id(self) -> str:
        """The hash of the index. Asking for it stores the snapshot, durably."""
        index = {
            "head": self.head,
            "room": self.room,
            **asdict(self.scope),
            "folders": self.folders,
        }
        sha256 = self.contents.add(encode(index))
        self.contents.commit()
        return sha256

    def listing(self, folder: str) -> Listing:
        """All that is directly in `folder`, but for other folders."""
        sha256 = self.folders[folder].listing if folder in self.folders else ""
        return self._decoded(sha256) if sha256 else {}

    def folder(self, path: str) -> Entry | None:
        if (found := self.folders.get(path)) is None:
            return None
        return Entry(found.mode, found.uid, found.gid, unkept=found.unkept)

    def entry(self, path: str) -> Entry | None:
        folder, _, name = path.rpartition("/")
        return self.folder(path) or self.listing(folder).get(name)

    def count_files(self) -> int:
        """Return how many entries it has that are not folders."""
        return sum(folder.files for folder in self.folders.values())

    def hides(self, path: str) -> bool:
        """Whether `path` is in a folder that the snapshot did not take in."""
        nearest = next(filter(None, map(self.folder, parents(path))), None)
        return bool(nearest and nearest.unkept)

    def changes(self, later: Snapshot) -> list[Change]:
        """How `later` differs from this snapshot, in the order of the paths."""
        before: Listing = {}
        after: Listing = {}
        for folder in self.folders.keys() | later.folders.keys():
            old, new = self.folders.get(folder), later.folders.get(folder)
            if old == new:
                continue
            for snapshot, entries in (self, before), (later, after):
                if entry := snapshot.folder(folder):
                    entries[folder] = entry
                    entries |= {join(folder, n): e for n, e in snapshot.listing(folder).items()}
        return [
            Change(path, before.get(path), after.get(path))
            for path in sorted(before.keys() | after.keys())
            if not same(before.get(path), after.get(path))
        ]

    def unkept(self) -> dict[str, Entry]:
        """Each file and folder that should have been kept and was not. `Entry.unkept` says why."""
        missing = {}
        for path, indexed in self.folders.items():
            if indexed.unkept not in ("", Unkept.LEFT_OUT):
                missing[path] = Entry(indexed.mode, indexed.uid, indexed.gid, unkept=indexed.unkept)
            if indexed.gaps:
                missing |= {join(path, n): e for n, e in self.listing(path).items() if e.unkept}
        return dict(sorted(missing.items()))

    def files_of_size(self, size: int) -> Iterator[tuple[str, Entry]]:
        """Each file of `size` bytes. Only the listings that hold that number are parsed."""
        for folder, indexed in self.folders.items():
            if indexed.listing and b",%d," % size in self.contents.read(indexed.listing):
                for name, entry in self.listing(folder).items():
                    if entry.is_file and entry.size == size:
                        yield join(folder, name), entry


def encode(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":"), check_circular=False).encode()


def decode(listing: bytes) -> Listing:
    return {name: Entry(*row) for name, row in json.loads(listing).items()}


def version_in(path: str, entry: Entry | None) -> Version | None:
    """Return the version that a snapshot's entry stands for, if it is a file that was kept."""
    if not (is_file(entry) and entry.content):
        return None
    return Version(path, entry.size, entry.content, entry.mode & 0o777, acl=entry.acl)
