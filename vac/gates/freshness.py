"""The part of gate 2 that asks whether a required file is this task's work.

It is if the task wrote it, and it is new. `allow_same` lifts the second test, and never the first.
What a program hands to `write_and_verify` passes both.
"""

import os
from typing import Any

from ..disk.globs import matches
from ..errors import Problem, shown
from ..proposal import Proposal
from ..task import FileHistory

ANEW = "Make it anew for this task, or stop and report that you could not."


def check(proposal: Proposal, older_copy: Any) -> Problem | None:
    """Return None if it is this task's work, or the problem for which a model's file is withheld.

    `older_copy` names an older file that has the same bytes as a version, if a ledger knows one.

    Raises:
        WriteRefused: If a file to adopt is not this task's work.
    """
    is_adoption = proposal.is_adoption
    problem = _not_written(proposal) if is_adoption else None
    must_be_new = is_adoption or (proposal.request.from_model and proposal.task.options.locks)
    if must_be_new and not (problem or matches(proposal.path, proposal.task.options.allow_same)):
        cause = _unchanged(proposal) or (is_adoption and _older(proposal, older_copy))
        problem = Problem("stale", cause, ANEW, option="allow_same") if cause else None
    if problem and is_adoption:
        raise proposal.refusal(problem)
    return problem


def _not_written(proposal: Proposal) -> Problem | None:
    """Is it absent, unfinished, as the task found it, or as a try that failed left it?"""
    from ..sandbox.writers import writer_of  # Only an adoption has to look at other processes.

    new, file = proposal.new, proposal.file
    if file.stat is None:
        return Problem("empty", "There is no file at this path.", "Write it.")
    # A database stays open for as long as its program runs, and is whole between transactions.
    if not new.data.startswith(b"SQLite format 3") and (writer := writer_of(file.full)):
        cause = f"The file is still being written, by {shown(writer)}."
        return Problem("invalid", cause, "Wait until that has finished, and has closed it.")
    event = proposal.task.not_its_work.get((proposal.real, file.stamp))
    if event is None or (event.version and event.version.sha256 != new.sha256):
        return None
    return event.problem or Problem("stale", "The file is as it was when the task began.", ANEW)


def _unchanged(proposal: Proposal) -> str | None:
    _, found, stale, _ = proposal.history
    when = "when the task began" if stale is found else "before the last task, which failed"
    is_same = stale and proposal.new.says_the_same(stale)
    return f"The file says the same as {when}." if is_same else None


def _older(proposal: Proposal, older_copy: Any) -> str | None:
    """Is it a copy of an older file, or in a place where the task could not see an old one?"""
    task, real, name, new = proposal.task, proposal.real, proposal.names[0], proposal.new
    copy = (older_copy and older_copy(real, new)) or task.found_by_hash.get(new.sha256, real)
    if copy != real and new:
        return f"The file is the same as {shown(copy)}, which is older than this task."
    # Sealing looked only where the required names led then, and for a bare name only at the top.
    is_match = "*" in name and not os.path.islink(f"{task.root}/{proposal.path}")
    is_in_place = real.lower() == task.contract.path_of(name).lower()
    if is_match or is_in_place or real in task.noted["links"]:
        return None
    in_new_folder = "/" in real and real.partition("/")[0] not in task.noted["folders"]
    would_know = task.options.watch or in_new_folder or real in task.receipts
    if would_know and not task.files.get(real, FileHistory()).found:
        return None
    return "The file is in a subfolder, or is a link, and may be older than this task."
