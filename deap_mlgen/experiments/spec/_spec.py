"""Reading a spec, from a TOML file or a dict, and finding every mistake that needs no work.

`_declare` lists the tables and their keys. Each table is expanded to the points of its grid, and the module of its
subject turns a point into a `Choice`, by making what a task will make of it.
"""

import json
import os
import tomllib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ... import measures
from ..._common.archive import plain_json
from ..._common.checks import check_integer
from ..._common.files import PathLike, check_path
from ..._common.settings import REQUIRED
from ...datasets import READ_OPTIONS, SPLITS, Dataset
from ...generator import SEARCH_SETTINGS, SETTINGS, TWIN_SETTINGS, VARIED, Search
from ...workers import WorkerDiedError, choose_workers
from ._data_files import choose_file, choose_split, find_files, label_files, read_once
from ._defaults import Defaults
from ._grid import (
    MAX_ROWS,
    Choice,
    Key,
    Values,
    as_list,
    check_keys,
    check_size,
    expand,
    keys_of,
    normal,
    spell,
    verbatim,
    within,
)
from ._imports import trace
from ._learners import OPTIONS, check_needs_no_tuning, choose_learner, label_learners, read_learner, read_scores
from ._operators import NAMED, read_operator
from ._problems import Generation, choose_generations, read_targets
from ._references import REFERENCE, look_in, reference_to
from ._searches import choose_search, label_searches, load_search, read_penalties
from ._sources import Source, source_at

_Chosen = TypeVar("_Chosen")
_AT_THE_TOP = ("seed", "repeats", "depends")
_APPLIES_TO = {"search": ("generate", "twin", "duel"), "split": ("datasets",), "vary": ("generate",)}
# The columns of results.csv that are neither settings nor measures of a file.
_RESERVED = {
    *("hamming_loss_regret", "subset_accuracy_regret", "example_f1_regret", "log_loss_regret", "brier_regret"),
    *("dataset_id", "problem_id", "repeat", "seed", "status", "error", "tasks", "params", "fold", "n_test"),
    *("converged", "best_loss", "generations", "evaluations", "moves", "setting", "problem"),
    *("size_error", "label_distribution_error", "empty_pairs", "unavoidable_empty_pairs", "problem_cases"),
}


def _declare(root: Path) -> dict[str, dict[str, Key]]:
    """Return the keys of each table."""
    files = {"files": Key(REQUIRED, partial(find_files, root))}
    lists = dict.fromkeys(("labels", "nominal", "dimensions", "exclude"), Key(is_list=True, optional=True))
    datasets = files | keys_of(READ_OPTIONS, "sparse_labels") | lists
    inputs = Key(read=partial(_read_inputs, root, datasets), optional=True)
    targets = Key([], read_targets, is_list=True)
    generate = keys_of(SETTINGS, "X") | {"targets": targets}
    duellist = Key(REQUIRED, verbatim)
    operators = {alias: Key(read=partial(read_operator, alias), optional=True) for alias in NAMED}
    return {
        "generate": {"inputs": inputs} | generate,
        "vary": {name: replace(generate[name], default=None) for name in VARIED},
        "duel": {"winner": duellist, "loser": duellist, "duel_score": Key("micro_f1")} | generate,
        "twin": {"inputs": inputs} | keys_of(TWIN_SETTINGS, "X") | {"targets": targets, "difficulty": Key(False)},
        "search": keys_of(SEARCH_SETTINGS, "map", "checkpoint", *NAMED.keys() - {"refine"})
        | {"penalties": Key(read=read_penalties, optional=True)}
        | operators,
        "datasets": datasets,
        "split": {
            "method": Key("balanced"),
            "n_splits": Key(optional=True),
            "n_repeats": Key(1),
            "test_size": Key(read=verbatim, optional=True),  # 1 is a row, and 1.0 would be all of them
        },
        "evaluate": OPTIONS | {"learners": Key(REQUIRED, read_learner), "scores": Key({}, read_scores, is_list=True)},
    }


