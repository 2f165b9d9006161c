"""Rewrites what later versions added to Python's syntax, so that an older `ast` can judge the rest.

Every line keeps its number. The result is only parsed, so it need not mean the same.
"""

import keyword
import re
from collections.abc import Iterator

CLOSERS = {"(": ")", "[": "]", "{": "}"}
OPENING = r"""#.*|(?:(?<!\w)(?P<prefix>[rR]?[fFtT]|[fFtT][rR]))?(?P<quote>\"{3}|'{3}|["'])"""
IN_CODE = re.compile(OPENING)
IN_FIELD = re.compile(rf"{OPENING}|[][(){{}}:]|![rsa](?=\s*[:}}])|(?<![=!<>])=(?=\s*[!:}}#])")
IN_STRING = re.compile(r"""\\N\{[\w -]+\}|\\[^{}]|\{\{?|\}\}?|["'\n]""")

GENERIC = re.compile(r"\b(?:def|class|type)[ \t]+(\w+)[ \t]*\Z")
ALIAS = re.compile(r"(?m)(?:^|[:;])[ \t]*(type[ \t]+)(\w+)[ \t]*[=\[]")
LAZY_IMPORT = re.compile(r"(?m)^[ \t]*(lazy[ \t]+)(?:import|from)\b")
EXCEPT_STAR = re.compile(r"(?m)^[ \t]*except[ \t]*(\*)")
EXCEPT_LIST = re.compile(r"(?m)^[ \t]*except\b[ \t]*\*?((?:(?!\bas\b)[^:\n*])+):")
BRACKET_OR_STAR = re.compile(r"[][(){}]|(?<=[\[,:])\s*\*(?!\*)")
LOOKBACK = 200

Edit = tuple[int, int, str]


class Rewriting:
    """A module's source in the syntax of Python 3.10.

    Attributes:
        text: The rewritten source. Its f-strings and t-strings have become plain strings.
        fields: The offset and the text of each expression that those strings held.
        code: The original, with its comments blanked and its strings filled in.
        closers: The brackets that would close those which are open at the end.
    """

    def __init__(self, source: str) -> None:
        self._source = source
        self._edits: list[Edit] = []
        self.fields: list[tuple[int, str]] = []
        self.code = _applied(source, list(self._strings_and_comments()))
        self.closers = self._rewrite_brackets()
        self._rewrite_statements()
        self.text = _applied(source, self._edits)

    def _strings_and_comments(self) -> Iterator[Edit]:
        position = 0
        while found := IN_CODE.search(self._source, position):
            position = self._string(found, self._edits) if found["quote"] else found.end()
            text = self._source[found.start() : position]
            yield found.start(), position, re.sub(".", "_" if found["quote"] else " ", text)

    def _string(self, opening: re.Match[str], edits: list[Edit]) -> int:
        """Find where a string ends. If it is formatted, add the edits that make it a plain one."""
        source, quote, position = self._source, opening["quote"], opening.end()
        prefix = (opening["prefix"] or "").lower()
        if prefix:
            edits.append((*opening.span("prefix"), "r" if "r" in prefix else "u"))
        while found := IN_STRING.search(source, position):
            position = found.end()
            if source.startswith(quote, found.start()):
                return found.start() + len(quote)
            if found[0] == "\n" and len(quote) == 1:
                return found.start()
            if prefix and found[0] == "{":
                position = self._field(position, quote)
                edits.append(self._erased(found.start(), position))
            elif prefix and found[0] == "}":
                self.fields.append((found.start(), ""))  # A brace that closes nothing.
        return len(source)

    def _field(self, start: int, quote: str) -> int:
        """Find where a field ends, and note its expression."""
        source, position, depth = self._source, start, 0
        inner: list[Edit] = []
        while found := IN_FIELD.search(source, position):
            mark, position = found[0], found.end()
            if found["quote"]:
                position = self._string(found, inner)
            elif mark in CLOSERS:
                depth += 1
            elif depth and mark in CLOSERS.values():
                depth -= 1
            elif not depth and not mark.startswith("#"):
                edits = [(begin - start, end - start, text) for begin, end, text in inner]
                self.fields.append((start, _applied(source[start : found.start()], edits)))
                return self._format(found.start(), quote)
        return len(source)

    def _format(self, position: int, quote: str) -> int:
        """Find where a field ends, from the end of its expression. A format may hold fields too."""
        while found := re.compile(f"[{{}}]|{quote}").search(self._source, position):
            if found[0] == "}":
                return found.end()
            if found[0] == quote:
                self.fields.append((found.start(), ""))  # The string ends inside the field.
                return found.start()
            position = self._field(found.end(), quote)
        return len(self._source)

    def _rewrite_brackets(self) -> str:
        """Drop type parameters, and the stars in `a[*b]` and `*args: *Ts`."""
        code = self.code
        opened: list[int] = []
        for found in BRACKET_OR_STAR.finditer(code):
            start, mark = found.start(), found[0][-1]
            if mark in CLOSERS:
                opened.append(start)
            elif opened and mark == "*":
                inside = code[opened[-1]]
                if inside == "[" or (inside == "(" and code[start - 1] == ":"):
                    self._edits.append((found.end() - 1, found.end(), " "))
            elif opened and mark in CLOSERS.values():
                first = opened.pop()
                if not opened and mark == "]" and self._are_type_parameters(first, start):
                    self._edits.append(self._erased(first, found.end()))
        return "".join(CLOSERS[code[start]] for start in reversed(opened))

    def _are_type_parameters(self, opener: int, closer: int) -> bool:
        generic = GENERIC.search(self.code, max(0, opener - LOOKBACK), opener)
        if generic is None or keyword.iskeyword(generic[1]):
            return False
        return bool(self.code[opener + 1 : closer].strip())

    def _rewrite_statements(self) -> None:
        for found in ALIAS.finditer(self.code):
            if not keyword.iskeyword(found[2]):
                self._edits.append((*found.span(1), "_" * len(found[1])))
        for found in LAZY_IMPORT.finditer(self.code):
            self._edits.append((*found.span(1), ""))
        for found in EXCEPT_STAR.finditer(self.code):
            self._edits.append((*found.span(1), " "))
        for found in EXCEPT_LIST.finditer(self.code):
            if "," in found[1]:
                self._edits.append((*found.span(1), f"({found[1]})"))

    def _erased(self, start: int, end: int) -> Edit:
        """Blanks in place of a passage, with a backslash to carry the line over each line end."""
        lines = self._source[start:end].split("\n")
        return start, end, "\\\n".join(" " * len(line) for line in lines)


def _applied(text: str, edits: list[Edit]) -> str:
    """The text after the edits. One that lies inside another is left out."""
    pieces: list[str] = []
    position = 0
    for start, end, replacement in sorted(edits):
        if start >= position:
            pieces += text[position:start], replacement
            position = end
    return "".join(pieces) + text[position:]
