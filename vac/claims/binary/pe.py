"""PE32 and PE32+, as Microsoft's "PE Format" lays them out."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ..finding import Undecided
from ..target import File
from . import ordinals
from .image import Imports, Reader, Section, Segment, locate

MAGIC, SIGNATURE = b"MZ", b"PE\0\0"
SIGNATURE_POINTER = 0x3C
FILE_HEADER, SYMBOL, HINT = 24, 18, 2
SECTOR = 512
MAX_SECTIONS = 96  # The format's own limit; it also bounds each look-up of an address.
EXPORT_TABLE, IMPORT_TABLE, DELAY_IMPORT_TABLE = 0, 1, 13
DELAY_USES_RVAS = 1
IMAGE_SCN_MEM_WRITE = 0x80000000
MACHINES = {0x14C: "x86", 0x8664: "x86_64", 0x1C0: "arm", 0x1C4: "thumb", 0xAA64: "arm64"}
# By the optional header's magic: bits, the layout up to the data directories, that of a thunk.
FORMS = {0x10B: (32, "16xI8xIII20xI28xI", "I"), 0x20B: (64, "16xI4xQII20xI44xI", "Q")}


class Pe:
    """Each table is read when first asked for, so damage to one leaves the others usable."""

    format = "PE"

    def __init__(self, file: File) -> None:
        read = self._read = Reader(file)
        self._size = file.size
        (self.signature_offset,) = read.row("I", SIGNATURE_POINTER)
        signature, machine, count, symbols, symbol_count, optional_size = read.row(
            "4sHH4xIIH2x", self.signature_offset
        )
        optional = self.signature_offset + FILE_HEADER
        (magic,) = read.row("H", optional)
        if signature != SIGNATURE or magic not in FORMS:
            raise Undecided(f"{file.label} starts with MZ, but has no PE header")
        if count > MAX_SECTIONS:
            raise Undecided(f"{file.label} has more than the limit of {MAX_SECTIONS} sections")
        self.bits, layout, self._thunk = FORMS[magic]
        self.arch = MACHINES.get(machine, f"machine {machine:#x}")
        entry, self.base, page, alignment, headers, directories = read.row(layout, optional)
        self.entry = self.base + entry if entry else 0
        fixed = struct.calcsize("<" + layout)
        if not page or optional_size < fixed + directories * struct.calcsize("II"):
            raise read.damaged("its optional header contradicts itself")
        self._directories = read.rows("II", optional + fixed, directories)
        self._strings = symbols + symbol_count * SYMBOL if symbols else None
        self._headers = read.rows("8sIIII12xI", optional + optional_size, count)
        self.segments = [Segment(self.base, 0, headers)]
        for _, virtual, address, stored, offset, flags in self._headers:
            # The loader rounds the offset down to a sector, and maps whole pages.
            start = offset - offset % SECTOR if alignment >= SECTOR else offset
            size = min(stored, -(-virtual // page) * page or stored) if offset else 0
            writable = bool(flags & IMAGE_SCN_MEM_WRITE)
            self.segments.append(Segment(self.base + address, start, size, writable))

    def _locate(self, rva: int, size: int = 1) -> range:
        place = locate(self.segments, self.base + rva)
        if len(place) < size:
            raise self._read.damaged(f"the table at RVA {rva:#x} is not in the file")
        return place

    def _rows(self, layout: str, rva: int, count: int) -> list[tuple[Any, ...]]:
        size = count * struct.calcsize("<" + layout)
        return self._read.rows(layout, self._locate(rva, size).start, count) if count else []

    def _until_zero(self, layout: str, rva: int) -> Iterator[tuple[Any, ...]]:
        while rva and any(row := self._rows(layout, rva, 1)[0]):
            yield row
            rva += struct.calcsize("<" + layout)

    def _name(self, rva: int) -> str:
        place = self._locate(rva)
        name = self._read.name(place.start, place.stop)
        if not rva or not name:
            raise self._read.damaged(f"the name at RVA {rva:#x} is empty")
        return name

    def _directory(self, index: int) -> int:
        return int(self._directories[index][0]) if index < len(self._directories) else 0

    @cached_property
    def sections(self) -> list[Section]:
        found = []
        for short, virtual, address, stored, offset, _ in self._headers:
            name = short.split(b"\0")[0].decode("utf-8", "backslashreplace")
            section = Section(name, self.base + address, offset, virtual or stored)
            # "/4" points at a longer name. Tools differ on which they show, so both count.
            if self._strings and name[:1] == "/" and name[1:].isdecimal():
                longer = self._read.name(self._strings + int(name[1:]), self._size)
                section = section._replace(name=longer, alias=name)
            found.append(section)
        return found

    @cached_property
    def exports(self) -> list[str]:
        """The names, and each ordinal as "#12"."""
        if not (table := self._directory(EXPORT_TABLE)):
            return []
        first, count, named, addresses, names = self._rows("16xIIIII4x", table, 1)[0]
        used = enumerate(self._rows("I", addresses, count), first)
        numbers = [f"#{ordinal}" for ordinal, (address,) in used if address]
        return [self._name(rva) for (rva,) in self._rows("I", names, named)] + numbers

    @cached_property
    def imports(self) -> Imports:
        found = Imports()
        for lookup, name, bound in self._until_zero("I8xII", self._directory(IMPORT_TABLE)):
            self._add(found, name, lookup or bound, 0)
        for flags, name, lookup in self._until_zero(
            "II8xI12x", self._directory(DELAY_IMPORT_TABLE)
        ):
            self._add(found, name, lookup, 0 if flags & DELAY_USES_RVAS else self.base)
        return found

    def _add(self, found: Imports, name: int, thunks: int, base: int) -> None:
        library = self._name(name - base)
        found.libraries.append(library)
        known = ordinals.names(library)
        if not thunks:
            raise self._read.damaged("an imported library has no table of functions")
        for (thunk,) in self._until_zero(self._thunk, thunks - base):
            if not thunk >> (self.bits - 1):
                names = [self._name(thunk - base + HINT)]
            elif (ordinal := thunk & 0xFFFF) in known:
                names = [f"#{ordinal}", known[ordinal]]
            else:
                names = [f"#{ordinal}"]
                found.nameless.add(library)
            for function in names:
                found.functions.setdefault(function, set()).add(library)