@dataclass
class Spec:
    name: str  # for messages
    content: Values
    text: str | None
    root: Path  # relative paths, and the user's modules, start here
    defaults: Defaults

    def __post_init__(self) -> None:
        self.generations: list[Generation] = []
        self.code: dict[str, tuple[Source, ...]] = {}  # the files behind each reference
        self.packages: set[str] = set()  # the installed ones that those import

    def read(self) -> None:
        """Check every table, and set the choices that they hold."""
        self._keys = _declare(self.root)
        self._check_outline()
        self.seed = check_integer("seed", normal(self.content.get("seed", 0)), 0)
        self.repeats = check_integer("repeats", normal(self.content.get("repeats", 1)), 1, MAX_ROWS)
        self._read_generations()
        files = self._read("datasets", partial(choose_file, self.root))
        self.files = list({file.columns["dataset_id"]: file for file in files}.values())
        label_files(self.files + [file for each in self.generations for file in each.files.values()])
        self.splits = list({spell(each.identity): each for each in self._read("split", choose_split)}.values())
        self.learners = label_learners(self._read("evaluate", partial(choose_learner, self.defaults)))
        n_datasets = len(self.generations) + len(self.files) * max(len(self.splits), 1)
        check_size(n_datasets * max(len(self.learners), 1) * self.repeats)
        self._check_learners()
        self._trace_code()
        del self._keys  # they hold functions that cannot leave this process

    def choices(self) -> list[Choice]:
        generating = [choice for each in self.generations for choice in (each.data, each.search)]
        return generating + self.files + self.splits + self.learners

    def axes(self) -> dict[str, list[Any]]:
        """Return the values of each setting that has several."""
        values: dict[str, Values] = {"repeat": {str(repeat): repeat for repeat in range(self.repeats)}}
        for choice in self.choices():
            for name, value in choice.columns.items():
                values.setdefault(name, {})[repr(value)] = value
        labels = ("dataset_id", "dataset", "search")
        return {name: list(each.values()) for name, each in values.items() if len(each) > 1 and name not in labels}

    def _check_outline(self) -> None:
        check_keys(self.content, [*_AT_THE_TOP, *self._keys])
        if not self.content.keys() & {"generate", "duel", "twin", "datasets"}:
            raise ValueError(
                "there is nothing to run; add a [generate] table, or a [twin] or [datasets] table with files"
            )
        for table, needed in _APPLIES_TO.items():
            if table in self.content and not self.content.keys() & needed:
                raise ValueError(f"[{table}] applies only to [{'] or ['.join(needed)}]; add that, or remove [{table}]")

    def _read(self, name: str, choose: Callable[[Values, Values], Iterable[_Chosen]]) -> list[_Chosen]:
        """Return the union of the grids of a table that may be repeated."""
        tables = as_list(self.content.get(name, {})) if name in self.content or name == "search" else []
        if self.content.get(name) == [] or not all(isinstance(table, dict) for table in tables):
            raise ValueError(f"{name} must be a table, [{name}], or several, [[{name}]], got {spell(tables)}")
        chosen: list[_Chosen] = []
        for number, table in enumerate(tables, 1):
            with within(f"[{name}]" if len(tables) == 1 else f"[[{name}]] number {number}"):
                for key in table.keys() & _AT_THE_TOP:
                    raise ValueError(f"{key} belongs at the top of the spec, above the first table")
                if "X" in table:
                    raise ValueError("a spec cannot hold X itself; save it, and name the file, as in inputs = 'X.npy'")
                chosen += _choose(table, self._keys[name], choose)
        return chosen

    def _read_generations(self) -> None:
        @cache
        def searches_for(challenge: str | None) -> list[tuple[Choice, Search]]:
            searches = self._read("search", partial(choose_search, self.defaults, challenge))
            named = {name for table in as_list(self.content.get("search", [])) for name in table}
            return [(each, load_search(each.arguments)) for each in label_searches(searches, named)]

        searches_for(None)  # so that a mistake in them is not blamed on another table
        choose = partial(choose_generations, self.defaults, searches_for)
        generations = self._read("generate", partial(choose, self._read("vary", _choose_variation)))
        generations += self._read("duel", partial(choose, []))
        own, reading = self._keys["twin"], self._keys["datasets"]
        self._keys["twin"] = reading | own

        def choose_twins(given: Values, usual: Values) -> Iterator[Generation]:
            (original,) = choose_file(self.root, {name: given.pop(name) for name in reading if name in given}, usual)
            return choose([], given | {"original": original}, {name: usual[name] for name in own})

        generations += self._read("twin", choose_twins)
        distinct = {
            (spell([each.data.identity, each.search.identity]), each.data.sources): each for each in generations
        }
        self.generations = list(distinct.values())

    def _check_learners(self) -> None:
        if self.learners and not all(each.derived["test_rows"] for each in self.generations):
            raise ValueError("n_test = 0 leaves no rows to score the learners on")
        if not all(each.derived["validation_rows"] for each in self.generations):
            for learner in self.learners:
                check_needs_no_tuning(learner)
        scores = [learner.arguments.get("scores", {}) for learner in self.learners]
        for name in {name for each in scores for name in each if each[name]}:  # the user's own
            columns = [measures.describe(Dataset(np.eye(2), np.eye(2))), *(each.columns for each in self.choices())]
            is_derived = name.partition("_")[0] in SPLITS or name.endswith(("_seconds", "_bound"))
            if is_derived or name in _RESERVED.union(*columns):
                raise ValueError(f"results.csv keeps the name {name!r} for itself; give the score another")

    def _trace_code(self) -> None:
        with within("depends"):
            paths = [
                path for entry in as_list(self.content.get("depends", [])) for path in find_files(self.root, entry)
            ]
        depends = [source_at(os.path.relpath(path, self.root), path) for path in paths]
        for reference in {reference for choice in self.choices() for reference in choice.references}:
            modules, packages = trace(reference)
            self.code[reference] = (*modules, *depends)
            self.packages |= packages


