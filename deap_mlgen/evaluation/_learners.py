"""Learners by name."""

from collections.abc import Callable
from typing import Any

from sklearn.tree import DecisionTreeClassifier

from ..classifiers import BinaryRelevance, LabelPowerset, MLkNN, check_estimator, check_settings
from ._estimator_learner import EstimatorLearner
from ._svm_learner import SVMLearner

_SVMS = {
    "br": {"gaussian": False, "chained": False},
    "brg": {"gaussian": True, "chained": False},
    "ecc": {"gaussian": False, "chained": True},
    "eccg": {"gaussian": True, "chained": True},
}
# Charte et al. name no base learner. C4.5 fits their figures, and an entropy tree is scikit-learn's nearest to it.
_OTHERS: dict[str, Callable[[], Any]] = {
    "br-tree": lambda: BinaryRelevance(DecisionTreeClassifier(criterion="entropy")),
    "lp": lambda: LabelPowerset(DecisionTreeClassifier(criterion="entropy")),
    "mlknn": MLkNN,
}
LEARNERS = (*_SVMS, *_OTHERS)


def make_learner(learner: Any, param_grid: Any = None) -> EstimatorLearner:
    """Check the learner and its grid, and fit nothing."""
    if not isinstance(learner, str):
        check_estimator("learner", learner)
        return EstimatorLearner(type(learner).__name__, learner, param_grid)
    if learner in _SVMS:
        return SVMLearner(learner, param_grid, **_SVMS[learner])
    if learner in _OTHERS:
        made = EstimatorLearner(learner, _OTHERS[learner](), param_grid, own=True)
        for params in made.candidates if learner == "mlknn" else ():
            check_settings(**params)
        return made
    raise ValueError(f"learner must be an estimator or one of {', '.join(map(repr, LEARNERS))}, got {learner!r}")
