"""`emulate_result` and `behavior_equiv`: what machine code computes, found by running it."""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, product

from ..claim import INTEGER, Claim, quoted
from ..finding import Finding, Undecided
from ..weight import variety
from .disassembly import USUAL_BASE, Step, architecture, claimed_arch, decode, step_of
from .emulator import STACK, Code, Emulator, Fault
from .expression import OPERATORS, Expression
from .formats import address_of, image, is_image, pointed_at
from .image import Segment
from .raw import MAX_BYTES, hex_field

MAX_STEPS = 10**6
MAX_INPUTS, RANDOM_INPUTS, MAX_FAULTS = 2**12, 32, 24
MAX_ARGUMENTS, MAX_SHIFT = 8, 2**12
WINDOWS_ARGUMENTS = ["rcx", "rdx", "r8", "r9"]
NUMBER = re.compile(r"\b(?:0x[0-9a-f]+|[1-9][0-9]*)\b")
# x86's and ARM64's names for a part of a register.
WIDTHS = {8: r"[a-d][lh]|[sdb][ip]l|r\d+b", 16: r"[a-d]x|[sdb][ip]|r\d+w", 32: r"e\w+|r\d+d|w\d+"}

Arguments = tuple[int, ...]
Function = Callable[[Arguments], int]


def emulate_result(claim: Claim) -> Finding:
    expected = {} if claim.observing else claim.fields["expect_registers"]
    if not isinstance(expected, Mapping) or not (expected or claim.observing):
        raise Undecided('expect_registers must give at least one value, as {"rax": 42}')
    emulator = Emulator(_code(claim, "x86_64"))
    names = [str(name) for name in expected] or emulator.convention.registers.split()
    emulator.run(claim.bounded("max_steps", 1000, MAX_STEPS), {}, ())
    actual = {name: emulator.read(name) for name in names}
    evidence = {"actual": {name: hex(value) for name, value in actual.items()}}
    leaves = f"{emulator.code.label} leaves "
    for name, value in expected.items():
        widths = [bits for bits, form in WIDTHS.items() if re.fullmatch(form, name.lower())]
        wanted = _wrapped(value, min([*widths, emulator.convention.bits]), name)
        if actual[name] != wanted and STACK.start <= actual[name] <= STACK.stop:
            raise Undecided(f"{leaves}in {name} an address that the emulator chose", **evidence)
        if actual[name] != wanted:
            detail = f"{leaves}{actual[name]:#x} in {name}, not {wanted:#x}"
            return Finding(False, detail, evidence, strength="tested")
    listed = [f"{value:#x} in {name}" for name, value in actual.items() if value or expected]
    detail = leaves + (", ".join(listed) or "0 in every register")
    weight = _weight(claim, emulator) if any(actual.values()) else 0.0
    return Finding(True, detail, evidence, weight, strength="tested", fact=emulator.code.label)


def behavior_equiv(claim: Claim) -> Finding:
    if claim.has("expr") == claim.has("candidate_code"):
        raise Undecided("behavior_equiv needs either expr or candidate_code")
    registers = claim.texts("arg_regs") if claim.has("arg_regs") else []
    only_32_bits = claim.fields.get("bits") == 32 and {each[:1] for each in registers} == {"e"}
    original = Emulator(_code(claim, "x86" if only_32_bits else "x86_64"))
    code, emulators = original.code, [original]
    bits = claim.bounded("bits", original.convention.bits, original.convention.bits)
    registers = registers or _argument_registers(claim, original)
    count = len(registers) or MAX_ARGUMENTS
    arity = claim.bounded("args", 1, count) if claim.fields.get("args") else 2
    if claim.has("expr"):
        expression = Expression(claim, "expr")
        if expression.arity > (arity if claim.has("args") else count):
            raise Undecided(f"expr uses x{expression.arity - 1}, which is not among the arguments")
        arity = arity if claim.has("args") else expression.arity
        name, constants = quoted(expression.text), expression.constants
        readings = _readings(expression, bits)
    else:
        emulators.append(Emulator(_inline(claim, "candidate_code", code.arch)))
        name, constants = "candidate_code", []
        readings = [_function(claim, emulators[1], registers, bits)]
    if claim.has("inputs"):
        inputs, scope = _given(claim, bits, count), "the given"
    else:
        inputs, scope = _chosen(emulators, constants, bits, min(arity, count), count), "chosen"
    tested, witness = _compare(_function(claim, original, registers, bits), readings, inputs)
    if witness:
        detail = f"{code.label} differs from {name}: for ({', '.join(witness['input'])}) it gives "
        detail += f"{witness['original']}, not {witness['candidate']}"
        return Finding(False, detail, {"counterexample": witness}, strength="tested")
    detail = f"{code.label} agrees with {name} in {bits} bits on {tested} inputs ({scope} ones)"
    weight = _weight(claim, original) * min(1.0, tested / RANDOM_INPUTS)
    if len(emulators) > 1 and emulators[1].code.data in code.data:
        weight = 0.0
    return Finding(True, detail, {"tested": tested}, weight, strength="tested", fact=code.label)


