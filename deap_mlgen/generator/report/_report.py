"""The report. Every figure is measured on a finished matrix by plain NumPy; none is taken from the search."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import measures
from ..._random import Stream, stream
from ...evolution import GUARDS, MEAN_IR_TOLERANCE, Penalty, count_unlabeled
from ...measures import label_counts
from .._aims import guards_for
from .._request import Request
from .._search import Search, tolerance_of
from ._likeness import measure_likeness

REPORT_VERSION = 1
_MEASURES = ("cardinality", "density", "dependency", "chance_dependency", "mean_ir", "unlabeled_share")
_GUARD_WORDS: dict[Penalty, str] = dict(
    zip(GUARDS, ("constant", "repeated", "on more than 90% of the rows"), strict=True)
)


def state_targets(request: Request, search: Search) -> dict[str, Any]:
    """Return the report's `target` and `tolerance`. A twin's two measures are its original's, and not judged."""
    target: dict[str, Any] = {"cardinality": request.cardinality, "dependency": request.dependency}
    tolerance: dict[str, Any] = dict(zip(target, tolerance_of(search), strict=True))
    if request.original is not None:
        tolerance = dict.fromkeys(tolerance)
    if request.mean_ir is not None:
        target["mean_ir"], tolerance["mean_ir"] = request.mean_ir, MEAN_IR_TOLERANCE * request.mean_ir
    if request.wanted_frequencies is not None:
        target["label_frequencies"] = list(request.wanted_frequencies)
        tolerance["label_frequencies"] = 1 / request.n_train
    return {"target": target, "tolerance": tolerance}


def measure(Y: np.ndarray, request: Request, seed: int, key: Stream) -> dict[str, Any]:
    """Return one matrix's entry. A measure that is undefined, as on no rows, is None."""
    entry = _measure(Y, request.signed, stream(seed, Stream.CHANCE, key))
    return entry if request.original is None else entry | measure_likeness(Y, request.original)


def _measure(Y: np.ndarray, signed: bool, chance_source: np.random.Generator) -> dict[str, Any]:
    n_rows, n_unlabeled = len(Y), count_unlabeled(Y)
    entry: dict[str, Any] = {"n_rows": n_rows, **dict.fromkeys(_MEASURES), "unlabeled_rows": n_unlabeled}
    entry |= {guard.__name__: round(guard(Y) * Y.shape[1]) if n_rows else None for guard in GUARDS}
    if not n_rows:
        return entry | {"label_frequencies": None}
    mean_ir = measures.mean_ir(Y)
    return entry | {
        "cardinality": measures.cardinality(Y),
        "density": measures.density(Y),
        "dependency": measures.dependency(Y, signed=signed),
        "chance_dependency": measures.chance_dependency(Y, signed=signed, random_state=chance_source),
        "mean_ir": None if math.isnan(mean_ir) else mean_ir,
        "unlabeled_share": n_unlabeled / n_rows,
        "label_frequencies": (label_counts(Y) / n_rows).tolist(),
    }


def find_misses(clean: Mapping[str, Mapping[str, Any]], request: Request, search: Search) -> list[str]:
    """Return a phrase for each way in which the noise-free splits are not on target."""
    misses = []
    splits = {split: entry for split, entry in clean.items() if entry["n_rows"]}
    for name, tolerance in zip(("cardinality", "dependency"), tolerance_of(search), strict=True):
        target = getattr(request, name)
        if request.original is None and any(abs(entry[name] - target) > tolerance for entry in splits.values()):
            actual = ", ".join(f"{entry[name]:.4f} on {split}" for split, entry in splits.items())
            misses.append(f"{name} should be {target} within {tolerance}, and is {actual}")
    misses += _imbalance_misses(clean["train"], request)
    for guard in guards_for(search, request):
        if count := clean["train"][guard.__name__]:
            word = _GUARD_WORDS[guard]
            misses.append(f"{count} of the {request.n_labels} training labels {'is' if count == 1 else 'are'} {word}")
    if not request.allow_unlabeled and (count := sum(entry["unlabeled_rows"] for entry in splits.values())):
        misses.append(f"no label could be found for {count} of the rows")
    return misses


def _imbalance_misses(train: Mapping[str, Any], request: Request) -> list[str]:
    if (target := request.mean_ir) is not None:
        if train["mean_ir"] is None or abs(train["mean_ir"] - target) > MEAN_IR_TOLERANCE * target:
            actual = "undefined" if train["mean_ir"] is None else f"{train['mean_ir']:.4f}"
            return [f"mean_ir should be {target} within {MEAN_IR_TOLERANCE:.0%}, and is {actual} on train"]
    elif request.wanted_frequencies is not None:
        rows_off = np.abs(np.subtract(train["label_frequencies"], request.wanted_frequencies)) * train["n_rows"]
        if count := np.count_nonzero(rows_off > 1 + 1e-6):
            return [
                f"each label's count on train should be within a row of its frequency, and {count} of the "
                f"{request.n_labels} {'is' if count == 1 else 'are'} off by up to {rows_off.max():.1f} rows"
            ]
    return []
