"""Fields of a data class that are computed when they are first read."""

from collections.abc import Callable
from typing import Any, cast


def later[Value](compute: Callable[[], Value]) -> Value:
    """Give this to a field that is computed on demand, in place of its value."""
    return cast(Value, compute)


def pending(holder: Any, name: str) -> bool:
    """Return whether this field has yet to be computed."""
    return callable(vars(holder)[name])


class _Field:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, holder: Any, owner: Any = None) -> Any:
        if holder is None:
            raise AttributeError(self._name)  # As for any field that has no default.
        if pending(holder, self._name):
            vars(holder)[self._name] = vars(holder)[self._name]()
        return vars(holder)[self._name]

    def __set__(self, holder: Any, value: Any) -> None:
        vars(holder)[self._name] = value


def on_demand[Kind: type](*names: str) -> Callable[[Kind], Kind]:
    """Let these fields of a data class be given `later`."""

    def decorate(kind: Kind) -> Kind:
        for name in names:
            setattr(kind, name, _Field(name))
        return kind

    return decorate
