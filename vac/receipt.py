"""The proof of one write."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Receipt:
    """The path returned these bytes after the write. The figures are of the whole file."""

    path: str
    bytes: int
    lines: int
    sha256: str
    verified: bool = field(default=True, init=False)
    delivery_complete: bool = False
