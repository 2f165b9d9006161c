"""A placeholder in place of old lines. It takes both signs: the words, and a loss at that spot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..errors import Problem, plural
from . import asides, phrases
from .change import Change
from .scan import EDGE, lines_of, regex
from .wording import problem_at

MAX_ALIGNED_LINES = 50_000
MAX_COUNTED = 16
MANY_ASIDES = 32
PROBES = 8
MAX_OLD_PROBES = 2
SAME_SIZE = 0.95
MIN_LOSS = 2
MAX_EDITED_IN_PLACE = 4
DOCTEST = rb">>> .{0,200}\n((?:[ \t]{0,40}\.\.\. .{0,200}\n){1,50})"


class Loss(NamedTuple):
    """A new placeholder, with the number of lines that went and that came around it."""

    placeholder: bytes
    gone: int
    added: int


def in_place_of_lines(change: Change) -> Problem | None:
    """A new line says that the rest is as before, and old lines vanished at that spot."""
    if not change.removed or change.excerpt or not (lines := asides.find(change.added)):
        return None
    if len(lines) > MANY_ASIDES and _is_rewritten(change):
        # Old lines vanished everywhere, so that sign says little: ask for dots, or an end.
        lines = [lines[0], *filter(regex(phrases.DOTS.encode()).search, lines), lines[-1]]
    if not (grades := asides.graded(lines, change.kind)):
        return None
    for loss in _losses(change.removed, change.added, grades):
        if _counts(loss, grades[loss.placeholder]) and not _is_doctest(loss.placeholder, change):
            what = f"a placeholder stands in place of {plural(loss.gone, 'line')} of the file"
            advice = (
                "Nothing fills them back in, so send the whole file with those lines written out. "
                "If you mean to delete them, leave that line out too."
            )
            position = change.new.find(loss.placeholder, change.span.start)
            return problem_at("overwrite", change, position, what, advice)
    return None


def _is_doctest(line: bytes, change: Change) -> bool:
    """Python's own prompt continues a statement with the dots that a placeholder has."""
    examples = regex(DOCTEST).findall(change.added)
    return any(line in example for example in examples)


def _is_rewritten(change: Change) -> bool:
    """The changed part has about its old size or more, and few of its lines are old."""
    start, old_end, new_end = change.span
    if new_end - start < SAME_SIZE * (old_end - start):
        return False
    step = (new_end - start) // PROBES
    pieces = (change.new[at : at + EDGE].split(b"\n") for at in range(start, new_end, step))
    longest = (max(lines[1:-1] or lines, key=len).strip() for lines in pieces)
    return sum(line in (change.old or b"") for line in longest) <= MAX_OLD_PROBES


def _counts(loss: Loss, grade: int) -> bool:
    if grade == phrases.LIKELY:
        return loss.gone - loss.added >= MIN_LOSS
    edited_in_place = loss.gone == loss.added <= MAX_EDITED_IN_PLACE
    return loss.gone > loss.added or (loss.gone >= MIN_LOSS and not edited_in_place)


def _losses(old: bytes, new: bytes, grades: dict[bytes, int]) -> Iterator[Loss]:
    before, after = old.count(b"\n"), new.count(b"\n")
    if max(before, after) > MAX_ALIGNED_LINES:  # Too many lines to hold: only a net loss shows.
        surest = sorted(grades, key=grades.__getitem__, reverse=True)[:MAX_COUNTED]
        fresh = (line for line in surest if new.count(line) > old.count(line))
        yield from (Loss(line, max(0, before - after + 1), 0) for line in fresh)
        return
    old_lines, new_lines = list(lines_of(old)), list(lines_of(new))
    once = Counter(old_lines).items() & Counter(new_lines).items()
    anchors = {line for line, count in once if count == 1}
    yield from _aligned(old_lines, new_lines, anchors, grades)
    # New code may share a line with the code that it replaced, by chance. Lines that were really
    # kept come in runs, or right behind the placeholder.
    runs = set(pairwise(old_lines)) & set(pairwise(new_lines))
    kept = {line for run in runs if all(map(_has_a_word, run)) for line in run}
    kept |= {line for above, line in pairwise(new_lines) if above in grades}
    surest_grades = {line: grade for line, grade in grades.items() if grade == phrases.SURE}
    yield from _aligned(old_lines, new_lines, anchors & kept, surest_grades)


def _has_a_word(line: bytes) -> bool:
    return line != b"end" and bool(regex(rb"[\w\x80-\xff]").search(line))


def _aligned(
    old: list[bytes], new: list[bytes], anchors: set[bytes], grades: dict[bytes, int]
) -> Iterator[Loss]:
    """Compares what lies between anchors, which are lines that each version has exactly once."""
    before, after = Counter(old), Counter(new)
    # A line that only moved is not gone.
    vanished = before - after
    below, above = {}, {}
    for top, lines, bottom in _between(old, anchors):
        below[top] = above[bottom] = lines
    for top, lines, bottom in _between(new, anchors):
        fresh = [line for line in lines if line in grades and after[line] > before[line]]
        if not fresh:
            continue
        placeholder = max(fresh, key=grades.__getitem__)
        here, there = Counter(lines), Counter(below[top]) | Counter(above[bottom])
        gone = list(((there - here) & vanished).elements())
        is_a_reworded_comment = len(gone) == 1 and gone[0][:2] == placeholder[:2]
        if gone and not is_a_reworded_comment:
            added = sum(count for line, count in (here - there).items() if line not in grades)
            yield Loss(placeholder, len(gone), added)


def _between(lines: list[bytes], anchors: set[bytes]) -> Iterator[tuple[bytes, list[bytes], bytes]]:
    top, start = b"", 0
    for index, line in enumerate(lines):
        if line in anchors:
            yield top, lines[start:index], line
            top, start = line, index + 1
    yield top, lines[start:], b""
