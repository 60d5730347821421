"""A table of the spec as a grid: its keys, its axes, and the one spelling of each setting."""

import difflib
import hashlib
import inspect
import itertools
import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, get_args, get_origin

from ..._common.settings import REQUIRED

MAX_ROWS = 2_000_000
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")

spell = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class Setting(NamedTuple):
    default: Any = None
    is_list: bool = False  # then only a list of lists is an axis
    optional: bool = False  # then "none" stands for None, which TOML lacks
    verbatim: bool = False  # then 1 and 1.0 stay apart


class Choice(NamedTuple):
    """One point of a table's grid."""

    settings: dict[str, Any]  # as JSON, less the defaults: a setting that a later release adds then changes no key
    columns: dict[str, Any]  # for results.csv
    references: tuple[str, ...] = ()  # the user's functions, as module:function


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def settings_of(declared: Mapping[str, Any], *skipped: str) -> dict[str, Setting]:
    """Return the keys of a table, from the declared settings of `generate`, `twin` or `Search`."""
    kept = {name: each for name, each in declared.items() if name not in skipped}
    return {name: Setting(normal(each.default), each.is_list, each.optional) for name, each in kept.items()}


def settings_in(function: Callable[..., Any], *skipped: str) -> dict[str, Setting]:
    """Return the same for a reader or a splitter, whose signature declares its settings."""
    found = {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if name not in skipped:
            kinds = {get_origin(each) for each in (parameter.annotation, *get_args(parameter.annotation))}
            is_list = bool(kinds & {list, tuple, Iterable, Sequence})
            found[name] = Setting(normal(parameter.default), is_list, parameter.default is None)
    return found


def normal(value: Any) -> Any:
    """Return whole numbers as integers, so that 1 and 1.0 are one setting."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, list | tuple):
        return [normal(item) for item in value]
    return value


def with_number_keys(value: Any) -> Any:
    """Return a parameter in which keys such as "1" are numbers. TOML has no other way to write class weights."""
    if isinstance(value, dict):
        return {int(key) if _WHOLE_NUMBER.fullmatch(key) else key: with_number_keys(value[key]) for key in value}
    return [with_number_keys(item) for item in value] if isinstance(value, list) else value


def expand(table: Mapping[str, Any], known: Mapping[str, Setting]) -> Iterator[dict[str, Any]]:
    """Yield each combination of the table's values. Axes nest in the order of `known`, the last one fastest."""
    check_keys(table, known)
    if absent := [name for name, setting in known.items() if setting.default is REQUIRED and name not in table]:
        raise ValueError(f"{' and '.join(absent)} must be given")
    axes = {name: _axis(name, table[name], setting) for name, setting in known.items() if name in table}
    check_size(math.prod(map(len, axes.values())))
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def _axis(name: str, value: Any, setting: Setting) -> list[Any]:
    def is_none(item: Any) -> bool:
        return item is None or (setting.optional and item in ("none", "None"))

    if value == []:
        raise ValueError(f"{name} is an empty list, which leaves nothing to run")
    several = isinstance(value, list) and (
        not setting.is_list or any(isinstance(item, list) for item in value) or all(map(is_none, value))
    )
    values = [None if is_none(item) else item for item in (value if several else [value])]
    return values if setting.verbatim else normal(values)


def changed(given: Mapping[str, Any], known: Mapping[str, Setting]) -> dict[str, Any]:
    """Return the settings that are not at their defaults."""
    return {name: value for name, value in given.items() if value != known[name].default}


def distinct(choices: Iterator[Choice] | list[Choice], *labels: str) -> list[Choice]:
    """Return the first of each set of choices with the same settings, and the same values in the columns `labels`."""
    first: dict[tuple[Any, ...], Choice] = {}
    for choice in choices:
        first.setdefault((spell(choice.settings), *map(choice.columns.get, labels)), choice)
    return list(first.values())


def check_keys(table: Any, known: Collection[str], what: str = "key") -> None:
    if not isinstance(table, Mapping):
        raise ValueError(f"expected a table with {', '.join(known)}, got {table!r}")
    for name in table:
        check_known(name, known, what)


def check_known(name: Any, known: Collection[str], what: str, otherwise: str = "") -> None:
    if not isinstance(name, str) or name not in known:
        nearest = difflib.get_close_matches(str(name).lower().replace("-", "_"), known, 1, 0.5)
        hint = f"did you mean {nearest[0]!r}? The" if nearest else "the"
        raise ValueError(f"unknown {what} {name!r}; {hint} choices are {', '.join(known)}{otherwise}")


def check_size(n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise ValueError(f"the grid has {n_rows:,} rows, and the limit is {MAX_ROWS:,}; divide it among several specs")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say where in the spec a mistake is."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
