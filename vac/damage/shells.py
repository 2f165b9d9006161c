"""A file that is well formed and has nothing in it: headings, fillers, a header, or an error."""

from __future__ import annotations

import html
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import chain, islice, pairwise

from ..errors import Problem
from . import failures, kinds
from .change import Change
from .encoding import is_legacy
from .escapes import TERMINAL_CODE
from .fillers import is_filler, is_instruction, is_non_answer, is_remark
from .findings import Shell
from .meant import Meant
from .rows import names_columns
from .scan import EDGE, WINDOW, has_any, lines_of, regex

TITLE_LINES = 2  # A title and the first heading may be a first part. More are an outline.
MAX_HEADING = 64
MAX_COMMENTS = 4
MAX_VALUES = 200
MAX_ROWS = 200
CODE_PAGES = ("cp1252", "cp1251", "gbk", "cp932", "cp949", "cp950")
# Files whose lines are things to do.
TO_DO_LISTS = r"(?i)to.?do|task|backlog"
# Text files in which a number sign starts a comment, and not a heading.
COMMENTED = r"(?i)requirements|constraints|robots|cmakelists|ignore"

HEADING_LINE = r"#{1,6}(?: .*|$)|#{2,6}\w.*|={1,6} .*|\\(?:sub)*(?:section|chapter|title)\*?\{.*\}"
LABEL_LINE = r"(?:\d+[.)、] *)?(?![-*+] )[^\d.!?。,，:：]{1,40}(?:[:：]\**)?"
UNDERLINE = r"([=~^-])\1{2,}"
# A rule, an empty bullet, a fence, the border of a table, or the frame of a LaTeX document.
BLANK_LINE = (
    r"[-=*_+|: ]+|\d+[.)]|[-*] \[ ?\]|(?:```|~~~)\w*"
    r"|\\(?:documentclass|usepackage)\S*|\\maketitle|\\(?:begin|end)\{document\}"
)
TABLE_BORDER = r"[|: ]*-[-: ]*\|[-|: ]*"
# Front matter above a body, and a rule, which could be taken for an underline.
FRONT_MATTER = rb"---\n(?:.+\n){1,20}?---\n(?=\s*\S)"
RULE = rb"---(?<=\n\n---)-*\n"
HIDDEN_COMMENT = rb"(?s)<!--.*?(?:-->|\Z)"
COMMENT = r"#|//|/\*|\*|--|;|<!--|\"\"\"|'''"
EMPTY_JSON = rb"\s*(?:(?P<list>\[\s*\])|\{\s*\}|null|undefined|~|\"\s*\"|---)\s*\Z"
_TITLE = rb"[^\n,;\t|]+\n"
TITLE_ABOVE_A_HEADER = rb"\A(?:(?:%b){1,3}\n+|(?:#%b){1,9})(?=[^\n]+[,;\t|][^\n]+\s*\Z)" % (
    _TITLE,
    _TITLE,
)
FIGURE_IN_A_CELL = rb"(?m)^[^#\n][^\n]*[,;\t|] *-?\d"
# A page with one of these shows more than its text, or is a template.
SHOWS_MORE = rb"(?i)<(?:script|img|svg|canvas|video|audio|iframe|object|embed|input|a)\b|\{[{%]"
_HEADING_ELEMENT = rb"<h[1-6]>[^<]{0,200}</h[1-6]>\s*"
NOTHING_IN_THE_BODY = rb"(?i)<body>\s*(?:</body>|(?:%b){3})" % _HEADING_ELEMENT

SEND_IT = "Send the real content, or stop and report that you could not make it."


class Line(Enum):
    """What a line is, as far as a shell goes."""

    HEADING = auto()
    LABEL = auto()  # A few words with no marks, which may be a heading or the content.
    FILLER = auto()
    INSTRUCTION = auto()
    NON_ANSWER = auto()
    CONTENT = auto()


def find(change: Change) -> Shell | None:
    """The shell that the new file is, if it is one."""
    if error := failures.what_it_is(change):
        advice = "Mend what failed and send the real content, or stop and report the error."
        return Shell(Problem("empty", f"The file holds only {error}.", advice))
    shell = None if change.excerpt else _without_content(change)
    return None if shell and Meant.FILLERS.at(change.path) else shell


