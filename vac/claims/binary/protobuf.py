"""`protobuf_field`: a top-level field of a Protocol Buffers message, read without its schema."""

from __future__ import annotations

import io
import math
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from ..claim import DECIMAL, INTEGER, Claim, quoted
from ..finding import Finding, Undecided
from ..weight import variety
from .formats import pointed_at
from .raw import HEX_NOISE, hex_field

MAX_MESSAGE = 2**22
MAX_FIELD = 2**29 - 1
MAX_LISTED = 32
WIRE_TYPES = {0: "varint", 1: "fixed64", 2: "bytes", 5: "fixed32"}
FLOATS = {"fixed32": struct.Struct("<f"), "fixed64": struct.Struct("<d")}
TYPES = (*WIRE_TYPES.values(), "string", "nested_message")


@dataclass(frozen=True)
class Field:
    number: int
    type: str
    value: int | bytes

    def shown(self) -> int | str:
        if isinstance(self.value, int):
            return self.value
        return self.value.decode() if _is_text(self.value) else self.value.hex()


def protobuf_field(claim: Claim) -> Finding:
    number = claim.bounded("field", 0, MAX_FIELD)
    wanted = claim.choice("type", TYPES) if claim.has("type") else None
    value = claim.fields.get("value") if not claim.observing else None
    if not isinstance(value, int | float | str | None):
        raise Undecided(f"value must be a number or a string, not {quoted(value)}")
    label, data = _source(claim)
    try:
        fields = list(_fields(data))
    except ValueError as error:
        raise Undecided(f"{label} is not a whole Protobuf message: {error}") from None
    if _is_text(data) and any(each.type != "bytes" for each in fields):
        raise Undecided(f"{label} is plain text, which may only happen to parse as a message")
    found = [each for each in fields if each.number == number]
    if not found:
        present = sorted({each.number for each in fields})[:MAX_LISTED]
        return Finding(False, f"{label} has no field {number}, only {present}", {"fields": present})
    listed = [{"type": each.type, "value": each.shown()} for each in found[:MAX_LISTED]]
    evidence = {"actual": found[-1].shown(), "entries": listed}
    detail = f"field {number} of {label} is "
    detail += ", ".join(f"{quoted(each['value'])} ({each['type']})" for each in listed)
    answers = {_has_type(each, wanted) and _has_value(each, value) for each in found}
    if True in answers:
        content = str(value).encode(errors="replace") if claim.files and value is not None else b""
        return Finding(True, detail, evidence, variety(content), content=content)
    if None in answers:
        raise Undecided(f"{detail}; only its schema could tell whether that is meant", **evidence)
    claimed = [quoted(each) for each in (value, wanted) if each is not None]
    return Finding(False, f"{detail}, not {' as '.join(claimed)}", evidence)


def _source(claim: Claim) -> tuple[str, bytes]:
    if claim.has("data"):
        if claim.has("offset") or claim.has("length"):
            raise Undecided("give data, or offset and length, but not both")
        return "the data", hex_field(claim, "data")
    file = claim.file()
    start = pointed_at(claim, file, 1) if claim.has("offset") else 0
    length = claim.integer("length") if claim.has("length") else file.size - start
    if not 0 < length <= min(file.size - start, MAX_MESSAGE):
        raise Undecided(f"the message must lie within {file.label}, in {MAX_MESSAGE} bytes at most")
    place = f" from offset {start:#x}" if start else ""
    return file.label + place, file.data[start : start + length]


def _fields(data: bytes) -> Iterator[Field]:
    """Yield each field, and raise `ValueError` unless together they fill the data exactly."""
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        number, wire_type = divmod(_varint(stream), 8)
        if wire_type not in WIRE_TYPES or not 0 < number <= MAX_FIELD:
            raise ValueError(f"the tag before byte {stream.tell()} is invalid, or starts a group")
        kind = WIRE_TYPES[wire_type]
        if kind == "varint":
            yield Field(number, kind, _varint(stream))
            continue
        size = _varint(stream) if kind == "bytes" else FLOATS[kind].size
        if size > len(data) - stream.tell():
            raise ValueError(f"it ends within field {number}")
        payload = stream.read(size)
        yield Field(number, kind, payload if kind == "bytes" else int.from_bytes(payload, "little"))


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        if not (byte := stream.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value % 2**64
    raise ValueError(f"the number before byte {stream.tell()} has no end")


def _is_text(data: bytes) -> bool:
    return "".join(data.decode(errors="surrogateescape").split()).isprintable()


def _has_type(field: Field, wanted: str | None) -> bool | None:
    if wanted in (None, field.type) or isinstance(field.value, int):
        return wanted in (None, field.type)
    if wanted == "string":
        is_utf8 = field.value.decode(errors="ignore").encode() == field.value
        return _is_text(field.value) or (None if is_utf8 else False)
    if wanted != "nested_message":
        return False
    try:
        list(_fields(field.value))
    except ValueError:
        return False
    return None if _is_text(field.value) else True


def _has_value(field: Field, value: int | float | str | None) -> bool | None:
    """Return None where a schema could make it so: a packed list, a zigzag or a float."""
    if value is None:
        return True
    if isinstance(field.value, bytes):
        if isinstance(value, str):
            is_its_hex = HEX_NOISE.sub("", value).lower() == field.value.hex() != ""
            return is_its_hex or value == field.value.decode(errors="surrogateescape")
        return str(value) == field.shown() or (False if _is_text(field.value) else None)
    if isinstance(value, str):
        if not INTEGER.fullmatch(value):
            may_be_enum = field.type == "varint" and (value.isupper() or value in ("true", "false"))
            return None if may_be_enum or DECIMAL.fullmatch(value) else False
        value = int(value, 0)
    bits = 32 if field.type == "fixed32" else 64
    if value == field.value or (value < 0 and value + 2**bits == field.value):
        return True
    if field.type == "varint":
        return None if value < 0 and -2 * value - 1 == field.value else False
    (real,) = FLOATS[field.type].unpack(field.value.to_bytes(bits // 8, "little"))
    if abs(value) > sys.float_info.max or not math.isclose(real, value, rel_tol=1e-6):
        return False
    return real == value or None
