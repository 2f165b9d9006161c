"""From a function's signature and type hints to the shape of its arguments."""

from __future__ import annotations

import collections
import datetime
import decimal
import enum
import fractions
import functools
import inspect
import itertools
import math
import operator
import pathlib
import re
import sys
import types
import typing
import uuid
from collections import abc
from dataclasses import replace
from typing import Any

from .shapes import Shape, constant

MAX_NESTING = 3  # of a class inside itself
EMPTY = inspect.Parameter.empty

CALLBACK_NAME = re.compile(r"key|pred(icate)?|f|fn|(\w+_)?func(tion)?|callback")


class OneShot:
    """What `iter` makes in an input. It counts what is read, and shows no address."""

    def __init__(self, *source: Any) -> None:
        self._items, self._read, self._ended = iter(*source), 0, False

    def __iter__(self) -> OneShot:
        return self

    def __next__(self) -> Any:
        self._ended = True
        item = next(self._items)
        self._read, self._ended = self._read + 1, False
        return item

    def __repr__(self) -> str:
        return "iter(...)"


OneShot.__name__ = "iterator"  # as error messages call it

# The names that an input's source may use, besides the file's own classes.
NAMES = {
    "nan": math.nan,
    "inf": math.inf,
    "iter": OneShot,
    **{
        each.__name__: each
        for each in (collections, datetime, functools, itertools, math, operator)
    },
    "Decimal": decimal.Decimal,
    "Fraction": fractions.Fraction,
    "Path": pathlib.Path,
    "UUID": uuid.UUID,
}


class NoInputs(Exception):
    """No value of this type can be made."""


def _one(*sources: str) -> Shape:
    return Shape("one", tuple(map(constant, sources)))


def _some(*sources: str) -> Shape:
    return Shape("some", tuple(map(constant, sources)))


def many(item: Shape, form: str = "[%s]") -> Shape:
    return Shape("many", (item,), form)


def _mapping(key: Shape, value: Shape, form: str = "{%s}") -> Shape:
    return many(Shape("all", (key, value), glue=": "), form)


INT, FLOAT, STR, BYTES = map(Shape, ("int", "float", "str", "bytes"))
NONE, LEFT_OUT = constant("None"), constant("")
BOOL = _one("False", "True")
SCALAR = Shape("some", (INT, STR, FLOAT, BOOL, NONE))
RECORD = _mapping(STR, SCALAR)
PAIR = Shape("all", (INT, INT), "(%s)")
# Items that are equal but not the same, that cannot be sorted together, or cannot be hashed.
LOOKALIKE = _one("1", "1.0", "True", "0", "0.0", "2")
MIXED = _one("0", "1", "1.0", "True", "'a'", "'b'", "None", "(1,)", "[1]")
UNHASHABLE = _one("[]", "[0]", "[1]", "[0, 1]")
ITEM = Shape("some", (*SCALAR.parts, LOOKALIKE, MIXED, UNHASHABLE))
SEQUENCE = Shape(
    "some",
    tuple(
        many(item, form)
        for item in (INT, STR, LOOKALIKE, MIXED, UNHASHABLE)
        for form in ("[%s]", "iter([%s])")
    ),
)
ANYTHING = Shape(
    "some",
    (
        *SCALAR.parts,
        *(INT, SEQUENCE, SEQUENCE),
        *map(many, (INT, STR, SCALAR, many(INT), Shape("all", (SCALAR, INT), "(%s)"), RECORD)),
        *(_mapping(STR, INT), _mapping(PAIR, INT), RECORD, many(INT, "(%s)"), many(INT, "{%s}")),
    ),
)
FUNCTION = _some("bool", "str", "len", "abs", "max")
DAYS = [
    f"{year}, {day}"
    for year in (2024, 2023, 2000, 1900)
    for day in ("1, 1", "1, 31", "2, 28", "3, 1", "6, 15", "6, 16", "6, 17", "12, 31")
]
DAYS += [f"2024, {month}, {day}" for month in range(1, 13) for day in range(1, 30)]
HOURS = ("0, 0", "9, 30", "12, 0", "23, 59, 59")
PLAIN: dict[Any, Shape] = {
    int: INT,
    float: FLOAT,
    str: STR,
    bytes: BYTES,
    bool: BOOL,
    None: NONE,
    type(None): NONE,
    bytearray: Shape("all", (BYTES,), "bytearray(%s)"),
    complex: Shape("all", (FLOAT, FLOAT), "complex(%s)"),
    range: Shape("all", (INT, INT), "range(%s)"),
    decimal.Decimal: Shape("decimal"),
    fractions.Fraction: Shape("all", (INT, INT), "Fraction(%s)"),
    pathlib.Path: Shape("all", (STR,), "Path(%s)"),
    uuid.UUID: Shape("all", (INT,), "UUID(int=%s)"),
    datetime.date: _some(*(f"datetime.date({day})" for day in DAYS)),
    datetime.time: _some(*(f"datetime.time({hour})" for hour in HOURS)),
    datetime.datetime: _some(*(f"datetime.datetime({d}, {h})" for d in DAYS for h in HOURS)),
    datetime.timedelta: Shape("all", (INT, INT), "datetime.timedelta(%s)"),
}
COLLECTIONS: dict[Any, tuple[str, ...]] = {
    **dict.fromkeys((list, abc.MutableSequence, abc.Sequence, abc.Collection), ("[%s]",)),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), ("{%s}",)),
    abc.Iterable: ("[%s]", "iter([%s])"),
    abc.Iterator: ("iter([%s])",),
    tuple: ("(%s)",),
    frozenset: ("frozenset([%s])",),
    collections.deque: ("collections.deque([%s])",),
}
MAPPINGS: dict[Any, str] = {
    **dict.fromkeys((dict, abc.Mapping, abc.MutableMapping), "{%s}"),
    collections.OrderedDict: "collections.OrderedDict({%s})",
    collections.Counter: "collections.Counter({%s})",
}
# Bodies for a `Callable`, by its return type.
CALLBACKS: dict[Any, tuple[str, ...]] = {
    bool: ("True", "False", "sum(ascii(a).encode()) % 2 == 0"),
    int: ("0", "sum(ascii(a).encode()) % 3", "sum(ascii(a).encode())"),
    float: ("0.0", "sum(ascii(a).encode()) / 2"),
    str: ("''", "ascii(a)"),
}


