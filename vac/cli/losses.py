"""What a task lost, as a person reads it, and the one command that brings it back."""

from __future__ import annotations

from contextlib import suppress

from ..errors import VacError, plural
from ..state import Audit, Loss
from ..workspace import Workspace
from . import output

MAX_ROWS = 20
MAX_NAMED = 8  # Past this many paths, the command undoes the whole task.


def show(audit: Audit) -> None:
    """List the losses. If they are many, a folder that has gone takes one line."""
    changes = {change.path: change for change in audit.changes}
    groups = audit.by_folder(audit.losses)
    if len(audit.losses) <= MAX_ROWS:
        groups = {path: [path] for path in audit.losses}
    rows: list[list[output.Cell]] = []
    for name, paths in groups.items():
        known = [changes[path] for path in paths if path in changes]
        files = [change.before for change in known if change.before and change.before.is_file]
        was = output.size(sum(file.size for file in files)) if files else ""
        loss = audit.losses[paths[0]]
        if paths != [name]:
            name, was = f"{name}/", f"{plural(len(paths), 'file')}, {was}"
        elif loss is Loss.GUTTED and known[0].after:
            was += f", now {output.size(known[0].after.size)}"
        elif loss is Loss.CHANGED:
            was = "it is protected"
        rows.append(["", (loss.value, "red"), name, (was, "dim")])
    output.say(("Lost:", "red"))
    output.table(rows[:MAX_ROWS])
    if len(rows) > MAX_ROWS:
        output.say(f"  and {len(rows) - MAX_ROWS} more, which --json lists")
    output.say()


def way_back(ws: Workspace, audit: Audit, paths: list[str]) -> tuple[list[str] | None, list[str]]:
    """Return the arguments of the `vac undo` that puts back `paths`, and those that it cannot.

    The arguments are None if it would do nothing.
    """
    from ..store.history import NeedsForce

    names, force, plan = list(audit.by_folder(paths)), [], None
    with suppress(VacError):
        try:
            plan = ws.undo(names, dry_run=True)
        except NeedsForce as error:
            plan, force = error.plan, ["--force"]
    if plan is None:
        return None, []
    done = {*plan.restored, *plan.removed}
    beyond_help = [path for path in paths if path in plan.failed or path in plan.left]
    names = list(audit.by_folder([path for path in paths if path in done]))
    if not names:
        return None, beyond_help
    # A name that has to be shown with escapes could not be pasted.
    if len(names) > MAX_NAMED or not all(name.isprintable() for name in names):
        return force, beyond_help
    return [*force, *(f"./{name}" if name[0] == "-" else name for name in names)], beyond_help
