"""The labels' names: those that are given, or those that the rules bring."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .._common.hierarchy import default_names, some
from ..hypothesis import Rules


def check_names(name: str, value: Any) -> tuple[str, ...]:
    names = tuple(value) if isinstance(value, Collection) and not isinstance(value, str) else (None,)
    if not all(isinstance(each, str) and each for each in names) or len(set(names)) < len(names):
        raise ValueError(f"{name} must be a list of different names, got {value!r:.80}")
    return tuple(map(str, names))


def names_in_rules(hierarchy: Any, exclusive: Any, n_labels: int) -> tuple[str, ...]:
    """Return the names of rules that have their own for every label, with parents first. Others bring none."""
    names = list(dict.fromkeys(_mentioned([hierarchy, exclusive])))
    is_index = all(name.isdecimal() and int(name) < n_labels for name in names)
    if is_index or not set(names).isdisjoint(default_names(n_labels)):
        return ()
    if len(names) != n_labels:
        raise ValueError(
            f"the rules name {len(names)} unknown labels ({some(map(repr, names))}), and n_labels is {n_labels}: "
            "give label_names, or use indices from 0"
        )
    order = Rules(names, hierarchy if isinstance(hierarchy, Mapping) else None).order
    return tuple(names[label] for label in order)


def _mentioned(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield str(value)
    elif isinstance(value, Mapping):
        yield from _mentioned([(parents, child) for child, parents in value.items()])
    elif isinstance(value, Collection):
        for each in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
            yield from _mentioned(each)
