"""`functions_equiv`: two Python files, or two C programs, behave alike on the same inputs."""

from __future__ import annotations

import base64
import os
import shutil
from dataclasses import replace
from typing import Any, NamedTuple

from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from . import child

LIMITS = child.Limits()
MAX_SOURCE = 2**20
MAX_INPUTS = 10_000
MAX_NARGS = 16
COMPILERS = ("cc", "gcc", "clang")


class Source(NamedTuple):
    label: str
    path: str
    data: bytes


def functions_equiv(claim: Claim) -> Finding:
    old, new = _source(claim, "reference"), _source(claim, "candidate")
    files = [[each.path, base64.b64encode(each.data).decode()] for each in (old, new)]
    is_c = old.path.lower().endswith(".c")
    if claim.choice("lang", ("c", "python"), "c" if is_c else "python") == "c":
        finding = child.ask("programs", LIMITS, files=files, **_for_c(claim))
    elif claim.has("nargs") or claim.has("cc") or not claim.files:
        raise Undecided("Python is compared as two files; source text, nargs and cc are for C")
    else:
        function = claim.text("function").strip() if claim.has("function") else None
        inputs = _inputs(claim)
        finding = child.ask("comparison", LIMITS, files=files, function=function, inputs=inputs)
    detail = f"{new.label} against {old.label}: {finding.detail}"
    fact = (*finding.evidence["functions"], old.data, new.data)
    return replace(finding, detail=detail, fact=fact)


def _source(claim: Claim, role: str) -> Source:
    """The file that the claim names, or the text of a C program that it holds."""
    names = [name for name in (role, f"{role}_c") if claim.has(name)]
    if len(names) != 1:
        raise Undecided(f"functions_equiv needs one {role}: a file, or the text of a C program")
    text = claim.text(names[0])
    if "\n" in text or ("{" in text and ";" in text):
        path = str(claim.target.root / f"{role}.c")
        source = Source(f"the {role}", path, text.encode(errors="replace"))
    else:
        file = claim.file(names[0])
        source = Source(file.label, str(file.path), file.data if file.size <= MAX_SOURCE else b"")
    if not 0 < len(source.data) <= MAX_SOURCE:
        raise Undecided(f"{source.label} is empty, or larger than the limit of {MAX_SOURCE} bytes")
    return source


def _inputs(claim: Claim) -> list[Any]:
    inputs = claim.fields["inputs"] if claim.has("inputs") else []
    if not isinstance(inputs, list | tuple):
        raise Undecided(f"inputs must be a list such as [[1, 2], [3, 4]], not {quoted(inputs)}")
    # As source, since JSON would turn a tuple into a list, and a number into a string as a key.
    sources = list(map(ascii, inputs))
    if len(sources) > MAX_INPUTS or sum(map(len, sources)) > MAX_SOURCE:
        raise Undecided(f"inputs is over the limit of {MAX_INPUTS} inputs or {MAX_SOURCE} bytes")
    return sources


def _for_c(claim: Claim) -> dict[str, Any]:
    if claim.has("function"):
        raise Undecided("C is compared as two whole programs, so leave function out")
    given = claim.fields["inputs"] if _inputs(claim) else []
    rows = [each if isinstance(each, list | tuple) else [each] for each in given]
    inputs = [list(map(_argument, row)) for row in rows]
    nargs = claim.integer("nargs") if claim.has("nargs") else len(inputs[0]) if inputs else 2
    if nargs > MAX_NARGS or any(len(each) != nargs for each in inputs):
        raise Undecided(f"each of inputs must have nargs ({nargs}) integers, at most {MAX_NARGS}")
    names = [claim.text("cc")] if claim.has("cc") else COMPILERS
    cc = next(filter(None, map(shutil.which, names)), None)
    if cc is None:
        raise Undecided(f"there is no C compiler {quoted(names[0])}; install gcc or clang")
    return {"cc": os.path.abspath(cc), "nargs": nargs, "inputs": inputs}


def _argument(value: object) -> int:
    try:
        return int(str(value), 0)
    except ValueError:
        raise Undecided(f"the inputs of a C program are integers, not {quoted(value)}") from None
