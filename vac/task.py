"""What has happened so far, as the gates and the audit need to know it.

All that decides anything changes through `apply` alone, so a task is the same with and without
a ledger.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping

from .content import NOTHING, Size
from .contract import NO_EXPECTATION, Contract
from .disk.paths import matches
from .events import (
    Audited,
    Event,
    Found,
    Interrupted,
    ReceiptLost,
    Refused,
    Replacing,
    Restored,
    Sealed,
    Version,
    Written,
)
from .problem import Problem

RESTORED = "An earlier version was put back."


class Trail:
    """What vac has done to each file, by its real path. There is one with or without a task."""

    def __init__(self) -> None:
        self.receipts: dict[str, Written] = {}  # the latest of each file
        self.withheld: dict[str, Written] = {}  # those of them that do not count yet
        self.interrupted: dict[str, Problem] = {}  # writes that a model has yet to finish
        self.authored: set[str] = set()  # the files that were sent whole, and may be quoted back
        self.warned: dict[str, str] = {}  # the version in which someone else's lines were shown
        self.condensed: dict[str, Size] = {}  # the size that a file shrank to without a loss

    def apply(self, event: Event) -> None:
        """Take account of `event`."""
        match event:
            case Written():
                self.receipts[event.real] = event
                self.withheld.pop(event.real, None)
                if event.withheld:
                    self.withheld[event.real] = event
                if event.how == "write":
                    self.authored.add(event.real)
                if event.condensed:
                    self.condensed[event.real] = event.extent
                self.interrupted.pop(event.real, None)
                self.interrupted.pop("", None)
            case Interrupted():
                self.interrupted[event.path] = event.problem
            case Refused(sha256=str(sha256), problem=None):
                self.warned[event.path] = sha256


class Task(Trail):
    """A sealed contract, and the work that has been done on it."""

    def __init__(self, seal: Sealed, contract: Contract) -> None:
        super().__init__()
        self.seal, self.id, self.rules = seal, seal.id, seal.rules
        self.contract = contract  # the seal's, with the checks that this process was given
        self.checked = frozenset([*seal.checked, *contract.checks])
        self.sources = tuple(glob for each in contract.expect.values() for glob in each.cites)
        self.found_by_hash = {
            each.version.sha256: each.path for each in seal.found.values() if each.version
        }
        # For each name, its receipts by path. Only a pattern has more than one.
        self.deliveries: dict[str, dict[str, Written]] = {name: {} for name in contract.names}
        self.before: dict[str, Size] = {}  # each file's size before the task first changed it
        self.restored: set[tuple[str, str]] = set()  # paths and hashes of versions put back
        self.accepted: dict[str, Version] = {}  # the latest kept version of each that passed
        self.ruined: dict[str, str] = {}  # the hash of each file that an audit found ruined
        self.tree = seal.tree  # the latest snapshot
        self.rejected: dict[str, Refused] = {}  # the latest failure to adopt each file
        # What is left to do, for messages only. A dict would grow slow as names leave its front.
        self.owed = OrderedDict.fromkeys(contract.names, "")
        self.failures: list[str] = []  # what the last audit found wrong, beside the files
        self.looks_newly_complete = False  # the last owed name was settled, and not yet audited

    def apply(self, event: Event) -> None:
        if isinstance(event, Written | Interrupted) and event.idle:
            return  # Another workspace wrote in this root, with no part in the task.
        super().apply(event)
        match event:
            case Written(name=str(name)):
                self._deliver(name, event)
                self.accepted |= {version.path: version for version in event.versions()}
            case Audited():
                self.tree = event.tree or self.tree
                self.ruined |= event.ruined
                self.accepted |= {version.path: version for version in event.passed}
            case Replacing() if event.putting_back:
                self.restored.add((event.path, event.putting_back))
            case Replacing(before=Size() as size):
                self.before[event.path] = size
            case Refused(problem=Problem()):
                self.rejected[event.path] = event
            case Interrupted() if unfinished := self.contract.match(event.path):
                self.owed[unfinished] = event.problem.cause
            case Restored(version=version):
                self._restore(version.path, version.sha256)
            case ReceiptLost() if event.name in self.deliveries:
                self.deliveries[event.name].clear()
                self.owed[event.name] = ""

    def found(self, name: str, path: str) -> Found | None:
        """Return what sealing found under `name` or, if that is a pattern, at `path`."""
        return self.seal.found.get(path if name in self.contract.patterns else name)

    def delivery(self, name: str, path: str) -> Written | None:
        """Return the latest receipt of `name` or, if that is a pattern, of `path`."""
        if name in self.contract.patterns:
            return self.deliveries[name].get(path)
        return next(iter(self.deliveries[name].values()), None)

    def has_touched(self, path: str) -> bool:
        """Whether this task has changed or created the file at `path`."""
        return path in self.receipts or path in self.before

    def has_created(self, path: str) -> bool:
        """Whether this task wrote the file at `path` where there was none."""
        return self.has_touched(path) and self.before.get(path, NOTHING) == NOTHING

    def protects(self, path: str) -> bool:
        """Whether `path` must not change. A report's sources must not, unless they are required."""
        if matches(path, self.rules.protect):
            return True
        return matches(path, self.sources) and self.contract.match(path) is None

    @property
    def runs_code(self) -> bool:
        """Whether judging the task runs commands, or claims that may."""
        return bool(self.rules.must_pass) or self.claims_run_code

    @property
    def claims_run_code(self) -> bool:
        """Whether the sealed claims are allowed to run code."""
        return bool(self.contract.terms.get("allow_exec"))

    def take_note(self, problems: Mapping[str, Problem], failures: list[str]) -> None:
        """Bring what is left to do into line with an audit."""
        self.owed = OrderedDict((name, problem.detail) for name, problem in problems.items())
        self.failures, self.looks_newly_complete = failures, False

    def files_needed(self, name: str) -> int:
        """Return how many files must be delivered under `name`."""
        return self.contract.expect.get(name, NO_EXPECTATION).min_files

    def _deliver(self, name: str, receipt: Written) -> None:
        if name not in self.contract.patterns:
            self.deliveries[name].clear()
            # A bare name that broke off in one folder is made good in any.
            for path in [path for path in self.interrupted if self.contract.match(path) == name]:
                del self.interrupted[path]
        for each in dict.fromkeys([name, *self.contract.patterns_matching(receipt.path)]):
            self.deliveries[each][receipt.path] = receipt
            self._update_owed(each)

    def _restore(self, path: str, sha256: str) -> None:
        self.restored.add((path, sha256))
        receipt = self.receipts.get(path)
        if receipt is None or receipt.name is None:
            return
        if receipt.sha256 == sha256:
            self._update_owed(receipt.name)
        else:
            self.owed[receipt.name] = RESTORED

    def _update_owed(self, name: str) -> None:
        delivered = self.deliveries[name]
        for receipt in self.withheld.values():
            if receipt.withheld and receipt.path in delivered:
                self.owed[name] = receipt.withheld.detail
                return
        if len(delivered) < self.files_needed(name):
            self.owed[name] = ""
        elif name in self.owed:
            del self.owed[name]
            self.looks_newly_complete = not self.owed
