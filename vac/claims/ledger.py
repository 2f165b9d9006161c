"""Decided claims, kept in a workspace's ledger against the hashes of their files."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..options import StrPath
from .finding import Undecided
from .report import INCONCLUSIVE, Report
from .target import Target


def record(ws: Any, report: Report, target: StrPath | None = None) -> None:
    """Note what `report` decided about `target`, by default the root, in the ledger of `ws`.

    `ws` is a `Workspace`. Ids and notes stay out.
    """
    with ws._turn():
        if ws._ledger:
            ws._ledger.note_claims(report, ws.root if target is None else target)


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


def standing(root: Path, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The recorded claims whose files are unchanged, each once, the latest first."""

    @cache
    def sha256(name: str) -> str | None:
        with suppress(Undecided, OSError):
            return Target(root / name).file(None).sha256
        return None

    found: dict[str, dict[str, Any]] = {}
    for claim in reversed([claim for record in records for claim in record["decided"]]):
        if all(sha256(name) == then for name, then in claim["files"].items()):
            found.setdefault(json.dumps(claim, sort_keys=True), dict(claim))
    return list(found.values())
