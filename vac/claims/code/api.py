"""`python_api`: a dotted name exists in the installed package, and takes these parameters."""

from __future__ import annotations

from dataclasses import replace

from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from . import child

LIMITS = child.Limits(memory=2**33)  # the large numeric packages map gigabytes as they load
MAX_NAME = 300
PACKAGE_WEIGHT, NAME_WEIGHT, PARAMETER_WEIGHT = 0.1, 0.5, 0.25


def python_api(claim: Claim) -> Finding:
    name = claim.text("name").strip()
    if len(name) > MAX_NAME or not all(part.isidentifier() for part in name.split(".")):
        raise Undecided(f'name must be a dotted name such as "os.path.join", not {quoted(name)}')
    given = claim.texts("parameters") if claim.has("parameters") else []
    parameters = list(dict.fromkeys(each.strip().lstrip("*") for each in given))
    if not all(each.isidentifier() for each in parameters):
        raise Undecided(f'parameters must be bare names such as "indent", not {quoted(given)}')

    finding = child.ask("lookup", LIMITS, name=name, parameters=parameters)
    weight = NAME_WEIGHT if "." in name else PACKAGE_WEIGHT
    weight = min(1.0, weight + PARAMETER_WEIGHT * len(parameters))
    if name.endswith("__") and not parameters:  # nearly every object has __doc__ and its like
        weight = 0.0
    return replace(finding, weight=weight, fact=finding.evidence.get("defined_as", name))
