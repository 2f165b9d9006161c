"""The steps that every claim goes through, whatever its kind."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..errors import MAX_DETAIL, shown
from . import kinds
from .claim import Claim, nearest, quoted
from .finding import Finding, Undecided
from .report import INCONCLUSIVE, OBSERVED, REFUTED, VERIFIED, Report, Result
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
    # Each claim that is reached, which is all but those in a circle, gets a better result.
    results = [undecided("its depends_on leads round in a circle", raw) for raw in listed]
    readable = _read_all(listed, results, place)
    for index in _in_order(listed, results):
        if index in readable:
            with _explained(results[index]):
                kind = results[index]["kind"]
                results[index].update(_decide(kind, readable[index], credits, may_run=may_run))
    return summary(results, min_information)


def summary(results: list[Result], min_information: float) -> Report:
    counts = Counter(result["verdict"] for result in results)
    information = round(sum(result["weight"] for result in results), DIGITS)
    trustworthy = counts[VERIFIED] > 0 and counts[REFUTED] + counts[INCONCLUSIVE] == 0
    return Report(
        results=results,
        verified=counts[VERIFIED],
        refuted=counts[REFUTED],
        inconclusive=counts[INCONCLUSIVE],
        observed=counts[OBSERVED],
        information=information,
        trustworthy=trustworthy,
        grounded=trustworthy and information >= min_information,
        files={name: sha for result in results for name, sha in result["files"].items()},
    )


@contextmanager
def _explained(result: Result) -> Iterator[None]:
    """Leaves the result inconclusive, with the cause, if its claim cannot be decided."""
    try:
        yield
    except Undecided as error:
        result.update(detail=shown(str(error), MAX_DETAIL), evidence=error.evidence)
    except OSError as error:
        result.update(detail=f"the file cannot be read: {error.strerror}")
    except (RecursionError, MemoryError):
        result.update(detail="the claim or its file is too deeply nested or too large")


def _printable(raw: Any) -> Any:
    """The claim, unless a message could not quote it, as with a list that holds itself."""
    try:
        quoted(raw)
    except (TypeError, ValueError, RecursionError):
        return "data that JSON cannot hold"
    return raw


def undecided(detail: str, raw: object = None) -> Result:
    """The result of a claim that was not decided."""
    given = raw if isinstance(raw, Mapping) else {}
    name, kind = given.get("id"), given.get("kind")
    return Result(
        id=name if isinstance(name, str | int) else None,
        kind=kind if isinstance(kind, str) else None,
        verdict=INCONCLUSIVE,
        detail=shown(detail, MAX_DETAIL),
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


def _decide(kind: str, claim: Claim, credits: Credits, *, may_run: bool) -> dict[str, Any]:
    if kinds.KINDS[kind].runs_code and not may_run:
        raise Undecided(f"{kind} runs code, which is off without --allow-exec or VAC_ALLOW_EXEC=1")
    finding: Finding = kinds.function(kind)(claim)
    files = {name: file.sha256 for name, file in claim.files.items()}
    for file in claim.files.values():
        file.confirm()
    if claim.observing and not finding.holds:
        raise Undecided(finding.detail, **finding.evidence)
    verdict = OBSERVED if claim.observing else VERIFIED if finding.holds else REFUTED
    return {
        "verdict": verdict,
        "detail": shown(finding.detail, MAX_DETAIL),
        "evidence": finding.evidence,
        "weight": credits[frozenset(files.values())].earn(finding) if verdict == VERIFIED else 0.0,
        "strength": finding.strength,
        "files": files,
    }


def _read_all(listed: list[Any], results: list[Result], target: Target) -> dict[int, Claim]:
    """The claims that are well formed, by their index. The others are told why not."""
    claims: dict[int, Claim] = {}
    batches: defaultdict[tuple[str, str], list[Claim]] = defaultdict(list)
    for index, raw in enumerate(listed):
        with _explained(results[index]):
            claim = claims[index] = _read(raw, target)
            claim.batch = batches[raw["kind"], str(claim.fields.get("path"))]
            claim.batch.append(claim)
    return claims


def _read(raw: object, target: Target) -> Claim:
    """No field may be unknown, because a misspelt one would go unchecked."""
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
    observing = _observing(kind, fields)
    known = row.required + row.optional + (() if row.runs_code else ("path",))
    for name in fields:
        if name not in known:
            meant = "".join(f" (is {each} meant?)" for each in nearest(str(name), known)[:1])
            raise Undecided(
                f"{kind} has no field {quoted(name)}{meant}; its fields are {', '.join(known)}"
            )
    if missing := [name for name in row.required if name not in (*fields, row.value)]:
        raise Undecided(f"{kind} needs {' and '.join(missing)}")
    return Claim(fields, target, observing=observing)


def _observing(kind: str, fields: dict[str, Any]) -> bool:
    """Whether the claim only asks for a value. Takes `observe`, and any value beside it, out."""
    row, asked = kinds.KINDS[kind], fields.pop("observe", None)
    if not isinstance(asked, bool | None):
        raise Undecided(f"observe must be true or false, not {quoted(asked)}")
    if row.value is None:
        if asked and not row.observable:
            raise Undecided(f"{kind} has no value to observe")
        return bool(asked)
    if asked:
        fields.pop(row.value, None)
    return row.value not in fields
