"""A table of the spec as a grid: its keys, its axes, and the one spelling of each setting."""

import difflib
import hashlib
import itertools
import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..._common.settings import REQUIRED, Setting
from ._sources import Source

MAX_ROWS = 2_000_000

Values = dict[str, Any]  # by name, as JSON holds them
spell = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def normal(value: Any) -> Any:
    """Return whole numbers as integers, so that 1 and 1.0 are one setting."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, list | tuple):
        return [normal(item) for item in value]
    return value


@dataclass(frozen=True)
class Key:
    """What one key of a table may hold."""

    default: Any = None
    read: Callable[[Any], Iterable[Any]] = lambda entry: [normal(entry)]  # the values that one entry stands for
    is_list: int = 0  # how deep the lists of one value are; only deeper ones are an axis
    optional: bool = False  # then "none" stands for None, which TOML lacks


def verbatim(entry: Any) -> list[Any]:
    """Read an entry in which 1 and 1.0 may mean different things."""
    return [entry]


def keys_of(declared: Mapping[str, Setting], *skipped: str) -> dict[str, Key]:
    """Return the keys for the declared settings of `generate`, `twin`, `Search` or a reader."""
    return {
        name: Key(normal(each.default), is_list=each.is_list, optional=each.optional)
        for name, each in declared.items()
        if name not in skipped
    }


@dataclass(frozen=True)
class Choice:
    """One point of a table's grid.

    Attributes:
        arguments: what a task is given.
        identity: what a stored result is known by. It leaves out what is at its default, so that a setting that a later
            release adds changes no id, and it knows a file by its name alone.
        columns: for results.csv.
        references: the user's code that it runs, as module:function.
        sources: the data files that it reads.
    """

    arguments: Values
    identity: Values
    columns: Values
    references: Collection[str] = ()
    sources: tuple[Source, ...] = ()

    def __str__(self) -> str:
        return str(self.arguments.get("path") or next(iter(self.columns.values())))


def expand(table: Values, keys: Mapping[str, Key]) -> Iterator[Values]:
    """Yield each combination of the table's values. Axes nest in the order of `keys`, the last one fastest."""
    check_keys(table, keys, [name for name, key in keys.items() if key.default is REQUIRED])
    axes = {name: _axis(name, table[name], key) for name, key in keys.items() if name in table}
    check_size(math.prod(map(len, axes.values())))
    for values in itertools.product(*axes.values()):
        yield dict(zip(axes, values, strict=True))


def _axis(name: str, value: Any, key: Key) -> list[Any]:
    entries = as_list(value)
    nones = [None, "none", "None"] if key.optional else [None]
    is_axis = _nesting(value) > key.is_list or (entries and all(each in nones for each in entries))
    if key.is_list and not is_axis:
        entries = [value]
    if not entries:
        raise ValueError(f"{name} is an empty list, which leaves nothing to run")
    values: list[Any] = []
    with within(name):
        for entry in entries:
            values += [None] if entry in nones else key.read(entry)
    return values


def _nesting(value: Any) -> int:
    return 1 + max(map(_nesting, value), default=0) if isinstance(value, list) else 0


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def changed(given: Values, defaults: Values) -> Values:
    return {name: value for name, value in given.items() if value != defaults[name]}


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def label_call(name: str, params: Values) -> str:
    words = [f"{key}={spell(params[key])}" for key in sorted(params)]
    return f"{name}({', '.join(words)})" if params else name


def check_keys(table: Any, known: Collection[str], required: Iterable[str] = ()) -> None:
    if not isinstance(table, dict):
        raise ValueError(f"expected a table with {', '.join(known)}, got {table!r}")
    for name in table:
        check_known(name, known, "key")
    absent = [name for name in required if name not in table]
    if absent:
        raise ValueError(f"{' and '.join(absent)} must be given")


def check_known(name: Any, known: Collection[str], what: str, otherwise: str = "") -> None:
    if not isinstance(name, str) or name not in known:
        nearest = difflib.get_close_matches(str(name).lower().replace("-", "_"), known, 1, 0.5)
        hint = f"did you mean {nearest[0]!r}? The" if nearest else "the"
        raise ValueError(f"unknown {what} {name!r}; {hint} choices are {', '.join(known) or 'none'}{otherwise}")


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
