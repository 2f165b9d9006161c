"""`behavior_equiv`: whether machine code gives the same results as an expression or other code."""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from typing import Any

from ...errors import plural
from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from .disassembly import Step, step_of
from .emulation import MAX_STEPS, claimed_code, code_weight, inline_code, wrapped
from .emulator import Emulator, Fault
from .expression import OPERATORS, Expression
from .formats import image
from .registers import WINDOWS_ARGUMENTS

MAX_INPUTS, RANDOM_INPUTS, MAX_FAULTS = 2**12, 32, 24
MAX_ARGUMENTS, MAX_SHIFT = 8, 2**12
UNSET = 0x5A3C_96E1  # Any value that code is unlikely to work out.
NUMBER = re.compile(r"\b(?:0x[0-9a-f]+|[1-9][0-9]*)\b")

Arguments = tuple[int, ...]
Function = Callable[[Arguments], int]


@dataclass(frozen=True)
class Candidate:
    """What the original is compared with. It needs at least `arity` arguments."""

    name: str
    readings: list[Function]
    arity: int = 0
    constants: Sequence[int] = ()


def behavior_equiv(claim: Claim) -> Finding:
    if claim.has("expr") == claim.has("candidate_code"):
        raise Undecided("behavior_equiv needs either expr or candidate_code")
    registers = claim.texts("arg_regs") if claim.has("arg_regs") else []
    only_32_bits = claim.fields.get("bits") == 32 and {each[:1] for each in registers} == {"e"}
    original = Emulator(claimed_code(claim, "x86" if only_32_bits else "x86_64"))
    code, emulators = original.code, [original]
    bits = claim.bounded("bits", original.convention.bits, original.convention.bits)
    registers = registers or _argument_registers(claim, original)
    if claim.has("expr"):
        candidate = _from_expression(Expression(claim, "expr"), bits)
    else:
        emulators.append(Emulator(inline_code(claim, "candidate_code", code.arch)))
        candidate = Candidate("candidate_code", [_function(claim, emulators[1], registers, bits)])
    most = len(registers) or MAX_ARGUMENTS
    arity = claim.integer("args") if claim.has("args") else candidate.arity or min(2, most)
    if not candidate.arity <= arity <= most:
        raise Undecided(f"expr must use only the first args arguments, of {most} at most")
    if claim.has("inputs"):
        inputs = _given(claim, bits, candidate.arity, most)
    else:
        inputs = _chosen(emulators, candidate.constants, bits, arity, most)
    comparison = Comparison(_function(claim, original, registers, bits), candidate.readings)
    if witness := comparison.witness(inputs):
        detail = (
            f"{code.label} differs from {candidate.name}: for ({', '.join(witness['input'])}) "
            f"it gives {witness['original']}, not {witness['candidate']}"
        )
        low_bits = {int(witness[side], 16) % 2**32 for side in ("original", "candidate")}
        if len(low_bits) == 1 and not claim.has("bits"):
            detail += '; if it works on int, give "bits": 32'
        return Finding(False, detail, {"counterexample": witness}, strength="tested")
    tested = comparison.tested
    scope = plural(tested, "given input" if claim.has("inputs") else "input")
    detail = f"{code.label} agrees with {candidate.name} in {bits} bits on {scope}"
    is_a_copy = any(each.code.data in code.data for each in emulators[1:])
    weight = 0.0 if is_a_copy else code_weight(claim, original) * min(1, tested / RANDOM_INPUTS)
    return Finding(True, detail, {"tested": tested}, weight, strength="tested", fact=code.label)


@dataclass
class Comparison:
    """`readings` are those of the candidate that have agreed with the original so far."""

    original: Function
    readings: list[Function]
    tested: int = 0

    def witness(self, inputs: Iterator[Arguments]) -> dict[str, Any] | None:
        """Return an input that rules out the last reading, or None if one agrees on them all."""
        faults = []
        for arguments in inputs:
            given = [hex(each) for each in arguments]
            try:
                difference = self._try(arguments)
            except Fault as fault:
                faults.append(f"for ({', '.join(given)}), {fault}")
                if len(faults) == MAX_FAULTS:
                    break
            else:
                if not self.readings:
                    return {"input": given, **difference}
        if faults or not self.tested:
            cause = faults[0] if faults else "neither has a value for any input"
            raise Undecided(f"no difference was found, but {cause}; inputs can narrow the claim")
        return None

    def _try(self, arguments: Arguments) -> dict[str, str]:
        values = {}
        for reading in self.readings:
            with suppress(ZeroDivisionError, ValueError):
                values[reading] = reading(arguments)
        if not values:
            try:
                self.original(arguments)
            except Fault:  # The two agree that there is no value.
                return {}
            raise Fault("expr divides by zero")
        actual = self.original(arguments)
        self.tested += 1
        self.readings = [each for each in self.readings if values.get(each, actual) == actual]
        return {"original": hex(actual), "candidate": hex(next(iter(values.values())))}


