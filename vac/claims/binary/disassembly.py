"""Machine code as capstone lists it, and the instruction set that a claim means."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from ..claim import Claim
from ..finding import Undecided
from ..target import File
from .engines import need
from .formats import THUMB_BIT, entry_offset, image, is_image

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
    **dict.fromkeys(("x64", "amd64", "x86-64", "x86_64_ms"), "x86_64"),
    "aarch64": "arm64",
}
# capstone decodes all that it is given before it yields the first instruction.
BATCH = 256
LONGEST_INSTRUCTION = 15
USUAL_BASE = 0x1000


class Instruction(NamedTuple):
    address: int
    size: int
    mnemonic: str
    operands: str


class Step(Enum):
    """Where control goes after an instruction. Each value is a pattern of the mnemonics."""

    CALL = r"l?call|bl|blr\w*"
    JUMP = r"l?jmp|b|br|bra[ab]z?|bx"
    BRANCH = r"j\w+|loop\w*|xbegin|b\.\w+|[ct]bn?z"
    STOP = r"ret\w*|hlt|ud[012]|brk"
    PADDING = r"nop|int3|udf"
    NEXT = r".*"


def step_of(instruction: Instruction) -> Step:
    return _step(instruction.mnemonic)


@cache
def _step(mnemonic: str) -> Step:
    without_prefix = mnemonic.rpartition(" ")[2]
    return next(step for step in Step if re.fullmatch(step.value, without_prefix))


def decode(arch: str, code: bytes, address: int) -> Iterator[Instruction]:
    """Yield the instructions in `code`, up to the first bytes that are none."""
    decoder, at = _decoder(arch), 0
    while window := code[at : at + BATCH * LONGEST_INSTRUCTION]:
        batch = list(map(Instruction._make, decoder.disasm_lite(window, address + at, BATCH)))
        yield from batch
        if len(batch) < BATCH:
            return
        at = batch[-1].address + batch[-1].size - address


def _decoder(arch: str) -> Any:
    capstone = need("capstone")
    family, mode, _ = ENGINES[arch]
    return capstone.Cs(getattr(capstone, f"CS_ARCH_{family}"), getattr(capstone, f"CS_MODE_{mode}"))


def claimed_arch(claim: Claim) -> str | None:
    return ARCH_NAMES[claim.choice("arch", ARCH_NAMES)] if claim.has("arch") else None


def architecture(
    claim: Claim, file: File, offset: int, default: str | None = None
) -> tuple[str, int]:
    """Return the instruction set, and the offset without the low bit that marks Thumb code."""
    arch = claimed_arch(claim)
    own = image(file).arch if is_image(file) else arch or default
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
