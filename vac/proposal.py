"""A write on its way through the gates: what was asked, where it leads, and what it would do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from . import damage, formats
from .content import NOTHING, Content, Size, opened
from .contract import Check, Rules
from .errors import WriteRefused
from .expect import Expect
from .limits import DEFAULTS, Limits
from .problem import Problem


class Mode(Enum):
    """How a write changes the file. An append or an edit may be one step of several."""

    WRITE = "write"
    APPEND = "append"
    EDIT = "edit"


class Origin(Enum):
    """Where the bytes come from. All pass the same gates, and this table is all that differs.

    |                                      | PROGRAM  | MODEL    | PREVIEW | ADOPTED |
    |--------------------------------------|----------|----------|---------|---------|
    | The same content as at sealing       | passes   | withheld | passes  | refused |
    | A faulty step, such as an append     | withheld | withheld | passes  | refused |
    | Dropping lines that someone added    | passes   | refused  | passes  | passes  |
    | Over `max_bytes`                     | refused  | refused  | refused | passes  |
    | A file that is only allowed is new   | refused  | refused  | passes  |         |
    | and empty, or shrinks by half        |          |          |         |         |
    | The old bytes with more after them   | a write  | a write  | a write | append  |
    | Gate 4                               | writes   | writes   | nothing | syncs   |
    """

    PROGRAM = "program"  # `write_and_verify` or `edit`
    MODEL = "model"  # `WriteTool`, and so every adapter and MCP
    PREVIEW = "preview"  # another tool is about to write them
    ADOPTED = "adopted"  # they are on disk already


@dataclass(frozen=True)
class Request:
    """A write as it was asked for.

    In an edit, `text` takes the place of `passage`. In the preview of one, it is the whole result.
    """

    path: object
    text: object = None
    mode: Mode = Mode.WRITE
    origin: Origin = Origin.PROGRAM
    passage: object = None


@dataclass(frozen=True)
class Slot:
    """Where a write would land.

    Attributes:
        path: The path that was asked for, relative to the root.
        real: The same with symlinks followed.
        exists: Whether a file is there.
        name: The required name that a file there would deliver, if any.
        shadowed: Whether that name is bare, and another file has it at the top of the root.
    """

    path: str
    real: str
    exists: bool = False
    name: str | None = None
    shadowed: bool = False


@dataclass(frozen=True)
class Requirement:
    """What the contract asks of a required file."""

    min_bytes: int = 0
    min_lines: int = 0
    expectations: Sequence[Expect] = ()
    checks: Sequence[Check] = ()
    root: str = ""  # where the sources of its citations are


@dataclass(frozen=True)
class Baseline:
    """What the file was like earlier. Deleting or emptying it first changes none of this.

    Attributes:
        original: The required file as sealing found it.
        last_good: If that is what an earlier task made of a good version, that version.
        trusted: The file as vac last wrote it or, failing that, the last good one or the original.
        whole: The file as it was before any steps that are still unfinished.
        is_unfinished: Whether there are such steps. `whole` may then not be at hand.
        sizes: Its size at sealing, before the task's first write, and at the last one.
        inherited: After appends, the bytes and line ends at its start that are older than the task.
        others_lines: Lines that someone else has added, and that the model has not been shown.
        too_old: If a file to adopt is known or feared to be older than the task, why.
    """

    original: Content | None = None
    last_good: Content | None = None
    trusted: Content | None = None
    whole: Content | None = None
    is_unfinished: bool = False
    sizes: Sequence[Size] = ()
    inherited: Size = NOTHING
    others_lines: Sequence[bytes] = ()
    too_old: Problem | None = None


@dataclass(frozen=True)
class Proposal:
    """Everything that gates 2 and 3 need to know. They read no file of their own.

    Attributes:
        new: The whole file as it would be.
        old: The file that it would replace.
        added: After an append, the appended part.
        requirement: What the contract asks of it. None if it is not a required file.
        obstacle: Why the old file cannot be replaced at all, if so.
        may_quote: Whether the model may be shown text from the disk.
        has_receipt: Whether a file to adopt is one that this task has delivered already.
    """

    slot: Slot
    new: Content
    old: Content | None = None
    added: Content | None = None
    mode: Mode = Mode.WRITE
    origin: Origin = Origin.PROGRAM
    rules: Rules = Rules()  # noqa: RUF009 (it is frozen)
    limits: Limits = DEFAULTS
    requirement: Requirement | None = None
    baseline: Baseline = Baseline()
    obstacle: Problem | None = None
    may_quote: bool = True
    has_receipt: bool = False

    @property
    def is_step(self) -> bool:
        """Whether more may follow, so that a fault withholds the file and does not refuse it."""
        return self.mode is not Mode.WRITE

    @property
    def must_be_whole(self) -> bool:
        """Whether damage counts even without a whole earlier version to compare with."""
        was_whole_once = self.baseline.is_unfinished and self.baseline.whole is None
        return self.requirement is not None or was_whole_once

    @property
    def is_other_tools_own_file(self) -> bool:
        """Whether another tool is about to write a file that the contract only allows."""
        return self.origin is Origin.PREVIEW and self.requirement is None

    @cached_property
    def change(self) -> damage.Change:
        """The step from the last whole version to the new one, as the rules on damage see it."""
        new, whole = self.new, self.baseline.whole
        return damage.Change(
            self.slot.path,
            whole.utf8 if whole else None,
            new.utf8,
            append=self.mode is Mode.APPEND,
            text=new.is_text or (self.added or new).is_text,
            excerpt=not new.whole,
        )

    @cached_property
    def flaw(self) -> formats.Flaw | None:
        """What the parser for the file's format finds, if the file has to be whole."""
        path, required = self.slot.path, self.must_be_whole
        with self.new.open() as new, opened(self.baseline.whole) as before:
            return formats.judge(path, new, required=required, before=before, limits=self.limits)

    @property
    def passed_format(self) -> str | None:
        """The name of the format that a required file has passed. An excused one has not."""
        if not self.rules.locks or self.requirement is None or self.flaw:
            return None
        return formats.name_of(self.slot.path)

    def refusal(self, problem: Problem) -> WriteRefused:
        """Return the error that refuses this write."""
        on_disk = self.new.sha256 if self.origin is Origin.ADOPTED else None
        return WriteRefused.of(self.slot.path, self._for_model(problem), on_disk)

    def withhold(self, problem: Problem | None) -> Problem | None:
        """Return why the file is withheld. No further step follows an adoption, so that raises."""
        if problem and self.origin is Origin.ADOPTED:
            raise self.refusal(problem)
        return self._for_model(problem) if problem else None

    def _for_model(self, problem: Problem) -> Problem:
        # After a step, the quoted passage may be the old file's and not the model's own.
        return replace(problem, quote="") if self.is_step and not self.may_quote else problem
