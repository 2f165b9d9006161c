"""YAML, by PyYAML's parser alone. Nothing is built, so any tag passes and no alias is expanded."""

from __future__ import annotations

import re
from typing import Any, TextIO

import yaml

from .flaw import Fault, Kind, without_quotations
from .source import Source

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Go, Jinja, ERB, and the `@name@` of Maven and CMake. GitHub's `${{ }}` is filled in after parsing,
# so it must be valid YAML.
TEMPLATE_MARK = re.compile(r"(?<!\$)\{\{|\{%|<%|(?<!\w)@(?=\w[\w.-]*@)")
QUOTE_OR_COMMENT = re.compile(r"""["'#]""")
TEMPLATE_END = re.compile(r"\}\}|%\}|%>|\w@")


def documents(source: Source) -> None:
    try:
        with source.open_text() as text:
            _parse(text, source.limits.depth)
    except yaml.reader.ReaderError:
        raise Fault(Kind.INVALID, "it has a control character") from None
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark
        line, column = error.problem_mark.line + 1, error.problem_mark.column + 1
        if "nesting depth" in str(error.problem):  # Recent versions have a limit of their own.
            raise Fault(Kind.TOO_LARGE, "it is nested more deeply than PyYAML allows") from None
        if _is_template(source, line):
            return
        what = without_quotations(", ".join(filter(None, (error.context, error.problem))))
        last_line, length = _end(source)
        if (line, column) > (last_line, length):
            raise Fault(Kind.CUT, what, last_line, length + 1) from None
        raise Fault(Kind.INVALID, what, line, column) from None


def _parse(text: TextIO, max_depth: int) -> None:
    depth, anchors = 0, set()
    for event in yaml.parse(text, LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            if depth > max_depth:
                raise Fault(Kind.TOO_LARGE, f"it is nested more than {max_depth} levels deep")
        anchor = getattr(event, "anchor", None)
        if isinstance(event, yaml.AliasEvent) and anchor not in anchors:
            mark: Any = event.start_mark  # Of the C parser's own class, if that is in use.
            raise yaml.MarkedYAMLError(problem="an alias has no anchor", problem_mark=mark)
        anchors.add(anchor)


def _is_template(source: Source, failing_line: int) -> bool:
    """Whether a template's marks explain the error. Those inside a quoted value seldom do."""
    explained, open_since = False, 0
    with source.open_text() as text:
        for number, line in enumerate(text, 1):
            *earlier, rest = TEMPLATE_MARK.split(line)
            if earlier:
                open_since = number
                explained |= number == failing_line or not QUOTE_OR_COMMENT.search(earlier[0])
            if TEMPLATE_END.search(rest):
                open_since = 0
    return explained and not open_since


def _end(source: Source) -> tuple[int, int]:
    """The number and the length of the last line that is not blank."""
    end = 1, 0
    with source.open_text() as text:
        for number, line in enumerate(text, 1):
            if not line.isspace():
                end = number, len(line.rstrip())
    return end
