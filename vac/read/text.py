"""UTF-16 and UTF-32, in which a count of bytes or a search for an ASCII mark would mislead."""

import json

HEAD = 2**13
# The control characters that text has no use for.
CONTROLS = bytes(set(range(0x20)) - set(b"\a\b\t\n\v\f\r\x1a\x1b"))


def to_utf8(data: bytes) -> bytes:
    """Text in UTF-16 or UTF-32 as UTF-8. Any other bytes are returned as they are."""
    # Such text has a NUL, or else a mark at its start. Most text is spared the closer look.
    name = (0 in data[:4] or data[:1] >= b"\xfe") and wide_encoding(data)
    return data.decode(name, "replace").encode() if name else data


def wide_encoding(data: bytes) -> str | None:
    """The name of the UTF-16 or UTF-32 encoding in which `data` reads as text, if there is one."""
    name = json.detect_encoding(data).upper()
    if name.startswith("UTF-8"):
        return None
    # Binary data may start in the same way, and so may text with a stray NUL.
    head = data[:HEAD].decode(name, "replace").encode()
    has_bom = name in ("UTF-16", "UTF-32")
    is_text = has_bom or b"\n" in head or head.isascii()
    return name if is_text and head.translate(None, CONTROLS) == head else None
