"""ECC*, the ensemble of classifier chains of Luaces et al. (5.2)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from .._common.checks import check_choice, check_integer
from .._common.random import RandomState, resolve_seed, stream
from ._base import Floats, Inputs, Labels, MultilabelClassifier, seeded_clone, settle_ties
from ._binary import Sigmoid, calibrate, fit_label, gives_scores, label_probability, predict_label

N_CHAINS = 10


class EnsembleOfChains(MultilabelClassifier):
    """Chains of binary classifiers in random orders, whose probabilities are averaged.

    Each link reads the inputs and the labels before it: the true ones in training, and then the chain's predictions.
    Every chain is fitted on all the rows. A label is predicted where its mean probability is above 0.5; a tie gives 0.

    Args:
        estimator: any binary classifier. Margins are calibrated as in LibSVM. A single chain has nothing to average, so
            its sigmoids have no intercept, and it predicts as the estimator does.
        n_chains: the number of random orders.
        orders: the orders themselves, each a list of every label's index, in place of `n_chains` random ones.
        chain_method: what a link passes on when it predicts: its 0 or 1 ("predict"), or its probability
            ("predict_proba"), as in scikit-learn's `ClassifierChain`.
        random_state: seeds the orders, and any `random_state` of the estimator that is None.
        n_jobs: how many chains are fitted at once, as in scikit-learn.

    Attributes:
        orders_: a row for each chain, with the labels' indices in its order.
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        *,
        n_chains: int = N_CHAINS,
        orders: Sequence[Sequence[int]] | None = None,
        chain_method: str = "predict",
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_chains = n_chains
        self.orders = orders
        self.chain_method = chain_method
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the inputs `X` and the 0/1 matrix `y`."""
        inputs, Y = self._check_fit(X, y)
        check_choice("chain_method", self.chain_method, ("predict", "predict_proba"))
        if self.chain_method == "predict_proba" and not gives_scores(self.estimator):
            raise ValueError(
                f"chain_method='predict_proba' needs probabilities or margins, which {self.estimator!r} lacks"
            )
        # As everywhere in scikit-learn, None draws from NumPy's global generator.
        seed = resolve_seed(np.random.randint(2**31) if self.random_state is None else self.random_state)
        if self.orders is None:
            self.orders_ = draw_orders(self.n_labels_, check_integer("n_chains", self.n_chains, 1), seed)
        else:
            self.orders_ = _check_orders(self.orders, self.n_labels_)
        self._chains = Parallel(self.n_jobs)(
            delayed(self._fit_chain)(inputs, Y[:, order], stream(seed, "learner", index))
            for index, order in enumerate(self.orders_)
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the chains' mean P(label), a column for each label in the order of the training labels."""
        return self._run_chains(X)[0]

    def predict(self, X: ArrayLike) -> Labels:
        probabilities, last_chain = self._run_chains(X)
        return (probabilities > 0.5 if len(self.orders_) > 1 else last_chain).astype(self._label_dtype)

    def _fit_chain(
        self, X: Inputs, Y: Labels, source: np.random.Generator
    ) -> list[tuple[BaseEstimator, Sigmoid | None]]:
        links = []
        for place, y in enumerate(Y.T.copy()):
            inputs = _with_labels(X, Y[:, :place])
            model = fit_label(seeded_clone(self.estimator, source), inputs, y)
            links.append((model, calibrate(model, inputs, y, intercept=len(self.orders_) > 1)))
        return links

    def _run_chains(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """Return the mean probabilities, and the last chain's predictions."""
        inputs = self._check_predict(X)
        total, predicted, probabilities = np.zeros((3, inputs.shape[0], self.n_labels_))
        passed_on = predicted if self.chain_method == "predict" else probabilities
        for order, chain in zip(self.orders_, self._chains, strict=True):
            for place, (label, (model, sigmoid)) in enumerate(zip(order, chain, strict=True)):
                widened = _with_labels(inputs, passed_on[:, order[:place]])
                probability = probabilities[:, label] = label_probability(model, sigmoid, widened)
                predicted[:, label] = predict_label(model, widened) if sigmoid is None else probability > 0.5
            total += probabilities
        return settle_ties(total / len(self.orders_)), predicted


def gives_only_votes(model: BaseEstimator) -> bool:
    """Tell whether a fitted model's `predict_proba` only counts the 0s and 1s of chains that have no probabilities."""
    if isinstance(model, Pipeline):
        return gives_only_votes(model[-1])
    if hasattr(model, "best_estimator_"):
        return gives_only_votes(model.best_estimator_)
    return isinstance(model, EnsembleOfChains) and not gives_scores(model.estimator)


def draw_orders(n_labels: int, n_chains: int, seed: int) -> NDArray[np.int64]:
    """Return random orders. The first is the one that scikit-learn's `ClassifierChain` draws from the same seed."""
    source = np.random.RandomState(seed if seed < 2**32 else np.random.SeedSequence(seed).generate_state(2))
    return np.array([source.permutation(n_labels) for _ in range(n_chains)])


def _check_orders(orders: Any, n_labels: int) -> NDArray[np.int64]:
    try:
        whole = len(orders) > 0 and all(sorted(order) == list(range(n_labels)) for order in orders)
    except TypeError:
        whole = False
    if not whole:
        raise ValueError(f"orders must be a list of lists, each with 0 to {n_labels - 1} once, got {orders!r}")
    return np.array(orders, dtype=np.int64)


def _with_labels(X: Inputs, labels: NDArray[np.number]) -> Inputs:
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_matrix(labels)], format="csr", dtype=np.float64)
    return np.hstack([X, labels], dtype=np.float64)
