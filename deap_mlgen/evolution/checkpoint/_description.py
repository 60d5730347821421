"""Operators as text, so that a report can name them and a checkpoint can tell when they have changed."""

import dataclasses
import hashlib
import inspect
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
from deap import base

from .._alias import Alias
from .._objective import Objective
from .._vectors import Coding


def describe_toolbox(toolbox: base.Toolbox) -> dict[str, str]:
    """Describe every alias but `map`, which does not change a result, and our own that only look things up."""
    return {
        alias: describe(function, with_source=True)
        for alias, function in vars(toolbox).items()
        if alias != "map" and not _only_looks_up(function)
    }


def _only_looks_up(function: Any) -> bool:
    method = getattr(function, "func", None)
    return isinstance(getattr(method, "__self__", None), Coding) or getattr(method, "__func__", None) is Objective.rows


def describe(value: Any, *, with_source: bool = False) -> str:
    """Return text that is the same in every process. `with_source` adds a digest of the code of users' functions."""
    inner = partial(describe, with_source=with_source)
    if isinstance(value, np.generic):
        return inner(value.item())
    if value is None or isinstance(value, bool | int | float | str):
        return repr(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return f"array:{_digest(value.astype(np.float32).tobytes())}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inner, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{inner(key)}: {inner(item)}' for key, item in value.items())}}}"
    if isinstance(value, partial):
        keywords = sorted(value.keywords.items())
        arguments = [
            *map(inner, value.args),
            *(f"{name}={inner(item)}" for name, item in keywords if name != "objective"),
        ]
        return f"{inner(value.func)}({', '.join(arguments)})"
    if isinstance(value, Alias):
        return f"toolbox.{value.name}"
    if isinstance(value, Objective):
        return f"objective{inner(value.settings())}" if with_source else "objective"
    if isinstance(getattr(value, "__self__", None), Objective):  # binds the inputs even if `evaluate` is swapped
        return f"objective:{value.__self__.inputs.digest}.{value.__name__}" if with_source else value.__name__
    if dataclasses.is_dataclass(value) and not isinstance(value, type) and isinstance(value, Hashable):  # frozen
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return f"{inner(type(value))}{inner(fields)}"
    return _describe_code(value if hasattr(value, "__qualname__") else type(value), with_source)


def _describe_code(code: Any, with_source: bool) -> str:
    library = str(getattr(code, "__module__", "")).partition(".")[0] in ("deap", "deap_mlgen", "copy", "builtins")
    if library or not with_source:
        return code.__qualname__
    try:
        return f"{code.__qualname__}#{_digest(inspect.getsource(code).encode())}"
    except (OSError, TypeError):  # typed at a prompt, or compiled
        return code.__qualname__


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
