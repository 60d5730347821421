"""A dataset's columns: what describes an input, and which columns the user has named."""

from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from .._common.checks import distinct
from .._common.matrices import Floats

DEFAULT_DATE_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"


class Input(NamedTuple):
    name: str
    kind: str = "numeric"
    categories: list[str] | None = None
    date_format: str | None = None


def date_input(name: str, milliseconds: Floats) -> Input:
    return Input(name, "date", None, DEFAULT_DATE_FORMAT + ".SSS" * bool((milliseconds % 1000 > 0).any()))


def input_arguments(inputs: Sequence[Input]) -> dict[str, Any]:
    """Return the keywords that give these inputs to a `Dataset`."""
    return {
        "feature_names": [each.name for each in inputs],
        "feature_kinds": [each.kind for each in inputs],
        "categories": {each.name: each.categories for each in inputs if each.categories is not None},
        "date_formats": {each.name: each.date_format for each in inputs if each.date_format},
    }


def label_columns(names: Sequence[str], labels: Any, origin: str = "labels") -> list[int]:
    """Return the places among `names`, in their order, of the labels that a number counts or a list names."""
    if not isinstance(labels, int):
        return sorted(find_columns(names, distinct(f"the names in {origin}", labels), origin))
    if abs(labels) > len(names):
        raise ValueError(f"{origin} asks for {abs(labels)} labels, and there are {len(names)} columns")
    places = range(len(names))
    return list(places[labels:] if labels < 0 else places[:labels])


def find_columns(names: Sequence[str], wanted: Collection[str], origin: str) -> list[int]:
    place = {name: column for column, name in enumerate(names)}
    for name in wanted:
        if name not in place:
            asked = str(name).lower()
            close = max(names[:5000], key=lambda other: SequenceMatcher(None, other.lower(), asked).ratio(), default="")
            raise ValueError(f"{origin} names {name!r}, which is not one of the columns; the nearest is {close!r}")
    return [place[name] for name in wanted]
