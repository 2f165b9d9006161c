"""Finds a quotation in a text, however either is wrapped or typeset."""

from __future__ import annotations

import html
import re
import unicodedata
from itertools import islice

from . import undecoded

MAX_COMPARED = 400
MAX_ANCHORS, MAX_HITS = 12, 32
ANCHOR, PIECE = 12, 3
MARGIN = 20
# So short a text may be the second byte of a Chinese or Japanese letter, by chance.
MAX_BY_CHANCE = 3

# The same text to a reader: curly quotes, ligatures, and marks of where a line may break.
TYPESET = {
    **dict.fromkeys("‘’", "'"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("\xad\u200b\u2060\ufeff", ""),
    **dict.fromkeys("\u2010\u2011", "-"),
    **{glyph: unicodedata.normalize("NFKC", glyph) for glyph in "ﬀﬁﬂﬃﬄ…"},
}
UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
# Lines also break where there is no space: after a word's hyphen, and anywhere in Chinese.
SOFT_BREAK = re.compile(rf" (?:(?<=\w[-–—] )|(?<=[{UNSPACED}] )|(?=[{UNSPACED}]))")
MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|\]\([^()]{0,200}\)|\\[nrt]")
MARKS = re.compile(r"""[\s*_`>#/\\|\[\]"–—]+|-(?!\d)""")
ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
INSIDE_NUMBER = re.compile(r"(?<=\d)(?=[.,]?\d)|(?<=\d[.,])(?=\d)|(?<=(?<!\w)[-−])(?=\d)")

# "possible" is not what "impossible" says, nor "can" what "cannot" does.
NEGATED = re.compile(
    r"((?<=\b(un|i[lmnr]))|(?<=\b(non|dis))|(?<=\bnon-))(?=[a-z]{4})"
    r"|(?<=[a-z])(?=(not|n?'t|less)\b)",
    re.IGNORECASE,
)


def find(text: str, parts: list[str]) -> tuple[int, int] | None:
    """The start and end of the first place with the parts in order, each standing fairly."""
    starts, end = [], 0
    for part in parts:
        at = text.find(part, end)
        while at >= 0 and _misleads(text, at, len(part)):
            at = text.find(part, at + 1)
        if at < 0:
            return None
        starts.append(at)
        end = at + len(part)
    return starts[0], end


def in_order(text: str, parts: list[str]) -> bool:
    """Whether the text has the parts in order, wherever they may cut it."""
    end = 0
    for part in parts:
        at = text.find(part, end)
        if at < 0:
            return False
        end = at + len(part)
    return True


def _misleads(text: str, start: int, length: int) -> bool:
    if length <= MAX_BY_CHANCE and undecoded.may_be_second_byte(text, start):
        return True
    cuts = start, start + length
    return any(INSIDE_NUMBER.match(text, cut) or NEGATED.match(text, cut) for cut in cuts)


def flowed(text: str) -> str:
    """The text on one line, in one Unicode form and with plain quotation marks."""
    for glyph, plain in TYPESET.items():
        text = text.replace(glyph, plain)
    return SOFT_BREAK.sub("", " ".join(unicodedata.normalize("NFC", text).split()))


def unmarked(text: str) -> str:
    """The text without markup, escapes, dashes and spaces."""
    text = ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return MARKS.sub("", flowed(html.unescape(MARKUP.sub("", text))))


def nearest_passage(text: str, quotation: str) -> str:
    """The likest of the places at which some piece of the quotation stands."""
    wanted = quotation[:MAX_COMPARED]
    size = max(1, min(ANCHOR, len(wanted) // PIECE))
    starts: set[int] = set()
    for at in range(0, len(wanted) - size + 1, max(1, len(wanted) // MAX_ANCHORS)):
        hits = re.finditer(re.escape(wanted[at : at + size]), text, re.IGNORECASE)
        starts.update(max(0, hit.start() - at) for hit in islice(hits, MAX_HITS))
    pieces = _pieces(wanted)

    def likeness(start: int) -> int:
        return len(pieces & _pieces(text[start : start + len(wanted)]))

    return passage(text, max(sorted(starts), key=likeness), len(quotation)) if starts else ""


def _pieces(text: str) -> set[str]:
    return {text[at : at + PIECE].lower() for at in range(len(text))}


def passage(text: str, start: int, length: int) -> str:
    """That part of the text, widened by some words on either side."""
    low, high = max(0, start - MARGIN), start + length + MARGIN
    before = text.rfind(" ", max(0, low - MARGIN), low + 1)
    after = text.find(" ", high, high + MARGIN)
    low = before + 1 if before >= 0 else 0 if low <= MARGIN else low
    return undecoded.replaced(text[low : after if after >= 0 else high + MARGIN])
