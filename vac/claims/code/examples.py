"""Calls that somebody wrote down: the claim's `inputs`, and the doctests of the reference.

Each becomes a `Value` whose shape is read from its text, so it is varied and shrunk like any other.
"""

from __future__ import annotations

import ast
import copy
import doctest
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from . import hints
from .shapes import Shape, Value, constant, spell

MAX_DOCTESTS = 50
MAX_VARIED = 5  # examples that are also tried with each of these
AWKWARD = (
    "[]",
    "[1, 1.0, True, 2]",
    "[1, True, 'a']",
    "['b', None, 0, 'b']",
    "[[1], [0], [1]]",
    "collections.UserDict({0: 0})",  # It has a length, but refuses to be reversed.
)
ATOMS = {int: hints.INT, float: hints.FLOAT, str: hints.STR, bytes: hints.BYTES}
FORMS = {ast.List: "[%s]", ast.Tuple: "(%s)", ast.Set: "{%s}"}


def given(source: str, name: str, names: list[str]) -> ast.Call | None:
    """One of `inputs` as a call of `name`, or None if it is a call of another of `names`."""
    node = ast.parse(source, mode="eval").body
    callee = ast.Name(name)
    match node:
        case ast.List(args) | ast.Tuple(args):
            return ast.Call(callee, args, [])
        case ast.Dict(keys, values):
            words = [str(ast.literal_eval(key)) for key in keys if key]
            return ast.Call(callee, [], list(map(ast.keyword, words, values)))
        case ast.Constant(str(text)):
            called = text.partition("(")[0].strip()
            if "(" in text and called in names:
                call = ast.parse(text.strip(), mode="eval").body
                return call if called == name and isinstance(call, ast.Call) else None
    return ast.Call(callee, [node], [])


def doctests(tree: ast.Module, name: str) -> Iterator[ast.Call]:
    """The calls of `name` in the file's docstrings, with the variables that they use filled in."""
    owner, _, member = name.rpartition(".")
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Constant(str(text))) if f"{member}(" in text:
                for call in _calls(text):
                    match call.func:
                        case ast.Name(called) if called == name:
                            yield call
                        case ast.Attribute(ast.Call(ast.Name(kind)) as instance, called):
                            if (kind, called) == (owner, member):
                                yield ast.Call(call.func, [instance, *call.args], call.keywords)
                        case ast.Attribute() if f".{ast.unparse(call.func)}".endswith(f".{name}"):
                            yield call


