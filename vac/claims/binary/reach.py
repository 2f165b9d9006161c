"""What the entry point leads to: surely, by direct calls, and possibly, through pointers."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..target import File
from .flow import Flow
from .naming import Callee, named_by


def called_from_entry(file: File) -> dict[Callee, int | None]:
    flow = file.view(Flow)
    starter = named_by(flow, "__libc_start_main")

    def onward(start: int) -> Iterable[Callee]:
        body = flow.with_parts(start)[0]
        if not starter.isdisjoint(body.callees):  # It is handed the address of main, and calls it.
            return [*body.callees, *filter(flow.program.is_code, body.references)]
        return [*body.callees, *filter(lambda to: flow.program.owner(to) is None, body.jumps)]

    return _closure(flow, [flow.image.entry], onward)


def maybe_run(file: File) -> dict[Callee, int | None]:
    """Return all that calls and pointers lead to, from the entry point or any address in data."""
    flow = file.view(Flow)
    program = flow.program

    def functions(addresses: Iterable[int]) -> list[int]:
        return [program.owner(each) or each for each in addresses if program.is_code(each)]

    def onward(start: int) -> Iterable[Callee]:
        body = flow.with_parts(start)[1]
        return [*body.callees, *functions(body.references | body.jumps)]

    # Data may point at any import, and those pointers are not in the file.
    pointers: list[Callee] = [*functions(file.view(pointers_in)), *flow.imports]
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


def pointers_in(file: File) -> set[int]:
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
