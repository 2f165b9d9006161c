"""What a command line asks for, as plain values, and the contract that it comes to."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from ..contract import Contract
from ..errors import ContractViolation
from ..history.place import tables_of
from ..history.tables import Tables
from ..limits import MIB, Limits
from ..options import DELIVERY
from ..read.contracts import from_environment, joined, read, split

FILE_NAMES = "vac.toml", "vac.json"
LISTS = "allow", "allow_shrink", "allow_same", "protect", "ignore", "must_pass"


class Orders(NamedTuple):
    """The options that `vac run`, `seal`, `hook` and `mcp` share.

    Attributes:
        contract: The file that was named. Without one, `vac.toml` is looked for in the root.
        claims: A file of claims that every audit must verify.
        allow_exec: Whether claims, and the commands in a file that was only found, may run.
        keep_file: The largest file that is kept, in MiB.
        keep_tree: How much of the tree is kept, in MiB.
    """

    root: Path = Path()
    ledger: bool | Path = True
    contract: Path | None = None
    require: Sequence[str] = ()
    allow: Sequence[str] = ()
    allow_shrink: Sequence[str] = ()
    allow_same: Sequence[str] = ()
    protect: Sequence[str] = ()
    ignore: Sequence[str] = ()
    must_pass: Sequence[str] = ()
    min_bytes: int = 0
    min_lines: int = 0
    claims: Path | None = None
    allow_exec: bool = False
    keep_file: int = Limits.kept_file_bytes // MIB
    keep_tree: int = Limits.kept_tree_bytes // MIB

    @property
    def limits(self) -> Limits:
        return Limits(kept_file_bytes=self.keep_file * MIB, kept_tree_bytes=self.keep_tree * MIB)

    @property
    def real_root(self) -> str:
        return os.path.realpath(self.root)

    @property
    def demands_a_contract(self) -> bool:
        """Whether the options or the environment ask for a task, and not only a found file."""
        named = self.require or self.contract or self.protect or self.must_pass
        return bool(named) or DELIVERY in os.environ

    @property
    def has_a_contract(self) -> bool:
        return self.demands_a_contract or bool(self.found_file())

    def found_file(self) -> Path | None:
        """Return the contract file in the root, unless another was named."""
        files = (self.root / name for name in FILE_NAMES if self.contract is None)
        return next((file for file in files if file.is_file()), None)

    def tables(self) -> Tables:
        """Return the root's ledger, whether or not anything is kept there yet."""
        return tables_of(self.real_root, self.ledger)

    def read(self, terms: Any = None) -> tuple[Contract, dict[str, Any], Sequence[str]]:
        """Return what the contract file, the options and the environment ask for together.

        That is the contract, the other options of its `Workspace`, and the commands that are
        left out for want of consent: cloning a repository must not run its code. The claims are
        read now, unless `terms` has them, so that a later change to their file has no effect.

        Raises:
            ContractViolation: If a file or an option has a mistake.
        """
        found, untrusted = self.found_file(), ()
        file = self.contract or found
        asked, data = read(file, self.real_root) if file else ({}, b"")
        if found and asked.get("must_pass") and not self.allow_exec:
            with closing(self.tables()) as tables:
                if tables.setting("consent") != hashlib.sha256(data).hexdigest():
                    untrusted = asked.pop("must_pass")
        given = {key: getattr(self, key) for key in LISTS}
        sizes = {"min_bytes": self.min_bytes, "min_lines": self.min_lines}
        given |= sizes | ({} if self.require else from_environment(**sizes))
        given |= {"required_files": given.pop("names", self.require), "terms": terms}
        if self.claims and not terms:
            from ..claims import load

            try:
                given["terms"] = {"claims": load(self.claims), "allow_exec": self.allow_exec}
            except ValueError as error:
                raise ContractViolation(f"{self.claims}: {error}") from error
        return *split(self.real_root, joined(asked, given)), untrusted
