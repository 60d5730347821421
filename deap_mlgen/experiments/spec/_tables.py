"""The tables that a spec may hold, and their keys."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..._common.settings import REQUIRED
from ...datasets import INPUT_OPTIONS, READ_OPTIONS
from ...generator import SEARCH_SETTINGS, SETTINGS, TWIN_SETTINGS, VARIED
from ._data_files import choose_file, find_files, read_hierarchies
from ._grid import Choice, Key, Values, as_list, check_keys, expand, keys_of, spell, verbatim, within
from ._learners import OPTIONS, read_learner, read_scores
from ._operators import NAMED, read_operator
from ._problems import read_targets
from ._searches import read_name, read_penalties

_Chosen = TypeVar("_Chosen")
_AT_THE_TOP = ("seed", "repeats", "depends")
_APPLIES_TO = {
    "search": ("generate", "twin", "duel"),
    "split": ("datasets",),
    "vary": ("generate",),
    "suite": ("evaluate",),
}


def _declare(root: Path) -> dict[str, dict[str, Key]]:
    """Return the keys of each table."""
    files = {"files": Key(REQUIRED, partial(find_files, root))}
    datasets = files | keys_of(READ_OPTIONS, "sparse_labels")
    inputs = {"inputs": Key(read=partial(_read_inputs, root, files | keys_of(INPUT_OPTIONS)), optional=True)}
    targets = {"targets": Key([], read_targets, is_list=True)}
    generate = _with_rules(root, keys_of(SETTINGS, "X")) | targets
    duellist = Key(REQUIRED, verbatim)
    search = keys_of(SEARCH_SETTINGS, "map", "checkpoint") | {"penalties": Key(read=read_penalties, optional=True)}
    search["name"] = Key(read=read_name)
    return {
        "generate": inputs | generate,
        "vary": {name: replace(generate[name], default=None) for name in VARIED},
        "duel": {"winner": duellist, "loser": duellist, "duel_score": Key("micro_f1")} | generate,
        "twin": datasets
        | inputs
        | _with_rules(root, keys_of(TWIN_SETTINGS, "X"))
        | targets
        | {"difficulty": Key(False)},
        "search": search | {alias: Key(read=partial(read_operator, alias), optional=True) for alias in NAMED},
        "datasets": datasets,
        "suite": {"name": Key(REQUIRED), "problems": Key("*")},
        "split": {
            "method": Key("balanced"),
            "n_splits": Key(optional=True),
            "n_repeats": Key(1),
            "test_size": Key(read=verbatim, optional=True),  # 1 is a row, and 1.0 would be all of them
        },
        "evaluate": OPTIONS | {"learners": Key(REQUIRED, read_learner), "scores": Key({}, read_scores, is_list=True)},
    }


def _with_rules(root: Path, keys: dict[str, Key]) -> dict[str, Key]:
    hierarchy = replace(keys["hierarchy"], read=partial(read_hierarchies, root), optional=True)
    return keys | {"hierarchy": hierarchy, "exclusive": replace(keys["exclusive"], is_list=2)}


class Tables:
    """A spec's tables, of which there may be several with one name."""

    def __init__(self, content: Values, root: Path) -> None:
        self.keys = _declare(root)
        self.content: Values = {"search": {}} | content
        check_keys(content, [*_AT_THE_TOP, *self.keys])
        if content.keys().isdisjoint(("generate", "duel", "twin", "datasets", "suite")):
            raise ValueError("there is nothing to run; add [generate] or [suite], or [twin] or [datasets] with files")
        for table, needed in _APPLIES_TO.items():
            if table in content and content.keys().isdisjoint(needed):
                raise ValueError(f"[{table}] applies only to [{'] or ['.join(needed)}]; add that, or remove it")

    def read(self, name: str, choose: Callable[[Values, Values], Iterable[_Chosen]]) -> list[_Chosen]:
        """Return what `choose` makes of each point of the tables' grids."""
        if name not in self.content:
            return []
        tables = as_list(self.content[name])
        if {type(table) for table in tables} != {dict}:
            raise ValueError(f"{name} must be a table, [{name}], or several, [[{name}]], got {spell(tables)}")
        chosen: list[_Chosen] = []
        for number, table in enumerate(tables, 1):
            with within(f"[{name}]" if len(tables) == 1 else f"[[{name}]] number {number}"):
                for key in table.keys() & _AT_THE_TOP:
                    raise ValueError(f"{key} belongs at the top of the spec, above the first table")
                if "X" in table:
                    raise ValueError("a spec cannot hold X itself; save it, and name the file, as in inputs = 'X.npy'")
                chosen += _choose(table, self.keys[name], choose)
        return chosen


def _choose(
    table: Values, keys: dict[str, Key], choose: Callable[[Values, Values], Iterable[_Chosen]]
) -> Iterator[_Chosen]:
    usual = {name: key.default for name, key in keys.items()}
    for given in expand(table, keys):
        try:
            yield from choose(dict(given), usual)
        except ValueError as error:
            axes = [name for name in given if isinstance(table[name], list) or name in ("files", "inputs")]
            place = ", ".join(f"{name}={given[name]}" for name in axes if name != "scores")
            raise ValueError(f"{error} (at {place})" if place else error) from None


def _read_inputs(root: Path, keys: dict[str, Key], entry: Any) -> Iterator[Choice]:
    return _choose(entry if isinstance(entry, dict) else {"files": entry}, keys, partial(choose_file, root))
