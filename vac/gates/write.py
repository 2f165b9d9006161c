"""Gate 4: the bytes are on disk for good, and the path returns them.

At every instant the path holds the old file or the new one, whole. `LockedFile.replace` writes a
temporary file, syncs it, renames it over the old one, and syncs the folder.
"""

import errno

from ..proposal import Proposal
from ..read.files import pieces_of


def commit(proposal: Proposal) -> None:
    """Make the proposed bytes durable at their path, and read them back.

    Raises:
        OSError: If the disk fails, or the path returns other bytes than were written.
        WriteRefused: If another program has changed the file since the gates looked at it.
    """
    file, data = proposal.file, proposal.new.data
    if proposal.is_adoption:
        file.sync()
        return
    file.replace([data], len(data))
    if b"".join(pieces_of(file.full, len(data) + 1)) != data:
        raise OSError(errno.EIO, "the path returned other bytes than were written")
