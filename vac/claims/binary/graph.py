"""Claims about functions, calls and references. Absence counts only where all the code is known."""

from __future__ import annotations

from typing import Any

from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from ..target import File
from .flow import Body, Flow
from .formats import on_every_slice
from .image import PAGE
from .naming import (
    Callee,
    claimed_address,
    claimed_function,
    is_address,
    is_called,
    is_nameless,
    name_of,
    named_by,
    past_stub,
    unknown,
    variants,
)
from .reach import called_from_entry, maybe_run, pointers_in
from .symbols import MAX_LISTED

WORTH = 0.5


@on_every_slice
def function_at(claim: Claim, file: File) -> Finding:
    flow = file.view(Flow)
    program, name = flow.program, claim.text("name") if claim.has("name") else None
    named = named_by(flow, name) if name else set()
    if claim.has("offset"):
        address = claimed_address(claim, flow, "offset")
    elif name is None:
        raise Undecided("function_at needs offset, or name, or both")
    elif addresses := [each for each in named if isinstance(each, int)]:
        address = min(addresses)
    elif named or not program.has_symbols or variants(flow, name, program.names):
        raise unknown(flow, name)
    else:
        return _derived(False, str(unknown(flow, name)), {})
    place, owner = f"va {address:#x} of {file.label}", program.owner(address)
    if not program.is_code(address):
        return _derived(False, f"no function starts at {place}, which is not code", {})
    if owner is not None and owner != address:
        if address in program.names or address in flow.body(owner).callees:
            raise Undecided(f"{place} is a label inside {name_of(flow, owner)}")
        detail = f"no function starts at {place}, which is inside {name_of(flow, owner)}"
        return _derived(False, detail, {"function": owner})
    if owner is None and not is_called(flow, address):
        raise Undecided(f"no table lists a function at {place}, and no direct call leads there")
    actual = name_of(flow, flow.forward(address) or address)
    evidence = {"actual": actual, "address": address, "size": program.sizes.get(address) or None}
    detail = f"the function {actual} starts at {place}"
    if name is None or named & {address, flow.forward(address)}:
        return _derived(True, detail, evidence, fact=address)
    if not named and (address not in program.names or variants(flow, name, [address])):
        raise Undecided(f"{detail}, but the file does not give it that name", **evidence)
    return _derived(False, f"{detail}, and it is not {quoted(name)}", evidence)


@on_every_slice
def calls(claim: Claim, file: File) -> Finding:
    flow = file.view(Flow)
    start = claimed_function(claim, flow, "from")
    sure, possible = flow.with_parts(start)
    listed = sorted({name_of(flow, past_stub(flow, each)) for each in sure.callees})
    evidence = {"actual": listed[:MAX_LISTED], "complete": not possible.doubt}
    caller, others = f"{name_of(flow, start)} in {file.label}", quoted(listed, 300)
    if claim.observing:
        return _derived(True, f"{caller} calls {others}", evidence)
    if is_address(claim, "to"):
        address = claimed_address(claim, flow, "to")
        owner, slot = flow.program.owner(address), flow.program.slots.get(address)
        wanted, name = {slot or past_stub(flow, address)}, name_of(flow, address)
        unsure: set[Callee] = {owner} if owner is not None else set()
    else:
        name = claim.text("to")
        wanted = named_by(flow, name)
        unsure = variants(flow, name, possible.callees)
        if not wanted and not flow.program.has_symbols:
            unsure |= {each for each in possible.callees if is_nameless(flow, each)}
    if hits := wanted & sure.callees:
        return _derived(True, f"{caller} calls {name}", evidence, fact=(start, min(map(str, hits))))
    detail = f"{caller} has no direct call to {quoted(name)}"
    if doubt := possible.doubt:
        raise Undecided(f"{detail}, but {doubt}; it calls {others}", **evidence)
    if close := (wanted | unsure) & (possible.callees | possible.jumps):
        lead = min(name_of(flow, each) for each in close)
        raise Undecided(f"{detail}, but it leads to {lead}, which may be meant", **evidence)
    return _derived(False, f"{detail}; it calls {others}", evidence)