def _without_content(change: Change) -> Shell | None:
    if change.kind in kinds.TABLE:
        return _table(change)
    if empty := regex(EMPTY_JSON).match(change.new):
        return _empty_value(is_list=bool(empty["list"]))
    if change.kind in kinds.JSON:
        return _json(change.new)
    if change.kind in kinds.HTML:
        return _page(change)
    if change.kind in kinds.CODE:
        return _judge(_source_lines(change.new), change, headings_suffice=True)
    has_comments = change.kind not in kinds.PROSE or bool(regex(COMMENTED).search(change.path))
    for data in _readings(change.new):
        if shell := _judge(_prose_lines(data), change, headings_suffice=has_comments):
            return shell
    return None


def _readings(data: bytes) -> list[bytes]:
    """The text as UTF-8 or, if it is not that, as each code page that fillers are known in."""
    if len(data) > WINDOW or not is_legacy(data):
        return [data]
    return [data.decode(name, "replace").encode() for name in CODE_PAGES]


def _judge(lines: Iterable[Line], change: Change, *, headings_suffice: bool) -> Shell | None:
    """With `headings_suffice` they may be comments or a whole page, so it takes a filler too."""
    seen: list[Line] = []
    for line in lines:
        if line is Line.CONTENT:
            return None
        if line is Line.INSTRUCTION and (
            line in seen[-1:] or regex(TO_DO_LISTS).search(change.path)
        ):
            return None
        seen.append(line)
    counts = Counter(seen)
    headings = counts[Line.HEADING]
    if headings_suffice and headings > MAX_COMMENTS:  # Such as settings that are commented out.
        return None
    if _has_only_fillers(counts):
        return Shell(Problem("empty", "The file has only fillers in place of content.", SEND_IT))
    if counts.total() > headings or (headings_suffice and (headings or change.kind in kinds.TEXT)):
        return None
    if 0 < headings <= TITLE_LINES:
        problem = Problem("empty", "The file has a title and nothing under it.", SEND_IT)
        return Shell(problem, may_be_first_part=True)
    what = "headings, with nothing under them" if headings else "marks, and no text"
    return Shell(Problem("empty", f"The file has only {what}.", SEND_IT))


def _has_only_fillers(counts: Counter[Line]) -> bool:
    fillers = counts[Line.FILLER] + counts[Line.INSTRUCTION]
    if fillers:
        # Two bare lines above one filler are a list with one place open.
        return counts[Line.LABEL] <= 1 or fillers > 1
    return 1 < counts[Line.NON_ANSWER] <= counts[Line.HEADING] and not counts[Line.LABEL]


def _texts(data: bytes) -> Iterator[str]:
    """The lines that show something, without terminal codes."""
    for line in lines_of(data):
        shown = regex(TERMINAL_CODE).sub(b"", line[:WINDOW]) if 0x1B in line else line[:WINDOW]
        if text := shown.decode(errors="replace").strip("\0 \u200b"):
            yield text


def _graded(text: str) -> Line:
    if is_filler(text):
        return Line.FILLER
    return Line.INSTRUCTION if is_instruction(text) else Line.CONTENT


def _prose_lines(data: bytes) -> Iterator[Line]:
    for number, (text, below) in enumerate(pairwise(chain(_texts(_shown(data)), [""]))):
        if regex(BLANK_LINE).fullmatch(text):
            is_an_answer = not number and not below and len(text) < len("---")  # Such as "+".
            if is_an_answer:
                yield Line.CONTENT
        elif _is_heading(text, below):
            yield Line.HEADING
        elif (line := _graded_prose(text)) is not Line.CONTENT:
            yield line
        elif number and is_remark(text):  # With nothing above it, it is a note.
            yield Line.INSTRUCTION
        elif regex(LABEL_LINE).fullmatch(text) and (not number or _holds_a_place(below)):
            yield Line.LABEL
        else:
            yield Line.CONTENT


def _shown(data: bytes) -> bytes:
    """The text without its front matter and rules, and with an ellipsis for each comment."""
    if len(data) >= WINDOW:  # Only a short file can be a shell with these in it.
        return data
    if front_matter := regex(FRONT_MATTER).match(data):
        data = data[front_matter.end() :]
    if b"\n\n---" in data:
        data = regex(RULE).sub(b"", data)
    return regex(HIDDEN_COMMENT).sub(b"...", data) if has_any(data, [b"<!--"]) else data


def _holds_a_place(text: str) -> bool:
    return _graded_prose(text) in (Line.FILLER, Line.INSTRUCTION)


def _is_heading(text: str, below: str) -> bool:
    if regex(HEADING_LINE).fullmatch(text) or regex(TABLE_BORDER).fullmatch(below):
        return True
    is_short = len(text) <= MAX_HEADING and not text.endswith(".")
    return is_short and bool(regex(UNDERLINE).fullmatch(below))


