"""`text_present`: a quotation is in the file, however either is wrapped."""

from __future__ import annotations

import html
import re
import unicodedata
from itertools import islice

from .claim import Claim, quoted
from .finding import Finding, Undecided
from .target import File
from .weight import variety

MAX_QUOTATION = 2**16
MAX_COMPARED = 400
MAX_ANCHORS, MAX_HITS = 12, 32
ANCHOR, PIECE = 12, 3
MARGIN = 20
LAYOUTS = ("%PDF-", "{\\rtf")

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
QUOTE_MARKS = re.compile(r"^[ \t]*>[> \t]*", re.MULTILINE)
ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
INSIDE_NUMBER = re.compile(r"(?<=\d)(?=[.,]?\d)|(?<=\d[.,])(?=\d)|(?<=(?<!\w)[-−])(?=\d)")

# "possible" is not what "impossible" says, nor "can" what "cannot" does.
NEGATED = re.compile(
    r"((?<=\b(un|i[lmnr]))|(?<=\b(non|dis))|(?<=\bnon-))(?=[a-z]{4})"
    r"|(?<=[a-z])(?=(not|n?'t|less)\b)",
    re.IGNORECASE,
)


def text_present(claim: Claim) -> Finding:
    if len(claim.text("value")) > MAX_QUOTATION:
        raise Undecided(f"value is longer than the limit of {MAX_QUOTATION} characters")
    quotation = _flowed(claim.text("value"))
    if not any(unicodedata.category(c)[0] in "LNPS" for c in quotation):
        raise Undecided("value has no visible character, so the claim says nothing")
    file = claim.file()
    text, said = file.view(_text), quoted(quotation, 200)
    if quotation not in text and " > " in text and quotation in file.view(_unquoted_text):
        text = file.view(_unquoted_text)
    at = first = text.find(quotation)
    while at >= 0 and (_misleads(text, at) or _misleads(text, at + len(quotation))):
        at = text.find(quotation, at + 1)
    if at >= 0:
        content, count = quotation.encode("utf-8"), text.count(quotation)
        evidence = {"passage": _passage(text, at, len(quotation)), "count": count}
        detail = f"{file.label} says {said}"
        return Finding(
            True, detail, evidence, variety(content) / count, fact=content, content=content
        )
    passage = _passage(text, first, len(quotation)) if first >= 0 else _nearest(text, quotation)
    there = f"; the nearest passage is {quoted(passage, 280)}" if passage else ""
    if first >= 0:
        cause = f"{said} cuts a number of {file.label} in two, or a word from its negation"
        raise Undecided(cause + there, nearest=passage)
    if (bare := _unmarked(quotation)) and bare in file.view(_bare_text):
        cause = f"{file.label} has {said} only if markup, dashes and spaces are ignored"
        raise Undecided(cause + there, nearest=passage)
    return Finding(False, f"{file.label} does not say {said}{there}", {"nearest": passage})


def _misleads(text: str, cut: int) -> bool:
    return bool(INSIDE_NUMBER.match(text, cut) or NEGATED.match(text, cut))


def _text(file: File) -> str:
    text = file.whole_text()
    if text.startswith(LAYOUTS):
        raise Undecided(f"{file.label} is PDF or RTF; check the text that is extracted from it")
    return _flowed(text)


def _unquoted_text(file: File) -> str:
    """Without the marks with which Markdown and mail start each line of a quoted passage."""
    return _flowed(QUOTE_MARKS.sub("", file.whole_text()))


def _bare_text(file: File) -> str:
    return _unmarked(file.view(_text))


def _flowed(text: str) -> str:
    for glyph, plain in TYPESET.items():
        text = text.replace(glyph, plain)
    return SOFT_BREAK.sub("", " ".join(unicodedata.normalize("NFC", text).split()))


def _unmarked(text: str) -> str:
    text = ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return MARKS.sub("", _flowed(html.unescape(MARKUP.sub("", text))))


def _nearest(text: str, quotation: str) -> str:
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

    return _passage(text, max(sorted(starts), key=likeness), len(quotation)) if starts else ""


def _pieces(text: str) -> set[str]:
    return {text[at : at + PIECE].lower() for at in range(len(text))}


def _passage(text: str, start: int, length: int) -> str:
    """That part of the text, widened by some words on either side."""
    low, high = max(0, start - MARGIN), start + length + MARGIN
    before = text.rfind(" ", max(0, low - MARGIN), low + 1)
    after = text.find(" ", high, high + MARGIN)
    low = before + 1 if before >= 0 else 0 if low <= MARGIN else low
    return text[low : after if after >= 0 else high + MARGIN]
