"""Source code for which the standard library has no parser: it must not end with brackets open."""

import re

from ..read.literals import Unclosed
from ..read.quotations import spans_in_source
from ..read.text import overwritten
from .source import Cut, Fault, Source

OPENERS = {")": "(", "]": "[", "}": "{"}
# Qt's translations and MPEG transport streams are also called `.ts`.
NOT_TYPESCRIPT = rb"(?s)<\?xml|(?=.*\0)G.{187}G"
# A macro such as END_FOREACH may close a bracket, so that a whole file seems to lack one.
CLOSING_MACRO = r"(?<![A-Z])END|(?m:^)[ \t]*#[ \t]*define\b[^{\n]*\}"
END_WITH_A_MARK = "rust", "java", "css"  # In these, each statement ends with ";" or a brace.

# Last lines that cannot end a file, once comments are gone and strings have become quotes.
OPERATOR = r".*(?:[,=&|?:<]|=>|\)\.)"
SCRIPT = (
    rf"{OPERATOR}|import(?: [^\"=(;]*)?|export(?: \*)?(?: \w+)?|(?:export .*)?\}} from"
    r"|@\w+(?:\(.*\))?|(?:export )?(?:default )?"
    r"(?:const|let|var|type \w+|(?:class|interface|enum) [^{};]*|(?:async )?function(?: \w+)?)"
)
UNFINISHED = dict.fromkeys(["javascript", "typescript", "tsx"], SCRIPT) | {
    "go": rf"{OPERATOR}||package|import|func(?: \([^()]*\))?(?: \w+)?|(?:type|const|var)(?: \w+)?"
}


def code(source: Source) -> None:
    language = source.kind
    if language == "typescript" and re.match(NOT_TYPESCRIPT, source.head(376)):
        return
    text = re.sub(r"\r\n?", "\n", source.text(source.limits.code_bytes))
    try:
        bare = overwritten(text, spans_in_source(text, language)).rstrip()
        last_line = bare.rpartition("\n")[2]
        # A file whose last line closes something at the margin was written to its end.
        reaches_the_end = last_line.startswith(tuple(OPENERS))
        opened = max(_last_unmatched(bare, opener, closer) for closer, opener in OPENERS.items())
        if opened >= 0 and not reaches_the_end:
            raise Unclosed(f"the '{bare[opened]}'", opened)
    except Unclosed as unclosed:
        what, start = unclosed.args
        line = text.count("\n", 0, start) + 1
        raise Cut.at(f"{what} that opens at line {line} is never closed", text) from None
    if opened >= 0 and not (language in ("c", "c++") and re.search(CLOSING_MACRO, text)):
        raise Fault.at("this bracket, or one inside it, is never closed", text, opened)

    if language in UNFINISHED:
        # A sentence ends with a full stop too, but a line end follows it.
        is_cut = re.fullmatch(UNFINISHED[language], last_line) or bare[-1:] == text[-1:] == "."
    else:
        has_trailing_words = not bare.endswith((";", "}")) and (";" in bare or "}" in bare)
        is_cut = language in END_WITH_A_MARK and has_trailing_words and not reaches_the_end
    if is_cut:
        raise Cut.at("it stops in the middle of a statement", text)


def _last_unmatched(code: str, opener: str, closer: str) -> int:
    """Going back from the end, each closer uses up one opener. Return -1 if there are enough."""
    position = last_closer = len(code)
    if code.count(opener) <= code.count(closer):
        return -1
    while position <= last_closer:
        position = code.rfind(opener, 0, position)
        last_closer = code.rfind(closer, 0, last_closer)
    return position
