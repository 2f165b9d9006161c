"""Which task the MCP server writes to. Its tools, which need the SDK, are in `mcp_tools`."""

from __future__ import annotations

from ..errors import ContractViolation, NoOpenTask
from ..store.ledger import Ledger
from ..workspace import Workspace
from . import tasks
from .orders import Orders


class Follower:
    """Finds the task for each call, since a server outlives tasks and may overlap its own restart.

    If `orders` have a contract, it is sealed now, unless a task that can stand for it is open.
    """

    def __init__(self, orders: Orders, tell: tasks.Tell | None = None) -> None:
        self._orders, self._tell = orders, tell
        self._has_contract = orders.has_a_contract
        self._sealed: Workspace | None = None  # Holding it tells others that its owner lives.
        self._had_task = False
        self._log = Ledger(orders.real_root, orders.ledger).log.path
        self._joined: tuple[bytes, Workspace] | None = None
        if self._has_contract:
            self._seal()
        else:
            self.workspace()

    def workspace(self) -> Workspace:
        """Return the workspace to use now, or raise `ContractViolation` to say why not."""
        # Joining reads the whole log. Its first line changes whenever a task begins or ends.
        try:
            with open(self._log, "rb") as log:
                head = log.readline()
        except FileNotFoundError:
            head = b""
        if self._joined is None or self._joined[0] != head:
            self._joined = head, self._join()
        return self._joined[1]

    def _join(self) -> Workspace:
        if self._has_contract and not self._had_task:
            self._seal()
        try:
            ws = tasks.join(self._orders)
        except NoOpenTask:
            if self._has_contract or self._had_task:
                raise ContractViolation("the task has ended") from None
            # The first write begins a log. Parts that are held belong to this workspace.
            return self._joined[1] if self._joined else tasks.idle(self._orders)
        if not self._accepts(ws):
            raise ContractViolation("a task with another contract is open in this folder")
        self._had_task = True
        return ws

    def _seal(self) -> None:
        # Under `vac run` the task is open already, and the person gave any consent there.
        other = tasks.find(self._orders)
        if other and tasks.is_from_run(other) and self._accepts(other):
            self._had_task = True
            return
        try:
            self._sealed = tasks.seal(self._orders, tell=self._tell, mcp=True)
        except tasks.Occupied:
            other = tasks.find(self._orders)
            if other is None or not self._accepts(other):
                if other and tasks.is_a_servers(other):
                    return  # Perhaps on its way out. The next call tries again.
                raise
        self._had_task = True

    def _accepts(self, ws: Workspace) -> bool:
        if not self._has_contract:
            return True
        if ws.contract and tasks.is_a_servers(ws):
            # Another server's task is this one's only if it is a restart with the same options.
            return bool(ws.contract.terms.get("demands") == self._orders.fingerprint())
        return tasks.is_mine(ws, self._orders)
