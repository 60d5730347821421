"""The four learners of Luaces et al. (5.2): BR and ECC*, over linear or Gaussian SVMs."""

from collections.abc import Iterator, Mapping
from typing import Any

from .._common.checks import check_number
from ..classifiers import N_CHAINS, EnsembleOfChains, draw_orders, fit_svm_path
from ._estimator_learner import EstimatorLearner, Judge, Params, Rows, Trial, expand_grid

# A matrix of this many rows takes 256 MB, and each running chain has a copy. Past it, LibSVM and its cache take over.
MAX_SHARED_ROWS = 8_000


class SVMLearner(EstimatorLearner):
    """Its candidates have `C`, and `gamma` if Gaussian. All labels and all values of C share one kernel matrix."""

    def __init__(self, name: str, estimator: Any, param_grid: Any, paper: Mapping[str, Any]) -> None:
        super().__init__(name, estimator, None, own=True)
        self._chained = isinstance(estimator, EnsembleOfChains)
        grids = param_grid if isinstance(param_grid, list) and param_grid else [param_grid or {}]
        self.candidates = [
            _check_candidate(name, params, paper)
            for params in expand_grid([{**paper, **grid} if isinstance(grid, Mapping) else grid for grid in grids])
        ]

    def trials(self, train: Rows, judge: Judge, seed: int, n_jobs: int, *, confidences: bool) -> Iterator[Trial]:
        if len(train.Y) > MAX_SHARED_ROWS:
            yield from super().trials(train, judge, seed, n_jobs, confidences=confidences)
            return
        for gamma in dict.fromkeys(params.get("gamma") for params in self.candidates):
            group = {index: params["C"] for index, params in enumerate(self.candidates) if params.get("gamma") == gamma}
            costs = sorted(set(group.values()))
            path = self._fit_path(train, costs, gamma, seed, n_jobs, confidences)
            for index, cost in group.items():
                model = path.at(costs.index(cost))
                yield Trial(index, *judge(model), model)
            del path

    def fit(self, params: Params, train: Rows, seed: int, n_jobs: int) -> Any:
        if len(train.Y) <= MAX_SHARED_ROWS:
            return self._fit_path(train, [params["C"]], params.get("gamma"), seed, n_jobs)
        settings = {f"estimator__{name}": value for name, value in params.items()}
        return super().fit(settings | ({"random_state": seed} if self._chained else {}), train, seed, n_jobs)

    def _fit_path(
        self, train: Rows, costs: list[float], gamma: float | None, seed: int, n_jobs: int, calibrated: bool = False
    ) -> Any:
        orders = draw_orders(train.Y.shape[1], N_CHAINS, seed) if self._chained else None
        return fit_svm_path(train.X, train.Y, costs, gamma, orders, n_jobs, calibrated=calibrated)


def _check_candidate(learner: str, params: Params, known: Mapping[str, Any]) -> Params:
    for name, value in params.items():
        if name not in known:
            raise ValueError(f"param_grid for {learner!r} may set {' and '.join(known)}, got {name!r}")
        if check_number(f"{name} in param_grid", value, 0) == 0:
            raise ValueError(f"{name} in param_grid must be above 0, got {value}")
    return {name: float(params[name]) for name in known}
