"""Logbooks, benchmarks and experiments, as frames like those of `Results.curves`: one for each search."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from deap import tools

from ..generator import Benchmark
from ._sources import is_experiment, opened_benchmark

Groups = dict[Hashable, list[pd.DataFrame]]  # the curves under each name of the legend; None is no name
_COLUMNS = ("search", "dataset_id", "run", "stage", "spent", "best_loss")


def group_curves(source: Any, x: str, statistic: str, chapter: str | None) -> tuple[Groups, set[str]]:
    """Return the searches' curves, and their recipes as far as those are known."""
    recipes = set()
    if is_experiment(source):
        recipes = set(source.table.get("recipe", pd.Series()).dropna())
        source = source.curves()
    if isinstance(source, pd.DataFrame):
        if (x, statistic, chapter) != ("evaluations", "min", None):
            raise ValueError("an experiment's curves hold only the best loss by evaluations; draw its benchmarks")
        if source.empty or set(_COLUMNS).difference(source):
            raise ValueError(f"there is no finished search to draw: curves need rows, and the columns {_COLUMNS}")
        searches = source.groupby("search", sort=False)
        return {name: [curve for _, curve in rows.groupby("dataset_id")] for name, rows in searches}, recipes
    groups = Groups()
    for name, group in (source if isinstance(source, Mapping) else {None: source}).items():
        listed = group if type(group) in (list, tuple) and group else [group]  # a Logbook is a list too
        members = [opened_benchmark(each, "logbook") for each in listed]
        groups[name] = [_curve(getattr(each, "logbook", each), x, statistic, chapter) for each in members]
        recipes |= {each.report["settings"]["search"]["recipe"] for each in members if isinstance(each, Benchmark)}
    return groups, recipes


def _curve(logbook: object, x: str, statistic: str, chapter: str | None) -> pd.DataFrame:
    if not isinstance(logbook, tools.Logbook):
        raise ValueError(f"a search must be a Benchmark or a DEAP Logbook, got {type(logbook).__name__}")
    if not logbook:
        raise ValueError("the logbook has no records")
    numbers = _numbers(logbook if chapter is None else logbook.chapters.get(chapter, []))
    if statistic not in numbers:
        raise ValueError(
            f"the logbook has no {statistic!r} with one number in each generation and chapter={chapter!r}, only "
            f"{list(numbers)}; its chapters are {list(logbook.chapters)}. Name one with "
            "statistic= and chapter=, or run the search with stats=, and a statistic for each objective"
        )
    fields = pd.DataFrame(list(logbook))
    curve = fields.reindex(columns=["stage", "run", "nevals", "nmoves", "gen"]).fillna(0)
    if x == "generations":
        # Each run counts from 0, so those of several are counted on from the last.
        spent = curve["gen"] if curve["gen"].is_unique else curve.index
    elif "nevals" in fields:
        spent = (curve["nevals"] + curve["nmoves"]).cumsum()
    else:
        raise ValueError("the logbook has no 'nevals' to count evaluations by; pass x='generations'")
    return curve.join(numbers.filter(["avg"])).assign(spent=spent, best_loss=numbers[statistic])


def _numbers(records: list[dict[str, Any]]) -> pd.DataFrame:
    """Return the fields that hold one number in a record, bare or as a fitness's tuple."""
    return pd.DataFrame(list(records)).map(_only_number).dropna(axis=1, how="all")


def _only_number(cell: Any) -> float:
    values = np.asarray(cell, dtype=object).ravel()
    return float(values[0]) if len(values) == 1 and isinstance(values[0], Real) else np.nan
