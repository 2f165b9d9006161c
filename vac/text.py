"""UTF-16 and UTF-32, in which a count of bytes or a search for an ASCII mark would mislead."""

import codecs

HEAD = 2**13
REPLACEMENT = "\ufffd".encode()
CONTROLS = bytes(set(range(0x20)) - set(b"\a\b\t\n\v\f\r\x1a\x1b"))
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
BOMS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_MARKED = tuple(BOMS)


def to_utf8(data: bytes) -> bytes:
    """UTF-16 and UTF-32 as UTF-8, so that rules written for ASCII marks can read them."""
    name = wide_encoding(data)
    return data.decode(name, "replace").encode() if name else data


def wide_encoding(data: bytes) -> str | None:
    """The name of the UTF-16 or UTF-32 encoding in which `data` reads as text."""
    if data.startswith(_MARKED):
        name = next(name for mark, name in BOMS.items() if data.startswith(mark))
    elif data.find(0, 0, HEAD) < 0 or not (name := _unmarked(data[:HEAD])):
        return None
    text = data[:HEAD].decode(name, "replace").encode()
    return name if text.translate(None, CONTROLS) == text and REPLACEMENT not in text[:-3] else None


def _unmarked(head: bytes) -> str:
    """Without a BOM, UTF-16 shows in its ASCII: most of the text, or else its line ends."""
    for name, high in ("UTF-16-LE", head[1::2]), ("UTF-16-BE", head[::2]):
        line_ends = head.decode(name, "replace").count("\n")
        if 2 * high.count(0) > len(high) or 2 * line_ends > head.count(b"\n") - line_ends:
            return name
    return ""
