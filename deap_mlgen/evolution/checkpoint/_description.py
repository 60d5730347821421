"""Operators as text, so that a report can name them and a checkpoint can tell when they have changed."""

import argparse
import dataclasses
import hashlib
import inspect
import re
import sys
from collections.abc import Hashable, Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from deap import base

from .._alias import Alias
from .._objective import Objective

_LOOK_UPS = ("map", "inputs", "encode", "decode", "bounds")  # the aliases that cannot change a result
_TOLD = ("objective", "rules")  # the keywords that the description of `evaluate` covers
_OURS = ("deap", "deap_mlgen", "copy", "builtins")
_PLAIN = int | float | str | tuple | dict | np.ndarray
_MOST_MEMBERS = 200  # that are looked into; the digest of a list or a dict covers the rest


def describe_toolbox(toolbox: base.Toolbox) -> dict[str, str]:
    return {alias: describe(each, with_source=True) for alias, each in vars(toolbox).items() if alias not in _LOOK_UPS}


def describe(value: Any, *, with_source: bool = False) -> str:
    """Return text that is the same in every process. `with_source` adds a digest of the code of users' functions."""
    inner = partial(describe, with_source=with_source)
    match value:
        case np.generic():
            return inner(value.item())
        case None | int() | float() | str():
            return repr(value)
        case np.ndarray() if value.dtype.kind in "biuf":
            return f"array:{_digest(value.astype(np.float32).tobytes())}"
        case list() | tuple():
            return f"[{', '.join(map(inner, value))}]"
        case Set():
            return inner(sorted(map(inner, value)))
        case Mapping():
            return f"{{{', '.join(f'{inner(key)}: {inner(item)}' for key, item in value.items())}}}"
        case partial():
            keywords = [f"{name}={inner(item)}" for name, item in sorted(value.keywords.items()) if name not in _TOLD]
            return f"{inner(value.func)}({', '.join([*map(inner, value.args), *keywords])})"
        case Alias():
            return f"toolbox.{value.name}"
        case Objective():
            return f"objective{inner(value.settings())}" if with_source else "objective"
        case Hashable() if dataclasses.is_dataclass(value) and not isinstance(value, type):  # so it is frozen
            return inner(type(value)) + inner(
                {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
            )
    code: Any = value if hasattr(value, "__qualname__") else type(value)
    with suppress(OSError, TypeError):  # typed at a prompt, or compiled
        if with_source and _package(code) not in _OURS:
            return f"{code.__qualname__}#{_digest(inspect.getsource(code).encode())}"
    return code.__qualname__


def captured_values(toolbox: base.Toolbox) -> dict[str, str]:
    """Describe all that the operators read beside their arguments: closures, defaults, globals and attributes.

    `stop` is left out, since it may hold a deadline, and like `ngen` changes no generation that is passed through.
    """
    found = {}
    seen = {}
    waiting = [(alias, each) for alias, each in vars(toolbox).items() if alias not in ("stop", *_LOOK_UPS)]
    for path, value in waiting:
        if id(value) not in seen:
            seen[id(value)] = value
            for name, member in islice(_members(value), _MOST_MEMBERS):
                found[f"{path}.{name}"] = _summary(member)
                waiting.append((f"{path}.{name}", member))
    return found


def _members(value: Any) -> Iterator[tuple[Any, Any]]:
    match value:
        case list() | tuple():
            yield from enumerate(value)
        case dict():
            yield from ((describe(key), item) for key, item in value.items())
        case partial():
            yield from [*_members(value.func), *enumerate(value.args), *value.keywords.items()]
        case MethodType():
            yield "self", value.__self__
        case Objective():
            yield from value.settings().items()
        case FunctionType() if _package(value) not in _OURS:
            yield from _read_by(value)
        case _ if not _is_library(value):
            yield from ((name, item) for name, item in getattr(value, "__dict__", {}).items() if name[:2] != "__")
            for owner in type(value).__mro__[:-1]:
                yield from ((name, item) for name, item in vars(owner).items() if inspect.isfunction(item))
                slots = (name for name, item in vars(owner).items() if inspect.ismemberdescriptor(item))
                yield from ((name, getattr(value, name, None)) for name in slots)
        case _ if type(value).__repr__ is object.__repr__ and _package(value) not in _OURS:  # as SciPy's distributions
            attributes = getattr(value, "__dict__", {}).items()
            yield from ((name, item) for name, item in attributes if name[0] != "_" and isinstance(item, _PLAIN))


def _read_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    names = _names_in(function.__code__)
    read: dict[str, Any] = {"defaults": (function.__defaults__, function.__kwdefaults__)}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it is not assigned yet
            read[name] = cell.cell_contents
    if not _is_library(function):
        read |= {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, value in read.items():
        if not isinstance(value, ModuleType | argparse.Namespace):
            yield name, value
        elif isinstance(value, argparse.Namespace) or not _is_library(value):  # much of these is not the function's
            yield from ((f"{name}.{each}", vars(value)[each]) for each in names if each in vars(value))


def _names_in(code: CodeType) -> list[str]:
    inner = [name for each in code.co_consts if isinstance(each, CodeType) for name in _names_in(each)]
    return [*code.co_names, *inner]


def _summary(value: Any) -> str:
    """A library's object, such as an estimator, a path or a shape, shows its settings only in its `repr`."""
    text = describe(value, with_source=True)
    if text.partition("#")[0] == type(value).__qualname__ and _is_library(value):
        text = re.sub(r"0x\w+", "", repr(value))
    return text if len(text) <= 80 else _digest(text.encode())


def _package(value: Any) -> str:
    return str(value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "builtins")).partition(
        "."
    )[0]


def _is_library(value: Any) -> bool:
    package = _package(value)
    return package in {*_OURS, *sys.stdlib_module_names} or "-packages" in str(sys.modules.get(package))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
