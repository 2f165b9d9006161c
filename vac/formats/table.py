"""CSV and TSV: a table that is no web page or Markdown, and whose last row does not stop short."""

import csv
import re
import threading
from collections import deque
from itertools import chain
from statistics import multimode

from ..read.tables import NOTE, SEPARATORS, TOTAL, find_separator, read
from ..read.text import decode, regex
from .source import CHUNK, Cut, Fault, Source, TooLarge

SAMPLE, EDGE = 2**15, 2**9
LAST_ROWS = 200
# A line that is read after the last. If it does not come back as a row, a quotation was left open.
END = "\x1e"

OTHER_FORMAT = (
    r"(?P<markup>\s*<(?i:!doctype|!--|\?xml|(?:html|head|body|div|table|h1|pre|script|meta)[\s>]))"
    r"|(?P<Markdown>(?=[^|]*\|)(?:.*\n){0,10}?[^|\n]*\|.*\n[ \t]*"
    r"\|? ?:?(?:--+|(?<=:)-|-(?=:)):? ?\|(?:[ :]*-[-: ]*\|?){0,200}[ \t]*\r?\n)"
    r'|(?P<JSON>\s*(?:\[\s*\{\s*"|\{\s*\n\s*"|\{\s*"\w[^"\t\n]*"\s*:))'
    r"|(?P<binary>PK\x03\x04|%PDF-|[^\0-\x7f]+\x11)"
)
FOOTER = rf"(?i)\s*(?:#|//|\(\d+ rows?\)|(?:{TOTAL}|average|generated|end of)\b|{NOTE})"
AS_A_TABLE = "Send the whole file as a header line and one line for each row, with nothing else."
FILL_THE_ROW = "Send the whole file. If that row is complete, give it its empty fields too."

# The `csv` module has one limit on a field's size for the whole process.
READING = threading.Lock()


def table(source: Source) -> None:
    if other := regex(OTHER_FORMAT).match(decode(source.head(4 * EDGE))):
        fault = Fault(f"it is {other.lastgroup}", advice=AS_A_TABLE)
        fault.rule = "json" * bool(other["JSON"])  # Some programs keep that under a table's name.
        raise fault
    if _ends_evenly(source):
        return
    separator = find_separator(decode(source.head(SAMPLE)).replace("\0", " ").splitlines(True))
    limit = source.limits.line_characters
    with source.open_text() as text, READING:
        reader = read(chain(source.lines(text), [END]), delimiter=separator)
        usual = csv.field_size_limit(limit)
        try:
            *rows, last = deque(reader, LAST_ROWS)
        except csv.Error:
            raise TooLarge(f"a field has more than {limit} characters") from None
        finally:
            csv.field_size_limit(usual)
    line = reader.line_num - 1
    width = max(multimode(len(row) for row in rows if len(row) > 1), default=1)
    if last != [END]:
        # In a table that knows no quoting, whole rows follow a field that starts with that mark.
        _, line_end, last_line = last[-1].removesuffix(END).rstrip("\r\n").rpartition("\n")
        if not (line_end and 1 < width == last_line.count(separator) + 1):
            raise Cut("it stops inside a quoted field", line)
        return
    while rows and not "".join(rows[-1]).strip(" \t\x1a"):
        rows.pop()
        line -= 1
    if len(rows) > 1 and len(rows[-1]) < width and _is_cut(rows, width):
        what = f"its last row has {len(rows[-1])} of {width} fields"
        raise Cut(what, line, advice=FILL_THE_ROW)


def _ends_evenly(source: Source) -> bool:
    """Whether the last lines are rows of one width. That spares most tables a pass over them."""
    end = source.tail(EDGE + source.size // CHUNK)
    lines = end.decode("latin-1").splitlines()[1:]
    separator = max(SEPARATORS, key="".join(lines).count)
    widths = set(map(len, read(lines, delimiter=separator))) if 0 not in end else ()
    if len(lines) < 3 or len(widths) != 1 or 1 in widths:
        return False
    # Behind an ordinary character, the last quotation mark may close a field but opens none.
    before, mark, _ = source.tail(CHUNK).rpartition(b'"')
    return not mark or before[-1:] not in f'{separator}" \r\n'.encode()


def _is_cut(rows: list[list[str]], width: int) -> bool:
    """Whether nothing explains why the last row is short: ragged rows, a total or a note."""
    *above, last = rows
    filled = [row for row in above if "".join(row).strip() and not row[0].startswith("#")]
    widths = list(map(len, filled))
    top = widths.index(width) if width in widths else 0
    body, firsts = widths[top:], [row[0] for row in filled[top + 1 :]]
    is_ragged = min(body, default=0) < width or 2 * body.count(width) <= len(body)
    stands_apart = len(last) == 1 and not "".join(above[-1]).strip()
    if is_ragged or stands_apart or re.match(FOOTER, last[0]):
        return False
    # A cut row starts as the rows above it do.
    has_letters = regex(r"[^\W\d]").search
    if firsts and has_letters(last[0]) and not any(map(has_letters, firsts)):
        return False
    return not firsts or len(last[0].split()) <= max(len(cell.split()) for cell in firsts) + 1
