"""The figure of a column, in exact decimal arithmetic, in one pass and little memory."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from typing import Any

from ...formats.table_cells import MAX_EXPONENT, MAX_NUMBER, dates, folded, number
from ...formats.table_layout import Row
from ..claim import INTEGER, Claim, quoted
from ..finding import Finding, Undecided
from ..weight import figures
from .layout import Table

STATS = ("count", "sum", "mean", "min", "max", "distinct")
# Enough digits for any sum of cells to be exact.
EXACT = Context(prec=4 * (MAX_EXPONENT + MAX_NUMBER))
MAX_REMEMBERED = 2**12
MAX_FLOAT_MEAN = 2**40
MIN_UNLABELLED = 4  # In fewer rows, the last one is often a sum by chance.
PLAIN = re.compile(r"[-+]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})([eE][-+]?\d{1,3})?")
TOTALS = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|average|合计|总计|小计|合計|總計)\s?([:：(].*)?",
    re.IGNORECASE,
)
SUMMING = re.compile(r"\b(tota+l|(ins)?gesamt|sum|somme|all\b|overall)|итого|[计計]", re.IGNORECASE)

Where = dict[int, Callable[[str], bool | None]]


def csv_stat(claim: Claim) -> Finding:
    if claim.observing:
        raise Undecided("csv_stat needs expected")
    stat, expected = claim.choice("stat", STATS), _decimal(claim, "expected")
    tolerance = _decimal(claim, "tolerance") if claim.has("tolerance") else Decimal(0)
    if tolerance < 0:
        raise Undecided("tolerance cannot be negative")
    if stat != "count" and not claim.has("column"):
        raise Undecided(f"{stat} needs a column")
    name = claim.text("column") if claim.has("column") else None
    conditions = _conditions(claim)
    file = claim.file()
    table = Table(file, [*conditions, *filter(None, [name])])
    column = None if name is None else table.column(name)
    where = {table.column(n): _matcher(v, table.separator) for n, v in conditions.items()}
    if len(where) < len(conditions):
        raise Undecided("where names one column twice")
    scan = Scan(table, where, column)
    with localcontext(EXACT):
        if stat == "count":
            actual = Fraction(sum(chosen for _, _, chosen in scan))
        else:
            actual = _distinct(scan, expected) if stat == "distinct" else _figure(scan, stat)
        figure = Decimal(actual.numerator) / actual.denominator
    endless = figure != actual
    value = _plain(figure, endless)
    subject = "the count of rows" if column is None else f"the {stat} of {scan.heading}"
    subject += f" in {file.label}" + (f" where {quoted(conditions)}" if conditions else "")
    detail = f"{subject} is {value}"
    evidence = {"actual": value, "rows": scan.rows, "header_line": table.header.line}
    holds = abs(actual - Fraction(expected)) <= Fraction(tolerance)
    if not holds and float(expected) == float(figure):
        holds = endless and abs(actual) < MAX_FLOAT_MEAN
        if not holds and isinstance(claim.fields["expected"], float):
            raise Undecided(f"{detail}: give expected as a string, to keep its digits", **evidence)
    if not holds:
        hint = "; to round it, give a tolerance" if endless and not tolerance else ""
        return Finding(False, f"{detail}, not {expected}{hint}", evidence)
    if tolerance > max(Decimal(1), min(abs(figure), abs(expected))):
        raise Undecided("the tolerance exceeds the figure, so the claim says nothing", **evidence)
    # A figure counts once, by whichever column or condition it is reached.
    fact = actual, None if stat in ("count", "distinct") else column
    return Finding(True, detail, evidence, figures(figure, tolerance), fact=fact)


class Scan:
    """Yields the line and cell of each row that fills the column, and whether `where` chose it."""

    def __init__(self, table: Table, where: Where, column: int | None) -> None:
        self.table, self._where, self._column = table, where, column
        self.heading = "" if column is None else quoted(table.header.cells[column])
        self.rows = 0

    def __iter__(self) -> Iterator[tuple[int, str, bool]]:
        column, row, chosen = self._column, None, False
        for row in self.table.rows():
            chosen = not self._where or self._chosen(row)
            self.rows += chosen
            label = next(filter(None, row.cells))
            if chosen and TOTALS.fullmatch(label) and row.cells.index(label) not in self._where:
                raise Undecided(f"line {row.line} may be a total, not data: {quoted(row.cells)}")
            if column is None or row.cells[column]:
                yield row.line, row.cells[column or 0], chosen
        noted = row and chosen and row.after_gap and row.extent == 1 < self.table.header.extent
        if row and noted and not column:
            raise Undecided(f"line {row.line} may be a footnote, not data: {quoted(row.cells[0])}")
        if row and chosen and self._adds_up(row):
            raise Undecided(f"line {row.line} may be a total, not data: {quoted(row.cells)}")

    def _adds_up(self, last: Row) -> bool:
        """Whether a last row with no label, or one like "All regions", sums the rows above it."""
        label = last.cells[0]
        if not (SUMMING.search(label) if label else self.rows >= MIN_UNLABELLED):
            return False
        totals = {at: total for at, cell in enumerate(last.cells) if (total := number(cell))}
        sums = {(at, mark): Decimal(0) for at in totals for mark in ("point", "comma")}
        for row in self.table.rows():
            for at, mark in sums:
                sums[at, mark] += getattr(number(row.cells[at]), mark, None) or 0
        return any(
            sum_ and sum_ / 2 == getattr(totals[at], mark) for (at, mark), sum_ in sums.items()
        )

    def _chosen(self, row: Row) -> bool:
        answers = {at: matches(row.cells[at]) for at, matches in self._where.items()}
        if False in answers.values():
            return False
        for at, answer in answers.items():
            if answer is None:
                raise Undecided(
                    f"{self.cell(row.line, row.cells[at], at)} may or may not be what where means"
                )
        return True

    def cell(self, line: int, text: str, column: int | None = None) -> str:
        heading = self.heading if column is None else quoted(self.table.header.cells[column])
        return f"the cell {quoted(text)} (line {line}, column {heading})"


class Reading:
    """A column's running figures under one decimal mark, until a cell rules that mark out."""

    def __init__(self) -> None:
        self.ruled_out_by = ""
        self.count, self.total = 0, Decimal(0)
        self.least, self.most = Decimal("Infinity"), Decimal("-Infinity")

    def add(self, value: Decimal) -> None:
        self.count += 1
        self.total += value
        if value < self.least:
            self.least = value
        if value > self.most:
            self.most = value

    def figure(self, stat: str) -> Fraction:
        value = Fraction({"min": self.least, "max": self.most}.get(stat, self.total))
        return value / self.count if stat == "mean" else value


