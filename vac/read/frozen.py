"""JSON data that cannot be changed, for the terms and schemas of a contract."""

from collections.abc import Mapping
from typing import Any, NoReturn


def freeze(value: Any) -> Any:
    """Return a copy of JSON data that is read-only at every depth, and is still JSON data."""
    if isinstance(value, Mapping):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    return FrozenList(map(freeze, value)) if isinstance(value, list | tuple) else value


def _refuse(*arguments: object, **options: object) -> NoReturn:
    raise TypeError("this is part of a contract, and cannot be changed")


def _pickled(value: Any) -> Any:
    return freeze, (value.copy(),)


class FrozenDict(dict[str, Any]):
    """A dict without the methods that would change it."""

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse
    __reduce__ = _pickled


class FrozenList(list[Any]):
    """A list without the methods that would change it."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __reduce__ = _pickled
