"""Gate 4: the bytes are on disk for good, and the path returns them.

At every instant the path holds the old file or the new one, whole. `LockedFile.replace` has the
steps: write a temp file, sync it, rename it over the old one, sync the folder, and read it back.
"""

from __future__ import annotations

from ..disk.file import LockedFile
from ..proposal import Origin, Proposal


def commit(file: LockedFile, proposal: Proposal) -> None:
    """Make the proposed bytes durable at the path of `file`.

    Raises:
        OSError: If the disk fails, or the path returns other bytes than were written.
        WriteRefused: If another program has changed the file since the gates looked at it.
    """
    if proposal.origin is Origin.ADOPTED:
        file.sync()
    else:
        file.replace(proposal.new.pieces(), proposal.new.size)
