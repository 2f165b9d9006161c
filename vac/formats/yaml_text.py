"""YAML, by PyYAML's parser alone. Nothing is built, so any tag passes and no alias is expanded."""

import re
from typing import TextIO

import yaml

from .source import Cut, Fault, Source, without_quotations

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Go, Jinja, ERB, and the `@name@` of Maven and CMake. GitHub's `${{ }}` is filled in after parsing,
# so it must be valid YAML.
TEMPLATE_MARK = r"(?<!\$)\{\{|\{%|<%|(?<!\w)@(?=\w[\w.-]*@)"
TEMPLATE_END = r"\}\}|%\}|%>|\w@"


def documents(source: Source) -> None:
    try:
        with source.open_text() as stream:
            _parse(stream, source)
    except yaml.reader.ReaderError:
        raise Fault("it has a control character") from None
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark
        line, column = error.problem_mark.line + 1, error.problem_mark.column + 1
        if "nesting depth" in str(error.problem):  # Recent versions have a limit of their own.
            raise RecursionError from None
        text = source.text(source.size)
        if _is_template(text, line):
            return
        what = without_quotations(", ".join(filter(None, (error.context, error.problem))))
        cut = Cut.at(what, text)
        is_past_the_end = (line, column) >= (cut.line, cut.column)
        raise cut if is_past_the_end else Fault(what, line, column) from None


def _parse(text: TextIO, source: Source) -> None:
    depth, anchors = 0, set()
    for event in yaml.parse(text, LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        source.require_depth(depth)
        anchor = getattr(event, "anchor", None)
        if isinstance(event, yaml.AliasEvent) and anchor not in anchors:
            raise yaml.MarkedYAMLError(None, None, "an alias has no anchor", event.start_mark)  # type: ignore[arg-type]
        anchors.add(anchor)


def _is_template(text: str, line: int) -> bool:
    """Whether a template's marks explain an error. Those inside a quoted value seldom do."""
    marked = rf"""(?m)(?:\A(?:.*\n){{{line - 1}}}.*?|^[^"'#\n]*?)(?:{TEMPLATE_MARK})"""
    return bool(
        re.search(marked, text) and re.search(TEMPLATE_END, re.split(TEMPLATE_MARK, text)[-1])
    )
