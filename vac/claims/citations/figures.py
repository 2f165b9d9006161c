"""The figures in a sentence. Dates, times, versions, ordinals and names have digits too."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal

from ...formats.table_cells import number

SCALES = {
    **dict.fromkeys(["k", "K", "thousand"], 3),
    **dict.fromkeys(["M", "mn", "million"], 6),
    **dict.fromkeys(["B", "bn", "billion"], 9),
    "trillion": 12,
    "万": 4,
    "亿": 8,
}
LETTER = "[A-Za-z_]"
MONTH = (
    r"\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
DAY, YEAR = r"(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
WHOLE = r"(?![.,]?\d|\s?%)"
# Unlike "2026 results" after "the", "2000 works" counts something.
COUNTS = r"\s+(?!was\b|is\b|has\b|as\b|vs\b)[a-z]+s\b"
DATES = [
    rf"{YEAR}-\d\d(?:-\d\d(?:T[\d:.]+Z?)?)?{WHOLE}",
    r"\d{1,4}/\d\d?/\d{1,4}",
    rf"{DAY}(?:\s?[-–]\s?{DAY})?\.?[ -](?:of )?{MONTH}(?:[ ,-]+{YEAR})?",
    rf"{MONTH} (?:{YEAR}|{DAY}(?:\s?[-–]\s?{DAY})?(?:,? {YEAR})?){WHOLE}",
    r"\d{1,4}\s?年(?:\s?\d\d?\s?月)?(?:\s?\d\d?\s?[日号])?|\d\d?\s?月(?:\s?\d\d?\s?[日号])?",
    rf"\b(?i:in|the|since|until|during|year|our|its|[QH][1-4]|FY) {YEAR}(?:[-–/]\d{{2,4}})?{WHOLE}",
    rf"(?<![$€£¥]){YEAR}(?:s\b|[-–/](?:{YEAR}|\d\d))?{WHOLE}(?!{COUNTS})",
]
TIMES = [r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:[-+]\d\d:\d\d)?", r"\d\d?\s?(?i:[ap]\.?m)\b"]
VERSIONS = [
    r"\d{1,4}\.(?!\d{3}\.\d{3}(?!\d))\d{1,4}(?:\.\d{1,4})+",
    r"\b(?i:version|release|python|node|java|go|ruby|php|ubuntu|debian|windows|macos)"
    r" \d+(?:\.\d+)*",
]
ORDINALS = [
    r"\d+(?:st|nd|rd|th)\b|#\d+|第\s?\d+",
    r"\b(?i:(?:section|chapter|part|table|figure|step|phase|page|line|week|appendix)|fig\.|no\.)"
    rf" \d{{1,4}}(?:[-–.]\d+)*{WHOLE}",
    r"^[ \t>]*(?:[-*+] +)?\**\(?\d{1,3}[.)](?=[ *])|^#{1,6} +\d{1,2}(?:(?:\.\d+)+\.?|[.):])(?= )",
    r"\[\^[^\s\]]{1,40}\]|\[\d{1,3}\]",
]
NAMES = [
    r"(?:\bhttps?://|\bwww\.)[^\s)>]+|</?[A-Za-z][^<>\n]{0,400}>|&#?\w{1,32};|\]\([^()\s]*\)",
    rf"(?<!{LETTER})(?!(?:USD|EUR|GBP|CHF|JPY|CNY)\d)[A-Za-z]+[-_]?\d[A-Za-z0-9_]*(?:[-.]\d+)*",
    r"[23]D\b",
]
FIGURE = (
    r"(?P<sign>(?<![A-Za-z\d%)-])[-−][$€£¥]?)?"
    r"(?P<digits>\d{1,3}(?:[ \xa0\u202f\u2009'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*"
    r"|(?<![\w.])\.\d+)(?P<exponent>[eE][-+]?\d{1,3}\b)?"
    r"(?:(?P<percent>\s?(?:[%％]|per ?cent\b))"
    rf"|(?:\s(?=[a-z]{{2}}|[万亿]))?(?P<scale>{'|'.join(SCALES)})(?!{LETTER}))?"
)
# Whatever is no figure is matched first, and so passed over.
NUMERAL = re.compile("|".join([*DATES, *TIMES, *VERSIONS, *ORDINALS, *NAMES, FIGURE]), re.MULTILINE)
ONLY_FIGURES = re.compile(FIGURE)


@dataclass(frozen=True)
class Figure:
    """`value` has the digits that are shown, or is None if they are not a number, as 1,2,3."""

    start: int
    text: str
    value: Decimal | None
    is_percent: bool


def figures(text: str) -> list[Figure]:
    return [_figure(match) for match in NUMERAL.finditer(text) if match["digits"]]


def cited_figures(text: str) -> list[Figure]:
    """In a citation, a number that looks like a year or an ordinal may be the figure itself."""
    return figures(text) or list(map(_figure, ONLY_FIGURES.finditer(text)))


def _figure(match: re.Match[str]) -> Figure:
    """A point is a decimal mark, and a comma is one only where it cannot separate thousands."""
    parsed, value = number(match["digits"] + (match["exponent"] or "")), None
    if parsed is not None:
        value = parsed.comma if parsed.point is None else parsed.point
    if value is not None:
        _, digits, exponent = value.as_tuple()
        value = Decimal(
            (bool(match["sign"]), digits, int(exponent) + SCALES.get(match["scale"], 0))
        )
    return Figure(match.start(), match[0], value, bool(match["percent"]))
