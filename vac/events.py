"""What can happen in a workspace. A task changes by these events alone.

A ledger stores each as one JSON record: see `store/records.py`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .content import NOTHING, Size
from .contract import Contract, Rules
from .problem import Problem
from .proposal import Origin, Proposal


@dataclass(frozen=True)
class Version:
    """One version of a file: enough to recognise it, and to put it back from a copy.

    Attributes:
        mode: Its permissions, or None if it was created with the usual ones.
        sides: If it is a SQLite database, the logs that hold its latest rows.
        acl: Its POSIX access control list in hex, if it has one.
    """

    path: str
    bytes: int
    sha256: str
    mode: int | None
    sides: tuple[Version, ...] = ()
    acl: str = ""


@dataclass(frozen=True)
class Found:
    """A required file that was there at sealing. It has no `version` if it could not be read."""

    path: str
    version: Version | None = None
    extent: Size | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Event:
    """The base of all events. Only one that was read from a ledger has a `time`."""

    time: str = field(default="", kw_only=True)

    # These two are written once here, since generating them for each event slows every start.
    def __eq__(self, other: object) -> bool:
        timeless = {"time": ""}
        return type(other) is type(self) and vars(other) | timeless == vars(self) | timeless

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    def versions(self) -> Sequence[Version]:
        """Return the versions of files that this event notes, the newest first."""
        return ()


@dataclass(frozen=True, eq=False, repr=False)
class Sealed(Event):
    """A task began.

    Attributes:
        checked: The names that have a check. Functions cannot be stored.
        detached: Whether the task stays open when the process that sealed it ends.
        found: The required files that were there, by name or, for a pattern, by path.
        folders: The folders at the top of the root, if a name is bare.
        protected: The hash of each protected file, by path.
        last_good: For each required file that an earlier task left ruined, its baseline, by path.
        tree: With `watch`, the id of the snapshot of the root.
        tree_files: How many files that has.
    """

    id: str
    contract: Contract
    rules: Rules
    checked: Sequence[str]
    detached: bool
    found: Mapping[str, Found]
    folders: Sequence[str]
    protected: Mapping[str, str]
    last_good: Mapping[str, Version] = field(default_factory=dict)
    tree: str = ""
    tree_files: int = 0

    def versions(self) -> Sequence[Version]:
        found = [each.version for each in self.found.values() if each.version]
        return [*found, *self.last_good.values()]


@dataclass(frozen=True, eq=False, repr=False)
class Replacing(Event):
    """A write is about to land. This is recorded first, in case the process dies at the rename.

    Attributes:
        old: The version that goes. A copy was kept, unless the write is an `append`.
        before: The file's size, if this is the first time that the task changes it.
        putting_back: The hash of the earlier version that is about to land, in a restore.
    """

    path: str
    old: Version | None = None
    append: bool = False
    before: Size | None = None
    putting_back: str = ""

    def versions(self) -> Sequence[Version]:
        return [self.old] if self.old else []


@dataclass(frozen=True, eq=False, repr=False)
class Written(Event):
    """A file was written or adopted, and verified.

    Attributes:
        path: The path that was asked for. It differs from `real` only through a symlink.
        name: The required name that it delivers, if any.
        extent: Its size as UTF-8.
        inherited: After appends, the bytes and line ends at its start that are older than the task.
        withheld: Why it does not count yet, if so.
        whole_bytes: If it is withheld after appends, the length at which it was last whole.
        idle: Whether it was written without a contract.
        format: The name of the format that it has passed, if any.
        condensed: Whether it halved the file and yet kept its content, so that it is the baseline.
        kept: This version, if a ledger has a copy of it.
    """

    how: Literal["write", "append", "edit", "adopt"]
    path: str
    real: str
    name: str | None
    bytes: int
    lines: int
    sha256: str
    extent: Size
    inherited: Size = NOTHING
    withheld: Problem | None = None
    whole_bytes: int = 0
    idle: bool = False
    format: str | None = None
    condensed: bool = False
    kept: Version | None = None

    def versions(self) -> Sequence[Version]:
        return [self.kept] if self.kept else []

    @classmethod
    def of(
        cls, proposal: Proposal, withheld: Problem | None, *, idle: bool, condensed: bool
    ) -> Written:
        """Return the event for `proposal`, which has passed gate 4."""
        slot, new, whole = proposal.slot, proposal.new, proposal.baseline.whole
        return cls(
            how="adopt" if proposal.origin is Origin.ADOPTED else proposal.mode.value,
            path=slot.path,
            real=slot.real,
            name=slot.name,
            bytes=new.size,
            lines=new.lines,
            sha256=new.sha256,
            extent=new.extent,
            inherited=proposal.baseline.inherited,
            withheld=withheld,
            whole_bytes=whole.size if withheld and whole and new.starts_with(whole) else 0,
            idle=idle,
            format=None if withheld else proposal.passed_format,
            condensed=condensed,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Refused(Event):
    """A gate refused a write.

    Attributes:
        sha256: The file on disk, if the refusal was about that and not about what was sent.
        problem: Why that file could not be adopted. Without it, the model was shown lines that
            someone else had added to that file.
    """

    path: str
    reason: str
    sha256: str | None = None
    problem: Problem | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Interrupted(Event):
    """A model began a write and has not finished it. `path` is empty if it is not known."""

    path: str
    problem: Problem
    idle: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Restored(Event):
    """An earlier version was put back. A link or folder in its way was renamed to `aside`."""

    version: Version
    aside: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Audited(Event):
    """An audit found the disk otherwise than the last one did.

    Attributes:
        tree: With `watch`, the id of the snapshot that it judged.
        passed: The required files that counted as delivered, and were copied only now.
        ruined: The hash of each file that it found ruined, by path.
    """

    tree: str
    passed: Sequence[Version]
    ruined: Mapping[str, str]

    def versions(self) -> Sequence[Version]:
        return self.passed


@dataclass(frozen=True, eq=False, repr=False)
class Undoing(Event):
    """A task is about to be undone. `tree` is the id of a snapshot of all that may be replaced."""

    task: str
    tree: str


@dataclass(frozen=True, eq=False, repr=False)
class ReceiptLost(Event):
    """The record of the latest write to `name` was torn, so no earlier one may count instead."""

    name: str


@dataclass(frozen=True, eq=False, repr=False)
class Ended(Event):
    """A task ended with this audit.

    Attributes:
        failures: Whatever else failed it, beside its files.
        losses: How many files it lost.
        tree: With `watch`, the id of the snapshot of the root, if that could be kept.
        changed: In how many paths that differs from the one at sealing.
    """

    complete: bool
    missing: Sequence[str]
    unverified: Sequence[str]
    failures: Sequence[str] = ()
    losses: int = 0
    tree: str = ""
    changed: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Paused(Ended):
    """A coding agent stopped with this audit. Its task stays open, in case it goes on.

    Attributes:
        others: The paths that only another conversation changed in the meantime.
        shared: The paths that both changed.
    """

    others: Sequence[str] = ()
    shared: Sequence[str] = ()


def end_of(events: Sequence[Event]) -> Ended | None:
    """Return where a task's own work ended. What follows its last pause is somebody else's."""
    ends = [event for event in events if isinstance(event, Ended)]
    pauses = [event for event in ends if isinstance(event, Paused)]
    return (pauses or ends)[-1] if ends else None


@dataclass(frozen=True, eq=False, repr=False)
class ClaimsDecided(Event):
    """Claims were verified or refuted, each against the hashes of its files."""

    decided: Sequence[Mapping[str, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Remark(Event):
    """A hook remarked on a coding agent's conversation. It has no bearing on the audit."""

    kind: str
    conversation: str = ""
    detail: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Note(Event):
    """The caller's own event. vac stores it and lists it, and never acts on it."""

    kind: str
    fields: Mapping[str, Any]
