"""Claims about the sections, exports and imports of ELF, PE and Mach-O files."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Container, Iterable
from functools import cached_property
from os.path import commonprefix
from posixpath import basename
from typing import Any

from ..claim import MAX_NEAREST, Claim, quoted
from ..finding import Finding, Undecided
from ..target import File
from ..weight import variety
from . import ordinals
from .formats import image, on_every_slice

MAX_LISTED = 64
# A name says less the more files share it.
EXPORT_WORTH, IMPORT_WORTH, LIBRARY_WORTH, SECTION_WORTH = 1.0, 0.5, 0.1, 0.5
USUAL_SECTIONS = re.compile(
    r"\.(text|(r|ro|p|x|i|e|t)?data|t?bss|rsrc|rel(a|r|oc)?|tls|CRT|init|fini|plt|got"
    r"|dyn(sym|str|amic)|(sym|str|shstr)tab|interp|hash|gnu|note|eh_frame|comment|debug|ARM)"
    r"([._].*)?|__(text|stubs|stub_helper|const|cstring|data|bss|common|got|\w+_ptr|unwind_info)"
)


class Names:
    """A set of names that finds those most like a wrong one without comparing them all."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    @cached_property
    def _orders(self) -> list[tuple[int, list[tuple[str, str]]]]:
        return [(way, sorted((n.lower()[::way], n) for n in self._names)) for way in (1, -1)]

    def nearest(self, name: str) -> list[str]:
        """Its neighbours in the alphabet, read from either end."""
        shared: dict[str, int] = {}
        for way, order in self._orders:
            key = name.lower()[::way]
            at = bisect(order, (key, name))
            for spelt, each in order[max(0, at - MAX_NEAREST) : at + MAX_NEAREST]:
                shared[each] = shared.get(each, 0) + len(commonprefix([key, spelt]))  # noqa: RUF071
        return sorted(shared, key=lambda each: -shared[each])[:MAX_NEAREST]


@on_every_slice
def section_present(claim: Claim, file: File) -> Finding:
    name = claim.text("name")
    address = claim.integer("virtual_address") if claim.has("virtual_address") else None
    sections, base = image(file).sections, image(file).base
    if named := [each for each in sections if name in (each.name, each.alias)]:
        placed = [each for each in named if address in (None, each.address, each.address - base)]
        section = (placed or named)[0]
        evidence = {"address": section.address, "offset": section.offset, "size": section.size}
        detail = f"{file.label} has the section {quoted(name)}"
        detail += "" if address is None else f" at va {section.address:#x}"
        if not placed:
            return Finding(False, f"{detail}, not {address:#x}", evidence)
        worth = 0.0 if USUAL_SECTIONS.fullmatch(section.name) else SECTION_WORTH
        return _named(detail, section.name, worth, evidence)
    names = [section.name for section in sections]
    listed = list(dict.fromkeys([*Names(names).nearest(name)[:1], *names]))[:MAX_LISTED]
    detail = f"{file.label} has no section {quoted(name)}; it has {quoted(listed, 360)}"
    return Finding(False, detail, {"sections": listed})


@on_every_slice
def export_present(claim: Claim, file: File) -> Finding:
    exports = file.view(_exports)
    name = linker_name(file, claim.text("name"), exports)
    if name in exports:
        return _named(f"{file.label} exports {quoted(name)}", name, EXPORT_WORTH, {"name": name})
    return _absent(file, "export", name, exports)


@on_every_slice
def import_present(claim: Claim, file: File) -> Finding:
    named = {claim.text(field) for field in ("lib", "dll") if claim.has(field)}
    if len(named) > 1 or not (named or claim.has("function")):
        raise Undecided("import_present needs function, or lib (also spelt dll), or one of each")
    imports, lib, function = image(file).imports, next(iter(named), None), None
    if claim.has("function"):
        function = linker_name(file, claim.text("function"), imports.functions)
    form = image(file).format
    meant = [each for each in imports.libraries if lib is None or _is(lib, each, form)]
    sources = sorted(imports.functions.get(function or "", ()))
    evidence = {"libraries": sources or imports.libraries[:MAX_LISTED]}
    if lib is not None and not meant:
        detail = f"{file.label} imports nothing from {quoted(lib)}"
        there = f"{quoted(function)} comes from" if sources else "its libraries are"
        return Finding(False, f"{detail}; {there} {quoted(evidence['libraries'], 240)}", evidence)
    if function is None:
        detail = f"{file.label} imports from {quoted(meant[0])}"
        return _named(detail, meant[0], LIBRARY_WORTH, {"libraries": meant[:1]})
    if function not in imports.functions:
        _rule_out(file, function, meant, paired=lib is not None)
        how = " by name" if imports.nameless.intersection(meant) else ""
        return _absent(file, "import", function, file.view(_imports), how)
    detail = f"{file.label} imports {quoted(function)}"
    if lib is not None and not sources:
        raise Undecided(f"{detail}, but does not record from which library; leave out lib")
    detail += f" from {', '.join(map(quoted, sources))}" if sources else ""
    if lib is not None and not set(sources) & set(meant):
        return Finding(False, f"{detail}, not from {quoted(lib)}", evidence)
    return _named(detail, function, IMPORT_WORTH, {"libraries": sources})


