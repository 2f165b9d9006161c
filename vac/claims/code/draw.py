"""Picks inputs, at random but the same on every run.

Each input first picks a taste: which sources its numbers and strings come from. One that needs
three exact constants, or only positive numbers, is then far likelier than under a single mixture.
The odds and ranges below are tuning, not limits: they decide how soon a difference is found.
"""

from __future__ import annotations

import itertools
import math
import random
import string
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from .shapes import ATOMS, Shape, Value

MAX_LENGTH = 1100
USUAL_ITEMS = 60  # in one input, unless a constant asks for more
EDGES = [2**n for n in (4, 5, 6, 7, 8, 10, 15, 16, 31, 32, 53, 63, 64)]
EDGES += [10**n for n in (1, 2, 3, 4, 6, 9, 18, 30)]
FLOAT_EDGES = (math.nan, math.inf, -math.inf, -0.0, 1e-9, 1e-300, 1e16, 1e308)
ALPHABETS = (
    "ab",
    "abc ",
    "aAbB",
    "aA1 _-",
    "a \t\n\r",
    "01",
    string.digits,
    string.ascii_lowercase,
    string.ascii_letters + string.digits,
    "a.,;:/\\'\"()[]{}<>&#%+=@!?*",
    "sSßİıéÉ",
    "aéÉßİ中²٣\u00a0\u2028\U0001f600\0",
)
WORDS = ("a", "b", "A", "ab", "the", "The", "cat", "Hello", "WORLD", "it's", "x1", "Maß", "")
TEXT_SOURCES = ("letters", "constant", "pieces", "words", "fields", "sized")
NUMBER_SOURCES = (
    "tiny",
    "small",
    "constant",
    "beside",
    "earlier",
    "derived",
    "wide",
    "edge",
    "next",
)


