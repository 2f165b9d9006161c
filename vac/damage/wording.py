"""Phrases that the details of several rules share."""

from __future__ import annotations

from vac.damage.change import Change
from vac.damage.scan import last_line, line_at
from vac.errors import shown


def quoted(data: bytes) -> str:
    return f'"{shown(data.decode(errors="replace"))}"'


def send_the_rest(change: Change) -> str:
    if change.append:
        return "Send the rest with append=true, starting exactly where it stops."
    if change.old:  # Parts would land behind the old content.
        return "Send the whole file, or stop and report that it is too long for one call."
    return "Send the whole file. If it is too long for one call, send it in parts with append=true."


def cut_off(change: Change, where: str, *, may_be_meant: bool = False) -> str:
    data = change.new
    line = "its last line" if change.excerpt else f"line {line_at(data, len(data))}"
    return (
        f"The text looks cut off: it stops at {line} "
        f"({quoted(last_line(data))}) {where}. {send_the_rest(change)}"
        + (" If it is complete as it is, end it with a newline." if may_be_meant else "")
    )
