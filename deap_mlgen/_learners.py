"""The named learners. The command's help and the specs read this table, so scikit-learn loads only to make one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ._checks import check_integer, check_number

COSTS = [0.1, 1.0, 10.0, 100.0, 1000.0]  # Luaces et al., 5.2
GAMMAS = [0.001, 0.01, 0.1, 0.3, 0.5, 1.0]


@dataclass(frozen=True)
class NamedLearner:
    summary: str
    make: Callable[[], Any]
    svm_grid: Mapping[str, list[float]] | None = None  # with one, the SVMs share a kernel matrix and are tuned over it
    default_for: str | None = None  # `evaluate` runs it unasked on a "benchmark", or on a "dataset"
    checks: Mapping[str, Callable[[str, Any], Any]] = field(default_factory=dict)  # of settings, before any fit


def _svms(kernel: str, *, chained: bool = False) -> Any:
    from sklearn.svm import SVC

    from .classifiers import BinaryRelevance, EnsembleOfChains

    return (EnsembleOfChains if chained else BinaryRelevance)(SVC(kernel=kernel))


def _trees(*, powerset: bool = False) -> Any:
    """Charte et al. name no base learner. C4.5 fits their figures, and an entropy tree is the nearest to it."""
    from sklearn.tree import DecisionTreeClassifier

    from .classifiers import BinaryRelevance, LabelPowerset

    return (LabelPowerset if powerset else BinaryRelevance)(DecisionTreeClassifier(criterion="entropy"))


def _forests(*, by_label: bool = False) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    from .classifiers import BinaryRelevance

    return BinaryRelevance(RandomForestClassifier()) if by_label else RandomForestClassifier()


def _probability_chains() -> Any:
    from sklearn.linear_model import LogisticRegression

    from .classifiers import EnsembleOfChains

    return EnsembleOfChains(LogisticRegression(max_iter=1000), chain_method="predict_proba")


def _mlknn() -> Any:
    from .classifiers import MLkNN

    return MLkNN()


_LINEAR, _GAUSSIAN = {"C": COSTS}, {"C": COSTS, "gamma": GAMMAS}
_MLKNN_CHECKS: Any = {"n_neighbors": partial(check_integer, low=1), "smoothing": partial(check_number, low=0)}
NAMED_LEARNERS = {
    "br": NamedLearner("binary relevance over linear SVMs", partial(_svms, "linear"), _LINEAR, "benchmark"),
    "brg": NamedLearner("binary relevance over Gaussian SVMs", partial(_svms, "rbf"), _GAUSSIAN, "benchmark"),
    "ecc": NamedLearner("chains of linear SVMs", partial(_svms, "linear", chained=True), _LINEAR, "benchmark"),
    "eccg": NamedLearner("chains of Gaussian SVMs", partial(_svms, "rbf", chained=True), _GAUSSIAN, "benchmark"),
    "br-tree": NamedLearner("binary relevance over decision trees", _trees, default_for="dataset"),
    "lp": NamedLearner("label powerset over a decision tree", partial(_trees, powerset=True), default_for="dataset"),
    "mlknn": NamedLearner("ML-kNN", _mlknn, default_for="dataset", checks=_MLKNN_CHECKS),
    "rf": NamedLearner("one random forest for all labels", _forests),
    "br-rf": NamedLearner("binary relevance over random forests", partial(_forests, by_label=True)),
    "ecc-proba": NamedLearner("chains of logistic regressions that pass probabilities on", _probability_chains),
}
