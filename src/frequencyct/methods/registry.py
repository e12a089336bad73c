"""Finds methods by name. The method `some-name` is the `Method` in `some_name.py` here."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from frequencyct import methods
from frequencyct.methods.base import Method
from frequencyct.scan import InputError

DEFAULT_METHOD = "dual-domain"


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


@cache
def find_method(name: str) -> type[Method[Any]]:
    """Return a built-in method by name, or any other as `module:Class`, importing only that one."""
    if ":" not in name:
        if method := _built_in(name.lower()):
            return method
        raise InputError(f"unknown method {name!r}: choose from {', '.join(all_methods())}")
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the method {name!r}: {error}") from None
    if not _is_method(found):
        raise InputError(f"{name!r} is not a subclass of frequencyct.methods.base.Method")
    return found
