"""Compares two files function by function, and judges what the search shows. Runs in the child."""

from __future__ import annotations

import ast
import base64
import time
from collections.abc import Iterator
from typing import Any

from ...errors import shown
from ..claim import nearest
from ..finding import Undecided
from . import unreached
from .outcomes import CUT, PRINTS, RETURNS
from .pair import Pair
from .search import Search
from .shapes import is_exact
from .side import Side
from .witness import Witness

MAX_SECONDS = 30  # for all functions together
MAX_SECONDS_EACH = 6
MAX_ROUNDS = 4
MIN_INPUTS = 20


def answer(files: list[list[str]], function: str | None) -> dict[str, Any]:
    old, new = ((path, base64.b64decode(source)) for path, source in files)
    sides = [Side("reference", *old), Side("candidate", *new), Side("reference", *old, twin=True)]
    try:
        return _compare(sides, function)
    finally:
        for side in sides:
            side.stop()


def _compare(sides: list[Side], function: str | None) -> dict[str, Any]:
    offered = [side.ask("public") for side in sides[:2]]
    names = [function] if function else offered[0]
    if not names:
        raise Undecided("the reference has no public function; name the one to compare")
    trees = [ast.parse(side.source) for side in sides[:2]]
    searches: list[Search] = []
    doubts: list[str] = []
    end = time.monotonic() + MAX_SECONDS
    for done, name in enumerate(names):
        now = time.monotonic()
        deadline = now + min(MAX_SECONDS_EACH, (end - now) / (len(names) - done))
        try:
            searches.append(search := _begin(sides, name, offered, deadline))
            for _ in range(MAX_ROUNDS):
                if witness := search.run():
                    return _refuted(name, witness)
                gaps = unreached.changed(trees, _lines([search]), False) or _thin(search, trees[0])
                if search.domain or not gaps:
                    break
            doubts += filter(None, [search.doubt or _thin(search, trees[0])])
        except Undecided as error:
            doubts.append(str(error))
    count = sum(len(search.agreed) for search in searches)
    evidence = {"functions": names, "inputs": count}
    proven = all(map(_is_whole, searches))
    if not proven and (gap := unreached.changed(trees, _lines(searches), not function)):
        doubts.append(gap)
    if doubts:
        raise Undecided(doubts[0], **evidence, doubts=doubts)
    remarks = [remark for search in searches for remark in _remarks(search)]
    inputs = f"all {count} possible inputs" if proven else f"{count} inputs"
    detail = f"{shown(', '.join(names), 200)} agree{'s' * (len(names) == 1)} on {inputs}"
    return {
        "holds": True,
        "detail": "; ".join([detail, *remarks]),
        "evidence": {**evidence, "remarks": remarks},
        "strength": "proven" if proven else "tested",
        "copy": ast.dump(trees[0]) == ast.dump(trees[1]),
    }


def _begin(sides: list[Side], name: str, offered: list[list[str]], deadline: float) -> Search:
    keywords = [side.ask("parameters", name) for side in sides[:2]]
    for side, found, names in zip(sides, keywords, offered, strict=False):
        if found is None:
            others = shown(", ".join(nearest(name, names) or names), 200) or "none"
            raise Undecided(f"the {side.role} has no function {shown(name)} (it has: {others})")
    plan = sides[0].ask("plan", name, keywords[1])
    if isinstance(plan, str):
        raise Undecided(f"{name} cannot be called: {plan}")
    search = Search(Pair(sides, name, plan), deadline)
    if keywords[1][: len(keywords[0])] != keywords[0]:
        search.remarks["the names of the parameters"] = f"{name}({', '.join(keywords[1])})"
    return search


def _refuted(name: str, witness: Witness) -> dict[str, Any]:
    call = shown(witness.call, 150)
    if len(witness.before) == 1:
        call += f" after {shown(witness.before[0])}"
    elif witness.before:
        call += f" after {len(witness.before)} other calls"
    return {
        "holds": False,
        "detail": f"on {call} the reference {witness.reference}, "
        f"but the candidate {witness.candidate}",
        "evidence": {"functions": [name], "witness": witness._asdict()},
        "strength": "observed",
    }


def _is_whole(search: Search) -> bool:
    if len(search.agreed) != search.size or not is_exact(search.pair.plan.shape):
        return False
    return not any(each.notes(CUT) for each in search.agreed)


def _thin(search: Search, tree: ast.Module) -> str:
    """Why the agreement says too little, if it does."""
    seen, name = search.agreed, search.pair.name
    returned = {each.behaviour for each in seen if each.how == RETURNS}
    if not search.explorer.tried:
        return f"no time was left for {name}; compare it by itself"
    if not seen:
        return f"no call of {name} could be compared: no input fit, or it was too slow"
    if not returned:
        return f"none of {len(seen)} inputs got past the argument checks of {name}: it {seen[0]}"
    silent = not any(each.notes(PRINTS) for each in seen)
    if silent and all(each.behaviour == (RETURNS, None, ()) for each in seen):
        return f"{name} only ever returned None and changed no argument, so nothing was compared"
    if _is_whole(search):
        return ""
    if len(seen) < min(MIN_INPUTS, search.size):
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
        if len(keys) == 1:
            ((name, negative),) = keys
            limit = -ceiling if negative else ceiling
            yield f"{search.pair.name} was too slow to try {name} beyond {limit:.0f}"
