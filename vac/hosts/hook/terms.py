"""What a conversation is held to: the hook's options, a file that was found, or another task."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...contract import Contract
from ...errors import ContractViolation, listing
from ...options import EVERYTHING
from ...store.ledger import GIVES_WAY
from ...workspace import Workspace
from .. import tasks
from ..orders import BASICS, UNTRUSTED, Orders


class Terms(NamedTuple):
    """What to seal for a prompt.

    Attributes:
        options: The other arguments of its `Workspace`.
        has_contract: Whether it asks for anything but that nothing is lost.
        caveat: A sentence for the person, if some of the contract cannot be checked.
    """

    contract: Contract
    options: dict[str, Any]
    has_contract: bool = False
    caveat: str = ""


def read(orders: Orders, conversation: str, claims: object = None) -> Terms:
    """Return the terms for `conversation`. A mistake in a file that was found is a caveat.

    `claims`, if given, stand for those in the file that `orders` name.

    Raises:
        ContractViolation: If the options ask for a contract, and it has a mistake.
    """
    if not orders.has_a_contract:
        return _guard(orders, conversation)
    try:
        return _contract(orders, conversation, claims)
    except ContractViolation as error:
        if orders.demands_a_contract:
            raise
        return _guard(orders, conversation, f"No contract was checked, because of {error}.")


def is_meant_for_hook(ws: Workspace, orders: Orders, *, is_used: bool) -> bool:
    """Whether the task of `ws`, which no hook sealed, binds a hook with `orders`.

    `is_used` says whether some conversation has been held to it already.
    """
    if ws.contract is None or tasks.owner(ws) is not None:
        return False
    if tasks.is_from_run(ws):
        if not orders.demands_a_contract:
            return True
        return tasks.is_mine(ws, orders) and not _contradicts(ws.contract, orders)
    if tasks.RUN in ws.contract.terms or tasks.is_abandoned(ws, orders):
        return False
    if orders.demands_a_contract:
        # A server outlives conversations, and one's files must not count for the next.
        return tasks.is_a_servers(ws) and not is_used and tasks.is_mine(ws, orders)
    only_found_its_file = ws.contract.terms.get("demands") == orders.fingerprint()
    return not (tasks.is_a_servers(ws) and only_found_its_file)


def also_allowed(ws: Workspace, orders: Orders) -> list[str]:
    """Return what the agent may write, although the task that it has borrowed does not say so."""
    assert ws.contract is not None
    if orders.found_file() and not ws.contract.allow:
        return [EVERYTHING]
    return list(orders.allow)


def protected(ws: Workspace) -> tuple[str, ...]:
    """Return the globs for what the task of `ws` protects, the sources of its reports included."""
    expectations = ws.contract.expect.values() if ws.contract else ()
    return (*ws.rules.protect, *(glob for each in expectations for glob in each.cites))


def _contradicts(run: Contract, orders: Orders) -> bool:
    """Whether `vac run` and the hook were both given required files, and not on the same terms."""
    theirs, mine = run.as_data()["terms"].get("demands"), orders.fingerprint()
    both_name_files = bool(theirs and theirs[0] and mine[0])
    return both_name_files and theirs[:BASICS] != mine[:BASICS]


def _guard(orders: Orders, conversation: str, caveat: str = "") -> Terms:
    terms = {tasks.CONVERSATION: conversation}
    contract = Contract((), allow=orders.allow or [EVERYTHING], terms=terms, guard_only=True)
    return Terms(contract, {"allow_shrink": orders.allow_shrink}, caveat=caveat)


def _contract(orders: Orders, conversation: str, claims: object) -> Terms:
    wishes = orders.wishes(drop_untrusted=True)
    terms: dict[str, object] = {tasks.CONVERSATION: conversation}
    if orders.found_file() and not wishes.options["allow"]:
        wishes = wishes.adding(allow=[EVERYTHING])  # It was not written for this conversation.
    if not orders.demands_a_contract:
        terms[GIVES_WAY] = True
    if claims is not None:
        terms |= {"claims": claims, "allow_exec": orders.allow_exec}
    contract, options = orders.contract(wishes, **terms)
    caveat = ""
    if commands := contract.terms.get(UNTRUSTED):
        caveat = (
            f"Could not tell whether the work passes: {orders.found_file()} has commands "
            f"({listing(commands)}), and vac runs none without your consent. `vac trust` gives it."
        )
    return Terms(contract, options, has_contract=True, caveat=caveat)
