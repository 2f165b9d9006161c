"""Bytes as text. That is UTF-8, unless they show UTF-16 or UTF-32. No code page is guessed."""

import io
import json
import re
from functools import cache
from typing import Any, BinaryIO, TextIO

HEAD = 2**13

# Patterns are compiled when they are first used, since the hook starts before every write.
regex: Any = cache(re.compile)


def wide_encoding(data: bytes) -> str | None:
    """Return the UTF-16 or UTF-32 encoding in which `data` reads as text, if there is one."""
    name = json.detect_encoding(data)
    if name.startswith("utf-8"):
        return None
    # Binary data may start in the same way, and so may text with a stray NUL.
    head = data[:HEAD].decode(name, "replace")
    is_text = name in ("utf-16", "utf-32") or "\n" in head or head.isascii()
    return name if is_text and not regex("[\0-\6\x0e-\x19\x1c-\x1f]").search(head) else None


def to_utf8(data: bytes) -> bytes:
    """Return UTF-16 or UTF-32 as UTF-8, and any other bytes as they are."""
    name = wide_encoding(data)
    return data.decode(name, "replace").encode() if name else data


def decode(data: bytes) -> str:
    """Return the text without its BOM. A byte that is not UTF-8 becomes a lone surrogate."""
    return to_utf8(data).decode("utf-8", "surrogateescape").removeprefix("\ufeff")


def filled_lines(data: bytes) -> list[str]:
    """Return the lines of that text that are not blank, without the blanks around them."""
    return list(filter(None, map(str.strip, decode(data).split("\n"))))


def overwritten(text: str, spans: Any) -> str:
    """Return `text` with a character in every place of each span: a start, an end, and that."""
    result = io.StringIO(text)
    for start, end, filler in spans:
        result.seek(start)
        result.write(filler * (end - start))
    return result.getvalue()


def as_text(
    stream: BinaryIO, encoding: str | None = None, errors: str = "surrogateescape"
) -> TextIO:
    """Do the same for a stream. `encoding` applies unless the first bytes show one."""
    stream.seek(0)
    shown = json.detect_encoding(stream.read(4))
    stream.seek(0)
    return io.TextIOWrapper(stream, (shown == "utf-8" and encoding) or shown, errors, newline="")
