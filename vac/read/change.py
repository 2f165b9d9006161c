"""A file before and after a write, with views of each that are worked out at most once."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from itertools import tee
from typing import Any

from ..limits import DEFAULTS, Limits
from . import markdown
from .kinds import kind_of
from .text import decode, filled_lines
from .version import Version

EDGE, HEAD = 256, 2**12  # The bytes that hold the first or last lines, and the first paragraph.
UNPACKERS = {"gzip": "gzip", "bzip2": "bz2", "xz": "lzma"}


class File:
    """The `version` of the file at `path`. Of one that is too large to hold, the text is its ends.

    Attributes:
        data: Its text as UTF-8, without a BOM, and with LF for each line end. Binary data has none.
        is_readable: Whether it is text, if only with a NUL, a stray byte or in an older encoding.
        start: The first lines of that, and `end` the last that are not blank.
    """

    lines_before = 0  # If it is only a piece of a file, how many that has above it.

    def __init__(self, path: str, version: Version, limits: Limits = DEFAULTS) -> None:
        self.path, self.version, self.limits, self.kind = path, version, limits, kind_of(path)
        self.is_readable = version.is_text or (
            self.kind.family != "binary" if self.kind.family else not version.is_binary
        )
        data = version.utf8.removeprefix(b"\xef\xbb\xbf") if self.is_readable else b""
        if b"\r" in data:
            data = data.replace(b"\r\n" if b"\n" in data else b"\r", b"\n")
        self.data, self.start = data, data[:EDGE]
        self.end = (data if data[-EDGE:].isspace() else data[-2 * EDGE :]).rstrip()[-EDGE:]

    @cached_property
    def text(self) -> str:
        """`data` as text."""
        return self.data.decode(errors="surrogateescape")

    @cached_property
    def head(self) -> str:
        """The start of that."""
        return self.data[:HEAD].decode(errors="surrogateescape")

    @cached_property
    def lines(self) -> Any:
        """Gives the lines of `head` as Markdown. Each is read once, however often it is asked."""
        return tee(markdown.lines(self.head), 1)[0].__copy__  # type: ignore[attr-defined]

    @cached_property
    def full_text(self) -> str:
        """All of the text, even if it is not held, or a `ValueError`."""
        if self.version.is_binary or self.version.size > self.limits.json_bytes:
            raise ValueError(f"the file is not text of up to {self.limits.json_bytes} bytes")
        return decode(b"".join(self.version.pieces()))

    @cached_property
    def json(self) -> Any:
        """Its value as JSON, or a `ValueError`. That of JSON Lines is the list of its records."""
        from .json_values import parse

        text = self.full_text
        try:
            return parse(text, by_line=self.kind.name == "jsonl")
        except (ValueError, RecursionError, ArithmeticError) as error:
            raise ValueError("the file is not plain JSON") from error

    @cached_property
    def table(self) -> Any:
        """Itself as a `Table`, or a `TableError`."""
        from .tables import Table

        return Table(self.version.open)

    @cached_property
    def unpacked(self) -> "Change | None":
        """The writing of the `NAME.csv` in a `NAME.csv.gz`. Ask only once the format has passed."""
        name = self.path.rpartition(".")[0]
        if self.kind.name not in UNPACKERS or kind_of(name).family in ("", "binary"):
            return None

        def source() -> Any:
            return import_module(UNPACKERS[self.kind.name]).open(self.version.open())

        version = Version.read(source, source().seek(0, 2), self.limits.file_in_memory)
        return Change(name, None, version, limits=self.limits)

    def is_quoted(self, position: int) -> bool:
        """Whether `position` of `text` is inside a string, a comment, a sample or a quotation."""
        return bisect_left(self._quotations, position) % 2 == 1

    def first_unquoted(self, positions: Iterable[int]) -> int | None:
        """Return the first of `positions` that is not."""
        return next((each for each in positions if not self.is_quoted(each)), None)

    def line_at(self, position: int) -> str:
        """Return the line of `text` at `position`, stripped. Of a long one, the part near there."""
        before = self.text[max(0, position - EDGE) : position].rpartition("\n")[2]
        return (before + self.text[position : position + EDGE].partition("\n")[0]).strip()

    @cached_property
    def _quotations(self) -> Any:
        from .quotations import bounds

        return bounds(self.text, self.kind)


class Change:
    """A write to the file at `path`. `sent` is the appended part, or else all that it holds `now`.

    Attributes:
        old: The `File` as it was, or None, and `new` as it is now.
        start: Where in the data the first line that differs begins.
        is_held: Whether all of both versions is in memory.
        parts: Where cues are sought: the start, the end and `added` in lower case, and the data.
        removed: The old lines from there to the last that differs, and `added` the new ones.
    """

    def __init__(
        self,
        path: str,
        was: Version | None,
        now: Version,
        sent: Version | None = None,
        limits: Limits = DEFAULTS,
    ) -> None:
        self.old: Any = None if was is None else File(path, was, limits)
        self.new = new = File(path, now, limits)
        self.sent = sent or now
        self.is_append = self.sent is not now
        self.is_held = now.whole and (was is None or was.whole)
        before, after = self.old.data if self.old else b"", new.data
        most = min(len(before), len(after))
        self.start = start = after.rfind(b"\n", 0, _agreeing(before, after, most)) + 1
        same = _agreeing(before, after, most - start, at_the_end=True)
        end = after.find(b"\n", len(after) - same) + 1 or len(after)
        self.removed, self.added = before[start : len(before) - len(after) + end], after[start:end]
        # A character for each byte, since a search in a `str` starts several times as fast.
        parts = new.start.lower(), new.end.lower(), self.added.lower(), after
        self.parts = [part.decode("latin-1") for part in parts]

    @cached_property
    def position(self) -> int:
        """`start`, as a place in the new text."""
        return len(self.new.data[: self.start].decode(errors="surrogateescape"))

    @cached_property
    def old_lines(self) -> set[str]:
        """The lines of `removed`, stripped."""
        return set(filled_lines(self.removed))

    def lines_with(self, cues: Iterable[str]) -> Iterator[int]:
        """Yield where in the new text each line of `added` starts that has one of the cues."""
        added, starts = self.parts[2], set()
        for cue in cues:
            end = 0
            while (found := added.find(cue, end)) >= 0:
                starts.add(added.rfind("\n", 0, found) + 1)
                end = added.find("\n", found) + 1 or len(added)
        position, done = self.position, 0
        for start in sorted(starts):
            position += len(self.added[done:start].decode(errors="surrogateescape"))
            done = start
            yield position


def _agreeing(old: bytes, new: bytes, most: int, at_the_end: bool = False) -> int:
    """For how many bytes, up to `most`, two texts agree at their start, or at their end."""
    least = 0
    while least < most:
        middle = (least + most + 1) // 2
        part = slice(-middle, -least or None) if at_the_end else slice(least, middle)
        if old[part] == new[part]:
            least = middle
        else:
            most = middle - 1
    return least
