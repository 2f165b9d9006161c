"""`instructions`: what the code at an offset is, by capstone, for the file's own architecture."""

from __future__ import annotations

from collections.abc import Callable

from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from ..weight import rarity
from .disassembly import LONGEST_INSTRUCTION, USUAL_BASE, Instruction, architecture, decode
from .formats import address_of, image, is_image, pointed_at
from .spelling import same_mnemonic, same_operands

MAX_INSTRUCTIONS = 256
MAX_LENGTH = 2**12
WINDOW = 64
SHOWN_AT_LEAST = 8
FULL_TERMS = 8


def instructions(claim: Claim) -> Finding:
    mnemonics, operands = ([], {}) if claim.observing else _claimed(claim)
    exact = claim.choice("mode", ("exact", "contains"), "exact") == "exact"
    enough = max(len(mnemonics), SHOWN_AT_LEAST) * LONGEST_INSTRUCTION
    length = claim.bounded("length", enough if exact else WINDOW, MAX_LENGTH)
    file = claim.file()
    arch, offset = architecture(claim, file, pointed_at(claim, file, 1))
    address = address_of(image(file).segments, offset) if is_image(file) else None
    base = claim.integer("base") if claim.has("base") else address or offset
    code = list(decode(arch, file.data[offset : offset + length], base % 2**64))
    complete = (
        sum(each.size for each in code) > min(length, file.size - offset) - LONGEST_INSTRUCTION
    )
    if exact and not (claim.observing and claim.has("length")):
        code = code[: max(len(mnemonics), SHOWN_AT_LEAST)]
    # A branch target may have been given as an offset, an RVA, or from reverify's usual base.
    shifts = {base - offset, base - USUAL_BASE, image(file).base if address else 0} - {0}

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
    if claim.observing:
        return Finding(True, detail, evidence)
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
