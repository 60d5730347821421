"""Flags made from declared settings."""

import argparse
import os
from collections.abc import Collection, Mapping
from functools import partial, update_wrapper
from typing import Any

from .._common.settings import REQUIRED, Setting
from ..datasets import read_hierarchy
from ._flags import flag_of
from ._reading import parse_names

_NONE = "none"
_RULE_FLAGS: dict[str, dict[str, Any]] = {
    "hierarchy": {
        "metavar": "DEPTH|FILE",
        "help": "a table of (parent, child) pairs, or none. Except for a twin, a number gives a random tree that deep",
    },
    "exclusive": {
        "action": "append",
        "nargs": "+",
        "metavar": "LABELS",
        "help": "labels of which a row has at most one, such as 0,1,2; repeat the flag for each group",
    },
}


def add_setting_flags(group: Any, settings: Mapping[str, Setting], one_word: Collection[str] = ()) -> None:
    """Add flags that are None unless given, so that the defaults live in the declarations alone.

    Those in `one_word` take several values only between commas, so that a file's name may follow them.
    """
    for name, each in settings.items():
        if name in _RULE_FLAGS:
            group.add_argument(flag_of(name), **_RULE_FLAGS[name])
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
    found: dict[str, Any] = {}
    for name, each in settings.items():
        if each.kind is None or (given := getattr(arguments, name)) is None:
            continue
        values = [value for word in _as_list(given) for value in _as_list(word)]
        values = [import_function(value) if each.takes_function and ":" in str(value) else value for value in values]
        is_none = each.optional and values == [_NONE]
        found[name] = None if is_none else values if each.is_list or len(values) > 1 else values[0]
    if "hierarchy" in settings and arguments.hierarchy is not None:
        found["hierarchy"] = _read_hierarchy(arguments.hierarchy)
    if "exclusive" in settings and arguments.exclusive:
        found["exclusive"] = list(map(parse_names, arguments.exclusive))
    return found


def _read_hierarchy(word: str) -> int | dict[str, list[str]] | None:
    if word.lower() == _NONE:
        return None
    return int(word) if word.isdecimal() else read_hierarchy(word)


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
