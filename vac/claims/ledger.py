"""Decided claims, kept in a workspace's ledger against the hashes of their files."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..events import ClaimsDecided
from ..options import StrPath
from .finding import Undecided
from .report import INCONCLUSIVE, Report
from .target import Target

if TYPE_CHECKING:
    from ..workspace import Workspace


def record(ws: Workspace, report: Report, target: str | os.PathLike[str] | None = None) -> None:
    """Note what `report` decided about `target`, by default the root. Ids and notes stay out."""
    if claims := decided(report, ws.root, ws.root if target is None else target):
        ws.record(ClaimsDecided(claims))


def decided(report: Mapping[str, Any], root: StrPath, target: StrPath) -> list[dict[str, Any]]:
    """Return what a ledger keeps of `report`, which is about `target`, with paths from `root`."""
    base = Target(target).root
    return [
        {
            "kind": result["kind"],
            "verdict": result["verdict"],
            "detail": result["detail"],
            "files": {_located(root, base / name): sha for name, sha in result["files"].items()},
        }
        for result in report["results"]
        if result["verdict"] != INCONCLUSIVE and result["files"]
    ]


def _located(root: StrPath, path: Path) -> str:
    root = os.path.realpath(root)
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def standing(ws: Workspace) -> list[dict[str, Any]]:
    """The recorded claims whose files are unchanged, each once, the latest first."""

    @cache
    def sha256(name: str) -> str | None:
        with suppress(Undecided, OSError):
            return Target(ws.root / name).file(None).sha256
        return None

    events = (event for event in ws.events(earlier=True) if isinstance(event, ClaimsDecided))
    found: dict[str, dict[str, Any]] = {}
    for claim in reversed([claim for event in events for claim in event.decided]):
        if all(sha256(name) == then for name, then in claim["files"].items()):
            found.setdefault(json.dumps(claim, sort_keys=True), dict(claim))
    return list(found.values())
