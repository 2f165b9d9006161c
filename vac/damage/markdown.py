"""Finds the fenced code blocks of a Markdown text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .scan import regex

CODE_INDENT = 4
LOOK_BACK = 2**11  # How far above an indented fence its list item may start, in bytes.
MAX_ABOVE = 40  # The same in lines.
FENCE = (
    rb"(?m)^(?P<indent>[ \t>]*(?P<bullet>(?:[-*+]|\d{1,9}[.)]) +)?)"
    rb"(?P<mark>`{3,}|~{3,})(?P<info>[^\n]*)"
)
# Markdown is not read inside these.
RAW_HTML = rb"^[^\n`<]*<!--(?s:.*?)(?:-->|\Z)|^ {0,3}<pre\b(?s:.*?)(?:</pre>|\Z)"
OPENER_CUE = rb"```|~~~|<!--|<pre"  # It is found several times as fast as the start of a line.
LIST_ITEM = rb" *(?:[-*+]|\d{1,9}[.)]) +"


class Block(NamedTuple):
    """A fenced block, from the start of its first line to the end of its last."""

    start: int
    end: int
    closed: bool


def fenced_blocks(data: bytes) -> Iterator[Block]:
    """The blocks in order. Only the last can be left open."""
    openers = regex(FENCE + b"|" + RAW_HTML)
    position = 0
    while cue := regex(OPENER_CUE).search(data, position):
        line = data.rfind(b"\n", position, cue.start()) + 1 or position
        found = openers.match(data, line)
        position = found.end() if found else data.find(b"\n", cue.end()) + 1 or len(data)
        if found and found["mark"] and _opens(data, found):
            block = _block(data, found)
            yield block
            position = block.end


def _opens(data: bytes, fence: re.Match[bytes]) -> bool:
    if b"`" in fence["info"] or fence["mark"] in fence["info"]:  # A code span, or a banner.
        return False
    under_a_title = not fence["info"].strip() and not data.endswith(b"\n\n", 0, fence.start())
    if under_a_title and fence["mark"].startswith(b"~~~~"):
        return False
    return not _is_in_indented_code(data, fence)


def _is_in_indented_code(data: bytes, fence: re.Match[bytes]) -> bool:
    """Four spaces make a line code, counted from the text of the list item that it is in."""
    indent = _indent(fence["indent"])
    if indent < CODE_INDENT or fence["bullet"]:
        return False
    above = data[max(0, fence.start() - LOOK_BACK) : fence.start()].splitlines()[-MAX_ABOVE:]
    parent = next(
        (line for line in reversed(above) if line.strip() and _indent(line) < indent), b""
    )
    item = regex(LIST_ITEM).match(parent)
    return indent >= (item.end() if item else _indent(parent)) + CODE_INDENT


def _indent(line: bytes) -> int:
    line = line.expandtabs(CODE_INDENT)
    return len(line) - len(line.lstrip(b" "))


def _block(data: bytes, opener: re.Match[bytes]) -> Block:
    """Models nest fences of one length, so an inner fence with a language takes a closer too."""
    inner, first_closer = False, None
    for fence in regex(FENCE).finditer(data, opener.end()):
        too_deep = len(fence["indent"]) >= len(opener["indent"]) + CODE_INDENT
        if too_deep or not fence["mark"].startswith(opener["mark"]):
            continue
        if fence["info"].strip():
            inner = True
        elif inner:
            inner, first_closer = False, first_closer or fence
        else:
            return Block(opener.start(), fence.end(), closed=True)
    if first_closer:  # As a renderer reads it.
        return Block(opener.start(), fence.end(), closed=True)
    return _unclosed(data, opener)


def _unclosed(data: bytes, opener: re.Match[bytes]) -> Block:
    """A block also ends with the quotation or list item around it, or at a mark behind code."""
    if b">" in opener["indent"]:
        outside = regex(rb"\n *[^ >]").search(data, opener.end())
    elif opener["bullet"] or _indent(opener["indent"]) > 1:
        outside = regex(rb"\n\S").search(data, opener.end())
    else:
        outside = None
    closed = bool(outside) or data[opener.end() :].rstrip().endswith(opener["mark"])
    return Block(opener.start(), len(data), closed)
