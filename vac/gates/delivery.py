"""Gate 1: the name is one that the task must or may write."""

from __future__ import annotations

import posixpath
from dataclasses import replace
from itertools import islice

from ..contract import Rules
from ..disk.paths import matches, nfc
from ..errors import NAME_ROOM, ContractViolation, WriteRefused, listing, shown
from ..proposal import Origin, Slot
from ..task import Task

NEAREST_AMONG = 200
PROTECTED = "This file is protected, and must stay as it is. Do the task without changing it."


def check(slot: Slot, task: Task | None, rules: Rules, origin: Origin) -> Slot:
    """Return `slot`, with its `name` only if a write there would deliver that name.

    Raises:
        WriteRefused: If the path is protected, or is neither required nor allowed.
        ContractViolation: If the file has a check that this process was not given.
    """
    if rules.locks and _is_protected(slot, task, rules):
        raise WriteRefused("delivery", slot.path, PROTECTED)
    if task and rules.locks:
        if not (_is_required(slot, task, origin) or is_allowed(slot, task)):
            raise WriteRefused("delivery", slot.path, _wrong_name(slot, task))
        _require_checks(slot, task)
    if slot.shadowed:
        slot = replace(slot, name=None)
    if origin is Origin.ADOPTED and slot.name is None:
        raise WriteRefused("delivery", slot.path, "Only a required file can be adopted.")
    return slot


def is_allowed(slot: Slot, task: Task) -> bool:
    """Whether the contract's `allow` covers `slot`."""
    return any(matches(path, task.contract.allow) for path in {slot.path, slot.real})


def is_namesake(slot: Slot, task: Task) -> bool:
    """Whether `slot` has a bare required name in a subfolder, where the task has not written."""
    if slot.name is None or slot.name in task.contract.patterns:
        return False
    in_subfolder = "/" in slot.path
    return in_subfolder and task.contract.is_bare(slot.name) and not task.has_touched(slot.real)


def _is_protected(slot: Slot, task: Task | None, rules: Rules) -> bool:
    if task:
        return task.protects(slot.path) or task.protects(slot.real)
    return matches(slot.path, rules.protect) or matches(slot.real, rules.protect)


def _is_required(slot: Slot, task: Task, origin: Origin) -> bool:
    if slot.name is None or slot.shadowed:
        return False
    replaces_a_file = slot.exists and origin is not Origin.ADOPTED
    return not (replaces_a_file and is_namesake(slot, task))


def _require_checks(slot: Slot, task: Task) -> None:
    for name in slot.name, *task.contract.patterns_matching(slot.path):
        if name in task.checked and name not in task.contract.checks:
            raise ContractViolation(f"{name!r} has a check, and this process was not given it")


def _wrong_name(slot: Slot, task: Task) -> str:
    """Say why the name is refused, and which one to use."""
    if slot.name:
        if slot.shadowed:
            cause = "Only the file of this name at the top of the workspace counts."
        else:
            cause = "This would replace a file of the same name that this task did not write."
        return f"{cause} Send the content with the path '{shown(slot.name, NAME_ROOM)}'."

    cause = "This name is not part of the task."
    nearest = _nearest_name(slot.path, task)
    hint = f"The nearest required name is '{shown(nearest, NAME_ROOM)}'."
    if "*" in nearest:
        hint += " Put a name of your own in place of the *."
    if task.owed:
        return f"{cause} Still owed: {listing(task.owed)}. {hint} Resend under a required name."
    return (
        f"{cause} Every required file is delivered, but the task is still open and takes no other "
        f"name. {hint} Say that you are done, unless a required file needs correcting."
    )


def _nearest_name(path: str, task: Task) -> str:
    """Return the same name in another letter case or folder or, failing that, a similar one."""
    import difflib  # Slow to import, and only a refusal needs it.

    def base(name: str) -> str:
        return posixpath.basename(nfc(name)).casefold()

    def likeness(name: str) -> float:
        return difflib.SequenceMatcher(None, shown(path), shown(name)).ratio()

    names, wanted = task.contract.names, base(path)
    candidates = [name for name in names if base(name) == wanted][:NEAREST_AMONG]
    if not candidates:
        candidates = [*islice(task.owed, NEAREST_AMONG), *names[:NEAREST_AMONG]]
    return max(map(task.contract.path_of, candidates), key=likeness, default="")
