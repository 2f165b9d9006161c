"""A value replaced by the mask that the model was shown in its place, such as `***`."""

from __future__ import annotations

import re
from itertools import islice

from vac.damage import kinds
from vac.damage.change import Change
from vac.damage.quoting import in_new_lines
from vac.damage.scan import has_any, line_around, regex, windows
from vac.damage.wording import problem_at
from vac.problem import Problem

MAX_PROBES = 64  # Each costs a pass over the old lines.
CONTEXT = 24
MIN_VALUE = 3

_WORDS = "redact|mask|hidden|filtered|scrubbed|censored|sensitive|secret|removed|truncated"
_CHINESE = "已隐藏|已脱敏|已屏蔽"
CUES = tuple(cue.encode() for cue in f"***|•|●|█|...|…|xxxx|{_WORDS}|{_CHINESE}".split("|"))
_LABEL = rf"[\w:.*… -]{{0,30}}?(?:{_WORDS}|{_CHINESE})(?:[\w:.* -]|…){{0,40}}"
MASK = (
    rf"(?i)(?P<plain>\*{{3,}}(?:(?:redacted|masked|hidden)\*{{3,}})?|(?:•|●|█){{3,200}}"
    rf"|(?:\.\.\.|…)?(?:\[{_LABEL}\]|<(?!\w+ \w){_LABEL}>|«{_LABEL}»|‹{_LABEL}›|【{_LABEL}】)"
    r"|(?-i:_*(?:[A-Z]+_)?(?:REDACTED|MASKED)(?:_[A-Z]+)?_*))"
    # These stand for many things, so they count only in place of what looks like a key.
    r"|\.\.\.|…|x{4,}"
).encode()
KEY = rb"(?=\S*\d)(?=\S*[A-Za-z])[\w+/=.~-]{8,}"
EMPHASIS = rb"\*\*\*[^*\s][^*]*\*"
# Where a value needs no quotes.
BARE_VALUES = kinds.TABLE | kinds.XML | kinds.YAML | {"cfg", "conf", "env", "ini", "properties"}
# Files whose values are not meant to be real.
SAMPLES = r"(?i)example|sample|template|\.dist$|redact|sanitiz|anonym"


def masked(change: Change) -> Problem | None:
    """A new mask stands between the same characters as a value that is now gone."""
    if not change.removed or not any(has_any(w.lower(), CUES) for _, w in windows(change.added)):
        return None
    masks = islice(filter(_may_hide_a_value, in_new_lines(change, MASK)), MAX_PROBES)
    mask = next((mask for mask in masks if _hides_a_value(change, mask)), None)
    if not mask or regex(SAMPLES).search(change.path):
        return None
    what = "a mask stands in place of a value that the file holds, and the value would be lost"
    advice = (
        "You were shown the mask, not the value. Change only the passages that you mean to, or "
        "stop and report that you cannot see it. To remove the value, leave it empty."
    )
    return problem_at("overwrite", change, mask.start(), what, advice)


def _may_hide_a_value(mask: re.Match[bytes]) -> bool:
    before, _ = _context(mask)
    return bool(regex(rb"[\w\x80-\xff]").search(before)) and not before.endswith(
        (b"(", b"{ ", b"`")
    )


def _context(mask: re.Match[bytes]) -> tuple[bytes, bytes]:
    """What stands before the mask in its line, and the rest of its word with one character more."""
    start, end = line_around(mask.string, mask.start())
    before = mask.string[max(start, mask.start() - CONTEXT) : mask.start()]
    after = regex(rb"[\w-]*\W?").match(mask.string, mask.end(), max(end, mask.end()))
    return before, after[0] if after else b""


def _hides_a_value(change: Change, mask: re.Match[bytes]) -> bool:
    is_prose = change.kind in kinds.PROSE
    start, end = line_around(change.new, mask.start())
    if is_prose and regex(EMPHASIS).search(change.new, start, end):
        return False
    if change.kind in kinds.MARKDOWN and not mask["plain"]:  # A manual shortens its sample keys.
        return False
    before, after = _context(mask)
    ending = _loosely(after) if after.strip(b"\"' ") else rb"(?:[\"' ,;]|$)"
    spot = rb"(?m)%b([^\n]{%d,4000}?)%b" % (_loosely(before), MIN_VALUE, ending)
    for old in islice(re.finditer(spot, change.removed), MAX_PROBES):
        value = old[1].strip(b"\"' ")
        is_value = regex(rb"[\w\x80-\xff]{2}").search(value) and not regex(MASK).search(value)
        if not is_value or not (mask["plain"] or regex(KEY).fullmatch(value)):
            continue
        if _is_an_expression(old, change.kind):
            continue
        if change.added.count(value) < change.removed.count(value):
            return True
    return False


def _is_an_expression(old: re.Match[bytes], kind: str) -> bool:
    """A program that starts to hide a variable's value loses nothing."""
    if regex(rb"[\"' ]*[$%{]").match(old[1]):
        return True
    start, _ = line_around(old.string, old.start(1))
    in_a_string = regex(rb"[\"'`]").search(old.string, start, old.start(1) + 1)
    return kind in kinds.CODE - BARE_VALUES and not in_a_string and not regex(KEY).match(old[1])


def _loosely(text: bytes) -> bytes:
    """A pattern for `text` in which quotes and spaces may come and go."""
    return rb"[\"' ]{0,4}".join(map(re.escape, regex(rb"[\"' ]+").split(text.lstrip(b"\"' "))))
