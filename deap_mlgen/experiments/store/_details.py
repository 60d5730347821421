"""What is stored of a search beside its columns, so that a study need not open every dataset."""

from typing import Any

from ...datasets import SPLITS
from ...generator import Benchmark

CURVE = ("run", "stage", "generation", "evaluations", "moves", "best_loss")
_MEASURES = ("cardinality", "dependency", "mean_ir", "unlabeled_share", "count_error", "correlation_error")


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
    """Return the measures of each split, after any noise, for results.csv."""
    columns: dict[str, Any] = {}
    for split in SPLITS:
        entry = report["splits"][split]
        entry = entry | _count_error(entry, report["target"].get("label_frequencies"))
        columns |= {f"{split}_{name}": entry[name] for name in _MEASURES if name in entry}
    return columns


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
        | _count_error(entry, report["target"].get("label_frequencies"))
        for split, noisy, entry in [*entries, ("fresh", False, report["fresh"])]
    ]
