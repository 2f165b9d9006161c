"""A contract and an event as JSON data, which is how the ledger keeps them."""

from __future__ import annotations

from typing import Any

from ..contract import Contract, Expect
from ..errors import Problem
from ..read.version import NOTHING, Size
from ..state import Event
from .contents import Kept
from .tables import Tables

PROBLEM = "reason", "cause", "advice", "option"  # The rest may quote a file, and is never kept.


def contract_data(contract: Contract) -> dict[str, Any]:
    """Return everything but the checks."""
    data = {
        key: vars(contract)[key]
        for key in ("names", "min_bytes", "min_lines", "allow", "pinned", "terms")
    }
    for name, expect in contract.expect.items():
        given = {key: value for key, value in vars(expect).items() if value != getattr(Expect, key)}
        data.setdefault("expect", {})[name] = given
    return data


def as_contract(data: Any, **changes: Any) -> Contract:
    """Make the contract that `contract_data` described, with these arguments changed."""
    rest = data | changes
    expect = {name: Expect(**keys) for name, keys in rest.pop("expect", {}).items()}
    return Contract(dict.fromkeys(rest.pop("names")) | expect, **rest, guard_only=True)


def event_data(event: Event) -> dict[str, Any]:
    """Return the fields that are set, with a version's figures in place of its bytes."""
    data = {
        key: value
        for key, value in event._asdict().items()
        if value != Event._field_defaults.get(key)
    }
    data["event"] = data.pop("kind")
    if (version := data.pop("version", NOTHING)) is not NOTHING:
        data |= {"sha256": version.sha256, "bytes": version.size, "extent": version.extent}
    if problem := data.pop("problem", None):
        data |= {key: vars(problem)[key] for key in PROBLEM}
    return data


def as_event(tables: Tables, data: Any) -> Event:
    """Make the event that `event_data` described."""
    event = Event(data["event"], **{key: data[key] for key in Event._fields if key in data})
    event = event._replace(stamp=tuple(event.stamp), inherited=Size(*event.inherited))
    if "sha256" in data:
        event = event._replace(
            version=Kept(tables, data["sha256"], data["bytes"], data.get("extent"))
        )
    if "reason" in data:
        event = event._replace(problem=Problem(**{key: data.get(key, "") for key in PROBLEM}))
    return event
