"""The tables of rules. The first to object speaks, so the more specific come first."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..errors import Problem
from . import (
    conversation,
    encoding,
    escapes,
    fences,
    kinds,
    letters,
    markup,
    masks,
    notices,
    numbering,
    patches,
    placeholder,
    repeats,
    rows,
    unwritten,
)
from .change import Change


class Rule(NamedTuple):
    """One kind of damage.

    Attributes:
        name: What the manual calls it.
        test: Returns the problem, or None. It is given the change in its `plain` form.
        only: The kinds of file that it applies to, if not all.
        raw: The test is about encodings, so it is given the bytes as they are.
        by_line: The damage may be anywhere, so a large file is searched for it piece by piece.
        required_only: It spares a file that is not required.
    """

    name: str
    test: Callable[[Change], Problem | None]
    only: frozenset[str] | None = None
    raw: bool = False
    by_line: bool = False
    required_only: bool = False

    def objects_to_the_old_file(self, change: Change) -> bool:
        return bool(self.test(Change(change.path, None, change.old or b"", excerpt=change.excerpt)))


def for_kind(rules: tuple[Rule, ...], kind: str) -> list[Rule]:
    """Return those of `rules` that apply to a kind of file."""
    return [rule for rule in rules if rule.only is None or kind in rule.only]


# Gate 2: something came into the text on its way from the model, or its end did not.
MALFORMED = (
    Rule("diff", patches.diff),
    Rule("wrapped", fences.wrapped),
    Rule("chat", conversation.chat),
    Rule("tool_tag", conversation.tool_tag),
    Rule("reasoning", conversation.reasoning, by_line=True),
    Rule("edit_marker", patches.markers, by_line=True),
    Rule("last_notice", notices.at_the_end),
    Rule("notice", notices.anywhere, by_line=True),
    Rule("control", escapes.controls, kinds.TEXT, by_line=True),
    Rule("escaped_lines", escapes.escaped_lines, kinds.TEXT - kinds.JSON),
    Rule("unwritten", unwritten.comment, kinds.TEXT - kinds.TABLE - kinds.JSON, required_only=True),
    Rule("written_twice", repeats.written_twice, kinds.TEXT, required_only=True),
    Rule("two_headers", rows.two_headers, kinds.TABLE, required_only=True),
    Rule("cut_character", encoding.cut),
    Rule("cut_fence", fences.cut, kinds.MARKDOWN),
    Rule("cut_tag", markup.cut, kinds.HTML),
)

# Gate 3: something that the old file holds would be lost or spoiled.
LOST = (
    Rule("binary", encoding.over_binary, raw=True),
    Rule("two_encodings", encoding.mixed, raw=True),
    Rule("glued_row", rows.glued, kinds.TABLE),
    Rule("doubled", repeats.doubled),
    Rule("header_again", rows.header_again, kinds.TABLE),
    Rule("letters", letters.garbled),
    Rule("line_numbers", numbering.written_back),
    Rule("placeholder", placeholder.in_place_of_lines),
    Rule("masked", masks.masked),
)
