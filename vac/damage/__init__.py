"""The damage that models do to files, and that no parser sees.

`rules` has the tables, and `first` runs one. No rule repairs content, opens a file, or takes more
than linear time.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from typing import Any

from ..errors import Reason
from ..formats.flaw import Flaw, Kind
from ..read.change import EDGE, Change
from ..read.kinds import says
from ..read.text import regex
from .rules import ALL, END, LINES, START, TABLES, Rule


def malformed(change: Change, required: bool, by_model: bool = False) -> Flaw | None:
    """Gate 2: find damage that the text took on its way, or that a required file holds nothing.

    Any other file may be a broken fixture, so there the damage must be new. But no model's new
    source file is meant to be a fence.
    """
    old, new = change.old, change.new
    if required:
        flaw = first(change, "required")
        if new.is_readable and not flaw:
            flaw = _function("shells.find" if new.version.whole else "large.find")(change)
        return flaw
    if old is None:
        return first(change, "fenced") if by_model and new.kind.family != "prose" else None
    flaw = first(change, "malformed")
    earlier = flaw and first(Change(old.path, None, old.version), "malformed")
    return None if flaw and earlier and earlier.rule == flaw.rule else flaw


def lost(change: Change) -> Flaw | None:
    """Gate 3: find something of the old file that the write would lose or spoil."""
    return first(change, "lost", "overwrite") if change.old and change.old.version else None


def lasting(change: Change) -> Flaw | None:
    """Find damage in an edit of text, but for the kinds that the next edit may well mend."""
    flaw = change.is_held and (lost(change) or malformed(change, required=False))
    return flaw if flaw and flaw.kind is not Kind.CUT else None


def first(change: Change, table: str, reason: Reason = "malformed") -> Flaw | None:
    """Return what the first rule of a table that objects has found."""
    new, parts = change.new, change.parts
    rules, cues = _rules(table, new.kind)
    # A search for one character is the fastest that there is.
    cued = {(at, cue) for at, cue in cues if cue[0] in parts[at] and cue in parts[at]}
    for rule, own in rules if new.is_readable or change.sent.is_text else ():
        if (own and cued.isdisjoint(own)) or (rule.when and not rule.when(change)):
            continue
        spots = _matches(change, rule, [cue for _, cue in cued & own])
        position = _function(rule.find)(change, spots) if rule.find else new.first_unquoted(spots)
        if position is not None and not says(new.path, rule.spared):
            from .messages import flaw

            return flaw(rule.name, reason, new, position)
    return None


def _matches(change: Change, rule: Rule, cues: list[str]) -> Iterator[int]:
    """Yield the position of each match of a rule's pattern."""
    pattern, text = regex(rule.pattern, re.IGNORECASE | re.MULTILINE), change.new.text
    if rule.part in (END, ALL):
        found: Any = pattern.finditer(text, len(text.rstrip()) - EDGE if rule.part == END else 0)
    else:
        starts = [0] if rule.part == START else change.lines_with(cues)
        found = filter(None, (pattern.match(text, start) for start in starts))
    for match in found:
        position = match.start(match.lastindex or 0)
        if rule.part != LINES or change.new.line_at(position) not in change.old_lines:
            yield position


@lru_cache
def _rules(table: str, kind: tuple[str, str]) -> Any:
    """Return the rules for a kind of file with their cues, and all those together."""
    rules = [
        (rule, {(rule.part, cue) for cue in rule.cues.encode().decode("latin-1").split(",") if cue})
        for rule in TABLES[table]
        if not rule.kinds or set(kind) & set(rule.kinds.split())
    ]
    return rules, {cue for _, own in rules for cue in own}


@lru_cache
def _function(name: str) -> Any:
    """Load a module only when a rule needs it, since the hook starts before every write."""
    module, function = name.split(".")
    return getattr(import_module(f"{__name__}.{module}"), function)
