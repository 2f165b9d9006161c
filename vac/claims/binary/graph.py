"""Claims about functions, calls and references. Absence counts only where all the code is known."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable
from typing import Any

from ..claim import INTEGER, Claim, quoted
from ..finding import Finding, Undecided
from ..target import File
from .flow import Body, Flow
from .formats import SPACES, address_of, on_every_slice
from .image import PAGE, locate
from .symbols import MAX_LISTED, Names, linker_name

WORTH = 0.5
Callee = int | str  # An address in the file, or the name of an import.


@on_every_slice
def function_at(claim: Claim, file: File) -> Finding:
    flow = file.view(Flow)
    program, name = flow.program, claim.text("name") if claim.has("name") else None
    named = _named(flow, name) if name else set()
    if claim.has("offset"):
        address = _address(claim, flow, "offset")
    elif name is None:
        raise Undecided("function_at needs offset, or name, or both")
    elif addresses := [each for each in named if isinstance(each, int)]:
        address = min(addresses)
    elif named or not program.has_symbols or _variants(flow, name, program.names):
        raise _unknown(flow, name)
    else:
        return _derived(False, str(_unknown(flow, name)), {})
    place, owner = f"va {address:#x} of {file.label}", program.owner(address)
    if not program.is_code(address):
        return _derived(False, f"no function starts at {place}, which is not code", {})
    if owner not in (None, address) and address not in program.names:
        detail = f"no function starts at {place}, which is inside {_name(flow, owner)}"
        return _derived(False, detail, {"function": owner})
    if owner is None and not _is_called(flow, address):
        raise Undecided(f"no table lists a function at {place}, and no direct call leads there")
    if owner not in (None, address):
        raise Undecided(f"{place} is a label inside {_name(flow, owner)}")
    actual = _name(flow, flow.forward(address) or address)
    evidence = {"actual": actual, "address": address, "size": program.sizes.get(address) or None}
    detail = f"the function {actual} starts at {place}"
    if name is None or named & {address, flow.forward(address)}:
        return _derived(True, detail, evidence, fact=address)
    if not named and address not in program.names:
        raise Undecided(f"{detail}, but the file does not give its name", **evidence)
    return _derived(False, f"{detail}, and it is not {quoted(name)}", evidence)


@on_every_slice
def calls(claim: Claim, file: File) -> Finding:
    flow = file.view(Flow)
    start = _function(claim, flow, "from")
    sure, possible = _bodies(flow, start)
    listed = sorted({_name(flow, _through(flow, each)) for each in sure.callees})
    evidence = {"actual": listed[:MAX_LISTED], "complete": not possible.doubt}
    caller, others = f"{_name(flow, start)} in {file.label}", quoted(listed, 300)
    if claim.observing:
        return _derived(True, f"{caller} calls {others}", evidence)
    if _is_address(claim, "to"):
        address = _address(claim, flow, "to")
        owner, slot = flow.program.owner(address), flow.program.slots.get(address)
        wanted, name = {slot or _through(flow, address)}, _name(flow, address)
        unsure: set[Callee] = {owner} if owner is not None else set()
    else:
        name = claim.text("to")
        wanted = _named(flow, name)
        unsure = _variants(flow, name, possible.callees)
        if not wanted and not flow.program.has_symbols:
            unsure |= {each for each in possible.callees if _is_nameless(flow, each)}
    if hits := wanted & sure.callees:
        return _derived(True, f"{caller} calls {name}", evidence, fact=(start, min(map(str, hits))))
    detail = f"{caller} has no direct call to {quoted(name)}"
    if doubt := possible.doubt:
        raise Undecided(f"{detail}, but {doubt}; it calls {others}", **evidence)
    if close := (wanted | unsure) & possible.callees:
        lead = min(_name(flow, each) for each in close)
        raise Undecided(f"{detail}, but it leads to {lead}, which may be meant", **evidence)
    return _derived(False, f"{detail}; it calls {others}", evidence)


@on_every_slice
def references(claim: Claim, file: File) -> Finding:
    flow = file.view(Flow)
    address = (_address if _is_address(claim, "to") else _function)(claim, flow, "to")
    if claim.has("from"):
        start = _function(claim, flow, "from")
        sure, possible = _bodies(flow, start)
        bodies, subject = {start: sure}, _name(flow, start)
    else:
        bodies, possible, subject = flow.everything, Body(), "code"
        for body in bodies.values():
            possible.add(body)
    users = [at for at, body in bodies.items() if address in body.references | body.callees]
    evidence = {"actual": [_name(flow, each) for each in users[:MAX_LISTED]]}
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
    # One base address serves the variables up to a page beyond it.
    if body.pages & {address - address % PAGE, address - address % PAGE - PAGE}:
        return "it builds other addresses near that one"
    if flow.image.arch == "x86" and flow.image.format != "PE":
        return "32-bit code may add an offset to its own address"
    if anywhere and address in flow.file.view(_words):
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
    imported = {each for each in _named(flow, str(claim.fields[field])) if isinstance(each, str)}
    goal = imported.pop() if imported else _through(flow, _function(claim, flow, field))
    subject = f"{_name(flow, goal)} in {file.label}"
    callers = file.view(_called_from_entry)
    if goal in callers:
        path: list[Callee] = [goal]
        while caller := callers[path[0]]:
            path.insert(0, caller)
        names = [_name(flow, each) for each in path]
        detail = f"{subject} is reached by {quoted(names, 300)}"
        return _derived(True, detail, {"path": names}, fact=("reached", goal))
    detail = f"no direct calls lead from the entry point to {subject}"
    for start in callers:
        is_function = isinstance(start, int) and not program.is_stub(start)
        if is_function and (doubt := _bodies(flow, int(start))[1].doubt):
            raise Undecided(f"{detail}, but {doubt}")
    if flow.image.format != "ELF" or flow.image.arch == "x86" or goal in file.view(_maybe_run):
        raise Undecided(f"{detail}, but the loader or a library may call it through a pointer")
    return _derived(False, f"{detail}, and nothing that can run takes its address", {})


def _called_from_entry(file: File) -> dict[Callee, int | None]:
    flow = file.view(Flow)

    def onward(start: int) -> Iterable[Callee]:
        body = _bodies(flow, start)[0]
        if "__libc_start_main" in body.callees:  # It is handed the address of main, and calls it.
            return [*body.callees, *filter(flow.program.is_code, body.references)]
        return [*body.callees, *filter(lambda to: flow.program.owner(to) is None, body.jumps)]

    return _closure(flow, [flow.image.entry], onward)


def _maybe_run(file: File) -> dict[Callee, int | None]:
    """Return all that calls and pointers lead to, from the entry point or any address in data."""
    flow = file.view(Flow)
    program = flow.program

    def functions(addresses: Iterable[int]) -> list[int]:
        return [program.owner(each) or each for each in addresses if program.is_code(each)]

    def onward(start: int) -> Iterable[Callee]:
        body = _bodies(flow, start)[1]
        return [*body.callees, *functions(body.references | body.jumps)]

    # Data may point at any import, and those pointers are not in the file.
    pointers: list[Callee] = [*functions(file.view(_words)), *flow.image.imports.functions]
    return _closure(flow, [flow.image.entry, *pointers], onward)


def _closure(
    flow: Flow, roots: list[Callee], onward: Callable[[int], Iterable[Callee]]
) -> dict[Callee, int | None]:
    """Return everything that is reached from the roots, each with what first led to it."""
    callers: dict[Callee, int | None] = dict.fromkeys(roots)
    queue = list(callers)
    for start in queue:
        if isinstance(start, int) and not flow.program.is_stub(start):
            fresh = sorted(set(onward(start)) - callers.keys(), key=str)
            callers.update(dict.fromkeys(fresh, start))
            queue += fresh
    return callers


def _words(file: File) -> set[int]:
    """Return each aligned word of what is loaded that could be an address in the file."""
    image = file.view(Flow).image
    width, found = image.bits // 8, set[int]()
    end = max(each.address + each.size for each in image.segments)
    for each in image.segments:
        stored = memoryview(file.data)[
            each.offset + -each.address % width : each.offset + each.size
        ]
        words = stored[: len(stored) // width * width].cast("Q" if width == 8 else "I")
        found.update(word for word in words if image.base <= word < end)
    return found


def _bodies(flow: Flow, start: int) -> tuple[Body, Body]:
    """Return what the function surely does, and that with what may be its outlying parts.

    A compiler moves unlikely code away. Without symbols, a jump there looks like a tail call.
    """
    sure, possible, program = Body(), Body(), flow.program
    parts, seen = [(start, True)], {start}
    for part, is_own in parts:
        body = flow.body(part)
        possible.add(body)
        if is_own:
            sure.add(body)
        for target in sorted(body.jumps):
            owner = program.owner(target) or target
            names = program.names.get(owner, [])
            is_cold = any(".cold" in name for name in names)
            is_tail_call = owner == target and bool(names) and not is_cold
            if owner not in seen and not is_tail_call:
                seen.add(owner)
                parts.append((owner, is_own and is_cold))
    return sure, possible


def _is_called(flow: Flow, address: int) -> bool:
    return any(address in body.callees for body in flow.everything.values())


def _is_address(claim: Claim, field: str) -> bool:
    value = claim.fields.get(field)
    return field != "name" and (
        not isinstance(value, str) or bool(INTEGER.fullmatch(value.strip()))
    )


def _address(claim: Claim, flow: Flow, field: str) -> int:
    given, space, image = claim.integer(field), claim.choice("space", SPACES, "file"), flow.image
    if space == "file":
        address = address_of(image.segments, given)
    else:
        address = given + image.base if space == "rva" else given
    in_a_section = any(0 <= (address or 0) - each.address < each.size for each in image.sections)
    if address is None or not (in_a_section or locate(image.segments, address)):
        raise Undecided(f"{flow.file.label} loads nothing at {space} offset {given:#x}")
    return address


def _function(claim: Claim, flow: Flow, field: str) -> int:
    """Return the start of the one function that the field names or points into."""
    if not _is_address(claim, field):
        name = claim.text(field)
        starts = [each for each in _named(flow, name) if isinstance(each, int)]
        if len(starts) > 1:
            places = ", ".join(map(hex, sorted(starts)))
            raise Undecided(f"{quoted(name)} names several functions, at va {places}; give one")
        if not starts:
            raise _unknown(flow, name)
        return starts[0]
    address = _address(claim, flow, field)
    if (owner := flow.program.owner(address)) is not None:
        return owner
    if address not in flow.program.names and not _is_called(flow, address):
        raise Undecided(f"va {address:#x} of {flow.file.label} is in no function that is known")
    return address


def _named(flow: Flow, name: str) -> set[Callee]:
    name = name.strip().removesuffix("@plt")
    if any(mark in name for mark in ("::", "(", "!")) or "@GLIBC" in name:
        raise Undecided(f"give {quoted(name)} as the linker has it, without library or version")
    addresses, imports = flow.program.addresses, flow.image.imports.functions
    name = linker_name(flow.file, name, ChainMap[str, Any](addresses, imports))
    return {*addresses.get(name, ()), *([name] if name in imports else [])}


def _variants(flow: Flow, name: str, among: Iterable[Callee]) -> set[Callee]:
    """Return the copies that a compiler has made of the function, such as parse.constprop.0."""
    return {each for each in among if _name(flow, each).startswith((f"{name}.", f"_{name}."))}


def _unknown(flow: Flow, name: str) -> Undecided:
    if _named(flow, name):
        return Undecided(f"{flow.file.label} imports {quoted(name)}, whose code is elsewhere")
    likest = Names(flow.program.addresses).nearest(name)
    detail = f"{flow.file.label} names no function {quoted(name)}"
    return Undecided(f"{detail}; the nearest names are {quoted(likest)}", nearest=likest)


def _through(flow: Flow, callee: Callee) -> Callee:
    return callee if isinstance(callee, str) else flow.forward(callee) or callee


def _is_nameless(flow: Flow, callee: Callee) -> bool:
    return _name(flow, _through(flow, callee)).startswith(("0x", "#"))


def _name(flow: Flow, callee: Callee) -> str:
    if isinstance(callee, str):
        return callee
    return min(flow.program.names.get(callee, [hex(callee)]), key=len)


def _derived(holds: bool, detail: str, evidence: dict[str, Any], fact: Any = None) -> Finding:
    return Finding(holds, detail, evidence, WORTH, strength="derived", fact=fact)
