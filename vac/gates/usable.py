"""The part of gate 2 that reads the content: is it damaged, a shell, or not what its name says?"""

from __future__ import annotations

import codecs
from contextlib import ExitStack
from typing import BinaryIO

from .. import damage, formats
from ..content import Content
from ..problem import Problem
from ..proposal import Mode, Proposal
from ..text import wide_encoding
from . import overwrite


def damaged(proposal: Proposal) -> Problem | None:
    """Did something of the conversation come into the text, or did its end not arrive?"""
    required = proposal.requirement is not None
    if required and _ends_inside_a_wide_character(proposal.new):
        cause = "The text looks cut off: it stops in the middle of a character."
        return Problem("malformed", cause, "Send the whole file.")
    finding = damage.malformed(_change(proposal), required=required)
    if finding is None and required and not proposal.new.whole:
        finding = _found_inside(proposal)
    return finding.problem if finding else None


def shell(proposal: Proposal) -> damage.Shell | None:
    """Has a required file nothing in it? The contract may admit an empty table or list."""
    if proposal.requirement is None or not (found := damage.shell(_change(proposal))):
        return None
    may_be_empty = any(expect.min_rows == 0 for expect in proposal.requirement.expectations)
    return None if found.has_no_rows and may_be_empty else found


def broken(proposal: Proposal) -> Problem | None:
    """Does the parser for the file's format object?

    Raises:
        WriteRefused: If a rule of gate 3 explains why, as for line numbers in source code.
    """
    baseline = proposal.baseline
    with ExitStack() as streams:
        flaw = formats.judge(
            proposal.slot.path,
            streams.enter_context(proposal.new.open()),
            required=proposal.requirement is not None,
            before=_opened(baseline.whole, streams),
            sealed=_opened(baseline.original, streams),
            limits=proposal.limits,
        )
    if flaw and (loss := overwrite.known_loss(proposal)):
        raise proposal.refusal(loss)
    return flaw


def _change(proposal: Proposal) -> damage.Change:
    new, whole = proposal.new, proposal.baseline.whole
    return damage.Change(
        proposal.slot.path,
        whole.utf8 if whole else None,
        new.utf8,
        append=proposal.mode is Mode.APPEND,
        text=new.is_text or (proposal.added or new).is_text,
        excerpt=not new.whole,
    )


def _found_inside(proposal: Proposal) -> damage.Finding | None:
    """Search a file that is too large to hold. What its old version had too is not new damage."""
    path = proposal.slot.path
    with ExitStack() as streams:
        new = streams.enter_context(proposal.new.open())
        return damage.malformed_inside(path, new, _opened(proposal.baseline.whole, streams))


def _opened(content: Content | None, streams: ExitStack) -> BinaryIO | None:
    """Return a stream of an earlier version, or None if it was not kept."""
    try:
        return streams.enter_context(content.open()) if content else None
    except FileNotFoundError:
        return None


def _ends_inside_a_wide_character(content: Content) -> bool:
    encoding = wide_encoding(content.data)
    if encoding is None:
        return False
    decoder = codecs.getincrementaldecoder(encoding)("ignore")
    for piece in content.pieces():
        decoder.decode(bytes(piece))
    undecoded, _ = decoder.getstate()
    return bool(undecoded)
