"""What a workspace remembers: events, and earlier versions of files.

`memory.Memory` holds them for one process. `ledger.Ledger` keeps them on disk.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ..content import Content
from ..events import Ended, Event, Sealed, Version

if TYPE_CHECKING:
    from ..disk.tree import Scope
    from .snapshot import Snapshot


class Store(ABC):
    """Its methods are called with the root locked. Any of them may raise `OSError`."""

    durable: bool  # whether it outlives the process

    @abstractmethod
    def new_task(self) -> str:
        """Return the id of a task about to be sealed. `ContractViolation` if another is open."""

    @abstractmethod
    def begin(self, seal: Sealed) -> None:
        """Open the task."""

    @abstractmethod
    def record(self, event: Event) -> None:
        """Add an event."""

    @abstractmethod
    def end(self, event: Ended) -> None:
        """Close the task."""

    @abstractmethod
    def news(self) -> Iterator[Event]:
        """Return what other processes have recorded since the last call."""

    @abstractmethod
    def is_open(self, task_id: str) -> bool:
        """Whether that task was still open when `news` was last called."""

    @abstractmethod
    def let_go(self) -> None:
        """Stop looking after a task, as when another process has ended it."""

    @abstractmethod
    def keep(self, version: Content) -> None:
        """Keep a version that is about to be replaced."""

    @abstractmethod
    def room_for_original(self) -> int:
        """Return the size up to which the next original should be read into memory."""

    @abstractmethod
    def keep_original(self, content: Content) -> None:
        """Keep a required file as sealing found it."""

    @abstractmethod
    def original(self, version: Version) -> Content:
        """Return what `keep_original` was given."""

    def keep_sides(self, path: str) -> tuple[Version, ...]:
        """If `path` is a SQLite database, keep the logs that belong with it, and return them."""
        return ()

    def last_good(self, found: Mapping[str, str]) -> dict[str, Version]:
        """Return the last good version of each path whose hash, or "" for none, is a ruin's."""
        return {}

    @abstractmethod
    def keep_tree(self, *, scope: Scope | None = None, sealed: Snapshot | None = None) -> Snapshot:
        """Keep the root as it is now: at sealing with a `scope`, and later against `sealed`."""

    @abstractmethod
    def look_at_tree(self, sealed: Snapshot) -> Snapshot:
        """Return the root as it is now, to compare with `sealed`. Nothing is kept."""

    @abstractmethod
    def snapshot(self, tree: str) -> Snapshot:
        """Return the snapshot that has the id `tree`."""

    def release(self) -> None:  # noqa: B027 (most have nothing to do)
        """Tidy up, since the root is about to be unlocked."""
