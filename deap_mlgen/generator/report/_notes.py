"""What a reader of the report should know about single labels, although it is no miss."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from ..._common.hierarchy import some
from ...datasets import SPLITS
from .._settings import Settings
from ..inputs._columns import describe_columns


def describe_labels(settings: Settings, train_frequencies: Sequence[float]) -> dict[str, Any]:
    """Return the report's `notes`, and its `labels` where frequencies are wanted."""
    names = describe_columns(settings)["label_names"]
    original = settings.original
    if not settings.wanted_frequencies:
        constant = [name for name, share in zip(names, train_frequencies, strict=True) if share in (0, 1)]
        note = f"{_count(constant)} constant on these few training rows: {some(map(repr, constant))}"
        return {"notes": [note] if constant and settings.fits_population else []}
    labels: dict[str, Any] = {"too_rare": {}}
    notes = []
    if original is not None:
        labels["constant"] = constant = [names[label] for label in original.constant]
        labels["repeated"] = repeated = {names[label]: names[original.same_as[label]] for label in original.repeats}
        if constant:
            notes.append(f"{_count(constant)} constant, as in the original: {some(map(repr, constant))}")
        if repeated:
            pairs = (f"{repeat!r} = {first!r}" for repeat, first in repeated.items())
            notes.append(f"{_count(repeated)} repeated, as in the original: {some(pairs)}")
    frequencies = np.array(settings.wanted_frequencies)
    for split, size in zip(SPLITS, settings.sizes, strict=True):
        n_rows = np.minimum(frequencies, 1 - frequencies) * size  # that should have the label, or that should lack it
        labels["too_rare"][split] = rare = [names[each] for each in np.flatnonzero((n_rows > 0) & (n_rows < 1 - 1e-9))]
        if rare:
            notes.append(
                f"{_count(rare)} too rare, or too seldom absent, for the {size:,} rows of {split}, "
                f"where the frequency cannot be kept: {some(map(repr, rare))}"
            )
    return {"labels": labels, "notes": notes}


def _count(labels: Sized) -> str:
    return "1 label is" if len(labels) == 1 else f"{len(labels)} labels are"
