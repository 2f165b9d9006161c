"""The audit as a person reads it: each file, the claims, the strays, and then the next step."""

from __future__ import annotations

import argparse
import os
import re
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from ..audit import NO_RECEIPT, SWAPPED, State, state_of
from ..errors import NoOpenTask, plural
from ..workspace import Workspace
from . import EXIT_FAILED, EXIT_PASSED, EXIT_UNKNOWN, judging, output, sealing

MAX_LISTED = 20
HASH_DIGITS = 12
VERDICTS = {
    EXIT_PASSED: ("Passed", "green"),
    EXIT_FAILED: ("Failed", "red"),
    EXIT_UNKNOWN: ("Could not tell", "yellow"),
}
# A refusal's reason, as the state of a file that is already on disk.
STATES = {
    "stale": "stale",
    "empty": "empty",
    "too_small": "too small",
    "malformed": "damaged",
    "overwrite": "gutted",
}


def on_open_task(args: argparse.Namespace, *, end: bool) -> int:
    try:
        ws = sealing.join(args)
    except NoOpenTask as error:
        output.complain(f"{error}. `vac seal` opens one.")
        if args.json:
            output.emit(state_of(None, {}, []))
        return EXIT_UNKNOWN
    return judge_and_tell(args, ws, kept(ws), adopt=args.adopt, end=end)


def kept(ws: Workspace) -> dict[str, str]:
    """The hash of each required file that was there when the open task was sealed."""
    seals = [event for event in ws.history() if event["event"] == "seal"]
    found = seals[0]["found"] if seals else {}
    return {name: note["sha256"] for name, note in found.items() if "sha256" in note}


def judge_and_tell(
    args: argparse.Namespace,
    ws: Workspace,
    originals: dict[str, str],
    *,
    adopt: bool,
    end: bool,
    mishap: str | None = None,
) -> int:
    """Print the audit and return the exit code. A `mishap` fails it, whatever the files say."""
    contract = ws.contract
    assert contract is not None
    paths = {name: contract.path_of(name) for name in contract.names}
    state = judging.judge(ws, adopt=adopt, end=end)
    code = EXIT_FAILED if mishap else judging.exit_code(state)
    if args.json:
        output.emit(state)
        out = sys.stderr
    else:
        out = sys.stdout
        rows = [_row(ws.root / path, name, state) for name, path in paths.items()]
        output.table([[(title, "dim") for title in ("file", "state", "size", "problem")], *rows])
        _claims_and_strays(state)
        output.say()
    if not args.json or code != EXIT_PASSED:
        output.say(VERDICTS[code], f": {'; '.join(_findings(state, mishap))}.", file=out)
    # A command that broke off may have left a part that looks whole.
    ruined = [n for n in originals if _is_ruined(n, state) or (mishap and n in state["written"])]
    if ruined:
        output.say("To put back what was there before:", file=out)
    for name in ruined:
        version = ["--sha256", originals[name][:HASH_DIGITS]]
        output.say("  ", command(args, "restore", paths[name], *version), file=out)
    if not adopt and {NO_RECEIPT, SWAPPED} & {*state["problems"].values()}:
        if end:
            step = "Files made without the gate count only with `vac audit --adopt` before the end."
        else:
            step = f"To judge files made without the gate: {command(args, 'audit', '--adopt')}"
        output.say(step, file=out)
    elif state["problems"] and not ruined:
        names = ", ".join(list(state["problems"])[:MAX_LISTED])
        output.say(f"Next: have the agent write {names}.", file=out)
    return code


def command(args: argparse.Namespace, name: str, *words: str) -> str:
    """A vac command on the same root and ledger, to paste into a shell."""
    if name == "restore" and words[0].startswith("-"):
        words = (f"./{words[0]}", *words[1:])
    place = [] if args.root == Path() else ["-C", os.path.abspath(args.root)]
    place += [] if args.ledger is True else ["--ledger", os.path.abspath(args.ledger)]
    return output.shell_line(["vac", name, *words, *place])


def _row(file: Path, name: str, state: State) -> list[output.Cell]:
    if name in state["files"]:
        return [name, ("delivered", "green"), output.size(state["files"][name]["bytes"]), ""]
    reason, problem = _split(state["problems"][name])
    size = _size(file)
    word = STATES.get(reason, "unverified") if size else "unverified"
    word = "missing" if name in state["missing"] else word
    # What follows a detail's first sentence tells a model what to send.
    return [name, (word, "red"), size or "-", re.split(r"(?<=\.) (?=[A-Z])", problem)[0]]


def _split(problem: str) -> tuple[str, str]:
    refusal = re.fullmatch(r"\[(\w+)\] (.*)", problem)
    return (refusal[1], refusal[2]) if refusal else ("", problem)


def _size(file: Path) -> str | None:
    try:
        info = file.stat()
    except OSError:
        return None
    return output.size(info.st_size) if stat.S_ISREG(info.st_mode) else None


def _is_ruined(name: str, state: State) -> bool:
    problem = state["problems"].get(name)
    return problem is not None and problem != NO_RECEIPT and _split(problem)[0] != "stale"


def _claims_and_strays(state: State) -> None:
    if doubted := judging.doubted_claims(state):
        output.say()
        output.table(
            [[f"claim {r['id']}", (r["verdict"].lower(), "red"), r["detail"]] for r in doubted]
        )
    if strays := state["strays"]:
        output.say()
        output.say((plural(len(strays), "stray"), "yellow"), " (changed outside the contract):")
        for path in strays[:MAX_LISTED]:
            output.say("  ", path)
        if len(strays) > MAX_LISTED:
            output.say(f"  and {len(strays) - MAX_LISTED} more, which --json lists")


def _findings(state: State, mishap: str | None) -> Iterator[str]:
    if mishap:
        yield mishap
    written = len(state["written"])
    yield f"{written} of {plural(written + len(state['problems']), 'file')} delivered"
    if (claims := state.get("claims")) is not None:
        yield f"{claims['verified']} of {plural(len(claims['results']), 'claim')} verified"