pe_import = import_present


def linker_name(file: File, name: str, names: Container[str]) -> str:
    """Return the name as the file has it. Mach-O puts an underscore before the names of C."""
    is_prefixed = image(file).format == "Mach-O" and name not in names and f"_{name}" in names
    return f"_{name}" if is_prefixed else name


def _exports(file: File) -> Names:
    return Names(image(file).exports)


def _imports(file: File) -> Names:
    return Names(image(file).imports.functions)


def _is(claimed: str, library: str, form: str) -> bool:
    """A library may be named without its ending: kernel32, libc, libc.so, libSystem."""
    if form == "Mach-O":
        return claimed in (library, name := basename(library), name.partition(".")[0])
    if form == "PE":
        return library.lower() in (claimed.lower(), f"{claimed.lower()}.dll")
    stem = claimed if claimed.endswith(".so") else f"{claimed}.so"
    return claimed == library or f"{basename(library)}.".startswith(f"{stem}.")


def _rule_out(file: File, function: str, libraries: list[str], *, paired: bool) -> None:
    """Raises `Undecided` if the function may be imported from one of them without being named.

    Unless the claim has `paired` it with its library, it takes a name of that library's form.
    """
    imports = image(file).imports
    if function in imports.perhaps:
        raise Undecided(f"{file.label} defines {quoted(function)}, perhaps as an imported copy")
    for library in sorted(imports.nameless.intersection(libraries)):
        form = ordinals.form(library)
        fits = form is not None and re.fullmatch(form, function) is not None
        if function.startswith("#") or not (paired or fits):
            continue
        # One slip from a name that the file has is a misspelling, and no other system function.
        # The exception is its twin: DrawStatusTextA is linked by ordinal, DrawStatusTextW by name.
        likest = file.view(_imports).nearest(function)
        twin = fits and function.endswith("A") and function[:-1] + "W" in imports.functions
        if form and not twin and any(_one_slip(function, name) for name in likest):
            continue
        numbers = [n for n, libs in imports.functions.items() if n[0] == "#" and library in libs]
        raise Undecided(
            f"{file.label} imports from {quoted(library)} by ordinal, so it does not record "
            f"whether {quoted(function)} is among {quoted(numbers)}",
            ordinals=numbers[:MAX_LISTED],
        )


def _one_slip(first: str, second: str) -> bool:
    """Whether the two differ in case, and in at most one letter added, dropped or changed."""
    at = len(commonprefix([first.lower(), second.lower()]))  # noqa: RUF071
    first, second = first.lower()[at:], second.lower()[at:]
    return first[1:] in (second, second[1:]) or first == second[1:]


def _named(detail: str, name: str, worth: float, evidence: dict[str, Any]) -> Finding:
    content = name.encode("utf-8")
    return Finding(True, detail, evidence, worth * variety(content), fact=content, content=content)


def _absent(file: File, verb: str, name: str, names: Names, how: str = "") -> Finding:
    if "::" in name or "(" in name:
        raise Undecided(f"{quoted(name)} is spelt as in source; give the name as the linker has it")
    if image(file).format == "ELF" and (bare := name.partition("@")[0]) in names:
        raise Undecided(f"versions of symbols are not checked; give the name as {quoted(bare)}")
    likest = names.nearest(name)
    there = f"the nearest names are {quoted(likest, 300)}" if likest else f"it {verb}s nothing"
    detail = f"{file.label} does not {verb} {quoted(name)}{how}; {there}"
    return Finding(False, detail, {"nearest": likest})
