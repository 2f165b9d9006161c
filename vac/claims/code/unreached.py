"""The statements that no input ran. Agreement says nothing about them."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator

from ...errors import shown

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
WORK = (ast.Return, ast.Assign, ast.AugAssign, ast.Break, ast.Continue, ast.Expr)

Guarded = tuple[ast.stmt, tuple[ast.expr, ...]]  # a statement, and the tests that lead to it


def changed(trees: list[ast.Module], lines: list[set[int]], *, everywhere: bool = False) -> str:
    """Names such a statement if the other file has fewer like it behind the same tests."""
    counts = [Counter(map(_key, missed(trees[at], lines[at], everywhere=True))) for at in (0, 1)]
    for at, role in enumerate(("reference", "candidate")):
        surplus = counts[at] - counts[1 - at]
        for node, tests in missed(trees[at], lines[at], everywhere=everywhere):
            if _key((node, tests)) in surplus:
                text = shown(ast.unparse(node))
                return f"no input reached line {node.lineno} of the {role}, in changed code: {text}"
    return ""


def missed(tree: ast.Module, lines: set[int], *, everywhere: bool = False) -> list[Guarded]:
    """In the functions that ran at all, or `everywhere`."""
    return [
        (node, tests)
        for function in ast.walk(tree)
        if isinstance(function, FUNCTIONS) and (everywhere or _ran(function.body, lines))
        for node, tests in _work(function.body, ())
        if not _ran([node], lines)
    ]


def _key(guarded: Guarded) -> tuple[str, ...]:
    node, tests = guarded
    return tuple(map(ast.dump, tests if isinstance(node, ast.Raise) else (node, *tests)))


def _ran(block: list[ast.stmt], lines: set[int]) -> bool:
    return not lines.isdisjoint(range(block[0].lineno, (block[-1].end_lineno or 0) + 1))


def _work(block: list[ast.stmt], tests: tuple[ast.expr, ...]) -> Iterator[Guarded]:
    """Leaves out a `raise` that no `if` asks for, since sound code may never reach it."""
    for node in block:
        if isinstance(node, WORK):
            if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
                yield node, tests
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            inner = (*tests, node.test) if isinstance(node, ast.If | ast.While) else tests
            if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise):
                yield node.body[-1], inner
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _work(getattr(node, field, []), inner)
