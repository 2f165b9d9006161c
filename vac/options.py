"""The options of a workspace, and checks on all that a developer passes in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from .disk.paths import inside, spelling
from .errors import ContractViolation, WriteRefused, shown

StrPath = str | os.PathLike[str]
Names = Iterable[StrPath]

MAX_BYTES = 8 * 2**20
EVERYTHING = "**"
DELIVERY = "VAC_DELIVERY"  # the variable that can name the required files

FLAGS = "adopt", "locks", "watch", "keeps", "cite_all"
TEXTS = "must_pass", "contains", "lacks", "headings", "columns"


class Options(NamedTuple):
    """The arguments of `Workspace` that hold with or without a contract.

    They are sealed with the contract, so that every process that joins the task obeys them.
    """

    allow_shrink: tuple[str, ...] = ()
    allow_same: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    must_pass: tuple[str, ...] = ()
    max_bytes: int = MAX_BYTES
    locks: bool = True
    watch: bool = False
    adopt: bool = False

    @classmethod
    def of(cls, root: str, **given: Any) -> Options:
        """Make options as people give them. Raises `ContractViolation` for a bad one."""
        return cls(**{key: checked(key, value, root) for key, value in given.items()})


def checked(option: str, value: Any, root: str = "") -> Any:
    """Return the `value` of `option` as it is kept, or raise `ContractViolation`.

    Most options are lists of names or globs. With a `root`, those must be inside it.
    """
    if option.startswith(("min_", "max_")):
        require(type(value) is int and value >= 0, option, "a whole number, 0 or more", value)
        return value
    if option == "sheet":
        require(isinstance(value, str), option, "a name", value)
        return value
    if option in FLAGS:
        require(isinstance(value, bool), option, "true or false", value)
        return value
    if option.startswith("allow_") and isinstance(value, bool):
        return (EVERYTHING,) * value
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    require(is_list, option, "a list", value)
    items = tuple(value)
    if option in TEXTS:
        are_texts = all(isinstance(each, str) and each.strip() for each in items)
        require(are_texts, option, "a list of texts", value)
        return items
    try:
        return tuple(_from_root(root, spelling(each), option) for each in items)
    except WriteRefused as refusal:
        raise ContractViolation(f"{option}: {refusal}") from None


def require(is_right: object, option: str, wanted: str, value: object) -> None:
    """Raise `ContractViolation`, naming the option, unless its value `is_right`."""
    if not is_right:
        raise ContractViolation(f"{option} must be {wanted}, not {shown(repr(value))}")


def goes_up(glob: str) -> bool:
    """Whether a name or a glob has a `..` in it."""
    return ".." in re.split(r"[/\\]", glob)


def _from_root(root: str, glob: str, option: str) -> str:
    """An absolute path, as it stands, would match nothing."""
    require(not (root and goes_up(glob)), option, "inside the root", glob)
    relative = root and os.path.isabs(glob) and inside(root, os.path.realpath(glob))
    return f"./{relative}" if relative else glob
