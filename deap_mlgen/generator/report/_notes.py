"""What a reader of the report should know about single labels, although it is no miss."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ...datasets import SPLITS
from .._request import Request
from ..inputs._columns import constant_labels_of

_MOST_NAMES = 8


def describe_labels(request: Request, names: list[str], train: Mapping[str, Any]) -> dict[str, Any]:
    """Return the report's `notes`, if it has any, and its `labels` where frequencies are wanted."""
    if request.wanted_frequencies is None:
        shares = train.get("clean", train)["label_frequencies"]
        if not request.fits_population or not (constant := [names[label] for label in constant_labels_of(shares)]):
            return {}
        return {"notes": [f"{_count(constant)} constant on these few training rows: {_some(map(repr, constant))}"]}
    labels: dict[str, Any] = {}
    if (original := request.original) is not None:
        labels["constant"] = [names[label] for label in original.constant]
        labels["repeated"] = {names[label]: names[original.same_as[label]] for label in original.repeats}
    labels["too_rare"] = _too_rare(request, names)
    return {"labels": labels, "notes": _write_notes(labels, request)}


def _too_rare(request: Request, names: list[str]) -> dict[str, list[str]]:
    """Return, for each split, the labels that should be on less than one row, or absent from less than one."""
    frequencies = np.array(request.wanted_frequencies)
    rarer_side = np.minimum(frequencies, 1 - frequencies)
    return {
        split: [names[label] for label in np.flatnonzero((rarer_side * size > 0) & (rarer_side * size < 1 - 1e-9))]
        for split, size in zip(SPLITS, request.sizes, strict=True)
    }


def _write_notes(labels: Mapping[str, Any], request: Request) -> list[str]:
    notes = []
    if constant := labels.get("constant"):
        notes.append(f"{_count(constant)} constant, as in the original: {_some(map(repr, constant))}")
    if repeated := labels.get("repeated"):
        pairs = (f"{repeat!r} = {first!r}" for repeat, first in repeated.items())
        notes.append(f"{_count(repeated)} repeated, as in the original: {_some(pairs)}")
    for split, size in zip(SPLITS, request.sizes, strict=True):
        if rare := labels["too_rare"][split]:
            notes.append(
                f"{_count(rare)} too rare, or too seldom absent, for the {size:,} rows of {split}, "
                f"where the frequency cannot be kept: {_some(map(repr, rare))}"
            )
    return notes


def _count(labels: Any) -> str:
    return "1 label is" if len(labels) == 1 else f"{len(labels)} labels are"


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:_MOST_NAMES]) + (f" and {len(listed) - _MOST_NAMES} more" if listed[_MOST_NAMES:] else "")
