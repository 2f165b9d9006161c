"""`prove_equiv`: whether two expressions are equal for every input, by the solver z3."""

from __future__ import annotations

import ast
from functools import partial
from typing import Any

from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from ..weight import variety
from .engines import need
from .expression import OPERATORS, Expression

MAX_BITS = 512
# z3's own count of its work, so that a verdict does not depend on the machine's load.
MAX_WORK = 2 * 10**7
MAX_MILLISECONDS = 60_000
# A proof says nothing about any file.
WORTH = 0.5


def prove_equiv(claim: Claim) -> Finding:
    first, second = _side(claim, "a", "expr"), _side(claim, "b", "candidate")
    bits = claim.bounded("bits", 64, MAX_BITS)
    arity = max(first.arity, second.arity)
    if claim.has("args") and claim.integer("args") < arity:
        raise Undecided(f"the expressions use x{arity - 1}, which is more than args allows")
    z3 = need("z3")
    variables = [z3.BitVec(f"x{index}", bits) for index in range(arity)]
    a, a_defined = _formula(first, variables, bits)
    b, b_defined = _formula(second, variables, bits)
    pair = f"{quoted(first.text)} and {quoted(second.text)}"
    if (model := _solve(z3.And(a != b, a_defined, b_defined))) is not None:
        *inputs, left, right = (
            hex(model.eval(term, model_completion=True).as_long()) for term in (*variables, a, b)
        )
        detail = f"{pair} differ in {bits} bits: ({', '.join(inputs)}) gives {left} and {right}"
        witness = {"input": inputs, "a": left, "b": right}
        return Finding(False, detail, {"counterexample": witness}, strength="proven")
    if _solve(a_defined != b_defined) is not None or _solve(a_defined) is None:
        raise Undecided(f"{pair} do not differ, but for some inputs one of them divides by zero")
    spelt = frozenset(ast.unparse(each.tree) for each in (first, second))
    weight = WORTH * variety("".join(spelt).encode()) if len(spelt) > 1 else 0.0
    detail = f"{pair} are equal for every input of {bits} bits"
    return Finding(True, detail, {"bits": bits}, weight, strength="proven", fact=spelt)


def _side(claim: Claim, name: str, alias: str) -> Expression:
    if claim.has(name) == claim.has(alias):
        raise Undecided(f"prove_equiv needs either {name} or {alias}")
    return Expression(claim, name if claim.has(name) else alias)


def _formula(expression: Expression, variables: list[Any], bits: int) -> tuple[Any, Any]:
    """Return it as an unsigned bit vector, and the condition that none of its divisors is zero."""
    z3, conditions = need("z3"), []
    if too_wide := [each for each in expression.constants if each >> bits]:
        raise Undecided(f"the constant {quoted(hex(too_wide[0]))} does not fit in {bits} bits")

    def divide(operation: Any, dividend: Any, divisor: Any) -> Any:
        conditions.append(divisor != 0)
        return operation(dividend, divisor)

    def vector(value: Any) -> Any:
        return z3.BitVecVal(int(value), bits) if isinstance(value, int) else value

    unsigned = {
        **OPERATORS,
        ast.RShift: z3.LShR,
        ast.FloorDiv: partial(divide, z3.UDiv),
        ast.Mod: partial(divide, z3.URem),
    }
    return expression.value(variables, unsigned, vector), z3.And(conditions)


def _solve(condition: Any) -> Any:
    """Return a model that meets the condition, or None if there is none."""
    z3 = need("z3")
    # Multiplying out settles most identities of arithmetic, which are hopeless bit by bit.
    if z3.is_false(z3.simplify(condition, som=True)):
        return None
    solver = z3.Then("simplify", "bit-blast", "sat").solver()
    solver.set(rlimit=MAX_WORK, timeout=MAX_MILLISECONDS)
    solver.add(condition)
    answer = solver.check()
    if answer == z3.unknown:
        raise Undecided("the solver reached its limit; try fewer bits, or the expression in parts")
    return solver.model() if answer == z3.sat else None