@on_every_slice
def references(claim: Claim, file: File) -> Finding:
    flow = file.view(Flow)
    address = (claimed_address if is_address(claim, "to") else claimed_function)(claim, flow, "to")
    if claim.has("from"):
        start = claimed_function(claim, flow, "from")
        sure, possible = flow.with_parts(start)
        bodies, subject = {start: sure}, name_of(flow, start)
    else:
        bodies, possible, subject = flow.everything, Body(), "code"
        for body in bodies.values():
            possible.add(body)
    users = [at for at, body in bodies.items() if address in body.references | body.callees]
    evidence = {"actual": [name_of(flow, each) for each in users[:MAX_LISTED]]}
    place = f"va {address:#x} of {file.label}"
    if users:
        detail = f"{place} is referred to by {quoted(evidence['actual'], 300)}"
        return _derived(True, detail, evidence, fact=(address, subject))
    detail = f"no direct reference to {place} was found in {subject}"
    if doubt := _hidden_reference(flow, possible, address, anywhere=not claim.has("from")):
        raise Undecided(f"{detail}, but {doubt}")
    return _derived(claim.observing, detail, evidence)


def _hidden_reference(flow: Flow, body: Body, address: int, *, anywhere: bool) -> str:
    """Return how the code could refer to the address without that showing, if it could."""
    if not body.is_whole:
        return body.doubt
    if address in body.references | body.callees | body.jumps:
        return "code that it jumps to has one"
    if flow.program.owner(address) not in (None, address):
        return "it is inside a function, whose own jumps are not recorded"
    # One base address serves the variables up to a page beyond it.
    if body.pages & {address - address % PAGE, address - address % PAGE - PAGE}:
        return "it builds other addresses near that one"
    if flow.image.arch == "x86" and flow.image.format != "PE":
        return "32-bit code may add an offset to its own address"
    if flow.image.format == "PE" and flow.image.base in body.references:
        return "it adds offsets to the address of the image"
    if anywhere and address in flow.file.view(pointers_in):
        return "the file's data holds a pointer to it"
    return ""


@on_every_slice
def reachable_from_entry(claim: Claim, file: File) -> Finding:
    flow = file.view(Flow)
    program, entry = flow.program, flow.image.entry
    if claim.has("offset") == claim.has("name"):
        raise Undecided("reachable_from_entry needs either offset or name")
    if not entry:
        raise Undecided(f"{file.label} has no entry point, as is usual for a library")
    field = "name" if claim.has("name") else "offset"
    imported = {each for each in named_by(flow, str(claim.fields[field])) if isinstance(each, str)}
    goal = imported.pop() if imported else past_stub(flow, claimed_function(claim, flow, field))
    subject = f"{name_of(flow, goal)} in {file.label}"
    callers = file.view(called_from_entry)
    if goal in callers:
        path: list[Callee] = [goal]
        while caller := callers[path[0]]:
            path.insert(0, caller)
        names = [name_of(flow, each) for each in path]
        detail = f"{subject} is reached by {quoted(names, 300)}"
        return _derived(True, detail, {"path": names}, fact=("reached", goal))
    detail = f"no direct calls lead from the entry point to {subject}"
    for start in callers:
        is_function = isinstance(start, int) and not program.is_stub(start)
        if is_function and (doubt := flow.with_parts(int(start))[1].doubt):
            raise Undecided(f"{detail}, but {doubt}")
    if flow.image.format != "ELF" or flow.image.arch == "x86" or goal in file.view(maybe_run):
        raise Undecided(f"{detail}, but the loader or a library may call it through a pointer")
    return _derived(False, f"{detail}, and nothing that can run takes its address", {})


def _derived(holds: bool, detail: str, evidence: dict[str, Any], fact: Any = None) -> Finding:
    return Finding(holds, detail, evidence, WORTH, strength="derived", fact=fact)
