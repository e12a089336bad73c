"""What `frequencyct methods` prints."""

import inspect
import json
import textwrap
from typing import Any, Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

from frequencyct.methods.base import Method
from frequencyct.methods.registry import all_methods, find_method


def _summary(method: type[Method[Any]]) -> str:
    reason = method.unavailable()
    note = f" [unavailable: {' '.join(reason.split())}]" if reason else ""
    return inspect.cleandoc(method.__doc__ or "").partition("\n")[0] + note


def list_methods() -> str:
    methods = all_methods()
    width = max(map(len, methods))
    return "\n".join(f"{name:{width}}  {_summary(method)}" for name, method in methods.items())


def _as_typed(value: object) -> str:
    """Write a value as `--set` takes it."""
    plain = to_jsonable_python(value)
    return plain if isinstance(plain, str) else json.dumps(plain, separators=(",", ":"))


def describe_method(name: str) -> str:
    """Return a method's summary and source, and the default and the meaning of each setting."""
    method = find_method(name)
    settings = method.settings_class
    lines = [f"{method.name}: {_summary(method)}", *filter(None, [method.citation]), ""]
    for key, field in settings.model_fields.items():
        default = field.get_default(call_default_factory=True)
        line = f"{key} (required)" if field.is_required() else f"{key}={_as_typed(default)}"
        if method.published.get(key, default) != default:
            line += f"  ({_as_typed(method.published[key])} with --budget published)"
        meaning = settings.meaning(key)
        if get_origin(field.annotation) is Literal and len(get_args(field.annotation)) > 1:
            meaning += f" One of: {', '.join(map(_as_typed, get_args(field.annotation)))}."
        lines += [
            line,
            *textwrap.wrap(meaning, 88, initial_indent="    ", subsequent_indent="    "),
        ]
    hint = ["", "Change a setting with --set KEY=VALUE."]
    return "\n".join(lines + (hint if settings.model_fields else ["It has no settings."]))
