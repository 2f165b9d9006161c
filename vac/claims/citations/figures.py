"""The figures in a sentence. Dates, times, versions, ordinals and names have digits too."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal

from ...read.numbers import CURRENCY, number

# Powers of ten. The words may have any letter case.
SCALE_WORDS = {
    **dict.fromkeys(["hundred"], 2),
    **dict.fromkeys(["thousand", "thousands", "tsd", "千"], 3),
    **dict.fromkeys(["万", "萬"], 4),
    **dict.fromkeys(["lakh", "lakhs"], 5),
    **dict.fromkeys(["million", "millions", "millionen", "mn", "mln", "mio", "百万"], 6),
    **dict.fromkeys(["crore", "crores", "千万"], 7),
    **dict.fromkeys(["亿", "億"], 8),
    **dict.fromkeys(["billion", "billions", "milliarden", "bn", "bln", "mrd"], 9),
    **dict.fromkeys(["trillion", "trillions", "tn", "万亿"], 12),
}
SCALE_LETTERS = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12}
# Except after a currency sign, the others are units, as in 25m, 25 K and 25 B.
SURE_LETTERS = ("k", "K", "M", "B", " k", " M")
SCALE = "|".join(sorted([*SCALE_WORDS, *SCALE_LETTERS], key=len, reverse=True))
LETTER = "[A-Za-z_]"
MONTH = (
    r"\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
DAY, YEAR = r"(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
WHOLE = r"(?![.,]?\d|\s?%)"
# Unlike "2026 results" after "the", "2000 works" counts something.
COUNTS = r"\s+(?!was\b|is\b|has\b|as\b|vs\b)(?:[a-z]+s|people|children|(?:wo)?men|staff)\b"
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
SUFFIX = (
    r"(?P<percent>\s?(?:[%％]|(?i:per ?cent)\b))"
    rf"|(?P<scale>\s?(?i:{SCALE}))(?!{LETTER}|[克米瓦])"
)
FIGURE = (
    r"(?P<sign>(?<![A-Za-z\d%)-])(?:[-−–]|(?i:minus) ))?"
    rf"(?:(?P<currency>{CURRENCY})\s?(?P<inner>[-−])?)?"
    r"(?P<digits>\d{1,3}(?:[ \xa0\u202f\u2009'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*"
    r"|(?<![\w.])\.\d+)(?P<exponent>[eE][-+]?\d{1,3}\b)?"
    rf"(?:{SUFFIX})?"
)
# Whatever is no figure is matched first, and so passed over.
NUMERAL = re.compile("|".join([*DATES, *TIMES, *VERSIONS, *ORDINALS, *NAMES, FIGURE]), re.MULTILINE)
ONLY_FIGURES = re.compile(FIGURE)
# What a reader takes as part of a figure, even if it stands outside the link.
LEAD = re.compile(r"(?<![^\s(|*])[-−]?[$€£¥]?(?:\d[\d.,]*)?\Z")
TAIL = re.compile(rf"(?:[.,]?\d)*(?:{SUFFIX})?")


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


def as_read(before: str, text: str, after: str) -> str:
    """A link's text with what continues its figure outside it, as in $[1.2](a.csv) million."""
    text = text.replace("*", "").strip("_")
    lead = LEAD.search(before.rstrip("*")) if re.match(r"[\d$€£¥]", text) else None
    tail = TAIL.match(after.lstrip("*")) if text[-1:].isdigit() else None
    return (lead[0] if lead else "") + text + (tail[0] if tail else "")


def _figure(match: re.Match[str]) -> Figure:
    """A point is a decimal mark, and a comma is one only where it cannot separate thousands."""
    parsed, value = number(match["digits"] + (match["exponent"] or "")), None
    if parsed is not None:
        value = parsed.comma if parsed.point is None else parsed.point
    if value is not None:
        _, digits, exponent = value.as_tuple()
        is_negative = bool(match["sign"] or match["inner"])
        value = Decimal((is_negative, digits, int(exponent) + _scale(match)))
    return Figure(match.start(), match[0], value, bool(match["percent"]))


def _scale(match: re.Match[str]) -> int:
    scale = (match["scale"] or "").strip().lower()
    if scale in SCALE_LETTERS and (match["currency"] or match["scale"] in SURE_LETTERS):
        return SCALE_LETTERS[scale]
    return SCALE_WORDS.get(scale, 0)