def _choose(
    table: Values, keys: dict[str, Key], choose: Callable[[Values, Values], Iterable[_Chosen]]
) -> Iterator[_Chosen]:
    """Call `choose` with each point of the table's grid and the keys' defaults, and say at which point one fails."""
    usual = {name: key.default for name, key in keys.items()}
    for given in expand(table, keys):
        try:
            yield from choose(dict(given), usual)
        except ValueError as error:
            place = [
                f"{name}={value.identity.get('file', value.columns.get(name)) if isinstance(value, Choice) else value}"
                for name, value in given.items()
                if (isinstance(table[name], list) and name != "learners") or name in ("files", "inputs")
            ]
            raise ValueError(f"{error} (at {', '.join(place)})" if place else error) from None


def _read_inputs(root: Path, keys: dict[str, Key], entry: Any) -> Iterator[Choice]:
    return _choose(entry if isinstance(entry, dict) else {"files": entry}, keys, partial(choose_file, root))


def _choose_variation(given: Values, _usual: Values) -> Iterator[Values]:
    changes = {name: value for name, value in given.items() if value != []}
    if not changes:
        raise ValueError("name a target and its values, as in dependency = [0.1, 0.2, 0.3]")
    yield changes


def read_spec(source: PathLike | Mapping[str, Any], defaults: Defaults) -> Spec:
    if not isinstance(source, Mapping | str | os.PathLike):
        raise ValueError(f"spec must be the path of a TOML file, or a dict, got {source!r}")
    name, text, root = "the spec", None, Path.cwd()
    if not isinstance(source, Mapping):
        path = check_path("spec", source)
        name, root = str(path), path.absolute().parent
        try:
            text = path.read_text(encoding="utf-8-sig")
            source = tomllib.loads(text)
        except OSError as error:
            raise ValueError(f"{path}: the spec cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise ValueError(f"{path}: this is not valid TOML in UTF-8: {error}") from None
    with within(name):
        spec = Spec(name, _as_json(source), text, root, defaults)
        if not REFERENCE.search(json.dumps(spec.content, ensure_ascii=False)):
            try:
                spec.read()
            finally:
                read_once.cache_clear()  # the files may have changed by the next call
            return spec
        # This process may hold an older version of the user's modules.
        with choose_workers().start() as executor:
            try:
                spec, messages = executor.submit(_read_with_user_code, spec).result()
            except WorkerDiedError as error:
                raise ValueError(f"one of the modules that it names does not import: {error}") from None
    for message in messages:
        warnings.warn(message, stacklevel=4)
    return spec


def _read_with_user_code(spec: Spec) -> tuple[Spec, list[str]]:
    look_in(str(spec.root))
    with warnings.catch_warnings(record=True) as caught:
        spec.read()
    return spec, [str(each.message) for each in caught]


def _as_json(value: Any) -> Any:
    return plain_json(value, _as_text, key=_as_key, strict=False)  # a learner's parameter may be inf


def _as_key(key: Any) -> str:
    plain = _as_json(key)
    if type(plain) not in (str, int):
        raise ValueError(f"the keys of a table must be text or whole numbers, got {plain!r}")
    return str(plain)


def _as_text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if callable(value):
        return reference_to(value)
    raise ValueError(
        f"{value!r:.80} is not a number, text, list, table or function; give an object such as an estimator as "
        "{'factory': its class, 'params': {...}}"
    )
