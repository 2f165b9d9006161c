"""The brief for an agent that starts afresh. All of it comes from the disk and the ledger."""

from __future__ import annotations

from typing import Any

from ..claims import REFUTED, VERIFIED
from ..claims.ledger import standing
from ..errors import MAX_DETAIL, shown
from ..tool import wording
from ..workspace import Workspace

MAX_LISTED = 30


def brief(ws: Workspace, *, adopt: bool = False) -> str:
    """Return the contract, what is delivered and owed, and the claims that still stand.

    With `adopt`, required files that another tool has written count if they pass the gates.
    """
    known = facts(ws, adopt=adopt)
    delivered = [f"{each['path']} ({each['bytes']} bytes)" for each in known["delivered"].values()]
    lines = [
        *_terms(ws),
        *_listed("Delivered", delivered),
        *_listed("Still owed", [f"{name}: {why}" for name, why in known["owed"].items()]),
        *_listed("Claims of the contract that do not hold yet", known["unmet"]),
        *_listed(
            "Lost since the task began", [f"{p} ({how})" for p, how in known["losses"].items()]
        ),
        *_listed("Verified, and the files are unchanged", _details(known["verified"])),
        *_listed("Refuted, and the files are unchanged", _details(known["refuted"])),
    ]
    return "\n".join(shown(line, 4 * MAX_DETAIL) for line in lines)


def facts(ws: Workspace, *, adopt: bool = False) -> dict[str, Any]:
    """Return the same as JSON data."""
    audit = ws.audit(adopt=adopt, must_pass=False)
    state, contract, claims = audit.as_state(), ws.contract, standing(ws)
    data = contract.as_data() if contract else {}
    terms = {key: data[key] for key in data if key not in ("pinned", "terms")}
    return {
        "contract": terms or None,
        "delivered": state["files"],
        "owed": {
            name: f"{why} {audit.problems[name].evidence}".rstrip()
            for name, why in state["problems"].items()
        },
        "unmet": [result["detail"] for _, result in audit.doubted_claims()],
        "losses": state["losses"],
        "verified": [claim for claim in claims if claim["verdict"] == VERIFIED],
        "refuted": [claim for claim in claims if claim["verdict"] == REFUTED],
    }


def _terms(ws: Workspace) -> list[str]:
    contract = ws.contract
    if contract is None:
        return ["No task is open."]
    names = ", ".join(contract.names)
    lines = [f"The task must deliver: {names}" if names else "The task requires no file."]
    lines += [f"Paths are relative to {ws.root}", *wording.terms(contract, ws.rules)]
    if contract.allow:
        lines.append(f"It may also write: {', '.join(contract.allow)}")
    return lines


def _details(claims: list[dict[str, Any]]) -> list[str]:
    """With the paths from the root, where a claim's target was another folder."""
    lines = []
    for claim in claims:
        paths = [path for path in claim["files"] if path not in claim["detail"]]
        lines.append(claim["detail"] + (f" ({', '.join(paths)})" if paths else ""))
    return lines


def _listed(title: str, items: list[str]) -> list[str]:
    lines = [f"- {item}" for item in items[:MAX_LISTED]]
    if len(items) > MAX_LISTED:
        lines.append(f"- and {len(items) - MAX_LISTED} more; `vac handoff --json` lists all")
    return ["", f"{title}:", *lines] if items else []