def _code(claim: Claim, default_arch: str) -> Code:
    """Return the code that the claim gives, or points at amid the rest of its file."""
    if claim.has("code") == claim.has("offset"):
        raise Undecided("the claim needs either offset or code")
    if claim.has("code"):
        return _inline(claim, "code", claimed_arch(claim) or default_arch)
    file = claim.file()
    arch, offset = architecture(claim, file, pointed_at(claim, file, 1), default_arch)
    linked = file if is_image(file) and image(file).segments else None
    segments = image(file).segments if linked else [Segment(0, 0, file.size, writable=True)]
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


def _inline(claim: Claim, field: str, arch: str) -> Code:
    data, start = (
        hex_field(claim, field),
        claim.integer("base") if claim.has("base") else USUAL_BASE,
    )
    segments = [Segment(start, 0, len(data), writable=True)]
    return Code(f"the {field.replace('_', ' ')}", arch, data, segments, start, start + len(data))


def _weight(claim: Claim, emulator: Emulator) -> float:
    """Code that the claim itself supplies says nothing about any file."""
    ran = b"".join(emulator.code.read(at, each.size) for at, each in emulator.executed.items())
    return variety(ran) if claim.files else 0.0


def _wrapped(value: object, bits: int, what: str) -> int:
    """Return a claim's integer as a register holds it, a negative one in two's complement."""
    if isinstance(value, str) and INTEGER.fullmatch(value.strip()):
        value = int(value, 0)
    if type(value) is not int:
        raise Undecided(f'{what} must be an integer, as -1 or "0x1f", not {quoted(value)}')
    return value + 2**bits if -(2 ** (bits - 1)) <= value < 0 else value


def _argument_registers(claim: Claim, emulator: Emulator) -> list[str]:
    linked = emulator.code.linked
    on_windows = image(linked).format == "PE" if linked else claim.fields.get("arch") == "x86_64_ms"
    if on_windows and emulator.code.arch == "x86_64":
        return WINDOWS_ARGUMENTS
    return emulator.convention.arguments.split()


