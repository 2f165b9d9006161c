"""Reading a `vac.toml`, or JSON of the same shape."""

from __future__ import annotations

import difflib
import hashlib
import json
import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from . import options
from .contract import RULE_READERS, Contract, inside_root
from .disk.globs import literally
from .disk.paths import inside
from .errors import ContractViolation, shown
from .expect import Expect
from .options import EVERYTHING, StrPath

MAX_FILE_BYTES = 2**20
FILE_KEYS = [key.name for key in fields(Expect)]
# The constructor's options, but for those that belong to one machine or switch the gates off.
TOP_KEYS = {
    "required_files": options.paths,
    "min_bytes": options.count,
    "min_lines": options.count,
    "allow": options.paths,
    **{key: reader for key, reader in RULE_READERS.items() if key not in ("locks", "watch")},
}
CONTRACT_KEYS = ("min_bytes", "min_lines", "allow", "checks", "terms")


@dataclass(frozen=True)
class Wishes:
    """What a contract file, and any options beside it, ask for.

    Attributes:
        files: The required names, and what is expected of each.
        options: The other arguments of `Workspace`, by name.
        file_sha256: The hash of the contract file, if there is one.
    """

    files: Mapping[str, Expect | None] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    file_sha256: str = ""

    def adding(self, **more: Any) -> Wishes:
        """Return these wishes and `more`. Lists are joined, and the higher least size holds."""
        merged = dict(self.options)
        for key, value in more.items():
            value = TOP_KEYS[key](value, key) if key in TOP_KEYS else value
            if isinstance(value, tuple):
                value = tuple(dict.fromkeys([*merged.get(key, ()), *value]))
            elif key in ("min_bytes", "min_lines"):
                value = max(value, merged.get(key, 0))
            merged[key] = value
        names = [name for name in merged.pop("required_files", ()) if name not in self.files]
        return replace(self, files={**self.files, **dict.fromkeys(names)}, options=merged)

    def split(self, root: str) -> tuple[Contract, dict[str, Any]]:
        """Return the contract, with every name at its own path, and the remaining options."""
        terms = {key: value for key, value in self.options.items() if key in CONTRACT_KEYS}
        rest = {key: value for key, value in self.options.items() if key not in CONTRACT_KEYS}
        if not self.files:  # Then the task only guards what is there, and takes any name.
            terms["allow"] = terms.get("allow") or [EVERYTHING]
        names = inside_root(root, self.files, "files")
        return Contract(names, pinned=True, guard_only=True, **terms), rest


def read(path: StrPath, root: str) -> Wishes:
    """Read the contract file at `path`. If it is inside `root`, it is protected too.

    Raises:
        ContractViolation: If it cannot be read, or has a mistake. The message names the key.
    """
    try:
        data = _load(path)
        wishes = replace(_wishes(_parse(data)), file_sha256=hashlib.sha256(data).hexdigest())
    except ContractViolation as error:
        raise ContractViolation(f"{shown(os.fspath(path), 200)}: {error}") from None
    folder, name = os.path.split(os.path.abspath(path))
    own_path = inside(root, os.path.join(os.path.realpath(folder), name))
    return wishes.adding(protect=[literally(own_path)]) if own_path else wishes


def _load(path: StrPath) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ContractViolation(f"it cannot be read: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise ContractViolation(f"a contract file may have at most {MAX_FILE_BYTES} bytes")
    return data


def _parse(data: bytes) -> object:
    try:
        text = data.decode(json.detect_encoding(data))
        # No TOML starts with a brace.
        return json.loads(text) if text.lstrip().startswith("{") else _parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise ContractViolation(f"it cannot be parsed: {error}") from None


def _parse_toml(text: str) -> object:
    if sys.version_info < (3, 11):
        raise ContractViolation(
            "Python 3.10 cannot read TOML. Write the same keys as JSON, in a file such as "
            "vac.json, or use Python 3.11 or later"
        )
    import tomllib

    return tomllib.loads(text)


def _wishes(data: object) -> Wishes:
    top = _table(data, "the top level")
    _require_known(top, [*TOP_KEYS, "files"], FILE_KEYS, 'under a [files."NAME"] table')
    files = {}
    for name, value in _table(top.get("files", {}), "files").items():
        try:
            keys = _table(value, "it")
            _require_one_name(name, keys)
            _require_known(keys, FILE_KEYS, TOP_KEYS, "at the top, above every [files] table")
            files[name] = Expect(**keys)
        except ContractViolation as error:
            raise ContractViolation(f'in [files."{shown(name)}"], {error}') from None
    return Wishes(files).adding(**{key: top[key] for key in top if key != "files"})


def _table(value: object, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ContractViolation(f"{what} must be a table of keys, not {shown(repr(value))}")
    return value


def _require_one_name(name: str, keys: Mapping[str, Any]) -> None:
    """TOML reads `[files.report.md]` as a table "md" inside a table "report"."""
    for key, value in keys.items():
        if isinstance(value, Mapping) and key not in FILE_KEYS:
            meant = shown(f"{name}.{key}")
            hint = f'A name with a dot needs quotes, as in [files."{meant}"]'
            raise ContractViolation(f"the key {shown(key)!r} is unknown. {hint}")


def _require_known(
    keys: Collection[str], known: Collection[str], misplaced: Collection[str], place: str
) -> None:
    for key in keys:
        if key in known:
            continue
        if key in misplaced:
            raise ContractViolation(f"the key {key!r} belongs {place}")
        (nearest,) = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0)
        raise ContractViolation(f"the key {shown(key)!r} is unknown. The nearest is {nearest!r}")
