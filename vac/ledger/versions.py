"""Finding the version that `restore` asks for."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..disk.file import Stream
from ..errors import ContractViolation, WriteRefused, shown
from . import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..task import Event


def find(ledger: Ledger, path: str, now: str | None, sha256: object) -> tuple[Event, str]:
    """The version whose hash starts with `sha256`, or else the last that differs from `now`.

    With it comes the hash of a file that starts with it: an append keeps no copy of its own.
    """
    known = list(_versions(ledger.history(earlier=True), path))[::-1]
    if sha256 is None:
        wanted = [version for version in known if version["sha256"] != now]
    else:
        start = str(sha256).lower()
        wanted = [version for version in known if start and version["sha256"].startswith(start)]
        if len({version["sha256"] for version in wanted}) > 1:
            raise WriteRefused("invalid", path, "Several versions match. Give more of the hash.")
    copies = ledger.copies()
    if now:
        copies[now] = os.path.join(ledger.root, path)
    holders = [now, *dict.fromkeys(v["sha256"] for v in known if v["sha256"] in copies)]
    for version in wanted:
        for holder in version["sha256"], *holders:
            if holder in copies and _starts_with(copies[holder], version):
                return {key: version[key] for key in ("path", "bytes", "sha256", "mode")}, holder
        if version["sha256"] in copies:
            raise ContractViolation(f"the ledger's copy {copies[version['sha256']]} has changed")
    which = "earlier version of this file" if sha256 is None else f"version {shown(str(sha256))}"
    raise WriteRefused("invalid", path, f"The ledger holds no {which}.")


def _starts_with(file: str, version: Event) -> bool:
    return bool(Stream(file, version["bytes"]).sha256() == version["sha256"])


def _versions(events: list[Event], path: str) -> Iterator[Event]:
    for event in events:
        if event["event"] in ("seal", "replace"):
            notes = event["found"].values() if "found" in event else [event]
            yield from (note for note in notes if note["path"] == path and "sha256" in note)
