"""What the code of a function calls and refers to, from capstone's listing of it."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from ..finding import Undecided
from ..target import File
from .disassembly import Instruction, Step, decode, step_of
from .formats import image
from .image import locate
from .program import read_program

MAX_CODE = 2**25
MAX_UNSIZED = 2**16
STUB_BYTES = 20
RELATIVE = re.compile(r"\[rip ([-+]) (\w+)\]")
ABSOLUTE = re.compile(r"\b0x[0-9a-f]{5,}")
FIXED_SLOT = re.compile(r"\w+ ptr \[(rip . )?(0x)?[0-9a-f]+\]")
# On ARM64, these read their first register and do not write to it.
KEEPS_REGISTER = re.compile(r"st|cmp|cmn|tst|ccm|cb|tb[zn]|bl?r|prf")
NEVER_RETURNS = re.compile(
    r"_*([eE]xit|abort|assert_(fail|rtn)|stack_chk_fail|cxa_throw|CxxThrowException|Exit\w+)"
)


@dataclass
class Body:
    """`callees` are addresses and the names of imports, and `jumps` are the targets outside it.

    `pages` are those from which ARM64 code builds addresses, in more ways than are followed.
    `doubt` says why it may call more than `callees`, and `is_whole` that all its code was read.
    """

    callees: set[int | str] = field(default_factory=set)
    jumps: set[int] = field(default_factory=set)
    references: set[int] = field(default_factory=set)
    pages: set[int] = field(default_factory=set)
    doubt: str = ""
    is_whole: bool = True

    def add(self, other: Body) -> None:
        self.callees |= other.callees
        self.jumps |= other.jumps
        self.references |= other.references
        self.pages |= other.pages
        self.doubt = self.doubt or other.doubt
        self.is_whole &= other.is_whole

    def lacks(self, cause: str) -> None:
        self.doubt, self.is_whole = cause, False


class Flow:
    """A function is disassembled when a claim first asks about it."""

    def __init__(self, file: File) -> None:
        self.file, self.image = file, image(file)
        if self.image.arch not in ("x86", "x86_64", "arm64"):
            raise Undecided(f"{file.label} is for {self.image.arch}, whose code is not followed")
        self.imports, self.program = self.image.imports.functions, file.view(read_program)
        if not self.program.code:
            raise Undecided(f"{file.label} has no section of code")
        self._bodies: dict[int, Body] = {}
        # Functions that only pick the code which a call to them runs, such as glibc's memcpy.
        self._pickers: set[int] = set()
        self._forwards: dict[int, int | str | None] = {}

    def body(self, start: int) -> Body:
        if start not in self._bodies:
            size = self.program.sizes.get(start)
            code = list(self._decode(start, size) if size else self._unsized(start))
            body = self._bodies[start] = self._read(start, size or 0, code)
            last = next((each for each in reversed(code) if step_of(each) != Step.PADDING), None)
            # A call at the very end is to a function that never returns.
            endings = (Step.STOP, Step.JUMP, Step.CALL) if size else (Step.STOP, Step.JUMP)
            if last is None or step_of(last) not in endings:
                body.lacks(f"the end of the code at va {start:#x} is not known")
            if not size and body.doubt:
                body.is_whole = False
        return self._bodies[start]

    def with_parts(self, start: int) -> tuple[Body, Body]:
        """Return what the function surely does, and that with what may be its outlying parts.

        A compiler moves unlikely code away. Without symbols, a jump there looks like a tail call.
        """
        sure, possible, program = Body(), Body(), self.program
        parts, seen = [(start, True)], {start}
        for part, is_own in parts:
            body = self.body(part)
            possible.add(body)
            if is_own:
                sure.add(body)
            for target in sorted(body.jumps):
                owner = program.owner(target) or target
                names = program.names.get(owner, [])
                is_cold = any(".cold" in name for name in names)
                is_tail_call = owner == target and bool(names) and not is_cold
                if owner not in seen and not is_tail_call:
                    seen.add(owner)
                    parts.append((owner, is_own and is_cold))
        return sure, possible

    @cached_property
    def everything(self) -> dict[int, Body]:
        """All the code by where each piece starts: the functions, and what lies between them."""
        program, pieces = self.program, {}
        if sum(map(len, program.code)) > MAX_CODE:
            raise Undecided(f"{self.file.label} has more code than the limit of {MAX_CODE} bytes")
        for section in program.code:
            sized = {at: size for at, size in program.sizes.items() if at in section}
            edges = sorted({section.start, section.stop, *sized, *map(sum, sized.items())})
            for start, end in pairwise(edges):
                if sized.get(start):
                    pieces[start] = self.body(start)
                elif not program.is_stub(start):
                    code = list(self._decode(start, end - start))
                    pieces[start] = self._read(start, end - start, code)
        return pieces

    def _bytes(self, start: int, size: int) -> bytes:
        place = locate(self.image.segments, start)[:size]
        return self.file.data[place.start : place.stop]

    def _decode(self, start: int, size: int) -> Iterator[Instruction]:
        return decode(self.image.arch, self._bytes(start, size), start)

    def _unsized(self, start: int) -> Iterator[Instruction]:
        """Yield the code up to the first way out that no conditional branch leads past."""
        later = self.program.starts[bisect(self.program.starts, start) :][:1]
        end = min([start + MAX_UNSIZED, *later])
        reach, after_call = start, False
        for each in self._decode(start, end - start):
            step, target = step_of(each), _direct_target(each)
            if after_call and step == Step.PADDING and each.address > reach:
                return
            yield each
            after_call = step == Step.CALL
            if step == Step.BRANCH and target is not None and target < end:
                reach = max(reach, target)
            callee = self._destination(each, {}) if after_call else None
            leaves = step in (Step.STOP, Step.JUMP) or NEVER_RETURNS.fullmatch(str(callee))
            if leaves and each.address >= reach:
                return

    def _read(self, start: int, size: int, code: list[Instruction]) -> Body:
        body, end = Body(), start + sum(each.size for each in code)
        if self._bytes(end, max(0, start + size - end)).strip(b"\0"):
            body.lacks(f"the bytes at va {end:#x} cannot be decoded")
        places = {each.address: index for index, each in enumerate(code)}
        loaded = self._follow_pages(code, places, body) if self.image.arch == "arm64" else {}
        for each in code:
            step = step_of(each)
            if step not in (Step.CALL, Step.JUMP, Step.BRANCH):
                body.references.update(self._addresses(each))
                continue
            if (target := _direct_target(each)) is None:
                body.references.update(self._addresses(each))
            elif start <= target < end and step != Step.CALL:
                if target not in places:
                    body.lacks(f"the jump at va {each.address:#x} leads into an instruction")
                continue
            self._transfer(body, each, self._destination(each, loaded))
        slots = self.program.slots
        body.references |= {to for at in body.references if isinstance(to := slots.get(at), int)}
        return body

    def _transfer(self, body: Body, instruction: Instruction, to: int | str | None) -> None:
        """Note a call, or a jump that leaves the function."""
        target = _direct_target(instruction)
        if to is None or to in self._pickers:
            body.doubt = f"the {instruction.mnemonic} at va {instruction.address:#x} is indirect"
        if target is not None and to == target and step_of(instruction) != Step.CALL:
            body.jumps.add(target)
            if target not in self.program.sizes:
                return
        body.callees.update(each for each in (target, to) if each is not None)

    def _destination(self, instruction: Instruction, loaded: dict[int, int]) -> int | str | None:
        """Return where it leads, through any stub. `loaded` has the slots of ARM64's branches."""
        if (target := _direct_target(instruction)) is not None:
            return self.forward(target)
        if FIXED_SLOT.fullmatch(instruction.operands):
            slot = next(self._addresses(instruction), -1)
        else:
            slot = loaded.get(instruction.address, -1)
        to = self.program.slots.get(slot) or None
        if isinstance(to, int) and slot in self.program.relocated:
            self._pickers.add(to)
        return to

    def forward(self, address: int) -> int | str | None:
        """Return where the stub at this address leads, or the address if there is no stub."""
        if address not in self._forwards:
            self._forwards[address] = self._through_stub(address)
        return self._forwards[address]

    def _through_stub(self, address: int) -> int | str | None:
        program = self.program
        # Other stubs stand among the functions, and in a PE file they have names too.
        is_named = address in program.names and self.image.format != "PE"
        is_stub = program.is_stub(address)
        if not is_stub and (is_named or program.sizes.get(program.owner(address) or 0)):
            return address
        code: list[Instruction] = []
        for each in self._decode(address, STUB_BYTES):
            code.append(each)
            if step_of(each) == Step.JUMP:
                loaded = self._follow_pages(code, {}, Body())
                return None if _direct_target(each) else self._destination(each, loaded)
            if each.mnemonic not in ("endbr64", "endbr32", "bti", "adrp", "ldr", "add"):
                break
        return None if is_stub else address

    def _addresses(self, instruction: Instruction) -> Iterator[int]:
        """Yield the addresses that stand in the instruction itself."""
        address, size, mnemonic, operands = instruction
        if self.image.arch == "arm64":
            if mnemonic == "adr" or (mnemonic.startswith("ldr") and "[" not in operands):
                yield int(operands.rpartition("#")[2], 0)
            return
        if relative := RELATIVE.search(operands):
            yield address + size + int(relative[1] + relative[2], 0)
            operands = operands[relative.end() :]
        if self.image.base:  # Otherwise the code may be loaded anywhere, and these are numbers.
            yield from (int(each, 16) for each in ABSOLUTE.findall(operands))

    def _follow_pages(
        self, code: list[Instruction], places: dict[int, int], body: Body
    ) -> dict[int, int]:
        """Note the addresses that ARM64 code builds in two steps, a page and then an offset.

        Returns the slot from which each branch to a register has just loaded its target.
        """
        loaded = {}
        for index, each in enumerate(code):
            if each.mnemonic != "adrp":
                continue
            register, _, page = each.operands.partition(", #")
            body.pages.add(int(page, 0))
            use = re.compile(rf"\w+, {register}, #(\w+)$|.*\[{register}(?:, #(\w+))?\]$")
            for at in _while_held(code, places, index, register):
                user = code[at]
                found = use.match(user.operands)
                if not found or (found[1] and user.mnemonic != "add"):
                    continue
                body.references.add(address := int(page, 0) + int(found[1] or found[2] or "0", 0))
                if user.mnemonic == "ldr" and (branch := _branch_after(code, at)) is not None:
                    loaded[branch] = address
        return loaded


