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
    before = set(sys.modules)
    module = reference.partition(":")[0]
    # A function may be defined elsewhere than where it is named, and a module may import names that it computes.
    waiting = {module, str(getattr(resolve(reference), "__module__", module))}
    own_packages = {name.partition(".")[0] for name in waiting}
    loaded = {name for name in sys.modules.keys() - before if _is_local(getattr(sys.modules[name], "__file__", None))}
    waiting |= loaded
    sources, packages, seen = [], set[str](), set[str]()
    while waiting:
        seen.add(name := waiting.pop())
        top, spec = name.partition(".")[0], None if _is_library(name) else _find(name)
        if spec is not None and spec.origin and os.path.isfile(spec.origin):
            if _is_local(spec.origin) or (top in own_packages and top not in sys.stdlib_module_names):
                file = name.replace(".", "/") + ("/__init__" if spec.submodule_search_locations else "")
                sources.append(source_at(file + Path(spec.origin).suffix, spec.origin))
                waiting |= set(_imported(spec)) - seen
            elif top not in sys.stdlib_module_names:
                packages.update(_distributions().get(top, ()))
        waiting |= {name.rpartition(".")[0] or name} - seen
    for name in loaded:  # so that the next reference is seen to import them too
        if not _is_library(name) and str(sys.modules[name].__file__).endswith(".py"):
            del sys.modules[name]
    return sorted(sources), packages


_distributions = cache(metadata.packages_distributions)


def _is_library(name: str) -> bool:
    top = name.partition(".")[0]
    return top in LIBRARIES or top in ("deap_mlgen", "__main__", "__mp_main__", "")


def _is_local(path: object) -> bool:
    """Return whether a module's file is neither Python's own nor installed."""
    if (
        not isinstance(path, str)
        or not os.path.isfile(path)
        or {"site-packages", "dist-packages"} & {*Path(path).parts}
    ):
        return False
    return not Path(path).is_relative_to(Path(os.__file__).parent)


def _find(name: str) -> ModuleSpec | None:
    """Find a module without importing it, or the packages that it is in."""
    if (spec := getattr(sys.modules.get(name), "__spec__", None)) is not None:
        return spec
    parent = name.rpartition(".")[0]
    with contextlib.suppress(ImportError, ValueError, KeyError):
        if not parent:
            return importlib.util.find_spec(name)
        if (outer := _find(parent)) is not None and outer.submodule_search_locations:
            return _find_inside(name, list(outer.submodule_search_locations))
    return None


def _find_inside(name: str, folders: list[str]) -> ModuleSpec | None:
    with contextlib.suppress(KeyError):
        return PathFinder.find_spec(name, folders)
    # The finder cannot describe a folder with no __init__.py until its parent has been imported.
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [os.path.join(folder, name.rpartition(".")[2]) for folder in folders]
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
