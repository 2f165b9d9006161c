"""The optional libraries that some kinds stand on. Each is imported when a claim needs it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ..finding import Undecided

# Each engine's module, and the extra that installs it.
EXTRAS = {"capstone": "binary", "unicorn": "binary", "lief": "binary", "z3": "proof"}


def install_command(name: str) -> str:
    return f"pip install 'verifiable-agent-core[{EXTRAS[name]}]'"


def need(name: str) -> Any:
    """Return the engine's module, or raise `Undecided` with the command that installs it."""
    try:
        return import_module(name)
    except (ImportError, OSError):
        raise Undecided(f"this needs {name}: {install_command(name)}") from None


@contextmanager
def lief_reading(label: str) -> Iterator[Any]:
    """Yield lief with its log turned off. What it raises for a damaged file becomes `Undecided`."""
    lief = need("lief")
    try:
        with lief.logging.level_scope(lief.logging.LEVEL.OFF), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # Of each constant that it lacks.
            yield lief
    except (ValueError, OverflowError, RuntimeError) as error:
        raise Undecided(f"{label} is cut short or damaged: {error}") from None


def parsed(binary: Any) -> Any:
    """lief gives None for a file that it cannot read."""
    if binary is None:
        raise ValueError("its headers cannot be read")
    return binary


def version(name: str) -> str | None:
    """Return the version of an engine that can be imported, and otherwise None."""
    try:
        engine = need(name)
    except Undecided:
        return None
    return str(engine.get_version_string() if name == "z3" else engine.__version__)
