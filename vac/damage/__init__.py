"""The damage that models do to files, and that no parser sees.

`rules.py` has the tables, and the calls here apply them. No rule repairs content, opens a file,
or takes more than linear time. The rules are loaded by the first write, so that a command which
writes nothing starts quickly.
"""

from __future__ import annotations

import codecs
from functools import lru_cache
from typing import TYPE_CHECKING

from ..errors import Problem
from ..read.text import wide_encoding
from ..read.version import Version, opened
from .change import Change
from .encoding import is_readable
from .findings import Finding, Shell

if TYPE_CHECKING:
    from .rules import Rule

__all__ = ["Change", "Finding", "Shell", "in_write", "lasting", "lost", "malformed", "shell"]


def malformed(change: Change, *, required: bool) -> Finding | None:
    """Gate 2: find damage that the text took on its way from the model.

    A file that is not required may be a broken fixture, so there the damage must be new.
    """
    if (change.old is None and not required) or not is_readable(change):
        return None
    change = change.plain()
    for rule in _rules_for(change.kind)[0]:
        if rule.required_only and not required:
            continue
        if change.excerpt and rule.by_line:  # That is for `large.malformed`.
            continue
        problem = rule.test(change)
        if problem and (required or not rule.objects_to_the_old_file(change)):
            return Finding(rule.name, problem)
    return None


def in_write(
    change: Change, new: Version, old: Version | None, *, required: bool
) -> Finding | None:
    """Gate 2: do as `malformed` does and, for a required file, look at all of its bytes too."""
    finding = malformed(change, required=required)
    return _in_all_bytes(change.path, new, old) if required and not finding else finding


def _in_all_bytes(path: str, new: Version, old: Version | None) -> Finding | None:
    """Find what a change does not show, since it has only UTF-8, or only a file's ends."""
    if new.is_wide:
        decoder = codecs.getincrementaldecoder(str(wide_encoding(new.data)))("ignore")
        for piece in new.pieces():
            decoder.decode(piece)
        if decoder.getstate()[0]:
            cause = "The text looks cut off: it stops in the middle of a character."
            return Finding("cut_character", Problem("malformed", cause, "Send the whole file."))
    if new.whole:
        return None
    from . import large

    with new.open() as now, opened(old) as before:
        return large.malformed(path, now, before)


def lasting(path: str, old: Version, new: Version) -> Problem | None:
    """Find damage in an edit of text, but for the kinds that the next edit may well mend."""
    change = Change.of(path, old, new, new, excerpt=False)
    finding = old.whole and new.whole and (lost(change) or malformed(change, required=False))
    mendable = "cut_character", "cut_fence", "cut_tag"
    return finding.problem if finding and finding.rule not in mendable else None


def shell(change: Change) -> Shell | None:
    """Gate 2: find out whether a required file has only headings, fillers or an error."""
    from . import shells

    return shells.find(change.plain()) if is_readable(change) else None


def lost(change: Change) -> Finding | None:
    """Gate 3: find something of the old file that the write would lose or spoil."""
    if not change.old or not is_readable(change):
        return None
    plain = change.plain()
    for rule in _rules_for(change.kind)[1]:
        if problem := rule.test(change if rule.raw else plain):
            return Finding(rule.name, problem)
    return None


@lru_cache(maxsize=256)
def _rules_for(kind: str) -> tuple[list[Rule], list[Rule]]:
    """Return the rules of gate 2 and of gate 3 for a kind of file."""
    from .rules import LOST, MALFORMED, for_kind

    return for_kind(MALFORMED, kind), for_kind(LOST, kind)
