"""`emulate_result`: what machine code leaves in the registers, found by running it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

from ..claim import INTEGER, Claim, quoted
from ..finding import Finding, Undecided
from ..target import File
from ..weight import variety
from .disassembly import USUAL_BASE, Step, architecture, claimed_arch, decode, step_of
from .emulator import STACK, Code, Emulator
from .formats import address_of, image, is_image, pointed_at
from .image import Segment
from .program import read_program
from .raw import MAX_BYTES, hex_field

MAX_STEPS = 10**6


def emulate_result(claim: Claim) -> Finding:
    expected = {} if claim.observing else claim.fields["expect_registers"]
    if not isinstance(expected, Mapping) or not (expected or claim.observing):
        raise Undecided('expect_registers must give at least one value, as {"rax": 42}')
    emulator = Emulator(claimed_code(claim, "x86_64"))
    names = [str(name) for name in expected] or emulator.convention.general
    emulator.run(claim.bounded("max_steps", 1000, MAX_STEPS), {}, ())
    actual = {name: emulator.read(name) for name in names}
    evidence = {"actual": {name: hex(value) for name, value in actual.items()}}
    leaves = f"{emulator.code.label} leaves "
    for name, value in expected.items():
        wanted = wrapped(value, emulator.width(name), name)
        if actual[name] != wanted and STACK.start <= actual[name] <= STACK.stop:
            raise Undecided(f"{leaves}in {name} an address that the emulator chose", **evidence)
        if actual[name] != wanted:
            detail = f"{leaves}{actual[name]:#x} in {name}, not {wanted:#x}"
            return Finding(False, detail, evidence, strength="tested")
    listed = [f"{value:#x} in {name}" for name, value in actual.items() if value or expected]
    detail = leaves + (", ".join(listed) or "0 in every register")
    weight = code_weight(claim, emulator) if any(actual.values()) else 0.0
    return Finding(True, detail, evidence, weight, strength="tested", fact=emulator.code.label)


def claimed_code(claim: Claim, default_arch: str) -> Code:
    """Return the code that the claim gives, or points at amid the rest of its file."""
    if claim.has("code") == claim.has("offset"):
        raise Undecided("the claim needs either offset or code")
    if claim.has("code"):
        return inline_code(claim, "code", claimed_arch(claim) or default_arch)
    file = claim.file()
    arch, offset = architecture(claim, file, pointed_at(claim, file, 1), default_arch)
    linked = file if is_image(file) and image(file).segments else None
    segments = image(file).segments if linked else _as_stored(file)
    own = address_of(segments, offset)
    if own is None:
        raise Undecided(f"{file.label} loads nothing from offset {offset:#x}")
    start = claim.integer("base") if claim.has("base") else own if linked else USUAL_BASE
    moved = [each._replace(address=each.address + start - own) for each in segments]
    end = None if linked else start + file.size - offset
    if claim.has("length"):
        length = claim.bounded("length", 0, MAX_BYTES)
        steps = [step_of(each) for each in decode(arch, file.data[offset : offset + length], start)]
        # A function runs until it returns, since what follows it may be one that it calls.
        if Step.STOP not in steps and steps[-1:] != [Step.JUMP]:
            end = start + min(length, file.size - offset)
    label = f"the code at offset {offset:#x} of {file.label}"
    return Code(label, arch, file.data, moved, start, end, linked, start - own)


def _as_stored(file: File) -> list[Segment]:
    """Return all of a file that is not linked, but for the places that a linker would fill in."""
    if is_image(file) and image(file).format != "ELF":
        raise Undecided(f"{file.label} is not linked, so its code cannot run yet")
    holes = sorted(file.view(read_program).relocated) if is_image(file) else []
    pieces = pairwise([-1, *holes, file.size])
    return [Segment(hole + 1, hole + 1, end - hole - 1, writable=True) for hole, end in pieces]


def inline_code(claim: Claim, field: str, arch: str) -> Code:
    data, start = (
        hex_field(claim, field),
        claim.integer("base") if claim.has("base") else USUAL_BASE,
    )
    segments = [Segment(start, 0, len(data), writable=True)]
    return Code(f"the {field.replace('_', ' ')}", arch, data, segments, start, start + len(data))


def code_weight(claim: Claim, emulator: Emulator) -> float:
    """Code that the claim itself supplies says nothing about any file."""
    ran = b"".join(emulator.code.read(at, each.size) for at, each in emulator.executed.items())
    return variety(ran) if claim.files else 0.0


def wrapped(value: object, bits: int, what: str) -> int:
    """Return a claim's integer as a register holds it, a negative one in two's complement."""
    if isinstance(value, str) and INTEGER.fullmatch(value.strip()):
        value = int(value, 0)
    if type(value) is not int:
        raise Undecided(f'{what} must be an integer, as -1 or "0x1f", not {quoted(value)}')
    return value + 2**bits if -(2 ** (bits - 1)) <= value < 0 else value
