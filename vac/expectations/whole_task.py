"""What a contract asks of the task as a whole: commands, claims, and enough files of a pattern."""

from dataclasses import replace

from ..contract import Contract, Expect
from ..errors import NAME_ROOM, Problem, Reason, listing, plural, shown
from ..state import Audit, Command, Event


def commands_and_claims(
    root: str, contract: Contract, commands: tuple[str, ...], seconds: float | None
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


def too_few(
    contract: Contract,
    pattern: str,
    made: int,
    old: set[str],
    stale: list[str],
    refusals: dict[str, Event],
) -> Problem:
    """Say that a pattern has too few new matches, and why its other matches do not count.

    `old` are the matches that have their old bytes, and `stale` those of them that were written.
    """
    needed = contract.expect.get(pattern, Expect).min_files
    cause = f"This task has made {plural(made, 'new file')} of this pattern, and it needs {needed}."
    if older := len(old) - len(stale):
        cause += f" It ignored {plural(older, 'older file')}."
    if stale:
        cause += f" These came out as they were: {listing(sorted(stale))}."
        return Problem("stale", cause, option="allow_same")
    reason: Reason = "unverified" if made else "missing"
    for path, refusal in reversed(refusals.items()):
        if pattern in contract.names_for(path) and (why := refusal.problem):
            cause += (
                f" The last write to {shown(path, NAME_ROOM)} was refused: {why.code}{why.cause}"
            )
            return replace(why, reason=reason, cause=cause)
    return Problem(reason, cause)
