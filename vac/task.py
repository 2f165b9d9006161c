"""A task: a sealed contract, and what has happened to each file since."""

from __future__ import annotations

import os
from collections import OrderedDict
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from .contract import Contract, Expect
from .disk import globs
from .disk.file import open_to_read, sha256_of, stamp
from .disk.paths import locate
from .errors import ContractViolation, Problem, WriteRefused
from .limits import Limits
from .options import EVERYTHING, Options
from .read.version import NOTHING, Version
from .state import Audit, Event

NO_CONTRACT = Contract((), allow=[EVERYTHING], guard_only=True)


class FileHistory(NamedTuple):
    """All the earlier versions that a task knows of one path.

    Attributes:
        start: What this work began from. It is older than `found` only after a failed task.
        found: What was there when the task began or, if it did not look then, first wrote there.
        stale: What a required file must differ from: `start` in a retry, and otherwise `found`.
        last: What last passed the gates in this task.
    """

    start: Version = NOTHING
    found: Version = NOTHING
    stale: Version = NOTHING
    last: Version = NOTHING


class Task:
    """A contract, and the work on it. Between tasks, there is one with `NO_CONTRACT` and no `id`.

    Attributes:
        noted: What sealing noted beside the required files: the names that are `checked` by a
            function, the `folders` at the top of the root, and the hashes of the `protected` files.
        receipts: The latest of each file, by its real path.
        deliveries: For each required name, its receipts by path. Only a pattern has several.
        refusals: The latest of each file.
        not_its_work: The events that say so of a file, by its path and stamp.
        interrupted: The writes that a model has yet to finish, by path.
        owed: The names that are left to deliver. This and `last_audit` are for messages only.
    """

    last_audit = Audit()

    def __init__(
        self,
        options: Options,
        limits: Limits,
        contract: Contract = NO_CONTRACT,
        id: str | None = None,
    ) -> None:
        self.options, self.limits, self.contract, self.id = options, limits, contract, id
        self.noted: Any = {"checked": (), "protected": {}}
        self.files: dict[str, FileHistory] = {}
        self.found_by_hash: dict[str, str] = {}
        self.receipts: dict[str, Event] = {}
        self.deliveries: dict[str, dict[str, Event]] = {name: {} for name in contract.names}
        self.refusals: dict[str, Event] = {}
        self.not_its_work: dict[object, Event] = {}
        self.interrupted: dict[str, Problem] = {}
        self.owed = OrderedDict.fromkeys(contract.names)  # A dict is slow once its front has gone.
        self._held = 0  # the bytes of the versions that are in memory

    def apply(self, event: Event) -> None:
        """Take account of `event`."""
        kind, path, version, problem = event[:4]
        history = self.files.get(path, FileHistory())
        if kind in ("found", "disowned"):
            self.not_its_work[path, event.stamp] = event
        if kind == "found" and event.stamp:
            self.files[path] = self.files[event.asked] = FileHistory(version, version, version)
            self.found_by_hash[version.sha256] = path
        elif kind == "found":
            version = self._hold(version, NOTHING)
            self.files[path] = history._replace(start=version, found=version)
        elif kind == "start":
            stale = version if event.how == "retry" else history.found
            self.files[path] = history._replace(start=version, stale=stale)
        elif kind == "receipt":
            version = self._hold(version, self.receipts.get(path, Event(kind, path)).version)
            start, found = (version, version) if event.condensed else history[:2]
            self.files[path] = FileHistory(
                start, found, history.stale, history.last if problem else version
            )
            self._deliver(event._replace(version=version))
        elif kind == "refusal":
            self.refusals[path] = event
        elif problem and kind == "write_interrupted":
            self.interrupted[path] = problem
            self.owed.update(dict.fromkeys(self.contract.names_for(path)))

    def protects(self, path: str) -> bool:
        """Whether `path` must not change. A report's sources must not, unless they are required."""
        is_source = globs.matches(path, self.contract.sources) and not self.contract.names_for(path)
        return is_source or globs.matches(path, self.options.protect)

    def protected_files(self, root: str) -> dict[str, str]:
        """Return a text for each protected file that changes when what is read there does."""
        found = {}
        for path in globs.find(root, self.options.protect + self.contract.sources):
            if self.protects(path):
                found[path] = real = os.path.realpath(f"{root}/{path}")
                with suppress(OSError):
                    found[path] = str(stamp(real))  # If it cannot be read, that must do.
                    found[path] = sha256_of(real) if os.path.isfile(real) else real
        return found

    def paths_of(self, root: str, name: str) -> list[str]:
        """Return the path that `name` spells or, for a pattern, those of its matches."""
        if "*" not in name:
            return [self.contract.path_of(name)]
        found = globs.find(root, self.contract.patterns[name], exact=True)
        return [path for path in found if not self.protects(path)]

    def take_stock(self, root: str) -> list[Event]:
        """Note what the root holds as the task begins, and return an event for each required file.

        Raises:
            ContractViolation: If a required file is protected too.
        """
        self.noted = {
            "checked": list(self.contract.checks),
            "folders": [entry.name for entry in os.scandir(root) if entry.is_dir()],
            "protected": self.protected_files(root),
        }
        events = []
        for name in self.contract.names:
            for path in self.paths_of(root, name):
                if self.protects(path):
                    raise ContractViolation(f"{name!r} is required and protected")
                # Where no regular file is, there is none to note. The audit will say why.
                with suppress(WriteRefused, FileNotFoundError):
                    real = locate(root, "./" + path).real
                    events.append(self._find(f"{root}/{real}", Event("found", real, asked=path)))
        return events

    def _find(self, full: str, event: Event) -> Event:
        size = os.lstat(full).st_size
        # `keeps` compares every line, so it needs all of the file, whatever its size.
        keeps = any(each.keeps for each in self.contract.expected(event.asked))
        room = size if keeps else self.limits.versions_in_memory - self._held
        event = event._replace(stamp=stamp(full))
        with suppress(PermissionError):
            version = Version.read(partial(open_to_read, full), size, room)
            event = event._replace(
                version=version.outline(with_gist=True) if size > room else version
            )
        self._held += len(event.version.data)
        return event

    def _hold(self, version: Version, dropped: Version) -> Version:
        """Return `version`, or only its outline if there is no room for it in memory."""
        self._held += version.size - dropped.size
        return version.outline() if self._held > self.limits.versions_in_memory else version

    def _deliver(self, receipt: Event) -> None:
        self.receipts[receipt.path] = receipt
        self.refusals.pop(receipt.path, None)
        # A write with no path may have been to any file. A bare name is made good in any folder.
        exact_names = {*receipt.names} - self.contract.patterns.keys()
        for path in list(self.interrupted):
            if path in ("", receipt.path) or exact_names.intersection(
                self.contract.names_for(path)
            ):
                del self.interrupted[path]
        for name in receipt.names:
            if name in exact_names:
                self.deliveries[name].clear()
            self.deliveries[name][receipt.asked] = receipt
            self.owed[name] = None
            needed = self.contract.expect.get(name, Expect).min_files
            if len(self.deliveries[name]) >= needed and not receipt.problem:
                del self.owed[name]
