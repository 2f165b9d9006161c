"""Where the strings, comments, regular expressions and markup are in JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from .literals import BLANK, COMMENTS, QUOTE, SINGLE_QUOTED, STRING, Span, Unclosed

AT_THE_TOP = re.compile(rf"""\A#!.*|{COMMENTS}|{STRING}|{SINGLE_QUOTED}|/\*|["'`/<]""")
IN_BRACES = re.compile(rf"{AT_THE_TOP.pattern}|[{{}}]")
IN_TEMPLATE = re.compile(r"\\[\s\S]|`|\$\{")
IN_TAG = re.compile(rf"""{COMMENTS}|"[^"]*"|'[^']*'|/\s*>|/\*|=>|["'{{<>;(),]""")
IN_ELEMENT = re.compile(r"<\s*/(?![*/])[^<>]*>|[{<>}]")

REGEX = re.compile(r"/(?:[^/\\\[\n]+|\\.|\[(?:[^\]\\\n]+|\\.)*\]?)*(?P<end>/)?")
# An element or a fragment. `<T,>` and `<T extends U>` start a generic function instead.
TAG = re.compile(r"<(?:>|[^\W\d][\w.:-]*(?![\w.:-])(?!\s*[,=]|\s+extends\s))")
# A slash or a `<` starts a value after these, and is an operator after anything else.
BEFORE_A_VALUE = re.compile(
    r"(?:[(\[{},;:?=&|*%^~>]|(?<![\w)\]])!|(?<![-+])[-+]"
    r"|(?<![\w$.])(?:return|typeof|case|default|do|else|in|of|void|yield|await|throw)"
    r"|\b(?:if|while) ?\((?:[^()]|\([^()]*\))*\))\Z"
)
# No element can hold the marker of a conflict or a model's token, so none must seem to quote it.
NO_MARKUP = r"\n(?:[<>]{7}|<think>|<\|)"
LOOKBACK = 80
# A wrong guess at a tag or a regular expression means that text is read again. Past so many times
# the text's length, nothing more is guessed, which keeps the time linear.
MAX_REREADS = 8


class WrongGuess(Exception):
    """What looked like a literal was an operator or a type. The argument is where that showed."""


class Scanner:
    """Each method reads one construct from an offset, and returns the offset after it."""

    def __init__(self, text: str, *, jsx: bool) -> None:
        self._text, self._to_reread = text, MAX_REREADS * len(text)
        self._jsx = jsx and not re.search(NO_MARKUP, text)

    def spans(self) -> Iterator[Span]:
        """The literals of the top level. One that has code inside it is a single span."""
        return self._code(0, AT_THE_TOP)

    def _code(self, position: int, marks: re.Pattern[str]) -> Iterator[Span]:
        """The literals from here on, and the braces too if `marks` has them."""
        text, before = self._text, ";"
        while found := marks.search(text, position):
            start, mark = found.start(), found[0]
            # The last code before this mark, not counting comments.
            before = text[position:start].rstrip()[-LOOKBACK:] or before
            position = found.end()
            if mark in ("{", "}"):
                yield start, position, mark
                before = mark
            elif mark in ("/*", '"', "'"):
                raise Unclosed("a comment" if mark == "/*" else "a string", start)
            elif mark.startswith(("//", "/*", "#!")):
                yield start, position, BLANK
            elif end := self._literal(found, before):
                yield start, end, QUOTE
                position, before = end, QUOTE
            else:
                before = mark

    def _literal(self, found: re.Match[str], before: str) -> int | None:
        """The end of the literal that starts here, or None if this is an operator."""
        text, start, mark = self._text, found.start(), found[0]
        if mark == "`":
            return self._template(start)
        if mark not in ("/", "<"):
            return found.end()
        if mark == "<" and not (self._jsx and TAG.match(text, start)):
            return None
        if self._to_reread < 0 or not BEFORE_A_VALUE.search(before):
            return None
        try:
            return self._regex(start) if mark == "/" else self._element(start)
        except WrongGuess as wrong:
            self._to_reread -= wrong.args[0] - start
            return None

    def _regex(self, start: int) -> int:
        regex = REGEX.match(self._text, start)
        assert regex
        if not regex["end"]:
            raise WrongGuess(regex.end())
        return regex.end()

    def _braces(self, start: int) -> int:
        depth = 0
        for _, end, mark in self._code(start, IN_BRACES):
            depth += (mark == "{") - (mark == "}")
            if not depth:
                return end
        raise Unclosed("the '{'", start)

    def _template(self, start: int) -> int:
        position = start + 1
        while found := IN_TEMPLATE.search(self._text, position):
            if found[0] == "`":
                return found.end()
            position = self._braces(found.end() - 1) if found[0] == "${" else found.end()
        raise Unclosed("a template string", start)

    def _element(self, start: int) -> int:
        position, is_empty = self._tag(start)
        if is_empty:
            return position
        while found := IN_ELEMENT.search(self._text, position):
            if found[0] == "{":
                position = self._braces(found.start())
            elif found[0] == "<":
                position = self._element(found.start())
            elif found[0].startswith("<"):
                return found.end()
            elif found[0] == "}" or self._text[found.start() - 1] == "=":
                raise WrongGuess(found.start())  # As in the type `<T>(value: T) => T`.
            else:
                position = found.end()
        raise Unclosed("an element", start)

    def _tag(self, start: int) -> tuple[int, bool]:
        """The end of an opening tag, and whether it closes itself."""
        position, type_arguments = start + 1, 0
        while found := IN_TAG.search(self._text, position):
            mark, position = found[0], found.end()
            if mark in ("/*", '"', "'"):
                break
            if mark == "{":
                position = self._braces(found.start())
            elif mark == "<":
                type_arguments += 1
            elif type_arguments:
                type_arguments -= mark == ">"
            elif mark in (";", "(", ")", ",", "=>"):
                raise WrongGuess(position)
            elif mark.endswith(">") and not mark.startswith("//"):
                return position, mark != ">"
        raise Unclosed("a tag", start)
