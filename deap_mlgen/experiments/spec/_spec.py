"""A spec as the choices that its tables hold.

The module of each table's subject turns a point of its grid into a `Choice`. It does so by making what a task will
make, which finds every mistake that needs no work.
"""

import os
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from ... import measures
from ..._common.checks import check_integer
from ...datasets import SPLITS, Dataset
from ...generator import Search
from ._data_files import choose_file, choose_split, find_files, label_files
from ._defaults import Defaults
from ._grid import MAX_ROWS, Choice, Values, as_list, check_size, normal, spell
from ._imports import trace
from ._learners import check_needs_no_tuning, choose_learner, label_learners
from ._problems import Generation, choose_generations, choose_variation
from ._searches import choose_search, label_searches, load_search
from ._sources import Source, source_at
from ._suites import choose_problems
from ._tables import Tables

# The columns of results.csv that are neither settings nor measures of a file.
_RESERVED = {
    "hamming_loss_regret",
    "subset_accuracy_regret",
    "example_f1_regret",
    "log_loss_regret",
    "brier_regret",
    "dataset_id",
    "problem_id",
    "repeat",
    "seed",
    "status",
    "error",
    "tasks",
    "params",
    "fold",
    "n_test",
    "converged",
    "best_loss",
    "generations",
    "evaluations",
    "moves",
    "setting",
    "problem",
    "size_error",
    "label_distribution_error",
    "empty_pairs",
    "unavoidable_empty_pairs",
    "problem_cases",
}


class Spec:
    """A spec that has been checked.

    Attributes:
        text: that of its file, if it has one.
        root: where relative paths, and the user's modules, start.
        code: the files behind each reference to the user's code.
        packages: the installed ones that those files import.
    """

    def __init__(self, content: Values, text: str | None, root: Path, defaults: Defaults) -> None:
        self.content, self.text, self.root, self.defaults = content, text, root, defaults
        tables = Tables(content, root)
        self.seed = check_integer("seed", normal(content.get("seed", 0)), 0)
        self.repeats = check_integer("repeats", normal(content.get("repeats", 1)), 1, MAX_ROWS)
        self.generations = _read_generations(tables, root, defaults)
        files = tables.read("datasets", partial(choose_file, root))
        self.files = list({file.columns["dataset_id"]: file for file in files}.values())
        label_files(self.files + [file for each in self.generations for file in each.files.values()])
        self.suite = list({spell(each.identity): each for each in tables.read("suite", choose_problems)}.values())
        self.splits = list({spell(each.identity): each for each in tables.read("split", choose_split)}.values())
        self.learners = label_learners(tables.read("evaluate", partial(choose_learner, defaults)))
        n_datasets = len(self.generations) + len(self.suite) + len(self.files) * max(len(self.splits), 1)
        check_size(n_datasets * max(len(self.learners), 1) * self.repeats)
        self._check_learners()
        self.code: dict[str, list[Source]] = {}
        self.packages: set[str] = set()
        self._trace_code()

    def choices(self) -> list[Choice]:
        generating = [choice for each in self.generations for choice in (each.data, each.search)]
        return generating + self.files + self.suite + self.splits + self.learners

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
        paths = [path for entry in as_list(self.content.get("depends", [])) for path in find_files(self.root, entry)]
        depends = [source_at(os.path.relpath(path, self.root), path) for path in paths]
        for reference in {reference for choice in self.choices() for reference in choice.references}:
            modules, packages = trace(reference)
            self.code[reference] = modules + depends
            self.packages |= packages


def _read_generations(tables: Tables, root: Path, defaults: Defaults) -> list[Generation]:
    @cache
    def searches_for(challenge: str | None) -> list[tuple[Choice, Search]]:
        searches = tables.read("search", partial(choose_search, defaults, challenge))
        named = set().union(*as_list(tables.content["search"]))
        return [(each, load_search(each.arguments)) for each in label_searches(searches, named)]

    choose = partial(choose_generations, defaults, searches_for)

    def choose_twins(given: Values, usual: Values) -> Iterator[Generation]:
        reading = tables.keys["datasets"]
        (given["original"],) = choose_file(root, {name: given.pop(name) for name in reading if name in given}, usual)
        return choose([], given, {name: usual[name] for name in usual if name not in reading})

    searches_for(None)  # so that a mistake in them is not blamed on another table
    generations = [
        *tables.read("generate", partial(choose, tables.read("vary", choose_variation))),
        *tables.read("duel", partial(choose, [])),
        *tables.read("twin", choose_twins),
    ]
    distinct = {(spell([each.data.identity, each.search.identity]), each.data.sources): each for each in generations}
    return list(distinct.values())
