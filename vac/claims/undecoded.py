"""What can be told of text with bytes that could not be decoded, which stand as lone surrogates."""

from __future__ import annotations

import re

CAUSE = 'has bytes that could not be decoded; give the file\'s encoding, as "encoding": "cp1252"'
UNKNOWN = re.compile("[\udc80-\udcff]")
OTHER_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # JSON can spell these.
SECOND_BYTE = re.compile("(?<=[\udc81-\udcfe])[@-~]")
TWO_BYTES = re.compile(rb"[\x81-\xfe][\x40-\xfe]")
# An unknown byte may also stand for a space, a quotation mark, a hyphen or an ellipsis.
UNCERTAIN = re.compile(rb"""[\x80-\xff\s'"-]+|\.\.\.""")


def within(text: str) -> bool:
    return not text.isascii() and bool(UNKNOWN.search(text))


def replaced(text: str) -> str:
    """The text as it can be printed."""
    return UNKNOWN.sub("\ufffd", text)


def may_be_second_byte(text: str, at: int) -> bool:
    """Whether this ASCII character may be half of a letter in GBK, Big5 or Shift-JIS."""
    return bool(SECOND_BYTE.match(text, at))


def outline(text: str) -> str:
    """The part of a known text that is spelt with the same bytes in every encoding."""
    return _certain(text.encode("ascii", "ignore"))


def outlines(text: str) -> set[str]:
    """The outline of a text with unknown bytes, if its letters take one byte and if two."""
    data = OTHER_SURROGATE.sub("", text).encode("utf-8", "surrogateescape")
    return {_certain(data), _certain(TWO_BYTES.sub(b"", data))}


def may_be(text: str, known: str) -> bool:
    """Whether `text`, from a file with unknown bytes, may be `known` in the right encoding.

    It need not have one itself: some letters of GBK are valid UTF-8 by chance.
    """
    return not text.isascii() and outline(known).lower() in map(str.lower, outlines(text))


def _certain(data: bytes) -> str:
    return UNCERTAIN.sub(b"", data).decode("ascii")
