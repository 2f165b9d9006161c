"""All the reading that a write needs, done once, so that the gates can decide from values."""

from __future__ import annotations

from dataclasses import replace

from . import edits, shortcuts
from .audit import is_shadowed
from .baseline import Past
from .content import EDGE, Content
from .contract import Contract
from .disk.file import LockedFile
from .disk.paths import locate
from .disk.writers import writer_of
from .errors import WriteRefused, shown
from .gates.content import too_large
from .problem import Problem
from .proposal import Mode, Origin, Proposal, Request, Requirement, Slot
from .session import Session

LEAVE_IT = "Leave it as it is, and report that you could not write it."
UNREADABLE = Problem("overwrite", "The file that is there cannot be read.", LEAVE_IT)
READ_ONLY = Problem("overwrite", "The file is read-only.", LEAVE_IT)
STILL_WRITTEN = Problem(
    "invalid",
    "The file is still being written.",
    "Wait until the program that writes it has finished, and has closed it.",
)


def aim(root: str, contract: Contract | None, path: object) -> Slot:
    """Return where `path` leads, in the contract's spelling, and the required name that it has."""
    target = locate(root, path)
    asked = target.asked
    if contract is None:
        return Slot(asked, target.real, target.exists)
    name = contract.match(asked)
    # A link to a required file counts as that file. Another letter case does not.
    if name is None and target.real.lower() != asked.lower():
        name = contract.match(target.real)
        asked = target.real if name else asked
    if name and (spelt := contract.respell(name, asked)) != asked:
        target, asked = locate(root, "./" + spelt), spelt
    shadowed = name is not None and is_shadowed(root, contract, name, target.real)
    return Slot(asked, target.real, target.exists, name, shadowed)


def propose(request: Request, slot: Slot, file: LockedFile, session: Session) -> Proposal:
    """Return what `request` would make of the file, with what it must be compared with.

    Raises:
        WriteRefused: If there is nothing to propose, as when an edit's passage is not in the file.
    """
    if request.origin is Origin.ADOPTED:
        return _adoption(slot, file, session)
    sent = _encoded(request.text, slot.path)
    old, obstacle = _old_file(file, request.mode, session)
    past = Past(slot, old, session)
    old, added, may_quote = past.on_disk, None, _may_quote(slot, session)
    if request.mode is Mode.EDIT and request.origin is not Origin.PREVIEW:
        limit = session.rules.max_bytes
        new = _edited(old, request.passage, sent, slot.path, limit, may_quote=may_quote)
    elif request.mode is Mode.APPEND:
        added = sent
        new = _appended(old, sent, slot.path, session.rules.max_bytes)
    else:
        new = sent
    proposal = Proposal(
        slot=slot,
        new=new,
        old=old,
        added=added,
        mode=request.mode,
        origin=request.origin,
        rules=session.rules,
        limits=session.limits,
        requirement=_requirement(slot, session),
        baseline=past.baseline(request),
        obstacle=obstacle,
        may_quote=may_quote,
    )
    if new.size > session.limits.large_write and request.origin is not Origin.PREVIEW:
        shortcuts.take_figures_early(proposal)
    return proposal


def _adoption(slot: Slot, file: LockedFile, session: Session) -> Proposal:
    """Return the file on disk, as a write over the version that the task last knew.

    If it is the original with more after it, it is an append, so that only the new part counts.
    """
    if not file.open():
        raise WriteRefused("empty", slot.path, "There is no file at this path. Write it.")
    if writer := writer_of(file.full):
        cause = f"The file is still being written, by {shown(writer)}."
        raise WriteRefused.of(slot.path, replace(STILL_WRITTEN, cause=cause))
    try:
        new = file.read(session.limits.file_in_memory)
    except PermissionError as error:
        raise WriteRefused.of(slot.path, replace(UNREADABLE, reason="invalid")) from error
    past = Past(slot, new, session)
    adoption = Proposal(
        slot, new, origin=Origin.ADOPTED, rules=session.rules, limits=session.limits
    )
    if past.is_delivered:
        return replace(adoption, has_receipt=True)
    original = past.original
    if original and new.starts_with(original):
        end = new.data if new.whole else new.data[-EDGE:]
        added = end[-(new.size - original.size) :]
        adoption = replace(adoption, mode=Mode.APPEND, old=original, added=Content(added))
    else:
        adoption = replace(adoption, old=past.trusted)
    baseline = past.baseline_for_adoption(adoption.old, adoption.mode)
    return replace(adoption, requirement=_requirement(slot, session), baseline=baseline)


