"""A placeholder in place of old lines. It takes both signs: the words, and a loss at that spot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from vac.damage import asides, phrases
from vac.damage.change import Change
from vac.damage.scan import BOM, EDGE, line_at, regex
from vac.damage.wording import quoted
from vac.text import to_utf8

MAX_ALIGNED_LINES = 50_000
MAX_COUNTED = 16
MANY_ASIDES = 32
PROBES = 8
MAX_OLD_PROBES = 2
SAME_SIZE = 0.95
MIN_LOSS = 2
MAX_EDITED_IN_PLACE = 4


def in_place_of_lines(change: Change, kind: str) -> str | None:
    start, old_end, new_end = change.span
    old, new = change.old or b"", change.new
    lines = asides.find(new, start, new_end) if old_end > start and not change.excerpt else None
    if not lines:
        return None
    if len(lines) > MANY_ASIDES and _is_rewritten(change):
        # Old lines vanished everywhere, so that sign says little: ask for dots, or an end.
        lines = [lines[0], *filter(regex(phrases.DOTS.encode()).search, lines), lines[-1]]
    if not (grades := asides.graded(lines, kind)):
        return None
    if (narrow := to_utf8(old)) is not old:
        return in_place_of_lines(Change(change.path, narrow, new), kind)
    for line, gone, added in _losses(old[start:old_end], new[start:new_end], grades):
        if _is_loss(grades[line], gone, added):
            return (
                f"Line {line_at(new, new.find(line, start))} ({quoted(line)}) stands in place of "
                f"{gone} of the file's lines. Nothing fills them back in, so they would be lost. "
                "Send the whole file with those lines written out. If you mean "
                "to delete them, leave that line out too."
            )
    return None


def _is_rewritten(change: Change) -> bool:
    """The changed part has about its old size or more, and few of its lines are old."""
    start, old_end, new_end = change.span
    if new_end - start < SAME_SIZE * (old_end - start):
        return False
    step = (new_end - start) // PROBES
    pieces = (change.new[at : at + EDGE].split(b"\n") for at in range(start, new_end, step))
    longest = (max(lines[1:-1] or lines, key=len).strip() for lines in pieces)
    return sum(line in (change.old or b"") for line in longest) <= MAX_OLD_PROBES


def _is_loss(grade: int, gone: int, added: int) -> bool:
    if grade == phrases.LIKELY:
        return gone - added >= MIN_LOSS
    edited = gone == added <= MAX_EDITED_IN_PLACE
    return gone > added or (gone >= MIN_LOSS and not edited)


def _losses(old: bytes, new: bytes, grades: dict[bytes, int]) -> Iterator[tuple[bytes, int, int]]:
    """New placeholders, each with the number of lines that went and came around it."""
    before, after = old.count(b"\n"), new.count(b"\n")
    if max(before, after) <= MAX_ALIGNED_LINES:
        yield from _aligned(_lines(old), _lines(new), grades)
    else:  # Too many lines to hold: only a net loss shows.
        surest = sorted(grades, key=grades.__getitem__, reverse=True)[:MAX_COUNTED]
        fresh = (line for line in surest if new.count(line) > old.count(line))
        yield from ((line, max(0, before - after + 1), 0) for line in fresh)


def _aligned(
    old: list[bytes], new: list[bytes], grades: dict[bytes, int]
) -> Iterator[tuple[bytes, int, int]]:
    """Compares what lies between anchors, the lines that each version has exactly once."""
    before, after = Counter(old), Counter(new)
    anchors = {line for line, count in before.items() if count == 1 == after[line]}
    below, above = {}, {}
    for top, lines, bottom in _between(old, anchors):
        below[top] = above[bottom] = lines
    for top, lines, bottom in _between(new, anchors):
        if fresh := [line for line in lines if line in grades and after[line] > before[line]]:
            placeholder = max(fresh, key=grades.__getitem__)
            here, there = Counter(lines), Counter(below[top]) | Counter(above[bottom])
            # A line that only moved is not gone, and nor is a comment that was reworded.
            gone = [
                x for x, n in (there - here).items() for _ in range(min(n, before[x] - after[x]))
            ]
            if len(gone) > 1 or (gone and gone[0][:2] != placeholder[:2]):
                added = sum(n for line, n in (here - there).items() if line not in grades)
                yield placeholder, len(gone), added


def _lines(data: bytes) -> list[bytes]:
    return [line for raw in data.removeprefix(BOM).split(b"\n") if (line := raw.strip())]


def _between(lines: list[bytes], anchors: set[bytes]) -> Iterator[tuple[bytes, list[bytes], bytes]]:
    top, start = b"", 0
    for index, line in enumerate(lines):
        if line in anchors:
            yield top, lines[start:index], line
            top, start = line, index + 1
    yield top, lines[start:], b""
