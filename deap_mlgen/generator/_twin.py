"""`twin`: a benchmark with the labels of a real dataset."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .. import measures
from .._common.checks import MAX_LABELS
from .._common.hierarchy import check_hierarchy
from .._common.random import RandomState
from .._common.settings import refuse_unknown, takes_settings
from ..datasets import Dataset, with_dense_labels
from ..evolution import Original, is_depth
from ..measures import label_matrix
from ._benchmark import Benchmark, build
from ._search import Search, check_search
from ._settings import SETTINGS, Settings, resolve_settings

_SIZES = ("n_train", "n_validation", "n_test")
_THE_DATASETS = "dataset"
# The settings whose defaults follow from the original.
_FOLLOWING = {
    "n_train": "the original's",
    "n_validation": "as many as for training",
    "n_test": "as many as for training",
    "allow_unlabeled": "whether the original has such a row",
}
TWIN_SETTINGS = {name: each for name, each in SETTINGS.items() if each.in_twin} | {
    name: SETTINGS[name]._replace(
        default=None,
        optional=True,
        annotation=SETTINGS[name].annotation | None,
        help=f"{SETTINGS[name].help}; by default, {usual}",
    )
    for name, usual in _FOLLOWING.items()
}
TWIN_SETTINGS["hierarchy"] = SETTINGS["hierarchy"]._replace(
    default=_THE_DATASETS,
    annotation=Mapping[Any, Any] | str | None,
    help="`{child: parent or [parents]}`, by index or by name, or None. By default, the dataset's `label_parents`",
)


@takes_settings(TWIN_SETTINGS)
def twin(
    dataset: Dataset,
    *,
    search: Search | None = None,
    random_state: RandomState = None,
    progress: bool = False,
    **settings: Any,
) -> Benchmark:
    """Return a benchmark whose labels have the names, frequencies and pairwise correlations of a real dataset's.

    The report sets the original's measures beside the twin's, and its `notes` name the labels that are constant,
    repeated, or too rare for the rows asked for.

    Args:
        dataset: the original, or its matrix of labels alone. Its inputs are not used, unless it is also passed as `X`.
        search, random_state, progress: as in `generate`.

    Raises:
        ValueError: for an argument outside its range, or a checkpoint that is damaged or has other settings.

    Warns:
        TargetMissedWarning: if a label's frequency is off, or the correlation error is over 0.005 and over two thirds
            of that of independent labels. The result then has `converged=False`.
    """
    refuse_unknown("twin", settings, TWIN_SETTINGS)
    search = check_search(search)
    original = _as_original(dataset, settings.get("allow_unlabeled"))
    return build(check_twin(original, search, **settings), search, random_state, progress, original)


def check_twin(dataset: Any, search: Search, **given: Any) -> Settings:
    """Return the settings of `twin(dataset, **given)`."""
    original = _as_original(dataset, given.get("allow_unlabeled"))
    Y = original.Y
    n_train = len(Y) if given.get("n_train") is None else given["n_train"]
    sizes: dict[str, Any] = {name: n_train if given.get(name) is None else given[name] for name in _SIZES}
    measured: dict[str, Any] = {"cardinality": measures.cardinality(Y), "dependency": min(measures.dependency(Y), 1)}
    if given.get("allow_unlabeled") is None:
        given["allow_unlabeled"] = not Y.any(axis=1).all()
    hierarchy = given.get("hierarchy", _THE_DATASETS)
    if is_depth(hierarchy):
        raise ValueError(f"a twin's hierarchy must be {{child: parent}} or None, and no random tree, got {hierarchy!r}")
    if isinstance(hierarchy, str) and hierarchy == _THE_DATASETS:
        given["hierarchy"] = _own_hierarchy(original)
    copied = Original.of(Y)
    if given["hierarchy"]:  # a parent's moves make the labelsets so rough a guide that they only spoil the correlations
        copied = replace(copied, labelset_counts=np.empty(0))
    labels = {"n_labels": Y.shape[1], "label_names": original.label_names}
    return resolve_settings(search, copied, **given | labels | sizes | measured)


def _own_hierarchy(original: Dataset) -> Mapping[str, Any]:
    parents = check_hierarchy("label_parents", original.label_parents, original.label_names)
    broken = measures.violations(original.Y, parents)
    if broken:
        raise ValueError(
            f"{broken:.2%} of the dataset's rows have a label without its parent, which no row of its twin could; add "
            "the missing parents, or copy the labels as they are with hierarchy=None (--hierarchy none)"
        )
    return original.label_parents


def _as_original(dataset: Any, allow_unlabeled: object) -> Dataset:
    """Return the labels to copy: those of all rows, or if the twin may have no unlabelled row, of the others."""
    if isinstance(dataset, str | bytes | Benchmark) or hasattr(dataset, "__fspath__"):
        hint = "pass one of its splits" if isinstance(dataset, Benchmark) else "read it with datasets.read_dataset"
        raise ValueError(f"dataset must be a Dataset or a matrix of labels, got {dataset!r}; {hint}")
    Y = label_matrix(dataset.Y if isinstance(dataset, Dataset) else dataset, "the dataset's labels")
    if Y.shape[1] > MAX_LABELS:
        raise ValueError(f"the dataset has {Y.shape[1]:,} labels, and a twin can have {MAX_LABELS:,} at most")
    if not isinstance(dataset, Dataset):
        names: list[Any] = list(getattr(dataset, "columns", range(Y.shape[1])))
        dataset = Dataset(np.empty((Y.shape[0], 0)), Y, label_names=None if names == list(range(len(names))) else names)
    dataset = with_dense_labels(dataset)
    labeled = dataset.Y.any(axis=1)
    return dataset.take(labeled) if allow_unlabeled is False and labeled.any() else dataset
