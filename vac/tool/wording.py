"""How a contract, and what an audit found, are put to a model."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..contract import Contract, Expect
from ..errors import MAX_DETAIL, NAME_ROOM, listing, plural, shown
from ..options import Options
from ..state import Audit
from ..verdict import PASSED

PROBLEMS_LISTED = 10
HOW_TO_CITE = (
    'cite each figure or quotation with a link, as in [25](SOURCE "sum(col) where col2=x"), '
    '[3](SOURCE "count"), [4.2](SOURCE "/json/pointer") or ["exact words"](SOURCE), '
    "where SOURCE is one of"
)
LOSSES = {
    "deleted": "It was deleted. Put it back.",
    "gutted": "Most of its content is gone. Put it back.",
    "replaced": "An older version has taken its place. Put it back.",
    "broken": "It was whole before, and is not now. Mend it.",
    "changed": "It is protected, and must be as it was when the task began.",
}


def terms(contract: Contract, options: Options) -> Iterator[str]:
    """Yield a sentence for each thing that is asked beyond the names, the most pressing first."""
    if sizes := _least_sizes(contract.min_bytes, contract.min_lines):
        yield f"Each needs at least {sizes}."
    for name in dict.fromkeys([*contract.expect, *contract.patterns]):
        expect, path = contract.expect.get(name, Expect()), shown(contract.path_of(name), NAME_ROOM)
        if name in contract.patterns:
            yield f"For {path}, make at least {plural(expect.min_files, 'file')}, naming the *."
        if clauses := list(_clauses(expect)):
            yield f"{path} must {'; '.join(clauses)}."
    if options.must_pass:
        yield f"When you finish, this must pass: {listing(options.must_pass)}."
    if options.protect:
        yield f"Leave unchanged: {listing(options.protect)}."
    if any(expect.cites for expect in contract.expect.values()):
        yield "Do not change a SOURCE, unless it is a file to deliver."


def findings(audit: Audit) -> list[str]:
    """Return a line for each thing that keeps the task from being complete, with what to do."""
    found = [f"{_name(name)}: {each.code}{each.detail}" for name, each in audit.problems.items()]
    found += [f"{_name(path)}: {LOSSES[loss]}" for path, loss in audit.losses.items()]
    found += [f"{_name(path) or 'A file'}: {why.detail}" for path, why in audit.interrupted.items()]
    for label, result in doubts(audit):
        found.append(f"{result['verdict']} {label}: {result['detail']}")
    found = [shown(line, 2 * MAX_DETAIL) for line in found]
    if len(found) > PROBLEMS_LISTED:
        found[PROBLEMS_LISTED:] = [f"and {len(found) - PROBLEMS_LISTED} more"]
    return [*found, *failed_commands(audit)] or audit.failures()


def doubts(audit: Audit) -> Any:
    """Return each sealed claim that does not hold, with what to call it."""
    return [] if audit.claims is None else audit.claims.doubts()


def failed_commands(audit: Audit) -> Iterator[str]:
    """Yield each command that did not pass, with the last of its output on further lines."""
    for command in audit.commands:
        if command.status != PASSED:
            output = "".join(f"\n    {shown(line, 300)}" for line in command.output.splitlines())
            ending = f" It ended with:{output}" if output else ""
            yield f"It must pass, but {command}.{ending}"


def _name(name: str) -> str:
    return shown(name.removeprefix("./"), NAME_ROOM)


def _least_sizes(min_bytes: int, min_lines: int) -> str:
    sizes = (min_bytes, "byte"), (min_lines, "line")
    return " and ".join(plural(number, unit) for number, unit in sizes if number)


def _clauses(expect: Expect) -> Iterator[str]:
    if sizes := _least_sizes(expect.min_bytes, expect.min_lines):
        yield f"have at least {sizes}"
    if expect.headings:
        yield f"have the headings {_quoted(expect.headings)}, each with text under it"
    if expect.sheet:
        yield f"have the sheet {_quoted([expect.sheet])}"
    if expect.columns:
        yield f"have the columns {_quoted(expect.columns)}"
    if expect.min_rows:
        yield f"have at least {plural(expect.min_rows, 'row')}"
    if expect.contains:
        yield f"contain {_quoted(expect.contains)}"
    if expect.lacks:
        yield f"not contain {_quoted(expect.lacks)}"
    if expect.keeps:
        yield "keep every line or record that it has now"
    if expect.cites:
        yield f"{HOW_TO_CITE} {listing(expect.cites)}"
    if expect.cite_all:
        yield "have no figure outside such a link"
    if expect.schema is not None:
        schema = json.dumps(expect.schema, ensure_ascii=False, separators=(",", ":"))
        yield f"meet the JSON Schema {shown(schema, MAX_DETAIL)}"


def _quoted(texts: Sequence[str]) -> str:
    return listing(list(map(repr, texts)), MAX_DETAIL)
