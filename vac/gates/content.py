"""Gate 2: the content is real, whole, and what was asked for. `freshness` says if it is new."""

from dataclasses import replace
from typing import Any

from .. import damage, formats
from ..errors import Problem, plural
from ..formats.flaw import ADMITS_NOTHING
from ..proposal import Proposal, too_large
from ..read.change import Change
from . import overwrite

SEND_THE_REST = "Send the rest with append=true, or stop and report that you could not make it."
GO_ON = "Send the rest with append=true, starting exactly where it stops."
IN_PARTS = "If it is too long for one call, send it in parts with more=true."
NEXT_STEPS = {
    "append": "No append can mend that, so start again from the top, with append=false.",
    "edit": "You may also mend that with another edit.",
}


def check(proposal: Proposal) -> Problem | None:
    """Return None if the content passes, or the problem for which it is withheld.

    Raises:
        WriteRefused: If it is blank or too large, or is a whole file that has a fault.
    """
    size, options = proposal.new.size, proposal.task.options
    if problem := _blank(proposal):
        raise proposal.refusal(problem)
    if size > options.max_bytes and not proposal.is_adoption:
        raise proposal.refusal(too_large(size, options.max_bytes))
    if not options.locks:
        return None

    fault = _too_small(proposal) or _unsound(proposal, proposal.change) or _unmet(proposal)
    if fault and fault.reason == "empty" and _is_cut(fault):  # The rest may follow a title.
        return fault if proposal.is_adoption else replace(fault, advice=SEND_THE_REST)
    if fault and not proposal.is_step:
        raise proposal.refusal(fault)
    return fault


def _blank(proposal: Proposal) -> Problem | None:
    """Is there nothing to see in it, or in the appended part?"""
    empties_a_file = proposal.old and not proposal.is_append
    may_be_empty = proposal.request.preview and not (proposal.names or empties_a_file)
    if may_be_empty or proposal.sent.shows_something():
        return None
    if proposal.is_append:
        advice = "Send it together with the text that follows."
        return Problem("empty", "The appended part has no visible character.", advice)
    advice = (
        "Send the file's real content. If the file is meant to be empty, such as __init__.py, "
        "put one comment line in it."
    )
    return Problem("empty", "The content has no visible character.", advice)


def _too_small(proposal: Proposal) -> Problem | None:
    """Is a required file under its least size? Of a file that only grew, the new part counts."""
    contract, new, inherited = proposal.task.contract, proposal.new, proposal.inherited
    size, lines = new.size - inherited.bytes, new.extent.lines - inherited.lines
    demands: list[Any] = [contract, *contract.expected(proposal.path)]
    for asked in demands if proposal.names else ():
        if size < asked.min_bytes:
            has, least = plural(size, "byte"), asked.min_bytes
        elif lines < asked.min_lines and not new.is_binary:
            has, least = plural(lines, "line"), asked.min_lines
        else:
            continue
        whose = "What this task wrote of the file" if inherited.bytes else "The file"
        cause = f"{whose} comes to {has}, and it needs at least {least}."
        return Problem("too_small", cause, "Send the complete content, not an outline.")
    return None


def _unsound(proposal: Proposal, change: Change) -> Problem | None:
    """Does a rule on damage object, or the parser for its format? Or to the file inside a `.gz`?"""
    names, request = proposal.names, proposal.request
    flaw = damage.malformed(change, bool(names), bool(request.from_model or request.preview))
    if not flaw and (flaw := proposal.flaw):
        if formats.is_excused(change.new, flaw, proposal.history.must_differ_from):
            return None
        overwrite.refuse_known_loss(proposal)  # That may explain why.
    if not flaw:
        inside = names and change.new.unpacked
        return _unsound(proposal, inside) if inside else None
    expected = proposal.task.contract.expected(proposal.path)
    if flaw.option == ADMITS_NOTHING and any(each.min_rows == 0 for each in expected):
        return None
    return _with_next_step(proposal, flaw)


def _is_cut(problem: Problem) -> bool:
    return isinstance(problem, formats.Flaw) and problem.kind is formats.Kind.CUT


def _with_next_step(proposal: Proposal, problem: Problem) -> Problem:
    """A problem's own advice is for a whole file, however that is made. Steps need other words."""
    request, is_cut = proposal.request, _is_cut(problem) and problem.reason != "empty"
    step = NEXT_STEPS.get(request.how, IN_PARTS if is_cut and request.from_model else "")
    advice = GO_ON if is_cut and request.how == "append" else f"{problem.advice} {step}".rstrip()
    return problem if proposal.new.is_binary else replace(problem, advice=advice)


def _unmet(proposal: Proposal) -> Problem | None:
    """Does a required file fall short of its `Expect`, or of the developer's own check?"""
    contract = proposal.task.contract
    if not (proposal.names and (contract.expect or contract.checks)):
        return None
    from ..expectations import first_unmet  # A list of names does without their parsers.

    return first_unmet(contract, proposal.task.root, proposal.change.new, proposal.history[:3])
