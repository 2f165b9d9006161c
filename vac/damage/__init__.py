"""The damage that models do to files, and that no parser sees.

`rules.py` has the tables, and the calls here apply them. No rule repairs content, opens a file,
or takes more than linear time.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

from vac.damage import encoding, kinds, rules, shells
from vac.damage.change import Change
from vac.damage.shells import Shell
from vac.formats.table_layout import as_text
from vac.problem import Problem

__all__ = ["Change", "Finding", "Shell", "lost", "malformed", "malformed_inside", "shell"]

PIECE = 2**20
START_OVER = "Send the whole file, earlier parts too, with append=false."


@dataclass(frozen=True)
class Finding:
    """The name of the rule that objects, and its problem."""

    rule: str
    problem: Problem


def malformed(change: Change, *, required: bool) -> Finding | None:
    """Gate 2: find damage that the text took on its way from the model.

    A file that is not required may be a broken fixture, so there the damage must be new.
    """
    if (change.old is None and not required) or not _is_readable(change):
        return None
    change = change.plain()
    for rule in rules.MALFORMED:
        if not rule.applies_to(change.kind) or (rule.required_only and not required):
            continue
        if change.excerpt and rule.by_line:  # That is for `malformed_inside`.
            continue
        problem = rule.test(change)
        if problem and (required or not _had_it_before(rule, change)):
            if change.append and "append=" not in problem.advice:
                problem = replace(problem, advice=f"{problem.advice} {START_OVER}")
            return Finding(rule.name, problem)
    return None


def malformed_inside(path: str, new: BinaryIO, old: BinaryIO | None = None) -> Finding | None:
    """Gate 2, for a file that is too large to hold: find damage that may be in any line.

    A passage that the `old` version has too is passed over.
    """
    known: set[str] | None = None
    for finding in _findings_inside(path, new):
        if known is None:
            known = {each.problem.quote for each in _findings_inside(path, old)} if old else set()
        if finding.problem.quote not in known:
            return finding
    return None


def shell(change: Change) -> Shell | None:
    """Gate 2: find out whether a required file has only headings, fillers or an error."""
    return shells.find(change.plain()) if _is_readable(change) else None


def lost(change: Change) -> Finding | None:
    """Gate 3: find something of the old file that the write would lose or spoil."""
    if not change.old or not _is_readable(change):
        return None
    plain = change.plain()
    for rule in rules.LOST:
        if rule.applies_to(change.kind) and (problem := rule.test(change if rule.raw else plain)):
            return Finding(rule.name, problem)
    return None


def _is_readable(change: Change) -> bool:
    """Text with a NUL or a stray byte is text still, and so is text in an older encoding."""
    if change.text or change.kind in kinds.TEXT:
        return True
    return not encoding.is_binary(change.new, change.kind)


def _had_it_before(rule: rules.Rule, change: Change) -> bool:
    return bool(rule.test(Change(change.path, None, change.old or b"", excerpt=change.excerpt)))


def _findings_inside(path: str, stream: BinaryIO) -> Iterator[Finding]:
    for piece in _pieces(path, stream):
        if not _is_readable(piece):
            return
        for rule in rules.MALFORMED:
            if rule.by_line and rule.applies_to(piece.kind) and (problem := rule.test(piece)):
                yield Finding(rule.name, problem)


def _pieces(path: str, stream: BinaryIO) -> Iterator[Change]:
    """A text file in pieces that end where lines do. A table's open quote is carried over."""
    text = as_text(stream)
    line, in_quotes = 1, False
    while data := (text.read(PIECE) + text.readline(PIECE)).encode(errors="surrogateescape"):
        piece = Change(path, None, b'"' * in_quotes + data, text=False, first_line=line).plain()
        yield piece
        line += data.count(b"\n")
        in_quotes = piece.kind in kinds.TABLE and piece.new.count(b'"') % 2 == 1
