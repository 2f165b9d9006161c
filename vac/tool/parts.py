"""A file that a model sends in parts. They are held until the last, and none may be missing."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from ..errors import Problem, WriteRefused
from ..gates import delivery
from ..proposal import Request, too_large
from ..state import Event
from ..workspace import Workspace
from .arguments import Call, CutOff, Mistake
from .others import OthersLines

ALIKE = 60  # Texts whose words start with this many of the same characters are the same part.
UNKNOWN = ""  # The path of a call that was cut off before it gave one.

HELD = Problem(
    "unverified",
    "The file is being sent in parts, and its last part has not come.",
    "Send the rest, and the last part with more set to false.",
)
BROKEN_OFF = Problem(
    "unverified",
    "A call to write this file was cut off or refused halfway, and was never made good.",
    "Make it again. If it was a part, send the file from its start, with append set to false.",
)
GAP = (
    "An earlier part of this file did not arrive, so this one would leave a gap. Send that part "
    "again or add it with replace, or send the file from its start, with append set to false."
)
UNKNOWN_GAP = (
    "An earlier part of this file did not arrive, so this one would leave a gap. Send the file "
    "from its start, with append set to false."
)
NOT_WHILE_HELD = (
    "Parts of this file are held, and are not on disk yet. Before any edit, send the rest, or "
    "send the file from its start."
)
WOULD_DROP = (
    "Parts of this file are held, and this call would drop them. If it is the last part, send it "
    "with append set to true. If it really is the whole file, send the same again."
)


class WouldDrop(Mistake):
    """A whole file came that looks like the last of the held parts. They stay as they are."""


@dataclass(frozen=True)
class _Gap:
    """A call that did not land, on which no later part may build.

    Attributes:
        text: What is known of its content.
        is_awaited: Whether it was an append that broke off, which no other edit makes good.
        came_whole: Whether all of `text` arrived, so that a piece of it may be its correction.
    """

    text: str
    is_awaited: bool = False
    came_whole: bool = False

    def is_filled_by(self, text: str) -> bool:
        """Whether `text` is that call's content, sent again."""
        missing, sent = _gist(self.text), _gist(text)
        if not (missing and sent):
            return False
        # A model that is refused for replacing a file with one new row rightly appends that row.
        if self.came_whole and sent in missing:
            return True
        return _start_alike(missing, sent)

    def left_by(self, text: str) -> _Gap | None:
        """Return what is still missing, if `text` is word for word the start of that content."""
        missing, sent = _gist(self.text), _gist(text)
        rest = missing[len(sent) :].strip() if missing.startswith(sent) else ""
        # A model that was cut off while it repeated itself rightly leaves the repeats out.
        if self.came_whole or rest[:ALIKE] in sent:
            return None
        return replace(self, text=rest)

    def is_passed_over_by_edit(self, text: str) -> bool:
        """Whether an edit with this new `text` would leave out what was to be appended."""
        return self.is_awaited and _gist(self.text)[:ALIKE] not in _gist(text)


@dataclass
class _Draft:
    """What has come of one file."""

    append: bool = False
    texts: list[str] = field(default_factory=list)
    size: int = 0
    gap: _Gap | None = None
    warned: bool = False  # The model has been told that a whole file would drop `texts`.


