"""The part of gate 2 that asks whether a required file is this task's work.

It is if the task wrote it, and it is new. `allow_same` lifts the second test, and never the first.
What a program hands to `write_and_verify` passes both.
"""

from typing import Any

from ..disk.globs import admits, matches
from ..errors import Problem, shown
from ..proposal import Proposal
from ..task import FileHistory

ANEW = "Make it anew for this task, or stop and report that you could not."
OUT_OF_SIGHT = "The file is in a subfolder, or is a link, and may be older than this task."


def check(proposal: Proposal, older_copy: Any) -> Problem | None:
    """Return None if it is this task's work, or the problem for which a model's file is withheld.

    `older_copy` is the ledger's function of that name, if there is a ledger.

    Raises:
        WriteRefused: If a file to adopt is not this task's work.
    """
    is_adoption, options = proposal.is_adoption, proposal.task.options
    if is_adoption and (problem := _not_written(proposal)):
        raise proposal.refusal(problem)
    must_be_new = is_adoption or (proposal.request.from_model and options.locks)
    if not must_be_new or admits(proposal.path, options.allow_same):
        return None
    cause = _unchanged(proposal) or (is_adoption and _copied(proposal, older_copy))
    problem = Problem("stale", cause, ANEW, option="allow_same") if cause else None
    if problem and is_adoption:
        raise proposal.refusal(problem)
    return problem


def _not_written(proposal: Proposal) -> Problem | None:
    """Is it absent, unfinished, as the task found it, or as a try that failed left it?"""
    from ..sandbox.writers import still_writing  # Only an adoption looks at other processes.

    new, file = proposal.new, proposal.file
    if file.stat is None:
        return Problem("empty", "There is no file at this path.", "Write it.")
    if writer := still_writing(file.full):
        cause = f"The file is still being written, by {shown(writer)}."
        return Problem("invalid", cause, "Wait until that has finished, and has closed it.")
    event = proposal.task.not_its_work.get(file.stamp)
    if event and (not event.version or event.version.sha256 == new.sha256):
        return event.problem or Problem("stale", "The file is as it was when the task began.", ANEW)
    return None if _would_know_if_older(proposal) else Problem("stale", OUT_OF_SIGHT, ANEW)


def _would_know_if_older(proposal: Proposal) -> bool:
    """Whether a required file is where sealing looked, or is new for another reason.

    Sealing looked only where the required names led then: for a bare name, at the top.
    """
    task, real, name = proposal.task, proposal.real, proposal.names[0]
    place = proposal.path if "*" in name else task.contract.path_of(name)
    links = task.noted["links"]
    if real.lower() == place.lower() or real in links or matches(real, links, exact=True):
        return True
    in_new_folder = "/" in real and real.partition("/")[0] not in task.noted["folders"]
    was_seen = task.options.watch or in_new_folder or real in task.receipts
    return was_seen and not task.files.get(real, FileHistory()).found


def _unchanged(proposal: Proposal) -> str | None:
    _, found, earlier, _ = proposal.history
    when = "when the task began" if earlier is found else "before the last task, which failed"
    is_same = earlier and proposal.new.says_the_same(earlier)
    return f"The file says the same as {when}." if is_same else None


def _copied(proposal: Proposal, older_copy: Any) -> str | None:
    real, new, known = proposal.real, proposal.new, proposal.task.older_by_hash
    copy = (older_copy and older_copy(real, new)) or known.get(new.sha256, real)
    is_a_copy = new and copy != real
    return f"The file is the same as {shown(copy)}, which is older." if is_a_copy else None
