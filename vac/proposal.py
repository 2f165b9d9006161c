"""A write on its way through the gates: what was asked, where it leads, and what it would do."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from os.path import isdir, lexists, realpath
from typing import Any, NamedTuple

from . import formats
from .disk.file import LockedFile
from .disk.paths import locate
from .errors import Problem, WriteRefused
from .read.change import Change
from .read.version import NOTHING, Size, Version
from .state import Event
from .task import FileHistory, Task

LEAVE_IT = "Leave it as it is, and report that you could not write it."


class Request(NamedTuple):
    """A write as it was asked for.

    Attributes:
        how: "write", "append", "edit", or "adopt" for the file that is on disk already.
        passage: What `text` takes the place of in an edit. A previewed edit has none: its `text`
            is the whole file afterwards.
        from_model: For a model's write, which may be stale: the tool's own addition to gate 3,
            which is called with the `Proposal`.
        preview: Another tool is about to write it. A file that is only allowed may then be created
            empty, and may shrink.
    """

    path: Any
    text: object = b""
    how: str = "write"
    passage: object = None
    from_model: Any = None
    preview: bool = False


class Target(NamedTuple):
    """Where a write would land.

    Attributes:
        path: The path that was asked for, in the contract's spelling.
        real: The same with links followed.
        exists: Whether a file is there.
        names: The required names that a file there would deliver.
    """

    path: str
    real: str
    exists: bool
    names: list[str]


class Proposal:
    """What `request` would make of `file`. It reads all that gates 2 and 3 need to know.

    Attributes:
        history: The file's earlier versions.
        old: The file that it would replace. In an adoption, the version that the task last knew.
        new: The whole file as it would be.
        sent: The appended part, if `is_append`. Otherwise it is `new`.
        is_append: Whether `new` is `old` with more after it, which an adopted file may be too.
        is_step: Whether more may follow, so that a fault withholds the file and does not refuse it.
        receipt: The task's latest for this file, if that is still what is on disk.
        is_intact: Whether there is such a receipt, and it is not withheld.
        may_quote: Whether the file is required, or the task created it or sent it whole.
        is_condensed: Whether gate 3 has let it be less than half of what it was.
        inherited: After appends, the bytes and line ends at its start that are not the task's.

    Raises:
        WriteRefused: If there is nothing to propose, as when an edit's passage is not in the file.
    """

    is_condensed = False

    def __init__(self, request: Request, target: Target, file: LockedFile, task: Task) -> None:
        self.request, self.file, self.task = request, file, task
        self.path, self.real, _, self.names = target
        self.is_adoption, self.is_append = request.how == "adopt", request.how == "append"
        self.is_step = request.how in ("append", "edit")
        self.sent = self.new = Version(self._encoded(request.text))
        latest = task.receipts.get(self.real)
        self.old = old = self._read_file().or_equal(latest.version if latest else NOTHING)
        self.receipt = latest if latest and latest.version.sha256 == old.sha256 else None
        self.is_intact = bool(self.receipt and not self.receipt.problem)
        self.may_quote = bool(self.names or not old or (latest and latest.quotable))
        unknown = FileHistory() if self.names else FileHistory(old, old)
        self.history = task.files.get(self.real) or task.files.get(self.path, unknown)

        if self.is_adoption:
            self._take_the_file_as_new()
        elif self.is_step and not old.whole:
            raise self.refusal(too_large(old.size, task.options.max_bytes))
        elif self.is_append:
            self.new = Version(old.data + self.sent.data)
        elif self.is_step and not request.preview:
            from .edits import EditFailed, edited

            try:
                self.sent = self.new = edited(old, self._encoded(request.passage), self.sent)
            except EditFailed as failure:
                raise self.refusal(failure.problem) from None
        self.inherited = Size(self.old.size, self.old.line_ends) if self.is_append else Size()
        if self.is_append and self.receipt and not self.is_adoption:
            self.inherited = self.receipt.inherited

    @cached_property
    def last_whole(self) -> Version | None:
        """The file before it was emptied, or before any steps that are still unfinished."""
        if (self.receipt and not self.is_intact) or (self.task.id and not self.old):
            return self.history.last or self.history.start or None
        return self.old if self.file.stat else None

    @cached_property
    def change(self) -> Change:
        """The step from the last whole version to the new one, as formats and rules see it."""
        return Change(self.path, self.last_whole, self.new, self.sent, self.task.limits)

    @cached_property
    def flaw(self) -> formats.Flaw | None:
        """What the parser for the file's format finds, if the file has to be whole."""
        return formats.judge(self.change, required=bool(self.names))

    def refusal(self, problem: Problem) -> WriteRefused:
        """Return the error that refuses this write."""
        return WriteRefused.of(self.path, self._for_model(problem))

    def as_receipt(self, withheld: Problem | None) -> Event:
        """Return the event that says that this has been written."""
        is_checked = self.names and self.task.options.locks and not (withheld or self.flaw)
        return Event(
            "receipt",
            self.real,
            self.new,
            withheld and self._for_model(withheld),
            asked=self.path,
            how=self.request.how,
            names=self.names,
            format=formats.name_of(self.path) if is_checked else None,
            inherited=self.inherited,
            condensed=self.is_condensed,
            quotable=self.may_quote or not self.is_step,
        )

    def _take_the_file_as_new(self) -> None:
        """In an adoption the write has been made. If the file only grew, that was an append."""
        start, found, earlier, last = self.history
        self.new = self.sent = new = self.old
        self.old = last or start or found
        if new.starts_with(earlier) and not new.says_the_same(earlier):
            self.old = found if new.starts_with(found) else earlier
            self.sent, self.is_append = new.after(self.old), True

    def _for_model(self, problem: Problem) -> Problem:
        """After a step, a quoted passage may be the old file's, which may hold secrets."""
        return replace(problem, quote="") if self.is_step and not self.may_quote else problem

    def _encoded(self, text: Any) -> bytes:
        try:
            return bytes(text) if isinstance(text, bytes) else str.encode(text)
        except TypeError:
            detail = f"The content is of type {type(text).__name__}. Send it as a string."
        except UnicodeEncodeError as error:
            detail = (
                f"Character {error.start + 1} is half of a surrogate pair, as when an emoji is cut "
                "in two. Send the content again with that character whole, or without it."
            )
        raise WriteRefused("invalid", self.path, detail)

    def _read_file(self) -> Version:
        if self.file.stat is None:
            return NOTHING
        hold = max(self.task.limits.file_in_memory, self.task.options.max_bytes)
        try:
            return Version.read(self.file.open, self.file.stat.st_size, hold)
        except PermissionError as error:
            detail = f"The file that is there cannot be read. {LEAVE_IT}"
            raise WriteRefused("overwrite", self.path, detail) from error


