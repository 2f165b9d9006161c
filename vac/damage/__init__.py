"""The damage that models do to files: what gates 2 and 3 look for in content."""

from __future__ import annotations

import json

from vac.change import Change


class Finding:
    """The rule that objects, and what the model should send instead."""

    __slots__ = ("detail", "rule")

    def __init__(self, rule: str, detail: str) -> None:
        self.rule, self.detail = rule, detail


def _is_json(data: bytes) -> bool:
    try:
        json.loads(data)
    except (ValueError, RecursionError):
        return False
    return True


def malformed(change: Change, *, required: bool) -> Finding | None:
    """Gate 2: was the text damaged on its way from the model?"""
    if not change.text or change.excerpt or not change.path.lower().endswith(".json"):
        return None
    if (required or _is_json(change.old or b"")) and not _is_json(change.new):
        return Finding("json", "The text is not one JSON value. Send the whole, valid JSON.")
    return None


def lost(change: Change) -> Finding | None:
    """Gate 3: would the write destroy something that the old file holds?"""
    old = change.old or b""
    if change.text and b"\0" in old and not old.startswith((b"\xff\xfe", b"\xfe\xff")):
        return Finding(
            "binary", "The file is binary, and text would destroy it. Leave it as it is."
        )
    return None
