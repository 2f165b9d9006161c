"""Gate 3: the write destroys nothing that the file holds, or held earlier in the task."""

from __future__ import annotations

from .. import damage, formats
from ..disk.globs import matches
from ..errors import Problem
from ..proposal import LEAVE_IT, Proposal
from ..read.version import Version


def check(proposal: Proposal) -> Problem | None:
    """Return None if nothing is lost, or the problem for which the file is withheld.

    Raises:
        WriteRefused: If the write would destroy content, or the old file is read-only.
    """
    if not proposal.task.options.locks:
        return None
    if not proposal.is_adoption and proposal.file.is_read_only():
        raise proposal.refusal(Problem("overwrite", "The file is read-only.", LEAVE_IT))
    refuse_known_loss(proposal)

    halved, old, new = _halved(proposal), proposal.old, proposal.new
    # A step that takes nothing away has only found the file small, and may yet make up for that.
    if halved and not (proposal.is_step and new.size >= old.size and new.lines >= old.lines):
        raise proposal.refusal(halved)
    if proposal.request.from_model:
        proposal.request.from_model(proposal)
    return halved if proposal.names else None


def refuse_known_loss(proposal: Proposal) -> None:
    """Raise if something is lost in a way that models are known for, as to "rest unchanged"."""
    new, sent, history = proposal.new, proposal.sent, proposal.history
    olds = [proposal.old]
    if proposal.task.id and not (proposal.is_step or proposal.is_append):
        olds.append(history.last or history.start)
    for old in {each.sha256: each for each in olds if each}.values():
        # An append in another encoding than the file's must be seen as the mixture that it is.
        both = (old.utf8, new.utf8) if new.is_wide and sent.is_wide else (old.data, new.data)
        excerpt = not (old.whole and new.whole)
        change = damage.Change(
            proposal.path, *both, append=proposal.is_append, text=sent.is_text, excerpt=excerpt
        )
        # It is usually the one in which gate 2 has already found the lines that differ.
        if finding := damage.lost(proposal.change if change == proposal.change else change):
            raise proposal.refusal(finding.problem)


def halves(proposal: Proposal) -> dict[Version, str]:
    """Return each version of the file that the new one is less than half of, with words for it."""
    new, (start, found, _, last) = proposal.new, proposal.history
    earlier = dict.fromkeys([start, found, last], "Earlier in this task the file had")
    if start is not found:
        earlier[start] = "Its last good version had"
    versions = (earlier if proposal.task.id else {}) | {proposal.old: "The file has"}
    return {
        old: words
        for old, words in versions.items()
        if old and new.extent.is_under_half_of(old.extent, is_text=new.is_text)
    }


def _halved(proposal: Proposal) -> Problem | None:
    """Is it less than half of a version whose content it does not provably keep?"""
    path, new = proposal.path, proposal.new
    if matches(path, proposal.task.options.allow_shrink) or (
        proposal.request.preview and not proposal.names
    ):
        return None
    for old, words in halves(proposal).items():
        if not (old.whole and new.whole and formats.keeps_content(path, old.data, new.data)):
            breaks = ", with its line breaks" if 2 * new.extent.bytes >= old.extent.bytes else ""
            cause = f"{words} {old.extent}; this version has {new.extent}, less than half."
            advice = f"Send the whole content{breaks}, or stop and report that the file really is shorter."
            return Problem("overwrite", cause, advice, option="allow_shrink")
    return None
