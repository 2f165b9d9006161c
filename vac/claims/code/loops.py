"""Tells a `while` loop that cannot end from one that is only slow.

Time cannot tell them apart, so the loop's own state is watched. It cannot end if the variables that
steer it come back to values they have had, or if each of its tests moves steadily away from
changing. A loop that may look at anything else, such as a clock, is never called endless.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sized
from dataclasses import dataclass, field
from itertools import pairwise
from types import CodeType
from typing import Any

from .outcomes import OPAQUE, Freezer

WATCH_FROM, WATCH_UNTIL = 100, 400  # turns of one loop
ROUNDING = 1e-6
ENTER, TURN = "__vac_enter__", "__vac_turn__"
PURE_MODULES = {
    *("__future__", "bisect", "collections", "dataclasses", "decimal", "enum", "fractions"),
    *("functools", "heapq", "itertools", "math", "operator", "re", "string", "typing"),
}
IMPURE_BUILTINS = {"open", "input", "id", "eval", "exec", "globals", "locals", "vars", "__import__"}
JUMPS = (ast.Break, ast.Continue, ast.Return, ast.Raise)
# What a test, and the assignments that feed it, may be made of for a trend in it to last.
STEADY = (
    *(ast.Name, ast.Constant, ast.expr_context, ast.Assign, ast.AugAssign, ast.Expr, ast.Tuple),
    *(ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.USub, ast.Attribute, ast.List),
)
STEADY_CALLS = ("len", "abs", "append")


class Endless(BaseException):
    """Raised into the loop, to stop it."""


@dataclass
class _Run:
    """One run of one loop, as far as it has come."""

    turns: int = 0
    states: set[object] = field(default_factory=set)
    gaps: list[list[float]] = field(default_factory=list)  # for each turn, those of its tests


class _Unwatchable(Exception):
    """The loop may look at something that cannot be watched."""


class Watcher:
    """Adds a call to the head of each `while` loop in `tree`. The file needs `self.hooks`."""

    def __init__(self, tree: ast.Module, original: ast.Module) -> None:
        self.hooks = {ENTER: self._enter, TURN: self._turn}
        self.on, self.verdict = False, ""
        self._original = original
        self._loops = [node for node in ast.walk(original) if isinstance(node, ast.While)]
        self._plans: dict[int, _Plan] = {}
        self._runs: dict[tuple[int, int], _Run] = {}
        loops = [node for node in ast.walk(tree) if isinstance(node, ast.While)]
        for parent in list(ast.walk(tree)):
            for _, block in ast.iter_fields(parent):
                for loop in [n for n in block if n in loops] if isinstance(block, list) else ():
                    enter, turn = (_call(hook, loops.index(loop), loop) for hook in (ENTER, TURN))
                    block.insert(block.index(loop), ast.copy_location(ast.Expr(enter), loop))
                    loop.test = ast.copy_location(ast.BoolOp(ast.And(), [turn, loop.test]), loop)

    def reset(self, *, on: bool) -> None:
        self.on, self.verdict = on, ""
        self._runs.clear()

    def _enter(self, loop: int) -> None:
        if self.on:
            self._runs[loop, id(sys._getframe(1))] = _Run()

    def _turn(self, loop: int) -> bool:
        frame = sys._getframe(1)
        run = self._runs.get((loop, id(frame)))
        if run is None:
            return True
        run.turns += 1
        if WATCH_FROM <= run.turns <= WATCH_UNTIL:
            if loop not in self._plans:
                self._plans[loop] = _Plan(self._loops[loop], self._original)
            try:
                self.verdict = self._plans[loop].look(
                    ChainMap(frame.f_locals, frame.f_globals), run
                )
            except Exception:  # whatever cannot be watched is not known to be endless
                run.turns = WATCH_UNTIL
            if self.verdict:
                raise Endless
        return True


def _call(hook: str, loop: int, at: ast.AST) -> ast.expr:
    call = ast.Call(ast.Name(hook, ast.Load()), [ast.Constant(loop)], [])
    return ast.fix_missing_locations(ast.copy_location(call, at))


class _Plan:
    """What steers one loop: its tests, the statements that feed them, and the names in both."""

    def __init__(self, loop: ast.While, tree: ast.Module) -> None:
        self.line = loop.lineno
        definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
        self.defined = {n.name for n in ast.walk(tree) if isinstance(n, definitions)}
        # Under a `try`, any statement that can raise is a way out.
        tries = [n for n in ast.walk(tree) if hasattr(n, "handlers") or isinstance(n, ast.With)]
        self.guarded = any(loop in ast.walk(n) or n in ast.walk(loop) for n in tries)
        self.names, self.tests, self.feeds = _names(loop.test), [loop.test], list[ast.AST]()
        while True:
            before = len(self.names)
            self.tests, self.feeds = [loop.test], []
            self._steers(loop.body)
            if len(self.names) == before:
                break
        steering = [*self.tests, *self.feeds]
        self.reaches_far = any(self._calls_own(node) for node in steering)
        self.globals = _names(tree) if self.reaches_far else set()
        hidden = _having(loop, ast.Yield, ast.YieldFrom, ast.Await)
        if self.reaches_far:
            hidden += _having(tree, ast.Nonlocal)
        self.watchable = not hidden and not (self.names | self.globals) & _impure(tree)
        self.written = {name for node in self.feeds for name in _written(node)}
        moving = [t for test in self.tests for t in _comparisons(test) if _names(t) & self.written]
        moves = [node for node in self.feeds if not isinstance(node, JUMPS)]
        steady = not self.reaches_far and all(map(_is_steady, moves + moving))
        self.gaps = [compile(ast.Expression(t), "<test>", "eval") for t in moving] if steady else []

    def _calls_own(self, node: ast.AST) -> bool:
        """Whether `node` may run code of the file's own, which can read any global."""
        called = {getattr(call.func, "id", "len") for call in _having(node, ast.Call)}
        members = {each.attr for each in _having(node, ast.Attribute)}
        return bool(called - set(vars(builtins)) or (_names(node) | members) & self.defined)

    def _steers(self, block: list[ast.stmt]) -> bool:
        found = False
        for node in block:
            if isinstance(node, ast.If | ast.While):
                inner = self._steers(node.body + node.orelse)
                steers = inner or self._feeds(node.test)
                if steers:
                    self.tests.append(node.test)
                    self.names |= _names(node.test)
            elif steers := self._feeds(node):
                self.feeds.append(node)
                self.names |= _names(node)
            found |= steers
        return found

    def _feeds(self, node: ast.AST) -> bool:
        jumps = self.guarded or _having(node, ast.Assert, *JUMPS)
        return bool(jumps or self._calls_own(node) or _written(node) & self.names)

    def look(self, scope: ChainMap[str, Any], run: _Run) -> str:
        """How the loop is stuck, or "" if this turn does not show it."""
        if not self.watchable:
            raise _Unwatchable
        watched = [(scope, self.names), (scope.maps[-1], self.globals)]
        values = [where[n] for where, names in watched for n in sorted(names) if n in where]
        freezer = Freezer()
        state = freezer([value for value in values if not _is_fixed(value)])
        if any(what == OPAQUE for what, _ in freezer.aside):
            raise _Unwatchable
        state = state, frozenset(freezer.aside.items())
        if state in run.states:
            return f"the loop at line {self.line} comes back to the same state"
        run.states.add(state)
        run.gaps.append([_measure(gap, scope) for gap in self.gaps])
        if run.turns < WATCH_UNTIL or not self.gaps:
            return ""
        if all(map(_widens, zip(*run.gaps, strict=True))):
            return f"the loop at line {self.line} moves ever farther from its end"
        return ""