def aim(task: Task, path: object) -> Target:
    """Return where `path` leads, and the required names that it has there."""
    asked, real, exists = locate(task.root, path)
    names = task.contract.names_for(asked)
    # A link to a required file counts as that file. Another letter case does not.
    if not names and real.lower() != asked.lower() and (names := task.contract.names_for(real)):
        asked = real
    if names and "*" not in names[0] and not asked.isascii():  # It may be in another Unicode form.
        folder = asked.rpartition("/")[0] if task.contract.is_bare(names[0]) else ""
        asked, real, exists = locate(task.root, f"./{folder}/{names[0]}")
    return Target(asked, real, exists, names)


def is_shadowed(task: Task, name: str, real: str) -> bool:
    """Whether `name` is bare, and a file other than `real` has it at the top of the root."""
    if name == real or not task.contract.is_bare(name):
        return False
    top = f"{task.root}/{name}"
    is_file = lexists(top) and not isdir(top)
    return is_file and realpath(top) != realpath(f"{task.root}/{real}")


def too_large(size: int, limit: int) -> Problem:
    """Return the problem of a file that would be over `max_bytes`."""
    advice = "Send a version within the limit, or stop and report that the content does not fit."
    return Problem(
        "too_large", f"The file would have {size} bytes, and the limit is {limit}.", advice
    )
