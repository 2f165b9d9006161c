"""Gate 1: the name is one that the task must or may write."""

from ..disk.file import stamp
from ..disk.globs import admits
from ..disk.paths import nfc
from ..errors import NAME_ROOM, ContractViolation, WriteRefused, listing, shown
from ..proposal import Request, Target, aim, is_shadowed
from ..task import Task

NEAREST_AMONG = 200
PROTECTED = "This file is protected, and must stay as it is. Do the task without changing it."


def check(task: Task, request: Request) -> Target:
    """Return where the write would land, with the names that it would deliver.

    Raises:
        WriteRefused: If the path is protected, or is neither required nor allowed.
        ContractViolation: If the file has a check that this process was not given.
    """
    contract = task.contract
    target = path, real, exists, names = aim(task, request.path)
    is_unknown = exists and request.how != "adopt" and real not in task.receipts
    objection = ""
    if not names:
        objection = "This name is not part of the task."
    elif is_shadowed(task, names[0], real):
        objection = "Only the file of this name at the top of the workspace counts."
        target = target._replace(names=[])
    elif is_unknown and "/" in path and contract.is_bare(names[0]):
        objection = "This would replace a file of the same name that this task did not write."

    if task.options.locks:
        if task.protects(path) or (real != path and task.protects(real)):
            raise WriteRefused("delivery", path, PROTECTED)
        if objection and not (admits(path, contract.allow) or admits(real, contract.allow)):
            advice = f"Send it with the path '{shown(names[0], NAME_ROOM)}'." if names else ""
            raise WriteRefused("delivery", path, f"{objection} {advice or _advice(path, task)}")
        for name in names:
            if name in task.noted["checked"] and name not in contract.checks:
                raise ContractViolation(f"{name!r} has a check, and this process was not given it")
    if request.how == "adopt" and not target.names:
        raise WriteRefused("delivery", path, "Only a required file can be adopted.")
    return target


def _advice(path: str, task: Task) -> str:
    """Name the same file in another letter case or folder or, failing that, a similar one."""
    from difflib import get_close_matches  # Slow to import, and only a refusal needs it.

    names = task.contract.names
    owed = task.owed or [
        name
        for name in names
        if not all(stamp(f"{task.root}/{each}") for each in task.deliveries[name])
    ]
    alike = [name for name in names if _base(name) == _base(path)] or [*owed, *names]
    nearest = "".join(get_close_matches(shown(path), alike[:NEAREST_AMONG], 1, 0))
    hint = f"The nearest required name is '{shown(nearest.removeprefix('./'), NAME_ROOM)}'."
    if "*" in nearest:
        hint += " Put a name of your own in place of the *."
    if owed:
        return f"Still owed: {listing(owed)}. {hint} Resend under a required name."
    return (
        f"Every required file is delivered, but the task is still open and takes no other "
        f"name. {hint} Say that you are done, unless a required file needs correcting."
    )


def _base(path: str) -> str:
    return nfc(path).rpartition("/")[2].casefold()
