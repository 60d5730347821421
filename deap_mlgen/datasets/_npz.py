"""The datasets inside a saved benchmark."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._archive import Format
from ._dataset import Dataset

BENCHMARK_FORMAT = Format("benchmark", 1)
SPLITS = ("train", "validation", "test")


def pack_splits(splits: Mapping[str, Dataset]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the entries for the header, and the arrays."""
    names, arrays = {}, {}
    for split, dataset in splits.items():
        names[split] = {"features": dataset.feature_names, "labels": dataset.label_names}
        arrays[f"X_{split}"] = dataset.X if isinstance(dataset.X, np.ndarray) else dataset.X.toarray()
        arrays[f"Y_{split}"] = dataset.Y
    return {"names": names}, arrays


def unpack_splits(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Dataset]:
    return {
        split: Dataset(
            arrays[f"X_{split}"],
            arrays[f"Y_{split}"],
            feature_names=header["names"][split]["features"],
            label_names=header["names"][split]["labels"],
        )
        for split in SPLITS
    }
