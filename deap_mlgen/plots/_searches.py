"""Logbooks, benchmarks and an experiment's curves, as runs that can be drawn."""

from collections.abc import Mapping
from itertools import groupby
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from deap import tools

from ..generator import Benchmark
from ._sources import is_experiment, opened_benchmark


class Run(NamedTuple):
    """One call of `evolve`. The loss starts afresh with each, so no line joins two of them."""

    stage: int
    x: np.ndarray
    statistics: dict[str, np.ndarray]


Groups = dict[Any, list[list[Run]]]  # the runs of each search, under the name that the legend shows; None is no name


def group_searches(source: Any, x: str, statistic: str, chapter: str | None) -> tuple[Groups, set[str]]:
    """Return the searches, and their recipes as far as those are known."""
    if hasattr(source, "groupby") or is_experiment(source):
        if (x, statistic, chapter) != ("evaluations", "min", None):
            raise ValueError("an experiment's curves hold only the best loss by evaluations; draw its benchmarks")
        if is_experiment(source):
            return _from_curves(source.curves()), set(source.table["recipe"].dropna())
        return _from_curves(source), set()
    groups, recipes = Groups(), set()
    for name, group in (source if isinstance(source, Mapping) else {None: source}).items():
        listed = group if type(group) in (list, tuple) and group else [group]  # a Logbook is a list too
        members = [opened_benchmark(each, "logbook") for each in listed]
        groups[name] = [_from_logbook(each, x, statistic, chapter) for each in members]
        recipes |= {each.report["settings"]["search"]["recipe"] for each in members if isinstance(each, Benchmark)}
    return groups, recipes


def _from_logbook(source: Any, x: str, statistic: str, chapter: str | None) -> list[Run]:
    logbook = source.logbook if isinstance(source, Benchmark) else source
    if not isinstance(logbook, tools.Logbook):
        raise ValueError(f"a search must be a Benchmark or a DEAP Logbook, got {type(source).__name__}")
    if not logbook:
        raise ValueError("the logbook has no records")
    chapters = f"; its chapters are {', '.join(map(repr, logbook.chapters))}" if logbook.chapters else ""
    if chapter is not None and chapter not in logbook.chapters:
        raise ValueError(f"the logbook has no chapter {chapter!r}{chapters}")
    records = logbook if chapter is None else logbook.chapters[chapter]
    if statistic not in records[0]:
        raise ValueError(
            f"the logbook has no statistic {statistic!r}, only {', '.join(map(repr, records[0]))}{chapters}. "
            "Name one with statistic= and chapter=, or run the search with stats="
        )
    if (values := _numbers(records, statistic)) is None:
        raise ValueError(
            f"the logbook's {statistic!r} must be one number in each generation, got {records[0][statistic]!r} first; "
            "with several objectives, record a statistic for each"
        )
    statistics = {statistic: values}
    if statistic in ("min", "max") and (mean := _numbers(records, "avg")) is not None:
        statistics["avg"] = mean
    places, runs, start = _places(logbook, x), [], 0
    for (_, stage), members in groupby((record.get("run", 0), record.get("stage", 0)) for record in logbook):
        part = slice(start, start := start + len(list(members)))
        runs.append(Run(stage, places[part], {name: column[part] for name, column in statistics.items()}))
    return runs


def _numbers(records: tools.Logbook, name: str) -> np.ndarray | None:
    cells = [np.ravel(record.get(name)) for record in records]
    if all(len(cell) == 1 and isinstance(cell[0], Real) for cell in cells):
        return np.concatenate(cells).astype(float)
    return None


def _places(logbook: tools.Logbook, x: str) -> np.ndarray:
    if x == "generations":
        generations = _numbers(logbook, "gen")
        # Each run counts from 0, so those of several are counted on from the last.
        rising = generations is not None and (np.diff(generations) > 0).all()
        return generations if generations is not None and rising else np.arange(len(logbook))
    if (evaluations := _numbers(logbook, "nevals")) is None:
        raise ValueError("the logbook has no 'nevals' to count evaluations by; pass x='generations'")
    return np.cumsum(evaluations + [record.get("nmoves", 0) for record in logbook])


def _from_curves(curves: Any) -> Groups:
    needed = ("search", "dataset_id", "run", "stage", "spent", "best_loss")
    if curves.empty or not set(needed) <= set(curves.columns):
        raise ValueError(f"there is no finished search to draw: curves need rows, and the columns {', '.join(needed)}")
    return {
        name: [
            [
                Run(run["stage"].iloc[0], run["spent"].to_numpy(), {"min": run["best_loss"].to_numpy(float)})
                for _, run in search.groupby("run")
            ]
            for _, search in searches.groupby("dataset_id", sort=False)
        ]
        for name, searches in curves.groupby("search", sort=False)
    }
