"""Where each link of a report leads, and what must be true there."""

from __future__ import annotations

import os
import posixpath
import re
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, unquote

from ...disk.globs import matches
from ...errors import plural, shown
from ..finding import Undecided
from ..target import Target
from ..text import LINES, line_range, read_source
from .figures import figures
from .markdown import Document, Link, unescaped
from .meaning import Fields, assertions, mentions

EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+-]*:|//")  # app.py:12 has no scheme.
COLUMNS = re.compile(r"(?<=\d)C\d+")  # GitHub's links have them, as in #L12C5-L20C9.
HEDGE = re.compile(
    r"^(?:(?:about|around|roughly|approximately|nearly|over|under|only|(?:a )?total of)\s|.+:\s)",
    re.IGNORECASE,
)
OPTIONS = ("sheet", "encoding")
DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".json")
TITLES = '"count", "sum(works)", "mean(works) where studio=North and year>2020" or "/totals/score"'
SPOILT = (
    "no viewer shows this as a link; put a name with spaces in <angle brackets>, and the title in "
    "plain double quotes with none inside"
)


@dataclass(frozen=True)
class Reference:
    """A link to the file `name`. One of its `claims` must hold; with a `fault` it has none."""

    start: int
    end: int
    name: str = ""
    claims: tuple[Fields, ...] = ()
    fault: str = ""

    @property
    def is_citation(self) -> bool:
        return any(claim["kind"] != "file_exists" for claim in self.claims)


def references(
    document: Document, report: str, target: Target, sources: tuple[str, ...]
) -> list[Reference]:
    """In order, the links of the report at `report` that have something to check."""
    found = [Reference(*match.span(), fault=SPOILT) for match in document.spoilt_links()]
    for link in document.links:
        whole = _reference(link, report, target, sources)
        parts = []
        if whole.claims and not whole.is_citation and matches(whole.name, sources):
            parts = [replace(link, text=text) for text in mentions(link)]
        found += [_reference(part, report, target, sources) for part in parts] or [whole]
    checked = [reference for reference in found if reference.claims or reference.fault]
    return sorted(checked, key=lambda reference: reference.start)


def _reference(link: Link, report: str, target: Target, sources: tuple[str, ...]) -> Reference:
    try:
        name, claims = _claims(link, report, target, sources)
    except Undecided as error:
        return Reference(link.start, link.end, fault=str(error))
    except OSError as error:
        return Reference(link.start, link.end, fault=f"the file cannot be read: {error.strerror}")
    return Reference(link.start, link.end, name, tuple(claims))


def _claims(
    link: Link, report: str, target: Target, sources: tuple[str, ...]
) -> tuple[str, list[Fields]]:
    """The file that the link leads to, and the claims about it."""
    address, _, fragment = link.target.partition("#")
    address, _, options = address.partition("?")
    if not address or EXTERNAL.match(address):
        if any(claim["kind"] != "text_present" for claim in assertions(link, report)):
            raise Undecided("a figure must cite a file in the folder")
        return report, []
    # An address with a leading slash starts at the root.
    joined = posixpath.join(posixpath.dirname(report), unquote(address).replace("\\", "/"))
    name = posixpath.normpath(joined.lstrip("/") or ".")
    real, _ = target.locate(name)
    is_report, is_source = real == target.locate(report)[0], matches(name, sources)
    anchor = COLUMNS.sub("", fragment.upper())
    lines = anchor if anchor.startswith("L") and LINES.fullmatch(anchor) else None
    claims = assertions(link, name)
    if not claims:
        if is_source and _looks_cited(link, name):
            raise Undecided(f"its title must say how the figure is worked out, as in {TITLES}")
        if is_report or os.path.isdir(real):
            return name, []
        if lines and os.path.isfile(real):
            count = len(target.file(name).view(read_source, None).lines)
            if line_range(lines)[1] > count:
                raise Undecided(f"{shown(name)} has only {plural(count, 'line')}")
        return name, [{"kind": "file_exists", "path": name}]
    if is_report:
        raise Undecided("a report cannot cite itself")
    if not is_source:
        raise Undecided(f"{shown(name)} is not one of the sources ({listed(sources)})")
    place: Fields = {key: value for key, value in parse_qsl(options) if key in OPTIONS}
    if claims[0]["kind"] == "text_present":
        place["lines"] = lines
    elif fragment:
        raise Undecided("a figure cites a whole file; name a sheet as in book.xlsx?sheet=Sales")
    return name, [claim | place | {"path": name} for claim in claims]


def listed(sources: tuple[str, ...]) -> str:
    return shown(", ".join(sources), 160)


def _looks_cited(link: Link, name: str) -> bool:
    """Whether a reader would take the link for evidence of a figure, as in [31 works](a.csv)."""
    text = HEDGE.sub("", unescaped(link.text)).lstrip("*_~≈$€£¥ ")
    if not name.lower().endswith(DATA_SUFFIXES) or text.lower().endswith(DATA_SUFFIXES):
        return False
    return any(figure.start == 0 or link.title for figure in figures(text))