def _figure(scan: Scan, stat: str) -> Fraction:
    """Reads the column with decimal points and with decimal commas. Its cells must tell which."""
    readings, parse = (Reading(), Reading()), lru_cache(MAX_REMEMBERED)(number)
    currency, two_ways, has_comma = "", "", False
    for line, cell, chosen in scan:
        parsed = parse(cell)
        if parsed is None:
            if chosen:
                raise Undecided(f"{scan.cell(line, cell)} is not a plain number")
            continue
        if chosen and parsed.currency not in ("", currency := currency or parsed.currency):
            raise Undecided(f"{scan.cell(line, cell)} is in another currency than {currency}")
        for reading, value in zip(readings, parsed, strict=False):
            if not isinstance(value, Decimal):
                reading.ruled_out_by = reading.ruled_out_by or scan.cell(line, cell)
            elif chosen:
                reading.add(value)
        has_comma = has_comma or "," in cell
        if chosen and not two_ways and parsed.point != parsed.comma:
            two_ways = f"{scan.cell(line, cell)} may be {parsed.point} or {parsed.comma}"
    possible = [reading for reading in readings if not reading.ruled_out_by]
    if not possible:
        cells = " and ".join(reading.ruled_out_by for reading in readings)
        raise Undecided(f"{cells} disagree on the decimal mark")
    if not possible[0].count:
        raise Undecided(f"no row that the claim is about has a number under {scan.heading}")
    # Those who write 1.234 for a thousand do not separate cells with commas.
    settled = scan.table.separator == "," and not has_comma
    if not settled and len({reading.figure(stat) for reading in possible}) > 1:
        raise Undecided(f"{two_ways}, and no cell of the column tells which")
    return possible[0].figure(stat)


