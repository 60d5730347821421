"""A generated benchmark, and its file."""

import pickle
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from deap import tools

from .._common.archive import plain_json, read_archive, write_archive
from .._common.checks import check_optional_function
from .._common.files import PathLike, check_path
from .._common.random import RandomState
from ..datasets import BENCHMARK_FORMAT, SPLITS, Dataset, pack_splits, unpack_splits
from ..evolution import describe, pack_logbook, unpack_logbook
from ..hypothesis import ARRAYS, Hypothesis, Scaling, Shape, Stage, label_inputs, pack_shapes, unpack_shapes
from ._search import Search
from .inputs._columns import constant_labels_of

_MATRICES = ("probabilities", "original_correlations")
_BY_SPLIT = ("hidden", "source_rows")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Benchmark:
    """Three datasets, the hypothesis that labelled them, the report on them, and the logbook of the search.

    Attributes:
        hidden: with `n_hidden`, each split's hidden inputs, by the split's name.
        probabilities: with `n_hidden`, each label's probability on each test row, given the inputs that are shown.
        source_rows: with `X`, the rows of it that each split has, by the split's name.
        original_correlations: for a twin, the label correlations of its original.
    """

    train: Dataset
    validation: Dataset
    test: Dataset
    hypothesis: Hypothesis
    report: dict[str, Any]
    logbook: tools.Logbook
    hidden: dict[str, np.ndarray] | None = None
    probabilities: np.ndarray | None = None
    source_rows: dict[str, np.ndarray] | None = None
    original_correlations: np.ndarray | None = None
    _code: ClassVar[dict[str, Any]] = {}  # an instance's own has the user's functions, for `sample` and `vary`

    @property
    def converged(self) -> bool:
        """Whether every target is met, before any noise. False if the report does not say."""
        return self.report.get("converged", False)

    @property
    def bounds(self) -> dict[str, float] | None:
        """With `n_hidden`, the best Hamming loss and subset accuracy that a learner can expect on the test rows."""
        entry = self.report.get("bounds")
        return entry and {score: entry[score]["best"] for score in ("hamming_loss", "subset_accuracy")}

    @property
    def feature_roles(self) -> list[str]:
        """For each column, "relevant", "redundant" or "irrelevant"."""
        recorded = self.report.get("inputs", {})
        others = {column: role for role in ("redundant", "irrelevant") for column in recorded.get(role, ())}
        return [others.get(column, "relevant") for column in range(self.train.n_features)]

    @cached_property
    def clean(self) -> dict[str, np.ndarray]:
        """Each split's label matrix before any noise, by the split's name."""
        datasets, hidden = {split: getattr(self, split) for split in SPLITS}, self.hidden or {}
        return {
            split: self.hypothesis.predict(each.X, hidden.get(split)) if split in self._noisy_splits() else each.Y
            for split, each in datasets.items()
        }

    @property
    def label_inputs(self) -> np.ndarray:
        """A matrix of labels by columns, True where the label reads the column, itself or through another label."""
        constant = constant_labels_of(self.report.get("target", {}).get("label_frequencies"))
        settings = self.report.get("settings")
        is_uniform = settings is not None and "distribution" not in settings and "own_inputs" not in settings
        return label_inputs(self.hypothesis, constant, in_unit_cube=is_uniform or bool(self.hypothesis.input_scaling))

    def sample(self, n_rows: int, *, random_state: RandomState = None) -> Dataset:
        """Return new rows of the same problem, without noise. With one seed, more rows begin with the fewer.

        Raises:
            ValueError: if the inputs were your own `X`, or came from a function that was not given to `load`.
        """
        from ._derived import sample

        return sample(self, n_rows, random_state)

    def vary(
        self,
        *,
        random_state: RandomState = None,
        search: Search | None = None,
        progress: bool = False,
        **targets: Any,
    ) -> "Benchmark":
        """Return a benchmark in which these targets are changed, and the rest is held.

        The search starts from this hypothesis. The result has the same fit, the same inputs and, unless the change
        concerns those, each label's frequency.

        Args:
            random_state: the seed of the search.
            search: by default the tuned recipe, with this benchmark's tolerance.
            targets: any of `cardinality`, `dependency`, `mean_ir`, `frequencies`, `max_correlation`, `targets` and
                `noise`, as in `generate`.

        Raises:
            ValueError: for a twin, or for targets that contradict each other.

        Warns:
            TargetMissedWarning: if the result is not on target.
        """
        from ._derived import vary

        return vary(self, random_state, search, progress, targets)

    @classmethod
    def from_hypothesis(
        cls,
        hypothesis: Hypothesis,
        *,
        n_train: int = 400,
        n_validation: int = 400,
        n_test: int = 600,
        random_state: RandomState = None,
        **targets: Any,
    ) -> "Benchmark":
        """Return a benchmark of new rows, labelled by a hypothesis that you found or wrote. There is no search.

        Args:
            targets: any targets of `generate`, by which the result is judged; and its `distribution`, `X`, `noise`,
                `allow_unlabeled`, `fit` and, for shapes of your own, `n_features`. The rows are uniform by default.

        Warns:
            TargetMissedWarning: if a target is missed, as one that was fitted to other rows usually is.
        """
        from ._derived import from_hypothesis

        sizes = {"n_train": n_train, "n_validation": n_validation, "n_test": n_test}
        return from_hypothesis(hypothesis, random_state, sizes | targets)

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file, under exactly this name. A file already there is replaced only by a whole one."""
        header, arrays = pack_splits({split: getattr(self, split) for split in SPLITS})
        hypothesis, scaling = self.hypothesis, self.hypothesis.input_scaling
        arrays["region_sizes"], arrays["region_values"], own_shapes = pack_shapes(hypothesis)
        header["hypothesis"] = {
            "n_features": hypothesis.n_features,
            "stages": [stage._asdict() for stage in hypothesis.stages],
        }
        if hypothesis.n_hidden:
            header["hypothesis"] |= {"n_hidden": hypothesis.n_hidden, "labeled_only": hypothesis.labeled_only}
        header |= {"report": plain_json(self.report, _refuse), "logbook": pack_logbook(self.logbook)}
        optional = {name: getattr(self, name) for name in _MATRICES if getattr(self, name) is not None}
        for name in _BY_SPLIT:
            optional |= {f"{name}_{split}": array for split, array in (getattr(self, name) or {}).items()}
        optional |= {} if scaling is None else {f"scaling_{name}": getattr(scaling, name) for name in ARRAYS}
        if own_shapes:  # whose code may not be there to label the rows again
            header["hypothesis"]["own_shapes"] = own_shapes
            optional |= {f"clean_{split}": self.clean[split] for split in self._noisy_splits()}
        if optional:
            header["optional"] = list(optional)
        # The lowest version that can hold it, for whoever has an earlier release.
        version = 2 if optional or hypothesis.n_hidden or "columns" in header else 1
        kind = BENCHMARK_FORMAT._replace(version=version if (arrays["region_sizes"][:, 0] > 0).all() else 3)
        write_archive(check_path("path", path), kind, header, arrays | optional)

    @classmethod
    def load(
        cls, path: PathLike, *, shapes: Iterable[type[Shape]] = (), distribution: Callable[..., Any] | None = None
    ) -> "Benchmark":
        """Read a file that `save` wrote, in this release or an earlier one. It never imports or runs what a file names.

        Args:
            shapes: the classes of any shapes of your own, without which the rows are there but `predict` is not.
            distribution: any function of your own that drew the inputs, which `sample` needs.

        Raises:
            ValueError: if the file is truncated, damaged, of another kind, or from a later release.
        """
        classes = [shapes] if isinstance(shapes, type) else list(shapes)
        if not all(isinstance(each, type) and issubclass(each, Shape) for each in classes):
            raise ValueError(f"shapes must be a list of subclasses of Shape, got {shapes!r}")
        with read_archive(check_path("path", path), BENCHMARK_FORMAT) as (header, arrays):
            splits = unpack_splits(header, arrays)
            optional = {name: arrays[name] for name in header.get("optional", ())}
            scaling = {name: optional[f"scaling_{name}"] for name in ARRAYS if "scaling_groups" in optional}
            hypothesis = Hypothesis(
                unpack_shapes(
                    arrays["region_sizes"], arrays["region_values"], header["hypothesis"].get("own_shapes", ()), classes
                ),
                stages=[Stage(**stage) for stage in header["hypothesis"]["stages"]],
                n_features=header["hypothesis"]["n_features"],
                input_scaling=Scaling(**scaling, names=tuple(splits["train"].feature_names)) if scaling else None,
                n_hidden=header["hypothesis"].get("n_hidden", 0),
                labeled_only=header["hypothesis"].get("labeled_only", False),
            )
            for split, dataset in splits.items():
                if (dataset.n_features, dataset.n_labels) != (hypothesis.n_features, len(hypothesis)):
                    raise ValueError(f"the {split} set does not have the inputs and labels of the hypothesis")
            if not isinstance(header["report"].get("converged", False), bool):
                raise ValueError("the report's `converged` is neither true nor false")
            logbook = unpack_logbook(header["logbook"], tools.Logbook())
            parts: dict[str, Any] = splits | {name: optional.get(name) for name in _MATRICES}
            for name in _BY_SPLIT:
                if f"{name}_train" in optional:
                    parts[name] = {split: optional[f"{name}_{split}"] for split in SPLITS}
            benchmark = cls(**parts, hypothesis=hypothesis, report=header["report"], logbook=logbook)
            if "clean_train" in optional:
                vars(benchmark)["clean"] = {split: optional.get(f"clean_{split}", splits[split].Y) for split in SPLITS}
            benchmark._check_shapes()
        if check_optional_function("distribution", distribution):
            stored = benchmark.report.get("settings", {}).get("distribution", "uniform")
            if (given := describe(distribution)) != stored.rpartition(":")[2]:
                warnings.warn(f"{path} was drawn from {stored}, and is given the distribution {given}", stacklevel=2)
            vars(benchmark)["_code"] = {"distribution": distribution}
        return benchmark

    def _noisy_splits(self) -> list[str]:
        return [split for split, entry in self.report.get("splits", {}).items() if "clean" in entry]

    def __getstate__(self) -> dict[str, Any]:
        """Those of the user's functions that do not pickle stay behind."""
        code = {}
        for name, value in self._code.items():
            with suppress(Exception):
                code[name] = pickle.dumps(value) and value
        return vars(self) | {"_code": code}

    def _check_shapes(self) -> None:
        n_labels = len(self.hypothesis)
        expected = {
            "probabilities": (self.probabilities, self.test.Y.shape),
            "original's correlations": (self.original_correlations, (n_labels, n_labels)),
        }
        for split in SPLITS:
            n_rows = getattr(self, split).n_samples
            expected[f"hidden inputs of {split}"] = (self.hidden or {}).get(split), (n_rows, self.hypothesis.n_hidden)
            expected[f"source rows of {split}"] = (self.source_rows or {}).get(split), (n_rows,)
        for what, (array, shape) in expected.items():
            if array is not None and array.shape != shape:
                raise ValueError(f"the {what} have the shape {array.shape}, and not {shape}")

    def __repr__(self) -> str:
        sizes = " + ".join(str(getattr(self, split).n_samples) for split in SPLITS)
        return f"<Benchmark of {len(self.hypothesis)} labels and {sizes} rows, converged={self.converged}>"


def _refuse(value: Any) -> None:
    raise ValueError(f"a report holds numbers, text, lists and dicts, got a {type(value).__name__}")
