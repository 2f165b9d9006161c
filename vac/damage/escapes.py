r"""Prose or a table sent as one line, with the two characters `\n` for each line end."""

from __future__ import annotations

from vac.damage import kinds
from vac.damage.change import Change
from vac.damage.scan import WINDOW, regex
from vac.errors import plural

MIN_BREAKS = 2
# Every use of a backslash and an n that is no line end, and last the one that is.
BREAK = (
    rb"`[^`]{1,200}`"
    rb"""|(?<![\w\\])(?:"[^"]{0,200}"|'[^']{0,200}')(?!\w)|\\n"[^"]{0,200}\""""
    rb"|(?:\b[A-Za-z]:|%\w{1,20}%|(?<!\S)\.{1,2}|(?<!\S)\\)\\(?!n[^a-z]|r\\n)\S*"
    rb"|(?<!\S)\w{1,40}(?:\\[a-z]\w{1,40}){1,10}\.[a-z]{1,4}\b(?!\\)"
    rb"|\\n(?:u|eq?|eg|i|ot|otin|abla|atural|exists|[lg]eq|mid|less|sim|cong|parallel|su[bp]seteq"
    rb"|[ew]arrow|ewline|ewpage|ewcommand|oindent|onumber|olimits|orm|ormalsize)(?![a-z])"
    rb"|(?<=[ (])(?:\\r)?\\n(?=[ ,.;:)]|\Z)"
    rb"|(\\n)"
)
JSON_START = rb'\s*(?:\{\s*"|\[\s*[\[{"])'


def escaped_lines(change: Change, kind: str) -> str | None:
    data = change.new
    line_end = data.find(b"\n")
    if (line_end >= 0 and regex(rb"\S").search(data, line_end)) or b"\\n" not in data:
        return None
    line = data[:WINDOW].strip()
    if regex(JSON_START).match(line):
        return None
    if line[:1] == line[-1:] == b'"' and line.count(b'"') - line.count(b'\\"') == len('""'):
        line = line[1:-1]  # Encoded as a JSON string once too often.
    breaks = sum(
        bool(found[1]) or found[0].startswith(b'\\n"') for found in regex(BREAK).finditer(line)
    )
    if breaks < (1 if kind in kinds.TABLE or line.startswith(b"# ") else MIN_BREAKS):
        return None
    count = data.count(b"\\n")
    return (
        f"The text is a single line with a backslash and an n in {plural(count, 'place')} "
        "where a line should end: it was escaped twice. Send it again with real line breaks."
    )
