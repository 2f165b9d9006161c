"""Gate 3: the write destroys nothing that the file holds, or held earlier in the task."""

from .. import damage, formats
from ..disk.globs import admits
from ..errors import Problem
from ..proposal import LEAVE_IT, Proposal
from ..read.change import Change

SEND_IT_WHOLE = "Send the whole content, with its line breaks, or report that it really is shorter."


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
    olds, earlier = [proposal.old], proposal.history.last or proposal.history.start
    is_whole_file = proposal.task.id and not (proposal.is_step or proposal.is_append)
    if is_whole_file and earlier.sha256 != proposal.old.sha256:
        olds.append(earlier)
    for old in filter(None, olds):
        change = proposal.change  # Gate 2 has already found the lines that differ in this one.
        if old is not proposal.last_whole:
            change = Change(proposal.path, old, proposal.new, proposal.sent)
        if flaw := damage.lost(change):
            raise proposal.refusal(flaw)


def _halved(proposal: Proposal) -> Problem | None:
    """Is it less than half of a version whose content it does not provably keep?"""
    path, new, (start, found, _, last) = proposal.path, proposal.new, proposal.history
    is_free = proposal.request.preview and not proposal.names
    for old in [start, found, last, proposal.old] if proposal.task.id else [proposal.old]:
        if not (old and new.extent.is_under_half_of(old.extent, is_text=new.is_text)):
            continue
        may_shrink = is_free or admits(path, proposal.task.options.allow_shrink)
        proposal.is_condensed = may_shrink or formats.keeps_all(Change(path, old, new))
        if not proposal.is_condensed:
            had = "has" if old.sha256 == proposal.old.sha256 else "had"
            cause = f"The file {had} {old.extent}; this version has {new.extent}, less than half."
            return Problem("overwrite", cause, SEND_IT_WHOLE, option="allow_shrink")
    return None
