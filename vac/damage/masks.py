"""A value replaced by the mask that the model was shown in its place, such as `***`."""

from __future__ import annotations

import re
from itertools import islice

from ..errors import Problem
from . import kinds
from .change import Change
from .meant import Meant
from .quoting import in_new_lines
from .scan import has_any, line_around, regex
from .wording import problem_at

MAX_PROBES = 64  # Each costs a pass over the old lines.
CONTEXT = 48

_SAYS_SO = "redact|masked|censored|scrubbed|truncated|已脱敏|已屏蔽"
_HINTS = "hidden|filtered|sensitive|secret|removed|email|phone|已隐藏"
BARE_CUES = tuple("***|•|●|█|...|…|xxxx|redact|masked|your".encode().split(b"|"))
CUES = tuple({*BARE_CUES, *f"{_SAYS_SO}|{_HINTS}".encode().split(b"|")})
BRACKETS = tuple("[ < « ‹ 【".encode().split())


def _in_brackets(words: str) -> str:
    label = rf"[\w:.* -]{{0,30}}?(?:{words})(?:[\w:.* -]|…){{0,40}}"
    return rf"(?<![\w\])])(?:\[{label}\]|<{label}>)|«{label}»|‹{label}›|【{label}】"


# The surer the mask, the less it takes to believe that what it replaced was a value.
MASK = (
    rf"(?i)(?P<sure>(?:\.\.\.|…)?(?:{_in_brackets(_SAYS_SO)})|\((?:redacted|masked)\)"
    r"|[*_]{0,3}(?-i:(?:\b[A-Z]{1,20}_)?(?:REDACTED|MASKED)(?:_[A-Z]{1,20})?)[*_]{0,3})"
    rf"|(?P<likely>\*{{3,}}|(?:•|●|█){{3,200}}|{_in_brackets(_HINTS)})"
    r"|\.\.\.|…|x{4,}"
    r"|(?<==)<?your[-_ ][\w -]{0,30}?(?:key|token|secret|password)[\w -]{0,9}>?"
).encode()
# The name of a value and its first letters, which a mask often leaves.
NAME_AND_HEAD = rb"(?:[\w\x80-\xff]+[^\w\x80-\xff]+)?[\w-]*\Z"
SECRET_NAME = rb"(?i)key|token|secret|pass|pwd|auth|credential|\xe5\xaf\x86"
KEY = rb"(?=\S*\d)(?=\S*[A-Za-z])[\w+/=.~-]{8,}|\S+@\S+\.\w+"
# A line that makes a mask, or tests for one.
ABOUT_MASKS = rb"(?i)\b(?:assert|expect|mask|redact|print\(|console\.)"
EMPHASIS = rb"\*\*\*[^*\s][^*]*\*"
# Files that hold values, and no program or prose.
DATA = kinds.JSON | kinds.TABLE | kinds.YAML | kinds.XML
SETTINGS = frozenset({"bash", "cfg", "conf", "env", "ini", "properties", "sh", "toml"})


def masked(change: Change) -> Problem | None:
    """A new mask stands between the same characters as a value that is now gone."""
    if not change.removed:
        return None
    cues = CUES if has_any(change.added, BRACKETS) else BARE_CUES
    if not has_any(change.added.lower(), cues):
        return None
    surest_first = sorted(
        in_new_lines(change, MASK, cues), key=lambda m: (not m["sure"], not m["likely"])
    )
    masks = surest_first[:MAX_PROBES]
    mask = next((mask for mask in masks if _hides_a_value(change, mask)), None)
    if not mask or Meant.MASKS.at(change.path):
        return None
    what = "a mask stands in place of a value that the file holds, and the value would be lost"
    advice = (
        "You were shown the mask, not the value. Change only the passages that you mean to, or "
        "stop and report that you cannot see it. To remove the value, leave it empty."
    )
    return problem_at("overwrite", change, mask.start(), what, advice)


def _hides_a_value(change: Change, mask: re.Match[bytes]) -> bool:
    start, end = line_around(change.new, mask.start())
    if change.kind in kinds.PROSE and regex(EMPHASIS).search(change.new, start, end):
        return False
    may_shorten_a_sample = change.kind in kinds.PROSE - {"txt"} and not mask.lastgroup
    if may_shorten_a_sample or regex(ABOUT_MASKS).search(change.new, start, mask.start()):
        return False
    before = _matched(NAME_AND_HEAD, change.new[max(start, mask.start() - CONTEXT) : mask.start()])
    after = _matched(rb"\A[\w-]*\W?", change.new[mask.end() : end])
    if not before and mask.start() > start:
        return False
    opening = _loosely(before) or b"^"
    ending = _loosely(after) or rb"(?:[\"' ,;]|$)"
    spots = re.finditer(rb"(?m)%b([^\n]{3,4000}?)%b" % (opening, ending), change.removed)
    return any(
        _is_gone(change, old[1].strip(b"\"' ")) and _was_a_value(old, mask, before, change.kind)
        for old in islice(spots, MAX_PROBES)
    )


def _is_gone(change: Change, value: bytes) -> bool:
    return change.added.count(value) < change.removed.count(value)


def _was_a_value(old: re.Match[bytes], mask: re.Match[bytes], name: bytes, kind: str) -> bool:
    """Whether the old text was a value of its own: no mask, no variable, no words of a message."""
    value = old[1].strip(b"\"' ")
    if not regex(rb"[\w\x80-\xff]").search(value) or regex(MASK).search(value):
        return False
    if value.startswith((b"$", b"%", b"{")):
        return False
    if regex(KEY).fullmatch(old[1].strip(b"\"'")):
        return True
    if not name:
        return False
    if not mask.lastgroup:
        has_a_tail = mask.string[mask.end() : mask.end() + 1].isalnum()
        return has_a_tail and kind in DATA | SETTINGS and bool(regex(SECRET_NAME).search(name))
    if kind in DATA | SETTINGS or kind not in kinds.TEXT:
        return True
    in_a_string = regex(rb"[\"'`]").search(old.string, old.start(), old.start(1) + 1)
    if kind in kinds.CODE and not in_a_string:
        return False
    return bool(mask["sure"] or regex(SECRET_NAME).search(name))


def _matched(pattern: bytes, text: bytes) -> bytes:
    found = regex(pattern).search(text)
    return found[0] if found else b""


def _loosely(text: bytes) -> bytes:
    """A pattern for `text` in which quotes and spaces may come and go."""
    parts = regex(rb"[\"' ]+").split(text.lstrip(b"\"' "))
    return rb"[\"' ]{0,4}".join(map(re.escape, parts))
