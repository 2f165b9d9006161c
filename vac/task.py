"""A task: a sealed contract, and what has happened to each file since."""

import os
from collections import OrderedDict
from contextlib import suppress
from typing import Any, NamedTuple

from .contract import Contract, Expect
from .disk import globs
from .disk.file import stamp
from .disk.paths import inside, locate
from .errors import Problem, WriteRefused
from .limits import Limits
from .options import DELIVERY, EVERYTHING, Options, require
from .read.files import open_to_read, sha256_of
from .read.version import NOTHING, Version
from .state import Audit, Event

NO_CONTRACT = Contract((), allow=[EVERYTHING], guard_only=True)
ENDED = "The task has ended from outside, so nothing counts as delivered"
TAMPERED = f"{DELIVERY} has changed since the contract was sealed"


class FileHistory(NamedTuple):
    """All the earlier versions that a task knows of one path.

    Attributes:
        start: What this work began from. It is older than `found` only after a failed task.
        found: What was there when the task began or, if it did not look then, first wrote there.
        must_differ_from: For a required file, `start` in a retry, and otherwise `found`.
        last: What last passed the gates in this task.
    """

    start: Version = NOTHING
    found: Version = NOTHING
    must_differ_from: Version = NOTHING
    last: Version = NOTHING


class Task:
    """A contract, and the work on it. Between tasks, there is one with `NO_CONTRACT` and no `id`.

    Attributes:
        joined: Whether another workspace sealed it.
        noted: What sealing noted, as JSON data: the names that are `checked` by a function, the
            `folders` at the top of the root, where required `links` and patterns led, and the
            hashes of the `protected` files. A ledger adds how many `files` the root has.
        receipts: The latest of each file, by its real path.
        deliveries: For each required name, its receipts by path. Only a pattern has several.
        refusals: The latest of each file.
        not_its_work: By a file's stamp, the event that shows that the task did not write it.
        older_by_hash: The path of each required file that is older than this work.
        interrupted: The writes that a model has yet to finish, by path.
        owed: The names that are left to deliver. That says when a write audits, and what a
            message asks for. Neither this nor `last_audit` decides a verdict.
    """

    id: str | None = None
    joined = has_ended = False
    last_audit = Audit()
    _held = 0  # the bytes of the versions that are in memory

    def __init__(self, root: str, limits: Limits, contract: Contract, options: Options) -> None:
        self.root, self.contract, self.options, self.limits = root, contract, options, limits
        self.noted: Any = {"checked": [*contract.checks], "links": [], "protected": {}}
        self.files: dict[str, FileHistory] = {}
        self.older_by_hash: dict[str, str] = {}
        self.receipts: dict[str, Event] = {}
        self.deliveries: dict[str, dict[str, Event]] = {name: {} for name in contract.names}
        self.refusals: dict[str, Event] = {}
        self.not_its_work: dict[object, Event] = {}
        self.interrupted: dict[str, Problem] = {}
        self.owed = OrderedDict.fromkeys(contract.names)  # A dict is slow once its front has gone.
        self._environment = os.environ.get(DELIVERY)

    def doubt(self) -> str | None:
        """Say why nothing can count for this task, if so."""
        is_tampered = self.id and os.environ.get(DELIVERY) != self._environment
        return ENDED if self.has_ended else TAMPERED if is_tampered else None

    def take_stock(self) -> list[Event]:
        """Note what the root holds as the task begins, and return an event for each required file.

        Raises:
            ContractViolation: If a required file is protected too.
        """
        self.noted["folders"] = [each.name for each in os.scandir(self.root) if os.path.isdir(each)]
        self.noted["protected"] = self.protected_files()
        for pattern in self.contract.patterns:
            led_to = inside(self.root, os.path.realpath(f"{self.root}/{pattern}"))
            self.noted["links"].append(f"./{led_to}")
        events = []
        for path in (path for name in self.contract.names for path in self.paths_of(name)):
            require(not self.protects(path), "a required file", "one that is not protected", path)
            # Where no regular file is, there is none to note. The audit will say why.
            with suppress(WriteRefused):
                _, real, exists = locate(self.root, "./" + path)
                if real != path:
                    self.noted["links"].append(real)
                if exists:
                    events.append(self._find(path, real))
        return events

    def apply(self, event: Event) -> None:
        """Take account of `event`."""
        kind, path, version, problem = event[:4]
        start, found, earlier, last = self.files.get(path, FileHistory())
        if kind in ("found", "disowned"):
            self.not_its_work[event.stamp] = event
        if kind == "found" and event.stamp:
            self.files[path] = self.files[event.asked] = FileHistory(version, version, version)
            self.older_by_hash[version.sha256] = path
        elif kind == "found":
            version = self._hold(version)
            self.files[path] = FileHistory(start or version, version, earlier, last)
        elif kind == "start":
            if event.how == "retry":  # What the failed task made may be made again.
                self.older_by_hash.pop(found.sha256, None)
                earlier = version
            self.files[path] = FileHistory(version, found, earlier)
        elif kind == "receipt":
            if path in self.receipts:
                self._held -= self.receipts[path].version.size
            version = self._hold(version)
            if event.condensed:
                start = found = version
            self.files[path] = FileHistory(start, found, earlier, last if problem else version)
            self._deliver(event._replace(version=version))
        elif kind == "refusal":
            self.refusals[path] = event
        elif problem and kind == "write_interrupted":
            self.interrupted[path] = problem
            self.owed.update(dict.fromkeys(self.contract.names_for(path)))

    def paths_of(self, name: str) -> list[str]:
        """Return where the file of a required name should be or, for a pattern, its matches."""
        if "*" not in name:
            return [*self.deliveries[name]] or [self.contract.path_of(name)]
        found = globs.find(self.root, self.contract.patterns[name], exact=True)
        return [path for path in found if not self.protects(path)]

    def protects(self, path: str) -> bool:
        """Whether `path` must not change. A report's sources must not, unless they are required."""
        is_source = globs.matches(path, self.contract.sources) and not self.contract.names_for(path)
        return is_source or globs.matches(path, self.options.protect)

    def protected_files(self) -> dict[str, str]:
        """Return a text for each protected file that changes when what is read there does."""
        found = {}
        for path in globs.find(self.root, self.options.protect + self.contract.sources):
            if self.protects(path):
                real = os.path.realpath(f"{self.root}/{path}")
                found[path] = sha256_of(real) or str(stamp(real))
        return found

    def _find(self, path: str, real: str) -> Event:
        full = f"{self.root}/{real}"
        found = Event("found", real, stamp=stamp(full), asked=path)
        # `keeps` compares every line, so it needs all of the file, whatever its size.
        keeps = any(each.keeps for each in self.contract.expected(path))
        with suppress(PermissionError):
            hold = float("inf") if keeps else self.limits.versions_in_memory
            version = Version.read(lambda: open_to_read(full), os.lstat(full).st_size, hold)
            return found._replace(version=version if keeps else self._hold(version, with_gist=True))
        return found

    def _hold(self, version: Version, *, with_gist: bool = False) -> Version:
        """Return `version`, or only its outline if there is no room for it in memory."""
        self._held += version.size
        has_room = self._held <= self.limits.versions_in_memory and version.whole
        return version if has_room else version.outline(with_gist=with_gist)

    def _deliver(self, receipt: Event) -> None:
        self.receipts[receipt.path] = receipt
        self.refusals.pop(receipt.path, None)
        # A write with no path may have been to any file. A bare name is made good in any folder.
        exact = {name for name in receipt.names if "*" not in name}
        for path in [*self.interrupted]:
            if path in ("", receipt.path) or exact.intersection(self.contract.names_for(path)):
                del self.interrupted[path]
        for name in receipt.names:
            if name in exact:
                self.deliveries[name].clear()
            self.deliveries[name][receipt.asked] = receipt
            self.owed[name] = None
            needed = self.contract.expect.get(name, Expect).min_files
            if len(self.deliveries[name]) >= needed and not receipt.problem:
                del self.owed[name]
