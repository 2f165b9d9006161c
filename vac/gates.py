"""Gates 1 to 3. Each is a function of bytes and a task: it returns, or refuses. None does I/O."""

from __future__ import annotations

import codecs
import unicodedata
from collections.abc import Collection, Iterable
from itertools import islice

from . import damage
from .content import EDGE, Content
from .contract import Check, Contract
from .damage.change import Change
from .disk.paths import Target, matches, nfc
from .draft import Draft
from .errors import WriteRefused, plural, shown
from .task import Rules, Task
from .verdict import FAILED, Verdict, judge_3state

HALVING_LINES = 4
HALVING_BYTES = 4096

INVISIBLE = frozenset(["Cc", "Cf", "Cs", "Co", "Cn", "Zs", "Zl", "Zp", "Mn", "Me"])
BLANK_GLYPHS = frozenset("\u115f\u1160\u2800\u3164\uffa0")

# Shares of a detail's 600 characters.
NAME_ROOM, LIST_ROOM, MESSAGE_ROOM = 260, 180, 450
NEAREST_AMONG = 200

UNREADABLE = "The file that is there cannot be read. Leave it as it is, and report that."


def is_unwanted(
    task: Task, target: Target, name: str | None, outranked: bool, adopting: bool
) -> bool:
    """Gate 1. `outranked`: the name is bare, and another file of that name is at the root."""
    replacing = target.exists and not adopting
    if name and not outranked and not (replacing and is_namesake(task, target, name)):
        return False
    return not any(matches(path, task.contract.allow) for path in {target.asked, target.real})


def wrong_name(task: Task, target: Target, name: str | None, outranked: bool) -> WriteRefused:
    if name is None:
        detail = f"This name is not part of the task. {_directions(task, target.asked)}"
    else:
        cause = (
            "Only the file of this name at the top of the workspace counts"
            if outranked
            else "This would replace a file of the same name that this task did not write"
        )
        detail = f"{cause}. Send the content with the path '{shown(name, NAME_ROOM)}'."
    return WriteRefused("delivery", target.asked, detail)


def is_namesake(task: Task, target: Target, name: str) -> bool:
    """Whether `target` has a bare required name in a subfolder, where the task has not written."""
    return "/" in target.asked and task.contract.floats(name) and not task.touched(target.real)


def _directions(task: Task, path: str) -> str:
    import difflib

    def base(name: str) -> str:
        return nfc(name).rpartition("/")[2].casefold()

    # The same name in another case or folder, wherever it stands; failing that, a similar one.
    contract, wanted = task.contract, base(path)
    candidates = [name for name in contract.names if base(name) == wanted]
    candidates = candidates or [*islice(task.owed, NEAREST_AMONG), *contract.names[:NEAREST_AMONG]]
    nearest = max(
        map(contract.path_of, candidates[: 2 * NEAREST_AMONG]),
        key=lambda name: difflib.SequenceMatcher(None, shown(path), shown(name)).ratio(),
    )
    nearest = f"The nearest required name is '{shown(nearest, NAME_ROOM)}'."
    if task.owed:
        return (
            f"Still owed: {listing(contract, task.owed)}. {nearest} Resend under a required name."
        )
    return (
        "Every required file is delivered, but the task is still open and takes no other name. "
        f"{nearest} Say that you are done, unless a required file needs correcting."
    )


