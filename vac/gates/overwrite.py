"""Gate 3: the write destroys nothing that the file holds, or held earlier in the task."""

from __future__ import annotations

from .. import damage, formats
from ..content import Content, Size
from ..errors import WriteRefused, plural, shown
from ..problem import Problem
from ..proposal import Mode, Proposal

# A file that is smaller than both may shrink freely.
HALVING_LINES, HALVING_BYTES = 4, 1024
LINES_ROOM = 300


def check(proposal: Proposal) -> Problem | None:
    """Return None if nothing is lost, or the problem for which the file is withheld.

    Raises:
        WriteRefused: If the write would destroy content, or the old file cannot be replaced.
    """
    if not proposal.rules.locks:
        return None
    if problem := proposal.obstacle or known_loss(proposal):
        raise proposal.refusal(problem)

    halved = _halved(proposal)
    if halved and _cuts_it_down(proposal):
        raise proposal.refusal(halved)
    _keep_others_lines(proposal)
    # A step that builds on what is left of a required file may yet make up for the loss.
    return halved if proposal.requirement else None


def known_loss(proposal: Proposal) -> Problem | None:
    """Is something lost in a way that models are known for, as to "rest unchanged"?"""
    trusted = proposal.baseline.trusted
    problem = _lost(proposal, proposal.old)
    changed_since = trusted is not proposal.old and not proposal.is_step
    return _lost(proposal, trusted) if changed_since and not problem else problem


def _lost(proposal: Proposal, old: Content | None) -> Problem | None:
    if old is None:
        return None
    new, sent = proposal.new, proposal.added or proposal.new
    # An append in another encoding than the file's must be seen as the mixture that it is.
    convert = new.is_wide and sent.is_wide
    change = damage.Change(
        proposal.slot.path,
        old.utf8 if convert else old.data,
        new.utf8 if convert else new.data,
        append=proposal.mode is Mode.APPEND,
        text=sent.is_text,
        excerpt=not (old.whole and new.whole),
    )
    # It is usually the one in which gate 2 has already found the lines that differ.
    finding = damage.lost(proposal.change if change == proposal.change else change)
    return finding.problem if finding else None


def _halved(proposal: Proposal) -> Problem | None:
    """Is it less than half of the file that is there, or of an earlier version?"""
    if proposal.is_other_tools_own_file or proposal.rules.may_shrink(proposal.slot.path):
        return None
    problem = _under_half_of_any(proposal)
    return None if problem and is_condensed(proposal) else problem


def _under_half_of_any(proposal: Proposal) -> Problem | None:
    good = proposal.baseline.last_good
    if good and (problem := _under_half(proposal.new, good.extent, "Its last good version had")):
        return problem
    if proposal.old and (problem := _under_half(proposal.new, proposal.old.extent, "The file has")):
        return problem
    for size in proposal.baseline.sizes:
        if problem := _under_half(proposal.new, size, "Earlier in this task the file had"):
            return problem
    return None


def is_condensed(proposal: Proposal) -> bool:
    """Whether it halves earlier versions but provably keeps their content, like minified JSON."""
    new, old, baseline = proposal.new, proposal.old, proposal.baseline
    sizes = {*baseline.sizes, *([old.extent] if old else [])}
    halved = {size for size in sizes if is_halved(size, new.extent, is_text=new.is_text)}
    if not halved or not new.whole:
        return False
    at_hand = {each for each in (old, baseline.trusted, baseline.original) if each and each.whole}
    versions = [each for each in at_hand if each.extent in halved]
    if {each.extent for each in versions} != halved:
        return False
    return all(formats.keeps_content(proposal.slot.path, each.data, new.data) for each in versions)


def is_halved(old: Size, new: Size, *, is_text: bool) -> bool:
    """Whether `new` has under half of the bytes of `old` or, as text, of its lines."""
    has_lines = old.lines >= HALVING_LINES
    if (has_lines or old.bytes >= HALVING_BYTES) and 2 * new.bytes < old.bytes:
        return True
    return has_lines and is_text and 2 * new.lines < old.lines


def _under_half(new: Content, old: Size, subject: str) -> Problem | None:
    now = new.extent
    if not is_halved(old, now, is_text=new.is_text):
        return None
    cause = (
        f"{subject} {plural(old.lines, 'line')} and {plural(old.bytes, 'byte')}; this version has "
        f"{plural(now.lines, 'line')} and {plural(now.bytes, 'byte')}, less than half."
    )
    lost_only_line_breaks = 2 * now.bytes >= old.bytes
    whole = "the whole content" + (", with its line breaks" if lost_only_line_breaks else "")
    advice = f"Send {whole}, or stop and report that the file really is shorter."
    return Problem("overwrite", cause, advice)


def _cuts_it_down(proposal: Proposal) -> bool:
    """Whether this write is itself to blame for the loss, and did not only find the file small."""
    if proposal.mode is Mode.EDIT and proposal.old:
        now, before = proposal.new.extent, proposal.old.extent
        return now.bytes < before.bytes or now.lines < before.lines
    return proposal.mode is Mode.WRITE


def _keep_others_lines(proposal: Proposal) -> None:
    """Refuse a model's whole file, once, if it lacks lines that someone else has added."""
    added, old = proposal.baseline.others_lines, proposal.old
    if not added or old is None or proposal.is_step:
        return
    kept = {line.strip() for line in proposal.new.utf8.splitlines()}
    dropped = [line for line in added if line not in kept]
    if not dropped:
        return
    cause = (
        f"Someone else has added {plural(len(dropped), 'line')} to this file, "
        "which this write would drop."
    )
    advice = "Keep them, or send the same again if they really should go."
    quote = b" / ".join(dropped[:LINES_ROOM]).decode(errors="replace") if proposal.may_quote else ""
    problem = Problem("overwrite", cause, advice, shown(quote, LINES_ROOM))
    raise WriteRefused.of(proposal.slot.path, problem, old.sha256)