def _direct_target(instruction: Instruction) -> int | None:
    last = instruction.operands.rpartition(", ")[2].lstrip("#")
    return int(last, 0) if last[:1].isdigit() and last.isalnum() else None


def _writes(instruction: Instruction, register: str) -> bool:
    if step_of(instruction) == Step.CALL:
        return register in ("x0", "x1")
    written = instruction.operands.split(", ")[: 2 if instruction.mnemonic[:3] == "ldp" else 1]
    named = register in written or "w" + register[1:] in written
    return named and not KEEPS_REGISTER.match(instruction.mnemonic)


def _while_held(
    code: list[Instruction], places: dict[int, int], first: int, register: str
) -> Iterator[int]:
    """Yield the index of each instruction that the value put in the register can reach."""
    pending, seen = [first + 1], set()
    while pending:
        index = pending.pop()
        if index in seen or index >= len(code):
            continue
        seen.add(index)
        yield index
        step = step_of(code[index])
        if step in (Step.JUMP, Step.BRANCH):
            pending.append(places.get(_direct_target(code[index]) or -1, len(code)))
        if step not in (Step.JUMP, Step.STOP) and not _writes(code[index], register):
            pending.append(index + 1)


def _branch_after(code: list[Instruction], load: int) -> int | None:
    """Return the address of the branch that at once uses the register which was just loaded."""
    register = code[load].operands.partition(",")[0]
    for each in code[load + 1 : load + 4]:
        if each.mnemonic in ("br", "blr") and each.operands == register:
            return each.address
        if step_of(each) != Step.NEXT or _writes(each, register):
            break
    return None
