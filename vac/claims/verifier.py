"""The steps that every claim goes through, whatever its kind."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..errors import MAX_DETAIL, shown
from . import kinds
from .claim import Claim, nearest, quoted
from .finding import Finding, Undecided
from .report import INCONCLUSIVE, REFUTED, VERIFIED, Report, Result
from .target import Target
from .weight import DIGITS, Credit

ENVELOPE = ("kind", "id", "note", "depends_on", "params")

# By the hashes of the files, so that a copy of a file earns nothing anew.
Credits = defaultdict[frozenset[str], Credit]


def verify(
    claims: Mapping[str, Any] | Iterable[Mapping[str, Any]],
    target: str | os.PathLike[str],
    *,
    allow_exec: bool = False,
    min_information: float = 1.0,
) -> Report:
    """Check one claim, or a list, against a file, or a directory in which each names its `path`.

    Nothing in a claim or a file makes this raise. Kinds that run code are inconclusive without
    `allow_exec` or `VAC_ALLOW_EXEC=1`.
    """
    several = isinstance(claims, Iterable) and not isinstance(claims, Mapping | str | bytes)
    listed = list(map(_printable, claims if several else [claims]))
    may_run = allow_exec or os.environ.get("VAC_ALLOW_EXEC") == "1"
    place, credits = Target(target), Credits(Credit)
    results = [_blank(raw) for raw in listed]
    for index in _in_order(listed, results):
        try:
            results[index].update(_decide(listed[index], place, may_run, credits))
        except Undecided as error:
            results[index].update(detail=shown(str(error), MAX_DETAIL), evidence=error.evidence)
        except OSError as error:
            results[index].update(detail=f"the file cannot be read: {error.strerror}")
        except (RecursionError, MemoryError):
            results[index].update(detail="the claim or its file is too deeply nested or too large")
    counts = Counter(result["verdict"] for result in results)
    information = round(sum(result["weight"] for result in results), DIGITS)
    trustworthy = 0 < counts[VERIFIED] == len(results)
    return Report(
        results=results,
        verified=counts[VERIFIED],
        refuted=counts[REFUTED],
        inconclusive=counts[INCONCLUSIVE],
        information=information,
        trustworthy=trustworthy,
        grounded=trustworthy and information >= min_information,
        files={name: sha for result in results for name, sha in result["files"].items()},
    )


def _printable(raw: Any) -> Any:
    """The claim, unless a message could not quote it, as with a list that holds itself."""
    try:
        quoted(raw)
    except (TypeError, ValueError, RecursionError):
        return "data that JSON cannot hold"
    return raw


def _blank(raw: object) -> Result:
    """A claim's result until something better is known."""
    given = raw if isinstance(raw, Mapping) else {}
    name, kind = given.get("id"), given.get("kind")
    return Result(
        id=name if isinstance(name, str | int) else None,
        kind=kind if isinstance(kind, str) else None,
        verdict=INCONCLUSIVE,
        detail="its depends_on leads round in a circle",
        evidence={},
        weight=0.0,
        strength="observed",
        files={},
    )


def _in_order(listed: list[Any], results: list[Result]) -> Iterator[int]:
    """The index of each claim whose dependencies are verified. The others are told why not."""
    places: dict[str, list[int]] = {}
    for index, result in enumerate(results):
        if result["id"] is not None:
            places.setdefault(str(result["id"]), []).append(index)
    needs: dict[int, list[int]] = {}
    for index, raw in enumerate(listed):
        names = raw.get("depends_on") if isinstance(raw, Mapping) else None
        names = names if isinstance(names, list | tuple) else [] if names is None else [names]
        for name in names:
            if len(places.get(str(name), ())) != 1:
                results[index]["detail"] = (
                    f"it depends on {quoted(name)}, which is not the id of exactly one claim"
                )
                break
        else:
            needs[index] = [places[str(name)][0] for name in names]
    order = TopologicalSorter(needs)
    with suppress(CycleError):  # All that is not in or behind the circle still becomes ready.
        order.prepare()
    while ready := sorted(order.get_ready()):
        for index in ready:
            if unmet := [results[each]["id"] for each in needs.get(index, ()) if not results[each]]:
                results[index]["detail"] = (
                    f"it depends on {quoted(unmet[0])}, which is not verified"
                )
            elif index in needs:
                yield index
        order.done(*ready)


def _decide(raw: object, target: Target, may_run: bool, credits: Credits) -> dict[str, Any]:
    kind, fields = _read(raw)
    if kinds.KINDS[kind].runs_code and not may_run:
        raise Undecided(f"{kind} runs code, which is off without --allow-exec or VAC_ALLOW_EXEC=1")
    claim = Claim(fields, target)
    finding: Finding = kinds.function(kind)(claim)
    files = {name: file.sha256 for name, file in claim.files.items()}
    for file in claim.files.values():
        file.confirm()
    return {
        "verdict": VERIFIED if finding.holds else REFUTED,
        "detail": shown(finding.detail, MAX_DETAIL),
        "evidence": finding.evidence,
        "weight": credits[frozenset(files.values())].earn(finding) if finding.holds else 0.0,
        "strength": finding.strength,
        "files": files,
    }


def _read(raw: object) -> tuple[str, dict[str, Any]]:
    """A claim's kind and fields. None may be unknown: a misspelt field would go unchecked."""
    if not isinstance(raw, Mapping):
        raise Undecided(f"a claim is an object with a kind, not {quoted(raw)}")
    kind, params = raw.get("kind"), raw.get("params")
    if not isinstance(kind, str) or kind not in kinds.KINDS:
        raise Undecided(
            f"the kind {quoted(kind)} is unknown; the kinds are {', '.join(kinds.KINDS)}"
        )
    if not isinstance(params, Mapping | None):
        raise Undecided(f"params must be an object, not {quoted(params)}")
    fields = {name: value for name, value in raw.items() if name not in ENVELOPE}
    for name, value in (params or {}).items():
        if quoted(fields.setdefault(name, value)) != quoted(value) or fields[name] != value:
            raise Undecided(f"{quoted(name)} has one value in params and another outside")
    row = kinds.KINDS[kind]
    known = row.required + row.optional + (() if row.runs_code else ("path",))
    for name in fields:
        if name not in known:
            meant = "".join(f" (is {each} meant?)" for each in nearest(str(name), known)[:1])
            raise Undecided(
                f"{kind} has no field {quoted(name)}{meant}; its fields are {', '.join(known)}"
            )
    if missing := [name for name in row.required if name not in fields]:
        raise Undecided(f"{kind} needs {' and '.join(missing)}")
    return kind, fields
