"""Markdown as CommonMark has it: which lines are headings, code or text, and what a reader sees."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .text import overwritten, regex

TEXT, HEADING, FENCE, CODE, COMMENT, BLANK = "text", "heading", "fence", "code", "comment", "blank"
FILLER = "\x01"  # What is not prose is overwritten with this, so that every position holds.

FRONT_MATTER = r"---\n(?:#.*\n){0,20}[\w-]+:(?:.*\n){1,200}?---\n|"
LINE = r"(?m)^[^\S\n]*\S.*(?=\n {0,3}(?P<underline>=+|-+)[ \t]*$|)"
LIST_MARK = r"(?:[-*+]|\d{1,9}[.)])[ \t]+"
# The marks of the quotations and list items that a line is in, and then what it starts. Unlike
# in CommonMark, a long bare row of tildes or backticks opens no fence: it underlines a title.
PARTS = (
    rf"(?P<marks>(?: *(?:>|{LIST_MARK})){{0,20}} *)(?P<content>"
    r"(?P<fence>(?![`~]{6,}$)(?:`{3,}(?!.*`)|~{3,})).*|(?P<level>#{1,6})(?: +(?P<title>.*))?$"
    r"|(?P<comment><!--)(?!.*--> *\w).*|<(?P<raw>pre|script|style|textarea)\b.*"
    r"|(?P<rule>[-*_= ]{3,}$)|.*)"
)
# A blank line or the start of another block ends a paragraph, and with it any span.
IN_PARAGRAPH = rf"(?:[^\n]|\n(?![ \t>]*(?:\n|#{{1,6}} |\||{LIST_MARK})))"
INLINE = (
    rf"\\[!-/:-@\[-`{{-~]|(?<!`)(?P<ticks>`+)(?!`){IN_PARAGRAPH}{{1,4000}}?(?<!`)(?P=ticks)(?!`)"
    r"|`+|(?P<comment><!--(?:(?!<!--)[\s\S]){0,20000}?-->)"
)


class Line(NamedTuple):
    """One line, from `start` to `end`.

    Attributes:
        text: What it says, without the marks of a heading, a list or a quotation.
        level: A heading's.
        is_open: Whether a code fence is open after it.
    """

    kind: str
    start: int
    end: int
    text: str
    level: int
    is_open: bool


def lines(text: str) -> Iterator[Line]:
    """Yield the lines under any front matter, but for empty ones. A rule counts as `BLANK`."""
    front = regex(FRONT_MATTER).match(text)
    kind, end, margin = BLANK, 0, 0  # The margin is where the text of the current list item starts.
    closer, fence, quotes = "", "", 0  # What ends a comment or raw HTML, and what ends a fence.
    for found in regex(LINE).finditer(text, front.end()):
        above = kind if found.start() == end + 1 else BLANK
        line, end, level = found[0].expandtabs(4).rstrip(), found.end(), 0
        parts = regex(PARTS).match(line)
        marks, said, indent = parts["marks"], parts["content"], len(line) - len(line.lstrip())
        if indent < margin or marks.count(">") < quotes or (quotes and above == BLANK):
            fence = ""  # It ends with the list item or the quotation that it is in.
        if fence:
            kind, bare = CODE, line.lstrip(" >")
            if bare.startswith(fence) and not bare.strip(fence[0]) and indent < margin + 4:
                kind, fence = FENCE, ""
        elif closer:
            closer = "" if closer in line else closer
        elif above != TEXT and indent >= margin + 4:
            kind = CODE
        else:
            if marks.strip("> "):
                margin = 0 if ">" in marks else len(marks)
            elif (above != TEXT or parts["fence"]) and indent < margin:
                margin = indent
            kind = TEXT if said and not parts["rule"] else BLANK
            if parts["fence"] and indent < margin + 4:
                kind, fence, quotes = FENCE, parts["fence"], marks.count(">")
            elif parts["comment"] or parts["raw"]:
                kind = COMMENT if parts["comment"] else CODE
                closer = "-->" if parts["comment"] else f"</{parts['raw']}"
                closer *= closer not in line
            elif parts["level"]:
                kind, level, said = HEADING, len(parts["level"]), parts["title"] or ""
            elif kind == TEXT and found["underline"] and above != TEXT and not marks.strip():
                kind, level = HEADING, 1 if "=" in found["underline"] else 2
        yield Line(kind, found.start(), end, said, level, bool(fence))


def prose(text: str, block: str = " ") -> str:
    """Return `text` with `FILLER` for code spans and escapes, and `block` for code and comments."""
    code = ((line.start, line.end, block) for line in lines(text) if line.kind in (CODE, FENCE))
    shown = overwritten(text, code)
    return re.sub(INLINE, lambda m: (block if m["comment"] else FILLER) * len(m[0]), shown)
