"""The hunt for an input on which two versions of one function differ.

Most of the care goes into calls that do not finish. One whose size explains it lowers a ceiling on
later inputs. Any other is given more time, and then becomes a doubt. None is a difference.
"""

from __future__ import annotations

import math
import time
from itertools import islice

from . import outcomes, shapes
from .explore import Explorer
from .outcomes import ACTS, FAILS, SLOW, UNBUILT, Outcome
from .pair import PATIENT, QUICK, Pair
from .shapes import Value
from .witness import Witness, establish

SMALL = 16  # a number or length that does not explain a slow call
SHALLOW = 100  # nor an exhausted stack
HUGE = 2**20  # one that always does
GROWN_STEPS, GROWN_SECONDS = 200, 0.002  # a call that shows that the cost can grow
COSTLY_SECONDS = 0.03
REPLAYS, REPLAY_SECONDS = 150, 2
CROSS_CHECKS = 40
DOUBTFUL = (outcomes.ORDER, outcomes.PRIVATE)


class Search:
    def __init__(self, pair: Pair, deadline: float) -> None:
        self.pair, self.deadline = pair, deadline
        constants = [each for side in pair.sides for each in side.ask("constants", pair.name)]
        self.explorer = Explorer(pair.plan.shape, constants)
        self.domain = shapes.every(pair.plan.shape)
        self.size = len(set(map(shapes.spell, self.domain))) if self.domain else math.inf
        self.doubt = ""
        self.remarks: dict[str, str] = {}
        # By the parameters that were large, each with whether it was negative.
        self.ceilings: dict[frozenset[tuple[str, bool]], float] = {}
        self._patient, self._grown = True, [False, False]

    @property
    def agreed(self) -> list[Outcome]:
        return [outcome for _, outcome in self.explorer.agreed.values()]

    def run(self) -> Witness | None:
        """One round of inputs. Raises `Undecided` if the reference is not deterministic."""
        pair, explorer = self.pair, self.explorer
        for value in self.domain or explorer.round():
            source = shapes.spell(value)
            if time.monotonic() > self.deadline:
                break
            if source in explorer.tried or self._is_too_costly(value):
                continue
            explorer.tried.add(source)
            if (both := self._attempt(value, source)) is None:
                continue
            if pair.differ(*both):
                pair.hold_reference_to(source, both[0])
                self._cross_check()
                return establish(pair, value, list(explorer.agreed))
            explorer.learn(value, source, both)
            self._note(source, *both)
        return self._replay()

    def _attempt(self, value: Value, source: str) -> list[Outcome] | None:
        """Both outcomes, or None if this input says nothing."""
        both = self.pair.call(source)
        if all(each.how == outcomes.RETURNS and each.seconds <= GROWN_SECONDS for each in both):
            size = 0.0  # it does not matter, and takes time to find
        else:
            size = max(map(abs, shapes.sizes(value).values()), default=0)
        slow = [at for at, each in enumerate(both) if each.how == SLOW]
        explained = size > HUGE or (size > SMALL and all(self._grows(at, value) for at in slow))
        if (slow and explained) or (size > SHALLOW and both[0].too_deep != both[1].too_deep):
            self._lower_ceiling(value)
            return None
        if slow and self._patient:
            both = self.pair.call(source, PATIENT)
            self._patient = all(each.how != SLOW for each in both)
        if size > SMALL and max(each.seconds for each in both) > COSTLY_SECONDS:
            self._lower_ceiling(value)
        if both[0].how == UNBUILT or self.pair.say_nothing(*both):
            return None
        for at, each in enumerate(both):
            if each.how in (SLOW, UNBUILT, ACTS, FAILS):
                self._doubt(f"on {self.pair.spell(source)} the {self.pair.sides[at].role} {each}")
                return None
            self._grown[at] |= _has_grown(each)
        return both

    def _grows(self, at: int, value: Value) -> bool:
        """Whether a side's cost is seen to rise with its input, if only on the way to `value`."""
        atoms = shapes.atoms(value)
        for shift in reversed(range(1, HUGE.bit_length())):
            if self._grown[at]:
                break
            part = shapes.refilled(value, (n >> shift if type(n) is int else n for n in atoms))
            (outcome,) = self.pair.call(shapes.spell(part), QUICK, self.pair.sides[at])
            if outcome.how == SLOW:
                break
            self._grown[at] = _has_grown(outcome)
        return self._grown[at]

    def _lower_ceiling(self, value: Value) -> None:
        large = _large(value)
        self.ceilings[frozenset(large)] = max(large.values())

    def _is_too_costly(self, value: Value) -> bool:
        large = _large(value) if self.ceilings and not self.domain else {}
        return any(
            keys <= large.keys() and max(large[key] for key in keys) >= ceiling
            for keys, ceiling in self.ceilings.items()
        )

    def _doubt(self, cause: str) -> None:
        self.doubt = self.doubt or cause

    def _note(self, source: str, reference: Outcome, candidate: Outcome) -> None:
        for name in reference.notes(outcomes.OPAQUE) + candidate.notes(outcomes.OPAQUE):
            self._doubt(f"{self.pair.spell(source)} gives a {name}, which cannot be compared")
        for (what, _), _ in reference.aside ^ candidate.aside:
            call = self.remarks.setdefault(what, self.pair.spell(source))
            if what in DOUBTFUL or (what == outcomes.PRINTS and reference.notes(what)):
                self._doubt(f"on {call} they differ only in {what}, which may or may not matter")

    def _cross_check(self) -> None:
        """On one input, a reference that depends on hash order may well agree with its twin."""
        for value in islice(self.domain or self.explorer.round(), CROSS_CHECKS):
            if not self._is_too_costly(value):
                (outcome,) = self.pair.call(source := shapes.spell(value), QUICK, self.pair.twin)
                if outcome.how == SLOW or outcome.seconds > COSTLY_SECONDS:
                    return
                if outcome.how == outcomes.RETURNS:
                    self.pair.hold_reference_to(source, outcome, repeats=1)

    def _replay(self) -> Witness | None:
        """Repeats some calls, since a second call may not do what the first did."""
        pair, agreed = self.pair, self.explorer.agreed
        sample = list(agreed)[:: len(agreed) // REPLAYS + 1]
        for source in sample:
            if time.monotonic() > self.deadline + REPLAY_SECONDS and source != sample[0]:
                break
            value, expected = agreed[source]
            pair.hold_reference_to(source, expected, max(1, REPLAYS // len(sample)))
            if pair.differ(expected, *pair.call(source, PATIENT, pair.sides[1])):
                return establish(pair, value, list(agreed))
        return None


def _has_grown(outcome: Outcome) -> bool:
    return outcome.steps > GROWN_STEPS or outcome.seconds > GROWN_SECONDS


def _large(value: Value) -> dict[tuple[str, bool], float]:
    sizes = shapes.sizes(value).items()
    return {(name, size < 0): abs(size) for name, size in sizes if abs(size) > SMALL}
