"""`instructions`: what the code at an offset is, by capstone, for the file's own architecture."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from ..target import File
from ..weight import rarity
from .formats import THUMB_BIT, address_of, entry_offset, image, is_image, pointed_at
from .spelling import same_mnemonic, same_operands

INSTALL = "pip install capstone"
MAX_INSTRUCTIONS = 256
MAX_LENGTH = 2**12
LONGEST_INSTRUCTION = 15
WINDOW = 64
SHOWN_AT_LEAST = 8
FULL_TERMS = 8
# capstone's architecture and mode, and the alignment of an instruction.
ENGINES = {
    "x86": ("X86", "32", 1),
    "x86_64": ("X86", "64", 1),
    "arm": ("ARM", "ARM", 4),
    "thumb": ("ARM", "THUMB", 2),
    "arm64": ("ARM64", "ARM", 4),
}
ARCH_NAMES = {
    **{name: name for name in ENGINES},
    **dict.fromkeys(("i386", "x86_32"), "x86"),
    **dict.fromkeys(("x64", "amd64", "x86-64"), "x86_64"),
    "aarch64": "arm64",
}


class Instruction(NamedTuple):
    address: int
    size: int
    mnemonic: str
    operands: str


def engine() -> Any:
    """capstone, or None."""
    try:
        return import_module("capstone")
    except (ImportError, OSError):
        return None


def instructions(claim: Claim) -> Finding:
    mnemonics, operands = _claimed(claim)
    exact = claim.choice("mode", ("exact", "contains"), "exact") == "exact"
    length = max(len(mnemonics), SHOWN_AT_LEAST) * LONGEST_INSTRUCTION if exact else WINDOW
    if claim.has("length") and not 0 < (length := claim.integer("length")) <= MAX_LENGTH:
        raise Undecided(f"length must be from 1 to {MAX_LENGTH} bytes")
    file = claim.file()
    arch, offset = _architecture(claim, file, pointed_at(claim, file, 1))
    address = address_of(image(file), offset) if is_image(file) else None
    code = _decode(arch, file.data[offset : offset + length], address or offset)
    complete = (
        sum(each.size for each in code) > min(length, file.size - offset) - LONGEST_INSTRUCTION
    )
    code = code[: max(len(mnemonics), SHOWN_AT_LEAST)] if exact else code
    shifts = {address - offset, image(file).base} if address else set()

    def agrees(index: int, there: Instruction) -> bool | None:
        answer = same_mnemonic(mnemonics[index], there.mnemonic, there.operands, arch)
        if answer and (said := operands.get(index)) is not None:
            return same_operands(said, there.operands, arch, shifts)
        return answer

    evidence = {
        "offset": offset,
        "arch": arch,
        "actual": [each.mnemonic for each in code],
        "operands": [each.operands for each in code],
    }
    listing = "; ".join(f"{each.mnemonic} {each.operands}".strip() for each in code)
    detail = f"the {arch} code at offset {offset:#x} of {file.label} is {quoted(listing, 300)}"
    holds = (_starts if exact else _contains)(len(mnemonics), code, agrees)
    if holds is None or not code or not (holds or exact or complete):
        cause = "which neither matches the claim as spelt nor rules it out"
        raise Undecided(
            f"{detail}, {cause}"
            if code
            else f"no {arch} instruction can be read at offset {offset:#x} of {file.label}",
            **evidence,
        )
    if not holds:
        said = [f"{name} {operands.get(at, '')}".strip() for at, name in enumerate(mnemonics)]
        return Finding(
            False, f"{detail}, {'not' if exact else 'without'} {quoted('; '.join(said))}", evidence
        )
    end = offset + sum(each.size for each in (code[: len(mnemonics)] if exact else code))
    terms = len({*(each.lower() for each in mnemonics), *operands.values()}) - 1
    weight = min(1.0, terms / FULL_TERMS) * rarity(file, offset, end) / (1 if exact else 2)
    return Finding(
        True, detail, evidence, weight, fact=(offset, end), content=file.data[offset:end]
    )


Agrees = Callable[[int, Instruction], bool | None]


def _starts(count: int, code: list[Instruction], agrees: Agrees) -> bool | None:
    for index, there in enumerate(code[:count]):
        if not (answer := agrees(index, there)):
            return answer
    return True if len(code) >= count else None


def _contains(count: int, code: list[Instruction], agrees: Agrees) -> bool | None:
    """True if they all come in this order, and False if one of them does not come at all."""
    rest = iter(code)
    if all(any(agrees(index, there) for there in rest) for index in range(count)):
        return True
    absent = any(all(agrees(index, there) is False for there in code) for index in range(count))
    return False if absent else None


def _claimed(claim: Claim) -> tuple[list[str], dict[int, str]]:
    """The mnemonics, and by their place the operands that are not null."""
    mnemonics = claim.texts("mnemonics")
    operands = claim.fields["operands"] if claim.has("operands") else []
    if not all(each.strip() for each in mnemonics) or not 0 < len(mnemonics) <= MAX_INSTRUCTIONS:
        raise Undecided(f"mnemonics must name from 1 to {MAX_INSTRUCTIONS} instructions")
    listed = isinstance(operands, list | tuple) and all(isinstance(o, str | None) for o in operands)
    if not listed or len(operands) > len(mnemonics):
        raise Undecided('operands takes one string for each instruction, as "rbp, rsp"')
    return mnemonics, {at: each for at, each in enumerate(operands) if each is not None}


def _architecture(claim: Claim, file: File, offset: int) -> tuple[str, int]:
    """The instruction set, and the offset without the low bit that marks Thumb code."""
    arch = ARCH_NAMES[claim.choice("arch", ARCH_NAMES)] if claim.has("arch") else None
    own = image(file).arch if is_image(file) else arch
    if own is None:
        raise Undecided(f"{file.label} does not state an architecture, so the claim needs arch")
    if own not in ENGINES:
        raise Undecided(f"{file.label} is for {own}; only {', '.join(ENGINES)} can be decoded")
    if own in ("arm", "thumb") and offset & THUMB_BIT:
        own, offset = "thumb", offset - THUMB_BIT
    elif own == "arm" and is_image(file):
        if offset == entry_offset(image(file)):
            own = "thumb" if image(file).entry & THUMB_BIT else "arm"
        elif arch in ("arm", "thumb"):
            own = arch
        else:
            raise Undecided(
                f'{file.label} may mix two instruction sets; give arch "arm" or "thumb"'
            )
    if arch not in (None, own) and (arch, own) != ("arm", "thumb"):
        raise Undecided(f"that code of {file.label} is {own}, not {arch}")
    if offset % ENGINES[own][-1]:
        raise Undecided(f"{own} instructions start at multiples of {ENGINES[own][-1]}")
    return own, offset


def _decode(arch: str, code: bytes, address: int) -> list[Instruction]:
    capstone = engine()
    if capstone is None:
        raise Undecided(f"instructions needs capstone, from the extra `binary`: {INSTALL}")
    family, mode, _ = ENGINES[arch]
    decoder = capstone.Cs(
        getattr(capstone, f"CS_ARCH_{family}"), getattr(capstone, f"CS_MODE_{mode}")
    )
    return [Instruction(*each) for each in decoder.disasm_lite(code, address)] if code else []
