"""Calls the damage rules on text or bytes, and gives the name of the rule that objects."""

from vac import damage
from vac.read.change import Change
from vac.read.version import Version


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def change(path, old, new, *, append=False):
    old, sent = None if old is None else Version(as_bytes(old)), Version(as_bytes(new))
    return Change(path, old, Version(old.data + sent.data) if append else sent, sent)


def malformed(path, new, old=None, *, required=True):
    return _name(damage.malformed(change(path, old, new), required))


def lost(path, old, new, *, append=False):
    return _name(damage.lost(change(path, old, new, append=append)))


def wrong(rule, cases, path=None):
    """The cases that do not get this rule's verdict. A case is a text, or a path and a text."""
    return [case for case in cases if malformed(*((path, case) if path else case)) != rule]


def _name(flaw):
    assert flaw is None or len(flaw.detail) < 600
    return (flaw and flaw.rule) or None
