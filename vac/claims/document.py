"""`json_value`: the value at a JSON Pointer (RFC 6901)."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

from . import undecoded
from .claim import Claim, nearest, quoted
from .finding import Finding, Undecided
from .stated import Stated
from .target import File
from .weight import figures, variety

MAX_KEYS = 20
MAX_COMPARED_KEYS = 2000
MAX_EVIDENCE = 2**12
POINTER = re.compile(r"(?:/(?:[^/~]|~[01])*)*")
INDEX = re.compile(r"0|[1-9][0-9]{0,17}")


class _Twice:
    """Stands for the values of a key that one object has twice. Parsers differ on which counts."""


def json_value(claim: Claim) -> Finding:
    pointer, expected = claim.fields["pointer"], claim.fields.get("expected")
    if not isinstance(pointer, str) or not POINTER.fullmatch(pointer):
        raise Undecided(f'pointer must be a JSON Pointer, as "/items/0", not {quoted(pointer)}')
    file = claim.file()
    value, has_unknown_bytes = file.view(_document, claim.encoding())
    reached = ""
    for token in pointer.split("/")[1:]:
        key = token.replace("~1", "/").replace("~0", "~")
        if isinstance(value, dict) and key in value:
            value = _single(value[key])
        elif isinstance(value, list) and INDEX.fullmatch(key) and int(key) < len(value):
            value = value[int(key)]
        else:
            keys = value if has_unknown_bytes and isinstance(value, dict) else ()
            if any(undecoded.may_be(each, key) for each in keys):
                raise Undecided(f"{file.label} may have {quoted(key)}, but {undecoded.CAUSE}")
            return _absent(file, pointer, reached, key, value)
        reached += f"/{token}"
    spelt = json.dumps(value, ensure_ascii=False, default=_plain)
    if has_unknown_bytes and not spelt.isascii():
        raise Undecided(f"{quoted(pointer)} in {file.label} {undecoded.CAUSE}")
    actual = json.loads(spelt) if len(spelt) <= MAX_EVIDENCE else spelt[:MAX_EVIDENCE] + "..."
    detail = f"{quoted(pointer)} in {file.label} is {quoted(actual)}"
    if claim.observing:
        return Finding(True, detail, {"actual": actual})
    if claim.has("tolerance"):
        if (
            not isinstance(value, Decimal)
            or not value.is_finite()
            or abs(value.adjusted()) > MAX_EVIDENCE
        ):
            raise Undecided(f"{detail}, which is not a number", actual=actual)
        return Stated.of(claim).judge(Fraction(value), detail, {"actual": actual}, fact=pointer)
    if not _same(value, expected):
        return Finding(False, f"{detail}, not {quoted(expected)}", {"actual": actual})
    if isinstance(value, Decimal):
        return Finding(True, detail, {"actual": actual}, figures(value), fact=pointer)
    content = spelt.strip('"').encode("utf-8", "surrogatepass")[:MAX_EVIDENCE]
    weight = variety(content) / max(1, file.data.count(content))
    return Finding(True, detail, {"actual": actual}, weight, fact=pointer, content=content)


def _document(file: File, encoding: str | None) -> tuple[Any, bool]:
    """The file's value, and whether the file has bytes that could not be decoded."""
    text = file.text(encoding)
    try:
        value = json.loads(
            text,
            object_pairs_hook=_object,
            parse_float=Decimal,
            parse_int=Decimal,
            parse_constant=Decimal,
        )
    except (ValueError, ArithmeticError) as error:
        hint = f"; it {undecoded.CAUSE}" if undecoded.within(text) else ""
        raise Undecided(f"{file.label} is not one JSON value: {error}{hint}") from None
    return value, undecoded.within(text)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = _Twice() if key in found else value
    return found


def _single(value: Any) -> Any:
    if isinstance(value, _Twice):
        raise Undecided("the file gives a key twice there, so it has no one value")
    return value


def _plain(value: Any) -> float | str:
    """A number as JSON data: as text if a float would change it."""
    number: Decimal = _single(value)
    if not number.is_finite() or abs(number.adjusted()) > MAX_EVIDENCE:
        return str(number)
    if number.as_tuple().exponent == 0:
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else str(number)


def _same(actual: Any, expected: Any) -> bool:
    """Equality as JSON has it: 1 is 1.0, but neither true nor "1"."""
    if isinstance(actual, Decimal):
        if isinstance(expected, bool) or not isinstance(expected, int | float | Decimal):
            return False
        if actual.is_nan():
            raise Undecided("the value is NaN, which is not JSON and equals nothing")
        if not isinstance(expected, float):
            return actual == expected
        if actual == Decimal(repr(expected)):
            return True
        if float(actual) == expected:
            raise Undecided(f"the value is {actual}, with more digits than expected can carry")
        return False
    if isinstance(actual, dict):
        alike = isinstance(expected, dict) and actual.keys() == expected.keys()
        return alike and all(_same(value, expected[key]) for key, value in actual.items())
    if isinstance(actual, list):
        alike = isinstance(expected, list | tuple) and len(actual) == len(expected)
        return alike and all(map(_same, actual, expected))
    return type(actual) is type(expected) and bool(actual == expected)


def _absent(file: File, pointer: str, reached: str, key: str, parent: Any) -> Finding:
    evidence: dict[str, Any] = {"reached": reached}
    if isinstance(parent, dict):
        likest = nearest(key, islice(parent, MAX_COMPARED_KEYS))
        keys = dict.fromkeys([*likest, *islice(parent, MAX_KEYS)])
        evidence["keys"] = list(map(undecoded.replaced, keys))
        there = f"has the keys {quoted(evidence['keys'], 240)}"
    elif isinstance(parent, list):
        evidence["length"] = len(parent)
        there = f"is an array of length {len(parent)}"
    else:
        if isinstance(parent, str):
            parent = undecoded.replaced(parent)
        evidence["actual"] = _plain(parent) if isinstance(parent, Decimal) else parent
        there = f"is {quoted(evidence['actual'])}"
    place = quoted(reached) if reached else "the document"
    return Finding(False, f"{file.label} has no {quoted(pointer)}; {place} {there}", evidence)
