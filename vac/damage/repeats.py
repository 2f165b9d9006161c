"""The old content a second time: the whole of it, its start, or a part that was appended before."""

from __future__ import annotations

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ..errors import Problem
from . import kinds
from .change import Change
from .quoting import unquoted
from .scan import EDGE, WINDOW, first_line, lines_of, regex
from .wording import problem_at

SAMPLE_LINES = 1000
MOST = 0.75  # The share of old lines that make a copy, which may have an edit in it.
NEARLY_ALL = 0.9
MIN_LINES = 2
MIN_LINES_WITHOUT_THE_FIRST = 8
PASSAGE_LINES = 4
MIN_PART_LINES = 3
LONG_LINE = 15
# Lines that honest files repeat: headings, comments such as a licence, and the borders of tables.
COMMONPLACE = rb"#(?![a-z])|//|/?\*[* ]|[^\w\x80-\xff]*$|[^(]{1,30}:$"
NUMBERED_HEADING = rb"\s*(#{1,6} [^\n\d]*\d[^\n]*\n)"
# One line in these is one event, and the next may be the same.
EVENTS = frozenset({"jsonl", "log", "ndjson"})
ONCE = "Send the whole file with each part once."


def doubled(change: Change) -> Problem | None:
    """Other entries of the same form may share many lines with the first, but not all of them."""
    old, new = change.old or b"", change.new
    if len(new) <= len(old):
        return None
    copy = (
        _exact_copy(change)
        or _edited_copy(change)
        or _start_again(change)
        or _title_again(change)
        or _part_again(change)
    )
    if not copy or _adds_an_entry(change):
        return None
    advice = (
        "Append only what is new, or send the whole file, once, and not as an append."
        if change.append
        else ONCE
    )
    advice += " If it is meant to be there twice, stop and report that."
    what = "content that the file already has stands a second time"
    return problem_at("overwrite", change, max(0, new.rfind(copy)), what, advice)


def written_twice(change: Change) -> Problem | None:
    """The file is two copies of one text."""
    start, centre = first_line(change.new), len(change.new) // 2
    middle = change.new.find(start, max(1, centre - len(start)), centre + 2 * EDGE)
    if middle < 0:
        return None
    half = change.new[:middle].strip()
    if half != change.new[middle:].strip() or len(_telling(half, change.kind)) < PASSAGE_LINES:
        return None
    if change.old and doubled(change):  # That rule refuses an append too.
        return None
    return problem_at("malformed", change, middle, "the whole text starts a second time", ONCE)


def _adds_an_entry(change: Change) -> bool:
    """A YAML document, or a page's entry under a new heading, may differ little from the last."""
    old = change.old or b""
    if change.kind in kinds.YAML:
        is_an_entry = change.new.count(b"\n---") > old.count(b"\n---")
    else:
        heading = regex(NUMBERED_HEADING).match(change.added)
        is_an_entry = (
            change.kind in kinds.MARKDOWN and heading is not None and heading[1] not in old
        )
    return is_an_entry and change.new.count(old.strip()) < 2


def _is_telling(line: bytes, kind: str) -> bool:
    """Whether a second copy of the line means anything. A log repeats all but its figures."""
    if regex(COMMONPLACE).match(line):
        return False
    return kind != "log" or bool(regex(rb"\d").search(line))


def _telling(data: bytes, kind: str) -> list[bytes]:
    """The telling lines near the start, but for those that repeat there already."""
    counts = Counter(lines_of(data[:WINDOW]))
    return [line for line, count in counts.items() if count == 1 and _is_telling(line, kind)]


def _exact_copy(change: Change) -> bytes | None:
    if len(change.added) < len(change.old or b"") // 2:
        return None
    old = (change.old or b"").strip()
    if len(change.new) < 2 * len(old) or change.new.count(old) < 2:
        return None
    telling = _telling(old, change.kind)
    is_long = change.kind not in EVENTS and sum(map(len, telling)) >= LONG_LINE
    return old if is_long or len(telling) >= MIN_LINES else None


