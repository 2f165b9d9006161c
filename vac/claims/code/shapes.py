"""What an input is: a tree that follows a `Shape`, and is spelt as Python source.

Each file builds its own objects from that source, so neither sees the other's classes or
mutations, and a witness can be pasted into a test.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

ATOMS = ("int", "float", "str", "bytes", "decimal")
MAX_DOMAIN = 4096
HUGE = 2**20  # a number or length past which slow code is not tried


@dataclass(frozen=True, eq=False)
class Shape:
    """`kind` is one of ATOMS, or says how `parts` combine.

    "all": each part, in order. "many": any number of the one part. "one": any one part.
    "some": the same, but the parts are only samples of the type.
    The parts' text is joined with `glue` and replaces the %s in `form`.
    """

    kind: str
    parts: tuple[Shape, ...] = ()
    form: str = "%s"
    glue: str = ", "
    parameter: str = ""


class Value(NamedTuple):
    shape: Shape
    parts: tuple[Value, ...] = ()
    atom: Any = None


def constant(source: str) -> Shape:
    return Shape("all", form=source)


def spell(value: Value) -> str:
    shape = value.shape
    if shape.kind in ATOMS:
        return f"Decimal('{value.atom}')" if shape.kind == "decimal" else repr(value.atom)
    if not shape.parts:
        return shape.form
    items = [text for text in map(spell, value.parts) if text]
    if shape.form == "(%s)" and len(items) == 1:
        return f"({items[0]},)"
    if shape.kind == "many" and shape.form == "{%s}" and not items and shape.parts[0].glue != ": ":
        return "set()"
    return shape.form.replace("%s", shape.glue.join(items))


def sizes(value: Value) -> dict[str, float]:
    """For each parameter, the number in it that is farthest from zero, and the greatest length."""
    if name := value.shape.parameter:
        numbers = [n for n in atoms(value) if n == n and not isinstance(n, str | bytes)]
        farthest = max(numbers, key=abs, default=0)
        return {
            name: farthest if type(farthest) is int else float(farthest),
            f"len({name})": _length(value),
        }
    return {name: size for part in value.parts for name, size in sizes(part).items()}


def _length(value: Value) -> int:
    if isinstance(value.atom, str | bytes):
        return len(value.atom)
    return max([len(value.parts) * (value.shape.kind == "many"), *map(_length, value.parts)])


def atoms(value: Value) -> list[Any]:
    """The numbers and strings in `value`."""
    if value.shape.kind in ATOMS:
        return [value.atom]
    return [atom for part in value.parts for atom in atoms(part)]


def refilled(value: Value, new: Iterator[Any]) -> Value:
    """`value` with others in their places."""
    if value.shape.kind in ATOMS:
        return Value(value.shape, atom=next(new))
    return Value(value.shape, tuple(refilled(part, new) for part in value.parts))


def every(shape: Shape) -> list[Value] | None:
    """All values of the shape, or None if there are more than MAX_DOMAIN."""
    if shape.kind in (*ATOMS, "many"):
        return None
    domains = []
    for part in shape.parts:
        if (domain := every(part)) is None:
            return None
        domains.append(domain)
    rows = itertools.product(*domains) if shape.kind == "all" else zip(itertools.chain(*domains))
    values = [Value(shape, row) for row in itertools.islice(rows, MAX_DOMAIN + 1)]
    return values if len(values) <= MAX_DOMAIN else None


def is_exact(shape: Shape) -> bool:
    """Whether the shape's values are all the values of its type."""
    return shape.kind != "some" and all(map(is_exact, shape.parts))


def simplest(shape: Shape) -> Value:
    if shape.kind in ATOMS:
        return Value(shape, atom={"str": "", "bytes": b"", "float": 0.0}.get(shape.kind, 0))
    parts = {"all": shape.parts, "many": ()}.get(shape.kind, shape.parts[:1])
    return Value(shape, tuple(map(simplest, parts)))


def smaller(value: Value) -> Iterator[Value]:
    """Simpler values of the same shape, boldest first."""
    shape, parts, atom = value
    if shape.kind in ATOMS:
        yield from (Value(shape, atom=each) for each in _smaller_atom(atom))
        return
    if shape.kind == "many":
        yield Value(shape)
        for same in (simplest(shape.parts[0]), *parts[-1:]):
            if len(spell(uniform := Value(shape, (same,) * len(parts)))) < len(spell(value)):
                yield uniform
        yield from (Value(shape, fewer) for fewer in _shorter(parts))
    elif shape.kind != "all":
        earlier = shape.parts[: shape.parts.index(parts[0].shape)]
        yield from (Value(shape, (simplest(option),)) for option in earlier)
    for at, part in enumerate(parts):
        for each in smaller(part):
            yield Value(shape, (*parts[:at], each, *parts[at + 1 :]))


def _shorter(items: Any) -> Iterator[Any]:
    cut = len(items)
    while cut:
        yield from (items[:at] + items[at + cut :] for at in range(0, len(items), cut))
        cut //= 2


def _smaller_atom(atom: Any) -> Iterator[Any]:
    if isinstance(atom, str | bytes):
        yield from _shorter(atom)
        plain: Any = "a" if isinstance(atom, str) else b"a"
        if atom.strip(plain):
            yield plain * len(atom)
    elif not isinstance(atom, int) and not math.isfinite(atom):
        yield from (0.0, 1.0)
    elif atom != int(atom):
        rounded = (round(atom, digits) for digits in (0, 1, 2))
        yield from (each for each in rounded if each != atom)
    else:
        whole = abs(int(atom))
        below = [whole - (whole >> shift) for shift in range(min(whole.bit_length(), 64))]
        for each in sorted({*range(min(whole, 3)), *below}):
            yield type(atom)(each if atom > 0 else -each)
        if atom < 0:
            yield -atom
