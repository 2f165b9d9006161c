"""What `Workspace.diff` and `Workspace.undo` return."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Difference:
    """One path that a task changed.

    Attributes:
        change: "created", "changed" or "removed".
        note: What the diff cannot show, such as a new mode, or why there is no diff.
        lines: The unified diff, without line feeds.
    """

    path: str
    change: str
    note: str = ""
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Diff:
    """All that a task changed. `task` is its id, or None if no task has changed anything."""

    task: str | None = None
    sealed: str = ""
    differences: Sequence[Difference] = ()


@dataclass(frozen=True)
class Undone:
    """What an undo did, or in a dry run would do. It is false if anything `failed`.

    Attributes:
        task: The id of the task that was undone, or None if no task has changed anything.
        restored: The paths that are again as the task found them.
        removed: The paths that the task had created.
        left: The paths that were left alone on purpose, each with the reason.
        failed: The paths that could not be put back, each with the cause.
        skipped: The folders that sealing did not look into, such as `node_modules`.
        folders: Which of the restored and removed paths are folders that came or went.
    """

    task: str | None = None
    restored: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.failed