class Parts:
    """The files that are on their way to one workspace, in one task."""

    def __init__(self, task_id: str | None) -> None:
        self.task_id, self.others_lines = task_id, OthersLines()
        self._drafts: dict[str, _Draft] = {}
        self._written: set[str] = set()  # The paths as the model spelled them.

    def add(self, ws: Workspace, call: Call) -> Call | None:
        """Take `call`. Return the write to make now, or None if the call is held for more.

        Raises:
            Mistake: If it would leave out a part that is held or missing.
            WriteRefused: If the name is refused, or the parts have grown too large.
        """
        if not (call.more or call.append or self._drafts):
            return call
        key = _key(ws, call.path)
        draft = self._drafts.get(key)
        if call.replace:
            if draft:
                _check_edit(draft, call)
            return call
        if call.append:
            if _would_leave_a_gap(ws, key, draft, call):
                interrupt(ws, key, BROKEN_OFF)
                is_known = draft and draft.gap and draft.gap.text
                raise Mistake(GAP if is_known else UNKNOWN_GAP)
        elif draft:
            _check_fresh_start(draft, call)
            del self._drafts[key]
            draft = None

        if draft is None or not draft.texts:
            if not call.more:
                return call
            ws.preview(call.path)
            interrupt(ws, key, HELD)
            draft = self._drafts[key] = _Draft(call.append)
        return _hold(draft, call, ws._task.options.max_bytes)

    def count(self, ws: Workspace, call: Call) -> int:
        """Return how many parts are held for the file of `call`, which has just been held."""
        return len(self._drafts[_key(ws, call.path)].texts)

    def landed(self, ws: Workspace, call: Call) -> None:
        """Forget the parts of a file that has been written."""
        self._written.add(call.path)
        if self._drafts:
            self._drafts.pop(_key(ws, call.path), None)

    def failed(self, ws: Workspace, call: Call, error: Exception) -> None:
        """Note that `call` did not land, so that what follows cannot be taken in its place."""
        if isinstance(error, WouldDrop):
            return
        cut_off = isinstance(error, CutOff)
        if not _admits(ws, call.path):
            self._failed_without_a_file(ws, call, cut_off=cut_off)
            return
        key = _key(ws, call.path)
        draft = self._drafts.get(key, _Draft())
        is_part = not call.replace and (call.more or bool(draft.texts))
        if cut_off or is_part:
            interrupt(ws, key, BROKEN_OFF)
        if call.replace or draft.gap:
            return
        is_append = call.append or (call.lacks_append and call.path in self._written)
        if cut_off and is_append and not (is_part or call.content):
            # Anthropic drops half a text, so the next append has nothing to be compared with.
            self._drafts[key] = draft
        elif cut_off or is_part or call.content.strip():
            is_lone = not (is_part or cut_off)
            draft.gap = _Gap(call.content, call.append and not is_lone, came_whole=is_lone)
            self._drafts[key] = draft

    def _failed_without_a_file(self, ws: Workspace, call: Call, *, cut_off: bool) -> None:
        if cut_off:
            interrupt(ws, UNKNOWN, BROKEN_OFF)
        # It may have been a part of any of the files that are held, perhaps under a wrong name.
        if call.append or not call.path:
            for draft in self._drafts.values():
                draft.gap = draft.gap or _Gap(call.content)
        if not (call.append and call.content.strip()):
            return
        # An append to report_part2.md was meant for the report.md that is already on disk.
        for path in self._written:
            if PurePath(call.path).stem.startswith(PurePath(path).stem) and _admits(ws, path):
                self._drafts.setdefault(_key(ws, path), _Draft(gap=_Gap(call.content)))


def interrupt(ws: Workspace, path: str, problem: Problem) -> None:
    """Keep the task from being complete until the file at `path` has been written."""
    with ws._turn(path or "."):
        ws._record(Event("write_interrupted", path, problem=problem))


def _admits(ws: Workspace, path: str) -> bool:
    try:
        return bool(delivery.check(ws._task, Request(path)))
    except WriteRefused:
        return False


def _would_leave_a_gap(ws: Workspace, key: str, draft: _Draft | None, call: Call) -> bool:
    if draft is None:  # Parts may have been lost with their process, or in a call with no path.
        with ws._turn():
            return bool({key, UNKNOWN} & ws._task.interrupted.keys())
    return draft.gap is not None and not draft.gap.is_filled_by(call.content)


def _check_edit(draft: _Draft, call: Call) -> None:
    if draft.texts:
        raise Mistake(NOT_WHILE_HELD)
    if draft.gap and draft.gap.is_passed_over_by_edit(call.content):
        raise Mistake(GAP)


def _check_fresh_start(draft: _Draft, call: Call) -> None:
    """Models forget `append` on the last part, which would then be delivered as the whole file."""
    if call.more or draft.gap or draft.warned:
        return
    is_shorter = len(call.content) < sum(map(len, draft.texts))
    if is_shorter and not _start_alike(_gist(draft.texts[0]), _gist(call.content)):
        draft.warned = True
        raise WouldDrop(WOULD_DROP)


def _hold(draft: _Draft, call: Call, max_bytes: int) -> Call | None:
    """Add `call` to `draft`. If it is the last part, return all of them as one call."""
    draft.size += len(call.content.encode(errors="replace"))
    if draft.size > max_bytes:
        draft.texts, draft.gap = [], _Gap("")
        raise WriteRefused.of(call.path, too_large(draft.size, max_bytes))
    draft.texts.append(call.content)
    draft.gap = draft.gap and draft.gap.left_by(call.content)
    if call.more:
        return None
    # An emoji may have been split between two parts, as two halves of a surrogate pair.
    whole = "".join(draft.texts).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    # If the gates refuse the whole, it must begin anew. Only an append may do so with an append.
    first = draft.texts[0] if draft.append else ""
    draft.texts, draft.gap = [], _Gap(first, came_whole=True)
    return replace(call, content=whole, append=draft.append, more=True)


def _gist(text: str) -> str:
    """Return the words of `text`. A model that sends it again may well change all the rest."""
    return " ".join(re.findall(r"\w+", text.casefold())) or text.strip()


def _start_alike(one: str, other: str) -> bool:
    return one.startswith(other[:ALIKE]) or other.startswith(one[:ALIKE])


def _key(ws: Workspace, path: str) -> str:
    return ws.resolve(path).relative_to(ws.root).as_posix()
