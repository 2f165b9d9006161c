"""Finding the version that `restore` asks for."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..disk.file import Stream
from ..errors import ContractViolation, WriteRefused, shown
from ..events import Event, Replacing, Sealed, Version
from .ledger import Ledger


def find(ledger: Ledger, path: str, now: str | None, sha256: object) -> tuple[Version, str]:
    """Return the version whose hash starts with `sha256`, or else the last that differs from `now`.

    With it comes the hash of a file that starts with it: an append keeps no copy of its own.
    """
    known = [each for each in _versions(ledger.events(earlier=True)) if each.path == path][::-1]
    if sha256 is None:
        wanted = [version for version in known if version.sha256 != now]
    else:
        start = str(sha256).lower()
        wanted = [version for version in known if start and version.sha256.startswith(start)]
        if len({version.sha256 for version in wanted}) > 1:
            raise WriteRefused("invalid", path, "Several versions match. Give more of the hash.")
    copies = ledger.copies()
    if now:
        copies[now] = os.path.join(ledger.root, path)
    holders = [now, *dict.fromkeys(each.sha256 for each in known if each.sha256 in copies)]
    for version in wanted:
        for holder in version.sha256, *holders:
            if holder in copies and _starts_with(copies[holder], version):
                return version, holder
        if version.sha256 in copies:
            raise ContractViolation(f"the ledger's copy {copies[version.sha256]} has changed")
    which = "earlier version of this file" if sha256 is None else f"version {shown(str(sha256))}"
    raise WriteRefused("invalid", path, f"The ledger holds no {which}.")


def _starts_with(file: str, version: Version) -> bool:
    return Stream(file, version.bytes).sha256() == version.sha256


def _versions(events: list[Event]) -> Iterator[Version]:
    for event in events:
        if isinstance(event, Sealed):
            yield from (found.version for found in event.found.values() if found.version)
        elif isinstance(event, Replacing) and event.old:
            yield event.old
