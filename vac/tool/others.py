"""Lines that someone else has added to a file, which a model's whole file would drop unseen."""

from __future__ import annotations

from ..errors import Problem, plural, shown
from ..proposal import Proposal
from ..read.text import filled_lines

LINES_ROOM = 300
SEND_AGAIN = "Keep them, or send the same again if they really should go."


class OthersLines:
    """The tool's addition to gate 3, for one task. It remembers what the model has not seen."""

    def __init__(self) -> None:
        self._unseen: dict[str, list[str]] = {}

    def __call__(self, proposal: Proposal) -> None:
        """Refuse, once, a whole file that lacks such lines."""
        task, path, old = proposal.task, proposal.real, proposal.old
        known = task.receipts[path].version if path in task.receipts else proposal.history.found
        if not proposal.receipt and old.is_text and known.whole:
            seen = set(filled_lines(known.data)).difference(self._unseen.get(path, ()))
            self._unseen[path] = [line for line in filled_lines(old.data) if line not in seen]
        if proposal.is_step or not self._unseen.get(path):
            return
        kept, told = set(filled_lines(proposal.new.data)), task.refusals.get(path)
        dropped = [line for line in self._unseen[path] if line not in kept]
        was_told = (
            told
            and told.problem
            and (told.problem.advice, told.stamp) == (SEND_AGAIN, proposal.file.stamp)
        )
        if dropped and not was_told:
            cause = f"Someone else has added {plural(len(dropped), 'line')} that this would drop."
            quote = " / ".join(dropped[:LINES_ROOM]) * proposal.may_quote
            raise proposal.refusal(
                Problem("overwrite", cause, SEND_AGAIN, shown(quote, LINES_ROOM))
            )
        del self._unseen[path]
