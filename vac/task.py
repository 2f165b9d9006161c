"""What a task remembers. It changes by events alone, whether or not a ledger stores them."""

from __future__ import annotations

from collections import OrderedDict

from .contract import Contract, count, strings
from .disk.paths import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Event = dict[str, Any]

EVENTS = ("begin", "seal", "replace", "receipt", "refusal", "restore", "void", "end")

# The write that completes a task audits it. Later ones do so only where that costs little.
REAUDIT_FILES, REAUDIT_BYTES = 32, 8 * 2**20

ABSENT = (0, 0)


class Rules:
    """The options that bind every write. They are sealed too, so that all workers agree."""

    def __init__(
        self, allow_shrink: object, locks: object, max_bytes: object, watch: object
    ) -> None:
        if isinstance(allow_shrink, bool):
            allow_shrink = ["**"] if allow_shrink else []
        self.allow_shrink = strings(allow_shrink, "allow_shrink")
        self.locks = locks is not False
        self.max_bytes = count(max_bytes, "max_bytes")
        self.watch = bool(watch)

    def may_shrink(self, path: str) -> bool:
        return bool(self.allow_shrink) and matches(path, self.allow_shrink)


class Task:
    def __init__(self, seal: Event, contract: Contract) -> None:
        self.id: str = seal["id"]
        self.contract = contract
        self.rules = Rules(**seal["rules"])
        self.checked = {*seal["checked"], *contract.checks}
        # By name: the file that was there at sealing, and the latest receipt.
        self.found: dict[str, Event] = seal["found"]
        self.receipts: dict[str, Event] = {}
        self.folders = frozenset(seal["folders"])
        # By real path: bytes and lines before this task's first write, and versions put back.
        self.before: dict[str, tuple[int, int]] = {}
        self.restored: set[tuple[str, str]] = set()
        self.wrote: set[str] = set()
        # Names and their problems, as last known. For messages only: a pass takes an audit.
        # A plain dict would grow slow to iterate as names leave its front.
        self.owed = OrderedDict.fromkeys(contract.names, "")

    def apply(self, event: Event) -> None:
        kind = event["event"]
        if kind == "receipt" and "idle" not in event:
            path, name = event.get("real") or event["path"], event.get("name")
            self.wrote.add(path)
            if name is not None:
                self.receipts[name] = event
                self.expect(name, event.get("finding"))
                if event["how"] == "adopt" and (at_sealing := self.extents(name)[0]):
                    self.before.setdefault(path, at_sealing)
        elif kind == "replace" and "before" in event:
            self.before[event["path"]] = tuple(event["before"])
        elif kind == "restore":
            self.restored.add((event["path"], event["sha256"]))
        elif kind == "void":
            self.receipts.pop(event["name"], None)
            self.expect(event["name"], "")

    def expect(self, name: str, problem: str | None) -> None:
        if problem is None:
            self.owed.pop(name, None)
        else:
            self.owed[name] = problem

    def touched(self, path: str) -> bool:
        return path in self.wrote or path in self.before

    def has_delivered(self, name: str, path: str, sha256: str) -> bool:
        last = self.receipts.get(name, {})
        return (last.get("path"), last.get("sha256"), last.get("finding")) == (path, sha256, None)

    def extents(self, name: str) -> list[tuple[int, int] | None]:
        """The bytes and lines of `name` at sealing, and at its latest receipt."""
        last = self.receipts.get(name)
        latest = last.get("extent", (last["bytes"], last["lines"])) if last else None
        return [self.found.get(name, {}).get("extent"), latest]

    def is_worth_auditing(self, name: str | None, was_owed: bool) -> bool:
        """After a write to `name`. Its cost must not grow with the contract."""
        if (was_owed and not self.owed) or self.contract.names == (name,):
            return True
        return len(self.receipts) == len(self.contract.names) <= REAUDIT_FILES and (
            sum(r["bytes"] for n, r in self.receipts.items() if n != name) <= REAUDIT_BYTES
        )
