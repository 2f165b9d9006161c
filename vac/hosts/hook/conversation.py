"""A conversation in one root. All that the hook remembers of it is its tasks and their events."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...contract import Contract
from ...disk.file import stamp
from ...errors import ContractViolation, WriteRefused, listing
from ...history import contents, entries
from ...history.tasks import TaskRow, latest, prompts_at_work
from ...history.terms import as_contract, contract_data
from ...options import EVERYTHING, Options
from ...workspace import Workspace
from .. import tasks
from ..orders import Orders
from .writes import Write, lasting_fault

READING_SECONDS = 4  # The person waits while a prompt's tree is kept.
WORKTREES = "./.claude/worktrees"  # Each is a root of its own.


def read_terms(orders: Orders, terms: Any = None) -> tuple[Contract, dict[str, Any], str]:
    """Do as `Orders.read` does, with a sentence for the person if not all can be checked.

    A file that was only found was not written for this conversation. So other files may be written
    unless it says which, and a mistake in it leaves the guard on.
    """
    try:
        contract, options, untrusted = orders.read(terms)
    except ContractViolation as error:
        if orders.demands_a_contract:
            raise
        contract = Contract((), allow=orders.allow or [EVERYTHING], guard_only=True)
        options = {"allow_shrink": orders.allow_shrink, "ignore": orders.ignore}
        return contract, options, f"No contract was checked, because of {error}."
    if orders.found_file() and not contract.allow:
        contract = _allowing(contract, [EVERYTHING])
    caveat = (
        f"Could not tell whether the work passes: {orders.found_file()} has commands "
        f"({listing(untrusted)}), and vac runs none without your consent. `vac trust` gives it."
    )
    return contract, options, caveat if untrusted else ""


class Conversation:
    """The conversation `id`. Its workspace `ws` has no task until `begin` or `go_on`."""

    def __init__(self, orders: Orders, id: str) -> None:
        self.orders, self.id = orders, id
        limits = replace(orders.limits, snapshot_seconds=READING_SECONDS)
        self.ws = Workspace.idle(orders.root, ledger=orders.ledger, limits=limits)
        self.ledger, self.tables = self.ws._history, self.ws._history.tables
        with self.ws._turn():
            query = "SELECT number, task FROM event WHERE conversation = ? AND kind = 'prompt'"
            rows = self.tables.read(f"{query} ORDER BY number DESC LIMIT 1", id)
            self._since: int = rows[0][0] if rows else 0
            number = rows[0][1] if rows else None
            self._last = latest(self.tables, "number = ?", number)

    @property
    def task(self) -> TaskRow:
        assert self.ledger.task
        return self.ledger.task

    @property
    def is_guest(self) -> bool:
        """Whether it works in a task of `vac run`, `vac seal`, a server or a program."""
        return bool(self.ledger.task and self.task.owner != "prompt")

    @property
    def always_owes(self) -> bool:
        """Whether its contract holds even for a prompt that changes nothing."""
        is_bound = self.is_guest and not (self.task.owner == "server" and self.orders.found_file())
        return is_bound or self.orders.demands_a_contract

    def is_at_work(self) -> bool:
        """Whether a prompt has begun, and the agent has not been let go since."""
        return bool(self._last) and not any(each.get("let_go") for each in self.recent()[-1:])

    def has_an_open_prompt(self) -> bool:
        """Whether it is at work, on a task of its own or on one that is still open."""
        task = self._last
        return bool(task and (task.owner == "prompt" or not task.ended)) and self.is_at_work()

    def has_a_stricter_hook(self) -> bool:
        """A plugin's hook leaves the work to one that was given a contract."""
        marks = self.events("kind IN ('conversation', 'prompt') AND data LIKE '%\"demands\"%'")
        return bool(marks) and not self.orders.demands_a_contract

    def events(self, condition: str, *values: object) -> list[dict[str, Any]]:
        """Return its events that meet an SQL condition."""
        with self.ws._turn():
            return self.ledger.records(f"conversation = ? AND {condition}", self.id, *values)

    def recent(self) -> list[dict[str, Any]]:
        """Return its events since the latest prompt came in."""
        return self.events("number >= ? AND kind NOT IN ('end', 'conversation')", self._since)

    def note(self, kind: str, **data: object) -> None:
        """Record an event of this conversation."""
        if kind in ("conversation", "prompt") and self.orders.demands_a_contract:
            data["demands"] = True
        with self.ws._turn():
            self.ledger.note(kind, data, self.id)

    def begin(self) -> list[str]:
        """Begin a prompt, and return what the person should know."""
        notices, caveat, earlier_losses = list[str](), "", []
        if self.join_open_task():
            # What that task lost before this prompt is not the agent's doing.
            with self.ws._turn():
                earlier_losses = [*self.ws._audit().losses]
        else:
            earlier = self._last.contract.terms if self._last and self.orders.claims else None
            contract, options, caveat = read_terms(self.orders, earlier)
            options["ignore"] = [*options["ignore"], WORKTREES]
            self.ws._options = Options.of(self.tables.root, watch=True, **options)
            self.ws._seal(contract, "prompt", self.id)
            unkept = self.ws.unkept()
            with self.ws._turn():
                known = set(self.tables.setting("unkept") or ())
                if news := {path: unkept[path] for path in unkept.keys() - known}:
                    self.tables.set("unkept", [*unkept])
                    self.tables.commit()
                notices += tasks.not_kept(news)
        self.note("prompt", caveat=caveat, told=earlier_losses)
        self._since, self._last = self.ledger.last_event, self.task
        self._meet_others()
        return notices

    def go_on(self) -> Workspace:
        """Take up the latest prompt again, even if it was ended. Without one, begin one."""
        task = self._last
        if task is None or (task.ended and task.owner != "prompt"):
            self.begin()
            return self.ws
        with self.ws._turn():
            if task.ended:
                task.update(ended=None, verdict=None)
                self.tables.commit()
            self._join(task)
        self._meet_others()
        return self.ws

    def unfinished_host(self) -> TaskRow | None:
        """Return the task that it was a guest in, if that has ended under it without passing."""
        task = self._last
        is_over = task and task.ended and task.owner != "prompt" and self.is_at_work()
        return task if task and is_over and task.verdict != "passed" else None

    def join_open_task(self) -> bool:
        """Join the root's open task, if its contract is the hook's own or the hook has none."""
        with self.ws._turn():
            task = self.ledger.open_task()
            if task is None or self.ledger.is_abandoned(task):
                return False
            # A server outlives conversations, and one's files must not count for the next.
            others = "task = ? AND kind = 'prompt' AND conversation != ?"
            if task.owner == "server" and self.ledger.records(others, task.number, self.id):
                return False
        if self.orders.demands_a_contract:
            own = tasks.in_memory(self.orders, *read_terms(self.orders)[:2])._task
            if not (tasks.asks_as_much(task, own) and tasks.asks_as_much(own, task)):
                return False
        with self.ws._turn():
            self._join(task)
        return True

    def keep(self, paths: list[str]) -> None:
        """Keep the files that a tool is about to write, so that its edit can hide no loss."""
        with self.ws._turn():
            for path in paths:
                self.ledger.keep(path)

    def wrote(self, write: Write) -> WriteRefused | None:
        """Keep what a file tool has written, and return the fault in it that was not foreseen."""
        tables, path, fault = self.tables, write.path, None
        with self.ws._turn():
            over, old = tables.value("SELECT max(number) FROM snapshot"), entries.at(tables, path)
            new = entries.at(tables, path, snapshot := self.ledger.keep(path))
            if write.how == "edit" and old and new and old.chunks and new.chunks:
                before, after = (contents.load(tables, each.sha256) for each in (old, new))
                fault = lasting_fault(path, before, after)
        self.note(
            "tool_wrote",
            path=path,
            sha256=new and new.sha256,
            stamp=stamp(f"{tables.root}/{path}"),
            over=over,
            snapshot=snapshot,
            edited=old.sha256 if old and write.how == "edit" else None,
            faulty=bool(fault),
        )
        return fault

    def forget(self) -> None:
        """Let the next event with this id be the first of another conversation."""
        with self.ws._turn():
            for table in "task", "event":
                statement = f"UPDATE {table} SET conversation = NULL WHERE conversation = ?"
                self.tables.write(statement, self.id)
            self.tables.commit()
        self._last = None

    def _join(self, task: TaskRow) -> None:
        self.ws._join(task)
        if task.owner != "prompt":  # What the hook allows, it allows there too.
            is_free = self.orders.found_file() and not task.contract.allow
            more = [EVERYTHING] if is_free else self.orders.allow
            self.ws._task.contract = _allowing(task.contract, more)

    def _meet_others(self) -> None:
        """Mark this prompt, and the open ones of other conversations at work, as shared."""
        with self.ws._turn():
            others = [each for each in prompts_at_work(self.tables) if each.id != self.task.id]
            prompts = others if self.is_guest else [self.task, *others]
            if len(prompts) > 1 and not all(each.shared for each in prompts):
                for each in prompts:
                    each.update(shared=True)
                self.tables.commit()


def _allowing(contract: Contract, globs: Any) -> Contract:
    return as_contract(contract_data(contract), allow=[*contract.allow, *globs])
