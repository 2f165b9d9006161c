"""One write as the gates see it: the bytes before, the bytes after, and where they differ."""

from __future__ import annotations

STEPS = (2**17, 2**12, 2**8)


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
            old, new = self.old or b"", self.new
            most = min(len(old), len(new))
            start = new.rfind(b"\n", 0, _agreeing(old, new, most, False)) + 1
            line_end = new.find(b"\n", len(new) - _agreeing(old, new, most - start, True))
            tail = len(new) - line_end - 1 if line_end >= 0 else 0
            self._span = start, len(old) - tail, len(new) - tail
        return self._span


def _agreeing(old: bytes, new: bytes, most: int, at_end: bool) -> int:
    """How many bytes the two share at their start or their end, up to `most`."""
    view, low = memoryview(old), 0
    for step in STEPS:
        # startswith compares a view at the speed of memcmp, and copies nothing.
        while (high := low + step) < most and (
            new.startswith(view[-high : len(old) - low], len(new) - high)
            if at_end
            else new.startswith(view[low:high], low)
        ):
            low = high
    high = min(high, most)
    # Read as numbers, the first byte that differs holds the top bit of their XOR.
    if at_end:
        ours, theirs = old[len(old) - high : len(old) - low], new[len(new) - high : len(new) - low]
        differ = int.from_bytes(ours, "little") ^ int.from_bytes(theirs, "little")
    else:
        differ = int.from_bytes(old[low:high], "big") ^ int.from_bytes(new[low:high], "big")
    return high - (differ.bit_length() + 7) // 8
