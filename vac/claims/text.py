"""`text_present` and `text_absent`: whether a file, or some lines of it, has a quotation."""

from __future__ import annotations

import io
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property

from ..errors import plural
from . import undecoded
from .claim import Claim, quoted
from .finding import Finding, Undecided
from .passages import find, flowed, in_order, nearest_passage, passage, unmarked
from .target import File
from .weight import variety

MAX_QUOTATION = 2**16
LAYOUTS = ("%PDF-", "{\\rtf")
LINES = re.compile(r"L?([1-9]\d{0,9})(?:\s?[-–]\s?L?([1-9]\d{0,9}))?")
ELLIPSIS = re.compile(r"\[ ?\.\.\. ?\]|\.{3,}|\. \. \.")
QUOTE_MARKS = re.compile(r"^[ \t]*>[> \t]*", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    """The text that a claim is about, in the forms in which a quotation is looked for."""

    label: str
    raw: str
    has_unknown_bytes: bool

    @cached_property
    def text(self) -> str:
        return flowed(self.raw)

    @cached_property
    def unquoted(self) -> str:
        """Without the marks with which Markdown and mail start each line of a quoted passage."""
        return flowed(QUOTE_MARKS.sub("", self.raw)) if ">" in self.raw else self.text

    @cached_property
    def unmarked(self) -> str:
        return unmarked(self.text)

    @cached_property
    def outlines(self) -> set[str]:
        affected = self.has_unknown_bytes and not self.raw.isascii()
        return undecoded.outlines(self.raw) if affected else set()

    @cached_property
    def lines(self) -> list[str]:
        """As an editor counts them. `str.splitlines` would also break at a form feed."""
        return io.StringIO(self.raw, newline=None).readlines()


def text_present(claim: Claim) -> Finding:
    quotation, whole, source = _read(claim)
    if finding := _found(source, quotation, [quotation]):
        return finding
    parts = _parts(quotation)
    if parts != [quotation] and (finding := _found(source, quotation, parts)):
        return finding
    nearest = nearest_passage(source.text, quotation)
    there = f"; the nearest passage is {quoted(nearest, 280)}" if nearest else ""
    if doubt := _doubt(source, quotation, parts) or _doubt_of_markup(source, quotation, parts):
        raise Undecided(doubt + there, nearest=nearest)
    if source is not whole and (line := _line_of(parts[0], whole)) and find(whole.text, parts):
        there = f"; it starts on line {line}"
    detail = f"{source.label} does not say {quoted(quotation, 200)}{there}"
    return Finding(False, detail, {"nearest": nearest})


def text_absent(claim: Claim) -> Finding:
    """It weighs nothing, since almost any text is absent from any file."""
    quotation, whole, source = _read(claim)
    if source is not whole and not source.raw:
        raise Undecided(f"{source.label} has no such lines, so the claim says nothing")
    if finding := _found(source, quotation, [quotation]):
        return replace(finding, holds=False)
    parts = _parts(quotation)
    if parts != [quotation] and find(source.text, parts):
        raise Undecided(f"{source.label} has {quoted(quotation, 200)} if the ellipsis is a gap")
    doubt = _doubt(source, quotation, parts)
    # Marks in the value itself are meant: "--force" is absent from a file that says "force".
    if not doubt and unmarked(quotation) == quotation.replace(" ", ""):
        doubt = _doubt_of_markup(source, quotation, parts)
    if doubt:
        raise Undecided(doubt, nearest=nearest_passage(source.text, quotation))
    return Finding(True, f"{source.label} does not say {quoted(quotation, 200)}")


def _read(claim: Claim) -> tuple[str, Source, Source]:
    """The quotation, the whole file, and the part of the file that the claim is about."""
    if len(claim.text("value")) > MAX_QUOTATION:
        raise Undecided(f"value is longer than the limit of {MAX_QUOTATION} characters")
    quotation = flowed(claim.text("value"))
    if not any(unicodedata.category(c)[0] in "LNPS" for c in quotation):
        raise Undecided("value has no visible character, so the claim says nothing")
    whole = claim.file().view(read_source, claim.encoding())
    if not claim.has("lines"):
        return quotation, whole, whole
    first, last = line_range(claim.fields["lines"])
    span = f"line {first}" if first == last else f"lines {first}-{last}"
    if first > len(whole.lines):
        span += f"; it has {plural(len(whole.lines), 'line')}"
    text = "".join(whole.lines[first - 1 : last])
    return quotation, whole, replace(whole, label=f"{whole.label} ({span})", raw=text)


def read_source(file: File, encoding: str | None) -> Source:
    text = file.text(encoding)
    if text.startswith(LAYOUTS):
        raise Undecided(f"{file.label} is PDF or RTF; check the text that is extracted from it")
    return Source(file.label, text, undecoded.within(text))


def line_range(lines: object) -> tuple[int, int]:
    match = LINES.fullmatch(str(lines).strip())
    if match is None or int(match[2] or match[1]) < int(match[1]):
        raise Undecided(f'lines must count from 1, as "12" or "12-20", not {quoted(lines)}')
    return int(match[1]), int(match[2] or match[1])


def _parts(quotation: str) -> list[str]:
    """What stands between the gaps."""
    return [part.strip() for part in ELLIPSIS.split(quotation) if part.strip()] or [quotation]


def _found(source: Source, quotation: str, parts: list[str]) -> Finding | None:
    text = source.text
    span = find(text, parts) or find(text := source.unquoted, parts)
    if span is None:
        return None
    start, end = span
    content = " ".join(parts).encode("utf-8", "surrogatepass")
    count = min(map(text.count, parts))
    evidence = {"passage": passage(text, start, min(end - start, MAX_QUOTATION)), "count": count}
    detail = f"{source.label} says {quoted(quotation, 200)}"
    return Finding(True, detail, evidence, variety(content) / count, fact=content, content=content)


def _doubt(source: Source, quotation: str, parts: list[str]) -> str:
    """Why a quotation that was not found may still be there, if so."""
    said = quoted(quotation, 200)
    outline = list(map(undecoded.outline, parts))
    if any(in_order(each, outline) for each in source.outlines):
        return f"{source.label} may say {said}, but {undecoded.CAUSE}"
    if in_order(source.text, parts):
        return f"{said} cuts a number of {source.label} in two, or a word from its negation"
    return ""


def _doubt_of_markup(source: Source, quotation: str, parts: list[str]) -> str:
    plain = list(map(unmarked, parts))
    if any(plain) and in_order(source.unmarked, plain):
        said = quoted(quotation, 200)
        return f"{source.label} has {said} only if markup, dashes and spaces are ignored"
    return ""


def _line_of(part: str, whole: Source) -> int | None:
    text = "".join(whole.lines)
    match = re.search(r"\s+".join(map(re.escape, part.split())), text)
    return text.count("\n", 0, match.start()) + 1 if match else None
