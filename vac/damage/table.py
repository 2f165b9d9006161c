"""A table whose last row stops short, or runs on. The rows before it show its shape."""

from __future__ import annotations

from collections import Counter

from vac.damage.change import Change
from vac.damage.scan import LINE_ENDS, regex, start_of
from vac.damage.wording import cut_off

SEPARATORS = (b",", b";", b"\t", b"|")
SAMPLE = 2**13
MAX_SAMPLE = 2**19
ROWS_THAT_OUTVOTE_A_TITLE = 3

QUOTED = rb'(?<=[%b\r\n]) *(?:"[^"]*"){1,1000}'
OPEN_QUOTE = rb'[%b\r\n] *"'
FOOTER = (
    r"(?i)\s*(?:#|//|\(\d+ rows?\)"
    r"|(?:(?:grand |sub)?totals?|sum|sources?|notes?|generated|end of)\b"
    r"|合计|总计|(?:数据)?来源|备?注[:：])"
).encode()


def cut(change: Change, kind: str) -> str | None:
    data = change.new
    if data.endswith(LINE_ENDS):
        return None
    start = data.rfind(b"\n", 0, max(0, data.rfind(b"\n") - SAMPLE)) + 1 or start_of(data)
    if len(data) - start > MAX_SAMPLE:
        return None
    sample = data[start:]
    in_quotes = b'"' in sample and not change.excerpt and data.count(b'"', 0, start) % 2
    sample = (b'\n"' if in_quotes else b"\n") + sample
    readings = [_read(sample, mark) for mark in SEPARATORS if mark in sample] or [
        _read(sample, b",")
    ]
    best = max(fit for fit, _ in readings)
    verdicts = [where for fit, where in readings if fit == best]
    return cut_off(change, verdicts[0], may_be_meant=True) if all(verdicts) else None


def glued(change: Change, kind: str) -> str | None:
    """A whole row appended to a whole last row that has no line end."""
    old = change.old or b""
    if not change.append or change.excerpt or old.endswith(LINE_ENDS):
        return None
    rows = [
        *old[-SAMPLE:].splitlines()[-2:],
        *change.new[len(old) : len(old) + SAMPLE].splitlines()[:1],
    ]
    if len(change.new) > len(old) and any(
        mark in rows[0] and len({row.count(mark) for row in rows}) == 1 for mark in SEPARATORS
    ):
        return (
            "The file's last row has no line end, so the appended row would run into it and spoil "
            "both. Send the same part again with a line break in front."
        )
    return None


def _read(sample: bytes, separator: bytes) -> tuple[tuple[int, int], str]:
    """How well this separator fits, and where the text stops if that is inside a row."""
    if b'"' not in sample:
        return _measure(sample, separator)
    bare = regex(QUOTED % separator).sub(b"", sample)
    opened = regex(OPEN_QUOTE % separator).search(bare)
    if not opened:
        return _measure(bare, separator)
    # In a file that knows no quoting, a field may start with a quote, and whole rows follow it.
    rest = bare[opened.end() :].splitlines()[1:]
    fit, _ = _measure(bare[: opened.end()], separator)
    blind, short = _measure(sample, separator)
    if rest and blind[1] > 1 and rest[-1].count(separator) + 1 == blind[1]:
        return blind, short
    return fit, "inside a quoted field"


def _measure(text: bytes, separator: bytes) -> tuple[tuple[int, int], str]:
    *lines, last = text.splitlines()
    widths = [line.count(separator) + 1 for line in lines if line.strip() and line[:1] != b"#"]
    rows, width = max(((n, w) for w, n in Counter(widths).items() if w > 1), default=(0, 1))
    fields = last.count(separator) + 1
    if fields >= width or not last.strip() or text.endswith(LINE_ENDS):
        return (rows, width), ""
    top = widths.index(width)
    titles, body = widths[:top], widths[top:]
    ragged = min(body) < width or 2 * rows <= len(body)
    unsure = fields in titles and width == fields + 1 and rows < ROWS_THAT_OUTVOTE_A_TITLE
    footer = regex(FOOTER).match(last) or (fields == 1 and not lines[-1].strip())
    if ragged or unsure or footer:
        return (rows, width), ""
    return (rows, width), f"in a row that has {fields} of {width} fields"
