"""ELF, 32 and 64 bit, in either byte order. The names of constants are those of <elf.h>."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from ..finding import Undecided
from ..target import File
from .image import PAGE, Imports, Reader, Section, Segment

MAGIC = b"\x7fELF"
ET_REL = 1
PT_LOAD, PT_DYNAMIC, PT_INTERP = 1, 2, 3
SHT_STRTAB, SHT_DYNAMIC, SHT_DYNSYM = 3, 6, 11
SHT_GNU_VERNEED, SHT_GNU_VERSYM = 0x6FFFFFFE, 0x6FFFFFFF
SHN_UNDEF, SHN_XINDEX = 0, 0xFFFF
DT_NULL, DT_NEEDED, DT_SYMTAB = 0, 1, 6
STB_LOCAL, STT_OBJECT = 0, 1
STV_DEFAULT, STV_PROTECTED = 0, 3
VER_NDX_GLOBAL, VERSYM_VERSION = 1, 0x7FFF
PF_W = 2
MACHINES = {
    3: "x86",
    8: "mips",
    20: "ppc",
    21: "ppc64",
    22: "s390",
    40: "arm",
    62: "x86_64",
    183: "arm64",
    243: "riscv",
    258: "loongarch",
}


class Layouts(NamedTuple):
    """For each class, `struct` layouts that give the same fields."""

    bits: int
    header: str
    segment: str
    section: str
    symbol: str
    dynamic: str


CLASSES = {
    1: Layouts(32, "16xHH4xIII6xHHHHH", "III4xI4xI4x", "II4xIIIII8x", "I8xBBH", "II"),
    2: Layouts(64, "16xHH4xQQQ6xHHHHH", "IIQQ8xQ16x", "II8xQQQII16x", "IBBH16x", "QQ"),
}
ORDERS = {1: "<", 2: ">"}


class Header(NamedTuple):
    name: int
    type: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class Symbol(NamedTuple):
    name: str
    defined: bool
    visible: bool
    data: bool
    version: int


class Elf:
    """Each table is read when first asked for, so damage to one leaves the others usable."""

    format = "ELF"

    def __init__(self, file: File) -> None:
        self._label = file.label
        width, order = Reader(file).row("4xBB", 0)
        self._read = Reader(file, ORDERS.get(order, "<"))
        if width not in CLASSES or order not in ORDERS:
            raise self._read.damaged("its class or byte order is unknown")
        self._layouts = CLASSES[width]
        self._type, machine, self.entry, phoff, self._shoff, phsize, phnum, *rest = self._read.row(
            self._layouts.header, 0
        )
        self._shsize, self._shnum, self._shstrndx = rest
        self.bits = self._layouts.bits
        self.arch = MACHINES.get(machine, f"machine {machine}")
        if ORDERS[order] == ">":
            self.arch += " (big-endian)"
        programs = self._table(self._layouts.segment, phoff, phnum, phsize)
        self._program_types = {program[0] for program in programs}
        if self.bits == 32:  # Its flags come last, and not second.
            programs = [(kind, flags, *place) for kind, *place, flags in programs]
        self.segments = [
            Segment(address, offset, size, writable=bool(flags & PF_W))
            for kind, flags, offset, address, size in programs
            if kind == PT_LOAD
        ]
        self.base = min((each.address for each in self.segments), default=0) // PAGE * PAGE

    def _table(self, layout: str, offset: int, count: int, size: int) -> list[tuple[Any, ...]]:
        if count and size != struct.calcsize("<" + layout):
            raise self._read.damaged(f"the table at {offset:#x} has entries of {size} bytes")
        return self._read.rows(layout, offset, count)

    @cached_property
    def _headers(self) -> list[Header]:
        if not self._shoff:
            raise Undecided(f"{self._label} has been stripped of its section headers")
        # A count that does not fit the file header stands in the first section's.
        count = self._shnum or Header(*self._read.row(self._layouts.section, self._shoff)).size
        rows = self._table(self._layouts.section, self._shoff, count, self._shsize)
        if not rows or Header(*rows[0]).type:
            raise self._read.damaged("its section headers do not start with the null section")
        return [Header(*row) for row in rows]

    def _name(self, table: int, at: int) -> str:
        if table >= len(self._headers) or self._headers[table].type != SHT_STRTAB:
            raise self._read.damaged(f"section {table} is not a string table")
        strings = self._headers[table]
        return self._read.name(strings.offset + at, strings.offset + strings.size)

    def _section(self, kind: int) -> Header | None:
        return next((header for header in self._headers if header.type == kind), None)

    def _entries(self, header: Header, layout: str) -> list[tuple[Any, ...]]:
        count, rest = divmod(header.size, struct.calcsize("<" + layout))
        if rest:
            raise self._read.damaged(f"the table at {header.offset:#x} ends within an entry")
        return self._read.rows(layout, header.offset, count)

    @cached_property
    def sections(self) -> list[Section]:
        names = self._headers[0].link if self._shstrndx == SHN_XINDEX else self._shstrndx
        return [
            Section(self._name(names, each.name), each.address, each.offset, each.size)
            for each in self._headers[1:]
        ]

    @cached_property
    def _linking(self) -> tuple[list[str], list[Symbol]]:
        """The libraries that are needed, and the dynamic symbols that are not local."""
        if self._type == ET_REL or not self.segments:
            raise Undecided(f"{self._label} is not linked, so it has no imports or exports yet")
        dynamic, table = self._section(SHT_DYNAMIC), self._section(SHT_DYNSYM)
        if not dynamic and not table and PT_DYNAMIC not in self._program_types:
            return [], []
        if not dynamic or not table:
            raise Undecided(f"{self._label} is linked dynamically, but its symbols are not in it")
        tags = self._entries(dynamic, self._layouts.dynamic)
        tags = tags[: next((at for at, (tag, _) in enumerate(tags) if tag == DT_NULL), 0)]
        if (DT_SYMTAB, table.address) not in tags:
            raise self._read.damaged("its sections and its dynamic table disagree on the symbols")
        rows = self._entries(table, self._layouts.symbol)
        versym = self._section(SHT_GNU_VERSYM)
        versions = self._entries(versym, "H") if versym else [(VER_NDX_GLOBAL,)] * len(rows)
        if len(versions) != len(rows):
            raise self._read.damaged("its symbols and their versions differ in number")
        symbols = [
            Symbol(
                self._name(table.link, name),
                index != SHN_UNDEF,
                other & 3 in (STV_DEFAULT, STV_PROTECTED),
                info & 0xF == STT_OBJECT,
                version & VERSYM_VERSION,
            )
            for (name, info, other, index), (version,) in zip(rows, versions, strict=True)
            if info >> 4 != STB_LOCAL
        ]
        return [self._name(dynamic.link, at) for tag, at in tags if tag == DT_NEEDED], symbols

    def _needed_versions(self) -> Iterator[tuple[int, str]]:
        """Each version's number with its library: ELF records no other pairing."""
        header = self._section(SHT_GNU_VERNEED)
        if header is None:
            return
        offset = header.offset
        for _ in range(header.info):
            count, name, first, step = self._read.row("2xHIII", offset)
            library, at = self._name(header.link, name), offset + first
            for _ in range(count):
                number, onward = self._read.row("6xH4xI", at)
                yield number & VERSYM_VERSION, library
                at += onward
            offset += step

    @cached_property
    def exports(self) -> list[str]:
        return [each.name for each in self._linking[1] if each.defined and each.visible]

    @cached_property
    def imports(self) -> Imports:
        libraries, symbols = self._linking
        found, sources = Imports(libraries), dict(self._needed_versions())
        is_program = PT_INTERP in self._program_types
        for symbol in symbols:
            # A program defines the data that it imports, such as stdout, as a copy.
            if symbol.version in sources:
                found.functions.setdefault(symbol.name, set()).add(sources[symbol.version])
            elif not symbol.defined:
                found.functions.setdefault(symbol.name, set())
            elif is_program and symbol.data and symbol.version <= VER_NDX_GLOBAL:
                found.perhaps.add(symbol.name)
        return found
