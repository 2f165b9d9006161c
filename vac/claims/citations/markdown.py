"""The links of a Markdown text, and the prose around them. What is code is neither."""

from __future__ import annotations

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

# Hidden text is overwritten with these, so that every position stays what it was.
BLANK, FILLER = " ", "\x01"
NEAR = 20

LIST_MARK = r"(?:[-*+]|\d{1,9}[.)])[ \t]+"
CONTAINERS = re.compile(rf"(?:[ \t]*(?:>|{LIST_MARK}))*[ \t]*")
FENCE = re.compile(r"(`{3,})[^`]*|(~{3,}).*", re.DOTALL)
# A blank line or the start of another block ends a paragraph, and with it any span.
IN_PARAGRAPH = rf"(?:[^\n]|\n(?![ \t>]*(?:\n|#{{1,6}} |\||{LIST_MARK})))"
INLINE = re.compile(
    r"\\[!-/:-@\[-`{-~]"
    rf"|(?<!`)(?P<ticks>`+)(?!`){IN_PARAGRAPH}{{1,4000}}?(?<!`)(?P=ticks)(?!`)"
    r"|`+"
    r"|(?P<comment><!--(?:(?!<!--)[\s\S])*?-->)"
)
TEXT = r"(?:[^\[\]]|\[[^\[\]]*\])*"
TARGET = r"<[^<>\n]*>|(?!<)(?:[^\s()]|\([^\s()]*\))*"
TITLE = r""""[^"]*"|'[^']*'|\([^()]*\)"""
LINK = re.compile(
    rf"(?P<image>!?)\[(?P<text>{TEXT})\]"
    rf"(?:\(\s{{0,80}}(?P<target>{TARGET})(?:\s{{1,80}}(?P<title>{TITLE}))?\s{{0,80}}\)"
    r"|\[(?P<label>[^\[\]]*)\])?"
)
DEFINITION = re.compile(
    rf"^[ \t>]*\[(?P<label>[^\[\]^][^\[\]]*)\]:\s{{0,80}}(?=\S)(?P<target>{TARGET})"
    rf"(?:\s{{1,80}}(?P<title>{TITLE}))?[ \t]*$",
    re.MULTILINE,
)
# Meant as a link with a title, but a space in the name or its quotation marks spoil it.
SPOILT = re.compile(
    r"\[[^\[\]]*\] ?\("
    r"""[^()\n"]{1,200}\.\w{1,9}(?:[?#]\S{0,200})?\s{1,9}(?:["'“‘„/]|\w+\(|count\b)[^\n]{0,80}"""
)
ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w{1,32};")
NEXT_LINE = re.compile(r"[ \t]*\n[ \t>]*")


@dataclass(frozen=True)
class Link:
    """`text` is as it was written. `target` and `title` have their escapes resolved.

    `before` and `after` are the few characters on either side of the link.
    """

    start: int
    end: int
    text: str
    target: str
    title: str
    is_image: bool
    before: str
    after: str


class Document:
    """A Markdown text.

    Attributes:
        text: The text, with plain line ends.
        links: Its links and images, in order.
        prose: The text with code, comments and link definitions overwritten.
    """

    def __init__(self, text: str) -> None:
        self.text = re.sub(r"\r\n?", "\n", text)
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", self.text))]
        prose = INLINE.sub(_hidden, "\n".join(_outside_code_blocks(self.text.split("\n"))))
        self._definitions: dict[str, re.Match[str]] = {}
        for definition in DEFINITION.finditer(prose):
            self._definitions.setdefault(_label(self._part(definition, "label")), definition)
        self.prose = DEFINITION.sub(lambda match: BLANK * len(match[0]), prose)
        self.links = list(self._links(0, len(self.prose)))

    def line(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def without(self, links: list[Link]) -> str:
        """The prose with these links overwritten too."""
        pieces, end = [], 0
        for link in links:
            if link.start >= end:
                pieces += [self.prose[end : link.start], FILLER * (link.end - link.start)]
                end = link.end
        return "".join(pieces) + self.prose[end:]

    def spoilt_links(self) -> Iterator[re.Match[str]]:
        return SPOILT.finditer(self.without(self.links))

    def _links(self, start: int, end: int) -> Iterator[Link]:
        while match := LINK.search(self.prose, start, end):
            text = self._part(match, "text")
            label = _label(self._part(match, "label") or text)
            where = match if match["target"] is not None else self._definitions.get(label)
            if where is None:  # Only brackets, which may have a link inside or after them.
                start = match.start("text")
                continue
            target = unescaped(self._part(where, "target").removeprefix("<").removesuffix(">"))
            title = unescaped(self._part(where, "title")[1:-1])
            text, title = NEXT_LINE.sub(" ", text), NEXT_LINE.sub(" ", title)
            first, last = match.span()
            around = self.text[max(0, first - NEAR) : first], self.text[last : last + NEAR]
            yield Link(
                first, last, text.strip(), target, title.strip(), bool(match["image"]), *around
            )
            yield from self._links(*match.span("text"))
            start = match.end()

    def _part(self, match: re.Match[str], group: str) -> str:
        return self.text[slice(*match.span(group))]


def unescaped(text: str) -> str:
    return ESCAPE.sub(lambda match: match[1] or html.unescape(match[0]), text)


def _label(text: str) -> str:
    return " ".join(text.casefold().split())


def _hidden(match: re.Match[str]) -> str:
    """Code spans and escapes are part of the text around them, and comments are not."""
    return (BLANK if match["comment"] else FILLER) * len(match[0])


def _outside_code_blocks(lines: list[str]) -> Iterator[str]:
    """The lines, with those of fenced and indented code made blank."""
    fence, fence_margin, fence_quotes = "", 0, 0
    margin, may_start_code = 0, True  # Where the text of the current list item starts.
    for line in lines:
        wide = line.expandtabs(4).rstrip()
        content = CONTAINERS.sub("", wide, count=1)
        marks = wide[: len(wide) - len(content)]
        indent = len(wide) - len(wide.lstrip())
        left_container = (wide and indent < fence_margin) or marks.count(">") < fence_quotes
        if fence and not left_container:
            if content.startswith(fence) and not content.strip(fence[0]):
                fence = ""
            yield BLANK * len(line)
            continue
        fence = ""
        if wide and may_start_code and indent >= margin + 4:
            yield BLANK * len(line)
            continue
        if marks.strip("> "):
            margin = 0 if ">" in marks else len(marks)
        elif wide and may_start_code:
            margin = min(margin, indent)
        opener = FENCE.fullmatch(content)
        if opener:
            fence = opener[1] or opener[2]
            fence_margin, fence_quotes = min(margin, len(marks)), marks.count(">")
        may_start_code = not content or content.startswith("#") or bool(opener)
        yield BLANK * len(line) if opener else line
