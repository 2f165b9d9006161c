"""`file_exists`: there is a file at the path, or with `"expected": false`, there is nothing."""

from __future__ import annotations

from ..errors import plural, shown
from .claim import Claim, quoted
from .finding import Finding, Undecided


def file_exists(claim: Claim) -> Finding:
    expected = claim.fields["expected"] if claim.has("expected") else True
    if not isinstance(expected, bool):
        raise Undecided(f"expected must be true or false, not {quoted(expected)}")
    given = claim.text("path") if claim.has("path") else None
    path, name = claim.target.locate(given)
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        if given and ("*" in given or given.startswith("~/")):
            raise Undecided(f"path must be one plain name, not {quoted(given)}") from None
        if given and not expected and (claim.target.root / given).is_symlink():
            raise Undecided(f"{shown(given)} is a link that leads nowhere") from None
        return Finding(not expected, f"{shown(name)} does not exist", {"exists": False})
    if path.is_dir() and not expected:
        return Finding(False, f"{shown(name)} exists, and is a folder", {"exists": True})
    file = claim.file()
    detail = f"{file.label} exists, with {plural(file.size, 'byte')}"
    return Finding(expected, detail, {"exists": True, "bytes": file.size})
