"""Every score, with what it needs from a learner and which way is better."""

from ._functions import score, score_ranking
from ._prediction import UNDEFINED_RULES, Prediction, check_confidences
from ._table import LABEL_SCORES, RULE_SCORES, MissingScoreWarning, Score, check_scores, compute, direction, find_score
