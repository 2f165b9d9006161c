"""The old lines written back with the line numbers that a reading tool put in front of them."""

from __future__ import annotations

import re

from ..errors import Problem
from . import kinds
from .change import Change
from .scan import line_at, regex
from .wording import problem_at

Row = re.Match[bytes]

SAMPLE = 2**13
MAX_LINES = 40
MIN_LINES = 2

_PREFIX = rb"(?:L|[Ll]ine |\[ *)?"
_READER_MARK = r"(?:[:#]\w{2,4}\||#\w{2}:| *(?:\||:|\t|\]|->|=>|>|→|│|┃|┆|：))".encode()
# The second kind of mark also makes an honest numbered list.
NUMBERED = rb"[ \t]*%b(?P<number>\d{1,9})(?:%b|(?P<list_mark>[.) ]|$))(?P<text>.*)" % (
    _PREFIX,
    _READER_MARK,
)
# Up to three lines of a header, and then two that start with a number.
NEAR_THE_TOP = rb"((?:[^\n]*\n){0,3}?)[ \t]*%b\d{1,9}[^\d,;][^\n]*\n\s*%b\d" % (_PREFIX, _PREFIX)


def written_back(change: Change) -> Problem | None:
    """Most of the first changed lines are old ones, each behind the number of its place."""
    added = change.added[: 2 * SAMPLE]
    top = regex(NEAR_THE_TOP).match(added, 0, SAMPLE)
    if not top:
        return None
    old = (change.old or b"")[change.span.start : change.span.start + SAMPLE]
    old_lines = [line.strip() for line in old.split(b"\n", 2 * MAX_LINES)]
    if _heads_a_new_column(top[1], old_lines[0], change.kind):
        return None
    lines = added[top.end(1) : top.end(1) + SAMPLE].split(b"\n", MAX_LINES)[:MAX_LINES]
    rows = [row for line in lines if (row := regex(NUMBERED).match(line))]
    known = set(old_lines)
    filled = [row for row in rows if row["text"].strip()]
    copied = [row for row in filled if row["text"].strip() in known and row[0].strip() not in known]
    if len(copied) < MIN_LINES or 2 * len(copied) < len(filled):
        return None
    may_have_lists = change.kind in kinds.PROSE or not change.kind
    if may_have_lists and filled == rows and all(map(_could_be_a_list, rows)):
        return None
    if not _are_places(rows, copied, old_lines, line_at(change.new, change.span.start)):
        return None
    what = "the file's old lines start to have the line numbers that a reading tool added"
    advice = f"Send the content without them.{_if_meant(change.kind)}"
    return problem_at("overwrite", change, change.span.start + top.end(1), what, advice)


def _heads_a_new_column(header: bytes, old_header: bytes, kind: str) -> bool:
    if not header:
        return False
    if kind in kinds.TABLE:
        return True
    return bool(old_header) and header.rstrip().endswith(b"\t" + old_header)


def _are_places(rows: list[Row], copied: list[Row], old_lines: list[bytes], first: int) -> bool:
    """A reader's number is the line's place in the file, counted from 1 or from 0."""
    numbers = [int(row["number"]) for row in rows]
    if numbers != sorted(numbers) or numbers[0] == numbers[-1]:
        return False
    if numbers[0] == first or (numbers[0], first) == (0, 1):
        return True
    places = set(enumerate(old_lines, first))
    return all((int(row["number"]), row["text"].strip()) in places for row in copied)


def _if_meant(kind: str) -> str:
    if kind in kinds.TABLE:
        return " If you do mean a column of ids, give it a heading."
    return ' If you do mean a numbered list, write "1. ".' if kind in kinds.PROSE else ""


def _could_be_a_list(row: Row) -> bool:
    mark = row["list_mark"]
    return mark in (b".", b")") or (mark == b" " and not row[0].startswith(b"  "))
