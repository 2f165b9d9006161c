"""Print a brief for an agent that starts afresh: the contract, what is delivered and owed, and the
verified and refuted claims whose files are unchanged. All of it comes from the disk and the ledger.

    vac handoff -C out
"""

from __future__ import annotations

import argparse
from typing import Any

from ..claims import REFUTED, VERIFIED
from ..claims.ledger import standing
from ..errors import MAX_DETAIL, NoOpenTask, shown
from ..workspace import Workspace
from . import EXIT_PASSED, UsageError, judging, output

MAX_LISTED = 30


def configure(parser: argparse.ArgumentParser) -> None:
    """The common options are all that it takes."""


def run(args: argparse.Namespace) -> int:
    if not args.root.is_dir():
        raise UsageError(f"{args.root} is not a folder")
    try:
        ws = Workspace.resume(args.root, args.ledger)
    except NoOpenTask:
        ws = Workspace.idle(args.root, ledger=args.ledger)
    if args.json:
        output.emit(_facts(ws))
    else:
        print(brief(ws))
    return EXIT_PASSED


def brief(ws: Workspace) -> str:
    facts = _facts(ws)
    delivered = [f"{each['path']} ({each['bytes']} bytes)" for each in facts["delivered"].values()]
    lines = [
        *_terms(facts["contract"]),
        *_listed("Delivered", delivered),
        *_listed("Still owed", [f"{name}: {why}" for name, why in facts["owed"].items()]),
        *_listed("Claims of the contract that do not hold yet", facts["unmet"]),
        *_listed("Verified, and the files are unchanged", _details(facts["verified"])),
        *_listed("Refuted, and the files are unchanged", _details(facts["refuted"])),
    ]
    return "\n".join(shown(line, 2 * MAX_DETAIL) for line in lines)


def _facts(ws: Workspace) -> dict[str, Any]:
    state, contract, claims = judging.judge(ws), ws.contract, standing(ws)
    terms = ("names", "min_bytes", "min_lines", "allow")
    return {
        "contract": None if contract is None else {key: getattr(contract, key) for key in terms},
        "delivered": state["files"],
        "owed": state["problems"],
        "unmet": [result["detail"] for result in judging.doubted_claims(state)],
        "verified": [claim for claim in claims if claim["verdict"] == VERIFIED],
        "refuted": [claim for claim in claims if claim["verdict"] == REFUTED],
    }


def _terms(contract: dict[str, Any] | None) -> list[str]:
    if contract is None:
        return ["No task is open."]
    lines = [f"The task must deliver: {', '.join(contract['names'])}"]
    floors = [f"{n} {unit}" for unit in ("bytes", "lines") if (n := contract[f"min_{unit}"])]
    if floors:
        lines.append(f"Each file needs at least {' and '.join(floors)}.")
    if contract["allow"]:
        lines.append(f"It may also write: {', '.join(contract['allow'])}")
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
