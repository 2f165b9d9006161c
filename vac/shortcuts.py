"""Two shortcuts to the figures of a large write. Without them it is the same, only slower."""

from __future__ import annotations

import hashlib
import threading
from contextlib import suppress

from .content import Content
from .proposal import Proposal


def take_figures_early(proposal: Proposal) -> None:
    """Fill in the hash and the number of lines that `proposal.new` would otherwise work out."""
    new, old = proposal.new, proposal.baseline.whole
    with suppress(RuntimeError):  # No thread can be had.
        threading.Thread(target=_hash, args=[new]).start()
    if old and old.whole and not (old.is_wide or new.is_wide):
        start, old_end, new_end = proposal.change.span
        gained = new.data.count(b"\n", start, new_end) - old.data.count(b"\n", start, old_end)
        new.line_ends = old.line_ends + gained


def _hash(content: Content) -> None:
    # hashlib lets go of the GIL. Whoever needs the hash before this is done works it out too.
    content.sha256 = hashlib.sha256(content.data).hexdigest()
