"""Gate 2: the content is real, whole, this task's work, and what was asked for."""

from __future__ import annotations

import codecs
import re
import unicodedata
import warnings

from ..content import Content
from ..contract import Check
from ..disk.paths import matches
from ..errors import plural, shown
from ..problem import Problem
from ..proposal import Mode, Origin, Proposal, Requirement
from ..text import wide_encoding
from ..verdict import FAILED, Verdict, judge_3state
from . import usable

# Unicode's categories for controls, blanks, marks, and private or unassigned characters.
INVISIBLE = frozenset(["Cc", "Cf", "Cs", "Co", "Cn", "Zs", "Zl", "Zp", "Mn", "Me"])
BLANK_GLYPHS = frozenset("\u115f\u1160\u2800\u3164\uffa0")
VISIBLE_ASCII = re.compile(rb"[!-~]")
MESSAGE_ROOM = 400

ANEW = "Make it anew for this task, or stop and report that you could not."


def check(proposal: Proposal) -> Problem | None:
    """Return None if the content passes, or the problem for which it is withheld.

    Raises:
        WriteRefused: If it is blank or too large, or is a whole file that has a fault.
    """
    stale = _stale(proposal)
    if stale and proposal.origin is Origin.ADOPTED:
        raise proposal.refusal(stale)
    if problem := _blank(proposal) or _too_large(proposal):
        raise proposal.refusal(problem)
    if not proposal.rules.locks:
        return None

    fault = _too_small(proposal) or usable.damaged(proposal)
    if not fault and (shell := usable.shell(proposal)):
        if shell.may_be_first_part:
            return shell.problem
        fault = shell.problem
    fault = fault or usable.broken(proposal) or _unmet(proposal)
    if fault and not proposal.is_step:
        raise proposal.refusal(fault)
    return fault or stale


def _stale(proposal: Proposal) -> Problem | None:
    """Is it only what was there before the task?"""
    if proposal.origin not in (Origin.MODEL, Origin.ADOPTED):
        return None
    if matches(proposal.slot.path, proposal.rules.allow_same):
        return None
    original = proposal.baseline.original
    if original is None or not proposal.new.says_the_same(original):
        return proposal.baseline.too_old
    if proposal.new.sha256 == original.sha256:
        cause = f"The file has the same {plural(original.size, 'byte')} as when the task began."
    else:
        cause = "But for line ends and blanks, the file is the same as when the task began."
    return Problem("stale", cause, ANEW)


def _blank(proposal: Proposal) -> Problem | None:
    """Is there nothing to see in it, or in the appended part?"""
    empties_a_file = proposal.old and proposal.old.size and proposal.mode is not Mode.APPEND
    if proposal.is_other_tools_own_file and not empties_a_file:
        return None
    if _shows_something(proposal.added or proposal.new):
        return None
    if proposal.added:
        advice = "Send it together with the text that follows."
        return Problem("empty", "The appended part has no visible character.", advice)
    advice = (
        "Send the file's real content. If the file is meant to be empty, such as __init__.py, "
        "put one comment line in it."
    )
    return Problem("empty", "The content has no visible character.", advice)


def _shows_something(content: Content) -> bool:
    if VISIBLE_ASCII.search(content.utf8):
        return True
    if not content.is_text:
        return any(bytes(piece).strip(b"\0") for piece in content.pieces())
    encoding = wide_encoding(content.data) or "utf-8"
    texts = codecs.iterdecode(map(bytes, content.pieces()), encoding, "ignore")
    return any(_is_visible(character) for text in texts for character in set(text))


def _is_visible(character: str) -> bool:
    return unicodedata.category(character) not in INVISIBLE and character not in BLANK_GLYPHS


def _too_large(proposal: Proposal) -> Problem | None:
    size, limit = proposal.new.size, proposal.rules.max_bytes
    if size <= limit or proposal.origin is Origin.ADOPTED:
        return None
    return too_large(size, limit)


def too_large(size: int, limit: int) -> Problem:
    """Return the problem of a file that would be over `max_bytes`."""
    return Problem(
        "too_large",
        f"The file would have {size} bytes, and the limit is {limit}.",
        "Send a version within the limit, or stop and report that the content does not fit.",
    )


def _too_small(proposal: Proposal) -> Problem | None:
    """Is a required file under its least size? Of a file that only grew, the new part counts."""
    needs, new, inherited = proposal.requirement, proposal.new, proposal.baseline.inherited
    if needs is None:
        return None
    if new.size - inherited.bytes < needs.min_bytes:
        has, least = plural(new.size - inherited.bytes, "byte"), needs.min_bytes
    elif needs.min_lines and new.lines - inherited.lines < needs.min_lines and not new.is_binary:
        has, least = plural(new.lines - inherited.lines, "line"), needs.min_lines
    else:
        return None
    whose = "What this task wrote of the file" if inherited.bytes else "The file"
    cause = f"{whose} comes to {has}, and it needs at least {least}."
    return Problem("too_small", cause, "Send the complete content, not an outline.")


def _unmet(proposal: Proposal) -> Problem | None:
    """Does a required file fall short of its `Expect`, or of the developer's own check?"""
    needs = proposal.requirement or Requirement()
    if needs.expectations:
        from .. import expectations  # It brings the parsers, which a list of names does without.

        if problem := expectations.first_unmet(proposal):
            return problem
    for function in needs.checks:
        if problem := _run_check(function, proposal):
            return problem
    return None


def _run_check(function: Check, proposal: Proposal) -> Problem | None:
    with proposal.new.open() as file:
        data = file.read()
    try:
        result = function(data)
    except (Exception, SystemExit) as error:
        result = Verdict(FAILED, f"{type(error).__name__}: {error}")
    verdict = judge_3state(result)
    if verdict:
        return None
    if result is None:
        return _check_gave_no_answer(proposal.slot.path)
    outcome = "failed" if verdict.state == FAILED else "did not confirm the content"
    message = shown(str(verdict.reason), MESSAGE_ROOM).rstrip(".")
    advice = "Correct the content and send the whole file."
    return Problem("check", f"This file's check {outcome}: {message}.", advice)


def _check_gave_no_answer(path: str) -> Problem:
    cause = "This file's check returned None, so it did not confirm the content."
    fix = "A check must return True to pass, even if it raises an error to fail."
    warnings.warn(f"vac: {shown(path)}: {cause} {fix}", RuntimeWarning, stacklevel=1)
    advice = "The fault is in the check, not in your content. Stop, and report that."
    return Problem("check", f"{cause} {fix}", advice)
