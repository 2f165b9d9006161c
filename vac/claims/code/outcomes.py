"""What a call did, as plain data that can be compared between two processes.

Values compare as == would, except that classes match by name, NaN equals NaN, and 1, 1.0 and True
differ. What == ignores is kept aside: some of it is a reason for doubt, the rest only for a remark.
"""

from __future__ import annotations

import dataclasses
import datetime
import enum
import hashlib
import math
import pathlib
import re
import uuid
from collections import Counter, abc, deque
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

MAX_NODES = 50_000
MAX_DEPTH = 100
MAX_VERBATIM = 2**12
VALUES = (Fraction, range, uuid.UUID, pathlib.PurePath)
VALUES_OF_TIME = (datetime.date, datetime.time, datetime.timedelta)

RETURNS, RAISES, DIES, ENDLESS = "returns", "raises", "ends the process", "never returns"
SLOW, UNBUILT, ACTS = "is too slow", "cannot build these arguments", "acts outside the process"
FAILS = "fails"

ORDER, PRIVATE, OPAQUE = "the order of a dict's keys", "an object's private state", "opaque"
PRINTS, SHARING, ZERO = "what is printed", "which objects are shared", "the sign of a zero"
WHOLE, DIGITS = "an int in place of an equal float", "a Decimal's trailing zeros"
EAGER = "whether an iterator is read to its end at once"
CUT = "more"  # an iterator had more items than were compared


class Budget(NamedTuple):
    """What one call may use."""

    steps: int
    seconds: float  # of the processor, for work that steps do not count
    watch: bool  # for endless loops


class Outcome(NamedTuple):
    how: str
    value: Any = None
    changes: Any = ()  # the arguments that the call changed, as it left them
    aside: Any = frozenset()  # of ((what, data), how often)
    text: str = ""
    arcs: frozenset[tuple[int, int]] = frozenset()  # from line, to line
    steps: int = 0  # lines run, and parts of the result
    seconds: float = 0.0  # of the processor
    misfit: bool = False  # Python itself objected to an argument's type
    began: bool = False  # to read an iterator that it was given

    @property
    def behaviour(self) -> tuple[Any, ...]:
        return self.how, self.value, self.changes

    @property
    def too_deep(self) -> bool:
        return self.how == RAISES and self.value[0][0] == RecursionError.__name__

    def notes(self, what: str) -> list[Any]:
        return [data for (about, data), _ in self.aside if about == what]

    def __str__(self) -> str:
        return f"{self.how} {self.text}".strip()


class TooLarge(Exception):
    pass


def lineage(kind: type) -> tuple[str, ...]:
    """An exception's class and its bases, which are what an `except` clause sees."""
    builtin = [each.__name__ for each in kind.__mro__ if each.__module__ == "builtins"]
    return kind.__name__, *builtin


class Freezer:
    """Makes values hashable and comparable. With `floats`, an int may stand for a float."""

    def __init__(self, *, floats: bool = False) -> None:
        self.floats, self.nodes = floats, 0
        self.aside: Counter[tuple[str, Any]] = Counter()
        self.met: dict[int, object] = {}  # holds each object, so that no id is used twice
        self._path: list[int] = []

    def __call__(self, value: Any) -> Any:
        self.nodes += 1
        if self.nodes > MAX_NODES or len(self._path) > MAX_DEPTH:
            raise TooLarge
        kind = type(value)
        if value is None or (kind is int and not self.floats):
            return value
        if kind in (str, bytes, bytearray):
            if len(value) <= MAX_VERBATIM:
                return bytes(value) if kind is bytearray else value
            self.nodes += len(value) // MAX_VERBATIM
            data = value.encode(errors="surrogatepass") if kind is str else value
            return kind is str, hashlib.sha256(data).digest()
        if kind in (bool, int, float):
            return self._number(value)
        if id(value) in self._path:
            return "cycle", self._path.index(id(value))
        if kind.__hash__ is None and id(value) in self.met:
            self.aside[SHARING, None] += 1
        self.met[id(value)] = value
        self._path.append(id(value))
        try:
            return self._object(value)
        finally:
            self._path.pop()

    def _number(self, value: float) -> Any:
        if type(value) is bool:
            return "bool", value
        if type(value) is int:
            self.aside[WHOLE, None] += 1
        elif value == 0 and math.copysign(1, value) < 0:
            self.aside[ZERO, None] += 1
        return "float", value if value == value else "nan"

    def _object(self, value: Any) -> Any:
        name = type(value).__name__
        if isinstance(value, enum.Enum):
            return "member", name, value.name or value.value
        if isinstance(value, list | tuple | deque):
            family = next(each for each in (list, tuple, deque) if isinstance(value, each))
            return family.__name__, *map(self, value)
        if isinstance(value, abc.Mapping):
            items = [(self(key), self(item)) for key, item in value.items()]
            self.aside[ORDER, tuple(key for key, _ in items)] = 1
            return "dict", frozenset(items)
        if isinstance(value, abc.Set):
            return "set", frozenset(map(self, value))
        if isinstance(value, Decimal):
            self.aside[DIGITS, str(value)] = 1
            return name, value if value.is_finite() else str(value)
        if isinstance(value, complex):
            return name, self(value.real), self(value.imag)
        if isinstance(value, VALUES_OF_TIME) and getattr(value, "tzinfo", None):
            return name, str(value)
        if isinstance(value, VALUES + VALUES_OF_TIME) and _is_library(type(value)):
            return name, value
        if isinstance(value, BaseException):
            return "exception", lineage(type(value))
        if isinstance(value, re.Match):
            return name, value.span(), value.groups()
        if isinstance(value, type):
            return "class", value.__name__
        if dataclasses.is_dataclass(value):
            names = [field.name for field in dataclasses.fields(value) if field.compare]
            return self._instance(value, {each: getattr(value, each, None) for each in names})
        if isinstance(value, str | bytes | int | float):  # of a subclass
            return self(value.__getnewargs__()[0])
        if hasattr(value, "tolist"):  # an array
            return name, self(value.tolist())
        return self._instance(value, None)

    def _instance(self, value: Any, public: dict[str, Any] | None) -> Any:
        try:
            # What pickling would keep: attributes, slots, or the state of a type written in C.
            _, made_from, *rest = value.__reduce_ex__(2)
        except Exception:
            self.aside[OPAQUE, type(value).__name__] = 1
            return OPAQUE, None
        state = rest[0] if rest else None
        if isinstance(state, tuple) and hasattr(value, "__slots__"):
            state = {**(state[0] or {}), **state[1]}
        if public is None:
            # Where a class has its own idea of equality, no attribute is sure to count.
            plain = not any("__eq__" in vars(each) for each in type(value).__mro__[:-1])
            attributes = state if plain and isinstance(state, dict) else {}
            public = {key: item for key, item in attributes.items() if not key.startswith("_")}
        if isinstance(state, dict):
            state = {key: item for key, item in state.items() if key not in public}
        hidden = Freezer(floats=self.floats)
        hidden._path, hidden.nodes = self._path, self.nodes
        self.aside[PRIVATE, hidden([made_from, state or None, *map(_listed, rest[1:])])] += 1
        self.aside.update(key for key in hidden.aside if key[0] == OPAQUE)
        self.nodes = hidden.nodes
        return "object", type(value).__name__, frozenset((k, self(v)) for k, v in public.items())


def _listed(items: Any) -> list[Any]:
    return list(items or ())


def _is_library(kind: type) -> bool:
    homes = ("builtins", "datetime", "fractions", "pathlib", "uuid")
    return kind.__module__.partition(".")[0] in homes
