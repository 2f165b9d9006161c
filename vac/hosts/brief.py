"""The brief for an agent that starts afresh. All of it comes from the disk and the ledger."""

from __future__ import annotations

from typing import Any

from ..claims import REFUTED, VERIFIED
from ..claims.ledger import standing
from ..errors import MAX_DETAIL, shown
from ..history.terms import contract_data
from ..tool import wording
from ..workspace import Workspace

MAX_LISTED = 30


def facts(ws: Workspace, recorded_by: Workspace | None = None) -> dict[str, Any]:
    """Return the contract, what is delivered and owed, and the claims that still stand.

    No command is run for it. The claims are those in the ledger of `recorded_by`, or of `ws`.
    """
    with ws._turn():
        audit = ws._audit()
    keeper = recorded_by or ws
    with keeper._turn():
        claims = standing(ws.root, keeper._history.records("kind = 'claims'"))
    state, data = audit.as_state(hints={}), contract_data(ws.contract) if ws.contract else {}
    return {
        "contract": {key: data[key] for key in data if key not in ("pinned", "terms")} or None,
        "delivered": state["files"],
        "owed": {name: each.code + each.detail for name, each in audit.problems.items()},
        "unmet": [result["detail"] for _, result in wording.doubts(audit)],
        "losses": state["losses"],
        "verified": [claim for claim in claims if claim["verdict"] == VERIFIED],
        "refuted": [claim for claim in claims if claim["verdict"] == REFUTED],
    }


def brief(ws: Workspace, recorded_by: Workspace | None = None) -> str:
    """Return the same as text for a model."""
    known, lines = facts(ws, recorded_by), ["No task is open."]
    if contract := ws.contract:
        names = ", ".join(contract.names)
        lines = [f"The task must deliver: {names}" if names else "The task requires no file."]
        lines += [f"Paths are relative to {ws.root}", *wording.terms(contract, ws._task.options)]
        lines += [f"It may also write: {', '.join(contract.allow)}"] if contract.allow else []
    sections = {
        "Delivered": ["{path} ({bytes} bytes)".format(**f) for f in known["delivered"].values()],
        "Still owed": [f"{name}: {why}" for name, why in known["owed"].items()],
        "Claims of the contract that do not hold yet": known["unmet"],
        "Lost since the task began": [f"{path} ({how})" for path, how in known["losses"].items()],
        "Verified, and the files are unchanged": list(map(_detail, known["verified"])),
        "Refuted, and the files are unchanged": list(map(_detail, known["refuted"])),
    }
    for title, items in sections.items():
        if len(items) > MAX_LISTED:
            items[MAX_LISTED:] = [
                f"and {len(items) - MAX_LISTED} more; `vac handoff --json` lists all"
            ]
        lines += ["", f"{title}:", *(f"- {item}" for item in items)] if items else []
    return "\n".join(shown(line, 4 * MAX_DETAIL) for line in lines)


def _detail(claim: dict[str, Any]) -> str:
    """With the paths from the root, where a claim's target was another folder."""
    paths = ", ".join(path for path in claim["files"] if path not in claim["detail"])
    return f"{claim['detail']} ({paths})" if paths else str(claim["detail"])
