"""YAML, by PyYAML's parser alone. Nothing is built, so any tag passes and no alias is expanded."""

import re
from typing import Any, TextIO

import yaml

from .source import Cut, Fault, Source, TooLarge, without_quotations

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Go, Jinja, ERB, and the `@name@` of Maven and CMake. GitHub's `${{ }}` is filled in after parsing,
# so it must be valid YAML.
TEMPLATE_MARK = r"(?<!\$)\{\{|\{%|<%|(?<!\w)@(?=\w[\w.-]*@)"
TEMPLATE_END = r"\}\}|%\}|%>|\w@"


def documents(source: Source) -> None:
    try:
        with source.open_text() as stream:
            _parse(stream, source.limits.depth)
    except yaml.reader.ReaderError:
        raise Fault("it has a control character") from None
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark
        line, column = error.problem_mark.line + 1, error.problem_mark.column + 1
        if "nesting depth" in str(error.problem):  # Recent versions have a limit of their own.
            raise TooLarge("it is nested more deeply than PyYAML allows") from None
        text = source.text(source.size)
        if _is_template(text, line):
            return
        what = without_quotations(", ".join(filter(None, (error.context, error.problem))))
        cut = Cut.at(what, text)
        is_past_the_end = (line, column) >= (cut.line, cut.column)
        raise cut if is_past_the_end else Fault(what, line, column) from None


def _parse(text: TextIO, max_depth: int) -> None:
    depth, anchors = 0, set()
    for event in yaml.parse(text, LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            if depth > max_depth:
                raise TooLarge(f"it is nested more than {max_depth} levels deep")
        anchor = getattr(event, "anchor", None)
        if isinstance(event, yaml.AliasEvent) and anchor not in anchors:
            mark: Any = event.start_mark  # Of the C parser's own class, if that is in use.
            raise yaml.MarkedYAMLError(problem="an alias has no anchor", problem_mark=mark)
        anchors.add(anchor)


def _is_template(text: str, failing_line: int) -> bool:
    """Whether a template's marks explain the error. Those inside a quoted value seldom do."""
    *earlier, rest = re.split(TEMPLATE_MARK, text)
    on_that_line = re.search(TEMPLATE_MARK, "".join(text.split("\n")[failing_line - 1 :][:1]))
    is_unquoted = re.search(f"""(?m)^[^"'#\\n]*?(?:{TEMPLATE_MARK})""", text)
    return bool(earlier and (on_that_line or is_unquoted) and re.search(TEMPLATE_END, rest))
