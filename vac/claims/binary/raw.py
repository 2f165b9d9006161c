"""Claims about the bytes of any file: at an offset, or anywhere."""

from __future__ import annotations

import codecs
import re
from functools import partial
from itertools import islice
from typing import Any, Literal

from ...errors import shown
from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from ..target import File
from ..weight import rarity, variety
from . import elf, pe
from .formats import SPACES, pointed_at
from .search import Pattern, Sieve

MAX_BYTES = 2**16
MAX_PATTERN = 2**10
MAX_MATCHES = 10**6
MAX_OFFSETS = 10
CONTEXT = 16
OBSERVED_BYTES = 4
ORDERS: dict[str, Literal["little", "big"]] = {
    "le": "little",
    "little": "little",
    "be": "big",
    "big": "big",
}
HEX_NOISE = re.compile(r"[\s,:]+|\b0x|\\x", re.IGNORECASE)
PATTERN_BYTE = re.compile(r"\?\??|[0-9a-fA-F]{2}")
USUAL_ENCODINGS = ("utf-8", "utf-16-le")
WITHOUT_BOM = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
# So many first bytes are much the same in every file of a format.
MAGIC_LENGTH, FIXED_STARTS = 8, {elf.MAGIC: 24, pe.MAGIC: 128}


def hex_field(claim: Claim, name: str) -> bytes:
    try:
        data = bytes.fromhex(HEX_NOISE.sub("", claim.text(name)))
    except ValueError:
        raise Undecided(f'{name} must be pairs of hex digits, as "4d5a"') from None
    _check_size(name, data, MAX_BYTES)
    return data


def bytes_at(claim: Claim) -> Finding:
    claim.choice("endian", ORDERS, "le")
    expected = b"" if claim.observing else hex_field(claim, "expected")
    length = claim.bounded("length", len(expected) or OBSERVED_BYTES, MAX_BYTES)
    if expected and length != len(expected):
        raise Undecided(f"length is {length}, but expected has {len(expected)} bytes")
    file, offset, actual = _read(claim, length)
    if len(actual) < length:
        return _past_the_end(file, offset, actual)
    detail = f"{file.label} has {_hex(actual)} at offset {offset:#x}"
    evidence: dict[str, Any] = {"offset": offset, "actual": actual.hex()}
    if claim.observing or actual == expected:
        return _verified(file, offset, actual, detail, evidence)
    detail += f", not {_hex(expected)}"
    if (elsewhere := _close_by(file, expected, offset)) is not None:
        evidence["expected_at"] = elsewhere
        detail += f", which is at offset {elsewhere:#x}"
    return Finding(False, detail, evidence)


def _integer_at(size: int, claim: Claim) -> Finding:
    expected = 0 if claim.observing else claim.integer("expected")
    order = ORDERS[claim.choice("endian", ORDERS, "le")]
    if expected >> 8 * size:
        raise Undecided(f"expected does not fit in {8 * size} bits")
    file, offset, raw = _read(claim, size)
    if len(raw) < size:
        return _past_the_end(file, offset, raw)
    actual = int.from_bytes(raw, order)
    detail = f"the {order}-endian u{8 * size} at offset {offset:#x} of {file.label} is {actual:#x}"
    evidence = {"offset": offset, "actual": actual, "bytes": raw.hex()}
    if claim.observing or actual == expected:
        return _verified(file, offset, raw, detail, evidence)
    return Finding(False, f"{detail} ({actual}), not {expected:#x}", evidence)


u16_at, u32_at, u64_at = (partial(_integer_at, size) for size in (2, 4, 8))


