"""What is stored of a search beside its columns, so that a study need not open every dataset."""

import math
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from ..._common.checks import within
from ...datasets import SPLITS
from ...generator import Benchmark
from ..spec._grid import Values

CURVE = ("run", "stage", "generation", "evaluations", "moves", "best_loss")
_MEASURES = ("cardinality", "dependency", "mean_ir", "unlabeled_share", "count_error", "correlation_error")
_SUMMARIZED = ("frequencies", "correlations")  # as count_error and correlation_error


def describe_benchmark(benchmark: Benchmark) -> tuple[Values, Values]:
    """Return its columns of results.csv, and its details."""
    report = benchmark.report
    curve = _curve(benchmark)
    measures = _measures(report)
    columns = {
        f"{entry['split']}_{name}": entry[name]
        for entry in measures[: len(SPLITS)]
        for name in _MEASURES
        if name in entry
    }
    for name, target in report["targets"].items():  # what the other targets reached, before any noise
        for split, reached in target["reached"].items():
            if split in (*SPLITS, *target["judged_on"]) and not name.startswith(_SUMMARIZED):
                columns.setdefault(f"{split}_{name}", reached)
    columns["fresh_dependency"] = report["fresh"]["dependency"]  # it is no target where it follows a varied jitter
    columns |= bound_columns(benchmark.bounds) | _challenge_columns(report)
    columns.update(converged=benchmark.converged, best_loss=curve[-1][-1])
    columns |= {name: report["effort"][name] for name in ("generations", "evaluations", "moves")}
    return columns, {"measures": measures, "curve": curve, "target_error": _target_error(benchmark)}


def bound_columns(bounds: dict[str, float] | None) -> Values:
    return {f"{score}_bound": value for score, value in (bounds or {}).items()}


def _curve(benchmark: Benchmark) -> list[list[Any]]:
    """Return the values of `CURVE` at each improvement and at each run's end."""
    points: list[list[Any]] = []
    evaluations = moves = 0
    for run, group in groupby(benchmark.logbook, itemgetter("run")):
        records = list(group)
        best = math.inf
        for record in records:
            evaluations += int(record["nevals"])
            moves += int(record["nmoves"])
            if record["min"] < best or record is records[-1]:
                best = min(best, float(record["min"]))
                points.append([run, record["stage"], record["gen"], evaluations, moves, best])
    return points


def _measures(report: Values) -> list[Values]:
    """Return the measures of each split as it is delivered, then of a noisy one's clean labels, and of new rows."""
    splits = report["splits"]
    entries = [(split, splits[split]) for split in SPLITS]
    entries += [(split, entry["clean"]) for split, entry in entries if "clean" in entry]
    measures = []
    for split, entry in [*entries, ("fresh", report["fresh"])]:
        row = {"split": split, "noisy": "clean" in entry} | entry
        row.pop("clean", None)
        shares = row.pop("label_frequencies")
        if "frequencies" in report["targets"]:  # by how many rows the worst label misses
            wanted = report["targets"]["frequencies"]["value"]
            row["count_error"] = shares and round(np.abs(np.subtract(shares, wanted)).max() * row["n_rows"], 6)
        measures.append(row)
    return measures


def _challenge_columns(report: Values) -> Values:
    columns = {}
    if "chosen" in report:
        columns["chosen"] = report["chosen"]["summary"]
    if "duel" in report:
        duel = report["duel"]
        low, high = duel["interval"]
        columns.update(duel_gap=duel["gap"], duel_low=low, duel_high=high, duel_confirmed=duel["confirmed"])
    if "difficulty" in report:
        scores = report["difficulty"]
        columns["difficulty_error"] = np.abs(np.subtract(scores["original"], scores["twin"])).max()
    return columns


def _target_error(benchmark: Benchmark) -> float:
    """Return the worst error of any target, in tolerances: up to 1 is on target."""
    # Searches may differ in their own tolerances, so those cannot be the scale of their errors.
    targets = replace(benchmark.settings, tolerance=None).all_targets() if benchmark.settings else []
    usual = {target.name: target.tolerance for target in targets if target.name in ("cardinality", "dependency")}
    errors = [0.0]
    for name, target in benchmark.report["targets"].items():
        scale = usual.get(name, target["tolerance"])
        for reached in map(target["reached"].get, target["judged_on"]):
            if reached is not None and name != "correlations":  # a twin's have a criterion of their own
                gaps = np.abs(np.subtract(reached, target["value"]))
                for gap, tolerance, unit in np.broadcast(gaps, target["tolerance"], scale):
                    if within(gap, tolerance) or not target["met"]:  # a cap is met far below its value too
                        errors.append(in_tolerances(gap, unit))
    return float(max(errors))


def in_tolerances(gap: float, tolerance: float) -> float:
    if within(gap, tolerance):
        return min(gap / tolerance, 1.0) if tolerance else 0.0
    return gap / tolerance if tolerance else 1 + gap
