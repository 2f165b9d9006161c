"""A task that is kept in a root's ledger, but is not the root's one open task.

The hook has one for each prompt, so that conversations are in nobody's way. Its log lies among the
past ones from the start, which is where `vac log`, `diff` and `undo` find it.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..events import Ended, Event, Sealed
from ..limits import DEFAULTS, Limits
from .contents import store_file
from .ledger import PAST, Ledger
from .log import Log, beginning
from .records import to_record


class Aside(Ledger):
    """A ledger that is on the log of the task `task_id`, or else of the next that is sealed in it.

    An open task that had to make room for another can be carried on in this way too.
    """

    def __init__(
        self, root: str, location: object, limits: Limits = DEFAULTS, task_id: str = "none"
    ) -> None:
        super().__init__(root, location, limits)
        self.log = Log(self._at(task_id, PAST))
        self._whole = Ledger(root, location, limits)
        self._contents = self._whole._contents

    def new_task(self) -> str:
        return self._new_folder()

    def begin(self, seal: Sealed) -> None:
        start = beginning(seal.id, self.root, to_record(seal))
        store_file(self._at(seal.id), PAST, [start], len(start))
        self.log = Log(self._at(seal.id, PAST))
        self.log.read()
        self._count_log(seal.id)

    def end(self, event: Ended) -> None:
        self.record(event)

    def open_task(self) -> tuple[Sealed | None, Iterator[Event]]:
        seal, rest = super().open_task()
        events = list(rest)
        has_ended = any(type(event) is Ended for event in events)
        return None if has_ended else seal, iter(events)

    def release(self) -> None:
        # Pruning must know the root's open task, in order to spare it.
        if self._contents.bytes_added:
            self._whole.open_task()
        self._whole.release()
