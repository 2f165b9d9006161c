"""The proof of one write."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Receipt:
    """The path returned these bytes after the write. The figures are of the whole file."""

    path: str
    bytes: int
    lines: int
    sha256: str
    verified: bool = True
    delivery_complete: bool = False
