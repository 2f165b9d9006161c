"""The damage that models do to files. `rules.RULES` is the table; these two calls apply it.

No rule repairs content, does I/O, or takes more than linear time.
"""

from __future__ import annotations

from functools import lru_cache

from vac.damage.change import Change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vac.damage.rules import Rule

LF = ord("\n")


class Finding:
    """The rule that objects, and what the model should do about it."""

    __slots__ = ("detail", "rule")

    def __init__(self, rule: str, detail: str) -> None:
        self.rule, self.detail = rule, detail

    def __repr__(self) -> str:
        return f"Finding({self.rule!r}, {self.detail!r})"


def malformed(change: Change, *, required: bool) -> Finding | None:
    """Gate 2: damage on the way from the model.

    A file that is not required may be a broken fixture, so there the damage must be new.
    """
    if not change.text or (change.old is None and not required):
        return None
    kind, rules = _rules_for("malformed", change.path)
    if LF not in change.new:
        change = _with_line_feeds(change)
    for rule in rules:
        detail = rule.test(change, kind)
        if detail and (required or not rule.found_before(change, kind)):
            if change.append and "append=" not in detail:
                detail += " Send the whole file, earlier parts too, with append=false."
            return Finding(rule.name, detail)
    return None


def lost(change: Change) -> Finding | None:
    """Gate 3: the write would destroy something that the old file holds."""
    if not change.text or not change.old:
        return None
    kind, rules = _rules_for("overwrite", change.path)
    if LF not in change.new:
        change = _with_line_feeds(change)
    for rule in rules:
        if (rule.appends or not change.append) and (detail := rule.test(change, kind)):
            return Finding(rule.name, detail)
    return None


def _with_line_feeds(change: Change) -> Change:
    """Where a lone CR ends each line, the rules read a copy that has the usual line ends."""
    if b"\r" not in change.new:
        return change
    old, new = change.old, change.new.replace(b"\r", b"\n")
    if old and LF not in old:
        old = old.replace(b"\r", b"\n")
    return Change(change.path, old, new, append=change.append, excerpt=change.excerpt)


@lru_cache
def _rules_for(reason: str, path: str) -> tuple[str, tuple[Rule, ...]]:
    # Loaded by the first write, so that `import vac` stays quick.
    from vac.damage import kinds, rules

    kind = kinds.of(path)
    return kind, rules.select(reason, kind)
