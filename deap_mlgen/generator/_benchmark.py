"""A generated benchmark, and its file."""

from dataclasses import dataclass
from typing import Any

from deap import tools

from .._archive import read_archive, write_archive
from .._files import PathLike, check_path
from ..datasets import Dataset
from ..datasets._npz import BENCHMARK_FORMAT, SPLITS, pack_splits, unpack_splits
from ..evolution._logbook import pack_logbook, unpack_logbook
from ..hypothesis import Hypothesis, Stage
from ..hypothesis._packing import pack_regions, unpack_regions


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Benchmark:
    """Three datasets, the hypothesis that labelled them, the report on them, and the logbook of the search."""

    train: Dataset
    validation: Dataset
    test: Dataset
    hypothesis: Hypothesis
    report: dict[str, Any]
    logbook: tools.Logbook

    @property
    def converged(self) -> bool:
        """Whether every split, before any noise, is on target."""
        return self.report["converged"]

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file, under exactly this name. A file already there is replaced only by a whole one."""
        header, arrays = pack_splits({split: getattr(self, split) for split in SPLITS})
        arrays["region_sizes"], arrays["region_values"] = pack_regions(self.hypothesis)
        header["hypothesis"] = {
            "n_features": self.hypothesis.n_features,
            "stages": [stage._asdict() for stage in self.hypothesis.stages],
        }
        header |= {"report": self.report, "logbook": pack_logbook(self.logbook)}
        write_archive(check_path("path", path), BENCHMARK_FORMAT, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Benchmark":
        """Read a file that `save` wrote, in this release or an earlier one.

        Raises:
            ValueError: if the file is truncated, damaged, of another kind, or from a later release.
        """
        with read_archive(check_path("path", path), BENCHMARK_FORMAT) as (header, arrays):
            splits = unpack_splits(header, arrays)
            hypothesis = Hypothesis(
                unpack_regions(arrays["region_sizes"], arrays["region_values"]),
                stages=[Stage(**stage) for stage in header["hypothesis"]["stages"]],
                n_features=header["hypothesis"]["n_features"],
            )
            for split, dataset in splits.items():
                if (dataset.n_features, dataset.n_labels) != (hypothesis.n_features, len(hypothesis)):
                    raise ValueError(f"the {split} set does not have the inputs and labels of the hypothesis")
            if not isinstance(header["report"]["converged"], bool):
                raise ValueError("the report does not say whether the search converged")
            logbook = unpack_logbook(header["logbook"], tools.Logbook())
            return cls(**splits, hypothesis=hypothesis, report=header["report"], logbook=logbook)

    def __repr__(self) -> str:
        sizes = " + ".join(str(getattr(self, split).n_samples) for split in SPLITS)
        return f"<Benchmark of {len(self.hypothesis)} labels and {sizes} rows, converged={self.converged}>"
