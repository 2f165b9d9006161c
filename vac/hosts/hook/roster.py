"""What the hook remembers between events: a record for each conversation in a root.

The records are in one file of the ledger, which one hook at a time may hold.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from ...disk.file import rename
from ...disk.folder import Folder, make_folder
from ...store import place
from ...store.contents import PRIVATE_FILE, PRIVATE_FOLDER
from ...store.ledger import Ledger

FILE = "conversations.json"
MAX_RECORDS = 100
SILENCE = 12 * 3600  # seconds, after which a conversation that never ended is taken for gone


@dataclass(eq=False, repr=False)
class Prompt:
    """What has happened since a conversation's task began.

    Attributes:
        began: When that was.
        head: git's HEAD at the time.
        carried: The required name of each file that it had delivered by then, by path.
        wrote: The paths that the agent's tools are known to have changed, or were about to.
        ran_command: Whether it has used a tool that may change any file, such as a shell.
        writing: The paths of a file tool that has been called, and has not come back.
        is_running: Whether the same is true of a command.
        suspects: For each edit that may have spoilt a file, the hash of the version before it.
        unforeseen: Those of them that are being made now, with a result that nobody knows.
        theirs: A stamp for each path that another conversation has changed, as that left it.
        questioned: Whether the agent is back at work because of losses.
        reported: The losses that the person has been told of.
    """

    began: float = field(default_factory=time.time)
    head: str = ""
    carried: dict[str, str] = field(default_factory=dict)
    wrote: list[str] = field(default_factory=list)
    ran_command: bool = False
    writing: list[str] = field(default_factory=list)
    is_running: bool = False
    suspects: dict[str, str] = field(default_factory=dict)
    unforeseen: list[str] = field(default_factory=list)
    theirs: dict[str, str] = field(default_factory=dict)
    questioned: bool = False
    reported: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Record:
    """One conversation, as one set of the hook's options sees it.

    Attributes:
        demands: Whether those options ask for a contract themselves.
        task: The id of its latest task, which is `borrowed` if the hook did not seal it.
        has_contract: Whether that task asks for anything but that nothing is lost.
        caveat: Why some of the contract is not checked, if so.
        owes: Whether it has changed something since it last passed.
        delivered: The required name of each file that it has delivered, by path.
        spoilt: The hash that each of the prompt's `carried` files had, if it no longer counts.
        delivered_in: The id of the task whose audit said so.
        at_work: Whether the agent has yet to be let go.
        seen: The time of its last event.
        warned: The reasons for which the person knows that files are not kept.
        farewell: What to print as it ends, since the person could not be told earlier.
    """

    conversation: str
    options: str
    demands: bool
    task: str = ""
    borrowed: bool = False
    has_contract: bool = False
    caveat: str = ""
    owes: bool = False
    delivered: dict[str, str] = field(default_factory=dict)
    spoilt: dict[str, str] = field(default_factory=dict)
    delivered_in: str = ""
    sent_back: int = 0
    at_work: bool = False
    has_left: bool = False
    seen: float = 0
    warned: list[str] = field(default_factory=list)
    farewell: str = ""
    prompt: Prompt = field(default_factory=Prompt)

    @property
    def is_present(self) -> bool:
        """Whether the conversation may still be going on."""
        return not self.has_left and time.time() - self.seen < SILENCE


class Roster:
    """The records of one root. Use it as a context manager, which holds and then stores them."""

    def __init__(self, ledger: Ledger) -> None:
        self._folder = ledger.path
        self.records: list[Record] = []

    def __enter__(self) -> Roster:
        with place.writing_in(self._folder):
            make_folder(os.path.dirname(self._folder), PRIVATE_FOLDER)
            make_folder(self._folder, PRIVATE_FOLDER)
            self._lock = Folder(self._folder)
            self._lock.lock()
        self.records = _read(self._folder)
        return self

    def __exit__(self, *exception: object) -> None:
        # It is not synced. To lose it costs a conversation no more than a new task.
        latest = sorted(self.records, key=lambda record: record.seen)[-MAX_RECORDS:]
        path = os.path.join(self._folder, FILE)
        with self._lock, place.writing_in(self._folder):
            with open(f"{path}.new", "wb", opener=partial(os.open, mode=PRIVATE_FILE)) as file:
                file.write(json.dumps(latest, default=vars).encode())
            rename(f"{path}.new", path)

    @contextmanager
    def released(self) -> Iterator[None]:
        """Let other hooks go ahead during a slow step. `records` are new objects afterwards."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()


def knows(ledger: Ledger, conversation: str) -> bool:
    """Whether `conversation` is going on in the root of `ledger`."""
    records = _read(ledger.path)
    return any(each.conversation == conversation and each.is_present for each in records)


def _read(folder: str) -> list[Record]:
    try:
        with open(os.path.join(folder, FILE), "rb") as file:
            stored = json.load(file)
        return [Record(**each | {"prompt": Prompt(**each["prompt"])}) for each in stored]
    except (OSError, ValueError, TypeError, KeyError):
        return []  # It is absent, or a power cut tore it.
