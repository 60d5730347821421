"""What is stored of a search beside its columns, so that a study need not open every dataset."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._common.checks import within
from ...datasets import SPLITS
from ...evolution import DEFAULT_TOLERANCE, MEAN_IR_TOLERANCE
from ...generator import CARDINALITY_SHARE, Benchmark

CURVE = ("run", "stage", "generation", "evaluations", "moves", "best_loss")
_MEASURES = ("cardinality", "dependency", "mean_ir", "unlabeled_share", "count_error", "correlation_error")
_SUMMARIZED = ("frequencies", "correlations")  # as count_error and correlation_error
# A search's own tolerance is a setting in which searches may differ, so it cannot be the scale of their errors.
_USUAL_TOLERANCES: dict[str, float] = dict(zip(("cardinality", "dependency"), DEFAULT_TOLERANCE, strict=True))


def curve_of(benchmark: Benchmark) -> list[list[Any]]:
    """Return the values of `CURVE` at each improvement and at each run's end."""
    points: list[list[Any]] = []
    evaluations = moves = 0
    records = list(benchmark.logbook)
    for record, following in zip(records, [*records[1:], None], strict=True):
        evaluations, moves = evaluations + record["nevals"], moves + record["nmoves"]
        improved = not points or points[-1][0] != record["run"] or record["min"] < points[-1][-1]
        if improved or following is None or following["run"] != record["run"]:
            best = float(record["min"]) if improved else points[-1][-1]
            points.append([record["run"], record["stage"], record["gen"], int(evaluations), int(moves), best])
    return points


def measure_columns(report: dict[str, Any]) -> dict[str, Any]:
    """Return the measures of each split, after any noise, and what the other targets reached before it."""
    columns: dict[str, Any] = {}
    for split in SPLITS:
        entry = report["splits"][split]
        entry = entry | _count_error(entry, report["targets"].get("frequencies", {}).get("value"))
        columns |= {f"{split}_{name}": entry[name] for name in _MEASURES if name in entry}
    for name, target in report["targets"].items():
        splits = [split for split in target["reached"] if split in SPLITS or split in target["judged_on"]]
        if name not in _SUMMARIZED and not name.startswith("lost_"):
            for split in splits:
                columns.setdefault(f"{split}_{name}", target["reached"][split])
    return columns


def target_error(report: dict[str, Any]) -> float:
    """Return the worst error of any target, in tolerances: up to 1 is on target."""
    errors = [0.0]
    for name, target in report["targets"].items():
        scale = _USUAL_TOLERANCES.get(name, target["tolerance"])
        if name == "cardinality" and "fresh" in target["judged_on"] and target["value"]:
            scale = CARDINALITY_SHARE * target["value"]
        for split in target["judged_on"] if name != "correlations" else ():  # a twin's have a criterion of their own
            if (reached := target["reached"][split]) is not None:
                gaps = np.abs(np.subtract(reached, target["value"]))
                for gap, tolerance, unit in np.broadcast(gaps, target["tolerance"], scale):
                    under_cap = target["met"] and not within(gap, tolerance)  # a cap is met far below its value too
                    errors.append(0.0 if under_cap else float(_in_tolerances(gap, unit)))
    return max(errors)


def earlier_target_error(settings: Mapping[str, Any], measures: list[dict[str, Any]]) -> float:
    """Return the same for a result of release 0.1.0, which stored only the measures of its splits."""
    report: dict[str, Any] = {}
    clean = {entry["split"]: entry for entry in measures if not entry["noisy"] and entry["split"] in SPLITS}
    asked = {
        name: settings[name] for name in ("cardinality", "dependency") if "correlation_error" not in clean["train"]
    }
    tolerances = _USUAL_TOLERANCES | {"count_error": 1}
    if (mean_ir := settings.get("mean_ir", math.nan)) >= 1:
        asked["mean_ir"], tolerances["mean_ir"] = mean_ir, MEAN_IR_TOLERANCE * mean_ir
    for name, value in (asked | {"count_error": 0}).items():
        judged = SPLITS if name in _USUAL_TOLERANCES else SPLITS[:1]
        reached = {split: clean[split].get(name) for split in judged}
        report[name] = {
            "value": value,
            "tolerance": tolerances[name],
            "met": False,
            "judged_on": judged,
            "reached": reached,
        }
    return target_error({"targets": report})


def _in_tolerances(gap: float, tolerance: float) -> float:
    if within(gap, tolerance):
        return min(gap / tolerance, 1.0) if tolerance else 0.0
    return gap / tolerance if tolerance else 1 + gap


def _count_error(entry: dict[str, Any], wanted: list[float] | None) -> dict[str, float | None]:
    """Return by how many rows the worst label misses its frequency, if frequencies were asked for."""
    if wanted is None:
        return {}
    if not entry["n_rows"]:
        return {"count_error": None}
    worst = max(abs(found - share) for found, share in zip(entry["label_frequencies"], wanted, strict=True))
    return {"count_error": round(worst * entry["n_rows"], 6)}


def measures_of(report: dict[str, Any]) -> list[dict[str, Any]]:
    entries = [(split, "clean" in entry, entry) for split, entry in report["splits"].items()]
    entries += [(split, False, entry["clean"]) for split, noisy, entry in entries if noisy]
    return [
        {"split": split, "noisy": noisy}
        | {name: value for name, value in entry.items() if name not in ("clean", "label_frequencies")}
        | _count_error(entry, report["targets"].get("frequencies", {}).get("value"))
        for split, noisy, entry in [*entries, ("fresh", False, report["fresh"])]
    ]
