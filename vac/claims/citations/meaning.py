"""What a link to a source asserts, as claims of the ordinary kinds."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ..claim import quoted
from ..finding import Undecided
from ..stated import Stated, places
from ..table.stats import STATS
from .figures import Figure, as_read, cited_figures
from .markdown import Link, unescaped

Fields = dict[str, Any]

SYNONYMS = {"avg": "mean", "average": "mean"}
QUERY = re.compile(
    r"(?P<stat>[a-z]+)(?:\s?\((?P<column>.*?)\))?(?:\s+where\s+(?P<where>.+))?", re.IGNORECASE
)
CONDITION = re.compile(r"(?P<column>.+?)(?P<operator>[<>!=]=|[<>=])(?P<value>.*)")
# A value may have these in it, so they part two conditions only before another comparison.
JOINER = re.compile(r"( and |, )", re.IGNORECASE)
NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?")
CODE_SPAN = re.compile(r"(`+)(?!`)((?:(?!\1).)+)\1")
EMPHASIS = re.compile(r"(\*{1,3}|_{1,3})(.+)\1")
QUOTATION = re.compile(r"""["“„«「『‘'](.+)["”“»」』’'][.,;:!?]?""")
MENTION = re.compile(r'`[^`]+`|"[^"]+"|“[^”]+”')
CLOSING_MARK = re.compile('[.,]?["”]')
PLACE_IN_FILE = re.compile(r"(:|#L)\d+(-L?\d+)?$")
MAX_TITLE = 2000


def assertions(link: Link, name: str) -> list[Fields]:
    """The readings of a citation, of which one must hold. An ordinary link has none.

    `name` is the file that the link leads to.

    Raises:
        Undecided: The link is meant as a citation, but says nothing that can be checked.
    """
    if link.is_image:
        return []
    text = _without(EMPHASIS, link.text)
    code, words = _without(CODE_SPAN, text).strip(), unescaped(text)
    shown = code if code != text else _without(QUOTATION, words)
    if link.title.startswith("/"):
        return _json_values(link, shown)
    if (query := _query(link.title, shown)) is not None:
        return [query | number for number in _numbers(_the_figure(link, shown), query)]
    if shown == words or _names(shown, name):
        return []
    spellings = _calls(shown) if code != text else _in_a_sentence(shown)
    return [{"kind": "text_present", "value": each} for each in dict.fromkeys(spellings)]


def mentions(link: Link) -> list[str]:
    """The quotations and code spans that are only a part of the link, as in [the `run` method]."""
    is_quoted = link.before.endswith(('"', "“")) and CLOSING_MARK.match(link.after)
    return MENTION.findall(link.text) or ([f'"{link.text}"'] if is_quoted else [])


def _calls(code: str) -> list[str]:
    """People write `run()` for a function, whatever its parameters."""
    return [code, code.removesuffix(")")] if code.endswith("()") else [code]


def _in_a_sentence(quotation: str) -> list[str]:
    """A writer fits a quotation's first letter and its last mark to the sentence around it."""
    endings = [quotation, re.sub(r"(?<=\w)[.,]$", "", quotation)]
    return [*endings, *(each[0].swapcase() + each[1:] for each in endings)]


def _names(shown: str, name: str) -> bool:
    """Whether the text only spells out where the link leads, as `app.py` or `app.py:12` does."""
    path = PLACE_IN_FILE.sub("", shown).lstrip("./").rstrip("/")
    return f"/{name}".endswith((f"/{path}", f"/.{path}"))


def _without(marks: re.Pattern[str], text: str) -> str:
    match = marks.fullmatch(text)
    return match[marks.groups] if match else text


def _query(title: str, shown: str) -> Fields | None:
    """The title as a statistic, unless it is only a title."""
    match = QUERY.fullmatch(title) if len(title) <= MAX_TITLE else None
    if match is None:
        return None
    stat = SYNONYMS.get(match["stat"].lower(), match["stat"].lower())
    if stat not in STATS:
        if cited_figures(shown) and re.match(r"\w+\(", title):
            raise Undecided(f"{quoted(stat)} is not one of {', '.join(STATS)}")
        return None
    column = (match["column"] or "").strip()
    if stat == "count" and (as_in_sql := re.match(r"(?i)distinct\s(.+)", column)):
        stat, column = "distinct", as_in_sql[1]
    fields: Fields = {"kind": "csv_stat", "stat": stat}
    if column not in ("", "*"):
        fields["column"] = _unquoted(column)
    if match["where"]:
        fields["where"] = _where(match["where"])
    return fields


def _where(clause: str) -> Fields:
    first, *rest = JOINER.split(clause)
    parts = [first]
    for joiner, part in zip(rest[::2], rest[1::2], strict=True):
        if CONDITION.match(part) and CONDITION.match(parts[-1]):
            parts.append(part)
        else:
            parts[-1] += joiner + part
    wanted = defaultdict(list)
    for part in parts:
        match = CONDITION.fullmatch(part)
        # Read as one odd value, a clause with "or" would choose no row, and so count as 0.
        if match is None or re.search(r"(?i) or .+[<>=]", match["value"]):
            raise Undecided('conditions are like "studio=North and year>2020", and have no "or"')
        value = match["value"].strip()
        is_equality = match["operator"] in ("=", "==")
        wanted[_unquoted(match["column"])].append(
            _value(value) if is_equality else match["operator"] + value
        )
    return {column: each[0] if len(each) == 1 else each for column, each in wanted.items()}


def _value(text: str) -> str | float:
    """A number, unless it is quoted or a float would change it."""
    if NUMBER.fullmatch(text) and Decimal(repr(float(text))) == Decimal(text):
        return float(text) if "." in text else int(text)
    return _unquoted(text)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text


def _the_figure(link: Link, shown: str) -> Figure:
    """The one figure of the link's text. Beside it may stand those that the title has too."""
    found = cited_figures(as_read(link.before, shown, link.after))
    if len(found) > 1:
        of_title = {figure.value for figure in cited_figures(link.title)}
        found = [figure for figure in found if figure.value not in of_title] or found
    if len(found) != 1 or found[0].value is None:
        raise Undecided("the text of the link must have exactly one figure, written in digits")
    return found[0]


def _numbers(figure: Figure, query: Fields) -> list[Fields]:
    """The figure, to the digits that are shown. 15% may be kept as 15 or as 0.15."""
    assert figure.value is not None
    tolerance = Stated.rounded(figure.value).tolerance
    expected = f"{figure.value:f}"
    if not figure.is_percent:
        return [{"expected": expected, "tolerance": str(tolerance)}]
    if query.get("stat") in ("count", "distinct"):
        raise Undecided("a count is not a percentage")
    # A share of 0.85 rounds to 1, but is not 1%.
    is_coarse = abs(figure.value) <= 1 and places(figure.value) == 0
    return [
        {"expected": f"{expected}%", "tolerance": "0" if is_coarse else str(tolerance)},
        {"expected": f"{figure.value.scaleb(-2):f}", "tolerance": str(tolerance.scaleb(-2))},
    ]


def _json_values(link: Link, shown: str) -> list[Fields]:
    """The link's figure if the value is a number, and otherwise its whole text."""
    claim: Fields = {"kind": "json_value", "pointer": link.title}
    values: list[Fields] = []
    with suppress(Undecided):
        values += _numbers(_the_figure(link, shown), claim)
    if shown in ("true", "false", "null"):
        values.append({"expected": json.loads(shown)})
    return [claim | value for value in [*values, {"expected": shown}]]
