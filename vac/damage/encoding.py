"""A file that is not UTF-8 text: binary, in another encoding, or cut inside a character."""

from __future__ import annotations

import codecs

from ..errors import Problem
from ..read.text import CONTROLS, HEAD, wide_encoding
from . import kinds
from .change import Change
from .scan import EDGE, end_of, regex
from .wording import cut_off

BYTES_PER_CONTROL = 100  # Binary data has a control character at least this often.
HALF_A_CHARACTER = rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"
PDF = b"%PDF-"
# Formats that may have no NUL near their start.
MAGIC = (PDF, b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")


def cut(change: Change) -> Problem | None:
    """Whole UTF-8 characters must come first, or this may be a last letter in another encoding."""
    data, end = change.new, end_of(change.new)
    half = regex(HALF_A_CHARACTER).search(data, max(0, end - 3), end)
    if not half:
        return None
    before = data[: half.start()]
    return None if before.isascii() or is_legacy(before) else cut_off(change, "inside a character")


def over_binary(change: Change) -> Problem | None:
    """Text in place of binary data, or appended to it."""
    old, new = change.old or b"", change.new
    is_a_text_pdf = new.startswith(PDF) and not change.append and new.isascii()
    if not change.text or (is_a_text_pdf and old.startswith(PDF)):
        return None
    if not is_binary(old, change.kind):
        return None
    return Problem(
        "overwrite",
        "The file holds binary data, which text would destroy.",
        "Leave it as it is: put the text in a text file of another name if you may, or stop and "
        "report that this format needs a program that can write it.",
    )


def mixed(change: Change) -> Problem | None:
    """UTF-8 appended to a file in another encoding."""
    old = change.old or b""
    if not change.append or not change.text:
        return None
    name = wide_encoding(old)
    if not name and (change.new[len(old) :].isascii() or not is_legacy(old)):
        return None
    return Problem(
        "overwrite",
        f"The file is in {name or 'an encoding other than UTF-8'}, so this UTF-8 text would leave "
        "it in two encodings.",
        "Send the whole file, old lines and new, and not as an append; it is then stored as UTF-8.",
    )


def is_readable(change: Change) -> bool:
    """Whether the new file is text. It is so with a NUL, a stray byte or an older encoding too."""
    return change.text or change.kind in kinds.TEXT or not is_binary(change.new, change.kind)


def is_binary(data: bytes, kind: str) -> bool:
    """Whether the bytes are no text in any encoding. The name decides where they leave it open."""
    if data.startswith(MAGIC) or (kind in kinds.BINARY and is_legacy(data)):
        return True
    head = data[:HEAD]
    if 0 not in head:
        head = head[:EDGE]  # Enough to tell, since this is what every edit of a text pays.
        if head.isascii():
            return False
    controls = len(head) - len(head.translate(None, CONTROLS))
    if controls * BYTES_PER_CONTROL <= len(head) or wide_encoding(head):
        return False
    return 0 in head or is_legacy(head.rpartition(b"\n")[0] or head)


def is_legacy(data: bytes) -> bool:
    """Text in an older encoding breaks the rules of UTF-8 as soon as it leaves ASCII."""
    for start in range(0, len(data), HEAD):
        if not data[start : start + HEAD].isascii():
            end = start + 2 * HEAD
            try:
                codecs.utf_8_decode(data[start:end], "strict", end >= len(data))
            except UnicodeDecodeError:
                return True
            break
    return False
