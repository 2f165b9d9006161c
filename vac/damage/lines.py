"""The rules on lines for which a match is not enough."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ..read import markdown
from ..read.change import Change, filled_lines
from ..read.text import decode, regex
from . import phrases, wordings

MAX_EDITED_IN_PLACE = 4
MAX_PROBES = 64  # Each costs a pass over the file.


def slot(change: Change, spots: Iterator[int]) -> int | None:
    """A slot outside code, which is no link that is defined elsewhere either."""
    text, shown = change.new.text, ""
    for position in islice(spots, MAX_PROBES):
        shown = shown or markdown.prose(text)
        label = text[position : text.find("]", position)]
        if shown[position] == "[" and f"{label}]:".lower() not in text.lower():
            return position
    return None


def unwritten(change: Change, spots: Iterator[int]) -> int | None:
    """A new comment for what was never written. Where old lines went, `placeholder` says more."""
    new, old = change.new, change.old
    for position in islice(spots, MAX_PROBES):
        line = new.line_at(position)
        # The scanner takes a JSX element as one literal, with its comments.
        if line[0] == "{" or not new.is_quoted(position):
            is_idle = change.removed.strip() in change.added and not change.is_append
            if not (
                old and (line in old.text or (is_idle and re.search(wordings.POINTS_BACK, line)))
            ):
                return position if placeholder(change, iter([position])) is None else None
    return None


def placeholder(change: Change, spots: Iterator[int]) -> int | None:
    """A new line says that the rest is as before, and old lines vanished at that spot.

    Its spot is what lies between two anchors, which are lines that each version has exactly once.
    """
    asides, file = {}, change.new
    for position in spots if change.removed and change.is_held else ():
        grade = phrases.grade(line := file.line_at(position), file.kind.family == "prose")
        if grade and not (file.kind.name == "markdown" and file.is_quoted(position)):
            asides[line] = grade, position, line
    if not asides:
        return None
    old, new = filled_lines(change.removed), filled_lines(change.added)
    before, after = Counter(old), Counter(new)
    anchors = {line for line in before if before[line] == after[line] == 1}
    vanished, below, above = before - after, {}, {}  # A line that only moved is not gone.
    for top, lines, bottom in _between(old, anchors):
        below[top] = above[bottom] = lines
    for top, here, bottom in _between(new, anchors):
        if fresh := [asides[line] for line in here if line in asides]:
            (grade, position, aside), there = max(fresh), below[top] | above[bottom]
            # A comment that was only reworded is no loss.
            gone = sum(line[:2] != aside[:2] for line in ((there - here) & vanished).elements())
            loss = gone - (here - there).total() + len(fresh)
            # In a passage that was rewritten, old lines vanish anyway. So it takes an ellipsis.
            is_rewritten = gone > MAX_EDITED_IN_PLACE and "..." in aside
            if loss > 1 or (grade == phrases.SURE and (loss > 0 or is_rewritten)):
                return position
    return None


def masked(change: Change, spots: Iterator[int]) -> int | None:
    """A new mask stands behind the name of a secret or a key that is now gone."""
    new = change.new
    masks = ((at, mask) for at in spots for mask in regex(wordings.MASK).finditer(new.line_at(at)))
    for position, mask in islice(masks, MAX_PROBES if change.removed else 0):
        is_sure = mask["sure"] and (
            re.search(wordings.SECRET, mask["name"]) or new.kind.family == "data"
        )
        value = wordings.VALUE if is_sure else wordings.KEY
        olds = re.findall(rf"\b{mask['name']}\W{{1,6}}?({value})", decode(change.removed))
        if any(old not in new.text for old in olds[:MAX_PROBES]):
            return position
    return None


def numbered(change: Change, _: object) -> int | None:
    """Most of the first changed lines are old ones, each behind a number."""
    lines = change.added[:2048].decode(errors="replace").lstrip("\n").split("\n")
    rows = [regex(wordings.LINE_NUMBER).match(line) for line in lines]
    texts = [
        row[1] for row in rows if row and row[1] and row.string.strip() not in change.old_lines
    ]
    copied = sum(text.strip() in change.old_lines for text in texts) if rows[0] else 0
    return change.position if copied > max(1, len(texts) // 2) else None


def garbled(change: Change, _: object) -> int | None:
    """It takes both signs: letters of the old lines are gone, and signs of misreading are new."""
    old, new = (
        decode(part.translate(None, bytes(range(128)))) for part in (change.removed, change.added)
    )
    if not set(old) <= set(new) or len(new) < len(old):
        for sign in wordings.MISREAD:
            old_count, new_count = (
                len(re.findall(sign, decode(part))) for part in (change.removed, change.added)
            )
            if new_count > old_count:
                return change.position
    return None


def _between(lines: list[str], anchors: set[str]) -> Iterator[tuple[str, Counter[str], str]]:
    top, start = "", 0
    for index, line in enumerate([*lines, ""]):
        if line in anchors or not line:
            yield top, Counter(lines[start:index]), line
            top, start = line, index + 1
