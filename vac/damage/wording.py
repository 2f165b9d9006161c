"""How the rules put a problem into words."""

from __future__ import annotations

from ..errors import Problem, Reason, shown
from ..formats.flaw import RESEND, Flaw, Kind
from .change import Change
from .scan import WINDOW, end_of, line_around, line_at

QUOTED_BEFORE = 40  # Bytes of a long line that are shown before the spot.


def problem_at(reason: Reason, change: Change, position: int, what: str, advice: str) -> Problem:
    """The problem "At line 3, column 1, `what`.", with that passage as its quote."""
    start, end = line_around(change.new, position)
    if change.append:  # The model may have no right to see the old text.
        start = max(start, len(change.old or b""))
    passage = change.new[max(start, position - QUOTED_BEFORE) : end].decode(errors="replace")
    return Problem(reason, f"{_place(change, position)}, {what}.", advice, shown(passage.strip()))


def cut_off(change: Change, where: str, *, if_meant: str = "") -> Problem:
    """The problem of a text that stops too early, `where` such as "inside a character".

    `if_meant` is what to do if nothing but a closing mark is missing.
    """
    what = f"the text looks cut off: it stops {where}"
    advice = RESEND + (f" If it is all there, {if_meant}." if if_meant else "")
    found = problem_at("malformed", change, end_of(change.new), what, advice)
    return Flaw(found.reason, found.cause, found.advice, found.quote, Kind.CUT)


def _place(change: Change, position: int) -> str:
    if change.excerpt and position > WINDOW:
        return "Near the end of the file"
    data = change.new
    before = data[data.rfind(b"\n", 0, position) + 1 : position]
    line = line_at(data, position) + change.first_line - 1
    return f"At line {line}, column {len(before.decode(errors='replace')) + 1}"