class _Filler(ast.NodeTransformer):
    """Puts what a doctest assigned or imported in the place of its name."""

    def __init__(self) -> None:
        self.known: dict[str, ast.expr] = {}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        read = isinstance(node.ctx, ast.Load)
        return copy.deepcopy(self.known.get(node.id, node)) if read else node

    def learn(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self.known[name] = value
            case ast.ImportFrom(str(module), aliases) if module in hints.NAMES:
                for each in aliases:
                    self.known[each.asname or each.name] = ast.Attribute(
                        ast.Name(module), each.name
                    )


def _calls(docstring: str) -> Iterator[ast.Call]:
    filler = _Filler()
    with suppress(ValueError):  # doctest cannot read it
        for example in doctest.DocTestParser().get_examples(docstring):
            with suppress(SyntaxError):
                for statement in ast.parse(example.source).body:
                    filler.learn(filler.visit(statement))
                    yield from (each for each in ast.walk(statement) if isinstance(each, ast.Call))


def arguments(call: ast.Call, function: Any) -> Value | None:
    """The arguments of `call`, or None if they do not fit the function's signature."""
    unpacks = any(isinstance(each, ast.Starred) for each in call.args)
    unpacks |= any(each.arg is None for each in call.keywords)
    if unpacks:
        whole = ", ".join(map(ast.unparse, [*call.args, *call.keywords]))
        return Value(constant(whole))
    signature = inspect.signature(function)
    try:
        signature.bind(*call.args, **{str(each.arg): each for each in call.keywords})
    except TypeError:
        return None
    # The last of these is *args, if there are more arguments than names.
    names = [name for name, each in signature.parameters.items() if each.kind < each.KEYWORD_ONLY]
    parts = [
        _wrap(_value(node), "%s", names[min(at, len(names) - 1)])
        for at, node in enumerate(call.args)
    ]
    parts += [_wrap(_value(each.value), f"{each.arg}=%s", str(each.arg)) for each in call.keywords]
    return _all(parts) if parts else Value(hints.LEFT_OUT)


def loosened(example: Value, guesses: dict[str, Shape], function: Any) -> Shape:
    """The example's shape, widened to what callers of a function without hints also pass.

    A collection may be an iterator or hold other items, and an optional argument may be added.
    """
    if not example.parts:
        return example.shape
    parts = []
    for part in example.parts:
        shape, name = part.shape.parts[0], part.shape.parameter
        if shape.kind in ("many", "str") and name in guesses:
            once = replace(shape, form="iter([%s])")
            others = [once] if shape.form == "[%s]" else []
            shape = Shape("some", (shape, *others, hints.SEQUENCE))
        parts.append(replace(part.shape, parts=(shape,)))
    for name in _left_out(example, guesses, function):
        parts.append(hints.named(name, guesses[name], optional=True))
    return Shape("all", tuple(parts))


def awkward(example: Value, guesses: dict[str, Shape], function: Any) -> Iterator[Value]:
    """The example with each argument in turn as an iterator, or replaced by one of AWKWARD.

    Each comes alone, and with each argument that the example leaves out set to 2.
    """
    two = Value(hints.INT, atom=2)
    extras = [[_wrap(two, f"{name}=%s", name)] for name in _left_out(example, guesses, function)]
    for at, part in enumerate(example.parts):
        (argument,) = part.parts
        if part.shape.parameter not in guesses or isinstance(argument.atom, int | float):
            continue
        lists = [_value(ast.parse(text, mode="eval").body) for text in AWKWARD]
        iterators = [_all([each], "iter(%s)") for each in (argument, *lists)]
        for each in lists + iterators:
            new = _wrap(each, part.shape.form, part.shape.parameter)
            parts = [*example.parts[:at], new, *example.parts[at + 1 :]]
            yield from (_all(parts + extra) for extra in ([], *extras))


def _left_out(example: Value, guesses: dict[str, Shape], function: Any) -> list[str]:
    """The parameters of a guessed type that could be added to the example by name."""
    unused = guesses.keys() - {part.shape.parameter for part in example.parts}
    return [
        name
        for name, each in inspect.signature(function).parameters.items()
        if name in unused and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    ]


def _value(node: ast.expr) -> Value:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) if items:
            values, form = list(map(_value, items)), FORMS[type(node)]
            is_record = len({each.shape.kind for each in values}) > 1 or form == "(%s)"
            return _all(values, form) if is_record else _many(values, form)
        case ast.Dict(keys, items) if keys and all(keys):
            pairs = ([_value(k), _value(v)] for k, v in zip(keys, items, strict=True) if k)
            return _many([_all(pair, glue=": ") for pair in pairs], "{%s}")
        case ast.List():
            return Value(hints.many(hints.INT))
    with suppress(ValueError, TypeError):
        if type(atom := ast.literal_eval(node)) in ATOMS:
            return Value(ATOMS[type(atom)], atom=atom)
    return Value(constant(ast.unparse(node)))


def _all(parts: list[Value], form: str = "%s", glue: str = ", ") -> Value:
    return Value(Shape("all", tuple(each.shape for each in parts), form, glue), tuple(parts))


def _many(items: list[Value], form: str) -> Value:
    """New items take the shape of the longest one, which says most about them."""
    return Value(hints.many(max(items, key=lambda each: len(spell(each))).shape, form), (*items,))


def _wrap(value: Value, form: str, parameter: str) -> Value:
    return Value(Shape("all", (value.shape,), form, parameter=parameter), (value,))
