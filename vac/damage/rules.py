"""The table of rules. The first to object speaks, so the more specific come first.

A test takes the change and the file's kind, and returns the detail for the model, or None.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from vac.damage import (
    encoding,
    escapes,
    fences,
    json_text,
    kinds,
    leftovers,
    markup,
    numbering,
    placeholder,
    python,
    table,
)
from vac.damage.change import Change
from vac.text import to_utf8


class Rule:
    """One row. `only` limits it to some kinds of file; `appends` says that it refuses those too."""

    def __init__(
        self,
        name: str,
        reason: str,
        test: Callable[[Change, str], str | None],
        only: frozenset[str] | None = None,
        *,
        appends: bool = False,
    ) -> None:
        self.name, self.reason, self.test = name, reason, test
        self.only, self.appends = only, appends

    def found_before(self, change: Change, kind: str) -> bool:
        """Did the file that is being replaced have this damage already?"""
        old = to_utf8(change.old or b"")
        return self.test(Change(change.path, old, old, excerpt=change.excerpt), kind) is not None


RULES = (
    Rule("wrapped", "malformed", fences.wrapped),
    Rule("notice", "malformed", leftovers.notice),
    Rule("tool_tag", "malformed", leftovers.tool_tag),
    Rule("escaped_lines", "malformed", escapes.escaped_lines, kinds.PROSE | kinds.TABLE),
    Rule("json", "malformed", json_text.invalid, kinds.JSON),
    Rule("cut_character", "malformed", encoding.cut),
    Rule("cut_python", "malformed", python.cut, kinds.PYTHON),
    Rule("cut_row", "malformed", table.cut, kinds.TABLE),
    Rule("cut_fence", "malformed", fences.cut, kinds.MARKDOWN),
    Rule("cut_tag", "malformed", markup.cut, kinds.HTML | kinds.XML),
    Rule("binary", "overwrite", encoding.over_binary, appends=True),
    Rule("encoding", "overwrite", encoding.mangled, appends=True),
    Rule("glued_row", "overwrite", table.glued, kinds.TABLE, appends=True),
    Rule("line_numbers", "overwrite", numbering.written_back),
    Rule("placeholder", "overwrite", placeholder.in_place_of_lines),
)


@lru_cache
def select(reason: str, kind: str) -> tuple[Rule, ...]:
    return tuple(r for r in RULES if r.reason == reason and (r.only is None or kind in r.only))