class Drawer:
    def __init__(self, constants: Iterable[int | float | str]) -> None:
        self.rng, self.counter = random.Random(0), itertools.count()
        found = list(dict.fromkeys(constants))
        self.texts = [each for each in found if isinstance(each, str) and each] or ["a"]
        self.numbers = [each for each in found if not isinstance(each, str)] or [0]
        self.keys = [each for each in self.texts if each.isidentifier()]
        self.marks = [each for each in self.texts if len(each) <= 2] or [","]
        self.lengths = [int(n) for n in self.numbers if 1 < n < MAX_LENGTH] or [8]

    def draw(self, shape: Shape, reach: float, like: Value | None = None) -> Value:
        """A new value, or a variation of `like`. No number or length in it exceeds `reach`."""
        rng = self.rng
        self.reach, self.room = reach, USUAL_ITEMS
        self.number_taste = rng.sample(NUMBER_SOURCES, rng.choice((1, 2, 2, 3, 5)))
        self.text_taste = rng.sample(TEXT_SOURCES, rng.choice((1, 2, 3)))
        if self._odds(0.2):  # a condition on several arguments needs all of them right at once
            self.number_taste = ["constant"] * 3 + rng.choice(([], ["beside"], ["small"]))
            self.text_taste = ["constant"] * 3 + self.text_taste[:1]
        self.alphabet = rng.choice((*ALPHABETS, *["a" + "".join(self.marks)] * 2))
        self.negative = rng.choice((0, 0, 0.1, 0.4))
        self.echo = rng.choice((0, 0, 0.2, 0.7))
        self.habit = rng.choice((0, 0.5, 0.95))
        self.last: dict[Any, Any] = {}
        self.drawn_numbers: list[float] = []
        self.drawn_texts: list[str] = []
        if like is None:
            return self._value(shape)
        self._recall(like)
        for _ in range(rng.choice((1, 1, 2, 3))):
            like = self._vary(like)
        return like

    def _odds(self, chance: float) -> bool:
        return self.rng.random() < chance

    def _again(self, key: object, fresh: Any) -> Any:
        """Often the same as last time: lists of one type, rows of one length."""
        if key not in self.last or not self._odds(self.habit):
            self.last[key] = fresh
        return self.last[key]

    def _value(self, shape: Shape) -> Value:
        self.room -= 1
        if shape.kind in ATOMS:
            return Value(shape, atom=self._atom(shape.kind))
        if shape.kind == "all":
            return Value(shape, tuple(map(self._value, shape.parts)))
        if shape.kind == "many":
            return Value(shape, self._items(shape.parts[0]))
        option = self.rng.choice(shape.parts)
        if not option.parts and option.kind == "all" and self._odds(0.4):  # None, or left out
            option = self.rng.choice(shape.parts)
        if shape.kind == "some":
            option = self._again(shape.parts, option)
        return Value(shape, (self._value(option),))

    def _items(self, item: Shape) -> tuple[Value, ...]:
        rng = self.rng
        if item.glue == ": " and item.parts[0].kind == "str" and self.keys and self._odds(0.4):
            keys = rng.sample(self.keys, min(len(self.keys), 12))
            key_shape, value_shape = item.parts
            pairs = [(Value(key_shape, atom=key), self._value(value_shape)) for key in keys]
            return tuple(Value(item, pair) for pair in pairs if self._odds(0.9))
        count = self._again("length", rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 5, rng.randint(6, 12))))
        if self.room < 0:
            count = min(count, rng.randint(0, 2))
        elif self._odds(0.06):
            count = self._length()
            self.room -= count
        self.drawn_numbers.append(count)
        items = [self._value(item) for _ in range(count)]
        if count > 1 and self._odds(0.15):
            items[rng.randrange(count)] = rng.choice(items)
        if item.kind in ATOMS and self._odds(0.25):
            items.sort(key=lambda each: each.atom)
        return tuple(items)

    def _length(self) -> int:
        length = self.rng.choice(self.lengths) + self.rng.choice((-1, 0, 0, 1, 1, 2))
        return int(min(length if self._odds(0.85) else self.rng.randint(12, 40), self.reach))

    def _atom(self, kind: str) -> Any:
        if kind in ("str", "bytes"):
            self.drawn_texts.append(text := self._text())
            if kind == "str":
                return text
            noise = self.rng.randbytes(len(text))
            return noise if self._odds(0.2) else text.encode("latin-1", "replace")
        number = self._number(whole=kind == "int")
        if math.isfinite(number) and abs(number) > self.reach:
            number = self.rng.randint(0, 2)
        self.drawn_numbers.append(number)
        if kind == "decimal":
            return Decimal(str(round(number, 4) if math.isfinite(number) else 0))
        return int(number) if kind == "int" else float(number)

    def _number(self, whole: bool) -> float:
        rng = self.rng
        step: float = rng.choice((-1, 1))
        fraction = 0 if whole else rng.choice((0, 0, 0.5, 0.25, 0.1, 0.005, round(rng.random(), 2)))
        one, other = rng.choice(self.numbers), rng.choice(self.numbers)
        match rng.choice(self.number_taste):
            case "constant":
                number = one
            case "beside":
                number = one + step * (1 if whole else rng.choice((1, 0.5, 0.01, 1e-9)))
            case "earlier" if earlier := [n for n in self.drawn_numbers if abs(n) < EDGES[-1]]:
                a, b = rng.choice(earlier), rng.choice(earlier)
                return rng.choice((a, a, a, a + step, -a, a + b, a - b, a * b, a + one, a * one))
            case "derived":
                ratio = one / other if other else one
                options = (one * other, one + other, one - other, one * rng.randint(2, 30), ratio)
                number = rng.choice(options) + rng.choice((0, 0, 0, step))
                number = number if abs(number) < EDGES[-1] else one
            case "wide":
                number = rng.getrandbits(rng.choice((6, 7, 8, 10, 12, 16, 24, 40, 70))) + fraction
            case "edge" if not whole and self.reach == math.inf:
                return rng.choice(FLOAT_EDGES)
            case "edge":
                number = rng.choice(EDGES) + rng.choice((0, step))
            case "next" if self.reach == math.inf:
                number = next(self.counter) % MAX_LENGTH + fraction
            case "tiny":
                number = rng.randint(0, 3)
            case _:
                number = rng.randint(0, rng.choice((6, 12, 32))) + fraction
        return -number if self._odds(self.negative) else number

    def _text(self) -> str:
        rng = self.rng
        if self.drawn_texts and self._odds(self.echo):
            text = rng.choice(self.drawn_texts)
            return self._retouch(text) if self._odds(0.6) else text
        match rng.choice(self.text_taste):
            case "constant":
                text = rng.choice(self.texts)
                return self._retouch(text) if self._odds(0.25) else text
            case "pieces":
                glue = rng.choice(("", "", rng.choice(self.marks)))
                return glue.join(self._piece() for _ in range(rng.randint(1, 5)))
            case "words":
                glue = rng.choice((" ", " ", "  ", "\n", "_", rng.choice(self.marks)))
                return glue.join(rng.choices(WORDS, k=rng.randint(1, 5)))
            case "fields":
                count = rng.choice((2, 3, 3, 4, min(rng.choice(self.lengths), 8)))
                width = rng.choice((1, 1, 2))
                fields = (f"{self._atom('int'):0{width}}" for _ in range(count))
                return rng.choice(self.marks).join(fields)
            case "sized" if self.room > 0:
                length = self._length()
                self.room -= length // 10
                self.drawn_numbers.append(length)
                return "".join(rng.choices(self.alphabet, k=length))
        self.drawn_numbers.append(length := rng.choice((0, 1, 1, 2, 3, 4, 6, 9)))
        return "".join(rng.choices(self.alphabet, k=length))

    def _piece(self) -> str:
        rng = self.rng
        if self._odds(0.3):
            return str(self._atom("int"))
        return rng.choice(rng.choice((self.texts, self.marks, self.alphabet, WORDS)))

    def _retouch(self, text: str) -> str:
        rng, piece = self.rng, self._piece()
        at = rng.randint(0, len(text))
        head, tail = text[:at], text[at:]
        cased = (text.upper(), text.upper(), text.lower(), text.title())
        edits = (head + piece + tail, head + tail[1:], head + piece + tail[1:], head, tail)
        whole = (text + piece, piece + text, f" {text} ", text + "\n", text * 2, text[::-1])
        return rng.choice(cased + edits + whole)[:MAX_LENGTH]

    def _recall(self, value: Value) -> None:
        if isinstance(value.atom, str):
            self.drawn_texts.append(value.atom)
        elif isinstance(value.atom, int | float):
            self.drawn_numbers.append(value.atom)
        for part in value.parts[:USUAL_ITEMS]:
            self._recall(part)

    def _vary(self, value: Value) -> Value:
        """`value` with one small part changed."""
        shape, parts, atom = value
        rng = self.rng
        if isinstance(atom, str) and self._odds(0.7):
            return Value(shape, atom=self._retouch(atom))
        if shape.kind == "int" and self._odds(0.3):
            return Value(shape, atom=atom + rng.choice((-1, 1)))
        if not parts or (shape.kind != "all" and self._odds(0.1)):
            return self._value(shape)
        at = rng.randrange(len(parts))
        changed: tuple[Value, ...] = (self._vary(parts[at]),)
        if shape.kind == "many" and self._odds(0.5):
            new = rng.choice((parts[at], *changed, self._value(shape.parts[0])))
            changed = rng.choice(((), (new, parts[at]), (parts[at], new)))
        return Value(shape, (*parts[:at], *changed, *parts[at + 1 :]))
