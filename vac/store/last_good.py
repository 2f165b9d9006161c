"""The last good version of each file that a task has ruined.

While the file still holds the ruined bytes, that version is the next task's baseline, and it is
never pruned.
"""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from ..errors import ContractViolation
from ..events import Version
from .contents import store_file
from .records import read_version, version_record

LAST_GOOD = "last-good.json"
MAX_FILES = 1000
GONE = ""  # in place of a hash, for a file that was deleted


@dataclass(frozen=True)
class Ruin:
    """A file's last good version, and the hashes of what has stood in its place."""

    good: Version
    ruined: Collection[str]


class LastGood:
    """The table in a ledger's folder. Changes last once `save` has been called."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.ruins = self._read()
        self._saved = dict(self.ruins)

    def behind(self, path: str, sha256: str) -> Version | None:
        """Return the last good version of `path`, if `sha256` is what a task made of that."""
        ruin = self.ruins.get(path)
        return ruin.good if ruin and sha256 in ruin.ruined else None

    def note_ruin(self, path: str, was: Version | None, now: str) -> None:
        """Note that a task has turned `was`, which may itself be a ruin, into `now`."""
        before = was.sha256 if was else GONE
        if good := self.behind(path, before):
            ruin = Ruin(good, sorted({before, now}))
        elif was and before != now:
            ruin = Ruin(was, [now])
        else:
            return
        self.ruins.pop(path, None)  # The latest go last.
        self.ruins[path] = ruin

    def forget(self, path: str) -> None:
        self.ruins.pop(path, None)

    def save(self) -> None:
        if self.ruins == self._saved:
            return
        latest = islice(self.ruins.values(), max(len(self.ruins) - MAX_FILES, 0), None)
        rows = [version_record(ruin.good) | {"ruined": ruin.ruined} for ruin in latest]
        data = json.dumps(rows).encode()
        store_file(self._folder, LAST_GOOD, [data], len(data))
        self._saved = dict(self.ruins)

    def _read(self) -> dict[str, Ruin]:
        path = os.path.join(self._folder, LAST_GOOD)
        try:
            with open(path, "rb") as file:
                return {r["path"]: Ruin(read_version(r), r["ruined"]) for r in json.load(file)}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError, KeyError) as error:
            advice = "Move that file away to take the files as they are now."
            raise ContractViolation(f"the ledger's {path} is damaged. {advice}") from error
