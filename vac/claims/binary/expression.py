"""Integer expressions over x0, x1 and so on. They are parsed, and never evaluated as Python."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..claim import Claim, quoted
from ..finding import Undecided

MAX_LENGTH = 2**13
VARIABLE = re.compile(r"x([0-9]|[1-5][0-9])?")  # A plain x is x0.

Operators = Mapping[type[ast.AST], Callable[..., Any]]
OPERATORS: Operators = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Invert: operator.invert,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class Expression:
    """The expression in one field of a claim. `arity` is one more than its highest variable."""

    def __init__(self, claim: Claim, field: str) -> None:
        self.text = claim.text(field).strip()
        if len(self.text) > MAX_LENGTH:
            raise Undecided(f"{field} is longer than the limit of {MAX_LENGTH} characters")
        try:
            self.tree = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError):
            raise Undecided(f"{field} is not an expression: {quoted(self.text)}") from None
        self.arity = 0
        self.constants: list[int] = []
        for node in ast.walk(self.tree):
            match node:
                case ast.Name(name) if VARIABLE.fullmatch(name):
                    self.arity = max(self.arity, _position(name) + 1)
                case ast.Constant(int(value)):
                    self.constants.append(value)
                case ast.BinOp(op=op) | ast.UnaryOp(op=op) if type(op) in OPERATORS:
                    pass
                case ast.expr():
                    raise Undecided(
                        f"{field} has {quoted(ast.get_source_segment(self.text, node))}; it may "
                        "have integers, x0, x1 and so on, and + - * // % << >> & | ^ ~"
                    )

    def value(
        self, arguments: Sequence[Any], operators: Operators, number: Callable[[Any], Any]
    ) -> Any:
        """Work it out with these operators. Each constant and result goes through `number`."""

        def visit(node: ast.expr) -> Any:
            match node:
                case ast.BinOp(left, op, right):
                    return number(operators[type(op)](visit(left), visit(right)))
                case ast.UnaryOp(op, operand):
                    return number(operators[type(op)](visit(operand)))
                case ast.Name(name):
                    return arguments[_position(name)]
                case ast.Constant(value):
                    return number(value)

        return visit(self.tree)


def _position(variable: str) -> int:
    return int(variable[1:] or 0)
