"""The named learners. The command's help and the specs read this table, so scikit-learn loads only to make one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import Any

from .checks import check_integer, check_number

COSTS = [0.1, 1.0, 10.0, 100.0, 1000.0]  # Luaces et al., 5.2
GAMMAS = [0.001, 0.01, 0.1, 0.3, 0.5, 1.0]


@dataclass(frozen=True)
class NamedLearner:
    summary: str
    make: Callable[[], Any]
    svm_grid: Mapping[str, list[float]] | None = None  # with one, the SVMs share a kernel matrix and are tuned over it
    checks: Mapping[str, Callable[[str, Any], Any]] = field(default_factory=dict)  # of settings, before any fit


def _maker(reference: str, *inner: Callable[[], Any], **settings: Any) -> Callable[[], Any]:
    """Return a function that imports the class `module:name`, and makes one around any inner estimator."""
    return lambda: resolve_name(reference)(*(make() for make in inner), **settings)


_br = partial(_maker, "deap_mlgen.classifiers:BinaryRelevance")
_ecc = partial(_maker, "deap_mlgen.classifiers:EnsembleOfChains")
_soft_ecc = partial(_ecc, chain_method="predict_proba")
_lp = partial(_maker, "deap_mlgen.classifiers:LabelPowerset")
_mlknn = _maker("deap_mlgen.classifiers:MLkNN")
_linear_svm = _maker("sklearn.svm:SVC", kernel="linear")
_gaussian_svm = _maker("sklearn.svm:SVC", kernel="rbf")
# Charte et al. name no base learner. C4.5 fits their figures, and an entropy tree is the nearest to it.
_tree = _maker("sklearn.tree:DecisionTreeClassifier", criterion="entropy")
_forest = _maker("sklearn.ensemble:RandomForestClassifier")
_logistic = _maker("sklearn.linear_model:LogisticRegression", max_iter=1000)

_LINEAR = {"C": COSTS}
_GAUSSIAN = {"C": COSTS, "gamma": GAMMAS}
_MLKNN_CHECKS: Mapping[str, Callable[[str, Any], Any]] = {
    "n_neighbors": partial(check_integer, low=1),
    "smoothing": partial(check_number, low=0),
}
NAMED_LEARNERS = {
    "br": NamedLearner("binary relevance over linear SVMs", _br(_linear_svm), _LINEAR),
    "brg": NamedLearner("binary relevance over Gaussian SVMs", _br(_gaussian_svm), _GAUSSIAN),
    "ecc": NamedLearner("chains of linear SVMs", _soft_ecc(_linear_svm), _LINEAR),
    "eccg": NamedLearner("chains of Gaussian SVMs", _soft_ecc(_gaussian_svm), _GAUSSIAN),
    "br-tree": NamedLearner("binary relevance over decision trees", _br(_tree)),
    "lp": NamedLearner("label powerset over a decision tree", _lp(_tree)),
    "mlknn": NamedLearner("ML-kNN", _mlknn, checks=_MLKNN_CHECKS),
    "rf": NamedLearner("one random forest for all labels", _forest),
    "br-rf": NamedLearner("binary relevance over random forests", _br(_forest)),
    "ecc-proba": NamedLearner("chains of logistic regressions", _soft_ecc(_logistic)),
    "ecc-binary": NamedLearner("ecc, passing on 0 or 1 and not a probability", _ecc(_linear_svm), _LINEAR),
    "eccg-binary": NamedLearner("the same for eccg", _ecc(_gaussian_svm), _GAUSSIAN),
}
