"""An edit that was written into the file instead of being applied to it."""

from __future__ import annotations

import re
from itertools import islice

from ..errors import Problem
from . import kinds
from .change import Change
from .meant import Meant
from .quoting import MAX_CANDIDATES, in_new_lines, unquoted
from .scan import WINDOW, has_any, lines_of, regex
from .wording import problem_at

# A conflict counts even if the old file had it: to resolve it may be the task.
CONFLICT = rb"(?m)^<{7}(?: [^\n]*)?$"
MARKER_CUES = (b"<<<<<", b">>>>>", b"=======", b"|||||||", b"- SEARCH", b"+ REPLACE", b"_line:")
PATCH_CUES = (b"@@ -", b"*** ")
_HUNK = rb"@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@"
_PATCH_LINE = rb"\*\*\* (?:(?:Begin|End) Patch|(?:Update|Add) File: [^\n]+)"
MARKER = (
    rb"(?m)^(?:[ \t]*(?:[<-]{5,9} ?(?:SEARCH|ORIGINAL)>?|[>+]{5,9} ?(?:REPLACE|UPDATED))"
    rb"|(?:>{7}|\|{7}) (?:\S+(?: \([^\n]*\))?|Stashed changes)|:(?:start|end)_line: ?\d+|%b)[ \t]*$"
) % _PATCH_LINE
# In prose these underline a heading, or belong to a diff that is being discussed.
MARKER_IN_SOURCE = MARKER + rb"|^={7}$|^" + _HUNK
DIFF = (
    rb"\s*(?P<fence>```\w*\n)?(?P<start>diff --git [^\n]+|Index: [^\n]+\n={9}"
    rb"|--- [^\n]+\n\+\+\+ [^\n]+\n@@|\*\*\* [^\n]+\n--- [^\n]+\n\*{9}|%b|@@[^\n]*\n[-+ ]|%b)"
) % (_HUNK, _PATCH_LINE)
# Where a line may well start with a plus or a minus.
SIGNED = kinds.TABLE | kinds.YAML | {"sql", "lua", "hs"}
ADVICE = "Send the whole file as it should be after the edit."


def markers(change: Change) -> Problem | None:
    """The markers of a merge conflict, or of a search-and-replace block."""
    marker = _conflict(change) or _new_marker(change)
    if not marker or Meant.EDITS.at(change.path):
        return None
    what = "there is a marker of a merge conflict or of an edit that was not applied"
    advice = f"{ADVICE} If it is meant to show such a marker, put that in a code fence or a string."
    return problem_at("malformed", change, marker.start(), what, advice)


def diff(change: Change) -> Problem | None:
    """A diff stands in place of the file."""
    position = _headed_diff(change)
    if position is None and change.kind in kinds.CODE - SIGNED:
        position = _signed_lines(change)
    if position is None or Meant.EDITS.at(change.path):
        return None
    return problem_at("malformed", change, position, "the text is a diff, not the file", ADVICE)


def _conflict(change: Change) -> re.Match[bytes] | None:
    if not has_any(change.new, [b"<<<<<<<"]):
        return None
    return next(
        unquoted(change, islice(regex(CONFLICT).finditer(change.new), MAX_CANDIDATES)), None
    )


def _new_marker(change: Change) -> re.Match[bytes] | None:
    if not has_any(change.added, MARKER_CUES + PATCH_CUES):
        return None
    pattern = MARKER_IN_SOURCE if change.kind in kinds.CODE - kinds.TABLE else MARKER
    return next(unquoted(change, in_new_lines(change, pattern)), None)


def _headed_diff(change: Change) -> int | None:
    """A text file may hold the diff of another file, and a page may show one in a fence."""
    found = regex(DIFF).match(change.new, 0, WINDOW)
    if not found or regex(DIFF).match(change.old or b"", 0, WINDOW):
        return None
    name = change.path.rpartition("/")[2].encode(errors="replace")
    header = change.new[found.start("start") : found.end() + len(name)]
    of_this_file = name in header or header.startswith(b"@@")
    cannot_be_a_diff = (
        change.kind in kinds.CODE | kinds.HTML | kinds.MARKDOWN and not found["fence"]
    )
    return found.start("start") if of_this_file or cannot_be_a_diff else None


def _signed_lines(change: Change) -> int | None:
    """A diff without its header: old lines behind a minus, or every line behind a plus."""
    data = change.new
    if data.startswith(b"+") and data.count(b"\n+") == data.rstrip().count(b"\n") > 0:
        return 0
    if b"\n+" not in change.added:
        return None
    old_lines = set(islice(lines_of(change.removed), MAX_CANDIDATES))
    removals = in_new_lines(change, rb"(?m)^-([^\n]*\w[^\n]*)\n\+")
    first = next(
        unquoted(change, (line for line in removals if line[1].strip() in old_lines)), None
    )
    return first.start() if first else None
