"""Checking a file against its `Expect`. Each expectation is a row in `ROWS`.

A row has three answers. It returns None if the expectation is met, returns a `Problem` if it is
not, and raises a `ValueError` if it cannot be evaluated. Only the first passes.
"""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..contract import Check, Contract, Expect
from ..errors import Problem, shown
from ..read.change import File
from ..read.version import Version
from ..verdict import FAILED, judge_3state
from . import prose, records, schema

# The least sizes are gate 2's own, and `min_files` is the audit's.
ROWS: dict[str, Any] = {
    "contains": prose.contains,
    "lacks": prose.lacks,
    "headings": prose.headings,
    "sheet": records.columns,
    "columns": records.columns,
    "min_rows": records.min_rows,
    "schema": schema.meets,
}


def first_unmet(
    contract: Contract, root: str, file: File, earlier: Sequence[Version]
) -> Problem | None:
    """Return why `file` falls short of its expectations or its checks, if it does.

    `earlier` are its first three versions in `FileHistory`.
    """
    rows = ROWS | {"keeps": partial(records.keeps, earlier), "cites": partial(_cites, root)}
    inside = file.unpacked.new if file.unpacked else file
    for expect in contract.expected(file.path):
        for key, row in rows.items():
            try:
                is_asked = getattr(expect, key) != getattr(Expect, key)
                if problem := is_asked and row(expect, inside):
                    return problem
            except ValueError as doubt:
                cause = f"The expectation '{key}' could not be checked: {doubt}."
                return Problem("check", cause, "Mend that if you can, or stop and report it.")
    checks = filter(None, map(contract.checks.get, contract.names_for(file.path)))
    return next(filter(None, (_run_check(check, file) for check in checks)), None)


def miscited(root: str, contract: Contract, path: str) -> Problem | None:
    """Return what is wrong now with the links of the report on disk at `path`, if anything."""
    for expect in contract.expected(path):
        if expect.cites:
            file = File(path, Version(Path(root, path).read_bytes()))
            if problem := _cites(root, expect, file):
                return problem
    return None


def _cites(root: str, expect: Expect, file: File) -> Problem | None:
    from ..claims import citations  # Loaded only for a contract that asks for citations.

    report = b"".join(file.version.pieces())
    return citations.check(report, file.path, root, tuple(expect.cites), cite_all=expect.cite_all)


def _run_check(function: Check, file: File) -> Problem | None:
    """The developer's own function. What it says may quote the file, so only the model hears it."""
    data = b"".join(file.version.pieces())
    try:
        result = function(data)
    except (Exception, SystemExit) as error:
        result = error
    if result is None:
        cause = (
            "This file's check returned None, so it did not confirm the content. A check must "
            "return True to pass, even if it raises an error to fail."
        )
        warnings.warn(f"vac: {shown(file.path)}: {cause}", RuntimeWarning, stacklevel=1)
        return Problem("check", cause, "The fault is not in your content. Stop, and report that.")
    if verdict := judge_3state(result):
        return None
    outcome = "failed" if verdict.state == FAILED else "did not confirm the content"
    said = f"It said: {shown(str(verdict.reason), 400).rstrip('.')}."
    advice = "Correct the content and send the whole file."
    return Problem("check", f"This file's check {outcome}.", advice, evidence=said)
