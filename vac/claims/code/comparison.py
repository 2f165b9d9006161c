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
from .outcomes import CUT, PRINTS, RETURNS
from .search import Search, Witness
from .shapes import is_exact
from .side import Side

MAX_SECONDS = 30  # for all functions together
MAX_SECONDS_EACH = 6
MAX_ROUNDS = 4
MIN_INPUTS = 20
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
WORK = (ast.Return, ast.Assign, ast.AugAssign, ast.Break, ast.Continue, ast.Expr)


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
                if search.domain or not (_unreached(trees, [search]) or _thin(search, trees[0])):
                    break
            doubts += filter(None, [search.doubt or _thin(search, trees[0])])
        except Undecided as error:
            doubts.append(str(error))
    count = sum(len(search.agreed) for search in searches)
    evidence = {"functions": names, "inputs": count}
    proven = all(map(_is_whole, searches))
    if not proven and (unreached := _unreached(trees, searches, everywhere=not function)):
        doubts.append(unreached)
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
    search = Search(sides, name, plan, deadline)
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
    if len(search.agreed) != search.size or not is_exact(search.plan.shape):
        return False
    return not any(what == CUT for each in search.agreed.values() for (what, _), _ in each.aside)


def _thin(search: Search, tree: ast.Module) -> str:
    """Why the agreement says too little, if it does."""
    seen, name = search.agreed.values(), search.name
    returned = {each.behaviour for each in seen if each.how == RETURNS}
    if not returned:
        example = next((f": it {each.how} {each.text}" for each in seen), "")
        return f"none of {len(search.tried)} inputs got past the argument checks of {name}{example}"
    silent = not any(what == PRINTS for each in seen for (what, _), _ in each.aside)
    if silent and all(each.behaviour == (RETURNS, None, ()) for each in seen):
        return f"{name} only ever returned None and changed no argument, so nothing was compared"
    if _is_whole(search):
        return ""
    if len(seen) < min(MIN_INPUTS, search.size):
        return f"only {len(seen)} inputs of {name} could be compared"
    missed = _missed(tree, {line for _, line in search.arcs[0]})
    if missed and len(returned) == 1:
        return f"no input got past the argument checks of {name} to line {missed[0].lineno}"
    return ""


def _unreached(trees: list[ast.Module], searches: list[Search], everywhere: bool = False) -> str:
    """Agreement says nothing about a changed statement that no input ran."""
    for at, role in enumerate(("reference", "candidate")):
        lines = {line for search in searches for _, line in search.arcs[at]}
        missed = _missed(trees[at], lines, everywhere)
        other = {line for search in searches for _, line in search.arcs[1 - at]}
        matches = [ast.dump(node) for node in _missed(trees[1 - at], other, everywhere=True)]
        for node in missed:
            if ast.dump(node) not in matches:
                text = shown(ast.unparse(node))
                return f"no input reached line {node.lineno} of the {role}, which changed: {text}"
    return ""


def _missed(tree: ast.Module, lines: set[int], everywhere: bool = False) -> list[ast.stmt]:
    """The statements that did not run, in the functions that did."""
    missed = []
    for function in ast.walk(tree):
        if isinstance(function, FUNCTIONS) and (everywhere or _ran(function.body, lines)):
            missed += [node for node in _work(function.body) if not _ran([node], lines)]
    return missed


def _ran(block: list[ast.stmt], lines: set[int]) -> bool:
    return not lines.isdisjoint(range(block[0].lineno, (block[-1].end_lineno or 0) + 1))


def _work(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Leaves out what sound code may never reach: `raise`, and exception handlers."""
    for node in block:
        if isinstance(node, WORK):
            if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
                yield node
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            for field in ("body", "orelse", "finalbody", "cases"):
                yield from _work(getattr(node, field, []))


def _remarks(search: Search) -> Iterator[str]:
    for what, call in search.remarks.items():
        yield f"not counted: a difference in {what}, as in {call}"
    for keys, ceiling in search.ceilings.items():
        if len(keys) == 1:
            ((name, negative),) = keys
            yield f"{search.name} was too slow to try {name} beyond {'-' * negative}{ceiling:.0f}"
