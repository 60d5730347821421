"""Which files stand behind a user's function. This runs in a fresh process, since it imports the user's modules."""

import ast
import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from ._references import resolve
from ._sources import LIBRARIES, Source, source_at


def trace(reference: str) -> tuple[list[Source], set[str]]:
    """Return the user's own modules that the function may run, and the other installed packages that those import."""
    module = reference.partition(":")[0]
    if _is_library(module):
        return [], set()
    for name in _local_modules():  # so that they are seen to be imported again
        del sys.modules[name]
    # A function may be defined elsewhere than where it is named, and a module may import names that it computes.
    named = {module, str(getattr(resolve(reference), "__module__", module))}
    own_packages = {name.partition(".")[0] for name in named} - sys.stdlib_module_names
    waiting = named | _local_modules()
    seen = set()
    sources: list[Source] = []
    packages: set[str] = set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        top = name.partition(".")[0]
        spec = None if _is_library(name) else _find(name)
        if spec and spec.origin and os.path.isfile(spec.origin):
            if _is_local(spec.origin) or top in own_packages:
                file = name.replace(".", "/") + ("/__init__" if spec.submodule_search_locations else "")
                sources.append(source_at(file + Path(spec.origin).suffix, spec.origin))
                waiting.update(_imported(spec))
            elif top not in sys.stdlib_module_names:
                packages.update(_distributions().get(top, ()))
        waiting.add(name.rpartition(".")[0])
        waiting -= seen
    return sources, packages


_distributions = cache(metadata.packages_distributions)


def _is_library(name: str) -> bool:
    return name.partition(".")[0] in (*LIBRARIES, "deap_mlgen", "__main__", "__mp_main__", "")


def _is_local(path: str) -> bool:
    """Return whether a module's file is neither Python's own nor installed."""
    is_installed = {"site-packages", "dist-packages"}.intersection(Path(path).parts)
    return not is_installed and not Path(path).is_relative_to(Path(os.__file__).parent)


def _local_modules() -> set[str]:
    files = {name: str(getattr(module, "__file__", None)) for name, module in sys.modules.copy().items()}
    return {name for name, file in files.items() if file.endswith(".py") and _is_local(file) and not _is_library(name)}


def _find(name: str) -> ModuleSpec | None:
    """Find a module without importing it, or the packages that it is in."""
    parent, _, last = name.rpartition(".")
    if not parent or name in sys.modules:
        with contextlib.suppress(ImportError, ValueError):
            return importlib.util.find_spec(name)
        return None
    folders = getattr(_find(parent), "submodule_search_locations", None) or []
    with contextlib.suppress(KeyError):
        return PathFinder.find_spec(name, list(folders))
    # The finder cannot describe a folder with no __init__.py until its parent has been imported.
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [os.path.join(folder, last) for folder in folders]
    return spec


def _imported(spec: ModuleSpec) -> Iterator[str]:
    """Yield the names that a module's text imports, also inside its functions."""
    try:
        tree = ast.parse(Path(str(spec.origin)).read_bytes())
    except (SyntaxError, ValueError):  # compiled, or broken
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                with contextlib.suppress(ImportError):
                    base = importlib.util.resolve_name("." * level + (module or ""), spec.parent)
                    yield from (f"{base}.{alias.name}" for alias in names)
            case ast.Call(function, [ast.Constant(str(name)), *_]):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    yield name
