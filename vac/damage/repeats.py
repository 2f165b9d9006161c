"""The rules on content that stands twice, and on rows that spoil a table."""

from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from ..read.change import HEAD, Change, File, filled_lines
from ..read.text import decode, regex
from . import wordings

PASSAGE_LINES = 4


def doubled(change: Any, _: object) -> int | None:
    """The old file's title or first lines come again, or an appended part is there already."""
    old, new, added = change.old, change.new, decode(change.added)
    if regex(wordings.NEXT_ENTRY).match(added) and old.data.strip() not in change.added:
        return None
    title = regex(r"# .*\n").match(old.head) if new.kind.name == "markdown" else None
    if title and f"\n{title[0]}" in f"\n{added}" and "\n# " not in old.text:
        start = [title[0]]
    elif len(start := _telling(old.data, new)) < 2:
        return None
    again = [
        line for line in start if line in added and new.text.count(line) > old.text.count(line) == 1
    ]
    # The first line may be the name of a function, whose sibling follows. Any other may be edited.
    if again[:1] == start[:1] and len(again) >= 0.75 * len(start):
        return int(new.first_unquoted([new.text.rfind(again[0])]) or 0) or None
    is_there = not change.removed and change.added.strip() in old.data
    return int(change.position) if is_there and len(_telling(change.added, new)) > 2 else None


def written_twice(change: Change, _: object) -> int | None:
    """The file is two copies of one text. If the old file was one of them, `doubled` says so."""
    text = change.new.text
    middle = text.find(text[:40], len(text) // 2 - 2)
    is_twice = text[:middle].strip() == text[middle:].strip()
    if is_twice and len(_telling(change.new.data, change.new)) == PASSAGE_LINES:
        return None if change.old and doubled(change, _) else middle
    return None


def second_header(change: Change, _: object) -> int | None:
    """The header, which the table had at most once, is also among its rows."""
    old, new = change.old, change.new
    added = _bare(change.added)
    lines = [line for line in _bare(new.start).splitlines(True)[:PASSAGE_LINES] if line in added]
    is_likely = any(_bare(new.data).count(line) > 1 for line in lines if line.strip())
    return change.position if is_likely and _has_two(new) and not (old and _has_two(old)) else None


def glued_row(change: Any, _: object) -> int | None:
    """A whole row is appended to a whole last row that has no line end."""
    from ..read.tables import read

    old = change.old
    lines = filled_lines(
        old.data.rpartition(b"\n")[2] + b"\n" + change.sent.data.partition(b"\n")[0]
    )
    with suppress(ValueError):  # The format's own check speaks.
        widths = map(len, read(lines, delimiter=old.table.separator)) if lines[1:] else ()
        if [*widths] == [max(2, len(old.table.headers.rows[-1].cells))] * 2:
            return len(old.text)
    return None


def _telling(data: bytes, file: File) -> list[str]:
    """Return the first few lines whose second copy would mean something."""
    # A log repeats all but its figures.
    commonplace = regex(wordings.COMMONPLACE + r"|\D*$" * file.path.endswith(".log"))
    lines = dict.fromkeys(filled_lines(data[:HEAD]))
    return list(islice((line for line in lines if not commonplace.match(line)), PASSAGE_LINES))


def _bare(data: bytes) -> bytes:
    """Letter case, quotes and spaces do not make another header."""
    return data.lower().translate(None, b"\"' \xef\xbb\xbf")


def _has_two(file: File) -> bool:
    """Another table, under a title of its own, may have the same header."""
    with suppress(ValueError):
        header = file.table.headers.rows[-1]
        names = "".join(header.cells).lower()
        return header.names_columns and any(
            "".join(row.cells).lower().strip("\ufeff") == names and above.has_value
            for above, row in pairwise(file.table.rows(header))
        )
    return False
