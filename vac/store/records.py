"""Events as the JSON records of a ledger, and back. docs/ledger.md has the format."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..content import NOTHING, Size
from ..contract import Contract, Rules
from ..errors import ContractViolation
from ..events import (
    Audited,
    ClaimsDecided,
    Ended,
    Event,
    Found,
    Interrupted,
    Note,
    Paused,
    ReceiptLost,
    Refused,
    Remark,
    Replacing,
    Restored,
    Sealed,
    Undoing,
    Version,
    Written,
)
from ..problem import Problem

Record = dict[str, Any]

# The caller's notes may not take these names.
RESERVED = ("begin", "seal", "replace", "receipt", "refusal", "restore", "void", "end")
# Any other name is theirs to use, even one of vac's own. This key tells the two apart.
BY_CALLER = "_note"
MAX_FAILURES = 100  # Each lost file is one, and the trees have them all.
VERSION_KEYS = "path", "bytes", "sha256", "mode"
REMARKS = ("sent_back", "gave_up", "made_good", "left", "resumed", "hooked", "command_failed")


def to_record(event: Event) -> Record:
    """Return `event` as JSON data. Keys that say nothing are left out."""
    match event:
        case Sealed():
            return {"event": "seal", **_seal(event)}
        case Replacing():
            old = version_record(event.old) if event.old else {}
            rest = _present(
                append=event.append, before=event.before, putting_back=event.putting_back
            )
            return {"event": "replace", "path": event.path, **old, **rest}
        case Written():
            return {"event": "receipt", **_receipt(event)}
        case Refused():
            about = _present(sha256=event.sha256) | _problem(event.problem)
            return {"event": "refusal", "path": event.path, "reason": event.reason, **about}
        case Interrupted():
            about = _problem(event.problem) | _present(idle=event.idle)
            return {"event": "write_interrupted", "path": event.path, **about}
        case Restored():
            about = version_record(event.version) | _present(aside=event.aside)
            return {"event": "restore", **about}
        case Audited():
            passed = list(map(version_record, event.passed))
            about = {"tree": event.tree, "passed": passed, "ruined": event.ruined}
            return {"event": "audited", **about}
        case Undoing():
            return {"event": "undo", "task": event.task, "tree": event.tree}
        case Paused():
            return {"event": "pause", **_end(event), "others": event.others, "shared": event.shared}
        case Ended():
            return {"event": "end", **_end(event)}
        case ClaimsDecided():
            return {"event": "claims", "decided": event.decided}
        case Remark():
            about = _present(conversation=event.conversation, detail=event.detail)
            return {"event": event.kind, **about}
        case Note():
            if event.kind in RESERVED:
                raise ContractViolation(f"only vac itself records the event {event.kind!r}")
            return {"event": event.kind, **event.fields, BY_CALLER: True}
    raise TypeError(f"{event!r} is never stored")


def from_record(record: Record) -> Event:
    """Return the event that a record from a log stands for."""
    kind = record["event"]
    if kind in RESERVED:
        return _task_event(record)
    if BY_CALLER not in record and (event := _other_event(record)):
        return event
    own = {key: record[key] for key in record.keys() - {"event", "time", "crc", BY_CALLER}}
    return Note(kind, own, time=record["time"])


def _task_event(record: Record) -> Event:
    time = record.get("time", "")
    match record["event"]:
        case "seal":
            return _read_seal(record)
        case "replace":
            before = Size(*record["before"]) if "before" in record else None
            old = read_version(record) if "sha256" in record else None
            append, putting_back = "append" in record, record.get("putting_back", "")
            return Replacing(record["path"], old, append, before, putting_back, time=time)
        case "receipt":
            return _read_receipt(record)
        case "refusal":
            sha256, problem = record.get("sha256"), _read_problem(record)
            return Refused(record["path"], record["reason"], sha256, problem, time=time)
        case "restore":
            return Restored(read_version(record), record.get("aside", ""), time=time)
        case "void":
            return ReceiptLost(record["name"], time=time)
    return Ended(**_read_end(record))


def _other_event(record: Record) -> Event | None:
    """Format 1 did not mark the caller's notes, so a record must also have the right keys."""
    match record:
        case {"event": "write_interrupted", "path": str(path)} if problem := _read_problem(record):
            return Interrupted(path, problem, "idle" in record, time=record["time"])
        case {
            "event": "audited",
            "tree": str(tree),
            "passed": list(passed),
            "ruined": dict(ruined),
        }:
            return Audited(tree, list(map(read_version, passed)), ruined, time=record["time"])
        case {"event": "undo", "task": str(task), "tree": str(tree)}:
            return Undoing(task, tree, time=record["time"])
        case {"event": "pause", "complete": _, "others": list(others), "shared": list(shared)}:
            return Paused(**_read_end(record), others=others, shared=shared)
        case {"event": "claims", "decided": [{"verdict": _, "detail": _, "files": _}, *_]}:
            return ClaimsDecided(record["decided"], time=record["time"])
        case {"event": kind} if kind in REMARKS:
            conversation, detail = record.get("conversation", ""), record.get("detail", "")
            return Remark(kind, str(conversation), str(detail), time=record["time"])
    return None


