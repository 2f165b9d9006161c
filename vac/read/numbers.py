"""What a cell may mean. Where it may mean two things, both are returned and nothing is guessed."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import NamedTuple

MAX_NUMBER = 100
MAX_EXPONENT = 999
SPACING = " \xa0\u202f\u2009'’"
CURRENCY = r"[$€£¥￥₹₩₽]|US\$|R\$|USD|EUR|GBP|CHF|JPY|CNY|元"
SIGNED = re.compile(
    rf"(?P<sign>[-+(]?)(?P<before>{CURRENCY}|)\s?(?P<inner>[-(]?)"
    rf"(?P<digits>[.,]?\d[\d.,{SPACING}]*(?<=[\d.])(?:[eE][-+]?\d{{1,3}})?)"
    rf"\s?(?P<after>{CURRENCY}|%|)(?P<end>[-)]?)"
)
PLAINLY_POINT = re.compile(r"-?\d+\.(?:\d\d?|\d{4,})")  # The commonest form, spared the rest.
AS_ASCII = str.maketrans("−－＋．，（）％", "--+.,()%")
SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})[-/., 年]{1,2}(\d{1,2}|[a-z]{3,9})[-/., 月]{1,2}(\d{1,4})日?"
    r"(?:[ t]00:00(?::00)?)?"
)
CENTURY = 2000


def _grammar(point: str, group: str) -> re.Pattern[str]:
    """Thousands stand in threes, or as in India in twos before the last three."""
    gap = f"[{group}{SPACING}]"
    whole = rf"[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|[1-9]\d?(?:{gap}\d\d)+{gap}\d{{3}}|\d*"
    return re.compile(rf"({whole})(?:[{point}](\d*))?([eE].*)?")


GRAMMARS = _grammar(".", ","), _grammar(",", ".")


class Number(NamedTuple):
    """A cell's value if its column has decimal points, and if it has decimal commas.

    `unit` is its currency, or "%".
    """

    point: Decimal | None
    comma: Decimal | None
    unit: str = ""

    @property
    def values(self) -> set[Decimal]:
        return {value for value in (self.point, self.comma) if value is not None}


def number(cell: str) -> Number | None:
    """The cell as a number, with any sign, thousands separators and unit; or None."""
    if len(cell) > MAX_NUMBER:
        return None
    if cell.isdecimal():
        return Number(value := Decimal(cell), value)
    if PLAINLY_POINT.fullmatch(cell):
        return Number(Decimal(cell), None)
    match = SIGNED.fullmatch(cell if cell.isascii() else cell.translate(AS_ASCII))
    sign = SIGNS.get(match["sign"] + match["inner"] + match["end"]) if match else None
    if match is None or sign is None:
        return None
    point, comma = (_read(sign, grammar.fullmatch(match["digits"])) for grammar in GRAMMARS)
    if point is None and comma is None:
        return None
    return Number(point, comma, match["before"] + match["after"])


def _read(sign: str, match: re.Match[str] | None) -> Decimal | None:
    if match is None:
        return None
    whole, fraction, exponent = match.groups("")
    whole = "".join(filter(str.isdecimal, whole))
    return Decimal(f"{sign}{whole or 0}.{fraction}{exponent}")


def dates(cell: str) -> set[date]:
    """Every day that the cell may name: 01/02/2026 is two."""
    match = DATE.fullmatch(cell.lower())
    if match is None:
        return set()
    first, second, third = match.groups()
    orders = [(first, second, third)] if len(first) > 2 and first.isdecimal() else []
    found = set()
    for year, month, day in orders or [(third, second, first), (third, first, second)]:
        with suppress(ValueError):
            number = int(month) if month.isdecimal() else MONTHS.index(month[:3]) + 1
            found.add(date(int(year) + CENTURY * (len(year) == 2), number, int(day)))
    return found


def folded(cell: str) -> str:
    """The same for spellings that differ only in case, spacing, a full stop or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).removesuffix(".")
