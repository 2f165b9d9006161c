"""One write as the rules see it: the bytes before, the bytes after, and where they differ."""

from __future__ import annotations

from codecs import BOM_UTF8
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, NamedTuple

from ..read.cached import cached_property
from ..read.text import to_utf8
from ..read.version import Version
from . import kinds

FIRST_STEP, LAST_STEP = 2**8, 2**16  # how many bytes are compared at a time


class Span(NamedTuple):
    """The whole lines `old[start:old_end]` became `new[start:new_end]`."""

    start: int
    old_end: int
    new_end: int


@dataclass(eq=False, repr=False)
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

    @classmethod
    def of(
        cls, path: str, old: Version | None, new: Version, sent: Version, *, excerpt: bool
    ) -> Change:
        """Return the change between two versions. `sent` is the appended part, or else `new`."""
        # An append in another encoding than the file's must be seen as the mixture that it is.
        is_wide = new.is_wide and sent.is_wide
        before = None if old is None else old.utf8 if is_wide else old.data
        after = new.utf8 if is_wide else new.data
        return cls(path, before, after, append=sent is not new, text=sent.is_text, excerpt=excerpt)

    @cached_property
    def kind(self) -> str:
        return kinds.of(self.path)

    @cached_property
    def span(self) -> Span:
        """From the first line that changed to the last."""
        old, new = self.old or b"", self.new
        start = new.rfind(b"\n", 0, _agreeing(old, new, min(len(old), len(new)), "big")) + 1
        tail = _agreeing(old, new, min(len(old), len(new)) - start, "little")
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


def _agreeing(old: bytes, new: bytes, most: int, end: Literal["big", "little"]) -> int:
    """For how many bytes, up to `most`, two texts agree at their start, or their "little" end."""
    done, step = 0, FIRST_STEP
    while done < most:
        size = min(step, most - done)
        part = slice(done, done + size) if end == "big" else slice(-done - size, -done or None)
        one, other = old[part], new[part]
        if one == other:
            done, step = done + size, min(2 * step, LAST_STEP)
        elif size > FIRST_STEP:
            step = size // 2
        else:  # As numbers, they differ first in the highest bit that is set here.
            difference = int.from_bytes(one, end) ^ int.from_bytes(other, end)
            return done + size - (difference.bit_length() + 7) // 8
    return most


def _plain(data: bytes) -> bytes:
    data = to_utf8(data).removeprefix(BOM_UTF8)
    if b"\r" not in data:
        return data
    return data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
