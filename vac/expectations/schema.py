"""The expectation `schema`, which `jsonschema` checks."""

import json
import re
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..contract import Contract, Expect
from ..disk.paths import locate
from ..errors import ContractViolation, Problem, WriteRefused, shown
from ..options import Options
from ..read.change import File
from ..read.contracts import literally
from ..read.frozen import freeze
from ..read.json_values import parse

INSTALL = "Install the extra `formats`, or: pip install jsonschema"
# jsonschema lets these formats pass unless further packages are installed.
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:z|[-+](?:[01]\d|2[0-3]):[0-5]\d)"
_DATE = r"\d{4}-(?!02-3|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])"
FORMATS = {
    "date-time": rf"(?i){_DATE}t{_TIME}",
    "time": rf"(?i){_TIME}",
    "uri": r"(?ai)[a-z][a-z\d+.-]*:[\w.~:/?#\[\]@!$&'()*+,;=%-]*",
    "hostname": r"(?ai)(?:(?!-)[a-z\d-]{1,63}(?<!-)(?:\.|\Z))+",
    "duration": r"P(?=T?\d)(?:\d+[YMWD]){0,4}(?:T(?:\d+[HMS]){1,3})?",
}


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
            if not isinstance(schema, dict):
                asked, real, _ = locate(root, schema)
                files.append(literally(asked))
                schema = json.loads(Path(root, real).read_bytes())
            _validator(schema)
        except (WriteRefused, ValueError, OSError, RecursionError) as error:
            raise ContractViolation(
                f"the schema of {shown(name)!r} cannot be used: {error}"
            ) from None
        expects[name] = replace(expect, schema=schema)
    sealed = copy(contract)
    vars(sealed).update(expect=freeze(expects))
    return sealed, options._replace(protect=(*options.protect, *files))


def meets(expect: Expect, file: File) -> Problem | None:
    """The file's JSON meets the schema."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(_validator(expect.schema).iter_errors(file.json))
    except Unresolvable:
        raise ValueError("its schema has a $ref that leads outside, and none is fetched") from None
    except (RecursionError, ArithmeticError):
        raise ValueError("the file is nested too deeply, or has too large a number") from None
    if error is None:
        return None
    # A key that the schema does not name is the file's text.
    named = error.absolute_schema_path
    place = "".join(
        f"[{step}]" if isinstance(step, int) else f".{step if step in named else '*'}"
        for step in error.absolute_path
    )
    value = json.dumps(error.validator_value, ensure_ascii=False, default=float)
    rule = shown(f"{error.validator}: {value}", 120)
    cause = f"The file does not meet its schema at ${shown(place)}, by the rule {rule}."
    quote = shown(f"{error.json_path}: {error.message}", 200)
    return Problem("check", cause, "Correct that value.", quote)


def _validator(schema: object) -> Any:
    try:
        from jsonschema import FormatChecker, SchemaError, validators
        from referencing import Registry
    except ImportError:
        raise ValueError(f"jsonschema 4.18 or later is needed. {INSTALL}") from None
    if not isinstance(schema, dict):
        raise ValueError("it is not a JSON object")
    exact = parse(json.dumps(schema))  # In floats, 19.99 is no multiple of 0.01.
    kind = validators.validator_for(exact, default=validators.Draft202012Validator)
    try:
        kind.check_schema(exact)
    except SchemaError as error:
        raise ValueError(f"it is not a valid schema ({shown(error.message, 200)})") from None
    checker = FormatChecker()
    for name in FORMATS.keys() - checker.checkers.keys():
        checker.checks(name)(partial(_has_format, name))
    # With a registry of its own, jsonschema fetches nothing.
    return kind(exact, registry=Registry(), format_checker=checker)


def _has_format(name: str, value: object) -> bool:
    return not isinstance(value, str) or bool(re.fullmatch(FORMATS[name], value))
