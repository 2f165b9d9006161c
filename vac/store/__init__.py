"""What a workspace remembers: events, and earlier versions of files.

`memory.Memory` holds them for one process. `ledger.Ledger` keeps them on disk.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

from ..content import Content
from ..disk.survey import Tree
from ..events import Ended, Event, Sealed, Version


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
    def keep_original(self, task_id: str, content: Content) -> None:
        """Keep a required file as sealing found it."""

    @abstractmethod
    def original(self, task_id: str, version: Version) -> Content:
        """Return what `keep_original` was given."""

    @abstractmethod
    def keep_tree(self, task_id: str, tree: Tree) -> None:
        """Keep the survey of the root that sealing made."""

    @abstractmethod
    def tree(self, task_id: str) -> Tree:
        """Return what `keep_tree` was given."""
