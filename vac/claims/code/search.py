"""The hunt for an input on which two versions of one function differ.

A difference counts only once it has been seen again in new processes, with a reference that gave
the same outcome every time. A call that was merely cut short never counts.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import shown
from ..finding import Undecided
from . import outcomes, shapes
from .draw import Drawer
from .outcomes import ACTS, DIES, ENDLESS, FAILS, RAISES, RETURNS, SLOW, UNBUILT, Outcome
from .shapes import Value
from .side import Side
from .subject import Plan

ROUND, MAX_DRAWS = 1500, 4000  # distinct inputs, and draws to find them in
DOUBLING, DOUBLINGS = 20, 24  # numbers start small, and double their reach every so many inputs
SMALL = 16  # a number or length that does not explain a slow call
SHALLOW = 100  # nor an exhausted stack
HUGE = 2**20  # one that always does
GROWN_STEPS, GROWN_SECONDS = 200, 0.002  # a call that shows its cost can grow
COSTLY_SECONDS = 0.03
MAX_SHRINKS = 600
MAX_SHRINK_SECONDS = 3
REPLAYS, REPEATS = 200, 50
MAX_CALL_TEXT = 160
DOUBTFUL = (outcomes.ORDER, outcomes.PRIVATE)


class Budget(NamedTuple):
    steps: int
    seconds: float
    watch: bool


QUICK = Budget(50_000, 0.5, True)
PATIENT = Budget(2_000_000, 3, True)
UNWATCHED = Budget(500_000, 1, False)


class Witness(NamedTuple):
    """`call` tells the two apart, after the calls in `before`."""

    call: str
    reference: str
    candidate: str
    before: list[str]


class Search:
    def __init__(self, sides: list[Side], name: str, plan: Plan, deadline: float) -> None:
        *self.sides, self.twin = sides
        self.name, self.plan, self.deadline = name, plan, deadline
        self.drawer = Drawer(each for side in self.sides for each in side.ask("constants", name))
        self.domain = shapes.every(plan.shape)
        self.size = len(set(map(shapes.spell, self.domain))) if self.domain else math.inf
        self.tried: set[str] = set()
        self.agreed: dict[str, Outcome] = {}  # in the order of the calls
        self.arcs: list[set[tuple[int, int]]] = [set(), set()]
        self.corpus: list[Value] = []
        self.doubt = ""
        self.remarks: dict[str, str] = {}
        self.ceilings: dict[frozenset[tuple[str, bool]], float] = {}
        self._drawn, self._patient, self._grown = 0, True, [False, False]
        self._kinds: set[object] = set()

    def run(self) -> Witness | None:
        """One round of inputs. Raises `Undecided` if the reference is not deterministic."""
        for value in self.domain or self._draw():
            source = shapes.spell(value)
            if time.monotonic() > self.deadline:
                break
            if source in self.tried or self._is_too_costly(value):
                continue
            self.tried.add(source)
            pair = self._attempt(value, source)
            if pair and self._differ(*pair):
                return self._establish(value, pair[0])
            if pair:
                self._note(value, source, *pair)
        return self._replay()

    def spell(self, source: str) -> str:
        return shown(f"{self.name}({source})", MAX_CALL_TEXT)

    def _draw(self) -> Iterator[Value]:
        rng = self.drawer.rng
        goal = len(self.tried) + ROUND
        for _ in range(MAX_DRAWS):
            if len(self.tried) == goal:
                return
            self._drawn += 1
            stage = self._drawn // DOUBLING + 1
            like = rng.choice(self.corpus) if self.corpus and rng.random() < 0.4 else None
            yield self.drawer.draw(
                self.plan.shape, 2**stage if stage < DOUBLINGS else math.inf, like
            )

    def _call(
        self, source: str, budget: Budget = QUICK, sides: list[Side] | None = None
    ) -> list[Outcome]:
        for side in sides or self.sides:
            side.send("call", self.name, source, self.plan.result, budget.steps, budget.watch)
        return [side.receive(budget.seconds) for side in sides or self.sides]

    def _attempt(self, value: Value, source: str) -> list[Outcome] | None:
        """Both outcomes, or None if this input says nothing."""
        pair = self._call(source)
        size = max(map(abs, shapes.sizes(value).values()), default=0)
        slow = [at for at, each in enumerate(pair) if each.how == SLOW]
        explained = size > HUGE or (size > SMALL and all(self._grown[at] for at in slow))
        if (slow and explained) or (size > SHALLOW and sum(map(_is_deep, pair)) == 1):
            self._lower_ceiling(value)
            return None
        if slow and self._patient:
            pair = self._call(source, PATIENT)
            self._patient = all(each.how != SLOW for each in pair)
        if max(each.seconds for each in pair) > COSTLY_SECONDS and size > SMALL:
            self._lower_ceiling(value)
        if pair[0].how == UNBUILT or self._is_misfit(*pair):
            return None
        if all(each.how in (SLOW, ENDLESS) or _is_deep(each) for each in pair):
            return None
        for side, each in zip(self.sides, pair, strict=True):
            if each.how in (SLOW, UNBUILT, ACTS, FAILS):
                self._doubt(f"on {self.spell(source)} the {side.role} {each.how} {each.text}")
                return None
        return pair

    def _is_misfit(self, reference: Outcome, candidate: Outcome) -> bool:
        """Whether a guessed type was a wrong guess."""
        rejected = reference.misfit or (reference.how == RAISES and candidate.misfit)
        return self.plan.guessed and rejected

    def _doubt(self, cause: str) -> None:
        self.doubt = self.doubt or cause.strip()

    def _lower_ceiling(self, value: Value) -> None:
        large = _large(value)
        self.ceilings[frozenset(large)] = max(large.values())

    def _is_too_costly(self, value: Value) -> bool:
        large = _large(value) if self.ceilings and not self.domain else {}
        return any(
            keys <= large.keys() and max(large[key] for key in keys) >= ceiling
            for keys, ceiling in self.ceilings.items()
        )

    def _differ(self, reference: Outcome, candidate: Outcome) -> bool:
        pair = (reference, candidate)
        if any(each.how not in (RETURNS, RAISES, DIES, ENDLESS) for each in pair):
            return False
        if self._is_misfit(*pair):
            return False
        if all(each.how == ENDLESS or _is_deep(each) for each in pair):
            return False
        opaque = any(what == outcomes.OPAQUE for each in pair for (what, _), _ in each.aside)
        if opaque and reference.how == candidate.how:
            return False
        return reference.behaviour != candidate.behaviour

    def _note(self, value: Value, source: str, reference: Outcome, candidate: Outcome) -> None:
        self.agreed[source] = reference
        fresh = (
            kind := (reference.how, _family(reference.value), _kinds(value))
        ) not in self._kinds
        self._kinds.add(kind)
        for at, each in enumerate((reference, candidate)):
            fresh |= not each.arcs <= self.arcs[at]
            self.arcs[at] |= each.arcs
            self._grown[at] |= each.steps > GROWN_STEPS or each.seconds > GROWN_SECONDS
        if fresh:
            self.corpus.append(value)
        call = self.spell(source)
        for (what, data), _ in reference.aside | candidate.aside:
            if what == outcomes.OPAQUE:
                self._doubt(f"{call} gives a {data}, which cannot be compared")
        for (what, _), _ in reference.aside ^ candidate.aside:
            printed = what == outcomes.PRINTS and any(k[0] == what for k, _ in reference.aside)
            if what in DOUBTFUL or printed:
                self._doubt(f"on {call} they differ only in {what}, which may or may not matter")
            self.remarks.setdefault(what, call)

    def _afresh(self, sources: list[str]) -> list[Outcome]:
        """The outcomes of the last of `sources`, when new processes are given all of them."""
        for side in self.sides:
            side.restart()
        return [self._call(source, PATIENT) for source in sources][-1]

    def _establish(self, value: Value, expected: Outcome) -> Witness:
        source, before = shapes.spell(value), list[str]()
        self._hold_reference_to(source, expected)
        if self._differ(*self._afresh([source])):
            small = self._shrink(value)
            if self._differ(*self._afresh([shapes.spell(small)])):
                source = shapes.spell(small)
        else:
            before = self._history(source)
        return self._confirm(source, before)

    def _confirm(self, source: str, before: list[str]) -> Witness:
        pair = self._afresh([*before, source])
        if not self._differ(*pair):
            raise Undecided(f"they differed on {self.spell(source)}, but not when it was run again")
        self._hold_reference_to(source, pair[0])
        for side, each in zip(self.sides, pair, strict=True):
            if each.how == ENDLESS and self._call(source, UNWATCHED, [side])[0].how != SLOW:
                raise Undecided(f"on {self.spell(source)} a loop looked endless, but ended")
        *earlier, call = (f"{self.name}({each})" for each in [*before, source])
        reference, candidate = (f"{each.how} {each.text}" for each in pair)
        return Witness(call, reference, candidate, earlier)

    def _hold_reference_to(self, source: str, expected: Outcome, repeats: int = REPEATS) -> None:
        quick = expected.how in (RETURNS, RAISES) and expected.seconds < GROWN_SECONDS
        for _ in range(repeats if quick else 1):
            for again in self._call(source, PATIENT, [self.sides[0], self.twin]):
                if again.behaviour != expected.behaviour and again.how != SLOW:
                    raise Undecided(
                        f"the reference is not deterministic: {self.spell(source)} "
                        f"{expected.how} {expected.text}, and another time {again.how} {again.text}"
                    )

    def _shrink(self, value: Value) -> Value:
        tried, deadline = set[str](), time.monotonic() + MAX_SHRINK_SECONDS
        options = shapes.smaller(value)
        while len(tried) < MAX_SHRINKS and time.monotonic() < deadline:
            if (option := next(options, None)) is None:
                break
            if (source := shapes.spell(option)) not in tried:
                tried.add(source)
                if self._differ(*self._call(source)):
                    value, options = option, shapes.smaller(option)
        return value

    def _history(self, source: str) -> list[str]:
        """Few earlier calls after which `source` differs: the candidate keeps state."""
        calls = list(self.agreed)
        while len(calls) > 1 and time.monotonic() < self.deadline:
            middle = len(calls) // 2
            halves = (calls[:middle], calls[middle:])
            enough = (h for h in halves if self._differ(*self._afresh([*h, source])))
            if (half := next(enough, None)) is None:
                break
            calls = half
        return calls

    def _replay(self) -> Witness | None:
        """Repeats some calls, since a second call may not do what the first did."""
        calls = list(self.agreed.items())
        sample = calls[:: len(calls) // REPLAYS + 1]
        for source, expected in sample:
            if time.monotonic() > self.deadline + MAX_SHRINK_SECONDS:
                break
            self._hold_reference_to(source, expected, max(1, REPLAYS // len(sample)))
            if self._differ(expected, *self._call(source, PATIENT, self.sides[1:])):
                return self._confirm(source, self._history(source))
        return None


def _is_deep(outcome: Outcome) -> bool:
    return outcome.how == RAISES and outcome.value[0][0] == RecursionError.__name__


def _large(value: Value) -> dict[tuple[str, bool], float]:
    sizes = shapes.sizes(value).items()
    return {(name, size < 0): abs(size) for name, size in sizes if abs(size) > SMALL}


def _family(frozen: object) -> object:
    return frozen[0] if isinstance(frozen, tuple) else type(frozen)


def _kinds(value: Value) -> object:
    """Which of several types each parameter was given."""
    if value.shape.parameter:
        return value.parts[0].shape if value.shape.kind == "some" else None
    return tuple(map(_kinds, value.parts))
