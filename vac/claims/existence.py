"""`file_exists`: there is a file at the path, or with `"expected": false`, there is nothing."""

from __future__ import annotations

from ..errors import plural, shown
from .claim import Claim, quoted
from .finding import Finding, Undecided


def file_exists(claim: Claim) -> Finding:
    expected = claim.fields["expected"] if claim.has("expected") else True
    if not isinstance(expected, bool):
        raise Undecided(f"expected must be true or false, not {quoted(expected)}")
    path, name = claim.target.locate(claim.text("path") if claim.has("path") else None)
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return Finding(not expected, f"{shown(name)} does not exist", {"exists": False})
    file = claim.file()
    detail = f"{file.label} exists, with {plural(file.size, 'byte')}"
    return Finding(expected, detail, {"exists": True, "bytes": file.size})
