"""Where a root's ledger lies, and opening it in whatever format it is there."""

import os
import sys

from ..disk.paths import inside
from ..disk.root import absolute
from ..errors import ContractViolation
from ..limits import DEFAULTS, Limits
from .tables import ELSEWHERE, Tables


def tables_of(root: str, location: object, limits: Limits = DEFAULTS, key: str = "") -> Tables:
    """Return the ledger of `root`, or the one called `key`. Nothing is read or made yet."""
    return Tables(root, find_home(root, location), limits, key, _convert)


def find_home(root: str | None, location: object) -> str:
    """Return the folder of ledgers that `location` stands for. `True` is the state directory.

    Raises:
        ContractViolation: If that is not a folder outside `root`.
    """
    if location is True:
        usual = {"win32": os.environ.get("LOCALAPPDATA"), "darwin": "~/Library/Application Support"}
        state = os.environ.get("XDG_STATE_HOME") or usual.get(sys.platform) or "~/.local/state"
        location = os.path.join(state, "vac")
    if not (isinstance(location, str | os.PathLike) and location) or "\0" in str(location):
        raise ContractViolation(f"ledger must be True or a path, not {location!r}")
    home = absolute(location)
    if os.path.isfile(home) or (root and inside(root, home) is not None):
        is_home = root == os.path.realpath(os.path.expanduser("~"))
        raise ContractViolation(
            f"{'the root is your home folder, and ' * is_home}the ledger must be a folder outside "
            f"the root, not {home}. Work in a subfolder, or {ELSEWHERE}."
        )
    return home


def _convert(tables: Tables) -> None:
    from . import upgrade

    upgrade.convert(tables)
