"""The part of gate 2 that reads the content: is it damaged, a shell, or not what its name says?"""

from __future__ import annotations

import codecs
from dataclasses import replace

from .. import damage, formats
from ..content import Content, opened
from ..problem import Problem
from ..proposal import Mode, Origin, Proposal
from ..text import wide_encoding
from . import overwrite

SEND_THE_REST = "Send the rest with append=true, starting exactly where it stops."


def damaged(proposal: Proposal) -> Problem | None:
    """Did something of the conversation come into the text, or did its end not arrive?"""
    required = proposal.must_be_whole
    if required and _ends_inside_a_wide_character(proposal.new):
        cause = "The text looks cut off: it stops in the middle of a character."
        return Problem("malformed", cause, "Send the whole file.")
    finding = damage.malformed(proposal.change, required=required)
    if finding is None and required and not proposal.new.whole:
        finding = _found_inside(proposal)
    return finding.problem if finding else None


def shell(proposal: Proposal) -> damage.Shell | None:
    """Has a required file nothing in it? The contract may admit an empty table or list."""
    if proposal.requirement is None or not (found := damage.shell(proposal.change)):
        return None
    may_be_empty = any(expect.min_rows == 0 for expect in proposal.requirement.expectations)
    return None if found.has_no_rows and may_be_empty else found


def broken(proposal: Proposal) -> Problem | None:
    """Does the parser for the file's format object?

    Raises:
        WriteRefused: If a rule of gate 3 explains why, as for line numbers in source code.
    """
    flaw = proposal.flaw
    if flaw is None:
        return None
    with opened(proposal.baseline.original) as sealed:
        if sealed and formats.is_excused(proposal.slot.path, flaw, sealed, proposal.limits):
            return None
    if loss := overwrite.known_loss(proposal):
        raise proposal.refusal(loss)
    return replace(flaw, advice=_next_step(proposal, flaw))


def _next_step(proposal: Proposal, flaw: formats.Flaw) -> str:
    """The format's own advice is for a whole file. After a step, another step may do."""
    is_cut = flaw.kind is formats.Kind.CUT
    if proposal.origin is Origin.ADOPTED or not proposal.new.is_text:
        return flaw.advice
    if proposal.mode is Mode.EDIT:
        return "Mend that with another edit, or send the whole file."
    if proposal.mode is Mode.APPEND:
        return SEND_THE_REST if is_cut else f"{flaw.advice} {damage.START_OVER}"
    if is_cut and proposal.origin is Origin.MODEL:
        return f"{flaw.advice} If it is too long for one call, send it in parts with more=true."
    return flaw.advice


def _found_inside(proposal: Proposal) -> damage.Finding | None:
    """Search a file that is too large to hold. What its old version had too is not new damage."""
    from ..damage import large

    with proposal.new.open() as new, opened(proposal.baseline.whole) as old:
        return large.malformed(proposal.slot.path, new, old)


def _ends_inside_a_wide_character(content: Content) -> bool:
    encoding = wide_encoding(content.data)
    if encoding is None:
        return False
    decoder = codecs.getincrementaldecoder(encoding)("ignore")
    for piece in content.pieces():
        decoder.decode(bytes(piece))
    undecoded, _ = decoder.getstate()
    return bool(undecoded)