def listing(contract: Contract, names: Collection[str], room: int = LIST_ROOM) -> str:
    """As many of `names` as fit in `room` characters, and a count of the rest."""
    listed: list[str] = []
    # Copied in one call, since another thread may be delivering.
    for name in list(islice(names, room // len(", x"))):
        text = shown(contract.path_of(name), max(room, LIST_ROOM))
        room -= len(text) + len(", ")
        if listed and room < 0:
            break
        listed.append(text)
    rest = len(names) - len(listed)
    return ", ".join(listed) + (f" and {rest} more" if rest > 0 else "")


def encode(path: str, text: object) -> tuple[bytes, bool]:
    """Gate 2, `invalid`: the bytes to store, and whether they are text."""
    if isinstance(text, bytes):
        return bytes(text), is_text(Content(text))
    if not isinstance(text, str):
        detail = f"The content is of type {type(text).__name__}. Send it as a string."
        raise WriteRefused("invalid", path, detail)
    try:
        return str.encode(text), True
    except UnicodeEncodeError as error:
        detail = (
            f"Character {error.start + 1} is half of a surrogate pair "
            f"(U+{ord(text[error.start]):04X}), as when an emoji is cut in two. "
            "Send the content again with that character whole, or without it."
        )
        raise WriteRefused("invalid", path, detail) from None


def is_text(content: Content) -> bool:
    """UTF-8 without a NUL. Text that was cut inside its last character is text still."""
    data = content.data if content.whole else content.data[:EDGE]
    try:
        return b"\0" not in content.data and (data.isascii() or codecs.utf_8_decode(data)[1] > 0)
    except UnicodeDecodeError:
        return False


def not_empty(path: str, pieces: Iterable[bytes | memoryview], text: bool, append: bool) -> None:
    """Gate 2, `empty`."""
    decoder = None
    for piece in pieces:
        if ord("!") <= piece[0] <= ord("~"):
            return
        if text:
            decoder = decoder or codecs.getincrementaldecoder("utf-8")("ignore")
            if any(map(_visible, set(decoder.decode(piece)))):
                return
        elif bytes(piece).strip(b"\0"):
            return
    detail = (
        "The appended part has no visible character. Send it together with the text that follows."
        if append
        else "The content has no visible character. Send the file's real content. If the file is "
        "meant to be empty, such as __init__.py, put one comment line in it."
    )
    raise WriteRefused("empty", path, detail)


def _visible(character: str) -> bool:
    return unicodedata.category(character) not in INVISIBLE and character not in BLANK_GLYPHS


def not_too_large(path: str, size: int, rules: Rules) -> None:
    """Gate 2, `too_large`."""
    if size > rules.max_bytes:
        detail = (
            f"The file would have {size} bytes, and the limit is {rules.max_bytes}. "
            "Send a version within the limit, or stop and report that the content does not fit."
        )
        raise WriteRefused("too_large", path, detail)


def content(draft: Draft, task: Task | None) -> None:
    """The rest of gate 2."""
    if draft.append and draft.name is None:
        return
    contract = task.contract if task and draft.name else None
    if contract and (contract.min_bytes or contract.min_lines):
        _floors(draft, contract)
    _well_formed(draft)
    if contract and draft.name and draft.name in contract.checks:
        _check(draft, contract.checks[draft.name])


def _floors(draft: Draft, contract: Contract) -> None:
    size, lines = draft.new.size - draft.inherited[0], draft.new.lines - draft.inherited[1]
    for has, needs, unit in (size, contract.min_bytes, "byte"), (lines, contract.min_lines, "line"):
        if has < needs and (unit == "byte" or not draft.new.binary):
            whose = "What this task wrote of the file" if draft.inherited[0] else "The file"
            detail = (
                f"{whose} comes to {plural(has, unit)}, and it needs at least {needs}. "
                "Send the complete content, not an outline."
            )
            raise WriteRefused("too_small", draft.path, detail)


def _well_formed(draft: Draft) -> None:
    change, old, new = draft.change, draft.old, draft.new
    if old and (draft.sound < old.size or not old.whole or (draft.append and not change.text)):
        # Unfinished parts must not set the dialect of the finished file. Parts that are sent as
        # bytes may split a character, and add up to text all the same.
        sound, text = old.data[: draft.sound], draft.text or is_text(new)
        change = Change(
            draft.path, sound, new.data, append=draft.append, text=text, excerpt=not new.whole
        )
    if finding := damage.malformed(change, required=draft.name is not None):
        raise WriteRefused("malformed", draft.path, finding.detail)


def _check(draft: Draft, check: Check) -> None:
    try:
        verdict = judge_3state(check(draft.new.data))
    except (Exception, SystemExit) as error:
        verdict = Verdict(FAILED, f"{type(error).__name__}: {error}")
    if not verdict:
        outcome = "failed" if verdict.state == FAILED else "did not confirm the content"
        detail = (
            f"This file's check {outcome}: {shown(str(verdict.reason), MESSAGE_ROOM).rstrip('.')}. "
            "Correct the content and send the whole file."
        )
        raise WriteRefused("check", draft.path, detail)


def accessible(path: str, unreadable: OSError | None, read_only: bool) -> None:
    """Gate 3. A gate that cannot look does not guess."""
    if unreadable:
        raise WriteRefused("overwrite", path, UNREADABLE) from unreadable
    if read_only:
        detail = "The file is read-only. Leave it as it is, and report that you could not write it."
        raise WriteRefused("overwrite", path, detail)


def overwrite(draft: Draft, earlier: Iterable[tuple[int, int] | None], may_shrink: bool) -> None:
    """Gate 3. `earlier` has the bytes and lines of versions before `draft.old`."""
    if draft.old and (finding := damage.lost(draft.change)):
        raise WriteRefused("overwrite", draft.path, finding.detail)
    if draft.append or may_shrink:
        return
    now = draft.new.extent
    if draft.old:
        _count_by_difference(draft.old, draft.new, draft.change)
        _not_halved(draft, draft.old.extent, now, "The file has")
    for extent in earlier:
        if extent:
            _not_halved(draft, extent, now, "Earlier in this task the file had")


def _count_by_difference(old: Content, new: Content, change: Change) -> None:
    """After a small edit, counting the old file's lines takes only the changed ones."""
    if old.breaks is None and old.size > EDGE // 8 and not change.excerpt:
        start, old_end, new_end = change.span
        if new_end - start < old.size - (old_end - start):
            added = new.data.count(b"\n", start, new_end) - old.data.count(b"\n", start, old_end)
            old.breaks = new.count_breaks() - added


def _not_halved(draft: Draft, old: tuple[int, int], new: tuple[int, int], when: str) -> None:
    (old_size, old_lines), (size, lines) = old, new
    long = old_lines >= HALVING_LINES
    few_bytes = (long or old_size >= HALVING_BYTES) and 2 * size < old_size
    if few_bytes or (long and draft.text and 2 * lines < old_lines):
        whole = "the whole content" if few_bytes else "the whole content, with its line breaks"
        detail = (
            f"{when} {plural(old_lines, 'line')} and {plural(old_size, 'byte')}; this version has "
            f"{plural(lines, 'line')} and {plural(size, 'byte')}, less than half. "
            f"Send {whole}, or stop and report that the file really is shorter."
        )
        raise WriteRefused("overwrite", draft.path, detail)
