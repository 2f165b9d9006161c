"""`functions_equiv`: two Python files behave alike on the same inputs."""

from __future__ import annotations

import base64

from ..claim import Claim
from ..finding import Finding, Strength, Undecided
from ..target import File
from . import child

MAX_MEMORY = 2**30
MAX_SOURCE = 2**20
WEIGHTS = {"proven": 1.0, "tested": 0.8}


def functions_equiv(claim: Claim) -> Finding:
    function = claim.text("function").strip() if claim.has("function") else None
    return compare(claim.file("reference"), claim.file("candidate"), function)


def compare(reference: File, candidate: File, function: str | None) -> Finding:
    files = []
    for file in (reference, candidate):
        if file.size > MAX_SOURCE:
            raise Undecided(f"{file.label} is larger than the limit of {MAX_SOURCE} bytes")
        files.append([str(file.path), base64.b64encode(file.data).decode()])
    answer, confinement = child.ask("comparison", MAX_MEMORY, files=files, function=function)
    evidence = {**answer["evidence"], "confinement": confinement}
    if answer["holds"] is None:
        raise Undecided(answer["detail"], **evidence)
    strength: Strength = answer["strength"]
    weight = 0.0 if answer.get("copy") else WEIGHTS.get(strength, 0.0)
    detail = f"{candidate.label} against {reference.label}: {answer['detail']}"
    fact = tuple(evidence["functions"])
    return Finding(answer["holds"], detail, evidence, weight, strength, fact)
