"""Compares two files function by function, and judges what the search shows. Runs in the child."""

from __future__ import annotations

import ast
import base64
import math
import time
from collections.abc import Iterator

from ...errors import shown
from ..claim import nearest
from ..finding import Finding, Strength, Undecided
from . import unreached
from .outcomes import CUT, PRINTS, RETURNS
from .pair import Pair
from .search import Search
from .shapes import is_exact, spell
from .side import Side
from .witness import Witness

# The clock is only a last resort. A search that it ends is inconclusive.
MAX_SECONDS = 50  # for all functions together
MAX_ROUNDS = 4
MIN_INPUTS = 20
WEIGHTS = {"proven": 1.0, "tested": 0.8}


def answer(files: list[list[str]], function: str | None, inputs: list[str]) -> Finding:
    old, new = ((path, base64.b64decode(source)) for path, source in files)
    sides = [Side("reference", *old), Side("candidate", *new), Side("reference", *old, twin=True)]
    try:
        return _compare(sides, function, inputs)
    finally:
        for side in sides:
            side.stop()


def _compare(sides: list[Side], function: str | None, inputs: list[str]) -> Finding:
    end = time.monotonic() + MAX_SECONDS
    offered = [side.ask("public") for side in sides[:2]]
    names = [function] if function else offered[0]
    if not names:
        raise Undecided("the reference has no public function; name the one to compare")
    trees = [ast.parse(side.source) for side in sides[:2]]
    searches: list[Search] = []
    doubts: list[str] = []
    for name in names:
        try:
            search = _begin(sides, name, offered, inputs, end)
            searches.append(search)
            if witness := _hunt(search, trees):
                return _refuted(name, witness)
            doubts += filter(None, [search.doubt or _thin(search, trees[0]) or _guessed(search)])
        except Undecided as error:
            doubts.append(str(error))
    used = {at for search in searches for at in search.pair.plan.given}
    unused = [at for at in range(len(inputs)) if at not in used]
    if unused and len(searches) == len(names):
        fault = f"input {unused[0] + 1}, {shown(inputs[unused[0]])}, fits no function compared"
        doubts.insert(0, f"{fault}; an input is the list of one call's arguments")
    proven = all(map(_is_whole, searches))
    if not proven and (gap := unreached.changed(trees, _lines(searches), everywhere=not function)):
        doubts.append(gap)
    count = sum(len(search.agreed) for search in searches)
    evidence = {"functions": names, "inputs": count}
    if doubts:
        raise Undecided(doubts[0], **evidence, doubts=doubts)
    remarks = [remark for search in searches for remark in _remarks(search)]
    extent = f"all {count} possible inputs" if proven else f"{count} inputs"
    agree = "agrees" if len(names) == 1 else "agree"
    detail = "; ".join([f"{shown(', '.join(names), 200)} {agree} on {extent}", *remarks])
    strength: Strength = "proven" if proven else "tested"
    weight = 0.0 if ast.dump(trees[0]) == ast.dump(trees[1]) else WEIGHTS[strength]
    return Finding(True, detail, {**evidence, "remarks": remarks}, weight, strength)


def _hunt(search: Search, trees: list[ast.Module]) -> Witness | None:
    """Searches in rounds, for as long as the agreement has gaps that more inputs may close."""
    for _ in range(MAX_ROUNDS):
        if witness := search.run():
            return witness
        gaps = unreached.changed(trees, _lines([search])) or _thin(search, trees[0])
        if search.domain or search.doubt or not gaps:
            break
    return None


def _begin(
    sides: list[Side], name: str, offered: list[list[str]], inputs: list[str], end: float
) -> Search:
    if time.monotonic() > end:
        raise Undecided(f"no time was left for {name}; compare it by itself")
    keywords = [side.ask("parameters", name) for side in sides[:2]]
    for side, found, names in zip(sides, keywords, offered, strict=False):
        if found is None:
            others = shown(", ".join(nearest(name, names) or names), 200) or "none"
            raise Undecided(f"the {side.role} has no function {shown(name)} (it has: {others})")
    plan = sides[0].ask("plan", name, keywords[1], inputs)
    if isinstance(plan, str):
        raise Undecided(f"{name} cannot be called: {plan}")
    search = Search(Pair(sides, name, plan), end)
    if keywords[1][: len(keywords[0])] != keywords[0]:
        search.remarks["the names of the parameters"] = f"{name}({', '.join(keywords[1])})"
    return search


def _refuted(name: str, witness: Witness) -> Finding:
    call = shown(witness.call, 150)
    if len(witness.before) == 1:
        call += f" after {shown(witness.before[0])}"
    elif witness.before:
        call += f" after {len(witness.before)} other calls"
    detail = f"on {call} the reference {witness.reference}, but the candidate {witness.candidate}"
    return Finding(False, detail, {"functions": [name], "witness": witness._asdict()})


def _guessed(search: Search) -> str:
    """The doubt that remains if neither a hint nor an example says what the function takes."""
    plan, agreed = search.pair.plan, search.explorer.agreed
    examples = agreed.keys() & map(spell, plan.examples)
    if not plan.blind or any(agreed[each][1].how == RETURNS for each in examples):
        return ""
    return (
        f"{search.pair.name} agrees on {len(agreed)} inputs, but their types are only guesses; "
        "give inputs, or add type hints or a doctest to the reference"
    )


def _is_whole(search: Search) -> bool:
    """Whether the two agreed on every input that there is."""
    if not search.domain or not is_exact(search.pair.plan.shape):
        return False
    if not search.explorer.agreed.keys() >= set(map(spell, search.domain)):
        return False
    return not any(each.notes(CUT) for each in search.agreed)


def _thin(search: Search, tree: ast.Module) -> str:
    """Why the agreement says too little, if it does."""
    seen, name = search.agreed, search.pair.name
    returned = {each.behaviour for each in seen if each.how == RETURNS}
    if not seen:
        return f"no call of {name} could be compared: no input fit, or it was too slow; give inputs"
    if not returned:
        return f"none of {len(seen)} inputs got past the argument checks of {name}: it {seen[0]}"
    silent = not any(each.notes(PRINTS) for each in seen)
    if silent and all(each.behaviour == (RETURNS, None, ()) for each in seen):
        return f"{name} only ever returned None and changed no argument, so nothing was compared"
    if _is_whole(search):
        return ""
    possible = len(set(map(spell, search.domain))) if search.domain else MIN_INPUTS
    if len(seen) < min(MIN_INPUTS, possible):
        return f"only {len(seen)} inputs of {name} could be compared"
    if sum(each.how == RETURNS for each in seen) == 1 and not search.domain:
        return f"only one of {len(seen)} inputs got past the argument checks of {name}"
    missed = [node for node, _ in unreached.missed(tree, _lines([search])[0])]
    if missed and len(returned) == 1 and not isinstance(missed[-1], ast.Raise):
        return f"no input got past the argument checks of {name} to line {missed[-1].lineno}"
    return ""


def _lines(searches: list[Search]) -> list[set[int]]:
    return [{line for each in searches for _, line in each.explorer.arcs[at]} for at in (0, 1)]


def _remarks(search: Search) -> Iterator[str]:
    for what, call in search.remarks.items():
        yield f"not counted: a difference in {what}, as in {call}"
    for keys, ceiling in search.ceilings.items():
        if len(keys) == 1 and ceiling < math.inf:
            ((name, negative),) = keys
            limit = -ceiling if negative else ceiling
            yield f"{search.pair.name} was too slow to try {name} beyond {limit:.0f}"
