"""Which function or address a claim means, and what to call it in the answer."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterable
from typing import Any

from ..claim import INTEGER, Claim, quoted
from ..finding import Undecided
from .flow import Flow
from .formats import SPACES, address_of
from .image import locate
from .symbols import Names, linker_name

Callee = int | str  # An address in the file, or the name of an import.


def is_called(flow: Flow, address: int) -> bool:
    return any(address in body.callees for body in flow.everything.values())


def is_address(claim: Claim, field: str) -> bool:
    value = claim.fields.get(field)
    return field != "name" and (
        not isinstance(value, str) or bool(INTEGER.fullmatch(value.strip()))
    )


def claimed_address(claim: Claim, flow: Flow, field: str) -> int:
    given, space, image = claim.integer(field), claim.choice("space", SPACES, "file"), flow.image
    if space == "file":
        address = address_of(image.segments, given)
    else:
        address = given + image.base if space == "rva" else given
    in_a_section = any(0 <= (address or 0) - each.address < each.size for each in image.sections)
    if address is None or not (in_a_section or locate(image.segments, address)):
        raise Undecided(f"{flow.file.label} loads nothing at {space} offset {given:#x}")
    return address


def claimed_function(claim: Claim, flow: Flow, field: str) -> int:
    """Return the start of the one function that the field names or points into."""
    if not is_address(claim, field):
        name = claim.text(field)
        starts = [each for each in named_by(flow, name) if isinstance(each, int)]
        if len(starts) > 1:
            places = ", ".join(map(hex, sorted(starts)))
            raise Undecided(f"{quoted(name)} names several functions, at va {places}; give one")
        if not starts:
            raise unknown(flow, name)
        return starts[0]
    address = claimed_address(claim, flow, field)
    if (owner := flow.program.owner(address)) is not None:
        return owner
    if address not in flow.program.names and not is_called(flow, address):
        raise Undecided(f"va {address:#x} of {flow.file.label} is in no function that is known")
    return address


def named_by(flow: Flow, name: str) -> set[Callee]:
    name = name.strip().removesuffix("@plt")
    if any(mark in name for mark in ("::", "(", "!")) or "@GLIBC" in name:
        raise Undecided(f"give {quoted(name)} as the linker has it, without library or version")
    addresses, imports = flow.program.addresses, flow.imports
    name = linker_name(flow.file, name, ChainMap[str, Any](addresses, imports))
    return {*addresses.get(name, ()), *([name] if name in imports else [])}


def variants(flow: Flow, name: str, among: Iterable[Callee]) -> set[Callee]:
    """Return those whose name may have been made of this by a compiler or by libc's headers.

    Examples are parse.constprop.0, _Z5parsev, __sprintf_chk, __isoc99_sscanf and fopen64.
    """
    plain = re.escape(name)
    by_compiler = rf"[_?]?{plain}([.@].*)?|_+Z.*{len(name)}{plain}.*"
    made = re.compile(rf"{by_compiler}|_*(isoc\d\d_)?{plain}(64)?(_chk|_2)?")
    return {each for each in among if made.fullmatch(name_of(flow, each))}


def unknown(flow: Flow, name: str) -> Undecided:
    if named_by(flow, name):
        return Undecided(f"{flow.file.label} imports {quoted(name)}, whose code is elsewhere")
    likest = Names(flow.program.addresses).nearest(name)
    detail = f"{flow.file.label} names no function {quoted(name)}"
    return Undecided(f"{detail}; the nearest names are {quoted(likest)}", nearest=likest)


def past_stub(flow: Flow, callee: Callee) -> Callee:
    return callee if isinstance(callee, str) else flow.forward(callee) or callee


def is_nameless(flow: Flow, callee: Callee) -> bool:
    return name_of(flow, past_stub(flow, callee)).startswith(("0x", "#"))


def name_of(flow: Flow, callee: Callee) -> str:
    if isinstance(callee, str):
        return callee
    return min(flow.program.names.get(callee, [hex(callee)]), key=len)
