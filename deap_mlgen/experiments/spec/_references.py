"""Functions that a spec names as `module:function`."""

import pkgutil
import re
import sys
from typing import Any

from ..._common.clock import untimed

_REFERENCE = re.compile(r"(?!\d)\w+(\.\w+)*:\w+(\.\w+)*")


def check_reference(text: Any) -> str:
    if not isinstance(text, str) or not _REFERENCE.fullmatch(text):
        raise ValueError(f"expected module:function, as in 'my_module:my_function', got {text!r}")
    module, _, name = text.partition(":")
    if module.endswith(".py"):
        raise ValueError(f"{text!r} must name a module, and not its file: write '{module[:-3]}:{name}'")
    return text


def reference_to(function: Any) -> str:
    """Return the name under which a worker can import a function or a class."""
    module, name = getattr(function, "__module__", None), getattr(function, "__qualname__", "<")
    if module in (None, "__main__") or "<" in name or resolve(f"{module}:{name}") != function:
        raise ValueError(
            f"workers cannot import {function!r}; define it at the top level of a module other than the running "
            "script, and give its arguments as params"
        )
    return f"{module}:{name}"


def resolve(reference: str) -> Any:
    try:
        with untimed():
            return pkgutil.resolve_name(reference)
    except (Exception, SystemExit) as error:
        hint = "; put the module beside the spec, or install it" * isinstance(error, ModuleNotFoundError)
        raise ValueError(f"{reference} does not import: {type(error).__name__}: {error}{hint}") from error


def resolve_function(reference: str) -> Any:
    if not callable(function := resolve(reference)):
        raise ValueError(f"{reference} must be a function, and is a {type(function).__name__}")
    return function


def look_in(folder: str) -> None:
    """Let the modules beside the spec be imported, as those beside a script are."""
    if sys.path[0] != folder:
        sys.path.insert(0, folder)
