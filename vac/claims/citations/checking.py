"""Checks every link of a report, all in one call of the verifier."""

from __future__ import annotations

import io
import os
import posixpath
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote

from ...disk.paths import matches
from ...errors import plural, shown
from ...formats.table_layout import as_text
from ...problem import Problem
from .. import undecoded
from ..finding import Undecided
from ..report import REFUTED, Report, Result
from ..target import Target
from ..text import LINES, line_range, read_source
from ..verifier import summary, undecided, verify
from .figures import figures
from .markdown import Document, Link, unescaped
from .meaning import FORMS, Fields, assertions

MAX_REPORT = 2**24
MAX_LISTED = 3
MAX_QUOTE = 120
OPTIONS = ("sheet", "encoding")
EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".json")
SPOILT = (
    "no viewer shows this as a link; put a name with spaces in <angle brackets>, and the title in "
    "plain double quotes with none inside"
)
# What the verifier says of fields, as it applies to links.
UNDECODED = "has bytes that could not be decoded; end its name with ?encoding=cp1252 or the like"
SHEET = "as in book.xlsx?sheet=Sales"
EXAMPLE = '[25 works](works.csv "sum(works)") or ["exact words"](mail.txt)'


@dataclass(frozen=True)
class Reference:
    """What a link asserts about the file `name`: one of `claims`, unless it has a `fault`."""

    start: int
    end: int
    name: str = ""
    claims: tuple[Fields, ...] = ()
    fault: str = ""

    @property
    def is_citation(self) -> bool:
        return any(claim["kind"] != "file_exists" for claim in self.claims)


def check(
    data: bytes, path: str, root: str, sources: tuple[str, ...], *, cite_all: bool
) -> Problem | None:
    """What is wrong with a report's citations, or None if it has some and all hold.

    Args:
        data: The report, in Markdown. It need not be on disk.
        path: Its place inside `root`, with forward slashes. Links are relative to it.
        root: The folder that no link may leave.
        sources: Globs of the files that may be cited.
        cite_all: Whether a figure outside a citation is a fault.
    """
    try:
        document = _document(data)
    except Undecided as error:
        return Problem("check", f"Its citations cannot be checked: {error}.")
    references = _references(document, path, Target(root), sources)
    results = _results(document, references, root)
    if failed := [pair for pair in zip(references, results, strict=True) if not pair[1]]:
        return _problem(document, failed)
    if not any(reference.is_citation for reference in references):
        return Problem(
            "check",
            f"It cites none of its sources ({shown(', '.join(sources), 160)}).",
            f"Write each figure or quotation as a link to its source, as in {EXAMPLE}.",
        )
    return _uncited(document, references) if cite_all else None


def verify_report(path: str, root: str, *, min_information: float = 1.0) -> Report:
    """A result for each relative link of the report at `path`, which may cite any file in `root`.

    Each result's `id` is its line, as "line 3".
    """
    target = Target(root)
    try:
        with target.file(path).open() as stream:
            document = _document(stream.read(MAX_REPORT + 1))
    except (Undecided, OSError) as error:
        return summary([undecided(str(error))], min_information)
    references = _references(document, path, target, ("**",))
    return summary(_results(document, references, root), min_information)


def _document(data: bytes) -> Document:
    if len(data) > MAX_REPORT:
        raise Undecided(f"the report is larger than the limit of {MAX_REPORT} bytes")
    try:
        return Document(as_text(io.BytesIO(data)).read())
    except UnicodeError:
        raise Undecided("the report is not text") from None


def _references(
    document: Document, report: str, target: Target, sources: tuple[str, ...]
) -> list[Reference]:
    found = [Reference(*match.span(), fault=SPOILT) for match in document.spoilt_links()]
    for link in document.links:
        try:
            reference = _reference(link, report, target, sources)
        except Undecided as error:
            reference = Reference(link.start, link.end, fault=str(error))
        if reference is not None:
            found.append(reference)
    return sorted(found, key=lambda reference: reference.start)


