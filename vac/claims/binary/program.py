"""What a linked file's own tables say about its functions and pointers, read by lief."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..finding import Undecided
from ..target import File
from .engines import lief_reading, parsed
from .formats import image
from .macho import MachO, is_defined, text

STUB_SECTIONS = (".plt", ".iplt", "__stub", "__auth_stubs")
SLOT_RELOCATIONS = ("GLOB_DAT", "JUMP_SLOT", "RELATIVE")


@dataclass
class Program:
    """All addresses are virtual ones.

    `sizes` has each function's start and its size, or 0 if no table gives one. `slots` are the
    places that the loader fills with a symbol's address: the name of an import, or an address in
    this file. `relocated` are the places whose value the file does not settle; in an object file,
    they are offsets. `has_symbols` is false for a stripped file, in which a name may be missing.
    """

    code: list[range] = field(default_factory=list)
    stubs: list[range] = field(default_factory=list)
    sizes: dict[int, int] = field(default_factory=dict)
    names: dict[int, list[str]] = field(default_factory=dict)
    slots: dict[int, str | int] = field(default_factory=dict)
    relocated: set[int] = field(default_factory=set)
    has_symbols: bool = False

    def is_code(self, address: int) -> bool:
        return any(address in each for each in self.code)

    def is_stub(self, address: int) -> bool:
        return any(address in each for each in self.stubs)

    @cached_property
    def starts(self) -> list[int]:
        return sorted(self.sizes)

    @cached_property
    def addresses(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        for address, names in self.names.items():
            for name in names:
                found.setdefault(name, set()).add(address)
        return found

    def owner(self, address: int) -> int | None:
        """Return the start of the function that is known to hold the address."""
        start = self.starts[bisect(self.starts, address) - 1] if self.starts else -1
        return start if start <= address < start + (self.sizes.get(start) or 1) else None

    def add_section(self, name: str | bytes, address: int, size: int) -> None:
        self.code.append(range(address, address + size))
        if text(name).startswith(STUB_SECTIONS):
            self.stubs.append(self.code[-1])

    def add_function(self, address: int, size: int = 0) -> None:
        if self.is_code(address) and not self.is_stub(address):
            self.sizes[address] = max(size, self.sizes.get(address, 0))

    def add_name(self, address: int, name: str | bytes) -> None:
        if name and self.is_code(address):
            self.names.setdefault(address, []).append(text(name))


def read_program(file: File) -> Program:
    binary, program = image(file), Program()
    if any(each.offset + each.size > file.size for each in binary.segments):
        raise Undecided(f"{file.label} is cut short or damaged: a segment runs past its end")
    with lief_reading(file.label) as lief:
        if isinstance(binary, MachO):
            _read_macho(program, binary.binary)
        elif binary.format == "ELF":
            elf = parsed(lief.ELF.parse(file.data))
            _read_elf(program, elf)
            _read_relocations(program, elf, binary.bits // 8)
        else:
            _read_pe(program, parsed(lief.PE.parse(file.data, lief.PE.ParserConfig.all)))
    if binary.entry:
        program.add_function(binary.entry)
    return program


def _read_elf(program: Program, binary: Any) -> None:
    for section in binary.sections:
        if section.has(section.FLAGS.EXECINSTR):
            program.add_section(section.name, section.virtual_address, section.size)
    for function in binary.functions:  # Mostly from the tables for unwinding the stack.
        program.add_function(function.address, function.size)
    for symbol in binary.symbols:
        is_function = symbol.type in (symbol.TYPE.FUNC, symbol.TYPE.GNU_IFUNC)
        # Assembly leaves symbols without a type. Those that start with $ mark code and data.
        is_label = symbol.type == symbol.TYPE.NOTYPE and not text(symbol.name).startswith("$")
        if symbol.shndx and is_function:
            program.add_function(symbol.value, symbol.size)
        if symbol.shndx and (is_function or is_label):
            program.add_name(symbol.value, text(symbol.name).partition("@")[0])
    program.has_symbols = any(each.type == each.TYPE.FILE for each in binary.symtab_symbols)


def _read_relocations(program: Program, binary: Any, width: int) -> None:
    for table in binary.sections:
        if table.name in (".got", ".got.plt"):
            stored = bytes(table.content)
            for at in range(0, len(stored), width):
                address = int.from_bytes(stored[at : at + width], "little")
                program.slots[table.virtual_address + at] = address
    for relocation in binary.relocations:
        address, symbol, kind = relocation.address, relocation.symbol, str(relocation.type)
        if relocation.purpose == relocation.PURPOSE.OBJECT and relocation.has_section:
            address += relocation.section.offset
        # A pointer outside those tables is a variable, which the program may change.
        if address not in program.slots or not kind.endswith(SLOT_RELOCATIONS):
            program.relocated.add(address)
            continue
        if symbol is not None and symbol.name:
            program.slots[address] = symbol.value if symbol.shndx else text(symbol.name)
        elif relocation.addend:
            program.slots[address] = relocation.addend
        # This is the address of code that picks one of several functions for the processor.
        if "IRELATIVE" in kind or (symbol is not None and symbol.type == symbol.TYPE.GNU_IFUNC):
            program.relocated.add(address)


def _read_pe(program: Program, binary: Any) -> None:
    base, width = binary.imagebase, 8 if binary.optional_header.magic.name == "PE32_PLUS" else 4
    for section in binary.sections:
        if section.has_characteristic(section.CHARACTERISTICS.MEM_EXECUTE):
            program.add_section(section.name, base + section.virtual_address, section.virtual_size)
    last = 0
    for entry in binary.exceptions:
        start, end = base + entry.rva_start, base + entry.rva_end
        # A chained entry is one more piece of a function.
        if getattr(getattr(entry, "unwind_info", None), "chained", None) is None:
            program.add_function(last := start, end - start)
        elif start == last + program.sizes.get(last, 0):
            program.add_function(last, end - last)
    for export in binary.get_export().entries if binary.has_exports else ():
        program.add_function(base + export.address)
        program.add_name(base + export.address, export.name)
    for symbol in binary.symbols:
        if symbol.is_function and symbol.section is not None:
            address = base + symbol.section.virtual_address + symbol.value
            program.add_function(address)
            program.add_name(address, symbol.name)
    tables = [(each.import_address_table_rva, each.entries) for each in binary.imports]
    for table, entries in tables + [(each.iat, each.entries) for each in binary.delay_imports]:
        for index, entry in enumerate(entries):
            name = f"#{entry.ordinal}" if entry.is_ordinal else text(entry.name)
            program.slots[base + table + index * width] = name


def _read_macho(program: Program, binary: Any) -> None:
    for section in binary.sections:
        if section.has(section.FLAGS.SOME_INSTRUCTIONS):
            program.add_section(section.name, section.virtual_address, section.size)
    listed = binary.function_starts.functions if binary.has_function_starts else []
    starts = [binary.imagebase + each for each in listed]
    # The linker lists every function, so each one ends where the next or its section does.
    edges = sorted([*starts, *(each.stop for each in program.code)])
    for start in filter(program.is_code, starts):
        program.add_function(start, edges[bisect(edges, start)] - start)
    for symbol in binary.symbols:
        if is_defined(symbol):
            program.add_name(symbol.value, symbol.name)
    tables = [each for each in binary.sections if text(each.name).endswith(("got", "symbol_ptr"))]
    for binding in binary.bindings:
        address, symbol = binding.address, binding.symbol
        if symbol is not None and any(0 <= address - t.virtual_address < t.size for t in tables):
            is_own = is_defined(symbol)
            program.slots[address] = symbol.value if is_own else text(symbol.name)
        else:
            program.relocated.add(address)
    program.relocated |= {each.address for each in binary.relocations} - program.slots.keys()
