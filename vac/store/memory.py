"""The store of a workspace without a ledger. It holds only what the open task compares with."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..content import EDGE, Content, LargeContent
from ..disk.survey import Tree
from ..events import Ended, Event, Sealed, Version
from ..limits import Limits
from . import Store


class Memory(Store):
    """Nobody else can share its task, so it has no news, and no need to hold events."""

    durable = False

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.let_go()

    def new_task(self) -> str:
        self.let_go()
        return os.urandom(8).hex()

    def begin(self, seal: Sealed) -> None:
        pass

    def record(self, event: Event) -> None:
        pass

    def end(self, event: Ended) -> None:
        self.let_go()

    def news(self) -> Iterator[Event]:
        return iter(())

    def is_open(self, task_id: str) -> bool:
        return True

    def let_go(self) -> None:
        self._originals: dict[str, Content] = {}
        self._room = self._limits.versions_in_memory
        self._tree: Tree = {}

    def keep(self, version: Content) -> None:
        pass

    def room_for_original(self) -> int:
        return min(self._limits.file_in_memory, max(self._room, 2 * EDGE))

    def keep_original(self, task_id: str, content: Content) -> None:
        if isinstance(content, LargeContent):
            content.detach()
        self._originals[content.sha256] = content
        self._room -= len(content.data)

    def original(self, task_id: str, version: Version) -> Content:
        return self._originals[version.sha256]

    def keep_tree(self, task_id: str, tree: Tree) -> None:
        self._tree = tree

    def tree(self, task_id: str) -> Tree:
        return self._tree
