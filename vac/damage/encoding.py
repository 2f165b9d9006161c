"""An old file that is not UTF-8 text: binary, or text in another encoding."""

from __future__ import annotations

import codecs
import re
from itertools import islice

from vac.change import Change
from vac.damage import kinds
from vac.damage.scan import EDGE, line_at, regex

HEAD = 2**13
BYTES_PER_CONTROL = 100  # Binary data has a control character at least this often.
MAX_PROBES = 16
REPLACEMENT = "\ufffd".encode()
REPLACED_RUN = rb"\xef\xbf\xbd[\x80-\xff]*"
CONTEXT = 3
CONTROLS = bytes(set(range(0x20)) - set(b"\a\b\t\n\v\f\r\x1a\x1b"))
PDF = b"%PDF-"
# Formats that may have no NUL near their start.
MAGIC = (PDF, b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")
BOMS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_MARKED = tuple(BOMS)


def over_binary(change: Change, kind: str) -> str | None:
    old, new = change.old or b"", change.new
    if old.startswith(PDF) and new.startswith(PDF) and not change.append and new.isascii():
        return None
    named_so = kind in kinds.BINARY and _legacy(old)
    if not (named_so or old.startswith(MAGIC) or _is_binary(old[:HEAD])):
        return None
    return (
        "The file holds binary data, which text would destroy. Leave it as it is: put the text in "
        "a text file of another name if you may, or stop and report that this format needs a "
        "program that can write it."
    )


def mangled(change: Change, kind: str) -> str | None:
    old, new = change.old or b"", change.new
    if change.append:
        name = _wide(old) or (not new[len(old) :].isascii() and _legacy(old))
        if not name:
            return None
        return (
            f"The file is in {name}, so this UTF-8 text would leave it in two encodings. Send the "
            "whole file, old lines and new, with append=false; it is then stored as UTF-8."
        )
    start, _, end = change.span
    if (
        new.find(REPLACEMENT[:1], start, end) < 0
        or (first := new.find(REPLACEMENT, start, end)) < 0
    ):
        return None
    if name := _wide(old):
        if narrowed(old).count(REPLACEMENT) >= new.count(REPLACEMENT):
            return None
    elif not ((name := _legacy(old)) and _replaces_letters(old, new, first)):
        return None
    return (
        f"The file is in {name} and was misread: from line {line_at(new, first)} on, the text has "
        f"U+FFFD replacement characters ({new.count(REPLACEMENT)} in all) where the file has real "
        "ones. Send it with the real characters, or stop and report that you cannot read them."
    )


def narrowed(data: bytes) -> bytes:
    """UTF-16 and UTF-32 as UTF-8, so that rules written for ASCII marks can read them."""
    name = _wide(data)
    return data.decode(name, "replace").encode() if name else data


def _is_binary(head: bytes) -> bool:
    if b"\0" not in head:
        head = head[:EDGE]  # Enough to tell, since this is what every edit of a text pays.
        if head.isascii():
            return False
    controls = len(head) - len(head.translate(None, CONTROLS))
    if controls * BYTES_PER_CONTROL <= len(head) or _wide(head):
        return False
    return b"\0" in head or _legacy(head.rpartition(b"\n")[0] or head) is not None


def _wide(data: bytes) -> str | None:
    """The name of the UTF-16 or UTF-32 encoding in which `data` reads as text."""
    head = data[:HEAD]
    if head.startswith(_MARKED):
        name = next(name for mark, name in BOMS.items() if head.startswith(mark))
    elif 0 not in head or not (name := _unmarked(head)):
        return None
    text = head.decode(name, "replace").encode()
    return name if text.translate(None, CONTROLS) == text and REPLACEMENT not in text[:-3] else None


def _unmarked(head: bytes) -> str:
    """Without a BOM, UTF-16 shows in its ASCII: most of the text, or else its line ends."""
    for name, high in ("UTF-16-LE", head[1::2]), ("UTF-16-BE", head[::2]):
        line_ends = head.decode(name, "replace").count("\n")
        if 2 * high.count(0) > len(high) or 2 * line_ends > head.count(b"\n") - line_ends:
            return name
    return ""


def _legacy(data: bytes) -> str | None:
    """Text in an older encoding breaks the rules of UTF-8 as soon as it leaves ASCII."""
    for start in range(0, len(data), HEAD):
        if not data[start : start + HEAD].isascii():
            end = start + 2 * HEAD
            try:
                codecs.getincrementaldecoder("utf-8")().decode(data[start:end], end >= len(data))
            except UnicodeDecodeError:
                return "an encoding other than UTF-8"
            break
    return None


def _replaces_letters(old: bytes, new: bytes, first: int) -> bool:
    """Does some U+FFFD follow the same bytes as a character outside ASCII did?"""
    if new.replace(REPLACEMENT, b"").isascii():  # They are all gone.
        return True
    for run in islice(regex(REPLACED_RUN).finditer(new, first), MAX_PROBES):
        before = new[max(0, run.start() - CONTEXT) : run.start()].rpartition(b"\n")[2]
        if not before.isascii() or re.search(re.escape(before) + rb"[\x80-\xff]", old):
            return True
    return False
