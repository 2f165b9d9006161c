"""What a contract asks of the task as a whole: commands, claims, and enough files of a pattern."""

from __future__ import annotations

from collections.abc import Sequence

from ..contract import Contract
from ..errors import Problem, listing, plural
from ..state import Audit, Command


def commands_and_claims(
    root: str, contract: Contract, commands: Sequence[str], seconds: float | None
) -> Audit:
    """Run each command for up to `seconds`, and verify the claims. With None, no code is run."""
    results, claims, terms = list(map(Command, commands)), None, contract.terms
    if commands and seconds is not None:
        from ..sandbox.shell_command import run  # It brings subprocess, which is slow to import.

        results = [run(command, root, seconds) for command in commands]
    if "claims" in terms:
        from ..claims import verify

        may_run = seconds is not None and terms.get("allow_exec", False)
        claims = verify(terms["claims"], root, allow_exec=may_run)
    return Audit(commands=results, claims=claims)


def too_few(made: int, needed: int, stale: Sequence[str], older: int) -> Problem:
    """Say that a pattern has too few new matches, and why its other matches do not count."""
    cause = f"This task has made {plural(made, 'new file')} of this pattern, and it needs {needed}."
    if older:
        cause += f" It ignored {plural(older, 'older file')}."
    if stale:
        cause += f" These came out as they were: {listing(stale)}."
        return Problem("stale", cause, option="allow_same")
    return Problem("unverified" if made else "missing", cause)
