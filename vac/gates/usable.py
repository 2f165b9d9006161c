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

SEND_THE_REST = "Send the rest with append=true, or stop and report that you could not make it."
GO_ON = "Send the rest with append=true, starting exactly where it stops."
START_OVER = "No append can mend that, so start again from the top, with append=false."
EDIT_AGAIN = "You may also mend that with another edit."
IN_PARTS = "If it is too long for one call, send it in parts with more=true."


def damaged(proposal: Proposal) -> Problem | None:
    """Did something of the conversation come into the text, or did its end not arrive?"""
    required = proposal.must_be_whole
    if required and _ends_inside_a_wide_character(proposal.new):
        cause = "The text looks cut off: it stops in the middle of a character."
        return Problem("malformed", cause, "Send the whole file.")
    finding = damage.malformed(proposal.change, required=required)
    if finding is None and required and not proposal.new.whole:
        finding = _found_inside(proposal)
    return _with_next_step(proposal, finding.problem) if finding else None


def shell(proposal: Proposal) -> damage.Shell | None:
    """Has a required file nothing in it? The contract may admit an empty table or list."""
    if proposal.requirement is None or not (found := damage.shell(proposal.change)):
        return None
    may_be_empty = any(expect.min_rows == 0 for expect in proposal.requirement.expectations)
    if found.has_no_rows and may_be_empty:
        return None
    if found.may_be_first_part and proposal.origin is not Origin.ADOPTED:
        return replace(found, problem=replace(found.problem, advice=SEND_THE_REST))
    return replace(found, problem=_with_next_step(proposal, found.problem))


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
    return _with_next_step(proposal, flaw)


def _with_next_step(proposal: Proposal, problem: Problem) -> Problem:
    """A problem's own advice is for a whole file, however that is made. Steps need other words."""
    if proposal.origin is Origin.ADOPTED or proposal.new.is_binary:
        return problem
    is_cut = isinstance(problem, formats.Flaw) and problem.kind is formats.Kind.CUT
    advice = problem.advice
    if proposal.mode is Mode.EDIT:
        advice = f"{advice} {EDIT_AGAIN}"
    elif proposal.mode is Mode.APPEND:
        advice = GO_ON if is_cut else f"{advice} {START_OVER}"
    elif is_cut and proposal.origin is Origin.MODEL:
        advice = f"{advice} {IN_PARTS}"
    return replace(problem, advice=advice)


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
