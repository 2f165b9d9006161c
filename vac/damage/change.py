"""One write as the rules see it: the bytes before, the bytes after, and where they differ."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ..read.text import to_utf8
from . import kinds


class Span(NamedTuple):
    """The whole lines `old[start:old_end]` became `new[start:new_end]`."""

    start: int
    old_end: int
    new_end: int


@dataclass(frozen=True)
class Change:
    """A file before and after a write.

    Attributes:
        path: The file, relative to the root, with forward slashes.
        old: What it held, in any encoding or none. None if there was no file.
        new: All that it would hold. After an append, that starts with `old`.
        append: Whether the write is an append.
        text: Whether what was sent is UTF-8 text.
        excerpt: Whether a file was too large to hold, so that `old` or `new` is only its start and
            its end, joined.
        first_line: The number of the first line of `new`, if that is one piece of a large file.
    """

    path: str
    old: bytes | None
    new: bytes
    _: KW_ONLY
    append: bool = False
    text: bool = True
    excerpt: bool = False
    first_line: int = 1

    @cached_property
    def kind(self) -> str:
        return kinds.of(self.path)

    @cached_property
    def span(self) -> Span:
        """From the first line that changed to the last."""
        old, new = memoryview(self.old or b""), self.new
        most = min(len(old), len(new))
        head = _agreeing(most, lambda low, high: new.startswith(old[low:high], low))
        start = new.rfind(b"\n", 0, head) + 1
        tail = _agreeing(
            most - start,
            lambda low, high: new.startswith(old[-high : len(old) - low], len(new) - high),
        )
        new_end = new.find(b"\n", len(new) - tail) + 1 or len(new)
        return Span(start, len(old) - (len(new) - new_end), new_end)

    @cached_property
    def removed(self) -> bytes:
        """The old lines of the span."""
        return (self.old or b"")[self.span.start : self.span.old_end]

    @cached_property
    def added(self) -> bytes:
        """The new lines of the span."""
        return self.new[self.span.start : self.span.new_end]

    @cached_property
    def _converted(self) -> Change | None:
        old, new = self.old and _plain(self.old), _plain(self.new)
        return None if old is self.old and new is self.new else replace(self, old=old, new=new)

    def plain(self) -> Change:
        """The same change with no UTF-16, no BOM, and LF for each line end."""
        return self._converted or self


def _agreeing(most: int, same: Callable[[int, int], bool]) -> int:
    """For how many bytes, up to `most`, two texts agree. `same` compares a range of them."""
    low, high = 0, most
    if same(low, high):
        return most
    while low < high:
        middle = (low + high + 1) // 2
        if same(low, middle):
            low = middle
        else:
            high = middle - 1
    return low


def _plain(data: bytes) -> bytes:
    data = to_utf8(data).removeprefix(BOM_UTF8)
    if b"\r" not in data:
        return data
    return data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
