"""What commands print. Names and details come from a model, so they are escaped on the way out."""

from __future__ import annotations

import io
import json
import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from ..errors import shown

MAX_LINE, MAX_ROWS, HASH_DIGITS = 2000, 20, 12
MARKDOWN = ".md", ".markdown", ".mdx"
PROGRESS_SECONDS = 0.5
COLOURS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}

Cell = str | tuple[str, str]  # text, or (text, colour)


def prepare() -> None:
    """Make a console that cannot encode a character show its escape."""
    for name in "stdout", "stderr":
        if (stream := getattr(sys, name)) is None:  # closed by whoever started vac
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(*cells: Cell, file: TextIO | None = None) -> None:
    """Print one line of cells, escaped, and coloured if it goes to a terminal."""
    stream = file or sys.stdout
    coloured = _is_coloured(stream)
    line = ""
    for cell in cells:
        text = _text(cell, stream)
        if coloured and not isinstance(cell, str):
            text = f"\x1b[{COLOURS[cell[1]]}m{text}\x1b[0m"
        line += text
    print(_defused(line.rstrip()), file=stream)


def quote(line: str, colour: str | None = None) -> None:
    """Print a line of a file whole. Only what could control a terminal is escaped."""
    # In a pipe, a carriage return at the end belongs to the line, and `patch` needs it.
    ending = "\r" if line.endswith("\r") and not sys.stdout.isatty() else ""
    text = line.removesuffix(ending)
    if not text.isprintable():
        text = "".join(ascii(c)[1:-1] if _is_control(c) else c for c in text)
    if "GITHUB_ACTIONS" in os.environ:  # Elsewhere, a diff must stay one that can be applied.
        text = _defused(text)
    if colour and _is_coloured(sys.stdout):
        text = f"\x1b[{COLOURS[colour]}m{text}\x1b[0m"
    print(text + ending)


def table(rows: Sequence[Sequence[Any]], *, file: TextIO | None = None) -> None:
    """Print rows of equal length in columns, as `say` prints a line."""
    stream = file or sys.stdout
    widths = [[_width(_text(cell, stream)) for cell in row] for row in rows]
    widest = [max(column) for column in zip(*widths, strict=True)]
    for row, taken in zip(rows, widths, strict=True):
        cells: list[Cell] = []
        for cell, width, room in zip(row, taken, widest, strict=True):
            cells += [cell, " " * (room - width + 2)]
        say(*cells, file=stream)


def section(title: str, rows: Sequence[Sequence[Any]]) -> None:
    """Print the first of `rows` under `title`, or nothing if there are none."""
    if rows:
        say((title, "bold"))
        table([["", *row] for row in shortened(rows, "--json")])
        say()


def shortened(rows: Sequence[Sequence[Any]], full: str) -> list[list[Cell]]:
    """Return the first of `rows`, and one that counts the rest, which `full` would list."""
    first = [list(row) for row in rows[:MAX_ROWS]]
    if len(rows) > MAX_ROWS:
        more = f"and {len(rows) - MAX_ROWS} more, which {full} lists"
        first.append([*[""] * (len(rows[0]) - 1), more])
    return first


def complain(message: str) -> None:
    """Print one line on standard error."""
    say(("vac: ", "red"), message, file=sys.stderr)


def emit(data: object) -> None:
    """Print JSON, in ASCII so that it survives any console."""
    print(json.dumps(data, indent=2).replace("##[", "#\\u0023["))  # See `_defused`.


def size(count: int) -> str:
    """A number of bytes for a person: `512 B`, `1.5 KiB`."""
    value, unit = float(count), "B"
    for larger in ("KiB", "MiB", "GiB", "TiB"):
        if value >= 1024:
            value, unit = value / 1024, larger
    return f"{count} B" if unit == "B" else f"{value:.1f} {unit}"


@contextmanager
def progress(label: str) -> Iterator[None]:
    """On a terminal, show `label` and the seconds while it takes long."""
    if not _takes_escapes(sys.stderr):
        yield
        return
    import threading

    done, started = threading.Event(), time.monotonic()

    def tick() -> None:
        erase = ""
        while not done.wait(PROGRESS_SECONDS):
            erase = "\r\x1b[K"
            line = f"{erase}{shown(label, 60)}... {time.monotonic() - started:.0f} s"
            print(line, end="", file=sys.stderr, flush=True)
        print(erase, end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()


def _defused(line: str) -> str:
    """GitHub Actions obeys `::name::` at the start of a line, and `##[name]` anywhere in it."""
    return re.sub(r"^(\s*):(?=:)", r"\1\\x3a", line).replace("##[", "#\\x23[")


def _is_control(character: str) -> bool:
    reorders = unicodedata.bidirectional(character) in ("LRO", "RLO", "LRE", "RLE", "LRI", "RLI")
    return reorders or (unicodedata.category(character) == "Cc" and character != "\t")


def _is_coloured(stream: TextIO) -> bool:
    return _takes_escapes(stream) and not os.environ.get("NO_COLOR")


def _takes_escapes(stream: TextIO) -> bool:
    # The old Windows console prints them as they are. Windows Terminal and MSYS say who they are.
    plain = os.name == "nt" and not (os.environ.get("WT_SESSION") or os.environ.get("TERM"))
    return stream.isatty() and not plain and os.environ.get("TERM") != "dumb"


def _text(cell: Cell, stream: TextIO) -> str:
    text = shown(cell if isinstance(cell, str) else cell[0], MAX_LINE)
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _width(text: str) -> int:
    """Columns on a terminal: two for a Chinese character, none for an accent."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text
    )