def string_present(claim: Claim) -> Finding:
    value, codec = claim.text("value"), codecs.lookup(claim.encoding() or "utf-8").name
    encoding = WITHOUT_BOM.get(codec, codec)
    needle = _encoded(value, encoding)
    _check_size("value", needle, MAX_BYTES)
    file, label = claim.file(), f"{quoted(value)} in {encoding}"
    if finding := _search(claim, file, needle, label):
        return finding
    detail, sieve = f"{file.label} does not hold {label}", file.view(Sieve)
    respelt = [(value, each) for each in USUAL_ENCODINGS]
    for text, other in [*respelt, (value.lower(), encoding), (value.upper(), encoding)]:
        spelt = text.encode(other, "replace")
        if spelt != needle and (at := sieve.first(spelt)) is not None:
            evidence = {"offset": at, "nearest": text, "encoding": other}
            there = f"{quoted(text)} in {other}"
            return Finding(False, f"{detail}, but at offset {at:#x} has {there}", evidence)
    if (at := sieve.nearest(needle)) is None:
        return Finding(False, f"{detail}, nor either half of it", {"count": 0})
    text = file.data[at : at + len(needle) + CONTEXT].decode(encoding, "replace")
    text = text[: len(value) // 2] + text[len(value) // 2 :].partition("\0")[0]
    detail += f"; the nearest is {quoted(text)} at offset {at:#x}"
    return Finding(False, detail, {"offset": at, "nearest": text})


def pattern_present(claim: Claim) -> Finding:
    text = claim.text("pattern")
    if PATTERN_BYTE.sub("", text).strip():
        raise Undecided('pattern must be hex bytes and wildcards, as "48 ?? 5c"')
    pattern = [None if "?" in each else int(each, 16) for each in PATTERN_BYTE.findall(text)]
    _check_size("pattern", pattern, MAX_PATTERN)
    file = claim.file()
    label = "the pattern " + quoted(" ".join("??" if v is None else f"{v:02x}" for v in pattern))
    if finding := _search(claim, file, pattern, label):
        return finding
    detail = f"{file.label} does not hold {label}"
    if (at := file.view(Sieve).nearest(pattern)) is None:
        return Finding(False, f"{detail}, nor either half of it", {"count": 0})
    there = file.data[at : at + len(pattern)]
    detail += f"; the nearest is {_hex(there)} at offset {at:#x}"
    return Finding(False, detail, {"offset": at, "nearest": there.hex(" ")})


def _search(claim: Claim, file: File, pattern: Pattern, label: str) -> Finding | None:
    """The finding on `offset` and `count`, or None if the pattern is nowhere and should be."""
    claim.choice("space", SPACES, "file")
    offset = pointed_at(claim, file, len(pattern)) if claim.has("offset") else None
    count = claim.integer("count") if claim.has("count") else None
    sieve = file.view(Sieve)
    misplaced = offset is not None and sieve.agreeing(pattern, offset) < len(pattern)
    if offset is None or misplaced or count is not None:
        matches = sieve.matches(pattern)
        offsets = list(islice(matches, MAX_OFFSETS if misplaced or count is not None else 1))
    else:
        matches, offsets = iter(()), [offset]
    evidence: dict[str, Any] = {"offsets": offsets}
    if offset is not None and misplaced:
        actual = file.data[offset : offset + len(pattern)]
        places = ", ".join(map(hex, offsets)) or "no offset"
        detail = f"{file.label} has {label} at {places}; at {offset:#x} it has {_hex(actual)}"
        return Finding(False, detail, {**evidence, "actual": actual.hex(" ")})
    detail = f"{file.label} holds {label}"
    if count is not None:
        total = evidence["count"] = len(offsets) + sum(1 for _ in islice(matches, MAX_MATCHES))
        if total > MAX_MATCHES:
            raise Undecided(f"{detail} more often than the limit of {MAX_MATCHES}")
        detail += f" {total} times"
        if total != count or not total:
            return Finding(total == count, detail + f", not {count}" * (total != count), evidence)
    if not offsets:
        return None
    at = offsets[0] if offset is None else offset
    return _verified(file, at, pattern, f"{detail} at offset {at:#x}", evidence)


def _verified(
    file: File, offset: int, pattern: Pattern, detail: str, evidence: dict[str, Any]
) -> Finding:
    """Weighs the bytes that the claim fixes, without those that the file's format does."""
    fixed = next((n for magic, n in FIXED_STARTS.items() if file.data.startswith(magic)), None)
    skipped = max(0, (fixed or MAGIC_LENGTH) - offset)
    weight = variety(bytes(value for value in pattern[skipped:] if value is not None))
    end = offset + len(pattern)
    if weight:
        weight *= rarity(file, offset, end)
    return Finding(
        True, detail, evidence, weight, fact=(offset, end), content=file.data[offset:end]
    )


def _read(claim: Claim, size: int) -> tuple[File, int, bytes]:
    file = claim.file()
    offset = pointed_at(claim, file, size)
    return file, offset, file.data[offset : offset + size]


def _past_the_end(file: File, offset: int, actual: bytes) -> Finding:
    detail = f"{file.label} ends after {file.size} bytes, too soon for a value at {offset:#x}"
    return Finding(False, detail, {"offset": offset, "size": file.size, "actual": actual.hex()})


def _close_by(file: File, expected: bytes, offset: int) -> int | None:
    """Where the bytes are, if the offset missed them by little."""
    at = file.data.find(expected, max(0, offset - MAX_BYTES), offset + 2 * MAX_BYTES)
    return at if at >= 0 else None


def _check_size(name: str, pattern: Pattern, limit: int) -> None:
    if all(value is None for value in pattern):
        raise Undecided(f"{name} fixes no byte, so the claim says nothing")
    if len(pattern) > limit:
        raise Undecided(f"{name} is longer than the limit of {limit} bytes")


def _encoded(value: str, encoding: str) -> bytes:
    try:
        return value.encode(encoding)
    except UnicodeError:
        raise Undecided(f"value cannot be written in {encoding}") from None


def _hex(data: bytes) -> str:
    return shown(data.hex(" ")) or "nothing"
