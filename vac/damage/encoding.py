"""A file that is not UTF-8 text: binary, in another encoding, or cut inside a character."""

from __future__ import annotations

import codecs
import re
from itertools import islice

from vac.damage import kinds
from vac.damage.change import Change
from vac.damage.scan import EDGE, line_at, regex
from vac.damage.wording import cut_off
from vac.text import CONTROLS, HEAD, REPLACEMENT, to_utf8, wide_encoding

BYTES_PER_CONTROL = 100  # Binary data has a control character at least this often.
MAX_PROBES = 16
REPLACED_RUN = rb"\xef\xbf\xbd[\x80-\xff]*"
CONTEXT = 3
HALF_A_CHARACTER = rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"
PDF = b"%PDF-"
# Formats that may have no NUL near their start.
MAGIC = (PDF, b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")


def cut(change: Change, kind: str) -> str | None:
    """Other characters outside ASCII must come first, or this may be a last letter in cp1252."""
    data = change.new
    if data[-1:].isascii() or not (half := regex(HALF_A_CHARACTER).search(data[-3:])):
        return None
    return None if data[: -len(half[0])].isascii() else cut_off(change, "inside a character")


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
        name = wide_encoding(old) or (not new[len(old) :].isascii() and _legacy(old))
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
    if name := wide_encoding(old):
        if to_utf8(old).count(REPLACEMENT) >= new.count(REPLACEMENT):
            return None
    elif not ((name := _legacy(old)) and _replaces_letters(old, new, first)):
        return None
    return (
        f"The file is in {name} and was misread: from line {line_at(new, first)} on, the text has "
        f"U+FFFD replacement characters ({new.count(REPLACEMENT)} in all) where the file has real "
        "ones. Send it with the real characters, or stop and report that you cannot read them."
    )


def _is_binary(head: bytes) -> bool:
    if b"\0" not in head:
        head = head[:EDGE]  # Enough to tell, since this is what every edit of a text pays.
        if head.isascii():
            return False
    controls = len(head) - len(head.translate(None, CONTROLS))
    if controls * BYTES_PER_CONTROL <= len(head) or wide_encoding(head):
        return False
    return b"\0" in head or _legacy(head.rpartition(b"\n")[0] or head) is not None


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
