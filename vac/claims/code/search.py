"""The hunt for an input on which two versions of one function differ.

Most of the care goes into calls that do not finish. One whose size explains it lowers a ceiling on
later inputs. Any other is given more time, and then becomes a doubt. None is a difference.
Up to `shapes.HUGE`, only counted steps explain a call, so the same inputs are tried on every run.
"""

from __future__ import annotations

import math
import time
from itertools import chain, islice

from . import outcomes, shapes
from .explore import Explorer
from .outcomes import ACTS, FAILS, RETURNS, SLOW, UNBUILT, Outcome
from .pair import PATIENT, QUICK, Pair
from .shapes import HUGE, Value
from .witness import Witness, establish

SMALL = 16  # a number or length that does not explain a slow call
SHALLOW = 100  # nor an exhausted stack
GROWN_STEPS = 200  # a call that shows that the cost can grow
COSTLY_SECONDS = 0.03  # of the processor, on a huge input
STEP_SECONDS = 1e-5  # several times what a step takes
REPLAYS, REPLAY_STEPS = 150, 300_000
CROSS_CHECKS = 40
DOUBTFUL = (outcomes.ORDER, outcomes.PRIVATE, outcomes.EAGER)


class Search:
    def __init__(self, pair: Pair, deadline: float) -> None:
        self.pair, self.deadline = pair, deadline
        constants = [each for side in pair.sides for each in side.ask("constants", pair.name)]
        self.explorer = Explorer(pair.plan, constants)
        self.domain = shapes.every(pair.plan.shape)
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
        for value in chain(pair.plan.examples, pair.plan.awkward, self.domain or explorer.round()):
            source = shapes.spell(value)
            if self._check_clock():
                return None
            if source in explorer.tried or (
                source not in pair.given and self._is_too_costly(value)
            ):
                continue
            explorer.tried.add(source)
            if (both := self._attempt(value, source)) is None:
                continue
            if pair.differ(source, *both):
                pair.hold_reference_to(source, both[0])
                self._cross_check()
                return establish(pair, value, list(explorer.agreed))
            explorer.learn(value, source, both)
            self._note(source, *both)
        return self._replay()

    def _check_clock(self) -> bool:
        """Whether the search must end. If the clock has had any say in it, that is a doubt."""
        late = time.monotonic() > self.deadline
        if late or any(side.stalled for side in (*self.pair.sides, self.pair.twin)):
            count = len(self.explorer.agreed)
            self._doubt(f"time cut the search of {self.pair.name} short, after {count} inputs")
        return late

    def _attempt(self, value: Value, source: str) -> list[Outcome] | None:
        """Both outcomes, or None if this input says nothing."""
        pair, given = self.pair, source in self.pair.given
        both = pair.call(source, PATIENT if given else QUICK)
        self.explorer.steps += sum(each.steps for each in both)
        if not given and self._size_explains(value, source, both):
            return None
        if not given and self._patient and any(each.how == SLOW for each in both):
            both = pair.call(source, PATIENT)
            self._patient = all(each.how != SLOW for each in both)
        timed_out = any(each.how == SLOW and each.seconds for each in both)
        if timed_out and _large(value):
            self._lower_ceiling(value)
        if both[0].how == UNBUILT or pair.say_nothing(source, *both):
            if given or timed_out:
                self._doubt(f"on {pair.spell(source)} the reference {both[0]}")
            elif both[0].misfit and both[1].how == RETURNS:
                self._note_misfit(source, both[0])
            return None
        for at, each in enumerate(both):
            if each.how in (SLOW, UNBUILT, ACTS, FAILS):
                self._doubt(f"on {pair.spell(source)} the {pair.sides[at].role} {each}")
                return None
            self._grown[at] |= each.steps > GROWN_STEPS
        return both

    def _size_explains(self, value: Value, source: str, both: list[Outcome]) -> bool:
        """Whether a call did not finish because its input is large. That lowers the ceiling."""
        if all(each.how == RETURNS for each in both) and not _is_costly(both):
            return False
        size = max(_large(value).values(), default=0)
        slow = [at for at, each in enumerate(both) if each.how == SLOW]
        # One long call may be a hiccup of the machine.
        if size > HUGE and _is_costly(both) and _is_costly(self.pair.call(source)):
            self._lower_ceiling(value, HUGE)
            return bool(slow)
        counted = [at for at in slow if not both[at].seconds]  # not stopped by the timer
        if counted and size > SMALL:
            explained = size > HUGE or any(self._grows(at, value) for at in counted)
        else:
            explained = size > SHALLOW and both[0].too_deep != both[1].too_deep
        if explained:
            self._lower_ceiling(value)
        return explained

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
            self._grown[at] = outcome.steps > GROWN_STEPS
        return self._grown[at]

    def _lower_ceiling(self, value: Value, limit: float = math.inf) -> None:
        large = _large(value)
        self.ceilings[frozenset(large)] = min(limit, max(large.values()))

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

    def _note_misfit(self, source: str, reference: Outcome) -> None:
        """Only the candidate takes a guessed type. If the reference began on it, the guess fits."""
        call = self.pair.spell(source)
        self.remarks.setdefault("the types that they accept", call)
        if reference.began:
            self._doubt(
                f"on {call} only the reference {reference}; if that is a valid call, give it in "
                "inputs, and otherwise add type hints"
            )

    def _cross_check(self) -> None:
        """On one input, a reference that depends on hash order may well agree with its twin."""
        for value in islice(self.domain or self.explorer.round(), CROSS_CHECKS):
            if not self._is_too_costly(value):
                (outcome,) = self.pair.call(source := shapes.spell(value), QUICK, self.pair.twin)
                if outcome.how == SLOW or outcome.seconds > COSTLY_SECONDS:
                    return
                if outcome.how == RETURNS:
                    self.pair.hold_reference_to(source, outcome, repeats=1)

    def _replay(self) -> Witness | None:
        """Repeats some calls, since a second call may not do what the first did."""
        pair, agreed = self.pair, self.explorer.agreed
        sample = list(agreed)[:: len(agreed) // REPLAYS + 1]
        steps = 0
        for source in sample:
            if steps > REPLAY_STEPS or self._check_clock():
                break
            value, expected = agreed[source]
            steps += expected.steps
            pair.hold_reference_to(source, expected, max(1, REPLAYS // len(sample)))
            if pair.differ(source, expected, *pair.call(source, PATIENT, pair.sides[1])):
                return establish(pair, value, list(agreed))
        self._check_clock()
        return None


def _is_costly(both: list[Outcome]) -> bool:
    """Whether a call took more time than its steps account for."""
    return any(each.seconds - each.steps * STEP_SECONDS > COSTLY_SECONDS for each in both)


def _large(value: Value) -> dict[tuple[str, bool], float]:
    sizes = shapes.sizes(value).items()
    return {(name, size < 0): abs(size) for name, size in sizes if abs(size) > SMALL}
