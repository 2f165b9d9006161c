"""CSV and TSV: a table that is no web page or Markdown, and whose last row does not stop short."""

from __future__ import annotations

import csv
import io
import json
import re
import threading
from codecs import BOM_UTF8
from collections import Counter, deque
from contextlib import closing
from itertools import chain

from .flaw import Fault, Kind
from .source import CHUNK, Source
from .table_layout import SEPARATORS, find_separator

SAMPLE = 2**15
LAST_ROWS = 200
ROWS_THAT_OUTVOTE_A_TITLE = 3
# A line that is read after the last. If it does not come back as a row, a quotation was left open.
END = "\x1e"

OTHER_FORMATS = {
    "a web page, or other markup": re.compile(
        r"(?i)\s*<(?:!doctype|!--|\?xml|(?:html|head|body|div|table|h1|pre|script|meta)[\s>])"
    ),
    "a Markdown table": re.compile(
        r"(?=[^|]*\|)(?:.*\n){0,10}?.*\|.*\n[ \t]*"
        r"\|? ?:?(?:--+|(?<=:)-|-(?=:)):? ?\|(?:[ :]*-[-: ]*\|?)*[ \t]*\r?\n"
    ),
    "JSON": re.compile(r'\s*(?:\[\s*\{\s*"|\{\s*\n\s*"|\{\s*"[^\t\n]*\}\s*\Z)'),
    "a workbook or a PDF": re.compile("PK\x03\x04|%PDF-|\ufffd+\x11"),
}
FOOTER = re.compile(
    r"(?i)\s*(?:#|//|\(\d+ rows?\)"
    r"|(?:(?:grand |sub)?total(?:s|e|es)?|sum(?:me)?|gesamt|average|итого"
    r"|sources?|notes?|generated|end of)\b"
    r"|合计|总计|合計|(?:数据)?来源|备?注[:：])"
)
LETTER = re.compile(r"[^\W\d]")

AS_A_TABLE = "Send the whole file as a header line and one line for each row, with nothing else."
FILL_THE_ROW = "Send the whole file. If that row is complete, give it its empty fields too."

# The `csv` module has one limit on a field's size for the whole process.
READING = threading.Lock()


def table(source: Source) -> None:
    head = source.head(SAMPLE)
    sample = head.decode(json.detect_encoding(head), "replace").replace("\0", " ")
    for name, pattern in OTHER_FORMATS.items():
        if pattern.match(sample):
            raise Fault(Kind.INVALID, f"it is {name}", advice=AS_A_TABLE)
    # Finding the separator takes longer than reading a small table, and a guess mostly does.
    guess = max(SEPARATORS, key=sample.count)
    end = _last_lines(source, guess)
    rows, in_quotes, line = _last_rows(end, guess)
    widths = set(map(len, rows))
    if not in_quotes and len(widths) == 1 and widths != {1}:
        return
    separator = find_separator(sample.splitlines(keepends=True))
    if separator != guess or end is not source:
        rows, in_quotes, line = _last_rows(source, separator)
    if in_quotes:
        if not _knows_no_quoting(rows, separator):
            raise Fault(Kind.CUT, "it stops inside a quoted field", line)
    elif width := _width_missed(rows):
        what = f"its last row has {len(rows[-1])} of {width} fields"
        raise Fault(Kind.CUT, what, line, advice=FILL_THE_ROW)


def _last_lines(source: Source, separator: str) -> Source:
    """The end of a long table, if it surely starts with a row. Otherwise the whole table."""
    _, *lines = source.tail(CHUNK).rsplit(b"\n", LAST_ROWS + 1)
    if len(lines) <= LAST_ROWS or not json.detect_encoding(source.head(4)).startswith("utf-8"):
        return source
    end = b"\n".join(lines)
    if _may_be_in_quotes(source, source.size - len(end), separator):
        return source
    return Source(source.path, io.BytesIO(end), limits=source.limits)


def _may_be_in_quotes(source: Source, position: int, separator: str) -> bool:
    """A quotation mark behind an ordinary character may close a field, but never opens one."""
    for end in range(position, 0, -CHUNK):
        start = source.stream.seek(max(0, end - CHUNK))
        if (offset := source.stream.read(end - start).rfind(b'"')) >= 0:
            if start + offset <= len(BOM_UTF8):
                return True
            source.stream.seek(start + offset - 1)
            return source.stream.read(1) in f'{separator}" \r\n'.encode()
    return False


def _last_rows(source: Source, separator: str) -> tuple[list[list[str]], bool, int]:
    """The last rows, whether the text stops inside quotes, and its last line that is not blank."""
    limit = source.limits.line_characters
    lines = source.lines()
    reader = csv.reader(chain(lines, [END]), delimiter=separator, skipinitialspace=True)
    try:
        with closing(lines), READING:
            usual = csv.field_size_limit(limit)
            try:
                rows = deque(reader, LAST_ROWS)
            finally:
                csv.field_size_limit(usual)
    except csv.Error:
        what = f"a field has more than {limit} characters"
        raise Fault(Kind.TOO_LARGE, what, reader.line_num) from None
    line = reader.line_num - 1
    if rows[-1] != [END]:
        return list(rows), True, line
    rows.pop()
    while rows and not "".join(rows[-1]).strip(" \t\x1a"):
        rows.pop()
        line -= 1
    return list(rows), False, line


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _knows_no_quoting(rows: list[list[str]], separator: str) -> bool:
    """Whether a field only happens to start with a quotation mark, and whole rows follow it."""
    *above, last = rows
    _, line_end, last_line = last[-1].removesuffix(END).rstrip("\r\n").rpartition("\n")
    return bool(line_end) and 1 < _usual_width(above) == last_line.count(separator) + 1


def _width_missed(rows: list[list[str]]) -> int | None:
    """The table's width, if its last row is too short and nothing explains that."""
    if len(rows) < 2:
        return None
    last, after_gap = rows[-1], not "".join(rows[-2]).strip()
    above = [row for row in rows[:-1] if "".join(row).strip() and not row[0].startswith("#")]
    width = _usual_width(above)
    if len(last) >= width:
        return None
    widths = [len(row) for row in above]
    top = widths.index(width)
    titles, body = widths[:top], widths[top:]
    is_ragged = min(body) < width or 2 * body.count(width) <= len(body)
    # One row that is too wide would make the header above it pass for a title.
    may_be_usual = len(last) == width - 1 in titles and len(body) < ROWS_THAT_OUTVOTE_A_TITLE
    stands_apart = after_gap and len(last) == 1
    if is_ragged or may_be_usual or stands_apart or _is_footer(last, above[top + 1 :]):
        return None
    return width


def _is_footer(row: list[str], records: list[list[str]]) -> bool:
    """A total or a note. A cut row would start as the rows above it do."""
    if FOOTER.match(row[0]):
        return True
    column = [record[0] for record in records]
    if not column:
        return False
    if LETTER.search(row[0]) and not any(map(LETTER.search, column)):
        return True
    return len(row[0].split()) > max(len(cell.split()) for cell in column) + 1
