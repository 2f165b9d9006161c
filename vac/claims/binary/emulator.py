"""Runs machine code in unicorn. The code sees its own file and a stack, and nothing of the host."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..claim import quoted
from ..finding import Undecided
from ..target import File
from .disassembly import ENGINES, Instruction, decode
from .engines import need
from .image import PAGE, Segment, locate
from .program import read_program
from .registers import CONVENTIONS

STACK = range(0x7FE0_0000, 0x7FF0_0000)
STACK_POINTER, RETURN_ADDRESS = STACK.stop - PAGE, STACK.stop
FRAME = 64
# A library's header is at address 0, where a null pointer would find it.
NULL = range(0x100)
ASKS_THE_HOST = re.compile(
    r"sys\w*|int[o1]?|cpuid|rd(tscp?|rand|seed|pid|pmc|msr)|xgetbv|(rep )?(in|out)(s[bwd])?"
    r"|svc|mrs|mrr?c|wf[ie]"
)


@dataclass(frozen=True)
class Code:
    """Code that starts at `start`, and is done when it returns or comes to `end`.

    `segments` place `data` in memory. `linked` is the program that it is part of, if any, and
    `shift` how far that was moved from its own addresses.
    """

    label: str
    arch: str
    data: bytes
    segments: list[Segment]
    start: int
    end: int | None
    linked: File | None = None
    shift: int = 0

    def read(self, address: int, size: int) -> bytes:
        place = locate(self.segments, address)[:size]
        return self.data[place.start : place.stop]


class Fault(Undecided):
    """One run did not come to its end."""


class Emulator:
    """Each run starts from the same registers and the file's own bytes."""

    def __init__(self, code: Code) -> None:
        unicorn = self._unicorn = need("unicorn")
        self.code, self.convention = code, CONVENTIONS[code.arch]
        # Each instruction of the blocks that have run, by its address.
        self.executed: dict[int, Instruction] = {}
        self._family, mode, _ = ENGINES[code.arch]
        self._constants = getattr(unicorn, f"{self._family.lower()}_const")
        self._uc = unicorn.Uc(
            getattr(unicorn, f"UC_ARCH_{self._family}"), getattr(unicorn, f"UC_MODE_{mode}")
        )
        self._counter = self.register(self.convention.counter)
        self._blocks: dict[tuple[int, int], str] = {}
        self._written: dict[int, int] = {}
        self._problem = ""
        self._prepare()

    def _prepare(self) -> None:
        unicorn, uc, code = self._unicorn, self._uc, self.code
        for each in code.segments:
            if each.address <= STACK.stop and STACK.start < each.address + each.size:
                raise Undecided(f"{code.label} lies where the stack is; give another base")
        if code.start >> self.convention.bits:
            raise Undecided(f"base does not fit in {self.convention.bits} bits")
        uc.mem_map(STACK.start, len(STACK) + PAGE)
        uc.hook_add(unicorn.UC_HOOK_BLOCK, self._on_block)
        uc.hook_add(unicorn.UC_HOOK_MEM_UNMAPPED, self._on_unmapped)
        access = unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE
        uc.hook_add(access, self._on_access, begin=0, end=STACK.start - 1)
        uc.hook_add(access, self._on_access, begin=STACK.stop, end=2**64 - 1)
        uc.reg_write(self.register(self.convention.stack), STACK_POINTER - 8)
        if self.convention.link:
            uc.reg_write(self.register(self.convention.stack), STACK_POINTER)
            uc.reg_write(self.register(self.convention.link), RETURN_ADDRESS)
        if code.arch == "x86_64":  # Compilers read the stack's guard value through it.
            uc.reg_write(unicorn.x86_const.UC_X86_REG_FS_BASE, STACK.start)
        uc.ctl_exits_enabled(True)
        uc.ctl_set_exits([RETURN_ADDRESS, *filter(None, [code.end])])
        self._initial = uc.context_save()

    def width(self, name: str) -> int:
        """Return a register's bits. unicorn knows more names, some of which always read as 0."""
        for bits, names in self.convention.widths.items():
            if re.fullmatch(names, name.lower()):
                return bits
        raise Undecided(f"{self.code.arch} has no register {quoted(name)} that can be checked")

    def register(self, name: str) -> int:
        self.width(name)
        return int(getattr(self._constants, f"UC_{self._family}_REG_{name.upper()}"))

    def read(self, name: str) -> int:
        return int(self._uc.reg_read(self.register(name)))

    def run(self, max_steps: int, registers: Mapping[int, int], stacked: Iterable[int]) -> None:
        """Run the code as a function that was called with these values, or raise `Fault`."""
        uc, width = self._uc, self.convention.bits // 8
        uc.context_restore(self._initial)
        while self._written:
            address, byte = self._written.popitem()
            uc.mem_write(address, bytes([byte]))
        frame = b"".join(each.to_bytes(width, "little") for each in (RETURN_ADDRESS, *stacked))
        uc.mem_write(STACK_POINTER - 8, frame.ljust(FRAME, b"\0"))
        for number, value in registers.items():
            uc.reg_write(number, value)
        self._problem = ""
        try:
            uc.emu_start(self.code.start | (self.code.arch == "thumb"), 0, count=max_steps)
        except self._unicorn.UcError as error:
            self._problem = self._problem or f"faults: {error}"
        stopped = uc.reg_read(self._counter)
        if not self._problem and stopped not in (RETURN_ADDRESS, self.code.end):
            self._problem = f"halts, or has not ended after {max_steps} steps"
        if self._problem:
            raise Fault(f"{self.code.label} {self._problem} (at {stopped:#x})")

    def _stop(self, problem: str) -> None:
        self._problem = self._problem or problem
        self._uc.emu_stop()

    def _on_unmapped(self, uc: Any, _access: int, address: int, *_: Any) -> bool:
        """Load a page of the file when it is first used, so that the file's size costs nothing."""
        page, found = address - address % PAGE, False
        for each in self.code.segments:
            start, end = max(page, each.address), min(page + PAGE, each.address + each.size)
            if start < end:
                if not found:
                    uc.mem_map(page, PAGE)
                uc.mem_write(start, self.code.read(start, end - start))
                found = True
        return found

    def _on_block(self, uc: Any, address: int, size: int, _: Any) -> None:
        if (address, size) not in self._blocks:
            self._blocks[address, size] = self._look_at(address, size)
        if problem := self._blocks[address, size]:
            self._stop(problem)

    def _look_at(self, address: int, size: int) -> str:
        stored = self.code.read(address, size)
        if len(stored) < size or stored != self._uc.mem_read(address, size):
            return "runs into bytes that the file does not settle"
        for each in decode(self.code.arch, stored, address):
            self.executed[each.address] = each
            if each.address < (self.code.end or 0) < each.address + each.size:
                return "is cut by length in the middle of an instruction"
            if ASKS_THE_HOST.fullmatch(each.mnemonic):
                return f"uses {each.mnemonic}, whose result depends on the system"
        return ""

    def _on_access(self, uc: Any, access: int, address: int, size: int, *_: Any) -> None:
        """Stop at whatever the real program would find otherwise than the file has it."""
        code = self.code
        stored, own = code.read(address, size), address - code.shift
        if len(stored) < size or (code.linked and own in NULL):
            self._stop(f"uses memory at {address:#x}, which is not in the file")
        elif access == self._unicorn.UC_MEM_WRITE:
            if not locate([each for each in code.segments if each.writable], address):
                self._stop(f"writes to {address:#x}, which is read-only")
            self._written.update(enumerate(stored, address))
        elif code.linked and address not in self._written:
            program = code.linked.view(read_program)
            filled = program.slots.get(own)
            if isinstance(filled, str) or own in program.relocated:
                self._stop(f"reads a pointer at {address:#x} that the loader fills in")
            elif filled:
                uc.mem_write(address, ((filled + code.shift) % 256**size).to_bytes(size, "little"))
