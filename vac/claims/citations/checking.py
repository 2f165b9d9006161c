"""Checks every link of a report, all in one call of the verifier."""

from __future__ import annotations

import io

from ...errors import Problem, plural, shown
from ...read.text import as_text
from .. import undecoded
from ..finding import Undecided
from ..report import REFUTED, Report, Result
from ..target import Target
from ..verifier import summary, undecided, verify
from .figures import figures
from .markdown import Document
from .references import EXTERNAL, Reference, listed, references

MAX_REPORT = 2**24
MAX_LISTED = 3
MAX_QUOTE = 120
# What the verifier says of a claim's fields, as it applies to a link.
UNDECODED = "has bytes that could not be decoded; end its name with ?encoding=cp1252 or the like"
SHEET = "as in book.xlsx?sheet=Sales"
EXAMPLE = '[25 works](works.csv "sum(works)") or ["exact words"](mail.txt)'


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
    links = references(document, path, Target(root), sources)
    results = _results(document, links, root)
    if failed := [pair for pair in zip(links, results, strict=True) if not pair[1]]:
        return _problem(document, failed)
    if not any(reference.is_citation for reference in links):
        return Problem(
            "check",
            f"It cites none of its sources ({listed(sources)}).",
            f"Write each figure or quotation as a link to its source, as in {EXAMPLE}.",
        )
    return _uncited(document, links) if cite_all else None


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
    links = references(document, path, target, ("**",))
    return summary(_results(document, links, root), min_information)


def _document(data: bytes) -> Document:
    if len(data) > MAX_REPORT:
        raise Undecided(f"the report is larger than the limit of {MAX_REPORT} bytes")
    try:
        return Document(as_text(io.BytesIO(data)).read())
    except UnicodeError:
        raise Undecided("the report is not text") from None


def _results(document: Document, links: list[Reference], root: str) -> list[Result]:
    answers = iter(verify([c for each in links for c in each.claims], root).results)
    results = []
    for reference in links:
        readings = [next(answers) for _ in reference.claims]
        # A column that has its own per cent signs does not also hold shares.
        if readings and readings[0].evidence.get("unit") == "%":
            del readings[1:]
        result = _best(readings) if readings else undecided(reference.fault)
        result["id"] = f"line {document.line(reference.start)}"
        results.append(result)
    return results


def _best(readings: list[Result]) -> Result:
    """The reading that holds. Or else a quotation as it was written, or a refuted figure."""
    if readings[0].kind == "text_present":
        return next(filter(None, readings), readings[0])
    return min(readings, key=lambda result: (not result, result.verdict != REFUTED))


def _problem(document: Document, failed: list[tuple[Reference, Result]]) -> Problem:
    """The first fault in full, and the next few in short, so that one retry can mend them all."""
    (first, result), others = failed[0], failed[1:]
    cause = f"The link on {_in_short(first, result)}."
    if others:
        short = "; ".join(_in_short(*pair) for pair in others[:MAX_LISTED])
        cause += f" {plural(len(others), 'more link')} must change too: {short}."
    detail = result.detail.replace(undecoded.CAUSE, UNDECODED).replace('as "sheet"', SHEET)
    advice = "Correct the report, and leave its sources as they are."
    if not first.is_citation and not first.fault:
        advice = "Correct the link, or write that file first."
    written = shown(document.text[first.start : first.end], MAX_QUOTE)
    return Problem("check", cause, advice, written, evidence=f"The check says: {detail}.")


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


def _uncited(document: Document, links: list[Reference]) -> Problem | None:
    cited = {reference.start for reference in links if reference.is_citation}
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