def _end(end: Ended) -> Record:
    verdict = {"complete": end.complete, "missing": end.missing, "unverified": end.unverified}
    about_the_tree = _present(losses=end.losses, tree=end.tree, changed=end.changed)
    return verdict | _present(failures=end.failures[:MAX_FAILURES]) | about_the_tree


def _read_end(record: Record) -> Record:
    keys = "complete", "missing", "unverified", "failures", "losses", "tree", "changed", "time"
    return {key: record[key] for key in keys if key in record}


def _seal(seal: Sealed) -> Record:
    return {
        "id": seal.id,
        "contract": seal.contract.as_data(),
        "checked": seal.checked,
        "rules": asdict(seal.rules),
        "detached": seal.detached,
        "found": {key: _found(found) for key, found in seal.found.items()},
        "folders": seal.folders,
        **_present(protected=seal.protected, tree=seal.tree, tree_files=seal.tree_files),
        **_present(last_good=list(map(version_record, seal.last_good.values()))),
    }


def _read_seal(record: Record) -> Sealed:
    return Sealed(
        id=record["id"],
        contract=Contract.from_data(record["contract"]),
        rules=Rules.of(**record["rules"]),
        checked=record["checked"],
        detached=record["detached"],
        found={key: _read_found(found) for key, found in record["found"].items()},
        folders=record["folders"],
        protected=record.get("protected", {}),
        last_good={each["path"]: read_version(each) for each in record.get("last_good", ())},
        tree=record.get("tree", ""),
        tree_files=record.get("tree_files", 0),
        time=record["time"],
    )


def _found(found: Found) -> Record:
    version = version_record(found.version) if found.version else {}
    return {"path": found.path, **version, **_present(extent=found.extent)}


def _read_found(record: Record) -> Found:
    extent = Size(*record["extent"]) if "extent" in record else None
    return Found(record["path"], read_version(record) if "sha256" in record else None, extent)


def version_record(version: Version) -> Record:
    """Return `version` as JSON data."""
    record = {key: getattr(version, key) for key in VERSION_KEYS}
    return record | _present(sides=list(map(version_record, version.sides)), acl=version.acl)


def read_version(record: Record) -> Version:
    """Return the version that `version_record` wrote."""
    sides = tuple(map(read_version, record.get("sides", ())))
    return Version(
        **{key: record[key] for key in VERSION_KEYS}, sides=sides, acl=record.get("acl", "")
    )


def _receipt(receipt: Written) -> Record:
    record = {key: getattr(receipt, key) for key in ("how", "path", "bytes", "lines", "sha256")}
    record |= _present(name=receipt.name, idle=receipt.idle)
    record |= _present(format=receipt.format, condensed=receipt.condensed)
    if receipt.kept:
        record["kept"] = version_record(receipt.kept)
    if receipt.real != receipt.path:
        record["real"] = receipt.real
    if receipt.extent.bytes != receipt.bytes:
        record["extent"] = receipt.extent
    if receipt.inherited.bytes:
        record["inherited"] = receipt.inherited
    if receipt.withheld:
        record |= _problem(receipt.withheld) | {"sound": receipt.whole_bytes}
    return record


def _read_receipt(record: Record) -> Written:
    return Written(
        how=record["how"],
        path=record["path"],
        real=record.get("real") or record["path"],
        name=record.get("name"),
        bytes=record["bytes"],
        lines=record["lines"],
        sha256=record["sha256"],
        extent=Size(*record.get("extent", (record["bytes"], record["lines"]))),
        inherited=Size(*record.get("inherited", NOTHING)),
        withheld=_read_problem(record),
        whole_bytes=record.get("sound", 0),
        idle="idle" in record,
        format=record.get("format"),
        condensed="condensed" in record,
        kept=read_version(record["kept"]) if "kept" in record else None,
        time=record["time"],
    )


def _problem(problem: Problem | None) -> Record:
    """Its quotation is left out: a log holds none of a file's text."""
    if problem is None:
        return {}
    return {"reason": problem.reason, "finding": problem.cause, "advice": problem.advice}


def _read_problem(record: Record) -> Problem | None:
    if "finding" not in record:
        return None
    return Problem(record.get("reason", "malformed"), record["finding"], record.get("advice", ""))


def _present(**values: object) -> Record:
    return {key: value for key, value in values.items() if value}
