"""The report. Every figure is measured on a finished matrix by plain NumPy; none is taken from the search."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import measures
from ..evolution._fitness import GUARDS, Penalty, count_unlabeled
from ..measures._basic import label_counts
from ._request import Request
from ._search import Search, guards_of, tolerance_of

REPORT_VERSION = 1
_MEASURES = ("cardinality", "density", "dependency", "chance_dependency", "mean_ir", "unlabeled_share")
_GUARD_WORDS: dict[Penalty, str] = dict(
    zip(GUARDS, ("constant", "repeated", "on more than 90% of the rows"), strict=True)
)


def measure(Y: np.ndarray, signed: bool, chance_source: np.random.Generator) -> dict[str, Any]:
    """Return one matrix's entry. A measure that is undefined, as on no rows, is None."""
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
        if any(abs(entry[name] - target) > tolerance for entry in splits.values()):
            actual = ", ".join(f"{entry[name]:.4f} on {split}" for split, entry in splits.items())
            misses.append(f"{name} should be {target} within {tolerance}, and is {actual}")
    for guard in guards_of(search):
        if count := clean["train"][guard.__name__]:
            word = _GUARD_WORDS[guard]
            misses.append(f"{count} of the {request.n_labels} training labels {'is' if count == 1 else 'are'} {word}")
    if not request.allow_unlabeled and (count := sum(entry["unlabeled_rows"] for entry in splits.values())):
        misses.append(f"no label could be found for {count} of the rows")
    return misses
