"""The user's code in a spec. Wherever it stands, it is written in one of three ways.

- `module:name` is that object.
- A table with a `function` is that function, with its `params` bound.
- A table with a `factory` is what that returns when it is called with its `params`.
"""

import base64
import io
import pickle
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import cloudpickle

from ..._common.clock import untimed
from ._grid import Values, check_keys

REFERENCE = re.compile(r"(?!\d)\w+(\.\w+)*:\w+(\.\w+)*")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")
_recordings: list[set[str]] = []


def is_reference(entry: Any) -> bool:
    return isinstance(entry, str) and ":" in entry


def resolve(reference: Any) -> Any:
    """Import what `module:name` names."""
    if not isinstance(reference, str) or not REFERENCE.fullmatch(reference):
        raise ValueError(f"expected module:function, as in 'my_module:my_function', got {reference!r}")
    if ".py:" in reference:
        raise ValueError(
            f"{reference!r} must name a module, and not its file: write {reference.replace('.py:', ':')!r}"
        )
    for references in _recordings:
        references.add(reference)
    try:
        with untimed():
            return pkgutil.resolve_name(reference)
    except (Exception, SystemExit) as error:
        hint = "; put the module beside the spec, or install it" if isinstance(error, ModuleNotFoundError) else ""
        raise ValueError(f"{reference} does not import: {type(error).__name__}: {error}{hint}") from error


def resolve_function(reference: Any) -> Callable[..., Any]:
    function = resolve(reference)
    if not callable(function):
        raise ValueError(f"{reference} must be a function, and is a {type(function).__name__}")
    return function


@contextmanager
def recording() -> Iterator[set[str]]:
    """Collect the references that are resolved meanwhile."""
    _recordings.append(set())
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


def load(entry: Any) -> Any:
    """Return what an entry, or each in a list, stands for. A name or a number stands for itself."""
    if isinstance(entry, list):
        return [load(item) for item in entry]
    if not isinstance(entry, dict):
        return resolve(entry) if is_reference(entry) else entry
    check_keys(entry, ("factory" if "factory" in entry else "function", "params"))
    params = entry.get("params", {})
    if not isinstance(params, dict):
        raise ValueError(f"params must be a table, got {params!r}")
    if "factory" in entry:
        return _call(entry["factory"], load_params(params))
    return partial(resolve_function(entry.get("function")), **load_params(params))


def _call(reference: str, params: Values) -> Any:
    factory = resolve(reference)
    try:
        if isinstance(factory, type) or not hasattr(factory, "fit"):
            return factory(**params)
        from sklearn.base import clone

        return clone(factory).set_params(**params)
    except Exception as error:
        raise ValueError(f"{reference} fails with its params: {type(error).__name__}: {error}") from error


def load_params(value: Any) -> Any:
    """Return parameters with what TOML cannot write: None, numbers as keys, and what a factory makes."""
    if isinstance(value, list):
        return [load_params(item) for item in value]
    if not isinstance(value, dict):
        return None if value == "None" else value
    if "factory" in value:
        return load(value)
    return {int(key) if _WHOLE_NUMBER.fullmatch(key) else key: load_params(item) for key, item in value.items()}


def reference_to(function: Any) -> str:
    """Return the name under which a worker can import a function or a class."""
    module = getattr(function, "__module__", None)
    name = getattr(function, "__qualname__", "<")
    if module in (None, "__main__") or "<" in name or resolve(f"{module}:{name}") != function:
        raise ValueError(
            f"workers cannot import {function!r}; define it at the top level of a module other than the running "
            "script, and give its arguments as params"
        )
    return f"{module}:{name}"


def pickled_entry(learner: Any) -> Values:
    """Return a spec's entry for an estimator that is at hand, or for the class or function that makes one."""
    from sklearn.base import clone

    name = getattr(learner, "__name__", type(learner).__name__)
    is_maker = isinstance(learner, type) or not hasattr(learner, "fit")
    try:
        return {"name": name} | pickled(clone(learner() if is_maker else learner, safe=False))
    except Exception as error:
        raise ValueError(f"the learner {name} gives no estimator that can be sent to a worker: {error}") from error


def pickled(value: Any) -> Values:
    """Return a spec's entry for an object that is at hand, even if it is defined in the running script."""
    return {"factory": reference_to(unpickled), "params": {"data": base64.b64encode(cloudpickle.dumps(value)).decode()}}


def unpickled(data: str) -> Any:
    return _TracedUnpickler(io.BytesIO(base64.b64decode(data))).load()


class _TracedUnpickler(pickle.Unpickler):
    """Imports each class as a reference, so that a change to its module is noticed."""

    def find_class(self, module: str, name: str) -> Any:
        if name == "subimport":  # cloudpickle's, for a module that a script's function uses
            return lambda used: sys.modules[resolve(f"{used}:__name__")]
        return resolve(f"{module}:{name}")


def look_in(folder: str) -> None:
    """Let the modules beside the spec be imported, as those beside a script are."""
    if sys.path[0] != folder:
        sys.path.insert(0, folder)
