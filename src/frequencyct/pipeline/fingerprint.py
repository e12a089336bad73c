"""Digests of the code and files behind a result, which tell when it has to be made again."""

import ast
import hashlib
import os
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cloudpickle
from pydantic import BaseModel
from pydantic_core import to_jsonable_python


def file_digest(path: Path) -> str:
    """Return a digest of a file, or of all the files in a folder."""
    digest = hashlib.sha256()
    for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:16]


def without_paths(settings: BaseModel) -> dict[str, Any]:
    """Return settings as JSON values, with a digest of its contents in place of any file's path."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        path_like = isinstance(value, str) and {"/", "."} & set(value) and value.strip("/.")
        if isinstance(value, Path) or (path_like and os.path.exists(value)):  # noqa: PTH110
            return f"file:{file_digest(Path(value))}"
        return to_jsonable_python(value)

    return plain(settings.model_dump())


@cache
def _module_file(module: str) -> Path | None:
    """Find a module's file, or a package's `__init__.py`, without importing it."""
    package, *parts = module.split(".")
    spec = None
    with suppress(ValueError):  # A script that is being run has no spec.
        spec = find_spec(package)
    if spec is None:
        return None
    if not spec.submodule_search_locations:
        origin = Path(spec.origin or "")
        return origin if origin.suffix == ".py" and not parts else None
    stems = (Path(folder, *parts) for folder in spec.submodule_search_locations)
    files = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
    return next(filter(Path.is_file, files), None)


@cache
def _imports(path: Path | None, module: str = "") -> frozenset[str]:
    """List the modules that a file may import, and the package that holds it."""
    if path is None:
        return frozenset([module.rpartition(".")[0]])
    names = {module.rpartition(".")[0]}
    place = module.split(".") + ["__init__"] * (path.name == "__init__.py")
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parent = place[: -node.level] if node.level else []
            base = ".".join([*parent, *filter(None, [node.module])])
            names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return frozenset(names)


@cache
def code_digest(*modules: str) -> str:
    """Digest these modules, and all that they import from frequencyct or their own packages."""
    packages = {"frequencyct", *(module.partition(".")[0] for module in modules)}
    reached, pending = set(), set(modules)
    while pending:
        reached |= pending
        imported = {name for module in pending for name in _imports(_module_file(module), module)}
        pending = {name for name in imported if name.partition(".")[0] in packages} - reached
    files = [path for module in sorted(reached) if (path := _module_file(module))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def class_digest(kind: type, *modules: str) -> str:
    """Digest a class's module with these others.

    A class from a script or a notebook has no module to read, so it is digested as it would be
    sent to a worker. That digest lasts only as long as the process.
    """
    digest = code_digest(*modules, kind.__module__)
    if kind.__module__ != "__main__":
        return digest
    return hashlib.sha256(digest.encode() + cloudpickle.dumps(kind)).hexdigest()[:16]


def imported_digest(script: Path) -> str:
    """Digest the frequencyct code that a script or a notebook imports."""
    return code_digest(*sorted(name for name in _imports(script) if name.startswith("frequencyct")))
