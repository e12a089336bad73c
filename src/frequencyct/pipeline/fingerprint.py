"""Digests of the code behind a job, since Snakemake does not notice edits to imported modules."""

import ast
import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def _source(module: str) -> Path | None:
    """A module's file, found without importing it. A package's `__init__` is left out."""
    package, *parts = module.split(".")
    spec = find_spec(package)
    if spec is None:
        return None
    if not spec.submodule_search_locations:
        return Path(spec.origin) if spec.origin and spec.has_location and not parts else None
    path = Path(next(iter(spec.submodule_search_locations)), *parts).with_suffix(".py")
    return path if parts and path.is_file() else None


@cache
def _imports(path: Path | None, module: str = "") -> frozenset[str]:
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())) if path else ():
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parent = module.split(".")[: -node.level] if node.level else []
            base = ".".join([*parent, *filter(None, [node.module])])
            names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return frozenset(names)


@cache
def code_digest(*modules: str) -> str:
    """Of these modules and all that they import from frequencyct or from their own packages."""
    packages = {"frequencyct", *(module.partition(".")[0] for module in modules)}
    reached, pending = set(), set(modules)
    while pending:
        reached |= pending
        imported = {name for module in pending for name in _imports(_source(module), module)}
        pending = {name for name in imported if name.partition(".")[0] in packages} - reached
    sources = [path for module in sorted(reached) if (path := _source(module))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def imported_digest(script: Path) -> str:
    """Of the frequencyct code that a script or a notebook imports."""
    return code_digest(*sorted(name for name in _imports(script) if name.startswith("frequencyct")))
