"""What a reader raises, and the problem that it becomes."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass
from enum import Enum

from ..errors import Problem, Reason, shown

MAX_MESSAGE = 160
# Parsers quote names and values from the file. Punctuation and keywords give nothing away.
QUOTED = r"""(?<!\w)(['"])(?:\\.|(?!\1)[^\\])*\1"""
KEYWORDS = {*keyword.kwlist, "print", "exec"}
PUNCTUATION = r"\W*(?:\\\w)?\W*|'<[a-z ]+>'"

RESEND = "Send the whole file."
CORRECT = "Correct that, and send the whole file."
REMAKE = (
    "Make the file with a program that writes this format, and let it finish. If you cannot run "
    "one, stop and report that."
)
REDUCE = "Make it smaller or flatter, or stop and report that it cannot be checked."


class Kind(Enum):
    """How a file falls short of its format."""

    CUT = "cut"  # It is the start of a file that could be whole.
    INVALID = "invalid"
    EMPTY = "empty"  # It is whole, but holds nothing.
    TOO_LARGE = "too_large"  # It is past a limit, so it was not read to its end.


@dataclass(frozen=True, eq=False, repr=False)  # Those two would only slow the import.
class Flaw(Problem):
    """A problem with a file's format."""

    kind: Kind = Kind.INVALID


class Fault(Exception):
    """A reader's objection.

    `what` is a clause with none of the file's text. `line` and `column` count from 1, and are 0
    where there is none. `advice` takes the place of the usual advice for this kind of fault.
    """

    def __init__(
        self, kind: Kind, what: str, line: int = 0, column: int = 0, *, advice: str = ""
    ) -> None:
        super().__init__(what)
        self.kind, self.what, self.advice = kind, what, advice
        self.line, self.column = line, column

    @classmethod
    def at(cls, kind: Kind, what: str, text: str, offset: int, *, advice: str = "") -> Fault:
        """The fault at `text[offset]`."""
        line = text.count("\n", 0, offset) + 1
        return cls(kind, what, line, offset - text.rfind("\n", 0, offset), advice=advice)

    def explained(self, title: str, quote: str, *, binary: bool) -> Flaw:
        """The fault in whole sentences. `title` names the format."""
        place = f" at line {self.line}" if self.line else ""
        if self.line and self.column:
            place += f", column {self.column}"
        reason: Reason = "malformed"
        if self.kind is Kind.CUT:
            cause, advice = f"The file looks cut off{place}", REMAKE if binary else RESEND
        elif self.kind is Kind.INVALID:
            cause, advice = f"The file is not valid {title}{place}", REMAKE if binary else CORRECT
        elif self.kind is Kind.EMPTY:
            reason, cause, advice = "empty", "The file holds nothing", "Put the real content in it."
        else:
            cause, advice = f"The file is past a limit for {title}{place}", REDUCE
        stop = "" if self.what.endswith("?") else "."
        return Flaw(reason, f"{cause}: {self.what}{stop}", self.advice or advice, quote, self.kind)


def without_quotations(message: str) -> str:
    """A parser's message, less whatever it quotes from the file."""

    def hidden(found: re.Match[str]) -> str:
        is_harmless = found[0][1:-1] in KEYWORDS or re.fullmatch(PUNCTUATION, found[0])
        return found[0] if is_harmless else "'...'"

    return shown(re.sub(QUOTED, hidden, message), MAX_MESSAGE).rstrip(".")