def _distinct(scan: Scan, expected: Decimal) -> Fraction:
    """Cells that differ only in spelling may be one value or two, so that range is left open."""
    spellings: set[str] = set()
    meanings: dict[object, str] = {}
    doubt = ""
    for line, cell, chosen in scan:
        if chosen and (cell := unicodedata.normalize("NFC", cell)) not in spellings:
            spellings.add(cell)
            meaning = min(_meanings(cell, ""), key=str, default=folded(cell))
            if (twin := meanings.setdefault(meaning, cell)) != cell and not doubt:
                doubt = f"{scan.cell(line, cell)} may or may not be the same as {quoted(twin)}"
    if doubt and len(meanings) <= expected <= len(spellings):
        raise Undecided(doubt, least=len(meanings), most=len(spellings))
    return Fraction(len(spellings))


def _meanings(cell: str, separator: str) -> set[object]:
    """The numbers or days that a cell may stand for."""
    if (parsed := number(cell)) is None:
        return set(dates(cell))
    if separator == "," and "," not in cell and parsed.point is not None:
        return {parsed.point}
    return {value for value in (parsed.point, parsed.comma) if value is not None}


def _matcher(wanted: object, separator: str) -> Callable[[str], bool | None]:
    """Whether a cell is the wanted value; None if that depends on how the cell is read."""
    text = wanted.strip() if isinstance(wanted, str) else "" if wanted is None else str(wanted)
    text = unicodedata.normalize("NFC", text)
    is_number = type(wanted) in (int, float)
    meant = {Decimal(text)} if is_number else _meanings(text, "")
    by_meaning = is_number or bool(dates(text))

    @lru_cache(MAX_REMEMBERED)
    def matches(cell: str) -> bool | None:
        if not is_number and unicodedata.normalize("NFC", cell) == text:
            return True
        if folded(cell) == folded(text) and not is_number:
            return isinstance(wanted, bool) or None
        meanings = _meanings(cell, separator) if meant else set()
        if meanings & meant:
            return (by_meaning and len(meanings | meant) == 1) or None
        if isinstance(wanted, bool):
            return False if folded(cell) in ("", "true", "false") else None
        # Such as a day that a spreadsheet saved as a serial number.
        comparable = {type(each) for each in meanings} == {type(each) for each in meant}
        unread = by_meaning and not comparable and any(map(str.isdecimal, cell))
        return None if unread else False

    return matches


def _conditions(claim: Claim) -> dict[str, Any]:
    where = claim.fields["where"] if claim.has("where") else {}
    if not isinstance(where, Mapping) or not all(
        isinstance(name, str) and isinstance(value, str | int | float | None) and value == value
        for name, value in where.items()
    ):
        raise Undecided('where must map columns to single values, as {"region": "north"}')
    return dict(where)


def _decimal(claim: Claim, name: str) -> Decimal:
    value = claim.fields[name]
    text = str(value).strip() if isinstance(value, str | int | float | Decimal) else ""
    if INTEGER.fullmatch(text):
        return Decimal(int(text, 0))
    if not PLAIN.fullmatch(text):
        raise Undecided(f'{name} must be a number, as 1234.5 or "1234.5", not {quoted(value)}')
    return Decimal(text)


def _plain(figure: Decimal, endless: bool) -> int | float | str:
    """The figure as JSON data that verifies when it is sent back."""
    if figure == figure.to_integral_value():
        return int(figure)
    if (endless and abs(figure) < MAX_FLOAT_MEAN) or Decimal(repr(float(figure))) == figure:
        return float(figure)
    return f"{figure:.3f}" if endless else str(figure)