def _measure(gap: CodeType, scope: Mapping[str, Any]) -> Any:
    try:
        value = eval(gap, {}, scope)
        return len(value) if isinstance(value, Sized) else abs(value)
    except Exception:
        return 0


def _widens(gaps: tuple[float, ...]) -> bool:
    """A gap that grows, and no more slowly than it did, will not close."""
    steps = [after - before for before, after in pairwise(gaps)]
    return steps[0] > 0 and all(b >= a or (a - b) / a < ROUNDING for a, b in pairwise(steps))


def _is_fixed(value: object) -> bool:
    """Modules and top-level functions. Those that could see the world were ruled out by name."""
    if inspect.isfunction(value):
        return value.__closure__ is None and ENTER in value.__globals__
    home = getattr(value, "__self__", None) if inspect.isbuiltin(value) else value
    return inspect.ismodule(home) and home.__name__.lstrip("_") in {*PURE_MODULES, "builtins"}


def _having(tree: ast.AST, *kinds: type) -> list[Any]:
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in _having(tree, ast.Name)}


def _written(tree: ast.AST) -> set[str]:
    """The names whose value `tree` may change: by assignment, or through a method or `next`."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            root = node
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            root = node.func
        else:
            continue
        while isinstance(root, ast.Attribute | ast.Subscript | ast.Call):
            root = root.func if isinstance(root, ast.Call) else root.value
        names |= _names(root)
    for call in _having(tree, ast.Call):
        if getattr(call.func, "id", None) == "next" or _names(call.func) & PURE_MODULES:
            names |= _names(call)
    return names


def _impure(tree: ast.Module) -> set[str]:
    names = set(IMPURE_BUILTINS)
    for node in _having(tree, ast.Import, ast.ImportFrom):
        for alias in node.names:
            if (getattr(node, "module", alias.name) or "").partition(".")[0] not in PURE_MODULES:
                names.add((alias.asname or alias.name).partition(".")[0])
    return names


def _comparisons(test: ast.expr) -> Iterator[ast.expr]:
    """For each comparison in `test`, an expression that is zero where its answer changes."""
    if isinstance(test, ast.BoolOp):
        for value in test.values:
            yield from _comparisons(value)
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _comparisons(test.operand)
    elif isinstance(test, ast.Compare):
        for left, right in pairwise([test.left, *test.comparators]):
            yield ast.copy_location(ast.BinOp(left, ast.Sub(), right), test)
    else:
        yield test


def _is_steady(tree: ast.AST) -> bool:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            if getattr(node.func, "id", getattr(node.func, "attr", "")) not in STEADY_CALLS:
                return False
        elif not isinstance(node, STEADY):
            return False
    return True
