"""Scores, the two papers' protocols for evaluating a learner, and significance tests."""

from ._comparisons import (
    MIN_WILCOXON_DATASETS,
    FriedmanResult,
    differences,
    friedman,
    holm,
    mean_ranks,
    pearson,
    post_hoc,
    wilcoxon,
    wins_ties_losses,
)
from ._cross_validate import cross_validate
from ._holdout import holdout
from ._learners import LEARNERS, expand_grid, make_learner
from ._paired import pair_up, settle_misses, with_columns
from ._protocol import check_protocol
from ._result import Fold, Result
from ._unlearnable import unlearnable_inputs
from .scores import (
    UNDEFINED_RULES,
    MissingScoreWarning,
    Score,
    check_scores,
    direction,
    find_score,
    score,
    score_ranking,
)

__all__ = [
    "LEARNERS",
    "UNDEFINED_RULES",
    "Fold",
    "FriedmanResult",
    "MissingScoreWarning",
    "Result",
    "Score",
    "cross_validate",
    "friedman",
    "holdout",
    "mean_ranks",
    "pearson",
    "post_hoc",
    "score",
    "score_ranking",
    "wilcoxon",
    "wins_ties_losses",
]
