"""Checking a file against its `Expect`. Each expectation is a row in `ROWS`.

A row has three answers. It returns None if the expectation is met, returns a `Problem` if it is
not, and raises `CannotTell` if it cannot be evaluated. Only the first passes.
"""

from __future__ import annotations

from collections.abc import Callable

from ..expect import Expect
from ..problem import Problem
from ..proposal import Proposal
from . import prose, records, schema
from .reading import CannotTell
from .schema import with_schemas

__all__ = ["first_unmet", "unmet_citation", "with_schemas"]


def first_unmet(proposal: Proposal) -> Problem | None:
    """Return why the proposed file falls short of what is expected of it, if it does."""
    assert proposal.requirement is not None
    for expect in proposal.requirement.expectations:
        for key in expect.as_data():
            try:
                if key in ROWS and (problem := ROWS[key](expect, proposal)):
                    return problem
            except CannotTell as doubt:
                cause = f"The expectation '{key}' could not be checked: {doubt}."
                return Problem("check", cause, "Mend that if you can, or stop and report it.")
    return None


def unmet_citation(expect: Expect, report: bytes, path: str, root: str) -> Problem | None:
    """Return what is wrong with the links of the report at `path`, if anything."""
    from ..claims import citations  # Loaded only for a contract that asks for citations.

    return citations.check(report, path, root, tuple(expect.cites), cite_all=expect.cite_all)


def _cites(expect: Expect, proposal: Proposal) -> Problem | None:
    assert proposal.requirement is not None
    with proposal.new.open() as file:
        return unmet_citation(expect, file.read(), proposal.slot.path, proposal.requirement.root)


# The least sizes are gate 2's own, and `min_files` is the audit's.
ROWS: dict[str, Callable[[Expect, Proposal], Problem | None]] = {
    "contains": prose.contains,
    "lacks": prose.lacks,
    "headings": prose.headings,
    "columns": records.columns,
    "min_rows": records.min_rows,
    "keeps": records.keeps,
    "schema": schema.meets,
    "cites": _cites,
}
