"""The library's audit, with what the command line adds: adopting first, and the sealed claims."""

from __future__ import annotations

import os

from ..audit import MISSING, State, state_of
from ..errors import VacError, WriteRefused
from ..workspace import Workspace
from . import EXIT_FAILED, EXIT_PASSED, EXIT_UNKNOWN, output

ENDED = "The task was ended from outside, so nothing counts as delivered."


def judge(ws: Workspace, *, adopt: bool = False, end: bool = False) -> State:
    """The audit's state. Without `adopt` or `end`, nothing is changed or recorded."""
    contract = ws.contract
    if contract is None:
        return ws.delivery_state()
    paths = {name: "./" + contract.path_of(name) for name in contract.names}
    absent = {name for name, path in paths.items() if not os.path.lexists(ws.root / path)}
    refused = {name: _adopt(ws, paths[name]) for name in paths if adopt and name not in absent}

    report = None
    if "claims" in contract.terms:
        from .. import claims

        with output.progress("Checking the claims"):
            may_run = bool(contract.terms.get("allow_exec"))
            report = claims.verify(contract.terms["claims"], ws.root, allow_exec=may_run)
        if adopt or end:
            claims.record(ws, report)

    with output.progress("Auditing"):
        state = ws.end_task() if end else ws.delivery_state()
    if not (state["written"] or state["problems"]):
        state = state_of(None, {name: MISSING if name in absent else ENDED for name in paths}, [])
        state["missing"] = [name for name in paths if name in absent]
        state["unverified"] = [name for name in paths if name not in absent]
    else:
        state["problems"] |= {n: refused[n] for n in state["unverified"] if refused.get(n)}
    if report is not None:
        state["claims"] = report
        state["complete"] = bool(state and report)
    return state


def _adopt(ws: Workspace, path: str) -> str | None:
    """Why the file cannot be adopted, if so. The audit decides whether that matters."""
    try:
        with output.progress(f"Reading {path}"):
            ws.adopt(path)
    except WriteRefused as refusal:
        return f"[{refusal.reason}] {refusal.detail}"
    except VacError as error:
        return str(error)
    return None


def exit_code(state: State) -> int:
    if state:
        return EXIT_PASSED
    failed = state["problems"] or state.get("claims", {}).get("refuted")
    return EXIT_FAILED if failed else EXIT_UNKNOWN


def doubted_claims(state: State) -> list[dict[str, str]]:
    """The results of the claims that are not verified."""
    return [result for result in state.get("claims", {}).get("results", ()) if not result]
