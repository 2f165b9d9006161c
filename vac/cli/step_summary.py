"""The audit as Markdown, for the summary page of a job in GitHub Actions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ..errors import MAX_DETAIL, shown
from . import output

MAX_ROWS = 200  # GitHub drops a summary of over 1 MiB.


def append(
    file: str, verdict: str, conclusion: str, table: Sequence[Sequence[str]], failures: list[str]
) -> None:
    """Add an audit to `file`. A failure to do so is told, and changes no verdict."""
    lines = [f"### vac: {verdict}", "", f"{_text(conclusion)}.", ""]
    if table:
        lines += [_row(table[0]), "|---" * len(table[0]) + "|", *map(_row, table[1:MAX_ROWS]), ""]
    lines += [f"- {_text(failure)}" for failure in failures[:MAX_ROWS]]
    try:
        with open(file, "a", encoding="utf-8") as summary:
            summary.write("\n".join(lines) + "\n")
    except OSError as error:
        output.complain(f"GITHUB_STEP_SUMMARY could not be written: {error.strerror}")


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    """Names come from a model, so nothing in them may become markup, a link or a new cell."""
    return re.sub(r"[\\`*_\[\]<>|&~$@#]|:(?=//)|(?<=www)\.", r"\\\g<0>", shown(text, MAX_DETAIL))
