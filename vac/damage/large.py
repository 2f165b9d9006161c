"""Searches a file that is too large to hold for the damage that may be in any line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

from ..formats.table_layout import as_text
from . import kinds
from .change import Change
from .encoding import is_readable
from .findings import Finding
from .rules import MALFORMED, for_kind

PIECE = 2**20


def malformed(
    path: str, new: BinaryIO, old: BinaryIO | None = None, *, piece_size: int = PIECE
) -> Finding | None:
    """The first damage in `new`. A passage that the `old` version has too is passed over."""
    known: set[str] | None = None
    for finding in _findings(path, new, piece_size):
        if known is None:
            earlier = _findings(path, old, piece_size) if old else ()
            known = {each.problem.quote for each in earlier}
        if finding.problem.quote not in known:
            return finding
    return None


def _findings(path: str, stream: BinaryIO, size: int) -> Iterator[Finding]:
    for piece in _pieces(path, stream, size):
        if not is_readable(piece):
            return
        for rule in for_kind(MALFORMED, piece.kind):
            if rule.by_line and (problem := rule.test(piece)):
                yield Finding(rule.name, problem)


def _pieces(path: str, stream: BinaryIO, size: int) -> Iterator[Change]:
    """The text in pieces that end where lines do. A table's open quote is carried over."""
    line, in_quotes = 1, False
    with as_text(stream) as text:
        while data := (text.read(size) + text.readline(size)).encode(errors="surrogateescape"):
            piece = Change(path, None, b'"' * in_quotes + data, text=False, first_line=line).plain()
            yield piece
            line += data.count(b"\n")
            in_quotes = piece.kind in kinds.TABLE and piece.new.count(b'"') % 2 == 1
