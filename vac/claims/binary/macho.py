"""Mach-O, read by lief. A universal file holds one such image for each architecture."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from ..finding import Undecided
from ..target import File
from .engines import lief_reading, parsed
from .image import Imports, Section, Segment

MAGIC = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe")
# Java's class files start with the same four bytes, and then a version number of 45 or more.
UNIVERSAL = tuple(b"\xca\xfe\xba\xbe\0\0\0" + bytes([count]) for count in range(1, 9))
MACHINES = {7: "x86", 0x1000007: "x86_64", 12: "arm", 0x100000C: "arm64"}
VM_PROT_WRITE = 2
N_EXT, N_SECT, N_PEXT = 0x01, 0x0E, 0x10


def images(file: File) -> list[MachO]:
    count = file.data[7] if file.data.startswith(UNIVERSAL) else 1
    with lief_reading(file.label) as lief:
        whole = parsed(lief.MachO.parse(file.data))
        return [MachO(file, whole, index) for index in range(count)]


class MachO:
    """Names are the linker's, with the underscore that it puts before those of C."""

    format = "Mach-O"

    def __init__(self, file: File, whole: Any, index: int) -> None:
        # lief frees the image together with the whole file, so that is kept too.
        self._whole, self._label = whole, file.label
        binary = self.binary = parsed(whole.at(index))
        header, start = binary.header, binary.fat_offset
        self.bits = 64 if header.is_64bit else 32
        machine = int.from_bytes(file.data[start + 4 : start + 8], "little")
        self.arch = MACHINES.get(machine, f"machine {machine:#x}")
        self.base: int = binary.imagebase
        self.entry: int = binary.entrypoint if binary.has_entrypoint else 0
        self.segments = [
            Segment(
                each.virtual_address,
                start + each.file_offset,
                each.file_size,
                writable=bool(each.init_protection & VM_PROT_WRITE),
            )
            for each in binary.segments
            if each.name  # That of an object file has none, and is not loaded as it stands.
        ]
        # lief reads what it can of a cut file, and what it left out would look absent.
        cut = any(each.offset + each.size > file.size for each in self.segments)
        if cut or not 0 < len(binary.commands) == header.nb_cmds:
            raise ValueError("it lacks what its header lists")
        self.sections = [
            Section(
                name := text(each.name),
                each.virtual_address,
                start + each.offset,
                each.size,
                alias=f"{text(each.segment_name)},{name}",
            )
            for each in binary.sections
        ]

    def _linked(self) -> Any:
        if not self.segments:
            raise Undecided(f"{self._label} is not linked, so it has no imports or exports yet")
        return self.binary

    @cached_property
    def exports(self) -> list[str]:
        binary = self._linked()
        # Older files have no list of exports besides the table of symbols.
        external = (each for each in binary.symbols if each.raw_type == N_SECT | N_EXT)
        return [text(each.name) for each in list(binary.exported_symbols) or external]

    @cached_property
    def imports(self) -> Imports:
        listed = self._linked().libraries
        with lief_reading(self._label):
            libraries = [each.name for each in listed if each.command != each.TYPE.ID_DYLIB]
        found = Imports(libraries)
        for symbol in self.binary.symbols:
            if symbol.raw_type == N_EXT:  # External, and defined in no section.
                # A library is given by its number from 1. Higher numbers mean any library.
                sources = libraries[symbol.library_ordinal - 1 : symbol.library_ordinal]
                found.functions.setdefault(text(symbol.name), set()).update(sources)
        return found


def is_defined(symbol: Any) -> bool:
    return bool(symbol.raw_type & ~(N_EXT | N_PEXT) == N_SECT)


def text(name: str | bytes) -> str:
    """lief gives bytes for a name that is not UTF-8."""
    return name if isinstance(name, str) else name.decode("utf-8", "backslashreplace")
