"""Gate 2: the content is real, whole, and what was asked for. `freshness` says if it is new."""

from dataclasses import replace
from typing import Any

from .. import damage, formats
from ..errors import Problem, plural
from ..proposal import Proposal, too_large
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

    fault = _too_small(proposal) or _damaged(proposal)
    if not fault and (shell := _hollow(proposal)):
        if shell.may_be_first_part:
            return (
                shell.problem
                if proposal.is_adoption
                else replace(shell.problem, advice=SEND_THE_REST)
            )
        fault = _with_next_step(proposal, shell.problem)
    fault = fault or _broken(proposal) or _unmet(proposal)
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


def _damaged(proposal: Proposal) -> Problem | None:
    """Did something of the conversation come into the text, or did its end not arrive?"""
    finding = damage.in_write(
        proposal.change, proposal.new, proposal.last_whole, required=bool(proposal.names)
    )
    return _with_next_step(proposal, finding.problem) if finding else None


def _hollow(proposal: Proposal) -> damage.Shell | None:
    """Has a required file nothing in it? The contract may admit an empty table or list."""
    shell = damage.shell(proposal.change) if proposal.names else None
    expected = proposal.task.contract.expected(proposal.path) if shell and shell.has_no_rows else ()
    return None if any(each.min_rows == 0 for each in expected) else shell


def _broken(proposal: Proposal) -> Problem | None:
    """Does the parser for its format object? A rule of gate 3 may explain why, and then speaks."""
    flaw, earlier = proposal.flaw, proposal.history.must_differ_from
    if not flaw or formats.is_excused(proposal.path, flaw, earlier, proposal.task.limits):
        return None
    overwrite.refuse_known_loss(proposal)
    return _with_next_step(proposal, flaw)


def _with_next_step(proposal: Proposal, problem: Problem) -> Problem:
    """A problem's own advice is for a whole file, however that is made. Steps need other words."""
    is_cut = isinstance(problem, formats.Flaw) and problem.kind is formats.Kind.CUT
    request = proposal.request
    step = NEXT_STEPS.get(request.how, IN_PARTS if is_cut and request.from_model else "")
    advice = GO_ON if is_cut and request.how == "append" else f"{problem.advice} {step}".rstrip()
    return problem if proposal.new.is_binary else replace(problem, advice=advice)


def _unmet(proposal: Proposal) -> Problem | None:
    """Does a required file fall short of its `Expect`, or of the developer's own check?"""
    contract = proposal.task.contract
    if not (proposal.names and (contract.expect or contract.checks)):
        return None
    from ..expectations import File, first_unmet  # A list of names does without their parsers.

    file = File(proposal.task.root, proposal.path, proposal.new, *proposal.history[:3])
    return first_unmet(contract, file)
