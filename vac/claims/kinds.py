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


_INTEGER = Kind("binary.raw", ("offset", "expected"), ("endian", "space"), value="expected")
_IMPORT = Kind("binary.symbols", (), ("function", "lib", "dll"))
_CODE = ("offset", "space", "length", "code", "arch", "base", "max_steps")
_FOR_C = ("nargs", "cc", "lang", "reference_c", "candidate_c")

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
    "functions_equiv": Kind(
        "code", (), ("reference", "candidate", "function", "inputs", *_FOR_C), runs_code=True
    ),
    "command": Kind("code", ("run",), ("exit_code", "contains"), runs_code=True),
    "bytes_at": Kind(
        "binary.raw", ("offset", "expected"), ("length", "space", "endian"), value="expected"
    ),
    "u16_at": _INTEGER,
    "u32_at": _INTEGER,
    "u64_at": _INTEGER,
    "string_present": Kind("binary.raw", ("value",), ("encoding", "count", "offset", "space")),
    "pattern_present": Kind("binary.raw", ("pattern",), ("count", "offset", "space")),
    "section_present": Kind("binary.symbols", ("name",), ("virtual_address",)),
    "export_present": Kind("binary.symbols", ("name",)),
    "import_present": _IMPORT,
    "pe_import": _IMPORT,
    "instructions": Kind(
        "binary.machine",
        ("offset", "mnemonics"),
        ("operands", "mode", "length", "arch", "base", "space"),
        value="mnemonics",
    ),
    "protobuf_field": Kind(
        "binary.protobuf",
        ("field",),
        ("type", "value", "data", "offset", "length", "space"),
        observable=True,
    ),
    "emulate_result": Kind(
        "binary.emulation", ("expect_registers",), (*_CODE, "backend"), value="expect_registers"
    ),
    "behavior_equiv": Kind(
        "binary.behavior",
        (),
        (*_CODE, "expr", "candidate_code", "args", "inputs", "bits", "arg_regs", "ret_reg"),
    ),
    "prove_equiv": Kind("binary.proof", (), ("a", "b", "expr", "candidate", "bits", "args")),
    "function_at": Kind("binary.graph", (), ("offset", "name", "space"), observable=True),
    "calls": Kind("binary.graph", ("from", "to"), ("space",), value="to"),
    "references": Kind("binary.graph", ("to",), ("from", "space"), observable=True),
    "reachable_from_entry": Kind("binary.graph", (), ("offset", "name", "space")),
}


def function(kind: str) -> Callable[[Claim], Finding]:
    found: Callable[[Claim], Finding] = getattr(
        import_module(f".{KINDS[kind].module}", __package__), kind
    )
    return found
