"""The table of scores."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._checks import check_flag
from . import _counts
from ._prediction import Prediction

_HIGHER_NAMES = re.compile(r"(.*_)?(precision|recall|f1|fbeta|accuracy)")
_LOWER_NAMES = re.compile(r"(.*_)?(loss|error|seconds)")


@dataclass(frozen=True)
class Score:
    function: Callable[..., Any]
    needs: str
    higher_is_better: bool


def _f_measure(average: str, beta: float | None, prediction: Prediction) -> float:
    """Luaces et al., eq. 5, divided through by 1 + beta², so that no beta overflows and no score rounds above 1."""
    beta = prediction.beta if beta is None else beta
    weight = 1 / (1 + beta * beta)
    return _counts.mean_ratio(prediction.counts[average], weight, 1 - weight, prediction.undefined)


LABEL_SCORES: dict[str, Score] = {
    **{
        f"{average}_{name}": Score(partial(_f_measure, average, beta), "labels", True)
        for average in ("micro", "macro", "example")
        for name, beta in {"precision": 0.0, "recall": float("inf"), "f1": 1.0, "fbeta": None}.items()
    },
    # Charte et al., eq. 2
    "example_accuracy": Score(lambda p: _counts.mean_ratio(p.counts["example"], 1, 1, p.undefined), "labels", True),
    "hamming_loss": Score(lambda p: _counts.hamming_loss(p.counts), "labels", False),
    "subset_accuracy": Score(lambda p: _counts.subset_accuracy(p.counts), "labels", True),
}


def find_score(name: str) -> Score | None:
    return LABEL_SCORES.get(name)


def direction(column: str, higher_is_better: bool | None) -> int:
    """Return 1 if more of `column` is better and -1 if less is. An unknown name is never guessed."""
    if higher_is_better is not None:
        return 1 if check_flag("higher_is_better", higher_is_better) else -1
    name = str(column)
    if known := find_score(name):
        return 1 if known.higher_is_better else -1
    if "neg" not in name.split("_"):  # scikit-learn's scorers negate their losses
        if _LOWER_NAMES.fullmatch(name):
            return -1
        if _HIGHER_NAMES.fullmatch(name):
            return 1
    raise ValueError(f"cannot tell whether a higher {column!r} is better; pass higher_is_better=True or False")
