"""Tells a mark that stands in a file from one that the file only quotes."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from . import kinds
from .change import Change
from .markdown import fenced_blocks
from .scan import lines_with, regex

MAX_CANDIDATES = 10_000

_ESCAPE = rb"(?P<escape>\\.)"  # Skipped, so that an escaped quote opens nothing.
_DOUBLE = rb'"[^"\\\n]*(?:\\.[^"\\\n]*){0,5000}"'
_IN_A_LINE = _DOUBLE + b"|" + _DOUBLE.replace(b'"', b"'")
_OVER_LINES = rb'"[^"\\]*(?:\\.[^"\\]*){0,5000}"'
_TRIPLE = rb'""".*?"""' + rb"|'''.*?'''"
_BACKTICKS = rb"`[^`\\]*(?:\\.[^`\\]*){0,5000}`"
_RAW = rb'\br(?P<hashes>#+)".*?(?:"(?P=hashes)|\Z)|\bR"(?P<tag>\w*)\(.*?(?:\)(?P=tag)"|\Z)'
_HERE_DOCUMENT = (
    rb"(?<!<)<<<?[-~]?(?: (?=['\"]?[A-Z_]+['\"]?(?:\n| [>|])))?"  # With a space, it may be a shift.
    rb"['\"]?(?P<word>[A-Za-z]\w+)\b.*?(?:\n[ \t]*(?P=word)\b|\Z)"
)
_REGEX_LITERAL = rb"(?:(?<=[(=,:|&!])|(?<=[(=,:|&!] ))/(?![/*])(?:[^/\\\n]|\\.){1,300}/"
_SLASH_COMMENT = rb"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
_HASH_COMMENT = rb"(?P<comment>#[^\n]*)"
_DASH_COMMENT = rb"(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))"
_YAML_BLOCK = rb"[|>][-+]?\n(?P<deep> +)[^\n]*(?:\n+(?P=deep)[^\n]*){0,5000}"
_HTML = rb"<(?P<name>pre|code|textarea|script)\b.*?(?:</(?P=name)>|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
_ELEMENT_TEXT = rb"[>}][^<>{};=/]{1,300}(?=</)"
_QUOTATION = r'"[^"\n]{1,300}"|“[^\n]{1,300}?”|「[^\n]{1,300}?」|«[^\n]{1,300}?»'.encode()
_SINGLE_QUOTATION = rb"(?<!\w)'[^'\n]{1,300}'(?!\w)"
_CODE_SPAN = rb"``[^\n]{1,300}?``|`[^`\n]{1,300}`"
# An indented line or a block quotation, from the line end before it.
_SET_IN = rb"\n(?:  |\t|>(?!>{4}))[^\n]*"

SLASH_SOURCE = (_ESCAPE, _TRIPLE, _RAW, _IN_A_LINE, _BACKTICKS, _SLASH_COMMENT, _REGEX_LITERAL)
QUOTES = {
    "py pyi pyw toml jl graphql": (_ESCAPE, _TRIPLE, _IN_A_LINE, _HASH_COMMENT),
    "bash sh zsh rb pl r ps1 tf ex exs dockerfile env": (
        *(_ESCAPE, _TRIPLE, _HERE_DOCUMENT, _OVER_LINES, rb"'[^']*'", _HASH_COMMENT),
    ),
    "jsx svelte tsx vue": (*SLASH_SOURCE, _ELEMENT_TEXT),
    "rs cs": (_ESCAPE, _TRIPLE, _RAW, _OVER_LINES, _IN_A_LINE, _SLASH_COMMENT),
    "php": (_ESCAPE, _HERE_DOCUMENT, _OVER_LINES, _IN_A_LINE, _SLASH_COMMENT),
    "cfg conf ini makefile properties": (_ESCAPE, _IN_A_LINE, _HASH_COMMENT),
    "hs lua sql": (_ESCAPE, _DOUBLE, rb"'[^']*'|\[\[.*?(?:\]\]|\Z)", _DASH_COMMENT),
    "yaml yml": (_ESCAPE, _YAML_BLOCK, _IN_A_LINE, _HASH_COMMENT),
    " ".join(kinds.TABLE): (rb'"[^"]*"?',),
    " ".join(kinds.HTML | kinds.XML): (_HTML, _QUOTATION),
}
PROSE = (_SET_IN, _CODE_SPAN, _QUOTATION, _SINGLE_QUOTATION, _HTML)


def unquoted(
    change: Change, found: Iterable[re.Match[bytes]], *, in_comments: bool = False
) -> Iterator[re.Match[bytes]]:
    """Those of the matches in `change.new` that are in no string, comment, sample or quotation.

    With `in_comments`, a comment does not count as quoting. The matches must be in order.
    """
    quotations = _quotations(change, comments=not in_comments)
    start = end = 0
    for match in found:
        while end <= match.start():
            start, end = next(quotations, (len(change.new), len(change.new) + 1))
        if match.start() <= start:
            yield match


def in_new_lines(
    change: Change, pattern: bytes, cues: Sequence[bytes] = ()
) -> Iterator[re.Match[bytes]]:
    """The matches among the changed lines, but for those in a line that the old file had too.

    If each match lies in one line and has one of `cues`, in lower case, no other line is searched.
    """

    def matches(data: bytes, offset: int, lines: bytes) -> Iterator[re.Match[bytes]]:
        for start, end in lines_with(lines, cues) if cues else [(0, len(lines))]:
            yield from regex(pattern).finditer(data, offset + start, offset + end)

    old_lines: set[bytes] | None = None
    for match in islice(matches(change.new, change.span.start, change.added), MAX_CANDIDATES):
        if old_lines is None:
            old_lines = set(map(_passage, matches(change.removed, 0, change.removed)))
        if _passage(match) not in old_lines:
            yield match


def _passage(match: re.Match[bytes]) -> bytes:
    """The match, and a little of its line before it."""
    before = match.string[max(0, match.start() - 20) : match.start()]
    return (before.rpartition(b"\n")[2] + match[0]).strip()


def _quotations(change: Change, *, comments: bool) -> Iterator[tuple[int, int]]:
    forms = next((forms for names, forms in QUOTES.items() if change.kind in names.split()), None)
    forms = forms or (SLASH_SOURCE if change.kind in kinds.CODE else PROSE)
    skipped = ("escape",) if comments else ("escape", "comment")
    matches = regex(b"|".join(forms), re.DOTALL).finditer(change.new)
    spans = (match.span() for match in matches if match.lastgroup not in skipped)
    if forms is not PROSE:
        return spans
    blocks = ((block.start, block.end) for block in fenced_blocks(change.new) if block.closed)
    return iter(heapq.merge(blocks, spans))
