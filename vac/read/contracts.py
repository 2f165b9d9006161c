"""Reading a contract that is not given in Python: from a `vac.toml`, JSON, or the environment."""

import json
import os
import re
import warnings
from collections.abc import Collection
from importlib import import_module
from typing import Any

from ..contract import Contract, Expect
from ..disk.paths import inside
from ..disk.root import Root
from ..errors import ContractViolation, shown
from ..options import DELIVERY, EVERYTHING, Options, StrPath, checked, require

Arguments = dict[str, Any]

MAX_FILE_BYTES = 2**20
FILE_KEYS = vars(Expect())
TERMS = {"min_bytes", "min_lines", "allow", "checks", "terms"}
# The constructor's options, but for those that belong to one machine or switch the gates off.
TOP_KEYS = {"required_files", *TERMS, *Options._fields} - {"checks", "terms", "locks", "watch"}


def from_environment(**sizes: int) -> Arguments:
    """Return the `names` that `VAC_DELIVERY` asks for, if it is set, and the least sizes.

    Of a size in `sizes` and one in its variable, such as `VAC_MIN_BYTES`, the higher holds.
    """
    variables = {key: name for key in sizes if (name := f"VAC_{key.upper()}") in os.environ}
    if DELIVERY not in os.environ:
        for name in variables.values():
            warnings.warn(f"vac: without {DELIVERY}, {name} has no effect", stacklevel=1)
        return {}
    names = split_names(os.environ[DELIVERY])
    require(names, DELIVERY, "a list of names", os.environ[DELIVERY])
    for key, name in variables.items():
        require(os.environ[name].strip().isdecimal(), name, "a whole number", os.environ[name])
        sizes[key] = max(sizes[key], int(os.environ[name]))
    return {"names": names, **sizes}


def split_names(text: str) -> list[str]:
    """Return the names in a list as people type it."""
    return [name.strip() for name in re.split("[,，;；\r\n]", text) if name.strip()]


def literally(path: str) -> str:
    """Return the glob that matches `path`, which is relative to the root, and nothing else."""
    return "./" + re.sub(r"([*?[])", r"[\1]", path)


def load(path: StrPath, root: StrPath | None, more: Arguments) -> tuple[str, Contract, Arguments]:
    """Return the root, the contract in the file at `path` with `more`, and the other options."""
    folder = Root(os.path.dirname(os.path.abspath(path)) if root is None else root).path
    return folder, *split(folder, joined(read(path, folder)[0], more))


def read(path: StrPath, root: str) -> tuple[Arguments, bytes]:
    """Return what the file at `path` asks for, and its bytes. Inside `root`, it is protected.

    Raises:
        ContractViolation: If it cannot be read, or has a mistake. The message names the key.
    """
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        require(len(data) <= MAX_FILE_BYTES, "it", "1 MiB at most", os.path.getsize(path))
        top = _parse(data)
        _require_known(top, [*TOP_KEYS, "files"], "the top level")
        files = top.pop("files", {})
        require(isinstance(files, dict), "files", "a table of names", files)
        arguments = joined({"files": {name: _expect(name, files[name]) for name in files}}, top)
    except (ContractViolation, OSError) as error:
        why = f"it cannot be read: {error.strerror}" if isinstance(error, OSError) else error
        raise ContractViolation(f"{shown(os.fspath(path), 200)}: {why}") from None
    folder, name = os.path.split(os.path.abspath(path))
    if own_path := inside(root, os.path.join(os.path.realpath(folder), name)):
        arguments = joined(arguments, {"protect": [literally(own_path)]})
    return arguments, data


def joined(arguments: Arguments, more: Arguments) -> Arguments:
    """Return `arguments` with `more`. Lists are joined, and the higher least size holds."""
    merged = dict(arguments)
    for key, value in more.items():
        value = checked(key, value) if key in TOP_KEYS else value
        if isinstance(value, tuple):
            value = tuple(dict.fromkeys([*merged.get(key, ()), *value]))
        elif key in ("min_bytes", "min_lines"):
            value = max(value, merged.get(key, 0))
        merged[key] = value
    return merged


def split(root: str, arguments: Arguments) -> tuple[Contract, Arguments]:
    """Return the contract in `arguments`, each name at its own path, and the other options."""
    rest = dict(arguments)
    files = rest.pop("files", {})
    files = files | {name: files.get(name) for name in rest.pop("required_files", ())}
    terms = {key: rest.pop(key) for key in TERMS & rest.keys()}
    if not (files or terms.get("allow")):  # Then the task only guards what is there.
        terms["allow"] = [EVERYTHING]
    return Contract(files, pinned=True, guard_only=True, root=root, **terms), rest


def _parse(data: bytes) -> Any:
    try:
        text = data.decode(json.detect_encoding(data))
        # No TOML starts with a brace.
        return import_module("json" if text.lstrip().startswith("{") else "tomllib").loads(text)
    except (ValueError, RecursionError) as error:
        raise ContractViolation(f"it cannot be parsed: {error}") from None
    except ImportError:
        raise ContractViolation(
            "Python 3.10 cannot read TOML. Write the same keys as JSON, in a file such as "
            "vac.json, or use Python 3.11 or later"
        ) from None


def _expect(name: str, keys: Any) -> Expect:
    try:
        _require_known(keys, FILE_KEYS, name)
        return Expect(**keys)
    except ContractViolation as error:
        raise ContractViolation(f'in [files."{shown(name)}"], {error}') from None


def _require_known(table: Any, known: Collection[str], name: str) -> None:
    require(isinstance(table, dict), name, "a table of keys", table)
    for key in table.keys() - known:
        import difflib  # Slow to import, and only a mistake needs it.

        hint = f"The nearest is {difflib.get_close_matches(key.lower(), known, 1, 0)[0]!r}"
        if key in TOP_KEYS:
            hint = "It belongs at the top, above every [files] table"
        elif key in FILE_KEYS:
            hint = 'It belongs under a [files."NAME"] table'
        elif known is FILE_KEYS and isinstance(table[key], dict):
            hint = f'A name with a dot needs quotes, as in [files."{shown(name)}.{shown(key)}"]'
        raise ContractViolation(f"the key {shown(key)!r} is unknown here. {hint}")
