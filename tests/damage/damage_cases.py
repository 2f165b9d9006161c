"""Calls the damage rules on text or bytes, and gives the name of the rule that objects."""

from vac import damage
from vac.damage import Change


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def malformed(path, new, old=None, *, required=True, **flags):
    change = Change(path, as_bytes(old), as_bytes(new), **flags)
    return _name(damage.malformed(change, required=required))


def lost(path, old, new, *, append=False, **flags):
    old, new = as_bytes(old), as_bytes(new)
    return _name(
        damage.lost(Change(path, old, old + new if append else new, append=append, **flags))
    )


def wrong(rule, cases, path=None):
    """The cases that do not get this rule's verdict. A case is a text, or a path and a text."""
    return [case for case in cases if malformed(*((path, case) if path else case)) != rule]


def _name(finding):
    assert finding is None or len(finding.problem.detail) < 600
    return finding and finding.rule
