"""Finds a dotted name among the installed packages. Runs in the child.

A name is absent only if asking for it says so. Any other failure leaves the claim undecided.
"""

from __future__ import annotations

import builtins
import dis
import inspect
import pkgutil
import platform
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from ...errors import shown
from ..claim import nearest
from ..finding import Finding, Undecided

ABSENT, FIELD = object(), object()
NO_SUCH_NAME = "no_package_has_this_name"
MAX_SIGNATURE = 400


def answer(name: str, parameters: list[str]) -> Finding:
    first, *rest = name.split(".")
    found = _module(first)
    if found is ABSENT:
        found = getattr(builtins, first, ABSENT)
    if found is ABSENT:
        near = nearest(first, [*sys.stdlib_module_names, *(m.name for m in pkgutil.iter_modules())])
        raise Undecided(f"no package {first} is installed{_suggest(near)}", nearest=near)
    evidence: dict[str, Any] = {"installed": _release(first)}
    path = first
    for part in rest:
        owner, found = found, _member(found, path, part)
        if found is ABSENT:
            inside = pkgutil.iter_modules(getattr(sys.modules.get(path), "__path__", []))
            near = nearest(part, [*dir(owner), *_fields(owner), *(m.name for m in inside)])
            evidence["nearest"] = near = [f"{path}.{each}" for each in near]
            detail = f"{path} has no {part} in {evidence['installed']}{_suggest(near)}"
            return Finding(False, detail, evidence)
        path = f"{path}.{part}"
    if inspect.isroutine(found) or inspect.isclass(found):
        with suppress(AttributeError):
            evidence["defined_as"] = f"{found.__module__}.{found.__qualname__}"
    holds, detail = _takes(found, name, parameters, evidence)
    return Finding(holds, detail, evidence)


def _suggest(near: list[str]) -> str:
    return f"; nearest: {', '.join(near)}" if near else ""


def _release(package: str) -> str:
    module = sys.modules.get(package)
    if module is None or package in sys.stdlib_module_names:
        return f"Python {platform.python_version()}"
    version = vars(module).get("__version__")
    return f"{package} {shown(version)}" if isinstance(version, str) else f"the installed {package}"


def _module(path: str) -> Any:
    if path.rpartition(".")[2] == "__main__":
        raise Undecided(f"importing {path} would run a program")
    try:
        return import_module(path)
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{path}.".startswith(f"{error.name}."):
            return ABSENT
        raise Undecided(f"importing {path} fails with {shown(repr(error), 200)}") from None


def _member(owner: Any, path: str, name: str) -> Any:
    found = _attribute(owner, path, name)
    if found is ABSENT and path in sys.modules:
        # `owner` need not be that module: a function may hide the submodule of its own name.
        found = _attribute(sys.modules[path], path, name)
        found = _module(f"{path}.{name}") if found is ABSENT else found
    if found is not ABSENT:
        return found
    if name in _fields(owner):
        return FIELD
    if name in dir(owner):
        raise Undecided(f"{path} lists {name}, but does not hand it out")
    if inspect.isclass(owner) and _instances_may_have(owner, name):
        raise Undecided(f"the class {path} has no {name}, but its instances may")
    if owner is FIELD or (hasattr(owner, "__get__") and not callable(owner)):
        raise Undecided(f"what {path} holds is known only for an instance")
    return ABSENT


def _attribute(owner: object, path: str, name: str) -> Any:
    try:
        found = getattr(owner, name)
    except BaseException as error:
        if isinstance(error, AttributeError) and error.name in (name, None):
            return ABSENT
        if isinstance(error, ModuleNotFoundError) and error.name == f"{path}.{name}":
            return ABSENT
        raise Undecided(f"reading {path}.{name} fails with {shown(repr(error), 200)}") from None
    try:
        getattr(owner, NO_SUCH_NAME)
    except Exception:
        return found
    if name not in dir(owner):
        raise Undecided(f"{path} answers to any name, so finding {name} there says nothing")
    return found


def _fields(owner: object) -> list[str]:
    classes = owner.__mro__ if inspect.isclass(owner) else ()
    return [name for each in classes for name in inspect.get_annotations(each)]


def _instances_may_have(owner: type, name: str) -> bool:
    members = [item for each in owner.__mro__ for item in vars(each).items()]
    for key, member in members:
        code = getattr(inspect.unwrap(member), "__code__", None) if callable(member) else None
        if key == "__getattr__" or (code and {"setattr", "__dict__"} & set(code.co_names)):
            return True
        steps = dis.get_instructions(code) if code else ()
        if any(step.opname == "STORE_ATTR" and step.argval == name for step in steps):
            return True
    return False


def _takes(found: Any, name: str, wanted: list[str], evidence: dict[str, Any]) -> tuple[bool, str]:
    where = f"in {evidence['installed']}"
    try:
        signature = inspect.signature(found)
    except (TypeError, ValueError):
        if not wanted:
            return True, f"{name} exists {where}"
        if callable(found) or found is FIELD or hasattr(found, "__get__"):
            cause = f"{name} exists, but has no signature to hold the parameters against"
            raise Undecided(cause, **evidence) from None
        return False, f"{name} is of type {type(found).__name__}, and cannot be called"
    known = signature.parameters
    bare = [each.replace(annotation=each.empty) for each in known.values()]
    spelt = shown(f"{name}{inspect.Signature(bare)}", MAX_SIGNATURE)
    evidence.update(signature=spelt, parameters=list(known))
    missing = [each for each in wanted if each not in known]
    if not missing:
        return True, f"{spelt} exists {where}"
    if any(each.kind is each.VAR_KEYWORD for each in known.values()):
        cause = f"{name} names no {', '.join(missing)}, but takes any keyword: {spelt}"
        raise Undecided(cause, **evidence)
    if all(_a_wrapper_knows(found, each) for each in missing):
        raise Undecided(f"only a decorator of {name} mentions {', '.join(missing)}", **evidence)
    return False, f"{name} takes no {', '.join(missing)} {where}: it is {spelt}"


def _a_wrapper_knows(function: Any, name: str) -> bool:
    """A decorator can take a keyword, such as a parameter's old name, that no signature shows."""
    function = function.__init__ if inspect.isclass(function) else function
    while hasattr(function, "__wrapped__"):
        if code := getattr(function, "__code__", None):
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            if repr(name) in repr((code.co_consts, code.co_varnames, cells)):
                return True
        function = function.__wrapped__
    return False
