"""The damage that models do to files, and that no parser sees.

`rules.py` has the tables, and the calls here apply them. No rule repairs content, opens a file,
or takes more than linear time. The rules are loaded by the first write, so that a command which
writes nothing starts quickly.
"""

from __future__ import annotations

from .change import Change
from .encoding import is_readable
from .findings import Finding, Shell

__all__ = ["Change", "Finding", "Shell", "lost", "malformed", "shell"]


def malformed(change: Change, *, required: bool) -> Finding | None:
    """Gate 2: find damage that the text took on its way from the model.

    A file that is not required may be a broken fixture, so there the damage must be new.
    """
    from .rules import MALFORMED

    if (change.old is None and not required) or not is_readable(change):
        return None
    change = change.plain()
    for rule in MALFORMED:
        if not rule.applies_to(change.kind) or (rule.required_only and not required):
            continue
        if change.excerpt and rule.by_line:  # That is for `large.malformed`.
            continue
        problem = rule.test(change)
        if problem and (required or not rule.objects_to_the_old_file(change)):
            return Finding(rule.name, problem)
    return None


def shell(change: Change) -> Shell | None:
    """Gate 2: find out whether a required file has only headings, fillers or an error."""
    from . import shells

    return shells.find(change.plain()) if is_readable(change) else None


def lost(change: Change) -> Finding | None:
    """Gate 3: find something of the old file that the write would lose or spoil."""
    from .rules import LOST

    if not change.old or not is_readable(change):
        return None
    plain = change.plain()
    for rule in LOST:
        if rule.applies_to(change.kind) and (problem := rule.test(change if rule.raw else plain)):
            return Finding(rule.name, problem)
    return None
