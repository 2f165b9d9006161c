"""Edits as functions from text to text: search and replace here, and patches in `patch`."""

from __future__ import annotations

import codecs
import re

from ..errors import Problem, shown
from ..read.text import wide_encoding
from ..read.version import Version

BOM = "\ufeff"
LINE_END = r"\r\n|\n|\r"
PASSAGE_ROOM = 300
CANDIDATE_LINES = 50
LEAST_LIKENESS = 0.3


class EditFailed(Exception):
    """The passage is not in the text exactly once. `problem` says so, for the model."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.cause)
        self.problem = problem


def edited(file: Version, passage: bytes, replacement: Version) -> Version:
    """Do as `replaced` does, to a file's bytes. The file keeps its encoding, and any stray byte."""
    if not file or file.is_binary:
        cause = "The file is not text." if file else "There is no file to edit, or it is empty."
        raise EditFailed(Problem("invalid", cause, "Send its whole content."))
    if not passage:
        raise EditFailed(Problem("invalid", "The passage to replace is empty.", "Send its text."))
    if not (file.is_text or replacement.data.isascii()):
        cause = "The file is not UTF-8, and this would mix two encodings."
        raise EditFailed(Problem("overwrite", cause, "Send the whole file."))
    data = file.data
    encoding, errors = wide_encoding(data), "surrogatepass"
    if encoding is None:
        encoding, errors = "utf-8", "surrogateescape"
    elif encoding in ("UTF-16", "UTF-32"):
        # Naming the byte order makes the BOM part of the text, so that both stay as they are.
        encoding += "-LE" if data.startswith(codecs.BOM_UTF16_LE) else "-BE"
    old, new = (text.decode(errors="surrogateescape") for text in (passage, replacement.data))
    try:
        return Version(replaced(data.decode(encoding, errors), old, new).encode(encoding, errors))
    except UnicodeError:
        cause = f"The file is not whole {encoding}, so it cannot be edited."
        raise EditFailed(Problem("invalid", cause, "Send the whole file.")) from None


def replaced(text: str, passage: str, replacement: str, *, everywhere: bool = False) -> str:
    """Return `text` with `replacement` in the place of `passage`.

    Line ends do not matter to the match. The text keeps its own, and its BOM.

    Raises:
        EditFailed: If `passage` is not there or, unless `everywhere`, is there more than once.
    """
    bom = BOM if text.startswith(BOM) else ""
    body = text.removeprefix(bom)
    if bom:
        passage, replacement = passage.removeprefix(bom), replacement.removeprefix(bom)
    flat, wanted = _with_line_feeds(body), _with_line_feeds(passage)
    first = flat.find(wanted) if wanted else -1
    if first < 0:
        raise EditFailed(_not_found(flat, wanted))
    if not everywhere and flat.find(wanted, first + 1) >= 0:
        raise EditFailed(_ambiguous(max(2, flat.count(wanted))))
    if "\r" not in body:
        return bom + body.replace(wanted, _fitted(replacement, body, 0))
    return bom + _replace_in_place(body, flat.split(wanted), wanted, replacement)


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _replace_in_place(text: str, around: list[str], wanted: str, replacement: str) -> str:
    """Do the same in a text with carriage returns. `around` is what stands between the matches."""
    result, start = [], 0
    for kept in around[:-1]:
        match = _skip(text, start, kept)
        result += [text[start:match], _fitted(replacement, text, match)]
        start = _skip(text, match, wanted)
    return "".join([*result, text[start:]])


def _skip(text: str, start: int, flat: str) -> int:
    """Return where `flat` ends in `text`, in which any of its line feeds may be a CRLF."""
    end = start
    for line in flat.split("\n")[:-1]:
        end += len(line)
        end += 2 if text.startswith("\r\n", end) else 1
    return end + len(flat) - flat.rfind("\n") - 1


def _fitted(replacement: str, text: str, position: int) -> str:
    """Give `replacement` the line ends that `text` has at `position`."""
    pattern = re.compile(LINE_END)
    line_end = pattern.search(text, position) or pattern.search(text)
    return _with_line_feeds(replacement).replace("\n", line_end[0]) if line_end else replacement


def _ambiguous(count: int) -> Problem:
    cause = f"The passage to replace stands {count} times in the file."
    return Problem("invalid", cause, "Send it with enough of the lines around it to be unique.")


def _not_found(text: str, wanted: str) -> Problem:
    cause = "The passage to replace is not in the file."
    advice = "Send it exactly as it stands there, with its spaces and line breaks."
    lines, sought = text.split("\n"), wanted.strip("\n").split("\n")
    first = _nearest(lines, sought)
    if first is None:
        return Problem("invalid", cause, advice)
    nearest = shown("\n".join(lines[first : first + len(sought)]), PASSAGE_ROOM)
    return Problem("invalid", f"{cause} The nearest one is at line {first + 1}.", advice, nearest)


def _nearest(lines: list[str], sought: list[str]) -> int | None:
    """Return the index at which `lines` is most like `sought`, if it is like it anywhere."""
    import difflib  # Slow to import, and only a miss needs it.
    import heapq

    offset, anchor = max(enumerate(map(str.strip, sought)), key=lambda pair: len(pair[1]))
    words = set(re.findall(r"\w+", anchor))

    def shared_words(index: int) -> int:
        return len(words.intersection(re.findall(r"\w+", lines[index])))

    def likeness(first: int) -> float:
        here = "\n".join(lines[first : first + len(sought)])[:PASSAGE_ROOM]
        return difflib.SequenceMatcher(None, here, "\n".join(sought)[:PASSAGE_ROOM], False).ratio()

    # Comparing passages is slow, so only the lines that share the most words are compared.
    candidates = heapq.nlargest(CANDIDATE_LINES, range(len(lines)), key=shared_words)
    best = max((max(0, index - offset) for index in candidates), key=likeness)
    return best if likeness(best) > LEAST_LIKENESS else None
