"""The table of claim kinds. A new kind is one function, `(Claim) -> Finding`, and one row."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from .claim import Claim
from .finding import Finding


class Kind(NamedTuple):
    """`module` holds a function of the kind's name, and is imported when first needed.

    `value` is the field that states the value. A claim that leaves it out, or has `observe`, asks
    to read the value. `observable` allows `observe` on a kind that has no such field.
    """

    module: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    runs_code: bool = False
    value: str | None = None
    observable: bool = False


_INTEGER = Kind("binary.raw", ("offset", "expected"), ("endian", "space"))

KINDS = {
    "text_present": Kind("text", ("value",), ("lines", "encoding")),
    "text_absent": Kind("text", ("value",), ("lines", "encoding")),
    "file_exists": Kind("existence", (), ("expected",)),
    "json_value": Kind(
        "document", ("pointer", "expected"), ("tolerance", "encoding"), value="expected"
    ),
    "csv_stat": Kind(
        "table.stats",
        ("stat", "expected"),
        ("column", "where", "tolerance", "sheet", "encoding"),
        value="expected",
    ),
    "python_api": Kind("code", ("name",), ("parameters",), runs_code=True),
    "functions_equiv": Kind("code", ("reference", "candidate"), ("function",), runs_code=True),
    "bytes_at": Kind("binary.raw", ("offset", "expected"), ("space", "endian")),
    "u16_at": _INTEGER,
    "u32_at": _INTEGER,
    "u64_at": _INTEGER,
    "string_present": Kind("binary.raw", ("value",), ("encoding", "count", "offset", "space")),
    "pattern_present": Kind("binary.raw", ("pattern",), ("count", "offset", "space")),
    "section_present": Kind("binary.symbols", ("name",), ("virtual_address",)),
    "export_present": Kind("binary.symbols", ("name",)),
    "import_present": Kind("binary.symbols", (), ("function", "lib", "dll")),
    "instructions": Kind(
        "binary.machine", ("offset", "mnemonics"), ("operands", "mode", "length", "arch", "space")
    ),
}


def function(kind: str) -> Callable[[Claim], Finding]:
    found: Callable[[Claim], Finding] = getattr(
        import_module(f".{KINDS[kind].module}", __package__), kind
    )
    return found
