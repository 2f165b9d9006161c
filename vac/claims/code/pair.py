"""Two versions of one function, called on the same input, and whether their outcomes differ."""

from __future__ import annotations

from ...errors import shown
from ..finding import Undecided
from . import shapes
from .outcomes import DIES, ENDLESS, OPAQUE, RAISES, RETURNS, SLOW, Budget, Outcome
from .side import Side
from .subject import Plan

MAX_CALL_TEXT = 160
REPEATS, REPEAT_STEPS = 50, 3000  # only a call this short is repeated so often

QUICK = Budget(50_000, 0.5, watch=True)
PATIENT = Budget(2_000_000, 5, watch=True)
UNWATCHED = Budget(500_000, 2, watch=False)


class Pair:
    def __init__(self, sides: list[Side], name: str, plan: Plan) -> None:
        *self.sides, self.twin = sides
        self.name, self.plan = name, plan
        self.given = set(map(shapes.spell, plan.given.values()))

    def spell(self, source: str) -> str:
        return shown(f"{self.name}({source})", MAX_CALL_TEXT)

    def call(self, source: str, budget: Budget = QUICK, *only: Side) -> list[Outcome]:
        sides = only or self.sides
        for side in sides:
            side.send("call", self.name, source, self.plan.result, budget, seconds=budget.seconds)
        return [side.receive(budget.seconds) for side in sides]

    def afresh(self, *sources: str) -> list[Outcome]:
        """The outcomes of the last of `sources`, when new processes are given all of them."""
        for side in self.sides:
            side.restart()
        return [self.call(source, PATIENT) for source in sources][-1]

    def say_nothing(self, source: str, reference: Outcome, candidate: Outcome) -> bool:
        """Whether neither call finished, or a guessed type was a wrong guess."""
        if all(each.how in (SLOW, ENDLESS) or each.too_deep for each in (reference, candidate)):
            return True
        if source in self.given or not self.plan.guessed:
            return False
        return reference.misfit or (reference.how == RAISES and candidate.misfit)

    def differ(self, source: str, reference: Outcome, candidate: Outcome) -> bool:
        """A call that was merely cut short differs from nothing."""
        hows = {reference.how, candidate.how}
        if not hows <= {RETURNS, RAISES, DIES, ENDLESS}:
            return False
        if self.say_nothing(source, reference, candidate):
            return False
        if len(hows) == 1 and (reference.notes(OPAQUE) or candidate.notes(OPAQUE)):
            return False
        return reference.behaviour != candidate.behaviour

    def differ_afresh(self, *sources: str) -> bool:
        return self.differ(sources[-1], *self.afresh(*sources))

    def hold_reference_to(self, source: str, expected: Outcome, repeats: int = REPEATS) -> None:
        """Raises `Undecided` unless the reference and its twin do the same again."""
        quick = expected.how in (RETURNS, RAISES) and expected.steps < REPEAT_STEPS
        for _ in range(repeats if quick else 1):
            for again in self.call(source, PATIENT, self.sides[0], self.twin):
                if again.behaviour != expected.behaviour and again.how != SLOW:
                    raise Undecided(
                        f"the reference is not deterministic: {self.spell(source)} {expected}, "
                        f"and another time {again}"
                    )