def _argument_registers(claim: Claim, emulator: Emulator) -> list[str]:
    linked = emulator.code.linked
    on_windows = image(linked).format == "PE" if linked else claim.fields.get("arch") == "x86_64_ms"
    if on_windows and emulator.code.arch == "x86_64":
        return WINDOWS_ARGUMENTS
    return emulator.convention.arguments


def _function(claim: Claim, emulator: Emulator, registers: list[str], bits: int) -> Function:
    """Return the code as a function. Without registers, its arguments go on the stack."""
    numbers = [emulator.register(name) for name in registers]
    result = claim.text("ret_reg", emulator.convention.result)
    max_steps = claim.bounded("max_steps", 5000, MAX_STEPS // 10)

    def run(arguments: Arguments, preset: dict[int, int]) -> int:
        given = dict(zip(numbers, arguments, strict=False))
        emulator.run(max_steps, preset | given, () if numbers else arguments)
        return emulator.read(result)

    def call(arguments: Arguments) -> int:
        value = run(arguments, {})
        # Registers start at 0, so a function that returns a float or nothing seems to return 0.
        if value == 0 and run(arguments, {emulator.register(result): UNSET}) == UNSET:
            raise Fault(f"{emulator.code.label} returns no integer in {result}")
        return value % (1 << bits)

    return call


def _from_expression(expression: Expression, bits: int) -> Candidate:
    """Read it in two ways: with every step cut to `bits`, and with only the result cut."""
    limit = 1 << bits
    operators = {**OPERATORS, ast.LShift: lambda value, by: value << min(by, MAX_SHIFT)}

    def evaluate(number: Callable[[int], int], arguments: Arguments) -> int:
        return int(expression.value(arguments, operators, number) % limit)

    readings: list[Function] = [partial(evaluate, lambda n: n % limit), partial(evaluate, int)]
    return Candidate(quoted(expression.text), readings, expression.arity, expression.constants)


def _given(claim: Claim, bits: int, least: int, most: int) -> Iterator[Arguments]:
    rows = claim.fields["inputs"]
    if not isinstance(rows, list | tuple) or not 0 < len(rows) <= MAX_INPUTS:
        raise Undecided(f"inputs must be from 1 to {MAX_INPUTS} lists of arguments, as [[1, 2]]")
    for row in rows:
        values = row if isinstance(row, list | tuple) else [row]
        if not least <= len(values) <= most:
            raise Undecided(f"each input must have from {least} to {most} arguments")
        yield tuple(wrapped(value, bits, "an input") % (1 << bits) for value in values)


def _chosen(
    emulators: list[Emulator], constants: Sequence[int], bits: int, arity: int, count: int
) -> Iterator[Arguments]:
    """Yield small and random inputs, then extreme ones and those that the code's numbers suggest.

    Some have all `count` values, so that code which reads more than `arity` is found out.
    """
    rng, limit = random.Random(0), 1 << bits

    def drawn(size: int, width: int) -> Arguments:
        return tuple(rng.getrandbits(min(width, bits)) for _ in range(size))

    yield from (drawn(arity, width) for width in (2, 3, 4, 5, 8, 16))
    yield from (
        drawn(arity, rng.choice((bits, rng.randint(1, bits)))) for _ in range(RANDOM_INPUTS)
    )
    yield from (drawn(count, width) for width in (4, bits))
    edges = {0, 1, 2, -1, limit // 2, limit // 2 - 1, 2**31, 2**32 - 1, 2**32}
    others, seen, known = drawn(arity, bits), set[Arguments](), 0
    # An input that reaches new code brings that code's numbers in.
    while (reached := sum(len(each.executed) for each in emulators)) > known:
        known = reached
        numbers = {*constants, *(number for each in emulators for number in _numbers(each))}
        near = {value + step for value in numbers for step in (-1, 0, 1)}
        values = sorted({value % limit for value in edges | near | {-each for each in numbers}})
        rows = [(*others[:at], value, *others[at + 1 :]) for value in values for at in range(arity)]
        together = product(sorted({value % limit for value in numbers | {0, -1}}), repeat=arity)
        rows += [*islice(together, MAX_INPUTS // 4), *((value,) * count for value in values)]
        for row in rows:
            if len(seen) < MAX_INPUTS and row not in seen:
                seen.add(row)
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
