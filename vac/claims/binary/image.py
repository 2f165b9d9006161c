"""What the formats have in common, and the one way in which our own parsers touch bytes."""

from __future__ import annotations

import struct
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..finding import Undecided
from ..target import File

# Entries may share names and tables. Past this much reading per byte of file, that is a loop.
MAX_READ_FACTOR = 8
PAGE = 2**12


class Section(NamedTuple):
    name: str
    address: int
    offset: int
    size: int
    alias: str = ""


class Segment(NamedTuple):
    """`size` bytes of the file, from `offset`, are loaded at `address`."""

    address: int
    offset: int
    size: int
    writable: bool = False


@dataclass
class Imports:
    """`functions` maps each name to the libraries that the file pairs it with, perhaps none.

    `nameless` are the libraries from which something is imported by a number of unknown meaning.
    A name in `perhaps` is defined in the file, but the loader may fill it from a library.
    """

    libraries: list[str] = field(default_factory=list)
    functions: dict[str, set[str]] = field(default_factory=dict)
    nameless: set[str] = field(default_factory=set)
    perhaps: set[str] = field(default_factory=set)


class Reader:
    """Reads within a file's bounds, and for a time in proportion to its size."""

    def __init__(self, file: File, order: str = "<") -> None:
        self._data, self._label, self._order = file.data, file.label, order
        self._budget = MAX_READ_FACTOR * file.size

    def damaged(self, cause: str) -> Undecided:
        return Undecided(f"{self._label} is cut short or damaged: {cause}")

    def take(self, offset: int, size: int) -> bytes:
        self._budget -= size
        if offset + size > len(self._data):
            raise self.damaged(f"a table at {offset:#x} runs past its end")
        if self._budget < 0:
            raise self.damaged("its tables run in circles")
        return self._data[offset : offset + size]

    def row(self, layout: str, offset: int) -> tuple[Any, ...]:
        layout = self._order + layout
        return struct.unpack(layout, self.take(offset, struct.calcsize(layout)))

    def rows(self, layout: str, offset: int, count: int) -> list[tuple[Any, ...]]:
        layout = self._order + layout
        return list(struct.iter_unpack(layout, self.take(offset, count * struct.calcsize(layout))))

    def name(self, offset: int, end: int) -> str:
        """The string at `offset`, which must close before `end`."""
        size = len(self._data)
        close = self._data.find(b"\0", min(offset, size), min(end, size))
        if close < 0:
            raise self.damaged(f"the name at {offset:#x} has no end")
        return self.take(offset, close + 1 - offset)[:-1].decode("utf-8", "backslashreplace")


def locate(segments: list[Segment], address: int) -> range:
    """The file offsets from `address` to the end of its segment; none if it is not in the file."""
    for start, offset, size, _ in reversed(segments):  # Of two that overlap, the later counts.
        if start <= address < start + size:
            return range(offset + address - start, offset + size)
    return range(0)
