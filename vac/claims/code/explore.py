"""Chooses the next input, learning from the paths that earlier ones took.

A round draws at random, and varies the examples and the inputs that found a new path. Then it puts
each constant in each place of those inputs. Last, it bisects towards boundaries that the code
computes. Each part ends after a count of inputs or of steps, never by the clock.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from . import shapes
from .constants import mine
from .draw import Drawer
from .outcomes import Outcome
from .shapes import Value
from .subject import Plan

NEW_DRAWS, MAX_DRAWS = 1200, 4000  # inputs compared in a round, and draws to find them in
MAX_STEPS = 10**6  # after which a part of a round ends
SUBSTITUTIONS, BISECTIONS = 500, 400
MAX_PLACES = 12  # in one input
VARIED = 0.4  # the share of draws that start from an earlier input
DOUBLING, DOUBLINGS = 20, 24  # numbers start small, and double their reach every so many draws
LIKE_EXAMPLE = 0.7  # the share of the others that have an example's shape, if types are guessed
FAR = (0, 10**3, -(10**3), 10**6, 10**13)
FEW = 20  # results, so that a change between two of them marks a boundary
DIGITS = re.compile(r"[0-9]+")
# Digits, letters and spaces to `str`, but not in ASCII. A random string seldom has these alone.
NOT_ASCII = ("²", "٣", "é", "É", "ß", "\u00a0")


class Explorer:
    def __init__(self, plan: Plan, constants: list[Any]) -> None:
        atoms = (atom for each in plan.examples for atom in shapes.atoms(each)[:MAX_PLACES])
        self.plan, self.drawer = plan, Drawer([*constants, *(n for a in atoms for n in mine(a))])
        self.steps = 0  # of all calls, whether or not they could be compared
        self.tried: set[str] = set()
        self.agreed: dict[str, tuple[Value, Outcome]] = {}  # in the order of the calls
        self.arcs: list[set[tuple[int, int]]] = [set(), set()]
        self._corpus: list[Value] = []
        self._behaviours: set[object] = set()
        self._types: set[object] = set()
        self._examples = set(map(shapes.spell, plan.examples))
        self._drawn = 0

    def learn(self, value: Value, source: str, both: list[Outcome]) -> None:
        """Takes note of an input on which the two agreed."""
        reference = both[0]
        self.agreed[source] = value, reference
        if len(self._behaviours) < FEW:
            self._behaviours.add(reference.behaviour)
        types = reference.how, _types(value)
        fresh = types not in self._types or source in self._examples
        self._types.add(types)
        for known, each in zip(self.arcs, both, strict=True):
            fresh |= not each.arcs <= known
            known |= each.arcs
        if fresh:
            self._corpus.append(value)

    def round(self) -> Iterator[Value]:
        yield from self._draws()
        for part, count in ((self._substitutions, SUBSTITUTIONS), (self._bisections, BISECTIONS)):
            end = self.steps + MAX_STEPS
            for value in islice(part(), count):
                if self.steps > end:
                    break
                yield value

    def _draws(self) -> Iterator[Value]:
        rng, agreed, end = self.drawer.rng, len(self.agreed), self.steps + MAX_STEPS
        for _ in range(MAX_DRAWS):
            self._drawn += 1
            stage = self._drawn // DOUBLING + 1
            spent = self.steps > end and stage > DOUBLINGS
            if spent or len(self.agreed) - agreed == NEW_DRAWS:
                return
            like = rng.choice(self._corpus) if self._corpus and rng.random() < VARIED else None
            shape = self.plan.shape
            if self.plan.like_examples and rng.random() < LIKE_EXAMPLE:
                shape = rng.choice(self.plan.like_examples)
            yield self.drawer.draw(shape, 2**stage if stage < DOUBLINGS else math.inf, like)

    def _places(self) -> list[tuple[Value, int, Any]]:
        """Each number and string in each input that found a path."""
        return [
            (value, at, atom)
            for value in self._corpus
            for at, atom in enumerate(shapes.atoms(value)[:MAX_PLACES])
        ]

    def _substitutions(self) -> Iterator[Value]:
        numbers = list({each + step for each in self.drawer.numbers for step in (-1, 0, 1)})
        edits: list[tuple[Value, int, Any]] = []
        for value, at, atom in self._places():
            if isinstance(atom, str):
                runs = islice(DIGITS.finditer(atom), MAX_PLACES)
                new = [f"{atom[: m.start()]}{n}{atom[m.end() :]}" for m in runs for n in numbers]
                edits += [(value, at, text) for text in (*self.drawer.texts, *new, *NOT_ASCII)]
            elif isinstance(atom, int | float):
                edits += [(value, at, type(atom)(each)) for each in numbers]
        self.drawer.rng.shuffle(edits)
        return (_replaced(*edit) for edit in edits)

    def _bisections(self) -> Iterator[Value]:
        starts = [(*place, far) for place in self._places() if type(place[2]) is int for far in FAR]
        self.drawer.rng.shuffle(starts)
        for value, at, near, far in starts:
            home, number, by_path = self.agreed[shapes.spell(value)][1], far, None
            while abs(far - near) > 1:
                yield (probe := _replaced(value, at, number))
                if (source := shapes.spell(probe)) not in self.agreed:
                    break
                there = self.agreed[source][1]
                by_path = there.arcs != home.arcs if by_path is None else by_path
                if there.arcs == home.arcs if by_path else there.behaviour == home.behaviour:
                    near = number
                elif by_path or len(self._behaviours) < FEW:
                    far = number
                else:
                    break
                number = (near + far) // 2


def _replaced(value: Value, at: int, atom: Any) -> Value:
    atoms = shapes.atoms(value)
    atoms[at] = atom
    return shapes.refilled(value, iter(atoms))


def _types(value: Value) -> object:
    """Which type each parameter without a hint was given."""
    if value.shape.parameter:
        return value.parts[0].shape if value.shape.kind == "some" else None
    return tuple(map(_types, value.parts))
