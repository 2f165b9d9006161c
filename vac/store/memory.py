"""The store of a workspace without a ledger. It holds only what the open task compares with."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ..content import EDGE, Content, LargeContent
from ..events import Ended, Event, Sealed, Version
from ..limits import Limits
from . import Store

if TYPE_CHECKING:
    from ..disk.tree import Scope
    from .snapshot import Snapshot


class Memory(Store):
    """Nobody else can share its task, so it has no news, and no need to hold events."""

    durable = False

    def __init__(self, root: str, limits: Limits) -> None:
        self._root, self._limits = root, limits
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
        self._tree: Snapshot | None = None

    def keep(self, version: Content) -> None:
        pass

    def room_for_original(self) -> int:
        return min(self._limits.file_in_memory, max(self._room, 2 * EDGE))

    def keep_original(self, content: Content) -> None:
        if isinstance(content, LargeContent):
            content.detach()
        self._originals[content.sha256] = content
        self._room -= len(content.data)

    def original(self, version: Version) -> Content:
        return self._originals[version.sha256]

    def keep_tree(self, *, scope: Scope | None = None, sealed: Snapshot | None = None) -> Snapshot:
        from .capture import capture
        from .contents import Contents

        limits = self._limits
        room = min(limits.kept_tree_bytes, limits.versions_in_memory)
        largest = min(limits.kept_file_bytes, limits.file_in_memory)
        limits = replace(limits, kept_tree_bytes=room, kept_file_bytes=largest)
        self._tree = capture(self._root, Contents(), limits, scope=scope, sealed=sealed)
        return self._tree

    def look_at_tree(self, sealed: Snapshot) -> Snapshot:
        from .capture import look

        return look(self._root, self._limits, sealed, sealed)

    def snapshot(self, tree: str) -> Snapshot:
        assert self._tree is not None
        return self._tree
