"""Searching a file that is too large to hold for the damage that may be in any line."""

from collections.abc import Iterator

from ..formats.flaw import Flaw
from ..read.change import Change, File
from ..read.text import as_text
from ..read.version import Version
from . import first

PIECE = 2**20


def find(change: Change) -> Flaw | None:
    """Return the first damage in the new file, but for a passage that the old one has too."""
    old, flaws = change.old, list(_flaws(change.new))
    known = {each.quote for each in _flaws(old)} if flaws and old and old.version.can_open else ()
    return next((each for each in flaws if each.quote not in known), None)


def _flaws(file: File) -> Iterator[Flaw]:
    lines, in_quotes = 0, False
    with as_text(file.version.open(), errors="replace") as stream:
        while text := stream.read(PIECE) + stream.readline(PIECE):
            text = '"' * in_quotes + text  # A table's field may go on in the next piece.
            piece = Change(file.path, None, Version(text.encode()))
            piece.new.lines_before, lines = lines, lines + text.count("\n")
            in_quotes = file.kind.family == "table" and text.count('"') % 2 == 1
            if flaw := first(piece, "in any line"):
                yield flaw