def _edited_copy(change: Change) -> bytes | None:
    """Most lines that the file had once are there twice."""
    old, kind = change.old or b"", change.kind
    if len(change.new) < (1 + MOST / 2) * len(old):
        return None
    if kind in ("json", "geojson"):
        return _records_again(change)
    if kind in kinds.XML | {"ipynb", "jsonc"}:  # The lines of one element recur in the next.
        return None
    step = old.count(b"\n") // SAMPLE_LINES + 1
    sample = [line for line in islice(lines_of(old), 0, None, step) if _is_telling(line, kind)]
    before, after = _counts(sample, old), _counts(sample, change.new)
    once = [line for line in sample if before[line] == 1]
    twice = [line for line in once if after[line] > 1]
    if len(twice) < MIN_LINES or len(twice) < MOST * len(once):
        return None
    # Without a final newline, the copy's first line runs on from the old last one.
    if twice[0] == once[0] or change.new.startswith(once[0], len(old)):
        return twice[0]
    # The first line is the name of a function or the date of an entry, whose sibling may follow.
    enough = MIN_LINES + 1 if kind in kinds.TABLE else MIN_LINES_WITHOUT_THE_FIRST
    unindented = sum(b"\n" + line in old for line in twice[: SAMPLE_LINES // 10])
    all_the_others = len(twice) >= NEARLY_ALL * (len(once) - 1)
    return twice[0] if all_the_others and len(twice) >= enough and unindented > MIN_LINES else None


def _records_again(change: Change) -> bytes | None:
    """Each object that the old JSON has in a list is there twice as often."""
    try:
        before, after = (
            Counter(_records(json.loads(data))) for data in (change.old or b"", change.new)
        )
    except (ValueError, RecursionError):
        return None
    if len(before) < MIN_LINES or any(
        after[record] < 2 * count for record, count in before.items()
    ):
        return None
    return change.added


def _records(value: object) -> Iterator[str]:
    lists = value.values() if isinstance(value, dict) else [value]
    items = (item for each in lists if isinstance(each, list) for item in each)
    return (json.dumps(item, sort_keys=True) for item in items if isinstance(item, dict))


def _counts(lines: list[bytes], data: bytes) -> Counter[bytes]:
    return Counter(filter(set(lines).__contains__, lines_of(data)))


def _start_again(change: Change) -> bytes | None:
    """The file's first lines come again, word for word."""
    old = change.old or b""
    if first_line(old) not in change.added:
        return None
    start = _first_lines(old, change.kind)
    if not start or change.added.count(start) <= change.removed.count(start):
        return None
    return start if old.count(start) == 1 and _stands_twice(change, re.escape(start)) else None


def _stands_twice(change: Change, pattern: bytes) -> bool:
    """A copy in a string or a sample does not count: a file may show the start of one like it."""
    copies = unquoted(change, re.finditer(pattern, change.new))
    return len([*islice(copies, 2)]) == 2


def _part_again(change: Change) -> bytes | None:
    """An appended part is in the file already, as after a call that was repeated."""
    old = change.old or b""
    if not change.new.startswith(old):
        return None
    part = change.new[len(old) :].strip()
    is_passage = len(_telling(part, change.kind)) >= MIN_PART_LINES
    # Prose may come back to an earlier passage, as a song does.
    is_there = old.rstrip().endswith(part) if change.kind in kinds.PROSE else part in old
    return part if is_passage and is_there else None


def _title_again(change: Change) -> bytes | None:
    """A page's one title is to it as a header to a table."""
    old = change.old or b""
    title = old[: old.find(b"\n") + 1]
    if change.kind not in kinds.MARKDOWN or not title.startswith(b"# ") or b"\n# " in old:
        return None
    as_a_title = b"(?<![# >])" + re.escape(title)
    return title if title in change.added and _stands_twice(change, as_a_title) else None


def _first_lines(data: bytes, kind: str) -> bytes | None:
    """The start of the text, up to the end of its first few telling lines."""
    stream, found = io.BytesIO(data[:WINDOW]), set()
    for line in map(bytes.strip, stream):
        if line and _is_telling(line, kind):
            found.add(line)
        if len(found) == PASSAGE_LINES:
            return data[: stream.tell()].strip()
    return None
