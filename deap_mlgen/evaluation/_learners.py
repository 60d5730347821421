"""From a name or an estimator to a learner."""

from typing import Any

from .._common.learners import NAMED_LEARNERS
from ..classifiers import check_estimator
from ._estimator_learner import EstimatorLearner
from ._svm_learner import SVMLearner

LEARNERS = tuple(NAMED_LEARNERS)


def make_learner(learner: Any, param_grid: Any = None) -> EstimatorLearner:
    """Check the learner and its grid, and fit nothing."""
    if not isinstance(learner, str):
        check_estimator("learner", learner)
        return EstimatorLearner(type(learner).__name__, learner, param_grid)
    if (named := NAMED_LEARNERS.get(learner)) is None:
        raise ValueError(f"learner must be an estimator or one of {', '.join(map(repr, LEARNERS))}, got {learner!r}")
    if named.svm_grid:
        return SVMLearner(learner, named.make(), param_grid, named.svm_grid)
    made = EstimatorLearner(learner, named.make(), param_grid, own=True)
    for params in made.candidates:
        for name in params.keys() & named.checks.keys():
            named.checks[name](name, params[name])
    return made
