"""JSON data that cannot be changed, and that still compares and serialises as lists and dicts."""

from collections.abc import Mapping
from typing import Any, NoReturn


def freeze(value: Any) -> Any:
    """Return a copy of `value` that is read-only at every depth."""
    if isinstance(value, Mapping):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return FrozenList(map(freeze, value))
    return value


def _refuse(*arguments: object, **options: object) -> NoReturn:
    raise TypeError("this is part of a contract, and cannot be changed")


class FrozenDict(dict[str, Any]):
    """A dict without the methods that would change it."""

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class FrozenList(list[Any]):
    """A list without the methods that would change it."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)
