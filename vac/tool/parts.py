"""A file that a model sends in parts. They are held until the last, and none may be missing."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..errors import WriteRefused
from ..events import Interrupted
from ..gates.content import too_large
from ..problem import Problem
from ..workspace import Workspace
from .arguments import Call, Mistake

ALIKE = 60  # Texts that start with this many of the same characters are the same part.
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
    "An earlier part of this file did not arrive, so this one would leave a gap. Send the file "
    "again from its start, with append set to false. To add to a file as it stands, use replace."
)
NOT_WHILE_HELD = "Parts of this file are waiting for the last one. Send that before any edit."


@dataclass
class _Draft:
    """What has come of one file. `missing` is the text, or its start, of a part that has not."""

    append: bool = False
    texts: list[str] = field(default_factory=list)
    size: int = 0
    missing: str | None = None
    was_alone: bool = False  # The missing text was a whole call, with no parts before it.


class Parts:
    """The files that are on their way to one workspace, in one task."""

    def __init__(self, task_id: str | None) -> None:
        self.task_id = task_id
        self._drafts: dict[str, _Draft] = {}

    def add(self, ws: Workspace, call: Call) -> Call | None:
        """Take `call`. Return the write to make now, or None if the call is held for more.

        Raises:
            Mistake: If it would continue a file from which a part is missing.
            WriteRefused: If the name is refused, or the parts have grown too large.
        """
        if not (call.more or call.append or self._drafts):
            return call
        key = _key(ws, call.path)
        draft = self._drafts.get(key)
        if call.replace:
            if draft and draft.texts and draft.missing is None:
                raise Mistake(NOT_WHILE_HELD)
            return call
        if not call.append:
            self._drafts.pop(key, None)
            draft = None
        elif draft and not _fills_the_gap(draft, call.content):
            raise Mistake(GAP)
        elif not draft and {key, UNKNOWN} & ws.interrupted().keys():
            raise Mistake(GAP)  # Parts were lost with their process, or in a call with no path.

        if draft is None or not draft.texts:
            if not call.more:
                return call
            ws.preview(call.path)
            ws.record(Interrupted(key, HELD))
            draft = self._drafts[key] = _Draft(call.append)
        return self._hold(ws, draft, call)

    def landed(self, ws: Workspace, call: Call) -> None:
        """Forget the parts of a file that has been written."""
        if self._drafts:
            self._drafts.pop(_key(ws, call.path), None)

    def failed(self, ws: Workspace, call: Call, *, cut_off: bool) -> None:
        """Note that `call` did not land, so that what follows cannot be taken in its place."""
        if not ws.admits(call.path):
            self._failed_without_a_file(ws, call, cut_off=cut_off)
            return
        key = _key(ws, call.path)
        draft = self._drafts.get(key)
        has_parts_before = draft is not None and bool(draft.texts)
        is_part = not call.replace and (call.more or has_parts_before)
        if cut_off or is_part:
            ws.record(Interrupted(key, BROKEN_OFF))
        leaves_a_gap = cut_off or is_part or bool(call.content.strip())
        if leaves_a_gap and not call.replace:
            draft = self._drafts.setdefault(key, _Draft())
            if draft.missing is None:
                draft.missing, draft.was_alone = call.content, not (is_part or cut_off)

    def _failed_without_a_file(self, ws: Workspace, call: Call, *, cut_off: bool) -> None:
        if cut_off:
            ws.record(Interrupted(UNKNOWN, BROKEN_OFF))
        # It may have been a part of any of the files that are held, perhaps under a wrong name.
        for draft in self._drafts.values():
            if draft.missing is None and (call.append or not call.path):
                draft.missing = call.content

    def _hold(self, ws: Workspace, draft: _Draft, call: Call) -> Call | None:
        draft.size += len(call.content.encode(errors="replace"))
        if draft.size > ws.rules.max_bytes:
            draft.texts.clear()
            draft.missing = ""
            raise WriteRefused.of(call.path, too_large(draft.size, ws.rules.max_bytes))
        draft.texts.append(call.content)
        draft.missing = None
        if call.more:
            return None
        # An emoji may have been split between two parts, as two halves of a surrogate pair.
        whole = "".join(draft.texts).encode("utf-16", "surrogatepass")
        draft.texts.clear()
        return replace(
            call, content=whole.decode("utf-16", "surrogatepass"), append=draft.append, more=True
        )


def _fills_the_gap(draft: _Draft, text: str) -> bool:
    """Whether an appended `text` can follow: nothing is missing, or it is that part sent again."""
    if draft.missing is None:
        return True
    missing, text = draft.missing.strip(), text.strip()
    if not (missing and text):
        return False
    # A model that is refused for replacing a file with one new row rightly appends that row.
    is_a_piece = draft.was_alone and text in missing
    return is_a_piece or text.startswith(missing[:ALIKE]) or missing.startswith(text[:ALIKE])


def _key(ws: Workspace, path: str) -> str:
    return ws.resolve(path).relative_to(ws.root).as_posix()
