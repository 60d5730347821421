"""A generated benchmark, and its file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import tools

from .._archive import plain_json, read_archive, write_archive
from .._files import PathLike, check_path
from ..datasets import BENCHMARK_FORMAT, SPLITS, Dataset, pack_splits, unpack_splits
from ..evolution import pack_logbook, unpack_logbook
from ..hypothesis import ARRAYS, Hypothesis, Scaling, Stage, pack_regions, unpack_regions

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

    @property
    def converged(self) -> bool:
        """Whether every split, before any noise, is on target. False if the report does not say."""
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

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file, under exactly this name. A file already there is replaced only by a whole one."""
        header, arrays = pack_splits({split: getattr(self, split) for split in SPLITS})
        hypothesis, scaling = self.hypothesis, self.hypothesis.input_scaling
        arrays["region_sizes"], arrays["region_values"] = pack_regions(hypothesis)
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
        if optional:
            header["optional"] = list(optional)
        # What version 1 can hold is stored as that, for whoever has an earlier release.
        is_plain = not (optional or hypothesis.n_hidden or "columns" in header)
        kind = BENCHMARK_FORMAT._replace(version=1) if is_plain else BENCHMARK_FORMAT
        write_archive(check_path("path", path), kind, header, arrays | optional)

    @classmethod
    def load(cls, path: PathLike) -> "Benchmark":
        """Read a file that `save` wrote, in this release or an earlier one.

        Raises:
            ValueError: if the file is truncated, damaged, of another kind, or from a later release.
        """
        with read_archive(check_path("path", path), BENCHMARK_FORMAT) as (header, arrays):
            splits = unpack_splits(header, arrays)
            optional = {name: arrays[name] for name in header.get("optional", ())}
            scaling = {name: optional[f"scaling_{name}"] for name in ARRAYS if "scaling_groups" in optional}
            hypothesis = Hypothesis(
                unpack_regions(arrays["region_sizes"], arrays["region_values"]),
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
            benchmark._check_shapes()
            return benchmark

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
