"""How much a verified claim says, from 0 to 1. Nothing is paid for twice.

docs/claims.md gives the formula.
"""

from __future__ import annotations

from collections.abc import Hashable
from decimal import Decimal

from .finding import Finding
from .target import File

DIGITS = 3
FULL_VARIETY = 10
FULL_FIGURES = 3
SAMPLE_PIECES, SAMPLE_PIECE = 256, 2**10
NEARBY = 2**14
SHINGLE = 6
FILLER = b"\0 \t\r\n"


def variety(content: bytes) -> float:
    """0 for padding, and 1 for content with more than FULL_VARIETY different bytes."""
    return min(1.0, max(0, len(set(content)) - 1) / FULL_VARIETY)


def figures(value: Decimal, tolerance: Decimal = Decimal(0)) -> float:
    """0 for zero, and 1 for a number that is pinned to FULL_FIGURES significant digits."""
    digits = len("".join(map(str, value.as_tuple().digits)).strip("0"))
    if tolerance:
        digits = min(digits, max(0, value.adjusted() - tolerance.adjusted()))
    return min(1.0, digits / FULL_FIGURES)


def rarity(file: File, start: int, end: int) -> float:
    """One over the number of times that the file holds these bytes of it.

    A large file is not searched for each claim. The surroundings are, and a sample of the rest.
    """
    data, content = file.data, file.data[start:end]
    sample = file.view(_sample)
    if sample is data:
        return 1 / data.count(content)
    near = data.count(content, max(0, start - NEARBY), end + NEARBY)
    # One hit in the sample may be the claim's own.
    elsewhere = max(0, sample.count(content) - 1) * len(data) / len(sample)
    return 1 / (near + elsewhere)


def _sample(file: File) -> bytes:
    data, step = file.data, file.size // SAMPLE_PIECES
    if step <= SAMPLE_PIECE:
        return data
    return b"".join(data[at : at + SAMPLE_PIECE] for at in range(0, len(data), step))


class Credit:
    """What the claims so far have said about one set of files."""

    def __init__(self) -> None:
        self._facts: set[Hashable] = set()
        self._shingles: set[bytes] = set()
        self._said = bytearray()

    def earn(self, finding: Finding) -> float:
        """The finding's weight, less the share of it that earlier ones have earned."""
        fact = finding.detail if finding.fact is None else finding.fact
        if fact in self._facts:
            return 0.0
        self._facts.add(fact)
        return round(min(1.0, finding.weight) * self._novelty(finding.content), DIGITS)

    def _novelty(self, content: bytes) -> float:
        if not content:
            return 1.0
        # Without filler and case, UTF-16 and a quotation wrapped anew repeat the same shingles.
        content = content.translate(None, FILLER).lower()
        shingles = {content[at : at + SHINGLE] for at in range(len(content) - SHINGLE + 1)}
        if shingles:
            novelty = len(shingles - self._shingles) / len(shingles)
        else:
            novelty = float(content not in self._said)
        self._shingles |= shingles
        self._said += content + b"\0"
        return novelty
