"""Flags made from declared settings."""

import argparse
import os
from collections.abc import Collection, Mapping
from functools import partial, update_wrapper
from typing import Any

from .._common.settings import REQUIRED, Setting
from ._flags import flag_of

_NONE = "none"


def add_setting_flags(group: Any, settings: Mapping[str, Setting], one_word: Collection[str] = ()) -> None:
    """Add flags that are None unless given, so that the defaults live in the declarations alone.

    Those in `one_word` take several values only between commas, so that a file's name may follow them.
    """
    for name, each in settings.items():
        if each.kind is None:
            continue
        how: dict[str, Any] = {
            "type": update_wrapper(partial(_read_word, each), each.kind, ["__name__"], []),
            "required": each.default is REQUIRED,
            "nargs": "+" if each.several and name not in one_word else None,
        }
        if each.kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        usual = " ".join(map(str, each.default)) if isinstance(each.default, tuple) else each.default
        text = each.help + (f" (default: {usual})" if usual not in (None, REQUIRED) else "")
        group.add_argument(flag_of(name), help=text.replace("%", "%%").replace("`", ""), **how)


def read_setting_flags(arguments: argparse.Namespace, settings: Mapping[str, Setting]) -> dict[str, Any]:
    """Return the settings that were given. A `module:function` is imported, from the current folder too."""
    found = {}
    for name, each in settings.items():
        if each.kind is None or (given := getattr(arguments, name)) is None:
            continue
        values = [value for word in _as_list(given) for value in _as_list(word)]
        values = [import_function(value) if each.takes_function and ":" in str(value) else value for value in values]
        is_none = each.optional and values == [_NONE]
        found[name] = None if is_none else values if each.is_list or len(values) > 1 else values[0]
    return found


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _read_word(setting: Any, word: str) -> Any:
    """Where a flag takes several values, commas may part them too."""
    parts = word.removesuffix(",").split(",") if setting.several else [word]
    values = [_NONE if setting.optional and part.lower() == _NONE else setting.kind(part) for part in parts]
    return values if setting.several else values[0]


def import_function(reference: str) -> Any:
    from ..experiments import look_in, resolve_function

    look_in(os.getcwd())
    return resolve_function(reference)
