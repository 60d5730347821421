"""Splitters by name, for the commands and for experiment files."""

from .._common.checks import check_choice
from ._base import RandomState, Splitter
from ._holdout import METHODS, StratifiedHoldout
from ._kfold import RepeatedBalancedKFold, RepeatedRandomKFold, RepeatedStratifiedRandomKFold

_KFOLDS = {
    "balanced": RepeatedBalancedKFold,
    "stratified": RepeatedStratifiedRandomKFold,
    "random": RepeatedRandomKFold,
}


def make_splitter(
    method: str = "balanced",
    *,
    n_splits: int | None = None,
    n_repeats: int = 1,
    test_size: float | None = None,
    random_state: RandomState = None,
) -> Splitter:
    """Return a hold-out if `test_size` is given, and otherwise `n_splits` folds (10 by default).

    Splits come repeat by repeat. The first repeat's folds are those of the plain splitter with the same seed.
    """
    check_choice("method", method, METHODS)
    if test_size is None:
        return _KFOLDS[method](10 if n_splits is None else n_splits, n_repeats, random_state=random_state)
    if n_splits is not None:
        raise ValueError("give n_splits for folds or test_size for a hold-out, not both")
    return StratifiedHoldout(test_size, n_repeats=n_repeats, method=method, random_state=random_state)