def _graded_prose(text: str) -> Line:
    """A filler may stand behind a number or a label, or in each cell of a table."""
    if text.startswith("|"):
        cells = [cell for cell in text.split("|") if cell.strip()]
        return Line.FILLER if all(map(is_filler, cells)) else Line.CONTENT
    if is_non_answer(text) and not is_filler(text):
        return Line.NON_ANSWER
    whole = _graded(regex(r"^\d+[.)] ").sub("", text))
    labelled = regex(r"[^\d:：]{1,30}[:：](.+)").fullmatch(text)
    return Line.FILLER if whole is Line.CONTENT and labelled and is_filler(labelled[1]) else whole


def _source_lines(data: bytes) -> Iterator[Line]:
    for text in _texts(data):
        if text in ("pass", "...", "---"):
            continue
        setting = regex(r"\w+: (.+)").fullmatch(text)
        if setting and _is_a_filler_value(setting[1]):
            yield Line.FILLER
            continue
        is_comment = regex(COMMENT).match(text)
        line = _graded(text) if is_comment or regex(r"[\w :.]+").fullmatch(text) else Line.CONTENT
        yield Line.HEADING if is_comment and line is Line.CONTENT else line


def _page(change: Change) -> Shell | None:
    """A page may be one heading. One whose elements are all empty may be filled by a program."""
    data = change.new
    if len(data) > WINDOW or regex(SHOWS_MORE).search(data):
        return None
    body = regex(rb"(?is)<(head|style|h[1-6])\b.*?(?:</\1>|\Z)|<[^>]*>?").sub(b"\n", data)
    lines = [_graded(html.unescape(text)) for text in _texts(body)]
    if not lines and regex(NOTHING_IN_THE_BODY).search(data):
        return Shell(Problem("empty", "The page has no text, or only an outline.", SEND_IT))
    return _judge(lines, change, headings_suffice=True)


def _empty_value(*, is_list: bool) -> Shell:
    if not is_list:
        return Shell(Problem("empty", "The file has only an empty value.", SEND_IT))
    cause = "The file has only an empty list. Expect(min_rows=0) in the contract would admit that."
    return Shell(Problem("empty", cause, SEND_IT), has_no_rows=True)


def _json(data: bytes) -> Shell | None:
    """JSON in which each value is a filler, or a list in which each item is empty."""
    if len(data) > WINDOW or data.count(b",") > MAX_VALUES:
        return None
    try:
        value = json.loads(data)
        texts = [leaf for leaf in _leaves(value) if leaf not in (None, "")]
    except (ValueError, RecursionError):
        return None
    if texts and all(map(_is_a_filler_value, texts)):
        return Shell(Problem("empty", "The file has only fillers in place of values.", SEND_IT))
    if isinstance(value, list) and all(item in (None, {}, []) for item in value):
        return _empty_value(is_list=False)
    return None


def _is_a_filler_value(value: object) -> bool:
    """Unless they are in capitals, two of the words are the usual names of a task's state."""
    if not isinstance(value, str) or value in ("todo", "Todo", "wip"):
        return False
    return _graded(value) is not Line.CONTENT


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, (dict, list)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _leaves(member)
    else:
        yield value


def _table(change: Change) -> Shell | None:
    # Figures in a few lines settle it for nearly every table, without the cost of reading it.
    if any(islice(regex(FIGURE_IN_A_CELL).finditer(change.new, 0, EDGE), TITLE_LINES, None)):
        return None
    text = change.new.lstrip().rstrip(b" \n,;\t|")
    if len(text) > WINDOW and b"\n" in text:
        return None
    from ..formats.table_layout import Table, TableError  # It is slow to import.

    try:
        table = Table(regex(TITLE_ABOVE_A_HEADER).sub(b"", text[:WINDOW]))
        header = table.headers.rows[0]
        rows = [row.cells for row in islice(table.rows(header), MAX_ROWS)]
    except TableError:  # The format's own check speaks.
        return None
    rows = [cells for cells in rows if not (cells[0].startswith("# ") and len(cells) == 1)]
    cells = [cell for row in rows or [header.cells] for cell in row if cell]
    if all(_graded(cell) is not Line.CONTENT for cell in cells):
        return Shell(Problem("empty", "The table has only fillers in place of rows.", SEND_IT))
    if rows or not names_columns(header):
        return None
    cause = (
        "The table has a header and no row. Expect(min_rows=0) in the contract would admit that."
    )
    return Shell(Problem("empty", cause, SEND_IT), may_be_first_part=True, has_no_rows=True)
