"""What each rule says: what is wrong at the place that it found, and what to do about it."""

from ..errors import Reason, shown
from ..formats.flaw import Flaw, Kind
from ..read.change import File

ONLY_THE_CONTENT = "Send only the file's content, without any fence or words around it."
AFTER_THE_EDIT = "Send the whole file as it should be after the edit."
IF_MEANT = "If the file is meant to show such text, put that in a code fence or a string."
ONCE = "Append only what is new, or send the whole file with each part once."
WHOLE = "Send the whole file. If it is all there, close what is open."

# rule: what is wrong | what to do
MESSAGES = {
    "diff": f"the text is a diff, not the file|{AFTER_THE_EDIT}",
    "wrapped": f"there is a Markdown code fence, and the file is wrapped in it|{ONLY_THE_CONTENT}",
    "chat": f"the text starts with a reply in a chat|{ONLY_THE_CONTENT}",
    "tool_tag": "the text ends with a tag of the tool call|Send the same content without that tag.",
    "reasoning": f"there is a model's reasoning or a mark of its chat format|Drop it. {IF_MEANT}",
    "edit_marker": f"there is a marker of a conflict or of an edit|{AFTER_THE_EDIT} {IF_MEANT}",
    "notice": "there is a tool's notice of truncation, so part of the text is missing"
    f"|Read what is missing, and send the whole file without the notice. {IF_MEANT}",
    "control": "there is a NUL, or a code that controls a terminal"
    "|Send the text without it. In a string, write the language's escape for it.",
    "escaped_lines": "a backslash and an n stand where a line should end"
    "|Send it again with real line breaks.",
    "error": "there is an error, and the file holds nothing else"
    "|Mend what failed and send the real content, or stop and report the error.",
    "no_text": "the page has no text, or only an outline|Send the real content.",
    "reply": "the document opens with a reply in a chat, and not with its content"
    "|Send the document itself, without any words to the user, or stop and report that you cannot.",
    "slot": "there is a slot that was never filled in|Put the real text there, or leave it out.",
    "unwritten": "a comment stands for content that was never written"
    "|Write that part out in its place. If nothing is missing, leave the comment out.",
    "written_twice": f"the whole text starts a second time|{ONCE}",
    "two_headers": "the table's header comes again|Send the table with one header.",
    "cut_character": "the text looks cut off: it stops inside a character|Send the whole file.",
    "cut_fence": f"the text looks cut off: it stops inside a code fence|{WHOLE}",
    "cut_tag": f"the text looks cut off: it stops inside a tag, an element or the page|{WHOLE}",
    "binary": "text would destroy the binary data that the file holds"
    "|Leave it as it is, and report that this format needs a program that can write it.",
    "two_encodings": "this UTF-8 text would leave the file in two encodings"
    "|Send the whole file, old lines and new, and not as an append; it is then stored as UTF-8.",
    "glued_row": "the appended row would run into the file's last row, which has no line end"
    "|Send the same part again with a line break in front.",
    "doubled": f"content that the file already has stands a second time|{ONCE}",
    "header_again": f"the table's header comes again|{ONCE}",
    "letters": "letters of the file have become mojibake, question marks or U+FFFD"
    "|Send it with the real characters, or stop and report that you cannot read them.",
    "line_numbers": "the file's old lines have the line numbers that a reading tool added"
    '|Send the content without them. For a list write "1. ", and give a column of ids a heading.',
    "placeholder": "a placeholder stands in place of lines of the file"
    "|Nothing fills them back in, so send the whole file with those lines written out. If you mean "
    "to delete them, leave that line out too.",
    "masked": "a mask stands in place of a value that the file holds, and the value would be lost"
    "|You were shown the mask, not the value. Change only the passages that you mean to, or stop "
    "and report that you cannot see it. To remove the value, leave it empty.",
}


def flaw(rule: str, reason: Reason, file: File, position: int) -> Flaw:
    """Return what `rule` has found at this `position` of the file's text."""
    what, advice = MESSAGES[rule].split("|")
    text = file.text
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    place = f"At line {file.lines_before + line}, column {column}"
    if not file.version.whole and position > len(text) // 2:
        place = "Near the end of the file"
    passage = text[position - min(column - 1, 40) : position + 200].partition("\n")[0]
    kind = Kind.CUT if rule.startswith("cut_") else Kind.INVALID
    reason = "empty" if rule in ("error", "no_text") else reason
    return Flaw(reason, f"{place}, {what}.", advice, shown(passage.strip()), kind, rule)
