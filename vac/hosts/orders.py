"""What a command line asks for, as plain values, and the contract that it comes to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import options
from ..contract import Contract
from ..errors import ContractViolation
from ..limits import MIB, Limits

if TYPE_CHECKING:
    from ..contract_file import Wishes

FILE_NAMES = ("vac.toml", "vac.json")
UNTRUSTED = "untrusted"
# A fingerprint begins with the required files, the two floors, `allow_shrink` and the claims.
BASICS = 5
LISTS = ("allow", "allow_shrink", "allow_same", "protect", "must_pass")


class Untrusted(ContractViolation):
    """A contract file that was only found has commands, and nobody has agreed to run them."""


@dataclass(frozen=True)
class Orders:
    """The options that `vac run`, `seal`, `hook` and `mcp` share.

    Attributes:
        contract_file: The file that was named. Without one, `vac.toml` is looked for in the root.
        claims: A file of claims that every audit must verify.
        allow_exec: Whether claims, and the commands in a file that was only found, may run.
        keep_file: The largest file that sealing keeps, in MiB.
        keep_tree: How much of the tree it keeps, in MiB.
    """

    root: Path = Path()
    ledger: bool | Path = True
    contract_file: Path | None = None
    require: Sequence[str] = ()
    allow: Sequence[str] = ()
    allow_shrink: Sequence[str] = ()
    allow_same: Sequence[str] = ()
    protect: Sequence[str] = ()
    must_pass: Sequence[str] = ()
    min_bytes: int = 0
    min_lines: int = 0
    claims: Path | None = None
    allow_exec: bool = False
    keep_file: int = Limits.kept_file_bytes // MIB
    keep_tree: int = Limits.kept_tree_bytes // MIB

    @property
    def limits(self) -> Limits:
        """The limits to seal with."""
        return Limits(kept_file_bytes=self.keep_file * MIB, kept_tree_bytes=self.keep_tree * MIB)

    @property
    def real_root(self) -> str:
        """The root, absolute and free of links."""
        return os.path.realpath(self.root)

    @property
    def names_a_contract(self) -> bool:
        """Whether the options themselves ask for a task, and not only a file that was found."""
        return bool(self.require or self.contract_file or self.protect or self.must_pass)

    @property
    def demands_a_contract(self) -> bool:
        """Whether the options or the environment ask for a task."""
        return self.names_a_contract or options.DELIVERY in os.environ

    @property
    def has_a_contract(self) -> bool:
        """Whether they do, or a file in the root does."""
        return self.demands_a_contract or bool(self.found_file())

    def found_file(self) -> Path | None:
        """Return the contract file in the root, unless another was named."""
        files = (self.root / name for name in FILE_NAMES if self.contract_file is None)
        return next((file for file in files if file.is_file()), None)

    def wishes(self, *, drop_untrusted: bool = False) -> Wishes:
        """Return what the contract file, the options and the environment ask for together.

        With `drop_untrusted`, commands that have no consent are left out, and named in the terms.

        Raises:
            Untrusted: If the file was only found, and its commands have no consent.
            ContractViolation: If the file or an option has a mistake.
        """
        from ..contract_file import Wishes, read  # The parsers are slow to import.
        from .trust import is_trusted

        found = self.found_file()
        file = self.contract_file or found
        wishes = read(file, self.real_root) if file else Wishes()
        commands = wishes.options.get("must_pass")
        if found and commands and not (self.allow_exec or is_trusted(self, wishes)):
            if not drop_untrusted:
                raise Untrusted(
                    f"{found} has commands under must_pass, and vac runs none without your "
                    "consent. `vac trust` shows them and remembers it, or --allow-exec gives it "
                    "for this run"
                )
            dropped = {"must_pass": (), "terms": {UNTRUSTED: commands}}
            wishes = replace(wishes, options={**wishes.options, **dropped})
        demand = self._demand()
        return wishes.adding(
            required_files=demand.names,
            min_bytes=demand.min_bytes,
            min_lines=demand.min_lines,
            **{key: getattr(self, key) for key in LISTS},
        )

    def contract(
        self, wishes: Wishes | None = None, /, **terms: object
    ) -> tuple[Contract, dict[str, Any]]:
        """Return the contract, with `terms`, and the other options of its `Workspace`.

        Claims that `terms` lack are read now, so a later change to their file has no effect.
        """
        terms["demands"] = self.fingerprint()
        if self.claims and "claims" not in terms:
            from ..claims import load

            try:
                terms |= {"claims": load(self.claims), "allow_exec": self.allow_exec}
            except ValueError as error:
                raise ContractViolation(f"{self.claims}: {error}") from error
        wishes = wishes or self.wishes()
        return wishes.adding(terms=wishes.options.get("terms", {}) | terms).split(self.real_root)

    def fingerprint(self) -> list[object]:
        """Return the options that decide an audit, as JSON data. It reads no file."""
        names, min_bytes, min_lines = self._demand()
        paths = {os.path.normpath(os.path.join(self.real_root, name)) for name in names}
        claims, file = (
            path and os.path.realpath(path) for path in (self.claims, self.contract_file)
        )
        rest = file, sorted(self.allow_same), sorted(self.protect), sorted(self.must_pass)
        basics = sorted(paths), min_bytes, min_lines, sorted(self.allow_shrink), claims
        return [*basics, *rest] if any(rest) else list(basics)

    def _demand(self) -> options.Demand:
        given = options.Demand(list(self.require), self.min_bytes, self.min_lines)
        if self.require:
            return given
        return options.from_environment(self.min_bytes, self.min_lines) or given
