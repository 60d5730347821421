"""Multilabel classifiers, as scikit-learn estimators."""

from ._base import check_estimator, count_missing, input_tags, seeded_clone
from ._chains import N_CHAINS, EnsembleOfChains, draw_orders, gives_only_votes
from ._mlknn import MLkNN
from ._powerset import LabelPowerset
from ._relevance import BinaryRelevance
from .svm import fit_svm_path

__all__ = ["BinaryRelevance", "EnsembleOfChains", "LabelPowerset", "MLkNN"]
