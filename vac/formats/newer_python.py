"""Takes out what later versions added to Python's syntax, so that an older `ast` can judge it.

Every line keeps its number. The result is only parsed, so it need not mean the same.
"""

import re

OPENING = r"""#.*|(?:(?<!\w)(?P<prefix>[rR]?[fFtT]|[fFtT][rR]))?(?P<quote>\"{3}|'{3}|["'])"""
IN_FIELD = re.compile(rf"{OPENING}|[][(){{}}:]|![rsa](?=\s*[:}}])|(?<![=!<>])=(?=\s*[!:}}#])")
IN_STRING = re.compile(r"""\\N\{[\w -]+\}|\\[^{}]|\{\{?|\}\}?|["'\n]""")

NAME = r"(?!(?:in|is|not|and|or|if|else)\b)\w+"
BRACKETS = r"\[(?!\s*\])(?:[^][]|\[(?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*\])*\]"
# The group of each is what goes: type parameters, `type`, `lazy`, `except*`, `except A, B`, and the
# stars of `a[*b]` and `*args: *Ts`.
LATER_SYNTAX = (
    rf"\b(?:def|class|type)[ \t]+{NAME}[ \t]*({BRACKETS})",
    rf"(?m)(?:^|[:;])[ \t]*(type[ \t]+){NAME}[ \t]*[=\[]",
    r"(?m)^[ \t]*(lazy[ \t]+)(?:import|from)\b",
    r"\bexcept[ \t]*(\*)",
    r"\bexcept\b[ \t*]*((?:[\w.]+, *)+)[\w.]+ *:",
    rf"(?:[\[,](?=\s*\*(?:[^][(){{}}]|{BRACKETS}){{1,200}}\])|\*\w+:)\s*(\*)(?!\*)",
)


class Rewriting:
    """A module's `source` in the syntax of Python 3.10.

    Attributes:
        text: The rewritten source. Its f-strings and t-strings have become plain strings.
        fields: The offset and the text of each expression that those strings held.
        code: The original, with its comments blanked and its strings filled in.
    """

    def __init__(self, source: str) -> None:
        self.source, literals, end = source, [], 0
        self.edits: list[tuple[int, int, str]] = []
        self.fields: list[tuple[int, str]] = []
        while found := re.compile(OPENING).search(source, end):
            start, end = found.start(), self._string(found)
            filled = re.sub(".", "_" if found["quote"] else " ", source[start:end])
            literals.append((start, end, filled))
        self.code = self._applied(literals)
        for pattern in LATER_SYNTAX:
            for found in re.finditer(pattern, self.code):
                self._erase(*found.span(1))
        self.text = self._applied(self.edits)

    def _string(self, opening: re.Match[str]) -> int:
        """Find where a string or a comment ends. A formatted string is made a plain one."""
        source, position = self.source, opening.end()
        prefix, quote = opening.groups()
        if prefix:
            self.edits.append((*opening.span("prefix"), "r" if "r" in prefix.lower() else "u"))
        while quote and (found := IN_STRING.search(source, position)):
            start, position = found.span()
            if source.startswith(quote, start) or (found[0] == "\n" and len(quote) == 1):
                return start + len(quote)
            if prefix and found[0] == "{":
                position = self._field(position, quote)
                self._erase(start, position)
            elif prefix and found[0] == "}":
                self.fields.append((start, ""))  # A brace that closes nothing.
        return len(source) if quote else position

    def _field(self, start: int, quote: str) -> int:
        """Find where a field ends, and note its expression."""
        position, depth = start, 0
        while found := IN_FIELD.search(self.source, position):
            mark, position = found[0], found.end()
            if found["quote"] or mark[0] == "#":
                position = self._string(found)
            elif depth or mark in "([{":
                depth += (mark in "([{") - (mark in ")]}")
            else:
                self.fields.append((start, self.source[start : found.start()]))
                return self._format(found.start(), quote)
        return len(self.source)

    def _format(self, position: int, quote: str) -> int:
        """Find where a field ends, from the end of its expression. A format may hold fields too."""
        while found := re.compile(f"[{{}}]|{quote}").search(self.source, position):
            if found[0] == "}":
                return found.end()
            if found[0] == quote:
                self.fields.append((found.start(), ""))  # The string ends inside the field.
                return found.start()
            position = self._field(found.end(), quote)
        return len(self.source)

    def _erase(self, start: int, end: int) -> None:
        """Leave out a passage, but for a backslash that carries the line over each line end."""
        self.edits.append((start, end, "\\\n" * self.source.count("\n", start, end)))

    def _applied(self, edits: list[tuple[int, int, str]]) -> str:
        """Return the source after the edits. One that lies inside another is left out."""
        pieces, position = [], 0
        for start, end, replacement in sorted(edits):
            if start >= position:
                pieces.append(self.source[position:start] + replacement)
                position = end
        return "".join(pieces) + self.source[position:]
