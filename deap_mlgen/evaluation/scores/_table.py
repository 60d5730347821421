"""The table of scores."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

from ..._common.checks import blaming, check_choice, check_flag
from ...measures import violations
from ._prediction import NEEDS, Prediction
from ._ranking import brier, calibration_error, log_loss, macro_auc, micro_auc

# Whether higher is better, by the last word of a name.
_LAST_WORDS = dict.fromkeys(["precision", "recall", "f1", "fbeta", "accuracy"], True)
_LAST_WORDS |= dict.fromkeys(["loss", "error", "regret", "seconds"], False)


class MissingScoreWarning(UserWarning):
    """A score that was asked for needs more than the learner gives."""


@dataclass(frozen=True)
class Score:
    """A score of your own, with what a bare function cannot say. Pass it as `scores={"name": Score(...)}`.

    Attributes:
        function: takes the true labels and a matrix of the same shape, and returns a number.
        needs: what that matrix must hold: "probabilities", any numbers that give a "ranking", or predicted "labels".
        higher_is_better: None leaves that to the score's name, as in `wins_ties_losses`.
    """

    function: Callable[..., Any]
    needs: str = "probabilities"
    higher_is_better: bool | None = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise ValueError(f"a score must be a function of (Y_true, probabilities), got {self.function!r}")
        check_choice("needs", self.needs, NEEDS)
        if self.higher_is_better is not None:
            check_flag("higher_is_better", self.higher_is_better)

    def __call__(self, Y_true: Any, predicted: Any) -> Any:
        return self.function(Y_true, predicted)

    def _compute(self, prediction: Prediction) -> Any:
        predicted = prediction.labels if self.needs == "labels" else prediction.confidences
        return self(prediction.true.copy(), predicted.copy())  # copies, since the next score reads them too


class _Ours(Score):
    """Its function takes the whole `Prediction`, so that scores can share their work."""

    def _compute(self, prediction: Prediction) -> Any:
        return self.function(prediction)


def _f_measure(average: str, beta: float | None, prediction: Prediction) -> float:
    return prediction.confusion.f_measure(average, prediction.beta if beta is None else beta)


def _violations(prediction: Prediction) -> float:
    rules = prediction.hierarchy, prediction.exclusive
    return violations(prediction.labels, *rules) if any(rules) else math.nan


# Every result has these.
LABEL_SCORES: dict[str, Score] = {
    **{
        f"{average}_{name}": _Ours(partial(_f_measure, average, beta), "labels", True)
        for average in ("micro", "macro", "example")
        for name, beta in {"precision": 0, "recall": math.inf, "f1": 1, "fbeta": None}.items()
    },
    "example_accuracy": _Ours(lambda p: p.confusion.mean_ratio("example", 1, 1), "labels", True),  # Charte, eq. 2
    "hamming_loss": _Ours(lambda p: p.confusion.hamming_loss, "labels", False),
    "subset_accuracy": _Ours(lambda p: p.confusion.subset_accuracy, "labels", True),
}
# Results on data with rules have these too. Each is NaN where it knows of no rule to go by.
RULE_SCORES: dict[str, Score] = {
    "hierarchical_f1": _Ours(Prediction.hierarchical_f1, "labels", True),
    "violations": _Ours(_violations, "labels", False),
}
# These are given when they are named.
_FURTHER_SCORES: dict[str, Score] = {
    "ranking_loss": _Ours(lambda p: p.ranks.ranking_loss(), "ranking", False),
    "one_error": _Ours(lambda p: 1 - p.ranks.precision_at(1), "ranking", False),
    "coverage": _Ours(lambda p: p.ranks.coverage(), "ranking", False),
    "average_precision": _Ours(lambda p: p.ranks.average_precision(), "ranking", True),
    "micro_auc": _Ours(lambda p: micro_auc(p.true, p.confidences), "ranking", True),
    "macro_auc": _Ours(lambda p: macro_auc(p.true, p.confidences), "ranking", True),
    "log_loss": _Ours(lambda p: log_loss(p.true, p.confidences), "probabilities", False),
    "brier": _Ours(lambda p: brier(p.true, p.confidences), "probabilities", False),
    "calibration_error": _Ours(lambda p: calibration_error(p.true, p.confidences), "probabilities", False),
}
# Each is named with "_at_" and a number after it. All need a ranking, and higher is better.
_AT_K: dict[str, Callable[[int, Prediction], float]] = {
    "precision": lambda k, p: p.ranks.precision_at(k),
    "ndcg": lambda k, p: p.ranks.ndcg_at(k),
    "psp": lambda k, p: p.ranks.psp_at(k, p.train),
}
_ALL_RANKING = (*_FURTHER_SCORES, *(f"{name}_at_{k}" for name in _AT_K for k in (1, 3, 5)))


def find_score(name: str) -> Score | None:
    """Return one of our scores, or None."""
    kind, _, k = name.partition("_at_")
    if kind in _AT_K and re.fullmatch("[1-9][0-9]{0,8}", k):
        return _Ours(partial(_AT_K[kind], int(k)), "ranking", True)
    return (LABEL_SCORES | RULE_SCORES | _FURTHER_SCORES).get(name)


def check_scores(argument: str, given: Any) -> dict[str, Score]:
    """Return the scores by name, from a name, "ranking", a dict of the user's own, or a list of any of those."""
    if isinstance(given, Mapping):
        return {name: _check_own(name, function) for name, function in given.items()}
    if isinstance(given, str):
        if given == "ranking":
            return check_scores(argument, _ALL_RANKING)
        ours = find_score(given)
        if ours:
            return {given: ours}
    elif given is None or isinstance(given, Iterable):
        scores: dict[str, Score] = {}
        for part in () if given is None else given:
            for name, each in check_scores(argument, part).items():
                if scores.setdefault(name, each) != each and not find_score(name):
                    raise ValueError(f"{argument} has two different scores named {name!r}")
        return scores
    raise ValueError(
        f"{argument} has {given!r}, which is not the name of a score. Ours are "
        f"{', '.join([*LABEL_SCORES, *RULE_SCORES, *_ALL_RANKING])}, and those with any other K of 1 or more; give "
        "your own as scores={name: function}"
    )