def _reference(
    link: Link, report: str, target: Target, sources: tuple[str, ...]
) -> Reference | None:
    """None if there is nothing to check, as with a link to the web or to a heading."""
    address, _, fragment = link.target.partition("#")
    address, _, options = address.partition("?")
    is_external = bool(EXTERNAL.match(address))
    name = report if is_external else _name(address, report)
    claims = assertions(link, name)
    real, inside = target.locate(name)
    if real == target.locate(report)[0] or os.path.isdir(real):
        if any(claim["kind"] != "text_present" for claim in claims):
            raise Undecided("a figure must cite a file in the folder, and not the report itself")
        if claims and address and not is_external and not os.path.isdir(real):
            raise Undecided("a report cannot quote itself")
        return None
    is_source = matches(name, sources)
    lines = fragment if fragment.startswith("L") and LINES.fullmatch(fragment) else None
    if not claims:
        if is_source and not link.is_image and _looks_cited(link, name):
            raise Undecided(f"its title must say how the figure is worked out, as in {FORMS}")
        if lines and os.path.isfile(real):
            count = len(target.file(name).view(read_source, None).lines)
            if line_range(lines)[1] > count:
                raise Undecided(f"{shown(inside)} has only {plural(count, 'line')}")
        return Reference(link.start, link.end, name, ({"kind": "file_exists", "path": name},))
    if not is_source:
        allowed = shown(", ".join(sources), 160)
        raise Undecided(f"{shown(name)} is not one of the sources ({allowed})")
    place: Fields = {"path": name} | {k: v for k, v in parse_qsl(options) if k in OPTIONS}
    if fragment and not lines and claims[0]["kind"] != "text_present":
        raise Undecided("a figure cites a whole file; name a sheet as book.xlsx?sheet=Sales")
    if lines:
        place["lines"] = lines
    return Reference(link.start, link.end, name, tuple(claim | place for claim in claims))


def _name(address: str, report: str) -> str:
    """Where the address leads, from the root. One with a leading slash starts there."""
    if not address:
        return report
    joined = posixpath.join(posixpath.dirname(report), unquote(address).replace("\\", "/"))
    return posixpath.normpath(joined.lstrip("/") or ".")


def _looks_cited(link: Link, name: str) -> bool:
    """Whether a reader would take the link for evidence of a figure, as in [31 works](a.csv)."""
    text = unescaped(link.text).lstrip("*_~≈$€£¥ ")
    found = figures(text)
    if not found or not name.lower().endswith(DATA_SUFFIXES) or text.endswith(DATA_SUFFIXES):
        return False
    return found[0].start == 0 or bool(link.title)


def _results(document: Document, references: list[Reference], root: str) -> list[Result]:
    answers = iter(verify([c for each in references for c in each.claims], root).results)
    results = []
    for reference in references:
        readings = [next(answers) for _ in reference.claims]
        # A column that has its own per cent signs does not also hold shares.
        if readings and readings[0].evidence.get("unit") == "%":
            del readings[1:]
        result = _best(readings) if readings else undecided(reference.fault)
        result["id"] = f"line {document.line(reference.start)}"
        results.append(result)
    return results


def _best(readings: list[Result]) -> Result:
    """The reading that holds, or else one that was refuted, or else the first."""
    return min(readings, key=lambda result: (not result, result.verdict != REFUTED))


def _problem(document: Document, failed: list[tuple[Reference, Result]]) -> Problem:
    """The first fault in full, and the next few in short, so that one retry can mend them all."""
    (first, result), others = failed[0], failed[1:]
    cause = f"The link on {_in_short(first, result)}."
    if others:
        listed = "; ".join(_in_short(*pair) for pair in others[:MAX_LISTED])
        cause += f" {plural(len(others), 'more link')} must change too: {listed}."
    detail = result.detail.replace(undecoded.CAUSE, UNDECODED).replace('as "sheet"', SHEET)
    advice = "Correct the report, and leave its sources as they are."
    if not first.is_citation and not first.fault:
        advice = "Correct the link, or write that file first."
    written = shown(document.text[first.start : first.end], MAX_QUOTE)
    return Problem("check", cause, f"The check says: {detail}. {advice}", written)


def _in_short(reference: Reference, result: Result) -> str:
    """Of a source's content this gives only a number, since it may be logged."""
    line, name, actual = result.id, shown(reference.name), result.evidence.get("actual")
    if result.verdict != REFUTED:
        return f"{line} cannot be checked"
    if not reference.is_citation:
        return f"{line} leads to {name}, which does not exist"
    if type(actual) in (int, float):
        return f"{line} is wrong, as {name} gives {actual}"
    return f"{line} does not agree with {name}"


def _uncited(document: Document, references: list[Reference]) -> Problem | None:
    cited = {reference.start for reference in references if reference.is_citation}
    covered = [
        link
        for link in document.links
        if link.start in cited or link.is_image or EXTERNAL.match(link.target)
    ]
    found = figures(document.without(covered))
    if not found:
        return None
    lines = list(dict.fromkeys(str(document.line(figure.start)) for figure in found))
    where = f"line{'s' * (len(lines) > 1)} {shown(', '.join(lines))}"
    return Problem(
        "check",
        f"It has {plural(len(found), 'figure')} without a citation, on {where}.",
        f"Write each as a link to its source, as in {EXAMPLE}, or leave it out. "
        "A name or a version with digits goes in backticks.",
        shown(", ".join(figure.text for figure in found), MAX_QUOTE),
    )
