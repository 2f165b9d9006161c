"""The files that this process wrote last, held in memory so that the next write can be compared."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from ..content import Content


@dataclass(frozen=True)
class LastWrite:
    """A file as it was last written.

    Attributes:
        whole: The latest version that was not withheld, which is usually `content` itself.
        others_lines: Lines in it that someone else added, and that the model has not been shown.
    """

    content: Content
    whole: Content | None
    others_lines: Sequence[bytes] = ()

    @property
    def size(self) -> int:
        return sum(len(each.data) for each in {self.content, self.whole} if each)


class Recent:
    """The last write to each path. When there is no more room, the oldest are forgotten."""

    def __init__(self, room: int) -> None:
        self._writes: OrderedDict[str, LastWrite] = OrderedDict()
        self._room = room

    def get(self, path: str) -> LastWrite | None:
        return self._writes.get(path)

    def put(self, path: str, write: LastWrite) -> None:
        if earlier := self._writes.pop(path, None):
            self._room += earlier.size
        self._writes[path] = write
        self._room -= write.size
        while self._room < 0:
            _, oldest = self._writes.popitem(last=False)
            self._room += oldest.size