def _may_quote(slot: Slot, session: Session) -> bool:
    """Appending a line to a file of secrets must not be a way to read it."""
    if slot.name or slot.real in session.trail.authored:
        return True
    return session.task is not None and session.task.has_created(slot.real)


def _encoded(text: object, path: str) -> Content:
    if isinstance(text, bytes):
        return Content(bytes(text))
    if not isinstance(text, str):
        detail = f"The content is of type {type(text).__name__}. Send it as a string."
        raise WriteRefused("invalid", path, detail)
    try:
        return Content(str.encode(text), from_str=True)
    except UnicodeEncodeError as error:
        detail = (
            f"Character {error.start + 1} is half of a surrogate pair "
            f"(U+{ord(text[error.start]):04X}), as when an emoji is cut in two. "
            "Send the content again with that character whole, or without it."
        )
        raise WriteRefused("invalid", path, detail) from None


def _old_file(
    file: LockedFile, mode: Mode, session: Session
) -> tuple[Content | None, Problem | None]:
    """Return the file that is there, and why it cannot be replaced, if so."""
    if not file.open():
        return None, None
    hold = max(session.limits.file_in_memory, session.rules.max_bytes)
    last_write = session.recent.get(file.path)
    try:
        old = file.read(hold, likely=last_write.content if last_write else None)
    except OSError as error:
        if session.rules.locks:
            raise WriteRefused.of(file.path, UNREADABLE) from error
        if mode is not Mode.WRITE or session.store.durable:
            raise  # A step builds on the old file, and a ledger must keep it.
        return None, None
    return old, READ_ONLY if file.read_only else None


def _appended(old: Content | None, part: Content, path: str, limit: int) -> Content:
    if old is None:
        return part
    if not old.whole:
        raise WriteRefused.of(path, too_large(old.size + part.size, limit))
    return Content(old.data + part.data, from_str=old.from_str and part.from_str)


def _edited(
    old: Content | None, passage: object, sent: Content, path: str, limit: int, *, may_quote: bool
) -> Content:
    if old is None:
        raise WriteRefused("invalid", path, "There is no file to edit. Send its whole content.")
    if not old.whole:
        raise WriteRefused.of(path, too_large(old.size, limit))
    if old.is_binary:
        raise WriteRefused("invalid", path, "The file is not text, so it cannot be edited.")
    wanted = _encoded(passage, path)
    if not wanted.size:
        raise WriteRefused("invalid", path, "The passage to replace is empty. Send its text.")
    if not old.is_text and not sent.data.isascii():
        detail = "The file is not UTF-8, and this would mix two encodings. Send the whole file."
        raise WriteRefused("overwrite", path, detail)
    try:
        return Content(edits.edited(old.data, wanted.data, sent.data))
    except edits.EditFailed as failure:
        problem = failure.problem if may_quote else replace(failure.problem, quote="")
        raise WriteRefused.of(path, problem) from None


def _requirement(slot: Slot, session: Session) -> Requirement | None:
    if session.task is None or slot.name is None:
        return None
    contract = session.task.contract
    expectations = contract.expectations(slot.name, slot.path)
    names = dict.fromkeys([slot.name, *contract.patterns_matching(slot.path)])
    return Requirement(
        min_bytes=max([contract.min_bytes, *(each.min_bytes for each in expectations)]),
        min_lines=max([contract.min_lines, *(each.min_lines for each in expectations)]),
        expectations=expectations,
        checks=[contract.checks[name] for name in names if name in contract.checks],
        root=session.root,
    )