class TooDeep(NoInputs):
    """A type inside itself. Where it is optional, it is left out from here on."""


class Reader:
    """Reads one function's hints."""

    def __init__(self) -> None:
        self.guesses: dict[str, Shape] = {}  # the parameters whose type is a guess, even in part
        self._guessed = False
        self._declared = self._lacking = self._lacking_required = False
        self._open: list[Any] = []

    @property
    def blind(self) -> bool:
        """Whether a required parameter lacks a hint, or some do and no other has one."""
        return self._lacking_required or (self._lacking and not self._declared)

    def arguments(self, function: Any, keywords: abc.Container[str], owner: Any = None) -> Shape:
        """The ways to call `function`: each optional argument in place, by name, or left out.

        A name that could be passed in place is used only if it is among `keywords`.
        """
        self._function = function
        in_place: list[Shape] = []
        by_name: list[Shape] = []
        tail: list[Shape] = []
        rest: list[Shape] = []
        required = 0
        for name, each in inspect.signature(function).parameters.items():
            hint = resolve(each.annotation, function)
            if hint is EMPTY and owner and not in_place:
                hint = owner
            optional = each.default is not EMPTY
            self._guessed = False
            try:
                shape = replace(self._parameter(hint, each), parameter=name)
            except NoInputs as error:
                raise NoInputs(f"no value can be made for {name}: {error}") from None
            if self._guessed:
                self.guesses[name] = shape
            if each.kind is each.VAR_POSITIONAL:
                rest.append(many(shape, "%s"))
            elif each.kind is each.VAR_KEYWORD:
                tail.append(_mapping(STR, shape, "**{%s}"))
            elif each.kind is each.KEYWORD_ONLY:
                tail.append(named(name, shape, optional=optional))
            else:
                in_place.append(shape)
                required += not optional
                usable = name in keywords and each.kind is not each.POSITIONAL_ONLY
                by_name.append(named(name, shape, optional=True) if usable else LEFT_OUT)
        ways = [(*in_place[:n], *by_name[n:], *tail) for n in range(required, len(in_place))]
        ways.append((*in_place, *rest, *tail))
        return Shape("one", tuple(Shape("all", way or (LEFT_OUT,)) for way in ways))

    def _parameter(self, hint: Any, parameter: inspect.Parameter) -> Shape:
        default = parameter.default
        if hint is EMPTY and default is not None and type(default) in PLAIN:
            self._guessed = True
            return Shape("some", (PLAIN[type(default)],))
        shape = self.shape(hint)
        if hint is EMPTY or hint is Any:
            variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            self._lacking = True
            self._lacking_required |= default is EMPTY and not variadic
            if CALLBACK_NAME.fullmatch(parameter.name):
                shape = Shape("some", (FUNCTION, shape))
        else:
            self._declared = True
        return Shape("one", (NONE, shape)) if default is None else shape

    def shape(self, hint: Any) -> Shape:
        if isinstance(hint, str):  # Python 3.10 leaves the one in list["Node"] as it is
            hint = resolve(hint, self._function)
        origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
        if origin in (EMPTY, Any, object):
            self._guessed = True
            return ITEM if self._open else ANYTHING
        if isinstance(hint, typing.TypeVar):
            self._guessed = True
            options = hint.__constraints__ or [hint.__bound__ or object]
            return Shape("some", tuple(map(self.shape, options)))
        if origin in PLAIN:
            return PLAIN[origin]
        if origin is typing.Literal:
            return _one(*map(_literal, args))
        if origin in (typing.Union, types.UnionType):
            return self._union(args)
        if getattr(origin, "_name", None) in ("Required", "NotRequired", "ReadOnly"):
            return self.shape(args[0])
        if origin is abc.Callable:
            bodies = CALLBACKS.get(args[-1] if args else None, ("a[0]", *CALLBACKS[int]))
            return _some(*(f"lambda *a: {body}" for body in bodies))
        if self._open.count(hint) >= MAX_NESTING or isinstance(hint, typing.ForwardRef):
            raise TooDeep("its type contains itself without end")
        self._open.append(hint)
        try:
            return self._compound(origin, args)
        finally:
            self._open.pop()

    def _union(self, hints: tuple[Any, ...]) -> Shape:
        options = []
        for hint in sorted(hints, key=lambda each: each is not type(None)):
            try:
                options.append(self.shape(hint))
            except TooDeep:
                continue
        if not options:
            raise TooDeep("its type contains itself without end")
        return Shape("one" if len(options) == len(hints) else "some", tuple(options))

    def _compound(self, origin: Any, args: tuple[Any, ...]) -> Shape:
        if origin is tuple and args and ... not in args:
            return Shape("all", tuple(map(self.shape, args)), "(%s)")
        if origin in COLLECTIONS or origin in MAPPINGS:
            forms = COLLECTIONS.get(origin) or (MAPPINGS[origin],)
            try:
                if origin in MAPPINGS:
                    key, value = (*args, int)[:2] if args else (str, Any)
                    return _mapping(self.shape(key), self.shape(value), *forms)
                item = self.shape(args[0] if args else Any)
            except TooDeep:
                return _some(forms[0].replace("%s", ""))
            return Shape("some", tuple(many(item, form) for form in forms))
        for inner in ("__supertype__", "__value__"):  # a NewType, or a `type` statement
            if hasattr(origin, inner):
                return self.shape(getattr(origin, inner))
        if not inspect.isclass(origin):
            raise NoInputs(f"the hint {origin!r} is not understood")
        if issubclass(origin, enum.Enum) and len(origin):
            members = [_literal(member) for member in origin]
            if issubclass(origin, enum.Flag):
                pairs = (f"{a} | {b}" for a in members for b in members if a < b)
                return _some(f"{origin.__qualname__}(0)", *members, *pairs)
            return _one(*members)
        return self._instance(origin)

    def _instance(self, kind: Any) -> Shape:
        if issubclass(kind, dict) and hasattr(kind, "__optional_keys__"):
            fields = []
            for key, hint in kind.__annotations__.items():
                hint = resolve(hint, kind)
                optional = key in kind.__optional_keys__ or "NotRequired" in repr(hint)
                field = Shape("all", (constant(repr(key)), self.shape(hint)), glue=": ")
                fields.append(Shape("one", (LEFT_OUT, field)) if optional else field)
            return Shape("all", tuple(fields) or (LEFT_OUT,), "{%s}")
        library = kind.__module__.partition(".")[0] in sys.stdlib_module_names
        if library or inspect.isabstract(kind) or getattr(kind, "_is_protocol", False):
            raise NoInputs(f"vac cannot build a {kind.__qualname__}")
        fields = []
        for name, each in inspect.signature(kind).parameters.items():
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                shape = self._parameter(resolve(each.annotation, kind), each)
                fields.append(named(name, shape, optional=each.default is not EMPTY))
        shape = Shape("all", tuple(fields) or (LEFT_OUT,), f"{kind.__qualname__}(%s)")
        # The constructor reaches every state only of an object that cannot change.
        frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
        exact = (frozen or issubclass(kind, tuple)) and not type.__subclasses__(kind)
        return shape if exact else Shape("some", (shape,))


def resolve(hint: Any, owner: Any) -> Any:
    """A hint with its strings evaluated; one at a time, so that a bad one spoils no other."""
    if hint is EMPTY:
        return hint
    hint = getattr(hint, "type", hint) if type(hint).__name__ == "InitVar" else hint
    module = sys.modules.get(owner.__module__)
    # Names imported only under TYPE_CHECKING are mostly these.
    names = {**vars(typing), **vars(datetime), **NAMES, **getattr(module, "__dict__", {})}
    names.update({each.__name__: each for each in getattr(owner, "__type_params__", ())})
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    try:
        return typing.get_type_hints(holder, names)["hint"]
    except Exception:
        return hint


def named(name: str, shape: Shape, *, optional: bool) -> Shape:
    keyword = Shape("all", (shape,), f"{name}=%s")
    return Shape("one", (LEFT_OUT, keyword)) if optional else keyword


def _literal(value: object) -> str:
    if isinstance(value, enum.Enum):
        kind = type(value).__qualname__
        return f"{kind}.{value.name}" if value.name.isidentifier() else f"{kind}[{value.name!r}]"
    return repr(value)
