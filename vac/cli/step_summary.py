"""The audit as Markdown, for the summary page of a job in GitHub Actions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import MAX_DETAIL, shown
from ..state import Audit
from . import output, report

MAX_ROWS = 200  # GitHub drops a summary of over 1 MiB.


def append(file: str, root: Path, audit: Audit) -> None:
    """Add `audit` to `file`. A failure to do so is told, and changes no verdict."""
    verdict, _ = report.VERDICTS[audit.status]
    lines = [f"### vac: {verdict}", "", f"{_text(report.conclusion(audit))}.", ""]
    if audit.entries:
        worst_first = sorted(audit.entries, key=lambda entry: entry.problem is None)[:MAX_ROWS]
        lines += [_row(report.COLUMNS), "|---" * len(report.COLUMNS) + "|"]
        lines += [*(_row(report.row(root, entry)) for entry in worst_first), ""]
    lines += [f"- {_text(failure)}" for failure in audit.failures()[:MAX_ROWS]]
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
