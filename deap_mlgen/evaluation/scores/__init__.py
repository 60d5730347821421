"""Every score, with what it needs from a learner and which way is better."""

from ._functions import score
from ._prediction import UNDEFINED_RULES, Prediction
from ._table import LABEL_SCORES, Score, direction, find_score
