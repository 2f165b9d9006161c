"""From a difference seen once to a small one that can be relied on.

It must show again in new processes, and the reference must give the same outcome every time.
"""

from __future__ import annotations

import time
from typing import NamedTuple

from ..finding import Undecided
from . import shapes
from .outcomes import ENDLESS, RETURNS, SLOW
from .pair import UNWATCHED, Pair
from .shapes import Value

MAX_SHRINKS = 600
MAX_SHRINK_SECONDS = 3


class Witness(NamedTuple):
    """`call` tells the two apart, after the calls in `before`."""

    call: str
    reference: str
    candidate: str
    before: list[str]


def establish(pair: Pair, value: Value, history: list[str]) -> Witness:
    """The witness for a difference on `value`, which came after the calls in `history`."""
    source, before = shapes.spell(value), list[str]()
    deadline = time.monotonic() + MAX_SHRINK_SECONDS
    alone = pair.afresh(source)
    if pair.differ(source, *alone):
        small = shapes.spell(_shrink(pair, value, alone[0].how, deadline))
        if small != source and pair.differ_afresh(small):
            source = small
    else:  # the candidate keeps state between calls
        before = _needed(pair, history, source, deadline)
    both = pair.afresh(*before, source)
    if not pair.differ(source, *both):
        raise Undecided(f"they differed on {pair.spell(source)}, but not when it was run again")
    pair.hold_reference_to(source, both[0])
    for side, each in zip(pair.sides, both, strict=True):
        if each.how == ENDLESS and pair.call(source, UNWATCHED, side)[0].how != SLOW:
            raise Undecided(f"on {pair.spell(source)} a loop looked endless, but ended")
    *earlier, call = (f"{pair.name}({each})" for each in [*before, source])
    return Witness(call, str(both[0]), str(both[1]), earlier)


def _shrink(pair: Pair, value: Value, how: str, deadline: float) -> Value:
    """A smaller input that differs. The reference must still take it, if it took this one."""
    tried, options = set[str](), shapes.smaller(value)
    while len(tried) < MAX_SHRINKS and time.monotonic() < deadline:
        if (option := next(options, None)) is None:
            break
        if (source := shapes.spell(option)) not in tried:
            tried.add(source)
            both = pair.call(source)
            if both[0].how in (how, RETURNS) and pair.differ(source, *both):
                value, options = option, shapes.smaller(option)
    return value


def _needed(pair: Pair, calls: list[str], source: str, deadline: float) -> list[str]:
    """As few of the earlier `calls` as halving finds, after which `source` still differs."""
    if pair.differ_afresh(source, source):
        return [source]
    while len(calls) > 1 and time.monotonic() < deadline:
        halves = (calls[: len(calls) // 2], calls[len(calls) // 2 :])
        enough = (half for half in halves if pair.differ_afresh(*half, source))
        if (half := next(enough, None)) is None:
            break
        calls = half
    return calls
