"""A required file that is well formed and is no content: a reply, or only headings and fillers."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from unicodedata import normalize

from ..formats.flaw import ADMITS_NOTHING, Flaw, Kind
from ..read import markdown
from ..read.change import HEAD, Change, File
from ..read.kinds import says
from ..read.text import regex
from . import wordings

MAX_FILLER = 160

SEND_IT = "Send the real content, or stop and report that you could not make it."
NO_ROW = "The file has no row. Expect(min_rows=0) in the contract would admit that."
# A file is reduced to its shape, a letter a line: `wordings.GRADES` has them, and x is content.
# The rest may follow a title or a table's header, so those are cut, and only withheld.
SHAPES = {
    r"(?!.*II|LLF$|C{5})(?=.*[FI])L?(?:[HCN]|L?[FI])*|(?:H+N){2,}": Flaw(
        "empty", "The file has only fillers in place of content.", SEND_IT
    ),
    "HH?": Flaw("empty", "The file has a title and nothing under it.", SEND_IT, kind=Kind.CUT),
    "H*|E": Flaw("empty", "The file has only headings, marks or an empty value.", SEND_IT),
    "R": Flaw("empty", NO_ROW, SEND_IT, option=ADMITS_NOTHING),
    "T": Flaw("empty", NO_ROW, SEND_IT, kind=Kind.CUT, option=ADMITS_NOTHING),
}


def find(change: Change) -> Flaw | None:
    """Return the shell that the new file is, if it is one."""
    file, shape = change.new, ""
    with suppress(ValueError):  # The format's own check speaks.
        for letter in _letters(file):
            shape += letter
            if letter == "x":
                return None
        spared = wordings.MAY_HAVE_FILLERS + f"|{wordings.TO_DO_LIST}" * ("I" in shape)
        if not says(file.path, spared):
            return next((SHAPES[each] for each in SHAPES if re.fullmatch(each, shape)), None)
    return None


def reply(change: Change, _: object) -> int | None:
    """The first paragraph under any title and headings is the model talking."""
    file = change.new
    for line in file.lines():
        if line.kind == markdown.TEXT and not regex(wordings.DATELINE).match(line.text):
            paragraph = file.head[line.start :].partition("\n\n")[0][:600].strip()
            is_reply = regex(wordings.REPLY).match(paragraph) or (
                regex(wordings.PROVIDERS_ERROR).match(paragraph)
                and not says(file.path, wordings.MAY_FAIL)
            )
            return line.start if is_reply else None
    return None


def grade(text: str) -> str:
    """Return the letter of a line, a cell or a value."""
    found = regex(wordings.GRADES).fullmatch(normalize("NFKC", text[:MAX_FILLER].strip()))
    return (found.lastgroup or "") if found else "x"


def are_fillers(cells: Iterable[object]) -> bool:
    """Whether nothing in a row is content. In lower case, "todo" is the state of a task."""
    return all(cell not in ("todo", "Todo") and grade(str(cell)) in "FI" for cell in cells if cell)


def _letters(file: File) -> Iterator[str]:
    name, family = file.kind
    if len(file.end) < 20 and (empty := re.fullmatch(wordings.EMPTY_VALUE, file.text)):
        yield "R" if empty["list"] else "E"
    elif family in ("prose", "") and file.data:
        has_comments = not family or (name == "text" and says(file.path, wordings.HAS_COMMENTS))
        letters = {markdown.HEADING: "HC"[has_comments], markdown.COMMENT: "F"}
        for line in file.lines():
            yield letters.get(line.kind) or grade(file.head[line.start : line.end])
        yield "x" * bool(file.data[HEAD:].strip())
    # Figures in a few lines settle it for nearly every table, without the cost of reading it.
    elif len(file.data) > HEAD or len(regex(rb"[,;\t|] *\d.*\n").findall(file.data, 0, 999)) > 3:
        yield "x"
    elif family == "table":
        header = file.table.headers[0]
        rows = list(file.table.records(header))
        is_bare = not (rows or re.search(wordings.HAS_A_FIGURE, ",".join(header.cells)))
        yield "F" if all(map(are_fillers, rows or [header.cells])) else "T" if is_bare else "x"
    elif name in ("json", "jsonl"):
        from ..read.json_values import leaves

        values = [str(leaf) for _, leaf in leaves(file.json) if leaf not in ("", None)]
        yield "F" if values and are_fillers(values) else "x"
    else:
        yield "C"  # Code may be all comments, and a page all headings. So it takes a filler.
        text = re.sub(wordings.NOT_TEXT, "\n", file.text) if family == "page" else file.text
        for text_line in text.split("\n"):
            letter = grade(text_line).replace("L", "x")
            yield "C" if letter == "x" and re.match(wordings.COMMENT, text_line) else letter
