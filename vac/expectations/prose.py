"""Expectations on a file's text: `contains`, `lacks` and `headings`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..contract import Expect
from ..damage.fillers import is_filler, is_instruction
from ..damage.markdown import fenced_blocks
from ..errors import Problem, listing, shown
from ..read.version import Version
from .reading import CannotTell, File, plain, text_of

HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+(.*))?")
UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*")
NOT_A_PARAGRAPH = re.compile(r"\s*(?:[-*+] |\d+[.)] |[>|]|\Z)")  # A rule under it is no underline.
COMMENT = re.compile(r"(?ms)^ {0,3}<!--.*?(?:-->|\Z)")
FRONT_MATTER = re.compile(r"(?s)\A---\n(?=(?:#[^\n]*\n)*[\w-]+:).*?\n---\n")
# What may stand before a title: marks and emoji, and a number such as 2, 2.1, IV. or 二、.
LEAD = re.compile(
    r"\A[\W_]*(?:(?:\d{1,2}(?:\.\d+)*(?:[.)、](?!\d)|\s)|(?:[IVX]+|[一二三四五六七八九十]+)[.)、])[\W_]*)?"
)
TRAIL = re.compile(r"\s#+\s*\Z|\{#[\w-]+\}")  # closing marks, and an anchor
MAX_TITLE = 1000
BODY = 0  # The level of a line that is not a heading.


def contains(expect: Expect, file: File) -> Problem | None:
    """The file has each of the texts."""
    text = _searchable(file.new, expect.contains)
    absent = [repr(wanted) for wanted in expect.contains if plain(wanted) not in text]
    if not absent:
        return None
    cause = f"The file must contain {listing(absent)}, and does not."
    return Problem("check", cause, "Put that in, exactly so spelt.")


def lacks(expect: Expect, file: File) -> Problem | None:
    """The file has none of the texts."""
    text = _searchable(file.new, expect.lacks)
    for unwanted in expect.lacks:
        if (position := text.find(plain(unwanted))) >= 0:
            line = text.count("\n", 0, position) + 1
            cause = f"Line {line} has a text that the file must not contain."
            return Problem("check", cause, "Take it out.", shown(unwanted))
    return None


def headings(expect: Expect, file: File) -> Problem | None:
    """The file has each heading, at any level and in any letter case, with something under it."""
    sections = _sections(_searchable(file.new, expect.headings), {*map(_title, expect.headings)})
    absent = [repr(title) for title in expect.headings if _title(title) not in sections]
    if absent:
        cause = f"The file lacks the heading {listing(absent)}."
        return Problem("check", cause, "Add it as a Markdown heading, with its text under it.")
    empty = [repr(title) for title in expect.headings if not sections[_title(title)]]
    if empty:
        cause = f"There is nothing under the heading {listing(empty)}."
        return Problem("check", cause, "Write that section.")
    return None


def _searchable(content: Version, sought: Sequence[str]) -> str:
    if not content.is_text and not all(map(str.isascii, sought)):
        raise CannotTell("the file is not UTF-8, so letters beyond ASCII cannot be looked for")
    return text_of(content)


def _sections(text: str, wanted: set[str]) -> dict[str, bool]:
    """Map each wanted heading to whether more than fillers stands in it or in its subsections."""
    filled: dict[str, bool] = {}
    above: list[tuple[int, str]] = []  # the wanted headings that still wait for some content
    for level, line in _outline(text):
        if level != BODY:
            above = [each for each in above if each[0] < level]
            if (title := _title(line)) in wanted:
                above.append((level, title))
                filled.setdefault(title, False)
        elif above and _has_content(line):
            filled.update((title, True) for _, title in above)
            above = []
    return filled


def _has_content(line: str) -> bool:
    return any(map(str.isalnum, line)) and not (is_filler(line) or is_instruction(line))


def _outline(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its level as a heading. Comments are dropped, and code is never one."""
    data, start = FRONT_MATTER.sub("", text).encode(errors="replace"), 0
    for block in fenced_blocks(data):
        yield from _prose(data[start : block.start].decode())
        for line in data[block.start : block.end].decode().split("\n")[1:]:
            yield BODY, line
        start = block.end
    yield from _prose(data[start:].decode())


def _prose(text: str) -> Iterator[tuple[int, str]]:
    lines = COMMENT.sub("", text).split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        underline = UNDERLINE.fullmatch(following)
        if heading := HEADING.fullmatch(line):
            yield len(heading[1]), heading[2] or ""
        elif underline and not NOT_A_PARAGRAPH.match(line):
            yield (1 if "=" in underline[1] else 2), line
        else:
            yield BODY, line


def _title(heading: str) -> str:
    """Return a heading without what people vary: its marks, its number, and its letter case."""
    heading = TRAIL.sub("", plain(heading)[:MAX_TITLE])
    bare = LEAD.sub("", heading).rstrip(" \t*_`:：") or heading
    return " ".join(bare.split()).casefold()
