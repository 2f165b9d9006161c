"""The rules on content that stands twice, and on rows that spoil a table."""

import re
from itertools import filterfalse, islice

from ..read.change import HEAD, Change, File
from ..read.text import decode, filled_lines, regex
from . import wordings

PASSAGE_LINES = 4
UNSEEN = str.maketrans("", "", '" \ufeff')


def doubled(change: Change, _: object) -> int | None:
    """The old file's title or first lines come again, or an appended part is there already."""
    old, new, added = change.old, change.new, change.added
    if regex(wordings.NEXT_ENTRY).match(added) and old.data.strip() not in added:
        return None
    title = new.kind.name == "markdown" and regex(rb"# .*\n").match(old.data)
    if title and b"\n" + title[0] in new.data and b"\n# " not in old.data:
        start = [title[0]]
    elif len(start := _telling(old.data, new)) < 2:
        return None
    again = [
        line for line in start if line in added and new.data.count(line) >= 2 * old.data.count(line)
    ]
    # The first line may be the name of a function, whose sibling follows. Any other may be edited.
    if again[:1] == start[:1] and len(again) >= 0.75 * len(start):
        # A sample may quote them. But if they were a docstring or a comment, so is the copy.
        position = new.text.rfind(line := decode(again[-1]))
        return None if new.is_quoted(position) > old.is_quoted(old.text.find(line)) else position
    top = change.start == len(old.data) and regex(rb"(?:\s*\S.*\n){3}").match(added)
    is_there = top and top[0].strip() in old.data and len(_telling(top[0], new)) == 3
    return change.position if is_there else None


def second_header(change: Change, _: object) -> int | None:
    """A table's header comes again, with or without its blanks and quotation marks."""
    text = change.new.text
    found = re.match(wordings.SECOND_HEADER, text.translate(UNSEEN))
    return found and len(text) - len(text.split("\n", found[0].count("\n"))[-1])


def written_twice(change: Change, _: object) -> int | None:
    """The file is two copies of one text. If the old file was one of them, `doubled` says so."""
    text = change.new.text
    middle = text.find(text[:40], len(text) // 2 - 2)
    is_twice = text[:middle].strip() == text[middle:].strip()
    is_telling = is_twice and len(_telling(change.new.data, change.new)) == PASSAGE_LINES
    return middle if is_telling and not (change.old and doubled(change, _)) else None


def glued_row(change: Change, _: object) -> int | None:
    """A whole row is appended to a whole last row that has no line end."""
    rows = [*change.old.text.split("\n")[-2:], decode(change.sent.data).partition("\n")[0]]
    separators = {re.sub(wordings.CELL, "", row) for row in rows}
    return len(change.old.text) if len(separators) == 1 and "" not in separators else None


def _telling(data: bytes, file: File) -> list[bytes]:
    """Return the first few lines whose second copy would mean something."""
    # A log repeats all but its figures.
    commonplace = regex(wordings.COMMONPLACE + r"|\D*$" * file.path.endswith(".log"))
    lines = filterfalse(commonplace.match, dict.fromkeys(filled_lines(data[:HEAD])))
    return [line.encode(errors="surrogateescape") for line in islice(lines, PASSAGE_LINES)]