def _function(claim: Claim, emulator: Emulator, registers: list[str], bits: int) -> Function:
    """Return the code as a function. Without registers, its arguments go on the stack."""
    numbers = [emulator.register(name) for name in registers]
    result = claim.text("ret_reg", emulator.convention.result)
    max_steps = claim.bounded("max_steps", 5000, MAX_STEPS // 10)

    def call(arguments: Arguments) -> int:
        stacked = () if numbers else arguments
        emulator.run(max_steps, dict(zip(numbers, arguments, strict=False)), stacked)
        return emulator.read(result) % (1 << bits)

    return call


def _readings(expression: Expression, bits: int) -> list[Function]:
    """Return it with every step cut to `bits`, and with only the result cut, as in Python."""
    limit = 1 << bits
    operators = {**OPERATORS, ast.LShift: lambda value, by: value << min(by, MAX_SHIFT)}

    def evaluate(number: Callable[[int], int], arguments: Arguments) -> int:
        return int(expression.value(arguments, operators, number) % limit)

    return [partial(evaluate, lambda value: value % limit), partial(evaluate, int)]


def _given(claim: Claim, bits: int, count: int) -> Iterator[Arguments]:
    rows = claim.fields["inputs"]
    if not isinstance(rows, list | tuple) or not 0 < len(rows) <= MAX_INPUTS:
        raise Undecided(f"inputs must be from 1 to {MAX_INPUTS} lists of arguments, as [[1, 2]]")
    for row in rows:
        values = row if isinstance(row, list | tuple) else [row]
        if len(values) > count:
            raise Undecided(f"an input has more than the {count} arguments that can be passed")
        yield tuple(_wrapped(value, bits, "an input") % (1 << bits) for value in values)


def _chosen(
    emulators: list[Emulator], constants: list[int], bits: int, arity: int, count: int
) -> Iterator[Arguments]:
    """Yield small, extreme and random inputs, then those that the code's own numbers suggest.

    Each has `count` values, so that code which reads more than `arity` of them is found out.
    """
    rng, limit = random.Random(0), 1 << bits
    yield from (tuple(rng.randrange(16) % limit for _ in range(count)) for _ in range(8))
    for _ in range(RANDOM_INPUTS):
        widths = [rng.choice((bits, rng.randint(1, bits))) for _ in range(count)]
        yield tuple(map(rng.getrandbits, widths))
    edges = {0, 1, 2, -1, limit // 2, limit // 2 - 1, 2**31, 2**32 - 1, 2**32}
    seen: set[Arguments] = set()
    known = -1
    # An input that reaches new code brings that code's numbers in.
    while known < (known := sum(len(each.executed) for each in emulators)):
        numbers = {*constants, *(number for each in emulators for number in _numbers(each))}
        near = {value + step for value in numbers for step in (-1, 0, 1)}
        values = sorted({value % limit for value in edges | near | {-each for each in numbers}})
        others = [rng.getrandbits(bits) for _ in range(count)]
        rows = [[value] * count for value in values]
        rows += [[*others[:at], v, *others[at + 1 :]] for v in values for at in range(arity)]
        together = product(sorted({value % limit for value in numbers | {0, -1}}), repeat=arity)
        rows += [[*row, *others[arity:]] for row in islice(together, MAX_INPUTS // 4)]
        for row in map(tuple, rows):
            if len(seen) < MAX_INPUTS and (key := row[: max(arity, 1)]) not in seen:
                seen.add(key)
                yield row


def _numbers(emulator: Emulator) -> Iterator[int]:
    """Yield the numbers in the code that has run, other than the targets of its jumps."""
    built: dict[str, int] = {}
    for _, each in sorted(emulator.executed.items()):
        numbers = [int(number, 0) for number in NUMBER.findall(each.operands)]
        if step_of(each) != Step.NEXT or not numbers:
            continue
        # ARM builds a long constant from shifted pieces.
        shift = numbers[-1] % 64 if "lsl" in each.operands else 16 * (each.mnemonic == "movt")
        register, value = each.operands.partition(",")[0], numbers[0] << shift
        adds_a_piece = each.mnemonic in ("movk", "movt")
        built[register] = value | built.get(register, 0) if adds_a_piece else value
        yield from (*numbers, built[register])


def _compare(
    original: Function, readings: list[Function], inputs: Iterator[Arguments]
) -> tuple[int, dict[str, Sequence[str]] | None]:
    """Return how many inputs agreed, and a witness if every reading of the candidate fails."""
    tested, faults, witness = 0, list[str](), None
    for arguments in inputs:
        expected: dict[Function, int] = {}
        try:
            for reading in readings:
                with suppress(ZeroDivisionError, ValueError):
                    expected[reading] = reading(arguments)
            actual = original(arguments)
        except IndexError:
            raise Undecided("an input has fewer arguments than expr uses") from None
        except Fault as fault:
            if expected or "candidate" in str(fault):  # Otherwise both divide by zero.
                faults.append(f"for {quoted([hex(each) for each in arguments])}, {fault}")
            if len(faults) == MAX_FAULTS:
                break
            continue
        if not expected:
            faults.append(f"for {quoted([hex(each) for each in arguments])}, expr has no value")
        for reading, value in expected.items():
            if value != actual:
                readings = [each for each in readings if each is not reading]
                given = [hex(each) for each in arguments]
                found = {"input": given, "original": hex(actual), "candidate": hex(value)}
                witness = witness or found
        if not readings:
            return tested, witness
        tested += 1
    if faults or not tested:
        cause = faults[0] if faults else "neither has a value for any input"
        raise Undecided(f"no difference was found, but {cause}; inputs can narrow the claim")
    return tested, None
