"""The expectation `schema`, which `jsonschema` checks."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from ..contract import Contract, Expect
from ..disk.paths import locate
from ..errors import ContractViolation, Problem, WriteRefused, shown
from ..options import Options
from ..read.contracts import literally
from ..read.frozen import freeze
from .reading import CannotTell, File, json_of

INSTALL = "Install the extra `formats`, or: pip install jsonschema"


def with_schemas(root: str, contract: Contract, options: Options) -> tuple[Contract, Options]:
    """Put each schema's content in the place of its path, and protect its file.

    Raises:
        ContractViolation: If `jsonschema` is not installed, or a schema cannot be used.
    """
    expects, files = dict(contract.expect), []
    for name, expect in contract.expect.items():
        schema = expect.schema
        if schema is None:
            continue
        try:
            if not isinstance(schema, Mapping):
                target = locate(root, schema)
                files += [literally(target.asked)]
                schema = _read(os.path.join(root, target.real))
            _validator(schema, check=True)
        except (WriteRefused, CannotTell) as error:
            why = "it is not a file inside the root" if isinstance(error, WriteRefused) else error
            raise ContractViolation(
                f"the schema of {shown(name)!r} cannot be used: {why}"
            ) from None
        expects[name] = replace(expect, schema=schema)
    sealed = copy(contract)
    vars(sealed).update(expect=freeze(expects))
    return sealed, options._replace(protect=(*options.protect, *files))


def meets(expect: Expect, file: File) -> Problem | None:
    """The file's JSON meets the schema."""
    validator = _validator(expect.schema)
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(validator.iter_errors(json_of(file.new, file.path)))
    except Unresolvable:
        raise CannotTell(
            "the schema has a $ref that leads outside it, and none is fetched"
        ) from None
    except RecursionError:
        raise CannotTell("the file or the schema is nested too deeply") from None
    except ArithmeticError:
        raise CannotTell("a number is too large to compare") from None
    if error is None:
        return None
    rule = shown(f"{error.validator}: {json.dumps(error.validator_value, ensure_ascii=False)}", 120)
    cause = f"The file does not meet its schema at {shown(_place(error))}, by the rule {rule}."
    quote = shown(f"{error.json_path}: {error.message}", 200)
    return Problem("check", cause, "Correct that value.", quote)


def _place(error: Any) -> str:
    """Say where `error` is. A key that the schema does not name is the file's text, and is `*`."""
    place = "$"
    for step in error.absolute_path:
        if isinstance(step, int):
            place += f"[{step}]"
        else:
            place += f".{step}" if step in error.absolute_schema_path else ".*"
    return place


def _read(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            schema = json.load(file)
    except OSError as error:
        raise CannotTell(f"it cannot be read ({error.strerror})") from None
    except (ValueError, RecursionError) as error:
        raise CannotTell(f"it is not JSON ({error})") from None
    if not isinstance(schema, dict):
        raise CannotTell("it is not a JSON object")
    return schema


def _validator(schema: Any, *, check: bool = False) -> Any:
    try:
        from jsonschema import SchemaError, validators
        from referencing import Registry
    except ImportError:
        raise CannotTell(f"jsonschema 4.18 or later is needed. {INSTALL}") from None
    kind = validators.validator_for(schema, default=validators.Draft202012Validator)
    try:
        if check:
            kind.check_schema(schema)
    except SchemaError as error:
        raise CannotTell(f"it is not a valid schema ({shown(error.message, 200)})") from None
    # With a registry of its own, jsonschema fetches nothing.
    return kind(schema, registry=Registry())
