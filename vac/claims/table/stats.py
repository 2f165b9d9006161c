"""`csv_stat`: a figure of a table, and whether it is the one that the claim states."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial

from ...read.header import Row
from ...read.numbers import dates, folded, number
from .. import undecoded
from ..claim import Claim, quoted
from ..finding import Finding, Undecided
from ..stated import Stated, places
from ..target import File
from . import noise
from .scan import Question, Scan
from .sheet import Sheet
from .tally import EXACT, Column, Reading, Tally
from .where import conditions

STATS = ("count", "sum", "mean", "median", "min", "max", "distinct")
MAX_FLOAT_MEAN = 2**40


@dataclass(frozen=True)
class Figure:
    """What the table gives.

    Attributes:
        most: With `doubt`, the figure lies from `value` to this, for the reason given there.
        reading: The numbers that it was worked out from, unless it is a count.
    """

    value: Fraction
    most: int = 0
    doubt: str = ""
    reading: Reading | None = None
    unit: str = ""


def csv_stat(claim: Claim) -> Finding:
    stated = None if claim.observing else Stated.of(claim)
    sheet, header, question = _ask(claim)
    scan = claim.file().view(Scans).answering(claim, sheet, header, question)
    rows, tally = scan.answer(question)
    if question.column is None or tally is None:
        subject, figure = "the count of rows", Figure(Fraction(rows))
    else:
        subject = f"the {question.stat} of {quoted(header.cells[question.column])}"
        figure = _figure(scan, question.stat, question.column, tally)
    subject += f" in {sheet.label}"
    if question.where:
        subject += f" where {quoted(dict(claim.fields['where']))}"
    evidence: dict[str, object] = {"rows": rows, "header_line": header.line}
    if stated and tally and question.stat == "distinct":
        _doubt_blanks(stated, figure, tally, subject)
    if figure.doubt:
        return _within_range(figure, stated, subject, evidence)
    actual = _plain(figure.value)
    detail = f"{subject} is {actual}{'%' if figure.unit == '%' else ''}"
    evidence = {"actual": actual, **evidence, **({"unit": figure.unit} if figure.unit else {})}
    if stated is None:
        return Finding(True, detail, evidence)
    if not stated.admits(figure.value):
        stated = _loosened(claim, stated, question.stat, figure, detail)
    # A figure counts once, by whichever column or condition it is reached.
    fact = figure.value, question.column if figure.reading else None
    return stated.judge(figure.value, detail, evidence, fact=fact)


def _ask(claim: Claim) -> tuple[Sheet, Row, Question]:
    stat = claim.choice("stat", STATS)
    if stat != "count" and not claim.has("column"):
        raise Undecided(f"{stat} needs a column")
    names = [claim.text("column")] if claim.has("column") else []
    where = conditions(claim.fields["where"]) if claim.has("where") else []
    sheet_name = claim.text("sheet") if claim.has("sheet") else None
    sheet = claim.file().view(Sheet, sheet_name, claim.encoding())
    header = sheet.header([*names, *(name for name, _ in where)])
    column = sheet.column(header, names[0]) if names else None
    placed = tuple((sheet.column(header, name), condition) for name, condition in where)
    if len({at for at, _ in placed}) < len({name for name, _ in where}):
        raise Undecided("where names one column twice")
    return sheet, header, Question(stat, column, placed)


class Scans:
    """The passes over one file. The first claim of a batch makes the pass for all of them."""

    def __init__(self, file: File) -> None:
        self._scans: dict[tuple[Sheet, int, Question], Scan | Undecided] = {}

    def answering(self, claim: Claim, sheet: Sheet, header: Row, question: Question) -> Scan:
        if (sheet, header.line, question) not in self._scans:
            questions = [question]
            for other in claim.batch:
                with suppress(Undecided):  # It is told so in its turn.
                    its_sheet, its_header, its_question = _ask(other)
                    if (its_sheet, its_header) == (sheet, header):
                        questions.append(its_question)
            scan: Scan | Undecided
            try:
                scan = Scan(sheet, header, questions)
            except Undecided as error:
                scan = error
            self._scans |= {(sheet, header.line, each): scan for each in questions}
        scan = self._scans[sheet, header.line, question]
        if isinstance(scan, Undecided):
            raise scan.with_traceback(None)
        return scan


def _figure(scan: Scan, stat: str, column: int, tally: Tally) -> Figure:
    cell = partial(scan.cell, column)
    if stat not in ("count", "distinct"):
        return _arithmetic(stat, tally, cell)
    least = most = tally.filled
    doubt = ""
    if stat == "distinct":
        least, most, doubt = _distinct(tally, cell)
    if tally.no_value and not tally.column.is_numeric:
        most += tally.no_value.total() if stat == "count" else len(tally.no_value)
        doubt = f"{cell(next(iter(tally.no_value)))} may be a word, or may stand for no value"
    if tally.fillers and tally.column.is_numeric:
        least = max(0, least - (tally.fillers.total() if stat == "count" else len(tally.fillers)))
        doubt = f"{cell(next(iter(tally.fillers)))} may stand for no value"
    return Figure(Fraction(least), most, doubt)


def _distinct(tally: Tally, cell: Callable[[str], str]) -> tuple[int, int, str]:
    """Cells that differ only in spelling may be one value or two, so that range is left open."""
    stripped = sorted(map(str.strip, tally.spellings))
    spellings = {unicodedata.normalize("NFC", each): each for each in stripped}
    readings = {spelling: _readings(spelling, tally.column) for spelling in spellings.values()}
    certain = {value for values in readings.values() if len(values) == 1 for value in values}
    meanings: dict[object, str] = {}
    doubt = ""
    for spelling, values in readings.items():
        # 1/2/2026 may be either of two days, but in one column it is not 2/1/2026.
        by_spelling = tuple(map(int, re.findall(r"\d+", spelling))) if values else folded(spelling)
        meaning = min(values & certain, key=str, default=by_spelling)
        twin = meanings.setdefault(meaning, spelling)
        if twin != spelling and not doubt:
            doubt = f"{cell(twin)} may or may not be the same as {quoted(spelling)}"
    return len(meanings), len(spellings), doubt


def _doubt_blanks(stated: Stated, figure: Figure, tally: Tally, subject: str) -> None:
    """To a reader, "Oslo " is "Oslo". pandas and SQL count both, and are not refuted for it."""
    padded = len(tally.spellings) - len(set(map(str.strip, tally.spellings)))
    if figure.most < stated.expected <= figure.most + padded and not stated.admits(figure.value):
        cause = "unless cells that differ only in the blanks around them count twice"
        raise Undecided(f"{subject} is at most {figure.most}, {cause}")


def _readings(cell: str, column: Column) -> set[object]:
    """The numbers or days that a cell may stand for."""
    parsed = number(cell)
    return {*column.values(parsed)} if parsed else {*dates(cell)}


def _arithmetic(stat: str, tally: Tally, cell: Callable[[str], str]) -> Figure:
    """The column is read with decimal points and with decimal commas. Its cells must tell which."""
    if tally.word:
        hint = f"; the file {undecoded.CAUSE}" if undecoded.within(tally.word) else ""
        raise Undecided(f"{cell(tally.word)} is not a plain number{hint}")
    # A currency sign is often written only once, but 5 beside 5% may be 500%.
    units = [unit for unit in tally.units if unit or "%" in tally.units]
    if len(units) > 1:
        raise Undecided(f"{cell(tally.units[max(units)])} has another unit or currency than others")
    readings = [tally.readings[mark] for mark in tally.column.marks]
    if not readings:
        cells = " and ".join(map(cell, tally.column.ruled_out.values()))
        raise Undecided(f"{cells} disagree on the decimal mark")
    if not readings[0].count:
        raise Undecided("no row that the claim is about has a number in that column")
    values = {reading.figure(stat) for reading in readings}
    if len(values) > 1:
        cause = "may have a decimal mark or a thousands separator"
        raise Undecided(f"{cell(tally.two_ways)} {cause}, and no cell of the column tells which")
    return Figure(values.pop(), reading=readings[0], unit="".join(units))


def _within_range(
    figure: Figure, stated: Stated | None, subject: str, evidence: dict[str, object]
) -> Finding:
    least, most = int(figure.value), figure.most
    evidence = {"least": least, "most": most, **evidence}
    detail = f"{subject} is from {least} to {most}"
    if stated is None or stated.admits(
        min(max(Fraction(stated.expected), figure.value), Fraction(most))
    ):
        raise Undecided(f"{detail}: {figure.doubt}", **evidence)
    return Finding(False, f"{detail}, not {stated.expected}", evidence)


def _loosened(claim: Claim, stated: Stated, stat: str, figure: Figure, detail: str) -> Stated:
    """The claim as it was meant, if it misses the exact figure only by rounding or float noise."""
    expected, given = stated.expected, claim.fields["expected"]
    if stat == "mean" and places(expected) > 0 and not claim.has("tolerance"):
        stated = Stated.rounded(expected)
    if stated.admits(figure.value) or figure.reading is None:
        return stated
    # With a tolerance the claim says how far off it may be, unless a float cannot be that exact.
    is_bounded = claim.has("tolerance") and stated.tolerance and noise.fits_a_float(expected)
    may_be_noisy = not isinstance(given, int) and not is_bounded
    if may_be_noisy and noise.explains(expected, figure.value, stat, figure.reading):
        if abs(figure.value) >= noise.FLOAT_INTEGERS:
            cause = f"{detail}: give expected as a string, to keep its digits"
            raise Undecided(cause, actual=_plain(figure.value))
        return Stated(expected, 2 * abs(expected - _decimal(figure.value)))
    if figure.unit == "%" and "%" not in str(given) and stated.admits(figure.value / 100):
        raise Undecided(f"{detail}: state it in per cent", actual=_plain(figure.value), unit="%")
    if not figure.unit and "%" in str(given) and stated.admits(figure.value * 100):
        raise Undecided(f"{detail}: state it as the cells do", actual=_plain(figure.value))
    return stated


def _decimal(value: Fraction) -> Decimal:
    return EXACT.divide(value.numerator, value.denominator)


def _plain(value: Fraction) -> int | float | str:
    """The figure as JSON data that verifies when it is sent back."""
    if value.denominator == 1:
        return int(value)
    figure = _decimal(value)
    endless = figure != value
    if (endless and abs(figure) < MAX_FLOAT_MEAN) or Decimal(repr(float(figure))) == figure:
        return float(figure)
    return f"{figure:.3f}" if endless else str(figure)
