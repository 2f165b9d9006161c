"""The old lines written back with the line numbers that a reading tool put in front of them."""

from __future__ import annotations

from vac.damage import kinds
from vac.damage.change import Change
from vac.damage.scan import BOM, line_at, regex
from vac.damage.wording import quoted
from vac.text import to_utf8

SAMPLE = 2**13
MAX_LINES = 40
MAX_HEADER_LINES = 3
MIN_LINES = 2

_NUMBER = rb"(?:L|[Ll]ine |\[ *)?(\d{1,9})"
_READER_MARK = r"(?:[:#]\w{2,4}\||#\w{2}:| *(?:\||:|\t|\]|->|=>|>|→|│|┃|┆|：))".encode()
# The second kind of mark also makes an honest numbered list.
NUMBERED = rb"([ \t]*%b(?:%b|([.) ]|\r?$)))(.*)" % (_NUMBER, _READER_MARK)
NEAR_THE_TOP = rb"(?:\xef\xbb\xbf)?((?:[^\n]*\n){0,%d}?)[ \t]*%b[^\d,;][^\n]*\n\s*%b" % (
    MAX_HEADER_LINES,
    _NUMBER,
    _NUMBER,
)


def written_back(change: Change, kind: str) -> str | None:
    new = change.new
    start, _, end = change.span
    if new.find(b"\n", start, end - 1) < 0:
        return None
    top = regex(NEAR_THE_TOP).match(new, start, min(end, start + SAMPLE))
    if not top or (top[1] and kind in kinds.TABLE):  # A header above numbers: a new id column.
        return None
    lines = new[top.end(1) : min(end, top.end(1) + SAMPLE)].split(b"\n", MAX_LINES)[:MAX_LINES]
    rows = [row for line in lines if (row := regex(NUMBERED).match(line))]
    old = to_utf8(change.old or b"")[start : start + SAMPLE].removeprefix(BOM)
    old_lines = [line.strip() for line in old.split(b"\n", 2 * MAX_LINES)]
    if top[1] and old_lines[0] and top[1].rstrip().endswith(b"\t" + old_lines[0]):
        return None
    known = set(old_lines)
    filled = [row for row in rows if row[4].strip()]
    copied = [row for row in filled if row[4].strip() in known and row[0].strip() not in known]
    if len(copied) < MIN_LINES or 2 * len(copied) < len(filled):
        return None
    is_list = kind in kinds.PROSE or not kind
    if (
        is_list
        and len(filled) == len(rows)
        and all(_could_be_a_list(row[1], row[3]) for row in rows)
    ):
        return None
    # A reader's number is the line's place in the file, counted from 1 or from 0.
    numbers, place = [int(row[2]) for row in rows], line_at(new, start)
    if numbers != sorted(numbers) or numbers[0] == numbers[-1]:
        return None
    places = set(enumerate(old_lines, place))
    from_the_top = numbers[0] == place or (numbers[0], place) == (0, 1)
    if not from_the_top and any((int(r[2]), r[4].strip()) not in places for r in copied):
        return None
    return (
        f"From line {line_at(new, top.end(1))} on, the file's old lines have line numbers in front "
        f"({quoted(copied[0][0].rstrip())}). The tool that read the file added those. Send the "
        f"content without them.{_if_meant(kind)}"
    )


def _if_meant(kind: str) -> str:
    if kind in kinds.TABLE:
        return " If you do mean a column of ids, give it a heading."
    return ' If you do mean a numbered list, write "1. ".' if kind in kinds.PROSE else ""


def _could_be_a_list(prefix: bytes, list_mark: bytes | None) -> bool:
    return list_mark in (b".", b")") or (list_mark == b" " and not prefix.startswith(b"  "))
