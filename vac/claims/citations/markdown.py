"""The links of a Markdown text, and the prose around them. What is code is neither."""

from __future__ import annotations

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from ...read import markdown
from ...read.markdown import FILLER

NEAR = 20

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
        prose = markdown.prose(self.text)
        self._definitions: dict[str, re.Match[str]] = {}
        for definition in DEFINITION.finditer(prose):
            self._definitions.setdefault(_label(self._part(definition, "label")), definition)
        self.prose = DEFINITION.sub(lambda match: " " * len(match[0]), prose)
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
