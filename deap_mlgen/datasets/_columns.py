"""A dataset's columns: what describes an input, and which columns the user has named."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ._matrices import Floats
from ._messages import show, warn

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


def distinct(argument: str, given: Iterable[object]) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(f"{argument} must be a list, got {given!r}")
    texts = list(map(str, given))
    if len(set(texts)) < len(texts):
        raise ValueError(f"{argument} must be distinct, got {Counter(texts).most_common(1)[0][0]!r} more than once")
    return texts


def label_columns(names: Sequence[str], labels: Any, origin: str = "labels") -> list[int]:
    """Return the places among `names`, in their order, of the labels that a number counts or a list names."""
    if not isinstance(labels, int):
        return sorted(find_columns(names, distinct(f"the names in {origin}", labels), origin))
    if abs(labels) > len(names):
        raise ValueError(f"{origin} asks for {abs(labels)} labels, and there are {len(names)} columns")
    places = list(range(len(names)))
    return places[labels:] if labels < 0 else places[:labels]


def find_columns(names: Sequence[str], wanted: Sequence[str], origin: str) -> list[int]:
    place = {name: column for column, name in enumerate(names)}
    for name in wanted:
        if name not in place:
            close = difflib.get_close_matches(name, names[:20_000] or [""], 1, cutoff=0)
            close = [other for other in names if folded(other) == folded(name)] or close
            raise ValueError(f"{origin} names {name!r}, which is not one of the columns; the nearest is {close[0]!r}")
    return [place[name] for name in wanted]


def warn_of_lookalikes(texts: Sequence[str], where: str) -> None:
    """Point out two spellings of what may be one value. Merging them would be a guess."""
    seen: dict[str, str] = {}
    for text in texts:
        other = seen.setdefault(folded(text), text)
        if other != text:
            return warn(f"{where} has both {show(other)} and {show(text)}, which look alike and are kept apart")


def folded(text: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain.strip("[]{}<>").removesuffix(".0")
