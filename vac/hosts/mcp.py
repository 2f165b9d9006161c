"""Which task the MCP server writes to. Its tools, which need the SDK, are in `mcp_tools`."""

from __future__ import annotations

from ..errors import ContractViolation
from ..workspace import Workspace
from . import tasks
from .orders import Orders


class Follower:
    """Finds the task for each call, since a server outlives tasks and may overlap its own restart.

    If `orders` have a contract, it is sealed now, unless a task that asks as much is open.
    """

    def __init__(self, orders: Orders, tell: tasks.Tell) -> None:
        self._orders, self._tell, self._had_task = orders, tell, False
        self._own = orders.has_a_contract and tasks.in_memory(orders, *orders.read()[:2])._task
        self._ws = tasks.idle(orders)
        try:
            self.workspace()
        except ContractViolation:
            with self._ws._turn():
                other = self._ws._history.open_task()
            if not (other and other.owner == "server"):  # That may be on its way out.
                raise

    def workspace(self) -> Workspace:
        """Return the workspace to use now, or raise `ContractViolation` to say why not."""
        ws, ledger = self._ws, self._ws._history
        with ws._turn():
            if ws.task_id:
                return ws
            row = ledger.task_to_join()
            is_alive = row and not ledger.is_abandoned(row)
        if row and (not self._own or (is_alive and tasks.asks_as_much(row, self._own))):
            self._ws = tasks.current(self._orders)
        elif self._had_task:
            raise ContractViolation("the task has ended, or another is open in this folder")
        elif self._own:
            self._ws = tasks.seal(self._orders, "server", self._tell)
        self._had_task = bool(self._ws.task_id)
        return self._ws
