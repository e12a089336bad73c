"""Finds methods by name. The method `some-name` is the `Method` in `some_name.py` here."""

import importlib
import inspect
import pkgutil
import reprlib
from functools import cache
from typing import Any

from frequencyct import methods
from frequencyct.methods.base import Method
from frequencyct.scan import InputError, WrongType

DEFAULT_METHOD = "dual-domain"
MethodChoice = str | type[Method[Any]]
"""A built-in method's name, `module:Class`, or a subclass of `Method`."""


def _modules() -> dict[str, str]:
    found = pkgutil.iter_modules(methods.__path__)
    return {info.name.replace("_", "-"): f"{methods.__name__}.{info.name}" for info in found}


def _built_in(name: str) -> type[Method[Any]] | None:
    module = _modules().get(name)
    members = vars(importlib.import_module(module)).values() if module else ()
    return next((m for m in members if _is_method(m) and getattr(m, "name", "") == name), None)


def _is_method(candidate: object) -> bool:
    return isinstance(candidate, type) and issubclass(candidate, Method)


def all_names() -> list[str]:
    """Return the names that a built-in method could have, without importing any."""
    return list(_modules())


def all_methods() -> dict[str, type[Method[Any]]]:
    """Return every method of the package, keyed by name."""
    return {name: method for name in _modules() if (method := _built_in(name))}


def find_method(choice: MethodChoice) -> type[Method[Any]]:
    """Return a built-in method by name, or any other as `module:Class`, importing only that one."""
    found = _named(choice) if isinstance(choice, str) else choice
    if not _is_method(found):
        raise WrongType(
            "the method must be a name or a subclass of frequencyct.Method, and "
            f"{reprlib.repr(choice)} is not a subclass of it"
        )
    if inspect.isabstract(found):
        missing = " and ".join(f"`{name}`" for name in sorted(found.__abstractmethods__))
        raise InputError(f"the method {found.__name__} must define {missing}")
    return found


@cache
def _named(name: str) -> Any:
    if ":" not in name:
        if method := _built_in(name.lower()):
            return method
        raise InputError(f"unknown method {name!r}: choose from {', '.join(all_methods())}")
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the method {name!r}: {error}") from None