def _check_own(name: Any, function: Any) -> Score:
    if not isinstance(name, str) or not name or name == "ranking" or find_score(name):
        raise ValueError(f"a score of your own needs a name that none of ours has, got {name!r}")
    own = function if isinstance(function, Score) else Score(function)
    # A table of results keeps only the name, and a test on that table would go the wrong way.
    if {own.higher_is_better, _told_by_name(name)} == {True, False}:
        raise ValueError(f"the name {name!r} says the opposite of higher_is_better={own.higher_is_better}; change it")
    return own


def compute(scores: Mapping[str, Score], prediction: Prediction) -> dict[str, float]:
    """Return each score's value, or NaN where it needs more than the prediction gives."""
    values = {}
    for name, each in scores.items():
        with blaming(f"the score {name!r}"):
            value = each._compute(prediction) if prediction.meets(each.needs) else math.nan
        if not isinstance(value, Real) or math.isinf(value):
            raise ValueError(f"the score {name!r} must return one finite number, or NaN, got {value!r:.80}")
        values[name] = float(value)
    return values


def direction(column: str, higher_is_better: bool | None) -> int:
    """Return 1 if more of `column` is better and -1 if less is. An unknown name is never guessed."""
    told = _told_by_name(str(column)) if higher_is_better is None else higher_is_better
    if told is None:
        raise ValueError(f"cannot tell whether a higher {column!r} is better; pass higher_is_better=True or False")
    return 1 if check_flag("higher_is_better", told) else -1


def _told_by_name(name: str) -> bool | None:
    ours = find_score(name)
    if ours:
        return ours.higher_is_better
    words = name.split("_")
    return None if "neg" in words else _LAST_WORDS.get(words[-1])  # scikit-learn's scorers negate their losses
