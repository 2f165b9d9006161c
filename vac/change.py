"""One write as the gates see it: the bytes before, the bytes after, and where they differ."""

from __future__ import annotations

from collections.abc import Callable

STRIDE = 2**16


class Change:
    """`new` is the whole would-be file at `path`; after an append it starts with `old`.

    `text` says that what was sent is text. `old` may be in any encoding, or none. With `excerpt`,
    a file was too large to hold, and `old` or `new` is only its start and its end, joined.
    """

    __slots__ = ("_span", "append", "excerpt", "new", "old", "path", "text")

    def __init__(
        self,
        path: str,
        old: bytes | None,
        new: bytes,
        *,
        append: bool = False,
        text: bool = True,
        excerpt: bool = False,
    ) -> None:
        self.path, self.old, self.new = path, old, new
        self.append, self.text, self.excerpt = append, text, excerpt
        self._span: tuple[int, int, int] | None = None

    @property
    def span(self) -> tuple[int, int, int]:
        """(start, old_end, new_end): the lines `old[start:old_end]` became `new[start:new_end]`."""
        if self._span is None:
            old, new = memoryview(self.old or b""), self.new
            most = min(len(old), len(new))
            head = _agreeing(most, lambda a, b: new.startswith(old[a:b], a))
            start = new.rfind(b"\n", 0, head) + 1
            tail = _agreeing(
                most - start,
                lambda a, b: new.startswith(old[len(old) - b : len(old) - a], len(new) - b),
            )
            line_end = new.find(b"\n", len(new) - tail)
            tail = len(new) - line_end - 1 if line_end >= 0 else 0
            self._span = start, len(old) - tail, len(new) - tail
        return self._span


def _agreeing(most: int, same: Callable[[int, int], bool]) -> int:
    """The length of the run from 0 in which `same(a, b)` holds, found at the speed of memcmp."""
    low, high = 0, min(most, STRIDE)
    while low < most and same(low, high):
        low, high = high, min(most, high + STRIDE)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if same(low, middle) else (low, middle)
    return low
