"""The proof of one write."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Receipt:
    """Proof that a file was synced, and that its path then returned these bytes.

    Attributes:
        path: The file, relative to the root.
        bytes: The size of the whole file, also after an append or an edit.
        lines: Its number of lines. An unfinished last line counts.
        sha256: Its hash, in hexadecimal.
        verified: Always true. A write that cannot be verified raises instead.
        delivery_complete: True only if an audit of the whole task passed at that moment.
        withheld: None, or why the file does not count as delivered although it is written.
    """

    path: str
    bytes: int
    lines: int
    sha256: str
    verified: bool = True
    delivery_complete: bool = False
    withheld: str | None = None
