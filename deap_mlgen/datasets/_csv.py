"""CSV with a header: the inputs, then the labels."""

import csv

import numpy as np

from .._checks import row_chunks
from .._files import PathLike
from ._dataset import Dataset


def write_csv(dataset: Dataset, path: PathLike) -> None:
    """Write dense inputs in the shortest form that reads back exactly, and labels as 0 and 1."""
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow([*dataset.feature_names, *dataset.label_names])
        for rows in row_chunks(dataset.n_samples, dataset.n_features + dataset.n_labels, cells=1 << 18):
            # Labels are most of the cells, and NumPy spells them far faster than the csv module does.
            labels = np.full((rows.stop - rows.start, 2 * dataset.n_labels), ord(","), dtype=np.uint8)
            labels[:, 1::2] = dataset.Y[rows] + ord("0")
            for inputs, text in zip(dataset.X[rows].tolist(), labels, strict=True):
                file.write(f"{','.join(map(repr, inputs))}{text.tobytes().decode()}\n")
